"""Finding diderotc."""

import os
import shutil
import sys

from ._errors import CompileError


def find_compiler() -> tuple[str, ...]:
    """The words that start diderotc: the one that came in this package's wheel, or else the one on the PATH."""
    try:
        from diderotc import LAUNCHER
    except ImportError:
        path = shutil.which("diderotc")
        if path is None:
            raise CompileError(
                "diderotc is not on the PATH; install the Diderot compiler, or add its folder to the PATH"
            ) from None
        return (os.path.abspath(path),)
    return sys.executable, LAUNCHER
