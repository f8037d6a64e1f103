"""Classes of aligned peptides."""

import gzip

import numpy as np
import pytest

import parsimotif as pm
from planting import AMINO_ACIDS

KINASES = {".......SP......": 400, "....R..S.......": 300, ".......S..E....": 300}


def windows(rng, classes):
    patterns = [pattern for pattern, count in classes.items() for _ in range(count)]
    rows = rng.choice(list(AMINO_ACIDS), (len(patterns), len(patterns[0])))
    fixed = np.array([list(pattern) for pattern in patterns])
    return ["".join(row) for row in np.where(fixed == ".", rows, fixed)], np.array(patterns)


def share_in_the_right_class(found, truth):
    counts = [np.unique(truth[m.sites.sequence], return_counts=True)[1].max() for m in found]
    return sum(counts) / len(truth)


@pytest.mark.parametrize("seed", range(3))
def test_three_kinases_are_three_classes(seed):
    peptides, truth = windows(np.random.default_rng([13, seed]), KINASES)
    found = pm.discover(peptides)
    assert sorted(m.consensus for m in found) == ["RxxS", "SP", "SxxE"]
    assert all(m.is_class for m in found) and "(class)" in repr(found)
    assert sorted(np.concatenate([m.sites.sequence for m in found])) == list(range(1000))
    assert share_in_the_right_class(found, truth) > 0.93


def test_a_class_that_the_control_has_as_often_is_not_reported():
    rng = np.random.default_rng(14)
    control = windows(rng, {".......SP......": 1300, ".......S.......": 1700})[0]
    found = pm.discover(windows(rng, KINASES)[0], control=control)
    assert sorted(m.consensus for m in found) == ["RxxS", "SxxE"] and found.set_aside == 1
    assert all(m.fold > 3 for m in found)


def test_pads_and_lower_case_are_ordinary(tmp_path):
    peptides, truth = windows(np.random.default_rng(15), KINASES)
    marked = [peptide[:7] + "s" + peptide[8:] for peptide in peptides]
    marked[::7] = ["____" + peptide[4:] for peptide in marked[::7]]
    marked[1::9] = [peptide[:-3] + "---" for peptide in marked[1::9]]
    found = pm.discover(marked)
    assert len(found) == 3 and share_in_the_right_class(found, truth) > 0.93
    found.save(tmp_path)
    assert len((tmp_path / "sites.tsv").read_text().splitlines()) == 1001
    assert "covers positions 8 to 9 of each peptide" in found.report()


def test_one_class_and_a_floating_motif_are_not_split():
    rng = np.random.default_rng(16)
    (one,) = pm.discover(windows(rng, {"....R..S.......": 1000})[0])
    floating = {("." * start + "WDF").ljust(12, "."): 100 for start in range(10)}
    (other,) = pm.discover(windows(rng, floating)[0])
    assert (one.consensus, other.consensus) == ("RxxS", "WDF")
    assert not one.is_class and not other.is_class


@pytest.mark.parametrize(
    ("alleles", "least"), [("A01-01 A24-02 B07-02", 0.9), ("A03-01 B27-05 B40-01", 0.88)]
)
def test_real_alleles(shared_data, alleles, least):
    peptides, truth = [], []
    for allele in alleles.split():
        with gzip.open(shared_data / f"panel/hla_{allele}.train.fa.gz", "rt") as lines:
            own = [line.strip() for line in lines if line[0] != ">"][:800]
        assert not pm.discover(own)[0].is_class
        peptides, truth = peptides + own, truth + [allele] * len(own)
    found = pm.discover(peptides)
    assert len(found) == 3 and share_in_the_right_class(found, np.array(truth)) >= least
    assert repr(pm.discover(peptides[::-1], threads=1)) == repr(found)
