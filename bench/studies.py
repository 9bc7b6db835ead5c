"""Each study prints a table of ratios, and says whether the answers that it checked were right."""

from __future__ import annotations

import filecmp
import os
import subprocess
import sys
import timeit

import answers
import inputs
import kinds
import nibabel
import numpy as np
import registration
import viewer
import voxels
from harness import BENCHMARKS, HERE, RUNS, Bench, Benchmark
from turns import cpu_ratio


def beside_teem(bench: Bench, names: list[str]) -> bool:
    print("program    answer  compile s  run s  all cores  x Teem  x Chicago (estimate)")
    all_right = True
    for name in names:
        b = BENCHMARKS[name]
        compile_s = bench.compile(b)
        right = bench.is_right(b)
        run_s = bench.run(b, b.timed)
        cores = len(os.sched_getaffinity(0))
        gain = bench.ratio(bench.command(b.program, b.long), bench.command(b.program, b.long, cores), 3)
        over_teem = bench.teem_time(b.peer) / run_s if b.peer else 0
        teem = f"{over_teem:.1f}" if b.peer == name else "-"
        chicago = f"{over_teem / b.peer_over_chicago:.1f}" if b.peer else "-"
        print(
            f"{name:10} {'right' if right else 'WRONG':7} {compile_s:9.2f} {run_s:6.3f} {gain:9.2f}x "
            f"{teem:>7} {chicago:>10}",
            flush=True,
        )
        all_right &= right
    return all_right


def building(bench: Bench, names: list[str]) -> bool:
    """Set CC to time another C compiler."""
    programs = dict.fromkeys(["one-probe", *(BENCHMARKS[name].program for name in names), "renderer"])
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    print(f"Seconds to build on {len(os.sched_getaffinity(0))} cores, and on one")
    for program in programs:
        command = [bench.compiler, "--exec", "-o", program, str(HERE / f"{program}.diderot")]
        times = [(bench.seconds(*command), bench.seconds(*one_core, *command)) for _ in range(3)]
        print(f"{program:12}" + "".join(f"{min(side):6.2f}" for side in zip(*times)), flush=True)

    small = ["-width", "32", "-height", "24", "-o", str(bench.output)]
    bench.seconds("./renderer", *small)
    built = inputs.read_nrrd(bench.output)
    bench.seconds(bench.compiler, "--target=interpreter", "--run", HERE / "renderer.diderot", *small)
    right = answers.pictures_agree(built, inputs.read_nrrd(bench.output))
    print(f"The renderer's picture and the interpreter's {'agree' if right else 'DIFFER'}")
    return right


def without_each_pass(bench: Bench, names: list[str]) -> bool:
    listing = subprocess.run([bench.compiler, "--list-passes"], capture_output=True, text=True, check=True)
    passes = [line.split()[0] for line in listing.stdout.splitlines() if "always runs" not in line]

    def worth(b: Benchmark, off: str) -> str:
        bench.compile(b, f"--disable={off}")
        if filecmp.cmp(bench.folder / b.program, bench.folder / f"usual-{b.program}", shallow=False):
            return "-"
        usual = bench.command(f"usual-{b.program}", b.timed)
        return f"{cpu_ratio(bench.command(b.program, b.timed), usual, bench.folder, 3):.2f}"

    for b in (BENCHMARKS[name] for name in names):
        bench.compile(b)
        (bench.folder / b.program).rename(bench.folder / f"usual-{b.program}")
    print("Time without a pass, over time with all; - where the executable is the same")
    print(" " * 12 + "".join(f"{name:>10}" for name in names))
    for off in [*passes, "all"]:
        print(f"{off:12}" + "".join(f"{worth(BENCHMARKS[name], off):>10}" for name in names), flush=True)
    return True


def with_wrong_guesses(bench: Bench, names: list[str]) -> bool:
    types = ["uint8", "int16", "float32"]
    print("Time when the sample type was not guessed, over time when it was")
    print(" " * 12 + "".join(f"{sample_type:>10}" for sample_type in types))
    for name in names:
        b = BENCHMARKS[name]
        if b.program in ("lic2d", "particles"):
            continue
        scan = "ch2bet" if name == "illust-vr" else "ch2"
        default = bench.folder.parent / "data" / f"{scan}.nrrd"
        ratios = []
        for actual, wrong in zip(types, types[1:] + types[:1], strict=True):
            inputs.write_scan(bench.folder / "scan.nrrd", scan, actual, compress=False)
            for guess in (wrong, actual):
                inputs.write_scan(default, scan, guess, compress=False)
                bench.compile(b)
                (bench.folder / b.program).rename(bench.folder / guess)
            unguessed, guessed = (bench.command(guess, f"{b.timed} -vol scan.nrrd") for guess in (wrong, actual))
            ratios.append(cpu_ratio(unguessed, guessed, bench.folder, RUNS))
        print(f"{name:12}" + "".join(f"{ratio:10.2f}" for ratio in ratios), flush=True)
    return True


