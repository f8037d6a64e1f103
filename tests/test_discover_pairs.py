"""Pairs of motifs at a preferred distance."""

import pickle

import numpy as np
import pytest

import parsimotif as pm
from planting import likeliest, random_word, reverse_complement


def with_words(rng, placed, count=600):
    """Random DNA. `placed()` gives some words and their starts, and each is on either strand."""
    texts = []
    for row in rng.choice(list("ACGT"), (count, 100)):
        for word, start in placed():
            word = reverse_complement(word) if rng.random() < 0.5 else word
            kept = rng.random(len(word)) > 0.08
            row[start : start + len(word)][kept] = np.array(list(word))[kept]
        texts.append("".join(row))
    return texts


def planted_pair(seed, gaps, second_width=6, share=0.6):
    rng = np.random.default_rng([11, seed])
    first, second = random_word(rng, 9), random_word(rng, second_width)

    def placed():
        partner = random_word(rng, rng.choice(gaps)) + second if rng.random() < share else ""
        return [(first + partner, rng.integers(101 - len(first + partner)))] * (rng.random() < 0.7)

    return first, second, pm.discover(with_words(rng, placed))


@pytest.mark.parametrize("spread", range(1, 6))
def test_a_planted_pair_comes_back_once_with_its_gaps(spread):
    gaps = list(range(3 * spread, 4 * spread))
    first, second, found = planted_pair(spread, gaps)
    (pair,) = found.pairs
    spelled = likeliest(pair.first), likeliest(pair.second)
    assert spelled in [(first, second), (reverse_complement(second), reverse_complement(first))]
    assert pair.gaps.tolist() == gaps and pair.bits_saved > 50
    assert pair.probabilities == pytest.approx(1 / spread, abs=0.1)


def test_a_partner_may_be_too_weak_to_be_found_alone():
    _, second, found = planted_pair(9, [22, 23, 24], second_width=4, share=0.5)
    partner = min(found.pairs[0].first, found.pairs[0].second, key=lambda motif: motif.width)
    assert likeliest(partner) in (second, reverse_complement(second))
    assert len(found) == 1


@pytest.mark.parametrize("deviation", [5, 10, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_motifs_that_lie_independently_are_no_pair(deviation, seed):
    rng = np.random.default_rng([12, seed])
    words = [random_word(rng, 9), random_word(rng, 8)]

    def placed():
        return [(w, int(rng.normal(45, deviation)) % 91) for w in words if rng.random() < 0.7]

    found = pm.discover(with_words(rng, placed))
    assert len(found) >= 2 and found.pairs == []


def test_pairs_are_printed_drawn_saved_and_pickled(tmp_path):
    *_, found = planted_pair(0, [7, 8])
    (pair,) = found.pairs
    assert f"pair1  {pair.first.consensus}, a gap of" in repr(found) and "(7 to 8)" in repr(pair)
    assert pickle.loads(pickle.dumps(found)) == found
    found.save(tmp_path)
    rows = [line.split("\t") for line in (tmp_path / "pairs.tsv").read_text().splitlines()]
    assert [row[3] for row in rows] == ["gap", "7", "8"] and rows[1][1] == pair.first.consensus
    assert [m.id for m in pm.read_motifs(tmp_path / "pairs.meme")] == [
        "pair1_first",
        "pair1_second",
    ]
    top, _, section = (tmp_path / "report.html").read_text().partition('id="pair-1"')
    assert " and 1 pair</h1>" in top
    assert section.partition("</section>")[0].count("<svg") == 2 and 'class="gaps"' in section
    pm.discover(["ACGTACGTAA", "CCGTAGGTAT"]).save(tmp_path)
    assert not list(tmp_path.glob("pairs.*"))


def test_real_pairs(shared_data):
    boxes = pm.discover(shared_data / "regions/Bsubtilis.fa.gz").pairs[0]
    assert likeliest(boxes.first)[:4] == "TTGA" and likeliest(boxes.second)[:6] == "TATAAT"
    assert boxes.first.width == 6 and boxes.gaps[boxes.probabilities.argmax()] == 17
    gata = pm.discover(shared_data / "chip/GATA2_K562Sydh.train.fa.gz", max_motifs=1).pairs[0]
    assert (likeliest(gata.first), likeliest(gata.second)[:6]) == ("CTG", "AGATAA")
    assert gata.gaps[gata.probabilities.argmax()] == 8
