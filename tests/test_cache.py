"""The cache behind --run: when it builds again, and when it must not."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

SOURCE = """#version 2.0
const int base = 40;
input int extra = 2;
strand S (int i) { output int y = 0; update { print(base + extra); stabilize; } }
create_array { S(i) | i in 0..0 }
"""
PROBE = """#version 2.0
input image(1)[] img = load_image("default.nrrd");
field#0(1)[] F = tent ⊛ img;
strand S (int i) { output real y = 0; update { print(F(0.5 + i)); stabilize; } }
create_array { S(i) | i in 0..0 }
"""
SIZED = """#version 2.1
const int N;
input image(1)[N] img;
output int size = N;
initialize { print(N); }
"""


class Runner:
    """Runs p.diderot with a C compiler that counts its calls."""

    def __init__(self, work):
        self.work = work
        self.cache = work.folder / "cache" / "diderot"
        self.log = work.write("calls", "")
        self.compiler = work.write("counting-cc", f"#!/bin/sh\necho >> '{self.log}'\nexec cc \"$@\" -O0\n")
        self.compiler.chmod(0o755)
        work.env["CC"] = "./counting-cc"
        work.write("p.diderot", SOURCE)

    def __call__(self, *words, flags=(), **options):
        """Gives what was printed, and whether the C compiler ran."""
        before = self.log.stat().st_size
        self.result = self.work.diderotc(*flags, "--run", "p.diderot", *words, **options)
        return self.result.stdout, self.log.stat().st_size > before

    def earn_a_build(self):
        """As if the program had run for three seconds."""
        for meter in self.cache.glob("*.meter"):
            meter.write_bytes(bytes(300))

    def image(self, name, kind, *samples):
        header = f"NRRD0001\ntype: {kind}\ndimension: 1\nsizes: {len(samples)}\nencoding: ascii\n\n"
        self.work.write(name, header + " ".join(map(str, samples)) + "\n")


@pytest.fixture
def run(work):
    return Runner(work)


def test_only_the_first_run_builds(run, work):
    assert run() == ("42", True)
    assert run("-extra", "3") == ("43", False)
    work.write("p.diderot", SOURCE + "// the same C\n")
    assert run() == ("42", False)
    assert {path.name for path in work.folder.iterdir()} == {
        "cache", "calls", "counting-cc", "data", "p.diderot", "y.nrrd"
    }  # fmt: skip
    assert run("-unknown", status=1) == ("", False) and "usage: p " in run.result.stderr


def test_nothing_stale_is_served(run, work):
    assert run() == ("42", True)
    assert run(flags=["--Cbase=1"]) == ("3", True)
    assert run("-extra", "5000000000", flags=["--long-int"]) == ("5000000040", True)
    assert run(env={"CFLAGS": "-DOTHER"}) == ("42", True)
    assert run() == ("42", False)

    source = work.folder / "p.diderot"
    times = source.stat()
    source.write_text(SOURCE.replace("40", "50"))
    os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert run() == ("52", True)

    run.compiler.write_text(run.compiler.read_text() + "# a new version\n")
    assert run() == ("52", True)


def test_builds_follow_the_sample_type(run, work):
    work.write("p.diderot", PROBE)
    run.image("default.nrrd", "uchar", 2, 4)
    assert run() == ("3", True)
    run.image("default.nrrd", "uchar", 6, 8, 9)
    assert run() == ("7", False)
    run.image("default.nrrd", "short", -300, -100)
    assert run() == ("-200", False)
    run.earn_a_build()
    assert run() == ("-200", True)

    run.image("bytes.nrrd", "uchar", 10, 20)
    run.image("doubles.nrrd", "double", 0.25, 0.75)
    run.image("more-bytes.nrrd", "uchar", 30, 40, 50)
    assert run("-img", "bytes.nrrd") == ("15", False)
    assert run("-img", "more-bytes.nrrd") == ("35", False)
    assert run("--img=doubles.nrrd") == ("0.5", False)
    assert run("--img=doubles.nrrd", flags=["--guess=img=double"]) == ("0.5", True)
    run.image("floats.nrrd", "float", 1, 2)
    assert run("-img", "floats.nrrd", flags=["--emit-c"]) == ("1.5", True)
    run.earn_a_build()
    assert run() == ("-200", False)


def test_only_a_build_of_the_same_meaning_is_borrowed(run, work):
    work.write("p.diderot", PROBE.replace("2.0", "2.1\nimport scales;").replace("print(", "print(scale * "))
    for scale, kind in ((2, "uchar"), (3, "short")):
        work.write("scales.diderot", f"#version 2.1\nconst real scale = {scale};\n")
        run.image("default.nrrd", kind, 2, 4)
        assert run() == (str(3 * scale), True)

    work.write("p.diderot", SIZED)
    for size in (2, 3):
        header = f"NRRD0001\ntype: uchar\ndimension: 2\nsizes: {size} 1\nkinds: vector domain\nencoding: ascii\n\n"
        work.write("sized.nrrd", header + "1 " * size)
        assert run("-img", "sized.nrrd") == (str(size), True)


def test_runs_are_metered(run, work):
    work.write("p.diderot", PROBE.replace("print(F(0.5 + i));", 'print(F(0.5 + i), "' + "." * 99 + '");').replace("0..0", "0..9999"))
    run.image("default.nrrd", "uchar", 2, 4)
    run()
    (meter,) = run.cache.glob("*.meter")
    meter.write_bytes(b"")
    command = [work.compiler, "--run", "p.diderot"]
    with subprocess.Popen(command, cwd=work.folder, env=work.env, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)  # it cannot end until the rest is read
        time.sleep(0.3)
        process.stdout.read()
    assert process.returncode == 0 and meter.stat().st_size >= 30


def test_warnings_are_repeated_and_errors_are_not_kept(run, work):
    assert run(flags=["--Cabsent=1"]) == ("42", True)
    warning = run.result.stderr
    assert "absent" in warning
    assert run(flags=["--Cabsent=1"]) == ("42", False) and run.result.stderr == warning
    work.write("p.diderot", SOURCE.replace("base +", "bass +"))
    for _ in range(2):
        assert run(status=1) == ("", False) and "p.diderot:4:" in run.result.stderr


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def make_a_pipe(path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize("damage", [flip_a_byte, make_a_pipe, lambda path: path.write_bytes(b"")])
def test_damaged_entries_are_replaced(run, damage):
    run()
    for entry in list(run.cache.iterdir()):
        damage(entry)
    assert run() == ("42", True)
    assert run() == ("42", False)


def test_runs_at_once_do_no_harm(run, work):
    def one(i):
        return work.diderotc("--run", "p.diderot", "-extra", i, "-o", f"{i}.nrrd").stdout

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(one, range(3))) == ["40", "41", "42"]
    assert run() == ("42", False) and len(list(run.cache.iterdir())) == 2


def test_the_cache_is_private_and_bounded(run):
    run.cache.mkdir(parents=True)
    run.cache.chmod(0o777)
    for age in range(4):
        with open(run.cache / f"old{age}", "wb") as entry:
            entry.truncate(100 << 20)
        os.utime(entry.name, (1000 - age, 1000 - age))
    assert run() == ("42", True)
    assert {path.name for path in run.cache.glob("old*")} == {"old0", "old1"}
    ours = [path for path in run.cache.iterdir() if not path.name.startswith("old")]
    assert ours and all(path.stat().st_mode & 0o077 == 0 for path in [run.cache, *ours])


def test_without_a_usable_cache_it_still_runs(run, work):
    work.write("cache", "a file, where a folder is needed")
    assert run() == ("42", True)
    assert run(env={"XDG_CACHE_HOME": "", "HOME": str(work.folder / "home")}) == ("42", True)
    assert len(list((work.folder / "home/.cache/diderot").iterdir())) == 2
