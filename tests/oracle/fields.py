"""Random compositions of field operators, each as Diderot text and in closed form."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from . import jets
from .images import Image
from .jets import Array, Jet, require, stack

Shape = tuple[int, ...]
SHAPES: list[Shape] = [(), (2,), (3,), (2, 2), (3, 3), (2, 3)]
SMOOTH = 4  # the highest order of derivative taken

# Continuity, the degree of the polynomials that it rebuilds, and its second moment.
KERNELS = {"tent": (0, 1, 0), "ctmr": (1, 2, 0), "bspln3": (2, 3, 1 / 3), "bspln5": (4, 3, 1 / 2), "c4hexic": (4, 3, 0)}


@dataclass
class Field:
    text: str
    shape: Shape
    continuity: int
    series: Callable[[Array, int], Jet]  # round these points, to this order


@dataclass
class Operator:
    text: str  # of the operands {0} and {1}
    meaning: Callable[..., Jet]
    shapes: str  # a regular expression for the digits of the operands' shapes, with a comma between
    lifted: bool = True  # it takes fields, and does not need a field function


def symmetric(m: Jet) -> Jet:
    return m + m.transpose()


def least(a: Jet, b: Jet) -> Jet:
    return jets.if_negative(a - b, a, b)


def greatest(a: Jet, b: Jet) -> Jet:
    return jets.if_negative(a - b, b, a)


FUNCTIONS = """
function real horner(real x) { real y = 1; foreach (int n in 1..12) { y = 1 + y * x / (13 - n); } return y; }
function real bend(real x, real y) { if (x < y) { return x * y; } real z = x - y; z *= z; return z + x; }
"""

OPERATORS = [
    Operator("-{0}", lambda a: -a, r"\d*"),
    Operator("{0} + {1}", lambda a, b: a + b, r"(\d*),\1"),
    Operator("{0} - {1}", lambda a, b: a - b, r"(\d*),\1"),
    Operator("{0} * {1}", lambda a, b: a * b, r",\d*"),
    Operator("{1} * {0}", lambda a, b: a * b, r",\d*"),
    Operator("{0} / {1}", lambda a, b: a / b, r"\d*,"),
    Operator("|{0}|", jets.norm, r"\d*"),
    Operator("normalize({0})", lambda a: a / jets.norm(a), r"\d+"),
    Operator("{0} • {1}", jets.dot, r"\d*(\d),\1\d*"),
    Operator("{0} : {1}", jets.double_dot, r"\d*(\d\d),\1\d*"),
    Operator("{0} ⊗ {1}", jets.outer, r"\d\d?,\d"),
    Operator("{0} × {1}", lambda a, b: jets.axial(jets.outer(a, b)), r"(\d),\1"),
    Operator("modulate({0}, {1})", lambda a, b: a * b, r"(\d),\1"),
    Operator("[{0}, {1}]", lambda a, b: stack([a, b]), r"(\d*),\1"),
    Operator("[{1}, {0}, {1}]", lambda a, b: stack([b, a, b]), r"(\d*),\1"),
    Operator("{0}[1]", lambda a: a[1], r"\d"),
    Operator("{0}[0,:]", lambda a: a[0], r"\d\d"),
    Operator("{0}[:,1]", lambda a: a[:, 1], r"\d\d"),
    Operator("{0}[1,0]", lambda a: a[1, 0], r"\d\d"),
    Operator("{0}[:,1,:]", lambda a: a[:, 1], r"\d\d\d"),
    Operator("trace({0})", lambda a: a.trace(0), r"(\d)\1"),
    Operator("transpose({0})", Jet.transpose, r"\d\d"),
    Operator("det({0})", jets.determinant, r"(\d)\1"),
    Operator("inv({0})", lambda a: jets.adjugate(a) / jets.determinant(a), r"(\d)\1"),
    Operator("inv({0})", lambda a: jets.power(a, -1), ""),
    Operator("{0}^3", lambda a: a * a * a, ""),
    Operator("{0}^(-2)", lambda a: jets.power(a, -2), ""),
    Operator("sqrt({0})", lambda a: jets.power(a, 0.5), ""),
    Operator("exp({0})", jets.exp, ""),
    Operator("sin({0})", jets.sin, ""),
    Operator("cos({0})", jets.cos, ""),
    Operator("tan({0})", lambda a: jets.sin(a) / jets.cos(a), ""),
    Operator("asin({0})", jets.asin, ""),
    Operator("acos({0})", lambda a: -jets.asin(a) + math.pi / 2, ""),
    Operator("atan({0})", jets.atan, ""),
    Operator("log({0})", jets.log, "", lifted=False),
    Operator("log2({0})", lambda a: jets.log(a) * (1 / math.log(2)), "", lifted=False),
    Operator("log10({0})", lambda a: jets.log(a) * (1 / math.log(10)), "", lifted=False),
    Operator("erf({0})", jets.erf, "", lifted=False),
    Operator("erfc({0})", lambda a: -jets.erf(a) + 1, "", lifted=False),
    Operator("{0} * floor({0})", lambda a: a * jets.floor(a), "", lifted=False),
    Operator("atan2({0}, {1})", jets.atan2, ",", lifted=False),
    Operator("pow({0}, {1})", lambda a, b: jets.exp(jets.log(a) * b), ",", lifted=False),
    Operator("fmod(|{0}|, {1})", lambda a, b: remainder(jets.norm(a), jets.norm(b)), ",", lifted=False),
    Operator("min({0}, {1})", least, ",", lifted=False),
    Operator("max({0}, {1})", greatest, ",", lifted=False),
    Operator("clamp(-0.6, 0.6, {0})", lambda a: least(greatest(a, a * 0 - 0.6), a * 0 + 0.6), r"\d?", lifted=False),
    Operator("lerp({0}, -{0}, {1})", lambda a, t: a - a * t * 2, r"\d*,", lifted=False),
    Operator("{0} if {1} < 0 else {0} * {1}", lambda a, t: jets.if_negative(t, a, a * t), r"\d*,", lifted=False),
    Operator("horner({0})", lambda a: sum_of_powers(a, 12), "", lifted=False),
    Operator("bend({0}, {1})", lambda x, y: jets.if_negative(x - y, x * y, (x - y) * (x - y) + x), ",", lifted=False),
    Operator("evals({0} + transpose({0}))[0]", lambda m: jets.eigen(symmetric(m), 0)[0], r"(\d)\1", lifted=False),
    Operator("evals({0} + transpose({0}))[1]", lambda m: jets.eigen(symmetric(m), 1)[0], r"(\d)\1", lifted=False),
    Operator(
        "evecs({0} + transpose({0}))[1] ⊗ evecs(transpose({0}) + {0})[1]",
        lambda m: jets.eigen(symmetric(m), 1)[1],
        r"(\d)\1",
        lifted=False,
    ),
]


def remainder(a: Jet, b: Jet) -> Jet:
    return a - b * jets.floor(a / b)


def sum_of_powers(x: Jet, last: int) -> Jet:
    """The first terms of the exponential series."""
    return stack([jets.power(x, n) * (1 / math.factorial(n)) for n in range(last + 1)]).total()


def literal(tensor: Array) -> str:
    return f"[{', '.join(map(literal, tensor))}]" if np.ndim(tensor) else f"({float(tensor):.4f})"


def random_tensor(random: Random, shape: Shape, low: float, high: float) -> Array:
    """Of either sign, and with few enough digits for `literal`."""
    numbers = [random.choice([-1, 1, 1]) * round(random.uniform(low, high), 4) for _ in range(math.prod(shape))]
    return np.reshape(numbers, shape)


def polynomial_image(random: Random, dim: int, shape: Shape, kernel: str) -> tuple[Image, Callable[[Array, int], Jet]]:
    """Samples that the kernel turns into a random polynomial, exactly; and that polynomial."""
    _, degree, moment = KERNELS[kernel]
    exponents = jets.powers(dim, degree)
    factors = [random_tensor(random, shape, 0.2, 1) / (1 + sum(power)) for power in exponents]
    flat = np.reshape(factors, (len(factors), -1))

    def polynomial(points: Array, order: int) -> Jet:
        x = Jet.position(points, order)
        return x.like(np.tensordot(flat.T, stack([jets.monomial(x, power) for power in exponents]).terms, 1))

    turn = np.linalg.qr(random_tensor(random, (dim, dim), 0.1, 1))[0]
    axes = turn @ (np.diag(random_tensor(random, (dim,), 0.5, 0.7)) + random_tensor(random, (dim, dim), 0, 0.1))
    sizes = np.array([random.randint(10, 12) for _ in range(dim)])
    origin = -axes @ (sizes - 1) / 2
    places = axes @ np.indices(tuple(sizes)).reshape(dim, -1) + origin[:, None]

    def at(points: Array) -> Array:
        return np.asarray(flat.T @ [np.prod(points ** np.array(power)[:, None], axis=0) for power in exponents])

    # Smoothing adds a multiple of the second derivative along each axis, which for a cubic is
    # the second difference, so the samples leave that much out.
    curvature = sum(at(places + step[:, None]) - 2 * at(places) + at(places - step[:, None]) for step in axes.T)
    image = Image((at(places) - moment / 2 * curvature).T.reshape(*sizes, -1), axes, origin)

    def series(points: Array, order: int) -> Jet:
        require(abs(image.to_index(points).T - (sizes - 1) / 2) < (sizes - 1) / 2 - 2.1)
        return polynomial(points, order).reshape(*shape)

    return image, series
