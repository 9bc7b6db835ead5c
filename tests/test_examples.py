"""Each example's own command makes the picture that the manual shows, and a result that is right."""

import re

import meshio
import nibabel
import numpy as np
import pandas
import pytest
import SimpleITK
from conftest import ROOT, Workspace
from dipy.core.gradients import gradient_table
from dipy.reconst import dti
from manual import array, assert_looks_like, picture, positions, save_scan, shell, slanted
from scipy import ndimage, special
from scipy.spatial.transform import Rotation

EXAMPLES = ROOT / "examples"
NAMES = sorted(path.stem for path in EXAMPLES.glob("*.diderot"))
SECTIONS = (EXAMPLES / "README.md").read_text().split("\n## ")
MOST_LINES = {"vessels": 15, "register": 35, "atlas": 10, "dti": 50, "flow": 15, "render": 20}
SHOWN_WITH = {"beads": "dti", "slices": "flow"}


def own_commands(name):
    return re.findall(r"^//   (diderotc .*)", (EXAMPLES / f"{name}.diderot").read_text(), re.M)


def own_command(name):
    """The last is the example's; any before it make its data."""
    return own_commands(name)[-1]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def work(tmp_path, cache):
    """A stand-in for examples/. The tests share their builds, as several draw with one program."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / "examples").mkdir()
    work = Workspace(tmp_path / "examples")
    work.env["XDG_CACHE_HOME"] = str(cache)
    (work.folder / "data").unlink()
    for path in [*EXAMPLES.glob("*.diderot"), EXAMPLES / "data"]:
        (work.folder / path.name).symlink_to(path)
    return work


def run(work, command):
    status, printed = shell(work, command)
    assert status == 0 and "warning" not in printed, printed


def make_pictures(work, name):
    """Run the commands in the example's section of the gallery, and check its pictures."""
    section = next(section for section in SECTIONS if f"[{name}.diderot]" in section)
    for command in re.findall(r"^    (diderotc .*)", section, re.M):
        run(work, command)
    for shown in re.findall(r"docs/images/(\S+)\)", section):
        assert_looks_like(work.folder / shown, ROOT / "docs" / "images" / shown)


def make_picture(work, name):
    make_pictures(work, name)
    return picture(work.folder / f"{name}.png")


def samples_of(work, name):
    return nibabel.load(work.folder / name).get_fdata()


def centres(res, width):
    """The x and y of each pixel of a square picture about the origin, with y upwards."""
    steps = (np.arange(res) - (res - 1) / 2) * width / res
    return np.meshgrid(steps, -steps)


@pytest.mark.parametrize("name", NAMES)
def test_is_listed_and_tested(name):
    assert all(command in "".join(SECTIONS) for command in own_commands(name))
    assert f"test_{SHOWN_WITH.get(name, name)}" in globals()


@pytest.mark.parametrize("name", MOST_LINES)
def test_a_whole_job_is_short(name):
    code = [line for line in (EXAMPLES / f"{name}.diderot").read_text().splitlines() if not re.match(r"\s*(//|$)", line)]
    assert len(code) <= MOST_LINES[name] and max(map(len, code)) <= 120


def test_vessels(work):
    """Against SimpleITK, whose Gaussian and differences are near ours, on tubes of two widths and a ball."""
    make_pictures(work, "vessels")
    affine = slanted([0.5, 0.6, 0.5])
    x, y, z = np.moveaxis(positions((128, 50, 60), np.diag([0.5, 0.6, 0.5, 1])) - [0, 15, 15], -1, 0)
    shapes = np.exp(-((x - 10) ** 2 + y**2) / 4) + np.exp(-((x - 28) ** 2 + y**2) / 30) + np.exp(-((x - 50) ** 2 + y**2 + z**2) / 12)
    save_scan(work, "angiogram.nii", (150 * shapes).astype("f4"), affine)
    run(work, own_command("vessels"))

    scan, ours = (SimpleITK.ReadImage(work.folder / name) for name in ("angiogram.nii", "vessels.nii"))
    scores = [SimpleITK.ObjectnessMeasure(SimpleITK.SmoothingRecursiveGaussian(scan, σ) * σ**2, 0.5, 0.5, 15, False) for σ in (1, 2, 4)]
    # SimpleITK subtracts only images that lie in one place.
    error = SimpleITK.GetArrayFromImage(ours - SimpleITK.NaryMaximum(scores))
    assert abs(error).mean() < 0.002 and np.quantile(abs(error), 0.999) < 0.05
    thin, thick, ball = samples_of(work, "vessels.nii")[[20, 56, 100], 25, 30]
    assert thin > 0.8 and thick > 0.8 and ball < 0.2


