"""Protein search against psiblast and jackhmmer: sensitivity, speed, E-values and scaling.

The queries are one SCOP40 domain from each of 100 superfamilies of ten or more. No setting was
chosen on those superfamilies. The database is SCOP40 and the 20,000 UniProt sequences of Debian's
mmseqs2-examples. ROC5 counts SCOP40's domains alone, as in scop40.py.
"""

import argparse
import gzip
import os
import random
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

import parsimotif as pm
from common import PARSIMOTIF, Cost, has_peer, print_table, time_call, time_command
from scop40 import SCOP, Classification, interval, run

UNIPROT = Path("/usr/share/doc/mmseqs2/example-data/DB.fasta.gz")
ROUNDS, EVALUE, HELD_OUT = 3, 100, 100
PARTS = ("peers", "evalues", "scaling", "pseudocounts")

# For each query's domain, the E-value and the domain of its hits in SCOP40.
Hits = dict[str, list[tuple[float, str]]]


class Benchmark:
    """The queries and the database, in memory and as files."""

    def __init__(self, folder: Path, uniprot: Path) -> None:
        self.folder, self.path, self.scop = folder, folder / "proteins.fa", Classification()
        parts = (gzip.decompress(path.read_bytes()) for path in (SCOP / "scop40.fa.gz", uniprot))
        self.path.write_bytes(b"".join(parts))
        self.database = pm.Database(self.path)
        self.members: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for name, letters in zip(self.database.names, self.database.sequences, strict=True):
            if "/" in name:
                self.members[self.scop.superfamily[domain_of(name)]].append((name, letters))
        large = sorted(label for label, members in self.members.items() if len(members) >= 10)
        random.Random(0).shuffle(large)
        self.held_out = large[:HELD_OUT]
        self.queries = self.draw(1)
        self.query_path = write_fasta(folder / "queries.fa", self.queries)

    def draw(self, count: int) -> dict[str, str]:
        """So many domains of each held-out superfamily."""
        draws = random.Random(count)
        return dict(
            one for each in self.held_out for one in draws.sample(self.members[each], count)
        )

    def rocs(self, queries: Iterable[str], hits: Hits) -> list[float]:
        """The ROC5 of each query."""
        ranked = {q: dict.fromkeys(d for _, d in sorted(hits[q])) for q in map(domain_of, queries)}
        return [self.scop.roc(query, list(found)) for query, found in ranked.items()]

    def other_fold_hits(self, hits: Hits, evalue: float) -> float:
        """How many domains of another fold a query finds."""
        fold = self.scop.fold
        found = {(q, d) for q in hits for e, d in hits[q] if e <= evalue and fold(d) != fold(q)}
        return len(found) / len(self.queries)

    def command(self, queries: Path, database: Path, threads: int = 1) -> list[object]:
        """Our command, with the benchmark's options."""
        options = ["--iterations", ROUNDS, "--evalue", EVALUE, "--threads", threads]
        return [*PARSIMOTIF, "search", queries, database, *options]


def domain_of(name: str) -> str:
    """The domain in a name such as d1abca_/a.1.1.1."""
    return name.partition("/")[0]


def write_fasta(path: Path, records: Mapping[str, str]) -> Path:
    """Writes the records, and returns the path."""
    path.write_text("".join(f">{name}\n{letters}\n" for name, letters in records.items()))
    return path


def read_hits(lines: Iterable[str], columns: tuple[int, int, int] = (0, 1, 10)) -> Hits:
    """The hits of a table, given its columns of the query, the target and the E-value."""
    hits: Hits = defaultdict(list)
    for fields in (line.split() for line in lines if "/" in line and line[0] != "#"):
        query, target, evalue = (fields[column] for column in columns)
        if "/" in target:
            hits[domain_of(query)].append((float(evalue), domain_of(target)))
    return hits


def last_rounds(text: str) -> list[str]:
    """The lines of each query's last round, in psiblast's table with comments."""
    rounds = (part.splitlines() for part in text.split("# Query: ")[1:])
    return [line for lines in {each[0]: each[1:] for each in rounds}.values() for line in lines]


def peers(bench: Benchmark) -> None:
    """Three rounds of each program."""
    table, runs = bench.folder / "hits.tsv", {}
    cost = time_command(bench.command(bench.query_path, bench.path), table)
    runs["parsimotif"] = cost, read_hits(table.read_text().splitlines())
    if has_peer("psiblast") and has_peer("makeblastdb"):
        run(["makeblastdb", "-dbtype", "prot", "-in", bench.path])
        command = ["psiblast", "-query", bench.query_path, "-db", bench.path, "-outfmt", 7]
        cost = time_command([*command, "-num_iterations", ROUNDS, "-evalue", EVALUE], table)
        runs["psiblast"] = cost, read_hits(last_rounds(table.read_text()))
    if has_peer("jackhmmer"):
        command = [
            "jackhmmer",
            "--cpu",
            0,
            "-N",
            ROUNDS,
            "-E",
            EVALUE,
            "--noali",
            "--tblout",
            table,
        ]
        cost = time_command([*command, bench.query_path, bench.path])
        runs["jackhmmer"] = cost, read_hits(table.read_text().splitlines(), (2, 0, 4))
    ours, our_rocs = (
        runs["parsimotif"][0],
        np.array(bench.rocs(bench.queries, runs["parsimotif"][1])),
    )

    def row(name: str, cost: Cost, hits: Hits) -> list[object]:
        rocs = np.array(bench.rocs(bench.queries, hits))
        lead = interval(our_rocs - rocs, bench.held_out) if cost is not ours else ""
        false = [bench.other_fold_hits(hits, evalue) for evalue in (0.01, 1)]
        return [name, cost.cpu, cost.cpu / ours.cpu, cost.megabytes, rocs.mean(), lead, *false]

    header = ["program", "CPU s", "over ours", "peak MB", "ROC5", "our lead (95% interval)"]
    header += ["other folds at E ≤ 0.01", "at E ≤ 1"]
    print_table("Three rounds", header, [row(name, *each) for name, each in runs.items()])


