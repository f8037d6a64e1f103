"""`parsimotif scan`."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

from .._job import Job
from .._native import HitWriter, ScanQueries
from .._scalars import counted
from .common import check_standard_input, for_each_input, output_stems, protect_inputs, say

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
    add(
        "--forward-only",
        dest="both_strands",
        action="store_false",
        help="leave out the reverse strand of DNA",
    )
    add("--mask-lower-case", action="store_true", help="treat lower-case letters as ambiguous")
    add(
        "--header-base",
        type=int,
        choices=(0, 1),
        help="give genome positions, from names chr:start-end that count from 0 (bedtools) or 1",
    )
    add("--format", choices=("tsv", "bed", "gff"), default="tsv", help="(default: tsv)")
    add(
        "--no-qvalues",
        dest="qvalues",
        action="store_false",
        help="leave them out, and write hits as they come",
    )
    add(
        "-o",
        "--output",
        default="-",
        metavar="PATH",
        help="a file, or a folder/ for one file per input (default: standard output)",
    )


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    inputs = [options.motifs, *options.sequences, options.background]
    check_standard_input(inputs)
    outputs = _files_in_folder(options)
    protect_inputs(outputs or [options.output], inputs)
    queries = ScanQueries(options.motifs, options.background, Job(options.threads))
    if not outputs:
        return _scan_into(options.output, options.sequences, queries, options)
    os.makedirs(options.output, exist_ok=True)
    pairs = zip(outputs, options.sequences, strict=True)
    return max(_scan_into(output, [path], queries, options) for output, path in pairs)


def _files_in_folder(options: argparse.Namespace) -> list[str]:
    folder = options.output
    if folder == "-" or not (folder.endswith(("/", os.sep)) or os.path.isdir(folder)):
        return []
    stems = output_stems(options.sequences)
    return [os.path.join(folder, f"{stem}.{options.format}") for stem in stems]


def _scan_into(
    output: str, paths: Sequence[str], queries: ScanQueries, options: argparse.Namespace
) -> int:
    writer = HitWriter(output, queries, options, len(paths) > 1, Job(options.threads))
    has_result = False

    def scan_file(index: int) -> None:
        nonlocal has_result
        with Job(options.threads, None) as job:
            hits, letters, summary = writer.scan(paths[index], job)
        if summary["warning"] and not has_result:
            say(summary["warning"])
        has_result = True
        name = "standard input" if paths[index] == "-" else paths[index]
        say(f"{name}: {_describe(hits, letters, summary)}")

    try:
        status = for_each_input(paths, scan_file)
        writer.close(commit=has_result)
    finally:
        writer.close(commit=False)
    return status


def _describe(hits: int, letters: str, summary: dict[str, Any]) -> str:
    parts = [f"{counted(hits, 'hit')} in {counted(summary['letters'], 'letter')}"]
    if summary["ambiguous_letters"]:
        parts.append(f"skipped {counted(summary['ambiguous_letters'], 'ambiguous letter')}")
    if short := max(summary["skipped_records"], default=0):
        parts.append(f"skipped {counted(short, 'record')} shorter than a motif")
    shares = zip(letters, summary["background"], strict=True)
    parts.append("background " + " ".join(f"{letter} {share:.4g}" for letter, share in shares))
    return "; ".join(parts)
