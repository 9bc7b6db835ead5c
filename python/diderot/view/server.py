"""HTTP, the WebSocket, and their guards. Every address begins with the token, so the page's relative ones carry it."""

import asyncio
import json
import math
import os
import re
import secrets
import shlex
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web

from .options import Invocation, OptionError, Words
from .outputs import Output, packed
from .viewer import Frame, Viewer

LOOPBACK = "127.0.0.1"
MOST_MESSAGE_BYTES = 1 << 20

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _parse_request(text: str) -> tuple[str, dict[str, Words | None], bool]:
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        message = None
    match message:
        case {"name": str(name), "changes": dict(changes), "draft": bool(draft)} if all(
            words is None or (isinstance(words, list) and all(isinstance(word, str) for word in words))
            for words in changes.values()
        ):
            return name, changes, draft
    raise OptionError("a request must be JSON with a name, changes and draft")


def _command(frame: Frame, output: Output, form: str) -> str:
    """A picture goes to a PNG, unless the user has named the outputs' files."""
    name, words = output.variable.name, frame.build.command(frame.values)
    if form == "picture" and math.prod(output.variable.shape) <= 4 and not frame.build.given.names_outputs:
        one_output = "--output" if "o" in frame.build.program.inputs else "-o"
        words = [*words, one_output if len(frame.outputs) == 1 else f"-o-{name}", f"{name}.png"]
    return shlex.join(words)


class Server:
    def __init__(self, viewer: Viewer, port: int):
        self._viewer, self._token = viewer, secrets.token_urlsafe(24)
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")]
        self._files = {path.name: path for path in (Path(__file__).parent / "page").iterdir() if path.suffix in _TYPES}
        self._sockets: set[web.WebSocketResponse] = set()
        self.address = f"http://{LOOPBACK}:{port}/{self._token}/"
        self.application = web.Application(middlewares=[self._guard])
        self.application.router.add_get(f"/{self._token}/socket", self._socket)
        self.application.router.add_get(f"/{self._token}/output", self._output)
        self.application.router.add_get(f"/{self._token}/{{name:[^/]*}}", self._file)
        self.application.on_response_prepare.append(self._add_headers)
        self.application.on_shutdown.append(self._close_sockets)

    @web.middleware
    async def _guard(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        host = request.headers.get("Host")
        if host not in self._hosts:  # another site's name may have been pointed at this machine
            raise web.HTTPForbidden(text="The viewer answers only to 127.0.0.1 and localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The viewer answers only its own page.")
        token = request.raw_path.removeprefix("/").partition("/")[0]
        if not (token.isascii() and secrets.compare_digest(token, self._token)):
            raise web.HTTPForbidden(text="Use the whole address that `diderot view` printed.")
        return await handler(request)

    async def _add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    async def _close_sockets(self, _: web.Application) -> None:
        await asyncio.gather(*(asyncio.wait_for(page.close(), 1) for page in self._sockets), return_exceptions=True)

    async def _file(self, request: web.Request) -> web.Response:
        path = self._files.get(request.match_info["name"] or "index.html")
        if path is None:
            raise web.HTTPNotFound()
        return web.Response(body=path.read_bytes(), content_type=_TYPES[path.suffix], charset="utf-8")

    async def _output(self, request: web.Request) -> web.Response:
        frame, form = self._viewer.frame, request.query.get("form", "")
        output = frame.outputs.get(request.query.get("name", "")) if frame else None
        if not frame or not output or form not in output.forms:
            raise web.HTTPNotFound()
        at = tuple(map(int, re.findall(r"[0-9]{1,10}", request.query.get("at", ""))))
        about = {
            "form": form,
            "number": frame.number,
            "draft": frame.is_draft,
            "command": _command(frame, output, form),
            "window": frame.build.given.window,
        }
        return web.Response(body=await asyncio.to_thread(lambda: packed(output.view(form, at) | about)))

    async def _send_states(self, page: web.WebSocketResponse, changed: asyncio.Event) -> None:
        """A slow page misses some states, and holds up no other."""
        while True:
            await self._send(page, self._viewer.state())
            await changed.wait()
            changed.clear()

    async def _send(self, page: web.WebSocketResponse, message: dict[str, Any]) -> None:
        try:
            await page.send_json(message)
        except ConnectionError:  # the page has been closed, which ends its handler
            pass

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        page, changed = web.WebSocketResponse(max_msg_size=MOST_MESSAGE_BYTES, compress=False), asyncio.Event()
        await page.prepare(request)
        self._sockets.add(page)
        self._viewer.listeners.add(changed)
        sender = asyncio.create_task(self._send_states(page, changed))
        try:
            async for message in page:
                try:
                    self._viewer.request(*_parse_request(message.data if message.type == WSMsgType.TEXT else ""))
                except OptionError as error:
                    await self._send(page, {"refused": str(error)})
        finally:
            sender.cancel()
            self._viewer.listeners.discard(changed)
            self._sockets.discard(page)
        return page


async def serve(invocation: Invocation) -> None:
    """Until it is cancelled."""
    try:
        listener = socket.create_server((LOOPBACK, invocation.port))
    except OSError as error:
        raise OptionError(f"cannot listen on port {invocation.port}: {os.strerror(error.errno or 0)}") from error
    with listener:
        viewer = Viewer(invocation)
        await viewer.rebuild(first=True)
        server = Server(viewer, listener.getsockname()[1])
        runner = web.AppRunner(server.application, access_log=None)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            print(f"Showing {invocation.path} at {server.address} until Ctrl-C", flush=True)
            if invocation.opens_browser:  # on a thread, as some browsers do not return until they are closed
                threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
            await viewer.work()
        finally:
            await runner.cleanup()
