"""Long programs, whose functions are cut into pieces and whose C is compiled in parts side by side."""

import os
import re

import numpy as np
import pytest
from conftest import needs
from test_driver import QUICKLY, fake_compiler

TWO_CORES = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="this machine has one core")


def stirring(first):
    """Statements that take long to compile, and are exact on every target."""
    return " ".join(f"x = |x*0.{5 + k % 4} - {1 + k % 7}| + p[0]*{k};" for k in range(first, first + 200))


# Each long block needs something else of its caller: grids and a block map, a quotient that a sum
# finds for itself, a loop's variables, a string and a sequence.
LONG = f"""#version 2.0
input real scale = 3;
input int turns = 2;
field#1(2)[] F = ctmr ⊛ clamp(load_image("data/hills.nrrd"));
strand S(int i) {{
    vec2 p = [i, 2] / 16;
    output real x = i;
    output real probed = 0;
    int[] seen = {{}};
    update {{
        real ratio = x / scale;
        if (i % 2 == 0) {{
            {stirring(2)}
            x += 1 / (1 + ratio);
            if (F(p) > 0.25) probed += F(p + [0.125, 0]);
            if (i % 3 == 0) {{ {stirring(300)} seen = seen @ i; probed += F(-p); }}
        }} else {{
            foreach (int k in 1..turns + i % 3) {{ {stirring(600)} x += k; }}
            if (i == 5) print("five ", length(seen), "\\n");
        }}
        x += ratio + length(seen);
        p += [1, 0];
        if (p[0] > 3) stabilize;
    }}
}}
create_array {{ S(i) | i in 0..36 }}
"""


OUTPUTS = ["-o-x", "x.txt", "-o-probed", "probed.txt"]


def answers(work):
    return [np.loadtxt(work.folder / f"{name}.txt") for name in ("x", "probed")]


def compiles(result):
    return [line for line in result.stderr.splitlines() if line.endswith(" -c")]


@pytest.mark.parametrize("cc", ["cc", pytest.param("clang", marks=needs("clang"))])
def test_pieces_give_the_interpreters_answers(work, cc):
    printed = work.interpret(LONG, *OUTPUTS).stdout
    x, probed = answers(work)
    work.diderotc("--exec", "--emit-c", "program.diderot", env={"CC": cc})
    pieces = re.findall(r"^static [^\n]* piece\d+\(.*?^}", (work.folder / "program.c").read_text(), re.M | re.S)
    assert len(pieces) == 3 and any(re.search(r"^ +piece\d+\(", piece, re.M) for piece in pieces)
    assert work.run("./program", *OUTPUTS).stdout == printed != ""
    assert np.array_equal(answers(work)[0], x)
    assert np.allclose(answers(work)[1], probed, atol=1e-5) and probed.any()


@TWO_CORES
@pytest.mark.unsanitizable
def test_a_library_in_parts_shows_only_its_own_names(work):
    work.write("long.diderot", LONG)
    env = {**QUICKLY, "DIDEROT_DCM2NIIX": "/a/converter"}  # which only one part may define
    assert len(compiles(work.diderotc("--verbose", "long.diderot", env=env))) > 1
    for listing in (["-D", "long.so"], ["-g", "long.o"]):
        names = work.run("nm", "--defined-only", "-j", *listing).stdout.split()
        assert "Diderot_run" in names and all(name.startswith("Diderot_") for name in names)


def test_one_core_gets_one_part_and_shares_the_cache(work):
    work.write("long.diderot", LONG)
    command = [work.compiler, "--verbose", "--run", "long.diderot"]
    alone = work.run("taskset", "-c", min(os.sched_getaffinity(0)), *command, env=QUICKLY)
    assert len(alone.stderr.splitlines()) == 1 and not compiles(alone)
    assert work.run(*command, env=QUICKLY).stderr == ""


@TWO_CORES
def test_parts_run_side_by_side_and_any_may_fail(work):
    work.write("long.diderot", LONG)
    (work.folder / "tmp").mkdir()
    waiting = """case "$*" in *program1.c*) touch second; exit 1;; esac
        until [ -e second ]; do sleep 0.01; done; sleep 0.1; touch others"""
    env = {**fake_compiler(work, waiting), "TMPDIR": str(work.folder / "tmp")}
    assert work.diderotc("--exec", "long.diderot", env=env, status=1).stderr.count("'fakecc' failed") == 1
    assert (work.folder / "others").exists() and not any((work.folder / "tmp").iterdir())
