"""Enrichment of JASPAR's motifs: accuracy, false alarms, and speed against SEA if it is on PATH.

Name some of the parts to run only those. `large` takes two minutes, and SEA most of one.
"""

import argparse
import csv
import gzip
import importlib
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import parsimotif as pm
from common import DATA, PARSIMOTIF, SHARED, has_peer, print_table, time_call, time_command

sys.path.append(str(SHARED / "tools"))
scoring = importlib.import_module("score_motifs")

JASPAR = DATA / "motifs" / "JASPAR2024_CORE_vertebrates.meme"
MOTIFS = pm.read_motifs(JASPAR)
BY_ID = {motif.id: index for index, motif in enumerate(MOTIFS)}
SETS = sorted(DATA.glob("chip/*.train.fa.gz"))
TIMED = DATA / "chip" / "ATF3_K562Haib.train.fa.gz"
ENRICH = [*PARSIMOTIF, "enrich", JASPAR, "--threads", 1]


def accuracy(_: Path) -> None:
    """Prints how often the top motif is the factor's, and the ranks in a reporter assay."""
    rows = []
    for row in csv.DictReader((DATA / "chip/sets.tsv").read_text().splitlines(), delimiter="\t"):
        table = pm.enrich(
            MOTIFS, scoring.read_fasta(DATA / f"chip/{row['set']}.train.fa.gz")[:1000]
        )
        factors = [BY_ID[id] for id in row["jaspar"].split(",")]
        top = MOTIFS[table.motif[0]]
        similarity = max(
            scoring.similarity(top.probabilities, MOTIFS[each].probabilities) for each in factors
        )
        rank = min(family_rank(table, each) for each in factors)
        rows.append([row["set"], top.name, similarity, rank])
    print_table("First 1,000 peaks", ["set", "top motif", "similarity", "factor's family"], rows)
    right, early = sum(row[2] >= scoring.MATCH for row in rows), sum(row[3] <= 3 for row in rows)
    print(f"\nOf {len(rows)} sets: top motif right in {right}, family among three in {early}.")
    table = pm.enrich(MOTIFS, DATA / "signals/retina_MPRA.tsv.gz", signal="score")
    for id in ("MA1109.2", "MA1150.2"):
        print(
            f"retina_MPRA: {MOTIFS[BY_ID[id]].name} is in family {family_rank(table, BY_ID[id])}."
        )


def family_rank(table: pm.Enrichment, motif: int) -> int:
    """The place of a motif's family, from 1."""
    return table.families.index(table.family[table.motif == motif][0]) + 1


