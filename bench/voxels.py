"""The programs of grids/, as whole Python calls, beside the tools that people use for the same work."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import inputs
import nibabel
import numpy as np
from harness import HERE, Bench
from inputs import Array

sys.path += [str(HERE.parent / "python"), str(HERE.parent / "build" / "python")]
import diderot  # noqa: E402
import SimpleITK as SimpleITK  # noqa: E402
from scipy import ndimage  # noqa: E402
from scipy.spatial.transform import Rotation  # noqa: E402

Work = Callable[[], Any]

# Arrays here are indexed [z, y, x], as SimpleITK's are. Their transposes go to Diderot.
TURN = Rotation.from_euler("xyz", [7, -10, 15], degrees=True).as_matrix()
SPLINE = ([1 / 6, 4 / 6, 1 / 6], [-0.5, 0, 0.5], [1.0, -2, 1])  # bspln3 and its derivatives, at the samples
SCALES = [1.0, 2.0, 4.0]
STEPS, LABELS = 20, 116


def head() -> Array:
    return np.ascontiguousarray(np.asarray(nibabel.load(inputs.SCANS / "ch2.nii.gz").dataobj).T, np.float32)


def shift(a: Array) -> Array:
    centre = (np.array(a.shape[::-1]) - 1) / 2
    return np.asarray(centre - TURN @ centre + [2.3, -1.7, 0.6])


def labels(a: Array) -> Array:
    return np.asarray(np.indices(a.shape, np.int16).sum(0) % LABELS, np.uint8)


def derivative(a: Array, *axes: int) -> Array:
    for axis in range(3):
        a = ndimage.correlate1d(a, SPLINE[axes.count(axis)], axis, mode="nearest")
    return a


def slope(a: Array) -> Any:
    return np.sqrt(sum(derivative(a, axis) ** 2 for axis in range(3)))


def vesselness(a: Array) -> Array:
    a, best = a.astype(float), np.zeros(a.shape)
    for scale, width in zip(SCALES, np.sqrt(np.diff([1 / 3, *np.square(SCALES)])), strict=True):
        a = ndimage.gaussian_filter(a, width, mode="nearest")
        hessian = scale**2 * np.stack([derivative(a, i, j) for i in range(3) for j in range(3)], -1)
        low, middle, high = np.moveaxis(np.linalg.eigvalsh(hessian.reshape(*a.shape, 3, 3)), -1, 0)
        with np.errstate(all="ignore"):
            shape = (1 - np.exp(-2 * (middle / low) ** 2)) * np.exp(-2 * high**2 / (middle * low))
        strength = 1 - np.exp(-(low**2 + middle**2 + high**2) / (2 * 15**2))
        best = np.maximum(best, np.where((middle < 0) & (high < -middle), shape * strength, 0))
    return best


def diffused(a: Array) -> Array:
    for _ in range(STEPS):
        total = np.zeros_like(a)
        for axis in range(3):
            flux = np.diff(a, axis=axis)
            flux /= 1 + flux * flux / 400
            np.moveaxis(total, axis, 0)[:-1] += np.moveaxis(flux, axis, 0)
            np.moveaxis(total, axis, 0)[1:] -= np.moveaxis(flux, axis, 0)
        a = a + 0.0625 * total
    return a


def itk_vesselness(a: Array) -> Work:
    image = SimpleITK.GetImageFromArray(a)

    def at_scale(scale: float) -> Any:
        soft = SimpleITK.SmoothingRecursiveGaussian(image, scale) * scale**2
        return SimpleITK.ObjectnessMeasure(soft, 0.5, 0.5, 15, False, 1, True)

    return lambda: SimpleITK.NaryMaximum([at_scale(scale) for scale in SCALES])


def scipy_label_means(a: Array) -> Work:
    atlas = labels(a)
    return lambda: ndimage.mean(a, atlas, range(LABELS))


class Job(NamedTuple):
    program: str
    inputs: Callable[[Array], dict[str, Any]]
    answer: Callable[[Array], Any]
    peer: str
    prepare_peer: Callable[[Array], Work] | None = None  # if the peer is not what gives the answer


def blurring(sigma: float) -> Job:
    return Job("blur", lambda a: {"sigma": sigma}, lambda a: ndimage.gaussian_filter(a, sigma, mode="nearest"), "SciPy")


def resampling(program: str, order: int, mode: str, interpolator: int) -> Job:
    def answer(a: Array) -> Any:
        return ndimage.affine_transform(a, TURN[::-1, ::-1], shift(a)[::-1], order=order, mode=mode)

    def prepare_peer(a: Array) -> Work:
        image, motion = SimpleITK.GetImageFromArray(a), SimpleITK.AffineTransform(TURN.ravel(), shift(a))
        return lambda: SimpleITK.Resample(image, motion, interpolator)

    return Job(program, lambda a: {"turn": TURN, "shift": shift(a)}, answer, "SimpleITK", prepare_peer)


JOBS = {
    "gradient": Job("gradient", lambda a: {}, slope, "SciPy"),
    "gradient-strands": Job("gradient-strands", lambda a: {}, slope, "SciPy"),
    "resample": resampling("resample", 1, "grid-constant", SimpleITK.sitkLinear),
    "resample-cubic": resampling("resample-cubic", 3, "reflect", SimpleITK.sitkBSpline),
    "blur-2": blurring(2),
    "blur-8": blurring(8),
    "diffusion": Job("diffusion", lambda a: {"steps": STEPS}, diffused, "NumPy"),
    "label-means": Job(
        "label-means", lambda a: {"labels": labels(a).T}, lambda a: scipy_label_means(a)(), "SciPy", scipy_label_means
    ),
    "vesselness": Job("vesselness", lambda a: {"scales": SCALES}, vesselness, "SimpleITK", itk_vesselness),
}


def compile_program(bench: Bench, workers: int = 1, **program: Any) -> Any:
    os.environ["PATH"] = os.path.dirname(bench.compiler) + os.pathsep + os.environ["PATH"]
    return diderot.compile(**program, workers=workers)


def prepare(bench: Bench, a: Array, given: dict[str, Any], workers: int = 1, **program: Any) -> Work:
    compiled = compile_program(bench, workers, **program)
    compiled(img=a.T, **given)  # builds it for the sample type
    return lambda: compiled(img=a.T, **given)["result"]


def prepare_job(bench: Bench, job: Job, a: Array, workers: int = 1) -> Work:
    return prepare(bench, a, job.inputs(a), workers, path=HERE / "grids" / f"{job.program}.diderot")


def in_turns(*sides: Work, turns: int = 3) -> list[float]:
    """Each side's least elapsed time. In a turn, a quick side runs again and again for a while."""
    least = [np.inf] * len(sides)
    for _ in range(turns):
        for n, work in enumerate(sides):
            end = time.perf_counter() + 0.3
            while (start := time.perf_counter()) < end:
                work()
                least[n] = min(least[n], time.perf_counter() - start)
    return least


