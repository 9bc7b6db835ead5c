"""A program that prints many compositions of field operators, and what it must print."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from . import jets
from .fields import (
    FUNCTIONS,
    KERNELS,
    OPERATORS,
    SHAPES,
    SMOOTH,
    Field,
    Operator,
    Shape,
    literal,
    polynomial_image,
    random_tensor,
)
from .images import Image
from .jets import Array, Jet, Unsuitable, require

POINTS = 9  # a packet and a part of one
LARGEST_TERM = 30  # of any series on the way, which bounds what cancellation can lose


@dataclass
class Composition:
    text: str
    declarations: list[str]
    answers: Array  # a row for each point


def tensor_type(shape: Shape) -> str:
    return f"[{','.join(map(str, shape))}]"


@cache
def operators_on(shape: Shape) -> list[tuple[Operator, list[tuple[Shape, ...]]]]:
    """Each operator that takes this shape, with the operands' shapes that it may have."""
    candidates = [(shape,), *((shape, other) for other in SHAPES), *((other, shape) for other in SHAPES)]
    spelt = {",".join("".join(map(str, s)) for s in shapes): shapes for shapes in candidates}
    fitting = [(op, [shapes for text, shapes in spelt.items() if re.fullmatch(op.shapes, text)]) for op in OPERATORS]
    return [(operator, options) for operator, options in fitting if options]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.dim = 1 + seed % 3
        self.points = random_tensor(self.random, (self.dim, POINTS), 0, 0.4)
        self.images: dict[str, Image] = {}
        self.leaves: dict[tuple[int, Shape, bool], Field] = {}
        self.loads: list[str] = []
        self.declarations: list[str] = []  # of the composition being made
        self.names = 0
        self.used: set[str] = set()  # its operators

    def leaf(self, dim: int, shape: Shape) -> Field:
        key = (dim, shape, self.random.random() < 0.7)
        if key not in self.leaves:
            kernel = self.random.choice(["bspln3", "bspln5", "c4hexic"] if key[2] else list(KERNELS))
            name, continuity = f"I{len(self.leaves)}", KERNELS[kernel][0]
            self.images[f"{name}.nrrd"], series = polynomial_image(self.random, dim, shape, kernel)
            load = f'{kernel} ⊛ load_image("{name}.nrrd")'
            self.loads.append(f"field#{continuity}({dim}){tensor_type(shape)} {name} = {load};")
            self.leaves[key] = Field(name, shape, continuity, series)
        return self.leaves[key]

    def checked(self, text: str, continuity: int, series: Callable[[Array, int], Jet]) -> Field:
        def bounded(points: Array, order: int) -> Jet:
            jet = series(points, order)
            require(abs(jet.terms) < LARGEST_TERM)
            return jet

        shape = bounded(self.points, 0).shape
        require(math.prod(shape) <= 27)
        return Field(f"({text})", shape, continuity, bounded)

    def declare(self, field: Field, parameter: str = "") -> Field:
        self.names += 1
        kind = f"field#{field.continuity}({self.dim}){tensor_type(field.shape)}"
        self.declarations.append(f"{kind} F{self.names}{parameter} = {field.text};")
        return replace(field, text=f"F{self.names}")

    def other_operand(self, shape: Shape, first: Field) -> tuple[Field, bool]:
        """And whether it is a field, not a plain tensor."""
        roll = self.random.random()
        if roll < 0.15:
            value = random_tensor(self.random, shape, 0.2, 1)
            return Field(
                literal(value), shape, SMOOTH, lambda p, n: Jet.position(p, n).constant(value[..., None])
            ), False
        if roll < 0.25 and shape == first.shape:
            return first, True
        return self.leaf(self.dim, shape), True

    def operate(self, field: Field) -> Field:
        operator, options = self.random.choice(operators_on(field.shape))
        shapes = self.random.choice(options)
        place = self.random.choice([i for i, shape in enumerate(shapes) if shape == field.shape])
        operands = [(field, True) if i == place else self.other_operand(s, field) for i, s in enumerate(shapes)]
        lifted = operator.lifted and self.random.random() < 0.8
        require(not (lifted and operator.text.startswith("[") and not all(probed for _, probed in operands)))
        texts = [f.text + ("(p)" if probed and not lifted else "") for f, probed in operands]
        result = self.checked(
            operator.text.format(*texts),
            min(f.continuity for f, _ in operands),
            lambda points, order: operator.meaning(*(f.series(points, order) for f, _ in operands)),
        )
        self.used.add(operator.text)
        return result if lifted else self.declare(result, "(p)")

    def differentiate(self, field: Field) -> Field:
        require(field.continuity > 0)
        rank, dim = len(field.shape), self.dim
        forms: dict[str, Callable[[Jet], Jet]] = {
            "∇⊗" if rank else "∇": lambda g: g if dim > 1 else g.reshape(*field.shape)
        }
        if field.shape[-1:] == (dim,):
            forms["∇•"] = lambda g: g.trace(rank - 1)
        if field.shape == (dim,):
            forms["∇×"] = lambda g: -jets.axial(g)
        sign = self.random.choice(list(forms))
        self.used.add(sign)
        return self.checked(
            sign + field.text, field.continuity - 1, lambda p, n: forms[sign](field.series(p, n + 1).gradient())
        )

    def compose(self, inner: Field) -> Field:
        require(len(inner.shape) < 2)
        outer = self.leaf(math.prod(inner.shape), self.random.choice(SHAPES[:4]))
        slope = not outer.shape and outer.continuity > 0 and self.random.random() < 0.5

        def series(points: Array, order: int) -> Jet:
            x = inner.series(points, order).reshape(-1)
            if slope:
                return outer.series(x.value, order + 1).gradient().reshape(*inner.shape).after(x)
            return outer.series(x.value, order).after(x)

        text, continuity = "∇" * slope + outer.text, min(inner.continuity, outer.continuity - slope)
        self.used.add("∘")
        if self.random.random() < 0.7:
            return self.checked(f"{text} ∘ {inner.text}", continuity, series)
        return self.declare(self.checked(f"{text}({inner.text}(p))", continuity, series), "(p)")

    def attempt(self) -> Composition:
        """One to three operators, and then up to two derivatives of the whole."""
        self.declarations, self.used = [], set()
        field = self.leaf(self.dim, self.random.choice([(), (), (), *SHAPES]))
        if self.random.random() < 0.1:
            shape: Shape = (self.dim,) if self.dim > 1 else ()
            field = self.declare(Field("p", shape, SMOOTH, lambda p, n: Jet.position(p, n).reshape(*shape)), "(p)")
        for _ in range(self.random.choice([1, 2, 2, 3, 3, 3])):
            field = self.random.choices([self.operate, self.differentiate, self.compose], [7, 2, 1])[0](field)
            if self.random.random() < 0.2:
                field = self.declare(field)
        for _ in range(min(field.continuity, self.random.choice([0, 1, 1, 2]))):
            field = self.differentiate(field)
        return Composition(field.text, self.declarations, field.series(self.points, 0).value.reshape(-1, POINTS).T)

    def composition(self) -> Composition:
        while True:
            try:
                return self.attempt()
            except Unsuitable:
                continue

    def source(self, compositions: list[Composition]) -> str:
        positions = ", ".join(map(literal, self.points.T if self.dim > 1 else self.points[0]))
        position = f"vec{self.dim}" if self.dim > 1 else "real"
        lines = ["#version 2.0", f"input {position}[] places = {{{positions}}};", FUNCTIONS, *self.loads]
        lines += [declaration for each in compositions for declaration in each.declarations]
        lines += [f"strand S({position} p) {{", "output int done = 0;", "update {"]
        lines += [f'print({each.text}(p), "\\n");' for each in compositions]
        return "\n".join([*lines, "stabilize;", "} }", "create_array { S(p) | p in places }", ""])
