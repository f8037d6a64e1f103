"""Sequence logos, as SVG that needs no fonts and on matplotlib axes."""

import colorsys
import html
import math
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _glyphs, _native, mdl
from ._arguments import Floats, floats
from ._scalars import Path, checked_path, integer, text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREEN, _BLUE, _GOLD, _RED = "#109648", "#255cb5", "#f7a81b", "#d62828"
_PURPLE, _BLACK, _AXIS = "#8e2fa8", "#1c1c1c", "#333"
_NUCLEOTIDE_COLORS = {"A": _GREEN, "C": _BLUE, "G": _GOLD, "TU": _RED}
# Polar, amide, basic, acidic and hydrophobic.
_RESIDUE_COLORS = {"GSTYC": _GREEN, "NQ": _PURPLE, "KRH": _BLUE, "DE": _RED, "AVLIPWFM": _BLACK}

DARK_COLORS = {
    _GREEN: "#2fbf6b",
    _BLUE: "#5b97f7",
    _RED: "#f45b5b",
    _PURPLE: "#c67be0",
    _BLACK: "#e3e6ec",
    _AXIS: "#aab3c2",
}
"""What a page may put in place of each colour where it draws logos on a dark ground."""

_LETTER_WIDTH = 0.94  # Of a column.
_LETTER_GAP = 0.005  # Of the axis, between the letters of a stack.
_SHORTEST_LETTER = 0.002  # Of the axis. Anything shorter would not show.

# The SVG's layout, in pixels.
_LONGEST_SINGLE_ROW, _WRAPPED_ROW = 60, 50
_WIDE_COLUMN, _NARROW_COLUMN, _MOST_WIDE_COLUMNS = 28, 19, 32
_STACK, _TOP, _BOTTOM, _LEFT, _RIGHT = 112, 9, 23, 42, 8
_BARE_COLUMN, _BARE_STACK = 16, 40
_DIGIT_HEIGHT, _DIGIT_WIDTH, _DIGIT_STEP = 9, 5.8, 6.9

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Letter(NamedTuple):
    """One letter of a stack. `bottom` and `height` are in bits."""

    column: int
    outline: str
    color: str
    bottom: float
    height: float


