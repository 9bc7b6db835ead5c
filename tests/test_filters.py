"""`blur` and `prefilter`, against their definitions written out as matrices, and against SciPy."""

import signal
import subprocess
import time

import numpy as np
import pytest
from oracle.images import KERNELS, Image, bordered, weight
from scipy import ndimage
from test_packets import BUILDS, TYPES, Build

BORDERS = ["clamp", "mirror", "wrap", "border"]
SMOOTH = ["bspln3", "bspln5", "c4hexic"]
SHAPES = {"line": (1, 2), "plane": (2, 3), "solid": (3, 1), "tensors": (3, 4)}  # dimension and components
FILL = 7


def declarations(name, dim, components):
    shape = {1: "[]", 4: "[2,2]"}.get(components, f"[{components}]")
    fill = {1: FILL, 4: f"[[{FILL}, {FILL + 1}], [{FILL + 2}, {FILL + 3}]]"}.get(components, [FILL + c for c in range(components)])
    kind = f"image({dim}){shape}"
    edged = f"{name} if edge == 0 else mirror({name}) if edge == 1 else wrap({name}) if edge == 2 else border({name}, {fill})"
    return f"""input {kind} {name} = load_image("in/{name}.nrrd");
        output {kind} {name}_blurred = blur({edged}, sigma);
        output {kind} {name}_sharpened = prefilter({edged}, spline);"""


PROGRAM = """#version 2.1
    input real sigma = 1; input int edge = 0; input int which = 0;
    kernel#2 spline = bspln3 if which == 0 else bspln5#2 if which == 1 else c4hexic#2;
    """ + "\n".join(declarations(name, *shape) for name, shape in SHAPES.items())


def along(samples, axis, offsets, weights, border):
    """The weighted sum of the samples at these offsets from each."""
    size = samples.shape[axis]
    lines = np.moveaxis(samples, axis, 0)
    if len(offsets) < size and border != "border":
        mode = {"clamp": "nearest", "mirror": "reflect", "wrap": "grid-wrap"}[border]
        return ndimage.correlate1d(samples, weights, axis, mode=mode)
    sums = np.empty_like(lines)
    for i in range(size):
        used = bordered(border, i + offsets, size)
        beyond = (used != i + offsets) & (border == "border")
        sums[i] = np.tensordot(np.bincount(used, weights * ~beyond, size), lines, 1)
        sums[i] += weights[beyond].sum() * (FILL + np.arange(samples.shape[-1]))
    return np.moveaxis(sums, 0, axis)


def blurred(image, sigma, border):
    samples = image.samples.astype(float)
    for axis, step in enumerate(np.linalg.norm(image.axes, axis=0)):
        spread = sigma / step
        offsets = np.arange(-int(4 * spread + 0.5), int(4 * spread + 0.5) + 1)
        weights = np.exp(-0.5 * (offsets / spread) ** 2) if sigma else np.ones(1)
        samples = along(samples, axis, offsets, weights / weights.sum(), border)
    return samples


def at_the_samples(samples, kernel, border):
    offsets = np.arange(1 - len(KERNELS[kernel]), len(KERNELS[kernel]))
    for axis in range(samples.ndim - 1):
        samples = along(samples, axis, offsets, np.array([weight(kernel, int(i))[-1] for i in offsets]), border)
    return samples


class Filtering:
    def __init__(self, work, build):
        self.work, self.real, self.random = work, build.real, np.random.default_rng(1)
        (work.folder / "in").mkdir()
        self.write_images(dict.fromkeys(SHAPES, (2, 2, 2)), "float32")
        self.program = build.make(work, PROGRAM)

    def write_images(self, sizes, sample):
        """The axes are oblique, with steps of 1, 1/2 and 2."""
        self.images = {}
        for name, (dim, components) in SHAPES.items():
            samples = self.random.uniform(0 if sample[0] == "u" else -100, 100, (*sizes[name][:dim], components))
            turn = np.linalg.qr(self.random.normal(size=(dim, dim)))[0]
            self.images[name] = Image(samples.astype(sample), turn * [1, 0.5, 2][:dim], np.ones(dim))
            self.images[name].write(self.work.folder / "in" / f"{name}.nrrd")

    def run(self, sigma, border, kernel="bspln3", *more):
        self.work.run(self.program, "-sigma", sigma, "-edge", BORDERS.index(border), "-which", SMOOTH.index(kernel), *more)

    def output(self, name, job):
        *sizes, components = self.images[name].samples.shape
        samples = np.frombuffer((self.work.folder / f"{name}_{job}.nrrd").read_bytes().partition(b"\n\n")[2], self.real)
        return samples.reshape(*sizes[::-1], components).transpose(*reversed(range(len(sizes))), len(sizes)).astype(float)

    def check(self, sigma, border, kernel):
        self.run(sigma, border, kernel)
        unit = 100 * float(np.finfo(self.real).eps)
        for name, image in self.images.items():
            case = f"{name} {image.sizes} {image.samples.dtype} {sigma} {border} {kernel}"
            want = blurred(image, float(self.real(sigma)), border)
            np.testing.assert_allclose(self.output(name, "blurred"), want, rtol=0, atol=8 * unit, err_msg=case)
            again = at_the_samples(self.output(name, "sharpened"), kernel, "wrap" if border == "wrap" else "mirror")
            np.testing.assert_allclose(again, image.samples, rtol=0, atol=32 * unit, err_msg=case)


