"""How the time and memory of `parsimotif discover` grow with the input, and fall with threads."""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import DATA, PARSIMOTIF, Cost, print_table, time_command

MOTIFS = {"TTGACAGCTAGC": 0.5, "CCGGATACGA": 0.3, "ATCGTTCAAGGCTCTG": 0.1}
SIZES = [
    (10_000, 100),
    (100_000, 100),
    (1_000_000, 100),
    (10_000, 1000),
    (1000, 1000),
    (1000, 10_000),
]


def simulate(path: str, count: int, length: int) -> None:
    """Writes random sequences in which each motif has a site, nine tenths right, in its share."""
    import numpy as np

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


def main() -> None:
    """Prints both tables."""
    one, two = (discover(DATA / "chip/MAX_all_31436.fa.gz", threads, 5).wall for threads in (1, 2))
    print_table(
        "Three motifs in 31,436 peaks",
        ("one thread, s", "two, s", "ratio"),
        [(one, two, one / two)],
    )
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.fa"
        for count, length in SIZES:
            # In a process of its own: a child's peak memory starts at that of its parent.
            subprocess.run([sys.executable, __file__, path, str(count), str(length)], check=True)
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
    if len(sys.argv) == 4:
        simulate(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