def is_right(bench: Bench, job: Job, a: Array) -> bool:
    got, want = prepare_job(bench, job, a)(), job.answer(a)
    got = np.asarray(got).T if isinstance(got, diderot.Image) else got
    return got.shape == want.shape and bool(np.quantile(abs(got - want), 0.999) < 2e-4 * want.max())


def beside_peers(bench: Bench, _: list[str]) -> bool:
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    a, all_right = head(), True
    print("ns a voxel        answer    ours      peer            ratio")
    for name, job in JOBS.items():
        right = is_right(bench, job, np.ascontiguousarray(a[60:100, 70:125, 50:97]))
        peer = job.prepare_peer(a) if job.prepare_peer else lambda job=job: job.answer(a)  # type: ignore[misc]
        ours, theirs = (1e9 * t / a.size for t in in_turns(prepare_job(bench, job, a), peer))
        verdict = "right" if right else "WRONG"
        print(f"{name:17} {verdict:6} {ours:7.2f} {theirs:9.1f} {job.peer:10} {theirs / ours:6.1f}", flush=True)
        all_right &= right
    return all_right


def with_more_cores_and_voxels(bench: Bench, _: list[str]) -> bool:
    a = head()
    tenfold = np.tile(a, (5, 2, 1))
    print("                  two cores over one   ten times the voxels")
    for name in ("gradient", "resample-cubic", "diffusion"):
        sides = [prepare_job(bench, JOBS[name], *how) for how in ((a, 1), (a, 2), (tenfold, 1))]
        one, two, many = in_turns(*sides)
        print(f"{name:17} {one / two:18.2f} {many / one:22.1f}", flush=True)

    # The most that tiling in time could gain. The small grid takes many steps, so that the call does not count.
    small, program = np.ascontiguousarray(a[86:94, 60:108]), HERE / "grids" / "diffusion.diderot"
    sides = [prepare(bench, b, {"steps": steps}, path=program) for b, steps in ((a, STEPS), (small, 50 * STEPS))]
    in_memory, in_cache = in_turns(*sides)
    ratio = (in_memory / a.size) / (in_cache / small.size / 50)
    print(f"A step of diffusion in memory, over one in the cache: {ratio:.2f}")
    return True


