"""The sequences of peaks, cut out of a genome."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import Integers
from ._job import Job
from ._scalars import Path, checked_path, flag, integer, text
from .sequences import Sequences

_REGION_FIELDS = ("chromosomes", "starts", "strands", "_own_strands")


class Peaks(Sequences):
    """Sequences with their places in a genome, as `read_peaks` returns them.

    Letter `i` of a sequence is at `start + i` in its chromosome, or at `end - 1 - i` where its
    strand is -1.

    Attributes:
        chromosomes: The chromosome of each sequence.
        starts: Where each starts, counted from 0 on the forward strand.
        strands: -1 where the sequence was reverse-complemented, and otherwise 1.
    """

    chromosomes: list[str]
    starts: Integers
    strands: NDArray[np.int8]
    # What a search of one strand still has to turn: the file's strands, unless they were settled.
    _own_strands: NDArray[np.int8] | None = None

    @property
    def ends(self) -> Integers:
        """The position after the last of each sequence, on the forward strand."""
        return self.starts + self.lengths

    def _on_own_strands(self) -> "Peaks":
        if self._own_strands is None:
            return self
        turned = Peaks._wrap(self._encoded.turned(self._own_strands))
        turned.chromosomes, turned.starts = self.chromosomes, self.starts
        turned.strands = self._own_strands
        return turned

    def __repr__(self) -> str:
        return super().__repr__().replace("Sequences", "Peaks", 1)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {field: getattr(self, field) for field in _REGION_FIELDS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({field: state.get(field) for field in _REGION_FIELDS})
        super().__setstate__({key: state[key] for key in state if key not in _REGION_FIELDS})


def read_peaks(
    path: Path,
    genome: Path,
    *,
    size: int | None = 100,
    stranded: bool | None = None,
    alphabet: str | None = None,
) -> Peaks:
    """Reads a file of peaks, and cuts each out of a genome.

    Args:
        path: BED, narrowPeak, broadPeak, a list of chromosome:start-end, or a table whose header
            names its columns; plain or gzipped.
        genome: A FASTA file, plain, gzipped or bgzipped. An index beside it (.fai) is used if it
            fits the file. None is needed, and none is written.
        size: The letters to take around the summit, or else around the centre; fewer at
            a chromosome's ends. None takes whole intervals.
        stranded: Whether to reverse-complement the peaks on the minus strand. By default that
            is done for RNA, and else left to any later search of one strand.
        alphabet: The alphabet of the result. By default it is DNA.

    Raises:
        FormatError: A line is no peak, or the genome lacks its chromosome or its position.
    """
    return read_peaks_and_signal(path, genome, size, stranded, alphabet, None)[0]


def read_peaks_and_signal(
    path: Path,
    genome: Path,
    size: int | None,
    stranded: bool | None,
    alphabet: str | None,
    column: str | None,
) -> tuple[Peaks, list[float]]:
    """`read_peaks`, with the numbers of a column if one is named."""
    encoded, regions = _native.read_peaks(
        checked_path("path", path),
        checked_path("genome", genome),
        None if size is None else integer("size", size, 1),
        None if stranded is None else flag("stranded", stranded),
        "dna" if alphabet is None else text("alphabet", alphabet),
        column,
        Job(1),
    )
    peaks = Peaks._wrap(encoded)
    in_file, signal = regions.pop("file_strands"), regions.pop("signal")
    vars(peaks).update(regions)
    if stranded is None and peaks.alphabet == "dna" and (in_file < 0).any():
        peaks._own_strands = in_file
    return peaks, signal
