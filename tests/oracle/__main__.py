"""Check probes of composed fields against closed forms: python3 -m tests.oracle build/diderotc --seeds 0 100

Each seed makes one program. A probe is right if each component is within the tolerance, times one
plus the largest component, of the closed form. Odd seeds use single precision.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from .fields import OPERATORS
from .programs import POINTS, Composition, Generator

TOLERANCES = {"double": 1e-9, "single": 2e-4}


def errors(printed: str, compositions: list[Composition]) -> list[float]:
    """The worst of each composition, over the points."""
    lines, worst = printed.splitlines(), []
    for i, each in enumerate(compositions):
        got = np.array([re.findall(r"[^][,]+", line) for line in lines[i :: len(compositions)]], dtype=float)
        assert got.shape == each.answers.shape, f"{each.text} has not {POINTS} values of the right shape"
        worst.append(float(np.max(abs(got - each.answers).T / (1 + abs(each.answers).max(axis=1)))))
    return worst


class Campaign:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.worst = dict.fromkeys(TOLERANCES, 0.0)
        self.used: set[str] = set()
        self.failures = 0

    def faults(self, folder: Path, precision: str, target: str, compositions: list[Composition]) -> list[str]:
        flags = [f"--target={target}", *["--double"] * (precision == "double"), *shlex.split(self.options.flags)]
        command = [self.options.diderotc.resolve(), *flags, "--run", "program.diderot"]
        environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            return [f"{target}: status {result.returncode}\n{result.stderr}"]
        found = errors(result.stdout, compositions)
        self.worst[precision] = max(self.worst[precision], *found)
        return [
            f"{target}, {precision}: {each.text} is off by {error:.2g}"
            for each, error in zip(compositions, found)
            if not error <= TOLERANCES[precision]
        ]

    def examine(self, seed: int, folder: Path) -> None:
        generator, compositions = Generator(seed), []
        for _ in range(self.options.each):
            compositions.append(generator.composition())
            self.used |= generator.used
        for name, image in generator.images.items():
            image.write(folder / name)
        (folder / "program.diderot").write_text(generator.source(compositions), encoding="utf-8")
        for target in self.options.targets:
            for fault in self.faults(folder, "single" if seed % 2 else "double", target, compositions):
                self.failures += 1
                kept = shutil.copytree(folder, self.options.keep / f"seed-{seed}", dirs_exist_ok=True)
                print(f"{kept}: {fault}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.oracle", description=__doc__)
    add = parser.add_argument
    add("diderotc", type=Path)
    add("--seeds", type=int, nargs=2, default=(0, 100), metavar=("FIRST", "COUNT"))
    add("--each", type=int, default=25, metavar="N", help="compositions in each program")
    add("--targets", nargs="+", default=["interpreter", "parallel"], metavar="TARGET")
    add("--flags", default="", help="more options for diderotc")
    add("--keep", type=Path, default=Path("build/oracle"), help="the folder for failing programs")
    options = parser.parse_args()

    campaign = Campaign(options)
    for seed in range(options.seeds[0], sum(options.seeds)):
        with tempfile.TemporaryDirectory() as folder:
            campaign.examine(seed, Path(folder))
        if (seed + 1) % 10 == 0:
            print(f"seeds up to {seed} are done", file=sys.stderr, flush=True)
    known = {operator.text for operator in OPERATORS} | {"∇", "∇⊗", "∇•", "∇×", "∘"}
    print(f"{len(campaign.used)} of {len(known)} operators used")
    print("worst errors:", ", ".join(f"{error:.2g} in {name} precision" for name, error in campaign.worst.items()))
    print(f"{options.seeds[1] * options.each} compositions, {campaign.failures} wrong")
    return int(campaign.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
