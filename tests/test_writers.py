"""Other tools open what programs write, and find it where it belongs."""

import meshio
import nibabel
import numpy as np
import pandas
import PIL.Image
import pytest
import SimpleITK as sitk
import tifffile
from test_readers import AFFINE, LPS, TURN, noise, nrrd
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

VOLUME = noise((7, 6, 5))


def derive(work, source, target, *arguments, declared="(3)[]", value="img[i,j,k]", shape=""):
    """An image that is computed on the grid of `source`."""
    indices = "i, j" if declared[1] == "2" else "i, j, k"
    program = f"""#version 2.1
        input image{declared} img;
        output image({declared[1]})[{shape}] out = sample {{ {value} | ({indices}) in img }};"""
    if declared[1] == "2":
        program = program.replace("[i,j,k]", "[i,j]")
    return work.interpret(program, "-img", source, "-o", target, *arguments).stderr


def save_nifti(work, samples=VOLUME, sform=(AFFINE, 1), qform=(AFFINE, 1), units="mm"):
    image = nibabel.Nifti1Image(samples, None)
    image.set_sform(*sform), image.set_qform(*qform)
    image.header.set_xyzt_units(units)
    nibabel.save(image, work.folder / "in.nii")
    return work.folder / "in.nii"


def save_itk(work, name, samples=VOLUME):
    image = sitk.GetImageFromArray(samples.T)
    image.SetSpacing([0.5, 0.75, 2][: samples.ndim]), image.SetOrigin([10, -20, 5][: samples.ndim])
    image.SetDirection(TURN.ravel() if samples.ndim == 3 else [0.6, -0.8, 0.8, 0.6])
    sitk.WriteImage(image, work.folder / name)
    return work.folder / name


def save_png(work):
    PIL.Image.fromarray(VOLUME[0]).save(work.folder / "in.png")
    return work.folder / "in.png"


DIRECTIONS = "space directions: (0,2,0) (3,0,0) (0,0,4)\nspace origin: (4,5,6)\n"
FLAT = nibabel.affines.from_matvec(np.diag([-2, 3, 1]), [4, 5, 6])

