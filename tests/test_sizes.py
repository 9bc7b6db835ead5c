"""Sizes that come from the data: under --run, in an executable and in Python."""

import pickle
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
from conftest import DIDEROTC, ROOT

sys.path.insert(0, str(ROOT / "python"))
import diderot  # noqa: E402

SERIES = """#version 2.1
const int N;
const int last = N - 1;
input image(3)[N] dwi;
output real[2] told = {N, dwi[1, 0, 0][last]};
initialize { print(told); }
"""


def series(length):
    """The last component of the sample [1, 0, 0] is 100 + length."""
    array = np.zeros((3, 2, 2, length), np.float32)
    array[1, 0, 0, -1] = 100 + length
    return nibabel.Nifti1Image(array, np.eye(4))


@pytest.fixture
def files(work):
    for length in (1, 5, 6, 7):
        series(length).to_filename(work.folder / f"{length}.nii")
    return work


def test_the_option_comes_before_the_given_file_and_that_before_the_default(files):
    source = SERIES.replace("dwi;", 'dwi = load_image("5.nii");')
    assert files.interpret(source).stdout == "{5,105}"
    assert files.interpret(source, "-dwi", "7.nii").stdout == "{7,107}"
    assert files.interpret(source, flags=["--Cdwi=6.nii"]).stdout == "{6,106}"
    assert "--CN=7" in files.interpret(source, "-dwi", "7.nii", flags=["--CN=6"], status=1).stderr


def test_one_size_of_a_larger_shape(files):
    source = SERIES.replace("[N] dwi", "[2,N] dwi").replace("[last]", "[1, last]")
    assert files.interpret(source, "-dwi", "6.nii").stdout == "{3,106}"
    assert "needs a multiple of 2" in files.interpret(source, "-dwi", "7.nii", status=1).stderr


@pytest.mark.parametrize(
    ("source", "arguments", "words"),
    [
        (SERIES, [], "no file is named for `dwi`"),
        (SERIES, ["-dwi", "1.nii"], "has 1 component in each sample, but `dwi` needs 2 or more"),
        (SERIES, ["-dwi", "absent.nii"], "absent.nii"),
        (SERIES.replace("[N] dwi", "[N,N] dwi"), ["-dwi", "6.nii"], "only one size of a shape"),
        (SERIES.replace("[N] dwi", "[5] dwi"), ["-dwi", "5.nii"], "the constant `N` has no value"),
    ],
)
def test_a_size_that_cannot_be_told(files, source, arguments, words):
    messages = files.interpret(source, *arguments, status=1).stderr
    assert words in messages
    assert messages.count("error:") == 1


def test_a_cached_build_follows_the_file_and_an_executable_names_the_option(files):
    files.write("p.diderot", SERIES)
    for length in (5, 7):
        series(length).to_filename(files.folder / "dwi.nii")
        assert files.diderotc("--run", "p.diderot", "-dwi", "dwi.nii").stdout == f"{{{length},{100 + length}}}"
    refusal = files.run(files.build(SERIES, "--CN=5"), "-dwi", "7.nii", status=1).stderr
    assert "compile with --CN=7" in refusal


@pytest.mark.unsanitizable
def test_python_builds_when_it_is_called(files, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(DIDEROTC).parent), prepend=":")
    monkeypatch.setenv("XDG_CACHE_HOME", files.env["XDG_CACHE_HOME"])
    monkeypatch.chdir(files.folder)
    files.write("unit.diderot", "#version 2.1\nreal unit = 1;")
    program = diderot.compile(source=SERIES.replace("const int N;", "import unit; const int N;"))
    with pytest.raises(diderot.CompileError, match="no variable `lost`"):
        diderot.compile(source=SERIES.replace("[last]", "[0] + lost"))
    with pytest.raises(TypeError, match="needs the input 'dwi'"):
        program()
    with pytest.raises(ValueError, match="cannot take N from dwi"):
        program(dwi=np.zeros((3, 2, 2)))
    monkeypatch.chdir(files.folder.parent)
    for image in (series(5), series(5).get_fdata(), diderot.Image(series(5).get_fdata())):
        assert list(program(dwi=image)["told"]) == [5, 105]
    assert list(pickle.loads(pickle.dumps(program))(dwi=files.folder / "7.nii")["told"]) == [7, 107]
    assert program.inputs["dwi"].shape == (5,)
