"""Writes data/query.fa and data/proteins.fa: a simulated protein and a database to search with it.

No real sequence is in them. The query's relatives evolve away from it in ten steps, with insertions
and deletions, so the last ones are found only through the first. Most lie within longer proteins,
and one protein has two copies. The other proteins are random.
"""

import random
from pathlib import Path

from simulate_family import CLASSES, LAYOUT, LOOP, mutate

STEPS, RELATIVES_PER_STEP, UNRELATED = 10, 3, 200
RESIDUES = "AAACDDEEEFFGGGHIIKKKLLLLMNNPPQQRRSSSTTVVVWY"


def unrelated(rng: random.Random, least: int, most: int) -> str:
    """Random residues."""
    return "".join(rng.choices(RESIDUES, k=rng.randint(least, most)))


def relative(rng: random.Random, ancestor: str) -> str:
    """A child with a loop of its own, and with a third of its residues replaced at random."""
    row = [rng.choice(RESIDUES) if rng.random() < 0.3 else a for a in mutate(rng, ancestor)]
    row[LOOP] = unrelated(rng, 0, 9)
    return "".join(row)


def main() -> None:
    """Writes the files."""
    rng = random.Random(1)
    query = ancestor = "".join(rng.choice(CLASSES.get(kind, kind)) for kind in LAYOUT)
    proteins = {f"other{number}": unrelated(rng, 80, 250) for number in range(1, UNRELATED + 1)}
    proteins["two_copies"] = relative(rng, query) + unrelated(rng, 20, 40) + relative(rng, query)
    for step in range(1, STEPS + 1):
        for letter in "abc"[:RELATIVES_PER_STEP]:
            parts = unrelated(rng, 0, 60), relative(rng, ancestor), unrelated(rng, 0, 60)
            proteins[f"relative{step}{letter}"] = "".join(parts)
        ancestor = mutate(rng, ancestor)
    names = rng.sample(sorted(proteins), len(proteins))
    folder = Path(__file__).parent / "data"
    (folder / "query.fa").write_text(f">query simulated\n{query}\n")
    (folder / "proteins.fa").write_text("".join(f">{name}\n{proteins[name]}\n" for name in names))


if __name__ == "__main__":
    main()
