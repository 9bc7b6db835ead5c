"""The scheduler: order, failures, neighbours and memory, whatever the number of workers."""

import os
import resource
import sys

import numpy as np
import pytest
from strand_programs import (
    COLONY,
    FAILING,
    FAILING_ERROR,
    FAILING_TEXT,
    FRONT,
    SILENT_COLONY,
    SILENT_FRONT,
    WALKS,
    endless_with_late_failure,
    take_outputs,
)

MIB = 1 << 20


def samples(content, dtype):
    return np.frombuffer(content.split(b"\n\n", 1)[1], dtype)


def output(work, name, dtype):
    return samples((work.folder / f"{name}.nrrd").read_bytes(), dtype)


def peak_memory(work, *command):
    """In bytes, of a run that must succeed."""
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return 1024 * int(work.run(sys.executable, "-c", script, *command).stdout)


def test_any_number_of_workers_gives_the_same_bytes(work):
    program = work.build(COLONY)
    runs = [
        (work.run(program, "-count", 5000, "-steps", 6, "-n", workers).stdout, take_outputs(work))
        for workers in (1, os.cpu_count(), os.cpu_count())
    ]
    assert " sees " in runs[0][0]
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("arguments", [(), ("-s", 3)], ids=["streamed", "stored"])
def test_collection_keeps_list_order(work, arguments):
    work.interpret(WALKS, *arguments, flags=["--snapshot"])
    kept = [(x, y) for y in range(37) for x in range(45) if (x + y) % 3]
    paths = [[1000 * y + x + k for k in range((x * 7 + y) % 5)] for x, y in kept]
    lengths = [len(path) for path in paths]
    assert output(work, "place", "f4").tolist() == [v for place in kept for v in place]
    assert output(work, "path-data", "i4").tolist() == [v for path in paths for v in path]
    extents = output(work, "path-len", "i4").reshape(-1, 2)
    assert extents[:, 1].tolist() == lengths
    assert extents[:, 0].tolist() == np.cumsum([0, *lengths[:-1]]).tolist()


def test_first_failure_is_reported_after_the_text_before_it(work):
    result = work.run(work.build(FAILING), status=1)
    assert (result.stdout, result.stderr) == (FAILING_TEXT, FAILING_ERROR)
    assert not list(work.folder.glob("*.nrrd"))


@pytest.mark.parametrize("count", [100, 100000], ids=["stored", "streamed"])
def test_failure_in_creation_comes_before_any_update(work, count):
    source = """#version 2.0
        input int count;
        strand S(int j, int i) {
            output int n = 10 / (j * 50 + i - count + 3);
            update { n = 1 / (j + i - 5); stabilize; }
        }
        create_array { S(j, i) | j in 0..count/50-1, i in 0..49 }"""
    error = work.interpret(source, "-count", count, status=1).stderr
    assert error == (f"program.diderot:4: error: division by zero in strand S (j = {count // 50 - 1}, i = 47)\n")


@pytest.mark.parametrize("method", ["initialize", "start"])
def test_a_strand_that_never_stops_does_not_hide_a_failure_before_it(work, method):
    source = endless_with_late_failure(method)
    error = work.interpret(source, status=1, timeout=60).stderr
    assert error == "program.diderot:4: error: division by zero in strand S (i = 99990)\n"


def test_keeping_strands_in_spatial_order_changes_no_result(work):
    """Strands that can print stay in list order, so they are the reference."""
    in_list_order = SILENT_COLONY.replace("real fate", 'if (seed == -1) { print("?"); } real fate')
    runs = [
        (work.interpret(source, "-count", 3000, "-steps", 10).stdout, take_outputs(work))
        for source in (in_list_order, SILENT_COLONY)
    ]
    assert in_list_order != SILENT_COLONY
    assert runs[0] == runs[1]


