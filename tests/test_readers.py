"""Each format gives the image that the tool which saved it had, and a damaged one gives its cause."""

import gzip
import io
import os
import resource
import struct

import meshio
import nibabel
import numpy as np
import PIL.Image
import pydicom
import pytest
import SimpleITK as sitk
import tifffile

RANDOM = np.random.default_rng(16)
TURN = np.linalg.qr(RANDOM.normal(size=(3, 3)))[0]
AFFINE = nibabel.affines.from_matvec(TURN * [0.5, 0.75, 2], [10, -20, 5])
LPS = np.diag([-1.0, -1, 1, 1])


def noise(shape, dtype="u1"):
    return RANDOM.integers(0, 127, shape).astype(dtype)


def attempt(work, file, declared, *arguments, **options):
    source = f"""#version 2.1
        input image{declared} img;
        output image{declared} samples = img;
        output tensor[{declared[1]},{declared[1]}] steps = axes(img);
        output vec{declared[1]} corner = origin(img);"""
    outputs = [word for name in ("samples", "steps", "corner") for word in (f"-o-{name}", f"{name}.npy")]
    return work.interpret(source, "-img", file, *outputs, *arguments, flags=["--double"], **options)


def read(work, file, declared, *arguments, warning=""):
    """The samples, and the matrix that places them."""
    said = attempt(work, file, declared, *arguments).stderr
    assert warning in said if warning else not said
    samples, steps, corner = (np.load(work.folder / f"{name}.npy") for name in ("samples", "steps", "corner"))
    return samples, nibabel.affines.from_matvec(steps, corner)


def assert_reads(work, file, declared, samples, affine=None, **options):
    found, found_affine = read(work, file, declared, **options)
    np.testing.assert_array_equal(found, samples)
    np.testing.assert_allclose(found_affine, np.eye(len(found_affine)) if affine is None else affine, atol=1e-5)


def refusal(work, file, declared="(3)[]", **options):
    return attempt(work, file, declared, status=1, **options).stderr


def read_list(work, file, declared, *arguments, more="", **options):
    source = f"#version 2.1\ninput {declared}[] list;\n{more}\noutput {declared}[] out = list;"
    result = work.interpret(source, "-list", file, "-o", "out.npy", *arguments, flags=["--double"], **options)
    return result.stderr if result.returncode else np.load(work.folder / "out.npy")


# ---- MetaImage, NumPy, MGH and NIfTI ----


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "packed"),
    [
        ("a.mha", (7, 6, 5), "i2", False),
        ("a.mha", (7, 6, 5), "u8", True),
        ("é a.mhd", (7, 6, 5, 2), "f4", True),
        ("a.mhd", (7, 6, 5), "f8", False),
    ],
)
def test_metaimage(work, name, shape, dtype, packed):
    samples = noise(shape, dtype)
    image = sitk.GetImageFromArray(samples.swapaxes(0, 2), isVector=len(shape) > 3)
    image.SetSpacing([0.5, 0.75, 2]), image.SetOrigin([10, -20, 5]), image.SetDirection(TURN.ravel())
    sitk.WriteImage(image, work.folder / name, packed)
    assert_reads(work, name, f"(3)[{','.join(map(str, shape[3:]))}]", samples, AFFINE)


@pytest.mark.parametrize("name", ["a.mha", "a.nrrd", "a.nii"])
def test_a_series_from_simpleitk(work, name):
    samples = noise((4, 5, 6, 3), "i2")
    sitk.WriteImage(sitk.GetImageFromArray(samples.T, isVector=False), work.folder / name)
    assert_reads(work, name, "(3)[3]", samples, LPS if name == "a.nii" else None)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "declared", "dtype"),
    [
        ((7, 6, 5), "(3)[]", ">i2"),
        ((7, 6, 3), "(2)[3]", "u1"),
        ((7, 1, 5), "(2)[]", "?"),
        ((4, 5, 6, 2, 3), "(3)[2,3]", "<f8"),
        ((97, 83, 31), "(3)[]", "<f8"),  # these outgrow the cache, and leave a part of a block
        ((3, 301, 293), "(3)[]", "<i4"),
        ((70001, 37), "(2)[]", "u1"),
        ((211, 191, 1, 2, 2), "(3)[2,2]", "<f8"),
    ],
)
def test_numpy(work, order, shape, declared, dtype):
    samples = noise(shape, dtype)
    np.save(work.folder / "a.npy", np.asarray(samples, order=order))
    assert_reads(work, "a.npy", declared, samples.squeeze() if declared == "(2)[]" else samples)


