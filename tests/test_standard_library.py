"""The modules in library/, against closed forms and other libraries. Each test is one compiled program."""

import re
from pathlib import Path

import numpy as np
import pytest
import SimpleITK
from conftest import ROOT
from dipy.core.gradients import gradient_table
from dipy.reconst import dti
from manual import array, positions, save_scan, slanted
from matplotlib import colormaps
from scipy import linalg, ndimage
from scipy.spatial.transform import Rotation
from skimage import color, filters

MODULES = sorted((ROOT / "library").glob("*.diderot"))
SHAPE, AFFINE = (9, 8, 7), slanted([1, 2, 1.5])
FLAT = np.array([[0.6, -1.6, 3], [0.8, 1.2, -2], [0, 0, 1]])
IMAGES = 'image(3)[] scan = load_image("scan.nii"); image(2)[] flat = load_image("flat.nrrd");'


def literal(value):
    return str(np.asarray(value, float).tolist())


def sequence(values):
    return "{" + ", ".join(map(literal, values)) + "}"


def check(work, preamble, cases, sampled=()):
    """Each case is an expression, its right value, and perhaps a tolerance. Those in `sampled` give (d, image)."""
    lines, expected = ["#version 2.1", preamble], []
    for n, (dimension, text, value, *tolerance) in enumerate([*((0, *case) for case in cases), *sampled]):
        value = np.asarray(value, float)
        shape = ",".join(map(str, value.shape[dimension:]))
        kind = f"image({dimension})[{shape}]" if dimension else f"tensor[{shape}]"
        lines.append(f"output {kind} out{n} = {text};")
        stored = value.transpose(*reversed(range(dimension)), *range(dimension, value.ndim))
        expected.append((text, stored.ravel(), *(tolerance or [1e-5 * max(1, np.nan_to_num(abs(value)).max())])))
    work.write("check.diderot", "\n".join(lines))
    assert work.diderotc("--run", "check.diderot").stderr == ""
    for n, (text, value, tolerance) in enumerate(expected):
        np.testing.assert_allclose(array(work, f"out{n}.nrrd").ravel(), value, rtol=0, atol=tolerance, err_msg=text)


def write_images(work, scan=None, flat=None):
    """Noise on oblique grids, unless samples are given."""
    noise = np.random.default_rng(1).normal(100, 30, SHAPE).astype("f4")
    scan, flat = noise if scan is None else scan, noise[..., 0] if flat is None else flat
    save_scan(work, "scan.nii", scan, AFFINE)
    header = "NRRD0005\ntype: float\ndimension: 2\nspace dimension: 2\nendian: little\nencoding: raw\n"
    header += f"sizes: {len(flat)} {len(flat.T)}\nspace directions: (0.6,0.8) (-1.6,1.2)\nspace origin: (3,-2)\n\n"
    work.write("flat.nrrd", header.encode() + flat.T.astype("f4").tobytes())
    return scan, flat


def symmetric(*values):
    turn = Rotation.from_rotvec([0.5, 0.2, -0.7]).as_matrix() if len(values) == 3 else np.array([[0.6, -0.8], [0.8, 0.6]])
    return turn @ np.diag(values) @ turn.T


def frangi(hessian, c):
    """As Frangi and others published it, with the eigenvalues in order of magnitude."""
    λ = np.array(sorted(np.linalg.eigvalsh(hessian), key=abs))
    if (λ[1:] >= 0).any():
        return 0
    strong = 1 - np.exp(-(λ @ λ) / (2 * c**2))
    if len(λ) == 2:
        return np.exp(-2 * (λ[0] / λ[1]) ** 2) * strong
    return (1 - np.exp(-2 * (λ[1] / λ[2]) ** 2)) * np.exp(-2 * λ[0] ** 2 / (λ[1] * λ[2])) * strong


