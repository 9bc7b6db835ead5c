"""The command line, as it is read and as it is given back. A program's options are those of docs/running.md."""

import difflib
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._errors import Error
from .._values import Variable, items_of

USAGE = """usage: diderot view [COMPILER OPTION]... FILE.diderot [PROGRAM OPTION]...

Shows the program in the browser, and builds it again when it is saved. The options are those
that `diderotc --run` takes before and after FILE, and anywhere among them:

  --port N       listen on this port of 127.0.0.1; the default is any free one
  --no-browser   only print the address
"""

# Values are kept as the words that spell them, which JSON and the page's numbers could not all hold.
Words = list[str]

_TRUE, _FALSE = "true t yes y yea on 1".split(), "false f no n nope off 0".split()
_PI = {"pi": math.pi, "+pi": math.pi, "-pi": -math.pi}

# The standard options that change what is shown, with the keywords of `compile` for them.
_SETTINGS = {
    "-l": "limit",
    "--limit": "limit",
    "-n": "workers",
    "--nworkers": "workers",
    "--max-turns": "max_turns",
    "--space": "space",
    "--world-space": "space",
    "--like": "like",
    "--device": "device",
}
_LONG_NAMES = "range like limit nworkers device output snapshot verbose timing help".split()
_OUTPUT = re.compile(r"(-o|--output(?!-type))(-.+)?")
_OTHERS_WITH_A_VALUE = re.compile(r"(--type|--output-type|-sp|--snapshot-prefix)(-.+)?|-s|--snapshot|-print")
_VALUE_COUNTS = {"--range": 2, "-v": 0, "--verbose": 0, "-t": 0, "--timing": 0} | dict.fromkeys(_SETTINGS, 1)


class OptionError(Error):
    """The command line, or a value from the page, does not suit the program."""


@dataclass(frozen=True)
class Invocation:
    compiler_words: Words
    path: str
    program_words: Words
    port: int
    opens_browser: bool

    def spellings(self, name: str) -> Words:
        """Those of an input's option that no standard option takes from it."""
        taken = {"h", "l", "v", "t", "print"}
        taken |= {"s"} if "--snapshot" in self.compiler_words else set()
        taken |= {"n"} if re.search(r"--target[= ](parallel|pthread)", " ".join(self.compiler_words)) else set()
        return [f"-{name}"] * (name not in taken) + [f"--{name}"] * (name not in _LONG_NAMES)


def parse_invocation(words: Words) -> Invocation:
    rest, port, opens_browser = [], "0", True
    remaining = iter(words)
    for word in remaining:
        if word == "--no-browser":
            opens_browser = False
        elif word.partition("=")[0] == "--port":
            port = word.partition("=")[2] or next(remaining, "")
        else:
            rest.append(word)
    if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
        raise OptionError(f"--port needs a number from 0 to 65535, not '{port}'")
    at = next((i for i, word in enumerate(rest) if re.fullmatch(r"[^-].*\.(diderot|ddro)", word, re.S)), None)
    if at is None:
        raise OptionError(f"there is no FILE that ends in .diderot or .ddro\n{USAGE.splitlines()[0]}")
    _check_file(rest[at])
    return Invocation(rest[:at], rest[at], rest[at + 1 :], int(port), opens_browser)


def _check_file(path: str) -> None:
    if path == "-":
        raise OptionError("the viewer cannot read standard input, as each build reads its files again")
    try:
        os.stat(path)
    except OSError as error:
        raise OptionError(f"cannot read '{path}': {error.strerror}") from error


def _item(kind: str, word: str) -> Any:
    if kind == "b":
        return (_TRUE + _FALSE).index(word.lower()) < len(_TRUE)
    if kind == "f":
        return _PI.get(word.lower()) or float(word)
    return int(word) if kind == "i" else word


