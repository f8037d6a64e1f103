"""Motif discovery by description length."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import takes
from ._inputs import named_inputs
from ._job import Job, Progress
from ._options import SearchOptions
from ._scalars import Path
from ._search import Search, search_options
from .discovered import DiscoveredMotif, Discovery, Pair, Sites
from .motif import Motif
from .motif_files import MotifSource
from .sequences import Sequences, SequenceSource


@takes(SearchOptions)
def discover(
    sequences: SequenceSource,
    *,
    control: "SequenceSource | None" = None,
    signal: str | ArrayLike | None = None,
    alphabet: str | None = None,
    start: Motif | str | ArrayLike | None = None,
    genome: Path | None = None,
    size: int | None = 100,
    known: MotifSource | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[SearchOptions],
) -> Discovery:
    """Finds the motifs that shorten the description of some sequences, best first.

    Args:
        sequences: Anything that `Sequences` takes; with a `genome`, a file of peaks.
        control: Report only motifs that are more common in the sequences than in these. With a
            `genome`, a path is a file of sequences or of peaks, and "genome" draws windows of it
            that match the sequences in length and GC.
        signal: One number a sequence, with NaN where it is missing; or the name of a column of
            the table or peak file. Report the motifs that raise or lower it.
        alphabet: "dna", "rna", "protein" or other letters. By default it is detected.
        start: A motif, a matrix or a word that the first motif is refined from.
        genome: A FASTA file to cut the peaks from; see `read_peaks`.
        size: The letters to cut around each summit or centre; None for whole peaks.
        known: Motifs, or a file of them, to name the results by; see `match_motifs`.
        threads: By default every core. The result does not depend on it.
        progress: Whether to show a bar (None: on a terminal), or `report(stage, done, total)`.

    >>> [motif.consensus for motif in discover("examples/data/peaks.fa")]
    ['TGACTCAGCA', 'AGATAAGG']
    """
    inputs = {"sequences": sequences, "control": control, "genome": genome, "known": known}
    with Job(threads, progress) as job:
        others = {"alphabet": alphabet, "size": size, "start": start, "signal": signal}
        return as_discovery(Search(inputs | others, search_options(options), job))


def as_discovery(search: Search) -> Discovery:
    """The result of a search, with its arrays."""
    found, inputs, motifs = search.found, search.inputs, []
    sequences = Sequences._wrap(search.encoded) if search.sequences is None else search.sequences
    for fields, figures, columns, matches in zip(
        found.motifs(), search.figures, found.sites(), search.matches, strict=True
    ):
        offset = (columns["start"] + columns["end"] - sequences.lengths[columns["sequence"]]) / 2
        fields |= figures | {"sites": Sites(**columns, offset=offset), "matches": matches}
        del fields["consensus"]
        motifs.append(DiscoveredMotif.__new__(DiscoveredMotif))
        motifs[-1].__setstate__(fields)
    settings = named_inputs(inputs, "known")
    settings |= {"start": search.start.consensus} if search.start is not None else {}
    settings |= {"alphabet": search.alphabet, **search.options}
    survey = found.survey()
    survey["background"] = np.array(survey["background"])
    pairs = [
        Pair(
            Motif._wrap(first),
            Motif._wrap(second),
            np.array(row["gaps"], np.int64),
            np.array(row["probabilities"]),
            row["bits_saved"],
        )
        for (first, second), row in zip(found.paired_motifs(), found.pairs(), strict=True)
    ]
    return Discovery(motifs, sequences, settings=settings, pairs=pairs, **survey)
