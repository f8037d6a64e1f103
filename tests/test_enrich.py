"""Enrichment of known motifs, against literal calculations and on simulated sequences."""

import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import parsimotif as pm
from planting import AMINO_ACIDS, matrix, plant, random_word, reverse_complement, shuffle_pairs

AP1, GATA, GC_BOX = "ATGACTCAT", "AGATAAGG", "GGGGCGGGG"
RNG = np.random.default_rng(14)
# Of every composition, so that any difference between two sets favours some of them.
DECOYS = [
    pm.Motif(matrix("".join(RNG.choice(list("ATCG"), width, p=np.repeat([1 - gc, gc], 2) / 2))))
    for width in (6, 8, 11)
    for gc in np.linspace(0, 1, 20)
]


def known(*words, letters="ACGT", alphabet="dna"):
    return [pm.Motif(matrix(word, letters=letters), alphabet, name=word) for word in words]


def of_motif(table, column, motif=0):
    return getattr(table, column)[table.motif == motif][0]


def dna(rng, count, length=100, gc=0.5):
    """`length` and `gc` may be given for each sequence."""
    texts = []
    for size, share in np.broadcast(np.broadcast_to(length, count), gc):
        codes = 2 * (rng.random(size) < share) + rng.integers(2, size=size)
        texts.append(np.frombuffer(b"ATCG", np.uint8)[codes].tobytes().decode())
    return texts


def with_word(texts, word, every=3):
    return [t[:9] + word + t[9 + len(word) :] if i % every == 0 else t for i, t in enumerate(texts)]


@pytest.mark.filterwarnings("ignore:length and composition")
@given(st.integers(0, 2**32), st.sampled_from(["dna", "rna", "protein"]), st.integers(3, 70))
def test_shares_and_centrality_follow_from_the_scores_of_a_scan(simd_level, seed, alphabet, size):
    rng = np.random.default_rng(seed)
    letters = {"dna": "ACGT", "rna": "ACGU", "protein": AMINO_ACIDS}[alphabet]
    pool = letters * 9 + ("X" if alphabet == "protein" else "N")
    texts = [f"A{random_word(rng, size, pool)}C" for _ in range(60)]
    texts, control = pm.Sequences(texts[:40], alphabet), pm.Sequences(texts[40:], alphabet)
    motifs = [pm.Motif(rng.dirichlet([0.5] * len(letters), w), alphabet) for w in (1, 5, 5, 14)]
    table = pm.enrich(motifs, texts, control=control, mask_repeats=False, threads=1)
    assert sorted(table.motif) == [0, 1, 2, 3] and (np.diff(table.bits_saved) <= 0).all()
    for row, index in enumerate(table.motif):
        own, other = (
            pm.best_scores(motifs[index], each, threads=1)[:, 0] >= table.threshold_bits[row]
            for each in (texts, control)
        )
        assert (table.share[row], table.control_share[row]) == (own.mean(), other.mean())
        assert table.fold[row] == pytest.approx(own.mean() * 20 / max(other.sum(), 1))
        if motifs[index].width == 14 and own.any():
            windows = np.array(pm.scores(motifs[index], texts, threads=1))[own].max(axis=1)
            edge = 3 * windows.shape[1] // 8
            is_central = np.zeros(windows.shape[1], bool)
            is_central[edge : len(is_central) - edge] = True
            expected = sum(is_central[~np.isnan(each)].mean() for each in windows)
            seen = is_central[np.nanargmax(windows, axis=1)].sum()
            assert table.central_fold[row] == pytest.approx(seen / expected if expected else 1)


