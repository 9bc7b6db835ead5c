"""Source files as editors, word processors and web pages leave them."""

import pytest

PROGRAM = """#version 2.0
// Größe: ∇ in a comment
strand S(int i) {
\toutput real v = 2;
\tupdate { v = v - 1; print("é", v); stabilize; }
}
create_array { S(i) | i in 0..0 }
"""


def refusal(work, content):
    work.write("p.diderot", content)
    return work.diderotc("--check", "p.diderot", status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PROGRAM,
        PROGRAM.replace("\n", "\r\n"),
        PROGRAM.replace("\n", "\r"),
        PROGRAM.rstrip() + " // no final newline",
        PROGRAM.replace("2.0", "\t2").replace("\t", "\f\v"),
    ],
    ids=["byte-order mark", "CRLF", "CR", "unterminated", "odd spaces"],
)
def test_saved_forms_mean_the_same(work, text):
    result = work.interpret(text)
    assert (result.stdout, result.stderr) == ("é1", "")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_and_columns_ignore_the_form(work, ending):
    text = "\ufeff" + PROGRAM.replace("v - 1", "v - w").replace("\n", ending)
    assert refusal(work, text).startswith("p.diderot:5:19: error:")


def test_no_version_line_draws_no_warning(work):
    source = "strand S(int i) { output int v = i; update { stabilize; } }\n"
    work.write("my scans é/p.diderot", source + "initially [ S(i) | i in 0..1 ];")
    assert work.diderotc("--check", "my scans é/p.diderot").stderr == ""


@pytest.mark.parametrize(
    ("typed", "pasted", "named", "cure"),
    [
        ("v - 1", "v \u2212 1", "U+2212", "`-`"),
        ("v - 1", "v \u2013 1", "dash", "`-`"),
        ("v - 1", "[v,1]\u00b7[1,v]", "middle dot", "`•`"),
        ("v - 1", "v \u2217 1", "asterisk", "`*`"),
        ("v - 1", "v\u00b2", "superscript", "`^2`"),
        ("v - 1", "\u00b5", "micro sign", "`μ`"),
        ("v - 1", "v\u00a0- 1", "no-break space", "ordinary space"),
        ("v - 1", "v\u200b - 1", "U+200B", "delete it"),
        ('"é"', "\u201cé, $\u201d", "curly quote", '`"`'),
    ],
)
def test_look_alikes_are_named_once_with_the_cure(work, typed, pasted, named, cure):
    messages = refusal(work, PROGRAM.replace(typed, pasted))
    assert messages.startswith("p.diderot:5:")
    assert messages.count("error:") == 1
    assert named in messages
    assert cure in messages.splitlines()[-1]


def test_look_alikes_pass_in_strings_and_comments(work):
    text = "\u2212\u201c\u00a0"
    assert work.interpret(PROGRAM.replace("é", text).replace("∇", text)).stdout == text + "1"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (PROGRAM.encode("latin-1", "replace"), "2:6: error: the file is not UTF-8"),
        (PROGRAM.encode()[:26], "not UTF-8"),
        (PROGRAM.encode("utf-16"), "UTF-16"),
        (PROGRAM.encode("utf-16-le"), "UTF-16"),
        (PROGRAM.encode("utf-16-be"), "UTF-16"),
        (PROGRAM.encode() + b"\0", "NUL byte"),
        (b" " * (5 << 20), "limit of 4 MiB"),
    ],
    ids=["Latin-1", "cut short", "UTF-16", "UTF-16LE", "UTF-16BE", "binary", "huge"],
)
def test_other_contents_are_named(work, content, words):
    assert words in refusal(work, content)


def test_control_characters_are_not_echoed(work):
    assert "\x1b" not in refusal(work, PROGRAM.replace("v - 1", "v /* \x1b[2J */ \x1b - 1"))


def test_unreadable_files(work):
    (work.folder / "folder.diderot").mkdir()
    for name, cause in [("absent.diderot", "No such file"), ("folder.diderot", "Is a directory")]:
        messages = work.diderotc("--check", name, status=1).stderr
        assert name in messages
        assert cause in messages
