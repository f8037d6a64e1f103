"""`scan` and its relatives against brute force, and the cases that trip up other scanners."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm
from scan_oracle import (
    assert_same_hits,
    brute_force,
    composition,
    log_odds,
    random_motif,
    random_text,
    reverse_complement,
    window_scores,
)

UNIFORM = np.full(4, 0.25)
SKEWED = np.array([0.32, 0.18, 0.18, 0.32])
SITE = "TGACTCAGGA"
COLUMNS = ("motif", "sequence", "start", "end", "strand", "score", "pvalue", "qvalue")
COUNTS = ("letters", "ambiguous_letters", "tested_windows", "skipped_windows", "skipped_records")


@pytest.fixture(scope="module")
def site():
    return pm.Motif.from_sites([SITE] * 5, id="site", name="AP1-like")


@pytest.fixture(scope="module")
def job():
    """Motifs of many widths, and records that are empty, short, and several blocks long."""
    random = np.random.default_rng(0)
    motifs = [random_motif(random, width) for width in (1, 2, 5, 7, 8, 8, 9, 10)]
    lengths = [0, 3, 40_000, 9, 0, 0, *random.integers(120, size=60), 17_000]
    texts = [random_text(random, length, ambiguous=0.002) for length in lengths]
    return motifs, [*texts, "N" * 20_000 + "ACGTACGTAC"]


def assert_identical(a, b):
    for name in (*COLUMNS, *COUNTS, "sequence_names", "background", "thresholds"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), err_msg=name)


def test_dna_matches_brute_force(simd_level, job):
    motifs, texts = job
    hits = pm.scan(motifs[2:], texts, pvalue=0.004, background=SKEWED)
    assert len(hits) > 1000
    assert_same_hits(hits, brute_force(motifs[2:], texts, SKEWED, 2, 0.004))


@pytest.mark.parametrize("strands", [1, 2])
def test_defaults_match_brute_force(simd_level, job, strands):
    motifs, texts = job[0][3:], [*job[1], "AAAAC" * 4000]
    expected = brute_force(
        motifs, texts, UNIFORM, strands, None, null=composition(texts, "ACGT", strands)
    )
    assert_same_hits(pm.scan(motifs, texts, both_strands=strands == 2), expected)


def test_short_motifs_match_brute_force(job):
    assert_same_hits(pm.scan(*job, background=UNIFORM), brute_force(*job, UNIFORM, 2, None))


@pytest.mark.parametrize(
    ("alphabet", "shares", "widths"),
    [
        ("dna", [0.4, 0.1, 0.1, 0.4], (6, 10, 20, 80)),
        ("dna", [0.15, 0.35, 0.35, 0.15], (6, 10, 20, 80)),
        ("protein", [0.15] * 4 + [0.025] * 16, (4, 10, 40)),
    ],
)
def test_a_skewed_composition_alone_gives_no_small_qvalues(alphabet, shares, widths):
    random = np.random.default_rng(0)
    motifs = [
        pm.Motif(random.dirichlet(np.multiply(shares, len(shares) / 2), w), alphabet)
        for w in widths
    ]
    codes = random.choice(len(shares), (40, 10_000), p=shares)
    hits = pm.scan(motifs, pm.Sequences(codes, alphabet))
    given = pm.scan(motifs, pm.Sequences(codes, alphabet), background=hits.background)
    np.testing.assert_array_equal(hits.pvalue, given.pvalue)
    assert (given.qvalue < 0.2).sum() > 1000
    assert (hits.qvalue < 0.2).sum() < 10
    np.testing.assert_array_equal(
        hits.letter_counts,
        np.bincount(codes.ravel()) + np.bincount(codes.ravel())[::-1] * (alphabet == "dna"),
    )
    parts = [pm.scan(motifs, pm.Sequences(part, alphabet)) for part in (codes[:3], codes[3:])]
    np.testing.assert_array_equal(pm.Hits.concatenate(parts).qvalue, hits.qvalue)


@pytest.mark.parametrize(
    "alphabet", ["rna", "protein", "01", "abcd", "ABCDEFGHIJKLMNOPQRSTUVWXYZ01234"]
)
def test_other_alphabets_have_one_strand(simd_level, alphabet):
    random = np.random.default_rng(1)
    width = {"rna": 7, "01": 13, "abcd": 6}.get(alphabet, 3)
    motifs = [random_motif(random, width - shorter, alphabet) for shorter in (0, 1)]
    letters = motifs[0].letters
    texts = [random_text(random, length, letters, 0.01) for length in (18_000, 2, 50)]
    background = random.dirichlet([20] * len(letters))
    hits = pm.scan(motifs, texts, pvalue=0.01, background=background)
    assert len(hits) > 100
    assert_same_hits(hits, brute_force(motifs, texts, background, 1, 0.01))


@pytest.mark.filterwarnings("ignore:no word can reach")
@given(
    counts=st.lists(
        st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any), min_size=1, max_size=6
    ),
    texts=st.lists(st.text("ACGTacgtN", max_size=150), max_size=4),
    pvalue=st.sampled_from([None, 1.0, 0.25, 1 / 64, 1e-3, 1e-300]),
    pseudocounts=st.sampled_from([0, 0.1, 50]),
    background=st.sampled_from([UNIFORM, SKEWED]),
)
def test_ties_and_zeros_match_brute_force(counts, texts, pvalue, pseudocounts, background):
    motif = pm.Motif(counts / np.sum(counts, axis=1, keepdims=True))
    hits = pm.scan(motif, texts, pvalue=pvalue, pseudocounts=pseudocounts, background=background)
    assert_same_hits(hits, brute_force([motif], texts, background, 2, pvalue, pseudocounts))


def test_counts_of_what_was_tested_and_skipped(job):
    motifs, texts = job
    hits = pm.scan(motifs, texts)
    assert hits.letters == sum(map(len, texts))
    assert hits.ambiguous_letters == "".join(texts).count("N")
    for index, motif in enumerate(motifs):
        odds = log_odds(motif, UNIFORM)
        skipped = np.isnan(np.hstack([window_scores(odds, text, "ACGT", 2) for text in texts]))
        assert hits.skipped_windows[index] == skipped.sum()
        assert hits.tested_windows[index] == (~skipped).sum()
        assert hits.skipped_records[index] == sum(len(text) < motif.width for text in texts)


@pytest.mark.parametrize("alphabet", ["dna", "rna", "protein"])
def test_scores_and_best_scores(simd_level, alphabet):
    random = np.random.default_rng(2)
    motifs = [random_motif(random, width, alphabet) for width in [1, 4, 37, *[6] * 9]]
    letters, strands = motifs[0].letters, 1 + (alphabet == "dna")
    texts = [random_text(random, length, letters, 0.01) for length in (17_000, 0, 4, 6, 12, 90)]
    background = np.full(len(letters), 1 / len(letters))
    best = pm.best_scores(motifs, texts, background=background)
    assert best.shape == (len(texts), len(motifs))
    for motif, bests in zip(motifs, best.T, strict=True):
        found = pm.scores(motif, texts, background=background)
        for text, scores, highest in zip(texts, found, bests, strict=True):
            expected = window_scores(log_odds(motif, background), text, letters, strands)
            np.testing.assert_allclose(scores, expected, atol=1e-4)
            assert highest == np.nanmax(scores, initial=-np.inf)


def test_count_hits_counts_the_hits(job):
    hits, expected = pm.scan(*job), np.zeros((len(job[1]), len(job[0])), int)
    np.add.at(expected, (hits.sequence, hits.motif), 1)
    np.testing.assert_array_equal(pm.count_hits(*job), expected)


def test_threads_change_nothing(job):
    expected = pm.scan(*job, threads=1)
    with ThreadPoolExecutor(3) as callers:
        for hits in callers.map(lambda threads: pm.scan(*job, threads=threads), (2, 3, 7)):
            assert_identical(hits, expected)


def test_batches_concatenate_to_the_whole(job):
    random = np.random.default_rng(3)
    motifs = [*job[0], random_motif(random, 22), random_motif(random, 80)]
    records = [(f"record{index}", text) for index, text in enumerate(job[1])]
    batches = [dict(records[a:b]) for a, b in [(0, 2), (2, 3), (3, 3), (3, 9), (9, None)]]
    parts = [pickle.loads(pickle.dumps(pm.scan(motifs, batch))) for batch in batches]
    assert_identical(pm.Hits.concatenate(parts), pm.scan(motifs, dict(records)))


def test_different_scans_do_not_concatenate(site):
    with pytest.raises(ValueError, match="thresholds"):
        pm.Hits.concatenate([pm.scan(site, SITE), pm.scan(site, SITE, pvalue=0.01)])
    with pytest.raises(ValueError, match="parts"):
        pm.Hits.concatenate([])


@pytest.mark.parametrize("padding", [0, 1, 127, 128, 2**14 - 10, 2**14 - 5, 2**14])
def test_the_last_window_is_scanned(site, padding):
    hits = pm.scan(site, "C" * padding + SITE)
    assert (hits.start.tolist(), hits.end.tolist()) == ([padding], [padding + len(SITE)])


def test_no_window_spans_two_records(site):
    hits = pm.scan(site, [SITE[:5], SITE[5:], "", "CCCCCCC" + SITE[:5], SITE[5:] + "CCCCCCC"])
    assert (len(hits), hits.skipped_records.tolist(), hits.tested_windows.tolist()) == (
        0,
        [3],
        [12],
    )


def test_case_means_nothing_unless_masked(site):
    text = SITE.lower() + SITE
    assert pm.scan(site, text).start.tolist() == [0, 10]
    masked = pm.scan(site, text, mask_lower_case=True)
    assert (masked.start.tolist(), masked.ambiguous_letters) == ([10], 10)


@pytest.mark.parametrize("letter", "NRYSWKMBDHV-")
def test_windows_with_an_ambiguous_letter_are_skipped(site, letter):
    hits = pm.scan(site, [SITE[:-1] + letter, letter * 30], pvalue=1)
    assert (len(hits), hits.skipped_windows.tolist()) == (0, [44])


def test_a_reverse_hit_has_forward_coordinates(site):
    text = "CCC" + reverse_complement(SITE) + "C"
    hits = pm.scan(site, text)
    assert (hits.start[0], hits.end[0], hits.strand.tolist()) == (3, 13, [-1])
    assert len(pm.scan(site, text, both_strands=False)) == 0


def test_rna_on_either_side_means_one_strand(site):
    text = SITE + reverse_complement(SITE)
    assert pm.scan(site, text.replace("T", "U")).strand.tolist() == [1]
    assert pm.scan(pm.Motif(site.probabilities, "rna"), text).strand.tolist() == [1]


@pytest.mark.parametrize(
    ("name", "base", "expected"),
    [
        ("chr2:100-113", 0, (101, 111, 1)),
        ("chr2:101-113", 1, (101, 111, 1)),
        ("peak::chr2:100-113(-)", 0, (102, 112, -1)),
        ("chr2:1,001-1,013/rc", 1, (1002, 1012, -1)),
    ],
)
def test_header_coordinates_are_read_only_on_request(site, name, base, expected):
    record = {name: "C" + SITE + "CC"}
    assert pm.scan(site, record).start.tolist() == [1]
    hits = pm.scan(site, record, header_base=base)
    assert (hits.start[0], hits.end[0], hits.strand[0]) == expected
    assert hits.sequence_names == ["chr2"]
    with pytest.raises(ValueError, match=r"header_base: .* spans 1[24] letters, but it has 13"):
        pm.scan(site, record, header_base=1 - base)


def test_the_reverse_complement_mirrors_the_hits_under_any_background():
    random = np.random.default_rng(4)
    motifs, text = [random_motif(random, w) for w in (7, 12, 21, 90)], random_text(random, 9000)
    options = {"pvalue": 0.003, "background": [0.4, 0.3, 0.1, 0.2]}
    forward, reverse = (pm.scan(motifs, [t], **options) for t in (text, reverse_complement(text)))
    np.testing.assert_allclose(forward.background, [0.3, 0.2, 0.2, 0.3])
    mirrored = reverse[np.lexsort([reverse.strand, reverse.motif, -reverse.end])]
    assert len(forward) > 100
    np.testing.assert_array_equal(forward.start, len(text) - mirrored.end)
    np.testing.assert_array_equal(forward.strand, -mirrored.strand)
    for name in ("motif", "score", "pvalue", "qvalue"):
        np.testing.assert_array_equal(getattr(forward, name), getattr(mirrored, name))


def test_a_hit_does_not_depend_on_what_else_is_scanned(site):
    alone, among = pm.scan(site, [SITE]), pm.scan(site, [SITE, "AT" * 50_000])
    assert (alone.score[0], alone.pvalue[0]) == (among.score[0], among.pvalue[0])
    assert among.background.tolist() == [0.25] * 4


BACKGROUND_FILES = [
    "# order 0\nA 3.000e-01\nC 0.2\nG 0.2\nT 0.3\n# order 1\nAA 0.09\nAC 0.06\n",
    "Fly genome\r\n\r\nu\t0.3\r\ng\t0.2 # rounded\r\nc\t0.2\r\na\t0.3",
    "letter,frequency\nA,0.3\nC,0.2\nG,0.2\nT,0.3\n",
    "MEME version 4\nBackground letter frequencies\nA 0.3 C 0.2 G 0.2 T 0.3\nMOTIF x\n",
    ">one\nAAACC\n>two\nGGNNttt\n",
]


@pytest.mark.parametrize("content", BACKGROUND_FILES)
def test_backgrounds_from_files(site, tmp_path, content):
    (tmp_path / "background").write_text(content)
    hits = pm.scan(site, SITE, background=tmp_path / "background")
    np.testing.assert_allclose(hits.background, [0.3, 0.2, 0.2, 0.3])


@pytest.mark.parametrize(
    "background",
    [
        (0.3, 0.2, 0.2, 0.3),
        np.array([0.3, 9, 0.2, 9, 0.2, 9, 0.3])[::2],
        {"t": 0.3, "G": 0.2, "C": 0.2, "A": 0.3},
        "AAACCGGTTT",
        ["AAACC", "GGNTTT"],
        {"chr1": "AAACCGGTTT"},
        pm.Sequences("AAACCGGUUU"),
        np.array([[0, 0, 0, 1, 1], [2, 2, 3, 3, 3]]),
    ],
)
def test_backgrounds_from_objects(site, background):
    hits = pm.scan(site, SITE, background=background)
    np.testing.assert_allclose(hits.background, [0.3, 0.2, 0.2, 0.3])
    assert hits.pvalue[0] == pytest.approx(0.3**5 * 0.2**5)


def test_a_letter_that_the_background_sequences_lack_is_still_possible(site):
    np.testing.assert_allclose(pm.scan(site, SITE, background="AATT").background * 8, [3, 1, 1, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A 0.5\nC 0.5\n", "no frequency is given for G"),
        ("A 0.3\nC 0.2\nG x\n", 'line 3: expected a letter and its frequency, not "G x"'),
        ("A;0,3\nC;0,2\n", "line 1: expected a letter"),
        ("A 0.3\nA 0.3\n", "line 2: A has a frequency already"),
        ("A 0.1\nC 0.1\nD 0.1\n", "line 3: D is not a letter of DNA"),
        ("A 0.3\nC 0.3\nG 0.3\nT 0.3\n", "must sum to 1"),
    ],
)
def test_bad_background_files(site, tmp_path, content, message):
    (tmp_path / "background").write_text(content)
    with pytest.raises(pm.FormatError, match=message):
        pm.scan(site, SITE, background=tmp_path / "background")


def test_a_short_motif_reports_its_best_word_unless_the_threshold_is_given():
    motif = pm.Motif.from_sites(["GATAA"], id="short")
    hits = pm.scan(motif, "CCGATAACCGATAC")
    assert (hits.start.tolist(), hits.pvalue.tolist()) == ([2], [4.0**-5])
    assert (hits.thresholds.tolist(), hits.unreachable) == ([4.0**-5], {})
    with pytest.warns(UserWarning, match=r"p-value 1e-4 for short \(at best 9.77e-4\)"):
        hits = pm.scan(motif, "CCGATAACC", pvalue=1e-4)
    assert (len(hits), hits.unreachable) == (0, {0: 4.0**-5})
    with pytest.warns(UserWarning, match="short"):
        assert pm.count_hits(motif, "CCGATAACC", pvalue=1e-4).tolist() == [[0]]


def test_protein_is_scored_against_robinsons_frequencies():
    motif = pm.Motif.from_sites(["WCHM"], alphabet="protein")
    hits = pm.scan(motif, ["KWCHMMHCW", "GATTACA"])
    assert (hits.start.tolist(), hits.strand.tolist()) == ([1], [1])
    assert hits.pvalue[0] == pytest.approx(0.0133 * 0.01925 * 0.02199 * 0.02243, rel=1e-4)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("kept", [2, 0])
def test_tables(site, library, kept):
    pytest.importorskip(library)
    unnamed = pm.Motif(site.probabilities)
    hits = pm.scan([site, unnamed], iter(["ACGT", "C" + SITE]))[:kept]
    table = getattr(hits, f"to_{library}")()
    assert list(table.columns) == [*COLUMNS, "motif_id", "motif_name", "sequence_name"]
    assert list(table["motif_id"]) == ["site", "motif2"][:kept]
    assert list(table["motif_name"]) == ["AP1-like", "motif2"][:kept]
    assert list(table["sequence_name"]) == ["seq2"] * kept
    assert list(table["pvalue"]) == [4.0**-10] * kept


def test_hits_print_and_pickle_without_their_sequences(site):
    hits = pm.scan(site, ["C" * 1000] * 1500 + [SITE])
    pickled = pickle.dumps(hits)
    assert len(pickled) < 100_000
    assert_identical(pickle.loads(pickled), hits)
    assert repr(hits).splitlines()[2].split()[:5] == ["site", "seq1501", "0", "10", "+"]


def test_more_hits_than_memory_could_hold_are_refused(site):
    with pytest.raises(ValueError, match="expected number of hits"):
        pm.scan([site] * 2000, "A" * 1_000_000, pvalue=1)


def test_nothing_to_scan(site):
    assert len(pm.scan([], SITE)) == len(pm.scan(site, [])) == len(pm.scan(site, "")) == 0
    assert pm.count_hits([], SITE).shape == pm.best_scores([], SITE).shape == (1, 0)
    assert pm.scores(site, []) == []


def test_an_exception_from_progress_stops_the_scan(job):
    def stop(stage, done, total):
        raise InterruptedError(stage)

    with pytest.raises(InterruptedError, match="scanning"):
        pm.scan(*job, progress=stop)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("pvalue", value) for value in (0, -1, 1.5, np.nan, "0.1", [0.1])),
        *(("pseudocounts", value) for value in (-1, np.inf, np.nan, None)),
        *(("background", value) for value in ([0.5] * 2, [0.5] * 4, [0.5, 0, 0, 0.5], [], 0.25)),
        *(("background", value) for value in ([np.nan] * 4, {"A": 1}, "NNN", "MKLV", [None])),
        ("both_strands", "no"),
        ("header_base", 2),
        ("header_base", 0),
        ("threads", 0),
    ],
)
def test_bad_arguments_are_named(site, name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name}: "):
        pm.scan(site, SITE, **{name: value})


def test_alphabets_that_do_not_fit(site):
    protein = pm.Motif.from_sites(["WCHM"], alphabet="protein")
    with pytest.raises(ValueError, match=r"sequences: .*protein"):
        pm.scan(site, "MKLVFEQ")
    with pytest.raises(ValueError, match=r"sequences: .*nucleotide"):
        pm.scan(protein, SITE * 20)
    with pytest.raises(ValueError, match="motifs: item 1 is protein"):
        pm.scan([site, protein], SITE)
    with pytest.raises(ValueError, match="motif: must be one motif"):
        pm.scores([site, site], SITE)
