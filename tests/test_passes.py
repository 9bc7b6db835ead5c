"""The optimisations keep results, and can be watched and left out. tests/unit/opt.c has their shapes."""

import re

import pytest

PASSES = ["simplify", "dead", "phis", "ranges", "fuse", "sink"]
IMAGE = 'image(2)[] img = load_image("data/plane-f32.nrrd");\nfield#2(2)[] F = bspln3 ⊛ img;'


def program(update, globals="", state="", last=0):
    return f"""#version 2.0
{globals}
strand S(int i) {{
    output real out = 0; {state}
    update {{
        {update}
        stabilize;
    }}
}}
create_array {{ S(i) | i in 0..{last} }}
"""


def printed(work, source, *arguments):
    """What the program prints, which must be the same with the optimisations and without."""
    text = work.interpret(source, *arguments).stdout
    assert text == work.interpret(source, *arguments, flags=["--disable=all"]).stdout
    return text


@pytest.mark.parametrize(
    ("expression", "value", "expected"),
    [
        ("x * 0", "inf", "nan"),
        ("x * 0", "-1", "-0"),
        ("x + 0", "-0", "0"),
        ("x - 0", "-0", "-0"),
        ("0 - x", "0", "0"),
        ("x - x", "inf", "nan"),
        ("x / x", "0", "nan"),
        ("x == x", "nan", "false"),
        ("x <= x", "nan", "false"),
        ("!(x < 1)", "nan", "true"),
        ("sqrt(x)^2", "-1", "nan"),
        ("pow(x, 0.5)", "-inf", "inf"),
        ("pow(x, 0.0)", "nan", "1"),
        ("(1 if x < 1 else x)", "nan", "nan"),
        ("(x if x < 1 else 1)", "nan", "1"),
        ("(x if 1 < x else 1)", "nan", "1"),
        ("clamp(-1, 1, x)", "nan", "nan"),
        ("clamp(-1, 1, x)", "-3", "-1"),
        ("clamp(2, 1, x)", "3", "1"),
        ("clamp(0, 1, x)", "-0", "0"),
        ("-x < 2", "-2", "false"),
        ("floor((x + i) / 49)", "49", "1"),
        ("floor((41 + i) / x)", "41", "1"),
    ],
)
def test_algebra_keeps_special_values(work, expression, value, expected):
    source = program(f"print({expression});", "input real x;")
    assert printed(work, source, "-x", value).replace("-nan", "nan") == expected


def test_carried_values_that_part_late_stay_apart(work):
    """The chain is longer than the rounds that are spent on it."""
    names = [f"v{k}" for k in range(30)]
    declare = " ".join(f"int {name} = i;" for name in names)
    shift = " ".join(f"{name} = {later};" for name, later in zip(names, names[1:], strict=False))
    source = program(f'{declare} foreach (int j in 1..32) {{ {shift} v29 += 1; }} print(v0, " ", v1);')
    assert printed(work, source) == "3 4"


def test_joined_branches_keep_their_order(work):
    update = 'int a = 1; if (i > 0) { print("a"); a = 2; } if (!(i > 0)) print(a); else print(a * 2);'
    assert printed(work, program(update, last=1)) == "1a4"


@pytest.mark.parametrize(
    "update",
    [
        "foreach (int j in 0..length(xs)) { out += xs[j]; }",
        "int unused = xs[i + 3];",
        "out = xs[(i + 2147483647 + length(xs) - 1) % 3];",
        "int big = 65536 + i; if (big > 0) out = 1 / (big * big);",
    ],
)
def test_a_check_that_can_fail_stays(work, update):
    source = program(update, state="int[] xs = {1, 2} @ i;")
    assert "program.diderot:6" in work.interpret(source, status=1).stderr


def test_a_guarded_check_stays_under_its_guard(work):
    source = program("int q = 7 / i if i != 0 else -1; print(q, i < 2 && {5, 6}[i] > 5);", last=2)
    assert printed(work, source) == "-1false7true3false"


def test_fused_probes_give_each_arm_its_own(work):
    update = "vec2 p = [0.3 * i, 1]; if (i % 2 == 0) print(F(p)); else print(∇F(p + [1, 0.5]));"
    source = program(update, IMAGE, last=3)
    assert printed(work, source).count("[") == 2
    assert "computed as one" in explained(work, source)


def test_state_that_only_neighbours_read_stays(work):
    update = "foreach (S s in sphere(1.5)) { print(s.seen); } unseen += 1;"
    source = program(update, state="real pos = i; int seen = 7 + i; int unseen = i;", last=1)
    assert printed(work, source) == "87"
    assert "unseen" not in dump(work, source, "dead")


def dump(work, source, name, *flags):
    """The program after the last run of the pass."""
    text = work.interpret(source, flags=[f"--dump={name}", *flags]).stdout
    return text[text.rindex(f"// after {name}\n") :]


def explained(work, source):
    result = work.interpret(source, flags=["--explain"])
    return result.stdout + result.stderr


EVERYTHING = program(
    """vec2 p = [0.7 * i, 1 + 0.1 * i];
        real a = 0; real b = 0;
        foreach (int j in 0..i) { a += j; b += j; }
        real far = F(2 * p) if i % 2 == 0 else F(3 * p);
        if (inside(p, F)) {
            vec2 g = ∇F(p);
            if (F(p) > level) out = exp(g[0] / level) * 1;
        }
        out += a * b + far;""",
    IMAGE + "\ninput real level = 0.1;",
    last=5,
)


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_does_something_and_can_be_left_out(work, name):
    def shape(*flags):
        return re.sub(r"%\d+", "", dump(work, EVERYTHING, "split", *flags))

    assert shape(f"--disable={name}") != shape()


def test_explain_speaks_in_the_programs_words(work):
    text = explained(work, EVERYTHING)
    assert text.count("`∇F(p)` needs no border test") == 1
    assert text.count("`∇F(p)` is put off until the branch on line 14 needs it") == 1
    assert "`F(2 * p)` needs no border test" not in text