def worst_error(work, linear, shift):
    """How far the transform is from a known one about the head's middle, at the corners of the scan."""
    middle = np.array([0, -17, 19])
    corners = middle + (2 * positions((2, 2, 2), np.eye(4)) - 1) * [90, 108, 90]
    found = nibabel.affines.apply_affine(np.loadtxt(work.folder / "transform.txt"), corners)
    return np.linalg.norm(found - ((corners - middle) @ linear.T + middle + shift), axis=-1).max()


def test_register(work):
    make_pictures(work, "register")
    turn = Rotation.from_rotvec(np.radians(15) * np.array([1, -1, 2]) / np.sqrt(6)).as_matrix()
    assert worst_error(work, turn, [10, -10, 5]) < 0.1
    head = nibabel.load(EXAMPLES / "data" / "ch2.nii.gz")
    assert nibabel.load(work.folder / "moved.nii").affine == pytest.approx(head.affine)
    assert abs(samples_of(work, "moved.nii") - head.get_fdata())[30:-30, 30:-30, 30:-30].mean() < 2.5

    save_scan(work, "second.nii", np.zeros((20, 20, 20), "f4"), np.eye(4))
    aligned = (work.folder / "transform.txt").read_text()
    status, printed = shell(work, own_command("register"))
    assert status == 1 and "no alignment" in printed and (work.folder / "transform.txt").read_text() == aligned


@pytest.mark.parametrize("dof", [6, 12])
def test_register_finds_what_simpleitk_moved(work, dof):
    """The second scan is on a coarser grid, in LPS."""
    linear = Rotation.from_rotvec(np.radians(15) * np.array([-2, 1, 2]) / 3).as_matrix()
    if dof == 12:
        linear = linear @ [[1.08, 0.04, -0.03], [0, 0.93, 0.05], [0, 0, 1.05]]
    shift, lps = np.array([-9, 0, 12]), np.array([-1, -1, 1])
    motion = SimpleITK.AffineTransform((lps[:, None] * linear * lps).ravel(), (lps * shift).tolist(), [0, 17, 19])
    head = SimpleITK.ReadImage(EXAMPLES / "data" / "ch2.nii.gz", SimpleITK.sitkFloat32)
    moved = SimpleITK.Resample(head, [150, 170, 125], motion.GetInverse(), SimpleITK.sitkLinear, [-97, -93, -74], [1.3, 1.3, 1.5], useNearestNeighborExtrapolator=True)
    SimpleITK.WriteImage(moved, work.folder / "second.nrrd")
    run(work, own_command("register").replace("--run", f"--Cdof={dof} --run") + " -moving second.nrrd")
    assert worst_error(work, linear, shift) < 0.1


def test_atlas(work):
    make_pictures(work, "atlas")
    scan = SimpleITK.ReadImage(EXAMPLES / "data" / "ch2.nii.gz")
    atlas = SimpleITK.ReadImage(work.folder / "parcels.nii", SimpleITK.sitkUInt16)
    theirs = SimpleITK.Resample(atlas, scan, SimpleITK.Transform(), SimpleITK.sitkNearestNeighbor)
    ours = SimpleITK.ReadImage(work.folder / "labels.nii")
    # Single precision may round the other way, but only within 0.0001 of a face between the atlas's voxels.
    differing = np.argwhere(SimpleITK.GetArrayFromImage(ours != theirs))[:, ::-1]
    for index in differing.tolist():
        place = atlas.TransformPhysicalPointToContinuousIndex(scan.TransformIndexToPhysicalPoint(index))
        assert abs(np.mod(place, 1) - 0.5).min() < 1e-4
    statistics = SimpleITK.LabelStatisticsImageFilter()
    statistics.Execute(scan, ours)
    rows = [[label, statistics.GetCount(label), statistics.GetMean(label)] for label in sorted(statistics.GetLabels())]
    assert len(rows) > 50 and pandas.read_csv(work.folder / "table.csv").to_numpy() == pytest.approx(np.array(rows), rel=2e-6)


