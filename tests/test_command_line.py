"""A program's command line, its files and its terminal. The interpreter shares all of these with
executables, so most of the tests use it."""

import os
import pty
import re
import signal
import struct
import subprocess

import pytest


def program(inputs="", body="", outputs="output int y = i;", count="1", stop="stabilize;"):
    return f"""#version 2.0
{inputs}
strand S (int i) {{
    {outputs}
    update {{ {body} {stop} }}
}}
create_array {{ S(i) | i in 0..{count} - 1 }}
"""


def echo(declaration):
    return program(f"input {declaration};", "print(x);")


def values(path, code):
    body = path.read_bytes().partition(b"\n\n")[2]
    return [value for (value,) in struct.iter_unpack(code, body)]


def made(work):
    return {path.name for path in work.folder.iterdir()} - {"data", "program.diderot"}


def command(work, source, *words):
    work.write("program.diderot", source)
    return [work.compiler, "--target=interpreter", "--run", "program.diderot", *words]


# Says that it has begun, and then never ends.
ENDLESS = (
    program(stop="if (y < 0) stabilize;").replace("create_array", 'start { print("begun\\n"); }\ncreate_array')
)
PICTURE = """#version 2.0
input image(2)[] img = load_image("data/plane-f32.nrrd");
strand S (int row, int col) { output real y = 10 * row + col; update { stabilize; } }
create_array { S(row, col) | row in 0..1, col in 0..2 }
"""


@pytest.mark.parametrize(
    ("declaration", "words", "printed"),
    [
        ("bool x", ["-x", "YeA"], "true"),
        ("bool x", ["-x", "nope"], "false"),
        ("int x", ["-x", "-2147483648"], "-2147483648"),
        ("int x", ["-x", "010"], "10"),
        ("int x = 1", ["-x", "2", "--x", "3", "--x=+4"], "4"),
        ("real x", ["-x", "pi"], "3.14159274"),
        ("real x", ["-x", "-inf"], "-inf"),
        ("real x", ["-x", ".5e1"], "5"),
        ("string x", ["-x", "-o %s é"], "-o %s é"),
        ("string x", ["--x=a=b, c"], "a=b, c"),
        ('string x = "d"', ["-x", ""], ""),
        ("vec3 x", ["-x", "1", "-2", "3"], "[1,-2,3]"),
        ("vec3 x", ["--x=1,-2,3"], "[1,-2,3]"),
        ("vec3 x", ["--x=1", "-2", "3"], "[1,-2,3]"),
        ("mat2 x", ["-x", "1", "2", "3", "4"], "[[1,2],[3,4]]"),
        ("string[2] x", ["-x", "a b", "c"], "{a b,c}"),
    ],
)
def test_inputs(work, declaration, words, printed):
    result = work.interpret(echo(declaration), *words)
    assert (result.stdout, result.stderr) == (printed, "")


@pytest.mark.parametrize(("declaration", "word", "printed"), [("int x", "2.7", "2"), ("real x", "1,5", "1")])
def test_junk_after_a_number_is_a_warning(work, declaration, word, printed):
    result = work.interpret(echo(declaration), "-x", word)
    assert result.stdout == printed and "warning: -x: ignoring" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "-gain REAL is required"),
        ("-gian 1", "did you mean '-gain'"),
        ("-gain=1", "did you mean '-gain 1'"),
        ("-gain 1 --limt 2", "did you mean '--limit'"),
        ("-gain 1 -zzz", "unknown option '-zzz'\n"),
        ("stray", "follows no option"),
        ("-gain 1 -2", "one value too many"),
        ("-gain", "takes 1 value"),
        ("-gain 1 -eye 1", "takes 2 values"),
        ("-gain 1 --eye=1,2,3", "takes 2 values"),
        ("-gain x", "needs a real number"),
        ("-gain 1 -count 2147483648", "needs an integer from"),
        ("-gain 1 -on maybe", "true or false"),
        ("-gain 1 -l -1", "needs an integer from 0"),
        ("-gain 1 --verbose=1", "takes 0 values"),
        ("-gain 1 --range 1 1", "two different"),
        ("-gain 1 -s 1", "--snapshot"),
    ],
)
def test_a_wrong_command_line_runs_nothing(work, words, message):
    inputs = "input real gain; input vec2 eye = [0, 0]; input int count = 0; input bool on = true;"
    result = work.interpret(program(inputs, 'print("ran");'), *words.split(), status=1)
    assert message in result.stderr and "usage: program -gain REAL [" in result.stderr
    assert result.stdout == "" and not made(work)


