"""Version 2.1 against NumPy: samples, comprehensions, histograms, image variables, `while`, `sort`."""

import numpy as np
import pytest

# a[i, j] is 1 + i + 4j, on sheared axes.
HEAD = """#version 2.1
input int n = 3;
image(2)[] a = sample { 1 + i + 4*j | (i, j) in grid({4, n}, [10, 20], [[2, 1], [0, 0.5]]) };
output int unused = 0;
"""
A = 1.0 + np.arange(12).reshape(3, 4).T
FLAT = A.T.ravel()


def numbers(text):
    words = text.translate(str.maketrans("[]{},", "     ")).replace("true", "1").replace("false", "0").split()
    return [float(word) for word in words]


def check(work, cases, functions="", compiled=False):
    """Each case is an expression, or statements and then an expression after `=>`; and its value."""
    blocks = [code.rpartition("=>") for code in cases]
    body = "\n".join(f'{{ {before} print({shown}, "\\n"); }}' for before, _, shown in blocks)
    source = f"{HEAD}{functions}\ninitialize {{\n{body}\n}}"
    ran = work.run(work.build(source)) if compiled else work.interpret(source)
    assert "outside" not in ran.stderr
    for (code, expected), line in zip(cases.items(), ran.stdout.splitlines(), strict=True):
        assert numbers(line) == pytest.approx(list(np.ravel(expected)), rel=1e-5, nan_ok=True), code


def failure(work, statement):
    return work.interpret(f"{HEAD}initialize {{ {statement} }}", status=1).stderr


def test_nearest_takes_the_sample_whose_cell_holds_the_position(work):
    line = "field#0(1)[] L = nearest ⊛ border(sample { 5 + i | (i) in grid({n}, 0, 2) }, -1); =>"
    places = "x in {-1.01, -1, 0.99, 1, 4.99, 5, 1e30, -1e30}"
    cases = {
        f"{line} {{ L(x) | {places} }}": [-1, 5, 5, 6, 7, -1, -1, -1],
        f"{line} {{ inside(x, L) | {places} }}": [0, 1, 1, 1, 1, 0, 0, 0],
        f"{line} inside(nan, L)": 0,
        "{ (nearest ⊛ a)(p) | p in a }": FLAT,
        "{ (nearest ⊛ a)(p + [0.3, 0.1]) | p in a }": FLAT,
        "(nearest ⊛ wrap(a))(position(a, -1, 4))": A[3, 1],
        "(convolve(nearest if n > 0 else tent, a))([10.6, 20])": 1,
    }
    check(work, cases)


def test_tests_and_tensors_in_comprehensions(work):
    cases = {
        "{ 12/k | k in -n..n, k != 0 }": [-4, -6, -12, 12, 6, 4],
        "{ x | x in {1.5, -2, 3}, x > 0 }": [1.5, 3],
        "mean { real(k) | k in 0..9, k % n == 0 }": 4.5,
        "mean { real(k) | k in 0..9, k < 0 }": np.nan,
        "mean({[1, 2], [3, 6]})": [2, 4],
        "sum { k*identity[2] | k in 1..n }": [6, 0, 0, 6],
        "mean { [a[i, j], j] | (i, j) in a, i == 0 }": [5, 1],
        "{ 12/i | (i, j) in a, i > 0 && j == 1 }": [12, 6, 4],
        "{ {i, j} | (i, j) in a, a[i, j] > 10 }": [2, 2, 3, 2],
        "{ p | p in a, p[0] > 16 }": [17, 20.5, 18, 21],
        'string[] s = { "ab" if i == 0 else "c" | (i, j) in a, j == 1 }; => length(s), " ", s[1] == "c"': [4, 1],
        "length({ {} | p in a })": 12,
        "{all { a[i, j] > 0 | (i, j) in a }, exists { a[i, j] > 12 | (i, j) in a }}": [1, 0],
        "{ max { k*a[i, j] | (i, j) in a } | k in 1..n }": [12, 24, 36],
        "product { i + 1 | (i, j) in a, j == 0 }": 24,
    }
    check(work, cases)


