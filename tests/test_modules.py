"""Modules: how they are found, what their names mean, and what they cost."""

import os

import pytest


def module(work, path, text):
    work.write(f"{path}.diderot", f"#version 2.1\n{text}\n")


def program(imports, printed, top=""):
    """`top` is line 3."""
    return f"#version 2.1\n{imports}\n{top}\noutput int done = 1; initialize {{ print({printed}); }}\n"


def refusal(work, source, *flags):
    work.write("p.diderot", source)
    return work.diderotc("--check", *flags, "p.diderot", status=1).stderr


def test_the_search_goes_from_beside_the_importer_through_each_folder(work):
    module(work, "near", "int a = 1;")
    module(work, "one/near", "int a = 2;")
    module(work, "one/far", "import inner; int b = 10 + c;")
    module(work, "two/far", "int b = 20;")
    module(work, "one/inner", "int c = 3;")
    module(work, "inner", "int c = 4;")
    work.write("shadowed.diderot", "#version 7\nstrand S() { output int n = 0; ?")
    module(work, "two/shadowed", 'import "../one/inner.diderot"; int d = c;')
    module(work, "two/program", "int e = 5;")
    source = program("import near; import far; import shadowed; import program;", "{a, b, d, e}")
    result = work.interpret(source, flags=["-I", "one", "-Itwo/"])
    assert (result.stdout, result.stderr) == ("{1,13,3,5}", "")


def test_each_module_is_initialized_once_and_depth_first(work):
    module(work, "base", 'function int say(string s) { print(s); return 1; } int b = say("b");')
    module(work, "left", 'import base; int l = say("l") + b;')
    module(work, "right", 'import "link.diderot"; import base; int r = say("r") + b; int idle = say("!");')
    (work.folder / "link.diderot").symlink_to("base.diderot")
    assert work.interpret(program("import left; import right; import left;", "l + r")).stdout == "blr4"


def test_a_files_own_names_hide_those_of_its_modules(work):
    module(work, "a", "int n = 1; real g = 2; function int f() = n; function int sin(int x) = 9; int twin = 0;")
    module(work, "b", "int twin = 0; function int both() = 0;")
    module(work, "c", "function int both(int x) = 0;")
    top = "int n = 5; function int g(int x) = 7; function int both() = 8;"
    source = program("import a; import b; import c;", "{n, f(), g(0), sin(0), both()}", top)
    assert work.interpret(source).stdout == "{5,1,7,9,8}"


def test_arguments_choose_among_overloads(work):
    text = """function int f(real x) = 1; function int f(int x) = 2; function int f(vec2 x) = 3;
        function int f(real[] x) = 4; function int f(real x, int y) = f(y) + 3; function int f(real x, real y) = 6;
        function int f(field#0(1)[] F) = 7; function int f(field#1(1)[] F) = 8; field#2(1)[] Q(t) = t;"""
    module(work, "m", text)
    source = program("import m;", "{f(1.0), f(1), f([1, 2]), f({1, 2}), f(1, 1), f(1, 1.0), f(R), f(Q)}", "field#0(1)[] R = Q;")
    assert work.interpret(source).stdout == "{1,2,3,4,5,6,7,8}"


def test_an_input_is_required_only_if_it_is_used(work):
    text = """const real K = 4; input real gain; input string label; input image(3)[] scan; input real bias = K;
        input image(2)[] picture = load_image("absent.nrrd"); image(2)[] other = load_image("absent.nrrd");
        function real scaled(real x) = gain*x; function real corner() = scan[0, 0, 0];"""
    module(work, "m", text)
    source = program("import m;", "scaled(2)", "function real never() = corner();")
    result = work.interpret(source, "-gain", "3", "-bias", "1", "-label", "x")
    assert (result.stdout, result.stderr) == ("6", "")
    assert "-gain" in work.interpret(source, status=1).stderr
    help_text = work.interpret(source, "--help").stdout
    assert help_text.count("unused by this program") == 4
    assert "(real; default 4)" in help_text


def test_fixing_a_value_reaches_a_module_unless_the_name_is_taken(work):
    module(work, "m", "const int N = 1; const int M = 1; const int gain = 1; function int f() = 100*N + 10*M + gain;")
    module(work, "n", "input int gain; int g = gain;")
    source = program("import m; import n;", "{N, f(), g}", "const int N = 1;")
    result = work.interpret(source, flags=["--CN=2", "--CM=3", "--Cgain=4"])
    assert (result.stdout, result.stderr) == ("{2,131,4}", "")


