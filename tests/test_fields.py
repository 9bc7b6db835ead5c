"""Fields against closed forms. The images sample polynomials that the kernels reproduce exactly."""

from math import cos, exp, log, pi, sin, sqrt

import pytest
from answers import Case, check, program, runs, show

AXES, ORIGIN, SIZE = ((0.5, 0.125), (-0.25, 0.75)), (-2, -8), 20

PLANES = {
    "ramp": lambda x, y: [1 + 2 * x + 3 * y],
    "bowl": lambda x, y: [x * x + x * y],
    "swirl": lambda x, y: [x - 2 * y, x * y],
}

# Each is 0 at (0, 0) but R; at p they are R = 9, B = 3, V = [-3, 2]. L(t) is 10 t, for t in 0..5.
FIELDS = """
image(2)[] ramp = load_image("ramp.nrrd");
image(2)[] bowl = load_image("bowl.nrrd");
image(1)[] line = load_image("line.nrrd");
field#4(2)[] R = bspln5 ⊛ ramp;
field#2(2)[] B = c2ctmr ⊛ bowl;
field#2(2)[2] V = c2ctmr ⊛ load_image("swirl.nrrd");
field#1(1)[] L = c1tent ⊛ line;
input vec2 p = [1, 2];
"""


def plane_file(formula):
    points = ([ORIGIN[k] + u * AXES[0][k] + v * AXES[1][k] for k in range(2)] for v in range(SIZE) for u in range(SIZE))
    samples = " ".join(str(value) for point in points for value in formula(*point))
    vector = len(formula(0, 0)) == 2
    return (
        f"NRRD0004\ntype: double\ndimension: {2 + vector}\nspace dimension: 2\n"
        f"sizes: {'2 ' * vector}{SIZE} {SIZE}\nkinds: {'2-vector ' * vector}space space\n"
        f"space directions: {'none ' * vector}({AXES[0][0]},{AXES[0][1]}) ({AXES[1][0]},{AXES[1][1]})\n"
        f"space origin: ({ORIGIN[0]},{ORIGIN[1]})\nencoding: ascii\n\n{samples}\n"
    )


@pytest.fixture
def images(work):
    for name, formula in PLANES.items():
        work.write(f"{name}.nrrd", plane_file(formula))
    work.write("line.nrrd", "NRRD0004\ntype: double\ndimension: 1\nsizes: 6\nencoding: ascii\n\n0 10 20 30 40 50\n")
    return work


def fields(update, top="", strands=1):
    return program(update, FIELDS + top, strands)


def slope_and_bend(formula, at, slope, bend):
    return Case(
        program(show("∇F(x)", "∇∇F(x)"), f"input real x = {at}; field(1)[] F(t) = {formula};"), f"{slope} {bend}"
    )


SCALAR_FUNCTIONS = {
    f"derivatives-of-{name}": slope_and_bend(*row)
    for name, *row in [
        (
            "logarithms",
            "log(t) + log2(t) + log10(t)",
            2,
            (1 + 1 / log(2) + 1 / log(10)) / 2,
            -(1 + 1 / log(2) + 1 / log(10)) / 4,
        ),
        ("erf", "erf(t) - erfc(t)", 0.5, 4 / sqrt(pi) * exp(-0.25), -4 / sqrt(pi) * exp(-0.25)),
        ("pow", "pow(t, t)", 2, 4 * (log(2) + 1), 4 * (log(2) + 1) ** 2 + 2),
        ("atan2", "atan2(t, 1)", 2, 1 / 5, -4 / 25),
        ("rounding", "t*floor(t) + ceil(t) + round(t) + trunc(t) + int(t) + fmod(t*t, 2)", 2.25, 6.5, 2),
        ("extremes", "max(t*t, 1) + min(t, 1) + clamp(0, 1, t) + clamp(0, 9, t^3) + abs(1 - t)", 2, 17, 14),
        ("lerp", "lerp(t, t*t, t) + clerp(0, t, 5)", 2, 10, 10),
        ("a-variable-power", "t^int(x + 1)", 2, 12, 12),
        ("a-reduction", "sum { t^k | k in 0..int(3*x) }", 1, 6, 8),
        ("a-chosen-element", "{t, t*t, t^3}[int(x)] + [t, 5*t][int(x) - 1]", 2, 17, 12),
        ("eigenvalues", "evals([[0, 1], [1, 2*t]])[0]", 1, 1 + 1 / sqrt(2), 2**-1.5),
        (
            "an-eigenvector",
            "evecs([[cos(2*t), sin(2*t)], [sin(2*t), -cos(2*t)]])[0][0]^2",
            0.3,
            -sin(0.6),
            -2 * cos(0.6),
        ),
    ]
}

