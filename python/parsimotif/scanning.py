"""Scanning sequences for known motifs."""

import warnings
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import takes
from ._background import BackgroundSource, as_frequencies
from ._job import Job, Progress
from ._options import HitOptions, ScoreOptions, checked
from ._scalars import Path, integer, renamed
from .hits import Hits
from .motif import Motif
from .motif_files import MotifSource, as_motifs
from .peaks import Peaks, read_peaks
from .sequences import SequenceSource, as_sequences, is_path

_FEW_NAMES = 1000


@takes(HitOptions)
def scan(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    background: BackgroundSource = None,
    header_base: int | None = None,
    genome: Path | None = None,
    size: int | None = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[HitOptions],
) -> Hits:
    """Finds every window that a motif matches. Windows with an ambiguous letter are skipped.

    A warning names the motifs that cannot reach a given `pvalue`. Only DNA has two strands. A scan
    has no gaps, so to find the homologues of a protein profile, use `search`.

    Args:
        motifs: A motif file, one motif or profile, or several.
        sequences: Whatever `Sequences` takes; with a `genome`, the path of a file of peaks.
        background: Letter frequencies, as an array or a mapping; the path of a MEME background
            file or of sequences; or sequences. By default it is uniform, or Robinson's for protein.
            On two strands each base is averaged with its complement. Without one, q-values expect
            as many false hits as the sequences' own composition gives.
        header_base: Reads each sequence's name as chromosome:start-end, counted from this number
            (0 from bedtools, 1 from samtools), and gives positions in the genome.
        genome: A FASTA file to cut the peaks out of. Positions are then in the genome.
        size: The letters to take around each peak's summit or centre. By default, all of it.
        threads: Worker threads. By default, every core. The result does not depend on it.
        progress: True for a bar, or a function `report(stage, done, total)`.

    >>> hits = scan(Motif.from_sites(["TGACTCAA"]), "ccTGACTCAAnnTTGAGTCA")
    >>> hits.start.tolist(), hits.strand.tolist(), bool(hits.pvalue[0] == 4.0**-8)
    ([2, 12], [1, -1], True)
    """
    motifs, peaks = as_motifs(motifs), None
    base = None if header_base is None else integer("header_base", header_base, 0, 1)
    if genome is not None:
        if base is not None:
            raise ValueError("header_base: peaks from a genome have their positions already")
        sequences = peaks = _read_peaks(motifs, sequences, genome, size, options)
    elif size is not None:
        raise ValueError("size: it is that of peaks, and needs a genome")
    request = Request(motifs, sequences, background, options)
    with Job(threads, progress) as job:
        result = _native.scan_hits(request, base, peaks, job)
    _warn(result["scanner"].pop("warning"))
    ids, scanned = result["scanner"]["motif_ids"], request.sequences
    hits = Hits(
        **result["hits"],
        **result["scanner"],
        motif_names=[motif.name or id for motif, id in zip(request.motifs, ids, strict=True)],
        _names=result["chromosomes"] or (scanned.names if len(scanned) <= _FEW_NAMES else scanned),
        _scoring=(request.motifs, scanned.alphabet, request.background, request.options),
    )
    return request.turn_back(hits) if base is None else hits


@takes(HitOptions)
def count_hits(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    background: BackgroundSource = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[HitOptions],
) -> NDArray[np.int64]:
    """The number of hits of `scan`, of shape (sequences, motifs). The hits are never all in memory.

    >>> count_hits(Motif.from_sites(["TGACTCAA"]), ["TGACTCAATTGAGTCA", "ACGT"]).tolist()
    [[2], [0]]
    """
    request = Request(as_motifs(motifs), sequences, background, options)
    with Job(threads, progress) as job:
        counts, warning = _native.count_hits(request, job)
    _warn(warning)
    return counts


