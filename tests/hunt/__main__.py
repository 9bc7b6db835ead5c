"""Hunt for miscompilations: python3 -m tests.hunt build/diderotc --seeds 0 5000

Ctrl-C ends a campaign early, with its totals.
"""

from __future__ import annotations

import argparse
import contextlib
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

from . import images
from .programs import Case, generate
from .runner import REFERENCE, Configuration, Runner, difference
from .shrink import shrink
from .tree import indented


@dataclass
class Finding:
    configuration: Configuration
    what: str


def examine(runner: Runner, case: Case, configurations: list[Configuration]) -> Finding | None:
    want = runner.run(case, REFERENCE)
    if not want.is_sound():
        causes = [error.partition("rror: ")[2] for error in want.errors[:1]]
        return Finding(REFERENCE, f"refused, with status {want.status} {causes}")
    for configuration in configurations:
        # A probe has the same bits only in builds for one target.
        apart = case.exact and case.probes and configuration.unoptimised() != REFERENCE
        reference = runner.run(case, configuration.unoptimised()) if apart else want
        if what := difference(runner.run(case, configuration), reference, case.exact):
            return Finding(configuration, what)
    return None


def reduce(runner: Runner, case: Case, finding: Finding) -> None:
    """Shrink the case while it fails in the same way."""

    def still_fails() -> bool:
        again = examine(runner, case, [finding.configuration])
        if not again or again.configuration != finding.configuration:
            return False
        if again.configuration == REFERENCE:
            return again.what == finding.what
        if same := again.what.split()[0] == finding.what.split()[0]:
            finding.what = again.what
        return same

    shrink(case.program, still_fails)


def blame(runner: Runner, case: Case, finding: Finding) -> None:
    """Add the passes without which the disagreement goes away."""
    flags, arguments = finding.configuration.flags, finding.configuration.arguments
    without = {name: Configuration((*flags, f"--disable={name}"), arguments) for name in runner.passes}
    if needed := [name for name, other in without.items() if not examine(runner, case, [other])]:
        finding.what += f"; it takes {', '.join(needed)}"


def keep(folder: Path, seed: int, case: Case, finding: Finding) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    images.write_all(folder)
    path = folder / f"seed-{seed}.diderot"
    command = " ".join([*case.flags, str(finding.configuration).replace("program.diderot", path.name), *case.arguments])
    path.write_text(f"{indented(case.program)}// diderotc {command}\n// {finding.what}\n", encoding="utf-8")
    return path


def hunt(runner: Runner, seed: int, options: argparse.Namespace) -> bool:
    """Says whether every configuration agreed."""
    case, random = generate(seed, options.exact), Random(seed)
    optimised, *others = runner.interpreted()
    configurations = [optimised, *random.sample(others, min(options.without, len(others)))]
    configurations += runner.compiled(random, options.compiled, options.opencl)
    finding = examine(runner, case, configurations)
    if not finding:
        return True
    if not options.no_shrink:
        reduce(runner, case, finding)
        blame(runner, case, finding)
    path = keep(options.keep, seed, case, finding)
    print(f"{path}: {' '.join(finding.configuration.flags)}: {finding.what}", flush=True)
    return False


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.hunt", description=__doc__)
    add = parser.add_argument
    add("diderotc", type=Path)
    add("--seeds", type=int, nargs=2, default=(0, 100), metavar=("FIRST", "COUNT"))
    add("--compiled", type=int, default=1, metavar="N", help="compiled configurations for each seed")
    add("--without", type=int, default=99, metavar="N", help="passes to leave out, in turn, for each seed")
    add("--exact", action="store_true", help="programs in which every bit must agree, mostly of floats")
    add("--opencl", action="store_true", help="let --target=opencl be among the compiled ones")
    add("--no-shrink", action="store_true")
    add("--keep", type=Path, default=Path("build/hunt"), help="the folder for failing programs")
    add("--show", action="store_true", help="print the programs, and run nothing")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    seeds = range(options.seeds[0], sum(options.seeds))
    if options.show:
        print("\n".join(indented(generate(seed, options.exact).program) for seed in seeds))
        return 0
    agreed = []
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(KeyboardInterrupt):
        runner = Runner(options.diderotc.resolve(), Path(folder))
        for seed in seeds:
            agreed.append(hunt(runner, seed, options))
    print("Runs:", ", ".join(f"{count} with {target}" for target, count in sorted(runner.runs.items())))
    print(f"{len(agreed)} programs, {agreed.count(False)} with a disagreement")
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