class Logo(str):
    """A sequence logo. It is its own SVG text, and shows as a picture in a notebook.

    Attributes:
        heights: Read-only, in bits, of shape (width, letters).
        alphabet: "dna", "rna", "protein", or the letters of another alphabet.
        name: The title: a tooltip in the SVG, and a heading on matplotlib axes.
    """

    heights: Floats
    alphabet: str
    name: str

    def __new__(cls, heights: Floats, alphabet: str, title: str) -> Self:
        logo = super().__new__(cls, "".join(_svg(heights, alphabet, title, _axis_top(heights))))
        logo.heights, logo.alphabet, logo.name = heights, alphabet, title
        heights.flags.writeable = False
        return logo

    @property
    def svg(self) -> str:
        """The SVG as a plain string. It has no ids, so any number can share a page."""
        return str(self)

    def save(self, path: Path) -> None:
        """Writes the SVG, whole or not at all."""
        path = checked_path("path", path)
        suffix = os.path.splitext(path)[1].lower()
        if suffix in (".png", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff"):
            raise ValueError(f"path: must be SVG; for {suffix}, use draw().figure.savefig(path)")
        _native.write_files([(path, self.encode())])

    def draw(self, ax: "Axes | None" = None, *, start: int = 0, stop: int | None = None) -> "Axes":
        """Draws the logo on matplotlib axes, new ones by default, and returns them.

        Column i is centred on x = i + 1, and y is in bits. `start` and `stop` choose a range of
        columns as a slice does.
        """
        from .plot import draw_outlines, new_axes

        width, top = len(self.heights), _axis_top(self.heights)
        start = integer("start", start, 0, width - 1)
        stop = width if stop is None else min(width, integer("stop", stop, start + 1))
        ax = ax or new_axes(min(0.8 + 0.28 * (stop - start), 200), 2.1 if self.name else 1.9)
        shapes = []
        for letter in _letters(self.heights[start:stop], self.alphabet, top):
            left = start + letter.column + 1 - _LETTER_WIDTH / 2
            box = left, letter.bottom, _LETTER_WIDTH, letter.height
            shapes.append((letter.outline, letter.color, box))
        draw_outlines(ax, shapes)
        inches = ax.bbox.width / ax.figure.dpi
        step = _label_step(stop, 96 * inches / (stop - start))
        ax.set_xticks([x for x in range(start + 1, stop + 1) if x % step == 0])
        ax.set(xlim=(start + 0.4, stop + 0.6), ylim=(0, top), yticks=_bit_ticks(top), ylabel="bits")
        ax.tick_params(axis="x", length=0 if step == 1 else 3)
        ax.spines[["top", "right"]].set_visible(False)
        if self.name:
            ax.set_title(self.name, parse_math=False)
        return ax

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<Logo{f' {self.name!r}' if self.name else ''} of {len(self.heights)} columns>"

    def __reduce__(self) -> tuple[type[Self], tuple[Floats, str, str]]:
        return type(self), (self.heights, self.alphabet, self.name)


def make_logo(
    probabilities: ArrayLike, alphabet: str, *, title: str = "", background: ArrayLike | None = None
) -> Logo:
    """The logo of a matrix of shape (width, letters) whose rows sum to 1.

    A stack is as high as its column's relative entropy to `background`, which is uniform by
    default. Its letters share that height by their probabilities, with the likeliest on top.

    >>> logo = make_logo([[1, 0, 0, 0], [0, 0.5, 0, 0.5]], "dna")
    >>> logo.heights.sum(axis=1)
    array([2., 1.])
    >>> logo.startswith("<svg")
    True
    """
    matrix = floats("probabilities", probabilities, ndim=2)
    motif = _native.motif_from_probabilities(matrix, text("alphabet", alphabet))
    matrix, size = motif["probabilities"], matrix.shape[1]
    background = np.full(size, 1 / size) if background is None else floats("background", background)
    if background.shape != (size,) or not (background > 1e-300).all():
        raise ValueError(f"background: must be {size} frequencies above 0, but got {background}")
    try:
        information = mdl.relative_entropy(matrix, background)
    except ValueError as error:
        raise ValueError(f"background:{str(error).partition(':')[2]}") from None
    return Logo(matrix * information[:, None], motif["alphabet"], text("title", title))


def fitted_svg(logo: Logo) -> str:
    """The SVG with an axis that ends above the tallest stack, but at 2 bits or more if it can."""
    top = min(_axis_top(logo.heights), max(2, math.ceil(logo.heights.sum(axis=1).max())))
    return "".join(_svg(logo.heights, logo.alphabet, logo.name, top))


def bare_svg(heights: Floats, alphabet: str, title: str, top: float) -> str:
    """A small logo `top` bits high, in one row with no axes and no ground, to set in a table."""
    stacks = "".join(_svg_stacks(heights, alphabet, top, _BARE_COLUMN, _BARE_STACK))
    opening = _svg_opening(len(heights) * _BARE_COLUMN, _BARE_STACK, title)
    return f'{opening}<g transform="translate(0 {_BARE_STACK})">{stacks}</g></svg>'


def _colors(letters: str) -> list[str]:
    """An alphabet that reorders or extends a standard one keeps its colours."""
    groups = {}
    if set("".join(_RESIDUE_COLORS)) <= set(letters):
        groups = _RESIDUE_COLORS
    elif set("ACG") <= set(letters):
        groups = _NUCLEOTIDE_COLORS
    known = {letter: color for group, color in groups.items() for letter in group}
    others = [letter for letter in letters if letter not in known]
    for index, letter in enumerate(others):
        # Steps of the golden ratio keep any number of hues apart.
        rgb = colorsys.hls_to_rgb((0.78 + 0.618 * index) % 1, 0.4, 0.72)
        known[letter] = "#" + bytes(round(255 * part) for part in rgb).hex()
    return [known[letter] for letter in letters]


def _letters(heights: Floats, alphabet: str, top: float) -> Iterator[_Letter]:
    """The letters that are tall enough to see, from the bottom of each stack up."""
    symbols = _native.alphabet(alphabet)[1]
    outlines = [_glyphs.OUTLINES.get(symbol, _glyphs.BLOCK) for symbol in symbols]
    colors = _colors(symbols)
    order = np.argsort(heights, axis=1, kind="stable")
    rising = np.take_along_axis(heights, order, axis=1)
    gaps = np.minimum(_LETTER_GAP * top, rising / 4)
    bottoms = rising.cumsum(axis=1) - rising + gaps
    shown = rising >= _SHORTEST_LETTER * top
    parts = shown.nonzero()[0], order[shown], bottoms[shown], (rising - gaps)[shown]
    for column, code, bottom, height in zip(*(part.tolist() for part in parts), strict=True):
        yield _Letter(column, outlines[code], colors[code], bottom, height)


def _axis_top(heights: Floats) -> float:
    """log2 of the alphabet's size, or a whole number above it where a background needs one."""
    usual, tallest = math.log2(heights.shape[1]), float(heights.sum(axis=1).max())
    return usual if tallest <= usual + 1e-6 else math.ceil(tallest)


def _bit_ticks(top: float) -> range:
    return range(0, int(top) + 1, math.ceil(top / 6))


def _label_step(last: int, column_pixels: float) -> int:
    """Every how many columns there is room for a number."""
    needed = (len(str(last)) * _DIGIT_STEP + 9) / column_pixels
    steps = (step * 10**power for power in range(9) for step in (1, 5))
    return next((step for step in steps if step >= needed), last)


def _svg(heights: Floats, alphabet: str, title: str, top: float) -> Iterator[str]:
    """The parts of the SVG. A long logo wraps into rows that share one scale."""
    count = len(heights)
    per_row = count if count <= _LONGEST_SINGLE_ROW else _WRAPPED_ROW
    column = _WIDE_COLUMN if count <= _MOST_WIDE_COLUMNS else _NARROW_COLUMN
    row_height, step = _TOP + _STACK + _BOTTOM, _label_step(count, column)
    width, height = _LEFT + per_row * column + _RIGHT, math.ceil(count / per_row) * row_height
    yield _svg_opening(width, height, title)
    yield f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>\n'
    for row, first in enumerate(range(0, count, per_row)):
        stacks = heights[first : first + per_row]
        baseline = row * row_height + _TOP + _STACK
        yield f'<g transform="translate({_LEFT} {baseline})" fill="{_AXIS}">'
        yield from _svg_axes(range(first + 1, first + len(stacks) + 1), step, column, top)
        yield from _svg_stacks(stacks, alphabet, top, column, _STACK)
        yield "</g>"
    yield "</svg>\n"


def _svg_opening(width: int, height: int, title: str) -> str:
    name = html.escape(_NOT_XML.sub("\ufffd", title) or "Sequence logo")
    # Character references keep the text ASCII, and so right in a file of any encoding.
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}" style="max-width:100%;height:auto">'
        f"<title>{name.encode('ascii', 'xmlcharrefreplace').decode()}</title>"
    )