@takes(ScoreOptions)
def best_scores(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    background: BackgroundSource = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[ScoreOptions],
) -> NDArray[np.float32]:
    """The best score in bits on any strand, of shape (sequences, motifs).

    It is -inf where a sequence has no window to score. The arguments are those of `scan`.

    >>> best_scores(Motif.from_sites(["TGAC"]), ["AGTCAT", "TG"], pseudocounts=0).tolist()
    [[8.0], [-inf]]
    """
    request = Request(as_motifs(motifs), sequences, background, checked(ScoreOptions, options))
    with Job(threads, progress) as job:
        return _native.best_scores(request, job)


@takes(ScoreOptions)
def scores(
    motif: MotifSource,
    sequences: SequenceSource,
    *,
    background: BackgroundSource = None,
    threads: int | None = None,
    **options: Unpack[ScoreOptions],
) -> list[NDArray[np.float32]]:
    """Every window's score in bits: for each sequence, an array of shape (strands, windows).

    Column i is the window that starts at position i, on the forward strand and then, for DNA, on
    the reverse. A window with an ambiguous letter is NaN. The arguments are those of `scan`.

    >>> forward, reverse = scores(Motif.from_sites(["TG"]), "TGCAN", pseudocounts=0)[0]
    >>> forward.tolist(), reverse.tolist()
    ([4.0, -inf, -inf, nan], [-inf, -inf, 4.0, nan])
    """
    if len(motifs := as_motifs(motif, "motif")) != 1:
        raise ValueError(f"motif: must be one motif, but got {len(motifs)}")
    request = Request(motifs, sequences, background, checked(ScoreOptions, options))
    by_strand = _native.window_scores(request, Job(threads)).T
    lengths = request.sequences.lengths
    starts = np.cumsum(lengths) - lengths
    ends = starts + np.maximum(lengths - request.motifs[0].width + 1, 0)
    each = [by_strand[:, a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    if request.turned is None:
        return each
    return [rows[:, ::step] for rows, step in zip(each, request.turned.tolist(), strict=True)]


class Request:
    """The inputs and options of a scan, as the extension reads them."""

    def __init__(
        self, motifs: list[Motif], source: Any, background: Any, options: Mapping[str, object]
    ) -> None:
        self.motifs, self.options = motifs, checked(HitOptions, options)
        alphabet = motifs[0].alphabet if motifs else None
        source = list(source) if hasattr(source, "__next__") else source
        sequences = as_sequences(source, _native.alphabet_for_sequences(alphabet))
        # A few IUPAC codes alone look like protein.
        if alphabet and sequences.alphabet == "protein" != alphabet and not is_path(source):
            sequences = as_sequences(source, alphabet)
        self.turned: NDArray[np.int8] | None = None
        if (
            isinstance(sequences, Peaks)
            and alphabet in ("dna", "rna")
            and not _has_two_strands(motifs, self.options)
        ):
            self.turned, sequences = sequences._own_strands, sequences._on_own_strands()
        self.sequences, self.encoded = sequences, sequences._encoded
        self.background = as_frequencies(background, alphabet or sequences.alphabet)

    def turn_back(self, hits: Hits) -> Hits:
        """Moves the hits of peaks that were turned for the scan to the sequences as given."""
        if self.turned is not None:
            hits.strand, lengths = self.turned[hits.sequence], self.sequences.lengths[hits.sequence]
            spans = np.array([hits.start, hits.end])
            hits.start, hits.end = np.where(hits.strand < 0, lengths - spans[::-1], spans)
        return hits


def _has_two_strands(motifs: list[Motif], options: Mapping[str, object]) -> bool:
    return bool(options.get("both_strands", True)) and all(m.alphabet == "dna" for m in motifs)


def _read_peaks(
    motifs: list[Motif], path: Any, genome: Path, size: int | None, options: Mapping[str, object]
) -> Peaks:
    alphabet = motifs[0].alphabet if motifs else "dna"
    stranded = _native.is_nucleotide(alphabet) and not _has_two_strands(motifs, options)
    with renamed("path", "sequences"):
        return read_peaks(path, genome, size=size, stranded=stranded, alphabet=alphabet)


def _warn(warning: str | None) -> None:
    if warning is not None:
        warnings.warn(warning, stacklevel=3)
