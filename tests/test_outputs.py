"""Writing outputs: where they land in a viewer, what pictures show, and that nothing is lost."""

import os
import re
import resource
import struct
import subprocess
import zlib

import nibabel
import numpy as np
import pytest

# Each strand outputs its own place in the image's space.
PLACES = """#version 2.0
    input image(3)[] img;
    strand S(int i, int j, int k) {
        output vec3 at = axes(img) • [real(i), real(j), real(k)] + origin(img);
        update { stabilize; }
    }
    create_array {
        S(i, j, k) | k in 0..size(img)[2]-1, j in 0..size(img)[1]-1, i in 0..size(img)[0]-1
    }"""

RAMP = """#version 2.0
    input real gain = 1;
    input int width = 3;
    strand S(int x, int y) { output real v = gain * real(x + 3 * y) / 5; update { stabilize; } }
    create_array { S(x, y) | y in 0..1, x in 0..width-1 }"""


def read_nrrd(path):
    """A float NRRD's fields, and its samples with the fastest axis first."""
    header, data = path.read_bytes().split(b"\n\n", 1)
    fields = dict(line.split(": ") for line in header.decode().splitlines()[1:])
    sizes = [int(size) for size in fields["sizes"].split()]
    return fields, np.frombuffer(data, "f4").reshape(sizes, order="F")


def vectors(text):
    return np.array([group.split(",") for group in re.findall(r"\((.*?)\)", text)], float)


def read_grey_png(path):
    """The rows of a small 8-bit picture."""
    data = path.read_bytes()
    width, height = struct.unpack(">II", data[16:24])
    packed = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4 :])
    rows = [[0] * (width + 1)]
    for y in range(height):
        method, *coded = packed[y * (width + 1) : (y + 1) * (width + 1)]
        row = [0]
        for x, byte in enumerate(coded):
            a, b, c = row[x], rows[y][x + 1], rows[y][x]
            paeth = min((abs(a + b - c - near), rank, near) for rank, near in enumerate((a, b, c)))
            row.append((byte + (0, a, b, (a + b) // 2, paeth[2])[method]) % 256)
        rows.append(row)
    return [row[1:] for row in rows[1:]]


def grid(affine, shape):
    """Each sample's place, with the coordinate last."""
    return nibabel.affines.apply_affine(affine, np.moveaxis(np.indices(shape), 0, -1))


def files(work):
    return {path.name for path in work.folder.iterdir()} - {"cache", "data", "program.diderot"}


@pytest.mark.parametrize(
    ("scan", "to_ras", "has_qform"),
    [
        ("nifti/qform-qfac-negative.nii", [1, 1, 1], True),
        ("nifti/sform-sheared.nii.gz", [1, 1, 1], False),
        ("nrrd/itk-scalar-gzip.nrrd", [-1, -1, 1], True),
    ],
)
def test_a_nifti_like_a_scan_overlays_it(work, scan, to_ras, has_qform):
    scan = work.root / "tests" / "formats" / scan
    work.interpret(PLACES, "-img", scan, "--like", "img", "-o", "out.nii.gz")
    out = nibabel.load(work.folder / "out.nii.gz")
    assert out.shape == (7, 6, 5, 1, 3)
    places = out.get_fdata()[:, :, :, 0] * to_ras
    np.testing.assert_allclose(grid(out.affine, (7, 6, 5)), places, atol=1e-4)
    qform, code = out.get_qform(coded=True)
    assert bool(code) == has_qform
    if has_qform:
        np.testing.assert_allclose(qform, out.affine, atol=1e-4)


def test_a_nrrd_like_a_nifti_scan_overlays_it(work):
    scan = work.root / "tests/formats/nifti/sform-sheared.nii.gz"
    work.interpret(PLACES, "-img", scan, "--like", "img")
    fields, _ = read_nrrd(work.folder / "at.nrrd")
    affine = nibabel.load(scan).affine
    assert fields["space"] == "right-anterior-superior"
    assert fields["space directions"].startswith("none ")
    assert np.array_equal(vectors(fields["space directions"]).T, affine[:3, :3])
    assert np.array_equal(vectors(fields["space origin"])[0], affine[:3, 3])


def test_like_needs_the_same_sizes(work):
    source = PLACES.replace("size(img)[2]-1", "1")
    scan = work.root / "tests/formats/nifti/qform.nii"
    message = work.interpret(source, "-img", scan, "--like", "img", status=1).stderr
    assert "7 x 6 x 5" in message
    assert "7 x 6 x 2" in message


def test_a_long_axis_makes_nifti_2(work):
    work.interpret(RAMP, "-width", 40000, "-gain", 5, "-o", "out.nii")
    out = nibabel.load(work.folder / "out.nii")
    assert isinstance(out, nibabel.Nifti2Image)
    np.testing.assert_allclose(out.dataobj[39999], [39999, 40002], rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "said", "rows"),
    [
        (["-gain", 1 / 3], "0..1", [[0, 17, 34], [51, 68, 85]]),
        (["-gain", -40], "-40..0", [[255, 204, 153], [102, 51, 0]]),
        (["-gain", 5, "--range", 1, 4], "", [[0, 0, 85], [170, 255, 255]]),
        (["-gain", "nan"], "0..1", [[0, 0, 0], [0, 0, 0]]),
    ],
)
def test_a_picture_shows_a_stated_range(work, arguments, said, rows):
    result = work.interpret(RAMP, *arguments, "-o", "out.png")
    assert said in result.stderr if said else not result.stderr
    assert read_grey_png(work.folder / "out.png") == rows


@pytest.mark.parametrize(
    ("path", "cause"),
    [("out.png", "2-D array"), ("out.txt", "2 axes"), ("absent/out.nrrd", "No such file")],
)
def test_a_hopeless_output_is_refused_before_the_run(work, path, cause):
    source = PLACES.replace("update {", 'update { print("ran");')
    scan = work.root / "tests/formats/nifti/qform.nii"
    result = work.interpret(source, "-img", scan, "-o", path, status=1)
    assert cause in result.stderr
    assert not result.stdout
    assert not files(work)


@pytest.mark.parametrize("path", ["out.nii", "out.png"])
def test_an_output_with_no_components_is_no_picture_or_volume(work, path):
    source = RAMP.replace("output real v =", "output int[0] none = {}; real v =")
    assert "has 0 components" in work.interpret(source, "-o", path, status=1).stderr
    assert not files(work)


def test_a_full_disk_leaves_every_earlier_file(work):
    source = RAMP.replace("output real v", "output bool small = true; output real v")
    for name in ("small.nrrd", "v.nrrd"):
        work.write(name, "earlier")

    def room_for_the_small_one():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    result = work.interpret(source, "-width", 2000, status=1, preexec_fn=room_for_the_small_one)
    assert "v.nrrd: cannot be written" in result.stderr
    assert files(work) == {"small.nrrd", "v.nrrd"}
    assert {(work.folder / name).read_text() for name in files(work)} == {"earlier"}


# Each output is large enough to be written while it is made.
LARGE = """#version 2.0
    input int count = 1100000;
    input int every = 0;
    input int[] table = {0};
    strand S(int i) {
        output vec3 v = [i, -i, 0];
        output int n = i;
        update { if (every > 0 && i % every > 0) die; n += table[i / 1100000]; v[2] += 1; if (v[2] > i % 3) stabilize; }
    }
    create_collection { S(i) | i in 0..count-1 }"""


@pytest.mark.parametrize("flags", [[], ["--force-bsp"]])
def test_a_large_output_is_the_same_in_a_file_as_in_a_pipe(work, flags):
    program = work.build(LARGE, *flags)
    for every in (0, 2, 2000):  # the count in the header loses digits
        work.run(program, "-every", every, "-o-n", "n.mha")
        i = np.arange(0, 1100000, every or 1)
        assert np.array_equal(read_nrrd(work.folder / "v.nrrd")[1], [i, -i, i % 3 + 1])
        assert (work.folder / "n.mha").read_bytes().split(b"= LOCAL\n")[1] == i.astype("i4").tobytes()
        work.run("sh", "-c", f"./program -every {every} -o-v - | cmp - v.nrrd")
    before = {name: (work.folder / name).read_bytes() for name in files(work)}

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5 << 20, 5 << 20))

    assert "v.nrrd: cannot be written: File too large" in work.run(program, status=1, preexec_fn=little_room).stderr
    assert "index 1" in work.run(program, "-count", 1100001, status=1).stderr
    assert {name: (work.folder / name).read_bytes() for name in files(work)} == before


