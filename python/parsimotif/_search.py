"""The search behind `discover` and its command.

Importing NumPy takes as long as a usual search, so only the inputs that need it import it.
"""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._job import Job
from ._options import SearchOptions, checked
from ._scalars import Path, checked_path, renamed, text

if TYPE_CHECKING:
    from .comparison import Match
    from .sequences import Sequences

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
    "bits_saved": ("{bits_saved:.1f}", "bits_saved"),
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
        control, genome, size = inputs["control"], inputs["genome"], inputs["size"]
        two = options["both_strands"] is not False
        source, alphabet = inputs["sequences"], inputs["alphabet"]
        signal = inputs["signal"]
        column = signal if isinstance(signal, str) else None
        self.encoded, self.sequences, values = _read(source, alphabet, genome, size, two, column)
        if signal is not None:
            signal = values if column is not None else _numbers(signal)
        self.alphabet = self.encoded.alphabet()
        if control is not None:
            with renamed("sequences", "control"):
                control = _read_control(control, self.alphabet, genome, size, two)
        if inputs["start"] is not None or inputs["known"] is not None:
            from .motif_files import as_motifs, as_starting_motif

            if inputs["start"] is not None:
                self.start = as_starting_motif(inputs["start"], self.alphabet)
            known = [] if inputs["known"] is None else as_motifs(inputs["known"], "known")
        self.found = _native.discover(self.encoded, control, signal, self.start, options, job)
        self.figures = self.found.figures()
        self.matches: list[list[Match]] = [[] for _ in self.figures]
        if known:
            from .comparison import match_motifs
            from .motif import Motif

            self.matches = [match_motifs(Motif._wrap(each), known) for each in self.found.motifs()]


def _read(
    source: Any,
    alphabet: Any,
    genome: Path | None,
    size: Any,
    two_strands: bool,
    column: str | None = None,
) -> "tuple[_native.Encoded, Sequences | None, list[float]]":
    """The sequences, as an object too if there is one already, and the numbers of a `column`."""
    alphabet = None if alphabet is None else text("alphabet", alphabet)
    if column is not None and not isinstance(source, str | os.PathLike):
        raise TypeError("signal: a string names a column, so the sequences must be a file's path")
    if genome is None and column is not None:
        path = checked_path("sequences", source)
        encoded, signal = _native.Encoded.read_signal(path, column, alphabet, Job(1))
        return encoded, None, signal
    if genome is None and isinstance(source, os.PathLike):
        return _native.Encoded.read(checked_path("sequences", source), alphabet, Job(1)), None, []
    from .peaks import Peaks, read_peaks_and_signal
    from .sequences import as_sequences

    alphabet, signal = alphabet and _native.alphabet(alphabet)[0], []
    if genome is not None:
        if not isinstance(source, str | os.PathLike):
            raise TypeError("sequences: with a genome, this must be the path of a file of peaks")
        is_turned = alphabet == "rna" or (alphabet in (None, "dna") and not two_strands)
        source, signal = read_peaks_and_signal(source, genome, size, is_turned, alphabet, column)
    elif isinstance(source, Peaks) and (alphabet == "rna" or not two_strands):
        source = source._on_own_strands()
    sequences = as_sequences(source, alphabet)
    return sequences._encoded, sequences, signal


def _numbers(signal: Any) -> list[float]:
    from ._arguments import floats

    values: list[float] = floats("signal", signal, 1).tolist()
    return values


def _read_control(
    source: Any, alphabet: str, genome: Path | None, size: Any, two_strands: bool
) -> _native.Encoded:
    if genome is not None:
        from .sequences import is_path

        if is_path(source):
            paths = checked_path("control", source), checked_path("genome", genome)
            return _native.read_control(*paths, size, alphabet, two_strands, Job(1))
    return _read(source, alphabet, None, None, two_strands)[0]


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
    labels = [f"{each[0].label} ({each[0].similarity:.2f})" if each else "" for each in matches]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    alignments = (str.ljust, str.ljust, *[str.rjust] * (len(columns) - 2))
    lines = [
        [align(cell, width) for align, cell, width in zip(alignments, row, widths, strict=True)]
        for row in cells
    ]
    for line, label in zip(lines, ["closest", *labels] if any(labels) else [], strict=False):
        line.append("".join(letter if letter.isprintable() else " " for letter in label))
    for line, row in zip(lines[1:], figures, strict=True):
        line += [f"({remark})" for remark in remarks(row, alphabet)]
    return "\n".join("  ".join(line).rstrip() for line in lines)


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
