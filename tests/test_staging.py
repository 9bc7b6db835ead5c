"""Staging: when a value is computed never changes it, and --explain says when that is."""

import math
import os
import re
import select
import shutil
import subprocess

import pytest

UNSTAGED = ["--disable=all"]


def program(globals_, strand, after="", count=3):
    return f"""#version 2.0
{globals_}
strand S(int i) {{
{strand}
}}
{after}
create_collection {{ S(i) | i in 0..{count - 1} }}
"""


def numbers(result):
    return [float(word) for word in result.stdout.split()]


def explain(work, source, *flags):
    """Each heading's first words, and the remarks under it as (line, text)."""
    work.write("p.diderot", source)
    sections = {}
    for section in work.diderotc("--check", "--explain", *flags, "p.diderot").stdout.split("\n\n"):
        heading, *remarks = section.strip().splitlines()
        parts = [remark.split(":", 2) for remark in remarks]
        sections[heading.rstrip(":")] = [(int(line), text.strip()) for _, line, text in parts]
    return sections


LAW = program(
    """DECLARATION
function real series(int n) {
    real s = 0;
    foreach (int k in 1..n) { s += 1.0 / (k * k); }
    return s;
}
image(2)[] img = load_image("data/plane-" + ("u8" if n > 4 else "f32") + ".nrrd");
field#1(2)[] F = ctmr ⊛ img;""",
    """output real v = 0;
update { print(series(n) + F([0.1 * i, 0.01 * n]), " ", n / 2, " "); stabilize; }""",
)


def test_a_value_gives_one_result_however_it_is_supplied(work):
    def run(declaration, *arguments, flags=()):
        return numbers(work.interpret(LAW.replace("DECLARATION", declaration), *arguments, flags=flags))

    literal = run("int n = 7;", flags=UNSTAGED)
    assert literal != run("int n = 3;")
    for result in [
        run("int n = 7;"),
        run("input int n = 7;"),
        run("input int n = 3;", "--n", 7),
        run("input int n;", "--n", 7),
        run("input int n = 3;", flags=["--Cn=7"]),
        run("const int n = 3;", flags=["--Cn=7"]),
    ]:
        assert result == pytest.approx(literal, rel=1e-5)


def test_a_header_is_only_a_guess(work):
    source = program(
        'image(2)[] img = load_image("scan.nrrd"); int width = size(img)[0];',
        'output real v = 0; update { print(width, " ", (ctmr ⊛ img)([0.1, 0.2 * i]), " "); stabilize; }',
    )
    shutil.copy(work.folder / "data/plane-u8.nrrd", work.folder / "scan.nrrd")
    executable = work.build(source)
    guessed = numbers(work.run(executable))
    os.remove(work.folder / "scan.nrrd")
    shutil.copy(work.folder / "data/level-large.nrrd", work.folder / "scan.nrrd")
    replaced = numbers(work.run(executable))
    assert replaced[0] != guessed[0]
    assert replaced == pytest.approx(numbers(work.interpret(source, flags=UNSTAGED)), rel=1e-4)


# A function too large to inline, which is handed globals and an image.
LARGE_FUNCTION = (
    "function real large(real x) { real s = F([0.1 * x, a]);"
    + "".join(f"s = sin(s + exp(a / {k}) * x) + cos(s * {k});" for k in range(2, 300))
    + "return s; }"
)

