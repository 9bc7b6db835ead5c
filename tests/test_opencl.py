"""--target=opencl: full buffers, failures, devices and the kernel cache.

The interpreter gives the right answers. Programs run under Oclgrind, which reports races and bad
accesses and can be given little memory, and on PoCL where they need speed or a real driver.
"""

import os
import re

import numpy as np
import pytest
from answers import split_numbers
from devices import LITTLE_MEMORY, build, disguise, expect, grind, needs_opencl, noted, outcome, take_outputs, write_image
from strand_programs import endless_with_late_failure

pytestmark = needs_opencl

# Each step spawns, prints and appends more than the first buffers hold. All of it is in ints.
FAMILY = """#version 2.0
input int founders = 50;
input int steps = 4;
int step = 0;
int[] lore = {7};
strand S (int name, int[] heritage, string tag) {
    output int[] tale = heritage;
    output int age = 0;
    start {
        if (name % 5 == 0 && step < steps - 1) new S(name + 1, tale, "early");
        print(tag, " ", name, " starts\\n");
    }
    update {
        foreach (int k in 0..name % 40) { tale = tale @ (k * name + lore[step]); }
        foreach (int k in 1..(name % 4 * 3 if step < 2 else 0)) { new S(name * 3 + k, tale, "late"); }
        age += 1;
        print(name, ":", length(tale), " of ", numActive(), "\\n");
        if (name % 7 == 3) die;
        if (name % 7 == 4 || step >= steps - 1) stabilize;
    }
    stabilize {
        tale = tale @ lore;
        tale[0] = -age;
        print(name, " rests\\n");
    }
}
update {
    step += 1;
    lore = lore @ sum { length(s.tale) | s in S.all };
    print(lore, " ", max { s.age | s in S.stable }, " ", all { s.age < 3 | s in S.active }, "\\n");
}
create_collection { S(i, {i}, "founder") | i in 0..founders - 1 }
"""


def test_full_buffers_grow_and_lose_nothing(work):
    arguments = ["-steps", "3"]
    right = expect(work, FAMILY, *arguments)
    assert right[0].count("starts") > 1024
    program = build(work, FAMILY)
    assert outcome(work, grind(work, program, *arguments, options=["--global-mem-size", str(8 << 20)])) == right


def test_many_strands_in_many_threads(work):
    arguments = ["-founders", "1500"]
    right = expect(work, FAMILY, *arguments, flags=["--long-int"])
    assert outcome(work, work.run(build(work, FAMILY, "--long-int"), *arguments)) == right


# Most of what it makes is garbage, and the rest must survive the heap's collections.
CHURN = """#version 2.0
input int turns = 40;
input int width = 100;
int[] base = {i * i | i in 0..width - 1};
strand S (int i) {
    output int[] kept = {};
    int[] scratch = base;
    int[] older = {};
    update {
        scratch[length(kept) % width] = i;
        older = kept;
        kept = kept @ (scratch[(i + length(kept)) % width] + base[i]);
        if (length(kept) == turns) { kept = kept @ (older @ -1); stabilize; }
    }
}
create_array { S(i) | i in 0..69 }
"""


def test_sequences_survive_collections(work):
    right = expect(work, CHURN)
    assert outcome(work, grind(work, build(work, CHURN), options=LITTLE_MEMORY)) == right


def test_elements_are_assigned_in_place_only_in_a_copy(work):
    """With a copy for each assignment, a strand would need 4 MB."""
    source = """#version 2.0
    input int[8] table = {3, 1, 4, 1, 5, 9, 2, 6};
    int[] zero = {0 | k in 1..1000};
    strand S (int i) {
        output int[] bins = zero if i > 0 else {};
        update {
            foreach (int k in 0..999) {
                if (length(bins) == 0) { bins = bins @ zero; }
                bins[k * table[(k + i) % 8] % 1000] += 1 + zero[k];
            }
            stabilize;
        }
    }
    create_array { S(i) | i in 0..2 }
    """
    right = expect(work, source)
    assert outcome(work, grind(work, build(work, source), options=LITTLE_MEMORY)) == right


