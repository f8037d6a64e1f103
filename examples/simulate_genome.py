"""Writes a simulated genome to data/, with its peaks, some variants and a few known motifs.

The genome is random. Eight in ten peaks hold a site of the factor near their summit, and four in
ten a site of the cofactor. One variant breaks a site of the factor, one makes a site of the
cofactor, and the others lie anywhere. The known motifs are made up from words.
"""

import random
from pathlib import Path

from simulate_peaks import COFACTOR, FACTOR, site

DATA = Path(__file__).parent / "data"
PEAKS, SPACING, RANDOM_VARIANTS = 300, 270, 20
KNOWN = {
    "MAF": FACTOR["word"],
    "AP1": "TGACTCA",
    "GATA": COFACTOR["word"],
    "Ebox": "CCACGTGG",
    "ETS": "ACCGGAAGT",
    "SP": "GGGGCGGGG",
    "NFY": "AGCCAATCA",
    "SOX": "AACAATGG",
}


def write_known() -> None:
    """Writes each word as a JASPAR matrix of 100 sites."""
    lines = []
    for number, (name, word) in enumerate(KNOWN.items(), 1):
        lines.append(f">SIM{number} {name}")
        for base in "ACGT":
            counts = " ".join("91" if letter == base else " 3" for letter in word)
            lines.append(f"{base} [ {counts} ]")
    (DATA / "known.jaspar").write_text("\n".join([*lines, ""]))


def write_variants(rng: random.Random, bases: list[str]) -> None:
    """Writes substitutions, after planting the near site that one of them completes."""
    bases[20:28] = "AGCTAAGG"
    broken = "".join(bases).index("TGACTCAGCA") + 2
    variants = {22: ("makes_site", "A"), broken: ("breaks_site", "C")}
    for number, place in enumerate(rng.sample(range(len(bases)), RANDOM_VARIANTS), 1):
        variants[place] = f"random{number}", rng.choice("ACGT".replace(bases[place], ""))
    lines = ["##fileformat=VCFv4.2", "##source=simulate_genome.py"]
    lines.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
    for place, (name, alt) in sorted(variants.items()):
        lines.append(f"chr1\t{place + 1}\t{name}\t{bases[place]}\t{alt}\t.\t.\t.")
    (DATA / "variants.vcf").write_text("\n".join([*lines, ""]))


def main() -> None:
    """Writes the files."""
    rng = random.Random(0)
    bases = rng.choices("ACGT", (28, 22, 22, 28), k=PEAKS * SPACING)
    peaks = []
    for number in range(1, PEAKS + 1):
        summit = number * SPACING - 70
        if rng.random() < 0.4:
            start = summit + rng.randrange(-50, 42)
            bases[start : start + 8] = site(rng, **COFACTOR)
        if rng.random() < 0.8:
            start = summit + round(rng.gauss(-5, 9))
            bases[start : start + 10] = site(rng, **FACTOR)
        left, right, height = rng.randint(50, 60), rng.randint(50, 60), rng.uniform(5, 50)
        place = f"chr1\t{summit - left}\t{summit + right}"
        peaks.append(f"{place}\tpeak{number}\t0\t.\t{height:.1f}\t-1\t-1\t{left}\n")
    (DATA / "peaks.narrowPeak").write_text("".join(peaks))
    write_variants(rng, bases)
    lines = ("".join(bases[start : start + 80]) for start in range(0, len(bases), 80))
    (DATA / "genome.fa").write_text("\n".join([">chr1 simulated", *lines, ""]))
    write_known()


if __name__ == "__main__":
    main()