def _svg_stacks(
    heights: Floats, alphabet: str, top: float, column: int, stack: int
) -> Iterator[str]:
    """The letters of one row, where `top` bits are `stack` pixels high."""
    for letter in _letters(heights, alphabet, top):
        x = (letter.column + (1 - _LETTER_WIDTH) / 2) * column
        y, tall = -(letter.bottom + letter.height) * stack / top, letter.height * stack / top
        yield _svg_path(letter.outline, x, y, _LETTER_WIDTH * column, tall, letter.color)


def _svg_axes(positions: range, step: int, column: int, top: float) -> Iterator[str]:
    """The axes of one row, whose first stack stands at the origin."""
    lines = f"M-3.5 {-_STACK - 0.5}V.5H{len(positions) * column}"
    for bits in _bit_ticks(top):
        y = round(-bits / top * _STACK) + (-0.5 if bits == top else 0.5)
        lines += f"M-3.5 {y}h-4"
        yield from _svg_number(bits, -10 - len(str(bits)) * _DIGIT_STEP / 2, y - _DIGIT_HEIGHT / 2)
    for index, position in enumerate(positions):
        if position % step == 0 or position == 1:
            x = (index + 0.5) * column
            lines += f"M{x:g} .5v3.5" if step > 1 else ""
            yield from _svg_number(position, x, 7)
    yield f'<path d="{lines}" fill="none" stroke="{_AXIS}"/>\n'
    scale = 0.1
    start = (_glyphs.BITS_WIDTH * scale - _STACK) / 2
    yield f'<path transform="matrix(0 {-scale} {scale} 0 -37 {start:g})" d="{_glyphs.BITS}"/>\n'


def _svg_number(number: int, centre: float, y: float) -> Iterator[str]:
    digits = str(number)
    left = centre - ((len(digits) - 1) * _DIGIT_STEP + _DIGIT_WIDTH) / 2
    for index, digit in enumerate(digits):
        x = left + index * _DIGIT_STEP
        yield _svg_path(_glyphs.OUTLINES[digit], x, y, _DIGIT_WIDTH, _DIGIT_HEIGHT)


def _svg_path(outline: str, x: float, y: float, width: float, height: float, fill: str = "") -> str:
    matrix = f"{width / _glyphs.SIZE:.4g} 0 0 {height / _glyphs.SIZE:.4g} {x:.5g} {y:.5g}"
    paint = f' fill="{fill}"' if fill else ""
    return f'<path{paint} transform="matrix({matrix})" d="{outline}"/>\n'