def value_of(variable: Variable, words: Words) -> Any:
    kind, count = variable.dtype.kind, math.prod(variable.shape)
    if len(words) != count:
        raise OptionError(f"{variable.name} takes {count} value{'s' * (count != 1)}, not {len(words)}")
    items = []
    for word in words:
        try:
            items.append(_item(kind, word))
        except ValueError:
            wanted = {"b": "true or false", "i": "an integer", "f": "a real number"}[kind]
            raise OptionError(f"{variable.name} needs {wanted}, not '{word}'") from None
    value = np.array(items, object if kind in "iO" else None).reshape(variable.shape)
    try:
        items_of(variable, value)
    except (ValueError, OverflowError) as error:
        raise OptionError(error) from error
    return value


def words_of(value: Any) -> Words:
    """The shortest that give this value back."""
    return [item if isinstance(item, str) else str(item).lower().removesuffix(".0") for item in np.ravel(value)]


@dataclass
class Given:
    """What the words after FILE say."""

    files: dict[str, str] = field(default_factory=dict)
    values: dict[str, Words] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    window: tuple[float, float] | None = None
    kept: Words = field(default_factory=list)  # the standard options, for the command that is copied
    names_outputs: bool = False

    def take_input(self, variable: Variable, values: Words) -> None:
        if variable.is_file:
            _check_file(values[0])
            self.files[variable.name] = values[0]
        else:
            self.values[variable.name] = words_of(value_of(variable, values))

    def take_standard(self, option: str, values: Words) -> None:
        if option == "--range":
            low, high = value_of(Variable(option, np.dtype(float), (2,), 0, False, "", False), values).tolist()
            if low == high or not math.isfinite(high - low):
                raise OptionError("--range needs two different, finite numbers")
            self.window = low, high
            return
        self.kept += [option, *values]
        self.names_outputs |= bool(_OUTPUT.fullmatch(option))
        keyword = _SETTINGS.get(option)
        if keyword in ("limit", "workers", "max_turns"):
            if not re.fullmatch(r"[0-9]+", values[0]):
                raise OptionError(f"{option} needs a whole number, not '{values[0]}'")
            self.settings[keyword] = int(values[0])
        elif keyword:
            self.settings[keyword] = values[0]


def _value_count(option: str, inputs: Mapping[str, Variable]) -> int:
    if option in inputs:
        return 1 if inputs[option].is_file else math.prod(inputs[option].shape)
    if option in _VALUE_COUNTS or _OUTPUT.fullmatch(option) or _OTHERS_WITH_A_VALUE.fullmatch(option):
        return _VALUE_COUNTS.get(option, 1)
    if not re.match(r"-[^0-9.]", option):
        raise OptionError(f"'{option}' is one value too many, or follows no option")
    near = difflib.get_close_matches(option, [*inputs, *_VALUE_COUNTS], 1)
    raise OptionError(f"unknown option '{option}'" + "".join(f"; did you mean '{name}'?" for name in near))


def parse_program_words(invocation: Invocation, variables: Mapping[str, Variable]) -> Given:
    inputs = {spelling: variable for name, variable in variables.items() for spelling in invocation.spellings(name)}
    given, words = Given(), list(invocation.program_words)
    while words:
        word = words.pop(0)
        option, equals, attached = word.partition("=") if word.startswith("--") else (word, "", "")
        count = _value_count(option, inputs)
        values = [] if not equals else [attached] if count <= 1 else attached.replace(",", " ").split()
        while len(values) < count and words and (not equals or values[:1] == [attached]):
            values.append(words.pop(0))
        if len(values) != count:
            raise OptionError(f"{option} takes {count} value{'s' * (count != 1)}")
        if option in inputs:
            given.take_input(inputs[option], values)
        else:
            given.take_standard(option, values)
    for name, variable in variables.items():
        if (variable.is_file or variable.may_name_file) and not variable.has_default:
            if name not in given.files | given.values:
                raise OptionError(f"the input {name} has no default, so {invocation.spellings(name)[0]} is required")
    return given


def run_command(invocation: Invocation, given: Given, values: Mapping[str, Words]) -> Words:
    """The command that runs the program with the given files and these values."""
    words = ["diderotc", *invocation.compiler_words, "--run", invocation.path]
    for name, spelt in ({name: [path] for name, path in given.files.items()} | dict(values)).items():
        words += [invocation.spellings(name)[0], *spelt]
    return words + given.kept
