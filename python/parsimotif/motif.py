"""Motifs."""

from numpy.typing import ArrayLike

from . import _native
from ._arguments import Floats, floats, real, text


class Motif:
    """A position probability matrix.

    Attributes:
        probabilities: Read-only, of shape (width, letters). Each row sums to 1.
        alphabet: "dna", "rna", "protein", or the letters of another alphabet.
        nsites: The number of sites that the matrix was estimated from.
        id: The identifier, such as "MA0139.2". It need not be unique.
        name: The name, such as "CTCF".

    >>> Motif([[0.9, 0, 0.1, 0], [0, 0.5, 0, 0.5]]).consensus
    'AY'
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        alphabet: str = "dna",
        nsites: float = 20,
        *,
        id: str = "",
        name: str = "",
    ) -> None:
        self.probabilities: Floats = floats("probabilities", probabilities, ndim=2)
        self.alphabet = text("alphabet", alphabet)
        self.nsites = real("nsites", nsites)
        self.id = text("id", id)
        self.name = text("name", name)
        vars(self).update(_native.checked_motif(self))
        self.probabilities.flags.writeable = False

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.probabilities)

    @property
    def letters(self) -> str:
        """The letters, in the order of the last axis of `probabilities`."""
        return _native.alphabet(self.alphabet)[1]

    @property
    def consensus(self) -> str:
        """The likeliest letter of each column; for nucleotides, in IUPAC codes."""
        return _native.consensus(self)

    def reverse_complement(self) -> "Motif":
        """The motif as the other strand reads it."""
        return Motif(**_native.reverse_complement(self))
