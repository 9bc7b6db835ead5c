"""The benchmarks' data: two scans from Debian's mricron-data, and three generated images."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
SCANS = Path("/usr/share/mricron/templates")
NRRD_TYPES = {"uint8": "uchar", "int16": "short", "int32": "int", "float32": "float", "float64": "double"}


def write_nrrd(
    path: Path, samples: Array, origin: list[float], spacing: list[float], compress: bool = False
) -> None:
    """`samples` has its slowest axis first, and its components, if any, last."""
    dim = len(origin)
    components = samples.ndim > dim
    axes = ["(" + ",".join(map(repr, row.tolist())) + ")" for row in np.diag(spacing)]
    fields = {
        "type": NRRD_TYPES[samples.dtype.name],
        "dimension": samples.ndim,
        "space dimension": dim,
        "sizes": " ".join(map(str, samples.shape[::-1])),
        "space directions": " ".join(["none"] * components + axes),
        "centerings": " ".join(["???"] * components + ["cell"] * dim),
        "kinds": " ".join(["3D-matrix" if samples.shape[-1] == 9 else "vector"] * components + ["space"] * dim),
        "space origin": "(" + ",".join(map(repr, origin)) + ")",
        "endian": "little",
        "encoding": "gzip" if compress else "raw",
    }
    header = "NRRD0004\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + "\n"
    data = samples.tobytes()
    path.write_bytes(header.encode() + (gzip.compress(data, 6) if compress else data))


def read_nrrd(path: Path) -> Array:
    """A raw array, as the benchmarks write them."""
    header, _, data = path.read_bytes().partition(b"\n\n")
    fields = dict(line.split(": ", 1) for line in header.decode().splitlines() if ": " in line)
    sample_type = next(name for name, theirs in NRRD_TYPES.items() if fields["type"] in (name, theirs))
    return np.frombuffer(data, sample_type).reshape([int(size) for size in fields["sizes"].split()[::-1]])


def write_scan(path: Path, name: str, sample_type: str = "uint8", compress: bool = True) -> None:
    scan = nibabel.load(SCANS / f"{name}.nii.gz")
    samples = np.asarray(scan.dataobj).T.astype(sample_type)
    write_nrrd(path, samples, scan.affine[:3, 3].tolist(), np.diag(scan.affine)[:3].tolist(), compress)


def write_flow(path: Path) -> None:
    """A stream along x with a street of vortices in it."""
    origin, spacing = [-12 + 1 / 12, -4 + 1 / 16], [1 / 6, 1 / 8]
    x, y = np.meshgrid(origin[0] + spacing[0] * np.arange(192), origin[1] + spacing[1] * np.arange(64))
    flow = np.stack([1 - (y / 4) ** 8, np.zeros_like(y)], axis=-1)
    for k in range(9):
        side = (-1) ** k
        dx, dy = x - (1 + 2.2 * k), y - 0.6 * side
        flow += (2.5 * side * np.exp(-(dx**2 + dy**2)))[..., None] * np.stack([dy, -dx], axis=-1)
    write_nrrd(path, flow.astype(np.float32), origin, spacing)


def write_curvature_map(path: Path) -> None:
    """Orange where a surface is convex, blue where it is concave, green at saddles."""
    k1, k2 = np.meshgrid(*[np.linspace(-1.125, 1.125, 37)] * 2)
    convex, saddle = (k1 + k2) / 2, np.maximum(0, -k1 * k2)
    colour = np.stack([0.8 + 0.4 * convex - 0.5 * saddle, 0.8 - 0.25 * abs(convex), 0.8 - 0.6 * convex], -1)
    write_nrrd(path, colour.clip(0, 1).astype(np.float32), [-1.125] * 2, [0.0625] * 2)


def write_all(folder: Path) -> None:
    folder.mkdir()
    write_scan(folder / "ch2.nrrd", "ch2")
    write_scan(folder / "ch2bet.nrrd", "ch2bet")
    write_flow(folder / "flow.nrrd")
    write_curvature_map(folder / "curvature-map.nrrd")
    noise = np.random.default_rng(2012).uniform(-1, 1, (256, 256)).astype(np.float32)
    write_nrrd(folder / "noise.nrrd", noise, [0, 0], [1 / 32] * 2)