@pytest.mark.parametrize("name", ["native", "native-double-long", "avx2", "avx2-double", "sse2", "sse2-double"])
def test_each_type_border_and_kernel(work, name):
    """The axes run from one sample, through fewer than the filter's radius, to several vectors."""
    filtering = Filtering(work, BUILDS[name])
    for k in range(12):
        longest = [3, 12, 40][k % 3]
        filtering.write_images({n: filtering.random.integers(1, longest + 1, 3) for n in SHAPES}, TYPES[k % len(TYPES)])
        filtering.check([0.6, 1.3, 0, 4.1, 0.1, 9.7][k // 2], BORDERS[k % 4], SMOOTH[k // 4])


@pytest.fixture
def filtering(work):
    return Filtering(work, Build("gcc", "--double"))


def test_many_tiles_give_the_same_bits_on_any_number_of_workers(filtering):
    sizes = {"line": (4500,), "plane": (1400, 150), "solid": (45, 40, 70), "tensors": (2, 130, 30)}
    filtering.write_images(sizes, "int16")
    for border in BORDERS[1:]:
        filtering.run(0.8, border, "bspln3", "-n", 1)
        alone = [filtering.output(name, job) for name in SHAPES for job in ("blurred", "sharpened")]
        filtering.check(0.8, border, "bspln3")
        together = [filtering.output(name, job) for name in SHAPES for job in ("blurred", "sharpened")]
        assert all(map(np.array_equal, alone, together))


def test_scipy_agrees(filtering):
    filtering.write_images(dict.fromkeys(SHAPES, (41, 42, 43)), "uint8")
    samples = filtering.images["solid"].samples[..., 0].astype(float)
    for border, mode, order in [("clamp", "nearest", 3), ("mirror", "reflect", 5), ("wrap", "grid-wrap", 5), ("border", "constant", 3)]:
        filtering.run(1.7, border, f"bspln{order}")
        want = ndimage.gaussian_filter(samples, [1.7, 3.4, 0.85], mode=mode, cval=FILL)
        np.testing.assert_allclose(filtering.output("solid", "blurred")[..., 0], want, rtol=0, atol=1e-12)
        want = ndimage.spline_filter(samples, order, mode="grid-wrap" if border == "wrap" else "reflect")
        np.testing.assert_allclose(filtering.output("solid", "sharpened")[..., 0], want, rtol=0, atol=1e-9)


def test_a_vast_sigma(filtering):
    filtering.write_images(dict.fromkeys(SHAPES, (5, 4, 3)), "float64")
    samples = filtering.images["solid"].samples
    limits = {"clamp": samples[::4, ::3, ::2].mean(), "mirror": samples.mean(), "wrap": samples.mean(), "border": FILL}
    for border, limit in limits.items():
        filtering.check(700.1, border, "bspln3")
        filtering.run(1e300, border)
        np.testing.assert_allclose(filtering.output("solid", "blurred"), limit, rtol=0, atol=1e-12)


def test_a_nan_spreads_only_as_far_as_the_weights(work):
    source = """#version 2.1
        image(1)[] spot = sample { nan if i == 20 else 1 | (i) in grid({41}, 0, 1) };
        image(1)[] soft = blur(spot, 1.3);
        output int spoilt = 0;
        initialize { print(sum { 1 | (i) in soft, isnan(soft[i]) }); }"""
    assert work.interpret(source).stdout == "11"


@pytest.mark.parametrize("sigma", ["-1", "nan", "inf"])
def test_a_bad_sigma_stops_the_run(work, sigma):
    source = "#version 2.1\ninput real s;\noutput image(1)[] soft = blur(grid({4}, 0, 1), s);"
    error = work.interpret(source, "-s", sigma, status=1).stderr
    assert "program.diderot:3" in error and f"σ of {sigma}," in error


def test_ctrl_c_ends_a_blur_of_hours(work):
    source = """#version 2.1
        output real middle = 0;
        initialize { middle = blur(grid({8000000}, 0, 1), 1e6)[4000000]; }"""
    with subprocess.Popen([work.build(source)], cwd=work.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        try:
            process.communicate(timeout=20)
        finally:
            process.kill()
    assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)
