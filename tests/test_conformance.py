"""The conformance cases: all of them compiled and interpreted, and a sample built in each other way."""

import shutil
import sys
from pathlib import Path

import pytest
from conftest import DIDEROTC, ROOT

FOLDER = ROOT / "tests" / "conformance"
CASES = sorted(FOLDER.glob("cases*/*/*.diderot"))
RUNNABLE = [case for case in CASES if "// error:" not in case.read_text()]
SAMPLE_STEP = 12

# Three processes, whoever runs the tests and on however few cores.
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
}

# The runner's options and its environment.
WAYS = {
    "default": ([], {}),
    "interpreter": (["--interpret"], {}),
    "sequential": (["--flags=--target=sequential"], {}),
    "unoptimised": (["--flags=--disable=all"], {}),
    "clang": ([], {"CC": "clang"}),
    # PoCL would otherwise compile each kernel again for each size of work-group.
    "opencl": (["--flags=--target=opencl"], {"POCL_WORK_GROUP_SPECIALIZATION": "0"}),
    "mpi": (["--flags=--target=mpi", "--launcher=mpirun -n 3"], OPEN_MPI),
}


def pytest_generate_tests(metafunc):
    step = 1 if metafunc.config.getoption("--every-case") else SAMPLE_STEP
    chosen = {way: RUNNABLE[place % step :: step] for place, way in enumerate(WAYS)}
    chosen |= {"default": CASES, "interpreter": RUNNABLE}
    pairs = [
        pytest.param(way, case, id=f"{way}-{case.parent.name}/{case.stem}")
        for way, cases in chosen.items()
        for case in cases
    ]
    metafunc.parametrize(("way", "case"), pairs)


def test_case(work, way, case):
    if way in ("opencl", "mpi") and not Path(DIDEROTC).with_name(f"libdiderot-{way}.a").exists():
        pytest.skip(f"built without --target={way}")
    if way == "clang" and not shutil.which("clang"):
        pytest.skip("clang is not installed")
    options, env = WAYS[way]
    runner = [sys.executable, "-B", FOLDER / "run", DIDEROTC, case, *options]
    result = work.run(*runner, env=env, status=None, timeout=300)
    assert result.stdout == "1 passed, 0 failed\n", result.stdout + result.stderr
