"""`diderot view`: a program in the browser, which follows its controls and its source.

options   the command line, as it is read and as it is given back
controls  what the page offers for each input
builds    from the source to a session
viewer    what to build and run next, and the state that pages show
outputs   results, in the forms that the page draws
server    HTTP, the WebSocket, and their guards
"""

import asyncio
import importlib.util
import sys

from .._errors import Error
from .options import USAGE, parse_invocation


def main(words: list[str]) -> int:
    if "--help" in words or words[:1] == ["-h"]:
        print(USAGE, end="")
        return 0
    try:
        if importlib.util.find_spec("aiohttp") is None:
            raise Error("it needs the package's extra `view`: pip install aiohttp")
        from .server import serve

        asyncio.run(serve(parse_invocation(words)))
    except Error as error:
        print(f"diderot view: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        pass
    return 0