@pytest.mark.parametrize("first_step", [2, -2])
def test_dti(work, first_step):
    """A noisy bundle of straight fibres, on an oblique grid of either handedness, in a series of another length."""
    if first_step > 0:
        make_pictures(work, "dti")
    affine, fibre = slanted([first_step, 2.5, 3]), np.array([2, 1, -2]) / 3
    world = np.r_[np.zeros((1, 3)), Rotation.random(20, random_state=1).as_matrix()[:, 0]]
    bval = np.repeat([0, 1000, 2000], [1, 12, 8])
    off_axis = np.linalg.norm(np.cross(positions((16, 14, 12), affine) - affine[:3] @ [8, 7, 6, 1], fibre), axis=-1)
    diffusivity = np.where(off_axis[..., None] < 7, 3e-4 + 14e-4 * (world @ fibre) ** 2, 8e-4)
    series = abs(1000 * np.exp(-bval * diffusivity) + np.random.default_rng(1).normal(0, 15, diffusivity.shape)).round()
    series[0] = 0
    series[1, :, :] = np.random.default_rng(2).integers(1, 30, series[1].shape)
    save_scan(work, "dwi.nii", series.astype("i2"), affine)
    # FSL's directions are along the axes of the scan as it would be stored with left-handed ones.
    bvec = world @ slanted([-1, 1, 1])[:3, :3]
    np.savetxt(work.folder / "bvec", bvec.T)
    np.savetxt(work.folder / "bval", [bval])
    run(work, own_command("dti") + " -bval bval -bvec bvec -density 0.5")

    fa = dti.TensorModel(gradient_table(bval, bvec), fit_method="OLS").fit(series).fa
    assert abs(samples_of(work, "fa.nii") - fa).max() < 1e-4
    assert nibabel.load(work.folder / "fa.nii").affine == pytest.approx(affine, abs=1e-5)
    chords = np.array([line[-1] - line[0] for line in nibabel.streamlines.load(work.folder / "tracts.tck").streamlines])
    assert len(chords) > 100 and np.median(abs(chords @ fibre)) > 35 and np.median(np.linalg.norm(np.cross(chords, fibre), axis=1)) < 0.5


def test_flow(work):
    """Each sphere keeps r² + 4t the same. The pace goes as the spheres' mean r, so it settles when that is 0.6 of 10."""
    make_pictures(work, "flow")
    affine = slanted([0.4, 0.4, 0.45])
    r = np.linalg.norm(positions((72, 72, 64), affine) - affine[:3] @ [35.5, 35.5, 31.5, 1], axis=-1)
    save_scan(work, "ball.nii", special.expit((10 - r) / 0.7).astype("f4"), affine)
    run(work, own_command("flow") + " -scan ball.nii -settled 0.6")
    time = np.loadtxt(work.folder / "steps.txt") * 0.4**2 / 4
    volume = (samples_of(work, "smooth.nii") > 0.5).sum() * np.linalg.det(affine)
    assert np.cbrt(volume * 3 / (4 * np.pi)) == pytest.approx(np.sqrt(10**2 - 4 * time), rel=0.01)
    starts = 10 - 0.7 * special.logit(np.linspace(0.0005, 0.9995, 1000))
    assert np.sqrt((starts**2 - 4 * time).clip(0)).mean() == pytest.approx(6, rel=0.05)


@pytest.mark.parametrize("voxel, air, solid", [(1e-3, -1000, 40), (50, 0, 1e-3)])
def test_render(work, voxel, air, solid):
    """A ball in the corner of a scan of any size and range fills the picture, lit from the upper left."""
    if air:
        make_pictures(work, "render")
    affine = slanted(voxel * np.array([1, -1, 1.5]), voxel * np.array([300, -200, 100]))
    r = np.linalg.norm(positions((70, 60, 40), affine) - affine[:3] @ [22, 24, 15, 1], axis=-1) / voxel
    save_scan(work, "ball.nii", (air + (solid - air) * special.expit(18 - r)).astype("f4"), affine)
    run(work, "diderotc --run render.diderot -scan ball.nii -res 100 -o ball.png")
    red, _, blue = picture(work.folder / "ball.png").transpose(2, 0, 1)
    from_middle = np.hypot(*centres(100, 2))
    assert (red > blue)[from_middle < 0.86].all() and (red < blue)[from_middle > 0.94].all()
    # The highlight is where the normal lies halfway between the lamp and the eye.
    halfway = np.array([-1, 1, 2]) / np.sqrt(6) + [0, 0, 1]
    row, column = ndimage.center_of_mass(blue > 0.95 * blue.max())
    assert [column - 49.5, 49.5 - row] == pytest.approx(45 * halfway[:2] / np.linalg.norm(halfway), abs=3)


