"""What `diderotc --editor` says of one file, and the passage between its byte offsets and an editor's positions."""

import codecs
import json
import os
import re
import subprocess
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

PATIENCE = 20  # seconds


class CompilerFailed(Exception):
    """It gave no report. Errors in the program are no such failure."""


class Place(NamedTuple):
    file: int  # an index into Report.paths, where the file that was asked about is 0
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        """Whether a cursor there is in this part of file 0, or at either end."""
        return self.file == 0 and self.start <= offset <= self.end


@dataclass
class Message:
    severity: str
    name: str | None
    at: Place
    text: str


@dataclass
class Symbol:
    kind: str
    name: str
    at: Place
    visible: Place
    heading: str | None
    comment: str | None


class Text:
    """A file as an editor sees it. pygls's own lines will not do, as it ends them at a form feed or U+2028 too."""

    def __init__(self, uri: str, content: bytes, codec: PositionCodec) -> None:
        self.uri = uri
        self._codec = codec
        # The compiler's offsets begin after a byte-order mark, and the editor's columns before it.
        self.content = content.removeprefix(codecs.BOM_UTF8)
        self._mark = codec.client_num_units("\ufeff") if self.content != content else 0
        self._starts = [0, *(match.end() for match in re.finditer(rb"\r\n?|\n", self.content))]

    def between(self, start: int, end: int | None) -> str:
        return self.content[start:end].decode(errors="replace")

    def position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        units = self._codec.client_num_units(self.between(self._starts[line], offset))
        return types.Position(line, units + (0 if line else self._mark))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self.content)
        offset: int = self._starts[position.line]
        units = 0 if position.line else self._mark
        for character in self.between(offset, None):
            units += self._codec.client_num_units(character)
            if units > position.character or character in "\r\n":
                break
            offset += len(character.encode())
        return offset


class Draft(NamedTuple):
    """The text of an open file."""

    uri: str
    content: bytes


def _ask(command: Sequence[str], path: str, drafts: Mapping[str, Draft]) -> Any:
    given = b"".join(b"%s\0%d\0%s" % (os.fsencode(name), len(d.content), d.content) for name, d in drafts.items())
    try:
        done = subprocess.run(
            [*command, "--editor", "--", path], input=given, capture_output=True, timeout=PATIENCE, check=False
        )
    except subprocess.TimeoutExpired as error:
        raise CompilerFailed(f"diderotc took over {PATIENCE} seconds to check this file") from error
    except OSError as error:
        raise CompilerFailed(f"cannot run {command[0]}: {error.strerror}") from error
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode != 0:
        raise CompilerFailed(said or f"diderotc ended with status {done.returncode}")
    try:
        return json.loads(done.stdout)
    except ValueError as error:
        raise CompilerFailed(f"diderotc gave no report when run as: {' '.join(command)} --editor") from error


class Report:
    """Checks the file at `path`. `drafts` has it, and every other open file, by path."""

    def __init__(self, command: Sequence[str], path: str, drafts: Mapping[str, Draft], codec: PositionCodec) -> None:
        said = _ask(command, path, drafts)
        self.version: str | None = said["version"]
        self.paths: list[str] = said["files"]
        self.folders: list[str] = [os.path.dirname(path), *said["folders"]]
        self.messages = [Message(**{**m, "at": Place(*m["at"])}) for m in said["diagnostics"]]
        self.symbols = [
            Symbol(**{**s, "at": Place(*s["at"]), "visible": Place(*s["visible"])}) for s in said.get("symbols", [])
        ]
        self.references = {Place(*r["at"]): Place(*r["declared"]) for r in said.get("references", [])}
        self.types: dict[Place, str] = {Place(*t["at"]): t["type"] for t in said.get("types", [])}
        self.functions: list[str] = said.get("functions", [])
        self.values: list[str] = said.get("values", [])

        self._codec = codec
        self._drafts = {os.path.realpath(name): draft for name, draft in drafts.items()}
        self.own = Text(*drafts[path], codec)
        self._texts = {0: self.own}

    def reads(self, path: str) -> bool:
        return os.path.realpath(path) in map(os.path.realpath, self.paths)

    def text(self, file: int) -> Text:
        if file not in self._texts:
            path = Path(self.paths[file]).resolve()
            try:
                draft = self._drafts.get(str(path))
                # An editor does not show the mark in a file that it opens.
                draft = draft or Draft(path.as_uri(), path.read_bytes().removeprefix(codecs.BOM_UTF8))
            except OSError:  # it is unreadable, which the compiler has said, or it is the value of a --C
                draft = Draft(path.as_uri(), b"")
            self._texts[file] = Text(*draft, self._codec)
        return self._texts[file]

    def location(self, at: Place) -> types.Location:
        text = self.text(at.file)
        return types.Location(text.uri, text.range(at.start, at.end))
