"""Scanning done the slow, literal way, and inputs to try it on."""

import numpy as np

import parsimotif as pm

TIE = 1e-9
COMPLEMENT = str.maketrans("ACGTNacgtn", "TGCANtgcan")


def reverse_complement(text):
    return text.translate(COMPLEMENT)[::-1]


def random_motif(random, width, alphabet="dna", sharpness=0.4, **options):
    letters = {"dna": 4, "rna": 4, "protein": 20}.get(alphabet, len(alphabet))
    return pm.Motif(random.dirichlet([sharpness] * letters, width), alphabet, **options)


def random_text(random, length, letters="ACGT", ambiguous=0.0):
    chosen = random.choice(list(letters), length)
    chosen[random.random(length) < ambiguous] = "N" if len(letters) == 4 else "?"
    return "".join(chosen)


def log_odds(motif, background, pseudocounts=0.1):
    smoothed = motif.nsites * motif.probabilities + pseudocounts * np.asarray(background)
    with np.errstate(divide="ignore"):
        return np.log2(smoothed / (motif.nsites + pseudocounts) / background)


def all_words(odds, background):
    """Every word's score, rising, and its chance."""
    scores, chances = np.zeros(1), np.ones(1)
    for column in odds:
        scores = np.add.outer(scores, column).ravel()
        chances = np.multiply.outer(chances, background).ravel()
    order = np.argsort(scores)
    return scores[order], chances[order]


def exact_pvalues(odds, background, scores):
    """P(score >= s), from every word of each half of the motif."""
    half = len(odds) // 2
    left, left_chances = all_words(odds[:half], background)
    right, right_chances = all_words(odds[half:], background)
    tail = np.append(np.cumsum(right_chances[::-1])[::-1], 0)
    distinct, places = np.unique(scores, return_inverse=True)
    pvalues = [left_chances @ tail[np.searchsorted(right, s - TIE - left)] for s in distinct]
    return np.array(pvalues)[places]


def window_scores(odds, text, letters, strands):
    """Of shape (strands, windows), with NaN for an ambiguous letter."""
    codes = np.array([letters.find(letter) for letter in text.upper()], dtype=int)
    if len(codes) < len(odds):
        return np.zeros((strands, 0))
    windows = np.lib.stride_tricks.sliding_window_view(codes, len(odds))
    rows = [o[np.arange(len(odds)), windows].sum(1) for o in (odds, odds[::-1, ::-1])[:strands]]
    return np.where((windows < 0).any(1), np.nan, rows)


def composition(texts, letters, strands):
    counts = np.array(["".join(texts).upper().count(letter) for letter in letters])
    counts = counts + counts[::-1] * (strands == 2)
    counts = counts + (counts == 0).any()
    return counts / counts.sum()


def brute_force(motifs, texts, background, strands, pvalue, pseudocounts=0.1, null=None):
    """Rows of (sequence, start, motif, strand, score, p, q), in the order of a scan.

    False hits are expected from the letter frequencies `null`, or else from the background.
    """
    rows = []
    for index, motif in enumerate(motifs):
        odds, found, tests = log_odds(motif, background, pseudocounts), [], 0
        every_score, chances = all_words(odds, background)
        tail = np.cumsum(chances[::-1])[::-1]
        best = tail[np.searchsorted(every_score, every_score[-1] - TIE)]
        threshold = (max(1e-4, best) if pvalue is None else pvalue) * (1 + 1e-12)
        for sequence, text in enumerate(texts):
            scores = window_scores(odds, text, motif.letters, strands)
            tests += np.count_nonzero(~np.isnan(scores))
            pvalues = np.append(tail, 2)[np.searchsorted(every_score, scores - TIE)]
            for strand, start in np.argwhere(np.isfinite(scores) & (pvalues <= threshold)):
                place = (strand, start)
                found.append(
                    (sequence, start, index, 1 - 2 * strand, scores[place], pvalues[place])
                )
        found.sort(key=lambda row: row[-1])
        null_scores, null_chances = all_words(odds, background if null is None else null)
        null_tail = np.cumsum(null_chances[::-1])[::-1]
        false = null_tail[np.searchsorted(null_scores, [row[-2] - TIE for row in found])]
        adjusted = false * tests / np.arange(1, len(found) + 1)
        qvalues = np.minimum.accumulate(adjusted[::-1])[::-1].clip(max=1)
        rows += [(*row, q) for row, q in zip(found, qvalues, strict=True)]
    return np.array(sorted(rows, key=lambda row: (*row[:3], -row[3]))).reshape(-1, 7)


def assert_same_hits(hits, expected):
    places = np.column_stack([hits.sequence, hits.start, hits.motif, hits.strand])
    np.testing.assert_array_equal(places, expected[:, :4])
    np.testing.assert_allclose(hits.score, expected[:, 4], atol=1e-9)
    np.testing.assert_allclose(hits.pvalue, expected[:, 5], rtol=1e-9)
    np.testing.assert_allclose(hits.qvalue, expected[:, 6], rtol=1e-9)
