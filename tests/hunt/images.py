"""The images that generated programs load: five that never change, and random ones."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from tests import grids

# Round the widths of vectors, and below the widths of kernels.
SIZES = [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 15, 16, 17, 19, 31, 33]


@dataclass
class Image:
    samples: np.ndarray  # [i, j, k], and then any components on one axis
    axes: np.ndarray  # a column for each step
    origin: np.ndarray

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.samples.shape[: len(self.origin)]

    def write(self, path: Path) -> None:
        grids.write_image(path, self.samples, len(self.origin), self.axes, self.origin)


def random_sizes(random: Random, dim: int, most: int) -> tuple[int, ...]:
    """Sometimes with a long row or column, which takes several tiles."""
    if random.random() < 0.02:
        return (random.randint(1020, 1100), 2, 1)[:dim]
    while True:
        sizes = random.choices(SIZES, k=dim)
        if random.random() < 0.15:
            sizes[random.randrange(dim)] = random.randint(34, most)
        if math.prod(sizes) <= most:
            return tuple(sizes)


def random_frame(random: Random, dim: int, far: float) -> tuple[np.ndarray, np.ndarray]:
    """Axes and an origin: plain, with no rounding, flipped and exchanged, or oblique."""
    turned, origin = grids.oblique(dim, random.getrandbits(32))
    origin *= far / 120
    exchanged = np.eye(dim)[random.sample(range(dim), dim)]
    dyadic = np.diag(random.choices([0.5, 1, 2, -1], k=dim))
    uneven = np.diag([random.uniform(0.4, 3) * random.choice([1, -1]) for _ in range(dim)])
    frames = [(np.eye(dim), np.zeros(dim)), (dyadic, origin.round()), (uneven, origin), (exchanged @ uneven, origin)]
    return random.choice([*frames, (turned, origin), (turned, origin)])


def guess_flag(name: str, sample: str) -> str:
    return f"--guess={name}={grids.NRRD_NAMES.get(sample, sample)}"


def fixed_images() -> dict[str, Image]:
    """Each covers about -4..4. No sample lies at a round number, where positions could tie."""

    def image(at, sample, sizes, steps, origin) -> Image:
        return Image(at(*np.indices(sizes)).astype(sample), np.array(steps).T, np.array(origin))

    def balls(x, y, z):
        """Two bright ones in a volume that is mostly zero, so that there is space to skip."""
        first = 250 - 55 * np.sqrt((x - 8) ** 2 + (y - 9) ** 2 + (z - 8) ** 2)
        second = 200 - 50 * np.sqrt((x - 18) ** 2 + (y - 15) ** 2 + (z - 13) ** 2)
        return np.maximum(0, np.maximum(first, second)).round()

    def waves(x, y):
        return np.sin(0.7 * x) * np.cos(0.5 * y) + 0.03 * x

    def island(x, y):
        return np.maximum(0, 2 - 0.5 * np.hypot(x - 7, y - 6))

    def swirl(x, y):
        return np.stack([2 * np.sin(0.6 * y), 2 * np.cos(0.4 * x + 1)], -1).round()

    straight = np.diag([0.3137, 0.3391, 0.3719])
    oblique = [(0.3011, 0.0573, 0), (-0.0619, 0.3307, 0.0411), (0.0137, 0, -0.3623)]
    return {
        "balls-a": image(balls, "uint8", (26, 24, 22), straight, (-4.0131, -3.9173, -3.8719)),
        "balls-b": image(balls, "int16", (25, 23, 21), oblique, (-3.1171, -4.3313, 3.2117)),
        "plane-a": image(waves, "float32", (17, 15), np.diag([0.4813, 0.5317]), (-3.9127, -3.7311)),
        "plane-b": image(island, "float64", (19, 16), [(0.4513, 0.1319), (-0.1123, 0.4717)], (-3.2113, -4.4171)),
        "swirl": image(swirl, "int16", (14, 13), np.diag([0.6113, 0.6719]), (-3.9713, -4.0319)),
    }