def test_head(work):
    """The cut is on the subject's left, which is the viewer's right when they are face to face."""
    make_picture(work, "head")
    run(work, own_command("head") + " -view 0 1 0 -res 100")
    red, _, blue = picture(work.folder / "head.png").transpose(2, 0, 1)
    cut = (red > 0.4) & (red < 1.2 * blue)
    rows, columns = np.nonzero(cut)
    assert cut.sum() > 500 and rows.max() < 50 and np.mean(columns > 50) > 0.8


def test_mip(work):
    assert make_picture(work, "mip").max() == 1


@pytest.mark.parametrize("view", ["-1 0 0", "0 0 1", "1 2 3"])
@pytest.mark.parametrize("voxel", [1e-3, 50])
def test_mip_frames_any_scan(work, view, voxel):
    """An oblique, flipped scan of negative values, far from the origin, with one bright voxel."""
    samples = np.full((9, 14, 5), -1000, "i2")
    samples[2, 10, 1] = -200
    affine = np.eye(4)
    affine[:3] = voxel * np.array([[0.8, 0.6, 0, 300], [0.6, -0.8, 0, -200], [0, 0, 2.5, 100]])
    save_scan(work, "scan.nii.gz", samples, affine)
    run(work, f"diderotc --run mip.diderot -img scan.nii.gz -view {view} -res 101 -o mip.nrrd")
    mip = array(work, "mip.nrrd")

    seen = np.isfinite(mip)
    assert not (seen[0].any() or seen[-1].any() or seen[:, 0].any() or seen[:, -1].any())
    assert max(seen.any(axis=0).sum(), seen.any(axis=1).sum()) >= 90
    assert np.nanmin(mip) == pytest.approx(-1000, abs=0.1) and -450 < np.nanmax(mip) <= -200

    back = np.array(view.split(), float)
    right = np.cross([0, 1, 0] if view == "0 0 1" else [0, 0, 1], back)
    camera = np.array([axis / np.linalg.norm(axis) for axis in (np.cross(right, back), right)])
    pixel = 1.04 * (abs(camera @ affine[:3, :3]) @ samples.shape).max() / 101
    expected = 50 + camera @ affine[:3, :3] @ [2 - 4, 10 - 6.5, 1 - 2] / pixel
    assert np.unravel_index(np.nanargmax(mip), mip.shape) == pytest.approx(expected, abs=2)


def test_curvature(work):
    """For this surface, the Gaussian curvature has the sign of Σ Fx²·Fyy·Fzz."""
    red, _, blue = make_picture(work, "curvature").transpose(2, 0, 1)[:, ::4, ::4]
    back = np.array([1, 0.45, 0.4]) / np.linalg.norm([1, 0.45, 0.4])
    right = np.cross([0, 0, 1], back) / np.hypot(*back[:2])
    x, y = (c[::4, ::4, None] for c in centres(400, 7))
    rays = (x * right + y * np.cross(back, right))[:, :, None] + np.linspace(4, -4, 400)[:, None] * back
    within = (rays**4 - 5 * rays**2).sum(-1) < -11
    p = np.take_along_axis(rays, within.argmax(-1)[:, :, None, None], 2)[:, :, 0]
    first, second = 4 * p**3 - 10 * p, 12 * p**2 - 10
    sign = (first**2 * np.roll(second, 1, -1) * np.roll(second, 2, -1)).sum(-1)
    for coloured, expected in (red - blue > 0.15, sign > 0), (blue - red > 0.15, sign < 0):
        assert coloured.sum() > 500 and (expected & within.any(-1))[coloured].mean() > 0.98