@pytest.mark.parametrize("order", "CF")
def test_a_numpy_list(work, order):
    for count in (0, 5):
        matrices = noise((count, 2, 3), "i4")
        np.save(work.folder / "a.npy", np.asarray(matrices, order=order))
        np.testing.assert_array_equal(read_list(work, "a.npy", "tensor[2,3]"), matrices)
    assert "needs (N x 3)" in read_list(work, "a.npy", "vec3", status=1)


@pytest.mark.parametrize(("name", "shape", "dtype"), [("a.mgz", (7, 6, 5), "u1"), ("a.mgh", (7, 6, 5, 3), "f4")])
def test_freesurfer(work, name, shape, dtype):
    samples = noise(shape, dtype)
    nibabel.save(nibabel.MGHImage(samples, AFFINE), work.folder / name)
    assert_reads(work, name, f"(3)[{','.join(map(str, shape[3:]))}]", samples, AFFINE)


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_a_nifti_of_matrices_is_indexed_as_in_nibabel(work, name):
    samples = noise((4, 5, 6, 2, 3), "i2")
    nibabel.save(nibabel.Nifti1Image(samples, AFFINE), work.folder / name)
    assert_reads(work, name, "(3)[2,3]", samples, AFFINE)
    assert "its components have the sizes 2 x 3" in refusal(work, name, "(3)[3,2]")


@pytest.mark.parametrize("shape", [(7, 6), (7, 6, 1), (7, 1, 5), (1, 6, 5)])
def test_a_tilted_slice_keeps_its_lengths_and_angles(work, shape):
    sheared = AFFINE @ nibabel.affines.from_matvec(np.array([[1, 0.3, 0.2], [0, 1, 0.4], [0, 0, 1]]))
    samples = noise(shape)
    nibabel.save(nibabel.Nifti1Image(samples, sheared), work.folder / "a.nii")
    found, affine = read(work, "a.nii", "(2)[]")
    steps = sheared[:3, np.flatnonzero(np.array(shape) > 1)]
    np.testing.assert_array_equal(found, samples.squeeze())
    np.testing.assert_allclose(affine[:2, :2].T @ affine[:2, :2], steps.T @ steps, atol=1e-5)


def test_a_void_sform_gives_way_to_the_qform(work):
    image = nibabel.Nifti1Image(noise((4, 5, 6)), None)
    image.header.set_qform(AFFINE, 1)
    image.header["sform_code"] = 1
    work.write("a.nii", image.header.binaryblock + bytes(4) + image.dataobj.tobytes("F"))
    assert_reads(work, "a.nii", "(3)[]", image.dataobj, AFFINE, warning="its sform is void")


# ---- NRRD ----


def nrrd(work, samples, fields, more=b""):
    sizes = " ".join(map(str, samples.shape))
    header = f"NRRD0004\ntype: uchar\ndimension: {samples.ndim}\nsizes: {sizes}\nencoding: raw\n{fields}\n"
    return work.write("a.nrrd", header.encode() + samples.tobytes("F") + more)


IN_RAS = "space: RAS\nspace directions: (1,0,0) (0,1,0) (0,0,1) none\n"


@pytest.mark.parametrize(
    ("shape", "declared", "fields", "steps", "warning"),
    [
        ((3, 4, 5), "(3)[]", "space: LPS\nspacings: 0.5 0.5 3\n", [0.5, 0.5, 3], ""),
        ((3, 4, 5), "(3)[]", "spacings: 2 3 4\naxis mins: 5 5 5\n", [2, 3, 4], "`axis mins`"),
        ((3, 4, 5), "(3)[]", "spacings: 2 3 4\naxis mins: 0 0 0\n", [2, 3, 4], ""),
        ((3, 4, 5, 2), "(3)[2]", "", [1, 1, 1], ""),
        ((3, 4, 5, 2), "(3)[2]", "kinds: domain domain domain time\nspacings: 2 3 4 5\n", [2, 3, 4], ""),
        ((3, 4, 5, 3), "(3)[3]", IN_RAS + "measurement frame: (1,0,0) (0,1,0) (0,0,1)\n", [1, 1, 1], ""),
        ((3, 4, 5, 3), "(3)[3]", IN_RAS + "measurement frame: (-1,0,0) (0,1,0) (0,0,1)\n", [1, 1, 1], "frame lost"),
        ((3, 4), "(2)[]", "space: RAS\nspace directions: (2,0,0) (0,0,3)\n", [2, 3], ""),
        ((3, 1, 4), "(2)[]", "spacings: 2 9 3\n", [2, 3], ""),
    ],
)
def test_what_a_nrrd_states_is_used_or_its_loss_is_said(work, shape, declared, fields, steps, warning):
    samples = noise(shape)
    file = nrrd(work, samples, fields)
    assert_reads(work, file, declared, samples.squeeze(), np.diag([*steps, 1]), warning=warning)


