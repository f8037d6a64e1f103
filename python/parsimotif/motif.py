"""Motifs."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Floats, floats
from ._biopython import biopython_fields
from ._scalars import real, renamed, text
from .sequences import SequenceSource, as_sequences

if TYPE_CHECKING:
    from .logo import Logo

_SHOWN_LETTERS = 40


class Motif:
    """A position probability matrix.

    Two motifs are equal if their alphabet, probabilities, nsites, id and name are.

    Attributes:
        probabilities: Read-only, of shape (width, letters). Each row sums to 1.
        alphabet: "dna", "rna", "protein", or the letters of another alphabet.
        nsites: The number of sites that the matrix was estimated from.
        id: The identifier, such as "MA0139.2". It need not be unique.
        name: The name, such as "CTCF".
        background: The letter frequencies that the motif's file states, or None. They are kept
            for writing, and no other function uses them unasked.
        log10_evalue: The base-10 logarithm of the E-value, or None.
        homer_threshold: The least score at which HOMER reports a site, or None.

    >>> Motif([[0.9, 0, 0.1, 0], [0, 0.5, 0, 0.5]], id="first")
    <Motif first: AY, dna, 20 sites>
    """

    def __init__(
        self,
        probabilities: ArrayLike,
        alphabet: str = "dna",
        nsites: float = 20,
        *,
        id: str = "",
        name: str = "",
        background: ArrayLike | None = None,
        log10_evalue: float | None = None,
        homer_threshold: float | None = None,
    ) -> None:
        self.probabilities: Floats = floats("probabilities", probabilities, ndim=2)
        self.alphabet = text("alphabet", alphabet)
        self.nsites = real("nsites", nsites)
        self.id = text("id", id)
        self.name = text("name", name)
        self.background = None if background is None else floats("background", background, ndim=1)
        self.log10_evalue = _finite_or_none("log10_evalue", log10_evalue)
        self.homer_threshold = _finite_or_none("homer_threshold", homer_threshold)
        Motif.__setstate__(self, _native.checked_motif(self))

    @staticmethod
    def _wrap(fields: dict[str, Any]) -> "Motif":
        """The motif of fields that the extension has checked."""
        motif = Motif.__new__(Motif)
        motif.__dict__ = fields
        motif.probabilities.setflags(write=False)
        return motif

    @staticmethod
    def from_counts(
        counts: ArrayLike, alphabet: str = "dna", *, id: str = "", name: str = ""
    ) -> "Motif":
        """The motif of counts of shape (width, letters). `nsites` is their median row sum.

        >>> Motif.from_counts([[8, 0, 2, 0], [0, 5, 0, 5]])
        <Motif: AY, dna, 10 sites>
        """
        fields = _native.motif_from_counts(floats("counts", counts, 2), text("alphabet", alphabet))
        fields.update(id=id, name=name)
        return Motif(**fields)

    @staticmethod
    def from_sites(
        sites: SequenceSource, alphabet: str | None = None, *, id: str = "", name: str = ""
    ) -> "Motif":
        """The motif of aligned sites: anything that `Sequences` takes, all of one length.

        Ambiguous letters and gaps are not counted. A column with nothing else favours no letter.

        >>> Motif.from_sites(["CACGTG", "CATGTG"], name="E-box")
        <Motif E-box: CAYGTG, dna, 2 sites>
        """
        with renamed("sequences", "sites"):
            fields = _native.motif_from_sites(as_sequences(sites, alphabet)._encoded)
        fields.update(id=id, name=name)
        return Motif(**fields)

    @staticmethod
    def from_biopython(motif: Any) -> "Motif":
        """The motif of a `Bio.motifs.Motif`: its counts, without its pseudocounts."""
        return Motif(**biopython_fields(motif))

    def to_biopython(self) -> Any:
        """A `Bio.motifs.jaspar.Motif` whose counts are the probabilities times `nsites`."""
        from Bio.motifs import jaspar

        counts = dict(zip(self.letters, self.counts.T.tolist(), strict=True))
        converted = jaspar.Motif(self.id, self.name, self.letters, counts=counts)  # type: ignore[no-untyped-call]
        if self.background is not None:
            converted.background = dict(zip(self.letters, self.background.tolist(), strict=True))
        return converted

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.probabilities)

    @property
    def letters(self) -> str:
        """The letters, in the order of the last axis of `probabilities`."""
        return _native.alphabet(self.alphabet)[1]

    @property
    def counts(self) -> Floats:
        """The probabilities times `nsites`."""
        return self.probabilities * self.nsites

    @property
    def consensus(self) -> str:
        """Each column's likeliest letter: in IUPAC codes, or x where a protein's says little."""
        return _native.consensus(self)

    def information(self, *, background: ArrayLike | None = None) -> Floats:
        """The bits of each column: its relative entropy from the background.

        Args:
            background: By default equal frequencies, or Robinson's for protein.

        >>> Motif([[1, 0, 0, 0], [0, 0.5, 0, 0.5]]).information()
        array([2., 1.])
        """
        values = None if background is None else floats("background", background, 1).tolist()
        return np.array(_native.motif_information(self, values))

    def reverse_complement(self) -> "Motif":
        """The motif as the other strand reads it."""
        return Motif._wrap(_native.reverse_complement(self))

    def logo(self, *, title: str | None = None, background: ArrayLike | None = None) -> "Logo":
        """The sequence logo: SVG text that shows as a picture in a notebook.

        Args:
            title: By default the id and the name.
            background: What the heights of the stacks are measured from; by default equal
                frequencies.
        """
        from .logo import make_logo

        title = f"{self.id} {self.name}".strip() if title is None else title
        return make_logo(self.probabilities, self.alphabet, title=title, background=background)

    def _repr_svg_(self) -> str:
        return self.logo().svg

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return (
            np.array(self.probabilities, dtype) if copy else np.asarray(self.probabilities, dtype)
        )

    def __len__(self) -> int:
        return self.width

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Motif):
            return NotImplemented
        same_fields = all(
            getattr(self, field) == getattr(other, field)
            for field in ("alphabet", "nsites", "id", "name")
        )
        return same_fields and np.array_equal(self.probabilities, other.probabilities)

    def __hash__(self) -> int:
        # Adding zero turns -0.0, which equals 0.0, into it.
        return hash((self.probabilities + 0.0).tobytes())

    def __repr__(self) -> str:
        title = " ".join(filter(None, (type(self).__name__, self.id, self.name)))
        consensus = self.consensus
        if len(consensus) > _SHOWN_LETTERS:
            consensus = f"{consensus[:_SHOWN_LETTERS]}... ({self.width:,} wide)"
        return f"<{title}: {consensus}, {self.alphabet}, {self.nsites:,.10g} sites>"

    def __str__(self) -> str:
        rows = ("".join(f"{value:6.3f}" for value in row) for row in self.probabilities)
        header = " " * 5 + "".join(f"{letter:>6}" for letter in self.letters)
        return "\n".join([repr(self), header, *(f"{i:5}{row}" for i, row in enumerate(rows))])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.probabilities.setflags(write=False)


def as_motif(name: str, motif: Motif | ArrayLike, alphabet: str | None) -> Motif:
    """A motif, or a matrix as one. Errors call the argument `name`."""
    if isinstance(motif, Motif):
        return motif
    matrix = floats(name, motif, 2)
    with renamed("probabilities", name):
        return Motif(matrix, alphabet or ("protein" if matrix.shape[1] == 20 else "dna"))


def _finite_or_none(name: str, value: float | None) -> float | None:
    if value is not None and not math.isfinite(value := real(name, value)):
        raise ValueError(f"{name}: must be finite or None, but got {value}")
    return value
