"""Checking single-valued arguments, with errors that name them. This needs no NumPy."""

import math
import numbers
import operator
import os
from typing import Any, TypeAlias

Path: TypeAlias = str | os.PathLike[str]


def integer(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    """A whole number in a range."""
    try:
        number = operator.index(None if isinstance(value, bool) else value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name}: must be a whole number, but got {value!r}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise ValueError(f"{name}: must be {bound}, but got {number}")
    return number


def real(name: str, value: Any) -> float:
    """A number. Its range is the crate's to check."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}: must be a number, but got {value!r}")
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def text(name: str, value: Any) -> str:
    """A string."""
    if not isinstance(value, str):
        raise TypeError(f"{name}: must be a string, but got {value!r}")
    return value


def flag(name: str, value: Any) -> bool:
    """True or False. A string such as "no" would pass for True, so it is refused."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise TypeError(f"{name}: must be True or False, but got {value!r}")
    return bool(value)