def test_lic(work):
    """The picture changes far less along the flow than across it."""
    down, across = np.gradient(make_picture(work, "lic")[..., 1])
    x, y = centres(320, 2)
    stream_down, stream_across = np.gradient(np.sin(4 * x + y) * np.cos(3 * y) + 0.6 * y + 0.4 * x**2)
    normal = np.arctan2(stream_down, stream_across)
    along_flow = down * np.cos(normal) - across * np.sin(normal)
    across_flow = down * np.sin(normal) + across * np.cos(normal)
    assert along_flow.std() < 0.7 * across_flow.std()


def test_streamlines(work):
    """Each line keeps to one level of the stream function, and takes steps of one length."""
    make_picture(work, "streamlines")
    lines = array(work, "lines-data.nrrd")[:, :3].reshape(3, 9000, 3)
    level = (lines[..., :2] ** 2).sum(-1) * np.exp(-(lines**2).sum(-1))
    assert np.ptp(level, axis=1).max() < 1e-4
    assert np.linalg.norm(np.diff(lines, axis=1), axis=-1) == pytest.approx(0.01, rel=0.01)


def test_edges(work):
    """A red disc on green, which differ only in hue, gives one thin circle."""
    make_picture(work, "edges")
    radius = np.hypot(*centres(64, 64))
    disc = np.where(radius[..., None] < 20, [200, 0, 0], [0, 200, 0]).astype("u1")
    work.write("disc.ppm", b"P6 64 64 255\n" + disc.tobytes())
    run(work, own_command("edges") + " -img disc.ppm")
    ink = picture(work.folder / "edges.png")[..., 0] < 0.5
    assert abs(radius[ink] - 20).max() < 1 and 100 < ink.sum() < 200


def test_vesselness(work):
    """A tube scores, and a ball and a sheet that are as bright do not."""
    make_picture(work, "vesselness")
    scan = nibabel.load(EXAMPLES / "data" / "ch2.nii.gz")
    assert nibabel.load(work.folder / "vessels.nii").affine == pytest.approx(scan.affine)
    x, y, z = np.indices((48, 17, 17)) - 8
    shapes = np.exp(-(x**2 + y**2) / 6) + np.exp(-((x - 16) ** 2 + y**2 + z**2) / 6) + np.exp(-((x - 32) ** 2) / 6)
    save_scan(work, "shapes.nii", (200 * shapes).astype("u1"), np.eye(4))
    run(work, "diderotc --run vesselness.diderot -img shapes.nii -o scores.nrrd")
    tube, ball, sheet = array(work, "scores.nrrd")[8, 8, 8::16]
    assert tube > 0.8 and ball < 0.2 and sheet < 0.01


def test_phantom(work):
    """Along the middle of a ring, diffusion is five times as fast as across it."""
    run(work, own_command("phantom"))
    tensors = array(work, "tensors.nrrd")
    assert tensors.shape == (48, 48, 64, 9)
    assert tensors[0, 0, 0] == pytest.approx(np.eye(3).ravel())
    values, vectors = np.linalg.eigh(tensors[23:25, 23:25, 52:54].mean(axis=(0, 1, 2)).reshape(3, 3))
    assert values == pytest.approx([1, 1, 5], abs=0.1) and abs(vectors[1, 2]) > 0.99


def test_tracts(work):
    """A fibre of the phantom keeps its distance from the middle of its ring, so a tract must."""
    make_picture(work, "tracts")
    x, y, z = (array(work, "tracts-data.nrrd")[:, :3] - [31.5, 23.5, 23.5]).T
    distance = np.minimum(np.hypot(np.hypot(x - 7, y) - 14, z), np.hypot(np.hypot(x + 7, z) - 14, y))
    table = (work.folder / "tracts-len.nrrd").read_bytes().split(b"\n\n", 1)[1]
    spans = np.frombuffer(table, "i4").reshape(-1, 2)
    drifts = [np.ptp(distance[start : start + length]) for start, length in spans if length == 400]
    assert len(drifts) > 100 and np.median(drifts) < 0.1


