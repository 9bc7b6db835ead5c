"""Images with oblique axes, and the convolution of the language's definition written out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np

from .jets import Array

# Coefficients in |x|, for each unit interval from 0 outwards.
KERNELS = {
    "tent": ["1 -1"],
    "ctmr": ["1 0 -5/2 3/2", "2 -4 5/2 -1/2"],
    "bspln3": ["2/3 0 -1 1/2", "4/3 -2 1 -1/6"],
    "bspln5": ["11/20 0 -1/2 0 1/4 -1/12", "17/40 5/8 -7/4 5/4 -3/8 1/24", "81/40 -27/8 9/4 -3/4 1/8 -1/120"],
    "c4hexic": [
        "69/80 0 -23/16 0 19/16 -7/12 1/16",
        "3/160 35/8 -341/32 10 -147/32 25/24 -3/32",
        "1539/160 -189/8 747/32 -12 109/32 -61/120 1/32",
    ],
}


def write_nrrd(path: Path, array: Array, *fields: str) -> None:
    """The array's last axis is the file's first."""
    sample = {"float32": "float", "float64": "double"}.get(array.dtype.name, array.dtype.name)
    sizes = " ".join(str(size) for size in reversed(array.shape))
    header = ["NRRD0005", f"type: {sample}", f"dimension: {array.ndim}", f"sizes: {sizes}", *fields]
    path.write_bytes("\n".join([*header, "endian: little", "encoding: raw", "", ""]).encode() + array.tobytes())


@cache
def weight(kernel: str, offset: int) -> Array:
    """Of the sample `offset` cells on, as a polynomial in the position's fraction, highest power first.

    It is expanded exactly, since the outer pieces' terms cancel and would lose two digits.
    """
    sign, piece = (-1, offset - 1) if offset > 0 else (1, -offset)
    terms = [Fraction(c) * sign**n for n, c in enumerate(KERNELS[kernel][piece].split())]
    powers = range(len(terms))
    shifted = [sum(terms[n] * math.comb(n, k) * (-offset) ** (n - k) for n in powers[k:]) for k in powers]
    return np.array(shifted[::-1], dtype=np.float64)


def bordered(border: str, index: Array, size: int) -> Array:
    if border == "wrap":
        return index % size
    if border == "mirror":
        return np.asarray(np.minimum(index % (2 * size), (-1 - index) % (2 * size)))
    return np.clip(index, 0, size - 1)


@dataclass
class Image:
    samples: Array  # by x, y and z, as far as it has them, and then by component
    axes: Array  # a column for each
    origin: Array

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.samples.shape[:-1])

    def write(self, path: Path) -> None:
        dim, components = len(self.sizes), self.samples.shape[-1]
        vectors = [f"({','.join(repr(float(x)) for x in vector)})" for vector in (*self.axes.T, self.origin)]
        array = self.samples.transpose(*reversed(range(dim)), dim)
        write_nrrd(
            path,
            array if components > 1 else array[..., 0],
            "kinds:" + " list" * (components > 1) + " space" * dim,
            f"space dimension: {dim}",
            "space directions: " + "none " * (components > 1) + " ".join(vectors[:-1]),
            f"space origin: {vectors[-1]}",
        )

    def to_index(self, points: Array) -> Array:
        return np.asarray(np.linalg.solve(self.axes, points - self.origin[:, None]))

    def convolve(self, kernel: str, border: str, fill: Array, x: Array, orders: Array) -> Array:
        """A derivative in index space: a row of components for each column of `x`."""
        support, cell = len(KERNELS[kernel]), np.floor(x).astype(np.int64)
        offsets = np.arange(1 - support, support + 1)
        taps = np.indices([len(offsets)] * len(x)).reshape(len(x), -1)
        wanted = cell[:, None] + offsets[taps][..., None]  # by axis, place in the stencil and position
        used = tuple(bordered(border, index, size) for index, size in zip(wanted, self.sizes))
        samples = self.samples[used].astype(np.float64)
        if border == "border":
            samples[np.any(wanted != np.array(used), axis=0)] = fill
        for tap, order, fraction in zip(taps, orders, x - cell):
            weights = np.array([np.polyval(np.polyder(weight(kernel, int(i)), order), fraction) for i in offsets])
            samples *= weights[tap][..., None]
        return np.asarray(np.ascontiguousarray(samples.transpose(1, 2, 0)).sum(axis=-1))
