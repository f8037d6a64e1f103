"""Every public call gives a sound result, or an error that names the argument at fault."""

import contextlib
import inspect
import pickle
import re
import warnings
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import parsimotif as pm

DNA = ["CCTGATTACAGC", "GATTACATTCGG", "CGTCGGATTACA"]
ROWS = ["MKW-LE", "MRWAIE", "-KWSVD"]
MATRIX = np.array([[0.7, 0.1, 0.1, 0.1], [0.1, 0.6, 0.2, 0.1], [0.0, 0.0, 0.5, 0.5]])
MOTIF = pm.Motif(MATRIX)
MODEL = pm.em.Model(MOTIF)
SMOOTHER = pm.PseudocountModel(MATRIX[0])
PROFILE = pm.build_profile(ROWS)
FOUND = pm.discover(DNA, min_motifs=1)
HITS = pm.scan(MOTIF, DNA)
SCORES = pm.ScoreMatrix(MOTIF)

CALLS = {
    pm.Sequences: {"source": DNA},
    pm.Motif: {"probabilities": MATRIX},
    pm.Motif.from_counts: {"counts": MATRIX},
    pm.Motif.from_sites: {"sites": DNA},
    pm.Motif.from_biopython: {"motif": MOTIF.to_biopython()},
    MOTIF.information: {},
    MOTIF.logo: {},
    MOTIF.logo().save: {"path": "out"},
    pm.make_logo: {"probabilities": MATRIX, "alphabet": "dna"},
    pm.read_motifs: {"path": "motif.meme"},
    pm.write_motifs: {"motifs": MOTIF, "path": "out"},
    pm.match_motifs: {"motif": MOTIF, "known": [MOTIF]},
    pm.read_peaks: {"path": "peaks.bed", "genome": "genome.fa"},
    pm.mdl.model_length: {"n": 5, "letters": 4},
    pm.mdl.data_length: {"counts": MATRIX},
    pm.mdl.description_length: {"counts": MATRIX},
    pm.mdl.entropy: {"f": MATRIX},
    pm.mdl.relative_entropy: {"f": MATRIX, "q": MATRIX[0]},
    pm.PseudocountModel: {"joint": MATRIX[0]},
    SMOOTHER.smooth: {"f": MATRIX, "alpha": 0.5},
    SMOOTHER.saving: {"alpha": 0.5},
    SMOOTHER.optimize: {"f": MATRIX, "n": 50},
    pm.Alignment: {"rows": ROWS},
    pm.read_alignments: {"path": "rows.fa"},
    pm.build_profile: {"alignment": ROWS},
    pm.build_profiles: {"alignments": [ROWS]},
    pm.Database: {"source": ROWS},
    pm.search: {"query": "MKWLE", "database": ROWS},
    pm.search_many: {"queries": [ROWS], "database": ROWS},
    pm.search("MKWLE", ROWS).write: {"path": "out"},
    pm.Alignment(ROWS).write: {"path": "out"},
    pm.read_profile: {"path": "rows.pssm"},
    pm.read_profiles: {"path": "rows.pssm"},
    PROFILE.write: {"path": "out"},
    PROFILE.to_text: {},
    pm.scan: {"motifs": MOTIF, "sequences": DNA},
    pm.count_hits: {"motifs": MOTIF, "sequences": DNA},
    pm.best_scores: {"motifs": MOTIF, "sequences": DNA},
    pm.scores: {"motif": MOTIF, "sequences": DNA},
    pm.score_variants: {
        "motifs": MOTIF,
        "variants": [("chr1", 5, "A", "C")],
        "genome": "genome.fa",
    },
    pm.ScoreMatrix: {"motif": MOTIF},
    SCORES.score_bits: {"word": "ACG"},
    pm.ScoreDistribution: {"matrix": SCORES},
    pm.ScoreDistribution(SCORES).pvalue: {"score_bits": 1.0},
    pm.ScoreDistribution(SCORES).threshold_bits: {"pvalue": 0.1},
    pm.Hits.concatenate: {"parts": [HITS]},
    pm.em.Model: {"motif": MOTIF},
    pm.em.e_step: {"sequences": DNA, "model": MODEL},
    pm.em.m_step: {"model": MODEL, "expectation": pm.em.e_step(DNA, MODEL)},
    pm.fit_motif: {"sequences": DNA, "width": 3, "restarts": 2},
    pm.discover: {"sequences": DNA},
    pm.enrich: {"motifs": MOTIF, "sequences": DNA},
    pm.enrich(MOTIF, DNA).save: {"folder": "results"},
    FOUND.write: {"path": "out"},
    FOUND.save: {"folder": "results"},
}

