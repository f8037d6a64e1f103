"""Checking array arguments, with errors that name them, and listing a function's options."""

from collections.abc import Callable
from inspect import Parameter, getdoc, signature
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._options import each_option

_Function = TypeVar("_Function", bound=Callable[..., Any])
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

# NumPy broadcasts up to 32, and a result may add one.
_MOST_AXES = 31


def floats(name: str, value: ArrayLike, ndim: int | None = None) -> Floats:
    """An aligned float64 array in any layout; a copy only where one is needed."""
    refuse_masked(name, value)
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufO" or value is None:
            raise TypeError
        converted: Floats = np.require(array, np.float64, "A")
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{name}: must be real numbers in a regular array") from None
    if ndim is not None and converted.ndim != ndim:
        raise ValueError(f"{name}: must have {ndim} axes, but has the shape {converted.shape}")
    if converted.ndim > _MOST_AXES:
        raise ValueError(f"{name}: has {converted.ndim} axes, above the limit of {_MOST_AXES}")
    # The extension copies vectors, and a broadcast one can be larger than memory.
    return np.ascontiguousarray(converted) if ndim == 1 else converted


def refuse_masked(name: str, value: object) -> None:
    """Converting a masked array would bring back the values that it hides."""
    if isinstance(value, np.ndarray) and hasattr(value, "mask") and np.ma.is_masked(value):
        raise ValueError(f"{name}: has masked values; fill them or leave them out")


def broadcast(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that the named shapes broadcast to."""
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = " and ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(f"{listed} do not broadcast together") from None


def takes(definition: type) -> Callable[[_Function], _Function]:
    """Spells out a function's `**options`, which `definition` has, in its signature and help."""

    def spell_out(function: _Function) -> _Function:
        own, lines = signature(function), ["", "Options:"]
        parameters = list(own.parameters.values())[:-1]
        for name, _, option in each_option(definition):
            parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=option.default))
            lines.append(f"    {name}: {option.meaning}")
        vars(function)["__signature__"] = own.replace(parameters=parameters)
        function.__doc__ = "\n".join([getdoc(function) or "", *lines])
        return function

    return spell_out
