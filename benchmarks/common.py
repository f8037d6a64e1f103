"""What the benchmarks share: timers, peers, data and tables."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"
PARSIMOTIF = [sys.executable, "-m", "parsimotif"]

# A child's peak memory starts at its parent's, so programs are started from a bare Python of 8 MB.
_LAUNCHER = """
import os, sys, time
output, *command = sys.argv[1:]
flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
files = [(os.POSIX_SPAWN_OPEN, *file, flags, 0o666) for file in [(1, output), (2, os.devnull)]]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=files), 0)
cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - started
print(os.waitstatus_to_exitcode(status), cpu, wall, usage.ru_maxrss / 1024)
"""


class Cost(NamedTuple):
    """What one run took."""

    cpu: float
    wall: float
    megabytes: float = 0.0


def time_call(call: Callable[[], object], repeats: int = 5) -> Cost:
    """The least CPU and wall seconds of several calls in this process."""
    costs = []
    for _ in range(repeats):
        cpu, wall = time.process_time(), time.perf_counter()
        call()
        costs.append((time.process_time() - cpu, time.perf_counter() - wall))
    return Cost(*map(min, zip(*costs, strict=True)))


def time_command(command: Sequence[object], output: Path | str = os.devnull) -> Cost:
    """The CPU seconds, wall seconds and peak memory of one run of a program."""
    words = list(map(str, command))
    launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(output), *words]
    status, *cost = subprocess.check_output(launcher).split()
    if int(status):
        raise subprocess.CalledProcessError(int(status), words)
    return Cost(*map(float, cost))


def has_peer(program: str) -> bool:
    """Whether a program is on PATH. Says so if it is not."""
    if shutil.which(program) is None:
        print(f"{program} is not on PATH, so it is left out.")
        return False
    return True


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, with three significant digits."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
