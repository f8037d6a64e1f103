"""`parsimotif scan`."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .common import (
    check_standard_input,
    for_each_input,
    output_stems,
    protect_inputs,
    say,
)

if TYPE_CHECKING:
    from ..motif import Motif
    from ..scanning import Request

SUMMARY = "Find the hits of known motifs in sequences."
EXAMPLES = """\
examples:
  parsimotif scan jaspar.meme peaks.fa > hits.tsv
  parsimotif scan jaspar.meme genome.fa.gz --pvalue 1e-5 --format bed -o hits.bed
  parsimotif scan family.pssm proteome.fa
  parsimotif scan motifs.meme a.fa b.fa -o results/
  bedtools getfasta -fi genome.fa -bed peaks.bed | parsimotif scan motifs.meme - --header-base 0

Positions count from 0 and exclude the end, except in GFF3. Windows with an ambiguous letter are
skipped. A q-value is per motif and file, over all the windows tested.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("motifs", metavar="MOTIFS", help="a motif file in any format, or a protein PSSM")
    add("sequences", metavar="SEQUENCES", nargs="+", help="FASTA or FASTQ, plain or gzipped")
    add(
        "--pvalue",
        type=float,
        metavar="P",
        help="the largest p-value of a hit (default: 1e-4, or that of a short motif's best word)",
    )
    add(
        "--background",
        metavar="FILE",
        help="a MEME background file, or sequences (default: uniform; Robinson's for protein)",
    )
    add("--pseudocounts", type=float, default=0.1, metavar="N", help="per column (default: 0.1)")
    add("--forward-only", action="store_true", help="leave out the reverse strand of DNA")
    add("--mask-lower-case", action="store_true", help="treat lower-case letters as ambiguous")
    add(
        "--header-base",
        type=int,
        choices=(0, 1),
        help="give genome positions, from names chr:start-end that count from 0 (bedtools) or 1",
    )
    add("--format", choices=("tsv", "bed", "gff"), default="tsv", help="(default: tsv)")
    add("--no-qvalues", action="store_true", help="leave them out, and write hits as they come")
    add(
        "-o",
        "--output",
        default="-",
        metavar="PATH",
        help="a file, or a folder/ for one file per input (default: standard output)",
    )


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    from ..scanning import Request

    inputs = [options.motifs, *options.sequences, options.background]
    check_standard_input(inputs)
    outputs = _files_in_folder(options)
    protect_inputs(outputs or [options.output], inputs)
    motifs = _read_motifs(options.motifs)
    request = Request(
        motifs,
        options.pvalue,
        options.pseudocounts,
        not options.forward_only,
        options.mask_lower_case,
    )
    if options.background is not None and motifs:
        background = "-" if options.background == "-" else Path(options.background)
        request.set_background(background, motifs[0].alphabet)
    if not outputs:
        return _scan_into(options.output, options.sequences, request, options)
    os.makedirs(options.output, exist_ok=True)
    pairs = zip(outputs, options.sequences, strict=True)
    return max(_scan_into(output, [path], request, options) for output, path in pairs)


def _files_in_folder(options: argparse.Namespace) -> list[str]:
    folder = options.output
    if folder == "-" or not (folder.endswith(("/", os.sep)) or os.path.isdir(folder)):
        return []
    stems = output_stems(options.sequences)
    return [os.path.join(folder, f"{stem}.{options.format}") for stem in stems]


def _read_motifs(path: str) -> "list[Motif]":
    from ..motif_files import read_motifs

    return read_motifs(path)


def _scan_into(
    output: str, paths: Sequence[str], request: "Request", options: argparse.Namespace
) -> int:
    from .._job import Job
    from .._native import HitWriter

    layout = (options.format, not options.no_qvalues, len(paths) > 1, options.header_base)
    writer = HitWriter(output, request, layout, Job(options.threads))
    scanned: list[str] = []

    def scan_file(index: int) -> None:
        with Job(options.threads, None) as job:
            hits, summary = writer.scan(paths[index], job)
        if not scanned:
            request.warn_of(summary["unreachable"])
        scanned.append(paths[index])
        say(
            f"{'standard input' if paths[index] == '-' else paths[index]}: "
            + _describe(hits, summary, request)
        )

    try:
        status = for_each_input(len(paths), scan_file)
        writer.close(bool(scanned))
    finally:
        writer.close(False)
    return status


def _describe(hits: int, summary: dict[str, Any], request: "Request") -> str:
    parts = [f"{_count(hits, 'hit')} in {_count(summary['letters'], 'letter')}"]
    if summary["ambiguous_letters"]:
        parts.append(f"skipped {_count(summary['ambiguous_letters'], 'ambiguous letter')}")
    if short := max(summary["skipped_records"], default=0):
        which = "a motif" if len(request.motifs) > 1 else "the motif"
        parts.append(f"skipped {_count(short, 'record')} shorter than {which}")
    if request.motifs:
        frequencies = zip(request.motifs[0].letters, summary["background"], strict=True)
        parts.append("background " + " ".join(f"{a} {share:.4g}" for a, share in frequencies))
    return "; ".join(parts)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
