"""Small programs with the text that they must print, for the tables of other test files.

A case runs in the interpreter, and also compiled if it says so. With DIDEROT_TEST_FLAGS set, even to
nothing, every case is compiled as well, with those flags.
"""

import os
import re
import shlex
from dataclasses import dataclass
from typing import Any

import pytest

NUMBER = re.compile(r"(-?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf|nan))")
EXTRA_FLAGS = os.environ.get("DIDEROT_TEST_FLAGS")


@dataclass
class Case:
    source: str
    printed: str  # numbers are compared within `tolerance`, and runs of white space are alike
    arguments: str = ""
    flags: str = "--double"
    tolerance: float = 1e-9
    status: int = 0
    message: str = ""  # a pattern for standard error
    compiled: bool = False


def program(update: str, top: str = "", strands: int = 1) -> str:
    """Each strand, numbered `i` from 0, runs the statements once."""
    return f"""#version 2.0
{top}
strand S (int i) {{
    output int done = 0;
    update {{
{update}
        stabilize;
    }}
}}
create_array {{ S(i) | i in 0..{strands - 1} }}
"""


def show(*expressions: str) -> str:
    """Statements that print the expressions, a line each."""
    return "\n".join(f'print({expression}, "\\n");' for expression in expressions)


def runs(cases: dict[str, Case]) -> pytest.MarkDecorator:
    """Parametrize a test by `case` and `compiled`."""
    rows = [pytest.param(case, False, id=name) for name, case in cases.items()]
    for name, case in cases.items():
        if case.compiled or EXTRA_FLAGS is not None:
            rows.append(pytest.param(case, True, id=f"{name}-compiled"))
    return pytest.mark.parametrize("case, compiled", rows)


def split_numbers(text: str) -> tuple[list[str], list[float]]:
    pieces = NUMBER.split(" ".join(text.split()))
    return pieces[0::2], [float(number) for number in pieces[1::2]]


def check(work: Any, case: Case, compiled: bool) -> None:
    arguments, flags = shlex.split(case.arguments), shlex.split(case.flags)
    if compiled:
        executable = work.build(case.source, *flags, *shlex.split(EXTRA_FLAGS or ""))
        result = work.run(executable, *arguments, status=case.status)
    else:
        result = work.interpret(case.source, *arguments, flags=flags, status=case.status)
    words, numbers = split_numbers(result.stdout)
    right_words, right_numbers = split_numbers(case.printed)
    assert words == right_words, result.stdout
    close = pytest.approx(right_numbers, rel=case.tolerance, abs=case.tolerance, nan_ok=True)
    assert numbers == close, result.stdout
    assert re.search(case.message, result.stderr), result.stderr
