"""Kinds of program that the six benchmarks do not stand for, beside an older diderotc."""

from __future__ import annotations

import os
import statistics
import sys
from typing import NamedTuple

import inputs
import numpy as np
from harness import BENCHMARKS, HERE, RUNS, Bench
from turns import cpu_ratio

SLANTED = "-slope 0.4"  # so that a packet's rays differ along every axis


class Kind(NamedTuple):
    source: str
    old_over_chicago: float  # for commit cf16d0c, measured once on an Intel Xeon (Emerald Rapids)
    arguments: str = ""
    flags: str = ""


def source_of(name: str) -> str:
    return (HERE / "kinds" / f"{name}.diderot").read_text(encoding="utf-8")


def rays(kernel: str, components: int) -> str:
    shape = {1: "[]", 3: "[3]", 9: "[3,3]"}[components]
    source = source_of("rays").replace("SHAPE", shape).replace("KERNEL", kernel)
    return source.replace("IMAGE", f"{components}.nrrd").replace("DERIVATIVE", "∇" if components == 1 else "∇⊗")


def all_kinds() -> dict[str, Kind]:
    return {
        "few-active": Kind(source_of("few-active"), 0.28),
        "varying-radius": Kind(source_of("varying-radius"), 0.52),
        "little-work": Kind(source_of("little-work"), 2.5),
        "tensor-wide-double": Kind(rays("c4hexic", 9), 2.1, "-res 32", "--double"),
        "tensor-wide": Kind(rays("c4hexic", 9), 4.1, "-res 32"),
        "vector-wide": Kind(rays("bspln5", 3), 4.7),
        "many-probes": Kind(source_of("many-probes"), 4.4),
        "tensor-gradient": Kind(rays("bspln3", 9), 7.5),
        "scalar-wide": Kind(rays("bspln5", 1), 7.6, "-res 96"),
    }


def write_images(bench: Bench) -> None:
    for components in 1, 3, 9:
        samples = np.sin(0.37 * np.arange(48**3 * components)).astype(np.float32)
        shape = (48, 48, 48, components) if components > 1 else (48, 48, 48)
        inputs.write_nrrd(bench.folder / f"{components}.nrrd", samples.reshape(shape), [0] * 3, [1] * 3)


def build_both(bench: Bench, source: str, flags: str = "", new: str = "new") -> None:
    """The executables are named `old` and as `new` says."""
    if "OLD_DIDEROTC" not in os.environ:
        sys.exit("set OLD_DIDEROTC to the diderotc of commit cf16d0c")
    (bench.folder / "kind.diderot").write_text(source, encoding="utf-8")
    for side, compiler in {"old": os.environ["OLD_DIDEROTC"], new: bench.compiler}.items():
        bench.seconds(compiler, "--exec", *flags.split(), "-o", side, "kind.diderot")


def gain(bench: Bench, arguments: str) -> tuple[float, bool]:
    """The old time over the new, and whether the answers agree."""
    commands = [bench.command(side, arguments) for side in ("old", "new")]
    answers = []
    for command in commands:
        bench.seconds(*command)
        answers.append(inputs.read_nrrd(bench.output))
    want, got = answers
    agree = want.shape == got.shape and (abs(got - want) <= 1e-3 * abs(want).max()).mean() >= 0.999
    return cpu_ratio(commands[0], commands[1], bench.folder, RUNS), bool(agree)


def beside_old(bench: Bench, _: list[str]) -> bool:
    write_images(bench)
    print("kind                answer  x old  slanted  x Chicago (estimate)")
    all_right = True
    for name, kind in all_kinds().items():
        build_both(bench, kind.source, kind.flags)
        views = [kind.arguments, *[f"{kind.arguments} {SLANTED}"] * ("slope" in kind.source)]
        gains, agreed = zip(*(gain(bench, arguments) for arguments in views), strict=True)
        slanted = f"{gains[1]:8.2f}" if len(gains) > 1 else f"{'-':>8}"
        answer = "right" if all(agreed) else "WRONG"
        print(f"{name:19} {answer:6} {gains[0]:6.2f} {slanted} {gains[0] * kind.old_over_chicago:10.1f}", flush=True)
        all_right &= all(agreed)
    return all_right


def benchmarks_beside_old(bench: Bench, names: list[str]) -> bool:
    print("program     answer  x old")
    gains, all_right = [], True
    for name in names:
        b = BENCHMARKS[name]
        build_both(bench, (HERE / f"{b.program}.diderot").read_text(encoding="utf-8"), new=b.program)
        right = bench.is_right(b)
        old, new = (bench.command(side, b.timed) for side in ("old", b.program))
        gains.append(cpu_ratio(old, new, bench.folder, 2 * RUNS))
        print(f"{name:11} {'right' if right else 'WRONG':6} {gains[-1]:6.2f}", flush=True)
        all_right &= right
    print(f"geometric mean     {statistics.geometric_mean(gains):6.2f}")
    return all_right
