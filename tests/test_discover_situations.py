"""Discovery on simulations of each kind of assay, with default settings."""

import re

import numpy as np
import pytest

import parsimotif as pm
from planting import AMINO_ACIDS, likeliest, matches, matrix, plant, random_word, reverse_complement

WORD, OTHER = "TTGACAGCTAGC", "CCGGATACGA"


@pytest.fixture(params=range(2))
def rng(request):
    return np.random.default_rng([7, request.param])


def gc(share):
    return np.array([1 - share, share, share, 1 - share]) / 2


def texts(rng, count, length, *words, conserved=0.95, **options):
    """Sequences with some (word, share)."""
    letters = options.get("letters", "ACGT")
    motifs = [(matrix(word, conserved, letters), share) for word, share in words]
    return plant(rng, count, length, *motifs, **options).texts


def only(found, word):
    assert len(found) == 1 and matches(found[0], word), found
    return found[0]


@pytest.mark.parametrize("conserved", [0.9, 1])
def test_an_element_wider_than_the_widest_motif_is_reported_once_and_marked(rng, conserved):
    element = random_word(rng, 55)
    (motif,) = pm.discover(texts(rng, 120, 150, (element, 0.5), conserved=conserved, flip=False))
    assert likeliest(motif) in f"{element} {reverse_complement(element)}" and motif.repeat == "wide"


def test_a_microsatellite_is_marked(rng):
    found = pm.discover(texts(rng, 600, 100, (WORD, 0.5), ("CA" * 9, 0.1), conserved=0.98))
    assert [motif.repeat for motif in found] == [None, "tandem"]
    assert "(tandem repeat)" in repr(found) and "tandem repeat" in found.report()


@pytest.mark.parametrize("with_control", [False, True])
def test_constant_ends_are_named_and_not_searched(rng, with_control):
    left, right = random_word(rng, 5), random_word(rng, 18)
    reads, control = (
        [left + text + right for text in texts(rng, 1500, 20, (OTHER, share))] for share in (0.4, 0)
    )
    found = pm.discover(reads, control=control if with_control else None)
    assert only(found, OTHER).sites.start.min() >= 4
    assert found.constant_ends == (left, right)


@pytest.mark.parametrize("with_control", [False, True])
def test_a_run_of_one_letter_is_a_motif_and_its_surroundings_are_not(rng, with_control):
    rich = {"background": [0.27, 0.17, 0.18, 0.38], "flip": False}
    control = texts(rng, 1500, 100) if with_control else None
    runs = texts(rng, 1500, 100, ("T" * 7, 0.5), **rich)
    assert "UUUUU" in likeliest(pm.discover(runs, control=control, alphabet="rna")[0])
    assert not pm.discover(texts(rng, 1500, 100, **rich), control=control, alphabet="rna")


def test_two_words_that_share_most_letters_are_two_motifs(rng):
    words = ["GATCCGTTAGCACT", "GTTCAGTCAGGAAG"]
    parts = [texts(rng, 120, 100, (word, 1), conserved=0.98) for word in words]
    found = pm.discover([*parts[0], *parts[1], *texts(rng, 150, 100)])
    assert len(found) == 2 and all(any(matches(m, word, 0) for m in found) for word in words), found


@pytest.mark.parametrize(("count", "pieces"), [(1, 300), (3, 12)])
def test_long_sequences_get_any_number_of_sites(rng, count, pieces):
    long = ["".join(texts(rng, pieces, 150, (WORD, 1))) for _ in range(count)]
    motif = only(pm.discover(long), WORD)
    assert motif.site_model == "anr"
    assert len(motif.sites) == pytest.approx(count * pieces, rel=0.15)


def test_description_length_chooses_the_strands_and_the_site_model(rng):
    both = only(pm.discover(texts(rng, 300, 80, (WORD, 0.5))), WORD)
    one = only(pm.discover(texts(rng, 60, 80, (WORD, 1), flip=False)), WORD)
    assert (both.both_strands, both.site_model) == (True, "zoops")
    assert (one.both_strands, one.site_model, likeliest(one)) == (False, "oops", WORD)
    assert set(one.sites.strand) == {1}


def test_a_motif_narrower_than_six(rng):
    rna = texts(rng, 1500, 40, ("GCATG", 0.5), conserved=0.99, flip=False)
    assert [motif.consensus for motif in pm.discover(rna, alphabet="rna")] == ["GCAUG"]


def test_a_spread_of_gc_is_no_motif(rng):
    shares = rng.normal(0.5, 0.12, 3000).clip(0.15, 0.85)
    assert not pm.discover(["".join(rng.choice(list("ACGT"), 200, p=gc(x))) for x in shares])


def test_amplified_reads_are_no_motif(rng):
    exact = [text for text in texts(rng, 300, 18) for _ in range(min(200, rng.zipf(1.8)))]
    near = [
        texts(rng, 6, 30, (read, 1), conserved=0.96, flip=False) for read in texts(rng, 200, 30)
    ]
    assert not pm.discover(exact)
    assert not pm.discover([read for family in near for read in family])


@pytest.mark.parametrize(("length", "shifts"), [(14, 0), (20, 0), (30, 6)])
def test_abundant_reads_with_errors_and_shifts_are_no_motif(rng, length, shifts):
    families = [
        texts(rng, 200, length + shifts, (source, 1), conserved=0.985, flip=False)
        for source in texts(rng, 150, length + shifts)
    ]
    reads = [read[rng.integers(shifts + 1) :][:length] for family in families for read in family]
    found = pm.discover(reads)
    assert not found and found.repeated_letters > 0.95 * length * len(reads)


