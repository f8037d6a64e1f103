"""Every feature through Rust, Python and the command line, on simulated inputs of three sizes.

The optimiser and the EM step start from memory, and have no command. The others start from the
same files in all three. The Rust column needs cargo, which builds `features.rs`.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import parsimotif as pm
from common import PARSIMOTIF, has_peer, print_table, time_call, time_command
from profiles import simulate as write_family
from variants import write_vcf

SCALES = {"tiny": 0.01, "usual": 1, "ten times": 10}
SECONDS = 0.3
"""A call is repeated for about this long, and at least twice."""


def write_fasta(path: Path, texts: list[str]) -> None:
    path.write_text("".join(f">s{index}\n{text}\n" for index, text in enumerate(texts)))


def simulate(folder: Path, scale: float) -> None:
    """Writes every feature's input, at `scale` times the usual size."""
    random = np.random.default_rng(0)
    motifs = [
        pm.Motif(random.dirichlet([0.2] * 4, width), "dna", nsites=100)
        for width in random.integers(8, 16, 100)
    ]
    pm.write_motifs(motifs, folder / "motifs.meme")
    peaks = random.integers(4, size=(round(5000 * scale), 100))
    for index, motif in enumerate(motifs[:3]):
        for peak in peaks[random.random(len(peaks)) < 0.3]:
            start = 33 * index + random.integers(33 - motif.width)
            site = random.random((motif.width, 1)) < motif.probabilities.cumsum(axis=1)
            peak[start : start + motif.width] = site.argmax(axis=1)
    write_fasta(folder / "peaks.fa", list(pm.Sequences(peaks)))
    genome = pm.Sequences(random.integers(4, size=round(5e6 * scale), dtype=np.uint8))[0]
    write_fasta(folder / "genome.fa", [genome])
    write_vcf(folder / "calls.vcf", "s0", genome, round(50_000 * scale), indels=0.1)

    background = pm.PseudocountModel("BLOSUM62").background
    residues = random.choice(20, (round(10_000 * scale), 300), p=background)
    query = residues[0].copy()
    residues[::100] = np.where(random.random(residues[::100].shape) < 0.4, query, residues[1])
    write_fasta(folder / "proteins.fa", list(pm.Sequences(residues, "protein")))
    parents = list(pm.Sequences(query, "protein"))
    write_fasta(folder / "query.fa", parents)
    write_family(folder / "family.afa", round(2000 * scale), parents, changed=0.4)
    random.dirichlet([0.5] * 20, round(100_000 * scale)).astype("<f8").tofile(
        folder / "columns.f64"
    )


def features(folder: Path) -> dict[str, tuple[Callable[[], object], list[object]]]:
    """Each feature's call in Python, and its command."""
    names = "motifs.meme peaks.fa genome.fa calls.vcf family.afa query.fa proteins.fa"
    motifs, peaks, genome, vcf, family, query, proteins = (folder / name for name in names.split())
    columns = np.fromfile(folder / "columns.f64", "<f8").reshape(-1, 20)
    blosum62, encoded = pm.PseudocountModel("BLOSUM62"), pm.Sequences(peaks)
    shape = {"left": [0.25] * 4, "both_strands": True, "shared_background": True}
    model = pm.em.Model(pm.read_motifs(motifs)[0], **shape)
    return {
        "discover": (lambda: pm.discover(peaks, threads=1), ["discover", peaks]),
        "enrich": (lambda: pm.enrich(motifs, peaks, threads=1), ["enrich", motifs, peaks]),
        "scan": (lambda: pm.scan(motifs, genome, threads=1), ["scan", motifs, genome]),
        "score_variants": (
            lambda: pm.score_variants(motifs, vcf, genome, threads=1),
            ["variants", motifs, vcf, "--genome", genome],
        ),
        "build_profile": (lambda: pm.build_profile(family), ["profile", family]),
        "search": (lambda: pm.search(query, proteins, threads=1), ["search", query, proteins]),
        "optimize": (lambda: blosum62.optimize(columns, 500, threads=1), []),
        "em_step": (lambda: pm.em.m_step(model, pm.em.e_step(encoded, model, threads=1)), []),
    }


def milliseconds(run: Callable[[], float]) -> float:
    """The least of repeated timings, each in seconds."""
    times = [run(), run()]
    while sum(times) < SECONDS:
        times.append(run())
    return 1e3 * min(times)


def time_feature(
    name: str, call: Callable[[], object], words: list[object], folder: Path, cargo: list[str]
) -> list[float | None]:
    """CPU milliseconds through Rust, Python and the command line."""
    command, root = [*PARSIMOTIF, *words, "--threads", 1], Path(__file__).parent
    return [
        1e3 * float(subprocess.check_output([*cargo, name, folder], cwd=root)) if cargo else None,
        milliseconds(lambda: time_call(call, 1).cpu),
        milliseconds(lambda: time_command(command).cpu) if words else None,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="release", help="cargo's, as the package was built")
    cargo = f"cargo bench -q --bench features --profile {parser.parse_args().profile} --".split()
    cargo = cargo if has_peer("cargo") else []
    rows: dict[str, list[float | None]] = {}
    for scale in SCALES.values():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            simulate(folder, scale)
            for name, (call, words) in features(folder).items():
                rows.setdefault(name, []).extend(time_feature(name, call, words, folder, cargo))
    header = [f"{size}, {way}" for size in SCALES for way in ("Rust", "Python", "command")]
    print_table("CPU ms on one thread", ["feature", *header], ([k, *v] for k, v in rows.items()))


if __name__ == "__main__":
    main()
