"""The results of discovery."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Floats, Integers
from ._scalars import Path, checked_path, integer
from ._search import RESULT_FILES, gaps_text, pair_lines, table
from ._table import Table
from ._values import Value
from .comparison import Match
from .motif import Motif
from .motif_files import format_motifs, write_motifs
from .peaks import Peaks
from .sequences import Sequences


class Site(NamedTuple):
    """One row of `Sites`."""

    sequence: int
    start: int
    end: int
    strand: int
    posterior: float


@dataclass(frozen=True, eq=False, repr=False)
class Sites(Table):
    """Where a motif occurs, as columns, in the order of sequence and start.

    A whole number as an index gives one `Site`; a mask, a slice or indices give fewer `Sites`.

    Attributes:
        sequence: The index of the sequence.
        start: The first letter, counted from 0 on the forward strand.
        end: The position after the last letter.
        strand: 1, or -1 where the motif reads along the reverse strand.
        posterior: The probability of a site at this start, on either strand, if every start is
            as likely.
        offset: From the sequence's centre to the site's, in letters.
    """

    _COLUMNS = (*Site._fields, "offset")

    sequence: Integers
    start: Integers
    end: Integers
    strand: NDArray[np.int8]
    posterior: Floats
    offset: Floats

    @overload
    def __getitem__(self, index: int) -> Site: ...
    @overload
    def __getitem__(self, index: slice | list[Any] | NDArray[Any]) -> Self: ...
    def __getitem__(self, index: Any) -> Site | Self:
        if isinstance(index, slice) or np.ndim(index):
            return super().__getitem__(index)
        index = integer("index", index, -(2**63))
        return Site(*(getattr(self, column)[index].item() for column in Site._fields))

    def __iter__(self) -> Iterator[Site]:
        return map(Site, *(getattr(self, column).tolist() for column in Site._fields))

    def __repr__(self) -> str:
        return f"<Sites: {len(self):,} in {len(np.unique(self.sequence)):,} sequences>"


class DiscoveredMotif(Motif):
    """A motif that `discover` found. Its id gives its rank, and its name is its consensus.

    Attributes:
        bits_saved: How much shorter it makes the description, its own cost included.
        log10_evalue: The logarithm of 2^-bits_saved, which bounds the chance of so good a motif.
        share: The share of the sequences that have one of its sites.
        control_share: With a control, the share of that with a site.
        fold: With a control, `share` over `control_share`. A control with no site counts as
            having one.
        effect: With a signal, "raises" or "lowers".
        is_class: Whether it is a class of aligned peptides. Its sites are then its members.
        site_model: "zoops", "oops" or "anr".
        both_strands: Whether it lies on both strands.
        repeat: "wide" if it is part of an element wider than the widest motif, "tandem" if it is
            one short unit over and over, and otherwise None.
        sites: Its best matches, wherever in their sequences they lie.
        matches: The best matches in `known`, the significant ones first, each with its family.
    """

    bits_saved: float
    share: float
    control_share: float | None = None
    fold: float | None = None
    effect: str | None = None
    is_class: bool = False
    site_model: str = "zoops"
    both_strands: bool = True
    repeat: str | None = None
    sites: Sites
    matches: list[Match]

    def _figures(self) -> dict[str, Any]:
        """Its row of the table."""
        names = ("id", "consensus", "log10_evalue", *DiscoveredMotif.__annotations__)
        return {name: getattr(self, name) for name in names} | {"sites": len(self.sites)}

    @property
    def significant(self) -> bool:
        """Whether it saves bits. Only `min_motifs` and `start` bring motifs that do not."""
        return self.bits_saved > 0

    def __repr__(self) -> str:
        verdict = "" if self.significant else " (may be chance)"
        return (
            f"<DiscoveredMotif {self.consensus}: saves {self.bits_saved:z,.1f} bits{verdict}, "
            f"{len(self.sites):,} sites, in {self.share:.0%} of the sequences>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Pair(Value):
    """Two motifs that lie at a preferred distance from each other.

    Attributes:
        first: The motif that comes first, on the strand that both are written for.
        second: The one that follows it.
        gaps: The numbers of letters between them that occur, in rising order.
        probabilities: The probability of each gap.
        bits_saved: How much shorter the sequences are than if the two lay independently.
    """

    first: Motif
    second: Motif
    gaps: Integers
    probabilities: Floats
    bits_saved: float

    def _figures(self) -> dict[str, Any]:
        """What its line of the table says."""
        return vars(self) | {"first": self.first.consensus, "second": self.second.consensus}

    def __repr__(self) -> str:
        gaps = gaps_text(self.gaps.tolist(), self.probabilities.tolist())
        return (
            f"<Pair {self.first.consensus} and {self.second.consensus}: a gap of {gaps}, "
            f"saves {self.bits_saved:,.1f} bits>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(Value, Sequence[DiscoveredMotif]):
    """The motifs that `discover` found, best first.

    Attributes:
        motifs: The motifs; the result itself can be indexed and iterated too.
        sequences: What was searched.
        background: The composition of the sequences.
        background_order: The order of the background's Markov chain.
        skipped_letters: Letters left out as ambiguous, or as lower case on request.
        repeated_letters: Letters left out of the search as copies of others.
        skipped_sequences: Sequences with no room for a motif of the least width.
        settings: The arguments of the search.
        constant_ends: The letters that all the sequences begin with, and end with.
        set_aside: Motifs that are not reported: variants of one that is, and those that the
            control has as often.
        missing_signals: Sequences left out because their signal is missing.
        pairs: Motifs that lie at a preferred distance, best first.
        version: The version of parsimotif that ran it.
    """

    motifs: list[DiscoveredMotif]
    sequences: Sequences
    background: Floats
    background_order: int
    skipped_letters: int
    repeated_letters: int
    skipped_sequences: int
    settings: dict[str, Any]
    constant_ends: tuple[str, str] = ("", "")
    set_aside: int = 0
    missing_signals: int = 0
    pairs: list[Pair] = field(default_factory=list)
    version: str = field(default_factory=lambda: _native.__version__)

    def write(self, path: Path, format: str = "meme") -> None:
        """Writes the motifs as "meme" (minimal), "jaspar", "transfac" or "homer"."""
        write_motifs(self.motifs, path, format, alphabet=self.sequences.alphabet)

    def report(self) -> str:
        """A self-contained HTML page about the motifs."""
        from ._report import render

        return render(self)

    def save(self, folder: Path) -> None:
        """Writes motifs.meme, sites.tsv, report.html and, for peaks, sites.bed into a folder.

        Any pairs go into pairs.tsv, and their matrices into pairs.meme.
        No motif format holds a custom alphabet, so then the matrices are tables in motifs.txt.
        Those of these files that an earlier run left, and this one does not write, are removed.
        """
        folder, sequences = checked_path("folder", folder), self.sequences
        if sequences.alphabet in ("dna", "rna", "protein"):
            name, matrices = "motifs.meme", format_motifs(self.motifs, alphabet=sequences.alphabet)
        else:
            name, matrices = "motifs.txt", "".join(f"{motif}\n\n" for motif in self)
        files = {
            name: matrices.encode(),
            "sites.tsv": _native.sites_tsv(self.motifs, sequences._encoded),
            "report.html": self.report().encode(errors="replace"),
        }
        if isinstance(sequences, Peaks):
            files["sites.bed"] = _native.sites_bed(self.motifs, sequences)
        if self.pairs:
            paired = [motif for pair in self.pairs for motif in (pair.first, pair.second)]
            files["pairs.meme"] = format_motifs(paired).encode()
            files["pairs.tsv"] = _native.pairs_tsv(self.pairs)
        os.makedirs(folder, exist_ok=True)
        paths = {name: os.path.join(folder, name) for name in RESULT_FILES}
        # In any other folder, a file of such a name is the user's own.
        holds_a_run = all(os.path.isfile(paths[name]) for name in ("sites.tsv", "report.html"))
        _native.write_files([(paths[name], text) for name, text in files.items()])
        for name in paths.keys() - files.keys():
            if holds_a_run and os.path.isfile(paths[name]):
                os.remove(paths[name])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"pairs": []} | state)

    def __len__(self) -> int:
        return len(self.motifs)

    @overload
    def __getitem__(self, index: int) -> DiscoveredMotif: ...
    @overload
    def __getitem__(self, index: slice) -> list[DiscoveredMotif]: ...
    def __getitem__(self, index: int | slice) -> DiscoveredMotif | list[DiscoveredMotif]:
        return self.motifs[index]

    def __repr__(self) -> str:
        figures = [motif._figures() for motif in self]
        motifs = table(figures, [motif.matches for motif in self], self.sequences.alphabet)
        return motifs + pair_lines([pair._figures() for pair in self.pairs])