SOURCES = {
    "nifti": (3, save_nifti),
    "microns": (3, lambda work: save_nifti(work, units="micron")),
    "qform alone": (3, lambda work: save_nifti(work, sform=(None, 0))),
    "no transform": (3, lambda work: save_nifti(work, sform=(None, 0), qform=(AFFINE, 0))),
    "flat nifti": (2, lambda work: save_nifti(work, VOLUME[0], (FLAT, 1), (FLAT, 1))),
    "one slice": (2, lambda work: save_nifti(work, VOLUME[:, :1])),
    "lps": (3, lambda work: save_itk(work, "in.nrrd")),
    "las": (3, lambda work: nrrd(work, VOLUME, "space: LAS\n" + DIRECTIONS)),
    "unnamed": (3, lambda work: nrrd(work, VOLUME, "space dimension: 3\n" + DIRECTIONS)),
    "spacings": (3, lambda work: nrrd(work, VOLUME, "spacings: 2 3 4\n")),
    "flat nrrd": (2, lambda work: save_itk(work, "in.nrrd", VOLUME[0])),
    "metaimage": (3, lambda work: save_itk(work, "in.mha")),
    "one slice of metaimage": (2, lambda work: save_itk(work, "in.mha", VOLUME[:1])),
    "png": (2, save_png),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_result_overlays_its_source(work, kind):
    dim, save = SOURCES[kind]
    source = save(work)
    wanted = sitk.ReadImage(source)
    for name, space in ("out.nii.gz", "LPS"), ("out.nrrd", "RAS"), ("out.mha", "as-stored"), ("%d.nhdr", "LPS"):
        assert "warning" not in derive(work, source, name, "--space", space, declared=f"({dim})[]")
        found = sitk.ReadImage(work.folder / name)
        np.testing.assert_array_equal(sitk.GetArrayFromImage(found), sitk.GetArrayFromImage(wanted))
        for part in ("GetOrigin", "GetSpacing", "GetDirection"):
            np.testing.assert_allclose(getattr(found, part)(), getattr(wanted, part)(), 1e-5, 1e-6, err_msg=name)
    if source.suffix == ".nii":
        assert np.array_equal(nibabel.load(work.folder / "out.nii.gz").affine, nibabel.load(source).affine)


@pytest.mark.parametrize("samples", [VOLUME, VOLUME[0]])
def test_both_transforms_of_a_nifti_travel(work, samples):
    source = nibabel.load(save_nifti(work, samples, sform=(AFFINE, 4), qform=(FLAT, 1), units="micron")).header
    assert not derive(work, "in.nii", "out.nii", declared=f"({samples.ndim})[]")
    result = nibabel.load(work.folder / "out.nii").header
    for field in ("dim", "sform_code", "qform_code", "xyzt_units"):
        assert np.array_equal(result[field], source[field])
    assert np.array_equal(result.get_sform(), source.get_sform())
    assert np.array_equal(result.get_qform(), source.get_qform())
    assert "qform, which differs" in derive(work, "in.nii", "out.nrrd", declared=f"({samples.ndim})[]")


def test_units_travel_to_a_new_grid_and_to_other_formats(work):
    save_nifti(work, sform=(AFFINE, 4), units="micron")
    program = """#version 2.1
        input image(3)[] img;
        output image(3)[] out = sample { 1 | p in grid({2, 2, 2}, origin(img), 2*axes(img)) };"""
    work.interpret(program, "-img", "in.nii", "-o", "out.nii")
    header = nibabel.load(work.folder / "out.nii").header
    assert (header["sform_code"], header.get_xyzt_units()[0]) == (4, "micron")

    source = nrrd(work, VOLUME, f'space: RAS\n{DIRECTIONS}space units: "um" "um" "um"\n')
    derive(work, source, "out.nii"), derive(work, source, "out.nrrd")
    assert nibabel.load(work.folder / "out.nii").header.get_xyzt_units()[0] == "micron"
    assert b'space units: "um" "um" "um"' in (work.folder / "out.nrrd").read_bytes()
    assert "its lengths are in um" in derive(work, source, "out.mha")


def test_images_in_different_units_draw_a_warning(work):
    nrrd(work, VOLUME, f'space: RAS\n{DIRECTIONS}space units: "um" "um" "um"\n')
    program = "#version 2.1\ninput image(3)[] a;\ninput image(3)[] b;\noutput vec3 d = origin(a) - origin(b);"
    assert "in um and" in work.interpret(program, "-a", "a.nrrd", "-b", save_nifti(work)).stderr


@pytest.mark.parametrize("volumes", [3, 37])
def test_a_series_is_a_4d_nifti(work, volumes):
    series = noise((7, 6, 5, volumes), "f4")
    save_nifti(work, series)
    by_strands = f"""#version 2.0
        input image(3)[{volumes}] img;
        field#0(3)[{volumes}] F = tent ⊛ clamp(img);
        strand V(vec3 n, int t) {{ output real v = F(axes(img)•n + origin(img))[t]; update {{ stabilize; }} }}
        create_array {{ V([i, j, k], t) | t in 0..{volumes - 1}, k in 0..4, j in 0..5, i in 0..6 }}"""
    work.interpret(by_strands, "-img", "in.nii", "--like", "img", "-o", "strands.nii")
    work.interpret(by_strands, "-img", "in.nii", "--like", "img", "-o", "strands.nrrd")
    derive(work, "strands.nrrd" if volumes > 4 else "in.nii", "out.nii", declared=f"(3)[{volumes}]", shape=volumes)
    for name in ("strands.nii", "out.nii"):
        result = nibabel.load(work.folder / name)
        assert result.shape == series.shape
        np.testing.assert_allclose(result.get_fdata(), series, atol=1e-2)
        np.testing.assert_allclose(result.affine, AFFINE, atol=1e-5)


def test_components_in_each_format_of_images(work):
    source = nrrd(work, VOLUME, "spacings: 0.5 0.25 2\n")
    wanted = np.stack([VOLUME, *np.indices(VOLUME.shape)[:2]], -1)
    for name in ("a é.mhd", "a.npy", "a.tif"):
        assert not derive(work, source, name, "--type", "int16", value="[img[i,j,k], i, j]", shape=3)
    np.testing.assert_array_equal(np.load(work.folder / "a.npy"), wanted)
    for name in ("a é.mhd", "a.tif"):
        image = sitk.ReadImage(work.folder / name)
        np.testing.assert_array_equal(sitk.GetArrayFromImage(image).swapaxes(0, 2), wanted)
        assert image.GetSpacing()[:2] == (0.5, 0.25)
    with tifffile.TiffFile(work.folder / "a.tif") as file:
        assert file.series[0].axes == "ZYXS" and file.series[0].dtype == "i2"
        np.testing.assert_array_equal(file.asarray().swapaxes(0, 2), wanted)
        assert tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]["PhysicalSizeZ"] == 2
    assert "not its origin or directions" in derive(work, save_nifti(work), "b.tif")
    np.testing.assert_array_equal(tifffile.imread(work.folder / "b.tif"), VOLUME.T)


