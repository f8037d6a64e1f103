"""Writes simulated CLIP sites, SELEX reads, promoters, reporters and peptides to data/.

Each set is random letters with the motifs that its function names planted in them.
"""

import random
from pathlib import Path

from simulate_peaks import COFACTOR, site
from simulate_proteins import RESIDUES

DATA = Path(__file__).parent / "data"


def bases(rng: random.Random, count: int) -> str:
    """Random DNA."""
    return "".join(rng.choices("ACGT", k=count))


def blurred(rng: random.Random, word: str, kept: float) -> str:
    """A word in which each letter is kept with some probability, or else drawn again."""
    return "".join(base if rng.random() < kept else bases(rng, 1) for base in word)


def planted(rng: random.Random, text: str, word: str) -> str:
    """A text with a word written over it at a random place."""
    start = rng.randint(0, len(text) - len(word))
    return text[:start] + word + text[start + len(word) :]


def clip_site(rng: random.Random) -> str:
    """40 bases that are rich in A and T. Half hold TGTAnATA, always on the given strand."""
    text = "".join(rng.choices("ACGT", (3, 2, 2, 3), k=40))
    word = blurred(rng, f"TGTA{rng.choice('AACT')}ATA", 0.95)
    return planted(rng, text, word) if rng.random() < 0.5 else text


def selex_read(rng: random.Random, bound: float) -> str:
    """An insert of 20 bases between constant ends. The share `bound` holds CCACGTGG."""
    insert = bases(rng, 20)
    if rng.random() < bound:
        insert = planted(rng, insert, blurred(rng, "CCACGTGG", 0.9))
    return f"TCCGATCT{insert}AGTCGTAT"


def promoter(rng: random.Random) -> str:
    """80 bases with TTGACA and TATAAT, which are 16 to 18 bases apart."""
    gap = bases(rng, rng.choice([16, 17, 17, 17, 18]))
    boxes = blurred(rng, "TTGACA", 0.85) + gap + blurred(rng, "TATAAT", 0.95)
    return planted(rng, bases(rng, 80), boxes)


def reporter(rng: random.Random) -> str:
    """A row of 50 bases and an activity, which AGATAAGG raises and CAGGTGAG lowers."""
    halves, activity = [bases(rng, 25), bases(rng, 25)], rng.gauss(0, 1)
    if rng.random() < 0.25:
        halves[0] = planted(rng, halves[0], site(rng, **COFACTOR))
        activity += 2
    if rng.random() < 0.25:
        halves[1] = planted(rng, halves[1], site(rng, "CAGGTGAG", (0.95,) * 8))
        activity -= 1.5
    return f"{''.join(rng.sample(halves, 2))},{activity:.2f}"


def phosphosite(rng: random.Random) -> str:
    """11 residues around a serine, which one of three kinases has chosen."""
    kinase = rng.choices(["...P.SP....", "..RR.S.....", ".....SD.E.."], (5, 3, 2))[0]
    return "".join(
        own if own == "S" or (own != "." and rng.random() < 0.85) else rng.choice(RESIDUES)
        for own in kinase
    )


def write(name: str, lines: list[str]) -> None:
    """Writes lines to a file of data/."""
    (DATA / name).write_text("\n".join([*lines, ""]))


def main() -> None:
    """Writes the files."""
    rng = random.Random(0)
    write("clip.fa", [f">site{n} simulated\n{clip_site(rng)}" for n in range(1, 501)])
    write("selex_round0.txt", [selex_read(rng, 0) for _ in range(600)])
    write("selex_round3.txt", [selex_read(rng, 0.4) for _ in range(600)])
    write("promoters.fa", [f">gene{n} simulated\n{promoter(rng)}" for n in range(1, 401)])
    write("reporters.csv", ["sequence,activity", *(reporter(rng) for _ in range(1200))])
    write("phosphosites.txt", [phosphosite(rng) for _ in range(1000)])


if __name__ == "__main__":
    main()
