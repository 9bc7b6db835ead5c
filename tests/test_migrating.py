"""Each row of docs/migrating.md: the other library's call and our line give one answer."""

import re
import sys

import numpy as np
import pytest
import SimpleITK
from conftest import ROOT
from manual import array, positions, shell
from scipy import ndimage
from skimage import exposure, filters, transform

PAGE = (ROOT / "docs" / "migrating.md").read_text()
ROWS = re.findall(r"^\| `(.*)` \| ([=≈]) \| `(.*)` \|$", PAGE, re.M)


def test_our_lines_equal_their_calls(work):
    x, y, z = np.moveaxis(positions((34, 30, 28), np.eye(4)) - [16.3, 14.6, 13.2], -1, 0)
    a = 20 + 200 * np.exp(-((x - y / 3) ** 2 + z**2) / 36 - y**2 / 60)
    s = SimpleITK.GetImageFromArray(a.T)
    b, steps = np.random.default_rng(0).integers(256, size=(9, 8, 7), dtype="u1"), np.array([4.03, 3.01, 2.3])
    other = SimpleITK.GetImageFromArray(b.T)
    other.SetSpacing(steps)
    SimpleITK.WriteImage(s, work.folder / "img.nrrd")
    SimpleITK.WriteImage(other, work.folder / "other.nrrd")
    names = dict(a=a, b=b, s=s, other=other, steps=steps)
    names.update(np=np, sitk=SimpleITK, ndimage=ndimage, exposure=exposure, filters=filters, transform=transform)

    assert len(ROWS) == PAGE.count("\n| `") > 0
    source, answers = re.search(r"#version.*input .*?;", PAGE, re.S)[0] + "input image(3)[] other;", []
    for n, (theirs, _, ours) in enumerate(ROWS):
        answer = eval(theirs, names)
        answers.append(SimpleITK.GetArrayFromImage(answer) if isinstance(answer, SimpleITK.Image) else np.transpose(answer))
        kind = {0: "real", 1: "vec3", 3: "image(3)[]"}[answers[-1].ndim]
        source += f"\noutput {kind} row{n} = {ours};".replace("\\|", "|")
    work.write("rows.diderot", source)
    assert work.diderotc("--run", "rows.diderot", "-img", "img.nrrd", "-other", "other.nrrd").stderr == ""

    errors = [abs(array(work, f"row{n}.nrrd") - answer).max() / abs(answer).max() for n, answer in enumerate(answers)]
    assert [(theirs, error) for (theirs, sign, _), error in zip(ROWS, errors) if not error < (1e-5 if sign == "=" else 0.05)] == []


@pytest.mark.unsanitizable
def test_its_python_runs(work):
    (work.folder / "examples").symlink_to(ROOT / "examples")
    work.write("smooth.diderot", re.search(r"(#version.*?)```", PAGE, re.S)[1])
    work.write("call.py", re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    work.env["PYTHONPATH"] += f":{ROOT / 'python'}"
    assert shell(work, f"{sys.executable} -B call.py") == (0, "")