def test_sequences_past_the_largest_buffer(work):
    result = grind(work, build(work, CHURN), "-width", "300000", options=LITTLE_MEMORY, status=1)
    assert "the sequences need more than the 1 MiB that the OpenCL device 'Oclgrind Simulator' allows" in result.stderr


def test_one_update_that_outgrows_the_largest_buffer(work):
    source = """#version 2.0
    strand S (int i) {
        output int[] s = {i};
        update { foreach (int k in 1..20) { s = s @ s; } stabilize; }
    }
    create_array { S(i) | i in 0..0 }
    """
    result = grind(work, build(work, source), options=LITTLE_MEMORY, status=1)
    assert "the sequences need more than" in result.stderr
    assert not take_outputs(work)


# Tight clusters far apart, an outlier, a NaN, and radii from nothing to everything.
CROWD = """#version 2.0
input int count = 150;
int step = 0;
strand S (int i) {
    vec3 pos = [i % 3 * 4096 + i * 7 % 5 - 2, i * 11 % 13 - 6, i * 5 % 7 - 3] if i > 1 else [1e30 if i == 0 else nan, 0, 0];
    int[] met = {i};
    output int[2] found = {0, 0};
    update {
        real radius = 1e5 if i % 50 == 7 else i % 6 - 0.5;
        foreach (S other in sphere(radius)) {
            found[0] += 1;
            found[1] += other.met[0] + length(other.met);
        }
        met = met @ found[0];
        pos += [0, i % 2, -1];
        if (step == 1 && i % 9 == 2) die;
        if (step == 2) stabilize;
    }
}
update { step += 1; print(sum { s.found[0] | s in S.all }, " ", min { s.pos[1] | s in S.all }, "\\n"); }
create_collection { S(i) | i in 0..count - 1 }
"""


@pytest.mark.parametrize("flags", [[], ["--double"]])
def test_neighbours(work, flags):
    right = expect(work, CROWD, flags=flags)
    assert outcome(work, grind(work, build(work, CROWD, *flags))) == right


def test_real_sums_are_the_same_for_any_number_of_threads(work):
    source = """#version 2.0
    int step = 0;
    strand S (int i) {
        output vec2 pos = [random(i, 0), random(i, 1)];
        update {
            vec2 push = [0, 0];
            foreach (S other in sphere(0.02)) { push += pos - other.pos; }
            pos += 0.1 * push;
            if (step == 5) stabilize;
        }
    }
    update { step += 1; print(mean { s.pos[0] | s in S.all }, " ", product { 1 + s.pos[1] / 1e3 | s in S.all }, "\\n"); }
    create_collection { S(i) | i in 0..4999 }
    """
    right, program = expect(work, source), build(work, source)
    runs = [outcome(work, work.run(program, env={"POCL_MAX_PTHREAD_COUNT": n})) for n in "13"]
    assert runs[0] == runs[1]
    assert split_numbers(runs[0][0])[1] == pytest.approx(split_numbers(right[0])[1], rel=1e-4)


BORDERS = """#version 2.0
input image(2)[] img;
real[] places = {0.25, 2.5, -7.75, 4, 1e9, -3e12, 1e30, -1e30, nan};
strand S (real x) {
    output int done = 0;
    update {
        vec2 p = [x, 1.5];
        print((ctmr ⊛ clamp(img))(p), " ", ∇(bspln3 ⊛ mirror(img))(p), " ", (tent ⊛ wrap(img))(p), " ");
        print(∇⊗∇(c4hexic ⊛ border(img, 3))(p), " ", (bspln5 ⊛ img)(p), " ", size(img), "\\n");
        if (x > 1e29) print(inside([x * x, 0], ctmr ⊛ img), " ", (ctmr ⊛ wrap(img))([x * x, 0]) * 0 > 1, "\\n");
        stabilize;
    }
}
create_array { S(x) | x in places }
"""