DERIVATIVES = {
    "operators-on-images": Case(
        fields(
            show(
                "∇(R*B)(p)", "∇⊗V(p)", "∇•V(p)", "∇×V(p)", "∇•∇B(p)", "∇•(V ⊗ [1, 2])(p)", "(∇⊗V)[:,k](p)", "∇(V[k])(p)"
            ),
            "input int k = 1;",
        ),
        "[42,18] [[1,-2],[2,1]] 2 4 2 [-3,4] [-2,1] [2,1]",
    ),
    "third-derivatives-of-a-quotient-of-products": Case(
        fields("field#4(2)[] Q = (R*R*(R + 1))/((R + 1)*R*R*R);" + show("Q(p)", "∇⊗∇⊗∇Q(p)[0,:,:]*9^4")),
        f"{1 / 9} [[-48,-72],[-72,-108]]",
        compiled=True,
    ),
    "a-captured-position-is-a-constant": Case(
        fields(
            show("∇Q(p)", "∇(R*p[0])(p)"),
            "function real along (real s, vec2 x) = ∇(s*B)(x)[0];\nfield#1(2)[] Q(x) = along(x[0], x);",
        ),
        "[6,1] [2,3]",
    ),
    "a-derivative-inside-a-formula": Case(
        fields(show("∇Q(p)", "∇(B ∘ ∇B)(p)"), "field#1(2)[] Q(x) = ∇B([x[1], x[0]*x[0]]) • x;"),
        "[7,6] [22,9]",
    ),
    "through-a-loop-with-an-early-return": Case(
        program(
            show("∇F(2.0)", "∇∇F(2.0)", "∇F(0.5)"),
            """function real grow (real x) {
                real y = 1;
                foreach (int k in 1..6) { y *= x; if (y > 5) return y; }
                return -y;
            }
            field(1)[] F(t) = grow(t);""",
        ),
        f"12 12 {-6 / 32}",
        compiled=True,
    ),
    "through-a-dynamic-sequence": Case(
        program(
            show("∇F(2.0)"),
            """function real ends (real x) {
                real[] powers = { x^k | k in 1..5 };
                powers[0] = 3*x;
                powers = x*x @ powers;
                return powers[0] + powers[1] + powers[length(powers) - 1];
            }
            field(1)[] F(t) = ends(t);""",
        ),
        "87",
    ),
    "through-a-constant-border": Case(
        fields(
            show("F(-0.25)", "∇F(-0.25)"),
            """function real padded (real t) = (c1tent ⊛ border(line, 8*t))(t);
            field#1(1)[] F(t) = padded(t);""",
        ),
        "-0.5 4",
    ),
    "eigenvalues-of-a-tensor-field": Case(
        fields(
            show("∇A(p)", "∇⊗∇A(p)"),
            """field#2(2)[3,3] D = [B, R, R] ⊗ [B, R, R] + identity[3];
            function real spread (mat3 m) { real[3] e = evals(m); return e[0] - (e[1] + e[2])/2; }
            field#2(2)[] A(x) = spread(D(x));""",
        ),
        "[96,114] [[60,38],[38,38]]",
        tolerance=1e-7,
    ),
}