@pytest.mark.parametrize(("more", "warning"), [(b"\r\n", ""), (b"\1", "more data"), (bytes(60), "more data")])
def test_surplus_data_is_never_passed_over(work, more, warning):
    samples = noise((3, 4, 5))
    file = nrrd(work, samples, "", more)
    work.write("a.gz", gzip.compress(file.read_bytes()))
    work.write("b.gz", gzip.compress(nrrd(work, samples, "").read_bytes()) + gzip.compress(more))
    for name in (nrrd(work, samples, "", more), "a.gz", "b.gz"):
        assert_reads(work, name, "(3)[]", samples, warning=warning)


# ---- Pictures and stacks ----


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"byteorder": ">"}),
        ("i4", {"compression": "zlib", "predictor": True, "rowsperstrip": 7}),
        ("f8", {"tile": (16, 16), "bigtiff": True}),
        ("?", {}),
    ],
)
def test_a_tiff_stack(work, dtype, options):
    pages = noise((5, 18, 21)) % 2 == 0 if dtype == "?" else noise((5, 18, 21), dtype)
    tifffile.imwrite(work.folder / "a.tif", pages, **options)
    assert_reads(work, "a.tif", "(3)[]", pages.T * (255 if dtype == "?" else 1))


@pytest.mark.parametrize("options", [{}, {"byteorder": ">", "truncate": True}], ids=["whole", "as over 4 GiB"])
def test_an_imagej_hyperstack(work, options):
    stack = noise((2, 4, 3, 6, 7), "u2")
    metadata = {"axes": "TZCYX", "spacing": 1.5, "unit": "um"}
    tifffile.imwrite(work.folder / "a.tif", stack, imagej=True, resolution=(5, 2.5), metadata=metadata, **options)
    samples = stack.transpose(4, 3, 1, 0, 2)
    assert_reads(work, "a.tif", "(3)[2,3]", samples, np.diag([0.2, 0.4, 1.5, 1]))


@pytest.mark.parametrize("axes", ["ZCYX", "CZYX", "ZYXS", "ZSYX"])
def test_an_ome_tiff(work, axes):
    samples = noise((7, 6, 5, 3), "u2")
    stack = samples.transpose(["XYZC".index(axis) for axis in axes.replace("S", "C")])
    metadata = {"axes": axes, "PhysicalSizeX": 0.2, "PhysicalSizeY": 0.4, "PhysicalSizeZ": 1500}
    colour = {"photometric": "rgb", "planarconfig": "contig" if axes == "ZYXS" else "separate"}
    options = colour if "S" in axes else {"photometric": "minisblack"}
    tifffile.imwrite(work.folder / "a.ome.tif", stack, metadata={**metadata, "PhysicalSizeZUnit": "nm"}, **options)
    assert_reads(work, "a.ome.tif", "(3)[3]", samples, np.diag([0.2, 0.4, 1.5, 1]))


def test_ome_may_list_its_pages_in_any_order(work):
    pages, order = noise((3, 6, 7)), [2, 0, 1]
    listing = "".join(f'<TiffData FirstZ="{z}" IFD="{page}"/>' for page, z in enumerate(order))
    description = f'<OME><Image><Pixels DimensionOrder="XYZCT" SizeZ="3">{listing}</Pixels></Image></OME>'
    tifffile.imwrite(work.folder / "a.tif", pages[order], description=description, photometric="minisblack", metadata=None)
    assert_reads(work, "a.tif", "(3)[]", pages.T)


