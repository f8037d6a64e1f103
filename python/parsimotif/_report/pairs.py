"""The part of the report that shows a pair: its two logos, and the gaps between them."""

from .._search import gaps_text
from ..discovered import Pair
from ..logo import fitted_svg
from .markup import Markup, facts, percent, tag


def pair_section(rank: int, pair: Pair) -> Markup:
    """All about one pair."""
    gaps, probabilities = pair.gaps.tolist(), pair.probabilities.tolist()
    names = [tag("code", pair.first.consensus), " … ", tag("code", pair.second.consensus)]
    figures = [("bits saved", f"{pair.bits_saved:,.1f}"), ("gap", gaps_text(gaps, probabilities))]
    parts = {
        "First": Markup(fitted_svg(pair.first.logo())),
        "Letters between them": _gap_bars(dict(zip(gaps, probabilities, strict=True))),
        "Second": Markup(fitted_svg(pair.second.logo())),
    }
    return tag(
        "section",
        tag("header", tag("h2", f"Pair {rank}: ", names)),
        facts(figures, "figures"),
        tag(
            "div",
            (tag("div", tag("h3", name), part, css="part") for name, part in parts.items()),
            css="parts paired",
        ),
        id=f"pair-{rank}",
        css="card",
    )


def _gap_bars(probabilities: dict[int, float]) -> Markup:
    """A bar for each gap, from one less than the least to one more than the greatest."""
    top = max(probabilities.values())

    def bar(gap: int) -> Markup:
        share = probabilities.get(gap, 0.0)
        height = f"height:{100 * share / top:.0f}px"
        return tag("div", tag("div", style=height), str(gap), title=f"{gap}: {percent(share)}")

    shown = range(max(min(probabilities) - 1, 0), max(probabilities) + 2)
    return tag("div", map(bar, shown), css="gaps", role="img", aria_label="The share of each gap")
