"""Empty-space skipping and leaping: where they apply, and that they change no bit of any result."""

import numpy as np
import pytest

RAYS = """#version 2.0
input image(3)[] vol = load_image("volume.nrrd");
input image(3)[] other = load_image("volume.nrrd");
input real lo = 40;
input real hi = 110;
input real step = 0.37;
input int res = 9;
field#1(3)[] F = {field};
field#0(3)[] G = tent ⊛ other;
vec3 eye = [-40, 9, 14];
function real opacity (vec3 p) {{
    if (!inside(p, F)) {{ return 0; }}
    return clamp(0, 1, (F(p) - lo) / (hi - lo));
}}
function real transfer (real v) {{
    if (v < lo) {{ return 0; }}
    if (v > hi) {{ return 0.5; }}
    return 0.5 * (v - lo) / (hi - lo);
}}
strand ray (int row, int col) {{
    vec3 dir = normalize([1, 0.6 * col / res - 0.1, 0.6 * row / res - 0.2]);
    vec3 q = eye;
    real t = 0;
    int n = 0;
    real total = 0;
    output tensor[5] result = zeros[5];
    update {{ {update} }}
    stabilize {{ result = [total, t, n, q[0], q[1]]; }}
}}
create_array {{ ray(row, col) | row in 0..res-1, col in 0..res-1 }}
"""

PLAIN = "bspln3 ⊛ vol"
BEGIN = "vec3 p = eye + t*dir;"
END = "t += step; if (total > 3000 || t > 130) { stabilize; }"
SHADE = "total += F(p) + |∇F(p)|;"
THRESHOLD = f"{BEGIN} if (inside(p, F)) {{ if (F(p) > lo) {{ {SHADE} }} }} {END}"


def march(body):
    return f"{BEGIN} {body} {END}"


def within(body):
    return march(f"if (inside(p, F)) {{ real v = F(p); {body} }}")


def case(name, update, field=PLAIN, maps=1, leaps=2):
    """`leaps` counts the places where it can: in skipped blocks, and outside the image."""
    return pytest.param(RAYS.format(update=update, field=field), maps, leaps, id=name)


