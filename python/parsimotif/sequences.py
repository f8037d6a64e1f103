"""Sequences from files, strings, Biopython records and arrays."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Integers, refuse_masked
from ._biopython import is_biopython, record_name
from ._job import Job
from ._scalars import Path, checked_path, integer, is_iterable, shown, text, texts, unicode_only
from ._values import Value, stored

SequenceSource: TypeAlias = "Sequences | Path | Iterable[Any] | NDArray[Any]"

_LONGEST_WORD = 20
_LONGEST_PATH = 32_767
_FILE_NAME = re.compile(r"\w\.(fa|fasta|fq|fastq|fna|faa|txt|bed|gz)\Z")
_ONLY_LETTERS = re.compile(r"[A-Za-z*\s]*")


class Sequences(Value):
    """Sequences that are encoded once, to be used many times.

    Args:
        source: One of
            - the path of a FASTA or FASTQ file, plain or gzipped;
            - strings or Biopython records, or a mapping from names to them;
            - one string of letters, unless a file has that name. Up to 20 letters must be upper
              case or nucleotides;
            - an integer array of codes, of shape (sequences, length). A letter's code is its
              index in the alphabet, and the next code stands for an ambiguous letter;
            - a one-hot array of shape (sequences, length, letters) or (sequences, letters, length).
              A position of zeros, or of equal shares, is ambiguous.
        alphabet: "dna", "rna", "protein" or the letters of another alphabet. By default it is
            detected; codes are DNA.
        names: A name for each sequence, in place of their own. Unnamed ones are seq1, seq2, ...

    >>> sequences = Sequences(["ACGT", "ggNc"])
    >>> sequences.alphabet, sequences[1], sequences.names
    ('dna', 'GGNC', ['seq1', 'seq2'])
    """

    def __init__(
        self,
        source: SequenceSource,
        alphabet: str | None = None,
        *,
        names: Iterable[str] | None = None,
    ) -> None:
        if alphabet is not None:
            alphabet = _native.alphabet(text("alphabet", alphabet))[0]
        self._encoded: _native.Encoded = _encode(source, alphabet)
        if names is not None:
            state = self.__getstate__()
            self.__setstate__(state | {"names": texts("names", names)})

    @classmethod
    def _wrap(cls, encoded: _native.Encoded) -> Self:
        sequences = cls.__new__(cls)
        sequences._encoded = encoded
        return sequences

    @property
    def alphabet(self) -> str:
        """The alphabet's name, or its letters if it has none."""
        return self._encoded.alphabet()

    names = stored(_native.Encoded.names, "Each one's name. They need not be unique.", "_encoded")

    @property
    def lengths(self) -> Integers:
        """The length of each sequence."""
        return self._encoded.lengths()

    @property
    def letter_counts(self) -> Integers:
        """How often each letter occurs; the last entry counts the ambiguous letters."""
        return np.array(self._encoded.letter_counts(), dtype=np.int64)

    def __len__(self) -> int:
        return len(self._encoded)

    def __getitem__(self, index: int) -> str:
        return self._encoded.text(range(len(self))[integer("index", index, -(2**63))])

    def __iter__(self) -> Iterator[str]:
        return map(self._encoded.text, range(len(self)))

    def __repr__(self) -> str:
        return f"<Sequences: {len(self):,} of {self.alphabet}, {self.lengths.sum():,} letters>"

    def __getstate__(self) -> dict[str, Any]:
        encoded = self._encoded
        return {
            "codes": encoded.codes(),
            "lengths": encoded.lengths(),
            "names": encoded.names(),
            "alphabet": encoded.alphabet(),
            "lower_case": encoded.lower_case(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._encoded = _native.Encoded.from_codes(**state)


def as_sequences(source: SequenceSource, alphabet: str | None = None) -> Sequences:
    """`source` itself if it will do, so that a `Peaks` stays one."""
    if isinstance(source, Sequences) and (
        alphabet is None or text("alphabet", alphabet) == source.alphabet
    ):
        return source
    return Sequences(source, alphabet)


def is_path(source: object, alphabet: str | None = None) -> bool:
    """Whether `source` names a file, and is not itself a sequence."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    if len(source) > _LONGEST_PATH and source[0].isalpha():
        return False
    is_custom = alphabet is not None and set(source.upper()) <= {*alphabet, "N", "X"}
    return os.path.exists(source) or not (is_custom or _spells_sequence(source))


def _spells_sequence(word: str) -> bool:
    """A short word such as "peaks" spells a protein too, but is a file that is missing."""
    if not _ONLY_LETTERS.fullmatch(word):
        return False
    bases = sum(map(word.upper().count, "ACGTUN"))
    return word.isupper() or len(word) > _LONGEST_WORD or bases >= 0.8 * len(word)


def _encode(source: Any, alphabet: str | None) -> _native.Encoded:
    if isinstance(source, Sequences):
        return _with_alphabet(source, alphabet)
    if is_path(source, alphabet):
        return _native.Encoded.read(fasta_path("sequences", source), alphabet, Job(1))
    refuse_masked("sequences", source)
    if hasattr(source, "__array__") and np.asarray(source).dtype.kind in "biuf":
        return _from_array(np.asarray(source), alphabet)
    with unicode_only("sequences"):
        if isinstance(source, list):
            _refuse_file_name(source)
            # Most lists hold only strings, and testing that first takes as long as encoding them.
            with suppress(TypeError):
                return _native.Encoded.from_texts(source, None, alphabet, Job(1))
        return _native.Encoded.from_texts(*named_texts(source), alphabet, Job(1))


def fasta_path(name: str, source: object) -> str:
    """The path of a file of sequences."""
    if isinstance(source, str) and source.lstrip().startswith(">") and "\n" in source:
        raise ValueError(f"{name}: got the text of a FASTA file; pass its path")
    return checked_path(name, source)


def named_texts(source: Any) -> tuple[list[str], list[str] | None]:
    """The letters of one or many strings or records, and their names if they have any."""
    if isinstance(source, Sequences):
        return list(source), source.names
    if isinstance(source, str | bytes) or is_biopython(source):
        source = [source]
    if type(source).__name__ == "DataFrame":
        raise TypeError("sequences: got a table; pass the column that holds them")
    if not is_iterable(source):
        raise TypeError(f"sequences: expected a path, strings or an array, not {shown(source)}")
    names = texts("sequences", map(str, source)) if isinstance(source, Mapping) else None
    items = list(source.values() if isinstance(source, Mapping) else source)
    if not set(map(type, items)) <= {str}:
        if names is None and any(hasattr(item, "id") for item in items):
            names = [record_name(item) for item in items]
        items = [_letters_of(item, index) for index, item in enumerate(items)]
    _refuse_file_name(items)
    return items, names


def _refuse_file_name(items: list[Any]) -> None:
    """A dot is a gap, so the name of a file would pass for a peptide."""
    if items and isinstance(items[0], str) and _FILE_NAME.search(items[0][-10:]):
        raise ValueError(f"sequences: item 0 is a file's name, {shown(items[0])}; pass one path")


def _with_alphabet(sequences: Sequences, alphabet: str | None) -> _native.Encoded:
    if alphabet in (None, sequences.alphabet):
        return sequences._encoded
    if {alphabet, sequences.alphabet} != {"dna", "rna"}:
        raise ValueError(f"sequences: they are {sequences.alphabet}, not {alphabet}")
    state = Sequences.__getstate__(sequences)
    state["alphabet"] = alphabet
    return _native.Encoded.from_codes(**state)


def _letters_of(item: object, index: int) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    if isinstance(item, str) or is_biopython(item):
        return str(getattr(item, "seq", item))
    raise TypeError(f"sequences: item {index} is no string or Biopython record: {shown(item)}")


def _from_array(array: NDArray[Any], alphabet: str | None) -> _native.Encoded:
    if alphabet is None:
        is_protein = array.ndim == 3 and 20 in array.shape[1:] and 4 not in array.shape[1:]
        alphabet = "protein" if is_protein else "dna"
    size = len(_native.alphabet(alphabet)[1])
    if array.ndim == 3:
        array = _one_hot_codes(array, size)
    elif array.ndim not in (1, 2) or array.dtype.kind not in "iu":
        raise ValueError(
            "sequences: an array holds integer codes (sequences, length) or one-hots "
            f"(sequences, length, letters), but got {array.dtype} of shape {array.shape}"
        )
    elif array.ndim == 2 and size in array.shape and _is_one_hot(array, size):
        raise ValueError(
            f"sequences: an array of shape {array.shape} that looks like one one-hot sequence is "
            "ambiguous; add a first axis to it"
        )
    if array.size and not 0 <= array.min() <= array.max() <= size:
        bad = array.min() if array.min() < 0 else array.max()
        raise ValueError(f"sequences: {bad} is no code of {alphabet}, whose codes are 0 to {size}")
    rows = np.atleast_2d(array)
    lengths = np.full(len(rows), rows.shape[1], dtype=np.int64)
    codes = rows.astype(np.uint8, copy=False).ravel()
    return _native.Encoded.from_codes(codes, lengths, None, alphabet, b"")


def _is_one_hot(matrix: NDArray[Any], size: int) -> bool:
    axis = 1 if matrix.shape[1] == size else 0
    return matrix.size > size**2 and matrix.min() == 0 and bool((matrix.sum(axis) == 1).all())


def _one_hot_codes(array: NDArray[Any], size: int) -> NDArray[np.uint8]:
    if size not in array.shape[1:]:
        raise ValueError(f"sequences: one-hots need an axis of {size} letters, not {array.shape}")
    planes = np.moveaxis(array, 2 if array.shape[2] == size else 1, 0)
    codes = np.full(planes.shape[1:], size, dtype=np.uint8)
    ones, zeros, equal = np.zeros_like(codes), np.zeros_like(codes), np.ones(codes.shape, bool)
    for code, plane in enumerate(planes):
        is_one = plane == 1
        codes -= is_one * np.uint8(size - code)
        ones += is_one
        zeros += plane == 0
        equal &= plane == planes[0]
    valid = ((ones == 1) & (zeros == size - 1)) | (equal & (ones == 0) & (planes[0] >= 0))
    if not valid.all():
        sequence, position = np.argwhere(~valid)[0]
        values = planes[:, sequence, position]
        raise ValueError(
            f"sequences: item {sequence}, position {position} is not one-hot: {values}"
        )
    return codes
