"""A program's shared library, and one world of it. Every call of C releases the GIL."""

import ctypes
import json
import math
import os
import sys
import threading
from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ._errors import RunError, warn
from ._images import Image, Samples
from ._results import Outputs, Placed, Taken, output_of
from ._values import Array, Variable, c_text, items_of, variable_of

T = TypeVar("T")

_Printer = CFUNCTYPE(c_bool, c_void_p, c_char_p)
_IMAGE = (c_char_p, c_void_p, c_char_p, POINTER(c_int64), POINTER(c_int64), c_void_p, c_char_p)
_OUTPUT = (POINTER(c_int64), POINTER(c_void_p), POINTER(c_void_p))

# Each function's result, and its parameters after the world.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "init_world": (c_bool,),
    "create_strands": (c_bool,),
    "run": (c_uint32, c_uint32),
    "finish": (c_bool, c_uint64),
    "stop": (None,),
    "restart": (c_bool,),
    "reset": (c_bool,),
    "shutdown": (None,),
    "num_steps": (c_uint64,),
    "num_active_strands": (c_uint32,),
    "num_stable_strands": (c_uint32,),
    "any_errors": (c_bool,),
    "get_errors": (c_void_p,),
    "get_warnings": (c_void_p,),
    "set_printer_cb": (c_bool, _Printer, c_void_p),
    "set_num_workers": (c_bool, c_uint32),
    "set_device": (c_bool, c_char_p),
    "set_max_turns": (c_bool, c_uint32),
    "set_space": (c_bool, c_char_p),
    "set_like": (c_bool, c_char_p),
    "set_volume": (c_bool, *_IMAGE, c_double, c_bool),
    "set_path": (c_bool, c_char_p, c_char_p),
    "set_sequence": (c_bool, c_char_p, c_void_p, c_size_t),
    "peek_image": (c_char_p, c_char_p, c_char_p, POINTER(c_int64)),
    "view_output": (c_bool, c_char_p, c_bool, *_OUTPUT),
    "take_output": (c_void_p, c_char_p, *_OUTPUT),
    "get_grid": (c_int, c_char_p, c_void_p, POINTER(c_char_p)),
    "get_volume": (c_bool, c_char_p, c_void_p, POINTER(c_double)),
}

_free = CFUNCTYPE(None, c_void_p)(("free", ctypes.CDLL(None)))

# The process that started the OpenCL driver's threads, which a fork does not copy.
_opencl_process: dict[str, int] = {}


@dataclass(frozen=True)
class Settings:
    """Those of `compile`'s keywords that are no part of a build."""

    workers: int = 0
    device: str | None = None
    space: str | None = None
    like: str | None = None
    max_turns: int | None = None
    limit: int = 0


class Library:
    def __init__(self, path: str):
        self._handle = ctypes.CDLL(path)
        description = json.loads(CFUNCTYPE(c_char_p)(("Diderot_describe", self._handle))())
        self.new_world = CFUNCTYPE(c_void_p)(("Diderot_new_world", self._handle))
        self.free_output = CFUNCTYPE(None, c_void_p)(("Diderot_free_output", self._handle))
        self.uses_opencl = hasattr(self._handle, "clGetPlatformIDs")
        self.functions = {
            name: self._bind(f"Diderot_{name}", *signature)
            for name, signature in _SIGNATURES.items()
            if hasattr(self._handle, f"Diderot_{name}")
        }
        self.inputs = {entry["name"]: variable_of(entry, description) for entry in description["inputs"]}
        self.outputs = {entry["name"]: variable_of(entry, description) for entry in description["outputs"]}
        self._entries = {entry["name"]: entry for entry in description["inputs"]}

    def can_run_here(self) -> bool:
        return not self.uses_opencl or _opencl_process.setdefault("id", os.getpid()) == os.getpid()

    def check_process(self) -> None:
        if not self.can_run_here():
            raise RunError("OpenCL cannot be used on both sides of a fork; start processes by 'spawn'")

    def _bind(self, symbol: str, result: Any, *parameters: Any) -> Any:
        return CFUNCTYPE(result, c_void_p, *parameters)((symbol, self._handle))

    def setter(self, name: str, parameter: Any) -> Any:
        return self._bind(self._entries[name]["set"]["name"], c_bool, parameter)

    def getter(self, name: str) -> Any:
        return self._bind(self._entries[name]["get"]["name"], None, c_void_p)


