"""A bare client of `diderot lsp`, which shares no code with the server."""

import json
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from queue import Queue

from conftest import DIDEROTC, ROOT

PATIENCE = 120
WIDTHS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def environment(folder):
    """One in which `diderot` and `diderotc` are those under test."""
    script = folder / "bin" / "diderot"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -B -m diderot "$@"\n')
    script.chmod(0o755)
    return {
        **os.environ,
        "PATH": os.pathsep.join([str(script.parent), str(Path(DIDEROTC).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(ROOT / "python"), os.environ["PYTHONPATH"]]),
    }


class Client:
    def __init__(self, folder, *options, encoding=None, name="tests"):
        self.server = subprocess.Popen(
            ["diderot", "lsp", *options], cwd=folder, env=environment(folder), stdin=-1, stdout=-1
        )
        self.messages, self.texts, self.versions, self.published, self.count = Queue(), {}, {}, {}, 0
        threading.Thread(target=self.listen, daemon=True).start()
        capabilities = {"general": {"positionEncodings": [encoding]}} if encoding else {}
        reply = self.request("initialize", processId=None, capabilities=capabilities, clientInfo={"name": name})
        self.encoding = reply["capabilities"]["positionEncoding"]
        assert self.encoding == (encoding or "utf-16")

    def listen(self):
        while header := self.server.stdout.readline():
            while self.server.stdout.readline().strip():
                pass
            self.messages.put(json.loads(self.server.stdout.read(int(header.split(b":")[1]))))
        self.messages.put(None)

    def send(self, method, params, **rest):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params or None, **rest}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self):
        message = self.messages.get(timeout=PATIENCE)
        assert message and "error" not in message and message.get("method") != "window/showMessage", message
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        return message

    def request(self, method, **params):
        self.count += 1
        self.send(method, params, id=self.count)
        while (message := self.receive()).get("id") != self.count:
            pass
        return message["result"]

    def stop(self):
        self.request("shutdown")
        self.send("exit", None)
        self.server.stdin.close()
        assert self.server.wait(PATIENCE) == 0

    def type(self, uri, text):
        """Makes this the file's text, and opens it if need be."""
        self.count += 1
        self.published.clear()
        document = {"uri": uri, "version": self.count}
        if uri in self.texts:
            self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        else:
            self.send("textDocument/didOpen", {"textDocument": {**document, "languageId": "diderot", "text": text}})
        self.texts[uri], self.versions[uri] = text, self.count

    def tell(self, event, uri):
        self.published.clear()
        self.send(f"textDocument/{event}", {"textDocument": {"uri": uri}})
        if event == "didClose":
            del self.texts[uri], self.versions[uri]

    def diagnostics(self, uri):
        while uri not in self.published or self.published[uri].get("version") != self.versions.get(uri):
            self.receive()
        return self.published[uri]["diagnostics"]

    def position(self, text, index):
        lines = re.split("\r\n|\r|\n", text[:index])
        codec, width = WIDTHS[self.encoding]
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // width}

    def range(self, text, marked):
        """Of what is between ‹ and › in `marked`, which is a part of the text; or empty, at a ‹ alone."""
        plain = marked.replace("‹", "").replace("›", "")
        assert text.count(plain) == 1, plain
        start = text.index(plain) + marked.index("‹")
        end = text.index(plain) + marked.index("›") - 1 if "›" in marked else start
        return {"start": self.position(text, start), "end": self.position(text, end)}

    def ask(self, what, uri, marked):
        position = self.range(self.texts[uri], marked)["start"]
        return self.request(f"textDocument/{what}", textDocument={"uri": uri}, position=position)

    def hover(self, uri, marked):
        """The code, and then any comment."""
        reply = self.ask("hover", uri, marked)
        return reply and reply["contents"]["value"].removeprefix("```diderot\n").replace("\n```", "")

    def offers(self, uri, marked):
        return {item["label"]: item for item in self.ask("completion", uri, marked)["items"]}
