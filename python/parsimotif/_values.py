"""What input and result objects have in common."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

_T = TypeVar("_T")


class Value:
    """Equal to an object of the same type whose pickle would hold the same."""

    def __eq__(self, other: object) -> bool:
        return _same(self, other) if type(other) is type(self) else NotImplemented


class cached_property(Generic[_T]):
    """As in `functools`, less the lock that Python 3.11 holds: a fork could inherit it held."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        value: _T = vars(instance).setdefault(self._compute.__name__, self._compute(instance))
        return value


def _same(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_same(first[k], second[k]) for k in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    if type(first).__module__.startswith(f"{__package__}."):
        return _same(first.__reduce_ex__(4)[1:], second.__reduce_ex__(4)[1:])
    return bool(first == second)
