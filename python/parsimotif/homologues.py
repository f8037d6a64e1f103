"""The result of a protein search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Floats, Integers
from ._scalars import Path, checked_path, counted
from ._table import Table, preview
from ._values import Value
from .alignment import Alignment
from .profile import Profile

_TEXTS = ("name", "query_aligned", "target_aligned")
_RANGES = ("query_start", "query_end", "target_start", "target_end")


@dataclass(eq=False, repr=False, kw_only=True)
class SearchHits(Table):
    """Hits as NumPy columns, best first. A target with several domains has a row for each.

    Index it with a mask, a slice or indices to keep some hits.

    Attributes:
        target: The index of each hit's sequence in the database.
        name: Its name.
        evalue: The number of hits this good that a database of unrelated sequences would give.
        bits: The bits that the profile saves on the target, less those that biased composition
            or short repeats would save.
        query_start: The first aligned residue of the query, from 0.
        query_end: The position after the last.
        target_start: The first aligned residue of the target, from 0.
        target_end: The position after the last.
        identity: The share of the alignment's columns that have the same letter twice.
        query_aligned: The query's side of the alignment, with "-" for gaps.
        target_aligned: The target's side.
    """

    _COLUMNS = ("target", "name", "evalue", "bits", *_RANGES, "identity", *_TEXTS[1:])

    target: Integers
    name: NDArray[np.object_]
    evalue: Floats
    bits: Floats
    query_start: Integers
    query_end: Integers
    target_start: Integers
    target_end: Integers
    identity: Floats
    query_aligned: NDArray[np.object_]
    target_aligned: NDArray[np.object_]

    def __repr__(self) -> str:
        def cells(row: int) -> list[str]:
            numbers = [f"{self.evalue[row]:.2g}", f"{self.bits[row]:.1f}"]
            return [self.name[row], *numbers, *(str(getattr(self, end)[row]) for end in _RANGES)]

        title = f"<SearchHits: {len(self):,}>"
        return preview(title, ("name", "evalue", "bits", *_RANGES), cells, len(self))


class SearchResult(Value):
    """What `search` found for one query.

    Attributes:
        name: The query's name.
        hits: The hits of the last round.
        alignment: The query's rows, and then those of the last round's hits that were included.
        profile: The profile of that alignment, which one more round would search with. A query
            without homologues has BLOSUM62's scores.
        rounds: The number of rounds that were run.
        converged: Whether the last round included no new target, or left the profile as it was.
    """

    def __init__(
        self,
        *,
        name: str,
        hits: dict[str, Any],
        alignment: _native.AlignedRows,
        profile: _native.Pssm,
        rounds: int,
        converged: bool,
        table: bytes,
    ) -> None:
        self.name, self.rounds, self.converged, self._table = name, rounds, converged, table
        self.hits = SearchHits(**hits | {key: np.array(hits[key], object) for key in _TEXTS})
        self.alignment, self.profile = Alignment._wrap(alignment), Profile(profile)

    def to_text(self) -> str:
        """The hits in BLAST's twelve tab-separated columns, with no header."""
        return self._table.decode()

    def write(self, path: Path) -> None:
        """Writes `to_text()`, whole or not at all. "-" is standard output."""
        _native.write_files([(checked_path("path", path), self._table)])

    def __repr__(self) -> str:
        rounds = counted(self.rounds, "round") + ", converged" * self.converged
        return f"<SearchResult {self.name!r}: {counted(len(self.hits), 'hit')} after {rounds}>"
