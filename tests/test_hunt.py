"""A quick slice of the hunt for miscompilations. tests/hunt/ runs a long one."""

import sys

import pytest
from conftest import needs_cpu

SEED = 14  # of a small exact program with no image


def hunt(work, *options, compiler=None, status=0, env=None):
    command = [sys.executable, "-B", "-m", "tests.hunt", compiler or work.compiler, "--keep=found", *options]
    result = work.run(*command, env={"PYTHONPATH": str(work.root), **(env or {})}, status=None, timeout=900)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("first", [0, 20])
def test_the_passes_keep_results(work, first):
    assert "20 programs, 0 with" in hunt(work, "--seeds", first, 20, "--without=2", "--compiled=0", "--no-shrink")


def test_compiled_code_agrees_with_the_interpreter(work):
    assert "3 programs, 0 with" in hunt(work, "--seeds", 103, 3, "--without=0", "--no-shrink")


def test_every_bit_agrees(work):
    assert "12 programs, 0 with" in hunt(work, "--kind=exact", "--seeds", 0, 12, "--without=1", "--compiled=0", "--no-shrink")
    assert "1 programs, 0 with" in hunt(work, "--kind=exact", "--seeds", SEED, 1, "--without=0", "--no-shrink")


@pytest.mark.parametrize("kind", ["stages", "reads"])
def test_programs_of_version_2_1_agree_with_the_interpreter(work, kind):
    assert "30 programs, 0 with" in hunt(work, "--kind", kind, "--seeds", 0, 30, "--trials=2", "--without=0", "--compiled=0", "--no-shrink")
    assert "8 programs, 0 with" in hunt(work, "--kind", kind, "--seeds", 30, 8, "--without=0", "--no-shrink")


@pytest.mark.unsanitizable
@needs_cpu("fma")
def test_contraction_by_the_c_compiler_is_found(work):
    hunt(work, "--kind=exact", "--seeds", SEED, 1, "--without=0", "--no-shrink", status=1, env={"CFLAGS": "-mfma -ffp-contract=fast"})


def test_an_index_that_is_meant_to_fail_does_so_in_the_run(work):
    assert "1 programs, 0 with" in hunt(work, "--seeds", 2006, 1, "--without=0", "--compiled=0", "--no-shrink")


def test_a_fault_is_found_and_shrunk(work):
    """This compiler takes `min` for `max` whenever it optimises."""
    script = f"""#!/bin/sh
case "$*" in *--disable=all* | --list-passes) ;; *) sed -i 's/\\bmax(/min(/g' program.diderot ;; esac
exec '{work.compiler}' "$@"
"""
    faulty = work.write("faulty", script)
    faulty.chmod(0o755)
    hunt(work, "--seeds", 3, 1, "--without=0", "--compiled=0", compiler=faulty, status=1)
    small = (work.folder / "found" / "strands-3" / "program.diderot").read_text()
    assert "max(" in small
    assert len(small) < len(hunt(work, "--seeds", 3, 1, "--show")) / 3
