"""Discovery on planted motifs and on random sequences."""

import itertools
import re

import numpy as np
import pytest
from scipy.special import logsumexp

import parsimotif as pm
from planting import AMINO_ACIDS, likeliest, matches, matrix, plant, random_word, reverse_complement

WORD, OTHER, THIRD = "TTGACAGCTAGC", "CCGGATACGA", "ATCGTTCAAGGCTCTG"


def planted(seed, count, *shares, length=100, **options):
    motifs = [
        (matrix(word), share) for word, share in zip((WORD, OTHER, THIRD), shares, strict=False)
    ]
    return plant(np.random.default_rng(seed), count, length, *motifs, **options)


def assert_finds(found, *words):
    assert len(found) == len(words), found
    assert all(any(matches(motif, word) for motif in found) for word in words), found


@pytest.mark.parametrize("width", [6, 7, 9, 14, 21, 30])
@pytest.mark.parametrize("gc", [0.5, 0.35])
def test_a_planted_motif_comes_back_with_its_width(width, gc):
    rng = np.random.default_rng(width)
    word, background = random_word(rng, width), np.array([1 - gc, gc, gc, 1 - gc]) / 2
    data = plant(
        rng, 500, 100, (matrix(word, 0.96 if width < 8 else 0.88), 0.7), background=background
    )
    assert_finds(pm.discover(data.texts), word)


def test_three_planted_motifs_come_back_in_the_order_of_their_savings(simd_level):
    found = pm.discover(planted(0, 600, 0.6, 0.4, 0.5).texts)
    assert_finds(found, WORD, OTHER, THIRD)
    assert [m.bits_saved for m in found] == sorted((m.bits_saved for m in found), reverse=True)
    assert pm.discover(planted(0, 600, 0.6, 0.4, 0.5).texts, max_motifs=1)[0] == found[0]


def test_a_motif_in_two_percent_of_20000_sequences():
    assert_finds(pm.discover(planted(1, 20_000, 0.02).texts), WORD)


def test_a_spaced_pair_whose_halves_are_not_enriched():
    motif = np.vstack([matrix("CGG", 0.99), np.full((11, 4), 0.25), matrix("CCG", 0.99)])
    (found,) = pm.discover(plant(np.random.default_rng(2), 1000, 100, (motif, 0.25)).texts)
    assert re.fullmatch("CGG.{11}CCG", found.consensus)


def test_matrix_sites_share_and_positions():
    data = planted(3, 1000, 0.6, starts=lambda rng: rng.integers(55, 66))
    (motif,) = pm.discover(data.texts)
    way = 1 if likeliest(motif) == WORD else -1
    np.testing.assert_allclose(motif.probabilities[::way, ::way], matrix(WORD), atol=0.06)
    assert motif.share == pytest.approx(0.6, abs=0.03)
    called = {(site.sequence, site.start, way * site.strand) for site in motif.sites}
    assert len(called & data.sites[0]) > 0.93 * max(len(called), 600)
    assert np.all(motif.sites.end - motif.sites.start == 12)
    assert 0.9 < motif.sites.posterior.mean() <= motif.sites.posterior.max() <= 1
    assert np.median(motif.sites.offset) == pytest.approx(60 + 6 - 50, abs=1)


def test_bits_saved_is_what_a_literal_code_saves():
    """Sums the code over every choice of sites, for a few sequences of one strand."""
    word = "GACTTGCAGATTCC"
    texts = plant(np.random.default_rng(4), 6, 19, (matrix(word, 1), 1), flip=False).texts
    (motif,) = pm.discover(
        texts,
        site_model="oops",
        width=14,
        both_strands=False,
        background_order=0,
        mask_repeats=False,
    )
    codes = np.array([["ACGT".index(letter) for letter in text] for text in texts])
    letter_bits = -np.log2((np.bincount(codes.ravel()) + 0.5) / (codes.size + 2))
    starts = np.array(list(itertools.product(range(6), repeat=6)))
    sites = codes[np.arange(6)[:, None], starts[..., None] + np.arange(14)]
    free = pm.mdl.description_length(np.eye(4)[sites].sum(1))
    empty = letter_bits[sites].sum(1)
    columns = -np.log2(15 / 16 * 2**-free + 1 / 16 * 2**-empty).sum(1)
    savings = letter_bits[sites].sum((1, 2)) - columns - 6 * np.log2(6) - 1
    assert motif.bits_saved == pytest.approx(logsumexp(savings * np.log(2)) / np.log(2), abs=0.1)


