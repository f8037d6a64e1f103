"""How the time and memory of `parsimotif discover` grow with the input, and fall with threads.

Rust is timed too, after `cargo build --release --example discover`.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

import parsimotif as pm
from common import DATA, PARSIMOTIF, Cost, has_peer, print_table, time_call, time_command

RUST = str(Path(__file__).resolve().parents[1] / "target/release/examples/discover")
MOTIFS = {"TTGACAGCTAGC": 0.5, "CCGGATACGA": 0.3, "ATCGTTCAAGGCTCTG": 0.1}
SIZES = [
    (10_000, 100),
    (100_000, 100),
    (1_000_000, 100),
    (10_000, 1000),
    (1000, 1000),
    (1000, 10_000),
]


def simulate(path: Path, count: int, length: int) -> None:
    """Writes random sequences in which each motif has a site, nine tenths right, in its share."""
    rng = np.random.default_rng(0)
    bases = np.frombuffer(b"ACGT", np.uint8)
    letters = bases[rng.integers(4, size=(count, length), dtype=np.uint8)]
    for word, share in MOTIFS.items():
        rows = np.flatnonzero(rng.random(count) < share)
        starts = rng.integers(length - len(word) + 1, size=len(rows))
        for column, letter in enumerate(word.encode()):
            kept = rng.random(len(rows)) < 0.87
            letters[rows[kept], starts[kept] + column] = letter
    with open(path, "wb") as out:
        out.writelines(b">s%d\n%s\n" % (index, row.tobytes()) for index, row in enumerate(letters))


def discover(path: Path, threads: int, repeats: int) -> Cost:
    """The quickest of several runs of the whole command."""
    command = [*PARSIMOTIF, "discover", path, "--max-motifs", 3, "--threads", threads]
    return min((time_command(command) for _ in range(repeats)), key=lambda cost: cost.wall)


def interfaces(path: Path) -> None:
    """Prints the time of a tiny, a usual and a large input through each interface."""
    os.environ["RAYON_NUM_THREADS"] = "1"
    has_rust, rows = has_peer(RUST), []
    for count in (30, 5000, 50_000):
        simulate(path, count, 200)
        call = time_call(lambda: pm.discover(path, max_motifs=3, threads=1), 3).cpu
        rust = min(time_command([RUST, path]).cpu for _ in range(3)) if has_rust else None
        rows.append((f"{count:,}", call, discover(path, 1, 3).cpu, rust))
    header = ("sequences", "Python call", "command", "Rust program")
    print_table("Three planted motifs in 200 bases, CPU s on one thread", header, rows)


def main() -> None:
    """Prints the tables."""
    one, two = (discover(DATA / "chip/MAX_all_31436.fa.gz", threads, 5).wall for threads in (1, 2))
    print_table(
        "Three motifs in 31,436 peaks",
        ("one thread, s", "two, s", "ratio"),
        [(one, two, one / two)],
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.fa"
        interfaces(path)
        for count, length in SIZES:
            simulate(path, count, length)
            cost = discover(path, 1, 1)
            rows.append(
                (
                    f"{count:,}",
                    f"{length:,}",
                    cost.cpu,
                    cost.megabytes,
                    cost.megabytes * 2**20 / (count * length),
                )
            )
    print_table(
        "Three planted motifs, one thread",
        ("sequences", "length", "CPU s", "peak MB", "bytes a letter"),
        rows,
    )


if __name__ == "__main__":
    main()
