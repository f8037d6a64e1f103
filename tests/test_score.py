"""Score matrices and their distributions, against every word written out and against counting."""

import itertools

import numpy as np
import pytest
from scipy.stats import binom

import parsimotif as pm
from scan_oracle import random_motif, random_text

BACKGROUND = np.array([0.1, 0.2, 0.3, 0.4])


def test_log_odds_are_those_of_biopython():
    motif = pm.Motif.from_sites(["TGACTCA", "TGAGTCA", "TTACGCA"])
    matrix = pm.ScoreMatrix(motif, background=BACKGROUND, pseudocounts=2)
    counts = motif.to_biopython().counts.normalize(dict(zip("ACGT", 2 * BACKGROUND, strict=True)))
    theirs = counts.log_odds(dict(zip("ACGT", BACKGROUND, strict=True)))
    np.testing.assert_allclose(matrix.log_odds_bits.T, [theirs[a] for a in "ACGT"], atol=1e-11)
    assert matrix.score_bits("tgacgca") == pytest.approx(theirs.calculate("TGACGCA"), abs=1e-5)


def test_pvalues_and_thresholds_are_those_of_all_words():
    matrix = pm.ScoreMatrix(random_motif(np.random.default_rng(0), 5), background=BACKGROUND)
    words = np.array(list(itertools.product(range(4), repeat=5)))
    bits, chances = matrix.log_odds_bits[range(5), words].sum(1), BACKGROUND[words].prod(1)
    pvalues = np.minimum((bits >= bits[:, None] - 1e-9) @ chances, 1)
    distribution = pm.ScoreDistribution(matrix)
    np.testing.assert_allclose(distribution.pvalue(bits), pvalues, rtol=1e-9)
    np.testing.assert_allclose(distribution.threshold_bits(pvalues), bits, atol=1e-8)
    assert distribution.pvalue([np.inf, -np.inf]).tolist() == [0, 1]
    assert distribution.threshold_bits(1e-12) == np.inf


@pytest.mark.parametrize("width", [20, 100])
def test_equal_columns_give_the_binomial_tail(width):
    matrix = pm.ScoreMatrix([[0.7, 0.1, 0.1, 0.1]] * width)
    matches = np.arange(width + 1)
    bits = [matrix.score_bits("A" * count + "C" * (width - count)) for count in matches]
    found = pm.ScoreDistribution(matrix).pvalue(bits)
    np.testing.assert_allclose(found, binom.sf(matches - 1, width, 0.25), rtol=1e-9)


@pytest.mark.parametrize("width", [8, 25, 90])
def test_a_scan_has_the_same_threshold_and_pvalues(width):
    random = np.random.default_rng(width)
    motif, text = random_motif(random, width), random_text(random, 20_000)
    hits = pm.scan(motif, text, pvalue=0.01)
    distribution = pm.ScoreDistribution(pm.ScoreMatrix(motif), 0.01)
    np.testing.assert_array_equal(distribution.pvalue(hits.score), hits.pvalue)
    for pvalue in (0.01, 0.001):
        passes = hits.score >= distribution.threshold_bits(pvalue) - 1e-9
        assert passes.any()
        np.testing.assert_array_equal(passes, hits.pvalue <= pvalue)


@pytest.mark.parametrize("word", ["AC", "ACN", "AC!"])
def test_a_word_that_has_no_score_is_refused(word):
    with pytest.raises(ValueError, match=r"^word: "):
        pm.ScoreMatrix(np.eye(4)[:3]).score_bits(word)
