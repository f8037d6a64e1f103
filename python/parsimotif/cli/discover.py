"""`parsimotif discover`."""

import argparse
import os
import sys
from collections.abc import Mapping
from typing import Any

from .. import _native
from .._job import Job
from .._scalars import counted, text
from .._search import search_options, table
from .common import check_standard_input, for_each_input, output_stems, protect_inputs, say

SUMMARY = "Find the motifs in DNA, RNA or protein sequences."
EXAMPLES = """\
examples:
  parsimotif discover peaks.fa
  parsimotif discover peaks.fa.gz --max-motifs 3 --format meme > motifs.meme
  parsimotif discover peaks.narrowPeak --genome hg38.fa --known jaspar.meme -o results
  parsimotif discover bound.fa --control unbound.fa --alphabet rna
  parsimotif discover a.fa b.fa c.fa -o results

A motif is reported if it shortens the description of the sequences, its own cost included.
"""

_FILES = ("motifs.meme", "motifs.txt", "sites.tsv", "sites.bed", "report.html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("sequences", metavar="SEQUENCES", nargs="+", help="FASTA or FASTQ; with --genome, peaks")
    add("--genome", metavar="FASTA", help="cut the peaks of a BED or narrowPeak file from this")
    add(
        "--size", type=int, default=100, metavar="N", help="letters per peak; 0: all (default: 100)"
    )
    add("--control", metavar="FILE", help="leave out the motifs that these sequences share")
    add("--alphabet", help="dna, rna, protein or other letters (default: detected)")
    add("--known", metavar="FILE", help="name each motif by its closest match among these")
    add("--format", choices=("meme", "jaspar", "transfac", "homer"), help="print the matrices")
    add("-o", "--output", metavar="FOLDER", help="write motifs.meme, sites.tsv and report.html")

    add = parser.add_argument_group("motifs").add_argument
    add("--max-motifs", type=int, metavar="N", help="(default: all that save bits)")
    add("--min-motifs", type=int, default=0, metavar="N", help="even if they save nothing")
    add(
        "--site-model",
        choices=("zoops", "oops", "anr"),
        default="zoops",
        help="sites per sequence: zero or one (default), one, any number",
    )
    add("--width", type=int, metavar="N", help="a fixed width")
    add("--min-width", type=int, metavar="N", help="(default: 6)")
    add("--max-width", type=int, metavar="N", help="(default: 30)")
    add("--palindromes", action="store_true", help="only their own reverse complements")
    add(
        "--forward-only",
        dest="both_strands",
        action="store_const",
        const=False,
        help="leave out the reverse strand of DNA",
    )
    add("--start", metavar="MOTIF", help="refine the first motif from this word or motif file")

    add = parser.add_argument_group("search").add_argument
    add("--background-order", type=int, metavar="N", help="(default: the best up to 2)")
    add("--mask-lower-case", action="store_true", help="leave out lower-case letters")
    add(
        "--keep-repeats",
        dest="mask_repeats",
        action="store_false",
        help="count every copy of duplicates and long repeats",
    )
    add(
        "--no-discriminative",
        dest="discriminative",
        action="store_false",
        help="order by bits alone, and report plain site frequencies",
    )
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    paths, extras = (
        options.sequences,
        [options.genome, options.control, options.known, options.start],
    )
    check_standard_input([*paths, *extras * len(paths)])
    settings = search_options(vars(options))
    folders = _folders(options)
    outputs = [os.path.join(folder, name) for folder in folders if folder for name in _FILES]
    protect_inputs([*outputs, "-"], [*paths, *extras])
    needs_arrays = any((options.output, options.genome, options.known, options.start))

    def search(index: int) -> None:
        path = paths[index]
        if needs_arrays:
            printed, survey = _search_in_full(path, folders[index], options, settings)
        else:
            printed, survey = _search_plainly(path, options, settings)
        if left_out := _left_out(survey):
            say(f"{'standard input' if path == '-' else path}: left out {left_out}")
        if len(paths) > 1:
            print(f"# {path!r}" if not path.isprintable() else f"# {path}")
        print(printed.rstrip("\n"))
        sys.stdout.flush()

    return for_each_input(paths, search)


def _folders(options: argparse.Namespace) -> list[str | None]:
    """The output folder of each input: with several, one inside --output for each."""
    paths, folder = options.sequences, options.output
    if len(paths) > 1 and options.format:
        raise ValueError("--format prints one input's motifs; for several, use -o FOLDER")
    if folder in ("-", "") or (folder and os.path.exists(folder) and not os.path.isdir(folder)):
        raise ValueError(f"-o takes a folder, and {folder!r} is not one")
    if folder is None or len(paths) == 1:
        return [folder] * len(paths)
    return [os.path.join(folder, stem) for stem in output_stems(paths)]


def _search_plainly(
    path: str, options: argparse.Namespace, settings: dict[str, Any]
) -> tuple[str, Mapping[str, Any]]:
    """Importing NumPy would take as long as a usual search, so this path does without it."""
    with Job(options.threads, None) as job:
        sequences = _native.Encoded.read(
            path, options.alphabet and text("alphabet", options.alphabet), job
        )
        alphabet = sequences.alphabet()
        control = options.control and _native.Encoded.read(options.control, alphabet, job)
        found = _native.discover(sequences, control, None, settings, job)
    printed = found.format(options.format, alphabet) if options.format else table(found.rows())
    return printed, found.survey()


def _search_in_full(
    path: str, folder: str | None, options: argparse.Namespace, settings: dict[str, Any]
) -> tuple[str, Mapping[str, Any]]:
    from pathlib import Path

    from ..discovery import discover
    from ..motif_files import format_motifs

    found = discover(
        Path(path),
        control=options.control and Path(options.control),
        size=options.size or None,
        **{name: getattr(options, name) for name in ("alphabet", "genome", "known", "start")},
        threads=options.threads,
        **settings,
    )
    if folder is not None:
        found.save(folder)
    if options.format:
        return format_motifs(found, options.format, alphabet=found.sequences.alphabet), vars(found)
    return repr(found), vars(found)


def _left_out(survey: Mapping[str, Any]) -> str:
    nouns = {
        "skipped_letters": "ambiguous or masked letter",
        "repeated_letters": "repeated letter",
        "skipped_sequences": "empty or short sequence",
    }
    return ", ".join(counted(survey[key], noun) for key, noun in nouns.items() if survey[key])