HOISTING = {
    "uniform": program(
        "input real a = 0.5; input bool on = true;",
        """real h = a / 3; output real v = i;
        update { real u = exp(h) if on else -v; v += u; print(v, " "); if (v > 5) stabilize; }""",
    ),
    "per step": program(
        "input real a = 0.5; real heat = 2;",
        """output real v = exp(heat) * i;
        update { v += sin(heat * a) + sqrt(heat + i); print(v, " "); if (heat < 0.3) stabilize; }""",
        """update { real low = min { s.v | s in S.all }; heat *= 0.5;
        print(sum { s.v * exp(-low) + cos(heat) | s in S.all }, " "); }""",
    ),
    "per actor": program(
        "input real a = 0.5;",
        """real x = i * a; output real v = 0; int age = 0;
        update {
            age += 1; v += sin(x) * (exp(x) if i > 1 else cos(x));
            if (age == 1 && i < 3) new S(i + 10);
            print(v, " "); if (age == 3) stabilize; }""",
    ),
    "state that only looks uniform": program(
        "input real a = 0.5;",
        """real h = a if i < 3 else 2 * a; output real v = 0;
        update { if (i < 3) new S(i + 10); print(exp(h), " "); stabilize; }""",
    ),
    "loops": program(
        "input int n = 4;",
        """output real v = i;
        update {
            real s = 0; real w = v;
            foreach (int k in 1..n) { s += sqrt(real(k)); }
            foreach (int j in 1..n) { foreach (int k in 1..j) { v += exp(-w) / j + s * k; } }
            print(v, " "); if (v > 300) stabilize; }""",
    ),
    "table": program(
        "input real a = 0.5; real[13] s = {a, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, -a};",
        'output real v = 0; update { print(s[6 * i], " "); stabilize; }',
    ),
    "field chosen at run time": program(
        """input bool second = false; field#0(2)[] F;
        initialize {
            if (second) { image(2)[] b = load_image("absent.nrrd"); F = 2 * (tent ⊛ b); }
            else { image(2)[] a = load_image("data/plane-u8.nrrd"); F = tent ⊛ a; } }""",
        'output real v = 0; update { print(F([0.1 * i, 0]) + F([0.2, 0.1]), " "); stabilize; }',
    ),
    "helper": program(
        'input real a = 0.5; image(2)[] img = load_image("data/plane-u8.nrrd");'
        "field#1(2)[] F = ctmr ⊛ img;" + LARGE_FUNCTION,
        """output real v = i;
        update { v = large(v) + large(v + 1) + large(v + 2); print(v, " "); stabilize; }""",
    ),
}


@pytest.mark.parametrize("name", HOISTING)
def test_hoisting_changes_no_result(work, name):
    hoisted = work.interpret(HOISTING[name])
    assert numbers(hoisted)
    assert hoisted.stdout == work.interpret(HOISTING[name], flags=["--disable=hoist,split"]).stdout


def test_hoisting_reaches_into_a_function_that_is_not_inlined(work):
    work.write("p.diderot", HOISTING["helper"])
    dump = work.diderotc("--check", "--dump=hoist", "p.diderot").stdout
    assert "call" in dump
    helper = next(part for part in dump.split("\n\n") if " probe" in part)
    assert " exp " not in helper
    assert "image_to_index" not in helper


def test_nothing_that_fails_warns_or_is_dear_leaves_its_branch(work):
    source = program(
        'input int zero = 0; input int n = 2000000000; image(1)[] img = load_image("data/line-u8.nrrd");',
        """output real v = i;
        update {
            if (v < 0) {
                real s = 0;
                foreach (int j in 1..n) { foreach (int k in 1..n) { s += sin(s + k); } }
                v = s + 2 / zero + (tent ⊛ img)(1000.0);
            }
            print(v, " "); stabilize; }""",
    )
    result = work.interpret(source)
    assert (numbers(result), result.stderr) == ([0, 1, 2], "")


def test_what_would_fail_is_left_to_run_time(work):
    source = program(
        'int zero = 0; int bad = 0; initialize { print("before"); bad = 1 / zero; print("after"); }',
        "output int v = bad; update { stabilize; }",
    )
    result = work.interpret(source, status=1)
    assert result.stdout == "before"
    assert ":2:" in result.stderr


