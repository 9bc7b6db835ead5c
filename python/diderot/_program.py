"""Driving diderotc, and giving a program its inputs."""

import difflib
import os
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ._errors import CompileError, warn
from ._images import Samples, samples_of
from ._library import Library, World
from ._run import Run
from ._values import Array, Variable, c_text

# An image with this many values earns a build for its sample type, which takes a second, once.
_LARGE_IMAGE = 1 << 19


@dataclass(frozen=True)
class _Recipe:
    """All that a build needs, so that later ones do not depend on the source file or the PATH."""

    command: tuple[str, ...]
    name: str
    source: bytes

    def _run(self, environment: Mapping[str, str] | None = None) -> tuple[str, str]:
        command = [*self.command, "--cached", "--stdin", "--", self.name]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as compiler:
            try:
                output, messages = compiler.communicate(self.source)
            except BaseException:
                compiler.terminate()  # unlike a kill, this lets it tidy up
                raise
        text = messages.decode(errors="replace")
        if compiler.returncode != 0:
            raise CompileError(text.rstrip() or f"{command[0]} ended with the status {compiler.returncode}")
        return os.fsdecode(output.splitlines()[-1]), text

    def build(self) -> tuple[Library, str]:
        """The library, and the compiler's warnings."""
        try:
            path, messages = self._run()
            return Library(path), messages
        except CompileError as error:
            if "XDG_CACHE_HOME" not in str(error):
                raise
        with tempfile.TemporaryDirectory() as folder:  # as with a read-only home
            path, messages = self._run({**os.environ, "XDG_CACHE_HOME": folder})
            return Library(path), messages


class Program:
    """What `compile` gives. Call it with its inputs by name. Any number of threads may do so at once."""

    def __init__(self, recipe: _Recipe, workers: int, device: str | None):
        self._recipe, self._workers, self._device = recipe, workers, device
        self._library, messages = recipe.build()
        self._variants: dict[tuple[str, ...], Library] = {(): self._library}
        self.inputs: Mapping[str, Variable] = self._library.inputs
        self.outputs: Mapping[str, Variable] = self._library.outputs
        warn(messages)

    def __repr__(self) -> str:
        return f"<diderot.Program {self._recipe.name}({', '.join(self.inputs)}) -> {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._recipe, self._workers, self._device)

    def __call__(self, /, **inputs: Any) -> dict[str, Array]:
        """Run to the end, and give each output: its strand axes in the iterators' order, then its components."""
        world, given = self._prepare(inputs)

        def run() -> dict[str, Array]:
            self._create_strands(world, given)
            world.call("finish", 0)
            return world.outputs(snapshot=False)

        return world.attend(run)

    def start(self, /, **inputs: Any) -> Run:
        """Create the strands, and run none of them yet."""
        world, given = self._prepare(inputs)
        world.attend(lambda: self._create_strands(world, given))
        return Run(world)

    def _input(self, name: str) -> Variable:
        if name in self.inputs:
            return self.inputs[name]
        for variable in self.inputs.values():
            if unicodedata.normalize("NFKC", variable.name) == name:  # Python reads the keyword ϕ as φ
                return variable
        near = difflib.get_close_matches(name, list(self.inputs), 1)
        advice = f"did you mean '{near[0]}'?" if near else f"its inputs are: {', '.join(self.inputs) or 'none'}"
        raise TypeError(f"{self._recipe.name} has no input '{name}'; {advice}")

    def _prepare(self, inputs: dict[str, Any]) -> tuple[World, dict[Variable, Any]]:
        given: dict[Variable, Any] = {}
        for name, value in inputs.items():
            variable = self._input(name)
            if (variable.dimension or variable.dynamic) and isinstance(value, str | bytes | os.PathLike):
                value = c_text(name, os.fsencode(value))
            elif variable.dimension:
                value = samples_of(variable, value)
            given[variable] = value
        world = World(self._library)
        library = self._variant_for(world, given)
        return world if library is self._library else World(library), given

    def _variant_for(self, world: World, given: dict[Variable, Any]) -> Library:
        """A build that expects these images' sample types. Any build would give the right answer."""
        guesses, largest = [], 0
        for variable, image in given.items():
            if not variable.dimension:
                continue
            in_memory = isinstance(image, Samples)
            header = (image.sample_type, image.array.size) if in_memory else world.peek_image(variable, image)
            if header:
                guesses.append(f"--guess={variable.name}={header[0]}")
                largest = max(largest, header[1])
        key = tuple(sorted(guesses)) if largest >= _LARGE_IMAGE else ()
        if key not in self._variants:
            self._variants[key] = replace(self._recipe, command=self._recipe.command + key).build()[0]
        return self._variants[key]

    def _create_strands(self, world: World, given: dict[Variable, Any]) -> None:
        if "set_num_workers" in world.library.functions:
            world.call("set_num_workers", self._workers)
        if self._device is not None:
            world.call("set_device", c_text("device", self._device))
        for variable, value in given.items():
            if isinstance(value, Samples):
                world.set_image(variable, value)
            elif (variable.dimension or variable.dynamic) and isinstance(value, bytes):
                world.set_file(variable, value)
            else:
                world.set_value(variable, value)
        world.call("create_strands")


def compile(
    path: str | os.PathLike[str] | None = None,
    *,
    source: str | None = None,
    target: str = "parallel",
    double: bool = False,
    long_int: bool = False,
    workers: int = 0,
    device: str | None = None,
    options: Sequence[str] = (),
) -> Program:
    """Build the program in the file `path`, or the text `source`, or find it in diderotc's cache.

    `target` is "parallel", "sequential" or "opencl". `workers` is the number of threads, where 0 is
    one for each core. `device` chooses among OpenCL's. `options` go to diderotc: ["--Cres=512"].
    """
    if (path is None) == (source is None):
        raise TypeError("compile needs either a path or source=")
    if isinstance(options, str):
        raise TypeError("options must be a list of words, not one string")
    if not 0 <= workers < 2**32:
        raise ValueError(f"workers must be a number of threads, or 0 for every core, not {workers}")
    compiler = shutil.which("diderotc")
    if compiler is None:
        raise CompileError("diderotc is not on the PATH; install the Diderot compiler, or add its folder to the PATH")
    name = "source.diderot" if path is None else os.fspath(path)
    try:
        text = Path(name).read_bytes() if source is None else source.encode()
    except OSError as error:
        raise CompileError(f"{name}: error: cannot read the file: {error.strerror}") from error
    flags = [f"--target={target}", *["--double"] * double, *["--long-int"] * long_int]
    command = (os.path.abspath(compiler), *flags, *options, "--namespace=Diderot")
    return Program(_Recipe(command, name, text), workers, device)
