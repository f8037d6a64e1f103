import copy
import pickle

import numpy as np
import pytest
from Bio import motifs as bio
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import entropy

import parsimotif as pm
from parsimotif.motif_files import as_motifs

SITES = ["TACAA", "TACGC", "TACAC", "TACCC", "AACCC", "AATGC", "AATGC"]


class Scored(pm.Motif):
    def __init__(self, *, bits, **fields):
        super().__init__(**fields)
        self.bits = bits


def columns(matrix, letters="ACGT"):
    return np.transpose([matrix[letter] for letter in letters])


def test_sites_are_counted_as_biopython_counts_them():
    motif = pm.Motif.from_sites(SITES, id="m", name="seven sites")
    assert motif.counts == pytest.approx(columns(bio.create(SITES).counts))
    assert (motif.nsites, len(motif), motif.id, motif.name) == (7, 5, "m", "seven sites")


def test_ambiguous_letters_of_sites_are_not_counted():
    motif = pm.Motif.from_sites(["aNN", "C-N", "CGN"])
    assert motif.probabilities == pytest.approx(
        np.array([[1 / 3, 2 / 3, 0, 0], [0, 0, 1, 0], [0.25] * 4])
    )
    assert motif.nsites == 3


def test_sites_bring_their_alphabet():
    assert pm.Motif.from_sites(["UGUA"]).alphabet == "rna"
    assert pm.Motif.from_sites(["WLEF", "WLEF"]).consensus == "WLEF"


def test_counts_of_unequal_sums_take_their_median():
    motif = pm.Motif.from_counts([[9, 1, 0, 0], [0, 0, 0, 12], [100, 0, 0, 100]])
    assert motif.nsites == 12
    assert motif.probabilities.tolist() == [[0.9, 0.1, 0, 0], [0, 0, 0, 1], [0.5, 0, 0, 0.5]]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: pm.Motif([[0.5, 0.5, 0.5, 0]]), "probabilities: row 0 must sum to 1"),
        (lambda: pm.Motif([[np.nan, 1, 0, 0]]), "probabilities: row 0 must be finite"),
        (lambda: pm.Motif(np.full((4, 5), 0.25)), r"probabilities: must have the shape \(width, 4"),
        (lambda: pm.Motif(np.eye(4), nsites=0), "nsites"),
        (lambda: pm.Motif(np.eye(4), background=[0.5, 0.5]), "background: has 2 values"),
        (lambda: pm.Motif(np.eye(4), log10_evalue=np.nan), "log10_evalue"),
        (lambda: pm.Motif.from_counts([[1, 2, 3, 4], [0] * 4]), "counts: row 1 must not be all"),
        (lambda: pm.Motif.from_counts([[1, -2, 3, 4]]), "counts: row 0 .* got -2"),
        (lambda: pm.Motif.from_sites(["ACG", "AC"]), "sites: item 1 has 2 letters"),
        (lambda: pm.Motif.from_sites([]), "sites: there are no letters"),
        (lambda: pm.Motif(np.eye(4)).information(background=[1, 0, 0, 0]), "background"),
        (lambda: pm.Motif.from_sites(["WLEF"]).reverse_complement(), "no reverse complement"),
    ],
)
def test_bad_arguments_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


@given(arrays(np.float64, st.tuples(st.integers(0, 3), st.integers(3, 5))))
def test_any_counts_give_a_motif_or_an_error(counts):
    try:
        motif = pm.Motif.from_counts(counts[::-1])
    except ValueError as error:
        assert str(error).startswith("counts: ")
    else:
        assert motif.probabilities.sum(axis=1) == pytest.approx(1)


def test_a_base_with_a_majority_is_the_consensus():
    assert pm.Motif([[0.51, 0.49, 0, 0], [0.5, 0.3, 0.1, 0.1]]).consensus == "AM"


def test_information_is_relative_entropy():
    motif, background = pm.Motif.from_sites(SITES), [0.3, 0.2, 0.2, 0.3]
    assert motif.information() == pytest.approx(bio.create(SITES).relative_entropy)
    expected = [entropy(row, background, base=2) for row in motif.probabilities]
    assert motif.information(background=background) == pytest.approx(expected)


