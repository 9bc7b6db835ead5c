"""Outputs, from the addresses that a library gives to what a caller is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._images import Image, reversed_axes
from ._values import Array, Variable

# By name: an array, an Image or a number.
Outputs = dict[str, Any]


class Taken:
    """Memory that a world has handed over. It is freed with the last array that lies in it."""

    def __init__(self, handle: int, free: Callable[[int], None]):
        self._handle, self._free = handle, free

    def __del__(self) -> None:
        self._free(self._handle)


class _Buffer:
    def __init__(self, address: int, dtype: np.dtype[Any], shape: tuple[int, ...], owner: Taken | None):
        self.__array_interface__ = {"version": 3, "data": (address, False), "typestr": dtype.str, "shape": shape}
        self._owner = owner


@dataclass(frozen=True)
class Placed:
    """An output as it lies in memory, which is still the world's if it has no `owner`."""

    sizes: tuple[int, ...]  # slowest first, without the components
    lengths: int | None
    data: int | None
    owner: Taken | None

    def array(self, address: int | None, dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
        if not address or 0 in shape:
            return np.empty(shape, dtype)
        array = np.asarray(_Buffer(address, dtype, shape, self.owner))
        return array if self.owner else array.copy()


def _sequences(variable: Variable, placed: Placed) -> Array:
    extents = placed.array(placed.lengths, np.dtype(np.int32), (math.prod(placed.sizes), 2))
    elements = placed.array(placed.data, variable.dtype, (int(extents[:, 1].sum()), *variable.shape))
    sequences = np.empty(len(extents), object)
    for strand, (offset, length) in enumerate(extents.tolist()):
        sequences[strand] = elements[offset : offset + length]
    return sequences.reshape(placed.sizes)


def output_of(variable: Variable, placed: Placed, as_image: Callable[[Array], Image] | None) -> Any:
    if variable.dynamic and not variable.is_global:
        array = _sequences(variable, placed)
    else:
        array = placed.array(placed.data, variable.dtype, placed.sizes + variable.shape)
    if as_image:
        return as_image(reversed_axes(array, len(placed.sizes)))
    return array.item() if variable.is_global and array.ndim == 0 else array