@pytest.mark.parametrize("letters", ["ACGT", AMINO_ACIDS])
def test_random_sequences_give_nothing(letters):
    rng = np.random.default_rng(5)
    sizes = [(1, 2000), (2, 30), (5, 60), (12, 100), (40, 25), (60, 80), (400, 60), (300, 8)] * 5
    reports = sum(bool(pm.discover(plant(rng, *size, letters=letters).texts)) for size in sizes)
    assert reports <= 1


def test_a_mixture_of_compositions_is_no_motif():
    rng = np.random.default_rng(6)
    shares = rng.dirichlet([4] * 4, 1500)
    assert not pm.discover(["".join(rng.choice(list("ACGT"), 100, p=each)) for each in shares])


@pytest.mark.parametrize("seed", range(4))
def test_few_sequences(seed):
    rng = np.random.default_rng(seed)
    word = random_word(rng, 16)
    assert_finds(pm.discover(plant(rng, 15, 200, (matrix(word, 0.87), 1)).texts), word)


@pytest.mark.parametrize(("count", "share"), [(20, 1), (300, 0.3)])
def test_two_protein_motifs_are_not_blended(count, share):
    words = ["EWRHPGMIK", "LCDVNYAFT"]
    motifs = [(matrix(word, 0.8, AMINO_ACIDS), share) for word in words]
    data = plant(np.random.default_rng(7), count, 150, *motifs, letters=AMINO_ACIDS)
    found = pm.discover(data.texts)
    assert_finds(found, *words)
    assert found[0].alphabet == "protein"
    assert set(found[0].sites.strand) == {1}


def test_protein_motifs_are_smoothed_by_substitution():
    data = plant(
        np.random.default_rng(8),
        8,
        80,
        (matrix("WIHCKYMPEG", 1, AMINO_ACIDS), 1),
        letters=AMINO_ACIDS,
    )
    motif = pm.discover(data.texts)[0]
    column = dict(
        zip(AMINO_ACIDS, motif.probabilities[likeliest(motif).index("WIH") + 1], strict=True)
    )
    assert column["I"] > column["V"] > 5 * column["D"] > 0


def test_rna_has_one_strand_and_keeps_u():
    texts = [text.replace("T", "U") for text in planted(9, 300, 0.8).texts]
    assert_finds(
        pm.discover(texts), WORD.replace("T", "U"), reverse_complement(WORD).replace("T", "U")
    )


def test_any_alphabet(tmp_path):
    data = plant(
        np.random.default_rng(10), 100, 60, (matrix("MACGMGTM", 0.95, "ACGTM"), 1), letters="ACGTM"
    )
    found = pm.discover(data.texts, alphabet="ACGTM")
    assert_finds(found, "MACGMGTM")
    found.save(tmp_path)
    assert str(found[0]) in (tmp_path / "motifs.txt").read_text()


def test_any_number_of_sites():
    data = plant(np.random.default_rng(11), 4, 6000, *[(matrix(WORD, 0.95), 1)] * 25)
    (motif,) = pm.discover(data.texts, site_model="anr")
    assert matches(motif, WORD, 0)
    true = {site[:2] for sites in data.sites for site in sites}
    assert len(true & {site[:2] for site in motif.sites}) > 0.85 * max(100, len(motif.sites))
    assert motif.share == 1