def test_short_aligned_sites_keep_their_frequencies(rng):
    word = random_word(rng, 12)
    found = only(
        pm.discover(
            texts(rng, 2000, 12, (word, 1), conserved=0.9, flip=False), discriminative=False
        ),
        word,
    )
    assert found.probabilities.max(axis=1).mean() == pytest.approx(0.9, abs=0.04)


def test_aligned_sites_are_a_motif_and_no_duplicates(rng):
    word = random_word(rng, 24)
    only(pm.discover(texts(rng, 80, 24, (word, 1), flip=False)), word)


def test_the_order_of_the_input_changes_nothing(rng):
    sequences, control = texts(rng, 800, 100, (WORD, 0.3), (OTHER, 0.2)), texts(rng, 500, 100)
    sequences += sequences[:50]
    order = rng.permutation(len(sequences))
    first = pm.discover(sequences, control=control)
    second = pm.discover([sequences[i] for i in order], control=control[::-1])
    assert first.motifs == second.motifs and len(first) == 2
    for one, other in zip(first, second, strict=True):
        assert one.bits_saved == other.bits_saved
        assert {site[:4] for site in one.sites} == {(order[s[0]], *s[1:4]) for s in other.sites}


def test_sites_off_the_centre_are_reported_as_often_as_central_ones(rng):
    central = plant(rng, 900, 200, (matrix(OTHER), 0.6), starts=lambda r: r.integers(90, 100))
    outer = plant(rng, 100, 200, (matrix(OTHER), 1), starts=lambda r: r.integers(0, 40))
    called = {site[:2] for site in only(pm.discover(central.texts + outer.texts), OTHER).sites}
    recall = [
        np.mean([(row + first, start) in called for row, start, _ in data.sites[0]])
        for first, data in ((0, central), (900, outer))
    ]
    assert recall[1] > recall[0] - 0.12 > 0.55


@pytest.mark.parametrize(
    "control", [(1, 300_000, 0.5), (3000, 35, 0.5), (20, 100, 0.5), (1500, 100, 0.35)]
)
def test_a_control_of_any_shape_does_no_harm(rng, control):
    count, length, share = control
    others = texts(rng, count, length, background=gc(share))
    motif = only(pm.discover(texts(rng, 1000, 100, (OTHER, 0.3)), control=others), OTHER)
    assert motif.share == pytest.approx(0.3, abs=0.05) and motif.control_share <= 0.1


def test_a_few_sequences_with_a_control(rng):
    only(pm.discover(texts(rng, 20, 100, (WORD, 1)), control=texts(rng, 20, 100)), WORD)


def test_what_differs_only_in_length_or_composition_is_no_motif(rng):
    halves = texts(rng, 6000, 100, (OTHER, 0.2))
    joined = [a + b for a, b in zip(halves[:2000], halves[2000:4000], strict=True)]
    assert not pm.discover(joined, control=halves[4000:])
    rich, poor = (texts(rng, 1500, 100, ("CTCTAAATT", 0.3), background=gc(x)) for x in (0.6, 0.45))
    found = pm.discover(rich, control=poor)
    assert not found and found.set_aside == 1


def test_a_weak_difference_behind_strong_shared_motifs(rng):
    shared = [(random_word(rng, 10), 0.5) for _ in range(5)]
    sequences, control = (
        texts(rng, 1500, 150, (WORD, 0.15), *shared),
        texts(rng, 1500, 150, *shared),
    )
    only(pm.discover(sequences, control=control), WORD)


def test_the_control_share_the_fold_and_the_evalue_are_everywhere(rng, tmp_path):
    sequences, control = texts(rng, 1000, 80, (WORD, 0.5)), texts(rng, 1000, 80, (WORD, 0.1))
    found = pm.discover(sequences, control=control)
    motif = only(found, WORD)
    assert (motif.share, motif.control_share) == pytest.approx((0.5, 0.1), abs=0.04)
    assert motif.fold == pytest.approx(motif.share / motif.control_share)
    assert motif.log10_evalue == pytest.approx(-motif.bits_saved * np.log10(2))
    assert repr(found).split()[6:9] == ["control", "fold", "evalue"]
    assert f"{motif.control_share:.1%}" in repr(found) and "of the control" in found.report()
    found.write(tmp_path / "found.meme")
    written = re.search(r"E= (\S+)", (tmp_path / "found.meme").read_text())[1]
    assert np.log10(float(written)) == pytest.approx(motif.log10_evalue, abs=0.05)
    assert pm.discover(sequences)[0].control_share is None


def test_a_motif_that_saves_nothing_has_an_evalue_above_one(rng):
    (motif,) = pm.discover(texts(rng, 30, 60), min_motifs=1)
    assert motif.log10_evalue > 0


def peptides(rng, count, pattern, share=1):
    """Peptides of 15 with a serine in the middle, a share of which have a pattern around it."""
    letters = rng.choice(list(AMINO_ACIDS), (count, 15))
    letters[:, 7] = "S"
    for place, letter in pattern.items():
        letters[: int(share * count), 7 + place] = letter
    return ["".join(row) for row in letters]


@pytest.mark.parametrize("with_control", [False, True])
def test_a_kinase_motif_has_x_within_and_no_empty_flanks(rng, with_control):
    control = peptides(rng, 2000, {}) if with_control else None
    found = pm.discover(peptides(rng, 400, {-3: "R", 2: "K"}, 0.9), control=control)
    assert [motif.consensus for motif in found] == ["RxxSxK"]


def test_the_background_is_the_composition_of_the_input(rng):
    family = texts(rng, 40, 120, (random_word(rng, 120, AMINO_ACIDS), 1), letters=AMINO_ACIDS)
    counts = np.array(["".join(family).count(letter) for letter in AMINO_ACIDS])
    np.testing.assert_allclose(pm.discover(family).background, counts / counts.sum(), atol=1e-3)
