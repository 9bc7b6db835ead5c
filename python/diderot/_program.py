"""Driving diderotc, and giving a program its inputs."""

import difflib
import os
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ._compiler import find_compiler
from ._errors import CompileError, warn
from ._images import Samples, samples_of
from ._library import Library, Settings, World
from ._results import Outputs
from ._run import Run
from ._session import Session
from ._sizes import DataSize, parse_sizes, sort_arguments
from ._values import Variable, c_text

# An image with this many values earns a build for its sample type, which takes a second, once.
_LARGE_IMAGE = 1 << 19

# Further types wait until calls have taken this long since the last build, so a quick batch is not held up.
_SECONDS_TO_EARN_A_BUILD = 3.0


@dataclass(frozen=True)
class _Recipe:
    """All that a build needs, so that later ones do not depend on the source file or the PATH."""

    command: tuple[str, ...]
    name: str
    source: bytes
    folder: str  # from which its modules are found

    def run(self, *options: str, arguments: Sequence[str] = ()) -> tuple[bytes, str]:
        """What the compiler prints, and its warnings."""
        command = [*self.command, *options, "--stdin", "--", self.name, *arguments]
        folder = self.folder if os.path.isdir(self.folder) else None
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder) as compiler:
            try:
                output, messages = compiler.communicate(self.source)
            except BaseException:
                compiler.terminate()  # unlike a kill, this lets it tidy up
                raise
        text = messages.decode(errors="replace")
        if compiler.returncode != 0:
            raise CompileError(text.rstrip() or f"{command[0]} ended with the status {compiler.returncode}")
        return output, text

    def build(self) -> tuple[Library, str]:
        """The library, and the compiler's warnings."""
        with tempfile.TemporaryDirectory() as folder:  # in case there can be no cache, as with a read-only home
            output, messages = self.run("--cached", "-o", os.path.join(folder, "program"))
            return Library(os.fsdecode(output.splitlines()[-1])), messages


class Program:
    """What `compile` gives. Call it with its inputs by name. Any number of threads may do so at once."""

    def __init__(self, recipe: _Recipe, settings: Settings):
        self._recipe, self._settings = recipe, settings
        self._library, messages = recipe.build()
        self._variants: dict[tuple[str, ...], Library] = {(): self._library}
        self._seconds_run = float("inf")  # since the last build for a sample type
        self._idle: dict[Library, World] = {}  # each has its device open and its kernels built
        self.inputs: Mapping[str, Variable] = self._library.inputs
        self.outputs: Mapping[str, Variable] = self._library.outputs
        warn(messages)

    def __repr__(self) -> str:
        return f"<diderot.Program {self._recipe.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._recipe, self._settings)

    @property
    def defaults(self) -> dict[str, Any]:
        """The inputs' default values, but for those of images and dynamic sequences."""
        world = World(self._library, Settings())
        known = (variable for variable in self.inputs.values() if variable.has_default and not variable.is_file)
        return {variable.name: world.value(variable)[()] for variable in known}

    @property
    def guesses(self) -> tuple[str, ...]:
        """The options that suit the latest build to its images. Given to `compile`, they save a build."""
        return [*self._variants][-1]

    def __call__(self, /, **inputs: Any) -> Outputs:
        """Run to the end, and give each output by name. Arrays must not be changed until it returns."""
        given = self._understand(inputs)
        library = self._variant_for(given, may_build=self._seconds_run >= _SECONDS_TO_EARN_A_BUILD)
        world = self._idle.pop(library, None) or World(library, self._settings)

        def run() -> Outputs:
            world.set_inputs(given, lend=True)
            return world.run_to_the_end()

        began = time.monotonic()
        try:
            outputs = world.attend(run)
        finally:
            self._seconds_run += time.monotonic() - began
        if library.uses_opencl:
            world.call("reset")
            self._idle[library] = world
        return outputs

    def start(self, /, **inputs: Any) -> Run:
        """Create the strands, and run none of them yet."""
        world = self._world_with(inputs)
        world.attend(lambda: world.call("create_strands"))
        return Run(world)

    def session(self, /, **inputs: Any) -> Session:
        """Keep these inputs, and what is worked out from them, for many calls."""
        return Session(self._world_with(inputs), self._understand)

    def _world_with(self, inputs: dict[str, Any]) -> World:
        given = self._understand(inputs)
        world = World(self._variant_for(given, may_build=True), self._settings)
        world.attend(lambda: world.set_inputs(given, lend=False))
        return world

    def _input(self, name: str) -> Variable:
        if name in self.inputs:
            return self.inputs[name]
        for variable in self.inputs.values():
            if unicodedata.normalize("NFKC", variable.name) == name:  # Python reads the keyword ϕ as φ
                return variable
        near = difflib.get_close_matches(name, list(self.inputs), 1)
        advice = f"did you mean '{near[0]}'?" if near else f"its inputs are: {', '.join(self.inputs) or 'none'}"
        raise TypeError(f"{self._recipe.name} has no input '{name}'; {advice}")

    def _understand(self, inputs: dict[str, Any]) -> dict[Variable, Any]:
        given: dict[Variable, Any] = {}
        for name, value in inputs.items():
            variable = self._input(name)
            if variable.is_file and isinstance(value, str | bytes | os.PathLike):
                value = c_text(name, os.fsencode(value))
            elif variable.dimension:
                value = samples_of(variable, value)
            given[variable] = value
        return given

    def _variant_for(self, given: dict[Variable, Any], may_build: bool) -> Library:
        """A build that expects these images' sample types. Any build would give the right answer."""
        self._library.check_process()
        guesses, largest = [], 0
        for variable, image in given.items():
            if not variable.dimension:
                continue
            if isinstance(image, Samples):
                header: tuple[str, int] | None = image.sample_type, image.array.size
            else:
                header = World(self._library, Settings()).peek_image(variable, image)
            if header:
                guesses.append(f"--guess={variable.name}={header[0]}")
                largest = max(largest, header[1])
        key = tuple(sorted(guesses)) if largest >= _LARGE_IMAGE else ()
        if may_build and key not in self._variants:
            self._variants[key] = replace(self._recipe, command=self._recipe.command + key).build()[0]
            self._seconds_run = 0.0
        return self._variants.get(key, self._library)


