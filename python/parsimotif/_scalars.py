"""Checking single-valued arguments, with errors that name them. This needs no NumPy."""

import math
import numbers
import operator
import os
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Path: TypeAlias = str | os.PathLike[str]

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 80


def shown(value: object) -> str:
    """A value as a message quotes it: short, and on one line."""
    if isinstance(value, int) and abs(value) > 10**40:
        return "a huge number"
    return " ".join(_SHORT.repr(value).split("\n"))


def counted(number: int, noun: str) -> str:
    """A number and its noun, such as "2 letters"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def integer(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    """A whole number in a range."""
    try:
        number = operator.index(None if isinstance(value, bool) else value)  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"{name}: must be a whole number, but got {shown(value)}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise ValueError(f"{name}: must be {bound}, but got {shown(number)}")
    return number


def real(name: str, value: Any) -> float:
    """A number. Its range is the crate's to check."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name}: must be a number, but got {shown(value)}")
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def text(name: str, value: Any) -> str:
    """A string."""
    if not isinstance(value, str):
        raise TypeError(f"{name}: must be a string, but got {shown(value)}")
    if not value.isascii():
        with unicode_only(name):
            value.encode()
    return value


def texts(name: str, values: Any) -> list[str]:
    """Strings in an order. One string would pass for its letters, so it is refused."""
    if isinstance(values, str | bytes | set | frozenset) or not is_iterable(values):
        raise TypeError(f"{name}: must be a list of strings, but got {shown(values)}")
    return [text(name, value) for value in values]


def is_iterable(value: object) -> bool:
    """Whether it has items. An array of no axes only claims to, and a table gives its labels."""
    is_table = type(value).__name__ == "DataFrame"
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) != 0 and not is_table


def checked_path(name: str, value: Any) -> str:
    """A file's path."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name}: must be a string or a path, but got {shown(value)}")
    path = os.fsdecode(value)
    try:
        is_valid = b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        is_valid = False
    if not (path and is_valid):
        raise ValueError(f"{name}: {shown(path)} cannot be the name of a file")
    return path


def flag(name: str, value: Any) -> bool:
    """True or False. A string such as "no" would pass for True, so it is refused."""
    if getattr(value, "ndim", 0) or value not in (True, False):
        raise TypeError(f"{name}: must be True or False, but got {shown(value)}")
    return bool(value)


def raises_errors(errors: Any) -> bool:
    """Whether the argument `errors` is "raise", and not "return"."""
    if text("errors", errors) not in ("raise", "return"):
        raise ValueError(f'errors: {shown(errors)} is not "raise" or "return"')
    return bool(errors == "raise")


@contextmanager
def renamed(inner: str, outer: str) -> Iterator[None]:
    """Makes errors about an inner call's argument name the one that the caller gave."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if str(error).startswith(f"{inner}: "):
            error.args = (outer + str(error).removeprefix(inner),)
        raise


@contextmanager
def unicode_only(name: str) -> Iterator[None]:
    """Names the argument if a string cannot be encoded, as one with half a surrogate pair."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise ValueError(f"{name}: {error.object[error.start]!r} is no character") from None
