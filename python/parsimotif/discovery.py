"""Motif discovery by description length."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._job import Job, Progress
from ._scalars import Path, renamed
from ._search import search_options
from .comparison import match_motifs
from .discovered import DiscoveredMotif, Discovery, Sites
from .motif import Motif, as_motif
from .motif_files import MotifSource, as_motifs
from .peaks import read_peaks
from .sequences import Sequences, SequenceSource, as_sequences, is_path


def discover(
    sequences: SequenceSource,
    *,
    max_motifs: int | None = None,
    min_motifs: int = 0,
    control: "SequenceSource | None" = None,
    alphabet: str | None = None,
    site_model: Literal["zoops", "oops", "anr"] = "zoops",
    width: int | None = None,
    min_width: int | None = None,
    max_width: int | None = None,
    both_strands: bool | None = None,
    palindromes: bool = False,
    start: Motif | str | ArrayLike | None = None,
    background_order: int | None = None,
    mask_lower_case: bool = False,
    mask_repeats: bool = True,
    discriminative: bool = True,
    genome: Path | None = None,
    size: int | None = 100,
    known: MotifSource | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Discovery:
    """Finds the motifs that shorten the description of some sequences, best first.

    Args:
        sequences: Anything that `Sequences` takes; with a `genome`, a BED or narrowPeak file.
        max_motifs: Report at most this many. By default, all that save bits.
        min_motifs: Report this many even if they save nothing; see `DiscoveredMotif.significant`.
        control: Report only motifs that are more common in the sequences than in these. With a
            `genome`, a path is a file of peaks too.
        alphabet: "dna", "rna", "protein" or other letters. By default it is detected.
        site_model: Sites per sequence: "zoops" is zero or one, "oops" one, "anr" any number.
        width: A fixed width. By default description length chooses it, between the next two.
        min_width: By default 6.
        max_width: By default 30.
        both_strands: Whether sites may lie on the other strand. By default they may for DNA alone.
        palindromes: Look only for motifs that equal their reverse complement.
        start: A motif, a matrix or a word that the first motif is refined from.
        background_order: Of the Markov chain. By default, the one up to 2 that codes shortest.
        mask_lower_case: Leave out the letters that are written in lower case.
        mask_repeats: Count duplicated sequences, and repeats longer than a motif, only once.
        discriminative: With 200 nucleotide sequences or more, and no control or start, prefer the
            motifs that explain most sequences, and sharpen the first against shuffles. Without it,
            bits alone give the order, and every matrix holds the frequencies of its sites.
        genome: A FASTA file to cut the peaks from; see `read_peaks`.
        size: The letters to cut around each summit or centre; None for whole peaks.
        known: Motifs, or a file of them, to name the results by; see `match_motifs`.
        seed: Chooses the samples of sequences that candidates are tried on.
        threads: By default every core. The result does not depend on it.
        progress: Whether to show a bar (None: on a terminal), or `report(stage, done, total)`.

    >>> [motif.consensus for motif in discover("examples/data/peaks.fa")]
    ['TGACTCAGCA', 'AGATAAGG']
    """
    options = search_options(locals())
    with Job(threads, progress) as job:
        searched = _read(sequences, alphabet, genome, size)
        other = None if control is None else _read_control(control, searched, genome, size)
        first = None if start is None else _starting_motif(start, searched.alphabet)
        collection = [] if known is None else as_motifs(known, "known")
        found = _native.discover(searched._encoded, other, first, options, job)
    inputs = {"sequences": sequences, "control": control, "genome": genome, "known": known}
    settings: dict[str, Any] = {
        name: _describe(value) for name, value in inputs.items() if value is not None
    }
    settings |= {"size": size} if genome is not None else {}
    settings |= {"start": first.consensus} if first is not None else {}
    survey = found.survey()
    return Discovery(
        motifs=[_discovered(fields, searched, collection) for fields in found.motifs()],
        sequences=searched,
        background=np.array(survey.pop("background")),
        settings=settings | {"alphabet": searched.alphabet} | options,
        **survey,
    )


def _read(source: Any, alphabet: str | None, genome: Path | None, size: int | None) -> Sequences:
    if genome is None:
        return as_sequences(source, alphabet)
    if not isinstance(source, str | os.PathLike):
        raise TypeError("sequences: with a genome, this must be the path of a file of peaks")
    return read_peaks(source, genome, size=size, stranded=alphabet == "rna", alphabet=alphabet)


def _read_control(
    control: Any, searched: Sequences, genome: Path | None, size: int | None
) -> _native.Encoded:
    with renamed("sequences", "control"):
        return _read(
            control, searched.alphabet, genome if is_path(control) else None, size
        )._encoded


def _starting_motif(start: Any, alphabet: str) -> Motif:
    if isinstance(start, str) and not is_path(start, alphabet):
        with renamed("sites", "start"), renamed("sequences", "start"):
            return Motif.from_sites([start], alphabet)
    if not isinstance(start, str | os.PathLike):
        return as_motif("start", start, alphabet)
    motifs = as_motifs(start, "start")
    if len(motifs) != 1:
        raise ValueError(f"start: {start} must hold one motif, but holds {len(motifs)}")
    return motifs[0]


def _describe(source: Any) -> str:
    return os.fspath(source) if is_path(source) else "in memory"


def _discovered(
    fields: dict[str, Any], sequences: Sequences, known: list[Motif]
) -> DiscoveredMotif:
    columns = fields.pop("sites")
    offset = (columns["start"] + columns["end"] - sequences.lengths[columns["sequence"]]) / 2
    motif = DiscoveredMotif.__new__(DiscoveredMotif)
    motif.__setstate__(fields.pop("motif") | fields | {"sites": Sites(**columns, offset=offset)})
    motif.matches = match_motifs(motif, known) if known else []
    return motif
