"""The command `diderot`. Each of its commands is a package with a `main`."""

import importlib
import sys

COMMANDS = ("view", "lsp")
USAGE = """usage: diderot view FILE [PROGRAM OPTION]...   show a program in the browser, as it is edited
       diderot lsp [COMPILER OPTION]...        serve an editor, on standard input and output
"""


def main() -> int:
    command, *words = sys.argv[1:] or [""]
    if command in COMMANDS:
        return int(importlib.import_module(f"diderot.{command}").main(words))
    if command in ("-h", "--help"):
        print(USAGE, end="")
        return 0
    if command:
        print(f"diderot: error: there is no command '{command}'", file=sys.stderr)
    print(USAGE, end="", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