# ---- Global outputs, --type and snapshots ----


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "uint32", "int32", "float", "double"])
def test_a_type_rounds_and_saturates(work, dtype):
    values = np.array([0.5, 1.5, -2.5, 2.6, 1e30, -1e30, np.inf, np.nan], "f4")
    program = """#version 2.1
        input int type = 0;
        output real[] a = {0.5, 1.5, -2.5, 2.6, 1e30, -1e30, inf, nan};
        output int b = type;"""
    arguments = ["--type", 300, "--output-type", dtype, "--type-b", "uint8", "-o-a", "a.npy", "-o-b", "b.npy"]
    work.interpret(program, *arguments)
    found = np.load(work.folder / "a.npy")
    assert found.dtype == dtype.replace("float", "float32")
    if found.dtype.kind != "f":
        values = np.nan_to_num(values.astype(float).round()).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    np.testing.assert_array_equal(found, values)
    assert np.load(work.folder / "b.npy").tolist() == [255]


def test_an_output_named_type_keeps_its_option(work):
    program = "#version 2.1\noutput real type = 2.6;\noutput real other = 1;"
    work.interpret(program, "--output-type", "t.txt", "--output-type", "int8")
    assert (work.folder / "t.txt").read_text() == "3\n"
    assert "--type needs uint8" in work.interpret(program, "--type", "int64", status=1).stderr
    assert "--space needs RAS" in work.interpret(program, "--space", "LAS", status=1).stderr


def test_a_picture_of_a_stated_type_holds_its_samples(work):
    derive(work, save_png(work), "a.png", "--type", "uint16", declared="(2)[]", value="300*img[i,j,k]")
    np.testing.assert_array_equal(PIL.Image.open(work.folder / "a.png"), 300 * VOLUME[0].astype(int))


def test_globals_are_written_though_no_strand_is_stable(work):
    program = """#version 2.1
        output mat2 m = [[1, 2], [3, 4]];
        output vec3[] none = {};
        strand S(int i) { output int n = i; update { die; } }
        create_collection { S(i) | i in 0..1 }"""
    said = work.interpret(program, "-o-m", "m.npy").stderr
    assert "only the global outputs" in said and "none.nrrd: is not written" in said
    assert {path.name for path in work.folder.glob("*.n*")} == {"m.npy"}
    assert np.load(work.folder / "m.npy").tolist() == [[1, 2], [3, 4]]
    for name in ("a.csv", "a.npy", "a.ply", "a.tck", "a.vtk"):
        work.interpret(program, "-o-none", name)
    assert pandas.read_csv(work.folder / "a.csv").shape == np.load(work.folder / "a.npy").shape == (0, 3)
    assert not len(nibabel.streamlines.load(work.folder / "a.tck").streamlines)
    assert read_vtk(work.folder / "a.vtk").GetNumberOfPoints() == 0


def test_snapshots_as_numbered_pictures(work):
    program = """#version 2.0
        strand S(int x, int y) { output real v = 0; update { v += 0.2; if (v > 0.5) stabilize; } }
        create_array { S(x, y) | y in 0..1, x in 0..2 }"""
    work.interpret(program, "-s", 1, "-sp", "frame.png", "--range", 0, 1, flags=["--snapshot"])
    frames = {path.name: PIL.Image.open(path).getpixel((2, 1)) for path in work.folder.glob("*.png")}
    assert frames == {f"frame-000{step}.png": 51 * step for step in range(4)}


# ---- Tracts, points, meshes and tables ----

