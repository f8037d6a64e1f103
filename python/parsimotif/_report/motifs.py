"""The parts of the report that show motifs."""

from base64 import b64encode
from collections.abc import Iterator, Sequence

import numpy as np

from .. import _native
from .._arguments import Floats, Integers
from .._search import evalue_text, remarks
from ..comparison import Match
from ..discovered import DiscoveredMotif, Discovery
from ..logo import bare_svg, fitted_svg
from ..motif import Motif
from ..motif_files import format_motifs
from .markup import Markup, facts, percent, printable, signed, tag
from .positions import position_plot

_MEME_ALPHABETS = ("dna", "rna", "protein")
# Columns of a known motif that are drawn past either end of the one that was found.
_LONGEST_FLANK = 12
# The most columns of a logo that is still legible in half the page.
_WIDEST_BESIDE = 22


def overview(found: Discovery) -> Markup:
    """A table with a row for each motif, which links to its section."""
    named = any(motif.matches for motif in found)
    head = [tag("th", "#"), tag("th", "Motif"), tag("th", "Bits saved", css="number")]
    head += [tag("th", "Sequences", css="number")]
    head += [tag("th", "Fold", css="number roomy")] * (found[0].fold is not None)
    head += [tag("th", "Sites", css="number roomy")]
    head += [tag("th", "Closest known", css="roomy")] * named
    rows = []
    for rank, (motif, picture) in enumerate(zip(found, small_logos(found), strict=True), 1):
        link = f"#motif-{rank}"
        cells = [
            tag("td", tag("a", str(rank), href=link)),
            tag("td", tag("a", picture, href=link)),
            tag("td", _bits(motif), _marks(motif), css="number"),
            tag("td", percent(motif.share), css="number"),
            None if motif.fold is None else tag("td", f"{motif.fold:,.1f}", css="number roomy"),
            tag("td", f"{len(motif.sites):,}", css="number roomy"),
        ]
        closest = [(_name(m), " ", _similarity(m), _family(m)) for m in motif.matches[:1]]
        rows.append(tag("tr", cells, [tag("td", closest, css="roomy")] * named))
    table = tag("table", tag("thead", tag("tr", head)), tag("tbody", rows))
    return tag("nav", table, css="card overview", aria_label="Motifs")


def section(rank: int, motif: DiscoveredMotif, lengths: Integers) -> Markup:
    """All about one motif."""
    title = tag("h2", tag("span", str(rank), css="rank"), " ", tag("code", motif.consensus))
    warning = (
        "This motif saves nothing: it costs more bits to state than it takes off the sequences, "
        "so it may well be chance. It is here only because min_motifs or start asked for it."
    )
    figures = [
        ("bits saved", _bits(motif)),
        ("E-value", signed(evalue_text(motif.log10_evalue or 0))),
        ("of sequences", percent(motif.share)),
    ]
    if motif.control_share is not None:
        figures += [("of the control", percent(motif.control_share))]
        figures += [("fold", f"{motif.fold:,.1f}")]
    figures += [("sites", f"{len(motif.sites):,}"), ("columns", str(motif.width))]
    logos = [_part("Logo", Markup(fitted_svg(motif.logo())))]
    if motif.both_strands and _native.is_nucleotide(motif.alphabet):
        other = motif.reverse_complement().logo(title="Reverse complement")
        logos.append(_part("Reverse complement", Markup(fitted_svg(other))))
    details = [_part("Site positions", position_plot(motif, lengths))]
    if motif.matches:
        details.append(_part("Closest known motifs", _aligned_matches(motif)))
    return tag(
        "section",
        tag("header", title, _marks(motif)),
        None if motif.significant else tag("p", warning, css="warning"),
        facts(figures, "figures"),
        tag("div", logos + details, css="parts" + " stacked" * (motif.width > _WIDEST_BESIDE)),
        tag("footer", _matrix(motif), tag("div", _downloads(rank, motif), css="downloads")),
        id=f"motif-{rank}",
        css="card motif" + " chance" * (not motif.significant),
    )


def download_all(found: Discovery) -> Markup | None:
    """A button that saves every motif, if there are any and MEME's format can hold them."""
    if not found or found.sequences.alphabet not in _MEME_ALPHABETS:
        return None
    return _download("All motifs (MEME)", "motifs.meme", format_motifs(found))


def _download(label: str, name: str, content: str, kind: str = "text/plain") -> Markup:
    """A button that saves a file which the page itself holds."""
    address = f"data:{kind};base64,{b64encode(content.encode()).decode()}"
    return tag("a", label, href=address, download=name, title=f"Download {name}", css="button")


