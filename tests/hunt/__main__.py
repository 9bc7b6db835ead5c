"""Hunt for miscompilations: python3 -m tests.hunt build/diderotc --kind stages --seeds 0 1000

Ctrl-C ends a campaign early, with its totals.
"""

from __future__ import annotations

import argparse
import contextlib
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from .cases import Case
from .outcomes import first_difference
from .reads import Reads
from .runner import (
    INTERPRETER,
    REFERENCE,
    Configuration,
    Runner,
    commands,
    vector_widths,
    write_images,
    write_sources,
)
from .shrink import shrink
from .stages import Stages
from .strands import Strands
from .tree import indented

KINDS: dict[str, Callable[[int], Case]] = {
    "strands": lambda seed: Strands(seed, exact=False).case(),
    "exact": lambda seed: Strands(seed, exact=True).case(),
    "stages": lambda seed: Stages(seed).case(),
    "reads": lambda seed: Reads(seed).case(),
}


@dataclass
class Finding:
    configuration: Configuration
    what: str


def examine(runner: Runner, case: Case, configurations: list[Configuration]) -> Finding | None:
    want = runner.run(case, REFERENCE)
    for outcome in want:
        if not outcome.is_sound():
            causes = [error.partition("rror: ")[2] for error in outcome.errors[:1]]
            return Finding(REFERENCE, f"refused, with status {outcome.status} {causes}")
    if any(outcome.errors for outcome in want):  # they name lines, which the spelling moves
        want = runner.run(case, REFERENCE.unoptimised())
    for configuration in configurations:
        compiled = configuration.flags[0] != INTERPRETER
        # A probe has the same bits only in builds for one target.
        apart = case.exact and case.probes and compiled
        reference = runner.run(case, configuration.unoptimised()) if apart else want
        if what := first_difference(runner.run(case, configuration), reference, case, compiled):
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
    flags = finding.configuration.flags
    without = {name: replace(finding.configuration, flags=(*flags, f"--disable={name}")) for name in runner.passes}
    if needed := [name for name, other in without.items() if not examine(runner, case, [other])]:
        finding.what += f"; it takes {', '.join(needed)}"


def keep(folder: Path, runner: Runner, case: Case, finding: Finding) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_sources(folder, case, finding.configuration.plainly)
    write_images(folder, case)
    for path in runner.images:
        shutil.copy(path, folder)
    lines = map(shlex.join, commands("diderotc", case, finding.configuration))
    (folder / "commands").write_text("\n".join([f"# {finding.what}", *lines, ""]), encoding="utf-8")


def hunt(runner: Runner, seed: int, options: argparse.Namespace) -> bool:
    """Says whether every configuration agreed."""
    case, random = KINDS[options.kind](seed), Random(seed)
    case.trials = case.trials[: options.trials]
    write_images(runner.folder, case)
    configurations = runner.interpreted(random, options.without)
    configurations += runner.compiled(random, options.compiled, options.targets, options.without == 0)
    finding = examine(runner, case, configurations)
    if not finding:
        return True
    if not options.no_shrink:
        reduce(runner, case, finding)
        blame(runner, case, finding)
    folder = options.keep / f"{options.kind}-{seed}"
    keep(folder, runner, case, finding)
    print(f"{folder}: {' '.join(finding.configuration.flags)}: {finding.what}", flush=True)
    return False


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tests.hunt", description=__doc__)
    add = parser.add_argument
    add("diderotc", type=Path)
    add("--kind", choices=KINDS, default="strands", help="of program")
    add("--seeds", type=int, nargs=2, default=(0, 100), metavar=("FIRST", "COUNT"))
    add("--compiled", type=int, default=1, metavar="N", help="builds for each seed")
    add("--targets", nargs="+", default=vector_widths(), help="of those builds: opencl, mpi, or CPUs as for --march")
    add("--without", type=int, default=99, metavar="N", help="passes to leave out, in turn, for each seed")
    add("--trials", type=int, metavar="N", help="the most sets of data for each program")
    add("--no-shrink", action="store_true")
    add("--keep", type=Path, default=Path("build/hunt"), help="the folder for failing programs")
    add("--show", action="store_true", help="print the programs, and run nothing")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    seeds = range(options.seeds[0], sum(options.seeds))
    if options.show:
        print("\n".join(indented(KINDS[options.kind](seed).program) for seed in seeds))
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
