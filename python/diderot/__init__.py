"""Compile Diderot programs with the `diderotc` on the PATH, and run them on NumPy arrays.

    mip = diderot.compile("mip.diderot")
    out = mip(img=nibabel.load("scan.nii.gz"), res=512)  # a dict of arrays and images, by output name
"""

from ._errors import CompileError, DiderotWarning, Error, RunError
from ._images import Image
from ._program import Program, compile
from ._run import Run
from ._session import Session
from ._values import Variable

__all__ = [
    "CompileError",
    "DiderotWarning",
    "Error",
    "Image",
    "Program",
    "Run",
    "RunError",
    "Session",
    "Variable",
    "compile",
]
