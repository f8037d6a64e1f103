"""`parsimotif profile`."""

import argparse
import itertools
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from .. import _native
from .._job import Job
from .._options import ProfileOptions
from .._scalars import text
from ..errors import FormatError
from .common import (
    FAILED,
    check_standard_input,
    describe,
    file_name,
    input_name,
    output_stems,
    protect_inputs,
    say,
)

SUMMARY = "Build PSI-BLAST's scoring matrix (PSSM) from protein alignments."
EXAMPLES = """\
examples:
  parsimotif profile family.sto > family.pssm
  parsimotif profile hits.a3m --format checkpoint -o query.asn    # for psiblast -in_pssm
  parsimotif profile alignments/*.a3m -o pssms                    # a file for each

With several inputs, or a name that ends in / or is a folder already, -o is a folder and each
alignment gets a file in it. Otherwise the profiles follow one another in one file.
"""

# The index of the input, that of the family if the input has several, and the profile.
Batch: TypeAlias = list[tuple[int, int | None, _native.Pssm]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's options."""
    add = parser.add_argument
    add(
        "alignments",
        nargs="+",
        metavar="ALIGNMENT",
        help="aligned FASTA, A2M, A3M, Stockholm or Clustal, plain or gzipped",
    )
    add("-o", "--output", metavar="PATH", default="-", help="a file or a folder")
    add(
        "--format",
        choices=("ascii", "checkpoint", "tsv"),
        default="ascii",
        help="what to write (default: ascii, psiblast's ASCII PSSM)",
    )
    add(
        "--pseudocounts",
        metavar="psiblast|mdl|N",
        default="psiblast",
        help="psiblast's formula (default), the description-length optimum, or a number",
    )
    query = parser.add_mutually_exclusive_group()
    query.add_argument("--query", metavar="NAME", help="the query's row (default: the first)")
    query.add_argument("--query-row", type=int, metavar="N", help="the same by number, from 1")
    add(
        "--input-format",
        choices=("fasta", "a2m", "a3m", "stockholm", "clustal"),
        help="default: told by each file's content and name",
    )
    add("--alphabet", choices=("protein",), help="accept letters that look like nucleotides")


def run(options: argparse.Namespace) -> int:
    """Runs the command."""
    check_standard_input(options.alignments)
    output = options.output
    is_folder = output != "-" and (
        os.path.isdir(output)
        or output.endswith(("/", os.sep))
        or (len(options.alignments) > 1 and not os.path.exists(output))
    )
    with Job(options.threads, progress=None) as job:
        builder = _Builder(options, job)
        (_write_folder if is_folder else _write_file)(builder, options)
    return builder.status


class _Builder:
    """Builds the profiles, and reports those that fail."""

    def __init__(self, options: argparse.Namespace, job: Job) -> None:
        row = 1 if options.query_row is None else options.query_row
        if not 1 <= row < 2**32:
            raise ValueError(f"--query-row: rows are numbered from 1, but got {row}")
        query = row - 1 if options.query is None else text("--query", options.query)
        rule, format = text("--pseudocounts", options.pseudocounts), options.input_format
        settings = ProfileOptions(
            pseudocounts=rule, query=query, format=format, alphabet=options.alphabet
        )
        self._stream = _native.PssmStream(options.alignments, settings)
        self._inputs: list[str] = options.alignments
        self.job = job
        self.status = 0
        self._needs_distinct_names = options.format == "checkpoint"
        self._names: set[str] = set()
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))

    def batches(self) -> Iterator[Batch]:
        while outcomes := self._stream.next_batch(self.job):
            batch = []
            for index, family, outcome in outcomes:
                path = input_name(self._inputs[index])
                if isinstance(outcome, Exception):
                    self.fail(outcome, "" if isinstance(outcome, FormatError | OSError) else path)
                    continue
                if outcome.is_query_only():
                    say(f"{path}: no row adds to {outcome.query_name()}: its scores are BLOSUM62's")
                batch.append((index, family, self._named_apart(outcome)))
            yield batch

    def _named_apart(self, profile: _native.Pssm) -> _native.Pssm:
        """makeprofiledb refuses checkpoints whose names are equal, in whatever case."""
        name = first = profile.name()
        while self._needs_distinct_names and name.casefold() in self._names:
            name = f"{first}-{next(self._numbers[first.casefold()])}"
        self._names.add(name.casefold())
        return profile if name == first else profile.renamed(name)

    def fail(self, error: Exception, path: str = "") -> None:
        say(f"error: {path}{': ' if path else ''}{describe(error)}")
        self.status = FAILED


def _write_file(builder: _Builder, options: argparse.Namespace) -> None:
    protect_inputs([options.output], options.alignments)
    if len(options.alignments) > 1 and os.path.isfile(options.output) and options.output != "-":
        raise ValueError(f"{options.output} is a file, but several inputs need a folder")
    file = _native.PssmFile(options.output, options.format)
    try:
        for batch in builder.batches():
            file.add([profile for _, _, profile in batch], builder.job)
        file.close(commit=True)
    finally:
        file.close(commit=False)


def _write_folder(builder: _Builder, options: argparse.Namespace) -> None:
    """An input's file is named after it, and a family's after its input and itself."""
    stems, extension = output_stems(options.alignments), _native.pssm_extension(options.format)
    taken = {stem.casefold() for stem in stems}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))

    def path(stem: str) -> str:
        return os.path.join(options.output, f"{stem}.{extension}")

    def family_stem(index: int, name: str) -> str:
        first = stems[index] + "." + file_name(name)
        stem = first
        while stem.casefold() in taken:
            stem = f"{first}-{next(numbers[first.casefold()])}"
        taken.add(stem.casefold())
        return stem

    protect_inputs(map(path, stems), options.alignments)
    os.makedirs(options.output, exist_ok=True)
    for batch in builder.batches():
        files = [
            (path(stems[index] if family is None else family_stem(index, profile.name())), profile)
            for index, family, profile in batch
        ]
        if any(family is not None for _, family, _ in batch):
            protect_inputs([name for name, _ in files], options.alignments)
        for error in _native.write_pssms(files, options.format, builder.job):
            builder.fail(error)
