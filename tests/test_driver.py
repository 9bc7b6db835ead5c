"""diderotc's own command line, the C compiler's, and what a build leaves behind."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

HELLO = """#version 2.0
const int base = 40;
input int extra = 2;
strand S (int i) {
    output real y = 0.1;
    update { print(base + extra, " ", y, "\\n"); stabilize; }
}
create_array { S(i) | i in 0..0 }
"""
GREETING = "42 0.100000001\n"
QUICKLY = {"CFLAGS": "-O0"}


@pytest.fixture
def hello(work):
    work.write("hello.diderot", HELLO)
    (work.folder / "tmp").mkdir()
    work.env["TMPDIR"] = str(work.folder / "tmp")
    return work


def fake_compiler(work, body):
    path = work.write("tools/fake cc", f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    (path.parent / "fakecc").symlink_to(path)
    return {"CC": "fakecc", "PATH": f"{path.parent}:{os.environ['PATH']}"}


def files_in(work):
    return {str(path.relative_to(work.folder)) for path in work.folder.rglob("*") if path.is_file()}


def test_version_is_what_scripts_look_for(work):
    line = work.diderotc("--version").stdout
    assert re.fullmatch(r"diderotc \S+ \(Diderot 1\.0 and 2\.0, vis15-compatible\)\n", line)
    assert work.diderotc("--about").stdout.startswith(line)


@pytest.mark.parametrize("words", [[], ["-h"], ["--help"], ["-H"]])
def test_usage_goes_to_standard_error(work, words):
    result = work.diderotc(*words)
    assert result.stdout == "" and result.stderr.startswith("usage: diderotc")
    assert ("--force-bsp" in result.stderr) == (words == ["-H"])


def test_every_option_is_documented(work):
    listed = work.diderotc("-H").stderr.split("Accepted and ignored")[0]
    options = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", listed))
    assert len(options) > 20
    for page in ("driver/diderotc.1", "docs/compiler.md"):
        text = (work.root / page).read_text().replace("\\-", "-")
        assert {option for option in options if option not in text} == set(), page


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--exce hello.diderot", "did you mean '--exec'"),
        ("-exec hello.diderot", "did you mean '--exec'"),
        ("--frobnicate hello.diderot", "unknown option '--frobnicate'"),
        ("hello.diderot -img scan.nii", "go after --run FILE"),
        ("--exec", "no source file"),
        ("--exec hello.diderot other.diderot", "one source file"),
        ("--exec hello.c", "must end in .diderot or .ddro"),
        ("--exec absent.diderot", "absent.diderot"),
        ("hello.diderot --target", "'--target' needs a value"),
        ("--exec --target=cuda hello.diderot", "no target 'cuda'"),
        ("--exec --target debugger hello.diderot", "no target 'debugger'"),
        ("--exec --target=interpreter hello.diderot", "needs --run"),
        ("--exec --json hello.diderot", "--json is for a library"),
        ("--exec --static hello.diderot", "--static is for a library"),
        ("--namespace diderot hello.diderot", "C identifier"),
        ("--namespace 3d hello.diderot", "C identifier"),
        ("--exec --Cbase hello.diderot", "--CNAME=VALUE"),
        ("--check --disable=dead,snik hello.diderot", "did you mean 'sink'"),
        ("--check --dump= hello.diderot", "no pass ''"),
        ("-o x.png --run hello.diderot", "after 'hello.diderot'"),
        ("--exec -o hello.diderot hello.diderot", "destroy the source"),
        ("--exec -o nowhere/x hello.diderot", "nowhere/x"),
        ("--exec -o tmp hello.diderot", "Is a directory"),
    ],
)
def test_a_wrong_command_line_is_explained(hello, words, message):
    assert message in hello.diderotc(*words.split(), status=1).stderr
    assert files_in(hello) == {"hello.diderot"}
    assert (hello.folder / "hello.diderot").read_text() == HELLO


def test_chicago_options_are_accepted(hello):
    words = "--scalar --no-space-partition --log --stats --DX --DY=1 --dump-all --check-mid --disable-high-vn"
    assert hello.interpret(HELLO, flags=words.split()).stdout == GREETING


def test_options_reach_the_program(hello):
    flags = ["--double", "--long-int", "--Cbase=1", "--Cbase=5000000000"]
    assert hello.interpret(HELLO, "-extra", "3", flags=flags).stdout == "5000000003 0.10000000000000001\n"


def test_check_builds_nothing_and_needs_no_c_compiler(hello):
    result = hello.diderotc("--exec", "--check", "hello.diderot", "--Cbase=1", env={"CC": "absent-cc"})
    assert (result.stdout, result.stderr) == ("", "")
    assert files_in(hello) == {"hello.diderot"}


def test_each_pass_can_be_dumped_and_each_optimisation_disabled(hello):
    names = [line.split()[0] for line in hello.diderotc("--list-passes").stdout.splitlines()]
    assert (names[0], names[-4:]) == ("lower", ["probes", "overwrite", "sweep", "release"])

    def dumped(*flags):
        text = hello.diderotc("--check", *flags, "hello.diderot").stdout
        return set(re.findall(r"^// after (\S+)$", text, re.MULTILINE))

    assert dumped("--dump=all") == set(names)
    assert dumped("--dump=lower,sink", "--dump", "dead") == {"lower", "sink", "dead"}
    assert dumped("--dump=all", "--disable=dead,hoist") == set(names) - {"dead", "hoist"}
    assert dumped("--dump=all", "--disable=all") == {"lower", "lookups", "outline", "probes"}
    assert dumped("--dump=all", "--target=interpreter") == set(names) - {"patches", "probes"}
    assert "cannot be disabled" in hello.diderotc("--check", "--disable=probes", "hello.diderot").stderr


def test_explain_is_sorted_under_headings_without_repeats(work):
    case = work.root / "tests/conformance/cases/staging/actor-and-load.diderot"
    shutil.copy(case, work.folder / "p.diderot")
    sections = work.diderotc("--check", "--explain", "p.diderot").stdout.split("\n\n")
    assert len(sections) > 1
    for section in sections:
        heading, *remarks = section.splitlines()
        lines = [int(re.match(r"  p\.diderot:(\d+): ", remark)[1]) for remark in remarks]
        assert heading.endswith(":") and lines == sorted(lines) and len(set(remarks)) == len(remarks)


def test_executable_goes_beside_the_source_in_an_odd_folder(hello):
    folder = "-é 'a\" $b;%s*"
    hello.write(f"{folder}/p q.ddro", HELLO)
    hello.diderotc("--exec", "--emit-c", "--", f"{folder}/p q.ddro", env=QUICKLY)
    assert files_in(hello) == {"hello.diderot", *(f"{folder}/p q{end}" for end in ("", ".c", ".ddro"))}
    assert hello.run(f"./{folder}/p q").stdout == GREETING


def test_cc_and_cflags_are_words_that_no_shell_sees(hello):
    env = fake_compiler(hello, 'printf "%s\\n" "$@" > words; exit 3')
    env |= {"CC": "fakecc  first", "CFLAGS": "-DA=$(touch${IFS}ran)\t-O3"}
    result = hello.diderotc("--exec", "--march=x86-64-v2", "-g", "hello.diderot", env=env, status=1)
    assert "the C compiler 'fakecc' failed" in result.stderr
    words = (hello.folder / "words").read_text().splitlines()
    assert words[0] == "first" and words.index("-O2") < words.index("-O3")
    assert {"-DA=$(touch${IFS}ran)", "-march=x86-64-v2", "-g"} <= set(words)
    assert not (hello.folder / "ran").exists()


def test_a_missing_c_compiler_is_named(hello):
    message = hello.diderotc("--exec", "hello.diderot", env={"CC": "absent-cc"}, status=1).stderr
    assert "'absent-cc'" in message and "--target=interpreter" in message


def test_a_failed_build_keeps_the_old_executable(hello):
    old = hello.write("hello", "old")
    env = fake_compiler(hello, 'while [ "$1" != -o ]; do shift; done; echo half > "$2"; exit 1')
    before = files_in(hello)
    hello.diderotc("--exec", "hello.diderot", env=env, status=1)
    assert old.read_text() == "old" and files_in(hello) == before


def test_an_interrupted_build_leaves_nothing(hello):
    env = fake_compiler(hello, ": > started; exec sleep 100")
    before = files_in(hello)
    command = [hello.compiler, "--exec", "hello.diderot"]
    with subprocess.Popen(command, cwd=hello.folder, env=hello.env | env) as compiler:
        while not (hello.folder / "started").exists() and compiler.poll() is None:
            time.sleep(0.01)
        compiler.terminate()
        assert compiler.wait(timeout=60) == -signal.SIGTERM
    assert files_in(hello) == before | {"started"} and not list((hello.folder / "tmp").iterdir())


def test_a_full_standard_output_is_an_error(hello):
    result = hello.run("sh", "-c", '"$0" --check --dump=all hello.diderot > /dev/full', hello.compiler, status=1)
    assert "standard output" in result.stderr


def test_deep_nesting_does_not_depend_on_the_stack_limit(hello):
    hello.write("deep.diderot", HELLO.replace("base + extra", "(1 + " * 400 + "extra" + ")" * 400))
    script = 'ulimit -s 128; exec "$0" --target=interpreter --run deep.diderot'
    assert hello.run("sh", "-c", script, hello.compiler).stdout.startswith("402 ")


def test_an_installation_can_be_moved_and_removed(hello):
    build, stage, moved = Path(hello.compiler).parent, hello.folder / "stage", hello.folder / "mo ved é"
    if not (build / "Makefile").exists():
        pytest.skip("this compiler is not in a build folder")
    make = ["make", "-s", "-C", build, f"DESTDIR={stage}"]
    hello.run(*make, "install", env={"MAKEFLAGS": ""}, timeout=600)
    names = {path.name for path in stage.rglob("*")}
    assert {"diderot.pc", "diderotc.1", "completions", "compiler.md", "libdiderot.a"} <= names
    shutil.copytree(stage, moved)
    hello.run(*make, "uninstall", env={"MAKEFLAGS": ""})
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []

    (hello.folder / "link").symlink_to(next(moved.glob("**/bin/diderotc")))
    result = hello.run("./link", "--verbose", "--run", "hello.diderot", env=QUICKLY)
    assert result.stdout == GREETING and f"-I{moved}" in result.stderr

    hello.write("p.diderot", "#version 2.1\nimport diffusion;\noutput real x = md(1);")
    assert "`md`" in hello.run("./link", "--check", "p.diderot", status=1).stderr
    next(moved.rglob("library/diffusion.diderot")).write_text("#version 2.1\nfunction real md(real x) = x;")
    hello.run("./link", "--check", "p.diderot")

    # The cache notices a new runtime: --verbose shows the C compiler only if it runs.
    assert hello.run("./link", "--verbose", "--run", "hello.diderot", env=QUICKLY).stderr == ""
    for changed in ("libdiderot.a", "program.h"):
        next(moved.rglob(changed)).touch()
        assert "-march" in hello.run("./link", "--verbose", "--run", "hello.diderot", env=QUICKLY).stderr

    next(moved.rglob("libdiderot.a")).unlink()
    assert "runtime is missing" in hello.run("./link", "--run", "hello.diderot", status=1).stderr


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("--ex", {"--exec", "--explain"}),
        ("--target = s", {"sequential"}),
        ("--disable si", {"simplify", "sink"}),
        ("--exec he", {"hello.diderot"}),
        ("--run hello.diderot -e", {"-extra"}),
    ],
)
def test_bash_completion(hello, line, wanted):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _diderotc "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    result = hello.run("bash", "-c", script, hello.root / "driver/completion/diderotc", hello.compiler, *line.split())
    assert set(result.stdout.split()) == wanted
