"""Run a program in a configuration, and compare what it did with the unoptimised interpreter."""

from __future__ import annotations

import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from tests.conformance import nrrd_values

from . import images
from .programs import Case
from .tree import indented

TOLERANCE = 1e-7
TIME_LIMIT = 120
NUMBER = re.compile(r"(-?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan|inf))")


@dataclass(frozen=True)
class Configuration:
    flags: tuple[str, ...]
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join([*self.flags, "--run program.diderot", *self.arguments])

    def unoptimised(self) -> Configuration:
        return Configuration((self.flags[0], "--disable=all"))


INTERPRETER = "--target=interpreter"
REFERENCE = Configuration((INTERPRETER,)).unoptimised()


@dataclass
class Outcome:
    status: int
    errors: list[str]  # warnings are left out, since an optimisation may remove one
    words: list[str]  # what was printed, with every second one a number
    outputs: dict[str, nrrd_values.Nrrd]

    def is_sound(self) -> bool:
        """Whether the program ran to its end, or to one of the errors that it may meet."""
        expected = re.compile("no stable strands|by zero|out of range")
        return self.status == 0 or (self.status == 1 and any(map(expected.search, self.errors)))


def first_mismatch(got: list[float], want: list[float], exact: bool) -> str | None:
    for place, (x, y) in enumerate(zip(got, want, strict=True)):
        if not (repr(x) == repr(y) if exact else nrrd_values.close(x, y, TOLERANCE)):
            return f"number {place} is {x}, not {y}"
    return None


def difference(got: Outcome, want: Outcome, exact: bool) -> str | None:
    """Its first word says what differs."""
    if (got.status, got.errors) != (want.status, want.errors):
        return f"status {got.status} {got.errors}, not {want.status} {want.errors}"
    if got.words[::2] != want.words[::2]:
        return "printed other text"
    if mismatch := first_mismatch([float(w) for w in got.words[1::2]], [float(w) for w in want.words[1::2]], exact):
        return f"printed {mismatch}"
    for name in sorted(got.outputs.keys() | want.outputs.keys()):
        x, y = got.outputs.get(name), want.outputs.get(name)
        if not x or not y or x.sizes != y.sizes:
            return f"output {name} has another size, or is missing"
        if mismatch := first_mismatch(x.values, y.values, exact):
            return f"output {name}: {mismatch}"
    return None


class Runner:
    """Works in a folder of its own, which it fills with the images."""

    def __init__(self, compiler: Path, folder: Path) -> None:
        self.compiler, self.folder = compiler, folder
        self.environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache")}
        self.runs: Counter[str] = Counter()  # by target
        images.write_all(folder)
        self.images = set(folder.glob("*.nrrd"))
        listing = self.diderotc(["--list-passes"]).stdout.splitlines()
        self.passes = [line.split()[0] for line in listing if "always runs" not in line]

    def diderotc(self, arguments: list[str]) -> subprocess.CompletedProcess[str]:
        command = [str(self.compiler), *arguments]
        try:
            return subprocess.run(
                command,
                cwd=self.folder,
                env=self.environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TIME_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, -1, "", "error: it did not end")

    def run(self, case: Case, configuration: Configuration) -> Outcome:
        (self.folder / "program.diderot").write_text(indented(case.program), encoding="utf-8")
        result = self.diderotc([*case.flags, *str(configuration).split(), *case.arguments])
        self.runs[configuration.flags[0]] += 1
        outputs = {}
        for path in set(self.folder.glob("*.nrrd")) - self.images:
            outputs[path.name] = nrrd_values.read(path)
            path.unlink()
        errors = re.findall(r"(?m)(?::\d+)*: error: .*|^[Ee]rror: .*", result.stderr)
        return Outcome(result.returncode, errors, NUMBER.split(result.stdout), outputs)

    def interpreted(self) -> list[Configuration]:
        """All the passes, and then all but each one."""
        return [Configuration((INTERPRETER,))] + [
            Configuration((INTERPRETER, f"--disable={name}")) for name in self.passes
        ]

    def compiled(self, random: Random, count: int, opencl: bool) -> list[Configuration]:
        """A choice among the dear configurations, which each take a C or OpenCL compiler."""
        targets = [f"--march={cpu}" for cpu in vector_widths()] + ["--target=opencl"] * opencl
        chosen = []
        for target in (random.sample(targets, len(targets)) * count)[:count]:
            disabled = random.choice([[], [], [], ["all"], [random.choice(self.passes)]])
            flags = (target, *(f"--disable={name}" for name in disabled))
            chosen.append(Configuration(flags, ("--nworkers", str(random.choice([1, 2, 3])))))
        return chosen


def vector_widths() -> list[str]:
    """A --march for each width that this CPU can run."""
    if os.uname().machine != "x86_64":
        return ["native"]
    has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text().split()
    return ["x86-64", *["x86-64-v3"] * has_avx2, "native"]
