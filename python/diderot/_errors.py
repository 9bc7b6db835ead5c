"""What the compiler and the runtime have to say, as exceptions and warnings."""

import inspect
import warnings


class Error(Exception):
    """Its text is the compiler's or the runtime's own message."""


class CompileError(Error):
    """The program is wrong, or cannot be built."""


class RunError(Error):
    """An input is missing or does not fit, or the run failed."""


class DiderotWarning(UserWarning):
    """A warning from the compiler or the runtime."""


def warn(text: str) -> None:
    """Warn, if there is any text, at the line that called into this package."""
    if not text:
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text.rstrip(), DiderotWarning, stacklevel=level)