STRANDS = """#version 2.1
    input image(3)[] img;
    strand S(int i) {
        output vec3[] line = { position(img, i, n, 1) | n in 0..i - 1 };
        output vec3 at = position(img, i, 0, 0);
        output int x = i*i;
        output vec2 pair = [i, 0.5];
        update { stabilize; }
    }
    create_collection { S(i) | i in 0..3 }"""


def lines(affine):
    return [nibabel.affines.apply_affine(affine, [[i, n, 1] for n in range(i)]) for i in (1, 2, 3)]


def read_vtk(path):
    reader = vtkPolyDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


@pytest.mark.parametrize(
    ("kind", "to_ras"), [("nifti", np.eye(4)), ("lps", LPS), ("microns", np.diag([1e-3, 1e-3, 1e-3, 1]))]
)
@pytest.mark.parametrize("name", ["a.tck", "a.trk"])
def test_tracts_are_in_millimetres_and_ras(work, kind, to_ras, name):
    assert not work.interpret(STRANDS, "-img", SOURCES[kind][1](work), "-o-line", name).stderr
    file = nibabel.streamlines.load(work.folder / name)
    for found, wanted in zip(file.streamlines, lines(to_ras @ AFFINE), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4)
    if name == "a.trk":
        assert file.header["dimensions"].tolist() == [7, 6, 5]
        np.testing.assert_allclose(file.affine, to_ras @ AFFINE, rtol=1e-5)


def test_lines_points_and_tables(work):
    source, places = save_itk(work, "in.mha"), nibabel.affines.apply_affine(AFFINE, [[i, 0, 0] for i in range(4)])
    work.interpret(STRANDS, "-img", source, "-o-line", "l.vtk", "-o-at", "p.vtk", "-o-pair", "pair.csv")
    work.interpret(STRANDS, "-img", source, "-o-line", "l.csv", "-o-at", "p.ply", "-o-x", "x.csv")

    model = read_vtk(work.folder / "l.vtk")
    np.testing.assert_allclose(vtk_to_numpy(model.GetPoints().GetData()), np.concatenate(lines(AFFINE)), atol=1e-5)
    assert vtk_to_numpy(model.GetLines().GetData()).tolist() == [1, 0, 2, 1, 2, 3, 3, 4, 5]
    assert b"SPACE=LPS" in (work.folder / "l.vtk").read_bytes().splitlines()[1]

    model, mesh = read_vtk(work.folder / "p.vtk"), meshio.read(work.folder / "p.ply")
    np.testing.assert_allclose(vtk_to_numpy(model.GetPoints().GetData()), places, atol=1e-5)
    np.testing.assert_allclose(mesh.points, places, atol=1e-5)
    assert model.GetNumberOfVerts() == 4
    assert vtk_to_numpy(model.GetPointData().GetArray("x")).tolist() == [0, 1, 4, 9]
    assert vtk_to_numpy(model.GetPointData().GetArray("pair")).tolist() == [[i, 0.5] for i in range(4)]
    attributes = {name: values.tolist() for name, values in mesh.point_data.items()}
    assert attributes == {"x_": [0, 1, 4, 9], "pair_0": [0, 1, 2, 3], "pair_1": [0.5] * 4}

    table = pandas.read_csv(work.folder / "l.csv")
    assert table["strand"].tolist() == [1, 2, 2, 3, 3, 3]
    np.testing.assert_allclose(table[["line_0", "line_1", "line_2"]], np.concatenate(lines(AFFINE)), atol=1e-5)
    assert pandas.read_csv(work.folder / "x.csv").to_dict("list") == {"x": [0, 1, 4, 9]}
    work.interpret("#version 2.1\ninput vec2[] s;\noutput vec2[] σ = s;", "-s", "pair.csv", "-o", "again.csv")
    work.interpret("#version 2.1\ninput vec2[] s;\noutput vec2[] t = s;", "-s", "again.csv", "-o", "pair.txt")
    assert np.loadtxt(work.folder / "pair.txt").tolist() == [[i, 0.5] for i in range(4)]


