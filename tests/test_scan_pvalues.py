"""P-values at every depth of the tail, for motifs too wide to list all the words of."""

import numpy as np
import pytest
from scipy import signal, stats

import parsimotif as pm
from scan_oracle import exact_pvalues, log_odds, random_motif, random_text, window_scores

SKEWED = np.array([0.31, 0.19, 0.19, 0.31])


def graded_words(random, motif, background, count=60):
    """Words that range from the background's to the motif's best."""
    odds = log_odds(motif, background)
    words = []
    for tilt in np.geomspace(0.03, 12, count):
        chances = background * 2 ** (tilt * (odds - odds.max(1, keepdims=True)))
        cumulative = np.cumsum(chances / chances.sum(1, keepdims=True), axis=1)
        words.append((cumulative[:, :-1] < random.random((motif.width, 1))).sum(1))
    words.append(odds.argmax(1))
    return ["".join(motif.letters[code] for code in word) for word in words]


def scan_words(motif, words, background, **options):
    sequences = pm.Sequences(words, motif.alphabet)
    options = {"pvalue": 0.9, "background": background, "both_strands": False} | options
    hits = pm.scan(motif, sequences, **options)
    assert len(hits) > len(words) / 2
    return hits


def tilted_grid_pvalue(odds, background, score):
    """P(score >= s) by Fourier transform on a fine grid, tilted so that s is in the middle."""
    deficits = odds.max(1, keepdims=True) - odds
    target, (low, high) = odds.max(1).sum() - score, (0.0, 200.0)
    for _ in range(40):
        tilt = (low + high) / 2
        weights = background * np.exp(-tilt * deficits)
        chances = weights / weights.sum(1, keepdims=True)
        mean = (chances * np.where(chances > 0, deficits, 0)).sum()
        low, high = (tilt, high) if mean > target else (low, tilt)
    step, parts = 0.02 / max(tilt, 0.2) / np.sqrt(len(odds) / 20), []
    for column, chance in zip(deficits / step, chances, strict=True):
        column, chance = column[chance > 1e-9], chance[chance > 1e-9]
        below, share = column.astype(int), column % 1
        parts.append(np.bincount([*below, *below + 1], [*chance * (1 - share), *chance * share]))
    while len(parts) > 1:
        parts = [*parts[2:], signal.fftconvolve(*parts[:2])]
    gap = target - step * np.arange(len(parts[0]))
    inside = (gap / step + 0.5).clip(0, 1) * np.exp(-tilt * gap.clip(min=0))
    return np.exp(np.log(weights.sum(1)).sum() + tilt * target) * (parts[0] @ inside)


def clustered_motif(random, width):
    """Nearly equal columns: scores fall in tight clusters, within which p changes tenfold."""
    counts = random.poisson(1.0, (width, 4)) * 0.01 + 5
    counts[np.arange(width), random.integers(4, size=width)] = random.integers(980, 1000, width)
    return pm.Motif(counts / counts.sum(1, keepdims=True), nsites=1000)


@pytest.mark.parametrize("pvalue", [0.9, 1e-4])
@pytest.mark.parametrize("kind", ["random", "clustered", "few sites", "protein"])
def test_pooled_pvalues_match_exact_ones(kind, pvalue):
    random, background = np.random.default_rng(1), SKEWED
    if kind == "protein":
        motif, background = random_motif(random, 8, "protein"), random.dirichlet([9] * 20)
    elif kind == "few sites":
        motif = pm.Motif(random.multinomial(4, random.dirichlet([0.3] * 4, 18)) / 4, nsites=4)
    else:
        motif = {"random": random_motif, "clustered": clustered_motif}[kind](random, 18)
    words = graded_words(random, motif, background)
    hits = scan_words(motif, words[20:], background, pvalue=pvalue)
    expected = exact_pvalues(log_odds(motif, background), background, hits.score)
    np.testing.assert_allclose(hits.pvalue, expected, rtol=0.03)


@pytest.mark.parametrize(
    ("alphabet", "width"),
    [("dna", 40), ("dna", 70), ("dna", 300), ("protein", 15), ("protein", 400)],
)
def test_wide_motifs(alphabet, width):
    random = np.random.default_rng(width)
    motif = random_motif(random, width, alphabet)
    background = SKEWED if alphabet == "dna" else random.dirichlet([9] * 20)
    hits = scan_words(motif, graded_words(random, motif, background, 12), background)
    odds = log_odds(motif, background)
    best = max(background[odds.argmax(1)].prod(), np.finfo(float).tiny)
    assert hits.pvalue[-1] == pytest.approx(best, rel=1e-6, abs=0)
    assert (np.diff(hits.pvalue[np.argsort(hits.score)]) <= 0).all()
    # The grid is no oracle among the few best words, nor in the upper half of the distribution.
    hits = hits[(hits.pvalue > best * 1e4) & (hits.pvalue < 0.4)]
    assert len(hits) > 3
    expected = [tilted_grid_pvalue(odds, background, score) for score in hits.score]
    np.testing.assert_allclose(hits.pvalue, expected, rtol=0.03)


