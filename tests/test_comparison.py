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