def test_features(work):
    scan, flat = write_images(work)
    random = np.random.default_rng(2)
    hessians = [symmetric(*random.normal(-1, 2, d)) for d in (2, 3) for _ in range(24)]
    hessians += [np.zeros((2, 2)), np.zeros((3, 3)), np.diag([0, -3, -3]), np.diag([0, 0, -3]), -np.eye(3), 1e-25 * np.eye(3)]
    cases = []
    for d in 2, 3:
        some = [h for h in hessians if len(h) == d]
        cases += [
            (f"[{', '.join(f'frangi(H{d}[{n}], 2)' for n in range(len(some)))}]", [frangi(h, 2) for h in some]),
            (f"frangi(nan[{d},{d}], 1)", np.nan),
            (f"normal(Flat{d}, zeros[{d}])", np.zeros(d)),
            (f"curvature_flow(Flat{d}, zeros[{d}])", 0),
        ]
    cases += [
        (f"sato({literal(symmetric(-1, -4, -5))})", 4 * np.exp(-1 / (2 * (0.5 * 4) ** 2))),
        (f"sato({literal(symmetric(3, -4, -5))})", 4 * np.exp(-9 / (2 * (2 * 4) ** 2))),
        (f"sato({literal(symmetric(3, 1, -5))}) + sato(zeros[3,3])", 0),
        (f"sato({literal(symmetric(0, -4))})", 4),
        ("normal(Ball, [1, 2, 2])", np.array([1, 2, 2]) / 3),
        ("normal(Disc, [3, 4])", [0.6, 0.8]),
        ("curvatures(Ball, [1, 2, 2])", [1 / 3, 1 / 3]),
        ("curvatures(Ring, [0, 1.5, 0])", [2, -1 / 1.5]),
        ("curvatures(Disc, [3, 4])", 1 / 5),
        ("curvature_flow(Ball, [1, 2, 2])", -4),
        ("curvature_flow(Disc, [3, 4])", -2),
    ]
    sampled = []
    for name, samples, axes in ("scan", scan, AFFINE[:3, :3]), ("flat", flat, FLAT[:2, :2]):
        d, steps = samples.ndim, np.linalg.norm(axes, axis=0)
        soft = ndimage.gaussian_filter(samples.astype(float), 1.1 / steps, mode="nearest")
        slope = np.stack([ndimage.correlate1d(soft, [-0.5, 0, 0.5], a, mode="nearest") for a in range(d)], -1) @ np.linalg.inv(axes)
        tensors = ndimage.gaussian_filter(slope[..., None] * slope[..., None, :], [*(2.1 / steps), 0, 0], mode="nearest")
        sampled.append((d, f"structure_tensor({name}, 1.1, 2.1)", tensors, 2e-3))
    preamble = f"""import features; {IMAGES}
        input mat2[] H2 = {sequence(h for h in hessians if len(h) == 2)};
        input mat3[] H3 = {sequence(h for h in hessians if len(h) == 3)};
        field(2)[] Flat2(p) = 7; field(3)[] Flat3(p) = 7;
        field(2)[] Disc(p) = -p•p; field(3)[] Ball(p) = -p•p;
        field(3)[] Ring(p) = -(|[p[0], p[1]]| - 2)^2 - p[2]^2;"""
    check(work, preamble, cases, sampled)


