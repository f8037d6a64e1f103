"""Plots on matplotlib axes. Each function makes new axes unless given some, and returns them.

They need matplotlib: `pip install 'parsimotif[plot]'`.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _glyphs, mdl
from ._arguments import floats
from ._scalars import real
from .pseudocount import PseudocountModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.path import Path

Box: TypeAlias = tuple[float, float, float, float]
"""Left, bottom, width and height."""

_POINTS = 200


def saving(model: PseudocountModel, *, ax: "Axes | None" = None, label: str = "") -> "Axes":
    """The bits that smoothing saves on the model, against alpha."""
    ax = ax or new_axes()
    alpha = np.linspace(0, 1, _POINTS) ** 2
    ax.plot(alpha, model.saving(alpha), label=label)
    ax.set(xlabel="α", ylabel="saving (bits)", xlim=(0, 1))
    if label:
        ax.legend(frameon=False)
    return ax


def cost(model: PseudocountModel, f: ArrayLike, n: float, *, ax: "Axes | None" = None) -> "Axes":
    """The bits that one column loses on the data and saves on the model, against alpha."""
    f, n = floats("f", f, ndim=1), real("n", n)
    best = model.optimize(f, n)
    alpha = np.linspace(0, 1, _POINTS) ** 2 * (min(1.0, 4 * float(best.alpha)) or 1.0)
    data = n * mdl.relative_entropy(f, model.smooth(f, alpha))
    saved = np.minimum(model.saving(alpha), mdl.model_length(n, len(f)))
    ax = ax or new_axes()
    ax.axhline(0, color="0.8", linewidth=0.8)
    ax.plot(alpha, data, label="data: n·D(f‖q)")
    ax.plot(alpha, -saved, label="model: −saving")
    ax.plot(alpha, data - saved, color="black", label="total")
    ax.plot(best.alpha, -best.bits_saved, "o", color="black", clip_on=False)
    ax.set(xlabel="α", ylabel="change in length (bits)", xlim=(0, alpha[-1]))
    ax.legend(frameon=False)
    return ax


def pseudocounts(
    model: PseudocountModel,
    f: ArrayLike | Mapping[str, ArrayLike],
    n: ArrayLike | None = None,
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """The best number of pseudocounts against `n`, for one column or a dict of named ones."""
    n = np.geomspace(100, 1e7, _POINTS) if n is None else floats("n", n, ndim=1)
    columns = f if isinstance(f, Mapping) else {"": f}
    best = {name: model.optimize(floats("f", f, ndim=1), n) for name, f in columns.items()}
    ax = ax or new_axes()
    for name, optimum in best.items():
        ax.loglog(n, optimum.pseudocounts, label=name)
    ax.set(xlabel="observations n", ylabel="pseudocounts m")
    if any(columns):
        ax.legend(frameon=False)
    return ax


def new_axes(width: float = 4.8, height: float = 3.0) -> "Axes":
    """Axes on a new pyplot figure of that size in inches."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("drawing needs matplotlib: pip install 'parsimotif[plot]'") from error
    ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def draw_outlines(ax: "Axes", shapes: Iterable[tuple[str, str, Box]]) -> None:
    """Fills each glyph's outline with its colour, stretched to its box in data coordinates."""
    from matplotlib.collections import PathCollection
    from matplotlib.path import Path

    paths, colors = [], []
    for outline, color, (left, bottom, width, height) in shapes:
        unit = _unit_path(outline)
        vertices = np.multiply(unit.vertices, (width, height)) + np.array((left, bottom))
        paths.append(Path(vertices, unit.codes))
        colors.append(color)
    ax.add_collection(PathCollection(paths, facecolors=colors, linewidths=0), autolim=False)


@cache
def _unit_path(outline: str) -> "Path":
    """An outline in the unit square, with y upwards."""
    from matplotlib.path import Path

    code_of = {"M": Path.MOVETO, "L": Path.LINETO, "C": Path.CURVE4, "Z": Path.CLOSEPOLY}
    steps = [(command, point) for command, points in _glyphs.segments(outline) for point in points]
    vertices = [(x / _glyphs.SIZE, 1 - y / _glyphs.SIZE) for _, (x, y) in steps]
    return Path(vertices, [code_of[command] for command, _ in steps])
