"""What a generator gives: a program, the data to run it on, and how far results may differ."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from .images import Image
from .tree import Node


@dataclass
class Leeway:
    """What docs/rounding.md allows each number of a program's one output."""

    error: np.ndarray  # infinite where rounding may decide a test, or the result is unspecified
    borderline: np.ndarray  # it lies on a sample, where one that is not finite may or may not count
    kept: np.ndarray | None  # in a variation on the trial before: nothing that it depends on has changed


@dataclass
class Trial:
    """One run. A build costs a hundred of them, so a program may have several."""

    arguments: list[str] = field(default_factory=list)
    images: dict[str, Image] = field(default_factory=dict)  # by the name of the input
    leeway: Leeway | None = None


@dataclass
class Case:
    program: Node
    flags: tuple[str, ...]
    trials: list[Trial]
    exact: bool = False  # every bit of its result is defined, or at least for one kind of build if it probes
    probes: bool = False
    module: Node | None = None  # a part of the program that it imports, as `parts`
