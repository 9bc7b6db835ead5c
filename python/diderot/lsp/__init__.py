"""`diderot lsp`: a language server that asks diderotc. docs/editors.md describes it."""

import argparse
import importlib.util
import sys
from collections.abc import Sequence

from .._compiler import find_compiler
from .._errors import CompileError


def main(argv: Sequence[str] = ()) -> int:
    parser = argparse.ArgumentParser(
        prog="diderot lsp",
        usage="%(prog)s [COMPILER OPTION]...",
        description="Serve an editor, by the Language Server Protocol on standard input and output.",
        epilog="Other options go to diderotc: -I FOLDER, --CNAME=VALUE, --double, --long-int.",
        allow_abbrev=False,
    )
    parser.add_argument("--stdio", action="store_true", help="ignored; some editors add it")
    _, options = parser.parse_known_args(argv)
    if importlib.util.find_spec("pygls") is None:
        print("diderot lsp: error: this needs pygls: pip install 'pygls>=2'", file=sys.stderr)
        return 1
    try:
        compiler = find_compiler()
    except CompileError as error:
        print(f"diderot lsp: error: {error}", file=sys.stderr)
        return 1

    from .server import serve

    serve([*compiler, *options])
    return 0
