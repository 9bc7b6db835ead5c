"""--target=opencl: stages, filters and the images that stay on the device.

The interpreter gives the right answers. The numbers are whole, so that they must agree exactly.
"""


import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import DIDEROTC, ROOT
from devices import LITTLE_MEMORY, build, disguise, expect, grind, needs_opencl, noted, outcome, write_image

pytestmark = needs_opencl


def write_noise(work, shape, kind="uchar", dtype="u1"):
    samples = np.random.default_rng(1).integers(0, 200, shape).astype(dtype)
    write_image(work, "image.nhdr", samples, kind)
    return samples


# The stencils get windows. The second stage runs on bytes, and then on reals.
STENCILS = """#version 2.1
input image(3)[] img;
image(2)[] plane = sample { img[i, j, 1] | (i, j) in grid({size(img)[0], 19}, [0, 0], identity[2]) };
output image(3)[] u = img;
image(2)[] m = mirror(plane);
image(2)[] w = wrap(plane);
image(2)[] b = border(plane, 7);
output image(2)[3] flat = sample { [m[i-3, j] + 2*m[i, j+2] + 3*m[i+1, j-1], w[i-1, j] + 2*w[i, j+1] + 3*w[i+2, j],
                                    b[i+1, j] + 2*b[i, j-1] + 3*b[i-1, j+1] + 5*m[7*j - 90, -i] + w[1000*i, j - 40]] | (i, j) in plane };
initialize {
    foreach (int step in 1..2) {
        image(3)[] v = clamp(u);
        u = sample { v[i+1,j,k] - v[i-1,j,k] + 2*v[i,j+1,k] - v[i,j-1,k] + 3*v[i,j,k+1] - step*v[i,j,k-1] | (i, j, k) in v };
    }
    print(u[3, 2, 1], " ", (tent ⊛ plane)([2.5, 3]), "\\n");
}
"""


def test_stencils_borders_and_the_outside_warning(work):
    write_noise(work, (6, 5, 35))
    right = expect(work, STENCILS, "-img", "image.nhdr")
    assert "program.diderot:3: warning" in right[1] and len(right[2]) == 2
    program = build(work, STENCILS, "--emit-c")
    assert (work.folder / "program.cl").read_text().count("fill_window(") == 4
    assert outcome(work, grind(work, program, "-img", "image.nhdr")) == right


SINKS = """#version 2.1
input image(2)[] img;
input int bins = 7;
input real least = 150;
function real peak(real scale) = max { scale*i*floor(img[i, j]/100) + floor(img[i, j]/50) | (i, j) in img };
output vec2[] bright = { p | p in img, (tent ⊛ clamp(img))(p) > least };
output vec2 middle = mean { [i, img[i, j]] | (i, j) in img, img[i, j] > least };
output int[] counts = histogram(bins, { int(img[i, j]) - 3 | (i, j) in img });
output real[] sums = histogram(bins, { i - 1 | (i, j) in img },
                               { (img[i, j] - 100)*(1 + 255*(i % 2)) if i != 2 || j > 0 else inf | (i, j) in img });
initialize {
    string[] words = { "even" if j % 2 == 0 else "" | (i, j) in img, i == 1 && j < 3 };
    print(words, " ", grad(peak)(0.0), " ", all { img[i, j] < least | (i, j) in img }, "\\n");
}
"""


@pytest.mark.parametrize(("flags", "arguments"), [([], []), (["--double", "--long-int"], ["-bins", "1500"])])
def test_each_sink(work, flags, arguments):
    write_noise(work, (47, 50))
    arguments = ["-img", "image.nhdr", *arguments]
    right = expect(work, SINKS, *arguments, flags=flags)
    assert outcome(work, grind(work, build(work, SINKS, *flags), *arguments)) == right


def test_wide_items_and_one_dimension(work):
    """So wide a total makes the work-group smaller, and leaves the stencil no tile in local memory."""
    source = """#version 2.1
    image(1)[] line = wrap(sample { i % 11 | (i) in grid({700}, 0, 1) });
    function vec3 near(int i) = [line[i-1], line[i], line[i+2]];
    output image(1)[3,3,3] cubes = sample { [line[i-1], line[i], line[i+2]]⊗near(i)⊗[1, 2, 3] | (i) in line };
    output tensor[3,3,3,3] moment = sum { (tent ⊛ cubes)(i)⊗[line[i-1], line[i], line[i+2]] | (i) in line };
    """
    right = expect(work, source)
    assert outcome(work, grind(work, build(work, source))) == right


def test_sums_keep_their_bound_and_their_bits(work):
    source = """#version 2.1
    input int n = 3000;
    image(2)[] g = grid({n, n}, [0, 0], identity[2]);
    output real total = sum { 0.1 + 0*p[0] | p in g, n > 1 };
    output real[] parts = histogram(2, { j % 2 | (i, j) in g }, { (1e30 if i == 0 else -1e30 if i == 1 else 1e-42) | (i, j) in g });
    """
    program = build(work, source)
    runs = [outcome(work, work.run(program, env={"POCL_MAX_PTHREAD_COUNT": n}))[2] for n in "13"]
    assert runs[0] == runs[1]
    assert np.frombuffer(runs[0]["total.nrrd"][-4:], "f4")[0] == pytest.approx(9e6 * float(np.float32(0.1)), rel=2**-22)
    assert list(np.frombuffer(runs[0]["parts.nrrd"][-8:], "f4")) == [np.float32(1500 * 2998 * float(np.float32(1e-42)))] * 2
    assert outcome(work, work.run(program, "-n", "1"))[2]["total.nrrd"][-4:] == bytes(4)


