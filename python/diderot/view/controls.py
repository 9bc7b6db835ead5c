"""What the page offers for each input. The language gives an input no range, so a slider's is a guess."""

import math
import re
from collections.abc import Mapping
from typing import Any

from .._values import Variable
from .options import Words

# The inputs of the module `camera`: each one's shape, and its slider's range.
_CAMERA = {
    "azimuth": ((), (-180, 180)),
    "elevation": ((), (-90, 90)),
    "zoom": ((), (0.25, 8)),
    "pan": ((2,), (-1, 1)),
    "fov": ((), (0, 120)),
}
_NUMBER = r"(-?[0-9]+(?:\.[0-9]+)?)"
_STATED_RANGE = re.compile(rf"\bfrom {_NUMBER}\b.*?\bto {_NUMBER}\b")
_RESOLUTION = re.compile(r"(i|img)?_?res(olution)?_?[uvxy]?", re.I)


def has_camera(inputs: Mapping[str, Variable]) -> bool:
    return all(
        name in inputs and (inputs[name].shape, inputs[name].dtype.kind) == (shape, "f") and not inputs[name].is_file
        for name, (shape, _) in _CAMERA.items()
    )


def is_resolution(variable: Variable) -> bool:
    """Whether it is taken to count a picture's pixels, so that less of it gives a draft."""
    is_int = variable.dtype.kind == "i" and not variable.shape and not variable.is_file
    return is_int and bool(_RESOLUTION.fullmatch(variable.name))


def is_locked(variable: Variable) -> bool:
    """Whether a page that could set it could name a file."""
    return variable.is_file or variable.may_name_file


def _round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    return min(near for digit in (1, 2, 5, 10) if (near := float(f"{digit}e{math.floor(math.log10(size))}")) >= size)


def _range(variable: Variable, words: Words) -> tuple[float, float] | None:
    stated = _STATED_RANGE.search(variable.description)
    if stated and float(stated[1]) < float(stated[2]):
        return float(stated[1]), float(stated[2])
    numbers = [float(word) for word in words]
    if not numbers or not all(abs(number) < 1e300 for number in numbers):
        return None
    top = _round_up(1.5 * max(map(abs, numbers)) or 1)
    if variable.dtype.kind == "i":
        top = max(top, 10)
        return (-top if min(numbers) < 0 else min(1, *numbers)), top
    return (-top if variable.shape or min(numbers) <= 0 else 0), top


def _type_name(variable: Variable) -> str:
    kind, shape = variable.dtype.kind, ",".join(map(str, variable.shape))
    if variable.dimension:
        return f"image({variable.dimension})[{shape}]"
    item = {"b": "bool", "i": "int", "f": "real", "O": "string"}[kind]
    if kind == "f" and shape in ("2", "3", "4"):
        item = f"vec{shape}"
    elif shape:  # a tensor and a fixed sequence look alike from here
        item = f"{shape.replace(',', ' × ')} {item}s"
    return f"sequence of {item}" if variable.dynamic else item


def control_of(variable: Variable, start: Words, in_camera: bool) -> dict[str, Any]:
    """`start` is what the command line or the default gives it, if either does."""
    kind = "locked" if is_locked(variable) else variable.dtype.kind
    in_camera = in_camera and variable.name in _CAMERA
    limits = _CAMERA[variable.name][1] if in_camera else _range(variable, start) if kind in ("i", "f") else None
    return {
        "name": variable.name,
        "description": variable.description,
        "type": _type_name(variable),
        "kind": {"b": "bool", "i": "int", "f": "real", "O": "string"}.get(kind, kind),
        "shape": variable.shape,
        "start": start,
        "range": limits,
        "camera": in_camera,
    }