def test_reverse_complement_mirrors_the_background_too():
    motif = pm.Motif([[0.7, 0.1, 0.2, 0], [0, 1, 0, 0]], background=[0.1, 0.2, 0.3, 0.4])
    mirrored = motif.reverse_complement()
    assert mirrored.probabilities.tolist() == [[0, 0, 1, 0], [0, 0.2, 0.1, 0.7]]
    assert mirrored.background.tolist() == [0.4, 0.3, 0.2, 0.1]
    assert mirrored.reverse_complement() == motif


def test_equality_and_hash():
    motif = pm.Motif(np.eye(4), id="a")
    assert len({motif, pm.Motif(np.eye(4), id="a")}) == 1
    for change in ({"id": "b"}, {"name": "n"}, {"nsites": 3}, {"alphabet": "rna"}):
        assert motif != pm.Motif(np.eye(4), **{"id": "a"} | change)
    assert motif not in (pm.Motif(np.eye(4)[:3], id="a"), "ACGT")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda item: pickle.loads(pickle.dumps(item))])
def test_copies_keep_everything_and_stay_read_only(clone):
    motif = Scored(bits=3.5, probabilities=np.eye(4), id="a", log10_evalue=-900.5)
    copied = clone(motif)
    assert (copied, type(copied), copied.bits, copied.log10_evalue) == (motif, Scored, 3.5, -900.5)
    assert not copied.probabilities.flags.writeable


def test_the_callers_array_is_left_alone():
    matrix = np.eye(4)
    motif = pm.Motif(matrix)
    matrix[0] = 0.25
    assert motif.consensus == "ACGT"


def test_the_logo_is_as_high_as_the_information():
    motif = pm.Motif.from_sites(SITES, id="M1", name="<b>")
    assert motif.logo().heights.sum(axis=1) == pytest.approx(motif.information())
    assert "M1 &lt;b&gt;" in motif._repr_svg_()


def test_printing():
    motif = pm.Motif.from_counts([[3000, 0, 1000, 0]], id="M1", name="one")
    assert str(motif).splitlines() == [
        "<Motif M1 one: A, dna, 4,000 sites>",
        "          A     C     G     T",
        "    0 0.750 0.000 0.250 0.000",
    ]
    assert len(repr(pm.Motif.from_sites(["A" * 5000]))) < 100


@pytest.mark.parametrize("sites", [SITES, ["UGUA", "UGUC"], ["WLEF", "WIEY"]])
def test_biopython_there_and_back(sites):
    motif = pm.Motif.from_sites(sites, id="M1", name="some name")
    converted = motif.to_biopython()
    assert columns(converted.pwm, motif.letters) == pytest.approx(motif.probabilities)
    back = pm.Motif.from_biopython(converted)
    assert back.counts == pytest.approx(motif.counts)
    assert (back.id, back.name, back.alphabet) == ("M1", "some name", motif.alphabet)


def test_biopython_letters_are_put_in_order():
    protein = bio.create(["WLEF", "WLEF"], alphabet="ACDEFGHIKLMNPQRSTVWY")
    assert pm.Motif.from_biopython(protein) == pm.Motif.from_sites(["WLEF", "WLEF"])
    shuffled = bio.create(SITES, alphabet="GATC")
    assert pm.Motif.from_biopython(shuffled) == pm.Motif.from_sites(SITES)


def test_whatever_holds_motifs_is_taken(tmp_path):
    motif = pm.Motif(np.eye(4), id="a")
    holder = type("Holder", (), {"to_motif": lambda self: motif})()
    pm.write_motifs(motif, path := tmp_path / "a.meme")
    for source in (motif, holder, path, str(path), motif.to_biopython()):
        assert as_motifs(source) == [motif]
        assert as_motifs(iter([source, motif])) == [motif, motif]
    for wrong in (None, b"a.meme", np.eye(4), [motif, 3]):
        with pytest.raises(TypeError, match=r"^motifs: "):
            as_motifs(wrong)