def test_sites_in_a_sequence_that_is_searched_in_pieces():
    rng = np.random.default_rng(32)
    starts = list(range(495, 70_000, 500))
    letters = np.array(list(random_word(rng, 70_200)))
    letters[np.add.outer(starts, range(12))] = list(WORD)
    (motif,) = pm.discover(["ACGT", "".join(letters)], site_model="anr")
    assert matches(motif, WORD, 0)
    assert [site[:2] for site in motif.sites] == [(1, start) for start in starts]


def test_a_second_site_in_a_sequence_does_not_bring_the_motif_back():
    data = plant(np.random.default_rng(12), 300, 150, *[(matrix(WORD), 0.8)] * 3)
    assert_finds(pm.discover(data.texts), WORD)


def test_exactly_one_site():
    (motif,) = pm.discover(planted(13, 60, 0.9).texts, site_model="oops")
    assert motif.sites.sequence.tolist() == list(range(60))


@pytest.mark.parametrize(
    ("limits", "widths"),
    [
        ({"width": 8}, [8]),
        ({"width": 40}, [40]),
        ({"max_width": 5}, [5]),
        ({"min_width": 15}, [15, 16]),
    ],
)
def test_width_limits(limits, widths):
    motif = pm.discover(planted(14, 300, 0.9).texts, **limits)[0]
    assert motif.width in widths
    assert any(
        word[4:8] in likeliest(motif) or likeliest(motif) in word
        for word in (WORD, reverse_complement(WORD))
    )


@pytest.mark.parametrize("word", ["TTGACCGGTCAA", "TGTGAACTTCACA"])
def test_palindromes(word):
    data = plant(np.random.default_rng(15), 80, 100, (matrix(word, 0.85), 0.9))
    (motif,) = pm.discover(data.texts, palindromes=True)
    np.testing.assert_allclose(
        motif.probabilities, motif.reverse_complement().probabilities, atol=1e-6
    )
    assert matches(motif, word)


@pytest.mark.parametrize("start", [OTHER[2:8], matrix(OTHER[1:], 0.6), pm.Motif(matrix(OTHER, 1))])
def test_a_starting_motif_comes_first_and_keeps_its_strand(start):
    found = pm.discover(planted(16, 400, 0.9, 0.4).texts, start=start)
    assert likeliest(found[0]) == OTHER
    assert_finds(found, OTHER, WORD)


def test_lower_case_is_masked_only_on_request():
    data = planted(17, 300, 0.8, 0.5)
    texts = list(data.texts)
    for row, start, _ in data.sites[0]:
        texts[row] = (
            texts[row][:start] + texts[row][start : start + 12].lower() + texts[row][start + 12 :]
        )
    assert pm.discover(texts).motifs == pm.discover(data.texts).motifs
    masked = pm.discover(texts, mask_lower_case=True)
    assert_finds(masked, OTHER)
    assert masked.skipped_letters == 240 * 12


@pytest.mark.parametrize("site_model", ["zoops", "oops", "anr"])
def test_what_the_control_shares_is_not_reported(site_model):
    texts, control = planted(18, 500, 0.8, 0.6).texts, planted(19, 700, 0.8).texts
    assert_finds(pm.discover(texts, control=control, site_model=site_model), OTHER)


def test_a_control_that_has_more_or_as_much_leaves_nothing():
    texts = planted(20, 400, 0.5).texts
    assert not pm.discover(texts, control=texts)
    assert not pm.discover(texts, control=planted(21, 400, 0.9).texts)
    assert_finds(pm.discover(texts, control=planted(22, 400, 0.15).texts), WORD)


@pytest.mark.parametrize("order", [0, 1, 3, 5])
def test_a_given_background_order(order):
    found = pm.discover(planted(23, 1500, 0.1).texts, background_order=order)
    assert found.background_order == order
    assert_finds(found, WORD)


