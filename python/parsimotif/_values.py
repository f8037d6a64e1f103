"""What input and result objects have in common."""

from collections.abc import Callable
from typing import Any, Generic, Never, TypeVar

import numpy as np

_T = TypeVar("_T")


class Value:
    """Equal to an object of the same type whose pickle would hold the same."""

    def __eq__(self, other: object) -> bool:
        return _same(self, other) if type(other) is type(self) else NotImplemented


class stored(Generic[_T]):
    """A read-only attribute that is fetched, once, from the extension's object behind a value.

    `functools.cached_property` holds a lock in Python 3.11, which a fork could inherit held.
    """

    def __init__(self, fetch: Callable[[Any], _T], doc: str, store: str = "_store") -> None:
        self._method, self._store, self.__doc__ = fetch.__name__, store, doc

    def __get__(self, instance: object, owner: type | None = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        known: dict[str, _T] = vars(instance)
        if (name := f"_{self._method}") not in known:
            known[name] = value = getattr(getattr(instance, self._store), self._method)()
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        return known[name]

    def __set__(self, instance: object, value: Never) -> None:
        raise AttributeError("the attribute is read-only")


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