SHARING = {
    "forty-fields-that-each-use-the-last-twice": Case(
        fields(
            show("F40(p)", "∇F40(p)", "inside(p, F40)"),
            "field#2(2)[] F0 = B;" + "".join(f"field#2(2)[] F{n + 1} = (F{n} + F{n})/2;" for n in range(40)),
        ),
        "3 [4,1] true",
    ),
    "forty-formulas-that-each-use-the-last-twice": Case(
        fields(
            show("F40(p)", "∇F40(p)", "inside(p, F40)"),
            "field#2(2)[] F0 = B;" + "".join(f"field#2(2)[] F{n + 1}(x) = (F{n}(x) + F{n}(x))/2;" for n in range(40)),
        ),
        "3 [4,1] true",
    ),
    "a-formula-prints-at-each-probe-but-not-for-inside": Case(
        fields(
            show("(Q + Q)(p)", "inside(p, Q)"),
            'function real say (real x) { print("!"); return x; }\nfield#2(2)[] Q(x) = say(B(x));',
        ),
        "!!6 true",
    ),
    "a-function-is-called-within-itself-through-a-field": Case(
        fields(
            show("twice(Q, p, 10)"),
            """function real twice (field#0(2)[] F, vec2 x, real k) { real first = F(x); return first + k*F(x); }
            field#0(2)[] Q(x) = twice(B, x, 1);""",
        ),
        "66",
    ),
    "helpers-take-and-give-fields": Case(
        fields(
            show("g9(B, p)", "g9(R*B, p)", "∇(h9(B, i))(p)", "h9(B, 1)(p)"),
            "function real g0 (field#0(2)[] F, vec2 x) = F(x) + L(1.5);\n"
            "function field#2(2)[] h0 (field#2(2)[] F, int n) = F;\n"
            + "".join(
                f"function real g{n + 1} (field#0(2)[] F, vec2 x) = (g{n}(F, x) + g{n}(F, x))/2;\n"
                f"function field#2(2)[] h{n + 1} (field#2(2)[] F, int n) = h{n}(h{n}(F, n), n);\n"
                for n in range(9)
            ),
        ),
        "18 42 [4,1] 3",
    ),
}

CHOOSERS = """
function image(2)[] which (int n) { if (n == 0) return ramp; if (n == 1) return bowl; return wrap(ramp); }
function kernel#1 filter (int n) { if (n == 0) return c1tent; return ctmr; }
function field#1(2)[] pick (int n) {
    foreach (int k in 1..9) { if (k == n) return real(k)*B; }
    if (n == 0) return R;
    return V[0];
}
"""

LOADS = """
input int mode = 0;
image(2)[] img;
field#1(2)[] F;
initialize {
    if (mode == 0) { img = load_image("ramp.nrrd"); F = ctmr ⊛ img; }
    else if (mode == 1) { img = border(load_image("bowl.nrrd"), 7.0); F = mode*(tent#1 ⊛ img) + 1; }
    else { img = load_image("absent.nrrd"); F = ctmr ⊛ img; }
}
"""

CHOICES = {
    "each-strand-chooses-a-field": Case(
        fields(show("pick(5*i)(p)", "∇(pick(5*i)*pick(5*i))(p)", "inside(p, pick(5*i))"), CHOOSERS, strands=3),
        "9 [36,54] true 15 [600,150] true -3 [-6,12] true",
        compiled=True,
    ),
    "each-strand-chooses-an-image-and-a-kernel": Case(
        fields(
            show("∇(which(i) ⊛ filter(i))(p)", "size(which(i))", "(border(which(i), 4.0 + i) ⊛ filter(i))(99*p)"),
            CHOOSERS,
            strands=3,
        ),
        "[2,3] {20,20} 4 [4,1] {20,20} 5 [2,3] {20,20} 6",
        compiled=True,
    ),
    "the-first-arm-loads": Case(program(show("∇F([1, 2])", "origin(img)"), LOADS), "[2,3] [-2,-8]"),
    "the-second-arm-loads": Case(
        program(show("F([99, 0])", "axes(img)"), LOADS),
        "8 [[0.5,-0.25],[0.125,0.75]]",
        arguments="-mode 1",
        compiled=True,
    ),
    "the-arm-taken-needs-its-file": Case(program("", LOADS), "", arguments="-mode 2", status=1, message="absent.nrrd"),
    "a-conditional-loads-one-file": Case(
        program(
            show("F([1, 2])"),
            """input bool flat = true;
            field#0(2)[] F = ctmr ⊛ load_image("absent.nrrd") if flat else 2*(ctmr ⊛ load_image("bowl.nrrd"));""",
        ),
        "6",
        flags="--double --Cflat=false",
    ),
}

NO_PROBE_OUTSIDE = r"(?s)\A(?!.*outside)"