REFUSED = [
    ("import nope;", "p.diderot:2:8: error: there is no module `nope`"),
    ("import full;", "'full.diderot' has an output"),
    ('import "full.diderot";', "is a program, not a module"),
    ('import "nope.diderot";', "cannot import 'nope.diderot': No such file"),
    ('import "pipe.diderot";', "not a regular file"),
    ('import "a\\000.diderot";', "NUL"),
    ("import old;", "old.diderot:1:1: error: a module must begin with `#version 2.1`"),
    ("import wide;", "wide.diderot:1:1: error: the file is UTF-16"),
    ("import ping;", "pong.diderot:2:8: error: modules cannot import each other in a circle: "
                     "ping.diderot imports pong.diderot imports ping.diderot"),
    ("import blocks;", "blocks.diderot:2:1: error: this cannot stand in a module"),
    ("import broken;", "broken.diderot:3:9: error: `x` must be int, but this is bool [type]\n    3 | int x = true;"),
    ("import unset;", "unset.diderot:2:5: error: `x` never gets a value"),
    ("int n = 1; import a;", "an import stands before all other declarations"),
    ("import a; import b; int n = twin;", "`twin` is defined in both a.diderot and b.diderot"),
    ("import a; import b; int n = twin();", "b.diderot:2:24: note: the other is here"),
    ("import b; int n = gain;", "it is in a.diderot; a file sees only the modules that it imports itself"),
    ("import b; input int gain;", "there is already an input `gain`"),
    ("import a; int n = twinn;", "did you mean `twin`?"),
]  # fmt: skip


@pytest.mark.parametrize(("imports", "words"), REFUSED, ids=[r[0] for r in REFUSED])
def test_refused(work, imports, words):
    for name, text in {
        "full": "output int x = 1;",
        "ping": "import pong;",
        "pong": "import ping;",
        "blocks": "initialize { }",
        "broken": "\nint x = true;",
        "unset": "int x;",
        "a": "int twin = 1; input int gain;",
        "b": "import a; function int twin() = 2;",
    }.items():
        module(work, name, text)
    work.write("old.diderot", "#version 2.0\nint x = 1;")
    work.write("wide.diderot", "#version 2.1\n".encode("utf-16"))
    os.mkfifo(work.folder / "pipe.diderot")
    messages = refusal(work, program(imports, "1"))
    assert words in messages
    assert messages.count("error:") == 1


def test_too_many_modules_are_refused(work):
    for n in range(300):
        module(work, f"m{n}", f"import m{n + 1};")
    assert "more than 256 modules" in refusal(work, program("import m0;", "1"))


def test_a_module_can_be_checked_but_not_run(work):
    module(work, "m", "int unread = 1; function int f() = 1;")
    assert work.diderotc("--check", "m.diderot").stderr == ""
    assert "no output" in work.diderotc("--exec", "m.diderot", status=1).stderr


def test_runs_name_a_modules_own_lines_and_follow_its_text(work):
    module(work, "first", "int unit = 1;\n\n\n")
    module(work, "lib/m", "\nreal root = sqrt(16.0);\nfunction real share(int n) = 12/n + root;")
    work.write("p.diderot", program("import first; import m;", "share(n)*unit", "input int n;"))
    run = ["-I", "lib", "--run", "p.diderot", "-n"]
    assert work.diderotc(*run, "4").stdout == "7"
    for flags in ([], ["--target=interpreter"]):
        assert work.diderotc(*flags, *run, "0", status=1).stderr.startswith("lib/m.diderot:4: error:")
    assert "lib/m.diderot:3: " in work.diderotc("-Ilib", "--check", "--explain", "p.diderot").stdout

    module(work, "first", "int unit = 2;\n\n\n")
    assert work.diderotc(*run, "4").stdout == "14"
    module(work, "m", "function real share(int n) = true;")
    assert work.diderotc(*run, "4", status=1).stderr.startswith("m.diderot:2:")


def test_the_reference_is_made_of_comments(work):
    text = """/* The first line,
 * and the second. */
import other;

// A constant.
const real[2] K = {1,
                   2};
function real helper(real x) = x; // not shown
function real hidden(real x) = x;

// Two lines
//   and a `list`.
function real f(real x,
                real y) = (x + y)*2;
function real f() { return 1; }
// Its own.
function real f(int n) = n;
// A field.
field(2)[] Q(p) = (p•p);"""
    module(work, "other", "")
    work.write("m.diderot", f"#version 2.1\n{text}\n".replace("\n", "\r\n"))
    paragraphs = work.diderotc("--doc", "m.diderot").stdout.split("\n\n")
    assert paragraphs == [
        "## m",
        "The first line,\nand the second.",
        "    const real[2] K",
        "A constant.",
        "    function real f(real x, real y)\n    function real f()",
        "Two lines\n  and a `list`.",
        "    function real f(int n)",
        "Its own.",
        "    field(2)[] Q(p)",
        "A field.\n",
    ]


def test_imports_lists_every_path_that_was_tried(work):
    module(work, "near", 'import "deep/er.diderot"; import absent;')
    module(work, "deep/er", "int a = ;")
    work.write("p.diderot", program("import near;", "1"))
    paths = work.diderotc("--imports", "p.diderot", status=1).stdout.splitlines()
    assert {"near.diderot", "deep/er.diderot", "absent.diderot"} <= set(paths)
