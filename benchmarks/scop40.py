"""Sensitivity of each pseudocount rule: ROC5 on SCOP40, with psiblast as the search engine.

A hit in the query's superfamily is true, one in another fold is false, and the rest, the query's
own domain among them, are left out. A query's ROC5 is the mean share of its true domains that rank
above each of its first five false ones. Intervals come from a paired bootstrap over superfamilies.
"""

import argparse
import csv
import gzip
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import parsimotif as pm
from common import DATA, has_peer, print_table

SCOP = DATA / "scop40"
SEARCH_OPTIONS = ("-comp_based_stats", 1, "-evalue", 100, "-max_target_seqs", 1000, "-max_hsps", 1)
FALSE_HITS = 5
RESAMPLES = 10_000


class Query(NamedTuple):
    """An alignment, and the domain that says what it should find."""

    path: Path
    domain: str
    group: str


class Classification:
    """SCOP40's domains, with the superfamily of each."""

    def __init__(self) -> None:
        self.fasta = fasta = gzip.decompress((SCOP / "scop40.fa.gz").read_bytes()).decode()
        names = [line[1:].split("/") for line in fasta.splitlines() if line.startswith(">")]
        self.superfamily = {domain: label.rpartition(".")[0] for domain, label in names}
        self.sizes = Counter(self.superfamily.values())

    def fold(self, domain: str) -> str:
        """A domain's fold."""
        return self.superfamily[domain].rpartition(".")[0]

    def homologues(self, domain: str) -> int:
        """The number of other domains in a domain's superfamily."""
        return self.sizes[self.superfamily[domain]] - 1

    def roc(self, domain: str, hits: Sequence[str]) -> float:
        """ROC5 of one search. A false hit that is missing ranks below all that are there."""
        true, above = 0, []
        for hit in (hit for hit in hits if hit != domain):
            true += self.superfamily[hit] == self.superfamily[domain]
            if self.fold(hit) != self.fold(domain):
                above.append(true)
        return float(np.mean([*above, *[true] * FALSE_HITS][:FALSE_HITS])) / self.homologues(domain)


class Database(Classification):
    """SCOP40 as a BLAST database."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.path = folder / "scop40"
        run(["makeblastdb", "-dbtype", "prot", "-title", "scop40", "-out", self.path], self.fasta)

    def search(self, checkpoint: str) -> list[str]:
        """The domains that a profile finds, best first."""
        with tempfile.NamedTemporaryFile("w", dir=self.path.parent) as file:
            file.write(checkpoint)
            file.flush()
            command = ["psiblast", "-in_pssm", file.name, "-db", self.path, *SEARCH_OPTIONS]
            hits = run([*command, "-outfmt", "6 sseqid"])
        return [line.partition("/")[0] for line in hits.splitlines() if "/" in line]


def run(command: Sequence[object], text: str = "") -> str:
    """A BLAST program's output."""
    environment = os.environ | {"BLAST_USAGE_REPORT": "false"}
    words = list(map(str, command))
    options = {"capture_output": True, "text": True, "check": True, "env": environment}
    return subprocess.run(words, input=text, **options).stdout


def read_queries(database: Database) -> list[Query]:
    """The queries that have something to find."""
    with open(SCOP / "queries.tsv") as file:
        rows = [(row["alignment"], row["domain"]) for row in csv.DictReader(file, delimiter="\t")]
    return [
        Query(SCOP / path, domain, "first round" if "first_round" in path else "families")
        for path, domain in rows
        if database.homologues(domain)
    ]


def interval(differences: NDArray[np.float64], superfamilies: Sequence[str]) -> str:
    """The mean difference and its 95% interval, when superfamilies are drawn with replacement."""
    _, cluster = np.unique(superfamilies, return_inverse=True)
    sums, sizes = np.bincount(cluster, differences), np.bincount(cluster)
    draws = np.random.default_rng(0).integers(len(sums), size=(RESAMPLES, len(sums)))
    low, high = np.percentile(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1), [2.5, 97.5])
    return f"{differences.mean():+.4f} ({low:+.4f} to {high:+.4f})"


def report(database: Database, queries: list[Query], rocs: dict[str, NDArray[np.float64]]) -> None:
    """Prints each rule's ROC5, and how it differs from that of psiblast's rule."""
    superfamilies = np.array([database.superfamily[query.domain] for query in queries])
    rows = []
    for group in ("families", "first round", "all"):
        chosen = np.array([group in (query.group, "all") for query in queries])
        for rule, roc in rocs.items():
            gain = interval((roc - rocs["psiblast"])[chosen], superfamilies[chosen])
            mean = f"{roc[chosen].mean():.4f}"
            rows.append([group, chosen.sum(), rule, mean, "" if rule == "psiblast" else gain])
    header = [
        "alignments",
        "queries",
        "pseudocounts",
        "mean ROC5",
        "less psiblast's (95% interval)",
    ]
    print_table("Searching SCOP40", header, rows)


def main() -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rules", nargs="*", default=["mdl", "15", "30"], help="to compare with psiblast's"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every N-th query")
    options = parser.parse_args()
    if not (has_peer("psiblast") and has_peer("makeblastdb")):
        return
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        database = Database(Path(folder))
        queries = read_queries(database)[:: options.every]
        rocs = {}
        for rule in ["psiblast", *options.rules]:
            profiles = pm.build_profiles([query.path for query in queries], pseudocounts=rule)
            hits = pool.map(lambda p: database.search(p.to_text("checkpoint")), profiles)
            rocs[rule] = np.array(list(map(database.roc, (q.domain for q in queries), hits)))
    report(database, queries, rocs)


if __name__ == "__main__":
    main()
