"""Programs of the size and style that users write: no diagnostics, and compiled code agrees with the interpreter."""

import shlex

import numpy as np
import pytest
from answers import split_numbers
from oracle.images import Image, write_nrrd

RUNS = {
    "renderer": ["-debugU 9 -debugV 7", "-mode curvature -camOrtho true", "-mode mip", "-mode mean"],
    "particles": [""],
    "tracts": ["", "-order 2 -punct 0"],
    "edges": [""],
    "life": [""],
}


def write_inputs(folder):
    axes, origin = np.array([[0.5, 0.05, 0], [-0.04, 0.52, 0.03], [0, 0.02, 0.55]]), np.array([-5.3, -4.7, -5.4])
    x, y, z = np.moveaxis(np.moveaxis(np.indices((21, 20, 19)), 0, -1) @ axes.T + origin, -1, 0)
    blob = np.exp(-(x * x / 5 + y * y / 3 + z * z / 4)) + 0.04 * np.sin(2 * x + y)
    Image(blob[..., None].astype(np.float32), axes, origin).write(folder / "volume.nrrd")
    fibre = np.stack([-y, x, 1 + 0.2 * z], axis=-1) * np.exp(-(x * x + y * y) / 9)[..., None]
    tensors = fibre[..., :, None] * fibre[..., None, :] + np.diag([0.3, 0.25, 0.2])
    Image(tensors.reshape(*x.shape, 9).astype(np.float32), axes, origin).write(folder / "tensors.nrrd")
    random = np.random.default_rng(0)
    Image(random.random((8, 3)), np.array([[1 / 7]]), np.zeros(1)).write(folder / "colours.nrrd")
    write_nrrd(folder / "seeds.nrrd", random.uniform(-2, 2, (30, 3)))
    u, v = np.indices((24, 20))
    disc = (1 + np.tanh(6 - np.hypot(u - 11.3, v - 9.6))) * (0.1 + u / 60)
    Image((disc[..., None] * [250, 200, 120]).astype(np.uint8), np.eye(2), np.zeros(2)).write(folder / "picture.nrrd")


def outcome(work, inputs, result):
    """The words printed, and every number printed or written."""
    assert result.stderr == ""
    words, numbers = split_numbers(result.stdout)
    for path in sorted(set(work.folder.glob("*.nrrd")) - inputs):
        header, _, data = path.read_bytes().partition(b"\n\n")
        sample = {b"double": np.float64, b"int": np.int32, b"unsigned": np.uint8}[header.split(b"type: ")[1].split()[0]]
        words.append(header)
        numbers += np.frombuffer(data, sample).tolist()
        path.unlink()
    return words, np.array(numbers)


@pytest.mark.parametrize("name", RUNS)
def test_compiled_code_agrees_with_the_interpreter(work, name):
    write_inputs(work.folder)
    inputs = set(work.folder.glob("*.nrrd"))
    source = (work.root / "tests" / "applications" / f"{name}.diderot").read_text()
    program = work.build(source, "--double")
    for arguments in map(shlex.split, RUNS[name]):
        want_words, want = outcome(work, inputs, work.interpret(source, *arguments, flags=["--double", "--disable=all"]))
        words, numbers = outcome(work, inputs, work.run(program, *arguments))
        assert len(np.unique(want)) > 20
        assert words == want_words
        np.testing.assert_allclose(numbers, want, rtol=1e-7, atol=1e-7)