@pytest.mark.parametrize("width", [30, 200, 3000])
def test_a_single_site_gives_the_binomial(width):
    random, background = np.random.default_rng(2), np.full(4, 0.25)
    site = random_text(random, width)
    motif = pm.Motif.from_sites([site])
    words = graded_words(random, motif, background)
    hits = scan_words(motif, words, background)
    matches = [sum(a == b for a, b in zip(site, words[i], strict=True)) for i in hits.sequence]
    expected = stats.binom.sf(np.array(matches) - 1, width, 0.25).clip(np.finfo(float).tiny)
    np.testing.assert_allclose(hits.pvalue, expected, rtol=1e-6)


def test_two_kinds_of_column_give_a_lumpy_distribution():
    random, background = np.random.default_rng(3), np.full(4, 0.25)
    motif = pm.Motif([[0.97, 0.01, 0.01, 0.01]] * 90 + [[0.94, 0.02, 0.02, 0.02]] * 60)
    odds = log_odds(motif, background)
    hits = scan_words(motif, graded_words(random, motif, background), background)
    first, second = np.ogrid[:91, :61]
    chances = stats.binom.pmf(first, 90, 0.25) * stats.binom.pmf(second, 60, 0.25)
    scores = odds[:, 1].sum() + first * np.ptp(odds[0]) + second * np.ptp(odds[-1])
    expected = [chances[scores >= score - 1e-8].sum() for score in hits.score]
    np.testing.assert_allclose(hits.pvalue, expected, rtol=0.03)


def test_a_wide_motif_with_zeros():
    random, background = np.random.default_rng(4), np.full(20, 0.05)
    counts = random.multinomial(60, random.dirichlet([1] * 20, 120))
    motif = pm.Motif(counts / 60, "protein", nsites=60)
    words = ["".join(random.choice(list(motif.letters), p=row) for row in counts / 60)] * 2
    hits = scan_words(motif, [*words, "W" * 120], background, pseudocounts=0, pvalue=None)
    assert hits.sequence.tolist() == [0, 1]
    expected = tilted_grid_pvalue(log_odds(motif, background, 0), background, hits.score[0])
    assert hits.pvalue[0] == pytest.approx(expected, rel=0.03, abs=0)


@pytest.mark.parametrize(
    ("alphabet", "width"),
    [("dna", 33), ("dna", 48), ("dna", 49), ("dna", 301), ("protein", 24), ("protein", 203)],
)
def test_the_prefilter_loses_no_hit_of_a_wide_motif(simd_level, alphabet, width):
    random = np.random.default_rng(width)
    motif = random_motif(random, width, alphabet)
    background = np.full(len(motif.letters), 1 / len(motif.letters))
    text = random_text(random, 20_000, motif.letters)
    hits = pm.scan(motif, [text], pvalue=0.01, background=background)
    scores = window_scores(log_odds(motif, background), text, motif.letters, hits.strands)
    assert len(hits) == np.count_nonzero(scores >= hits.score.min() - 1e-9)
    assert len(hits) == pytest.approx(0.01 * scores.size, rel=0.25)
    assert 0.009 < hits.pvalue.max() <= 0.01


@pytest.mark.parametrize("width", [16, 30, 70])
def test_false_hits_of_wide_motifs_are_expected_as_often_as_they_come(width):
    random, shares = np.random.default_rng(width), [0.35, 0.15, 0.15, 0.35]
    motif = pm.Motif(random.dirichlet([1.5, 0.7, 0.7, 1.5], width))
    planted = random.choice(4, (1, 2_000_000), p=shares)
    word = motif.probabilities.argmax(axis=1)
    for start in range(0, planted.size, 500):
        planted[0, start : start + width] = word
    hits = pm.scan(motif, pm.Sequences(planted), pvalue=1e-3)
    shares = hits.letter_counts / hits.letter_counts.sum()
    false = len(
        pm.scan(motif, pm.Sequences(random.choice(4, planted.shape, p=shares)), pvalue=1e-3)
    )
    assert hits.qvalue.max() * len(hits) == pytest.approx(false, rel=0.05)
