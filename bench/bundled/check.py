"""Check and time a bundle's programs. The script `run` starts this, with the loader that they need."""

from __future__ import annotations

import json
import math
import re
import runpy
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LOADER, LIBRARIES, *DEVICE_OPTIONS = sys.argv[1:]
RUNS = 3

sys.path.insert(0, str(HERE / "conformance"))
import nrrd_values  # noqa: E402

conformance = runpy.run_path(str(HERE / "conformance" / "run"))

# The error allowed in single precision, and the share of the values that must keep to it. Work on
# voxels has no row: its error is relative to the largest value.
TOLERANCES = {
    "vr-lite": (1e-3, 0.999),
    "illust-vr": (1e-3, 0.999),
    "lic2d": (5e-4, 1),
    "ridge3d": (0.01, 0.99),
    "particles": (1e-4, 1),
}


def command(program: Path, arguments: list[str]) -> list[str]:
    return [LOADER, "--library-path", LIBRARIES, str(program), *arguments]


def agrees(program: str, got: list[float], want: list[float]) -> bool:
    if program == "ridge3d":  # a point and its seed's number; a few seeds may end otherwise
        a, b = ({v[i + 3]: v[i : i + 3] for i in range(0, len(v), 4)} for v in (got, want))
        errors = [math.dist(a[seed], b[seed]) if seed in a and seed in b else math.inf for seed in a | b]
    else:
        errors = [abs(x - y) for x, y in zip(got, want)] if len(got) == len(want) else [math.inf]
    bound, share = TOLERANCES.get(program, (2e-4 * max(want), 0.999))
    return sum(error <= bound for error in errors) >= share * len(errors)


def run_benchmark(program: str, arguments: str, output: Path) -> tuple[float, float, str]:
    """The seconds of the whole process, those of its code on the device, and the device's name."""
    words = command(HERE / "programs" / program, [*arguments.split(), *DEVICE_OPTIONS, "-v", "-o", str(output)])
    start = time.perf_counter()
    ran = subprocess.run(words, cwd=HERE / "programs", capture_output=True, text=True)
    on_device = re.search(r"took (\S+) s on the device '(.*)'", ran.stderr)
    if ran.returncode != 0 or not on_device:
        sys.exit(ran.stderr)
    return time.perf_counter() - start, float(on_device[1]), on_device[2]


def write_cube(path: Path, devices: str) -> None:
    """A CPU would take many minutes over a GPU's cube."""
    *_, device = run_benchmark("enlarge", "-img ../data/ch2.nrrd -side 64", path)
    side = 64 if re.search(rf": {re.escape(device)} \(.*; CPU, ", devices) else 512
    run_benchmark("enlarge", f"-img ../data/ch2.nrrd -side {side}", path)
    print(f"\nOn '{device}', with a cube of side {side}:")


def check_benchmark(row: dict[str, str], folder: Path) -> bool:
    program, output = Path(row["source"]).name, folder / "out.nrrd"
    first, *_ = run_benchmark(program, row["checked"], output)
    want = nrrd_values.read(HERE / "data" / f"{row['name']}-answer.nrrd")
    right = agrees(program, nrrd_values.read(output).values, want.values)
    timed = row["timed"].format(cube=folder / "cube.nrrd")
    process, device = map(min, zip(*(run_benchmark(program, timed, output)[:2] for _ in range(RUNS))))
    verdict = "right" if right else "WRONG"
    print(f"{row['name']:18}{verdict:8}{first:10.2f}{process:11.3f}{1e3 * device:11.1f}", flush=True)
    return right


def check_case(case: Path, on_device: bool, programs: Path) -> bool:
    spec = conformance["directives"](case)
    arguments = shlex.split(spec.get("args", "")) + (DEVICE_OPTIONS if on_device else [])
    start, verdict = time.perf_counter(), "right"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").symlink_to(HERE / "conformance" / "data")
        try:
            program = programs / "-".join(case.with_suffix("").parts[-3:])
            ran = conformance["execute"](command(program, arguments), folder)
            conformance["check_results"](case, ran, folder, "--double" in spec.get("flags", ""))
        except (conformance["Mismatch"], ValueError, LookupError, OSError, subprocess.TimeoutExpired) as problem:
            verdict = f"WRONG: {problem}"
    place, seconds = "device" if on_device else "CPU", time.perf_counter() - start
    print(f"{case.parent.name + '/' + case.stem:40}{place:8}{seconds:6.2f} s  {verdict}", flush=True)
    return verdict == "right"


def main() -> int:
    contents = json.loads((HERE / "contents.json").read_text())
    listing = command(HERE / "programs" / "enlarge", ["--list-devices"])
    devices = subprocess.run(listing, stdout=subprocess.PIPE, text=True)
    print(devices.stdout, end="")
    if devices.returncode != 0:
        return 1
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cube(folder / "cube.nrrd", devices.stdout)
        print(f"{'benchmark':18}{'answer':8}{'check s':>10}{'process s':>11}{'device ms':>11}", flush=True)
        results = [check_benchmark(row, folder) for row in contents["benchmarks"]]
        print()
        with tarfile.open(HERE / "cases.tar.xz") as archive:
            archive.extractall(folder)
        cases = contents["cases"].items()
        results += [check_case(HERE / case, on_device, folder / "cases") for case, on_device in cases]
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
