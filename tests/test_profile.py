"""Building profiles."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm
from alignments import STANDARD, fasta, generated

FAMILY = Path(__file__).parents[1] / "examples" / "data" / "family.sto"
ROBINSON = pm.build_profile(["MXW"]).probabilities[1]


def test_a_profile_has_a_row_for_each_residue_of_its_query():
    profile = pm.build_profile(FAMILY)
    assert profile.query == pm.read_alignments(FAMILY)[0].rows[0].replace(".", "")
    assert (profile.name, profile.query_name, profile.letters) == ("example", "member1", STANDARD)
    assert profile.scores.shape == profile.observed.shape == (len(profile), 20)
    assert profile.letters[profile.scores[profile.query.index("WP")].argmax()] == "W"
    assert not profile.scores.flags.writeable
    assert not profile.query_only
    assert repr(profile).startswith("<Profile 'example': 62 positions, MRLV")


def test_one_row_gives_blosum62_and_says_so():
    matrices = pytest.importorskip("Bio.Align.substitution_matrices")
    blosum62 = matrices.load("BLOSUM62")
    profile = pm.build_profile([STANDARD])
    expected = [[blosum62[a][b] for b in STANDARD] for a in STANDARD]
    assert np.abs(profile.scores - expected).max() <= 1
    np.testing.assert_array_equal(profile.observed, np.eye(20))
    assert profile.query_only
    assert "query alone" in repr(profile)
    assert profile.ungapped.lambda_ == pytest.approx(0.3176, abs=0.01)


@pytest.mark.parametrize("rule", ["psiblast", "mdl", 12.5])
def test_pseudocounts_are_mixed_in_as_stated(rule):
    profile, model = pm.build_profile(FAMILY, pseudocounts=rule), pm.PseudocountModel("BLOSUM62")
    n, m, f = profile.observations[:, None], profile.pseudocounts[:, None], profile.observed
    mixed = n * f + m * (f @ model.matrix.T) * ROBINSON / model.background
    np.testing.assert_allclose(profile.probabilities, mixed / mixed.sum(1)[:, None], atol=1e-7)
    assert (set(profile.pseudocounts) == {12.5}) == (rule == 12.5)


def test_mdl_scales_the_optimum_at_the_reference_depth_by_the_cube_root():
    profile, model = pm.build_profile(FAMILY, pseudocounts="mdl"), pm.PseudocountModel("BLOSUM62")
    n, f = profile.observations, profile.observed
    m = model.optimize(model.smooth(f, 5.5 / (n + 5.5)), 500).pseudocounts
    np.testing.assert_allclose(profile.pseudocounts, m * np.cbrt((n + 1) / 500), rtol=1e-4)
    assert np.abs(profile.scores - np.log(profile.probabilities / ROBINSON) / 0.3176).max() < 1


@pytest.mark.parametrize("rule", ["psiblast", "mdl"])
def test_columns_like_the_background_have_finite_pseudocounts(rule):
    rng = random.Random(0)
    rows = ["".join(rng.choices(STANDARD, ROBINSON, k=12)) for _ in range(3000)]
    profile = pm.build_profile(rows, pseudocounts=rule)
    assert np.isfinite(profile.pseudocounts).all()
    assert np.abs(profile.scores).max() <= 1
    np.testing.assert_allclose(profile.probabilities, np.tile(ROBINSON, (12, 1)), atol=0.02)


def test_the_motif_is_valid_in_empty_columns_and_at_x():
    profile = pm.build_profile(pm.Alignment(["CKXWLEH*", "--AWIE--"], name="family"))
    motif = profile.to_motif()
    assert (motif.alphabet, motif.id, motif.nsites) == ("protein", "family", 20)
    np.testing.assert_array_equal(motif.probabilities, profile.probabilities)
    assert motif.probabilities.min() > 0
    assert motif.consensus[:2] + motif.consensus[3] == "CKW"
    assert motif.probabilities[2, 0] == pytest.approx(0.07805)


def test_the_logo_has_a_stack_for_each_position():
    logo = pm.build_profile(FAMILY).logo()
    assert logo.startswith("<svg")
    assert logo.heights.shape == (62, 20)


def test_the_query_is_chosen_by_name_or_index():
    rows = {"a": "MK-LE", "b": "MRWIE", "c": "-KWVD"}
    by_name = pm.build_profile(rows, query="b")
    assert (by_name.query, by_name.name) == ("MRWIE", "b")
    assert by_name == pm.build_profile(rows, query=np.int8(1)) != pm.build_profile(rows)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"alignment": []}, ValueError, "alignment: there are no rows"),
        ({"alignment": ["", ""]}, ValueError, "alignment: the rows have no letters"),
        ({"alignment": ["---", "MKW"]}, ValueError, "the query, row 1 .* has no residues"),
        ({"alignment": ["MKW", "M1W"]}, ValueError, "row 2 .* has '1'"),
        ({"alignment": ["MKW", "MéW"]}, ValueError, "row 2 .* has 'é'"),
        ({"alignment": ["MKW", 3]}, TypeError, "alignment: item 1"),
        ({"alignment": {"MKW", "MRW"}}, TypeError, "alignment: .* got set"),
        ({"alignment": None}, TypeError, "alignment"),
        ({"alignment": "MKWLE"}, ValueError, "alignment: .* list of strings"),
        ({"alignment": ">a\nMKW\n"}, ValueError, "alignment: .* list of strings"),
        ({"alignment": "missing.sto"}, FileNotFoundError, "missing.sto"),
        ({"alignment": ["W" * 100_001]}, ValueError, "length is 100001, above the limit"),
        ({"alignment": ["M" + "w" * 99_999, *"M" * 20_000]}, ValueError, "rows times the query"),
        ({"pseudocounts": "many"}, ValueError, "pseudocounts"),
        ({"pseudocounts": 0}, ValueError, "pseudocounts"),
        ({"pseudocounts": -1}, ValueError, "pseudocounts"),
        ({"pseudocounts": np.nan}, ValueError, "pseudocounts"),
        ({"pseudocounts": None}, TypeError, "pseudocounts"),
        ({"query": 2}, ValueError, "query .*index 2"),
        ({"query": -1}, ValueError, "query"),
        ({"query": "nobody"}, ValueError, "query's name, .nobody"),
        ({"query": 0.5}, TypeError, "query"),
        ({"format": "msf"}, ValueError, "format"),
        ({"alphabet": "dna"}, ValueError, "alphabet"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        pm.build_profile(**{"alignment": ["MKW", "MRW"]} | arguments)


@pytest.mark.parametrize("row", ["ACGTTGCA", "acguugca", "ACGTNNNN", "ACGTACGTRY" * 10])
def test_nucleotides_are_refused_unless_declared_protein(row):
    with pytest.raises(ValueError, match="nucleotides"):
        pm.build_profile([row, row[::-1]])
    assert pm.build_profile([row, row[::-1]], alphabet="protein").query == row.upper()


@pytest.mark.parametrize("row", ["ACD", "GAGAGS", "GPPGAPGAT" * 20])
def test_peptides_rich_in_a_c_g_and_t_are_protein(row):
    assert pm.build_profile([row]).query == row


def test_many_profiles_keep_their_order_on_any_number_of_threads(tmp_path):
    alignments = [generated(seed, rows=5 + seed % 40, columns=30) for seed in range(230)]
    expected = [pm.build_profile(rows).scores for rows in alignments]
    (tmp_path / "7.fa").write_text(fasta(alignments[7]))
    alignments[7] = tmp_path / "7.fa"
    for threads in (1, 3):
        profiles = pm.build_profiles(iter(alignments), threads=threads)
        assert all(np.array_equal(p.scores, s) for p, s in zip(profiles, expected, strict=True))
    assert pm.build_profiles([]) == []


def test_a_file_gives_a_profile_for_each_family(tmp_path):
    family = "# STOCKHOLM 1.0\n#=GF ID f{}\na MKWLE\nb {}\n//\n"
    rows = ["MRWID"] * 1100
    rows[600] = "MRW"
    (tmp_path / "many.sto").write_text("".join(map(family.format, range(1100), rows)))
    outcomes = pm.build_profiles([tmp_path / "many.sto", ["HEW"]], errors="return")
    error = outcomes.pop(600)
    assert isinstance(error, pm.FormatError)
    assert '"f600", row 2' in str(error)
    assert [p.name for p in outcomes] == [*(f"f{i}" for i in range(1100) if i != 600), "seq1"]
    with pytest.raises(pm.FormatError, match=r"line 6: .*build_profiles"):
        pm.build_profile(tmp_path / "many.sto")


def test_a_bad_alignment_raises_or_takes_its_place():
    alignments = [["MKW"], ["MKW", "M"], "missing.a3m", ["ACGT"], FAMILY]
    kinds = list(map(type, pm.build_profiles(alignments, errors="return")))
    assert kinds == [pm.Profile, ValueError, FileNotFoundError, ValueError, pm.Profile]
    with pytest.raises(ValueError, match="item 1 of alignments"):
        pm.build_profiles(alignments)
    with pytest.raises(ValueError, match="list of strings"):
        pm.build_profiles(["MKW", "MRW"])
    with pytest.raises(TypeError, match="alignments"):
        pm.build_profiles(3)


def test_progress_is_reported_and_can_stop_the_call():
    reports = []
    pm.build_profiles([FAMILY] * 3, progress=lambda *report: reports.append(report))
    assert reports[-1] == ("alignments", 3, 3)

    def stop(stage, done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pm.build_profile(FAMILY, progress=stop)


def test_python_threads_share_an_alignment():
    [alignment] = pm.read_alignments(FAMILY)
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(pm.build_profile, [alignment] * 16))) == 1


def rows_of(length):
    row = st.text(STANDARD + "XXBZJUO*---.ax", min_size=length, max_size=length)
    return st.lists(row, min_size=1, max_size=6).filter(lambda rows: rows[0].strip("-."))


@given(st.integers(1, 25).flatmap(rows_of), st.sampled_from(["psiblast", "mdl", 0.001, 1e6]))
def test_any_alignment_gives_distributions_that_survive_a_pickle(rows, rule):
    profile = pm.build_profile(rows, pseudocounts=rule, alphabet="protein")
    assert profile.query == rows[0].upper().replace("-", "").replace(".", "")
    for matrix in (profile.observed, profile.probabilities):
        np.testing.assert_allclose(matrix.sum(axis=1), 1)
    assert profile.probabilities.min() > 0
    assert np.abs(profile.scores).max() < 1000
    assert np.isfinite([profile.information, profile.pseudocounts, profile.observations]).all()
    assert pickle.loads(pickle.dumps(profile)) == profile
