"""Several MPI processes give the bytes that one does, and fail with one message."""

import re

import pytest
from conftest import needs, needs_cpu, needs_target
from local_mpi import LOCAL
from strand_programs import (
    COLONY,
    FAILING,
    FAILING_ERROR,
    FAILING_TEXT,
    FRONT,
    SILENT_COLONY,
    SILENT_FRONT,
    WALKS,
    take_outputs,
)

pytestmark = [needs_target("mpi"), needs("mpirun"), pytest.mark.unsanitizable]


def launch(work, processes, *command, **options):
    return work.run("mpirun", "-n", processes, *command, env=LOCAL, **options)


def assert_same_as_alone(work, program, counts, *arguments):
    alone = work.run(program, *arguments).stdout, take_outputs(work)
    for processes in counts:
        assert (launch(work, processes, program, *arguments).stdout, take_outputs(work)) == alone


def test_interacting_strands(work):
    program = work.build(COLONY, "--target=mpi", "--snapshot")
    assert_same_as_alone(work, program, [2, 3], "-s", 7)
    # So few that some processes hold none.
    assert_same_as_alone(work, program, [3], "-count", 2, "-steps", 3)


def test_interacting_strands_in_spatial_order(work):
    program = work.build(SILENT_COLONY, "--target=mpi", "--snapshot")
    assert_same_as_alone(work, program, [2, 3], "-count", 1500, "-s", 7)


@pytest.mark.parametrize("source", [FRONT, SILENT_FRONT], ids=["printing", "silent"])
def test_few_active_strands_among_many(work, source):
    assert_same_as_alone(work, work.build(source, "--target=mpi"), [2], "-walkers", 12, "-steps", 150)


@needs_cpu("sse2")
def test_processes_with_packets_of_different_widths(work):
    """Each may be built for its own machine. With 150 columns, tiles of different heights would cut different chunks."""
    wide, narrow = work.build(WALKS, "--target=mpi"), work.build(WALKS, "--target=mpi", "--march=x86-64", name="narrow")
    work.run(narrow, "-columns", 150)
    alone = take_outputs(work)
    launch(work, 1, wide, "-columns", 150, ":", "-n", 1, narrow, "-columns", 150)
    assert take_outputs(work) == alone


@needs_cpu("sse2")
@needs("qemu-x86_64")
def test_processes_on_unlike_cpus(work):
    source = """#version 2.0
        strand S(int row, int column) { output real y = sin(row + column/150.0); update { stabilize; } }
        create_array { S(row, column) | row in 0..99, column in 0..149 }"""
    program = work.build(source, "--target=mpi", "--double", "--march=x86-64")

    def on(*cpus, env=LOCAL):
        first, second = (["-n", 1, "qemu-x86_64", "-cpu", cpu, program] for cpu in cpus)
        return work.run("mpirun", *first, ":", *second, env=env).stderr

    remedy = re.search(r"only some of these CPUs have FMA.* set (\w+)=(\S+)", on("max", "Nehalem")).groups()
    assert "FMA" not in on("max", "Nehalem", env=dict([*LOCAL.items(), remedy]))
    together = take_outputs(work)
    work.run(program, env=dict([remedy]))
    assert take_outputs(work) == together


def test_independent_strands(work):
    program = work.build(WALKS, "--target=mpi", "--snapshot")
    assert_same_as_alone(work, program, [1, 3])
    assert_same_as_alone(work, program, [2], "-s", 2, "-l", 3)


def test_first_error_ends_every_process_with_one_message(work):
    result = launch(work, 3, work.build(FAILING, "--target=mpi"), status=1)
    assert (result.stdout, result.stderr) == (FAILING_TEXT, FAILING_ERROR)


def test_one_process_failing_alone(work):
    source = """#version 2.0
        input real[] values;
        strand S(real v) { output real out = v; update { stabilize; } }
        create_collection { S(v) | v in values }"""
    program = work.build(source, "--target=mpi")
    work.write("values.txt", "1\n2\n")
    good, bad = [program, "-values", "values.txt"], [program, "-values", "missing.txt"]

    errors = launch(work, 2, *good, ":", "-n", 1, *bad, status=1).stderr.splitlines()
    assert len(errors) == 1
    assert "process 2 of 3" in errors[0]
    assert "missing.txt" in errors[0]

    errors = launch(work, 3, *good, "-o", "nowhere/out.nrrd", status=1).stderr.splitlines()
    assert len(errors) == 1
    assert "nowhere/out.nrrd" in errors[0]
    assert not list(work.folder.glob("*.nrrd"))