@pytest.mark.parametrize("share", [0.03, 0.1, 0.6])
def test_bits_and_pvalues_equal_a_logistic_regression_at_the_best_threshold(share):
    texts = plant(np.random.default_rng(1), 400, 60, (matrix(AP1), share)).texts
    # With the same pairs of letters, composition says nothing.
    control = [shuffle_pairs(text, random.Random(i)) for i, text in enumerate(texts)]
    motifs = known(AP1, GATA, GC_BOX)
    scores, sign = pm.best_scores(motifs[0], texts + control)[:, 0], np.repeat([1, -1], 400)

    def fit(threshold):
        design = np.c_[np.ones(800), scores >= threshold]
        precision = np.array([1 / 25, 1 / 9])
        best = optimize.minimize(
            lambda c: precision @ c**2 / 2 - special.log_expit(sign * (design @ c)).sum(), [0, 0]
        )
        chance = special.expit(design @ best.x)
        variance = np.linalg.inv(design.T * chance * (1 - chance) @ design + np.diag(precision))
        gain = 800 * np.log(2) - best.fun
        return gain / np.log(2) - np.log2(9 / variance[1, 1]) / 2, gain, best.x[1], threshold

    thresholds = np.unique(np.floor(2 * scores[scores >= 0]) / 2)
    table = pm.enrich(motifs, texts, control=control)
    bits, gain, effect, _ = fit(of_motif(table, "threshold_bits"))
    assert bits == pytest.approx(max(map(fit, thresholds))[0], abs=0.5)
    assert of_motif(table, "bits_saved") == pytest.approx(
        bits - np.log2(3 * len(thresholds)), abs=0.05
    )
    pvalue = min(0, np.log10(len(thresholds) / 2) - gain / np.log(10))
    assert of_motif(table, "log10_pvalue") == pytest.approx(pvalue, abs=0.01)
    assert of_motif(table, "log2_odds_ratio") == pytest.approx(effect / np.log(2), abs=0.05)
    np.testing.assert_allclose(table.qvalue, stats.false_discovery_control(10**table.log10_pvalue))
    assert (table.log10_pvalue + np.log10(3) <= -table.bits_saved * np.log10(2)).all()


def overlapping(rng):
    loci = dna(rng, 150, 140)
    texts = [locus[at : at + 100] for locus in loci for at in rng.integers(40, size=4)]
    return [reverse_complement(text) if rng.random() < 0.5 else text for text in texts]


def masked_in_part(rng, texts):
    return [
        t[:20] + "N" * n + t[20 + n :]
        for t, n in zip(texts, rng.integers(-20, 70, 500).clip(0), strict=True)
    ]


def with_signal(rng, effect):
    gc, length = rng.uniform(0.25, 0.75, 600), rng.integers(40, 200, 600)
    return dna(rng, 600, length, gc), {"signal": effect(gc, length) + rng.normal(size=600)}


SITUATIONS = {
    "alike": lambda r: (dna(r, 400), {"control": dna(r, 400)}),
    "shuffles": lambda r: (dna(r, 300, 100, r.uniform(0.2, 0.8, 300)), {}),
    "a little more GC": lambda r: (dna(r, 800, gc=0.51), {"control": dna(r, 800)}),
    "more GC": lambda r: (dna(r, 600, gc=0.55), {"control": dna(r, 600, gc=0.45)}),
    "GC at both extremes": lambda r: (
        dna(r, 500, gc=r.choice([0.3, 0.7], 500)),
        {"control": dna(r, 500, gc=r.uniform(0.3, 0.7, 500))},
    ),
    "longer": lambda r: (dna(r, 400, r.integers(100, 300, 400)), {"control": dna(r, 1500, 50)}),
    "shorter": lambda r: (dna(r, 400, 40), {"control": dna(r, 1, 30_000)}),
    "a masked control": lambda r: (dna(r, 500), {"control": masked_in_part(r, dna(r, 500))}),
    "duplicates": lambda r: (dna(r, 150) * 6, {"control": dna(r, 500)}),
    "overlapping peaks": lambda r: (overlapping(r), {}),
    "adapters": lambda r: ([f"{text}GCGGCCGCTTAATTAAAT" for text in dna(r, 400, 40)], {}),
    "a small control": lambda r: (dna(r, 1000), {"control": dna(r, 80)}),
    "a signal of length and GC": lambda r: with_signal(r, lambda gc, n: 5 * gc + n / 50),
    "a signal that waves with GC": lambda r: with_signal(r, lambda gc, _: 2 * np.sin(20 * gc)),
    "a signal of ties": lambda r: (dna(r, 600), {"signal": r.poisson(0.2, 600)}),
}


