"""The types of inputs and outputs, and their values in the form that a library takes."""

import ctypes
import operator
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Variable:
    """An input or an output. `dtype` and `shape` are those of one value, sample or element."""

    name: str
    dtype: np.dtype[Any]  # object, for strings
    shape: tuple[int, ...]
    dimension: int  # of an image; otherwise 0
    dynamic: bool  # whether it is a dynamic sequence
    description: str
    has_default: bool
    is_global: bool = False  # of an output: whether it is no strand's
    may_name_file: bool = False  # of strings: whether the program works out the name of any file that it loads

    @property
    def is_file(self) -> bool:
        """Whether it can be read from a file, as an image or a dynamic sequence can."""
        return bool(self.dimension or self.dynamic)


def variable_of(entry: dict[str, Any], library: dict[str, Any]) -> Variable:
    """From an entry in a library's JSON description."""
    inner, shape = entry["type"], []
    dynamic = isinstance(inner, dict) and inner["kind"] == "dynseq"
    while isinstance(inner, dict) and "elem-ty" in inner:
        shape += [inner["size"]] if "size" in inner else []
        inner = inner["elem-ty"]
    if isinstance(inner, dict):
        dtype, dimension = f"float{library['float-size']}", inner.get("dimension", 0)
        shape += inner["shape"]
    else:
        dtype, dimension = {"bool": "bool", "int": f"int{library['int-size']}", "string": "object"}[inner], 0
    flags = (entry.get(key, False) for key in ("has-default", "global", "may-name-file"))
    description = entry.get("description", "")
    return Variable(entry["name"], np.dtype(dtype), tuple(shape), dimension, dynamic, description, *flags)


def _hides_any(value: Any) -> bool:
    return hasattr(value, "filled") and bool(np.any(value.mask))


def unmasked(value: Any, real: np.dtype[Any]) -> Any:
    """NaN stands for whatever a masked array hides."""
    if not _hides_any(value):
        return value
    return value.astype(np.promote_types(value.dtype, real)).filled(np.nan)


def c_text(name: str, text: Any) -> bytes:
    if not isinstance(text, str | bytes | os.PathLike):
        raise TypeError(f"{name} needs a string, not {type(text).__name__}")
    encoded = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{name} cannot hold a NUL character")
    return encoded


def _check_numbers(variable: Variable, array: Array) -> None:
    """Refuse whatever a cast would change by more than rounding."""
    kind = variable.dtype.kind
    if array.size == 0:
        return
    if kind == "f" and array.dtype.kind == "O" and all(isinstance(item, int | float) for item in array.flat):
        return  # an int too large for NumPy may still fit a real
    if kind == "i" and array.dtype.kind == "O":  # such as ints too large for NumPy
        for item in array.flat:
            operator.index(item)
    elif array.dtype.kind not in {"b": "biu", "i": "biu", "f": "biuf"}[kind]:
        wanted = {"b": "bools", "i": "integers", "f": "real numbers"}[kind]
        raise TypeError(f"{variable.name} needs {wanted}, not {array.dtype.name}")
    if kind != "f":
        low, high = (0, 1) if kind == "b" else (np.iinfo(variable.dtype).min, np.iinfo(variable.dtype).max)
        if int(array.min()) < low or int(array.max()) > high:
            raise OverflowError(f"{variable.name} must be from {low} to {high}")


def items_of(variable: Variable, value: Any) -> tuple[Any, int]:
    """A flat C array of the value's items, and how many elements of a dynamic sequence they make."""
    is_text = variable.dtype.kind == "O"
    if variable.dtype.kind == "f":
        value = unmasked(value, variable.dtype)
    elif _hides_any(value):
        raise ValueError(f"{variable.name} is masked in part, and only reals have a NaN to stand for that")
    array = np.asarray(value, dtype=object if is_text else None)
    length = len(array) if variable.dynamic and array.ndim else 1
    wanted = (length, *variable.shape) if variable.dynamic else variable.shape
    if array.shape != wanted and length > 0:
        spelt = str(("n", *variable.shape)).replace("'", "") if variable.dynamic else wanted
        raise ValueError(f"{variable.name} needs the shape {spelt}, not {array.shape}")
    if is_text:
        return (ctypes.c_char_p * array.size)(*(c_text(variable.name, text) for text in array.flat)), length
    _check_numbers(variable, array)
    return np.ctypeslib.as_ctypes(array.astype(variable.dtype, order="C").reshape(-1)), length
