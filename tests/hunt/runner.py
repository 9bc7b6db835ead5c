"""Build a program in a configuration, and run its trials."""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from tests.conformance import nrrd_values
from tests.local_mpi import LOCAL

from .cases import Case
from .images import fixed_images
from .outcomes import Outcome
from .tree import indented

TIME_LIMIT = 300
NUMBER = re.compile(r"(-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf))")
INTERPRETER, OPENCL, MPI = "--target=interpreter", "--target=opencl", "--target=mpi"


@dataclass(frozen=True)
class Configuration:
    flags: tuple[str, ...]  # the first names the target
    plainly: bool = False  # see tree.spelt

    def unoptimised(self) -> Configuration:
        return Configuration((self.flags[0], "--disable=all"))


REFERENCE = Configuration((INTERPRETER, "--disable=all"), plainly=True)


def write_sources(folder: Path, case: Case, plainly: bool = False) -> None:
    (folder / "program.diderot").write_text(indented(case.program, plainly), encoding="utf-8")
    if case.module:
        (folder / "parts.diderot").write_text(f"#version 2.1\n{indented(case.module)}", encoding="utf-8")


def write_images(folder: Path, case: Case) -> None:
    (folder / "in").mkdir(exist_ok=True)
    for number, trial in enumerate(case.trials):
        for name, image in trial.images.items():
            image.write(folder / "in" / f"{name}-{number}.nrrd")


def commands(compiler: str, case: Case, configuration: Configuration) -> list[list[str]]:
    """One for each trial, after any that builds. The number of workers varies among them."""
    target, compile = configuration.flags[0], [compiler, *case.flags, *configuration.flags]
    lines = [] if target == INTERPRETER else [[*compile, "--exec", "program.diderot"]]
    for number, trial in enumerate(case.trials):
        workers = str(1 + (len(str(case.program)) + number) % 3)
        start = {
            INTERPRETER: [*compile, "--run", "program.diderot"],
            MPI: ["mpirun", "-n", str(2 + number % 2), "./program"],
        }.get(target, ["./program", "--nworkers", workers])
        images = [word for name in trial.images for word in (f"-{name}", f"in/{name}-{number}.nrrd")]
        lines.append([*start, *trial.arguments, *images])
    return lines


class Runner:
    """Works in a folder of its own, where the case's images must have been written."""

    def __init__(self, compiler: Path, folder: Path) -> None:
        self.compiler, self.folder = compiler, folder
        self.environment = {**os.environ, **LOCAL, "XDG_CACHE_HOME": str(folder / "cache")}
        self.runs: Counter[str] = Counter()  # by target
        for name, image in fixed_images().items():
            image.write(folder / f"{name}.nrrd")
        self.images = set(folder.glob("*.nrrd"))
        listing = self.execute([str(compiler), "--list-passes"]).stdout.splitlines()
        self.passes = [line.split()[0] for line in listing if "always runs" not in line]

    def execute(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                command,
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIME_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, -1, "", "error: it did not end")

    def outcome(self, command: list[str]) -> Outcome:
        result = self.execute(command)
        printed = NUMBER.split(result.stdout)
        numbers = {"printed": np.array(printed[1::2], float)} if printed[1:] else {}
        for path in set(self.folder.glob("*.nrrd")) - self.images:
            output = nrrd_values.read(path)
            numbers[path.name] = np.array(output.values, float).reshape(output.sizes, order="F")
            path.unlink()
        errors = re.findall(r"(?m)(?::\d+)*: error: .*|^[Ee]rror: .*", result.stderr)
        return Outcome(result.returncode, errors, printed[::2], numbers)

    def run(self, case: Case, configuration: Configuration) -> list[Outcome]:
        """An outcome for each trial."""
        write_sources(self.folder, case, configuration.plainly)
        lines = commands(str(self.compiler), case, configuration)
        self.runs[configuration.flags[0]] += len(case.trials)
        if len(lines) > len(case.trials) and (built := self.outcome(lines.pop(0))).status != 0:
            return [built] * len(lines)
        return [self.outcome(line) for line in lines]

    def interpreted(self, random: Random, count: int) -> list[Configuration]:
        """All the passes, and then all but each of `count`."""
        names = random.sample(self.passes, min(count, len(self.passes)))
        return [Configuration((INTERPRETER,))] + [Configuration((INTERPRETER, f"--disable={name}")) for name in names]

    def compiled(self, random: Random, count: int, targets: list[str], with_every_pass: bool) -> list[Configuration]:
        """A choice among the dear configurations, which each take a C or OpenCL compiler."""
        chosen = []
        for name in (random.sample(targets, len(targets)) * count)[:count]:
            target = {"opencl": OPENCL, "mpi": MPI}.get(name, f"--march={name}")
            disabled = [] if with_every_pass else random.choice([[], [], [], ["all"], [random.choice(self.passes)]])
            chosen.append(Configuration((target, *(f"--disable={name}" for name in disabled))))
        return chosen


def vector_widths() -> list[str]:
    """A --march for each width that this CPU can run."""
    if os.uname().machine != "x86_64":
        return ["native"]
    has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text().split()
    return ["x86-64", *["x86-64-v3"] * has_avx2, "native"]