CASES = [
    case("threshold", THRESHOLD),
    case("zero-background", within(f"if (v > 0) {{ {SHADE} }}")),
    case("negated", within(f"if (!(v <= lo)) {{ {SHADE} }}")),
    case("below", within(f"if (v < lo) {{ {SHADE} }}"), field="100 - bspln3 ⊛ vol"),
    case("scaled", THRESHOLD, field="(hi / 100) * (bspln3 ⊛ vol) / 2 + 3"),
    case("negative-lobes", THRESHOLD, field="ctmr ⊛ vol"),
    case("wide-kernel", THRESHOLD, field="c4hexic ⊛ vol"),
    case("and", march(f"if (inside(p, F) && F(p) > lo) {{ {SHADE} }}")),
    case("window", within(f"if (v > lo && v < hi) {{ {SHADE} }}")),
    case("nested-window", within(f"if (v < hi) {{ if (v > lo) {{ {SHADE} }} }}")),
    case("distance", within(f"if (|v - 80| < 20) {{ {SHADE} }}")),
    case("either-side", within(f"if (v < -lo || v > lo) {{ {SHADE} }}")),
    case("two-materials", within("if (|v - 60| < 9) { total += v; } if (v > hi) { total += |∇F(p)|; }")),
    case("gradient-first", within(f"if (|∇F(p)| > 2 && v > lo) {{ {SHADE} }}")),
    case("steep", within(f"if (v * |∇F(p)| > 300) {{ {SHADE} }}")),
    case("selected", within("total += v if v > lo else 0;"), leaps=1),
    case("counted", within("if (v > lo) { total += 1; }")),
    case("first-hit", within("if (v > lo) { total = 1; stabilize; }")),
    case("function", march("real a = opacity(p); if (a > 0) { total += a * |∇F(p)|; }")),
    case("transfer", within("real a = transfer(v); if (a > 0.01) { total += a * |∇F(p)|; }")),
    case(
        "soft-surface",
        within("real a = 1 - |v - 80| / (1.2 * min(|∇F(p)| + 0.001, 20)); if (a > 0) { total += a; }"),
    ),
    case(
        "continue",
        f"{BEGIN} {END} if (!inside(p, F)) {{ continue; }}"
        "real a = 1 - |F(p) - 80| / (|∇F(p)| + 0.1); if (a <= 0) { continue; } total += a;",
    ),
    case(
        "moving-point",
        f"vec3 p = q; if (inside(p, F) && F(p) > lo) {{ {SHADE} }} q += step * dir; n += 1;"
        "if (n >= 333) { stabilize; }",
    ),
    case(
        "counter",
        f"vec3 p = eye + (130 - n * step) * dir; if (inside(p, F) && F(p) > lo) {{ {SHADE} }}"
        "n += 1; if (n == 300) { stabilize; }",
    ),
    case(
        "until-outside",
        f"vec3 p = eye + (t + 50) * dir; if (!inside(p, F)) {{ stabilize; }} if (F(p) > lo) {{ {SHADE} }}t += step;",
        leaps=1,
    ),
    case("clamped", march(f"if (F(p) > lo) {{ {SHADE} }}"), field="bspln3 ⊛ clamp(vol)", leaps=1),
    case("wrapped", march(f"if (F(p) > lo) {{ {SHADE} }}"), field="bspln3 ⊛ wrap(vol)", leaps=1),
    case("mirrored", march(f"if (F(p) > lo) {{ {SHADE} }}"), field="ctmr ⊛ mirror(vol)", leaps=1),
    case("filled", march("if (F(p) > lo) { total += 1; }"), field="bspln3 ⊛ border(vol, 99)", leaps=1),
    case("zero-filled", march(f"if (F(p) > lo) {{ {SHADE} }}"), field="ctmr ⊛ border(vol, 0)", leaps=1),
    case(
        "two-fills",
        march("if (F(p) > lo || (bspln3 ⊛ border(vol, 99))(p) > lo) { total += 1; }"),
        field="bspln3 ⊛ border(vol, 0)",
        leaps=1,
    ),
    case("no-border", march("if (F(p) > lo) { total += 1; }"), leaps=1),
    case("two-images", within("if (v > hi) { total += v; } if (G(p) > lo) { total += 1; }"), maps=2),
    case("printing", within('if (v > lo) { print(t, "\\n"); }')),
    case("printing-always", within('print("."); if (v > lo) { total += v; }'), leaps=1),
    case("counting-inside", within("n += 1; if (v > lo) { total += v; }"), leaps=1),
    case(
        "loop",
        "foreach (int k in 0..200) { vec3 p = eye + 0.6 * k * dir;"
        f"if (inside(p, F) && F(p) > lo) {{ {SHADE} }} }} stabilize;",
        leaps=0,
    ),
    case("growing-step", THRESHOLD.replace("t += step", "t += step + t / 100"), leaps=0),
    case("always-needed", within(f"total += v / 100; if (v > lo) {{ {SHADE} }}"), maps=0, leaps=1),
    case("own-threshold", within(f"if (v > lo + row) {{ {SHADE} }}"), maps=0, leaps=1),
    case("greatest", within("total = max(total, v);"), maps=0, leaps=1),
]


def write_image(work, samples, name="volume.nrrd"):
    dim = samples.ndim
    axes = np.array([[1, 0.2, 0], [-0.2, 0.9, 0.1], [0.1, 0, 1.1]])[:dim, :dim]
    header = [
        "NRRD0004",
        f"type: { {'f': 'float', 'u': 'uint8', 'i': 'int16'}[samples.dtype.kind] }",
        f"dimension: {dim}",
        f"sizes: {' '.join(map(str, samples.shape[::-1]))}",
        f"space dimension: {dim}",
        "space directions: " + " ".join(f"({','.join(map(str, axis))})" for axis in axes),
        f"space origin: ({','.join('0' * dim)})",
        "endian: little",
        "encoding: raw",
    ]
    work.write(name, "\n".join([*header, "\n"]).encode() + samples.tobytes())


def blobs():
    """Mostly zero, with some noise, a ball, a ball cut by a face and sharp specks."""
    random = np.random.default_rng(3)
    z, y, x = np.mgrid[:42, :47, :53]
    samples = np.where(y > 30, random.uniform(0, 9, x.shape), 0)
    for centre in [(30, 20, 20), (52, 8, 30)]:
        radius = np.sqrt((x - centre[0]) ** 2 + (y - centre[1]) ** 2 + (z - centre[2]) ** 2)
        samples += np.clip(30 * (8 - radius), 0, 160)
    samples[tuple(random.integers(0, 40, (3, 8)))] = 250
    return samples


def outcome(work, source, *arguments, flags=(), compiled=False):
    arguments = [*arguments, "-o", "result.nrrd"]
    if compiled:
        result = work.run(work.build(source, *flags), *arguments)
    else:
        result = work.interpret(source, *arguments, flags=flags)
    return (work.folder / "result.nrrd").read_bytes(), result.stdout, result.stderr


