"""What the name under the cursor means: hover, and go to definition."""

import re
from collections.abc import Sequence

from lsprotocol import types

from .._words import NAME
from .report import Place, Report, Symbol, Text

_PROSE = r'//[^\r\n]*|/\*.*?(?:\*/|\Z)|"(?:\\[^\r\n]|[^"\r\n])*"?'
_EXPONENT = r"[0-9]\.?[eE][-+]?[0-9]+"  # whose `e` is no name
_PIECE = re.compile(f"(?P<prose>{_PROSE})|(?P<name>{NAME})|{_EXPONENT}", re.S)


def piece_at(text: Text, offset: int) -> tuple[str | None, Place]:
    """The "name", or the "prose" of a comment or a string, that has the byte; or None."""
    content, cursor = text.between(0, None), len(text.content[:offset].decode(errors="ignore"))
    for match in _PIECE.finditer(content):
        if match.start() > cursor:
            break
        if match.end() > cursor:
            start = len(content[: match.start()].encode())
            return match.lastgroup, Place(0, start, start + len(match[0].encode()))
    return None, Place(0, offset, offset)


def visible(report: Report, offset: int) -> dict[str, list[Symbol]]:
    """By name: one variable, or a function's overloads."""
    names: dict[str, list[Symbol]] = {}
    for symbol in report.symbols:
        if symbol.kind != "module" and symbol.visible.holds(offset):
            earlier = names.get(symbol.name, [])
            overloads = [s for s in earlier if s.kind == symbol.kind == "function" and s.at.file == symbol.at.file]
            names[symbol.name] = [*overloads, symbol]
    return names


def _meaning(report: Report, at: Place) -> list[Symbol]:
    declared = [s for s in report.symbols if s.at == at]
    declared = declared or [s for s in report.symbols if s.at == report.references.get(at)]
    if declared:
        return declared
    # The checker did not get here, or this is the strand's name.
    name = report.own.between(at.start, at.end)
    if report.own.content.endswith(b".", 0, at.start) and not report.own.content.endswith(b"..", 0, at.start):
        return [s for s in report.symbols if s.kind == "state" and s.name == name]
    is_reduction = report.own.content[at.end :].lstrip().startswith(b"{")
    return [s for s in visible(report, at.start).get(name, []) if s.kind == "function" or not is_reduction]


def heading(report: Report, symbol: Symbol) -> str:
    if symbol.kind == "module":
        return report.paths[symbol.at.file]
    return symbol.heading or f"{report.types.get(symbol.at, '')} {symbol.name}".strip()


def comment(report: Report, symbol: Symbol) -> str | None:
    """An overload with no comment shares that of the one before it."""
    if symbol.comment or symbol.kind != "function":
        return symbol.comment
    earlier = [s for s in report.symbols if s.name == symbol.name and s.kind == "function"]
    comments = [s.comment for s in earlier if s.comment and s.at.file == symbol.at.file and s.at < symbol.at]
    return comments[-1] if comments else None


def _markdown(code: Sequence[str], *prose: str | None) -> types.MarkupContent:
    # A description in quotes may hold backticks, but it never begins a line, so it cannot end the fence.
    fenced = "\n".join(["```diderot", *code, "```"])
    return types.MarkupContent(types.MarkupKind.Markdown, "\n\n".join([fenced, *filter(None, prose)]))


def describe(report: Report, symbols: Sequence[Symbol]) -> types.MarkupContent:
    return _markdown([heading(report, s) for s in symbols], comment(report, symbols[0]))


def hover(report: Report, offset: int) -> types.Hover | None:
    """A name's declaration, or else the type of the smallest expression there."""
    kind, at = piece_at(report.own, offset)
    symbols = _meaning(report, at) if kind == "name" or at in report.references else []
    if symbols:
        return types.Hover(describe(report, symbols), report.own.range(at.start, at.end))
    around = [e for e in report.types if e.start <= offset < e.end]
    if not around or report.own.content[offset : offset + 1].isspace() or (kind == "prose" and at not in around):
        return None
    at = min(around, key=lambda e: e.end - e.start)
    return types.Hover(_markdown([report.types[at]]), report.own.range(at.start, at.end))


def definition(report: Report, offset: int) -> list[types.Location]:
    kind, at = piece_at(report.own, offset)
    if kind is None and offset > 0:  # the cursor may be just after the name
        kind, at = piece_at(report.own, offset - 1)
    if at in report.references:
        return [report.location(report.references[at])]
    return [report.location(s.at) for s in _meaning(report, at)] if kind == "name" else []
