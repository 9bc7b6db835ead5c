"""grad(f) against differences and closed forms, and `solve`, `inv` and `det` against NumPy."""

import random
import re

import numpy as np
import pytest

HEAD = """#version 2.1
input int n = 3;
image(2)[] img = load_image("data/plane-f64.nrrd");
image(2)[] tiny = load_image("data/plane-tiny.nrrd");
field#4(2)[] F = bspln5 ⊛ mirror(img);
"""
STRAND = "strand S (int i) {{ output real unused = 0; update {{ {} stabilize; }} }} create_array {{ S(i) | i in 0..{} }}"

# Each is smooth nearly everywhere, and of modest size if its operands are.
FORMULAS = [
    "({a} + {b})",
    "({a}*{b})",
    "({a}/(2 + sin({b})))",
    "atan2({a}, 1.5 + cos({b}))",
    "pow(1 + {a}^2, sin({b}))",
    "(tanh({a}) + cbrt(2 + cos({b})))",
    "(sinh(sin({a}))*cosh(cos({b}))*sign({a} + 0.01))",
    "max({a}, 0.3 + {b})",
    "({a} if x[0] < x[1] else {b})",
    "F([{a}, {b}])",
    "|∇F([{a}, {b}]) + [1, 2]|",
    "evals([[{a}, 0.4, {b}], [0.4, 2, x[2]], [{b}, x[2], -1]])[1]",
    "det([[{a}, 1, 0, 2], [1, 3, {b}, 0], [0, x[1], 2, 1], [1, 0, 1, 4]])/10",
    "solve([[0.1*sin({a}), 2], [3, cos({b})]], [1, x[2]])[0]",
    "median({{{a}, {b} + 0.1, x[1] - 0.2}})",
    "sort({{ sin(k + {a}) | k in 0..n }})[1]",
    "sum {{ [sin(k*{a}), {b}] | k in 1..n, k != 2 }}[0]",
]
STATEMENTS = [
    "u = {a};",
    "if (u > v) {{ v = {a}; }} else {{ u += {b}; }}",
    "foreach (int k in 0..n) {{ u = sin(u + {a}); if (k == 2) break; v *= cos({b}); }}",
    "{{ int turns = 0; while (turns < n) {{ v = 0.5*v + sin({a}); turns += 1; }} }}",
    "while (true) {{ u = |u|/2 + 0.1; if (u < 0.3) break; v += sin({a}); }}",
    "if (u*v > 0.2) return {a} + u;",
]
OVER_IMAGES = [
    "u += mean {{ sin(p[0]*{a} + p[1]) | p in tiny }};",
    "v += sum {{ [u*F(p + [u, v]), {a}] | p in tiny, p[0] != origin(tiny)[0] }}•[0.01, 0.02];",
    "u = max {{ sin(u*a + b + {a}) | (a, b) in tiny }} + min {{ F(p*v) | p in tiny }};",
    "v = median {{ cos(a*u + 2*b + v) | (a, b) in tiny }};",
]


def formula(rng, depth):
    if depth == 0:
        return rng.choice(["x[0]", "x[1]", "x[2]", "u", "v"])
    return "(" + rng.choice(FORMULAS).format(a=formula(rng, depth - 1), b=formula(rng, rng.randrange(depth))) + ")"


def function(rng, name):
    lines = [rng.choice(OVER_IMAGES), *rng.sample(STATEMENTS, 2)]
    rng.shuffle(lines)
    body = " ".join(line.format(a=formula(rng, 1), b=formula(rng, 1)) for line in lines)
    result = f"u + v + {formula(rng, 2)}"
    return f"function real {name}(vec3 x) {{ real u = x[0]*x[1]; real v = x[2]; {body} return {result}; }}\n"


def numbers(text):
    return np.array(text.translate(str.maketrans("[]{},", "     ")).split(), float)


@pytest.mark.parametrize("seed", range(4))
def test_generated_functions_agree_with_differences(work, seed):
    rng = random.Random(seed)
    names = [f"f{k}" for k in range(8)]
    source = HEAD + "".join(function(rng, name) for name in names) + "output real h = 1e-6;\ninitialize {\n"
    for f in names:
        source += f"""{{
            vec3 x = {[round(rng.uniform(-1, 1), 3) for _ in range(3)]};
            vec3 slope = zeros[3]; mat3 bend = zeros[3,3];
            foreach (int k in 0..2*n - 1) {{
                real step = h if k < 3 else -h;
                vec3 beside = x + step*identity[3][k % 3,:];
                slope[k % 3] += {f}(beside)/(2*step);
                bend[k % 3,:] += grad({f})(beside)/(2*step);
            }}
            print(|grad({f})(x) - slope|/(1 + |slope|), " ", |grad(grad({f}))(x) - bend|/(1 + |bend|), " ");
            print(|slope|, "\\n");
        }}\n"""
    rows = numbers(work.interpret(source + "}", flags=["--double"]).stdout).reshape(len(names), 3)
    assert rows[:, :2] == pytest.approx(0, abs=1e-6)
    assert min(rows[:, 2]) > 1e-3