def test_help_lists_types_descriptions_and_defaults(work):
    inputs = """input vec2 eye ("where 100%s is") = [0.1, -2]; input string word = "hi"; input int k;
                input image(2)[] img = load_image("data/plane-f32.nrrd");"""
    source = program(inputs, "print(eye, word, k, size(img));")
    result = work.interpret(source, "-word", "other", "--help")
    assert result.stderr == "" and not made(work)
    for line in (
        r"-eye REAL REAL +where 100%s is \(vec2; default 0.1 -2\)",
        r'-word TEXT +\(string; default "hi"\)',
        r"-k INT +\(int; required\)",
        r"-img FILE +\(image\(2\)\[\]; default data/plane-f32.nrrd\)",
        r"-o, --output FILE .*y.nrrd",
    ):
        assert re.search(line, result.stdout), line
    brief = work.interpret(source, "-h")
    assert brief.stdout == "" and brief.stderr.startswith("usage:")


def test_an_input_with_no_components_takes_no_values(work):
    assert "[-none]" in work.interpret(program("input int[0] none = {};"), "--help").stdout


@pytest.mark.parametrize("declaration", ["const int x = 1 / 0;", "input int x = 1 % 0;"])
def test_a_constant_or_default_that_fails_says_where(work, declaration):
    source = program(declaration, "print(x);")
    for result in (work.interpret(source, status=1), work.run(work.build(source), status=1)):
        assert "program.diderot:2: error: division by zero" in result.stderr and not result.stdout


def test_a_sequence_of_elements_with_no_components_keeps_its_length(work):
    work.interpret(program(outputs="int[0] a = {}; output int[0][] x = {a, a};", count="2"))
    assert list(values(work.folder / "x-len.nrrd", "i")) == [0, 2, 2, 2]


def test_inputs_named_like_standard_options(work):
    inputs = "".join(f"input int {name} = 0;" for name in ("t", "n", "o", "s", "limit", "range"))
    source = program(inputs, "print(t, n, o, s, limit, range);")
    words = "--t 1 -n 2 -o 3 -s 4 -limit 5 -range 6 --limit 9 --output out.txt".split()
    result = work.interpret(source, *words)
    assert result.stdout == "123456" and made(work) == {"out.txt"}
    assert result.stderr.count("warning") == 1 and "set by --t" in result.stderr
    assert re.fullmatch(r"000000usr=\d+\.\d+\n", work.interpret(source, "-t").stdout)


def test_spelling_out_the_target_gives_n_to_the_workers(work):
    executable = work.build(program("input int n = 7;", "print(n);"), "--target=parallel")
    result = work.run(executable, "-n", "1", "-v")
    assert result.stdout == "7" and " 1 worker" in result.stderr and "set by --n" in result.stderr
    assert work.run(executable, "--n", "1").stdout == "1"


def test_a_comma_decimal_locale_changes_nothing(work):
    definition = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    work.write("comma.def", definition)
    work.write("ascii.map", f"<code_set_name> ANSI_X3.4-1968\nCHARMAP\n{characters}END CHARMAP\n")
    work.run("localedef", "-c", "-f", "./ascii.map", "-i", "./comma.def", "./comma", status=None)
    env = {"LOCPATH": str(work.folder), "LC_NUMERIC": "comma", "LC_ALL": "", "LANG": "C"}
    assert work.run("locale", "decimal_point", env=env).stdout == ",\n"
    source = program("input real x;", "print(x + 0.25);", "output real y = x;")
    assert work.interpret(source, "-x", "1.5", "-o", "y.txt", env=env).stdout == "1.75"
    assert (work.folder / "y.txt").read_text() == "1.5\n"


def test_a_sequence_from_standard_input(work):
    assert work.interpret(echo("vec2[] x"), "-x", "-", input="1 2\n3 4\n").stdout == "{[1,2],[3,4]}"
    both = work.interpret(program("input real[] a; input real[] b;"), "-a", "-", "-b", "-", status=1)
    assert "both read standard input" in both.stderr


def test_print_to_a_file_and_output_to_standard_output(work):
    result = work.interpret(program(body='print("text");'), "-print", "log", "-o", "-", "-t")
    assert (work.folder / "log").read_text() == "text" and made(work) == {"log"}
    assert result.stdout.startswith("NRRD") and result.stderr.startswith("usr=")


def test_names_of_several_outputs(work):
    source = program(outputs="output int a = i; output int[] b = {i, 7}; output int[] c = {};", count="2")
    result = work.interpret(source, "-o-a", "first.nrrd", "--output-b=second")
    assert made(work) == {"first.nrrd", "second-len.nrrd", "second-data.nrrd", "c-len.nrrd"}
    assert values(work.folder / "second-data.nrrd", "i") == [0, 7, 1, 7]
    assert "c-data.nrrd is not written" in result.stderr
    assert "did you mean '-o-a'" in work.interpret(source, "-o", "x", status=1).stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-o-a nowhere/a.nrrd", "nowhere/a.nrrd"),
        ("-o-a data", "Is a directory"),
        ("-print nowhere/log", "nowhere/log"),
        ("-o-a ./b.nrrd", "one file"),
        ("-print a.nrrd", "one file"),
        ("-o-a x.nhdr -o-b x.raw", "one file"),
        ("-o-a x.nhdr -o-b x.NHDR", "one file"),
        ("-o-a a.png", "a.png"),
        ("-o-c c.png", "is a sequence"),
        ("-s 1 -sp-b nowhere/b", "nowhere/b-0000.nrrd"),
        ("--like absent", "this program has none"),
    ],
)
def test_outputs_are_checked_before_the_run(work, words, message):
    source = program(body='print("ran");', outputs="output int a = i; output int b = i; output int[] c = {i};")
    result = work.interpret(source, *words.split(), flags=["--snapshot"], status=1)
    assert message in result.stderr and result.stdout == "" and not made(work)