@pytest.mark.parametrize("name", SITUATIONS)
def test_only_a_planted_motif_is_enriched(name):
    rng, pvalues = np.random.default_rng(list(name.encode())), []
    for _ in range(8):
        texts, labels = SITUATIONS[name](rng)
        table = pm.enrich(DECOYS, texts, **labels, threads=1)
        assert table.qvalue.min() > 0.01
        pvalues += list(10**table.log10_pvalue)
    assert np.mean(np.array(pvalues) < 0.05) < 0.05

    if "signal" in labels:
        labels["signal"] = labels["signal"] + 2 * (np.arange(len(texts)) % 3 == 0)
    table = pm.enrich(known(AP1) + DECOYS, with_word(texts, AP1), **labels, threads=1)
    assert table.motif[0] == 0 and table.qvalue[0] < 1e-3 and table.bits_saved[0] > 0


def test_a_motif_that_the_control_has_as_often_is_not_enriched():
    rng = np.random.default_rng(2)
    texts, control = (with_word(dna(rng, 900, gc=gc), GC_BOX) for gc in (0.55, 0.45))
    assert pm.enrich(known(GC_BOX), texts, control=control).qvalue[0] > 0.05
    depleted = pm.enrich(known(GC_BOX), dna(rng, 900), control=control)
    assert depleted.qvalue[0] == 1 and depleted.bits_saved[0] < 0


def test_sets_that_composition_alone_tells_apart_give_a_warning():
    rng = np.random.default_rng(3)
    with pytest.warns(UserWarning, match="length and composition alone"):
        table = pm.enrich(DECOYS, dna(rng, 300, 200, 0.7), control=dna(rng, 300, 200, 0.3))
    assert table.information_left < 0.01 and table.qvalue.min() > 0.5
    assert "Length and composition alone" in table.report()


def test_six_sequences_are_enough_against_shuffles_and_one_is_not():
    texts = with_word(dna(np.random.default_rng(4), 6), AP1, every=1)
    assert of_motif(pm.enrich(known(AP1) + DECOYS, texts), "qvalue") < 0.01
    assert pm.enrich(known(AP1) + DECOYS, texts[:1]).qvalue.min() > 0.05


def test_near_copies_form_a_family_and_families_come_by_what_they_add():
    rng, partner = np.random.default_rng(5), "CCAATCGG"
    texts = plant(rng, 1500, 100, (matrix(AP1, 0.95), 0.4), (matrix(GATA, 0.97), 0.15)).texts
    # Most sequences with an exact AP-1 site get a second motif, which so says nothing new.
    texts = [t[:-8] + partner if AP1 in t[:-8] or "ATGAGTCAT" in t[:-8] else t for t in texts]
    words = [GATA, AP1[1:-1], AP1, reverse_complement(AP1[:-1]), GATA[:-1], partner, GC_BOX]
    table = pm.enrich(known(*words), texts)
    family = dict(zip(table.motif.tolist(), table.family.tolist(), strict=True))
    assert family == {0: 0, 4: 0, 1: 2, 2: 2, 3: 2, 5: 5, 6: 6}
    assert of_motif(table, "bits_saved", 5) > of_motif(table, "bits_saved", 0)
    assert table.families == [2, 0, 5, 6]
    assert table.bits_added[0] == pytest.approx(table.bits_saved[0])
    assert of_motif(table, "bits_added", 5) < of_motif(table, "bits_saved", 5) / 4


