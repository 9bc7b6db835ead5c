"""The images that generated programs load, and the fields that they make of them."""

from __future__ import annotations

import itertools
import math
import struct
from collections.abc import Callable
from pathlib import Path

FORMATS = {"uint8": "B", "int16": "h", "float": "f", "double": "d"}


def blobs(x: int, y: int, z: int) -> list[float]:
    """Two bright balls in a volume that is mostly zero, so that there is space to skip."""
    first = 250 - 55 * math.dist((x, y, z), (8, 9, 8))
    second = 200 - 50 * math.dist((x, y, z), (18, 15, 13))
    return [round(max(0, first, second))]


def waves(x: int, y: int) -> list[float]:
    return [math.sin(0.7 * x) * math.cos(0.5 * y) + 0.03 * x]


def island(x: int, y: int) -> list[float]:
    return [max(0.0, 2 - 0.5 * math.dist((x, y), (7, 6)))]


def swirl(x: int, y: int) -> list[float]:
    return [round(2 * math.sin(0.6 * y)), round(2 * math.cos(0.4 * x + 1))]


def write(
    path: Path, sample: str, sizes: tuple[int, ...], axes: str, origin: str, at: Callable[..., list[float]]
) -> None:
    places = itertools.product(*(range(size) for size in reversed(sizes)))
    samples = [at(*reversed(place)) for place in places]
    vector = len(samples[0]) > 1
    header = [
        "NRRD0005",
        f"type: {sample}",
        f"dimension: {len(sizes) + vector}",
        "sizes: " + "2 " * vector + " ".join(map(str, sizes)),
        "kinds: " + "2-vector " * vector + " ".join(["space"] * len(sizes)),
        f"space dimension: {len(sizes)}",
        "space directions: " + "none " * vector + axes,
        f"space origin: {origin}",
        "endian: little",
        "encoding: raw",
    ]
    values = [value for components in samples for value in components]
    data = struct.pack(f"<{len(values)}{FORMATS[sample]}", *values)
    path.write_bytes("\n".join(header).encode() + b"\n\n" + data)


def write_all(folder: Path) -> None:
    """Each covers about -4..4. No sample lies at a round number, where positions could tie."""
    straight = "(0.3137,0,0) (0,0.3391,0) (0,0,0.3719)"
    oblique = "(0.3011,0.0573,0) (-0.0619,0.3307,0.0411) (0.0137,0,-0.3623)"
    write(folder / "balls-a.nrrd", "uint8", (26, 24, 22), straight, "(-4.0131,-3.9173,-3.8719)", blobs)
    write(folder / "balls-b.nrrd", "int16", (25, 23, 21), oblique, "(-3.1171,-4.3313,3.2117)", blobs)
    write(folder / "plane-a.nrrd", "float", (17, 15), "(0.4813,0) (0,0.5317)", "(-3.9127,-3.7311)", waves)
    turned = "(0.4513,0.1319) (-0.1123,0.4717)"
    write(folder / "plane-b.nrrd", "double", (19, 16), turned, "(-3.2113,-4.4171)", island)
    write(folder / "swirl.nrrd", "int16", (14, 13), "(0.6113,0) (0,0.6719)", "(-3.9713,-4.0319)", swirl)
