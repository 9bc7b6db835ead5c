"""The wheel in dist/, on a Debian that has only Python. `.ci/run wheel` makes both, and runs this as root."""

import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from conftest import ROOT, Workspace
from manual import assert_looks_like
from test_readers import AFFINE, noise, save_series

MINIMAL = Path(os.environ["MINIMAL_ROOT"])
(WHEEL,) = ROOT.glob("dist/diderot-*.whl")
VENV = "/opt/my env, 'é' #1"
EXAMPLES = f"{VENV}/share/diderot/examples"
DEMO = ["--run", f"{EXAMPLES}/head.diderot", "-img", f"{EXAMPLES}/data/ch2.nii.gz"]

COPY = """#version 2.1
input image(2)[] img;
output image(2)[] copy = sample { img[i, j] | (i, j) in img };
"""

ARITHMETIC = """#version 2.1
input real a = 1.000244140625;
output image(1)[4] out = sample {
    [(a + p)*(a + p) - 1.00048828125, sin(a + p), tan(sqrt(a + p)/a), exp(a)] | p in grid({100}, 0, 1) };
"""


def outside(path):
    return MINIMAL / path.lstrip("/")


class Inside(Workspace):
    """Runs commands in the minimal root, with no network, and with the environment not activated."""

    compiler = f"{VENV}/bin/diderotc"

    def run(self, *command, env=None, **options):
        folder = Path("/", self.folder.relative_to(MINIMAL))
        enter = ["unshare", "--net", "--pid", "--fork", "--mount-proc", f"--root={MINIMAL}", f"--wd={folder}"]
        variables = {"PATH": "/usr/bin", "HOME": "/root", **(env or {})}
        return super().run(*enter, "env", "-i", *map("=".join, variables.items()), *command, timeout=600, **options)

    def python(self, script, **options):
        return self.run(f"{VENV}/bin/python", "-c", script, **options)


@pytest.fixture(scope="module")
def installed():
    """Gives the seconds that pip took."""
    wheels = outside("/wheels")
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--dest", wheels, WHEEL], check=True)
    inside = Inside(wheels)
    inside.run("python3", "-m", "venv", VENV)
    start = time.monotonic()
    inside.run(f"{VENV}/bin/pip", "install", "--no-index", "--find-links=.", WHEEL.name)
    return time.monotonic() - start


@pytest.fixture
def inside(installed, tmp_path):
    folder = outside("/home") / tmp_path.name
    folder.mkdir()
    return Inside(folder)


def test_the_root_is_bare():
    packages = re.findall(r"^Package: (.*)", outside("/var/lib/dpkg/status").read_text(), re.M)
    unwanted = r"gcc(-\d+)?|clang.*|binutils.*|.*-dev|dcm2niix|lib(teem|nifti|png|tiff|jpeg|deflate|utf8proc).*"
    assert "python3" in packages and not [name for name in packages if re.fullmatch(unwanted, name)]


def test_the_first_picture(installed, inside, capsys):
    start = time.monotonic()
    assert "warning" not in inside.diderotc(*DEMO, "-o", "head.png").stderr
    with capsys.disabled():
        size, seconds = WHEEL.stat().st_size / 1e6, time.monotonic() - start
        print(f"\nthe wheel has {size:.1f} MB; pip took {installed:.1f} s, and the first picture {seconds:.1f} s")
    assert_looks_like(inside.folder / "head.png", ROOT / "docs" / "images" / "head.png")


def test_python_reads_dicom_with_the_library(inside):
    samples = noise((8, 6, 5), "i2")
    save_series(inside.folder / "study", 1, samples, AFFINE)
    source = "#version 2.1\nimport filters;\ninput image(3)[] scan;\n"
    source += "output real total = sum { scan[i, j, k] | (i, j, k) in scan };\n"
    source += "output image(3)[] smooth = sample(gaussian(scan, 1.0), scan);\n"
    inside.write("a.diderot", source)
    script = "import diderot; out = diderot.compile('a.diderot')(scan='study')\n"
    script += "print(out['total'], out['smooth'].array.size)"
    assert list(map(float, inside.python(script).stdout.split())) == [(2 * samples - 1024).sum(), samples.size]


def test_an_executable_needs_no_environment(inside):
    inside.write("copy.diderot", COPY)
    inside.diderotc("--exec", "--march=x86-64-v2" if os.uname().machine == "x86_64" else "-g", "copy.diderot")
    pixels = noise((8, 6))
    save_series(inside.folder / "slice", 1, pixels[..., None], np.eye(4))
    inside.run("./copy", "-img", "slice", "-o", "slice.npy")
    assert np.load(inside.folder / "slice.npy").sum() == (2.0 * pixels - 1024).sum()
    for name in ("a.png", "a.tif", "a.jpg"):
        PIL.Image.fromarray(pixels).save(inside.folder / name)
        inside.run("./copy", "-img", name, "-o", "out.npy")
        np.testing.assert_array_equal(np.load(inside.folder / "out.npy").T, PIL.Image.open(inside.folder / name))
    for name in ("slice", "a.tif", "a.jpg"):
        assert "declare as" in inside.diderotc("--info", name).stdout


def test_zig_computes_as_gcc_does(inside, work):
    """Bit for bit, so with no contraction, and with vectors as wide and the same mathematical functions."""
    (compiler,) = outside(VENV).glob("lib/*/site-packages/diderotc/bin/diderotc")
    imports, results = [], []
    for place, command, name in ((inside, inside.compiler, "/zig cc "), (work, compiler, "gcc ")):
        place.write("a.diderot", ARITHMETIC)
        env = {"CC": "gcc"} if place is work else {}
        assert name in place.run(command, "--exec", "--verbose", "a.diderot", env=env).stderr
        place.run("./a", "-o", "a.npy")
        results.append(np.load(place.folder / "a.npy"))
        imports.append(set(work.run("nm", "-Duj", "--without-symbol-versions", place.folder / "a").stdout.split()))
    assert results[0].tobytes() == results[1].tobytes() and results[0].flat[0] == 0
    vectors = {name for name in imports[1] if name.startswith("_ZGV")}
    assert {*vectors, "sin", "exp", "memcpy"} <= imports[0] and (vectors or os.uname().machine != "x86_64")


def test_cc_chooses_another_and_no_home_is_needed(inside):
    inside.write("a.diderot", ARITHMETIC)
    assert "C compiler 'gcc'" in inside.diderotc("--exec", "a.diderot", env={"CC": "gcc"}, status=1).stderr
    inside.diderotc("--run", "a.diderot", "-o", "a.npy", env={"HOME": "/proc/none"})


def test_opencl_links_and_asks_for_a_driver(inside):
    inside.write("a.diderot", ARITHMETIC)
    inside.diderotc("--target=opencl", "--exec", "a.diderot")
    assert "OpenCL" in inside.run("./a", status=1).stderr


def test_each_library_has_its_licence():
    with zipfile.ZipFile(WHEEL) as wheel:
        names = wheel.namelist()
        (readme,) = (Path(name) for name in names if name.endswith("licenses/bundle/README.txt"))
        notices = dict(re.findall(r"^(lib\S+): see (\S+);", wheel.read(str(readme)).decode(), re.M))
        assert set(notices) == {Path(name).name for name in names if "/lib/diderot/bundle/lib" in name}
        for notice in notices.values():
            assert b"copyright" in wheel.read(str(readme.with_name(notice))).lower()
    assert any(name.startswith("libteem") for name in notices)