def test_motion(work):
    pose = np.array([0.3, -0.5, 0.9, 4, 5, 6, 0.1, -0.2, 0.3, 0.04, 0.05, -0.06])
    centre, p = np.array([1, -2, 3]), np.array([7, 8, -9])
    itk = SimpleITK.Euler3DTransform(centre.tolist(), *pose[:3], pose[3:6].tolist())
    itk.SetComputeZYX(True)
    turn = Rotation.from_euler("xyz", pose[:3]).as_matrix()
    linear = turn @ [[1.1, 0.04, 0.05], [0, 0.8, -0.06], [0, 0, 1.3]]
    matrix = np.r_[np.c_[linear, centre + pose[3:6] - linear @ centre], [[0, 0, 0, 1]]]
    cases = [
        (f"rotation({literal(pose[:3])})", turn),
        ("rotation([2, -4, 4], 0.9)", Rotation.from_rotvec([0.3, -0.6, 0.6]).as_matrix()),
        ("rotation(π/2)", [[0, -1], [1, 0]]),
        (f"rigid({literal(pose[:6])}, [1, -2, 3], [7, 8, -9])", itk.TransformPoint(p.tolist())),
        ("rigid([π/2, 10, 20], [1, 1], [2, 1])", [11, 22]),
        (f"affine({literal(pose)}, [1, -2, 3], [7, 8, -9])", linear @ (p - centre) + centre + pose[3:6]),
        ("affine([π/2, 10, 20, 1, 2, 0.5], [1, 1], [2, 3])", [5, 24]),
        (f"affine_matrix({literal(pose)}, [1, -2, 3])", matrix),
        (f"affine_matrix({literal(pose[:9])}, zeros[3])[:,1]", [*(0.8 * turn[:, 1]), 0]),
        (f"affine_matrix({literal(pose[:6])}, [1, -2, 3])•[7, 8, -9, 1]", [*itk.TransformPoint(p.tolist()), 1]),
        ("affine_matrix([π/2, 10, 20, 1, 2, 0.5], [1, 1])", [[0, -3, 14], [2, 0.5, 18.5], [0, 0, 1]]),
        (f"apply({literal(matrix)}, [7, 8, -9])", (matrix @ [*p, 1])[:3]),
        ("apply([[0, -3, 14], [2, 0.5, 18.5], [0, 0, 1]], [2, 3])", [5, 24]),
    ]
    # On a linear flow, a rule of order n gives the exponential's series up to that power.
    for d in 2, 3:
        terms = [np.linalg.matrix_power(0.7 * linear[:d, :d], n) @ p[:d] / f for n, f in enumerate([1, 1, 2, 6, 24])]
        cases += [(f"rk2(V{d}, {literal(p[:d])}, 0.7)", sum(terms[:3])), (f"rk4(V{d}, {literal(p[:d])}, 0.7)", sum(terms))]
    flows = "".join(f"field({d})[{d}] V{d}(p) = {literal(linear[:d, :d])}•p;" for d in (2, 3))
    check(work, f"import motion; {flows}", cases)


def test_diffusion(work):
    tensor, noise = symmetric(1.7e-3, 4e-4, 2e-4), np.random.default_rng(3).normal
    directions = Rotation.random(20, random_state=4).as_matrix()[:, 0]
    bval = np.repeat([0, 1000, 2500], [2, 9, 9])
    signals = 900 * np.exp(-bval * np.einsum("ni,ij,nj->n", directions, tensor, directions)) * noise(1, 0.05, 20)
    fitted = dti.TensorModel(gradient_table(bval, directions), fit_method="OLS").fit(signals).quadratic_form
    first = linalg.eigh(tensor)[1][:, 2]
    whole = [[1, 2, 3], [2, 4, 5], [3, 5, 6]]
    cases = [
        (f"1000*md({literal(tensor)})", 2.3 / 3),
        (f"md({literal(symmetric(1, 4))})", 2.5),
        (f"fa({literal(tensor)})", dti.fractional_anisotropy(linalg.eigvalsh(tensor))),
        (f"fa({literal(1e-6 * tensor)})", dti.fractional_anisotropy(linalg.eigvalsh(tensor))),
        (f"[fa(zeros[3,3]), fa(identity[3]), fa(zeros[2,2]), fa({literal(symmetric(3, 4))})]", [0, 0, 0, 0.2]),
        (f"nonnegative({literal(symmetric(3, 1, -2))})", symmetric(3, 1, 0)),
        *((f"principal({literal(tensor)}, {literal(way + 0.2)})", way) for way in (first, -first)),
        (f"principal({literal(symmetric(2, 1))}, [-1, 0])", [-0.6, -0.8]),
        ("from_fsl([1, 2, 3, 4, 5, 6])", whole),
        ("from_nrrd([1, 2, 3, 4, 5, 6])", whole),
        ("from_nrrd([1, 1, 2, 3, 4, 5, 6]) + from_nrrd([0, 1, 2, 3, 4, 5, 6])", whole),
        ("from_mrtrix([1, 4, 6, 2, 3, 5])", whole),
        # A scan stored from left to right and its mirror image have one bvec file.
        *((f"fsl_directions({{[0.6, 0.8, 0]}}, [[{x}, 0, 0], [0, 3, 0], [0, 0, 4]])[0]", [-0.6, 0.8, 0]) for x in (2, -2)),
        (f"1000*fit_tensor(fit_weights(20, bval, directions), {sequence(signals)})", 1000 * fitted),
        ("fit_term([1, 2, 3, 4, 5, 6], 0, 1)", np.log(1e-4) * np.array(whole)),
        ("attenuation(0, nan[3])", np.zeros(6)),
    ]
    check(work, f"import diffusion; real[] bval = {sequence(bval)}; vec3[] directions = {sequence(directions)};", cases)


