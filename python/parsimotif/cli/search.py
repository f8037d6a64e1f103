"""`parsimotif search`."""

import argparse
import os

from .. import _native
from .._job import Job
from .._options import ProteinSearchOptions, checked
from .common import (
    FAILED,
    add_options,
    check_standard_input,
    describe,
    distinct_names,
    file_name,
    given_options,
    protect_inputs,
    say,
)

SUMMARY = "Search a protein database for homologues, and iterate as psiblast does."
EXAMPLES = """\
examples:
  parsimotif search queries.fa uniprot.fa.gz > hits.tsv
  parsimotif search queries.fa uniprot.fa.gz --iterations 3 --pssm pssms --a3m alignments
  parsimotif search family.sto proteome.fa --evalue 1e-3

The hits of the last round are printed in BLAST's twelve tab-separated columns (-outfmt 6).
"""

_FORMATS = ("ascii", "checkpoint", "tsv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add("queries", metavar="QUERIES", help="protein sequences in FASTA, alignments or profiles")
    add("database", metavar="DATABASE", help="protein sequences in FASTA, plain or gzipped")
    add("-o", "--output", metavar="FILE", default="-", help="for the hits")
    add("--pssm", metavar="FOLDER", help="write each query's profile there")
    add("--pssm-format", choices=_FORMATS, help="in this format alone (default: in all three)")
    add("--a3m", metavar="FOLDER", help="write each query's alignment there")
    add_options(parser, ProteinSearchOptions)


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    inputs = [options.queries, options.database]
    check_standard_input(inputs)
    if options.pssm_format and options.pssm is None:
        raise ValueError("--pssm-format: needs --pssm FOLDER")
    settings = checked(ProteinSearchOptions, given_options(options, ProteinSearchOptions))
    with Job(options.threads, progress=None) as job:
        read = _native.SearchQuery.read(options.queries, job)
        queries = [query for query in read if isinstance(query, _native.SearchQuery)]
        for query in read:
            if isinstance(query, Exception):
                say(f"error: {describe(query)}")
        if not queries:
            return FAILED
        if len(queries) == 1 and (rows := queries[0].depth()) > 1:
            say(f"the query is one alignment of {rows:,} rows")
        paths = _paths([query.name() for query in queries], options)
        failures, unconverged = _native.search_to_files(
            queries, options.database, settings, options.output, paths, job
        )
    for index, error in failures:
        say(f"error: {queries[index].name()}: {describe(error)}")
    if unconverged and options.iterations > 1:
        which = "the query" if len(queries) == 1 else f"{unconverged:,} of {len(queries):,} queries"
        say(f"round {options.iterations} still found new targets for {which}")
    return FAILED if failures or len(queries) < len(read) else 0


def _paths(
    names: list[str], options: argparse.Namespace
) -> list[tuple[list[tuple[str, str]], str | None]]:
    """Each query's profiles with their formats, and its alignment. This makes their folders."""
    wanted = [options.pssm_format] if options.pssm_format else _FORMATS
    formats = {each: _native.pssm_extension(each) for each in wanted if options.pssm is not None}
    paths = [
        (
            [(os.path.join(options.pssm, f"{stem}.{end}"), each) for each, end in formats.items()],
            None if options.a3m is None else os.path.join(options.a3m, f"{stem}.a3m"),
        )
        for stem in distinct_names([file_name(name).lstrip(".-") or "query" for name in names])
    ]
    files = [path for profiles, _ in paths for path, _ in profiles]
    files += [alignment for _, alignment in paths if alignment is not None]
    protect_inputs([options.output, *files], [options.queries, options.database])
    if os.path.abspath(options.output) in map(os.path.abspath, files):
        raise ValueError(f"{options.output} would be both the hits and a query's own file")
    for folder in (options.pssm, options.a3m):
        if folder is not None:
            os.makedirs(folder, exist_ok=True)
    return paths