def test_pages_that_are_no_plain_stack_are_not_taken_for_one(work):
    tifffile.imwrite(work.folder / "a.tif", noise((2, 5, 6, 7)))
    assert read(work, "a.tif", "(3)[]", warning="array of 4 axes")[0].shape == (7, 6, 10)
    tifffile.imwrite(work.folder / "a.tif", noise((8, 9)), append=True)
    assert "page 11 differs" in refusal(work, "a.tif")


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "L", {}),
        ("a.jpg", "RGB", {"progressive": True, "comment": bytes(9000)}),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}),
        ("a.tif", "YCbCr", {"compression": "jpeg"}),
        ("a.tif", "P", {}),
    ],
)
def test_a_picture_is_as_pillow_decodes_it(work, name, mode, options):
    PIL.Image.fromarray(noise((17, 23, 3))).convert(mode).save(work.folder / name, **options)
    pixels = np.array(PIL.Image.open(work.folder / name).convert("L" if mode == "L" else "RGB"))
    assert_reads(work, name, "(2)[]" if mode == "L" else "(2)[3]", pixels.swapaxes(0, 1))


def test_a_bitmap_has_1_for_black(work):
    white = noise((3, 11)) % 2 == 0
    PIL.Image.fromarray(white).save(work.folder / "a.pbm")
    work.write("plain", "P1\n11 3\n" + "\n".join("".join("10"[int(pixel)] for pixel in row) for row in white))
    for name in ("a.pbm", "plain"):
        assert_reads(work, name, "(2)[]", ~white.T)


# ---- DICOM ----


def save_series(folder, number, samples, affine, description="scan", skip=None):
    """A CT series, whose files' names are in no order. `affine` is in LPS."""
    folder.mkdir(exist_ok=True)
    steps = np.linalg.norm(affine[:3, :3], axis=0)
    for k in set(range(samples.shape[2])) - {skip}:
        d = pydicom.Dataset()
        d.SOPClassUID, d.SOPInstanceUID = pydicom.uid.CTImageStorage, f"2.25.{number}.{k}"
        d.StudyInstanceUID, d.SeriesInstanceUID, d.StudyDate, d.StudyTime = "2.25.1", f"2.25.1{number}", "20200101", "12"
        d.Modality, d.SeriesNumber, d.InstanceNumber, d.SeriesDescription = "CT", number, k + 1, description
        d.ImagePositionPatient = [f"{x:.6f}" for x in affine[:3] @ [0, 0, k, 1]]
        d.ImageOrientationPatient = [f"{x:.8f}" for x in (affine[:3, :2] / steps[:2]).T.ravel()]
        d.PixelSpacing, d.SliceThickness = [f"{steps[1]:.6f}", f"{steps[0]:.6f}"], 7
        d.Columns, d.Rows, d.SamplesPerPixel, d.PhotometricInterpretation = *samples.shape[:2], 1, "MONOCHROME2"
        d.BitsAllocated, d.BitsStored, d.HighBit, d.PixelRepresentation = 16, 16, 15, 1
        d.RescaleSlope, d.RescaleIntercept = 2, -1024
        d.PixelData = samples[:, :, k].astype("<i2").tobytes("F")
        d.file_meta = pydicom.dataset.FileMetaDataset()
        d.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        d.is_little_endian, d.is_implicit_VR = True, False
        d.save_as(folder / f"IM{number}{k * 3 % 11}", write_like_original=False)


def assert_is_series(work, name, samples, affine):
    """dcm2niix may flip the axes, so the samples are matched by their places."""
    found, found_affine = read(work, name, "(3)[]", "--space", "LPS")
    indices = np.indices(found.shape).reshape(3, -1).T
    places = nibabel.affines.apply_affine(np.linalg.inv(affine) @ found_affine, indices)
    np.testing.assert_allclose(places, places.round(), atol=1e-3)
    assert found.size == samples.size
    np.testing.assert_array_equal(found.ravel(), 2 * samples[tuple(places.round().astype(int).T)] - 1024)


def test_dicom(work):
    """Its names stay text, and no copy of it is left behind."""
    (work.folder / "scratch").mkdir()
    work.env["TMPDIR"] = str(work.folder / "scratch")
    folder, first, second = "-h %p $(x) é#1", noise((8, 6, 5), "i2"), noise((8, 6, 4), "i2")
    save_series(work.folder / folder, 3, first, AFFINE)
    assert_is_series(work, folder, first, AFFINE)
    assert read(work, f"{folder}/IM30", "(2)[]")[0].sum() == (2 * first[:, :, 0] - 1024).sum()

    save_series(work.folder / folder, 4, second, np.eye(4), 'the "next" %s/..')
    save_series(work.folder / folder, 5, first, AFFINE, skip=2)
    choices = refusal(work, folder)
    assert f"several series; give one of these:\n  {folder}#" in choices
    assert f'{folder}#3  (8x6x5x1)  "scan"\n' in choices
    assert "#4  (8x6x4x1)" in choices
    assert_is_series(work, f"{folder}#4", second, np.eye(4))
    assert "slices are missing" in refusal(work, f"{folder}#5")
    assert "no such series" in refusal(work, f"{folder}#6")
    assert not list((work.folder / "scratch").iterdir())


