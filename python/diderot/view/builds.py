"""From the source to a session. All of this blocks, so the viewer calls it on a thread."""

import os
import subprocess
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from .._compiler import find_compiler
from .._program import Program, compile
from .._session import Session
from .._sizes import parse_sizes
from .options import Given, Invocation, OptionError, Words, parse_program_words, run_command, words_of

T = TypeVar("T")


@dataclass(frozen=True)
class Build:
    invocation: Invocation
    program: Program
    session: Session
    given: Given
    defaults: dict[str, Words]

    @property
    def start(self) -> dict[str, Words]:
        """The values before the page changes any."""
        return self.defaults | self.given.values

    def command(self, values: Mapping[str, Words]) -> Words:
        unusual = {name: words for name, words in values.items() if words != self.defaults.get(name)}
        return run_command(self.invocation, self.given, unusual)


def with_warnings(job: Callable[[], T]) -> tuple[T, list[str]]:
    """Warnings are the whole process's, so only one job may run at a time."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = job()
    return result, list(dict.fromkeys(str(warning.message) for warning in caught))


def _ask_compiler(invocation: Invocation, question: str, *words: str) -> bytes:
    """If it fails, the build will say why."""
    command = [*find_compiler(), *invocation.compiler_words, question, invocation.path, *words]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout


def module_paths(invocation: Invocation) -> list[str]:
    return [os.fsdecode(line) for line in _ask_compiler(invocation, "--imports").splitlines()]


def _size_options(invocation: Invocation) -> Words:
    sizes = parse_sizes(_ask_compiler(invocation, "--sizes", *invocation.program_words))
    for size in sizes:
        if not size.value:
            raise OptionError(f"the size {size.name} comes from the input {size.input}, which needs an image's file")
    return [f"--C{size.name}={size.value}" for size in sizes]


def build(invocation: Invocation, last: Build | None) -> Build:
    options = [*invocation.compiler_words, *_size_options(invocation), *(last.program.guesses if last else ())]
    program = compile(invocation.path, options=options)
    given = parse_program_words(invocation, program.inputs)
    if given.settings:
        try:
            program = compile(invocation.path, options=options, **given.settings)
        except ValueError as error:
            raise OptionError(error) from error
    defaults = {name: words_of(value) for name, value in program.defaults.items()}
    return Build(invocation, program, program.session(**given.files), given, defaults)
