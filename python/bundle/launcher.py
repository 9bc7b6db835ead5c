"""The wheel's `diderotc`: starts the compiler, and tells it where pip has put the programs that it needs.

It is installed as diderotc/__init__.py, apart from the package `diderot`, so that it need not wait for NumPy.
"""

import os
import signal
import sys
from importlib.machinery import PathFinder

LAUNCHER = os.path.abspath(__file__)

_TOOLS = {"DIDEROT_ZIG": ("ziglang", "zig"), "DIDEROT_DCM2NIIX": ("dcm2niix", "dcm2niix")}


def main() -> None:
    folder = os.path.dirname(LAUNCHER)
    for variable, (package, program) in _TOOLS.items():
        found = PathFinder.find_spec(package, [os.path.dirname(folder), *sys.path])
        if found and found.origin:
            os.environ.setdefault(variable, os.path.join(os.path.dirname(found.origin), program))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(folder, "bin", "diderotc"), ["diderotc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
