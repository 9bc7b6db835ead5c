"""Every name of the released Python package, and each kind of input and output."""

import pickle
import warnings

import nibabel
import numpy as np
import SimpleITK

import diderot


def show(outputs):
    assert isinstance(outputs, dict)
    for name, array in outputs.items():
        assert type(array) is np.ndarray
        print(name, array.dtype, array.shape, [np.asarray(item).tolist() for item in array.flat])


def raises(kind, call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except kind:
        return
    raise AssertionError(f"no {kind.__name__}")


ramp = diderot.compile("ramp.diderot", target="parallel", workers=2, options=["--Csize_label=3"])
assert isinstance(ramp, diderot.Program)
for variable in [*ramp.inputs.values(), *ramp.outputs.values()]:
    assert isinstance(variable, diderot.Variable)
    print(variable.name, variable.dtype, variable.shape, repr(variable.description))

picture = np.array([[0, 10], [2, 12], [4, 14]], np.int16)
flipped = np.array([[-1, 0, 2], [0, 1, 0], [0, 0, 1]])
from_itk = SimpleITK.GetImageFromArray(picture.T.copy())
from_itk.SetSpacing((2, 1))
for image in (
    "picture.nrrd",
    picture.astype(">f8"),
    diderot.Image(picture, flipped),
    diderot.Image(array=picture, affine=np.diag([2, 1, 1, 1]), space="LPS"),
    nibabel.Nifti1Image(picture, np.diag([2, 2, 1, 1])),
    from_itk,
):
    show({"value": ramp(img=image)["value"]})
every = {"twice": True, "rows": 1, "gain": np.float64(0.25), "label": "é", "m": [[0, 1], [2, 0]], "α'": 2}
show(ramp(img=picture, weights="weights.txt", ends=np.ones((2, 2)), words=["x", "y"], **every))
show(pickle.loads(pickle.dumps(ramp))(img=picture, weights=[8, 16]))

with open("count.diderot") as file:
    count = diderot.compile(source=file.read(), target="sequential", double=True, long_int=True)
with count.start(n=5) as run:
    assert isinstance(run, diderot.Run)
    print(run.step(), run.step(count=2), run.steps, run.active, run.stable)
    show(run.snapshot())
    show(run.outputs())
    show(run.finish(limit=0))
for frame in [*count.start(n=3), *count.start(n=5).frames(every=2)]:
    show(frame)
count.start(n=1).close()

assert issubclass(diderot.CompileError, diderot.Error) and issubclass(diderot.RunError, diderot.Error)
raises(diderot.CompileError, diderot.compile, source="?")
raises(diderot.RunError, count)
raises(diderot.RunError, count, n=2, divisor=0)
raises(diderot.RunError, ramp, img="absent.nrrd")
raises(TypeError, count, m=2)
raises(TypeError, count, n=2.5)
raises(ValueError, ramp, img=picture, m=[1, 2, 3])
raises(OverflowError, ramp, img=picture, rows=2**40)
with warnings.catch_warnings():
    warnings.simplefilter("error")
    disagreeing = {"img": diderot.Image(picture, space="RAS"), "spare": diderot.Image(picture, space="LPS")}
    raises(diderot.DiderotWarning, ramp, **disagreeing)