def _part(heading: str, content: Markup) -> Markup:
    return tag("div", tag("h3", heading), content, css="part")


def _bits(motif: DiscoveredMotif) -> str:
    return signed(f"{motif.bits_saved:,.1f}")


def _marks(motif: DiscoveredMotif) -> list[Markup]:
    said = [f"{motif.effect} the signal"] * bool(motif.effect)
    said += remarks(motif._figures(), motif.alphabet)
    return [tag("span", remark.partition(":")[0], css="mark") for remark in said]


def _name(match: Match) -> Markup:
    return tag("bdi", printable(match.label))


def _family(match: Match) -> Markup | None:
    if not match.family_label:
        return None
    name = tag("bdi", printable(match.family_label))
    return tag("small", name, f" family, {len(match.family):,}\xa0motifs")


def _similarity(match: Match) -> Markup:
    doubt = ", may be chance" * (not match.significant)
    return tag(
        "span", f"{match.similarity:.2f}{doubt}", css="note", title="Similarity, from 0 to 1"
    )


def small_logos(motifs: Sequence[Motif]) -> list[Markup]:
    """Logos on one scale, to set in a table."""
    return _strips(*((motif.logo().heights, motif.alphabet, motif.consensus) for motif in motifs))


def _strips(*logos: tuple[Floats, str, str]) -> list[Markup]:
    """Small logos on one scale, each from its heights, alphabet and title."""
    top = max(1.0, *(heights.sum(axis=1).max() for heights, _, _ in logos))
    return [Markup(bare_svg(*logo, top)) for logo in logos]


def _aligned_matches(motif: DiscoveredMotif) -> Markup:
    """The motif above its matches, all drawn in one frame of columns."""
    first = max(min(0, *(match.offset for match in motif.matches)), -_LONGEST_FLANK)
    ends = (match.offset + match.motif.width for match in motif.matches)
    last = min(max(motif.width, *ends), motif.width + _LONGEST_FLANK)

    def framed(shown: Motif, offset: int, title: str) -> tuple[Floats, str, str]:
        columns = np.arange(first, last) - offset
        inside = (columns >= 0) & (columns < shown.width)
        heights = np.zeros((len(columns), len(shown.letters)))
        heights[inside] = shown.logo().heights[columns[inside]]
        return heights, shown.alphabet, printable(title)

    labels = [tag("th", "This motif", scope="row", css="note")]
    logos = [framed(motif, 0, motif.consensus)]
    for match in motif.matches:
        known = match.motif if match.strand > 0 else match.motif.reverse_complement()
        notes = [tag("bdi", printable(known.id)), "\xa0· "] * (known.id not in ("", match.label))
        notes += [f"similarity\xa0{match.similarity:.2f}", "\xa0· reversed" * (match.strand < 0)]
        chance = signed(f"p\xa0{match.pvalue:.2g}\xa0· E\xa0{match.evalue:.2g}")
        chance += "\xa0· may be chance" * (not match.significant)
        lines = _family(match), tag("small", notes), tag("small", chance)
        labels.append(tag("th", _name(match), lines, scope="row"))
        logos.append(framed(known, match.offset, match.label))
    rows = zip(labels, _strips(*logos), strict=True)
    return tag("table", (tag("tr", label, tag("td", logo)) for label, logo in rows), css="matches")


def _matrix(motif: Motif) -> Markup:
    header = " " * 4 + "".join(f"{letter:>7}" for letter in motif.letters)
    rows = (
        f"{position:4}" + "".join(f"{value:7.3f}" for value in row)
        for position, row in enumerate(motif.probabilities.tolist(), 1)
    )
    return tag("details", tag("summary", "Matrix"), tag("pre", "\n".join([header, *rows])))


def _downloads(rank: int, motif: Motif) -> Iterator[Markup]:
    if motif.alphabet in _MEME_ALPHABETS:
        yield _download("MEME", f"motif-{rank}.meme", format_motifs(motif))
    else:
        rows = [motif.letters, *(map(str, row) for row in motif.probabilities.tolist())]
        yield _download("TSV", f"motif-{rank}.tsv", "".join("\t".join(row) + "\n" for row in rows))
    if _native.is_nucleotide(motif.alphabet):
        yield _download("JASPAR", f"motif-{rank}.jaspar", format_motifs(motif, "jaspar"))
    yield _download("Logo", f"motif-{rank}.svg", motif.logo(), "image/svg+xml")
