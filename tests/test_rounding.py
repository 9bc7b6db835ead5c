"""docs/rounding.md is true: a program's arithmetic has the bits that its source says."""

import numpy as np
import pytest
from devices import needs_opencl
from oracle.images import write_nrrd
from test_packets import BUILDS, Build

TARGETS = {name: BUILDS[name] for name in ["native", "avx2-clang", "sse2"]} | {"opencl": Build("gcc", "--target=opencl")}

GUARDED = """#version 2.1
    input real gain = 1; input real R = 41;
    strand S(int i) {
        real a = i/7.0;
        real b = a*gain;
        real r = i;
        output real[7] y = {0, 0, 0, 0, 0, 0, 0};
        update {
            vec3 v = [a, 0.3, r];
            if (a >= b) y[0] = sqrt(a*a - b*b);
            if (r >= R) y[1] = sqrt(r/R - 1);
            y[2] = |v × (gain*v)|;
            y[3] = normalize([r, 0, 0])[0] - 1;
            y[4] = |v|^2 - |v|*|gain*v|;
            y[5] = a^5 - b^(5*int(gain));
            y[6] = floor(sqrt(r/R));
            stabilize;
        }
    }
    create_array { S(i) | i in 1..100 }"""


@pytest.mark.parametrize("name", ["native", "avx2-clang", pytest.param("opencl", marks=needs_opencl)])
def test_a_guard_guards(work, name):
    program = TARGETS[name].make(work, GUARDED)
    r = np.arange(1, 101, dtype=np.float32)
    for radius in [41, 47, 55]:
        work.run(program, "-R", radius, "-o", "y.txt")
        want = np.zeros((100, 7), np.float32)
        want[:, 1] = np.sqrt(np.maximum(r / np.float32(radius) - 1, 0))
        want[:, 6] = r >= radius
        np.testing.assert_array_equal(np.loadtxt(work.folder / "y.txt", np.float32), want)


def test_a_pass_that_is_gone_can_still_be_disabled(work):
    assert not work.interpret(GUARDED, flags=["--disable=reciprocals,hoist"]).stderr


FUNCTIONS = "exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh cbrt erf erfc".split()


@pytest.mark.parametrize("name", ["native", "avx2-clang", "sse2"])
def test_functions_and_quotients_of_floats_are_the_interpreters(work, name):
    """In lanes and in global code. Quotients by a shared number take quicker ways for most, but not all, sizes."""
    calls = [f"{function}(x)" for function in FUNCTIONS] + ["pow(x, 1.7)", "pow(|x|, x)", "pow(x, 7.0)", "atan2(x, 0.7)"]
    calls += ["x/c", "x/400", "1 + x/c", "1e-12 - x/c", "x/400 - 3"]
    source = f"""#version 2.1
        input real[] xs; input real c;
        function real[{len(calls)}] all_of(real x) = {{{", ".join(calls)}}};
        output real[{len(calls)}][] alone = {{ all_of(x) | x in xs }};
        strand S(real x) {{
            output real[{len(calls)}] together = all_of(x);
            update {{ stabilize; }}
        }}
        create_array {{ S(x) | x in xs }}"""
    random = np.random.default_rng(3)
    any_bits = np.frombuffer(random.bytes(4 * 400), np.float32)
    sizes = np.sort(random.uniform(-1, 1, 400) * 2.0 ** random.integers(-70, 70, 400))
    round_ones = [0, -0.0, 1, 8, 27, 100, 1000, 1e6, np.inf, -np.inf, 3.4e38, 1e-45]
    write_nrrd(work.folder / "xs.nrrd", np.hstack([round_ones, random.uniform(-9, 9, 400), sizes, any_bits]).astype(np.float32))

    def outputs():
        return [(work.folder / f"out-{which}.txt").read_text().replace("-nan", "nan").split() for which in ("alone", "together")]

    program = TARGETS[name].make(work, source)
    files = ["-xs", "xs.nrrd", "-o-alone", "out-alone.txt", "-o-together", "out-together.txt"]
    for divisor in [49, 0.3, 1.9999999, -7, 2e-9, 1e30, 0]:
        work.interpret(source, *files, "-c", divisor)
        want = outputs()[0]
        work.run(program, *files, "-c", divisor)
        assert outputs() == [want, want]
    assert want[4 * len(calls) + FUNCTIONS.index("cbrt")] == "3" and want[5 * len(calls) + FUNCTIONS.index("log10")] == "2"


def test_a_long_int_is_rounded_once(work):
    source = "#version 2.1\ninput int n;\noutput int unused = 0;\ninitialize { print(int(real(n))); }"
    assert work.interpret(source, "-n", 2**60 + 2**36 + 1, flags=["--long-int"]).stdout == str(2**60 + 2**37)


def test_leaps_snapshots_and_global_code_change_no_bit(work):
    """The rays are bent by a small lens. The first of them is also traced by global code."""
    source = """#version 2.1
        field#1(2)[] F = ctmr ⊛ load_image("glass.nrrd");
        input real step = 0.37;
        function vec2 aim(int i) = normalize([1, (i - 31.5)/1000]);
        initialize {
            vec2 dir = aim(0);
            vec2 pos = [-100, 5.5];
            while (pos[0] <= 100) {
                if (inside(pos, F)) dir += 0.01*∇F(pos);
                pos += step*dir;
            }
            print(pos[0], " ", pos[1]);
        }
        strand Ray(int i) {
            vec2 dir = aim(i);
            output vec2 pos = [-100, 5.5];
            update {
                if (inside(pos, F)) dir += 0.01*∇F(pos);
                if (pos[0] > 100) stabilize;
                pos += step*dir;
            }
        }
        create_array { Ray(i) | i in 0..63 }"""
    write_nrrd(work.folder / "glass.nrrd", np.random.default_rng(1).uniform(0, 1, (6, 6)).astype(np.float32), "spacings: 1 1")
    leaping = work.build(source, "--snapshot", "--emit-c")
    assert "packet_leap" in (work.folder / "program.c").read_text()
    plain = work.build(source, "--disable=leap", name="plain")
    ends = []
    for command in [plain], [leaping], [leaping, "-s", 200]:
        printed = work.run(*command, "-o", "end.txt").stdout
        ends.append((work.folder / "end.txt").read_text())
    assert ends[1:] == ends[:2] and ends[0].splitlines()[0].split() == printed.split()
