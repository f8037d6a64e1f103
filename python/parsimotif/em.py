"""Fitting one motif by expectation maximisation, and its two steps.

A sequence holds the motif with the probability `occurrence`, at any one of its valid starts.
Letters before the site are drawn from `left`, and letters after it from `right`. A sequence without
the motif is all left or all right context, with equal odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Floats, floats, takes
from ._job import Job, Progress
from ._options import FitOptions, checked
from ._scalars import flag, integer, real, shown, text
from ._values import Value
from .motif import Motif, as_motif
from .sequences import SequenceSource, as_sequences

__all__ = ["Expectation", "Fit", "Model", "Posteriors", "e_step", "fit_motif", "m_step"]


class Model(Value):
    """A motif, and all else that the probability of a sequence depends on.

    Args:
        motif: A `Motif`, or a matrix of shape (width, letters) for DNA or protein.
        left: The distribution upstream of a site, on the motif's own strand. By default, equal.
        right: The distribution downstream of it. By default, as `left`.
        occurrence: The probability that a sequence holds a site: one for all, or one for each.
        shared_background: Keep `left` and `right` the same.
        both_strands: Explain the reverse complement too, with half of every prior.
        position_weights: The prior of a start at 0, 5, 10, 20, 40, ... letters from the centre,
            which the M step then learns; `[1]` is flat. With None it is uniform and stays so.
    """

    def __init__(
        self,
        motif: Motif | ArrayLike,
        *,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        occurrence: ArrayLike = 0.5,
        shared_background: bool = False,
        both_strands: bool = False,
        position_weights: ArrayLike | None = None,
    ) -> None:
        self.motif = as_motif("motif", motif, None)
        letters = len(self.motif.letters)
        self.left = np.full(letters, 1 / letters) if left is None else floats("left", left, 1)
        self.right = self.left if right is None else floats("right", right, 1)
        self.occurrence = _occurrence(occurrence)
        self.shared_background = flag("shared_background", shared_background)
        self.both_strands = flag("both_strands", both_strands)
        self.position_weights = _optional_vector("position_weights", position_weights)
        if self.shared_background and not np.array_equal(self.left, self.right):
            raise ValueError("right: a shared background starts from `left` alone")
        _native.check_model(self)

    def __repr__(self) -> str:
        return f"<Model: {self.motif.consensus}, occurrence {np.mean(self.occurrence):.3g}>"


class Posteriors(Value, Sequence[Floats]):
    """For each sequence, the posterior of a site at each start, of shape (strands, starts).

    Starts are on the forward strand. What a sequence lacks of 1 is the posterior of having no site.
    """

    def __init__(self, values: Floats, offsets: NDArray[np.uintp], strands: int) -> None:
        self._values, self._offsets, self._strands = values, offsets, strands

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Floats: ...
    @overload
    def __getitem__(self, index: slice) -> list[Floats]: ...
    def __getitem__(self, index: int | slice) -> Floats | list[Floats]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        values = self._values[self._offsets[index] : self._offsets[index + 1]]
        return values.reshape(self._strands, len(values) // self._strands)

    def __repr__(self) -> str:
        return f"<Posteriors of {len(self):,} sequences>"


@dataclass(frozen=True, eq=False)
class Expectation(Value):
    """Expected counts. Those of shards of the sequences add up with `+` or `sum`.

    Attributes:
        log_likelihood: Of the sequences, in nats.
        motif_counts: The letters in sites, of shape (width, letters).
        left_counts: The letters upstream of sites; with a shared background, half of all outside.
        right_counts: The letters downstream; with a shared background, the other half.
        presence: For each sequence, the posterior that it holds a site.
        eligible: For each sequence, whether it has a valid start.
        position_sites: The sites at each distance from the centre, in half letters.
        position_exposure: The number there that a position weight of 1 would lead one to expect.
        posteriors: If they were asked for. A sum has none.
    """

    log_likelihood: float
    motif_counts: Floats = field(repr=False)
    left_counts: Floats
    right_counts: Floats
    presence: Floats = field(repr=False)
    eligible: NDArray[np.bool_] = field(repr=False)
    position_sites: Floats = field(repr=False)
    position_exposure: Floats = field(repr=False)
    posteriors: Posteriors | None

    def __add__(self, later: "Expectation") -> "Expectation":
        if not isinstance(later, Expectation):
            return NotImplemented
        return Expectation(**_native.add_expectations(self, later))

    def __radd__(self, zero: int) -> "Expectation":
        return self if zero == 0 else NotImplemented


class Fit(Model):
    """The model after the last step of `fit_motif`.

    Attributes:
        posteriors: Under that model.
        log_likelihoods: In nats: at the start, then after each step.
        converged: Whether the tolerance was met.
    """

    def __init__(
        self, model: Model, posteriors: Posteriors, log_likelihoods: Floats, converged: bool
    ) -> None:
        vars(self).update(vars(model))
        self.posteriors = posteriors
        self.log_likelihoods = log_likelihoods
        self.converged = converged

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "stopped"
        return (
            f"<Fit: {self.motif.consensus}, occurrence {np.mean(self.occurrence):.3g}, "
            f"{ending} after {len(self.log_likelihoods) - 1} steps>"
        )


@takes(FitOptions)
def fit_motif(
    sequences: SequenceSource,
    width: int | None = None,
    *,
    start: Motif | ArrayLike | None = None,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    occurrence: ArrayLike = 0.5,
    alphabet: str | None = None,
    position_prior: Literal["uniform", "learned"] = "uniform",
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[FitOptions],
) -> Fit:
    """Fits one motif by EM, from a `start` or from the best of many random ones of a `width`.

    Pseudocounts are shared out equally, or by Robinson's frequencies for protein.

    Args:
        sequences: Anything that `Sequences` takes.
        width: The number of columns, if there is no `start`.
        start: A `Motif`, or a matrix of shape (width, letters).
        left: The starting left context. By default, the sequences' composition.
        right: The starting right context, likewise.
        occurrence: The starting probability of a site. One number is fitted for all the sequences;
            an array gives each its own.
        alphabet: By default it is detected.
        position_prior: "learned" fits the prior of a start as a function of its distance from the
            sequence's centre.
        threads: By default every core. The result does not depend on it.
        progress: Whether to show a bar (None: on a terminal), or `report(stage, done, total)`.

    >>> sequences = ["CCTGATTACAGC", "GATTACATTCGG", "CGTCGGATTACA", "TCGATTACACTG"]
    >>> fit_motif(sequences, 7).motif.consensus
    'GATTACA'
    """
    if text("position_prior", position_prior) not in ("uniform", "learned"):
        raise ValueError(f'position_prior: {shown(position_prior)} is not "uniform" or "learned"')
    if alphabet is None and isinstance(start, Motif):
        alphabet = _native.alphabet_for_sequences(start.alphabet)
    encoded = as_sequences(sequences, alphabet)
    motif = None if start is None else as_motif("start", start, encoded.alphabet)
    if motif is None and width is None:
        raise ValueError("width: give a width, or a start")
    width = len(motif or ()) if width is None else integer("width", width, 1)
    if motif is not None and width != motif.width:
        raise ValueError(f"width: it is {width}, but start has {motif.width} columns")
    given = {
        **checked(FitOptions, options),
        "left": _optional_vector("left", left),
        "right": _optional_vector("right", right),
        "occurrence": _occurrence(occurrence),
        "learn_positions": position_prior == "learned",
    }
    with Job(threads, progress) as job:
        model, posteriors, *trace = _native.fit_motif(encoded._encoded, width, motif, given, job)
    return Fit(_model(model), Posteriors(*posteriors), *trace)  # type: ignore[arg-type]


def e_step(
    sequences: SequenceSource, model: Model, *, posteriors: bool = False, threads: int | None = None
) -> Expectation:
    """The expected counts under `model`, and if asked, the posterior of every start.

    A window with an ambiguous letter is no start, and in a context such a letter counts for
    nothing. A sequence with no valid start has only the two motif-free states.
    """
    encoded = as_sequences(sequences, _checked_model(model).motif.alphabet)._encoded
    fields = _native.e_step(encoded, model, flag("posteriors", posteriors), Job(threads))
    if fields["posteriors"] is not None:
        fields["posteriors"] = Posteriors(*fields["posteriors"])
    return Expectation(**fields)


def m_step(model: Model, expectation: Expectation, *, pseudocounts: float = 1.0) -> Model:
    """The model that follows `model`, given its expected counts.

    >>> model = Model([[0.7, 0.1, 0.1, 0.1], [0.1, 0.7, 0.1, 0.1]])
    >>> shards = [["ACGT", "GGAC"], ["TACT"]]
    >>> m_step(model, sum(e_step(shard, model) for shard in shards))
    <Model: AC, occurrence 0.731>
    """
    if not isinstance(expectation, Expectation):
        raise TypeError(f"expectation: must be a result of e_step, but got {shown(expectation)}")
    pseudocounts = real("pseudocounts", pseudocounts)
    return _model(_native.m_step(_checked_model(model), expectation, pseudocounts))


def _model(fields: dict[str, Any]) -> Model:
    return Model(Motif._wrap(fields.pop("motif")), **fields)


def _checked_model(model: object) -> Model:
    if not isinstance(model, Model):
        raise TypeError(f"model: must be a parsimotif.em.Model, but got {shown(model)}")
    return model


def _optional_vector(name: str, values: ArrayLike | None) -> Floats | None:
    return None if values is None else floats(name, values, 1)


def _occurrence(value: ArrayLike) -> float | Floats:
    array = floats("occurrence", value)
    return float(array) if array.ndim == 0 else floats("occurrence", array, 1)