ODD_VALUES = [
    *(None, True, object(), ..., 1j, Fraction(1, 2), Decimal("0.5"), np.float32(0.5), np.uint8(3)),
    *(0, 1, -1, 2**31, 2**63 - 1, 2**64, 10**5000),
    *(0.5, -0.0, 5e-324, 1e-45, 1e39, 1e308, np.inf, -np.inf, np.nan),
    *("", " ", "A", "é", "a\0b", "\ud800", "x" * 5000, b"", b"\xff", Path("no/such/file"), Path()),
    *([], [[]], [None], [""], ["\ud800"], [[1], [1, 2]], {}, {"A": 1}, {1: "A"}, {"ACGT"}),
    *([np.nan] * 4, [0] * 4, [1, 0, 0, 0], [-1, 1, 1, 0], [1e308] * 4, [5e-324, 1, 0, 0]),
    *(np.array(1), np.array("A"), np.empty(0), np.empty((0, 4)), np.empty((3, 0))),
    *(np.empty((0, 0, 4)), np.ones((1,) * 32), np.zeros(4, "f8,f8"), np.zeros(4, "M8[s]")),
    *(np.eye(4), np.eye(4, dtype=bool), MATRIX.T, MATRIX * 1j, np.ma.masked_less(MATRIX, 0.1)),
    *(pd.DataFrame({"seq": DNA}), pd.Series([0.25] * 4), MOTIF, PROFILE, pm.Sequences([])),
]

# What a message may call an argument beside its own name.
ALIASES = {
    "source": "sequences|database",
    "queries": "query",
    "rows": "alignment",
    "alignments": "alignment",
    "min_width": "width",
    "max_width": "width",
    "motif": "motifs",
}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pm.write_motifs(MOTIF, "motif.meme")
    PROFILE.write("rows.pssm")
    Path("rows.fa").write_text("".join(f">\n{row}\n" for row in ROWS))
    Path("genome.fa").write_text(f">chr1\n{DNA[0]}\n")
    Path("peaks.bed").write_text("chr1\t2\t9\n")


def numbers(value):
    """Every array of floats within a result."""
    if isinstance(value, np.ndarray | float):
        return [np.asarray(value)] if np.asarray(value).dtype.kind == "f" else []
    if isinstance(value, dict):
        value = list(value.values())
    elif hasattr(value, "__dict__"):
        value = list(vars(value).values())
    return [a for item in value for a in numbers(item)] if isinstance(value, list | tuple) else []