@pytest.mark.parametrize("radius, radius_of", [("2.5", lambda i: 2.5 + 0 * i), ("1.5 + i % 70 / 9", lambda i: 1.5 + i % 70 // 9)])
def test_neighbours_are_right_when_strands_seldom_move(work, radius, radius_of):
    """The indexes are kept between the steps in which one strand moves, and another gives its place to a child."""
    source = f"""#version 2.0
        int step = 0;
        strand S(int i, int mark, vec2 at) {{
            vec2 pos = at;
            int weight = mark;
            output int seen = 0;
            update {{
                foreach (S q in sphere({radius})) {{ seen += q.weight * (step + 1); }}
                if (step == 6 && i == 4000) pos = [3.5, 3];
                if (step == 9 && i == 4199) {{ new S(i, 7, pos); die; }}
                if (step == 12) stabilize;
            }}
        }}
        update {{ step += 1; }}
        create_collection {{ S(i, i % 5, [i % 70, i / 70]) | i in 0..4199 }}"""
    work.run(work.build(source))
    i = np.arange(4200)
    pos, weight, seen = (i % 70 + 1j * (i // 70)).astype("c8"), i % 5, 0 * i

    def spend(steps):
        near = (abs(pos - pos[:, None]) < radius_of(i)[:, None] - 1e-3) & (i != i[:, None])
        seen[:] += near @ weight * sum(step + 1 for step in steps)

    spend(range(7))
    pos[4000] = 3.5 + 3j
    spend(range(7, 10))
    weight[4199], seen[4199] = 7, 0
    spend(range(10, 13))
    assert np.array_equal(output(work, "seen", "i4"), seen)


def test_first_failure_among_strands_in_spatial_order(work):
    source = """#version 2.0
        int step = 0;
        strand S(int i) {
            real pos = -0.1 * i;
            output int n = 0;
            update { n = length(sphere(0.15)); if (step == 2) { n /= i % 1000 - 7; stabilize; } }
        }
        update { step += 1; }
        create_array { S(i) | i in 0..4999 }"""
    error = work.interpret(source, status=1).stderr
    assert error == "program.diderot:6: error: division by zero in strand S (i = 7)\n"


def test_creation_sees_the_globals_from_before_the_global_start(work):
    source = """#version 2.0
        int g = 1;
        strand S(int i) { output int n = g; update { n = 10 * n + g; stabilize; } }
        start { g = 2; }
        create_array { S(i) | i in 0..2 }"""
    work.interpret(source)
    assert output(work, "n", "i4").tolist() == [12, 12, 12]


def test_births_follow_their_parents_across_methods(work):
    source = """#version 2.0
        strand S(int i) {
            output int n = i;
            start { if (i < 100) { new S(1000 + i); } }
            update { if (i < 100) { new S(2000 + i); new S(3000 + i); } stabilize; }
        }
        create_collection { S(i) | i in 0..99 }"""
    work.interpret(source)
    children = [base + i for i in range(100) for base in (1000, 2000, 3000)]
    assert output(work, "n", "i4").tolist() == [*range(100), *children]


def test_too_many_strands_are_refused(work):
    source = """#version 2.0
        strand S(int i, int j) { output int n = 0; update { stabilize; } }
        create_array { S(i, j) | i in 1..100000, j in 1..100000 }"""
    error = work.interpret(source, status=1).stderr
    assert "asks for 10000000000, and the limit is 2000000000" in error


@pytest.mark.parametrize("source", [FRONT, SILENT_FRONT], ids=["printing", "silent"])
def test_passing_over_stable_strands_changes_no_result(work, source):
    """A snapshot puts every row back in the list, so with one in each step none is ever passed over."""
    runs = []
    for period in (0, 1):
        text = work.interpret(source, "-steps", 300, "-s", period, flags=["--snapshot"]).stdout
        runs.append((text, output(work, "pos", "f4").tobytes(), output(work, "felt", "f4").tobytes()))
    assert runs[0] == runs[1] and len(runs[0][2]) > 4 * 700


def test_a_step_costs_nothing_for_stable_strands(work):
    """Going through them all in each step, 5e10 in all, would run far past the time allowed."""
    source = """#version 2.0
        int most = 0;
        strand S(int i) {
            real pos = i;
            output int seen = 0;
            update {
                if (i < 0) die;
                foreach (S other in sphere(2.5)) { seen += 1 if other.pos >= 0 else 0; }
                if (i < 300000) { new S(i + 1); new S(-9); }
                stabilize;
            }
        }
        update { most = sum { s.seen | s in S.all }; if (numActive() == 0) print(most); }
        create_collection { S(i) | i in 0..0 }"""
    assert work.run(work.build(source), timeout=60).stdout == "599999"
    assert output(work, "seen", "i4").tolist() == [0, 1] + [2] * 299999


def test_a_crowd_just_out_of_reach_is_not_quadratic(work):
    """Testing every pair, 1e12 of them, would run far past the time allowed."""
    source = """#version 2.0
        strand S(int i) {
            vec2 pos = [0.001 * random(i, 0), 0.001 * random(i, 1)] if i > 0 else [1.1, 0];
            output int seen = 0;
            update { seen = length(sphere([1.01, 0], 1)); stabilize; }
        }
        create_array { S(i) | i in 0..999999 }"""
    work.interpret(source, timeout=60)
    assert np.bincount(output(work, "seen", "i4")).tolist() == [1, 999999]


@pytest.mark.unsanitizable
@pytest.mark.parametrize("kind", ["array", "collection"])
def test_independent_strands_need_only_their_outputs(work, kind):
    source = f"""#version 2.0
        strand S(int y, int x) {{
            output bool odd = false;
            vec4 a = [x, y, x + y, 1];
            update {{ a = 2 * a; odd = (x + y) % 2 == 1; if (a[3] > 2) {{ stabilize; }} }}
        }}
        create_{kind} {{ S(y, x) | y in 0..9999, x in 0..1998 }}"""
    count = 10000 * 1999
    assert peak_memory(work, work.build(source)) < 1.3 * count + 32 * MIB
    assert np.array_equal(output(work, "odd", "u1"), np.resize(np.array([0, 1], "u1"), count))


@pytest.mark.unsanitizable
@pytest.mark.parametrize("block", ["", "update { turns += 1; }"], ids=["free", "stepped"])
def test_garbage_is_collected(work, block):
    """Each update drops a sequence of 40 kB, which would come to 800 MB."""
    source = f"""#version 2.0
        int turns = 0;
        strand S(int i) {{
            int[] big = {{ k | k in 0..9999 }};
            output int[] trail = {{}};
            update {{
                big[i] += 1;
                trail = trail @ big[i];
                if (length(trail) == 500) {{ stabilize; }}
            }}
        }}
        {block}
        create_array {{ S(i) | i in 0..39 }}"""
    work.write("program.diderot", source)
    command = [work.compiler, "--target=interpreter", "--run", "program.diderot", "-n", 2]
    assert peak_memory(work, *command) < 64 * MIB
    expected = [i + k for i in range(40) for k in range(1, 501)]
    assert output(work, "trail-data", "i4").tolist() == expected


@pytest.mark.unsanitizable
def test_much_text_is_released_in_order_and_not_held(work):
    filler = "x" * 990
    source = f"""#version 2.0
        strand S(int i) {{
            output int n = 0;
            update {{ print(i, " ", n, " {filler}\\n"); n += 1; if (n == 1500) {{ stabilize; }} }}
        }}
        create_array {{ S(i) | i in 0..69 }}"""
    assert peak_memory(work, work.build(source), "-print", "text") < 32 * MIB
    with (work.folder / "text").open() as text:
        lines = [line.removesuffix(f" {filler}\n") for line in text]
    assert lines == [f"{i} {n}" for i in range(70) for n in range(1500)]
    (work.folder / "text").unlink()


@pytest.mark.unsanitizable
def test_running_out_of_memory_is_a_message(work):
    source = """#version 2.0
        input bool breed;
        strand S(int i) {
            output int[] items = {i};
            update { if (breed) { new S(i); } else { items = items @ items; } }
        }
        create_collection { S(i) | i in 0..99 }"""
    program = work.build(source)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 * MIB, 400 * MIB))

    for breed in ("true", "false"):
        result = work.run(program, "-breed", breed, status=1, preexec_fn=cap)
        assert result.stderr == "error: out of memory\n"


def test_warnings_come_once(work):
    source = """#version 2.0
        field#0(2)[] F = tent ⊛ load_image("ramp.nrrd");
        strand S(int i) {
            output real v = 0;
            update {
                v = F([100 * i, 0]);
                if (i >= 300) { v = sqrt(-1 - |v|); }
                stabilize;
            }
        }
        create_array { S(i) | i in 0..999 }"""
    header = "NRRD0004\ntype: float\ndimension: 2\nsizes: 2 2\nencoding: ascii\n\n"
    work.write("ramp.nrrd", header + "0 1 2 3\n")
    nan, outside = work.interpret(source, flags=["-g"]).stderr.splitlines()
    assert nan.endswith("warning: the first NaN appears here in strand S (i = 300)")
    assert outside.startswith("program.diderot:6: warning: an image was probed outside")


def test_images_in_different_spaces_draw_a_warning(work):
    for space in ("RAS", "LPS"):
        header = f"NRRD0004\ntype: float\ndimension: 3\nsizes: 1 1 1\nspace: {space}\n"
        axes = "space directions: (1,0,0) (0,1,0) (0,0,1)\n"
        work.write(f"{space}.nrrd", header + axes + "encoding: ascii\n\n0\n")
    source = """#version 2.0
        input image(3)[] a;
        input image(3)[] b;
        strand S(int i) { output int n = size(a)[0] + size(b)[0]; update { stabilize; } }
        create_array { S(i) | i in 0..1 }"""
    assert work.interpret(source, "-a", "RAS.nrrd", "-b", "RAS.nrrd").stderr == ""
    warning = work.interpret(source, "-a", "RAS.nrrd", "-b", "LPS.nrrd").stderr
    assert "RAS.nrrd is in RAS space and LPS.nrrd is in LPS space" in warning
