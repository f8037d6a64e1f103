"""`parsimotif discover`."""

import argparse
import os
import sys

from .._job import Job
from .._options import SearchOptions
from .._search import RESULT_FILES, Search, pair_lines, search_options, table
from . import common

SUMMARY = "Find the motifs in DNA, RNA or protein sequences."
EXAMPLES = """\
examples:
  parsimotif discover peaks.fa
  parsimotif discover peaks.fa.gz --max-motifs 3 --format meme > motifs.meme
  parsimotif discover peaks.narrowPeak --genome hg38.fa --known jaspar.meme -o results
  parsimotif discover bound.fa --control unbound.fa --alphabet rna
  parsimotif discover reporters.tsv --signal activity
  parsimotif discover a.fa b.fa c.fa -o results

A motif is reported if it shortens the description of the sequences, its own cost included.
"""
_LEFT_OUT = {
    "skipped_letters": "ambiguous or masked letter",
    "repeated_letters": "repeated letter",
    "skipped_sequences": "empty or short sequence",
    "missing_signals": "unmeasured sequence",
    "set_aside": "variant or shared motif",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("sequences", metavar="SEQUENCES", nargs="+", help="FASTA or FASTQ; with --genome, peaks")
    common.add_labelled_inputs(parser, "leave out the motifs that these sequences share")
    add("--alphabet", help="dna, rna, protein or other letters (default: detected)")
    add("--known", metavar="FILE", help="name each motif by its best match and family among these")
    add("--format", choices=("meme", "jaspar", "transfac", "homer"), help="print the matrices")
    add("-o", "--output", metavar="FOLDER", help="write motifs.meme, sites.tsv and report.html")
    add("--start", metavar="MOTIF", help="refine the first motif from this word or motif file")
    common.add_options(parser, SearchOptions)


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    paths = options.sequences
    extras = [options.genome, options.control, options.known, options.start]
    common.check_standard_input([*paths, *extras * len(paths)])
    settings = search_options(common.given_options(options, SearchOptions))
    folders = _folders(options)
    outputs = [os.path.join(folder, name) for folder in folders if folder for name in RESULT_FILES]
    common.protect_inputs([*outputs, "-"], [*paths, *extras])

    def search(index: int) -> None:
        path, folder = paths[index], folders[index]
        with Job(options.threads, None) as job:
            done = Search(common.inputs(options, path), settings, job)
        if folder is not None:
            from ..discovery import as_discovery

            as_discovery(done).save(folder)
        printed = table(done.figures, done.matches, done.alphabet) + pair_lines(done.found.pairs())
        if options.format:
            strands = [row["both_strands"] for row in done.figures]
            both = any(strands or [settings["both_strands"] is not False])
            printed = done.found.format(options.format, done.alphabet, both)
        common.say_left_out(path, done.found.survey(), _LEFT_OUT)
        if len(paths) > 1:
            print(f"# {path!r}" if not path.isprintable() else f"# {path}")
        print(printed.rstrip("\n"))
        sys.stdout.flush()

    return common.for_each_input(paths, search)


def _folders(options: argparse.Namespace) -> list[str | None]:
    """The output folder of each input: with several, one inside --output for each."""
    paths, folder = options.sequences, options.output
    if len(paths) > 1 and options.format:
        raise ValueError("--format prints one input's motifs; for several, use -o FOLDER")
    common.checked_folder(folder)
    if folder is None or len(paths) == 1:
        return [folder] * len(paths)
    return [os.path.join(folder, stem) for stem in common.output_stems(paths)]
