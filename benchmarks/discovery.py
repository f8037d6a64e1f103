"""Discovery against STREME, ProSampler and MEME, where they are on PATH, and one EM step.

STREME takes a quarter of an hour on the ChIP-seq sets; `--every 7` times the peers on a seventh.
"""

import argparse
import gzip
import importlib
import random
import statistics
import sys
import tempfile
from pathlib import Path

import em
import parsimotif as pm
from common import DATA, PARSIMOTIF, SHARED, Cost, has_peer, print_table, time_call, time_command

sys.path.append(str(SHARED / "tools"))
scoring = importlib.import_module("score_motifs")

SETS = sorted(DATA.glob("chip/*.train.fa.gz"))
SMALL = {"crp0": "dna", "lipocalin": "protein", "farntrans5": "protein", "adh": "protein"}


def run_program(program: str, fasta: Path, result: Path) -> Cost:
    """Finds three motifs with a whole command, and leaves them in `result` in MEME's format."""
    if program == "ProSampler":
        result.touch()  # It writes nothing if it finds nothing.
        return time_command([program, "-i", fasta, "-m", 3, "-o", result.with_suffix("")])
    if program == "streme":
        return time_command([program, "--p", fasta, "--dna", "--nmotifs", 3, "--text"], result)
    options = ["--max-motifs", 3, "--threads", 1, "--format", "meme"]
    return time_command([*PARSIMOTIF, "discover", fasta, *options], result)


def peaks(folder: Path, every: int) -> None:
    """Prints the time and accuracy of each program on the ChIP-seq sets."""
    peers = [peer for peer in ("streme", "ProSampler") if has_peer(peer)]
    costs: dict[str, dict[int, Cost]] = {program: {} for program in ["parsimotif", *peers]}
    for index, packed in enumerate(SETS):
        fasta = folder / "peaks.fa"
        fasta.write_bytes(gzip.decompress(packed.read_bytes()))
        for program in costs if index % every == 0 else ["parsimotif"]:
            result = folder / program / f"{packed.name.split('.')[0]}.meme"
            result.parent.mkdir(exist_ok=True)
            costs[program][index] = run_program(program, fasta, result)
    rows = []
    for program, runs in costs.items():
        ours = [costs["parsimotif"][index].cpu for index in runs]
        cpu = [cost.cpu for cost in runs.values()]
        ratios = [theirs / own for theirs, own in zip(cpu, ours, strict=True)]
        is_whole = len(runs) == len(SETS)
        accuracy = (
            scoring.summary(scoring.score(folder / program, DATA / "chip"))
            if is_whole
            else [None] * 3
        )
        rows.append(
            (
                program,
                len(runs),
                statistics.median(cpu),
                sum(cpu) / sum(ours),
                statistics.median(ratios),
                min(ratios),
                *accuracy,
            )
        )
    header = (
        "program",
        "sets",
        "median CPU s",
        "total over ours",
        "median over ours",
        "least over ours",
        "first right",
        "one of three",
        "mean AUROC",
    )
    print_table("Three motifs in ChIP-seq peaks: the whole command on one thread", header, rows)


def small_sets() -> None:
    """Prints the time of a call on each small set, and of MEME."""
    has_meme, rows = has_peer("meme"), []
    for name, alphabet in SMALL.items():
        path = DATA / "small" / f"{name}.fa"
        ours = time_call(lambda path=path: pm.discover(path, max_motifs=3, threads=1)).cpu
        strands = ["-revcomp"] if alphabet == "dna" else []
        command = [
            "meme",
            path,
            f"-{alphabet}",
            *strands,
            "-mod",
            "zoops",
            "-nmotifs",
            3,
            "-minw",
            6,
            "-maxw",
            20,
            "-text",
        ]
        theirs = min(time_command(command).cpu for _ in range(2)) if has_meme else None
        rows.append(
            (
                name,
                pm.discover(path, max_motifs=3)[0].consensus,
                1000 * ours,
                theirs and 1000 * theirs,
                theirs and theirs / ours,
            )
        )
    print_table(
        "Three motifs in small sets, in process",
        ("set", "first motif", "ms", "MEME, ms", "ratio"),
        rows,
    )


def shuffled_peaks(rounds: int) -> None:
    """Prints how often a motif is reported where there is none."""
    rng, reports = random.Random(0), 0
    for path in SETS * rounds:
        texts = [scoring.shuffle(text, rng) for text in scoring.read_fasta(path)]
        reports += bool(pm.discover(texts, max_motifs=1))
    print_table(
        "Dinucleotide-shuffled peaks", ("runs", "with a motif"), [(len(SETS) * rounds, reports)]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="time the peers on every Nth set")
    parser.add_argument("--shuffles", type=int, default=4, help="shuffles of each set")
    options = parser.parse_args()
    em.em_step()
    small_sets()
    with tempfile.TemporaryDirectory() as scratch:
        peaks(Path(scratch), options.every)
    shuffled_peaks(options.shuffles)
