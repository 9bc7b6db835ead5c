"""Derivatives through loops, sequences and borders, against differences of the field itself."""

import pytest

PROGRAM = """#version 2.0
input int n = 3;
image(2)[] img = load_image("data/plane-f64.nrrd");
function real f (vec2 p) {{ {body} }}
field(2)[] F(p) = f(p);
vec2 at = [0.3, 0.7];
real h = 1e-5;
strand S (int i) {{
    output real unused = 0;
    update {{
        vec2 slope = [F(at + [h, 0]) - F(at - [h, 0]), F(at + [0, h]) - F(at - [0, h])] / (2 * h);
        mat2 bend = [∇F(at + [h, 0]) - ∇F(at - [h, 0]), ∇F(at + [0, h]) - ∇F(at - [0, h])] / (2 * h);
        print(|∇F(at) - slope| / |slope|, " ", |∇⊗∇F(at) - bend| / |bend|);
        stabilize;
    }}
}}
create_array {{ S(i) | i in 0..0 }}
"""

BODIES = {
    "swapping-loop": """real a = 1; real b = 2; real c = 3;
        foreach (int k in 0..n) { real old = a; a = b; b = c * old; c = sin(p[0] * c) + p[1]; } return a;""",
    "early-return": """real a = p[0];
        foreach (int k in 0..n) { foreach (int j in 0..k) { a += a * p[1]; if (a > 1) { return a * a; } } }
        return 0;""",
    "late-append": """real[] s = {}; foreach (int k in 0..n) { s = s @ real(k); }
        s = s @ (p[0] * p[1]) @ 5.0; s = s @ {exp(p[0]), 2.0};
        return s[n + 1] * s[n + 3] + s[n] * s[n + 4];""",
    "growing-sequence": """real[] s = {1.0};
        foreach (int k in 0..n) { s = (s @ (s[k] * p[0] + p[1])) if k > 0 else (s @ 2.0); }
        real total = 0; foreach (real x in s) { total += x * x; } return total;""",
    "indexed": "real[4] s = {p[0], 1.0, p[1], p[0] * p[0] * p[1]}; return s[n] * s[n - 1];",
    "varying-fill": """field#2(2)[] G = bspln3 ⊛ border(img, p[0] * p[1]);
        return G(origin(img) + 0.3 * p) + G(origin(img) - 0.3 * p);""",
}


@pytest.mark.parametrize("name", BODIES)
def test_derivatives_agree_with_differences(work, name):
    printed = work.interpret(PROGRAM.format(body=BODIES[name]), flags=["--double"]).stdout
    assert [float(error) for error in printed.split()] == pytest.approx([0, 0], abs=1e-7)
