"""`parsimotif variants`."""

import argparse

from .._job import Job
from .._native import ScanQueries, write_effects
from .._options import HitOptions
from .._scalars import counted
from . import common

SUMMARY = "Find the sites of known motifs that variants make or break."
EXAMPLES = """\
examples:
  parsimotif variants jaspar.meme calls.vcf.gz --genome hg38.fa > effects.tsv
  bcftools view -f PASS calls.bcf | parsimotif variants jaspar.meme - --genome hg38.fa -o out.tsv.gz

There is a line for each alternate allele and motif where either allele has a hit. Positions count
from 1, as in VCF. A genome without an index (samtools faidx) is first copied to a temporary file.
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("motifs", metavar="MOTIFS", help="a motif file in any format")
    add("variants", metavar="VCF", help="plain, gzipped or bgzipped, in any order")
    add("--genome", metavar="FASTA", required=True, help="the assembly that the variants are of")
    add("--background", metavar="FILE", help="a MEME background file, or sequences")
    common.add_options(parser, HitOptions)
    add("-o", "--output", default="-", metavar="FILE", help="(default: standard output)")


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    inputs = [options.motifs, options.variants, options.genome, options.background]
    common.check_standard_input(inputs)
    common.protect_inputs([options.output], inputs)
    with Job(options.threads, None) as job:
        queries = ScanQueries(options.motifs, options.background, job)
        done = write_effects(
            options.output, queries, options.variants, options.genome, vars(options), job
        )
    if done["warning"]:
        common.say(done["warning"])
    parts = [f"{counted(done['effects'], 'effect')} of {counted(done['variants'], 'variant')}"]
    parts += [f"skipped {counted(n, f'{kind} allele')}" for kind, n in done["skipped"].items() if n]
    common.say("; ".join(parts))
    return 0
