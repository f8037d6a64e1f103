"""Which known motifs are enriched."""

import os
import warnings
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arguments import Floats, Integers, takes
from ._enrich import RESULT_FILES, Comparison, Families, Label, Row, family_table
from ._inputs import named_inputs
from ._job import Job, Progress
from ._options import EnrichOptions, checked
from ._scalars import Path, checked_path, counted
from ._table import Table
from .motif import Motif
from .motif_files import MotifSource, as_motifs
from .sequences import SequenceSource


@dataclass(eq=False, repr=False, kw_only=True)
class Enrichment(Table):
    """A row for each motif, best first, as NumPy columns. It prints as a line for each family.

    Index it with a mask, a slice or indices to keep some rows. `to_pandas` and `to_polars` add the
    columns `motif_id`, `motif_name`, `family_id` and `family_name`. With a signal, its upper half
    stands for the sequences and its lower half for the control.

    Attributes:
        motif: The index of each row's motif in `motifs`.
        family: The index of the best motif that explains the same sites, which may be this one.
        bits_saved: On the labels, after paying for the choice of motif, threshold and effect.
        bits_added: What the family's best motif saves once the families before it are known.
        log10_pvalue: It allows for the choice of the threshold.
        qvalue: Benjamini and Hochberg's, over the collection.
        share: The share of the sequences that have a site.
        control_share: That of the control's, once they are cut to the same lengths.
        fold: `share` over `control_share`. A control with no site counts as having one.
        log2_odds_ratio: The effect of a site at equal length and composition. It is negative
            where sites lower a signal.
        threshold_bits: The least score of a site, as `scan` gives it.
        central_fold: The sites in the central quarter of the sequences, over what even placement
            gives.
        log10_central_pvalue: A bound on the chance of so many there.
        motifs: The collection.
        families: The best motif of each family. Each adds the most to those before it.
        sequences: The number of sequences that `share` is of.
        control_sequences: The number that `control_share` is of.
        strands: The number of strands that were scanned.
        information_left: The share of the labels' information that length and composition leave
            to motifs: 1 if the sets are alike in both, and 0 if those alone tell every label.
        duplicates: Sequences that were left out as copies of others.
        control_duplicates: The same of the control.
        skipped_sequences: Sequences with no unambiguous letter.
        missing_signals: Sequences whose signal is missing.
        constant_ends: The letters that all the sequences begin with, and end with. They were left
            out.
        settings: The arguments of the call.
        version: The version of parsimotif that ran it.
    """

    _COLUMNS = (
        *("motif", "family", "bits_saved", "bits_added", "log10_pvalue", "qvalue"),
        *("share", "control_share", "fold", "log2_odds_ratio", "threshold_bits"),
        *("central_fold", "log10_central_pvalue"),
    )

    motif: Integers
    family: Integers
    bits_saved: Floats
    bits_added: Floats
    log10_pvalue: Floats
    qvalue: Floats
    share: Floats
    control_share: Floats
    fold: Floats
    log2_odds_ratio: Floats
    threshold_bits: Floats
    central_fold: Floats
    log10_central_pvalue: Floats
    motifs: list[Motif]
    families: list[int]
    sequences: int
    control_sequences: int
    strands: int
    information_left: float
    duplicates: int
    control_duplicates: int
    skipped_sequences: int
    missing_signals: int
    constant_ends: tuple[str, str]
    settings: dict[str, Any]
    version: str = field(default_factory=lambda: _native.__version__)
    _labels: list[Label]
    _warning: str | None

    def report(self) -> str:
        """A self-contained HTML page, with a row for each enriched family."""
        from ._report.families import render

        return render(self)

    def save(self, folder: Path) -> None:
        """Writes enrichment.tsv and report.html into a folder."""
        folder = checked_path("folder", folder)
        table = _native.enrichment_tsv(self._rows(), self._labels)
        files = zip(RESULT_FILES, (table, self.report().encode(errors="replace")), strict=True)
        os.makedirs(folder, exist_ok=True)
        _native.write_files([(os.path.join(folder, name), text) for name, text in files])

    def _rows(self) -> list[Row]:
        columns = (column.tolist() for column in self._columns().values())
        return [dict(zip(self._COLUMNS, row, strict=True)) for row in zip(*columns, strict=True)]

    def _name_columns(self) -> dict[str, tuple[list[str], Integers]]:
        return {
            f"{column}_{part}": ([label[place] for label in self._labels], getattr(self, column))
            for column in ("motif", "family")
            for place, part in enumerate(("id", "name"))
        }

    def __repr__(self) -> str:
        families = Families.of(self._rows(), self.families)
        table = family_table(families, self._labels, "signal" in self.settings)
        return f"<Enrichment of {counted(len(self), 'motif')}>\n{table}"


@takes(EnrichOptions)
def enrich(
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    control: "SequenceSource | None" = None,
    signal: str | ArrayLike | None = None,
    genome: Path | None = None,
    size: int | None = 100,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[EnrichOptions],
) -> Enrichment:
    """Ranks known motifs by how well they tell sequences from a control, or explain a signal.

    Differences in length and composition are allowed for. A warning says if they are so large that
    little else can be seen.

    Args:
        motifs: A motif file, one motif or profile, or several.
        sequences: Anything that `Sequences` takes, or with a `genome` a file of peaks.
        control: Sequences, or with a `genome` a file of peaks; or "shuffles"; or "genome" for
            windows of it that match in length and GC. By default it is "genome" if there is one,
            and else "shuffles".
        signal: In place of a control: one number a sequence, with NaN where it is missing; or the
            name of a column of the table or peak file.
        genome: A FASTA file to cut the peaks from, and to draw the control from.
        size: The letters to cut around each summit or centre; None for whole peaks.
        threads: By default every core. The result does not depend on it.
        progress: Whether to show a bar (None: on a terminal), or `report(stage, done, total)`.

    >>> known = [Motif.from_sites([word]) for word in ("CACGTGAC", "AGATAAGG")]
    >>> table = enrich(known, "examples/data/peaks.fa")
    >>> table.motif.tolist(), (table.qvalue < 0.05).tolist()
    ([1, 0], [True, False])
    """
    settings, motifs = checked(EnrichOptions, options), as_motifs(motifs)
    inputs = {"sequences": sequences, "control": control, "signal": signal}
    with Job(threads, progress) as job:
        peaks = {"genome": genome, "size": size}
        done = Comparison(_native.Collection(motifs), inputs | peaks, settings, job)
    if done.warning:
        warnings.warn(done.warning, stacklevel=2)
    return as_enrichment(done, motifs)


def as_enrichment(done: Comparison, motifs: list[Motif]) -> Enrichment:
    """The result of a comparison, with its arrays."""
    columns = {name: np.array([row[name] for row in done.rows]) for name in Enrichment._COLUMNS}
    fields: dict[str, Any] = columns | done.survey
    settings = {**named_inputs(done.inputs), **done.options}
    return Enrichment(
        **fields, motifs=motifs, settings=settings, _labels=done.labels, _warning=done.warning
    )
