"""The plot of where a motif's sites lie in their sequences."""

import math
from typing import NamedTuple

import numpy as np

from .._arguments import Floats, Integers
from ..discovered import DiscoveredMotif
from .markup import Markup, tag

_MOST_BINS, _FEWEST_BINS = 41, 9
# A few sequences that are far longer than the rest would squeeze all the others into one bar.
_SHARE_SHOWN = 0.99


class Histogram(NamedTuple):
    """Sites by their distance from the centre, and what even placement would give."""

    edges: Floats
    counts: Integers
    expected: Floats


def histogram(offsets: Floats, starts: Integers) -> Histogram:
    """Bins the offsets of sites whose sequences have room for so many `starts`."""
    span = int(np.quantile(starts, _SHARE_SHOWN, method="higher"))
    bins = np.clip(2 * math.sqrt(len(offsets)), _FEWEST_BINS, _MOST_BINS)
    # Offsets are whole or half letters. With a whole step and edges off that grid, every bar holds
    # as many possible offsets as the next.
    step = math.ceil(span / bins)
    side = math.ceil((span / step - 1) / 2)
    side += (span - 1) / 2 > (side + 0.5) * step - 0.25
    edges = (np.arange(-side, side + 2) - 0.5) * step - 0.25
    room, sites = np.unique(starts, return_counts=True)
    before_edge = np.clip(np.ceil(edges[:, None] + (room - 1) / 2), 0, room)
    return Histogram(edges, np.histogram(offsets, edges)[0], np.diff(before_edge @ (sites / room)))


def position_plot(motif: DiscoveredMotif, lengths: Integers) -> Markup:
    """The bars stretch to any width, so the labels are HTML and keep their size."""
    sites = motif.sites
    if not len(sites):
        return tag("p", "No window is more likely than not to be a site.", css="note")
    if motif.is_class:
        first, last = sites.start[0] + 1, sites.end[0]
        return tag("p", f"The logo covers positions {first} to {last} of each peptide.", css="note")
    edges, counts, expected = histogram(sites.offset, lengths[sites.sequence] - motif.width + 1)
    half = _round_up(max(counts.max(), expected.max()) / 2)
    top, bars = 2 * half, []
    for index, count in enumerate(counts.tolist()):
        low, high = edges[index] + 0.25, edges[index + 1] + 0.25
        tip = tag("title", f"{low:,g} to {high:,g}: {count:,} (even: {expected[index]:,.1f})")
        bars.append(tag("rect", tip, x=f"{index}.08", y=top - count, width=0.84, height=count))
    steps = (f"{index} {top - value:.2f}h1" for index, value in enumerate(expected))
    picture = tag(
        "svg",
        tag("path", d=f"M0 0h{len(counts)}M0 {half}h{len(counts)}", css="grid"),
        bars,
        tag("path", d="M" + "L".join(steps), css="even"),
        viewBox=f"0 0 {len(counts)} {top}",
        preserveAspectRatio="none",
        role="img",
        aria_label="Sites by their distance from the centre of the sequence",
    )
    counts_axis = [
        tag("span", _short(n * half), css="y", style=f"bottom:{n * 50}%") for n in (0, 1, 2)
    ]
    beyond = len(sites) - int(counts.sum())
    caption = tag(
        "figcaption",
        "Sites by letters from the sequence’s centre. Dashed: if spread evenly.",
        f" Further out, in the longest sequences: {beyond:,}." if beyond else None,
    )
    return tag("figure", tag("div", picture, counts_axis, _offset_axis(edges), css="plot"), caption)


def _offset_axis(edges: Floats) -> list[Markup]:
    reach = edges[-1] + 0.25
    step = _round_up(reach / 3.5)
    ticks = step * np.arange(-(reach // step), reach // step + 1)
    return [
        tag("span", _short(tick), css="x", style=f"left:{50 + 50 * tick / reach:.2f}%")
        for tick in ticks
    ]


def _round_up(value: float) -> int:
    """The next whole number that reads well on an axis."""
    power = 10 ** math.floor(math.log10(max(value, 1)))
    choices = (tenths * power / 10 for tenths in (10, 15, 20, 25, 30, 40, 50, 60, 80, 100))
    return int(next(choice for choice in choices if choice >= value and choice % 1 == 0))


def _short(number: float) -> str:
    size = abs(number)
    unit, suffix = (1e6, "M") if size >= 1e6 else (1e3, "k") if size >= 1e4 else (1, "")
    return f"{'−' * bool(number < 0)}{size / unit:,g}{suffix}"