def test_work_past_the_fuel_limit_is_done_at_run_time(work):
    source = program(
        """function int spin(int n) { int s = 0; foreach (int k in 1..n) { s += k % 7; } return s; }
        function string grow() { string s = "ab"; foreach (int k in 1..21) { s = s + s; } return s; }
        int total = spin(700000); string text = grow();""",
        'output real v = 0; update { print(total, " ", text); stabilize; }',
        count=1,
    )
    assert work.interpret(source).stdout == "2100000 " + "ab" * 2**21


def test_a_loop_with_some_static_results_keeps_its_turns_apart(work):
    source = program(
        "",
        """output int v = 0;
        update {
            int a = i; int b = i; int c = 1;
            foreach (int turn in 0..1 % 5) { int old = a; a = c; b = c + 1; c = old + 1; }
            print(a, " ", b, " ", c, " "); stabilize; }""",
        count=2,
    )
    assert numbers(work.interpret(source)) == [1, 2, 2, 2, 3, 2]


EXPLAINED = """#version 2.0
input string kind = "u8";
input real gain = 2;
string folder = "da" + "ta/";
vec3 up = normalize([0, 3, 4]);
real scale = exp(gain);
image(2)[] img = load_image(folder + "plane-" + kind + ".nrrd");
field#1(2)[] F = ctmr ⊛ img;
vec2 slope = ∇F([0, 0]);
real heat = 1;
strand S(int i) {
    output real v = scale;
    update {
        vec2 lean = gain * slope;
        real cool = exp(-heat);
        real phase = sin(real(i));
        v += F(v * lean) * cool * phase + up[1];
    }
}
update { heat += 1; }
create_array { S(i) | i in 0..2 }
"""


def test_explain_speaks_in_the_programs_names_and_lines(work):
    sections = explain(work, EXPLAINED)
    static = sections["Evaluated at compile time"]
    assert static == [(4, '`folder` = "data/"'), (5, "`up[0]` = 0, `up[1]` = 0.6, `up[2]` = 0.8")]
    assert sections["Guessed at compile time, and tested at start-up"] == [
        (2, '`kind` helps to choose a file, and is taken to be "u8"'),
        (7, 'the samples are uint8, as in the header of "data/plane-u8.nrrd"'),
    ]
    assert (6, "`scale` is computed") in sections["Run once, before the images load"]
    assert (9, "`slope` is computed") in sections["Run once, after the images load"]
    hoisted = sections["Hoisted out of update"]
    assert (14, "the invariant part of `lean` is computed once, at start-up, for all strands") in hoisted
    assert (15, "`cool` is computed once in each step, for all strands") in hoisted
    assert (16, "`phase` is computed once for each strand, and kept in its state") in hoisted


def test_explain_claims_no_more_than_was_hoisted_and_hides_its_own_work(work):
    source = program(
        "input image(2)[] img; input real gain = 2;",
        """output real v = 0;
        update {
            vec2 p = [v, exp(gain)];
            if (inside(p, tent ⊛ img) && (tent ⊛ img)(p) > 3) print(clamp(0, 1, (ctmr ⊛ img)(2 * p)));
            v += 0.1;
            if (v > 9) stabilize;
        }""",
    )
    said = [text for section in explain(work, source).values() for _, text in section]
    assert any("is skipped" in text for text in said)
    assert [text for text in said if re.search(r"^`p` is computed|`block|`\{|never skipped", text)] == []


