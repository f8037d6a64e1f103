"""Description lengths of multinomial data, in bits.

Arguments broadcast as NumPy's do. Counts and frequencies have their letters on the last axis.
A single input gives a single number.

>>> from parsimotif import mdl
>>> mdl.model_length([1, 10], 4).round(3)
array([2.   , 5.246])
>>> float(mdl.data_length([2, 2, 0, 0]))
4.0
"""

import math
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Floats, broadcast, floats
from ._job import Job
from ._scalars import text

Method: TypeAlias = Literal["exact", "asymptotic", "stirling"]


def model_length(
    n: ArrayLike, letters: ArrayLike, method: Method = "exact", *, threads: int | None = None
) -> Floats:
    """The length of a multinomial model of `n` observations of `letters` letters.

    `n` may be fractional. "exact" is log2 of the maximised likelihood summed over all sequences
    of length n. "asymptotic" and "stirling" approximate it, and are negative for small n.
    """
    n, letters = floats("n", n), floats("letters", letters)
    whole = (letters >= 1) & (letters < 2**63) & (letters == np.floor(letters))
    if not whole.all():
        raise ValueError(f"letters: must be a whole number from 1, but got {letters[~whole][0]}")
    shape = broadcast(n=n.shape, letters=letters.shape)
    flat_n = np.broadcast_to(n, shape).reshape(-1)
    flat_letters = np.broadcast_to(letters.astype(np.uint64), shape).reshape(-1)
    most = int(letters.max(initial=1))
    lengths = _native.model_length(flat_n, flat_letters, most, text("method", method), Job(threads))
    return lengths.reshape(shape)[()]


def data_length(
    counts: ArrayLike, frequencies: ArrayLike | None = None, *, threads: int | None = None
) -> Floats:
    """-Σ counts · log2(frequencies). With no `frequencies`, the observed ones are used."""
    if frequencies is None:
        shape, (rows,) = _rows(counts=counts)
        return _native.data_length(rows, None, Job(threads)).reshape(shape)[()]
    shape, (rows, given) = _rows(counts=counts, frequencies=frequencies)
    return _native.data_length(rows, given, Job(threads)).reshape(shape)[()]


def description_length(
    counts: ArrayLike, method: Method = "exact", *, threads: int | None = None
) -> Floats:
    """The model's length plus the data's."""
    shape, (rows,) = _rows(counts=counts)
    return _native.description_length(rows, text("method", method), Job(threads)).reshape(shape)[()]


def entropy(f: ArrayLike, *, threads: int | None = None) -> Floats:
    """-Σ f · log2(f)."""
    shape, (rows,) = _rows(f=f)
    return _native.entropy(rows, Job(threads)).reshape(shape)[()]


def relative_entropy(f: ArrayLike, q: ArrayLike, *, threads: int | None = None) -> Floats:
    """Σ f · log2(f/q). It is infinite where `q` is 0 and `f` is not."""
    shape, (f_rows, q_rows) = _rows(f=f, q=q)
    return _native.relative_entropy(f_rows, q_rows, Job(threads)).reshape(shape)[()]


def _rows(**arguments: ArrayLike) -> tuple[tuple[int, ...], list[Floats]]:
    """The result's shape, and each argument as a matrix with one row for each result."""
    arrays = {name: floats(name, value) for name, value in arguments.items()}
    for name, array in arrays.items():
        if array.ndim == 0 or array.shape[-1] == 0:
            raise ValueError(
                f"{name}: needs a last axis of letters, but has the shape {array.shape}"
            )
        if array.strides[-1] == 0:
            # The extension would copy such a row, and cannot raise if it is larger than memory.
            arrays[name] = array.copy()
    shape = broadcast(**{name: array.shape[:-1] for name, array in arrays.items()})
    return shape, [
        np.broadcast_to(array, (*shape, array.shape[-1])).reshape(math.prod(shape), array.shape[-1])
        for array in arrays.values()
    ]
