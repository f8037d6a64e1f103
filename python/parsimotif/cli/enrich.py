"""`parsimotif enrich`."""

import argparse
import os
import sys

from .. import _native
from .._enrich import RESULT_FILES, Comparison, Families, family_table
from .._job import Job
from .._options import EnrichOptions, checked
from . import common

SUMMARY = "Rank known motifs by their enrichment in sequences."
EXAMPLES = """\
examples:
  parsimotif enrich jaspar.meme peaks.fa
  parsimotif enrich jaspar.meme peaks.narrowPeak --genome hg38.fa -o results
  parsimotif enrich jaspar.meme up.fa --control unchanged.fa --format tsv > motifs.tsv
  parsimotif enrich jaspar.meme reporters.tsv --signal activity

With neither a control nor a signal, the control is windows of the genome that match in length and
GC, or without a genome shuffles. Motifs that explain the same sites are listed as one family.
"""
_LEFT_OUT = {
    "duplicates": "duplicate",
    "control_duplicates": "control duplicate",
    "skipped_sequences": "empty or masked sequence",
    "missing_signals": "unmeasured sequence",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("motifs", metavar="MOTIFS", help="a motif file in any format, or protein PSSMs")
    add("sequences", metavar="SEQUENCES", help="FASTA or FASTQ; with --genome, peaks too")
    common.add_labelled_inputs(parser, "set the sequences against these")
    add(
        "--format",
        choices=("families", "tsv"),
        default="families",
        help="print the enriched families (default), or a row for every motif",
    )
    add("-o", "--output", metavar="FOLDER", help="write enrichment.tsv and report.html")
    common.add_options(parser, EnrichOptions)


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    paths = [options.motifs, options.sequences, options.control, options.genome]
    folder = common.checked_folder(options.output)
    common.check_standard_input(paths)
    outputs = [os.path.join(folder, name) for name in RESULT_FILES] if folder else []
    common.protect_inputs([*outputs, "-"], paths)
    given = common.given_options(options, EnrichOptions)
    settings, inputs = checked(EnrichOptions, given), common.inputs(options, options.sequences)
    with Job(options.threads, None) as job:
        motifs = _native.Collection.read(options.motifs, job)
        done = Comparison(motifs, inputs, settings, job)
    if folder is not None:
        from ..enrichment import as_enrichment
        from ..motif import Motif

        as_enrichment(done, list(map(Motif._wrap, motifs.motifs()))).save(folder)
    common.say_left_out(options.sequences, done.survey, _LEFT_OUT)
    if done.warning:
        common.say(done.warning)
    if options.format == "tsv":
        sys.stdout.write(_native.enrichment_tsv(done.rows, done.labels).decode())
    else:
        families = Families.of(done.rows, done.survey["families"])
        print(family_table(families, done.labels, options.signal is not None))
    return 0
