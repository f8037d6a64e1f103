"""The time to build a profile, against psiblast, pyhmmer and MMseqs2. Reading the file is included.

pyhmmer and MMseqs2 build other models, so only psiblast's scores are compared with ours.
"""

import argparse
import gzip
import importlib.util
import os
import tempfile
from pathlib import Path

import numpy as np

import parsimotif as pm
from common import DATA, PARSIMOTIF, has_peer, print_table, time_call, time_command

ALIGNMENTS = DATA / "alignments"
USUAL = ["pfam_fn3", "a3m_esm_1a3a_1_A", "a3m_plmc_DHFR", "bf10000_PF07679"]
LONG = ["bali_PF00037", "pfam_Patched", "a3m_RoseTTAFold_input", "bf10000_PF00202"]
LETTERS = np.frombuffer(pm.Profile.letters.encode(), np.uint8)


def best_of(command: list[object]) -> float:
    """The CPU seconds of a program: the least of three runs, unless it is slow."""
    first = time_command(command).cpu
    return first if first > 1 else min(first, *(time_command(command).cpu for _ in range(2)))


def time_psiblast(path: Path) -> float:
    """Times psiblast, and checks that it has our scores."""
    subject, pssm = path.with_suffix(".subject"), path.with_suffix(".pssm")
    subject.write_text(">subject\nMKVLAAGIVG\n")
    seconds = best_of(["psiblast", "-in_msa", path, "-subject", subject, "-out_ascii_pssm", pssm])
    if not np.array_equal(pm.read_profile(pssm).scores, pm.build_profile(path).scores):
        raise AssertionError(f"the scores of {path.name} are not psiblast's")
    return seconds


def time_pyhmmer(path: Path) -> float:
    """Times reading an alignment and building its HMM."""
    from pyhmmer import easel, plan7

    amino = easel.Alphabet.amino()

    def build() -> None:
        with easel.MSAFile(path, "afa", digital=True, alphabet=amino) as file:
            alignment = file.read()
        alignment.name = b"family"
        plan7.Builder(amino).build_msa(alignment, plan7.Background(amino))

    return time_call(build, 3).cpu


def time_mmseqs(path: Path) -> float:
    """Times msa2profile alone, on a database that is made beforehand."""
    database, entry = path.with_suffix(".db"), path.read_bytes() + b"\0"
    database.write_bytes(entry)
    Path(f"{database}.index").write_text(f"0\t0\t{len(entry)}\n")
    Path(f"{database}.dbtype").write_bytes((11).to_bytes(4, "little"))
    outputs = (path.with_suffix(f".profile{run}") for run in range(3))
    commands = (["mmseqs", "msa2profile", database, out, "--threads", 1] for out in outputs)
    return min(time_command(command).cpu for command in commands)


def one_alignment(folder: Path, names: list[str]) -> None:
    """Times each program on each alignment."""
    peers = {"psiblast": time_psiblast} if has_peer("psiblast") else {}
    if importlib.util.find_spec("pyhmmer"):
        peers["pyhmmer"] = time_pyhmmer
    if has_peer("mmseqs"):
        peers["mmseqs"] = time_mmseqs
    rows = []
    for name in names:
        path = folder / f"{name}.afa"
        path.write_bytes(gzip.decompress((ALIGNMENTS / f"{name}.afa.gz").read_bytes()))
        size = f"{len(pm.read_alignments(path)[0]):,} x {len(pm.build_profile(path))}"
        ours, mdl = (
            time_call(
                lambda path=path, rule=rule: pm.build_profile(path, pseudocounts=rule).scores, 9
            ).cpu
            for rule in ("psiblast", "mdl")
        )
        command = best_of([*PARSIMOTIF, "profile", path, "--threads", 1])
        theirs = [measure(path) for measure in peers.values()]
        cells = [f"{1000 * seconds:,.0f} ({seconds / ours:,.0f}x)" for seconds in theirs]
        rows.append([size, 1000 * ours, 1000 * mdl, 1000 * command, *cells])
    header = ["rows x columns", "build_profile", 'with "mdl"', "whole command", *peers]
    print_table("One alignment on one thread, CPU milliseconds", header, rows)


def many_alignments() -> None:
    """Times a batch on one thread and on two."""
    paths = sorted(ALIGNMENTS.glob("*.afa.gz"))
    one, two = (
        time_call(lambda threads=threads: pm.build_profiles(paths, threads=threads), 7).wall
        for threads in (1, 2)
    )
    header = ["gzipped files", "one thread", "two threads", "ratio"]
    print_table("build_profiles, seconds", header, [[len(paths), one, two, one / two]])


def simulate(path: Path, rows: int, parents: list[str], changed: float) -> None:
    """Writes rows that are random parents with a share of their residues changed."""
    rng = np.random.default_rng(0)
    table = np.array([np.frombuffer(row.encode(), np.uint8) for row in parents])
    with open(path, "wb") as file:
        for number in range(rows):
            row = table[rng.integers(len(table)) if number else 0].copy()
            changes = (rng.random(len(row)) < changed) & (row != ord("-"))
            row[changes] = rng.choice(LETTERS, changes.sum())
            file.write(b">s%d\n%s\n" % (number, row.tobytes()))


def deep_alignments(folder: Path) -> None:
    """Times the command on 100,000 rows. Rows near the purge's threshold are the hardest."""
    family = pm.read_alignments(ALIGNMENTS / "bf10000_PF00202.afa.gz")[0].rows
    cases = [("10,142 real rows", family, 0.1)]
    cases += [("one sequence", family[:1], changed) for changed in (0.3, 0.1, 0.05, 0.01)]
    rows = []
    for label, parents, changed in cases:
        simulate(folder / "deep.afa", 100_000, parents, changed)
        cost = time_command([*PARSIMOTIF, "profile", folder / "deep.afa", "--threads", 1])
        rows.append([label, f"{changed:.0%}", cost.cpu, cost.megabytes])
    header = ["copies of", "changed", "CPU seconds", "peak MB"]
    print_table("100,000 simulated rows of 273 columns, whole command", header, rows)


def main() -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="add four alignments of other shapes")
    options = parser.parse_args()
    os.environ["BLAST_USAGE_REPORT"] = "false"
    with tempfile.TemporaryDirectory() as folder:
        one_alignment(Path(folder), USUAL + LONG * options.long)
        many_alignments()
        deep_alignments(Path(folder))


if __name__ == "__main__":
    main()
