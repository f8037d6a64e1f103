"""Generated protein alignments, and psiblast as the oracle of their profiles."""

import os
import random
import shutil
import subprocess

import pytest

STANDARD = "ARNDCQEGHILKMFPSTWYV"
# Debian adds the plus.
RPSBLAST = "rpsblast+" if shutil.which("rpsblast+") else "rpsblast"

needs_blast = pytest.mark.skipif(
    not all(map(shutil.which, ["psiblast", "makeprofiledb", RPSBLAST])),
    reason="psiblast, makeprofiledb and rpsblast (ncbi-blast+) are not on PATH",
)


def blast(*command):
    environment = os.environ | {"BLAST_USAGE_REPORT": "false"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def psiblast_files(alignment, folder, *options):
    """The paths of psiblast's ASCII PSSM and checkpoint for an aligned FASTA file."""
    subject, ascii, checkpoint = (folder / f"psiblast.{end}" for end in ("fa", "pssm", "asn"))
    subject.write_text(">subject\nMKVLAAGIVG\n")
    outputs = ["-out_ascii_pssm", ascii, "-out_pssm", checkpoint]
    blast("psiblast", "-in_msa", alignment, "-subject", subject, *outputs, *options)
    return ascii, checkpoint


def fasta(rows, names=None):
    names = names or [f"s{number}" for number in range(len(rows))]
    return "".join(f">{name}\n{row}\n" for name, row in zip(names, rows, strict=True))


def generated(seed, rows=60, columns=90):
    """Rows that descend from each other, with every case that the purge and the blocks tell apart:
    copies and near-copies, fragments, gaps either side of 10 long, and letters such as X and B.
    """
    rng = random.Random(seed)
    odd_letters = rng.choice(["X", "XXXBZU", "XBZJUO"])
    odd_share = rng.choice([0, 0.01, 0.05])
    alignment = [rng.choices(STANDARD, k=columns)]
    while len(alignment) < rows:
        rate = rng.choice([0, 0.02, 0.05, 0.07, 0.3, 0.6])
        parent = rng.choice(alignment[-rng.choice([3, rows]) :])
        refill = rng.random() < 0.2
        row = [
            rng.choice(STANDARD) if (refill if letter == "-" else rng.random() < rate) else letter
            for letter in parent
        ]
        for _ in range(rng.choice([0, 0, 0, 1, 2])):
            size = rng.choice([1, 3, 9, 10, 11, 25])
            start = rng.choice([0, max(columns - size, 0), rng.randrange(columns)])
            row[start : start + size] = "-" * len(row[start : start + size])
        if odd_share and rng.random() < 0.3:
            starts = [i for i in range(columns) if row[i] != "-" and (i == 0 or row[i - 1] == "-")]
            anywhere = [i for i in range(columns) if rng.random() < odd_share]
            for column in anywhere + [start for start in starts if rng.random() < 0.5]:
                row[column] = rng.choice(odd_letters)
        if set(row) & set(STANDARD):
            alignment.append(row)
    for column in rng.sample(range(columns), columns // 20):
        alignment[0][column] = rng.choice("-" + odd_letters * bool(odd_share))
    return ["".join(row) for row in alignment]


def close_relatives(seed, rows, columns, changed):
    """Copies of one sequence, each with its own changes: no word of them is rare."""
    rng = random.Random(seed)
    ancestor, alignment = rng.choices(STANDARD, k=columns), []
    for number in range(rows):
        row = [rng.choice(STANDARD + "XXX") if rng.random() < changed else a for a in ancestor]
        if number % 5 == 1:
            start = rng.choice([0, 60, 64, columns - 12])
            row[start : start + 12] = "-" * 12
        alignment.append("".join(row))
    return alignment
