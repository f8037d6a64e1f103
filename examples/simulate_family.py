"""Writes data/family.sto: a simulated protein family. No real sequence is in it.

Each column allows one class of amino acids and changes at its own rate. The rows evolve from one
ancestor along a random tree; some then lose an end or a loop, or gain a few residues.
"""

import random
from pathlib import Path

CLASSES = {
    "h": "LLIVVMFA",
    "p": "EKKDSQRNTA",
    "a": "FYWH",
    "s": "GASP",
    "x": "ARNDCQEGHILKMFPSTWYV",
}
# Upper case is a residue that hardly ever changes.
LAYOUT = "xphhhxGxpxsCpxCpphxpphppxxxxpsapapphDhpxpxphxpphsxppWPphhhpGph"
LOOP = slice(24, 28)
ROWS = 40


def mutate(rng: random.Random, row: str) -> str:
    """A child of a row."""
    return "".join(
        rng.choice(CLASSES.get(kind, CLASSES["x"]))
        if rng.random() < (0.004 if kind.isupper() else 0.25)
        else letter
        for kind, letter in zip(LAYOUT, row, strict=True)
    )


def add_gaps(rng: random.Random, row: str) -> str:
    """The row as it is aligned, with three columns for insertions after its loop."""
    loop = row[LOOP] if rng.random() < 0.8 else "-" * len(row[LOOP])
    inserted = rng.choices(CLASSES["p"], k=rng.choice([0, 0, 0, 1, 3]))
    text = row[: LOOP.start] + loop + "".join(inserted).ljust(3, ".") + row[LOOP.stop :]
    start, end = (rng.choice([0, 0, 0, 2, 5]) for _ in range(2))
    return "-" * start + text[start : len(text) - end] + "-" * end


def main() -> None:
    """Writes the file."""
    rng = random.Random(0)
    rows = ["".join(rng.choice(CLASSES.get(kind, kind)) for kind in LAYOUT)]
    while len(rows) < ROWS:
        rows.append(mutate(rng, rng.choice(rows)))
    aligned = [rows[0][: LOOP.stop] + "..." + rows[0][LOOP.stop :]]
    aligned += [add_gaps(rng, row) for row in rows[1:]]
    lines = ["# STOCKHOLM 1.0", "#=GF ID example", "#=GF DE Simulated by simulate_family.py"]
    lines += [f"{f'member{number}':10}{row}" for number, row in enumerate(aligned, 1)]
    (Path(__file__).parent / "data" / "family.sto").write_text("\n".join([*lines, "//", ""]))


if __name__ == "__main__":
    main()