class World:
    """It is freed with the last reference, so a thread that is still in C keeps it alive."""

    def __init__(self, library: Library, settings: Settings):
        self.library, self._limit = library, settings.limit
        self._pointer = library.new_world()
        if not self._pointer:
            raise MemoryError
        self._busy = threading.Lock()
        self._print_failures: list[BaseException] = []
        self._printer = _printer(library.functions["stop"], self._pointer, self._print_failures)
        self.call("init_world")
        self.call("set_printer_cb", self._printer, None)
        if "set_num_workers" in library.functions:
            self.call("set_num_workers", settings.workers)
        if settings.max_turns is not None:
            self.call("set_max_turns", settings.max_turns)
        for name in ("device", "space", "like"):
            if getattr(settings, name) is not None:
                self.call(f"set_{name}", c_text(name, getattr(settings, name)))

    def __del__(self) -> None:
        if self.library.can_run_here():
            self.ask("shutdown")

    def ask(self, name: str, *arguments: Any) -> Any:
        return self.library.functions[name](self._pointer, *arguments)

    def _take(self, getter: str) -> str:
        address = self.ask(getter)
        try:
            return ctypes.string_at(address).decode(errors="replace") if address else "out of memory"
        finally:
            _free(address)

    def _check(self) -> None:
        errors = self._take("get_errors") if self.ask("any_errors") else ""
        if self._print_failures:
            raise self._print_failures.pop()
        if errors:
            raise RunError(errors.rstrip())

    def call(self, name: str, *arguments: Any) -> Any:
        result = self.ask(name, *arguments)
        self._check()
        return result

    def attend(self, job: Callable[[], T]) -> T:
        """Do a job that may take long, so that a signal handler's exception can cut it short.

        Python runs those handlers only on its main thread, and only between calls of C. So that
        thread waits here, while another does the job.
        """
        self.library.check_process()
        outcome: list[tuple[T, str]] = []
        failures: list[BaseException] = []
        done = threading.Event()

        def work() -> None:
            try:
                if not self._busy.acquire(blocking=False):
                    raise RunError("this run is in use by another thread")
                try:
                    outcome.append((job(), self._take("get_warnings")))
                finally:
                    self._busy.release()
            except BaseException as failure:
                failures.append(failure)
            done.set()

        if threading.current_thread() is threading.main_thread():
            self._wait_for(threading.Thread(target=work, daemon=True), done)
        else:
            work()
        if failures:
            raise failures.pop()
        result, warnings = outcome.pop()
        warn(warnings)
        return result

    def _wait_for(self, thread: threading.Thread, done: threading.Event) -> None:
        try:
            thread.start()
            while not done.wait(0.05):  # a signal that lands on another thread does not wake this one
                pass
            thread.join()
        except BaseException:
            for _ in range(20):  # only a file that is being read holds out, and is left to end on its own
                self.ask("stop")  # again and again, as a job that has just begun may restart the world
                if done.wait(0.05):
                    thread.join()
                    break
            raise

    def set_inputs(self, given: dict[Variable, Any], lend: bool) -> None:
        """If images are lent, `given` must outlast the run."""
        for variable, value in given.items():
            if isinstance(value, Samples):
                self._set_image(variable, value, lend)
            elif variable.is_file and isinstance(value, bytes):
                self.call("set_path", variable.name.encode(), value)
            else:
                self._set_value(variable, value)

    def _set_value(self, variable: Variable, value: Any) -> None:
        items, length = items_of(variable, value)
        if variable.dynamic:
            self.ask("set_sequence", variable.name.encode(), items, length)
        elif variable.shape:
            self.library.setter(variable.name, c_void_p)(self._pointer, items)
        else:
            self.library.setter(variable.name, items._type_)(self._pointer, items[0])
        self._check()

    def _set_image(self, variable: Variable, image: Samples, lend: bool) -> None:
        array, space = image.array, image.space.encode() if image.space else None
        layout = (array.ctypes.data, image.sample_type.encode(), _int64s(array.shape), _int64s(array.strides))
        self.call("set_volume", variable.name.encode(), *layout, image.affine.ctypes.data, space, image.unit, lend)

    def value(self, variable: Variable) -> Array:
        """That of an input which has a default and is no file."""
        is_text = variable.dtype.kind == "O"
        item: Any = c_char_p if is_text else np.ctypeslib.as_ctypes_type(variable.dtype)
        items = (item * math.prod(variable.shape))()
        self.library.getter(variable.name)(self._pointer, items)
        self._check()
        values = [text.decode(errors="surrogateescape") for text in items] if is_text else items[:]
        return np.array(values, variable.dtype).reshape(variable.shape)

    def peek_image(self, variable: Variable, path: bytes) -> tuple[str, int] | None:
        """The sample type and the number of values in a file, if its header can be read now."""
        count = c_int64()
        sample_type = self.call("peek_image", variable.name.encode(), path, byref(count))
        return (sample_type.decode(), count.value) if sample_type else None

    def outputs(self, snapshot: bool) -> Outputs:
        """Copies, so that the run can go on."""
        return {name: self._output(variable, snapshot) for name, variable in self.library.outputs.items()}

    def run_to_the_end(self) -> Outputs:
        self.call("create_strands")
        self.call("finish", self._limit)
        return {name: self._output(variable, take=True) for name, variable in self.library.outputs.items()}

    def _output(self, variable: Variable, snapshot: bool = False, take: bool = False) -> Any:
        name, owner = variable.name.encode(), None
        sizes, lengths, data = (c_int64 * 17)(), c_void_p(), c_void_p()
        if take:
            owner = Taken(self.call("take_output", name, sizes, byref(lengths), byref(data)), self.library.free_output)
        else:
            self.call("view_output", name, snapshot, sizes, byref(lengths), byref(data))
        placed = Placed(tuple(sizes[: sizes[:].index(-1)]), lengths.value, data.value, owner)
        return output_of(variable, placed, self._grid(name))

    def _grid(self, name: bytes) -> Callable[[Array], Image] | None:
        """What puts an array in the place of this output, if it has one."""
        rows, space = np.zeros(12), c_char_p()
        dimension = self.call("get_grid", name, rows.ctypes.data, byref(space))
        if dimension == 0:
            return None
        affine = np.eye(dimension + 1)
        affine[:-1] = rows[: affine[:-1].size].reshape(dimension, -1)
        volume, unit = np.eye(4), c_double()
        self.call("get_volume", name, volume.ctypes.data, byref(unit))
        named, is_slice = space.value.decode() if space.value else None, dimension == 2 and volume[2, [0, 1, 3]].any()
        return lambda array: Image(array, affine, named, unit=unit.value or None, volume=volume if is_slice else None)


def _int64s(numbers: tuple[int, ...]) -> Any:
    return (c_int64 * len(numbers))(*numbers)


def _printer(stop: Any, world: int, failures: list[BaseException]) -> Any:
    """It holds no reference to the World, which would put off freeing that until a collection."""

    def write(_: Any, text: bytes) -> bool:
        try:
            if sys.stdout is not None and not failures:
                sys.stdout.write(text.decode(errors="replace"))
        except BaseException as failure:  # it cannot pass through C
            failures.append(failure)
            stop(world)
        return False

    return _Printer(write)
