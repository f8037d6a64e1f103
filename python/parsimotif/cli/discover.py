"""`parsimotif discover`."""

import argparse
import os
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._job import Job
from .._options import SearchOptions
from .._scalars import counted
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("sequences", metavar="SEQUENCES", nargs="+", help="FASTA or FASTQ; with --genome, peaks")
    add("--genome", metavar="FASTA", help="cut the peaks of a BED file or a table from this")
    add("--size", type=int, default=100, metavar="N", help="letters a peak (default: 100); 0: all")
    add("--control", metavar="FILE", help="leave out the motifs that these sequences share")
    add("--signal", metavar="COLUMN", help="explain this column of a table or of the peaks")
    add("--alphabet", help="dna, rna, protein or other letters (default: detected)")
    add("--known", metavar="FILE", help="name each motif by its closest match among these")
    add("--format", choices=("meme", "jaspar", "transfac", "homer"), help="print the matrices")
    add("-o", "--output", metavar="FOLDER", help="write motifs.meme, sites.tsv and report.html")
    add("--start", metavar="MOTIF", help="refine the first motif from this word or motif file")
    common.add_options(parser, SearchOptions)


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    paths = options.sequences
    extras = [options.genome, options.control, options.known, options.start]
    common.check_standard_input([*paths, *extras * len(paths)])
    settings = search_options({key: vars(options)[key] for key in SearchOptions.__annotations__})
    folders = _folders(options)
    outputs = [os.path.join(folder, name) for folder in folders if folder for name in RESULT_FILES]
    common.protect_inputs([*outputs, "-"], [*paths, *extras])
    control = _File(options.control) if options.control else None
    shared = vars(options) | {"control": control, "size": options.size or None}

    def search(index: int) -> None:
        path, folder = paths[index], folders[index]
        with Job(options.threads, None) as job:
            done = Search(shared | {"sequences": _File(path)}, settings, job)
        if folder is not None:
            from ..discovery import as_discovery

            as_discovery(done).save(folder)
        printed = table(done.figures, done.matches, done.alphabet) + pair_lines(done.found.pairs())
        if options.format:
            strands = [row["both_strands"] for row in done.figures]
            both = any(strands or [settings["both_strands"] is not False])
            printed = done.found.format(options.format, done.alphabet, both)
        if left_out := _left_out(done.found.survey()):
            common.say(f"{'standard input' if path == '-' else path}: left out {left_out}")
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
    if folder in ("-", "") or (folder and os.path.exists(folder) and not os.path.isdir(folder)):
        raise ValueError(f"-o takes a folder, and {folder!r} is not one")
    if folder is None or len(paths) == 1:
        return [folder] * len(paths)
    return [os.path.join(folder, stem) for stem in common.output_stems(paths)]


class _File(NamedTuple):
    """A name that is never taken for a sequence. `pathlib` is slow to import."""

    name: str

    def __fspath__(self) -> str:
        return self.name


def _left_out(survey: Mapping[str, Any]) -> str:
    nouns = {
        "skipped_letters": "ambiguous or masked letter",
        "repeated_letters": "repeated letter",
        "skipped_sequences": "empty or short sequence",
        "missing_signals": "unmeasured sequence",
        "set_aside": "variant or shared motif",
    }
    parts = [counted(survey[key], noun) for key, noun in nouns.items() if survey[key]]
    ends = zip(("start", "end"), survey["constant_ends"], strict=True)
    return ", ".join(parts + [f"the constant {end} {letters}" for end, letters in ends if letters])
