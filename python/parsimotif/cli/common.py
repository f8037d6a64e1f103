"""What the commands share: messages, and the rules that keep outputs from destroying anything."""

import argparse
import contextlib
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._inputs import DRAWN_CONTROLS
from .._options import each_option
from .._scalars import counted
from ..errors import FormatError

FAILED = 1

_STDIN, _STDOUT = 0, 1
_COMPRESSED = (".gz", ".bgz")


def add_options(parser: argparse.ArgumentParser, definition: type) -> None:
    """Declares a flag for each option of `definition`."""
    for name, kinds, option in each_option(definition):
        how: dict[str, Any] = {"dest": name, "default": option.default, "help": option.meaning}
        if option.off:
            how |= {"action": "store_false", "help": f"do not {option.meaning}"}
        elif kinds[0] is bool:
            how["action"] = "store_true"
        else:
            if isinstance(kinds[0], str):
                how["choices"] = kinds
            elif str not in kinds:
                how |= {"type": kinds[0], "metavar": "N"}
            how["help"] += "" if option.default is None else " (default: %(default)s)"
        parser.add_argument(option.off or f"--{name.replace('_', '-')}", **how)


def given_options(options: argparse.Namespace, definition: type) -> dict[str, object]:
    """The values of the flags that `add_options` declared."""
    return {name: getattr(options, name) for name in definition.__annotations__}


def add_labelled_inputs(parser: argparse.ArgumentParser, of_control: str) -> None:
    """Declares the flags that `inputs` reads. `of_control` says what a control is for."""
    add = parser.add_argument
    add("--genome", metavar="FASTA", help="cut the peaks of a BED file or a table from this")
    add("--size", type=int, default=100, metavar="N", help="letters a peak (default: 100); 0: all")
    drawn = "'genome' draws windows that match in length and GC; 'shuffles' shuffles"
    add("--control", metavar="FILE", help=f"{of_control}; {drawn}")
    add("--signal", metavar="COLUMN", help="explain this column of a table or of the peaks")


class _File(NamedTuple):
    """A name that is never taken for a sequence. `pathlib` is slow to import."""

    name: str

    def __fspath__(self) -> str:
        return self.name


def inputs(options: argparse.Namespace, path: str) -> dict[str, Any]:
    """The arguments of a command, as the function behind it takes them for one input."""
    control = options.control or None
    control = control if control in (None, *DRAWN_CONTROLS) else _File(options.control)
    files = {"sequences": _File(path), "control": control}
    return vars(options) | files | {"size": options.size or None}


def checked_folder(folder: str | None) -> str | None:
    """The value of an -o that takes a folder."""
    if folder in ("-", "") or (folder and os.path.exists(folder) and not os.path.isdir(folder)):
        raise ValueError(f"-o takes a folder, and {folder!r} is not one")
    return folder


def input_name(path: str) -> str:
    """What a message calls an input."""
    return "standard input" if path == "-" else path


def say_left_out(path: str, survey: Mapping[str, Any], nouns: Mapping[str, str]) -> None:
    """Says what was left out of an input, if anything: constant ends, and counts by `nouns`."""
    parts = [counted(survey[key], noun) for key, noun in nouns.items() if survey[key]]
    ends = zip(("start", "end"), survey["constant_ends"], strict=True)
    parts += [f"the constant {end} {letters}" for end, letters in ends if letters]
    if parts:
        say(f"{input_name(path)}: left out {', '.join(parts)}")


def say(message: str) -> None:
    """Prints one line on standard error, with any control characters escaped."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    # A result is still worth writing when there is nowhere to put a message.
    with contextlib.suppress(OSError):
        if sys.stderr is not None:
            print(f"parsimotif: {line}", file=sys.stderr)


def describe(error: Exception) -> str:
    """An exception as one line."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) or ("out of memory" if isinstance(error, MemoryError) else "")


def check_standard_input(inputs: Iterable[str | None]) -> None:
    """Refuses a `-` that would wait for ever, or that is given twice."""
    uses = list(inputs).count("-")
    if uses > 1:
        raise ValueError("standard input (-) can be read only once")
    if uses and sys.stdin is None:
        raise ValueError("standard input (-) is closed")
    if uses and sys.stdin.isatty():
        raise ValueError("standard input (-) is a terminal: pipe a file into it")


def protect_inputs(outputs: Iterable[str], inputs: Iterable[str | None]) -> None:
    """Refuses outputs that are inputs, under whatever name."""
    identities = {_identity(path, _STDIN) for path in inputs if path is not None} - {None}
    for output in outputs:
        if _identity(output, _STDOUT) in identities:
            name = "standard output" if output == "-" else output
            raise ValueError(f"{name} is an input, and would be overwritten")


def output_stems(inputs: Sequence[str]) -> list[str]:
    """A different file name for each input, without its extensions: `a`, `b`, `a-2`, ..."""
    return distinct_names([_stem(path) for path in inputs])


def file_name(name: str) -> str:
    """A name from a user's file, with nothing in it that a file's name or a shell would mind."""
    return re.sub(r"[^\w.+-]", "_", name, flags=re.ASCII)[:100]


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names, with repeats numbered so that they differ even where case is ignored."""
    taken = {name.casefold() for name in names}
    last_number: dict[str, int] = {}
    distinct = []
    for name in names:
        key = name.casefold()
        if key in last_number:
            while f"{key}-{last_number[key]}" in taken:
                last_number[key] += 1
            name = f"{name}-{last_number[key]}"
            taken.add(name.casefold())
        else:
            last_number[key] = 2
        distinct.append(name)
    return distinct


def for_each_input(paths: Sequence[str], work: Callable[[int], None]) -> int:
    """Runs `work` on each input's index. A bad input is reported, and the others go on."""
    status = 0
    for index, path in enumerate(paths):
        try:
            work(index)
        except (OSError, ValueError) as error:
            if _is_standard_outputs(error):
                raise
            is_named = len(paths) == 1 or isinstance(error, OSError | FormatError)
            say(f"error: {'' if is_named else f'{path}: '}{describe(error)}")
            status = FAILED
    return status


def _is_standard_outputs(error: Exception) -> bool:
    """Whether an error comes from printing, which would fail for every other input too."""
    return isinstance(error, BrokenPipeError) or (
        isinstance(error, OSError) and error.filename in (None, "standard output")
    )


def _identity(path: str, dash: int) -> tuple[int, int] | None:
    """What tells a regular file from others. `dash` is the descriptor that - stands for."""
    try:
        found = os.stat(dash if path == "-" else path)
    except (OSError, ValueError):
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _stem(path: str) -> str:
    stem, suffix = os.path.splitext("stdin" if path == "-" else os.path.basename(path))
    if suffix.lower() in _COMPRESSED:
        stem = os.path.splitext(stem)[0]
    return stem if stem.strip(".") else "input"
