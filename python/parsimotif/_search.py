"""The search behind `discover` and its command.

Importing NumPy takes as long as a usual search, so only the inputs that need it import it.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._inputs import Labelled
from ._job import Job
from ._options import SearchOptions, checked

if TYPE_CHECKING:
    from .comparison import Match

# All that a search may write into its folder.
RESULT_FILES = (
    "motifs.meme",
    "motifs.txt",
    "sites.tsv",
    "sites.bed",
    "pairs.tsv",
    "pairs.meme",
    "report.html",
)
# Each column's layout, and the figure without which it is left out.
_COLUMNS = {
    "motif": ("{id}", "id"),
    "consensus": ("{consensus}", "consensus"),
    "width": ("{width}", "consensus"),
    "bits_saved": ("{bits_saved:z.1f}", "bits_saved"),
    "sites": ("{sites}", "sites"),
    "share": ("{share:.1%}", "share"),
    "control": ("{control_share:.1%}", "control_share"),
    "fold": ("{fold:.1f}", "fold"),
    "signal": ("{effect}", "effect"),
    "evalue": ("{evalue}", "log10_evalue"),
}


def search_options(given: Mapping[str, object]) -> SearchOptions:
    """The options as the crate takes them: checked, and with a `width` as both limits."""
    options = checked(SearchOptions, given)
    if width := options.pop("width"):
        if options["min_width"] or options["max_width"]:
            raise ValueError("width: give either a width, or min_width and max_width")
        options["min_width"] = options["max_width"] = width
    return options


class Search:
    """Reads the inputs of `discover`, which `inputs` holds by name, and searches them."""

    def __init__(self, inputs: Mapping[str, Any], options: SearchOptions, job: Job) -> None:
        self.inputs, self.options, self.start, known = inputs, options, None, []
        two_strands = options["both_strands"] is not False
        given = Labelled(inputs, inputs["alphabet"], two_strands, options["seed"], job)
        self.encoded, self.sequences, self.alphabet = given.encoded, given.sequences, given.alphabet
        if inputs["start"] is not None or inputs["known"] is not None:
            from .motif_files import as_motifs, as_starting_motif

            if inputs["start"] is not None:
                self.start = as_starting_motif(inputs["start"], self.alphabet)
            known = [] if inputs["known"] is None else as_motifs(inputs["known"], "known")
        self.found = _native.discover(
            self.encoded, given.control, given.signal, self.start, options, job
        )
        self.figures = self.found.figures()
        self.matches: list[list[Match]] = [[] for _ in self.figures]
        if known:
            from .comparison import match_motifs
            from .motif import Motif

            motifs = map(Motif._wrap, self.found.motifs())
            self.matches = [match_motifs(each, known, order="significance") for each in motifs]


def evalue_text(log10: float) -> str:
    """An E-value, which may be too small for a float."""
    if log10 > -300:
        return f"{10 ** min(log10, 300):.2g}"
    return f"{10 ** (log10 % 1):.1f}e{log10 // 1:.0f}"


def remarks(row: Mapping[str, Any], alphabet: str) -> list[str]:
    """What sets a motif apart from an ordinary one."""
    said = {
        "saves nothing: may be chance": row["bits_saved"] <= 0,
        "part of a wider element": row["repeat"] == "wide",
        "tandem repeat": row["repeat"] == "tandem",
        "class": row["is_class"],
        "one strand": alphabet == "dna" and not row["both_strands"],
    }
    return [remark for remark, holds in said.items() if holds]


def table(
    figures: Sequence[Mapping[str, Any]], matches: "Sequence[Sequence[Match]]", alphabet: str
) -> str:
    """Lays out the figures of each motif, its closest match, and any remarks."""
    if not figures:
        return "No motif shortens the description of these sequences."
    columns = {
        name: layout for name, (layout, key) in _COLUMNS.items() if figures[0][key] is not None
    }
    cells = [tuple(columns)]
    for row in figures:
        derived = {"width": len(row["consensus"]), "evalue": evalue_text(row["log10_evalue"] or 0)}
        cells.append(tuple(layout.format(**row, **derived) for layout in columns.values()))
    labels = [_match_text(each[0]) if each else "" for each in matches]
    lines = aligned(cells, 2)
    for line, label in zip(lines, ["closest", *labels] if any(labels) else [], strict=False):
        line.append(_one_line(label))
    for line, row in zip(lines[1:], figures, strict=True):
        line += [f"({remark})" for remark in remarks(row, alphabet)]
    return "\n".join("  ".join(line).rstrip() for line in lines)


def aligned(rows: Sequence[Sequence[str]], texts: int) -> list[list[str]]:
    """Cells padded to their column's width. The first columns are `texts`, and the rest numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            _one_line(cell).ljust(width) if place < texts else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        for row in rows
    ]


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _match_text(match: "Match") -> str:
    family = f" of {match.family_label}" * bool(match.family_label)
    chance = f"p={match.pvalue:.2g}, E={match.evalue:.2g}"
    return f"{match.label} ({match.similarity:.2f}){family}, {chance}"


def gaps_text(gaps: Sequence[int], probabilities: Sequence[float]) -> str:
    """The commonest gap, and the range of them."""
    commonest = max(zip(probabilities, gaps, strict=True))[1]
    return f"{commonest}" + f" ({gaps[0]} to {gaps[-1]})" * (len(gaps) > 1)


def pair_lines(pairs: Sequence[Mapping[str, Any]]) -> str:
    """What follows the table: a line for each pair."""
    return "\n" * bool(pairs) + "".join(
        f"\npair{rank}  {pair['first']}, "
        f"a gap of {gaps_text(pair['gaps'], pair['probabilities'])}, "
        f"then {pair['second']}: saves {pair['bits_saved']:.1f} bits"
        for rank, pair in enumerate(pairs, 1)
    )
