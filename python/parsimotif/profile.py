"""Protein profiles: PSI-BLAST's position-specific scoring matrix, from an alignment."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack, overload

from . import _native
from ._arguments import takes
from ._job import Job, Progress
from ._native import Pssm
from ._options import ProfileOptions, checked
from ._scalars import Path, checked_path, is_iterable, raises_errors, shown, text
from ._values import stored
from .alignment import AlignmentSource, as_input

if TYPE_CHECKING:
    from .logo import Logo
    from .motif import Motif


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

    def __init__(self, store: Pssm) -> None:
        if not isinstance(store, Pssm):
            raise TypeError("a Profile comes from build_profile or read_profile")
        self._store = store

    name = stored(Pssm.name, "The family's name, or else the query's.")
    query_name = stored(Pssm.query_name, "The name of the query's row.")
    query = stored(Pssm.query, "The query's residues, in upper case.")
    scores = stored(Pssm.scores, "The integer scores, on BLOSUM62's scale of about half a bit.")
    observed = stored(Pssm.observed, "The weighted frequencies before smoothing. Rows sum to 1.")
    probabilities = stored(Pssm.probabilities, "The frequencies after smoothing. Rows sum to 1.")
    information = stored(Pssm.information, "Each column's bits against Robinson's frequencies.")
    observations = stored(Pssm.observations, "Each column's effective number of observations.")
    pseudocounts = stored(Pssm.pseudocounts, "The number of pseudocounts in each column.")
    depths = stored(Pssm.depths, "The rows that cover each column after the purge, query included.")
    query_only = stored(Pssm.is_query_only, "Whether no row adds anything to the query.")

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
        """The smoothed probabilities as a protein motif, whose id is the profile's name.

        A scan with it has no gaps. To find homologues, give the profile to `search`.
        """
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
        _native.write_files([(checked_path("path", path), self.to_text(format).encode())])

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
        self._store = Pssm.from_bytes(state)


@takes(ProfileOptions)
def build_profile(
    alignment: AlignmentSource,
    *,
    progress: Progress = None,
    **options: Unpack[ProfileOptions],
) -> Profile:
    """Builds the profile of a protein alignment. By default its scores are `psiblast -in_msa`'s.

    Args:
        alignment: The path of an aligned FASTA, A2M, A3M, Stockholm or Clustal file, plain or
            gzipped; an `Alignment`; or anything that `Alignment` takes, such as a list of strings.
        progress: Whether to show a bar (by default, on a terminal), or a function
            `report(stage, done, total)`.

    >>> profile = build_profile(["MKW-LE", "MRWAIE", "-KWSVD"])
    >>> profile.query, profile.scores.shape, int(profile.scores[2].max())
    ('MKWLE', (5, 20), 12)
    """
    settings = _settings(options)
    source = as_input(alignment, options.get("format"))
    with Job(1, progress) as job:
        return Profile(Pssm.build(source, settings, job))


@overload
def build_profiles(
    alignments: Iterable[AlignmentSource] | Path,
    *,
    errors: Literal["raise"] = ...,
    threads: int | None = ...,
    progress: Progress = ...,
    **options: Unpack[ProfileOptions],
) -> list[Profile]: ...
@overload
def build_profiles(
    alignments: Iterable[AlignmentSource] | Path,
    *,
    errors: Literal["return"],
    threads: int | None = ...,
    progress: Progress = ...,
    **options: Unpack[ProfileOptions],
) -> list[Profile | Exception]: ...
@takes(ProfileOptions)
def build_profiles(
    alignments: Iterable[AlignmentSource] | Path,
    *,
    errors: str = "raise",
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[ProfileOptions],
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
    settings = _settings(options)
    is_strict = raises_errors(errors)
    sources = [alignments] if isinstance(alignments, str | os.PathLike) else alignments
    if isinstance(sources, Mapping) or not is_iterable(sources):
        raise TypeError(f"alignments: expected a list of alignments, but got {shown(alignments)}")

    outcomes: list[list[Profile | Exception]] = []
    inputs, places = [], []

    def settle(place: int, outcome: Pssm | Exception) -> None:
        if isinstance(outcome, Exception):
            outcome.add_note(f"in item {place} of alignments")
            if is_strict:
                raise outcome
        outcomes[place].append(outcome if isinstance(outcome, Exception) else Profile(outcome))

    for place, source in enumerate(sources):
        outcomes.append([])
        try:
            inputs.append(as_input(source, options.get("format")))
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
    return Profile(Pssm.read(checked_path("path", path), Job(1)))


def read_profiles(path: Path) -> list[Profile]:
    """Reads a file with any number of profiles, as `parsimotif profile` prints for many inputs."""
    return [Profile(store) for store in Pssm.read_all(checked_path("path", path), Job(1))]


def _settings(given: ProfileOptions) -> ProfileOptions:
    options = checked(ProfileOptions, given)
    if (alphabet := options["alphabet"]) is not None and alphabet.lower() != "protein":
        raise ValueError(f'alphabet: profiles are for "protein" alone, not {shown(alphabet)}')
    return options
