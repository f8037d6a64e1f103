"""Scanning against lightmotif, MOODS and memelite: both strands, p < 1e-4, hits in Python.

Each program gets its motifs and sequences in memory, in its own encoding, and is timed from there
to its hits, thresholds included. MOODS has no encoding but text.
"""

import argparse
import importlib.util
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

os.environ["NUMBA_NUM_THREADS"] = "1"

import numpy as np

import parsimotif as pm
from common import DATA, PARSIMOTIF, has_peer, print_table, time_call, time_command

GENOME = "/usr/share/doc/augustus/tutorial/data/chr2R.fa"  # Debian's augustus-doc
JASPAR = DATA / "motifs" / "JASPAR2024_CORE_vertebrates.meme"
PVALUE = 1e-4

Run = Callable[[], int]
"""Scans, and returns the number of hits."""


def smoothed(motif: pm.Motif) -> np.ndarray:
    return (motif.nsites * motif.probabilities + 0.025) / (motif.nsites + 0.1)


def parsimotif(motifs: list[pm.Motif], texts: list[str], threads: int = 1) -> Run:
    sequences = pm.Sequences(texts)
    return lambda: len(pm.scan(motifs, sequences, threads=threads))


def parsimotif_from_text(motifs: list[pm.Motif], texts: list[str]) -> Run:
    return lambda: len(pm.scan(motifs, texts, threads=1))


def lightmotif(motifs: list[pm.Motif], texts: list[str]) -> Run:
    import lightmotif

    # One joined sequence is much faster for it than many short ones.
    striped = lightmotif.stripe("N".join(texts))
    odds = [dict(zip("ACGT", np.log2(4 * smoothed(m)).T.tolist(), strict=True)) for m in motifs]

    def run() -> int:
        hits = []
        for matrix in map(lightmotif.ScoringMatrix, odds):
            threshold = matrix.score(PVALUE)
            for strand in (matrix, matrix.reverse_complement()):
                hits.append(list(lightmotif.scan(strand, striped, threshold=threshold)))
        return sum(map(len, hits))

    return run


def moods(motifs: list[pm.Motif], texts: list[str]) -> Run:
    from MOODS import scan, tools

    text, background = "N".join(texts), tools.flat_bg(4)
    matrices = [np.log(4 * smoothed(motif)).T.tolist() for motif in motifs]

    def run() -> int:
        thresholds = [tools.threshold_from_p(matrix, background, PVALUE) for matrix in matrices]
        scanner = scan.Scanner(7)
        both = matrices + [tools.reverse_complement(matrix) for matrix in matrices]
        scanner.set_motifs(both, background, thresholds * 2)
        return sum(map(len, scanner.scan(text)))

    return run


def memelite(motifs: list[pm.Motif], texts: list[str]) -> Run:
    from memelite import fimo

    letters = np.frombuffer("".join(texts).encode(), np.uint8).reshape(len(texts), 1, -1)
    one_hot = (letters == np.frombuffer(b"ACGT", np.uint8)[:, None]).astype(np.int8)
    matrices = {str(index): smoothed(motif).T.copy() for index, motif in enumerate(motifs)}
    fimo({"compile": matrices["0"]}, one_hot[:1, :, :100])
    return lambda: sum(map(len, fimo(matrices, one_hot, threshold=PVALUE)))


def measure(run: Run, seconds: float) -> tuple[float, int]:
    """The least CPU time of as many runs as fit in `seconds`, and the hits."""
    hits = []
    first = time_call(lambda: hits.append(run()), 1).cpu
    repeats = min(int(seconds / first), 30)
    return min(first, time_call(run, repeats).cpu if repeats else first), hits[0]