def test_duplicates_count_once_but_get_their_sites():
    texts = planted(24, 200, 0.5).texts
    copies = [texts[0], reverse_complement(texts[1]), texts[2][10:] + "ACGTTGCAAC"] * 40
    found = pm.discover(texts + copies + texts)
    assert_finds(found, WORD)
    assert found[0].bits_saved == pytest.approx(pm.discover(texts)[0].bits_saved, rel=0.1)
    assert found[0].sites.sequence.max() > 320
    assert found.repeated_letters > 0.95 * 320 * 100
    assert len(pm.discover(texts + copies, mask_repeats=False)) > 1


@pytest.mark.parametrize("identity", [0.95, 0.85])
def test_an_interspersed_repeat_is_marked_and_comes_after_the_motif(identity):
    rng = np.random.default_rng(25)
    element = matrix(random_word(rng, 300), identity)
    pieces = [
        plant(rng, 1, 100, (element[start : start + 100], 1)).texts[0]
        for start in rng.integers(0, 200, 250)
    ]
    first, *others = pm.discover(planted(26, 1000, 0.2).texts + pieces)
    assert matches(first, WORD) and first.repeat is None
    assert {motif.repeat for motif in others} == {"wide"}


def test_motifs_at_fixed_places_are_no_repeat():
    spacer = np.full((20, 4), 0.25)
    both = np.vstack([matrix(WORD), spacer, matrix(THIRD)])
    data = plant(np.random.default_rng(33), 400, 100, (both, 1), flip=False, starts=lambda _: 20)
    assert_finds(pm.discover(data.texts), WORD, THIRD)


def test_a_common_motif_leads_a_rare_long_one():
    long = random_word(np.random.default_rng(27), 26)
    data = plant(
        np.random.default_rng(28),
        3000,
        100,
        (matrix(long, 0.95), 0.06),
        (matrix("GATAAGC", 0.97), 0.35),
    )
    first, second = pm.discover(data.texts)
    assert matches(first, "GATAAGC") and first.bits_saved > second.bits_saved
    assert matches(pm.discover(data.texts, discriminative=False)[0], long)


@pytest.mark.parametrize(("count", "letters"), [(10, "ACGT"), (600, "ACGT"), (6, AMINO_ACIDS)])
def test_min_motifs_returns_what_saves_nothing_marked_so(count, letters):
    texts = plant(np.random.default_rng(29), count, 100, letters=letters).texts
    found = pm.discover(texts, min_motifs=2)
    assert [(motif.significant, motif.bits_saved < 0) for motif in found] == [(False, True)] * 2
    assert "may be chance" in repr(found)


def test_ambiguous_letters_and_short_records_are_skipped_and_counted():
    texts = [text[:50] + "NNRN" + text[50:] for text in planted(30, 200, 0.9).texts]
    found = pm.discover([*texts, "", "ACG", "N" * 30])
    assert_finds(found, WORD)
    assert (found.skipped_letters, found.skipped_sequences) == (830, 3)
    assert not any(site.start < 54 and site.end > 50 for site in found[0].sites)


@pytest.mark.parametrize("count", [20, 2500])
def test_threads_do_not_change_the_result(count):
    texts = planted(31, count, 0.9, 0.6).texts
    one, three = (pm.discover(texts, threads=threads) for threads in (1, 3))
    assert one.motifs == three.motifs != []
    assert [(m.bits_saved, list(m.sites)) for m in one] == [
        (m.bits_saved, list(m.sites)) for m in three
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_motifs": 0}, "max_motifs"),
        ({"max_motifs": 1, "min_motifs": 2}, "max_motifs: must be at least 2"),
        ({"site_model": "many"}, "site_model"),
        ({"width": 8, "max_width": 9}, "width"),
        ({"min_width": 9, "max_width": 8}, "width"),
        ({"width": 5000}, "width .* limit"),
        ({"background_order": 40}, "background_order .* limit"),
        ({"control": ["MKVLEEF"]}, "control: .* protein"),
        ({"control": []}, "control: there are no letters"),
        ({"start": pm.Motif(np.full((6, 20), 0.05), "protein")}, "start: it is protein"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        pm.discover(["ACGTACGTTGCA"], **arguments)