def test_only_sites_at_the_centre_are_central():
    rng = np.random.default_rng(6)
    texts = plant(rng, 600, 100, (matrix(GATA), 0.5)).texts
    texts = [t[:46] + AP1 + t[55:] if i % 3 == 0 else t for i, t in enumerate(texts)]
    table = pm.enrich(known(AP1, GATA), texts)
    assert of_motif(table, "central_fold") > 3 and of_motif(table, "log10_central_pvalue") < -50
    assert of_motif(table, "log10_central_pvalue", 1) > -1
    assert repr(table).count("(central)") == 1


def test_a_signal_is_raised_or_lowered_and_only_its_ranks_count():
    rng = np.random.default_rng(7)
    made = plant(rng, 900, 80, (matrix(AP1, 0.97), 0.2), (matrix(GATA, 0.97), 0.2))
    signal = rng.normal(size=900)
    for sites, effect in zip(made.sites, (1.5, -1.0), strict=True):
        signal[[row for row, _, _ in sites]] += effect
    signal[:7] = np.nan
    table = pm.enrich(known(AP1, GATA, GC_BOX), made.texts, signal=signal)
    assert table.motif.tolist() == [0, 1, 2] and table.missing_signals == 7
    assert table.log2_odds_ratio[0] > 2 and table.log2_odds_ratio[1] < -1
    assert table.fold[0] > 1 > table.fold[1] and table.qvalue[1] < 1e-6 < 0.05 < table.qvalue[2]
    assert table == pm.enrich(known(AP1, GATA, GC_BOX), made.texts, signal=np.exp(signal))


def test_a_signal_of_two_values_is_a_control():
    rng = np.random.default_rng(8)
    texts, control = with_word(dna(rng, 200), AP1), dna(rng, 500)
    sets = pm.enrich(known(AP1), texts, control=control)
    signal = pm.enrich(known(AP1), texts + control, signal=[1] * 200 + [0] * 500)
    for column in ("bits_saved", "share", "control_share"):
        np.testing.assert_allclose(getattr(signal, column), getattr(sets, column))
    assert signal.log10_pvalue[0] == pytest.approx(sets.log10_pvalue[0] + np.log10(2))


def test_rna_has_one_strand():
    texts = with_word(dna(np.random.default_rng(9), 300, 50), "TGTAAATA")
    motifs = known("UGUAAAUA", "UAUUUACA", letters="ACGU", alphabet="rna")
    table = pm.enrich(motifs, texts)
    assert table.strands == 1 and (table.qvalue < 0.05).tolist() == [True, False]
    assert table.motif[0] == 0


def test_proteins_of_another_composition_show_only_their_motif():
    rng, rich = np.random.default_rng(10), AMINO_ACIDS + "KKRR"
    texts = with_word([random_word(rng, 40, rich) for _ in range(600)], "WHCDY")
    control = [random_word(rng, 40, AMINO_ACIDS) for _ in range(600)]
    motifs = known("WHCDY", "KRK", "KKKKRR", "RAK", letters=AMINO_ACIDS, alphabet="protein")
    table = pm.enrich(motifs, texts, control=control)
    assert table.motif[table.qvalue < 0.05].tolist() == [0]


def test_what_is_left_out_is_counted():
    rng = np.random.default_rng(11)
    texts, control = [f"GGATCC{text}" for text in dna(rng, 200)], dna(rng, 300)
    table = pm.enrich(DECOYS, [*texts, *texts[:5], "", "NNN"], control=control + control[:3])
    assert (table.sequences, table.duplicates, table.control_duplicates) == (200, 5, 3)
    assert table.skipped_sequences == 2 and table.constant_ends == ("GGATCC", "")
    assert pm.enrich(DECOYS, texts * 2, mask_repeats=False).sequences == 400
    hidden = with_word(dna(rng, 200), AP1.lower())
    assert pm.enrich(known(AP1), hidden).qvalue[0] < 1e-9
    assert pm.enrich(known(AP1), hidden, mask_lower_case=True).qvalue[0] > 0.05


