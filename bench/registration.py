"""The studies of registration. Both sides run in this process, on one thread, on images that are in memory."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from harness import HERE, Bench
from inputs import Array
from scipy.spatial.transform import Rotation
from voxels import SimpleITK as sitk
from voxels import compile_program, in_turns

EXAMPLES = HERE.parent / "examples"
HEAD = EXAMPLES / "data" / "ch2.nii.gz"
GOOD_ENOUGH = 0.1  # millimetres

# What examples/data/moved.diderot does, in LPS.
TURN = Rotation.from_rotvec(np.radians(15) * np.array([-1, 1, 2]) / np.sqrt(6)).as_matrix()
MIDDLE, SHIFT = np.array([0, 17, 19]), np.array([-10, 10, 5])
CORNERS = MIDDLE + np.array(list(itertools.product([-90.0, 90], [-108, 108], [-90, 90])))


class Settings(NamedTuple):
    """SimpleITK's: a first shrinking by averaging blocks, and then for each level its own, a blur and a share."""

    block: int
    factors: list[int]
    sigmas: list[float]
    shares: list[float]


# Round the quickest that a search found to be good enough. Its own pyramid on the whole scans takes longer.
SETTINGS = [
    Settings(3, [3, 1], [4, 0], [0.3, 0.1]),
    Settings(3, [3, 1], [4, 0], [0.1, 0.03]),
    Settings(4, [3, 1], [6, 0], [0.3, 0.2]),
]


def worst_error(corners: Array) -> float:
    return float(np.linalg.norm(corners - ((CORNERS - MIDDLE) @ TURN.T + MIDDLE + SHIFT), axis=1).max())


def register_with_itk(fixed: Any, moving: Any, settings: Settings) -> Array:
    small = [sitk.BinShrink(image, [settings.block] * 3) for image in (fixed, moving)]
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMeanSquares()
    method.SetMetricUseFixedImageGradientFilter(False)
    method.SetMetricUseMovingImageGradientFilter(False)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentagePerLevel(settings.shares, 1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(1, 0.001, 200, gradientMagnitudeTolerance=1e-8)
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel(settings.factors)
    method.SetSmoothingSigmasPerLevel(settings.sigmas)
    method.SetInitialTransform(sitk.Euler3DTransform(MIDDLE.tolist()))
    transform = method.Execute(*small)
    sitk.Resample(moving, fixed, transform)
    return np.array([transform.TransformPoint(corner) for corner in CORNERS.tolist()])


def beside_simpleitk(bench: Bench, _: list[str]) -> bool:
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    fixed = sitk.ReadImage(HEAD, sitk.sitkFloat32)
    moving = compile_program(bench, path=EXAMPLES / "data" / "moved.diderot")(scan=HEAD)["second"].to_simpleitk()
    program = compile_program(bench, path=EXAMPLES / "register.diderot")

    def register() -> Array:
        return np.array(np.c_[CORNERS, np.ones(8)] @ program(fixed=fixed, moving=moving)["transform"][:3].T)

    our_error = worst_error(register())
    print("SimpleITK's settings, its time and ours in s, the ratio, and its error in mm")
    for settings in SETTINGS:
        theirs = partial(register_with_itk, fixed, moving, settings)
        error = worst_error(theirs())
        ours_s, theirs_s = in_turns(register, theirs, turns=2)
        remark = "" if error < GOOD_ENOUGH else ", too great"
        print(f"{str(tuple(settings)):42}{theirs_s:6.2f}{ours_s:7.3f}{theirs_s / ours_s:6.1f}x{error:7.3f}{remark}")
    print(f"Our error is {our_error:.3f} mm")
    return our_error < GOOD_ENOUGH


def cost_of_derivatives(bench: Bench, _: list[str]) -> bool:
    run = partial(compile_program(bench, path=HERE / "derivatives.diderot"), img=sitk.ReadImage(HEAD, sitk.sitkFloat32))
    pose, step = np.array([0.12, -0.17, 0.26, 2.3, -1.7, 0.6]), np.array([1, 2, -1, 100, -50, 80]) * 1e-3
    ahead, behind = (run(pose=pose + sign * step, derivatives=False)["value"] for sign in (1, -1))
    right = np.isclose(run(pose=pose, derivatives=True)["slope"] @ step, (ahead - behind) / 2, rtol=0.01)
    alone, both = in_turns(*(partial(run, pose=pose, derivatives=wanted) for wanted in (False, True)))
    print(f"A value: {alone:.3f} s; with six derivatives: {both:.3f} s; {both / alone:.2f} values")
    return bool(right)