@pytest.mark.parametrize("count, cause", [(8, "there are 8 volumes, 7 b-values and 7 directions"), (7, "and two b-values")])
def test_a_fit_that_cannot_be_made_stops_with_its_cause(work, count, cause):
    directions = sequence(Rotation.random(7, random_state=4).as_matrix()[:, 0])
    source = f"""#version 2.1
        import diffusion;
        output mat3 D = fit_tensor(fit_weights({count}, {sequence([1000] * 7)}, {directions}), {sequence([5] * count)});"""
    assert cause in work.interpret(source, status=1).stdout


def test_grids(work):
    write_images(work)
    cases = []
    for name, shape, affine in ("scan", SHAPE, AFFINE), ("flat", SHAPE[:2], FLAT):
        d, axes = len(shape), affine[:-1, :-1]
        steps, places = np.linalg.norm(axes, axis=0), positions(shape, affine).reshape(-1, d)
        corner, along = places[-1], np.eye(d)[1]
        sizes = np.round(shape * steps / 2.2)
        cases += [
            (f"counts({name})", shape),
            (f"middle({name})", places.mean(0)),
            (f"spacing({name})", steps),
            (f"finest({name})", 1),
            (f"voxel_volume({name})", steps.prod()),
            (f"extent({name}, {literal(along)})", np.ptp(positions(np.add(shape, 1), affine) @ along)),
            (f"index({name}, {literal(corner + axes[:, 0] / 4)})", np.subtract(shape, 1) + np.eye(d)[0] / 4),
            *((f"1 if within({name}, {literal(corner + t * axes[:, 1])}) else 0", t < 0.5) for t in (0.49, 0.51)),
            (f"counts(regrid({name}, 2.2))", sizes),
            (f"counts(regrid({name}, 1000))", np.ones(d)),
            (f"axes(regrid({name}, 2.2))", 2.2 * axes / steps),
            (f"origin(regrid({name}, 2.2))", places.mean(0) - 2.2 * axes / steps @ (sizes - 1) / 2),
        ]
    check(work, f"import grids; {IMAGES}", cases)


def regridded(samples, steps, step):
    """The indices in the samples of a grid that has their middle and extent."""
    sizes = np.round(samples.shape * steps / step)
    return np.meshgrid(*((np.arange(n) - (n - 1) / 2) * step / h + (m - 1) / 2 for n, h, m in zip(sizes, steps, samples.shape)), indexing="ij")


def test_filters(work):
    noise = np.random.default_rng(1).normal(100, 30, (10, 8, 7)).astype("f4")
    cases, sampled = [], []
    for name, samples, affine in zip(("scan", "flat"), write_images(work, noise, noise[..., 0]), (AFFINE, FLAT)):
        d, steps = samples.ndim, np.linalg.norm(affine[:-1, :-1], axis=0)
        index = np.array([3.3, 4.1, 2.6])[:d]
        p = literal((affine @ [*index, 1])[:d])
        soft = ndimage.gaussian_filter(samples, 1.1 / steps, mode="nearest")
        cases += [
            (f"cubic({name})({p})", ndimage.map_coordinates(samples, index[:, None], mode="reflect")[0]),
            (f"gaussian({name}, 1.1)({p})", ndimage.map_coordinates(soft, index[:, None], mode="reflect")[0]),
        ]
        sampled += [
            (d, f"shrink({name}, 2.2)", ndimage.map_coordinates(soft, regridded(samples, steps, 2.2), order=1, mode="nearest")),
            (d, f"halve({name})", ndimage.map_coordinates(samples, regridded(samples, steps, 2), mode="nearest", prefilter=False)),
            (d, f"median_filter({name})", ndimage.median_filter(samples, 3, mode="nearest"), 0),
            (d, f"erode({name})", ndimage.minimum_filter(samples, 3, mode="nearest"), 0),
            (d, f"dilate({name})", ndimage.maximum_filter(samples, 3, mode="nearest"), 0),
        ]
    check(work, f"import filters; {IMAGES}", cases, sampled)


