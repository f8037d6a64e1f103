"""The command line. Its modules import NumPy only once they run, so that help is instant."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

from . import discover, profile, scan
from .common import FAILED, describe, say

INTERRUPTED = 130
CLOSED_PIPE = 141

_EXAMPLES = """\
examples:
  parsimotif discover peaks.fa --max-motifs 3 -o results
  parsimotif scan results/motifs.meme genome.fa.gz --format bed > hits.bed
  parsimotif profile family.sto > family.pssm

`parsimotif COMMAND --help` lists a command's options. The file name - is standard input.
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    # Nothing here uses BLAS, whose idle threads would cost more CPU time than a small job does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(str(message))
            status: int = options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return CLOSED_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except (OSError, ValueError, MemoryError) as error:
        say(f"error: {describe(error)}")
        return FAILED
    return status


def _parser() -> argparse.ArgumentParser:
    from .._native import __version__

    parser = argparse.ArgumentParser(
        prog="parsimotif",
        description="Find and scan sequence motifs, and build PSI-BLAST profiles.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"parsimotif {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (discover, scan, profile):
        subparser = commands.add_parser(
            command.__name__.rpartition(".")[2],
            help=command.SUMMARY,
            description=command.SUMMARY,
            epilog=command.EXAMPLES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(subparser)
        subparser.add_argument(
            "--threads", type=int, metavar="N", help="worker threads (default: every core)"
        )
        subparser.set_defaults(run=command.run)
    return parser
