import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm


def word(letters, alphabet=None):
    return pm.Motif.from_sites([letters], alphabet, name=letters)


def random_motif(rng, width, alphabet="dna"):
    letters = {"dna": 4, "rna": 4, "protein": 20}.get(alphabet, len(alphabet))
    return pm.Motif(rng.dirichlet([0.2] * letters, width), alphabet)


def cosine(query, known, offset, strand):
    """Lays both matrices on one uniform canvas."""
    margin, letters = known.probabilities.shape
    canvas = np.zeros((2, len(query) + 2 * margin, letters))
    canvas[0, margin : margin + len(query)] = query.probabilities - 1 / letters
    placed = known.probabilities[::strand, ::strand] - 1 / letters
    canvas[1, margin + offset : 2 * margin + offset] = placed
    return np.corrcoef(canvas.reshape(2, -1))[0, 1]


@given(st.integers(0, 999), st.integers(1, 9), st.sampled_from(["dna", "rna", "XYZ"]))
def test_against_every_placement(seed, width, alphabet):
    rng = np.random.default_rng(seed)
    query = random_motif(rng, width, alphabet)
    known = [random_motif(rng, other, alphabet) for other in (1, 4, 11)]
    strands = (1, -1) if alphabet == "dna" else (1,)
    best = [
        max(cosine(query, k, at, strand) for at in range(1 - len(k), width) for strand in strands)
        for k in known
    ]
    matches = pm.match_motifs(query, known)
    expected = sorted((value for value in best if value > 0), reverse=True)
    assert [match.similarity for match in matches] == pytest.approx(expected)
    for match in matches:
        assert match.motif is known[match.index]
        placed = cosine(query, match.motif, match.offset, match.strand)
        assert match.similarity == pytest.approx(placed)


@pytest.mark.parametrize(
    ("query", "offset", "strand"),
    [("GGATTACA", 0, 1), ("NNGGATTACAN", 2, 1), ("ATTACA", -2, 1), ("TAATCCN", -2, -1)],
)
def test_offsets_and_strands(query, offset, strand):
    best = pm.match_motifs(word(query), [word("CACGTG"), word("GGATTACA")])[0]
    assert (best.index, best.offset, best.strand) == (1, offset, strand)


def test_a_perfect_tiny_overlap_loses_to_a_good_long_one():
    matches = pm.match_motifs(word("TTGACTCA"), [word("TCAGGGGG"), word("TCA"), word("TTGAGTCA")])
    assert [match.index for match in matches] == [2, 1, 0]


def test_flat_flanks_change_nothing_and_match_nothing():
    plain, padded = (pm.match_motifs(word(w), word("NGATAAG"))[0] for w in ("GATTA", "NNNGATTANN"))
    assert padded.similarity == pytest.approx(plain.similarity)
    assert pm.match_motifs(word("NNNN"), [word("NNNN"), word("ACGT")]) == []


def test_ties_go_to_the_plus_strand_and_the_first_motif():
    matches = pm.match_motifs(word("CACGTG"), [word("CACGTG")] * 5, count=4)
    assert [(m.index, m.strand, m.offset) for m in matches] == [(i, 1, 0) for i in range(4)]


def test_rna_has_one_strand():
    matches = pm.match_motifs(word("UGUAAAUA"), [word("TATTTACA"), word("TGTAAATC")])
    assert [(match.index, match.strand) for match in matches] == [(1, 1), (0, 1)]


def test_protein():
    known = [word("ACGT"), word("HRDLKPEN"), word("NEPKLDRH"), word("DFGLA")]
    best = pm.match_motifs(word("DLKPEN"), known)[0]
    assert (best.index, best.offset, best.strand, best.label) == (1, -2, 1, "HRDLKPEN")
    assert pickle.loads(pickle.dumps(best)) == best


def test_arguments():
    assert pm.match_motifs(word("ACGT"), []) == []
    with pytest.raises(ValueError, match="known: these are motifs of DNA"):
        pm.match_motifs(word("DLKPEN"), [word("ACGT")])
    with pytest.raises(ValueError, match="motif: must be one motif"):
        pm.match_motifs([word("ACGT")] * 2, [word("ACGT")])
    with pytest.raises(ValueError, match="count"):
        pm.match_motifs(word("ACGT"), [word("ACGT")], count=-1)


def test_resampled_jaspar_motifs_find_their_source(shared_data):
    known = pm.read_motifs(shared_data / "motifs" / "JASPAR2024_CORE_vertebrates.meme")
    rng, found = np.random.default_rng(0), []
    for index in range(0, len(known), 10):
        rows = np.vstack([np.full((3, 4), 0.25), known[index].probabilities])
        query = pm.Motif.from_counts(rng.multinomial(100, rows)).reverse_complement()
        found.append(index in [match.index for match in pm.match_motifs(query, known)])
    assert np.mean(found) > 0.95