def test_probes_stay_inside_images_of_each_type(work):
    program = build(work, BORDERS)
    for kind, dtype in [("uchar", "u1"), ("short", "i2"), ("longlong", "i8"), ("double", "f8")]:
        write_image(work, "image.nhdr", (np.arange(20).reshape(4, 5) ** 2 % 17).astype(dtype), kind)
        text, warning, _ = expect(work, BORDERS, "-img", "image.nhdr")
        result = grind(work, program, "-img", "image.nhdr")
        assert split_numbers(result.stdout)[0] == split_numbers(text)[0]
        assert split_numbers(result.stdout)[1] == pytest.approx(split_numbers(text)[1], abs=1e-3, nan_ok=True)
        assert result.stderr == warning and "program.diderot:9: warning" in warning


def test_a_reduction_can_probe_a_local_field(work):
    source = """#version 2.0
    image(2)[] img = load_image("data/hills.nrrd");
    int step = 0;
    strand S (int i) {
        output real x = 0.1 * i;
        update { if (step == 1) stabilize; }
    }
    update {
        step += 1;
        field#0(2)[] G = step * (tent ⊛ clamp(img));
        print(sum { G([s.x, 0]) | s in S.all }, "\\n");
    }
    create_array { S(i) | i in 0..4 }
    """
    right = split_numbers(expect(work, source)[0])[1]
    assert split_numbers(grind(work, build(work, source)).stdout)[1] == pytest.approx(right, rel=1e-5)
    assert right[1] == pytest.approx(2 * right[0]) and right[0] != 0


# Its grid is no whole number of tiles, and its rays leap over empty space.
RAYS = """#version 2.0
input image(3)[] img = load_image("ball.nhdr");
field#1(3)[] F = ctmr ⊛ img;
strand ray (int row, int col) {
    real t = -3;
    output vec2 seen = [0, 0];
    update {
        vec3 p = [1.5 * col + 2, 1.5 * row + 2, t];
        if (inside(p, F)) { if (F(p) > 50) seen[0] += 1; }
        t += 0.5;
        if (t > 40 || (row == 0 && col == 0)) stabilize;
    }
    stabilize { seen[1] = t; }
}
create_array { ray(row, col) | row in 0..9, col in 0..10 }
"""


def test_leaps_keep_to_the_step_limit(work):
    z, y, x = np.ogrid[:36, :24, :24]
    write_image(work, "ball.nhdr", (200 * ((x - 9) ** 2 + (y - 9) ** 2 + (z - 25) ** 2 < 14)).astype("u1"), "uchar")
    program = build(work, RAYS, "--emit-c")
    assert "leap(w" in (work.folder / "program.cl").read_text()
    for limit in "0", "55":
        right = expect(work, RAYS, "-l", limit)
        assert outcome(work, grind(work, program, "-l", limit)) == right


FAILING = """#version 2.0
input int bad = 70;
input int poisoned = 999;
strand S (int i) {
    int n = 0;
    output real x = 1;
    update {
        n += 1;
        if (n < 4) print(i, ".", n, " ");
        if (i == poisoned || i == poisoned + 1) x = sqrt(-x);
        if (i == bad && n == 300) print("last ", 1 / (n - 300), " never");
        if (i > bad && i % 2 == 0) print({1, 2}[i]);
        if (i < bad && n == 3 + i % 9) stabilize;
    }
}
create_array { S(i) | i in 0..199 }
"""


def test_the_first_failure_in_the_list_is_reported_after_its_text(work):
    """Later strands fail sooner, or never stop."""
    program = build(work, FAILING, "-g")
    right = expect(work, FAILING, "-poisoned", "20", flags=["-g"], status=1)
    assert "11: error: division by zero in strand S (i = 70)" in right[1]
    assert "the first NaN appears here in strand S (i = 20)" in right[1]
    assert outcome(work, grind(work, program, "-poisoned", "20", status=1)) == right
    right = expect(work, FAILING, "-bad", "-1", "-l", "400", flags=["-g"], status=1)
    assert "index 2 is out of range for a length of 2 in strand S (i = 2)" in right[1]
    assert outcome(work, grind(work, program, "-bad", "-1", "-l", "400", status=1)) == right


