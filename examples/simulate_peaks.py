"""Writes data/peaks.fa: simulated ChIP-seq peaks, with two motifs planted in them.

Each of the 600 sequences is 100 random bases with its own GC content. Seven in ten hold a site of
the factor, near the centre. Three in ten hold a site of a cofactor, anywhere.
"""

import random
from pathlib import Path

SEQUENCES, LENGTH = 600, 100
# For each column: its likeliest base, and that base's probability.
FACTOR = dict(word="TGACTCAGCA", odds=(0.95, 0.9, 0.97, 0.7, 0.95, 0.9, 0.97, 0.8, 0.85, 0.7))
COFACTOR = dict(word="AGATAAGG", odds=(0.75, 0.98, 0.98, 0.98, 0.95, 0.9, 0.8, 0.65))
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def site(rng: random.Random, word: str, odds: tuple[float, ...]) -> str:
    """One site of a motif, on a random strand."""
    letters = "".join(
        base if rng.random() < chance else rng.choice("ACGT".replace(base, ""))
        for base, chance in zip(word, odds, strict=True)
    )
    return letters if rng.random() < 0.5 else letters.translate(COMPLEMENT)[::-1]


def peak(rng: random.Random) -> str:
    """One sequence."""
    gc = rng.betavariate(20, 22)
    bases = rng.choices("ACGT", (1 - gc, gc, gc, 1 - gc), k=LENGTH)
    if rng.random() < 0.3:
        start = rng.randrange(LENGTH - 7)
        bases[start : start + 8] = site(rng, **COFACTOR)
    if rng.random() < 0.7:
        start = min(max(round(rng.gauss(45, 12)), 0), LENGTH - 10)
        bases[start : start + 10] = site(rng, **FACTOR)
    return "".join(bases)


if __name__ == "__main__":
    generator = random.Random(0)
    records = (
        f">peak{number} simulated\n{peak(generator)}\n" for number in range(1, SEQUENCES + 1)
    )
    (Path(__file__).parent / "data" / "peaks.fa").write_text("".join(records))