def test_measures(work):
    scan = np.random.default_rng(5).normal(100, 20, SHAPE).astype("f4")
    scan[:3] += 150
    scan[0, :3, 0] = np.nan, np.inf, -np.inf
    cases = []
    for name, samples, affine in zip(("scan", "flat"), write_images(work, scan, scan[..., 0]), (AFFINE, FLAT)):
        values, places = samples[np.isfinite(samples)], positions(samples.shape, affine)[np.isfinite(samples)]
        dark = values < filters.threshold_otsu(values) + np.ptp(values) / 512
        cases += [
            (f"limits({name})", [values.min(), values.max()]),
            (f"tally({name})", np.histogram(values.clip(80, 260), 3, (80, 260))[0]),
            *((f"percentile({name}, {q})", np.percentile(values, q, method="nearest"), 5e-4) for q in (0, 31, 100)),
            # Any threshold in the gap between the classes is as good, and scikit-image gives the least.
            (f"otsu({name})", (values[dark].max() + values[~dark].min()) / 2, np.ptp(values) / 256),
            (f"centroid({name})", np.average(places, 0, values)),
        ]
    cases += [("[otsu(same), percentile(same, 40)]", [7, 7])]
    preamble = f"import measures; {IMAGES} image(2)[] same = sample {{ 7 | p in flat }};"
    for d in 2, 3:
        preamble += f"function vec3 tally(image({d})[] img) {{ int[] n = bins(img, 3, [80, 260]); return [n[0], n[1], n[2]]; }}"
    check(work, preamble, cases)


def test_colour(work):
    ramp = np.linspace(0, 1, 256)
    sampled = [
        (1, f"sample {{ {name}(t) | t in ramp }}", colormaps[name](ramp)[:, :3], 0.01) for name in ("viridis", "magma", "coolwarm")
    ]
    greys = np.repeat(ramp[:, None], 3, 1)
    light = color.rgb2xyz(greys[None])[0, :, 1:2].repeat(3, 1)
    sampled += [
        (1, "sample { from_srgb([t, t, t]) | t in ramp }", light),
        (1, "sample { to_srgb(from_srgb([t, t, t])) | t in ramp }", greys),
    ]
    cases = [
        ("[viridis(-3) - viridis(0), viridis(9) - viridis(1)]", np.zeros((2, 3))),
        ("[window(-200, 40, 400), window(140, 40, 400), window(300, 40, 400)]", [0, 0.75, 1]),
        ("label_colour(0)", [0, 0, 0]),
        ("[min { |label_colour(n) - label_colour(n + 1)| | n in 1..200 }, |label_colour(7) - [0.6, 0.6, 0.6]|]", [0.913, 0.490], 1e-3),
        ("direction_colour([-0.6, 0.8, 0])", [0.6, 0.8, 0]),
        ("phong([1, 0.5, 0], [0, 0, 1], [0.6, 0, 0.8], [-0.6, 0, 0.8])", [0.96, 0.58, 0.2]),
        ("phong([1, 0.5, 0], [0, 0, 1], [0.6, 0, 0.8], [0, 0, 1])", np.array([0.76, 0.38, 0]) + 0.2 * 0.8**20),
        ("phong([1, 0.5, 0], [0, 0, 1], [0, 0, -1], [0, 0, 1])", [0.2, 0.1, 0]),
        ("opacity(0.5, 3)", 0.875),
        ("composite(composite(zeros[4], [1, 0, 0], 0.5), [0, 1, 0], 0.5)", [0.5, 0.25, 0, 0.75]),
        ("over([0.5, 0.25, 0, 0.75], [0, 0, 1])", [0.5, 0.25, 0.25]),
    ]
    check(work, "import colour; image(1)[] ramp = grid({256}, 0, 1/255.0);", cases, sampled)