@pytest.mark.parametrize("method", ["initialize", "start"])
def test_a_strand_that_never_stops_does_not_hide_a_failure_before_it(work, method):
    """On one compute unit, the strand that fails lies beyond the first batch of a stream."""
    source = endless_with_late_failure(method)
    result = work.run(build(work, source), env={"POCL_MAX_PTHREAD_COUNT": "1"}, status=1, timeout=60)
    assert result.stderr == "program.diderot:4: error: division by zero in strand S (i = 99990)\n"


TALKING = """#version 2.0
input int count = 3;
input int turns = 2;
strand S (int i) {
    output int n = 0;
    update {
        n += 1;
        print(i, " ", n, "\\n");
        if (n == turns) stabilize;
    }
}
create_array { S(i) | i in 0..count - 1 }
"""


def lines_of(count, turns):
    return "".join(f"{i} {n}\n" for i in range(count) for n in range(1, turns + 1))


def test_much_text_comes_in_list_order(work):
    program = build(work, TALKING)
    for count, turns in (3, 150_000), (20_000, 3), (3000, 150):
        assert work.run(program, "-count", count, "-turns", turns).stdout == lines_of(count, turns)


def test_an_endless_run_can_be_interrupted(work):
    work.interrupt(build(work, TALKING), "-turns", "-1", after="0 1\n")
    assert not take_outputs(work)


# One strand in `gap` has two children, of which one dies at once. The rest of it just stops.
FRONT = """#version 2.0
input int seeds = 700;
input int gap = 100;
input int length = 12;
int seen = 0;
strand S (int name, int age) {
    output int[2] id = {name, age};
    update {
        if (name < 0 || name % 3 == 1) die;
        if (name % gap == 0 && age < length) {
            foreach (int k in 1..(60 if seeds > 1 else 1)) { new S(-k, 0); }
            new S(name, age + 1);
            if (age % 5 == 4 && seeds > 1) print(name, "@", age, " ");
        }
        if (name != 2 || seen > 9000) stabilize;
    }
}
update {
    seen += sum { s.id[1] + 1 | s in S.active } + 500;
    if (seeds > 1) print(numActive(), " ", seen, "\\n");
}
create_collection { S(i, 0) | i in 0..seeds - 1 }
"""


def later_work_items(work, *command):
    """Those of 30 steps. The command's last word is the option for their number."""
    env = disguise(work)
    short, long = (sum(noted(work.run(*command, steps, env=env).stderr, "launch")) for steps in (30, 60))
    return long - short


def test_steps_pass_over_strands_that_have_stopped(work):
    right = expect(work, FRONT)
    program = build(work, FRONT)
    assert outcome(work, grind(work, program)) == right
    few, many = (later_work_items(work, program, "-seeds", n, "-gap", 10**6, "-length") for n in (1000, 100_000))
    assert many < 1.5 * few


# Two fronts grow among strands that have stopped, and see those as they were left.
GROWTH = """#version 2.0
input int seeds = 900;
input int steps = 14;
int[] lore = {};
strand S (int i, int age) {
    vec2 pos = [i % 30 + age / 2.0, i / 30];
    int[] met = {i};
    output int seen = 0;
    update {
        foreach (S other in sphere(1.2)) { seen += other.seen % 1000 + other.met[length(other.met) - 1]; }
        met = met @ (length(lore) + seen % 7);
        if (i % 400 == 35 && i < 800 && age < steps) { new S(i, age + 1); new S(i + 1, -1); }
        if (i % 5 == 1) die;
        stabilize;
    }
}
update { lore = {k | k in 0..6000 + numStable()} if seeds < 1000 else lore; }
create_collection { S(i, 0) | i in 0..seeds - 1 }
"""


def test_strands_that_have_stopped_are_indexed_once(work):
    right, program = expect(work, GROWTH), build(work, GROWTH)
    assert outcome(work, grind(work, program, options=LITTLE_MEMORY)) == right
    few, many = (later_work_items(work, program, "-seeds", seeds, "-steps") for seeds in (2000, 50_000))
    assert many < 1.5 * few