class _SizedProgram(Program):
    """A program with sizes that come from the data. It is built when it is called, once for each set of them."""

    def __init__(self, recipe: _Recipe, settings: Settings, sizes: list[DataSize]):
        self._recipe, self._settings, self._sizes = recipe, settings, sizes
        self._programs: dict[tuple[str, ...], Program] = {}

    def __repr__(self) -> str:
        return f"<diderot.Program {self._recipe.name}, sized by {', '.join(size.input for size in self._sizes)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _SizedProgram, (self._recipe, self._settings, self._sizes)

    def __getattr__(self, name: str) -> Any:
        """These are those of the latest build, or else of one for the default files."""
        if name not in ("inputs", "outputs", "defaults", "guesses"):
            raise AttributeError(name)
        if not self._programs and not all(size.value for size in self._sizes):
            raise AttributeError(f"{self._recipe.name} has no `{name}` until a call gives its sizes")
        return getattr([*self._programs.values()][-1] if self._programs else self._sized({}), name)

    def __call__(self, /, **inputs: Any) -> Outputs:
        return self._sized(inputs)(**inputs)

    def start(self, /, **inputs: Any) -> Run:
        return self._sized(inputs).start(**inputs)

    def session(self, /, **inputs: Any) -> Session:
        return self._sized(inputs).session(**inputs)

    def _sized(self, inputs: dict[str, Any]) -> Program:
        known, files = sort_arguments(self._sizes, inputs)
        for size in parse_sizes(self._recipe.run("--sizes", arguments=files)[0]) if files else self._sizes:
            if not known.setdefault(size.name, size.value):
                raise TypeError(f"{self._recipe.name} needs the input '{size.input}', which gives it {size.name}")
        key = tuple(f"--C{name}={value}" for name, value in sorted(known.items()))
        if key not in self._programs:
            self._programs[key] = Program(replace(self._recipe, command=self._recipe.command + key), self._settings)
        return self._programs[key]


def compile(
    path: str | os.PathLike[str] | None = None,
    *,
    source: str | None = None,
    target: str = "parallel",
    double: bool = False,
    long_int: bool = False,
    workers: int = 0,
    device: str | None = None,
    max_turns: int | None = None,
    limit: int = 0,
    space: str | None = None,
    like: str | None = None,
    options: Sequence[str] = (),
) -> Program:
    """Build the program in the file `path`, or the text `source`, or find it in diderotc's cache.

    `target` is "parallel", "sequential" or "opencl". `workers` is the number of threads, where 0 is
    one for each core. `device` chooses among OpenCL's, and `max_turns` bounds a `while` there.
    `limit` bounds the super-steps of a call, unless it is 0. `space` is "RAS", "LPS" or "as-stored", as for
    --space. `like` names an image variable, on whose grid the strands' outputs then come back as Images.
    `options` go to diderotc: ["--Cres=512"].
    """
    if (path is None) == (source is None):
        raise TypeError("compile needs either a path or source=")
    if isinstance(options, str):
        raise TypeError("options must be a list of words, not one string")
    if not 0 <= workers < 2**32:
        raise ValueError(f"workers must be a number of threads, or 0 for every core, not {workers}")
    if max_turns is not None and not 0 < max_turns < 2**31:
        raise ValueError(f"max_turns must be from 1 to {2**31 - 1}, not {max_turns}")
    if not 0 <= limit < 2**63:
        raise ValueError(f"limit must be a number of super-steps, or 0 for no limit, not {limit}")
    compiler = find_compiler()
    name = "source.diderot" if path is None else os.fspath(path)
    try:
        text = Path(name).read_bytes() if source is None else source.encode()
    except OSError as error:
        raise CompileError(f"{name}: error: cannot read the file: {error.strerror}") from error
    flags = [f"--target={target}", *["--double"] * double, *["--long-int"] * long_int]
    command = (*compiler, *flags, *options, "--namespace=Diderot")
    recipe = _Recipe(command, name, text, os.getcwd())
    settings = Settings(workers, device, space, like, max_turns, limit)
    sizes = parse_sizes(recipe.run("--sizes")[0])
    return _SizedProgram(recipe, settings, sizes) if sizes else Program(recipe, settings)