def beside_taichi(bench: Bench, _: list[str]) -> bool:
    """Needs a Python that has Taichi and nibabel: $TAICHI_PYTHON, or else this one."""
    b, picture = BENCHMARKS["vr-lite"], bench.folder / "taichi.npy"
    bench.compile(b)
    ours = bench.run(b, "-res 640")
    command = [os.environ.get("TAICHI_PYTHON", sys.executable), str(HERE / "taichi_vr_lite.py"), "640"]
    ran = subprocess.run([*command, picture], stdout=subprocess.PIPE, text=True, check=True)
    theirs = float(ran.stdout.split()[-1])
    right = b.agree(inputs.read_nrrd(bench.output), np.load(picture))
    print(f"vr-lite on one thread; the pictures {'agree' if right else 'DIFFER'}")
    print(f"diderotc, whole process: {ours:.3f} s; Taichi, kernel alone: {theirs:.3f} s; {theirs / ours:.1f}x")
    return right


def where_skipping_fails(bench: Bench, _: list[str]) -> bool:
    b = BENCHMARKS["vr-lite"]
    cases = {
        "no block is empty": "-res 500 -depth 20 -fov 8 -opacity 0.001 -valLo -1",
        "rays miss the empty blocks": "-res 500 -depth 20 -fov 8 -opacity 0.001 -valLo 5",
    }
    print("vr-lite's time with skipping, over its time without")
    bench.compile(b, "--disable=skip,leap")
    (bench.folder / b.program).rename(bench.folder / "plain")
    bench.compile(b)
    for case, arguments in cases.items():
        skipping, plain = (bench.command(program, arguments) for program in (b.program, "plain"))
        print(f"{case:28}{cpu_ratio(skipping, plain, bench.folder, 3 * RUNS):6.3f}")
    return True


def with_ten_times_the_strands(bench: Bench, names: list[str]) -> bool:
    sizes = {
        "vr-lite": ("-res 640", "-res 2024"),
        "lic2d": ("-res 300", "-res 949"),
        "ridge3d": ("-res 100", "-res 215"),
        "particles": ("-count 20000", "-count 200000"),
    }
    print("Time with ten times the strands, over time with fewer")
    for name in (name for name in sizes if name in names):
        bench.compile(BENCHMARKS[name])
        few, many = (bench.command(name, size) for size in sizes[name])
        print(f"{name:12}{cpu_ratio(many, few, bench.folder, 3):6.1f}", flush=True)
    return True


def over_two_processes(bench: Bench, _: list[str]) -> bool:
    print("Time in one MPI process of one thread, over time in two")
    for name, size in (("vr-lite", "-res 3200 -opacity 0.01"), ("particles", "-count 200000")):
        bench.compile(BENCHMARKS[name], "--target=mpi")
        one, two = (["mpirun", "-n", count, *bench.command(name, size)] for count in "12")
        print(f"{name} {size}: {bench.ratio(one, two):.2f}", flush=True)
    return True


def beside_nibabel(bench: Bench, _: list[str]) -> bool:
    scan = inputs.SCANS / "ch2.nii.gz"
    bench.seconds(bench.compiler, "--exec", "-o", "one-probe", HERE / "one-probe.diderot")
    ours = bench.seconds("./one-probe", "-img", scan, "-o", bench.output, runs=4 * RUNS)
    loads = timeit.repeat(lambda: np.asarray(nibabel.load(scan).dataobj), number=1, repeat=4 * RUNS)
    print(f"{scan.name}: {1000 * ours:.0f} ms to read and probe; nibabel reads it in {1000 * min(loads):.0f} ms")
    return bool(inputs.read_nrrd(bench.output)[0] == nibabel.load(scan).dataobj[90, 125, 71])


def reading_series(bench: Bench, _: list[str]) -> bool:
    """A file has its volumes one after another, and an image has a voxel's components together."""
    source = bench.folder / "series.diderot"
    source.write_text("#version 2.1\ninput image(3)[43] img;\noutput real last = img[66, 80, 66][42];\n")
    bench.seconds(bench.compiler, "--exec", source)
    right = True
    for name, shape in (("small.nii", (67, 81, 67, 43)), ("large.nii", (145, 174, 145, 43))):
        samples = np.random.default_rng(0).integers(0, 999, shape[::-1], np.int16).T
        nibabel.save(nibabel.Nifti1Image(samples, np.eye(4)), bench.folder / name)
        bench.seconds("./series", "-img", name, "-o", bench.output)
        right &= bool(inputs.read_nrrd(bench.output)[0] == samples[66, 80, 66, 42])
    large, small = (["./series", "-img", name, "-o", str(bench.output)] for name in ("large.nii", "small.nii"))
    print(f"Time to read a 4-D NIfTI file of 315 MB, over time for one of 31 MB: {bench.ratio(large, small):.1f}")
    return right


STUDIES = {
    "teem": beside_teem,
    "kinds": kinds.beside_old,
    "old": kinds.benchmarks_beside_old,
    "taichi": beside_taichi,
    "nibabel": beside_nibabel,
    "series": reading_series,
    "grids": voxels.beside_peers,
    "grid-growth": voxels.with_more_cores_and_voxels,
    "grid-shapes": voxels.in_each_shape,
    "registration": registration.beside_simpleitk,
    "derivatives": registration.cost_of_derivatives,
    "builds": building,
    "passes": without_each_pass,
    "guesses": with_wrong_guesses,
    "skipping": where_skipping_fails,
    "growth": with_ten_times_the_strands,
    "mpi": over_two_processes,
    "viewer": viewer.dragging,
}