def test_shapes_nesting_and_constants(work):
    source = f"""{HEAD}
        function mat2 outer_of(vec3 x, real gain) = gain*[x[0], x[1]] ⊗ [x[2], x[0]];
        function real cubed(real x) = x^3;
        function real scaled(real y, real x) = x*y*y;
        function real nested(real x) = x*grad(scaled)(x, x);
        function real stepped(real x) = x*int(x) + img[int(x), 0] + (x if (nearest ⊛ clamp(img))([x, x]) < inf else 0);
        function real filled(real x) = border(img, x*x)[-1, 0] + border(img, x)[0, 0];
        output real unused = 0;
        initialize {{
            print(grad(outer_of)([1, 2, 3], 2), " ", grad(grad(grad(cubed)))(5), " ", grad(nested)(3), " ");
            print(grad(stepped)(2.5), " ", grad(filled)(4));
        }}"""
    assert work.interpret(source).stdout == "[[[6,0,2],[4,0,0]],[[0,6,4],[4,2,0]]] 6 54 3 8"


def test_a_value_and_its_derivatives_take_one_pass(work):
    source = f"""{HEAD}
        input vec2 at;
        function real cost(vec2 x) = mean {{ F(p + x)^2 | p in img }};
        output real value = cost(at);
        output vec2 slope = grad(cost)(at);
        output mat2 bend = grad(grad(cost))(at);"""
    work.write("p.diderot", source)
    assert work.diderotc("--check", "--disable=all", "--dump=lower", "p.diderot").stdout.count("= stage") == 1


@pytest.mark.parametrize(
    ("body", "call", "complaint"),
    [
        ("blur(img, x)[0, 0]", "grad(f)", "`x` reaches this `blur`"),
        ("blur(border(img, x), 1)[0, 0]", "grad(f)", "`x` reaches this `blur`"),
        ("sample { x*p[0] | p in img }[0, 0]", "grad(f)", "`x` reaches this `sample`"),
        ("prefilter(sample(x*F, img), bspln3)[0, 0]", "grad(f)", "`x` reaches this `sample`"),
        ("origin(grid({2}, x, 1))", "grad(f)", "`x` reaches this `grid`"),
        ("histogram(2, {0, 1}, {x, 1})[0]", "grad(f)", "`x` reaches this `histogram`"),
        ("histogram(2, { int(x*p[0]) | p in img })[0]", "grad(f)", "`x` reaches this `histogram`"),
        ("product { x | p in img }", "grad(f)", "a `product` over an image"),
        ("(tent ⊛ img)([x, 0])", "grad(f)", "must be a field#1, but it is a field#0"),
        ("(nearest ⊛ img)([x, 0])", "grad(f)", "must be a field#1, but it is a field#0"),
        ("((tent ⊛ img) ∘ (x*∇F))([0, 0])", "grad(f)", "must be a field#1, but it is a field#0"),
        ("(ctmr ⊛ img)([x, 0])", "grad(grad(f))", "must be a field#2, but it is a field#1"),
        ("∇(ctmr ⊛ img)([x, 0])[0]", "grad(f)", "must be a field#1, but it is a field#0"),
    ],
)
def test_a_derivative_is_never_silently_zero(work, body, call, complaint):
    work.write("p.diderot", f"{HEAD}function real f(real x) = {body};\noutput real slope = {call}(0.5);")
    errors = work.diderotc("--check", "p.diderot", status=1).stderr
    assert re.search(f"p.diderot:6:[0-9]+: error: .*{re.escape(complaint)}", errors), errors


def literal(array):
    return str(array.tolist())


@pytest.mark.parametrize("compiled", [False, True])
def test_linear_systems_agree_with_numpy(work, compiled):
    """Each strand has its own pivots. 5 unknowns are written out, and 14 go through loops."""
    rng = np.random.default_rng(2)
    code, expected = "", [[] for _ in range(3)]
    for n in (2, 5, 14):
        a, step, b = (rng.integers(-9, 10, shape) / 4 for shape in ((n, n), (n,), (n, 2)))
        a[0, 0] = 0
        code += f"""{{
            tensor[{n},{n}] a = {literal(a)} + i*({literal(step)} ⊗ {literal(step[::-1])});
            print(solve(a, {literal(b)}), " ", det(a), " ", inv(a)[1,:], " ");
        }}"""
        for i, row in enumerate(expected):
            m = a + i * np.outer(step, step[::-1])
            row += [*np.linalg.solve(m, b).flat, np.linalg.det(m), *np.linalg.inv(m)[1]]
    code += 'print(det(zeros[4,4]), " ", det(zeros[14,14]), " ");'
    source = "#version 2.1\n" + STRAND.format(code, 2)
    ran = work.run(work.build(source, "--double")) if compiled else work.interpret(source, flags=["--double"])
    assert numbers(ran.stdout) == pytest.approx(np.ravel([[*row, 0, 0] for row in expected]), rel=2e-5)
