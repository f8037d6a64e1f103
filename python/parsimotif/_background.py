"""Letter frequencies from arrays, mappings, files and sequences."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import floats
from ._job import Job
from ._scalars import checked_path, is_iterable, renamed, shown
from .sequences import Sequences, SequenceSource, as_sequences, is_path

BackgroundSource: TypeAlias = "ArrayLike | Mapping[str, float] | SequenceSource | None"


@renamed("sequences", "background")
def as_frequencies(source: Any, alphabet: str) -> list[float] | None:
    """The frequencies of a `BackgroundSource`, in the order of the alphabet's letters."""
    if source is None:
        return None
    if is_path(source, alphabet):
        return _native.read_background(checked_path("background", source), alphabet, Job(1))
    if isinstance(source, Mapping) and all(isinstance(value, Real) for value in source.values()):
        source = _in_letter_order(source, alphabet)
    elif hasattr(source, "__next__"):
        source = list(source)
    if not is_iterable(source) or not _holds_sequences(source):
        frequencies: list[float] = floats("background", source, ndim=1).tolist()
        return frequencies
    return _native.sequence_background(as_sequences(source, alphabet)._encoded)


def _holds_sequences(source: Iterable[Any]) -> bool:
    if isinstance(source, np.ndarray) and source.dtype.kind in "biuf":
        return source.ndim > 1
    return isinstance(source, Sequences | bytes) or not isinstance(next(iter(source), 0), Real)


def _in_letter_order(frequencies: Mapping[Any, Any], alphabet: str) -> list[Any]:
    letters = _native.alphabet(alphabet)[1]
    synonym = {"dna": {"U": "T"}, "rna": {"T": "U"}}.get(alphabet, {})
    keys = [synonym.get(str(key).upper(), str(key).upper()) for key in frequencies]
    if sorted(keys) != sorted(letters):
        raise ValueError(
            f"background: must have the keys {letters}, but has {shown(list(frequencies))}"
        )
    by_letter = dict(zip(keys, frequencies.values(), strict=True))
    return [by_letter[letter] for letter in letters]
