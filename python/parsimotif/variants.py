"""Which sites the variants of a genome make or break."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Unpack

from . import _native
from ._arguments import Floats, Integers, takes
from ._background import BackgroundSource, as_frequencies
from ._job import Job, Progress
from ._options import HitOptions, checked
from ._scalars import Path, checked_path, integer, is_iterable, shown, text
from ._table import Table
from .motif_files import MotifSource, as_motifs

Row = tuple[str, int, str, str]


@dataclass(eq=False, repr=False, kw_only=True)
class Effects(Table):
    """A row for each variant and motif where either allele has a hit, ordered by both.

    A variant is one alternate allele: a VCF record with several gives a variant for each.
    `to_pandas` and `to_polars` add each row's variant and the id and name of its motif.

    Attributes:
        variant: The index of each row's variant, among all that were given.
        motif: The index of its motif.
        ref_score: In bits, the reference allele's best window among those that the variant
            changes. It is -inf if there is none.
        alt_score: The same for the alternate allele.
        ref_pvalue: The chance that a word from the background reaches `ref_score`.
        alt_pvalue: The same for `alt_score`.
        chromosomes: The chromosome of each variant.
        positions: Its position, from 1.
        ids: Its ID in the VCF file, or a dot.
        refs: Its reference allele.
        alts: Its alternate allele.
        motif_ids: The id of each motif, or else its name, or else motif1, motif2, ...
        motif_names: The name of each motif, or else its id.
        thresholds: For each motif, the largest p-value of a hit.
        skipped: How many variants were not scored: "symbolic", "ambiguous" and "unchanged".
    """

    _COLUMNS = ("variant", "motif", "ref_score", "alt_score", "ref_pvalue", "alt_pvalue")

    variant: Integers
    motif: Integers
    ref_score: Floats
    alt_score: Floats
    ref_pvalue: Floats
    alt_pvalue: Floats
    chromosomes: list[str]
    positions: Integers
    ids: list[str]
    refs: list[str]
    alts: list[str]
    motif_ids: list[str]
    motif_names: list[str]
    thresholds: Floats
    skipped: dict[str, int]

    @property
    def difference(self) -> Floats:
        """`alt_score` less `ref_score`: above 0 for a gain, and below 0 for a loss."""
        return self.alt_score - self.ref_score

    def _derived_columns(self) -> dict[str, Any]:
        return {"difference": self.difference, "position": self.positions[self.variant]}

    def _name_columns(self) -> dict[str, tuple[list[str], Integers]]:
        return {
            "chromosome": (self.chromosomes, self.variant),
            "id": (self.ids, self.variant),
            "ref": (self.refs, self.variant),
            "alt": (self.alts, self.variant),
            "motif_id": (self.motif_ids, self.motif),
            "motif_name": (self.motif_names, self.motif),
        }

    def __repr__(self) -> str:
        return (
            f"<Effects: {len(self):,} (motifs: {len(self.motif_ids):,}, "
            f"variants: {len(self.positions):,}, skipped: {sum(self.skipped.values()):,})>"
        )


@takes(HitOptions)
def score_variants(
    motifs: MotifSource,
    variants: Path | Iterable[Sequence[Any]],
    genome: Path,
    *,
    background: BackgroundSource = None,
    threads: int | None = None,
    progress: Progress = False,
    **options: Unpack[HitOptions],
) -> Effects:
    """Finds the sites that variants make, break or change.

    Each allele is scored as `scan` would score it, by its best window that holds a changed letter
    or spans the junction of an indel. Symbolic and ambiguous alleles are counted and skipped.

    Args:
        motifs: A motif file, one motif, or several.
        variants: A VCF file, plain, gzipped or bgzipped; or rows of (chromosome, position from 1,
            ref, alt), which may be a data frame of these four columns.
        genome: A FASTA file. Without an index (.fai) it is first copied to a temporary file.
        background: As in `scan`.
        threads: Worker threads. By default, every core. The result does not depend on it.
        progress: True for a bar, or a function `report(stage, done, total)`.

    Raises:
        ValueError: A reference allele differs from the genome, which may be of another assembly.
    """
    motifs, genome = as_motifs(motifs), checked_path("genome", genome)
    is_file = isinstance(variants, str | os.PathLike)
    given = checked_path("variants", variants) if is_file else _rows(variants)
    frequencies, settings = as_frequencies(background, "dna"), checked(HitOptions, options)
    with Job(threads, progress) as job:
        fields, summary = _native.score_variants(motifs, given, genome, frequencies, settings, job)
    if summary["warning"]:
        warnings.warn(summary["warning"], stacklevel=2)
    names = [motif.name or id for motif, id in zip(motifs, fields["motif_ids"], strict=True)]
    return Effects(**fields, motif_names=names, skipped=summary["skipped"])


def _rows(variants: Any) -> list[Row]:
    if type(variants).__name__ == "DataFrame":
        variants = zip(*(variants[name].to_list() for name in variants.columns), strict=True)
    if not is_iterable(variants) or isinstance(variants, set | frozenset):
        raise TypeError(f"variants: must be a VCF file or a list of rows, not {shown(variants)}")
    return [_row(f"variants: item {index}", row) for index, row in enumerate(variants)]


def _row(name: str, row: Any) -> Row:
    fields = tuple(row) if type(row) is tuple or is_iterable(row) else ()
    if len(fields) != 4:
        raise TypeError(f"{name}: must be (chromosome, position, ref, alt), but is {shown(row)}")
    chromosome, position, ref, alt = fields
    # A table's reader takes Ensembl's names for numbers.
    chromosome = str(chromosome) if isinstance(chromosome, Integral) else chromosome
    return text(name, chromosome), integer(name, position), text(name, ref), text(name, alt)