MASKED = """#version 2.0
input int outside = 400000;
input int turns = 100000;
input int least = -2147483647;
input int[] table = {10, 20, 30};
strand S (int i) {
    output real x = i;
    update {
        if (i >= outside) { foreach (int k in 1..turns) { x = sqrt(x + table[|least - k % 2| % 3 if least < 0 else 0]); } }
        stabilize;
    }
}
create_array { S(i) | i in 0..outside + 2047 }
"""


def test_dear_strands_after_cheap_ones_share_several_launches_and_a_failure_ends_a_loop(work):
    program = build(work, MASKED)
    env = {**disguise(work), "POCL_MAX_PTHREAD_COUNT": "1"}
    log = work.run(program, "-least", "0", "-turns", "40000", env=env).stderr
    launches = noted(log, "launch")
    assert sum(count <= 2048 for count in launches[-4:]) == 4
    failure = work.run(program, "-turns", "2000000000", status=1, timeout=60).stderr
    assert "index -2 is out of range for a length of 3 in strand S (i = 400000)" in failure


def test_ints_wrap_and_pow_is_accurate(work):
    source = """#version 2.0
    strand S (int i) {
        output vec3 power = [0, 0, 0];
        update {
            int top = 2147483647 - i;
            if (i < 2) print(top + 1 > top, " ", -(top + 1), " ", top * 2, " ", (top + 1) / (i - 1 - i), "\\n");
            real x = exp(170 * random(i, 0) - 85) if i % 2 == 0 else 2 * random(i, 0);
            real y = (2 * random(i, 1) - 1) * (1.3 if i % 2 == 0 else 200);
            power = [x, y, pow(x, y)];
            if (i == 0) print(pow(0 * x, 2.5), " ", pow(-x, 0.5) > 0, " ", pow(-2 + 0 * x, 3.0), " ", pow(x, 0 * y), "\\n");
            stabilize;
        }
    }
    create_array { S(i) | i in 0..9999 }
    """
    right = expect(work, source)
    text, _, outputs = outcome(work, work.run(build(work, source)))
    assert text == right[0]
    x, y, power = np.frombuffer(outputs["power.nrrd"][-120_000:], "f4").reshape(-1, 3).T
    with np.errstate(over="ignore"):
        exact = (x.astype("f8") ** y.astype("f8")).astype("f4")
    assert power == pytest.approx(exact, rel=2e-6, abs=1e-37)


def test_building_a_string_falls_back_to_the_cpu(work):
    source = TALKING.replace('print(i, " "', 'print(("a" if i > n else "b") + "c", " "')
    work.write("program.diderot", source)
    warning = work.diderotc("--exec", "--target=opencl", "program.diderot").stderr
    assert re.search(r"program.diderot:8:\d+: warning: a strand cannot build a string", warning)
    assert work.run("./program", env={"OCL_ICD_VENDORS": "/nowhere"}).stdout == expect(work, source)[0]


# ---- Devices ----


def test_listing_and_choosing_devices(work):
    program = build(work, TALKING)
    listing = work.run(program, "--list-devices").stdout
    assert listing.count(", the default\n") == 1
    number = re.search(r"^(\d+): .*Portable Computing Language; CPU, \d+ MiB", listing, re.MULTILINE)[1]
    for name in number, "portable computing":
        assert work.run(program, "--device", name).stdout == lines_of(3, 2)
    for name in "99", "abacus":
        assert f"there is no OpenCL device '{name}'; --list-devices" in work.run(program, "--device", name, status=1).stderr

    (work.folder / "no-drivers").mkdir()
    for arguments in [], ["--list-devices"]:
        result = work.run(program, *arguments, env={"OCL_ICD_VENDORS": str(work.folder / "no-drivers")}, status=1)
        assert "there is no OpenCL device; install" in result.stderr


