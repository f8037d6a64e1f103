"""Variants with JASPAR: the time against a scan of as many windows, and measured effects."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import parsimotif as pm
from common import DATA, PARSIMOTIF, print_table, time_call, time_command

GENOME = "/usr/share/doc/augustus/tutorial/data/chr2R.fa"  # Debian's augustus-doc
JASPAR = DATA / "motifs" / "JASPAR2024_CORE_vertebrates.meme"


def write_vcf(path: Path, name: str, letters: str, count: int, indels: float = 0) -> Path:
    """Sorted substitutions at random places, of which a share are indels of 1 to 10 bases."""
    random = np.random.default_rng(0)
    places = np.sort(random.integers(len(letters) - 20, size=count))
    sizes = random.integers(-10, 11, count) * (random.random(count) < indels)
    with path.open("w") as vcf:
        for at, size, shift in zip(places, sizes, random.integers(1, 4, count), strict=True):
            ref = letters[at : at + 1 + max(-size, 0)]
            other = "ACGT"[("ACGT".find(ref[0]) + shift) % 4]
            alt = ref[0] + other * size if size else other
            vcf.write(f"{name}\t{at + 1}\t.\t{ref}\t{alt}\t.\t.\t.\n")
    return path


def speed(motifs: list[pm.Motif], count: int, folder: Path) -> None:
    genome = pm.Sequences(GENOME)
    name, letters = genome.names[0], genome[0].upper()
    # A substitution changes w windows of a motif of width w, in each of two alleles.
    same = round(2 * count * np.mean([motif.width for motif in motifs]))
    text = (letters * (1 + same // len(letters)))[:same]
    (folder / "same.fa").write_text(f">same\n{text}\n")
    sequences, one = pm.Sequences(text), ["--threads", 1]
    scan = time_command([*PARSIMOTIF, "scan", JASPAR, folder / "same.fa", "--no-qvalues", *one])
    call = time_call(lambda: pm.scan(motifs, sequences, threads=1), 2)
    rows = [(f"a scan of {same:,} letters", call.cpu, scan.cpu, scan.megabytes)]
    for size, indels in [(1, 0), (count // 10, 0), (count, 0), (count, 0.1), (4 * count, 0)]:
        vcf = write_vcf(folder / "calls.vcf", name, letters, size, indels)
        whole = time_command([*PARSIMOTIF, "variants", JASPAR, vcf, "--genome", GENOME, *one])
        call = time_call(lambda vcf=vcf: pm.score_variants(motifs, vcf, GENOME, threads=1), 1)
        rows.append(
            (f"{size:,} variants, {indels:.0%} indels", call.cpu, whole.cpu, whole.megabytes)
        )
    print_table("One thread", ["job", "Python, CPU s", "command, CPU s", "command, MB"], rows)


def measured_effects(motifs: list[pm.Motif]) -> None:
    """Correlates the measured effects with the change in -log10 p of the best site of any motif."""
    measured = pd.read_table(DATA / "variants" / "satmut.variants.tsv.gz")
    rows = measured[["element", "position", "ref", "alt"]]
    effects = pm.score_variants(
        motifs, rows, DATA / "variants" / "satmut.elements.fa.gz"
    ).to_pandas()
    best = effects.groupby("variant")[["ref_pvalue", "alt_pvalue"]].min()
    measured["change"] = np.log10(best["ref_pvalue"] / best["alt_pvalue"])
    measured = measured.fillna({"change": 0})
    pairs = measured.groupby("element")[["change", "log2_effect"]]
    each = pd.DataFrame(
        {kind: pairs.corr(kind)["change"][:, "log2_effect"] for kind in ("pearson", "spearman")}
    )
    rows = [
        *each.filter(like="TERT", axis=0).itertuples(),
        (f"median of {len(each)}", *each.median()),
    ]
    print_table("Correlation with the measured effects", ["element", "Pearson", "Spearman"], rows)

    tert = measured[measured["element"].str.startswith("TERT")].reset_index(names="variant")
    keys = ["position", "ref", "alt"]
    strongest = tert.groupby(keys).agg({"log2_effect": "mean", "variant": "first"})
    gains = effects[effects["ref_pvalue"] > 1e-4].sort_values("difference", ascending=False)
    names = gains.groupby("variant")["motif_name"].agg(lambda each: ", ".join(each[:4]))
    rows = [
        (*key, effect, names.get(variant))
        for key, effect, variant in strongest.nlargest(10, "log2_effect").itertuples()
    ]
    print_table(
        "TERT's strongest gains", [*keys, "mean log2 effect", "new sites, largest gain first"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=int, default=1_000_000)
    count, motifs = parser.parse_args().variants, pm.read_motifs(JASPAR)
    measured_effects(motifs)
    with tempfile.TemporaryDirectory() as folder:
        speed(motifs, count, Path(folder))


if __name__ == "__main__":
    main()