def assert_unchanged(work, source, *arguments, flags=(), **options):
    plain = outcome(work, source, *arguments, flags=[*flags, "--disable=skip,leap"], **options)
    assert outcome(work, source, *arguments, flags=flags, **options) == plain


def report(work, source):
    """Simple as the last simplification leaves it, and what --explain says."""
    flags = ["--dump=split", "--explain"]
    result = work.interpret(source, "-res", 1, "-o", "result.nrrd", flags=flags)
    return result.stdout + result.stderr


@pytest.mark.parametrize(("source", "maps", "leaps"), CASES)
def test_each_way_of_writing_a_ray(work, source, maps, leaps):
    write_image(work, blobs().astype("u1"))
    text = report(work, source)
    assert (text.count("= block_map"), text.count("so it leaps")) == (maps, leaps)
    assert_unchanged(work, source)


@pytest.mark.parametrize("name", ["threshold", "soft-surface", "moving-point", "clamped"])
def test_compiled_code_is_unchanged(work, name):
    write_image(work, blobs().astype("<i2"))
    source = next(case.values[0] for case in CASES if case.id == name)
    assert_unchanged(work, source, "-res", 40, compiled=True)


@pytest.mark.parametrize("flags", [[], ["--double", "--long-int"], ["--disable=simplify,dead,sink,hoist"]])
def test_samples_that_are_not_finite(work, flags):
    samples = blobs().astype("<f4")
    samples[14:18, 12, 9] = [np.nan, np.inf, -np.inf, 3e38]
    write_image(work, samples)
    source = RAYS.format(update=within("if (v <= lo) { t += 0; } else { total += 1; }"), field=PLAIN)
    assert_unchanged(work, source, "-res", 16, flags=flags)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_border_of_zero_counts_among_the_edge_samples(work, sign):
    write_image(work, (sign * (100 + blobs())).astype("<i2"))
    source = RAYS.format(update=march("if (|F(p)| < lo) { total += 1; }"), field="bspln3 ⊛ border(vol, 0)")
    assert "= block_map" in report(work, source)
    assert_unchanged(work, source)


@pytest.mark.parametrize("arguments", ["-lo -1", "-lo nan", "-lo 1000", "-step 9", "-step inf"])
def test_odd_inputs(work, arguments):
    write_image(work, blobs().astype("u1"))
    assert_unchanged(work, RAYS.format(update=THRESHOLD, field=PLAIN), *arguments.split())


@pytest.mark.parametrize("compiled", [False, True])
def test_leaps_count_against_the_step_limit(work, compiled):
    write_image(work, blobs().astype("u1"))
    source = RAYS.format(update=THRESHOLD, field=PLAIN)
    program = work.build(source) if compiled else None

    def result(*limit):
        arguments = ["-step", 0.5, *limit, "-o", "result.nrrd"]
        if compiled:
            work.run(program, *arguments)
        else:
            work.interpret(source, *arguments)
        return (work.folder / "result.nrrd").read_bytes()

    # The 261st step of 0.5 is the first to pass 130.
    assert result("-l", 260) != result("-l", 261) == result()


def test_the_probe_is_under_the_guard(work):
    write_image(work, blobs().astype("u1"))
    text = report(work, RAYS.format(update=THRESHOLD, field=PLAIN))
    update = text[text.index("method update") :].splitlines()
    lookup, probe, leap = (
        next(i for i, line in enumerate(update) if word in line) for word in ["block_byte", "= probe", "= leap"]
    )
    assert lookup < probe < leap
    assert sum("= probe" in line for line in update) == 4
    assert "`F(p)` is skipped in blocks of the image whose samples settle `F(p) > lo`" in text


PICTURE = """#version 2.0
input image(2)[] picture = load_image("picture.nrrd");
input int res = 60;
real level = 50;
field#1(2)[] F = ctmr ⊛ clamp(picture);
strand pixel (int row, int col) {
    output real edge = 0;
    update {
        vec2 p = [col - 3, row - 3] if row > 0 else [nan, inf];
        if (F(p) <= level) { edge = -1; } else { edge = |∇F(p)|; }
        stabilize;
    }
}
create_array { pixel(row, col) | row in 0..res-1, col in 0..res-1 }
"""


def test_a_picture_probed_anywhere(work):
    write_image(work, blobs()[20].astype("u1"), "picture.nrrd")
    assert "= block_map" in report(work, PICTURE)
    assert_unchanged(work, PICTURE)


def test_a_threshold_that_changes_is_left_alone(work):
    write_image(work, blobs()[20].astype("u1"), "picture.nrrd")
    source = PICTURE.replace("create_array", "update { level -= 1; }\ncreate_array")
    assert "block_map" not in report(work, source)
