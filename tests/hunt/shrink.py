"""Make a failing program small, by pruning its tree for as long as it still fails."""

from __future__ import annotations

from collections.abc import Callable

from .tree import Node

SIMPLEST = {
    "statement": [""],
    "bool": ["true", "false"],
    "int": ["0", "1"],
    "real": ["0.0", "1.0"],
    "vec2": ["[0.5, 1.0]"],
    "vec3": ["[0.5, 1.0, 1.5]"],
    "int[3]": ["{1, 2, 3}"],
    "int[]": ["{1, 2}"],
    "real[3]": ["{0.5, 1.0, 1.5}"],
    "real[]": ["{0.5, 1.0}"],
}


def shorter_forms(node: Node) -> list[list[str | Node]]:
    """A constant, or one of its own parts of the same kind."""
    forms: list[list[str | Node]] = [[text] for text in SIMPLEST.get(node.kind, [])]
    for part in node.parts:
        if isinstance(part, Node) and part.kind == node.kind != "":
            forms.append(part.parts)
    return [form for form in forms if len("".join(map(str, form))) < len(str(node))]


def prune(node: Node, still_fails: Callable[[], bool], kinds: set[str]) -> bool:
    """Later parts go first, since they use what earlier ones declare."""
    pruned = False
    original = node.parts
    for form in shorter_forms(node) if node.kind in kinds else []:
        node.parts = form
        if pruned := still_fails():
            break
        node.parts = original
    for part in reversed(node.parts):
        if isinstance(part, Node):
            pruned |= prune(part, still_fails, kinds)
    return pruned


def shrink(program: Node, still_fails: Callable[[], bool]) -> None:
    """`still_fails` judges the program as it stands at the time."""
    while prune(program, still_fails, {"statement"}) or prune(program, still_fails, set(SIMPLEST)):
        pass