def compare(jobs: dict[str, tuple[list[pm.Motif], list[str]]], seconds: float) -> None:
    peers = {"lightmotif": lightmotif, "MOODS": moods, "memelite": memelite}
    for name in [name for name in peers if importlib.util.find_spec(name) is None]:
        print(f"{name} is not installed, so it is left out.")
        del peers[name]
    programs = {"parsimotif": parsimotif, "parsimotif, from text": parsimotif_from_text} | peers
    rows = []
    for job, (motifs, texts) in jobs.items():
        results = {name: measure(make(motifs, texts), seconds) for name, make in programs.items()}
        work, ours = len(motifs) * sum(map(len, texts)) / 1e6, results["parsimotif"][0]
        for name, (cpu, hits) in results.items():
            rows.append((job, name, f"{hits:,}", 1e3 * cpu, work / cpu, cpu / ours))
    header = ("job", "program", "hits", "CPU ms", "million motif-positions/s", "times ours")
    print_table("Scanning on one thread", header, rows)


def two_threads(jobs: dict[str, tuple[list[pm.Motif], list[str]]]) -> None:
    rows = []
    for job, inputs in jobs.items():
        one, two = (time_call(parsimotif(*inputs, threads), 10).wall for threads in (1, 2))
        rows.append((job, 1e3 * one, 1e3 * two, one / two))
    print_table("Scanning on two threads", ("job", "one, ms", "two, ms", "speed-up"), rows)


def other_calls(motifs: list[pm.Motif], genome: str, short: list[str]) -> None:
    long, many = pm.Sequences([genome]), pm.Sequences(short)
    random = np.random.default_rng(0)
    profile = pm.Motif(random.dirichlet([0.3] * 20, 300), "protein")
    proteins = pm.Sequences(random.integers(20, size=(20_000, 500)), "protein")
    calls = {
        "scores, one motif, genome": lambda: pm.scores(motifs[0], long, threads=1),
        "best_scores, 100 motifs, short": lambda: pm.best_scores(motifs, many, threads=1),
        "count_hits, 100 motifs, short": lambda: pm.count_hits(motifs, many, threads=1),
        "scan, 300 columns, 20,000 x 500 residues": lambda: pm.scan(profile, proteins, threads=1),
    }
    rows = [(name, 1e3 * time_call(call, 3).cpu) for name, call in calls.items()]
    print_table("Other calls on one thread", ("call", "CPU ms"), rows)


def commands(motifs: list[pm.Motif], genome: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fasta, meme, few = (Path(folder, name) for name in ("genome.fa", "all.meme", "few.meme"))
        fasta.write_text(f">genome\n{genome}\n")
        pm.write_motifs(motifs, meme)
        pm.write_motifs(motifs[::20], few)
        ours = [*PARSIMOTIF, "scan", "--threads", 1]
        runs = {
            "parsimotif scan, 100 motifs, TSV": [*ours, meme, fasta],
            "parsimotif scan, 100 motifs, BED": [*ours, meme, fasta, "--format", "bed"],
            "parsimotif scan, 5 motifs, TSV": [*ours, few, fasta],
        }
        if has_peer("fimo"):
            runs["fimo --text, 5 motifs"] = ["fimo", "--text", "--bfile", "--uniform--", few, fasta]
        rows = [(name, time_command(command).cpu) for name, command in runs.items()]
    print_table("Whole commands on one thread", ("command", "CPU s"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genome", default=GENOME, help="FASTA whose first record has 10 Mb")
    parser.add_argument("--seconds", type=float, default=1.0, help="time to repeat each run for")
    options = parser.parse_args()
    jaspar, genome = pm.read_motifs(JASPAR), pm.Sequences(options.genome)[0][:10_000_000]
    hundred = [jaspar[index] for index in np.linspace(0, len(jaspar) - 1, 100).astype(int)]
    ctcf = [motif for motif in jaspar if motif.name == "CTCF"][:1]
    short = [genome[start : start + 100] for start in range(0, len(genome), 100)]
    large = {
        "100 motifs, 10 Mb": (hundred, [genome]),
        "CTCF, 10 Mb": (ctcf, [genome]),
        "100 motifs, 100,000 x 100 bp": (hundred, short),
        "CTCF, 100,000 x 100 bp": (ctcf, short),
    }
    compare(
        large | {"879 motifs, 200 bp": (jaspar, [genome[1_000_000:1_000_200]])}, options.seconds
    )
    two_threads(large)
    other_calls(hundred, genome, short)
    commands(hundred, genome)


if __name__ == "__main__":
    main()