def in_each_shape(bench: Bench, _: list[str]) -> bool:
    """No kind of stage should be far slower than its arithmetic explains."""
    a = head()
    vectors = np.moveaxis(np.stack([a] * 3, -1), -1, 0)  # a sample's components lie side by side
    slope_of = "sample(|∇({})|, img)".format
    cases = {
        "gradient of floats": (a, slope_of("bspln3 ⊛ clamp(img)")),
        "of uint8": (a.astype("uint8"), slope_of("bspln3 ⊛ clamp(img)")),
        "of doubles": (a.astype(float), slope_of("bspln3 ⊛ clamp(img)")),
        "with bspln5, mirrored": (a, slope_of("bspln5 ⊛ mirror(img)")),
        "with a constant border": (a, slope_of("ctmr ⊛ border(img, 0)")),
        "in 2-D": (a.reshape(181 * 31, -1), slope_of("bspln3 ⊛ wrap(img)")),
        "with rows of 7": (a.reshape(-1, 181, 7), slope_of("bspln3 ⊛ clamp(img)")),
        "of 3-vectors": (vectors, "sample(|∇⊗(bspln3 ⊛ clamp(img))|, img)"),
        "between the samples": (a, "sample { |∇(bspln3 ⊛ clamp(img))(p + [0.5, 0.3, 0.1])| | p in img }"),
        "at every second sample": (a, "sample { |∇(bspln3 ⊛ mirror(img))(2*p)| | p in img }"),
        "two voxels": (a, "sample { clamp(img)[i + 1, j, k] - clamp(img)[i, j, k - 1] | (i, j, k) in img }"),
        "a stride of 2": (a, "sample { mirror(img)[2*i, j, k] | (i, j, k) in img }"),
        "transposed": (a, "sample { clamp(img)[j, i, k] | (i, j, k) in img }"),
        "nearest": (a, "sample { (nearest ⊛ clamp(img))([p[0] + p[1]/9, p[1], p[2]]) | p in img }"),
    }
    print("ns a voxel")
    for name, (array, stage) in cases.items():
        dim, shape = min(array.ndim, 3), "3" if array is vectors else ""
        source = f"#version 2.1\ninput image({dim})[{shape}] img;\noutput image({dim})[] result = {stage};"
        (seconds,) = in_turns(prepare(bench, array, {}, source=source), turns=2)
        print(f"{name:24} {1e9 * seconds / a.size:6.2f}", flush=True)
    return True