def simulated_pvalue(rng, query, known, match, draws=40_000):
    """Draws the unrelated motifs that the p-value speaks of, and tries every offset of each."""

    def unit(motif):
        rows = motif.probabilities - 0.25
        return rows / np.linalg.norm(rows)

    def drawn_from(motifs):
        pool = np.vstack([unit(motif)[::s, ::s] for motif in motifs for s in (1, -1)])
        squares = (pool**2).sum(1)
        pool = pool / np.sqrt(squares)[:, None]
        return rng.choice(pool, (draws, width), p=squares / squares.sum())

    width, is_own = match.motif.width, rng.random((draws, match.motif.width, 1)) < 0.5
    unrelated = np.where(is_own, drawn_from([match.motif]), drawn_from(known))
    unrelated *= np.linalg.norm(unit(match.motif), axis=1)[:, None]
    padded = np.pad(unit(query), ((width - 1, width - 1), (0, 0)))
    placed = np.lib.stride_tricks.sliding_window_view(padded, (width, 4)).reshape(-1, width * 4)
    cosines = unrelated.reshape(draws, -1) @ np.vstack([placed, placed[:, ::-1]]).T
    return np.mean(cosines.max(1) >= match.similarity)


@pytest.mark.parametrize("seed", range(4))
def test_pvalues_against_simulated_motifs(seed):
    rng = np.random.default_rng(seed)
    query, *known = (random_motif(rng, width) for width in rng.integers(6, 13, 60))
    matches = pm.match_motifs(query, known, count=30)
    for match in matches[1], matches[8], matches[-1]:
        assert 0.8 < match.pvalue / simulated_pvalue(rng, query, known, match) < 1.6
        assert match.evalue == pytest.approx(match.pvalue * len(known))


def test_the_pvalue_of_an_exact_word_is_its_chance():
    # Each strand of an unrelated word has one offset at which it can equal the query.
    exact = pm.match_motifs(word("ACGGTCAT"), [word("ACGGTCAT"), word("AACC")])[0]
    assert exact.pvalue == pytest.approx(2 * 0.25**8, rel=0.01)


@given(st.integers(0, 999), st.sampled_from(["dna", "rna", "protein"]), st.integers(0, 5))
def test_the_order_by_significance_misses_none(seed, alphabet, count):
    rng = np.random.default_rng(seed)
    query, *known = (random_motif(rng, width, alphabet) for width in rng.integers(1, 12, 12))
    known += [pm.Motif(query.probabilities[cut:], alphabet) for cut in range(len(query))[::-2]]
    every = pm.match_motifs(query, known, count=99)
    every.sort(key=lambda match: 0 if match.significant else match.pvalue)
    best = pm.match_motifs(query, known, count=count, order="significance")
    assert [(m.index, m.pvalue) for m in best] == [(m.index, m.pvalue) for m in every[:count]]
    assert all(0 < match.pvalue <= 1 for match in every)


def test_a_piece_of_a_long_motif_is_named_by_its_pvalue():
    known = [word("GGACAGC"), word("TTCAGCACCATGGACAGCGCC"), *[word("TATA")] * 500]
    assert pm.match_motifs(word("ATGGACAGCG"), known)[0].index == 0
    assert pm.match_motifs(word("ATGGACAGCG"), known, order="significance")[0].index == 1


def test_a_family_is_all_that_are_like_its_best_match():
    known = [word(w) for w in ("AGATAA", "CACGTG", "AGATAAG", "CTTATCTG", "GCACGTG", "DLKPEN")]
    matches = pm.match_motifs(word("AGATAAG"), known, count=5)
    assert [match.family for match in matches[:3]] == [(2, 3, 0)] * 3
    assert [set(match.family) for match in matches[3:]] == [{1, 4}] * 2


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("BNC2 FOS::JUN FOSL1::JUND FOSB::JUNB Jun BATF BATF3", "JUN/FOS/BATF"),
        ("Gata3 GATA1 GATA1::TAL1", "GATA/TAL1"),
        ("E2F1 E2F6 SP1 SP2 SP9", "SP/E2F"),
        ("FOXA1_HUMAN.H11MO.0.A Foxo1(Forkhead)/RAW-ChIP-Seq/Homer (Foxj2)_(Mus)", "FOX"),
        ("Nkx2-5 NKX2-8", "NKX"),
        ("12 13 é1 è2", "12/é1/è2"),
        (":: ?", ""),
    ],
)
def test_a_family_is_named_by_its_members(names, expected):
    known = [pm.Motif.from_sites(["TGACTCA"], name=name) for name in names.split()]
    assert pm.match_motifs(word("TGACTCA"), known)[0].family_name == expected


def test_jaspar_names_ap1_and_few_shuffled_motifs(shared_data):
    known = pm.read_motifs(shared_data / "motifs" / "JASPAR2024_CORE_vertebrates.meme")
    bnc2 = next(motif for motif in known if motif.name == "BNC2")
    assert {"FOS", "JUN"} <= set(pm.match_motifs(bnc2, known)[0].family_name.split("/"))
    rng, others = np.random.default_rng(0), known[1::2]
    queries = [pm.Motif(rng.permutation(motif.probabilities)) for motif in known[::8]]
    best = [pm.match_motifs(query, others, order="significance")[0] for query in queries]
    assert np.mean([match.evalue < 0.05 for match in best]) < 0.1


def test_half_a_protein_motif_is_always_significant():
    """Rare matches make these sums lumpy and skewed, which is hard on the saddlepoint's solver."""
    rng = np.random.default_rng(0)
    for sharpness in np.repeat([0.005, 0.05, 0.3], 200):
        query, *known = rng.dirichlet([sharpness] * 20, (5, 14))
        known[0][:7] = query[:7]
        query, *known = (pm.Motif(rows, "protein") for rows in (query, *known))
        assert pm.match_motifs(query, known, count=1)[0].pvalue < 0.2