def test_camera(work):
    scan, _ = write_images(work)
    bright = positions(SHAPE, AFFINE)[scan > 150]
    reach = np.linalg.norm(bright - bright.mean(0), axis=1).max() + np.linalg.norm([1, 2, 1.5])
    middle = positions(SHAPE, AFFINE).mean((0, 1, 2))
    radius = np.linalg.norm(np.multiply(SHAPE, [1, 2, 1.5])) / 2
    cases = [
        ("facing([0, -2, 0])", [[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
        ("facing([0, 0, 1])", np.eye(3)),
        ("camera(scan, [0, 0, 1])", [*(radius * np.eye(3)), middle]),
        ("camera(scan, 150, [0, 0, 1])", [*(reach * np.eye(3)), bright.mean(0)]),
        ("camera(scan, 1e6, [0, 0, 1])", [*(radius * np.eye(3)), middle]),
        ("lamp(camera(scan, [0, 0, 1]))", np.array([-1, 1, 2]) / np.sqrt(6)),
        ("hit(above, [0.12, 0], scan, Ball, -2)", middle + [1.2, 0, 1.6], 2e-3),
        ("hit(above, [0.21, 0], scan, Ball, -2)", [np.nan] * 3),
        ("index(scan, hit(above, [0, 0], scan, Ball, -99))[2]", 6.5),
        ("screen(0, 3, 4)", [0.75, 0.75]),
        ("ray_point(camera([1, 2, 3], 10, [0, -1, 0]), [0.5, -1])", [6, 2, -7]),
        ("ray_direction(camera([1, 2, 3], 10, [0, -1, 0]), [0.5, -1])", [0, 1, 0]),
        (f"span(scan, {literal(middle)}, {literal(AFFINE[:3, 1] / 2)})", [-8, 8]),
        (f"span(scan, {literal(middle + 10 * AFFINE[:3, 0])}, {literal(AFFINE[:3, 1] + AFFINE[:3, 2])})", [0, 0]),
        ("span(flat, [3, -2], [0.6, 0.8])", [-0.5, 8.5]),
        ("[span(square, [-0.5, 9], [0, -1]), span(square, [3.5, 9], [0, -1])]", [[5.5, 9.5], [0, 0]]),
    ]
    sampled = [(2, "sample { s | s in screen(2) }", [[[-0.5, 0.5], [-0.5, -0.5]], [[0.5, 0.5], [0.5, -0.5]]])]
    preamble = f"""import camera; import grids; {IMAGES}
        image(2)[] square = grid({{4, 4}}, [0, 0], identity[2]);
        field(3)[] Ball(p) = -|p - middle(scan)|;
        tensor[4,3] above = camera(middle(scan), 10, [0, 0, 1]);"""
    check(work, preamble, cases, sampled)


def test_the_inputs_move_the_camera(work):
    source = """#version 2.1
        import camera;
        tensor[4,3] cam = camera([1, 2, 3], 10, [0, -1, 0]);
        output tensor[4,3] rays = [ray_point(cam, [0, 0]), ray_direction(cam, [0, 0]), ray_point(cam, [1, 0]), ray_direction(cam, [1, 0])];"""

    def rays(options):
        work.interpret(source, *options.split())
        return array(work, "rays.nrrd").reshape(4, 3) - [[1, 2, 3], [0, 0, 0]] * 2

    assert rays("-azimuth 90 -elevation 30")[1] == pytest.approx([-np.sqrt(0.75), 0, -0.5], abs=1e-6)
    assert rays("-elevation 90")[1:3] == pytest.approx(np.array([[0, 0, -1], [10, 0, 0]]), abs=1e-6)
    assert rays("-zoom 4 -pan 0.5 -1")[::2] == pytest.approx(np.array([[5, 0, -10], [7.5, 0, -10]]))
    # In perspective, the ray at the picture's edge grazes the ball; and zooming does not move the eye.
    _, _, point, way = rays("-fov 60")
    assert way == pytest.approx([0.5, np.sqrt(0.75), 0]) and np.linalg.norm(np.cross(point, way)) == pytest.approx(10)
    _, _, point, way = rays("-fov 60 -zoom 3")
    assert point - point[0] / way[0] * way == pytest.approx([0, -20, 0], abs=1e-4)


@pytest.mark.parametrize("module", MODULES, ids=lambda path: path.stem)
def test_each_documented_function_is_called_above(work, module):
    names = set(re.findall(r"^    function \S+ (\w+)\(", work.diderotc("--doc", module).stdout, re.M))
    tests = Path(__file__).read_text()
    assert names and [name for name in names if not re.search(rf'\b{name}\(|"{name}"', tests)] == []


def test_the_reference_is_current(work):
    made = work.run(ROOT / "docs" / "make-reference", work.compiler).stdout
    assert made == (ROOT / "docs" / "reference.md").read_text(), "run docs/make-reference build/diderotc > docs/reference.md"