def test_explain_does_not_take_one_copy_of_a_function_for_all(work):
    source = program(
        """input image(2)[] img; input int n = 3;
        function vec2 look(vec2 p) { real v = (tent ⊛ img)(p); return [v, 1 if v > 3 else 0]; }
        function int step(bool up) { if (up) return 1; return -1; }
        function int at(int[] s, int k) { return s[k]; }""",
        """output real t = 0;
        update {
            t += look([i, t])[1];
            t += look([t, i]) • [1, 1];
            int[] s = {i, step(1 < 2), step(2 < 1)};
            foreach (int k in 0..length(s)-1) { t += at(s, k) * s[k / 2]; }
            t += at(s, n);
            real always = (bspln3 ⊛ img)([1, t]);
            t += always;
            if (always > 7) stabilize;
        }""",
    )
    said = [remark for section in explain(work, source).values() for remark in section]
    some = " (in at least one copy of this code)"
    skipped = "is skipped in blocks of the image whose samples settle"
    assert [text for line, text in said if line == 3 and "skipped" in text] == [
        f"`(tent ⊛ img)(p)` {skipped} `v > 3`{some}"
    ]
    assert {(4, f"the test is always {outcome}{some}") for outcome in ("true", "false")} <= set(said)
    assert (5, f"`s[k]` needs no check: the index is in range{some}") in said
    assert (12, "`s[k / 2]` needs no check: the index is in range") in said
    assert (14, "`(bspln3 ⊛ img)([1, t])` is never skipped: it is needed however `always > 7` comes out") in said


def test_a_guess_follows_a_chain_of_headers(work):
    source = program(
        """input image(2)[] guide = load_image("data/level-large.nrrd");
        image(1)[] a = load_image("data/line-" + ("i16" if size(guide)[0] > 10 else "f64") + ".nrrd");""",
        "output real v = (tent ⊛ a)(0.1 * i); update { stabilize; }",
    )
    guesses = explain(work, source)["Guessed at compile time, and tested at start-up"]
    assert guesses[1:] == [(3, 'the samples are int16, as in the header of "data/line-i16.nrrd"')]


def test_a_file_on_the_command_line_replaces_the_default_guess(work):
    source = program(
        'input image(1)[] img = load_image("data/line-i16.nrrd");',
        "output real v = (tent ⊛ img)(0.1 * i); update { stabilize; }",
    )
    result = work.interpret(source, "-img", "data/line-u8.nrrd", flags=["--explain"])
    said = result.stdout + result.stderr
    assert "uint8" in said
    assert "int16" not in said


def test_the_compiler_never_waits_for_a_pipe(work):
    os.mkfifo(work.folder / "pipe.nrrd")
    source = program(
        'image(1)[] img = load_image("pipe.nrrd");',
        "output real v = (tent ⊛ img)(0.5); update { stabilize; }",
    )
    [(line, text)] = explain(work, source)["Guessed at compile time, and tested at start-up"]
    assert line == 2
    assert "no guess" in text


def test_single_precision_rounds_alike_at_every_stage(work):
    source = program(
        "input real one = 1; real early = (1.0 + 1e-10) - 1.0; real late = (one + 1e-10) - one;",
        'output real v = 0; update { print(early, " ", late, " ", sqrt(2.0)); stabilize; }',
        count=1,
    )
    assert numbers(work.interpret(source)) == [0, 0, 1.41421354]
    early, late, root = numbers(work.interpret(source, flags=["--double"]))
    assert (early, late, root) == ((1 + 1e-10) - 1, (1 + 1e-10) - 1, math.sqrt(2))


def test_what_needs_no_file_runs_before_an_input_s_file_is_read(work):
    """The image comes through a pipe, which is fed only once the text has been seen."""
    source = """#version 2.0
        input int n = 3;
        input image(1)[] img;
        initialize { print("n is ", n, "\\n"); print(size(img)[0], "\\n"); }
        strand S(int i) { output int x = n; update { stabilize; } }
        create_array { S(i) | i in 0..0 }"""
    failed = work.interpret(source, "-img", "absent.nrrd", status=1)
    assert failed.stdout == "n is 3\n" and "absent.nrrd" in failed.stderr
    command = [work.compiler, "--target=interpreter", "--run", "program.diderot", "-img", "-"]
    with subprocess.Popen(command, cwd=work.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        early = program.stdout.readline() if select.select([program.stdout], [], [], 60)[0] else b""
        late = program.communicate(b"NRRD0001\ntype: uchar\ndimension: 1\nsizes: 2\nencoding: raw\n\nab")[0]
    assert (early, late) == (b"n is 3\n", b"2\n")