def test_particles(work):
    """They lie on the surface, evenly spaced, and are enough to cover its area of about 15."""
    make_picture(work, "particles")
    places = array(work, "particles.nrrd")[:, :3]
    x, y, z = places.T
    assert abs(np.hypot(np.hypot(x, y) - 1, z) - 0.38 + 0.12 * x).max() < 1e-4
    nearest = np.sort(np.linalg.norm(places[:, None] - places, axis=-1))[:, 1]
    assert nearest.std() < 0.1 * nearest.mean()
    assert len(places) * nearest.mean() ** 2 * np.sqrt(3) / 2 == pytest.approx(15, rel=0.25)


def closed_mesh(work, name):
    """Each edge is run along once in each direction, so the surface is closed and has one outside."""
    mesh = meshio.read(work.folder / name)
    triangles = mesh.cells_dict["triangle"].astype(int)
    start, end = triangles.ravel(), np.roll(triangles, 1, 1).ravel()
    forward, backward = np.sort(start << 32 | end), np.sort(end << 32 | start)
    assert np.array_equal(forward, backward) and np.diff(forward).all()
    return mesh.points.astype(float), triangles


def test_isosurface(work):
    """A ring that the scan's edge cuts into, on flipped and sheared axes."""
    run(work, own_command("isosurface"))
    points, triangles = closed_mesh(work, "head.ply")
    assert 3e6 < np.linalg.det(points[triangles]).sum() / 6 < 5e6

    x, y, z = np.indices((24, 24, 9)) - np.array([11.5, 11.5, 2])[:, None, None, None]
    samples = np.maximum(5 - np.hypot(np.hypot(x, y) - 7, z), 0).astype("f4")
    affine = np.array([[-1, 0.2, 0, 5], [0, 1.5, 0, -9], [0, 0, 2, 0], [0, 0, 0, 1]])
    save_scan(work, "ring.nii", samples, affine)
    run(work, "diderotc --run isosurface.diderot -img ring.nii -level 2 -o ring.ply")
    points, triangles = closed_mesh(work, "ring.ply")
    assert len(points) - len(triangles) // 2 == 0  # Euler's characteristic of a torus
    assert np.linalg.det(points[triangles]).sum() / 6 == pytest.approx(3 * (samples > 2).sum(), rel=0.1)
    indices = nibabel.affines.apply_affine(np.linalg.inv(affine), points).T
    assert ndimage.map_coordinates(samples, indices, prefilter=False, mode="grid-constant") == pytest.approx(2, abs=1e-3)


def test_staged(work):
    """The inputs choose the file, and the overlay is read only when it is named."""
    make_picture(work, "staged")
    save_scan(work, "flat.nii.gz", np.full((8, 8, 8), 70, "u1"), np.eye(4))
    save_scan(work, "mask.nii", np.ones((8, 8, 8), "u1"), np.eye(4))
    command = "diderotc --run staged.diderot -folder . -subject flat -res 3 -o rgb.nrrd"
    run(work, command)
    assert array(work, "rgb.nrrd")[1, 1] == pytest.approx([0.5, 0.5, 0.5], abs=1e-5)
    run(work, command + " -overlay mask.nii")
    assert array(work, "rgb.nrrd")[1, 1] == pytest.approx([1, 0.1, 0], abs=1e-5)


def test_fringes(work):
    """The ink is where the closed form of the stress, and of its gradient, put it."""
    made = make_picture(work, "fringes")
    x, y = centres(400, 2.1)
    order = 4 / np.pi * (1 - x**2 - y**2) / ((x**2 + y**2 + 1) ** 2 - 4 * y**2) / 0.125
    pixels_away = abs(order - order.round()) / np.hypot(*np.gradient(order))
    region = (np.hypot(x, y) < 0.99) & (abs(y) < 0.7)
    assert made.max(axis=-1)[region & (pixels_away < 0.15)].max() <= 0.21
    assert made.max(axis=-1)[region & (pixels_away > 1.3)].min() > 0.6


def test_draw(work):
    """From the front, x is to the right and z up, and the white ball hides the green one."""
    make_picture(work, "draw")
    run(work, own_command("draw") + " -view 0 -1 0 -res 100")
    made = picture(work.folder / "draw.png")
    for row, column, colour in (79, 20, [1, 1, 1]), (79, 79, [1, 0.2, 0.2]), (20, 20, [0.2, 0.4, 1]):
        assert made[row, column] / made[row, column].max() == pytest.approx(colour, abs=0.02)
