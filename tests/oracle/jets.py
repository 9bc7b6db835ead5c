"""Tensors of truncated Taylor series, at several points at once: the oracle's calculus."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Unsuitable(Exception):
    """A point lies so near a pole, a kink or an image's edge that rounding could explain an error."""


def require(holds: Any) -> None:
    if not np.all(holds):
        raise Unsuitable


@cache
def powers(dim: int, order: int) -> list[tuple[int, ...]]:
    """The monomials by degree, so that those of a lower order come first."""
    return sorted((p for p in itertools.product(range(order + 1), repeat=dim) if sum(p) <= order), key=sum)


@cache
def products(dim: int, order: int) -> tuple[Array, Array, Array]:
    """The pairs of monomials whose product is kept, and a matrix that adds each to its place."""
    terms = powers(dim, order)
    pairs = [(i, j) for i, a in enumerate(terms) for j, b in enumerate(terms) if sum(a) + sum(b) <= order]
    places = [terms.index(tuple(a + b for a, b in zip(terms[i], terms[j]))) for i, j in pairs]
    return np.array(pairs)[:, 0], np.array(pairs)[:, 1], np.eye(len(terms))[places]


@dataclass
class Jet:
    """Arithmetic is by component, and broadcasts as NumPy's does."""

    terms: Array  # the tensor's axes, then the points, then the monomials
    dim: int
    order: int

    @staticmethod
    def position(points: Array, order: int) -> Jet:
        """The identity, round points that are given as one row for each axis."""
        dim = len(points)
        terms = np.zeros((*points.shape, len(powers(dim, order))))
        terms[..., 0] = points
        for place, power in enumerate(powers(dim, order)):
            if sum(power) == 1:
                terms[power.index(1), :, place] = 1
        return Jet(terms, dim, order)

    @property
    def value(self) -> Array:
        return self.terms[..., 0]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.terms.shape[:-2])

    def like(self, terms: Array) -> Jet:
        return Jet(terms, self.dim, self.order)

    def constant(self, value: Any) -> Jet:
        """The last axis of `value`, if it has any, runs over the points."""
        terms = np.zeros((*np.shape(value)[:-1], *self.terms.shape[-2:]))
        terms[..., 0] = value
        return self.like(terms)

    def lift(self, other: Jet | float) -> Jet:
        return other if isinstance(other, Jet) else self.constant(other)

    def __getitem__(self, index: Any) -> Jet:
        return self.like(self.terms[index])

    def __neg__(self) -> Jet:
        return self.like(-self.terms)

    def __add__(self, other: Jet | float) -> Jet:
        return self.like(self.terms + self.lift(other).terms)

    def __sub__(self, other: Jet | float) -> Jet:
        return self + -other

    def __mul__(self, other: Jet | float) -> Jet:
        left, right, places = products(self.dim, self.order)
        return self.like((self.terms[..., left] * self.lift(other).terms[..., right]) @ places)

    def __truediv__(self, other: Jet) -> Jet:
        return self * power(other, -1)

    def reshape(self, *shape: int) -> Jet:
        return self.like(self.terms.reshape(*shape, *self.terms.shape[-2:]))

    def total(self) -> Jet:
        return self.like(self.reshape(-1).terms.sum(axis=0))

    def trace(self, axis: int) -> Jet:
        return self.like(np.trace(self.terms, axis1=axis, axis2=axis + 1))

    def transpose(self) -> Jet:
        return self.like(self.terms.swapaxes(0, 1))

    def partial(self, axis: int) -> Jet:
        raised = [(*p[:axis], p[axis] + 1, *p[axis + 1 :]) for p in powers(self.dim, self.order - 1)]
        places = [powers(self.dim, self.order).index(p) for p in raised]
        return Jet(self.terms[..., places] * [p[axis] for p in raised], self.dim, self.order - 1)

    def gradient(self) -> Jet:
        """The new axis is the last, even in one dimension."""
        return stack([self.partial(axis) for axis in range(self.dim)], axis=-3)

    def after(self, inner: Jet) -> Jet:
        """Substitute the vector `inner`, round whose values this series was taken."""
        step = inner - inner.constant(inner.value)
        terms = [monomial(step, p).terms * self.terms[..., i, None] for i, p in enumerate(powers(self.dim, self.order))]
        return inner.like(np.sum(terms, axis=0))


def stack(parts: Sequence[Jet], axis: int = 0) -> Jet:
    return parts[0].like(np.stack([part.terms for part in parts], axis))


