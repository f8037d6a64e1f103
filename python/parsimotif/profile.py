"""Protein profiles: PSI-BLAST's position-specific scoring matrix, from an alignment."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Floats, Integers
from ._job import Job, Progress
from ._scalars import Path, checked_path, integer, is_iterable, real, shown, text
from ._values import cached_property
from .alignment import AlignmentSource, as_input, optional_format

if TYPE_CHECKING:
    from .logo import Logo
    from .motif import Motif

_Array = TypeVar("_Array", bound=NDArray[Any] | None)


class Statistics(NamedTuple):
    """Karlin and Altschul's parameters: a score S has the E-value k·m·n·exp(-lambda_·S)."""

    lambda_: float
    k: float
    h: float


class Profile:
    """Scores and letter frequencies for each residue of a query.

    Get one from `build_profile` or `read_profile`. Arrays are read-only, with a row for each
    residue and `letters` on the last axis. One is None only where a file did not hold it.
    """

    letters = "ARNDCQEGHILKMFPSTWYV"

    def __init__(self, store: _native.Pssm) -> None:
        if not isinstance(store, _native.Pssm):
            raise TypeError("a Profile comes from build_profile or read_profile")
        self._store = store

    @property
    def name(self) -> str:
        """The family's name, or else the query's."""
        return self._store.name()

    @property
    def query_name(self) -> str:
        """The name of the query's row."""
        return self._store.query_name()

    @property
    def query(self) -> str:
        """The query's residues, in upper case."""
        return self._store.query()

    @cached_property
    def scores(self) -> NDArray[np.int32]:
        """The integer scores, on BLOSUM62's scale of about half a bit."""
        return _read_only(self._store.scores())

    @cached_property
    def observed(self) -> Floats | None:
        """The weighted frequencies before smoothing. Rows sum to 1."""
        return _read_only(self._store.observed())

    @cached_property
    def probabilities(self) -> Floats:
        """The frequencies after smoothing. Rows sum to 1."""
        return _read_only(self._store.probabilities())

    @cached_property
    def information(self) -> Floats:
        """Each column's relative entropy to Robinson's frequencies in bits, as psiblast's."""
        return _read_only(self._store.information())

    @cached_property
    def observations(self) -> Floats | None:
        """The effective number of observations that each column's frequencies count as."""
        return _read_only(self._store.observations())

    @cached_property
    def pseudocounts(self) -> Floats | None:
        """The number of pseudocounts in each column."""
        return _read_only(self._store.pseudocounts())

    @cached_property
    def depths(self) -> Integers | None:
        """The number of rows that cover each column after the purge, the query included."""
        return _read_only(self._store.depths())

    @property
    def query_only(self) -> bool:
        """Whether no row adds anything to the query, so that the scores are rows of BLOSUM62."""
        return self._store.is_query_only()

    @property
    def ungapped(self) -> Statistics | None:
        """λ, K and H without gaps. None if no score is positive, or their mean is not negative."""
        return self._statistics(gapped=False)

    @property
    def gapped(self) -> Statistics | None:
        """λ, K and H with gap costs of 11 and 1."""
        return self._statistics(gapped=True)

    def _statistics(self, gapped: bool) -> Statistics | None:
        values = self._store.statistics(gapped)
        return None if values is None else Statistics(*values)

    def to_motif(self) -> "Motif":
        """The smoothed probabilities as a protein motif, whose id is the profile's name."""
        from .motif import Motif

        return Motif(**self._store.motif())

    def logo(self) -> "Logo":
        """The smoothed probabilities as an SVG sequence logo, which a notebook shows inline."""
        from .logo import make_logo

        return make_logo(self.probabilities, "protein", title=self.name)

    def write(self, path: Path, *, format: str = "ascii") -> None:
        """Writes the profile, whole or not at all.

        Args:
            path: The file, or "-" for standard output.
            format: "ascii" for psiblast's ASCII PSSM; "checkpoint" for `psiblast -in_pssm` and
                makeprofiledb, which holds the profile exactly; or "tsv".
        """
        self._store.write(checked_path("path", path), text("format", format))

    def to_text(self, format: str = "ascii") -> str:
        """What `write` would write."""
        return self._store.to_bytes(text("format", format)).decode()

    def __len__(self) -> int:
        return len(self._store)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Profile) and self._store == other._store

    def __hash__(self) -> int:
        return hash((self.name, self.query))

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        query = self.query if len(self) <= 30 else f"{self.query[:27]}..."
        depth = "" if self.depths is None else f", from up to {self.depths.max():,} rows"
        source = ", from the query alone" if self.query_only else depth
        return f"<Profile{name}: {len(self):,} positions, {query}{source}>"

    def __getstate__(self) -> bytes:
        return self._store.to_bytes("checkpoint")

    def __setstate__(self, state: bytes) -> None:
        self._store = _native.Pssm.from_bytes(state)