def test_a_tilted_gantry_draws_a_warning(work):
    affine = nibabel.affines.from_matvec(np.array([[1, 0, 0], [0, 0.96, 0], [0, -0.28, 2]]))
    save_series(work.folder / "study", 1, noise((8, 6, 5), "i2"), affine)
    read(work, "study", "(3)[]", warning="tilted gantry")


def test_dicom_that_cannot_be_read(work):
    save_series(work.folder / "study", 3, noise((8, 6, 5), "i2"), AFFINE)
    assert "dcm2niix (Debian package dcm2niix)" in refusal(work, "study", env={"PATH": str(work.folder)})
    last = work.folder / "study" / "IM31"
    os.truncate(last, last.stat().st_size - 30)
    assert "File not large enough" in refusal(work, "study")
    os.truncate(last, 400)
    assert read(work, "study", "(3)[]", warning="1 of its 5 DICOM files")[0].shape == (8, 6, 4)
    huge = pydicom.dcmread(work.folder / "study" / "IM30")
    huge.Rows = huge.Columns = 30000
    huge.save_as(work.folder / "huge.dcm")
    assert "truncated, corrupt" in refusal(work, "huge.dcm")
    (work.folder / "empty").mkdir()
    assert "holds no DICOM files" in refusal(work, "empty")


# ---- Lists ----


@pytest.mark.parametrize("count", [3, 7])
def test_fsl_gradients(work, count):
    vectors, values = RANDOM.normal(size=(count, 3)), RANDOM.uniform(0, 3000, count)
    np.savetxt(work.folder / "dwi.bvec", vectors.T)
    np.savetxt(work.folder / "bvecs.txt", vectors)
    np.savetxt(work.folder / "bvals", values[None])
    np.testing.assert_array_equal(read_list(work, "dwi.bvec", "vec3"), vectors)
    np.testing.assert_array_equal(read_list(work, "bvecs.txt", "vec3"), vectors)
    np.testing.assert_array_equal(read_list(work, "bvals", "real"), values)


def test_a_table_is_not_taken_for_a_format_that_it_resembles(work):
    work.write("subvectors", "P1 P2 P3\n1 2 3\n4 5 6\n7 8 9\n")
    assert read_list(work, "subvectors", "vec3").ravel().tolist() == list(range(1, 10))


def test_tracts_come_into_the_space_of_the_run(work):
    tracts = [noise((count, 3), "f4") for count in (4, 1, 3)]
    nibabel.streamlines.save(nibabel.streamlines.Tractogram(tracts, affine_to_rasmm=np.eye(4)), f"{work.folder}/a.tck")
    points = np.concatenate(tracts)
    np.testing.assert_array_equal(read_list(work, "a.tck", "vec4"), np.c_[points, [0, 0, 0, 0, 1, 2, 2, 2]])
    sitk.WriteImage(sitk.Image(2, 2, 2, sitk.sitkUInt8), work.folder / "lps.mha")
    for arguments, more in [
        (["--space", "LPS"], ""),
        (["-img", "lps.mha"], "input image(3)[] img;"),
        ([], 'input image(3)[] img = load_image("lps.mha");'),
    ]:
        np.testing.assert_array_equal(read_list(work, "a.tck", "vec3", *arguments, more=more), points * [-1, -1, 1])
    late = 'vec3[] t = load_sequence("a.tck");\nimage(3)[] img = load_image("lps.mha" if t[0][0] >= 0 else "");'
    late += "\noutput vec3 step = axes(img)[:,0];"
    assert "points were read in RAS space" in work.interpret(f"#version 2.1\n{late}", "--space", "as-stored").stderr
    work.interpret(f"#version 2.1\n{late}", "-o", "step.npy")
    assert np.load(work.folder / "step.npy").tolist() == [-1, 0, 0]
    assert "declare it as vec3[]" in refusal(work, "a.tck")


