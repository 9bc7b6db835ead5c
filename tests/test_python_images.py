"""The Python package: lending images, global outputs with their geometry, and sessions."""

import ctypes
import itertools
import mmap
import sys
import threading
import warnings

import nibabel
import numpy as np
import pytest
import SimpleITK
from test_python import AFFINE, VOLUME, diderot, environment  # noqa: F401

pytestmark = pytest.mark.unsanitizable

GLOBALS = """#version 2.1
input image(3)[] img;
input image(3)[] other;
input real gain = 1;
input int turns = 0;
function real noted(real x) { print(x, "\\n"); return x; }
output real note = noted(gain);
output image(3)[] scaled = sample { gain*img[i,j,k] | (i, j, k) in img };
output image(3)[] again = scaled;
output image(3)[] given = img;
output image(3)[2] pairs = sample { [img[i,j,k], real(k)] | (i, j, k) in img };
output image(2)[] zero = grid({3, 2}, [1, 2], [[0, 2], [3, 0]]);
output vec3 corner = origin(other);
output real total = sum { img[i,j,k] | (i, j, k) in img };
output bool big = total > 10;
output int[2] two = {turns, 2};
output vec2[] rare = { [img[i,j,k], real(i)] | (i, j, k) in img, gain*img[i,j,k] > 117 };
output real spun = 0;
initialize { while (turns < 0) { spun = sin(spun + 1); } }
"""

VOXELS = """#version 2.0
input image(3)[] img;
input image(3)[3] colours;
strand Voxel(int i, int j, int k) {
    output real value = (tent ⊛ clamp(img))(axes(img)•[i, j, k] + origin(img));
    output vec3 colour = (tent ⊛ clamp(colours))([i, j, k]);
    update { stabilize; }
}
create_array { Voxel(i, j, k) | k in 0..size(img)[2]-1, j in 0..size(img)[1]-1, i in 0..size(img)[0]-1 }
"""

FLOATS = np.asfortranarray(VOLUME, np.float32)
LPS = np.diag([-1, -1, 1, 1])


@pytest.fixture(scope="module")
def program():
    return diderot.compile(source=GLOBALS)


@pytest.fixture(scope="module")
def voxels():
    return diderot.compile(source=VOXELS, like="img")


@pytest.fixture(scope="module")
def flat():
    return diderot.compile(source="#version 2.1\ninput image(2)[] img; output image(2)[] copy = img;")


def test_global_outputs_of_every_kind(program):
    out = program(img=diderot.Image(VOLUME.astype(np.int16), AFFINE, "LPS"), other=nibabel.Nifti1Image(FLOATS, AFFINE), gain=2)
    for name, wanted in {"scaled": 2 * VOLUME, "again": 2 * VOLUME, "given": VOLUME}.items():
        assert out[name].array.dtype == np.float32 and np.array_equal(out[name], wanted)
        assert (out[name].affine == AFFINE).all() and out[name].space == "LPS"
    assert np.array_equal(out["pairs"].array, np.stack([VOLUME, np.indices(VOLUME.shape)[2]], -1))
    assert np.array_equal(out["zero"], np.zeros((3, 2))) and out["zero"].affine.tolist() == [[0, 2, 1], [3, 0, 2], [0, 0, 1]]
    assert out["corner"].tolist() == [3, -4, 1] and out["two"].tolist() == [0, 2]
    assert (out["total"], type(out["total"])) == (VOLUME.sum(), float) and out["big"] is True
    assert out["rare"].shape == (61, 2) and out["rare"][0].tolist() == [60, 2]
    assert program(img=FLOATS, other=FLOATS, gain=0)["rare"].shape == (0, 2)


def test_results_share_memory_with_nothing(program):
    out = program(img=FLOATS, other=FLOATS)
    arrays = [FLOATS, *(out[name].array for name in ("scaled", "again", "given", "zero"))]
    assert not any(np.shares_memory(a, b) for a, b in itertools.combinations(arrays, 2))
    for array in arrays[1:]:
        array[...] = -1
    del out
    assert np.array_equal(program(img=FLOATS, other=FLOATS)["scaled"], VOLUME) and (arrays[1] == -1).all()


