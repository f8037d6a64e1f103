"""The number of pseudocounts that describes a column in the fewest bits."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Floats, broadcast, floats
from ._job import Job, Progress
from ._scalars import real, renamed, shown
from ._values import Value


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Value):
    """The best smoothing of each column. A single column gives single numbers.

    Attributes:
        alpha: The share that substitution has in the smoothed column.
        pseudocounts: m = n·alpha / (1 - alpha). It is infinite where alpha is 1.
        frequencies: The smoothed columns, with letters on the last axis.
        bits_saved: The bits saved on the model, less those lost on the data. Never negative.
    """

    alpha: Floats
    pseudocounts: Floats
    frequencies: Floats
    bits_saved: Floats

    def __repr__(self) -> str:
        if np.ndim(self.alpha):
            return f"<Optimum of columns in the shape {self.alpha.shape}>"
        return (
            f"<Optimum: alpha {self.alpha:.3g}, {self.pseudocounts:.4g} pseudocounts,"
            f" {self.bits_saved:.2f} bits saved>"
        )


class PseudocountModel(Value):
    """A substitution matrix, with the bits that smoothing by it saves.

    Args:
        joint: "BLOSUM62", whose letters are in the order ARNDCQEGHILKMFPSTWYV; or a K x K table
            of joint probabilities; or K background frequencies, for pseudocounts that do not
            depend on the column.

    Attributes:
        matrix: M, where M[a, c] is the probability of a given c. Its columns sum to 1.
        background: The frequencies that M leaves unchanged.

    >>> counts = [20, 5, 3, 2, 6, 5, 4, 4, 3, 90, 210, 5, 45, 30, 3, 6, 10, 3, 8, 38]
    >>> best = PseudocountModel("BLOSUM62").optimize(np.divide(counts, 500), n=[500, 10_000])
    >>> best.pseudocounts.round()
    array([ 61., 114.])
    """

    def __init__(self, joint: str | ArrayLike = "BLOSUM62") -> None:
        self._source: str | Floats
        if isinstance(joint, str):
            if joint.upper() != "BLOSUM62":
                raise ValueError(f'joint: {shown(joint)} is not "BLOSUM62"; give its table instead')
            self._source, self._model = "BLOSUM62", _native.PseudocountModel.blosum62()
        else:
            self._source = table = floats("joint", joint).copy()
            if table.ndim == 1:
                with renamed("background", "joint"):
                    self._model = _native.PseudocountModel.from_background(table)
            else:
                self._model = _native.PseudocountModel.from_joint(floats("joint", table, ndim=2))
        self.matrix: Floats = self._model.matrix()
        self.background: Floats = self._model.background()
        self.matrix.flags.writeable = self.background.flags.writeable = False

    def smooth(self, f: ArrayLike, alpha: ArrayLike, *, threads: int | None = None) -> Floats:
        """[alpha·M + (1 - alpha)·I] f, for frequencies of shape (..., K). `alpha` broadcasts."""
        shape, rows, alphas = _columns(f, "alpha", alpha)
        smoothed = np.empty((*shape, rows.shape[1]))
        self._model.smooth(rows, alphas, smoothed, Job(threads))
        return smoothed

    def saving(self, alpha: ArrayLike, *, threads: int | None = None) -> Floats:
        """The bits by which smoothing shortens the model's description, for large n.

        It is log2 V(0) - log2 V(alpha), where V is the Fisher volume of all smoothed columns, and
        is infinite where smoothing cannot be undone.
        """
        alpha = floats("alpha", alpha)
        bits = np.empty(alpha.shape)
        self._model.saving(alpha.reshape(-1), bits, Job(threads))
        return bits[()]

    def optimize(
        self,
        f: ArrayLike,
        n: ArrayLike,
        *,
        initial_pseudocounts: float = 0.0,
        threads: int | None = None,
        progress: Progress = False,
    ) -> Optimum:
        """The best smoothing of frequencies `f`, of shape (..., K), from `n` observations.

        It is the global minimum of n·D(f‖q) - saving(alpha), where q is the smoothed column and
        the saving is capped at the exact model length for n. The theory is for large n: below
        about 100 for protein, its optimum discards most of the data.

        Args:
            f: Frequencies that sum to 1 on the last axis.
            n: From 0 to 1e12, whole or not. It broadcasts against the other axes of `f`.
            initial_pseudocounts: Smooth `f` with so many first, and optimise the new column.
                Without them, a zero in `f` makes the pseudocounts shrink as n grows.
            threads: The default is every core.
            progress: True for a bar, or a function `report(stage, done, total)`.
        """
        initial = real("initial_pseudocounts", initial_pseudocounts)
        shape, rows, depths = _columns(f, "n", n)
        out = np.empty(shape), np.empty(shape), np.empty((*shape, rows.shape[1])), np.empty(shape)
        with Job(threads, progress) as job:
            self._model.optimize(rows, depths, initial, out, job)
        return Optimum(*(values[()] for values in out))

    def __reduce__(self) -> tuple[type[Self], tuple[str | Floats]]:
        return type(self), (self._source,)

    def __repr__(self) -> str:
        if isinstance(self._source, str):
            return f"PseudocountModel({self._source!r})"
        return f"<PseudocountModel of {len(self.background)} letters>"


def _columns(f: ArrayLike, name: str, value: ArrayLike) -> tuple[tuple[int, ...], Floats, Floats]:
    """The result's shape, `f` with one row for each result, and the value for each row."""
    f, value = floats("f", f), floats(name, value)
    if f.ndim == 0:
        raise ValueError("f: needs a last axis of letters, but is a single number")
    shape, letters = broadcast(**{"f": f.shape[:-1], name: value.shape}), f.shape[-1]
    rows = np.broadcast_to(f, (*shape, letters)).reshape(math.prod(shape), letters)
    return shape, rows, np.broadcast_to(value, shape).reshape(-1)