def false_alarms(_: Path, runs: int = 100) -> None:
    """Prints how often any motif has q < 0.05 where none should, and whether a planted one has."""
    rng = np.random.default_rng(0)
    peaks = [scoring.read_fasta(path) for path in SETS]

    def random(gc: Any, length: Any = 100, count: int = 1000) -> list[str]:
        texts = []
        for share, size in np.broadcast(gc, np.broadcast_to(length, count)):
            codes = 2 * (rng.random(size) < share) + rng.integers(2, size=size)
            texts.append(np.frombuffer(b"ATCG", np.uint8)[codes].tobytes().decode())
        return texts

    def halves(run: int, size: int) -> tuple[list[str], list[str]]:
        drawn = rng.permutation(peaks[run % len(peaks)])[: 2 * size].tolist()
        return drawn[::2], drawn[1::2]

    cases: dict[str, Callable[[int], tuple[list[str], list[str]]]] = {
        "halves of 2,000 peaks": lambda run: halves(run, 1000),
        "halves of 60 peaks": lambda run: halves(run, 30),
        "GC 52% against 50%": lambda _: (random(0.52), random(0.5)),
        "GC 55% against 45%": lambda _: (random(0.55), random(0.45)),
        "GC 60% against 40%": lambda _: (random(0.6), random(0.4)),
        "GC 30% or 70% against all between": lambda _: (
            random(rng.choice([0.3, 0.7], 1000)),
            random(rng.uniform(0.3, 0.7, 1000)),
        ),
        "200 bases against 100": lambda _: (random(0.5, 200, 500), random(0.5)),
        "50 bases against 200": lambda _: (random(0.5, 50), random(0.5, 200, 250)),
    }

    def is_found(run: int, make: Callable[[int], tuple[list[str], list[str]]]) -> bool:
        texts, control = make(run)
        index = rng.integers(len(MOTIFS))
        sums = MOTIFS[index].probabilities.cumsum(1)[:, :-1]
        for row in range(0, len(texts), 3):
            site = "".join("ACGT"[code] for code in (rng.random((len(sums), 1)) > sums).sum(1))
            texts[row] = texts[row][:10] + site + texts[row][10 + len(site) :]
        table = pm.enrich(MOTIFS, texts, control=control, threads=1)
        return bool(table.qvalue[table.motif == index][0] < 0.05)

    def measure(name: str) -> list[object]:
        pairs = map(cases[name], range(runs))
        alarms = sum(
            pm.enrich(MOTIFS, a, control=b, threads=1).qvalue.min() < 0.05 for a, b in pairs
        )
        found = sum(is_found(run, cases[name]) for run in range(runs // 4))
        return [name, f"{alarms} of {runs}", f"{found} of {runs // 4}"]

    warnings.simplefilter("ignore")
    header = ["sequences and control", "any q < 0.05", "a motif planted in a third is found"]
    print_table("False alarms", header, map(measure, cases))


def speed(folder: Path) -> None:
    """Prints the cost of 5,000 peaks against their shuffles."""
    fasta = folder / "peaks.fa"
    fasta.write_bytes(gzip.decompress(TIMED.read_bytes()))
    costs = {
        "parsimotif enrich": min(time_command([*ENRICH, fasta]) for _ in range(5)),
        "with -o": min(time_command([*ENRICH, fasta, "-o", folder]) for _ in range(5)),
        "pm.enrich": time_call(lambda: pm.enrich(JASPAR, fasta, threads=1)),
    }
    if has_peer("sea"):
        costs["SEA"] = time_command(["sea", "--p", fasta, "--m", JASPAR, "--text"])
    rows = ([name, cost.cpu, cost.megabytes or None] for name, cost in costs.items())
    print_table("5,000 peaks", ["program", "CPU s", "peak MB"], rows)


def large(folder: Path) -> None:
    """Prints the cost of 200,000 peaks of 500 bases, drawn from Markov chains of real peaks."""
    paths = [folder / "peaks.fa", folder / "control.fa"]
    for path, source in zip(paths, (TIMED, SETS[0]), strict=True):
        write_like(path, source, 200_000, 500)
    controls = {"shuffles": "shuffles", "200,000 others": paths[1]}
    costs = {
        name: time_command([*ENRICH, paths[0], "--control", control, "-o", folder])
        for name, control in controls.items()
    }
    rows = ([name, cost.cpu, cost.megabytes] for name, cost in costs.items())
    print_table("200,000 peaks of 500 bases", ["control", "CPU s", "peak MB"], rows)


def write_like(path: Path, source: Path, count: int, length: int, order: int = 5) -> None:
    """Writes sequences from a Markov chain that is fitted to those of `source`."""
    rng, contexts = np.random.default_rng(list(path.name.encode())), 4**order
    codes = np.array(["ACGT".find(letter) % 4 for letter in "".join(scoring.read_fasta(source))])
    words = np.convolve(codes, 4 ** np.arange(order + 1), "valid")
    sums = (np.bincount(words, minlength=4 * contexts) + 1.0).reshape(-1, 4).cumsum(1)
    with path.open("w") as file:
        for _ in range(0, count, 10_000):
            context, letters = rng.integers(contexts, size=10_000), np.empty((length, 10_000), "u1")
            for row in letters:
                row[:] = (rng.random((10_000, 1)) * sums[context, 3:] > sums[context, :3]).sum(1)
                context = (4 * context + row) % contexts
            texts = np.frombuffer(b"ACGT", np.uint8)[letters.T]
            file.writelines(f">\n{text.tobytes().decode()}\n" for text in texts)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, false_alarms, speed, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    with tempfile.TemporaryDirectory() as scratch:
        for name in parser.parse_args().parts or parts:
            parts[name](Path(scratch))