def test_a_large_result_s_memory_serves_again_only_once_it_is_dropped(program):
    large = np.ones((128, 128, 80), np.float32, order="F")
    kept = program(img=large, other=FLOATS, gain=2)["scaled"].array[::2]
    for gain in (3, 4, 5):
        assert (program(img=large, other=FLOATS, gain=gain)["scaled"].array == gain).all()
    assert (kept == 2).all()


def array_ending_at(offset):
    """In memory that ends in a page which cannot be read; `offset` bytes before that page."""
    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    array = np.ndarray(FLOATS.shape, np.float32, memory, mmap.PAGESIZE - offset - FLOATS.nbytes, order="F")
    array[...] = FLOATS
    guard = ctypes.c_void_p(array.ctypes.data + FLOATS.nbytes + offset)
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    return array


class Meddler:
    """Stands for sys.stdout. The program prints after it is given its images, and before it reads them."""

    def __init__(self, array):
        self.array = array

    def write(self, text):
        self.array[0, 0, 0] = 1000


def test_only_a_plain_call_lends_and_only_what_is_safe(program, monkeypatch):
    def is_lent(array, run):
        monkeypatch.setattr(sys, "stdout", Meddler(array))
        return run(img=array, other=FLOATS)["total"] > VOLUME.sum()

    assert is_lent(array_ending_at(64), program)
    assert not is_lent(array_ending_at(60), program) and not is_lent(array_ending_at(0), program)
    assert not is_lent(array_ending_at(65), program)  # not aligned
    assert not is_lent(np.ascontiguousarray(FLOATS), program)
    assert not is_lent(array_ending_at(64), program.session())
    assert not is_lent(array_ending_at(64), lambda **inputs: program.start(**inputs).finish())


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_axes_in_every_order(voxels, dtype):
    """The sizes pass those of a tile."""
    colours = np.random.default_rng(1).integers(0, 127, (70, 3, 67, 3)).astype(dtype)
    for order in itertools.permutations(range(4)):
        stored = np.ascontiguousarray(colours.transpose(order)).transpose(np.argsort(order))[::-1]
        out = voxels(img=stored[..., 1], colours=stored)
        assert np.array_equal(out["colour"], stored) and np.array_equal(out["value"], stored[..., 1])


def test_a_result_overlays_its_source_in_both_libraries(voxels, tmp_path):
    affine = np.array([[0, 2, 0, -3], [-1, 0, 0, 4], [0, 0, 3, 1], [0, 0, 0, 1]])
    path, colours = tmp_path / "scan.nii", np.stack([FLOATS] * 3, -1)
    nibabel.Nifti1Image(FLOATS, affine).to_filename(path)
    theirs = SimpleITK.ReadImage(path)
    for source in (path, nibabel.load(path), theirs):
        out = voxels(img=source, colours=colours)
        for name, wanted in {"value": FLOATS, "colour": colours}.items():
            nifti, itk = out[name].to_nibabel(), out[name].to_simpleitk()
            assert np.allclose(nifti.affine, affine) and np.allclose(nifti.get_fdata(), wanted, atol=1e-4)
            assert np.allclose(SimpleITK.GetArrayViewFromImage(itk).swapaxes(0, 2), wanted, atol=1e-4)
            assert np.allclose(*(image.TransformIndexToPhysicalPoint((1, 2, 3)) for image in (itk, theirs)))


