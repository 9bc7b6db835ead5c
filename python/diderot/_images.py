"""Every kind of image in memory, brought to one form."""

import importlib
import math
import sys
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.lib import recfunctions
from numpy.typing import ArrayLike, DTypeLike

from ._pictures import Grid, png_of
from ._values import Array, Variable, unmasked

_SIGNS = {"RAS": (1, 1, 1, 1), "LAS": (-1, 1, 1, 1), "LPS": (-1, -1, 1, 1)}
_NIFTI_UNITS = {"meter": 1e3, "mm": 1.0, "micron": 1e-3}
_NIFTI_CODES = dict(enumerate(_NIFTI_UNITS.values(), 1))


@dataclass(frozen=True, eq=False)
class Image:
    """Samples with a place in the world: `array[i, j, k]` lies at `affine @ (i, j, k, 1)`.

    Components come last. The default affine is the identity. `space` may be "RAS", "LAS" or "LPS", and
    `unit` is the millimetres in the affine's unit of length. A 2-D image that is a slice of a volume has
    a 4 x 4 `volume` too, which then places it in three dimensions.
    """

    array: ArrayLike
    affine: ArrayLike | None = None
    space: str | None = None
    _: KW_ONLY
    unit: float | None = None
    volume: ArrayLike | None = None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def _in_space(self, space: str) -> tuple[Array, int, Array]:
        """The array, its dimension, and its affine with three axes."""
        array = np.asarray(self.array)
        given = np.eye(min(array.ndim, 3) + 1) if self.affine is None else np.asarray(self.affine, np.float64)
        affine = _with_three_axes(given if self.volume is None else np.asarray(self.volume, np.float64))
        affine = np.multiply(_SIGNS[self.space or space], _SIGNS[space])[:, None] * affine + 0.0
        return array.view(np.uint8) if array.dtype == bool else array, min(len(given) - 1, array.ndim), affine

    def _grid(self) -> Grid:
        array, dimension, affine = self._in_space("RAS")
        samples = array.reshape(*array.shape[:dimension], math.prod(array.shape[dimension:]))
        return Grid(samples, affine, is_anatomical=self.space is not None)

    def _repr_png_(self) -> bytes | None:
        """What Jupyter shows: a picture, or the three middle slices of a volume."""
        grid = self._grid()
        return png_of(grid) if len(grid.sizes) in (2, 3) and grid.samples.size else None

    def to_nibabel(self) -> Any:
        """A nibabel.Nifti1Image in the same place, which shares the array. Components follow the third axis."""
        array, dimension, affine = self._in_space("RAS")
        if array.ndim > dimension:
            array = np.expand_dims(array, tuple(range(dimension, 3)))
        unit = next((name for name, size in _NIFTI_UNITS.items() if size == self.unit), None)
        affine[:3] *= 1 if unit else self.unit or 1
        image = importlib.import_module("nibabel").Nifti1Image(array, affine, dtype=array.dtype)
        image.header.set_xyzt_units(unit or ("mm" if self.unit else None))
        return image

    def to_simpleitk(self) -> Any:
        """A SimpleITK.Image in the same place, in millimetres, with a copy of the array. A tensor becomes a vector."""
        array, dimension, affine = self._in_space("LPS")
        affine[:3] *= self.unit or 1
        is_vector, side = array.ndim > dimension, 3 if affine[2, [0, 1, 3]].any() else max(dimension, 2)
        array = array.reshape(*array.shape[:dimension], *[1] * (side - dimension), *[-1] * is_vector)
        image = importlib.import_module("SimpleITK").GetImageFromArray(reversed_axes(array, side), is_vector)
        spacing = np.linalg.norm(affine[:side, :side], axis=0)
        image.SetSpacing(spacing.tolist())
        image.SetDirection((affine[:side, :side] / spacing).ravel().tolist())
        image.SetOrigin(affine[:side, -1].tolist())
        return image


def _with_three_axes(affine: Array) -> Array:
    dimension, full = len(affine) - 1, np.eye(4)
    full[:dimension, [*range(dimension), -1]] = affine[:-1]
    return full


def reversed_axes(array: Array, dimension: int) -> Array:
    """With its spatial axes in the other order."""
    return array.transpose(*reversed(range(dimension)), *range(dimension, array.ndim))


@dataclass(frozen=True, eq=False)
class Samples:
    """An image that fits its input."""

    array: Array  # with exactly one axis of components, and a sample type that the runtime has
    affine: Array  # 4 x 4
    space: str | None
    unit: float  # 0 if it has none

    @property
    def sample_type(self) -> str:
        name = self.array.dtype.name
        return {"float32": "float", "float64": "double"}.get(name, name)


