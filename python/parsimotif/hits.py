"""The result of a scan."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Floats, Integers
from ._job import Job
from ._scalars import is_iterable, shown
from ._table import Table, preview
from .motif import Motif
from .sequences import Sequences

_SETTINGS = ("motif_ids", "motif_names", "background", "strands", "thresholds")


@dataclass(eq=False, repr=False, kw_only=True)
class Hits(Table):
    """Hits as NumPy columns, ordered by sequence, start, motif and strand (forward first).

    Index it with a mask, a slice or indices to keep some hits, with their q-values as they are.
    `to_pandas` and `to_polars` add the columns `motif_id`, `motif_name` and `sequence_name`.

    Attributes:
        motif: The index of each hit's motif.
        sequence: The index of its sequence.
        start: Its first position, from 0, on the forward strand.
        end: The position after its last.
        strand: +1 or -1.
        score: The log-odds against the background, in bits.
        pvalue: The chance that a word from the background scores at least as much.
        qvalue: Benjamini and Hochberg's, per motif, over all its `tested_windows`. Unless a
            background was given, false hits are expected by the composition in `letter_counts`.
        motif_ids: The id of each motif, or else its name, or else motif1, motif2, ...
        motif_names: The name of each motif, or else its id.
        background: The letter frequencies that were used.
        strands: The number of strands that were scanned.
        thresholds: For each motif, the largest p-value of a hit.
        unreachable: The motifs that cannot reach the threshold: the p-value of their best word,
            by their index.
        letters: The number of letters in the sequences.
        ambiguous_letters: How many of them are ambiguous or masked.
        letter_counts: How often each of the others occurs, on all the strands that were scanned.
        tested_windows: For each motif, the windows that were tested. Each strand counts.
        skipped_windows: For each motif, the windows that held an ambiguous letter, likewise.
        skipped_records: For each motif, the sequences that are shorter than it.
    """

    _COLUMNS = ("motif", "sequence", "start", "end", "strand", "score", "pvalue", "qvalue")

    motif: Integers
    sequence: Integers
    start: Integers
    end: Integers
    strand: NDArray[np.int8]
    score: Floats
    pvalue: Floats
    qvalue: Floats
    motif_ids: list[str]
    motif_names: list[str]
    background: Floats
    strands: int
    thresholds: Floats
    unreachable: dict[int, float]
    letters: int
    ambiguous_letters: int
    letter_counts: Integers
    tested_windows: Integers
    skipped_windows: Integers
    skipped_records: Integers
    # Listing many names takes longer than scanning, so it may be left until they are asked for.
    _names: list[str] | Sequences
    # The motifs, the sequences' alphabet, the given background and the options, for `concatenate`.
    _scoring: tuple[list[Motif], str, list[float] | None, Mapping[str, object]]

    @property
    def sequence_names(self) -> list[str]:
        """The name of each sequence that was scanned; with `header_base`, of its chromosome."""
        if isinstance(self._names, Sequences):
            self._names = self._names.names
        return self._names

    @classmethod
    def concatenate(cls, parts: Iterable[Self], *, threads: int | None = None) -> Self:
        """Joins the hits of consecutive batches of sequences, scanned with the same arguments.

        The result equals that of one scan of all the sequences: they are numbered through, the
        counts are added, and the q-values are worked out anew.
        """
        if isinstance(parts, Hits) or not is_iterable(parts):
            raise TypeError(f"parts: must be a list of results of scan, not {shown(parts)}")
        parts = list(parts)
        if not all(isinstance(part, Hits) for part in parts):
            raise TypeError("parts: must be results of scan")
        if not parts:
            raise ValueError("parts: there must be at least one")
        first = parts[0]
        for name in _SETTINGS:
            if not all(np.array_equal(getattr(p, name), getattr(first, name)) for p in parts):
                raise ValueError(f"parts: they differ in their {name}, so are not of one scan")
        motifs, alphabet, background, options = first._scoring
        if any((part._scoring[2] is None) != (background is None) for part in parts):
            raise ValueError("parts: only some were given a background, so are not of one scan")
        from .scanning import Request

        request = Request(motifs, Sequences([], alphabet), background, options)
        joined = _native.concatenate_hits(parts, request, Job(threads))
        return replace(first, **joined, _names=[name for p in parts for name in p.sequence_names])

    def __post_init__(self) -> None:
        # The extension gives lists, since the command reads them too and has no NumPy.
        self.background, self.thresholds = np.array(self.background), np.array(self.thresholds)
        self.unreachable = dict(self.unreachable)
        for name in ("letter_counts", "tested_windows", "skipped_windows", "skipped_records"):
            setattr(self, name, np.array(getattr(self, name), dtype=np.int64))

    def _name_columns(self) -> dict[str, tuple[list[str], Integers]]:
        return {
            "motif_id": (self.motif_ids, self.motif),
            "motif_name": (self.motif_names, self.motif),
            "sequence_name": (self.sequence_names, self.sequence),
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_names": self.sequence_names}

    def __repr__(self) -> str:
        names = self.sequence_names

        def cells(row: int) -> list[str]:
            return [
                self.motif_ids[self.motif[row]],
                names[self.sequence[row]],
                str(self.start[row]),
                str(self.end[row]),
                "+" if self.strand[row] > 0 else "-",
                f"{self.score[row]:z.2f}",
                f"{self.pvalue[row]:.2e}",
                f"{self.qvalue[row]:.2e}",
            ]

        title = (
            f"<Hits: {len(self):,} (motifs: {len(self.motif_ids):,}, sequences: {len(names):,})>"
        )
        return preview(title, self._COLUMNS, cells, len(self))
