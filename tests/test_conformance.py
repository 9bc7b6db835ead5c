"""The conformance cases: all of them compiled and interpreted, and a sample built in each other way."""

import argparse
import runpy
import shutil
import sys

import pytest
from conftest import DIDEROTC, ROOT, needs, needs_target
from local_mpi import LOCAL

FOLDER = ROOT / "tests" / "conformance"
CASES = sorted(FOLDER.glob("cases*/*/*.diderot"))
RUNNABLE = [case for case in CASES if "// error:" not in case.read_text()]
SAMPLE_STEP = 12

# The runner is called in this process, as starting Python takes a third of a case's time.
sys.path.append(str(FOLDER))
failure = runpy.run_path(str(FOLDER / "run"))["failure"]

# The runner's options and its environment.
WAYS = {
    "default": ({}, {}),
    "interpreter": ({"interpret": True}, {}),
    "sequential": ({"flags": "--target=sequential"}, {}),
    "unoptimised": ({"flags": "--disable=all"}, {}),
    "clang": ({}, {"CC": "clang"}),
    # PoCL would otherwise compile each kernel again for each size of work-group.
    "opencl": ({"flags": "--target=opencl"}, {"POCL_WORK_GROUP_SPECIALIZATION": "0"}),
    "mpi": ({"flags": "--target=mpi", "launcher": "mpirun -n 3"}, LOCAL),
}
NEEDS = {"clang": needs("clang"), "opencl": needs_target("opencl"), "mpi": needs_target("mpi")}


def pytest_generate_tests(metafunc):
    if metafunc.function is not test_case:
        return
    step = 1 if metafunc.config.getoption("--every-case") else SAMPLE_STEP
    chosen = {way: RUNNABLE[place % step :: step] for place, way in enumerate(WAYS)}
    chosen |= {"default": CASES, "interpreter": RUNNABLE}
    pairs = [
        pytest.param(way, case, id=f"{way}-{case.parent.name}/{case.stem}", marks=NEEDS.get(way, ()))
        for way, cases in chosen.items()
        for case in cases
    ]
    metafunc.parametrize(("way", "case"), pairs)


def test_case(work, monkeypatch, way, case):
    options, env = WAYS[way]
    for name, value in (work.env | env).items():
        monkeypatch.setenv(name, value)
    usual = {"compiler": DIDEROTC, "flags": "", "launcher": "", "interpret": False}
    assert failure(case, argparse.Namespace(**usual | options)) is None


def test_the_runner_tells_right_from_wrong(work):
    right = FOLDER / "cases" / "language" / "coercions.diderot"
    shutil.copytree(right.with_suffix(""), work.folder / "wrong")
    wrong = work.write("wrong.diderot", right.read_text().replace("print(", 'print("?", ', 1))
    result = work.run(sys.executable, "-B", FOLDER / "run", DIDEROTC, right, wrong, "--interpret", status=1)
    assert result.stdout.startswith("FAIL") and result.stdout.endswith("1 passed, 1 failed\n")