def test_a_gpu_is_preferred_unless_it_lacks_doubles(work):
    env = {**disguise(work), "POCL_DEVICES": "pthread basic"}
    lines = work.run(build(work, TALKING), "--list-devices", env=env).stdout.splitlines()
    assert re.fullmatch(r"1: .*GPU, \d+ MiB, single precision\), the default", lines[1])
    program = build(work, TALKING, "--double")
    lines = work.run(program, "--list-devices", env=env).stdout.splitlines()
    assert lines[0].endswith("the default")
    refusal = work.run(program, "--device", "1", env=env, status=1).stderr
    assert "it has no double precision, and the program was compiled with --double" in refusal


def test_nvidias_driver_is_found_with_no_icd_file_and_a_cpu_draws_a_warning(work):
    """Oclgrind, which says that it is a GPU, stands in for the driver."""
    driver = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
    if not os.path.exists(driver):
        pytest.skip("oclgrind is not installed")
    program = build(work, TALKING)
    del work.env["OCL_ICD_VENDORS"]
    if "; GPU, " in work.run(program, "--list-devices").stdout:
        pytest.skip("this machine has a GPU")
    assert re.fullmatch(r"warning: no GPU can run this, so the OpenCL device is a CPU, '.+'; .*\n", work.run(program).stderr)
    assert work.run(program, "--device", "portable").stderr == ""

    (work.folder / "libnvidia-opencl.so.1").symlink_to(driver)
    work.env["LD_LIBRARY_PATH"] = str(work.folder)
    result = work.run(program, "-v")
    assert result.stdout == lines_of(3, 2) and "warning" not in result.stderr
    assert "on the device 'Oclgrind Simulator'" in result.stderr
    assert "Oclgrind" not in work.run(program, "--list-devices", env={"OCL_ICD_VENDORS": "pocl.icd"}).stdout


def test_binaries_are_cached_and_a_damaged_one_is_rebuilt(work):
    program, env = build(work, TALKING), disguise(work)

    def builds(turns):
        result = work.run(program, "-turns", turns, env=env)
        assert result.stdout == lines_of(3, turns)
        return result.stderr.count("from source")

    assert [builds(1), builds(2)] == [1, 0]
    (entry,) = (work.folder / "cache" / "diderot").iterdir()
    content = entry.read_bytes()
    for damaged in content[:-100] + bytes([content[-100] ^ 1]) + content[-99:], content[: len(content) // 2]:
        entry.write_bytes(damaged)
        assert [builds(3), builds(4)] == [1, 0]
    assert os.stat(entry).st_mode & 0o077 == 0


def test_a_scan_of_another_size_and_place_needs_no_new_build(work):
    source = """#version 2.0
    input image(2)[] img;
    strand S (int i) {
        output real x = 0;
        update { print((tent ⊛ wrap(img))([7 + i, 2]), " ", (tent ⊛ border(img, -1))([2.5 + i, 0]), " "); stabilize; }
    }
    create_array { S(i) | i in 0..1 }
    """
    program, env = build(work, source, "--disable=hoist"), disguise(work)
    for builds, shape in (1, (3, 4)), (0, (2, 5)):
        write_image(work, "image.nhdr", np.arange(np.prod(shape), dtype="f4").reshape(shape), "float")
        result = work.run(program, "-img", "image.nhdr", env=env)
        assert result.stdout == expect(work, source, "-img", "image.nhdr")[0]
        assert result.stderr.count("from source") == builds


def test_an_image_past_the_largest_buffer(work):
    write_image(work, "large.nhdr", np.zeros((1024, 1536), "u1"), "uchar")
    result = grind(work, build(work, BORDERS), "-img", "large.nhdr", options=LITTLE_MEMORY, status=1)
    assert "the image 'large.nhdr' would take 1.5 MiB" in result.stderr
    assert "allows 1.0 MiB in one buffer" in result.stderr


def test_a_failed_build_shows_what_the_driver_said(work):
    env = {"POCL_EXTRA_BUILD_FLAGS": "-Dtiled_row=4", "OCL_ICD_VENDORS": "pocl.icd"}
    result = work.run(build(work, TALKING), env=env, status=1)
    assert "could not build the program's kernels" in result.stderr
    assert re.search(r"strands.cl:\d+:\d+.*expected identifier", result.stderr)