@pytest.mark.parametrize("binary", [False, True])
def test_the_vertices_of_a_ply(work, binary):
    points = RANDOM.normal(size=(9, 3))
    mesh = meshio.Mesh(points, [("triangle", np.array([[0, 1, 2]], "i4"))], {"red": noise(9)})
    mesh.write(work.folder / "a.ply", binary=binary)
    np.testing.assert_array_equal(read_list(work, "a.ply", "vec3"), points)


@pytest.mark.parametrize(
    ("text", "declared", "status", "said"),
    [
        ('"x"\nNA\n2\n', "real", 1, "line 2: `NA` is not a number, but a missing value"),
        ('x\n1\n""\n3\n', "real", 1, "line 3"),
        ("x\n1\n\n3\n", "real", 0, "line 3 has no values"),
        ("x,y\n1,2\n,\n3,4\n", "vec2", 0, "line 3 has no values"),
        ("x,y\n", "vec2", 0, ""),
        ("z,y,x\n3,2,1\n", "vec3", 0, "though they are headed `z,y,x`"),
        ("pos_x,pos_y,max\n3,2,1\n,,\n", "vec3", 0, ""),
    ],
)
def test_missing_values_and_doubtful_headings_are_said(work, text, declared, status, said):
    work.write("a.csv", text)
    source = f"#version 2.1\ninput {declared}[] list;\noutput int n = length(list);"
    stderr = work.interpret(source, "-list", "a.csv", status=status).stderr
    assert said in stderr if said else not stderr


# ---- Damage ----


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def with_sizes(content, old, new):
    assert old in content
    return content.replace(old, new)


def tiff_claiming(width, height, **options):
    content = saved(tifffile.imwrite, noise((77, 77)), metadata=None, **options)
    for tag, size in (256, width), (257, height), (278, height):
        content = with_sizes(content, struct.pack("<HHII", tag, 4, 1, 77), struct.pack("<HHII", tag, 4, 1, size))
    return content


NPY = saved(np.save, noise((20, 20, 20)))
JPEG = saved(PIL.Image.fromarray(noise((77, 77))).save, "jpeg", progressive=True)
TIFF = saved(tifffile.imwrite, noise((5, 20, 20)), compression="zlib")
MGH = nibabel.MGHImage(noise((20, 20, 20)), AFFINE).to_bytes()
MHA = b"NDims = 3\nDimSize = 9000 9000 9000\nElementType = MET_UCHAR\nCompressedData = True\nElementDataFile = LOCAL\n"
PLY = b"ply\nformat binary_little_endian 1.0\nelement vertex 9000000000\n"
XYZ = b"property float x\nproperty float y\nproperty float z\nend_header\n"