def build_profile(
    alignment: AlignmentSource,
    *,
    pseudocounts: str | float = "psiblast",
    query: str | int = 0,
    format: str | None = None,
    alphabet: str | None = None,
    progress: Progress = None,
) -> Profile:
    """Builds the profile of a protein alignment. By default its scores are `psiblast -in_msa`'s.

    Args:
        alignment: The path of an aligned FASTA, A2M, A3M, Stockholm or Clustal file, plain or
            gzipped; an `Alignment`; or anything that `Alignment` takes, such as a list of strings.
        pseudocounts: "psiblast" for its formula, "mdl" for the description-length optimum,
            scaled to each column's depth, or a number for every column.
        query: The row whose residues the profile has positions for: its name, or its index from 0.
        format: The alignment's format, as in `read_alignments`.
        alphabet: "protein" accepts an alignment whose letters look like nucleotides.
        progress: Whether to show a bar (by default, on a terminal), or a function
            `report(stage, done, total)`.

    >>> profile = build_profile(["MKW-LE", "MRWAIE", "-KWSVD"])
    >>> profile.query, profile.scores.shape, int(profile.scores[2].max())
    ('MKWLE', (5, 20), 12)
    """
    settings = _settings(pseudocounts, query, format, alphabet)
    source = as_input(alignment, format)
    with Job(1, progress) as job:
        return Profile(_native.Pssm.build(source, settings, job))


@overload
def build_profiles(
    alignments: Iterable[AlignmentSource] | Path,
    *,
    pseudocounts: str | float = ...,
    query: str | int = ...,
    format: str | None = ...,
    alphabet: str | None = ...,
    errors: Literal["raise"] = ...,
    threads: int | None = ...,
    progress: Progress = ...,
) -> list[Profile]: ...
@overload
def build_profiles(
    alignments: Iterable[AlignmentSource] | Path,
    *,
    pseudocounts: str | float = ...,
    query: str | int = ...,
    format: str | None = ...,
    alphabet: str | None = ...,
    errors: Literal["return"],
    threads: int | None = ...,
    progress: Progress = ...,
) -> list[Profile | Exception]: ...
def build_profiles(
    alignments: Iterable[AlignmentSource] | Path,
    *,
    pseudocounts: str | float = "psiblast",
    query: str | int = 0,
    format: str | None = None,
    alphabet: str | None = None,
    errors: str = "raise",
    threads: int | None = None,
    progress: Progress = None,
) -> list[Any]:
    """Builds many profiles in parallel, and returns them in order.

    Args:
        alignments: Anything that `build_profile` takes, in a list; or one path. A file with several
            families gives a profile for each.
        errors: "raise" stops at a bad alignment; "return" puts its exception in its place.
        threads: The number of worker threads. By default, every core.

    The other arguments are those of `build_profile`.

    >>> [len(profile) for profile in build_profiles([["MKWLE", "MRWID"], ["HEW"]])]
    [5, 3]
    """
    settings = _settings(pseudocounts, query, format, alphabet)
    if text("errors", errors) not in ("raise", "return"):
        raise ValueError(f'errors: {shown(errors)} is not "raise" or "return"')
    sources = [alignments] if isinstance(alignments, str | os.PathLike) else alignments
    if isinstance(sources, Mapping) or not is_iterable(sources):
        raise TypeError(f"alignments: expected a list of alignments, but got {shown(alignments)}")

    outcomes: list[list[Profile | Exception]] = []
    inputs, places = [], []

    def settle(place: int, outcome: _native.Pssm | Exception) -> None:
        if isinstance(outcome, Exception):
            outcome.add_note(f"in item {place} of alignments")
            if errors == "raise":
                raise outcome
        outcomes[place].append(outcome if isinstance(outcome, Exception) else Profile(outcome))

    for place, source in enumerate(sources):
        outcomes.append([])
        try:
            inputs.append(as_input(source, format))
            places.append(place)
        except (TypeError, ValueError) as error:
            settle(place, error)
    stream = _native.PssmStream(inputs, settings)
    with Job(threads, progress) as job:
        while batch := stream.next_batch(job):
            for index, _, outcome in batch:
                settle(places[index], outcome)
    return [outcome for families in outcomes for outcome in families]


def read_profile(path: Path) -> Profile:
    """Reads an ASCII PSSM, a text checkpoint or a profile's TSV, plain or gzipped."""
    return Profile(_native.Pssm.read(checked_path("path", path), Job(1)))


def read_profiles(path: Path) -> list[Profile]:
    """Reads a file with any number of profiles, as `parsimotif profile` prints for many inputs."""
    return [Profile(store) for store in _native.Pssm.read_all(checked_path("path", path), Job(1))]


def _settings(
    pseudocounts: str | float, query: str | int, format: str | None, alphabet: str | None
) -> _native.ProfileSettings:
    if alphabet is not None and text("alphabet", alphabet).lower() != "protein":
        raise ValueError(f'alphabet: profiles are for "protein" alone, not {shown(alphabet)}')
    if not isinstance(pseudocounts, str):
        pseudocounts = repr(real("pseudocounts", pseudocounts))
    return _native.ProfileSettings(
        text("pseudocounts", pseudocounts),
        text("query", query) if isinstance(query, str) else integer("query", query),
        optional_format(format),
        alphabet is not None,
    )


def _read_only(array: _Array) -> _Array:
    if array is not None:
        array.flags.writeable = False
    return array
