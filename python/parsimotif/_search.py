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

_HEADER = ("motif", "consensus", "width", "bits_saved", "sites", "share")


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
        self.encoded, self.sequences = _read(inputs["sequences"], inputs["alphabet"], genome, size)
        self.alphabet = self.encoded.alphabet()
        if control is not None:
            with renamed("sequences", "control"):
                control = _read(control, self.alphabet, genome, size, may_be_letters=True)[0]
        if inputs["start"] is not None or inputs["known"] is not None:
            from .motif_files import as_motifs, as_starting_motif

            if inputs["start"] is not None:
                self.start = as_starting_motif(inputs["start"], self.alphabet)
            known = [] if inputs["known"] is None else as_motifs(inputs["known"], "known")
        self.found = _native.discover(self.encoded, control, self.start, options, job)
        self.figures = self.found.figures()
        self.matches: list[list[Match]] = [[] for _ in self.figures]
        if known:
            from .comparison import match_motifs
            from .motif import Motif

            self.matches = [match_motifs(Motif._wrap(each), known) for each in self.found.motifs()]


def _read(
    source: Any, alphabet: Any, genome: Path | None, size: Any, may_be_letters: bool = False
) -> "tuple[_native.Encoded, Sequences | None]":
    if genome is None and isinstance(source, os.PathLike):
        alphabet = None if alphabet is None else text("alphabet", alphabet)
        return _native.Encoded.read(checked_path("sequences", source), alphabet, Job(1)), None
    from .peaks import read_peaks
    from .sequences import as_sequences, is_path

    if genome is None or (may_be_letters and not is_path(source)):
        sequences = as_sequences(source, alphabet)
    elif isinstance(source, str | os.PathLike):
        sequences = read_peaks(source, genome, size=size, stranded=None, alphabet=alphabet)
    else:
        raise TypeError("sequences: with a genome, this must be the path of a file of peaks")
    return sequences._encoded, sequences


def table(figures: Sequence[Mapping[str, Any]], matches: "Sequence[Sequence[Match]]") -> str:
    """Lays out the figures of each motif, and its closest match."""
    if not figures:
        return "No motif shortens the description of these sequences."
    layout = ("{id}", "{consensus}", "{width}", "{bits_saved:.1f}", "{sites}", "{share:.1%}")
    cells = [_HEADER] + [
        tuple(cell.format(**row, width=len(row["consensus"])) for cell in layout) for row in figures
    ]
    labels = [f"{each[0].label} ({each[0].similarity:.2f})" if each else "" for each in matches]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    alignments = (str.ljust, str.ljust, *[str.rjust] * (len(layout) - 2))
    lines = [
        [align(cell, width) for align, cell, width in zip(alignments, row, widths, strict=True)]
        for row in cells
    ]
    for line, label in zip(lines, ["closest", *labels] if any(labels) else [], strict=False):
        line.append("".join(letter if letter.isprintable() else " " for letter in label))
    for line, row in zip(lines[1:], figures, strict=True):
        line += ["(saves nothing: may be chance)"] * (row["bits_saved"] <= 0)
    return "\n".join("  ".join(line).rstrip() for line in lines)
