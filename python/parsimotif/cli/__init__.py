"""The command line. Its modules import NumPy only once they run, so that help is instant."""

import argparse
import atexit
import gc
import io
import os
import signal
import stat
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from . import discover, enrich, profile, scan, search, variants
from .common import FAILED, describe, say

CLOSED_PIPE = 141

# The shell's status for a signal is this plus its number.
_SIGNALLED = 128
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_PATIENCE_SECONDS = 0.3

_EXAMPLES = """\
examples:
  parsimotif discover peaks.fa --max-motifs 3 -o results
  parsimotif enrich jaspar.meme peaks.fa -o known
  parsimotif scan results/motifs.meme genome.fa.gz --format bed > hits.bed
  parsimotif search queries.fa proteins.fa.gz --iterations 3 --pssm pssms > hits.tsv
  parsimotif profile family.sto > family.pssm

`parsimotif COMMAND --help` lists a command's options. The file name - is standard input.
"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command and returns its exit status."""
    # Nothing here uses BLAS, whose idle threads would cost more CPU time than a small job does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments is None:
        arguments = sys.argv[1:]
        # Python's last search for cycles would take a tenth of a small job.
        atexit.register(gc.freeze)
    options = _parser(arguments).parse_args(arguments)
    if sys.stdout is None:
        say("error: standard output is closed")
        return FAILED
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _stopped_by_signals(options.output), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(str(message))
            status: int = options.run(options)
            sys.stdout.flush()
    except BrokenPipeError:
        status = CLOSED_PIPE
    except KeyboardInterrupt as stop:
        status = _SIGNALLED + (stop.args[0] if stop.args else signal.SIGINT)
        _discard_output()
    except (OSError, ValueError, MemoryError) as error:
        say(f"error: {describe(error)}")
        status = FAILED
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    return status


def _discard_output() -> None:
    """Python flushes again at exit, and would complain or wait."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stopped_by_signals(output: str | None) -> Iterator[None]:
    """Makes `kill` and a hang-up unwind as Ctrl-C does, so that unfinished files are removed."""

    def stop(number: int, _: object) -> None:
        if output is None or output == "-" or _is_named_pipe(output):
            # A write to a full pipe cannot be cancelled, and leaves no file to remove.
            timers.append(threading.Timer(_PATIENCE_SECONDS, os._exit, [_SIGNALLED + number]))
            timers[-1].start()
        raise KeyboardInterrupt(number)

    timers: list[threading.Timer] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in signal.Signals if each.name in _STOP_SIGNALS and is_main]
    # What nohup or the shell has us ignore stays ignored.
    usual = (signal.SIG_DFL, signal.default_int_handler)
    before = {
        each: signal.signal(each, stop) for each in numbers if signal.getsignal(each) in usual
    }
    try:
        yield
    finally:
        for timer in timers:
            timer.cancel()
        for number, handler in before.items():
            signal.signal(number, handler)


def _is_named_pipe(path: str) -> bool:
    return os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode)


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    """Only the commands that are named get their options, since declaring them takes time."""
    from .._native import __version__

    parser = argparse.ArgumentParser(
        prog="parsimotif",
        description="Find, rank and scan sequence motifs. Search proteins and build profiles.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"parsimotif {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (discover, enrich, scan, variants, search, profile):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(
            name,
            help=command.SUMMARY,
            description=command.SUMMARY,
            epilog=command.EXAMPLES,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name in arguments:
            command.add_arguments(subparser)
        subparser.add_argument(
            "--threads", type=int, metavar="N", help="worker threads (default: every core)"
        )
        subparser.set_defaults(run=command.run)
    return parser
