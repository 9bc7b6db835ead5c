"""Whether a benchmark's single-precision output agrees with a reference in double precision."""

from __future__ import annotations

import numpy as np
from inputs import Array


def pictures_agree(got: Array, want: Array) -> bool:
    """Rounding can move a sample across a threshold, so the greatest error is not bounded."""
    errors = abs(got - want)
    return bool(errors.mean() < 2e-5 and (errors <= 1e-3).mean() >= 0.999)


def streaks_agree(got: Array, want: Array) -> bool:
    return bool(abs(got - want).max() < 5e-4)


def ridge_points_agree(got: Array, want: Array) -> bool:
    """Each row is a position and the number of its seed."""
    common, in_got, in_want = np.intersect1d(got[:, 3], want[:, 3], return_indices=True)
    distances = np.linalg.norm(got[in_got, :3] - want[in_want, :3], axis=1)
    unmatched = len(got) + len(want) - 2 * len(common)
    return bool(unmatched < 0.01 * len(want) and (distances <= 0.01).mean() >= 0.99)


def particles_agree(got: Array, want: Array) -> bool:
    return bool(abs(got - want).max() < 1e-4)


def first_particles(count: int) -> Array:
    i = np.arange(count)
    a = (i % 30011 * 7919 + 1234) % 32749
    b = (a * a + i % 32003 * 131 + i // 30011) % 32719
    angle = 2 * np.pi * ((b * b + a * 17 + 1234) % 32717 + 0.5) / 32717
    z = 2 * (i + 0.5) / count - 1
    r = np.sqrt(1 - z * z)
    return np.stack([r * np.cos(angle), r * np.sin(angle), z], axis=1)


def particles(count: int, steps: int) -> Array:
    """particles.diderot, testing every pair."""
    pos = first_particles(count)
    radius, rate = 2.2 * np.sqrt(4 * np.pi / count), 0.05
    for _ in range(steps):
        away = (pos[:, None] - pos[None]) / radius
        d = np.linalg.norm(away, axis=2)
        force = np.einsum("ij,ijk->ik", np.maximum(0, 1 - d) ** 3 / (d + 0.01), away)
        force -= (force * pos).sum(axis=1, keepdims=True) * pos
        pos = pos + rate * radius * force
        pos /= np.linalg.norm(pos, axis=1, keepdims=True)
        rate = min(0.2, 0.05 / np.linalg.norm(force, axis=1).mean())
    return pos