def monomial(x: Jet, exponents: tuple[int, ...]) -> Jet:
    product = x.constant(1.0)
    for axis, exponent in enumerate(exponents):
        for _ in range(exponent):
            product = product * x[axis]
    return product


def integral(x: Jet, function: Callable[[Array], Array], slope: Callable[[Jet], Jet]) -> Jet:
    """A function of a scalar, known by its values and by its derivative."""
    terms = function(x.value)[:, None]
    if x.order > 0:
        slopes = slope(Jet.position(x.value[None], x.order - 1)[0]).terms
        terms = np.hstack([terms, slopes / np.arange(1, x.order + 1)])
    return Jet(terms, 1, x.order).after(x[None])


def power(x: Jet, n: float) -> Jet:
    if n >= 0 and n == int(n):
        return monomial(x[None], (int(n),))
    require((abs(x.value) if n == int(n) else x.value) > 0.1)
    return integral(x, lambda v: v**n, lambda t: power(t, n - 1) * n)


def exp(x: Jet) -> Jet:
    require(x.value < 4)
    return integral(x, np.exp, exp)


def log(x: Jet) -> Jet:
    require(x.value > 0.1)
    return integral(x, np.log, lambda t: power(t, -1))


def sin(x: Jet) -> Jet:
    return integral(x, np.sin, cos)


def cos(x: Jet) -> Jet:
    return integral(x, np.cos, lambda t: -sin(t))


def asin(x: Jet) -> Jet:
    require(abs(x.value) < 0.9)
    return integral(x, np.arcsin, lambda t: power(-t * t + 1, -0.5))


def atan(x: Jet) -> Jet:
    return integral(x, np.arctan, lambda t: power(t * t + 1, -1))


def erf(x: Jet) -> Jet:
    return integral(x, np.vectorize(math.erf), lambda t: exp(-t * t) * (2 / math.sqrt(math.pi)))


def atan2(y: Jet, x: Jet) -> Jet:
    angle = atan(y / x)
    require(abs(y.value) > 0.01)
    return angle + angle.constant(np.arctan2(y.value, x.value) - angle.value)


def floor(x: Jet) -> Jet:
    require(abs(x.value - np.round(x.value)) > 0.01)
    return x.constant(np.floor(x.value))


def if_negative(test: Jet, then: Jet, otherwise: Jet) -> Jet:
    require(abs(test.value) > 0.01)
    return then.like(np.where(test.value[..., None] < 0, then.terms, otherwise.terms))


def norm(x: Jet) -> Jet:
    return power((x * x).total(), 0.5) if x.shape else if_negative(x, -x, x)


def outer(a: Jet, b: Jet) -> Jet:
    return a.reshape(*a.shape, *[1] * len(b.shape)) * b


def dot(a: Jet, b: Jet) -> Jet:
    return outer(a, b).trace(len(a.shape) - 1)


def double_dot(a: Jet, b: Jet) -> Jet:
    return dot(a.reshape(*a.shape[:-2], -1), b.reshape(-1, *b.shape[2:]))


def axial(m: Jet) -> Jet:
    """What a cross product is to an outer product."""
    twist = m - m.transpose()
    return twist[0, 1] if m.shape == (2, 2) else stack([twist[1, 2], twist[2, 0], twist[0, 1]])


def adjugate(m: Jet) -> Jet:
    if m.shape == (2, 2):
        return stack([m[1, 1], -m[0, 1], -m[1, 0], m[0, 0]]).reshape(2, 2)
    return stack([axial(outer(m[(i + 1) % 3], m[(i + 2) % 3])) for i in range(3)], axis=1)


def determinant(m: Jet) -> Jet:
    return dot(m[0], adjugate(m)[:, 0])


def eigen(m: Jet, k: int) -> tuple[Jet, Jet]:
    """The k-th largest eigenvalue, and its eigenvector's outer product with itself."""
    values = np.linalg.eigvalsh(np.moveaxis(m.value, -1, 0))[:, ::-1]
    require(np.diff(values) < -0.35)
    root, identity = m.constant(values[:, k]), m.constant(np.eye(m.shape[0])[..., None])
    for _ in range(m.order):  # Newton's method on the characteristic polynomial
        root = root + determinant(m - identity * root) / adjugate(m - identity * root).trace(0)
    direction = adjugate(m - identity * root)
    return root, direction / direction.trace(0)
