"""Naming a motif by its closest matches in a collection."""

from dataclasses import dataclass
from typing import Any

from . import _native
from ._job import Job
from ._scalars import integer, text
from .motif import Motif
from .motif_files import MotifSource, as_motifs


@dataclass(frozen=True, repr=False)
class Match:
    """A known motif, laid against the query where they agree best.

    Attributes:
        motif: The known motif, as its collection has it.
        index: Its place in the collection.
        offset: The query's column at which it starts; negative if it starts before the query.
        strand: 1, or -1 if it is its reverse complement that starts there.
        similarity: From 0 to 1.
        pvalue: The chance that an unrelated motif, with columns as strong, is at least as similar.
        evalue: The p-value times the number of motifs that were compared.
        significant: Whether that is at most 0.05.
        family: The places of the known motifs that are too alike to tell apart, best match first.
        family_name: The commonest stems of their names, such as "FOS/JUN/BATF".
    """

    motif: Motif
    index: int
    offset: int
    strand: int
    similarity: float
    pvalue: float = 1.0
    evalue: float = 1.0
    significant: bool = False
    family: tuple[int, ...] = ()
    family_name: str = ""

    @property
    def label(self) -> str:
        """The known motif's name, or else its id, or else its consensus."""
        return self.motif.name or self.motif.id or self.motif.consensus

    @property
    def family_label(self) -> str:
        """The family's name if it says more than the `label`, and otherwise empty."""
        says_more = len(self.family) > 1 and self.family_name.lower() != self.label.lower()
        return self.family_name if says_more else ""

    def __repr__(self) -> str:
        return (
            f"<Match {self.label}: similarity {self.similarity:.3f}, offset {self.offset}, "
            f"strand {self.strand:+}>"
        )


def match_motifs(
    motif: Motif | Any, known: MotifSource, *, count: int = 3, order: str = "similarity"
) -> list[Match]:
    """The known motifs that are most like one motif, best first.

    Similarity is the cosine between the two matrices, each less the background, at their best
    offset. Columns outside the overlap count as background: an uninformative flank changes nothing,
    and an informative one that finds no partner lowers the similarity. A DNA query is tried on
    both strands, any other on one.

    Args:
        motif: The query.
        known: The collection: a path, or motifs. DNA and RNA compare with each other; motifs of
            another alphabet than the query's are left out.
        count: The most matches to return.
        order: "similarity", or "significance", by which `discover` names its motifs: the
            significant matches by similarity, and then the others by p-value.

    >>> known = [Motif.from_sites([word], name=word) for word in ("CACGTG", "AGATAA")]
    >>> match_motifs(Motif.from_sites(["NNTTATCT"]), known, count=1)
    [<Match AGATAA: similarity 1.000, offset 2, strand -1>]
    """
    queries, collection = as_motifs(motif, "motif"), as_motifs(known, "known")
    if len(queries) != 1:
        raise ValueError(f"motif: must be one motif, but got {len(queries)}")
    found = _native.best_matches(
        queries[0], collection, integer("count", count), text("order", order), Job(1)
    )
    return [Match(collection[fields["index"]], **fields) for fields in found]