def test_histograms(work):
    other = "image(2)[] b = sample { 2*a[i, j] | (i, j) in grid(size(a), [0, 0], identity[2]) }; =>"
    turned = "image(2)[] b = sample { j + 10*i | (j, i) in grid({n, 4}, [0, 0], identity[2]) }; =>"
    cases = {
        "histogram(n, {0, 2, -1, 2, 3})": [1, 0, 2],
        "histogram(0, {0})": [],
        "histogram(n, { k % 4 | k in 0..9, k > 0 })": [2, 3, 2],
        "histogram(2, {1, 1, 5}, {0.5, 2, 7})": [0, 2.5],
        "histogram(n, { i | (i, j) in a, j > 0 })": [2, 2, 2],
        "histogram(n, { j | (i, j) in a, i > 1 }, { a[i, j] | (i, j) in a, i > 1 })": A[2:].sum(0),
        "histogram(n, { j | (i, j) in a, i > 1 }, { a[x, y] | (x, y) in a, x >= 2 })": A[2:].sum(0),
        "histogram(n, { j | (i, j) in a, i > 1 }, { a[i, j] | (i, j) in a, i < 2 })": A[:2].sum(0),
        "histogram(n, { j | (i, j) in a, i == 0 }, { a[j, i] | (j, i) in a, i == 0 && j < n })": A[:3, 0],
        "histogram(n, { j | (i, j) in a }, { real(k) | k in 1..12 })": A.sum(0),
        f"{other} histogram(n, {{ j | (i, j) in a }}, {{ b[i, j] | (i, j) in b }})": 2 * A.sum(0),
        f"{turned} histogram(n, {{ j | (i, j) in a }}, {{ b[i, j] | (i, j) in b }})": [13, 64, 115],
    }
    check(work, cases)
    assert "their lengths are 2 and 1" in failure(work, "print(histogram(n, {0, 1}, {1.0}));")
    unequal = "print(histogram(n, { j | (i, j) in a }, { 1.0 | (i, j) in a, i > 0 }));"
    assert "their lengths are 12 and 9" in failure(work, unequal)
    assert "cannot have a length of -3" in failure(work, "print(histogram(-n, { i | (i, j) in a }));")


def test_weights_over_an_image_build_no_sequence(work):
    weighed = "histogram(n, { j | (i, j) in a, a[i, j] > 2 }, { a[i, j] | (i, j) in a, a[i, j] > 2 })"
    work.write("p.diderot", f"{HEAD}output real[] sums = {weighed};")
    lowered = work.diderotc("--check", "--dump=lower", "p.diderot").stdout
    assert lowered.count("= stage") == 2  # one makes `a`


IMAGE_FUNCTIONS = """
function image(2)[] turned(image(2)[] u, int k) {
    if (k % 3 == 0) return mirror(u);
    if (k % 3 == 1) return border(u, 100*k);
    return wrap(sample { u[i, j] + 1 | (i, j) in clamp(u) });
}
function image(2)[] grown(image(2)[] seed) {
    image(2)[] u = seed;
    while (true) {
        if (u[0, 0] > 5) return u;
        u = sample { 2*u[i, j] | (i, j) in u };
    }
}
function image(2)[] either(real x) { if (x > 6) return wrap(a); return border(a, x); }
function field#0(2)[] smooth(image(2)[] u) = tent ⊛ u;
"""


@pytest.mark.parametrize("compiled", [False, True])
def test_images_pass_through_loops_branches_and_functions(work, compiled):
    start = "image(2)[] u = clamp(a);"
    turns = "foreach (int k in 0..{}) {{ s = s @ u[-2, 0]; u = turned(u, k); }} => s @ u[-2, 0]"
    cases = {
        f"{start} real[] s = {{}}; {turns.format('n')}": [1, 2, 100, 4, 3],
        f"{start} real[] s = {{}}; {turns.format('-n')}": [1],
        f"{start} foreach (int k in 1..n) {{ foreach (int j in k..n) {{ u = turned(u, j); }} }} => u[-2, 0]": 4,
        f"{start} if (n > 2) u = wrap(sample {{ -a[i, j] | (i, j) in a }}); => {{ u[i - 1, 0] | (i, j) in a, j == 0 }}": [
            -4, -1, -2, -3,
        ],
        f"{start} if (n > 5) u = wrap(a); => blur(u, 0)[-1, 0], \" \", size(u)": [1, 4, 3],
        "image(2)[] u; while (true) { u = grown(a); if (n > 0) break; } => u[1, 0]": 16,
        "{ either(a[i, j])[-1, 0] | (i, j) in a, i == 1 }": [2, 6, 4],
        f"{start} field#0(2)[] F = smooth(u); u = grown(u); => F(origin(a)), \" \", smooth(u)(origin(a))": [1, 8],
        "prefilter(a, tent)[-2, 0], \" \", prefilter(wrap(a), nearest)[-2, 0]": [2, 3],
    }  # fmt: skip
    check(work, cases, IMAGE_FUNCTIONS, compiled)


