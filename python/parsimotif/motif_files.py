"""Reading and writing motif files."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _native
from ._biopython import is_biopython_motif
from ._job import Job
from ._scalars import Path, checked_path, is_iterable, renamed, shown, text
from .motif import Motif, as_motif
from .sequences import is_path

MotifSource: TypeAlias = Motif | Path | Iterable[Any]
"""A path, a motif, a Biopython motif or anything with `to_motif()`; or any number of them."""

FORMATS = ("meme", "jaspar", "transfac", "homer")


def read_motifs(path: Path) -> list[Motif]:
    """Reads every motif of a file, in order, repeated ids included.

    The format is told by the content: MEME (minimal, or the text of MEME, STREME or DREME), JASPAR,
    TRANSFAC, HOMER, or bare matrices of counts or probabilities. The file may be gzipped, and "-"
    is standard input.

    Raises:
        FormatError: The file is none of these, or is damaged. The message names the line.
    """
    return list(map(Motif._wrap, _native.read_motifs(checked_path("path", path), Job(1))))


def write_motifs(
    motifs: MotifSource, path: Path, format: str = "meme", *, alphabet: str | None = None
) -> None:
    """Writes motifs to a file, which appears whole or not at all.

    Args:
        motifs: One motif or any number, all of one alphabet.
        path: The file, or "-" for standard output.
        format: "meme" (minimal), "jaspar", "transfac" or "homer".
        alphabet: The file's alphabet, for a list that may be empty, or to write DNA as RNA or the
            reverse. By default it is the motifs' own.
    """
    content = format_motifs(motifs, format, alphabet=alphabet).encode()
    _native.write_files([(checked_path("path", path), content)])


def format_motifs(motifs: MotifSource, format: str = "meme", *, alphabet: str | None = None) -> str:
    """The text that `write_motifs` writes.

    >>> print(format_motifs(Motif.from_sites(["AC", "AG"], id="pair"), "jaspar"), end="")
    >pair
    A [ 2 0 ]
    C [ 0 1 ]
    G [ 0 1 ]
    T [ 0 0 ]
    """
    alphabet = None if alphabet is None else text("alphabet", alphabet)
    motifs = as_motifs(motifs)
    # Only a discovered motif knows its strands.
    both_strands = not motifs or any(getattr(motif, "both_strands", True) for motif in motifs)
    return _native.format_motifs(motifs, text("format", format), alphabet, both_strands)


def as_motifs(source: Any, name: str = "motifs") -> list[Motif]:
    """The motifs of a `MotifSource`. Errors call the argument `name`."""
    motifs = _motifs_of(source, name)
    if motifs is not None:
        return motifs
    if not is_iterable(source) or isinstance(source, bytes):
        raise TypeError(f"{name}: expected a path, a motif or several, but got {shown(source)}")
    items: list[Any] = list(source.values() if isinstance(source, Mapping) else source)
    if set(map(type, items)) == {Motif}:
        return items
    motifs = []
    for index, item in enumerate(items):
        found = _motifs_of(item, name)
        if found is None:
            kind = type(item).__name__
            raise TypeError(f"{name}: item {index} is not a motif but of the type {kind}")
        motifs += found
    return motifs


def as_starting_motif(start: Any, alphabet: str) -> Motif:
    """The one motif of a word, a matrix or a file. Errors call the argument `start`."""
    if isinstance(start, str) and not is_path(start, alphabet):
        with renamed("sites", "start"), renamed("sequences", "start"):
            return Motif.from_sites([start], alphabet)
    if not isinstance(start, str | os.PathLike):
        return as_motif("start", start, alphabet)
    motifs = as_motifs(start, "start")
    if len(motifs) != 1:
        raise ValueError(f"start: {start} must hold one motif, but holds {len(motifs)}")
    return motifs[0]


def _motifs_of(item: object, name: str) -> list[Motif] | None:
    if isinstance(item, Motif):
        return [item]
    if isinstance(item, str | os.PathLike):
        return read_motifs(checked_path(name, item))
    if is_biopython_motif(item):
        return [Motif.from_biopython(item)]
    return [item.to_motif()] if hasattr(item, "to_motif") else None
