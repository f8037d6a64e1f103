"""Checking and converting arguments, with errors that name them."""

import numbers
import operator
import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Path: TypeAlias = str | os.PathLike[str]


def floats(name: str, value: ArrayLike, ndim: int | None = None) -> Floats:
    """An aligned float64 array in any layout; a copy only where one is needed."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufO" or value is None:
            raise TypeError
        converted: Floats = np.require(array, np.float64, "A")
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name}: must be real numbers in a regular array") from None
    if ndim is not None and converted.ndim != ndim:
        raise ValueError(f"{name}: must have {ndim} axes, but has the shape {converted.shape}")
    return converted


def integer(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    """A whole number in a range."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or np.ndim(value):
        raise TypeError(f"{name}: must be a whole number, but got {value!r}")
    number = operator.index(value)
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise ValueError(f"{name}: must be {bound}, but got {number}")
    return number


def real(name: str, value: Any) -> float:
    """A number. Its range is the crate's to check."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}: must be a number, but got {value!r}")
    return float(floats(name, value))  # type: ignore[arg-type]


def text(name: str, value: Any) -> str:
    """A string."""
    if not isinstance(value, str):
        raise TypeError(f"{name}: must be a string, but got {value!r}")
    return value


def broadcast(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that the named shapes broadcast to."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = " and ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(f"{listed} do not broadcast together") from None
