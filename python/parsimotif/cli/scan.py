"""`parsimotif scan`."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

from .._job import Job
from .._native import HitWriter, ScanQueries
from .._options import HitOptions
from .._scalars import counted
from . import common

SUMMARY = "Find the hits of known motifs in sequences."
EXAMPLES = """\
examples:
  parsimotif scan jaspar.meme peaks.fa > hits.tsv
  parsimotif scan jaspar.meme genome.fa.gz --pvalue 1e-5 --format bed -o hits.bed
  parsimotif scan jaspar.meme peaks.narrowPeak --genome hg38.fa --format bed > hits.bed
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
    add("sequences", metavar="SEQUENCES", nargs="+", help="FASTA or FASTQ; with --genome, peaks")
    add("--genome", metavar="FASTA", help="cut peaks from this, and give positions in it")
    add("--size", type=int, metavar="N", help="letters around each summit (default: whole peaks)")
    add(
        "--background",
        metavar="FILE",
        help="a MEME background file, or sequences (default: uniform; Robinson's for protein)",
    )
    common.add_options(parser, HitOptions)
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
        help="write hits as they come, without them",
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
    inputs += [options.genome] * len(options.sequences)
    if options.size is not None and (options.genome is None or not 0 <= options.size < 2**63):
        raise ValueError(f"--size: needs --genome and a number of letters, but got {options.size}")
    common.check_standard_input(inputs)
    outputs = _files_in_folder(options)
    common.protect_inputs(outputs or [options.output], inputs)
    queries = ScanQueries(options.motifs, options.background, Job(options.threads))
    if queries.are_profiles():
        common.say("a scan has no gaps: to find a profile's homologues, use `parsimotif search`")
    if not outputs:
        return _scan_into(options.output, options.sequences, queries, options)
    os.makedirs(options.output, exist_ok=True)
    pairs = zip(outputs, options.sequences, strict=True)
    return max(_scan_into(output, [path], queries, options) for output, path in pairs)


def _files_in_folder(options: argparse.Namespace) -> list[str]:
    folder = options.output
    if folder == "-" or not (folder.endswith(("/", os.sep)) or os.path.isdir(folder)):
        return []
    stems = common.output_stems(options.sequences)
    return [os.path.join(folder, f"{stem}.{options.format}") for stem in stems]


def _scan_into(
    output: str, paths: Sequence[str], queries: ScanQueries, options: argparse.Namespace
) -> int:
    given = vars(options) | {"several_files": len(paths) > 1}
    writer = HitWriter(output, queries, given, Job(options.threads))
    has_result = False

    def scan_file(index: int) -> None:
        nonlocal has_result
        with Job(options.threads, None) as job:
            report = writer.scan(paths[index], options.genome, options.size or None, job)
        if report["scanner"]["warning"] and not has_result:
            common.say(report["scanner"]["warning"])
        has_result = True
        common.say(f"{common.input_name(paths[index])}: {_describe(**report)}")

    try:
        status = common.for_each_input(paths, scan_file)
        writer.close(commit=has_result)
    finally:
        writer.close(commit=False)
    return status


def _describe(hits: int, alphabet: str, scanner: dict[str, Any], census: dict[str, Any]) -> str:
    parts = [f"{counted(hits, 'hit')} in {counted(census['letters'], 'letter')}"]
    if census["ambiguous_letters"]:
        parts.append(f"skipped {counted(census['ambiguous_letters'], 'ambiguous letter')}")
    if short := max(census["skipped_records"], default=0):
        parts.append(f"skipped {counted(short, 'record')} shorter than a motif")
    shares = zip(alphabet, scanner["background"], strict=True)
    parts.append("background " + " ".join(f"{letter} {share:.4g}" for letter, share in shares))
    return "; ".join(parts)
