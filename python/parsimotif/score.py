"""Log-odds matrices, and the distributions of their scores."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Floats, floats
from ._background import BackgroundSource, as_frequencies
from ._job import Job
from ._scalars import real, renamed, shown, text
from ._values import Value
from .motif import Motif, as_motif


class ScoreMatrix(Value):
    """A motif's log-odds against a background. The options are those of `scan`.

    Attributes:
        log_odds_bits: Read-only, of shape (width, letters).

    >>> ScoreMatrix(Motif.from_sites(["GATA"]), pseudocounts=0).score_bits("GATA")
    8.0
    """

    def __init__(
        self,
        motif: Motif | ArrayLike,
        *,
        background: BackgroundSource = None,
        pseudocounts: float = 0.1,
    ) -> None:
        self.motif = as_motif("motif", motif, None)
        frequencies = as_frequencies(background, self.motif.alphabet)
        self._options = frequencies, real("pseudocounts", pseudocounts)
        self._store = _native.ScoreMatrix(self.motif, *self._options)
        self.log_odds_bits: Floats = self._store.log_odds_bits()
        self.log_odds_bits.flags.writeable = False

    def score_bits(self, word: str) -> float:
        """The score of a word that is as wide as the motif and has no ambiguous letter."""
        with renamed("sequences", "word"):
            return self._store.score_bits(text("word", word))

    def __reduce__(self) -> tuple[Any, ...]:
        return _score_matrix, (self.motif, *self._options)

    def __repr__(self) -> str:
        return f"<ScoreMatrix of {self.motif!r}>"


def _score_matrix(motif: Motif, background: list[float] | None, pseudocounts: float) -> ScoreMatrix:
    return ScoreMatrix(motif, background=background, pseudocounts=pseudocounts)


class ScoreDistribution(Value):
    """The chance that a word from the background reaches each score of a matrix.

    It covers the p-values up to `largest_pvalue`, as a scan with that threshold does. A smaller
    one is faster, and is exact for wider motifs; elsewhere the error is about 1%.
    """

    def __init__(self, matrix: ScoreMatrix, largest_pvalue: float = 1.0) -> None:
        if not isinstance(matrix, ScoreMatrix):
            raise TypeError(f"matrix: must be a ScoreMatrix, but got {shown(matrix)}")
        self.matrix, self.largest_pvalue = matrix, real("largest_pvalue", largest_pvalue)
        self._store = _native.ScoreDistribution(matrix._store, self.largest_pvalue)

    def pvalue(self, score_bits: ArrayLike) -> Floats:
        """The p-value of each score: 0 above the best score, and 1 where it is not covered."""
        bits = floats("score_bits", score_bits)
        return np.reshape(self._store.pvalues(bits.ravel().tolist(), Job(1)), bits.shape)[()]

    def threshold_bits(self, pvalue: ArrayLike) -> Floats:
        """The score that a word needs for each p-value; infinity where no word has it."""
        given = floats("pvalue", pvalue)
        return np.reshape(self._store.thresholds(given.ravel().tolist(), Job(1)), given.shape)[()]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrix, self.largest_pvalue)

    def __repr__(self) -> str:
        return f"<ScoreDistribution of {self.matrix.motif!r}, up to p = {self.largest_pvalue:g}>"