FAILING = """#version 2.1
input int[] table = {1, 2, 3};
input int depth = 0;
input int bad = 99;
image(2)[] g = clamp(grid({70, 20}, [0, 0], identity[2]));
function int climb(int n) {
    int[] steps = table;
    int k = 0;
    while (k != n) {
        int m = 0;
        while (m < length(table) - 1) { m += 1; }
        k += m - 1;
        if (k < 20) steps = steps @ k;
    }
    return length(steps);
}
output real total = sum { g[i-1, j] + g[i+1, j] + g[i, j+1] + climb(depth + i % 3)
                          + table[5 if (i > 64 && j == bad) || j > bad else j % 3] | (i, j) in g };
"""


def test_sequences_failures_and_budgets_inside_a_stage(work):
    program = build(work, FAILING)
    right = expect(work, FAILING, "-depth", "9")
    assert outcome(work, grind(work, program, "-depth", "9", options=LITTLE_MEMORY)) == right
    right = expect(work, FAILING, "-bad", "3", status=1)
    assert "index 5 is out of range for a length of 3 at the sample (65, 3)" in right[1]
    assert outcome(work, grind(work, program, "-bad", "3", status=1)) == right

    message = "program.diderot:9: error: this `while` passed its budget of {} turns (--max-turns raises it) at the sample ({}, 0)\n"
    assert work.run(program, "-depth", "-3", status=1).stderr == message.format(1000000, 0)
    assert work.run(program, "-depth", "100", "--max-turns", "303", status=1).stderr == message.format(303, 2)
    work.run(program, "-depth", "100", "--max-turns", "306")


def test_a_long_stage_can_be_interrupted(work):
    source = """#version 2.1
    output real total = 0;
    initialize {
        foreach (int n in {1, 100000}) {
            total = sum { sin(p[0]*p[1]) | p in grid({1000000, n}, [0, 0], identity[2]) };
            print("done\\n");
        }
    }
    """
    work.interrupt(build(work, source), after="done\n", timeout=30)


FILTERS = """#version 2.1
input image(3)[] img;
input real σ = 1;
image(2)[2] pairs = sample { [img[i, j, 0], j] | (i, j) in grid({35, 5}, [0, 0], [[1, 0], [0, 3]]) };
output image(3)[] soft = blur(img, σ);
output image(2)[2] walled = blur(border(pairs, [5, -7]), 5*σ);
output image(2)[2] around = blur(wrap(pairs), 40*σ);
output image(2)[2] spline = prefilter(pairs, bspln5);
"""


def test_filters(work):
    write_noise(work, (3, 5, 35), "short", "i2")
    program = build(work, FILTERS)
    for run, sigma in (grind, "1"), (lambda work, *command: work.run(*command), "0"):
        arguments = ["-img", "image.nhdr", "-σ", sigma]
        right = expect(work, FILTERS, *arguments)[2]
        outputs = outcome(work, run(work, program, *arguments))[2]
        assert len(outputs) == 4
        for name, content in outputs.items():
            got, want = (np.frombuffer(file.partition(b"\n\n")[2], "f4") for file in (content, right[name]))
            assert got == pytest.approx(want, abs=5e-4), name


SESSION = '''
import diderot, numpy as np, os
program = diderot.compile(target="opencl", source="""#version 2.1
input image(2)[] img;
input int steps = 10;
output image(2)[] u = img;
initialize {
    foreach (int step in 1..steps) { u = blur(sample { u[i, j] + 1 | (i, j) in u }, 1); }
}
""")
scan = np.zeros((100, 30), "f4", order="F")
for value in 1, 2:
    scan[:] = value
    os.write(2, b"call\\n")
    print(round(program(img=scan)["u"].array.mean()))
with program.session(img=scan) as session:
    for steps in 1, 2:
        os.write(2, b"call\\n")
        print(round(session(steps=steps)["u"].array.mean()))
'''


def test_the_device_keeps_its_context_kernels_and_images(work):
    env = {**disguise(work), "PYTHONPATH": str(ROOT / "python"), "PATH": f"{Path(DIDEROTC).parent}:{work.env['PATH']}"}
    result = work.run(sys.executable, "-B", work.write("session.py", SESSION), env=env)
    assert result.stdout.split() == ["11", "12", "3", "4"]
    calls, size = result.stderr.split("call\n")[1:], 100 * 30 * 4
    assert [call.count("context") for call in calls][:2] == [1, 0]
    assert [call.count("from source") for call in calls][:2] == [2, 0]
    assert [noted(call, "read").count(size) for call in calls] == [1, 1, 1, 1]
    assert [noted(call, "send").count(size) for call in calls] == [1, 1, 1, 0]
    assert noted(calls[0], "make").count(size) <= 3
    assert "context" not in calls[3]
