"""The promises to users of release 0.1: what they wrote still works, and what they stored reads the same.

released/given has sources written for it, and released/expected what it printed and wrote in each of
released/jobs. released/remake says how that was made.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from manual import picture

FOLDER = ROOT / "tests" / "released"
EXPECTED = FOLDER / "expected"


def do(work, job):
    """Gives what the job printed, and the folder of its files."""
    env = {
        "PATH": f"{Path(work.compiler).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": f"{ROOT / 'python'}{os.pathsep}{os.environ['PYTHONPATH']}",
        "PYTHON": sys.executable,
    }
    return work.run("sh", FOLDER / "jobs", job, env=env, timeout=600).stdout, work.folder / "out"


def printed_by_the_release(job):
    return (EXPECTED / job / "printed").read_text()


@pytest.mark.parametrize("job", ["formulas", "scans", "vessels", "dots"])
def test_its_examples_draw_the_same(work, job):
    """Rounding may move an edge by a pixel."""
    _, out = do(work, job)
    names = sorted(path.name for path in (EXPECTED / job).glob("*.png"))
    assert names and names == sorted(os.listdir(out))
    for name in names:
        difference = abs(picture(out / name) - picture(EXPECTED / job / name)).max(axis=2)
        assert np.mean(difference > 2.5 / 255) < 0.01, name


def test_the_files_that_it_wrote_read_the_same(work):
    assert do(work, "read")[0] == printed_by_the_release("write")


def test_its_programs_write_the_same_values(work):
    assert do(work, "write")[0] == printed_by_the_release("write")


def test_its_options_are_still_taken(work):
    assert do(work, "options")[0] == printed_by_the_release("options")


@pytest.mark.unsanitizable
@pytest.mark.parametrize("job", ["client", "python"])
def test_its_interfaces_give_the_same(work, job):
    assert do(work, job)[0] == printed_by_the_release(job)