@pytest.mark.parametrize("case", ["axial", "coronal", "tilted", "microns", "no transform", "void sform"])
def test_a_slice_is_the_same_by_path_and_in_memory(flat, tmp_path, case):
    turn = np.array([[1, 0, 0, 0], [0, 0.6, -0.8, 0], [0, 0.8, 0.6, 0], [0, 0, 0, 1]]) if case == "tilted" else np.eye(4)
    affine = turn @ [[2, 0, 0, 5], [0, 3, 0, 6], [0, 0, 4, 7], [0, 0, 0, 1]]
    array = FLOATS[:, :1] if case == "coronal" else FLOATS[:, :, :1]
    source, path = nibabel.Nifti1Image(array, None), tmp_path / "slice.nii"
    source.header.set_qform(affine, 0 if case == "no transform" else 1)
    source.header.set_sform(np.zeros((4, 4)), int(case == "void sform"))
    source.header.set_xyzt_units("micron" if case == "microns" else "mm")
    source.to_filename(path)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", diderot.DiderotWarning)
        by_path, loaded = flat(img=path)["copy"], flat(img=nibabel.load(path))["copy"]
    for result in (by_path, loaded, flat(img=by_path)["copy"]):
        assert np.array_equal(result, array.squeeze()) and np.allclose(result.affine, by_path.affine, atol=1e-6)
        assert (result.space, result.unit) == (by_path.space, by_path.unit)
        if case in ("no transform", "void sform"):
            continue
        corner = (3, 0, 2) if case == "coronal" else (3, 2, 0)
        assert np.allclose(result.to_nibabel().affine @ (3, 2, 0, 1), affine @ (*corner, 1), atol=1e-5)
        theirs = SimpleITK.ReadImage(path).TransformIndexToPhysicalPoint(corner)
        assert np.allclose(result.to_simpleitk().TransformIndexToPhysicalPoint((3, 2, 0)), theirs, atol=1e-5)


def test_like_must_fit():
    with pytest.raises(diderot.RunError, match="colours has the sizes 2 x 2 x 2, but the output value has 4 x 5 x 6"):
        diderot.compile(source=VOXELS, like="colours")(img=FLOATS, colours=np.zeros((2, 2, 2, 3)))


def test_the_space_can_be_chosen():
    inputs = {"img": diderot.Image(FLOATS, AFFINE, "LPS"), "other": diderot.Image(FLOATS, AFFINE, "RAS")}
    out = diderot.compile(source=GLOBALS, space="RAS")(**inputs)
    assert (out["scaled"].affine == LPS @ AFFINE).all() and out["zero"].space == "RAS" and out["corner"][0] == -3
    with pytest.warns(diderot.DiderotWarning, match="img is in LPS space and other is in RAS"):
        assert diderot.compile(source=GLOBALS, space="as-stored")(**inputs)["corner"][0] == -3


def test_masked_samples_are_nan(program):
    scaled = program(img=np.ma.masked_equal(VOLUME, 7), other=FLOATS)["scaled"]
    assert np.array_equal(scaled, np.where(VOLUME == 7, np.nan, VOLUME), equal_nan=True)


def test_a_session_keeps_its_inputs(program, tmp_path):
    array, path = FLOATS.copy("F"), tmp_path / "other.nii"
    nibabel.Nifti1Image(FLOATS, AFFINE).to_filename(path)
    with program.session(img=diderot.Image(array, AFFINE, "LPS"), other=path) as session:
        array[...] = 0
        first = session(gain=2)
        path.unlink()
        assert np.array_equal(session()["scaled"], 2 * VOLUME) and np.array_equal(session(gain=3)["scaled"], 3 * VOLUME)
        assert np.array_equal(first["scaled"], 2 * VOLUME) and first["corner"][0] == 3

        # The first image settles the space, so the other goes back to its own.
        assert session(img=FLOATS + 1)["corner"][0] == -3
        with pytest.raises(diderot.RunError, match="other.nii"):
            session(other=path)
        assert session(other=FLOATS)["total"] == (VOLUME + 1).sum()
    with pytest.raises(diderot.RunError, match="closed"):
        session()


def test_another_thread_stops_a_session_which_then_runs_again(program, monkeypatch):
    class Stopper:
        def write(self, text):
            threading.Timer(0.05, session.stop).start()

    session = program.session(img=FLOATS, other=FLOATS)
    with monkeypatch.context() as patch, pytest.raises(diderot.RunError, match="interrupted"):
        patch.setattr(sys, "stdout", Stopper())
        session(turns=-1)
    assert session(turns=0)["total"] == VOLUME.sum()
