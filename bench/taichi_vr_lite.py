"""vr-lite.diderot in Taichi, on one CPU thread. Prints the least time of its kernel alone.

usage: taichi_vr_lite.py RES OUT.npy
"""

import math
import sys
import time
from typing import Any

import nibabel
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu, cpu_max_num_threads=1, default_fp=ti.f32, fast_math=True, log_level=ti.ERROR)

RES = int(sys.argv[1])
SCAN = nibabel.load("/usr/share/mricron/templates/ch2.nii.gz")
NX, NY, NZ = SCAN.shape
STEP, DEPTH, LO, HI, OPACITY, SHINE = 0.5, 150.0, 40.0, 110.0, 0.35, 30.0


def unit(v: Any) -> Any:
    return v / np.linalg.norm(v)


eye, at = np.array([330.0, 450, 160]), np.array([0.0, -10, 5])
ahead = unit(at - eye)
right = unit(np.cross(ahead, [0, 0, 1]))
down = np.cross(ahead, right)
DIST, HALF_WIDTH = float(np.linalg.norm(at - eye)), math.tan(math.radians(12))
AHEAD, RIGHT, DOWN, LIGHT = (
    ti.Vector(v.tolist()) for v in (ahead, right, down, unit(-0.5 * right - 0.7 * down - ahead))
)
# The scan's axes are those of the world, so this version knows more than the Diderot one does.
EYE = ti.Vector((eye - SCAN.affine[:3, 3]).tolist())

volume = ti.field(ti.u8, (NZ, NY, NX))
volume.from_numpy(np.ascontiguousarray(np.asarray(SCAN.dataobj).T))
picture = ti.Vector.field(4, ti.f32, (RES, RES))


@ti.func
def weights(f):  # type: ignore[no-untyped-def]
    g = 1 - f
    return ti.Vector([g * g * g / 6, (0.5 * f - 1) * f * f + 2 / 3, (0.5 * g - 1) * g * g + 2 / 3, f**3 / 6])


@ti.func
def slopes(f):  # type: ignore[no-untyped-def]
    g = 1 - f
    return ti.Vector([-0.5 * g * g, (1.5 * f - 2) * f, (2 - 1.5 * g) * g, 0.5 * f * f])


@ti.func
def row(n, j, k):  # type: ignore[no-untyped-def]
    return ti.Vector([ti.cast(volume[n.z + k, n.y + j, n.x + i], ti.f32) for i in ti.static(range(4))])


@ti.func
def value(n, f):  # type: ignore[no-untyped-def]
    wy, wz = weights(f.y), weights(f.z)
    total = ti.Vector([0.0, 0.0, 0.0, 0.0])
    for k, j in ti.static(ti.ndrange(4, 4)):
        total += wy[j] * wz[k] * row(n, j, k)
    return total.dot(weights(f.x))


@ti.func
def gradient(n, f):  # type: ignore[no-untyped-def]
    wx, wy, wz, dy, dz = weights(f.x), weights(f.y), weights(f.z), slopes(f.y), slopes(f.z)
    sums = ti.Matrix.zero(ti.f32, 3, 4)
    for k, j in ti.static(ti.ndrange(4, 4)):
        sums += ti.Vector([wy[j] * wz[k], dy[j] * wz[k], wy[j] * dz[k]]).outer_product(row(n, j, k))
    return ti.Vector([sums[0, :].dot(slopes(f.x)), sums[1, :].dot(wx), sums[2, :].dot(wx)])


@ti.kernel
def render():  # type: ignore[no-untyped-def]
    for r, c in picture:
        across = (2 * (c + 0.5) / RES - 1) * RIGHT + (2 * (r + 0.5) / RES - 1) * DOWN
        ray = (AHEAD + HALF_WIDTH * across).normalized()
        halfway = (LIGHT - ray).normalized()
        t, transp, rgb = DIST - DEPTH, 1.0, ti.Vector([0.0, 0.0, 0.0])
        while transp >= 0.01 and t <= DIST + DEPTH:
            x = EYE + t * ray
            if 1 < x.x < NX - 2 and 1 < x.y < NY - 2 and 1 < x.z < NZ - 2:
                n, f = ti.cast(x, ti.i32) - 1, x - ti.floor(x)
                val = value(n, f)
                if val > LO:
                    ramp = ti.min(1, (val - LO) / (HI - LO))
                    grad = gradient(n, f)
                    normal = -grad / (grad.norm() + 0.001)
                    diffuse = 0.15 + 0.75 * ti.max(0, normal.dot(LIGHT))
                    specular = 0.3 * ti.max(0, normal.dot(halfway)) ** SHINE
                    colour = ti.Vector([0.9, 0.55, 0.4]) + ramp * ti.Vector([0.1, 0.4, 0.45])
                    rgb += transp * OPACITY * ramp * (diffuse * colour + specular)
                    transp *= 1 - OPACITY * ramp
            t += STEP
        picture[r, c] = ti.Vector([rgb.x, rgb.y, rgb.z, 1 - transp])


def seconds() -> float:
    start = time.perf_counter()
    render()
    ti.sync()
    return time.perf_counter() - start


least = min(seconds() for _ in range(3))  # the first call compiles
np.save(sys.argv[2], picture.to_numpy())
print(least)
