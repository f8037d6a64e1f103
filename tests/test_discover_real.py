"""Discovery on real sequences."""

import csv
import random
import re

import numpy as np
import pytest

import parsimotif as pm
from planting import auroc, likeliest, shuffle_pairs


@pytest.fixture(scope="module")
def peak_sets(shared_data):
    """For each ChIP-seq set: its sequences, three motifs, and the factor's known matrices."""
    jaspar = {
        m.id: m for m in pm.read_motifs(shared_data / "motifs/JASPAR2024_CORE_vertebrates.meme")
    }
    with open(shared_data / "chip/sets.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return {
        row["set"]: (
            pm.discover(shared_data / f"chip/{row['set']}.train.fa.gz", max_motifs=3),
            [jaspar[id] for id in row["jaspar"].split(",")],
        )
        for row in rows
    }


def covers(motif, known):
    """The correlation of a known motif with the columns of `motif` that lie under it."""
    target = known.probabilities - 0.25
    padded = np.pad(motif.probabilities - 0.25, ((len(target), len(target)), (0, 0)))
    windows = [
        strand[start : start + len(target)]
        for strand in (padded, padded[::-1, ::-1])
        for start in range(1, len(padded) - len(target))
    ]
    return max(
        (w * target).sum() / (np.linalg.norm(w) * np.linalg.norm(target) + 1e-12) for w in windows
    )


def test_the_factor_is_found_in_most_peak_sets(peak_sets):
    right = [
        [max(covers(m, k) for k in known) >= 0.8 for m in found]
        for found, known in peak_sets.values()
    ]
    assert sum(each[0] for each in right) >= 23
    assert sum(map(any, right)) >= 26


def test_no_motif_is_a_piece_of_another(peak_sets):
    for found, _ in peak_sets.values():
        assert all(covers(a, b) < 0.85 for a in found for b in found if a is not b), found


@pytest.mark.parametrize("name", ["CEBPA_RSAT", "FOSL2_ZengHepG2"])
def test_alu_is_marked_and_does_not_come_first(peak_sets, name):
    words = ["CAGGCTGGAGTG", "CTGTAATCCCAGC", "GAATCGCTTGAACC", "CTCACTGCAACCTC"]
    alu = [pm.Motif.from_sites([word]) for word in words]
    for motif in peak_sets[name][0]:
        assert motif.repeat == "wide" or all(covers(motif, piece) < 0.8 for piece in alu)
    assert peak_sets[name][0][0].repeat is None


def test_shuffled_peaks_give_nothing(peak_sets):
    rng = random.Random(0)
    shuffled = (
        [shuffle_pairs(text, rng) for text in list(found.sequences)[:2000]]
        for found, _ in peak_sets.values()
    )
    assert sum(bool(pm.discover(texts)) for texts in shuffled) <= 1


def test_the_known_crp_sites(shared_data):
    path = shared_data / "small/crp0.fa"
    known = [
        [int(start) - 1 for start in line.split()[1:]]
        for line in path.read_text().splitlines()
        if line.startswith(">")
    ]
    (motif,) = pm.discover(path)
    assert re.search("TGTGA.{6}TCACA", likeliest(motif))
    # A known site is 22 letters long.
    is_known = [
        any(abs((site.start + site.end) / 2 - start - 11) <= 3 for start in known[site.sequence])
        for site in motif.sites
    ]
    assert sum(is_known) >= 16


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("lipocalin", "F.GTWY"), ("farntrans5", "GGF.GRP.K"), ("adh", "VTGA.SGIG")],
)
def test_protein_families(shared_data, name, pattern):
    found = pm.discover(shared_data / f"small/{name}.fa", max_motifs=3)
    assert re.search(pattern, found[0].consensus), found


@pytest.mark.parametrize(("name", "pattern"), [("PUM2", "UGUA.AUA"), ("QKI", "ACUAA[CUY]")])
def test_rna_binding_proteins(shared_data, name, pattern):
    found = pm.discover(shared_data / f"rna/{name}_PARCLIP.fa.gz", alphabet="rna", max_motifs=1)
    assert re.search(pattern, likeliest(found[0])), found


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("Mouse_tata", "GGG.GGGG"), ("H1_DNase", "GGG.GG.G"), ("Bsubtilis", "TATAAT")],
)
def test_the_boxes_of_promoters(shared_data, name, pattern):
    found = pm.discover(shared_data / f"regions/{name}.fa.gz", max_motifs=4)
    assert any(re.search(pattern, likeliest(motif)) for motif in found), found


@pytest.mark.parametrize("control", [None, "regions/ExdHox_reads.control.fa.gz"])
def test_selex_reads_with_their_constant_ends(shared_data, control):
    reads = shared_data / "regions/ExdHox_reads.fa.gz"
    found = pm.discover(reads, control=control and shared_data / control)
    assert re.search("TGA[CT]..A[CT]", likeliest(found[0])), found
    assert found.constant_ends[0] == "TGG"


FLOORS = {
    "selex": ("dna", 0.585, 0.58),
    "pbm": ("dna", 0.89, 0.86),
    "wide": ("dna", 0.93, 0.925),
    "clip": ("rna", 0.83, 0.72),
    "kinase": ("protein", 0.82, 0.77),
    "hla": ("protein", 0.93, 0.925),
}


@pytest.mark.parametrize("kind", FLOORS)
def test_the_first_motif_tells_unseen_sequences_from_real_negatives(shared_data, kind):
    alphabet, *floors = FLOORS[kind]
    areas = []
    for path in sorted(shared_data.glob(f"panel/{kind}_*.train.fa.gz")):
        train, control, test, negative = (
            pm.Sequences(path.with_name(path.name.replace("train", part)), alphabet=alphabet)
            for part in ("train", "control", "test", "negative")
        )
        found = [pm.discover(train, control=each, max_motifs=1)[0] for each in (control, None)]
        areas.append([auroc(motif, test, negative) for motif in found])
    assert np.all(np.mean(areas, axis=0) >= floors), np.mean(areas, axis=0)