DAMAGED = {
    "cut npy": (NPY[:-1], "(3)[]", "is truncated"),
    "huge npy": (with_sizes(NPY, b"(20, 20, 20), }      ", b"(9000, 9000, 9000), }"), "(3)[]", "is truncated"),
    "npy of objects": (saved(np.save, np.array([{}])), "(3)[]", "never unpickled"),
    "complex npy": (saved(np.save, np.zeros((2, 2, 2), "c8")), "(3)[]", "complex"),
    "cut jpeg": (JPEG[:-300], "(2)[]", "is truncated"),
    "mended jpeg": (JPEG[:-300] + b"\xff\xd9", "(2)[]", "corrupt"),
    "huge jpeg": (with_sizes(JPEG, struct.pack(">HH", 77, 77), struct.pack(">HH", 65000, 65000)), "(2)[]", "is truncated"),
    "cut tiff": (TIFF[: len(TIFF) // 2], "(3)[]", "truncated"),
    "spoilt tiff": (TIFF[:400] + bytes(50) + TIFF[450:], "(3)[]", "corrupt"),
    "huge tiff": (tiff_claiming(90000, 90000), "(2)[]", "is truncated"),
    "huge packed tiff": (tiff_claiming(90000, 90000, compression="zlib"), "(2)[]", "is truncated"),
    "cut mgz": (gzip.compress(MGH)[:-200], "(3)[]", "truncated"),
    "huge mgz": (gzip.compress(MGH[:4] + struct.pack(">iii", 9000, 9000, 9000) + MGH[16:]), "(3)[]", "is truncated"),
    "huge mha": (MHA + bytes(99), "(3)[]", "is truncated"),
    "mha with a comma": (b"ElementSpacing = 0,5 1 1\n" + MHA, "(3)[]", "line 1: cannot read `ElementSpacing"),
    "huge pbm": (b"P4 90000 90000\n" + bytes(99), "(2)[]", "is truncated"),
    "cut tck": (b"mrtrix tracks\ndatatype: Float32LE\nfile: . 50\nEND\n" + bytes(99), "vec3", "is truncated"),
    "huge ply": (PLY + XYZ + bytes(99), "vec3", "is truncated"),
    "ply with no z": (PLY + XYZ.replace(b"z", b"w"), "vec3", "x, y and z"),
}


def cap_memory():
    """The interpreter's stack takes 128 MiB of this."""
    resource.setrlimit(resource.RLIMIT_DATA, (352 << 20, 352 << 20))


@pytest.mark.parametrize("name", DAMAGED)
@pytest.mark.parametrize("cap", [None, pytest.param(cap_memory, marks=pytest.mark.unsanitizable)])
def test_a_damaged_file_is_refused_with_its_cause(work, name, cap):
    content, declared, cause = DAMAGED[name]
    work.write("bad", content)
    if declared == "vec3":
        message = read_list(work, "bad", declared, status=1, preexec_fn=cap)
    else:
        message = refusal(work, "bad", declared, preexec_fn=cap)
    assert message.startswith("error: bad: ") and cause in message


@pytest.mark.unsanitizable
@pytest.mark.parametrize("name", ["a.nii", "a.npy"])
def test_reordering_takes_no_second_copy(work, name):
    """The files are all 0, and take no room on the disk, but for one sample."""
    shape = (100, 100, 100, 160)
    if name == "a.nii":
        header = nibabel.Nifti1Header()
        header.set_data_shape(shape), header.set_data_dtype("u1"), header.set_data_offset(352)
        samples = np.memmap(work.write(name, header.binaryblock), "u1", "r+", 352, shape, "F")
    else:
        samples = np.lib.format.open_memmap(work.folder / name, "w+", "u1", shape[::-1]).T
    samples[97, 98, 99, 159] = 42
    declared, at = ("160", "97, 98, 99][159") if name == "a.nii" else ("100", "159, 99, 98][97")
    source = f"#version 2.1\ninput image(3)[{declared}] img;\noutput real v = img[{at}];"
    work.interpret(source, "-img", name, "-o", "v.txt", "-n", 1, preexec_fn=cap_memory)
    assert (work.folder / "v.txt").read_text() == "42\n"


# ---- --info ----


def info(work, name):
    return {line[:13].strip(): line[13:] for line in work.diderotc("--info", name).stdout.splitlines()}


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_info(work, dtype):
    samples = np.random.default_rng(1).normal(100, 300, (7, 6, 5, 4)).astype(dtype)
    if dtype != "i2":
        samples[0, 0, 0, :2] = np.nan, -np.inf
    image = nibabel.Nifti1Image(samples, AFFINE)
    image.header.set_xyzt_units("micron")
    nibabel.save(image, work.folder / "a.nii")
    said, finite = info(work, "a.nii"), samples[np.isfinite(samples)].astype(float)
    assert said.pop("not finite", None) == (None if dtype == "i2" else "2 of 840")
    assert said.pop("steps").count("[") == 3
    assert said == {
        "sizes": "7 x 6 x 5",
        "components": "4",
        "type": {"i2": "int16", "f4": "float", "f8": "double"}[dtype],
        "spacing": "0.5 x 0.75 x 2 um",
        "space": "RAS",
        "origin": "[10, -20, 5]",
        "range": f"{finite.min():.7g} to {finite.max():.7g}",
        "percentiles": "  ".join(f"{p}%: {np.percentile(finite, p):g}" for p in (1, 5, 25, 50, 75, 95, 99)),
        "declare as": "input image(3)[4] img;",
    }


def test_info_finds_the_declaration_that_fits(work):
    PIL.Image.fromarray(noise((4, 5, 3))).save(work.folder / "a.tif")
    nrrd(work, noise((4, 5, 6, 2)), "")
    assert info(work, "a.tif")["declare as"] == "input image(2)[3] img;"
    assert info(work, "a.nrrd")["declare as"] == "input image(3)[2] img;"
    assert "absent.nii: cannot be opened" in work.diderotc("--info", "absent.nii", status=1).stderr