def test_large_arrays_of_each_width_have_every_value_in_its_place(work):
    source = """#version 2.0
        input int width = 1001;
        input int height = 1051;
        strand S(int y, int x) {
            output real a = x;
            output vec2 b = [x, y];
            output vec3 c = [x, y, -x];
            output vec4 d = [x, y, -x, -y];
            update { a += 1; if (a > x + 1) stabilize; }
        }
        create_array { S(y, x) | y in 0..height-1, x in 0..width-1 }"""
    program = work.build(source)
    for width, height in [(1001, 1051), (2051, 513), (3, 350001)]:  # in tiles, and too wide and too narrow for them
        work.run(program, "-width", width, "-height", height)
        x, y = np.indices((width, height))
        for name, want in {"a": x + 2, "b": [x, y], "c": [x, y, -x], "d": [x, y, -x, -y]}.items():
            assert np.array_equal(read_nrrd(work.folder / f"{name}.nrrd")[1], want)


def test_a_pipe_gets_what_a_file_would(work):
    work.interpret(RAMP)
    os.mkfifo(work.folder / "pipe")
    with subprocess.Popen(["cat", work.folder / "pipe"], stdout=subprocess.PIPE) as reader:
        try:
            work.interpret(RAMP, "-o", "pipe")
            assert reader.communicate(timeout=60)[0] == (work.folder / "v.nrrd").read_bytes()
        finally:
            reader.kill()
    assert (work.folder / "pipe").is_fifo()


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_standard_output_is_added_to(work, path):
    work.interpret(RAMP)
    work.write("log", "earlier\n")
    command = [work.compiler, "--target=interpreter", "--run", "program.diderot", "-o", path]
    with (work.folder / "log").open("ab") as log:
        subprocess.run(command, cwd=work.folder, env=work.env, stdout=log, check=True)
    assert (work.folder / "log").read_bytes() == b"earlier\n" + (work.folder / "v.nrrd").read_bytes()


@pytest.mark.parametrize(("name", "warns"), [("v.jpg", True), ("v.mgz", True), ("v.out", False)])
def test_a_name_of_another_format_gets_a_nrrd_and_a_warning(work, name, warns):
    result = work.interpret(RAMP, "-o", name)
    assert ("is written as a NRRD" in result.stderr) == warns
    assert read_nrrd(work.folder / name)[1].shape == (3, 2)