INSIDE = {
    "a-composition-is-inside-both": Case(
        fields(show("inside(0.25, L ∘ L)", "inside(0.75, L ∘ L)", "inside(-3, L ∘ (L + 1))")),
        "true false false",
        message=NO_PROBE_OUTSIDE,
    ),
    "a-formula-is-inside-where-its-probes-are": Case(
        fields(
            show(
                "{ inside(t, Far) | t in {1.0, 3.0} }",
                "{ inside(t, Either) | t in {-9.0, 1.0, 9.0} }",
                "{ inside(t, Walk) | t in {0.5, 2.5, -1.0} }",
                "{ inside(t, Safe) | t in {1.0, 9.0} }",
                "{ inside(t, Twice + Far) | t in {0.25, 1.0} }",
            ),
            """function real walk (real t) {
                real total = 0;
                foreach (int k in 0..9) { total += L(t + k); if (k == 3) return total; }
                return 0;
            }
            field#1(1)[] Far(t) = L(t) + L(2*t);
            field#1(1)[] Either(t) = L(t) if t > 0 else 0;
            field#1(1)[] Walk(t) = walk(t);
            field#1(1)[] Safe(t) = L(t) if inside(t, Far) else 0;
            field#1(1)[] Twice(t) = L(L(t));""",
        ),
        "{true,false} {true,true,false} {true,false,false} {true,true} {true,false}",
        message=NO_PROBE_OUTSIDE,
    ),
    "testing-a-formula-cannot-fail": Case(
        fields(
            show("{ Q(t) if inside(t, Q) else -1 | t in {0.25, 9.0} }"),
            "field#0(1)[] Q(t) = {7, 8}[int(L(t)) - 1]/int(L(t));",
        ),
        "{4,-1}",
    ),
    "the-last-border-control-wins": Case(
        fields(
            show("(tent ⊛ wrap(border(line, 1.0)))(7)", "(tent ⊛ mirror(clamp(line)))(7)", "origin(line)", "axes(line)")
        ),
        "10 40 0 1",
    ),
    "a-probe-outside-names-its-own-line": Case(
        program("print((2*F)(9));", 'field#0(1)[] F = tent ⊛ load_image("line.nrrd");'), "100", message=r":6\b.*outside"
    ),
}

PASSING = f"""#version 2.0
{FIELDS}{CHOOSERS}
strand S (int n, field#1(2)[] F, image(1)[] samples, kernel#0 h) {{
    output real x = F(p);
    update {{
        print(x, ∇F(p), (samples ⊛ h)(7), " ");
        if (n == 1) new S(2, PASSED, samples, h);
        stabilize;
    }}
}}
create_collection {{ S(n, pick(n) + n, wrap(line), tent) | n in 0..1 }}"""

CAPTURE = {
    "a-strand-takes-a-field": Case(PASSING.replace("PASSED", "F"), "9[2,3]10 4[4,1]10 4[4,1]10", compiled=True),
    "fields-keep-the-globals-that-they-were-made-with": Case(
        f"""#version 2.0
        {FIELDS}
        input real level = 1;
        function real raised (real x) = x + level;
        field#2(2)[] G = B + level;
        field#2(2)[] Q(x) = raised(B(x));
        strand S (int i) {{
            output vec2 pos = p;
            update {{ print(G(p), " ", Q(p), " ", raised(B(p)), " "); if (level > 1) stabilize; }}
        }}
        update {{
            level += 10;
            field#1(2)[] H = level*B;
            print(sum {{ ∇H(s.pos)[1] + Q(s.pos) | s in S.all }}, " ");
        }}
        create_array {{ S(i) | i in 0..0 }}""",
        "4 4 4 15 4 4 14 25",
    ),
}


@runs(SCALAR_FUNCTIONS | DERIVATIVES | SHARING | CHOICES | INSIDE | CAPTURE)
def test_prints_the_right_answer(images, case, compiled):
    check(images, case, compiled)


def test_a_field_that_expands_too_far_is_refused(work):
    top = "field(1)[] F0(t) = t;" + "".join(f"field(1)[] F{n + 1}(t) = F{n}(2*t) + F{n}(t + 1);" for n in range(40))
    result = work.interpret(program("print(F40(1));", top), status=1)
    assert "error: the program is too large" in result.stderr


def test_explain_says_that_a_local_field_costs_nothing(images):
    source = fields("field#2(2)[] G = i*B; print(G(p));")
    line = source[: source.index("] G =")].count("\n") + 1
    result = images.interpret(source, flags=["--explain"])
    assert f":{line}: the field `G` is resolved at compile time" in result.stdout


def test_new_cannot_pass_another_formula(images):
    result = images.interpret(PASSING.replace("PASSED", "2*F"), status=1)
    assert "error: `F` must have the same formula" in result.stderr
