"""Reading users' files: what other tools write, and what goes wrong with files."""

import gzip
import os
import resource
import struct
import subprocess
import sys
import zlib

import nibabel
import numpy as np
import pytest

OBLIQUE = np.array([[0, -1.5, 0.5, 10], [2, 0, 0, -20], [0, 0.25, 3, 30], [0, 0, 0, 1]])


def probe(work, dim, shape, file, index, flags=(), **options):
    """Print the sample at an index of the image, and the place where it lies."""
    source = f"""#version 2.0
        input image({dim})[{shape}] img;
        vec{dim} at = axes(img) • {[float(i) for i in index]} + origin(img);
        field#0({dim})[{shape}] F = tent ⊛ clamp(img);
        strand S(int i) {{
            output int done = 0;
            update {{ print(F(at), "\\n", at, "\\n"); stabilize; }}
        }}
        create_array {{ S(i) | i in 0..0 }}"""
    return work.interpret(source, "-img", file, flags=flags, **options)


def numbers(result):
    return [[float(word) for word in line.strip("[]").split(",")] for line in result.stdout.split()]


def nrrd_header(sizes, encoding="raw", kind="uchar"):
    fields = f"type: {kind}\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: {encoding}"
    return f"NRRD0004\n{fields}\n\n".encode()


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))


def test_the_manifest_through_executables(work):
    """The unit tests read every row; this follows a sample all the way through the compiler."""
    folder = work.root / "tests" / "formats"
    heading, *rows = (folder / "manifest.tsv").read_text().splitlines()
    chosen = [row for row in rows if row.split("\t")[2:4] in (["3", "scalar"], ["-", "-"])]
    for name in ("nrrd", "nifti", "png", "more"):
        (work.folder / name).symlink_to(folder / name)
    manifest = work.write("manifest.tsv", "\n".join([heading, *chosen]) + "\n")
    result = work.run(sys.executable, folder / "run", work.compiler, manifest, status=None)
    assert result.stdout == f"{len(chosen)} passed, 0 failed\n"


@pytest.mark.parametrize(
    ("name", "kind", "dtype"),
    [
        ("scan.nii.gz", nibabel.Nifti1Image, ">i2"),
        ("scan é.nii", nibabel.Nifti2Image, ">u4"),
        ("scan.hdr.gz", nibabel.Nifti1Pair, "u1"),
        ("scan.img", nibabel.Nifti2Pair, "<i4"),
    ],
)
def test_a_scaled_series_from_nibabel_keeps_every_digit(work, name, kind, dtype):
    values = np.random.default_rng(1).uniform(-900, 3000, (40, 30, 5, 3))
    header = kind.header_class(endianness=np.dtype(dtype).str[0].replace("|", "<"))
    header.set_data_dtype(dtype)
    nibabel.save(kind(values, OBLIQUE, header), work.folder / name)
    wanted = nibabel.load(work.folder / name).get_fdata()[37, 28, 3]
    value, place = numbers(probe(work, 3, "3", name, (37, 28, 3), flags=["--double"]))
    np.testing.assert_allclose(value, wanted, rtol=1e-10)
    np.testing.assert_allclose(place, (OBLIQUE @ [37, 28, 3, 1])[:3], rtol=1e-12)


@pytest.mark.parametrize("name", ["nrrd/enc-gzip.nrrd", "nifti/sform-sheared.nii.gz"])
def test_a_pipe_gives_the_same_as_a_file(work, name):
    path = work.root / "tests" / "formats" / name
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as source:
        piped = probe(work, 3, "", "-", (1, 2, 3), stdin=source.stdout)
    assert numbers(piped) == numbers(probe(work, 3, "", path, (1, 2, 3)))


def test_a_byte_skip_from_the_end_of_gzip_data(work):
    work.write("scan.gz", gzip.compress(b"another format's header" + bytes(range(8))))
    work.write("a.nhdr", nrrd_header("2 2 2", "gzip")[:-1] + b"byte skip: -1\ndata file: scan.gz")
    assert numbers(probe(work, 3, "", "a.nhdr", (1, 0, 1)))[0] == [5]


def test_a_misfit_names_both_types(work):
    path = work.root / "tests/formats/nifti/series.nii.gz"
    message = probe(work, 2, "", path, (0, 0), status=1).stderr
    assert "does not fit image(2)[]" in message
    assert "declare it as image(3)[4]" in message


def huge_nifti():
    header = nibabel.Nifti2Header()
    header["dim"] = [3, 2**13, 2**13, 2**12, 1, 1, 1, 1]
    return header.binaryblock + bytes(100)


def huge_png():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    size = b"IHDR" + struct.pack(">IIBBBBB", 2**30, 2**9, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(size) + chunk(b"IDAT" + zlib.compress(bytes(99)))


@pytest.mark.parametrize(
    ("dim", "content"),
    [
        (3, nrrd_header("9000 9000 9000", "gzip") + gzip.compress(bytes(1000))),
        (3, nrrd_header("9000 9000 9000", "ascii") + b"1 2 3"),
        (3, gzip.compress(huge_nifti())),
        (2, huge_png()),
    ],
    ids=["gzip", "ascii", "nifti", "png"],
)
@pytest.mark.unsanitizable
def test_a_false_promise_allocates_nothing(work, dim, content):
    work.write("huge", content)
    result = probe(work, dim, "", "huge", [0] * dim, status=1, preexec_fn=cap_memory)
    assert "huge: is truncated" in result.stderr


def sparse_volume(work, sizes, count):
    """A volume of zeros, which takes no room on the disk, with 42 as its last sample."""
    with work.write("large.nrrd", nrrd_header(sizes)).open("r+b") as file:
        file.seek(count - 1, os.SEEK_END)
        file.write(bytes([42]))


@pytest.mark.unsanitizable
def test_an_image_too_large_for_memory_is_a_message(work):
    sparse_volume(work, "1024 1024 1024", 2**30)
    result = probe(work, 3, "", "large.nrrd", (0, 0, 0), status=1, preexec_fn=cap_memory)
    assert "large.nrrd: out of memory" in result.stderr


@pytest.mark.skipif(
    os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 12 << 30,
    reason="this machine has too little memory to spare 4 GiB",
)
@pytest.mark.unsanitizable
def test_a_volume_over_4_gib(work):
    sparse_volume(work, "2048 2048 1025", 2048 * 2048 * 1025)
    # Only the last sample is not 0. The packets' lanes lie close, over 4 GiB apart, and at the border.
    source = """#version 2.0
        field#0(3)[] F = tent ⊛ clamp(load_image("large.nrrd"));
        strand S(int i) {
            output int done = 0;
            update {
                vec3 near = [2046.5, 2046.5, 1023.5 + i/4.0];
                vec3 apart = near if i == 1 else [0.5, 0.5, 0.5];
                print(F(near) if inside(near, F) else -1, " ", F(apart), " ", F(near + [9, 9, 9*i]), " ");
                stabilize;
            }
        }
        create_array { S(i) | i in 0..1 }"""
    assert work.run(work.build(source)).stdout == "5.25 0 21 7.875 7.875 42 "


def test_a_point_list_from_a_spreadsheet(work):
    work.write("points.csv", "\ufeffx;y\r\n0,1;-2\r\n1e-300;3,5")
    source = """#version 2.0
        input vec2[] points;
        strand S(vec2 p) { output vec2 out = p; update { stabilize; } }
        create_collection { S(p) | p in points }"""
    work.interpret(source, "-points", "points.csv", "-o", "out.txt", flags=["--double"])
    assert np.loadtxt(work.folder / "out.txt").tolist() == [[0.1, -2], [1e-300, 3.5]]