def test_a_link_to_another_output_is_refused_before_either_exists(work):
    (work.folder / "link").symlink_to("b.nrrd")
    result = work.interpret(program(outputs="output int a = i; output int b = i;"), "-o-a", "link", status=1)
    assert "one file" in result.stderr and not (work.folder / "b.nrrd").exists()


def test_range_and_like_reach_the_writer(work):
    assert "12" in work.interpret(PICTURE, "-o", "auto.png").stderr
    work.interpret(PICTURE, "-o", "same.png", "--range", "0", "12")
    work.interpret(PICTURE, "-o", "dim.png", "--range", "-12", "24")
    auto, same, dim = ((work.folder / f"{name}.png").read_bytes() for name in ("auto", "same", "dim"))
    assert auto == same != dim

    header = "NRRD0004\ntype: float\ndimension: 2\nsizes: 3 2\nspace dimension: 2\nspace origin: (5,6)\n"
    work.write("like.nrrd", header + "space directions: (2,0) (0,3)\nencoding: ascii\n\n1 2 3 4 5 6\n")
    work.interpret(PICTURE, "-img", "like.nrrd", "--like", "img")
    assert b"space origin: (5,6)" in (work.folder / "y.nrrd").read_bytes()
    assert "this program has img" in work.interpret(PICTURE, "--like", "like.nrrd", status=1).stderr


@pytest.mark.parametrize(
    ("words", "steps"), [("-s 0", []), ("-s 2", [0, 2, 4, 5]), ("-s 5", [0, 5]), ("-s 2 -l 3", [0, 2, 3])]
)
def test_snapshots(work, words, steps):
    source = program(body="y += 1;", outputs="output int y = 0;", count="2", stop="if (y > 4 * i) stabilize;")
    work.interpret(source, "-sp", "at", *words.split(), flags=["--snapshot"])
    assert made(work) == {"y.nrrd"} | {f"at-{step:04}.nrrd" for step in steps}
    for step in steps:
        assert values(work.folder / f"at-{step:04}.nrrd", "i") == [min(step, 1), step]


def test_no_strands_to_write(work):
    old = work.write("y.nrrd", "old")
    result = work.interpret(program(stop="if (y < 0) stabilize;"), "-l", "3", status=1)
    assert result.stderr == "Error: no stable strands at termination, so no output\n"
    dying = program(stop="die;").replace("create_array", "create_collection")
    assert "no strand is alive" in work.interpret(dying, "-s", "1", flags=["--snapshot"], status=1).stderr
    assert old.read_text() == "old"


@pytest.mark.parametrize(
    ("redirection", "cause"), [("> /dev/full", "No space left"), (">&-", "Bad file"), ("| true", "Broken pipe")]
)
def test_lost_text_fails_the_run(work, redirection, cause):
    words = command(work, program(body='print("a line of text\\n");', count="100000"))
    result = work.run("bash", "-c", f'set -o pipefail; "$@" {redirection}', "-", *words, status=1)
    assert cause in result.stderr and not made(work)


def test_a_write_that_fails_keeps_every_old_file(work):
    old = [work.write(name, "old") for name in ("a.nrrd", "b.nrrd")]
    source = program(outputs="output bool a = true; output mat4 b = identity[4];", count="1000")
    result = work.run("bash", "-c", 'ulimit -f 8; exec "$@"', "-", *command(work, source), status=1)
    assert "b.nrrd" in result.stderr and "too large" in result.stderr
    assert made(work) == {"a.nrrd", "b.nrrd"} and [path.read_text() for path in old] == ["old", "old"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_keeps_the_old_file(work, number):
    old = work.write("y.nrrd", "old")
    with subprocess.Popen(
        command(work, ENDLESS),
        cwd=work.folder,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == b"begun\n"
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
    assert made(work) == {"y.nrrd"} and old.read_text() == "old"


def test_a_long_run_shows_progress_on_a_terminal(work):
    ours, theirs = pty.openpty()
    words = ["timeout", "60", *command(work, ENDLESS)]
    with subprocess.Popen(words, cwd=work.folder, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 4096)
        process.terminate()
    os.close(ours)
    assert re.match(rb"\r\[\.+\] +0%, \d+ s", shown)


def test_an_illegal_instruction_is_blamed_on_the_cpu(work):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(work, ENDLESS), cwd=work.folder, **pipes) as process:
        assert process.stdout.readline() == b"begun\n"
        process.send_signal(signal.SIGILL)
        assert b"--march" in process.communicate(timeout=60)[1] and process.returncode == 1
