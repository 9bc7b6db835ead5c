"""Results, in the forms that the page draws. A page fetches only what it shows: of a volume, three slices."""

import json
import math
import struct
from functools import cached_property
from typing import Any

import numpy as np

from .._images import Image, reversed_axes
from .._pictures import Grid
from .._values import Array, Variable
from .options import words_of

MOST_POINTS = 2_000_000
MOST_ROWS, MOST_COLUMNS = 1000, 64
POINT_COLOUR = 0.45, 0.72, 1.0

# The shapes that are drawn in space. A tensor[2,3] is a point and its colour, and a vec3[3] a triangle.
_DOT, _TRIANGLE = (2, 3), (3, 3)
_PLACES = ((2,), (3,), (4,), _DOT, _TRIANGLE)


def packed(view: dict[str, Any]) -> bytes:
    """The length of some JSON, the JSON, and the arrays that it points to. page/connection.js unpacks it."""
    arrays = bytearray()

    def place(array: Array) -> dict[str, Any]:
        entry = {"array": array.dtype.name, "offset": len(arrays), "length": array.size}
        arrays.extend(array.tobytes() + bytes(-array.nbytes % 8))
        return entry

    text = json.dumps(view, default=place).encode()
    text += b" " * (-(len(text) + 4) % 8)
    return struct.pack("<I", len(text)) + text + arrays


def _as_reals(array: Array) -> Array:
    return array.astype(np.float32 if array.dtype in (np.float32, np.uint8, bool) else np.float64, copy=False)


def _colours_of(directions: Array) -> Array:
    """Red, green and blue for x, y and z, as is usual for tracts."""
    with np.errstate(all="ignore"):
        return np.asarray(0.25 + 0.75 * abs(directions) / np.linalg.norm(directions, axis=-1, keepdims=True))


class Output:
    def __init__(self, variable: Variable, value: Any):
        self.variable, self._value = variable, value
        self._array = np.asarray(value)
        self._has_sequences = variable.dynamic and not variable.is_global  # one for each strand
        self._sizes = self._array.shape[: self._array.ndim - (0 if self._has_sequences else len(variable.shape))]
        self.forms = self._find_forms()

    def _find_forms(self) -> list[str]:
        """The ways to show it, with the likeliest first."""
        shape, axes = self.variable.shape, len(self._sizes)
        grids = [] if self._has_sequences or not self._array.size else {2: ["picture"], 3: ["slices"]}.get(axes, [])
        if self.variable.dtype.kind != "f" or shape not in _PLACES or not axes or isinstance(self._value, Image):
            return [*grids, "table"]
        if shape == _TRIANGLE:
            return ["triangles", "table"] if self.variable.dynamic else [*grids, "table"]
        if self._has_sequences:
            return ["lines", "points", "table"]
        drawn = ["points", "lines"] if self.variable.dynamic else ["points"]
        return [*grids, "table", *drawn] if shape == (4,) else [*grids, *drawn, "table"]

    def summary(self) -> dict[str, Any]:
        sizes = f"{self._sizes[0]:,} in all" if len(self._sizes) == 1 else " × ".join(map(str, self._sizes))
        text = sizes or " ".join(words_of(self._array.ravel()[:16])) + " …" * (self._array.size > 16)
        return {"name": self.variable.name, "forms": self.forms, "text": text}

    def view(self, form: str, at: tuple[int, ...]) -> dict[str, Any]:
        if form in ("picture", "slices"):
            return self._panes(at)
        return self._table() if form == "table" else self._geometry(form)

    @cached_property
    def _grid(self) -> Grid:
        if isinstance(self._value, Image):
            return self._value._grid()
        return Grid(reversed_axes(self._array, len(self._sizes)).reshape(*self._sizes[::-1], -1), np.eye(4))

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self._grid.usual_range()

    def _panes(self, at: tuple[int, ...]) -> dict[str, Any]:
        grid = self._grid
        inside = len(at) == len(grid.sizes) and all(0 <= index < size for index, size in zip(at, grid.sizes))
        at = at if inside else grid.middle
        return {
            "panes": [vars(pane) | {"pixels": _as_reals(pane.pixels)} for pane in grid.panes(at)],
            "sizes": grid.sizes,
            "components": grid.samples.shape[-1],
            "at": at,
            "range": self._range,
            "affine": np.asarray(self._value.affine).tolist() if isinstance(self._value, Image) else None,
        }

    def _elements(self) -> tuple[Array, Array]:
        """All of them in one array, and the number of each one's strand."""
        if not self._has_sequences:
            elements = self._array.reshape(-1, *self.variable.shape)
            return elements, np.zeros(len(elements), np.int32)
        sequences = self._array.ravel()
        strands = np.repeat(np.arange(len(sequences), dtype=np.int32), [len(sequence) for sequence in sequences])
        return np.concatenate([np.empty((0, *self.variable.shape), self.variable.dtype), *sequences]), strands

    def _geometry(self, form: str) -> dict[str, Any]:
        elements, strands = self._elements()
        total, corners = len(elements), 4 if form == "triangles" else 1
        elements, strands = elements[: MOST_POINTS // corners], strands[: MOST_POINTS // corners]
        if form == "triangles":
            points, joined = elements[:, [0, 1, 2, 0]].reshape(-1, 3), np.tile([0, 1, 1, 1], len(elements))
            normals = np.cross(elements[:, 1] - elements[:, 0], elements[:, 2] - elements[:, 0])
            colours = _colours_of(normals).repeat(corners, axis=0)
        else:
            places = elements[:, 0] if self.variable.shape == _DOT else elements[:, :3]
            points = np.pad(places, ((0, 0), (0, 3 - places.shape[1])))
            joined = (np.diff(strands, prepend=-1) == 0) & (form == "lines")
            if self.variable.shape == _DOT:
                colours = elements[:, 1]
            elif form == "lines":
                colours = _colours_of(points - np.roll(points, 1, axis=0))
            else:
                colours = np.broadcast_to(POINT_COLOUR, points.shape)
        return {
            "points": points.astype(np.float32),
            "joined": joined.astype(np.uint8),  # to the point before
            "colours": (255 * np.nan_to_num(colours, nan=0.7).clip(0, 1)).astype(np.uint8),
            "values": elements,
            "width": math.prod(self.variable.shape),
            "corners": corners,
            "strands": strands if self._has_sequences else None,
            "total": total,
        }

    def _table(self) -> dict[str, Any]:
        rows = []
        total = math.prod(self._sizes)
        for number in range(min(total, MOST_ROWS)):
            index = np.unravel_index(number, self._sizes)
            items = np.ravel(self._array[index])
            cells = words_of(items[:MOST_COLUMNS]) + ["…"] * (items.size > MOST_COLUMNS)
            rows.append([", ".join(map(str, index)), *cells])
        return {"rows": rows, "total": total}
