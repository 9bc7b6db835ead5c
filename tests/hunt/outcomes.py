"""What a run did, and whether another may do otherwise."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from .cases import Case, Leeway

TOLERANCE = 1e-7


@dataclass
class Outcome:
    status: int
    errors: list[str]  # warnings are left out, since an optimisation may remove one
    words: list[str]  # what was printed, less its numbers
    numbers: dict[str, np.ndarray]  # of each output, and those that were printed

    def values(self) -> np.ndarray:
        return np.concatenate([array.ravel("F") for array in self.numbers.values()])

    def is_sound(self) -> bool:
        """Whether the program ran to its end, or to one of the errors that it may meet."""
        expected = re.compile("no stable strands|by zero|out of range")
        return self.status == 0 or (self.status == 1 and any(map(expected.search, self.errors)))


def equal(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    return (got == want) | (np.isnan(got) & np.isnan(want))


def identical(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    return equal(got, want) & ((np.signbit(got) == np.signbit(want)) | np.isnan(want))


def close(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    """Relative above 1, absolute below."""
    return equal(got, want) | (np.isfinite(want) & (abs(got - want) <= TOLERANCE * np.maximum(1, abs(want))))


def allowed(leeway: Leeway, before: Outcome, got: np.ndarray, want: np.ndarray) -> np.ndarray:
    """A sample that is not finite must spoil each probe that it counts in, though as NaN or as an infinity.

    Where it may be left out, the result is the one from `before` it was put there: so its weight was 0.
    """
    spoiled = ~np.isfinite(got)
    agrees = (abs(got - want) <= leeway.error) | (spoiled & ~np.isfinite(want)) | np.isinf(leeway.error)
    return agrees | (leeway.borderline & (spoiled | (abs(got - before.values()) <= leeway.error)))


def mismatch(passed: np.ndarray, got: np.ndarray, want: np.ndarray) -> str | None:
    if passed.all():
        return None
    place = passed.argmin()
    return f"number {place} is {got[place]}, not {want[place]}"


def difference(got: Outcome, want: Outcome, agree: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> str | None:
    if (got.status, got.errors) != (want.status, want.errors):
        return f"status {got.status} {got.errors}, not {want.status} {want.errors}"
    if got.words != want.words:
        return "printed other text"
    for name in sorted(got.numbers.keys() | want.numbers.keys()):
        x, y = got.numbers.get(name), want.numbers.get(name)
        if x is None or y is None or x.shape != y.shape:
            return f"{name} has another size, or is missing"
        x, y = x.ravel("F"), y.ravel("F")
        if what := mismatch(agree(x, y), x, y):
            return f"{name} differs: {what}"
    return None


@np.errstate(invalid="ignore")
def first_difference(got: list[Outcome], want: list[Outcome], case: Case, compiled: bool) -> str | None:
    """Its first word says what differs.

    Only compiled code must keep its bits from trial to trial: the interpreter does not round a sample to a float.
    """
    for number, (now, trial) in enumerate(zip(got, case.trials)):
        leeway, agree = trial.leeway, identical if case.exact else close
        if leeway:
            earlier = got[number - 1] if leeway.kept is not None else now
            agree = partial(allowed, leeway, earlier)
        what = difference(now, want[number], agree)
        if not what and compiled and leeway and leeway.kept is not None:
            what = mismatch(equal(now.values(), earlier.values()) | ~leeway.kept, now.values(), earlier.values())
            what = what and f"unsteady, against the trial before: {what}"
        if what:
            return f"{what}, in trial {number}"
    return None