LOOP_FUNCTIONS = """
function int first_square_over(int least) {
    foreach (int k in 0..2) {
        if (k*k > least) return k;
        if (k == 1) break;
    }
    int k = 0;
    while (true) {
        k += 1;
        if (k % 2 == 0) { if (k > 100) break; else if (k*k > least) return k; }
    }
    return -k;
}
function real root(real x) { real r = 1; while (|r*r - x| > 1e-7*x) { r = (r + x/r)/2; } return (r + x/r)/2; }
field(1)[] Root(x) = root(x);
function real climbed(vec2 p) { vec2 q = p; while ((tent ⊛ clamp(a))(q) < 2) { q -= [1, 0]; } return q[0]; }
field(2)[] Climbed(p) = climbed(p);
"""


def test_while_and_break(work):
    cases = {
        "{ first_square_over(k) | k in {-1, 0, 3, 20, 20000} }": [0, 1, 2, 6, -102],
        "int k = 0; while (k > n) { k += 1; } => k": 0,
        "int t = 0; foreach (int k in 0..3) { t += 1; if (k == n - 2) break; t += 10; } t += 100; => t": 112,
        "int t = 0; foreach (int k in 0..1) { foreach (int j in 0..1) { t += 1; break; } t += 10; } => t": 22,
        "int t = 0; while (t < 50) { while (t % 7 != n) { t += 1; } t *= 2; if (t > 30) break; } => t": 48,
        "int t; while (true) { t = n; if (t > 0) break; } => t": 3,
        "∇Root(4), \" \", ∇∇Root(4)": [0.25, -1 / 32],
        "inside([10.5, 20.1], Climbed)": 0,
    }
    check(work, cases, LOOP_FUNCTIONS)


def test_small_functions(work):
    values = np.array([-np.inf, -2, 0, 1e-5, 0.7, 30, np.nan])
    over = "x in {-inf, -2, 0, 1e-5, 0.7, 30, nan}"
    names = ["isnan", "isfinite", "sign", "sinh", "cosh", "tanh", "cbrt"]
    check(work, {f"{{ {name}(x*n/3) | {over} }}": getattr(np, name)(values).astype(float) for name in names})


def test_sort_and_median(work):
    rng = np.random.default_rng(0)
    cases = {"sort({ 1.0 | k in 1..0 })": [], "median({ 1.0 | k in n..0 })": np.nan, "median({1, 4})": 2.5}
    for length in (1, 2, 3, 6, 9, 25, 27, 64, 65, 200):
        whole = rng.integers(-20, 20, length).tolist()
        spoilt = np.where(rng.random(length) < 0.3, rng.choice([np.nan, np.inf, -np.inf], length), whole).tolist()
        for values, kind in ((whole, "int"), (spoilt, "real"), ([x + 0.5 for x in whole], "real")):
            listed = "{" + str(values)[1:-1] + "}"
            for size in ("", length):
                cases[f'{kind}[{size}] s = {listed}; => sort(s), " ", median(s)'] = [*np.sort(values), np.median(values)]
            cases[f"{kind}[] s = {listed}; => median {{ s[k] | k in 0..{length - 1} }}"] = np.median(values)
    check(work, cases)


def test_a_median_filter_has_no_branch_and_no_sequence(work):
    window = "median { clamp(a)[i + k % 5 - 2, j + k/5 - 2] | k in 0..24 }"
    work.write("p.diderot", f"{HEAD}output image(2)[] clean = sample {{ {window} | (i, j) in a }};")
    lowered = work.diderotc("--check", "--dump=lower", "p.diderot").stdout
    assert " min " in lowered
    assert not any(f" {word} " in lowered for word in ("if", "loop", "append"))


def test_each_stage_has_the_whole_budget_for_inlining(work):
    """What a stage calls cannot be taken out of its loop, however little of it varies."""
    large = "function real f(real x) = " + " + ".join(f"sin({k}*x)" for k in range(300)) + ";"
    stages = " + ".join(f"sum {{ f(n + {k})*p[0] | p in a }}" for k in range(12))
    work.write("p.diderot", f"{HEAD}{large}\noutput real total = {stages};")
    assert " call " not in work.diderotc("--check", "--dump=lower", "p.diderot").stdout
