"""The benchmarks, and how to build, run and check one."""

from __future__ import annotations

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import answers
import inputs

HERE = Path(__file__).resolve().parent
RUNS = 5


class Benchmark(NamedTuple):
    program: str
    agree: Callable[[inputs.Array, inputs.Array], bool]
    checked: str  # the arguments with which its answer is checked
    timed: str
    long: str  # long enough for start-up and files not to hide the gain from more cores
    peer: str = ""  # the Teem program, at its default size
    peer_over_chicago: float = 0  # measured once, on an AMD Zen 3


BENCHMARKS = {
    "vr-lite": Benchmark("vr-lite", answers.pictures_agree, "-res 96", "", "-res 1600", "vr-lite", 2.52),
    "deep-rays": Benchmark(
        "vr-lite", answers.pictures_agree, "-res 96", "-res 320 -opacity 0.01", "-opacity 0.01", "vr-lite", 3.66
    ),
    "illust-vr": Benchmark(
        "illust-vr", answers.pictures_agree, "-res 96", "", "-res 1100", "illust-vr", 2.54
    ),
    "lic2d": Benchmark("lic2d", answers.streaks_agree, "-res 64", "", "-res 900", "lic2d", 5.98),
    "ridge3d": Benchmark("ridge3d", answers.ridge_points_agree, "-res 40", "", "-res 220", "ridge3d", 2.14),
    "particles": Benchmark(
        "particles", answers.particles_agree, "-count 2000 -steps 20", "", "-count 120000"
    ),
}


class Bench:
    """A folder of programs, beside a folder `data` of what they read."""

    def __init__(self, compiler: str, root: Path) -> None:
        self.compiler = compiler
        self.folder = root / "programs"
        self.output = self.folder / "out.nrrd"
        self.teem_times: dict[str, float] = {}
        self.folder.mkdir()
        inputs.write_all(root / "data")

    def seconds(self, *command: str | Path, runs: int = 1) -> float:
        """The least elapsed time of the whole process."""
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
        return min(times)

    def ratio(self, first: list[str], second: list[str], runs: int = RUNS) -> float:
        """The first command's least time over the second's. They take turns, as a shared host drifts."""
        times = [(self.seconds(*first), self.seconds(*second)) for _ in range(runs)]
        return min(a for a, _ in times) / min(b for _, b in times)

    def command(self, program: str, arguments: str, workers: int = 1) -> list[str]:
        return [f"./{program}", *arguments.split(), "--nworkers", str(workers), "-o", str(self.output)]

    def compile(self, b: Benchmark, *flags: str) -> float:
        return self.seconds(self.compiler, "--exec", *flags, "-o", b.program, HERE / f"{b.program}.diderot")

    def run(self, b: Benchmark, arguments: str, runs: int = RUNS) -> float:
        return self.seconds(*self.command(b.program, arguments), runs=runs)

    def run_teem(self, name: str, arguments: str = "") -> float:
        self.seconds("make", "-s", "-C", HERE / "teem", f"OUT={self.folder}/teem")
        return self.seconds(f"teem/{name}", *arguments.split(), "-o", self.output)

    def teem_time(self, name: str) -> float:
        if name not in self.teem_times:
            self.teem_times[name] = self.run_teem(name)
        return self.teem_times[name]

    def is_right(self, b: Benchmark) -> bool:
        self.run(b, b.checked, runs=1)
        got = inputs.read_nrrd(self.output)
        if not b.peer:
            return b.agree(got, answers.particles(*map(int, b.checked.split()[1::2])))
        self.run_teem(b.peer, b.checked)
        return b.agree(got, inputs.read_nrrd(self.output))
