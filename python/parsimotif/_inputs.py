"""Reading the sequences of `discover` and `enrich`, with their control or their signal.

Importing NumPy takes as long as a usual search, so only the inputs that need it import it.
"""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._job import Job
from ._scalars import Path, checked_path, renamed, text

if TYPE_CHECKING:
    from .sequences import Sequences

DRAWN_CONTROLS = ("genome", "shuffles")
"""What `control` may be, in place of sequences."""


class Labelled:
    """Reads `sequences`, `control` and `signal`, which `inputs` holds with `genome` and `size`."""

    def __init__(
        self, inputs: Mapping[str, Any], alphabet: Any, two_strands: bool, seed: int, job: Job
    ) -> None:
        source, control, signal = inputs["sequences"], inputs["control"], inputs["signal"]
        genome, size = inputs["genome"], inputs["size"]
        column = signal if isinstance(signal, str) else None
        drawn = control if isinstance(control, str) and control in DRAWN_CONTROLS else None
        if drawn and signal is not None:
            raise ValueError("signal: give either a signal or a control")
        if drawn == "genome" and genome is None:
            raise ValueError('control: "genome" needs a genome to draw the windows from')
        cut_from = None if drawn == "genome" and not _may_be_peaks(source) else genome
        self.encoded, self.sequences, values = _read(
            source, alphabet, cut_from, size, two_strands, column
        )
        self.alphabet, self.signal, self.control = self.encoded.alphabet(), None, None
        if signal is not None:
            self.signal = values if column is not None else _numbers(signal)
        if drawn == "genome":
            peaks = self.sequences if hasattr(self.sequences, "chromosomes") else None
            path = checked_path("genome", genome)
            if cut_from is not None and not _is_file(path):
                raise ValueError("genome: it is read again for the control, so it cannot be a pipe")
            self.control = _native.matched_windows(path, self.encoded, peaks, seed, job)
        elif control is not None and not drawn:
            with renamed("sequences", "control"):
                self.control = _read_control(control, self.alphabet, genome, size, two_strands)


def named_inputs(inputs: Mapping[str, Any], *names: str) -> dict[str, object]:
    """What a result records of its inputs: paths and names, and not the data."""
    from .sequences import is_path

    def shown(name: str, value: Any) -> str:
        is_word = isinstance(value, str) and (name == "signal" or value in DRAWN_CONTROLS)
        return os.fspath(value) if is_word or is_path(value) else "in memory"

    named = ("sequences", "control", "genome", *names, "signal")
    settings = {name: shown(name, inputs[name]) for name in named if inputs[name] is not None}
    return settings | ({"size": inputs["size"]} if inputs["genome"] is not None else {})


def _is_file(path: str) -> bool:
    return path != "-" and os.path.isfile(path)


def _may_be_peaks(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    # A pipe can be read only once, so it is not looked into.
    path = checked_path("sequences", source)
    return not (_is_file(path) and _native.holds_sequences(path, Job(1)))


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
