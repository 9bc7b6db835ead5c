"""A generated program as a tree of text, which the shrinker can prune without parsing it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field


@dataclass
class Node:
    """`kind` is a Diderot type, "statement", or "" for text that must stay."""

    kind: str
    parts: list[str | Node] = field(default_factory=list)
    bound: float = 0  # on the size of a number, or of each component

    def __str__(self) -> str:
        return "".join(str(part) for part in self.parts)


def fill(kind: str, template: str, *holes: object, bound: float = 0) -> Node:
    """A node whose text is the template, with the next of `holes` in place of each `$`."""
    first, *pieces = template.split("$")
    parts: list[str | Node] = [first]
    for hole, piece in zip(holes, pieces, strict=True):
        parts += [hole if isinstance(hole, Node) else str(hole), piece]
    return Node(kind, parts, bound)


def statement(template: str, *holes: object) -> Node:
    return fill("statement", template + "\n", *holes)


def fixed(template: str, *holes: object) -> Node:
    return fill("", template + "\n", *holes)


def spelt(program: Node, plainly: bool) -> str:
    """`⟦this‖that⟧` marks two spellings with one meaning, of which the second does without some feature.

    Every target shares the lowering, so only that second spelling can show a fault in it.
    """
    text, count = str(program), 1
    while count:
        text, count = re.subn("⟦([^⟦‖]*)‖([^⟦⟧]*)⟧", r"\2" if plainly else r"\1", text)
    return text


def indented(program: Node, plainly: bool = False) -> str:
    lines, depth = [], 0
    for line in filter(None, spelt(program, plainly).splitlines()):
        depth -= line.startswith("}")
        lines.append("    " * depth + line)
        depth += line.endswith("{")
    return "\n".join(lines) + "\n"
