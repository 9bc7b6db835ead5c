"""How an image is laid out for the eye, in the viewer and in Jupyter."""

import itertools
import struct
import zlib
from dataclasses import dataclass

import numpy as np

from ._values import Array

_ENDS = ("LR", "PA", "IS")  # of the axes of RAS
_NOTEBOOK_SIDES = 256, 1024  # the least and the most pixels along a slice's longer side


@dataclass(frozen=True)
class Pane:
    """A picture, or a slice of a volume. Its pairs are for across and down the screen."""

    pixels: Array  # by row, column and component
    axes: tuple[int, ...]
    flipped: tuple[bool, ...]
    extent: tuple[float, ...]  # in the world's units
    labels: str  # of the left, right, top and bottom, if they have names


@dataclass(frozen=True)
class Grid:
    samples: Array  # with exactly one axis of components
    affine: Array  # 4 x 4, in RAS if it is anatomical
    is_anatomical: bool = False

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.samples.shape[:-1])

    @property
    def middle(self) -> tuple[int, ...]:
        return tuple(size // 2 for size in self.sizes)

    def panes(self, at: tuple[int, ...]) -> list[Pane]:
        """A picture lies as in its file. A volume is cut at a voxel, and turned as nearly upright as its axes allow."""
        if len(self.sizes) == 2:
            return [self._pane(self.samples, (0, 1), (False, False), "")]
        cosines = self.affine[:3, :3] / np.linalg.norm(self.affine[:3, :3], axis=0)
        nearest = max(itertools.permutations(range(3)), key=lambda axes: float(abs(cosines[range(3), axes]).sum()))
        panes = []
        for right, up, through in ((0, 1, 2), (0, 2, 1), (1, 2, 0)):
            axes, cut = (nearest[right], nearest[up]), nearest[through]
            flipped = bool(cosines[right, axes[0]] < 0), bool(cosines[up, axes[1]] > 0)
            plane = self.samples.transpose(cut, *axes, 3)[at[cut]]
            panes.append(self._pane(plane, axes, flipped, (_ENDS[right] + _ENDS[up][::-1]) * self.is_anatomical))
        return panes

    def _pane(self, plane: Array, axes: tuple[int, ...], flipped: tuple[bool, ...], labels: str) -> Pane:
        pixels = np.flip(plane, tuple(np.flatnonzero(flipped))).swapaxes(0, 1)
        extent = tuple(float(np.linalg.norm(self.affine[:3, axis])) * self.sizes[axis] for axis in axes)
        return Pane(pixels, axes, flipped, extent, labels)

    def usual_range(self) -> tuple[float, float]:
        """What a program's PNG shows as black and as white."""
        values = self.samples.ravel("K")
        finite = np.isfinite(values)
        values = values if finite.all() else values[finite]
        if np.count_nonzero((values >= 0) & (values <= 1)) >= 0.99 * values.size:
            return 0.0, 1.0
        low, high = float(values.min()), float(values.max())
        return (low, high) if low < high else (min(low, 0.0), max(high, 0.0))


def _resized(pane: Pane, scale: float) -> Array:
    """With square pixels, each that of the nearest sample."""
    columns, rows = (max(1, round(length * scale)) for length in pane.extent)
    height, width = pane.pixels.shape[:2]
    return np.asarray(pane.pixels[np.ix_(np.arange(rows) * height // rows, np.arange(columns) * width // columns)])


def _encoded(rgb: Array) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width = rgb.shape[:2]
    rows = np.pad(rgb.reshape(height, -1), ((0, 0), (1, 0)))  # each begins with 0, for no filter
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows.tobytes())) + chunk(b"IEND")


def png_of(grid: Grid) -> bytes:
    """Its panes, side by side and to one scale."""
    panes, (low, high) = grid.panes(grid.middle), grid.usual_range()
    scale = float(np.clip(max(grid.sizes), *_NOTEBOOK_SIDES)) / max(max(pane.extent) for pane in panes)
    channels = [0, 1, 2] if grid.samples.shape[-1] in (3, 4) else [0, 0, 0]
    parts = [(_resized(pane, scale)[..., channels].astype(np.float64) - low) / (high - low) for pane in panes]
    spare = [max(len(part) for part in parts) - len(part) for part in parts]
    whole = np.hstack([np.pad(part, ((n // 2, n - n // 2), (0, 0), (0, 0))) for part, n in zip(parts, spare)])
    return _encoded((255 * np.nan_to_num(whole).clip(0, 1)).round().astype(np.uint8))
