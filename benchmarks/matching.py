"""Naming motifs by JASPAR, against Tomtom: the best family, the p-values and the time."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import parsimotif as pm
from common import DATA, has_peer, print_table, time_call, time_command

JASPAR = DATA / "motifs" / "JASPAR2024_CORE_vertebrates.meme"
LEVELS = (1e-2, 1e-3, 1e-4)
SIGNIFICANT = 0.05


def streme_motifs() -> list[list[pm.Motif]]:
    """Those of every other set of DNA, on which the method was chosen, and those of the rest."""
    panel = (DATA / "peers" / "streme_panel_control").iterdir()
    paths = [path for path in panel if path.name.startswith(("pbm", "selex", "wide"))]
    paths = sorted([*paths, *(DATA / "peers" / "streme").iterdir()], key=lambda path: path.stem)
    return [[m for path in paths[half::2] for m in pm.read_motifs(path)] for half in (0, 1)]


def tomtom(queries: list[pm.Motif], *options: str) -> tuple[pd.DataFrame, float]:
    """Its matches with E up to 10, best first, and its CPU seconds for each query."""
    with tempfile.TemporaryDirectory() as folder:
        path, table = Path(folder, "queries.meme"), Path(folder, "matches.tsv")
        numbered = enumerate(queries)
        pm.write_motifs(
            [pm.Motif(q.probabilities, nsites=q.nsites, id=str(n)) for n, q in numbered], path
        )
        command = ["tomtom", "-text", "-evalue", "-thresh", 10, *options, path, JASPAR]
        seconds = time_command(command, table).cpu / len(queries)
        return pd.read_table(table, comment="#").sort_values("p-value", kind="stable"), seconds


def agreement(title: str, queries: list[pm.Motif], known: list[pm.Motif]) -> list[object]:
    """On the queries that have a significant match by Tomtom."""
    by_id = {motif.id: index for index, motif in enumerate(known)}
    theirs, seconds = tomtom(queries)
    theirs = theirs[theirs["E-value"] < SIGNIFICANT].groupby("Query_ID")["Target_ID"].first()
    pearson = tomtom(queries, "-dist", "pearson")[0].groupby("Query_ID")["Target_ID"].first()
    counts = np.zeros(4, int)
    for query, id in theirs.items():
        best = pm.match_motifs(queries[query], known, order="significance")[0]
        family = pm.match_motifs(known[by_id[pearson[query]]], known)[0].family
        index = by_id[id]
        counts += [
            index in best.family,
            index in family,
            index == best.index,
            best.evalue < SIGNIFICANT,
        ]
    ours = time_call(lambda: [pm.match_motifs(q, known, order="significance") for q in queries], 1)
    return [title, len(theirs), *counts, 1000 * ours.cpu / len(queries), 1000 * seconds]


def calibration(pvalues: pd.DataFrame, queries: int, targets: int) -> list[float]:
    """P-values under each level over their expected number; the share of queries with a match."""
    ratios = [(pvalues["p-value"] <= p).sum() / (p * queries * targets) for p in LEVELS]
    matched = pvalues[pvalues["p-value"] * targets < SIGNIFICANT]["Query_ID"]
    return [*ratios, matched.nunique() / queries]


def main() -> None:
    known, (chosen_on, rest) = pm.read_motifs(JASPAR), streme_motifs()
    has_tomtom, random = has_peer("tomtom"), np.random.default_rng(1)
    if has_tomtom:
        header = ["sets", "queries", "in our family", "in its Pearson's family", "same motif"]
        header += ["our E < 0.05", "ms", "Tomtom, ms"]
        rows = [agreement("chosen on", chosen_on, known), agreement("the rest", rest, known)]
        print_table("Where Tomtom's best match lies", header, rows)
    unrelated = {
        "shuffled columns": [random.permutation(q.probabilities) for q in rest * 4],
        "random columns": [random.dirichlet([0.3] * 4, q.width) for q in rest * 4],
    }
    rows = []
    for title, matrices in unrelated.items():
        queries = [pm.Motif(matrix, nsites=1000) for matrix in matrices]
        each = (pm.match_motifs(query, known, count=150, order="significance") for query in queries)
        ours = [(index, match.pvalue) for index, matches in enumerate(each) for match in matches]
        tables = {"parsimotif": pd.DataFrame(ours, columns=["Query_ID", "p-value"])}
        tables |= {"Tomtom": tomtom(queries)[0]} if has_tomtom else {}
        rows += [
            [title, name, *calibration(t, len(queries), len(known))] for name, t in tables.items()
        ]
    header = ["queries", "program", *(f"p ≤ {level}" for level in LEVELS), "share with E < 0.05"]
    print_table("Unrelated motifs: p-values seen over those expected", header, rows)


if __name__ == "__main__":
    main()