def test_variants_of_one_backbone_are_all_kept():
    rng = np.random.default_rng(12)
    backbone = dna(rng, 1, 120)[0]
    texts = [a + backbone + b for a, b in zip(dna(rng, 300, 25), dna(rng, 300, 25), strict=True)]
    signal = rng.normal(size=300) + 2 * (np.arange(300) % 3 == 0)
    table = pm.enrich(known(AP1), with_word(texts, AP1), signal=signal)
    assert table.duplicates == 0 and table.qvalue[0] < 1e-9


def test_neither_threads_nor_order_change_the_result():
    texts, motifs = with_word(dna(np.random.default_rng(13), 900), AP1), known(AP1) + DECOYS
    table = pm.enrich(motifs, texts, threads=1)
    assert table == pm.enrich(motifs, texts[::-1], threads=3)
    assert not np.array_equal(table.bits_saved, pm.enrich(motifs, texts, seed=1).bits_saved)


def test_progress_is_reported_and_can_stop_the_call():
    def stop(stage, done, total):
        raise InterruptedError(stage)

    with pytest.raises(InterruptedError, match=r"preparing|scanning|grouping"):
        pm.enrich(DECOYS * 20, dna(np.random.default_rng(14), 3000), progress=stop)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"motifs": []}, "motifs: there are none"),
        ({"sequences": ["NNNN"]}, "sequences: every letter is ambiguous"),
        ({"control": ["NNNN"]}, "control: every letter is ambiguous"),
        ({"control": "genome"}, "control: .* needs a genome"),
        ({"signal": [1, 2], "control": "shuffles"}, "either a signal or a control"),
        ({"signal": [1]}, "signal: its length is 1"),
        ({"signal": [3, 3]}, "signal: every value is 3"),
        ({"signal": [1, 2], "sequences": ["ACGTTGCATTGACA"] * 2}, "signal: it does not differ"),
        ({"sequences": ["MKWLEFFPQ"]}, "they are protein, but the motifs are"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        pm.enrich(**{"motifs": DECOYS, "sequences": ["ACGTTGCA", "GGCATTAC"]} | arguments)


@pytest.fixture(scope="module")
def jaspar(shared_data):
    return pm.read_motifs(shared_data / "motifs" / "JASPAR2024_CORE_vertebrates.meme")


def families_by_name(table):
    return {
        table.motifs[m].name: f for m, f in zip(table.motif[::-1], table.family[::-1], strict=True)
    }


def test_the_copies_of_ap1_are_one_family_in_real_peaks(jaspar, shared_data):
    table = pm.enrich(jaspar, shared_data / "chip" / "JUN_RSAT.train.fa.gz")
    assert set(table.family[:30]) == {table.motif[0]} and table.central_fold[0] > 1.5
    assert families_by_name(table)["FOS::JUN"] == table.families[0]


def test_a_reporter_assay_ranks_its_known_activators_first(jaspar, shared_data):
    table = pm.enrich(jaspar, shared_data / "signals" / "retina_MPRA.tsv.gz", signal="score")
    family = families_by_name(table)
    assert {family["NEUROD1"], family["RORB"]} <= set(table.families[:5])


@pytest.mark.parametrize("name", ["CTCF_K562Broad", "SP1_K562Haib", "CEBPA_RSAT"])
def test_halves_of_real_peaks_differ_in_no_motif(jaspar, shared_data, name):
    texts = list(pm.Sequences(shared_data / "chip" / f"{name}.train.fa.gz"))
    random.Random(0).shuffle(texts)
    with warnings.catch_warnings(action="error"):
        assert pm.enrich(jaspar, texts[:1000], control=texts[1000:2000]).qvalue.min() > 0.05
