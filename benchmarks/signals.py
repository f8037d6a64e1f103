"""Discovery from a signal, planted pairs, and mixtures of HLA alleles."""

import argparse
import gzip
import importlib
import itertools
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np

import parsimotif as pm
from common import DATA, PARSIMOTIF, SHARED, has_peer, print_table, time_command

sys.path.append(str(SHARED / "tools"))
scoring = importlib.import_module("score_panel")

KINDS = scoring.sets(DATA / "panel")
RNG = np.random.default_rng(2)
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def probes(folder: Path) -> None:
    """Prints the AUROC and time from all the probes of each array, and STREME's on the top 500."""
    names, costs = [name for name, kind in KINDS.items() if kind == "pbm"], {}
    for name in names:
        table, options = DATA / "panel/pbm_signals.tsv.gz", ["--threads", 1, "--format", "meme"]
        ours = [*PARSIMOTIF, "discover", table, "--signal", name, *options]
        sets = [folder / f"{part}.fa" for part in ("train", "control")]
        for path in sets:
            path.write_bytes(gzip.decompress((DATA / f"panel/{name}.{path.name}.gz").read_bytes()))
        theirs = ["streme", "--p", sets[0], "--n", sets[1], "--dna", "--text"]
        costs[name] = (
            time_command(ours, folder / f"{name}.meme").cpu,
            time_command(theirs).cpu if has_peer("streme") else None,
        )
    areas = scoring.score(folder, DATA / "panel")
    rows = [(name, areas[name], *costs[name]) for name in names]
    rows.append(("mean", statistics.mean(areas[name] for name in names), None, None))
    print_table("40,000 probes", ("set", "AUROC", "CPU s", "STREME, CPU s"), rows)


def permuted(runs: int) -> None:
    """Prints how often a signal that has nothing to do with the sequences gives a motif."""
    tables = sorted(DATA.glob("signals/*.tsv.gz"))
    sets = [pm.discover(path, signal="score", max_motifs=1).sequences for path in tables]
    chosen = itertools.islice(itertools.cycle(sets), runs)
    reports = sum(bool(pm.discover(each, signal=RNG.permutation(len(each)))) for each in chosen)
    print_table("Permuted signals", ("runs", "with a motif"), [(runs, reports)])


def letters(count: int) -> str:
    """Random DNA."""
    return "".join(RNG.choice(list("ACGT"), count))


def pairs_in(kind: str, words: list[str], gaps: range) -> list[pm.Pair]:
    """The pairs in 500 sequences, in which two words lie paired, anywhere or near the centre."""
    texts = []
    for row in RNG.choice(list("ACGT"), (500, 100)):
        parts = [letters(RNG.choice(gaps)).join(words)] if kind == "paired" else words
        for part in (part for part in parts if RNG.random() < 0.6):
            site = np.array(list(part[::-1].translate(COMPLEMENT) if RNG.random() < 0.5 else part))
            start = int(RNG.normal(45, 8 if kind == "central" else 1000)) % (101 - len(site))
            kept = RNG.random(len(site)) > 0.1
            row[start : start + len(site)][kept] = site[kept]
        texts.append("".join(row))
    return pm.discover(texts).pairs


def planted_pairs(runs: int) -> None:
    """Prints how often a pair is reported, and how often with the gaps that were planted."""
    rows = []
    for kind in ("paired", "independent", "central"):
        reported = right = 0
        for run in range(runs):
            least = RNG.integers(3, 20)
            gaps = range(least, least + 1 + run % 5)
            pairs = pairs_in(kind, [letters(8), letters(RNG.integers(6, 9))], gaps)
            reported += bool(pairs)
            right += any(set(gaps) <= set(pair.gaps) for pair in pairs[:1])
        rows.append((kind, runs, reported, right if kind == "paired" else None))
    print_table("Two planted words", ("placed", "runs", "with a pair", "with its gaps"), rows)


def alleles() -> None:
    """Prints the classes of every mixture of three alleles, with up to 800 peptides of each."""
    sets, rows = {}, []
    for name in (name for name, kind in KINDS.items() if kind == "hla"):
        with gzip.open(DATA / f"panel/{name}.train.fa.gz", "rt") as lines:
            sets[name[4:]] = [line.strip() for line in lines if line[0] != ">"][:800]
    for mixed in itertools.combinations(sorted(sets), 3):
        truth = np.array([name for name in mixed for _ in sets[name]])
        found = pm.discover([peptide for name in mixed for peptide in sets[name]])
        members = [truth[motif.sites.sequence] for motif in found]
        right = sum(max((own == name).sum() for own in members) for name in mixed)
        rows.append((" ".join(mixed), len(found), right / len(truth)))
    print_table("Mixtures of alleles", ("alleles", "classes", "in the allele's main class"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="runs of each simulation")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        probes(Path(scratch))
    permuted(options.runs)
    planted_pairs(options.runs)
    alleles()
