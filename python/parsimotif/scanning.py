"""Scanning sequences for known motifs."""

import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import floats
from ._job import Job, Progress
from ._scalars import checked_path, flag, integer, is_iterable, real, renamed, shown
from .hits import Hits as Hits
from .motif import Motif
from .motif_files import MotifSource, as_motifs
from .sequences import Sequences, SequenceSource, as_sequences, is_path

Background: TypeAlias = "ArrayLike | Mapping[str, float] | SequenceSource | None"

_FEW_NAMES = 1000


def scan(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    pvalue: float | None = None,
    background: Background = None,
    pseudocounts: float = 0.1,
    both_strands: bool = True,
    mask_lower_case: bool = False,
    header_base: int | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Hits:
    """Finds every window that a motif matches. Windows with an ambiguous letter are skipped.

    Args:
        motifs: A motif file, one motif or profile, or several.
        sequences: Whatever `Sequences` takes.
        pvalue: The largest p-value of a hit. A warning names the motifs that cannot reach it. By
            default it is 1e-4, or the best word's p-value for a motif too short to reach that.
        background: Letter frequencies, as an array or a mapping; the path of a MEME background
            file or of sequences; or sequences. By default it is uniform, or Robinson's for protein.
            On two strands each base is averaged with its complement.
        pseudocounts: A motif is smoothed as
            (nsites * p + pseudocounts * background) / (nsites + pseudocounts).
        both_strands: Whether DNA motifs are looked for on both strands of DNA. RNA and protein
            always have one.
        mask_lower_case: Whether letters in lower case count as ambiguous.
        header_base: Reads each sequence's name as chromosome:start-end, counted from this number
            (0 from bedtools, 1 from samtools), and gives positions in the genome.
        threads: Worker threads. By default, every core. The result does not depend on it.
        progress: True for a bar, or a function `report(stage, done, total)`.

    >>> hits = scan(Motif.from_sites(["TGACTCAA"]), "ccTGACTCAAnnTTGAGTCA")
    >>> hits.start.tolist(), hits.strand.tolist(), bool(hits.pvalue[0] == 4.0**-8)
    ([2, 12], [1, -1], True)
    """
    request = Request(motifs, pvalue, pseudocounts, both_strands, mask_lower_case)
    encoded = request.encode(sequences, background)
    base = None if header_base is None else integer("header_base", header_base, 0, 1)
    with Job(threads, progress) as job:
        columns, summary, chromosomes = _native.scan_hits(request, encoded._encoded, base, job)
    _warn(summary.pop("warning"))
    summary["unreachable"] = dict(summary["unreachable"])
    for name in ("background", "thresholds"):
        summary[name] = np.array(summary[name], dtype=np.float64)
    for name in ("tested_windows", "skipped_windows", "skipped_records"):
        summary[name] = np.array(summary[name], dtype=np.int64)
    ids = summary["motif_ids"]
    return Hits(
        **columns,
        **summary,
        motif_names=[motif.name or id for motif, id in zip(request.motifs, ids, strict=True)],
        _names=chromosomes or (encoded.names if len(encoded) <= _FEW_NAMES else encoded),
    )


def count_hits(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    pvalue: float | None = None,
    background: Background = None,
    pseudocounts: float = 0.1,
    both_strands: bool = True,
    mask_lower_case: bool = False,
    threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.int64]:
    """The number of hits of `scan`, of shape (sequences, motifs). The hits are never all in memory.

    >>> count_hits(Motif.from_sites(["TGACTCAA"]), ["TGACTCAATTGAGTCA", "ACGT"]).tolist()
    [[2], [0]]
    """
    request = Request(motifs, pvalue, pseudocounts, both_strands, mask_lower_case)
    encoded = request.encode(sequences, background)._encoded
    with Job(threads, progress) as job:
        counts, warning = _native.count_hits(request, encoded, job)
    _warn(warning)
    return counts


def best_scores(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    background: Background = None,
    pseudocounts: float = 0.1,
    both_strands: bool = True,
    mask_lower_case: bool = False,
    threads: int | None = None,
    progress: Progress = False,
) -> NDArray[np.float32]:
    """The best score in bits on any strand, of shape (sequences, motifs).

    It is -inf where a sequence has no window to score. The options are those of `scan`.

    >>> best_scores(Motif.from_sites(["TGAC"]), ["AGTCAT", "TG"], pseudocounts=0).tolist()
    [[8.0], [-inf]]
    """
    request = Request(motifs, None, pseudocounts, both_strands, mask_lower_case)
    encoded = request.encode(sequences, background)._encoded
    with Job(threads, progress) as job:
        return _native.best_scores(request, encoded, job)


def scores(
    motif: MotifSource,
    sequences: SequenceSource,
    *,
    background: Background = None,
    pseudocounts: float = 0.1,
    both_strands: bool = True,
    mask_lower_case: bool = False,
    threads: int | None = None,
) -> list[NDArray[np.float32]]:
    """Every window's score in bits: for each sequence, an array of shape (strands, windows).

    Column i is the window that starts at position i, on the forward strand and then, for DNA, on
    the reverse. A window with an ambiguous letter is NaN. The options are those of `scan`.

    >>> forward, reverse = scores(Motif.from_sites(["TG"]), "TGCAN", pseudocounts=0)[0]
    >>> forward.tolist(), reverse.tolist()
    ([4.0, -inf, -inf, nan], [-inf, -inf, 4.0, nan])
    """
    request = Request(as_motifs(motif, "motif"), None, pseudocounts, both_strands, mask_lower_case)
    if len(request.motifs) != 1:
        raise ValueError(f"motif: must be one motif, but got {len(request.motifs)}")
    encoded = request.encode(sequences, background)
    by_strand = _native.window_scores(request, encoded._encoded, Job(threads)).T
    lengths = encoded.lengths
    starts = np.cumsum(lengths) - lengths
    ends = starts + np.maximum(lengths - request.motifs[0].width + 1, 0)
    return [by_strand[:, a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


class Request:
    """The motifs and options of a scan, as the extension reads them."""

    def __init__(
        self,
        motifs: MotifSource,
        pvalue: float | None,
        pseudocounts: float,
        both_strands: bool,
        mask_lower_case: bool,
    ) -> None:
        self.motifs: list[Motif] = as_motifs(motifs)
        self.pvalue = None if pvalue is None else real("pvalue", pvalue)
        self.pseudocounts = real("pseudocounts", pseudocounts)
        self.both_strands = flag("both_strands", both_strands)
        self.mask_lower_case = flag("mask_lower_case", mask_lower_case)
        self.background: list[float] | None = None

    def encode(self, sequences: SequenceSource, background: Background) -> Sequences:
        """Encodes the sequences in an alphabet that suits the motifs, and sets the background."""
        alphabet = self.motifs[0].alphabet if self.motifs else None
        if alphabet not in ("dna", "rna"):
            encoded = as_sequences(sequences, alphabet)
        else:
            # DNA and RNA are told apart by their letters, but a few IUPAC codes look like protein.
            sequences = list(sequences) if hasattr(sequences, "__next__") else sequences  # type: ignore[arg-type]
            encoded = as_sequences(sequences)
            if encoded.alphabet == "protein" and not is_path(sequences):
                encoded = as_sequences(sequences, alphabet)
        if background is not None:
            with renamed("sequences", "background"):
                self.background = _frequencies(background, alphabet or encoded.alphabet)
        return encoded


def _warn(warning: str | None) -> None:
    if warning is not None:
        warnings.warn(warning, stacklevel=3)


def _frequencies(source: Any, alphabet: str) -> list[float]:
    if is_path(source, alphabet):
        return _native.read_background(checked_path("background", source), alphabet, Job(1))
    if isinstance(source, Mapping) and all(isinstance(value, Real) for value in source.values()):
        source = _in_letter_order(source, alphabet)
    elif hasattr(source, "__next__"):
        source = list(source)
    if not is_iterable(source) or not _holds_sequences(source):
        frequencies: list[float] = floats("background", source, ndim=1).tolist()
        return frequencies
    return _native.sequence_background(as_sequences(source, alphabet)._encoded)


def _holds_sequences(source: Iterable[Any]) -> bool:
    if isinstance(source, np.ndarray) and source.dtype.kind in "biuf":
        return source.ndim > 1
    return isinstance(source, Sequences | bytes) or not isinstance(next(iter(source), 0), Real)


def _in_letter_order(frequencies: Mapping[Any, Any], alphabet: str) -> list[Any]:
    letters = _native.alphabet(alphabet)[1]
    synonym = {"dna": {"U": "T"}, "rna": {"T": "U"}}.get(alphabet, {})
    keys = [synonym.get(str(key).upper(), str(key).upper()) for key in frequencies]
    if sorted(keys) != sorted(letters):
        raise ValueError(
            f"background: must have the keys {letters}, but has {shown(list(frequencies))}"
        )
    by_letter = dict(zip(keys, frequencies.values(), strict=True))
    return [by_letter[letter] for letter in letters]
