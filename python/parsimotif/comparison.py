"""Naming a motif by its closest matches in a collection."""

from dataclasses import dataclass
from typing import Any

from . import _native
from ._job import Job
from ._scalars import integer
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
    """

    motif: Motif
    index: int
    offset: int
    strand: int
    similarity: float

    @property
    def label(self) -> str:
        """The known motif's name, or else its id, or else its consensus."""
        return self.motif.name or self.motif.id or self.motif.consensus

    def __repr__(self) -> str:
        return (
            f"<Match {self.label}: similarity {self.similarity:.3f}, offset {self.offset}, "
            f"strand {self.strand:+}>"
        )


def match_motifs(motif: Motif | Any, known: MotifSource, *, count: int = 3) -> list[Match]:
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

    >>> known = [Motif.from_sites([word], name=word) for word in ("CACGTG", "AGATAA")]
    >>> match_motifs(Motif.from_sites(["NNTTATCT"]), known, count=1)
    [<Match AGATAA: similarity 1.000, offset 2, strand -1>]
    """
    queries, collection = as_motifs(motif, "motif"), as_motifs(known, "known")
    if len(queries) != 1:
        raise ValueError(f"motif: must be one motif, but got {len(queries)}")
    found = _native.closest_matches(queries[0], collection, integer("count", count), Job(1))
    return [Match(collection[fields[0]], *fields) for fields in found]