def _without_flat_axes(variable: Variable, image: Image, dimension: int) -> Image:
    """From an image with that many spatial axes. A volume of one slice fits a 2-D input."""
    array, flat = np.asanyarray(image.array), list[int]()
    for axis in reversed(range(dimension)):
        if dimension - len(flat) > variable.dimension and array.shape[axis] == 1:
            flat.insert(0, axis)
    if dimension - len(flat) != variable.dimension:
        raise ValueError(
            f"{variable.name} needs an image of dimension {variable.dimension}, not one of the shape {array.shape}"
        )
    columns = [*(axis for axis in range(3) if axis not in flat), *flat, 3]
    affine = _with_three_axes(np.asarray(image.affine))[:, columns]
    return replace(image, array=array.squeeze(tuple(flat)), affine=affine)


def _nifti_frame(image: Any) -> tuple[Array, str | None]:
    """As its file is read. With neither transform, nibabel makes up one that centres the image."""
    header, affine = image.header, image.affine
    sform, qform = int(header["sform_code"]), int(header["qform_code"])
    if not sform and not qform and (affine is None or np.array_equal(affine, header.get_base_affine())):
        return np.diag([*(float(step) or 1 for step in header["pixdim"][1:4]), 1]), None
    if affine is None or (qform and not affine[:3, : len(image.shape[:3])].any(axis=0).all()):
        return header.get_qform() if qform else header.get_sform(), "RAS"
    return affine, "RAS"


def _from_nibabel(variable: Variable, image: Any) -> Image:
    stored = image.dataobj
    array = np.asanyarray(stored)
    if (getattr(stored, "slope", 1), getattr(stored, "inter", 0)) != (1, 0) and stored.dtype.itemsize < 8:
        array = array.astype(variable.dtype)  # scaled samples become reals, as they do from a file
    if hasattr(image.header, "get_sform"):
        placed = Image(array, *_nifti_frame(image), unit=_NIFTI_CODES.get(int(image.header["xyzt_units"]) & 7))
    else:
        placed = Image(array, np.eye(4) if image.affine is None else image.affine, "RAS")
    return _without_flat_axes(variable, placed, min(array.ndim, 3))


def _from_simpleitk(variable: Variable, image: Any) -> Image:
    dimension = image.GetDimension()
    if dimension > 3:
        raise ValueError(f"{variable.name} needs an image of dimension {variable.dimension}, not {dimension}")
    array = sys.modules["SimpleITK"].GetArrayViewFromImage(image)
    affine = np.eye(dimension + 1)
    affine[:-1, :-1] = np.reshape(image.GetDirection(), (dimension, dimension)) * image.GetSpacing()
    affine[:-1, -1] = image.GetOrigin()
    return _without_flat_axes(variable, Image(reversed_axes(array, dimension), affine, "LPS"), dimension)


def _with_known_type(name: str, array: Array) -> Array:
    if array.dtype.names:  # such as NIfTI's RGB
        array = recfunctions.structured_to_unstructured(array)
    if array.dtype.kind == "b":
        return array.astype(np.uint8)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} needs a path, or an image or array of real numbers, not one of {array.dtype.name}")
    size = min(max(array.dtype.itemsize, 4), 8) if array.dtype.kind == "f" else array.dtype.itemsize
    return array.astype(f"{array.dtype.kind}{size}", copy=False)


def _with_component_axis(variable: Variable, array: Array) -> Array:
    dimension, width = variable.dimension, math.prod(variable.shape)
    components = tuple(size for size in array.shape[dimension:] if size != 1)
    if array.ndim < dimension or components not in (variable.shape, (width,)):
        wanted = ", ".join([*"ijk"[:dimension], *map(str, variable.shape)])
        raise ValueError(f"{variable.name} needs an array of the shape ({wanted}), not {array.shape}")
    return array.reshape(*array.shape[:dimension], width)


def _fitted_affine(variable: Variable, given: ArrayLike | None) -> Array:
    side = variable.dimension + 1
    affine = np.eye(side) if given is None else np.asarray(given, dtype=np.float64)
    if affine.shape not in ((side, side), (4, 4)):
        raise ValueError(f"the affine of {variable.name} must have the shape {(side, side)}, not {affine.shape}")
    if affine[-1, :-1].any() or affine[-1, -1] != 1:
        raise ValueError(f"the last row of the affine of {variable.name} must be 0, ..., 0, 1, not {affine[-1]}")
    return _with_three_axes(affine)


def samples_of(variable: Variable, value: Any) -> Samples:
    """Neither nibabel nor SimpleITK is imported: whoever has such an image has done that."""
    if hasattr(value, "dataobj") and hasattr(value, "affine"):
        value = _from_nibabel(variable, value)
    elif hasattr(value, "GetDirection"):
        value = _from_simpleitk(variable, value)
    elif not isinstance(value, Image):
        value = Image(value)
    array = _with_known_type(variable.name, np.asarray(unmasked(value.array, variable.dtype)))
    affine = _fitted_affine(variable, value.affine if value.volume is None else value.volume)
    return Samples(_with_component_axis(variable, array), affine, value.space, value.unit or 0)