def evalues(bench: Benchmark) -> None:
    """Chance hits in shuffled and in reversed targets, and what the filter loses."""
    sequences, draws = bench.database.sequences, random.Random(0)
    nulls = {
        "shuffled": pm.Database("".join(draws.sample(each, len(each))) for each in sequences),
        "reversed": pm.Database(each[::-1] for each in sequences),
    }
    many = bench.draw(5)
    found = pm.search_many(many, bench.database, iterations=ROUNDS - 1)
    kinds = {"sequences": list(many.values()), "alignments": [each.alignment for each in found]}
    levels, rows, losses = (0.01, 0.1, 1, 10), [], []
    for kind, queries in kinds.items():
        for name, null in nulls.items():
            chance = np.concatenate([each.hits.evalue for each in pm.search_many(queries, null)])
            rows.append([kind, name, *(np.sum(chance <= e) / len(queries) / e for e in levels)])
        kept, every = (
            pm.search_many(queries[::5], bench.database, evalue=1e-3, filter=on)
            for on in (True, False)
        )
        lost = sum(lost_hits(a.hits, b.hits) for a, b in zip(kept, every, strict=True))
        losses.append([kind, sum(len(each.hits) for each in every), lost])
    title = f"Chance hits of {len(many)} queries, over those expected"
    print_table(title, ["queries", "targets", *(f"E ≤ {e}" for e in levels)], rows)
    print_table("The filter, at E ≤ 0.001", ["queries", "hits without it", "lost"], losses)


def lost_hits(kept: pm.SearchHits, every: pm.SearchHits) -> int:
    """The hits of `every` that none of `kept` overlaps."""
    is_same = every.target[:, None] == kept.target
    is_same &= every.target_start[:, None] < kept.target_end
    is_same &= every.target_end[:, None] > kept.target_start
    return int(np.sum(~is_same.any(axis=1)))


def scaling(bench: Benchmark) -> None:
    """Two threads, and larger databases. These add shuffled copies, so the hits do not multiply."""
    typical = sorted(bench.queries.items(), key=lambda query: len(query[1]))[HELD_OUT // 2]
    one = write_fasta(bench.folder / "one.fa", dict([typical]))
    sequences, paths = bench.database.sequences, {1: bench.path}
    letters, ends = (
        np.frombuffer("".join(sequences).encode(), "S1"),
        np.cumsum(list(map(len, sequences))),
    )
    for times, smaller in ((10, 1), (92, 10)):
        paths[times] = Path(shutil.copy(paths[smaller], bench.folder / f"{times}.fa"))
        with paths[times].open("ab") as file:
            for copy in range(smaller, times):
                parts = np.split(np.random.default_rng(copy).permutation(letters), ends[:-1])
                file.writelines(
                    b">%d.%d\n%s\n" % (copy, i, part.tobytes()) for i, part in enumerate(parts)
                )
    rows = []
    for count, queries in ((1, one), (HELD_OUT, bench.query_path)):
        for times, path in paths.items():
            repeats = range(3 if count * times <= HELD_OUT else 1)
            first, second = (
                min(
                    (time_command(bench.command(queries, path, n)) for _ in repeats),
                    key=lambda c: c.wall,
                )
                for n in (1, 2)
            )
            residues = f"{times * bench.database.residues / 1e6:,.0f}"
            rows.append([count, residues, first.cpu, first.wall / second.wall, second.megabytes])
    header = ["queries", "million residues", "CPU s", "two threads' gain", "peak MB"]
    print_table("The whole command", header, rows)
    first, second = (
        time_call(lambda n=n: pm.search(typical[1], bench.database, iterations=ROUNDS, threads=n))
        for n in (1, 2)
    )
    print(f"\nOne query in a Database: {first.wall:.3f} s, and {second.wall:.3f} s on two threads.")


def pseudocounts(bench: Benchmark) -> None:
    """ROC5 with each rule, in our own loop."""
    queries, rocs = bench.draw(5), {}
    for rule in ("psiblast", "mdl", 5, 10, 15, 20, 30, 50):
        results = pm.search_many(
            queries, bench.database, iterations=ROUNDS, evalue=EVALUE, pseudocounts=rule
        )
        lines = (line for result in results for line in result.to_text().splitlines())
        rocs[rule] = np.array(bench.rocs(queries, read_hits(lines)))
    labels = [bench.scop.superfamily[domain_of(name)] for name in queries]
    rows = [
        [rule, f"{roc.mean():.4f}", interval(roc - rocs["psiblast"], labels)]
        for rule, roc in rocs.items()
    ]
    header = ["pseudocounts", "ROC5", "less psiblast's rule (95% interval)"]
    print_table(f"Pseudocounts, with {len(queries)} queries", header, rows)


def main() -> None:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--uniprot", type=Path, default=UNIPROT, help="gzipped FASTA")
    options = parser.parse_args()
    os.environ["BLAST_USAGE_REPORT"] = "false"
    parts = dict(zip(PARTS, (peers, evalues, scaling, pseudocounts), strict=True))
    with tempfile.TemporaryDirectory() as folder:
        bench = Benchmark(Path(folder), options.uniprot)
        for part in options.parts:
            parts[part](bench)


if __name__ == "__main__":
    main()