@pytest.mark.parametrize("name", ["a.ply", "a.stl", "a.obj", "a.vtk"])
def test_triangles_share_their_vertices(work, name):
    """A tetrahedron, one of whose zeros is negative, and a triangle that is only an edge."""
    program = """#version 2.1
        input real zero = 0;
        vec3[] p = {[0, 0, 0], [2, 0, 0], [0, 3, 0], [0, 0, 4], [-zero, 0, 0]};
        int[3][] faces = {{0, 2, 1}, {4, 1, 3}, {0, 3, 2}, {1, 2, 3}, {0, 4, 1}};
        output vec3[3][] mesh = { {p[f[0]], p[f[1]], p[f[2]]} | f in faces };"""
    work.interpret(program, "-o", name)
    if name == "a.vtk":
        model = read_vtk(work.folder / name)
        points = vtk_to_numpy(model.GetPoints().GetData())
        triangles = vtk_to_numpy(model.GetPolys().GetData()).reshape(-1, 4)[:, 1:]
    else:
        mesh = meshio.read(work.folder / name)
        points, triangles = mesh.points, mesh.cells_dict["triangle"]
    assert len(points) == len(triangles) == 4
    assert np.linalg.det(points[triangles]).sum() / 6 == pytest.approx(4)


@pytest.mark.parametrize(
    ("option", "name", "status", "said"),
    [
        ("-o-at", "a.stl", 1, "STL holds triangles"),
        ("-o-at", "a.tck", 1, "tracts are sequences"),
        ("-o-line", "a.ply", 1, "PLY holds a position for each strand"),
        ("-o-x", "a.vtk", 1, "holds positions"),
        ("-o-x", "a.tif", 1, "TIFF holds"),
        ("-o-x", "a%d.mhd", 1, "no line break or %"),
        ("-o-x", "a\nb.mhd", 1, "no line break or %"),
        ("-o-at", "a.vtp", 0, "is written as a NRRD"),
        ("-o-at", "a.nrrd.gz", 0, "is written as a NRRD"),
        ("-o-line", "a.txt", 0, "makes STEM-len.nrrd"),
    ],
)
def test_no_name_gets_another_format_in_silence(work, option, name, status, said):
    assert said in work.interpret(STRANDS, "-img", save_nifti(work), option, name, status=status).stderr


# ---- Nothing is lost ----


@pytest.mark.parametrize(
    "arguments",
    [["-o", "in.mhd"], ["-o", "in.nhdr"], ["-o", "link.nii"], ["-print", "in.raw"], ["-o", "seeds.txt"], []],
    ids=str,
)
def test_no_output_replaces_an_input(work, arguments):
    save_itk(work, "in.mhd"), save_itk(work, "out.nrrd"), work.write("seeds.txt", "1 2 3\n")
    (work.folder / "link.nii").symlink_to("in.mhd")
    program = """#version 2.1
        input image(3)[] img;
        image(3)[] other = load_image("out.nrrd");
        vec3[] seeds = load_sequence("seeds.txt");
        output vec3 out = origin(img) + origin(other) + seeds[0];"""
    before = {path: path.read_bytes() for path in work.folder.glob("*.*")}
    first = ["-o", "safe.nrrd"] if arguments else []
    assert "is an input of this run" in work.interpret(program, "-img", "in.mhd", *first, *arguments, status=1).stderr
    assert before == {path: path.read_bytes() for path in before}


def test_an_image_can_be_filtered_in_place(work):
    work.write("in.nrrd", "NRRD0004\ntype: float\ndimension: 1\nsizes: 3\nencoding: ascii\n\n1 2 3\n")
    program = """#version 2.0
        input image(1)[] img;
        strand S(int i) { output real twice = 2*(tent ⊛ clamp(img))(i); update { stabilize; } }
        create_array { S(i) | i in 0..2 }"""
    work.interpret(program, "-img", "in.nrrd", "-o", "in.nrrd")
    work.interpret(program, "-img", "in.nrrd", "-o", "out.txt")
    assert (work.folder / "out.txt").read_text().split() == ["4", "8", "12"]


def test_printed_text_replaces_a_file_only_when_the_run_succeeds(work):
    program = '#version 2.1\ninput int n;\noutput int out = 0;\ninitialize { print(n, "\\n"); out = 1/n; }'
    for n, status, text in (0, 1, "0\n"), (2, 0, "2\n"), (0, 1, "2\n"):
        work.interpret(program, "--n", n, "-print", "log", status=status)
        assert (work.folder / "log").read_text() == text