def assert_sound(result):
    assert not any(np.isnan(array).any() for array in numbers(result))
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def fault(function, arguments, name):
    """What is wrong with the outcome of a call in which `name` has an odd value, if anything."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            result = function(**arguments)
            # There, NaN marks a window with an ambiguous letter.
            assert_sound(None if function is pm.scores else result)
    except (OSError, pm.FormatError):
        if not isinstance(arguments[name], str | Path | list | dict | set):
            return "taken for a file"
    except (TypeError, ValueError) as error:
        is_named = re.search(rf"\b({name}|{ALIASES.get(name, name)})\b", str(error))
        blames_another = str(error).partition(":")[0] in inspect.signature(function).parameters
        is_limit = "above the limit" in str(error)
        if not (is_named or blames_another or is_limit) or len(str(error)) > 400:
            return repr(error)[:200]
    except BaseException as error:
        return repr(error)[:200]
    return None


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__qualname__)
def test_every_argument_takes_or_refuses_odd_values(files, function):
    assert_sound(function(**CALLS[function]))
    faults = [
        f"{name}=ODD_VALUES[{index}]: {found}"
        for name in inspect.signature(function).parameters
        for index, value in enumerate(ODD_VALUES)
        if (found := fault(function, CALLS[function] | {name: value}, name))
    ]
    assert not faults, "\n".join(faults[:: 1 + len(faults) // 8])


def test_every_public_function_is_tried():
    public = [getattr(pm, name) for name in pm.__all__]
    assert {each for each in public if inspect.isfunction(each)} <= set(CALLS)


def layouts(array):
    """The same numbers, laid out in memory in other ways."""
    unaligned = np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    return [
        np.asfortranarray(array),
        np.repeat(array, 2, axis=-1)[..., ::2],
        np.flip(np.flip(array).copy()),
        array.astype(array.dtype.newbyteorder()),
        array.astype(object),
        np.ma.array(array),
        unaligned,
        array.tolist(),
    ]


@pytest.mark.parametrize(
    ("call", "array"),
    [
        (pm.Motif, MATRIX),
        (pm.Motif.from_counts, MATRIX),
        (pm.PseudocountModel, (np.eye(4) + 1) / 20),
        (lambda matrix: pm.make_logo(matrix, "dna"), MATRIX),
        (lambda matrix: pm.fit_motif(DNA, start=matrix), MATRIX),
        (lambda matrix: pm.discover(DNA, start=matrix), MATRIX),
        (lambda vector: pm.fit_motif(DNA, start=MOTIF, left=vector), MATRIX[1]),
        (lambda vector: pm.fit_motif(DNA, start=MOTIF, occurrence=vector), MATRIX[1, :3]),
        (lambda vector: pm.scan(MOTIF, DNA, background=vector), MATRIX[1]),
    ],
)
def test_the_layout_of_an_array_changes_nothing(call, array):
    expected = numbers(call(array))
    for other in layouts(array):
        for found, wanted in zip(numbers(call(other)), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pm.Sequences(["AC", "GT"], names="ab"), "names: must be a list"),
        (lambda: pm.Sequences(["peaks.fa", "more.fa"]), "sequences: item 0 is a file's name"),
        (lambda: pm.Sequences(b"peaks.fa"), "sequences: item 0 is a file's name"),
        (lambda: pm.Sequences(pd.DataFrame({"seq": DNA})), "sequences: got a table"),
        (lambda: pm.Sequences(np.ma.masked_equal([[0, 1]], 1)), "sequences: has masked"),
        (lambda: pm.mdl.data_length(np.ma.masked_equal([3, 9], 9)), "counts: has masked"),
    ],
)
def test_what_would_pass_for_something_else_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@st.composite
def small_inputs(draw):
    """An alphabet and a few sequences: empty, ambiguous, of one letter, periodic or repeated."""
    alphabet = draw(st.sampled_from(["dna", "dna", "rna", "protein", "01"]))
    letters = {"protein": "MKWLEAx", "01": "01N"}.get(alphabet, "ACGTaN")
    unit = st.text(letters, max_size=40) | st.text(letters[:2], max_size=3)
    text = st.builds(str.__mul__, unit, st.sampled_from([1, 1, 2, 15]))
    return alphabet, draw(st.lists(text, max_size=6)) * draw(st.sampled_from([1, 1, 3, 70]))


def options(**choices):
    optional = {name: st.sampled_from(values) for name, values in choices.items()}
    return st.fixed_dictionaries({}, optional=optional)


@contextlib.contextmanager
def or_named_error(function):
    try:
        yield
    except ValueError as error:
        assert str(error).partition(":")[0] in inspect.signature(function).parameters


BOTH = [False, True]


@settings(max_examples=250)
@given(
    small_inputs(),
    options(
        min_motifs=[1, 3],
        site_model=["oops", "anr"],
        both_strands=[False],
        background_order=[0, 1, 3],
        mask_lower_case=BOTH,
        mask_repeats=BOTH,
        discriminative=BOTH,
        seed=[1, 2**64 - 1],
    ),
    st.sampled_from(
        [{}, {}, {"width": 2}, {"width": 3}, {"width": 41}, {"min_width": 2}, {"palindromes": True}]
    ),
    st.sampled_from([None, None, "control", "start"]),
)
def test_discovery_on_degenerate_input(given, settings, shape, extra):
    alphabet, texts = given
    extras = {"control": texts[1:], "start": "".join(texts)[:7].upper() or "N"}
    settings = settings | shape | ({extra: extras[extra]} if extra else {})
    with or_named_error(pm.discover):
        found = pm.discover(texts, alphabet=alphabet, max_motifs=3, **settings)
        assert_sound(found)
        assert "nan" not in re.findall(r"\w+", found.report().lower())
        for motif in found:
            sites = motif.sites
            assert np.isfinite(motif.bits_saved) and 0 <= motif.share <= 1
            assert np.allclose(motif.probabilities.sum(axis=1), 1)
            assert (sites.end - sites.start == motif.width).all() and (sites.start >= 0).all()
            assert (sites.end <= found.sequences.lengths[sites.sequence]).all()
            assert ((sites.posterior >= 0) & (sites.posterior <= 1)).all()


@settings(max_examples=250)
@given(
    small_inputs(),
    st.sampled_from([1, 2, 5, 13, 300]),
    options(
        occurrence=[0, 1e-300, 1],
        pseudocounts=[0, 1e-300, 1e30],
        tolerance=[0, 1e300],
        both_strands=BOTH,
        shared_background=BOTH,
        position_prior=["learned"],
    ),
    st.booleans(),
)
def test_fitting_on_degenerate_input(given, width, settings, has_start):
    alphabet, texts = given
    if has_start:
        letters = len(pm.Sequences([], alphabet).letter_counts) - 1
        settings = settings | {"start": np.eye(letters)[np.arange(width) % 2]}
    with or_named_error(pm.fit_motif):
        fit = pm.fit_motif(
            texts, width, alphabet=alphabet, restarts=2, max_iterations=8, **settings
        )
        assert_sound(fit)
        assert np.allclose(fit.motif.probabilities.sum(axis=1), 1) and 0 <= fit.occurrence <= 1
        assert all(0 <= each.sum() <= 1.001 for each in fit.posteriors)
        assert (fit.log_likelihoods <= 1e-3).all()


@given(
    small_inputs(),
    st.sampled_from([1, 2, 9, 70]),
    st.sampled_from([5e-324, 1, 1e308]),
    options(pvalue=[5e-324, 1e-9, 1], pseudocounts=[0, 5e-324, 1e308], mask_lower_case=BOTH),
    st.sampled_from([1, 1e-30, 5e-324]),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scanning_with_extreme_numbers(given, width, nsites, settings, rarest):
    sequences = pm.Sequences(given[1][:6], given[0])
    letters = len(sequences.letter_counts) - 1
    motif = pm.Motif(np.eye(letters)[np.arange(width) % 2], sequences.alphabet, nsites)
    weights = np.array([rarest] + [1] * (letters - 1))
    settings = settings | {"background": weights / weights.sum()}
    with or_named_error(pm.scan):
        hits = pm.scan(motif, sequences, **settings)
        assert_sound(hits)
        assert ((hits.pvalue > 0) & (hits.pvalue <= 1) & (hits.qvalue <= 1)).all()
        assert pm.count_hits(motif, sequences, **settings).sum() == len(hits)


@pytest.mark.parametrize(
    ("function", "option"),
    [
        (pm.discover, "max_motif"),
        (pm.best_scores, "pvalue"),
        (pm.fit_motif, "sed"),
        (pm.build_profile, "querry"),
    ],
)
def test_an_unknown_option_is_refused(function, option):
    with pytest.raises(TypeError, match=option):
        function(**CALLS[function], **{option: 1})


def test_help_shows_each_option_with_its_default():
    assert inspect.signature(pm.discover).parameters["site_model"].default == "auto"
    assert "site_model: sites per sequence" in pm.discover.__doc__
