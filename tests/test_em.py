import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import em_oracle
import parsimotif as pm
from parsimotif.em import Model, e_step, m_step
from planting import AMINO_ACIDS, likeliest, matrix, plant

ALPHABETS = {"dna": "ACGT", "protein": AMINO_ACIDS, "01": "01", "ACGTM": "ACGTM"}


def random_case(rng, alphabet, lengths, width, *, per_sequence=False, ambiguous=0.02, **options):
    """Sequences as codes and as text, and a model."""
    size = len(ALPHABETS[alphabet])
    shares = np.r_[rng.dirichlet(np.full(size, 8)) * (1 - ambiguous), ambiguous]
    codes = [rng.choice(size + 1, length, p=shares) for length in lengths]
    letters = np.array(list(ALPHABETS[alphabet] + "X"))
    left, right = rng.dirichlet(shares[:-1] * 300, 2)
    model = Model(
        pm.Motif(rng.dirichlet(np.ones(size), width), alphabet),
        left=left,
        right=left if options.get("shared_background") else right,
        occurrence=rng.random(len(lengths)) if per_sequence else 0.4,
        **options,
    )
    return codes, pm.Sequences(["".join(letters[each]) for each in codes], alphabet), model


def assert_step_agrees(codes, sequences, model, tolerance=1e-5):
    expected = em_oracle.step(codes, model)
    found = e_step(sequences, model, posteriors=True)
    after = m_step(model, found, pseudocounts=0)
    assert found.log_likelihood == pytest.approx(expected.log_likelihood, rel=1e-7, abs=1e-4)
    for ours, theirs in zip(found.posteriors, expected.posteriors, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance)
    for name in ("motif", "left", "right", "occurrence"):
        np.testing.assert_allclose(getattr(after, name), getattr(expected, name), atol=tolerance)


@pytest.mark.parametrize(
    ("alphabet", "both_strands"),
    [("dna", False), ("dna", True), ("protein", False), ("01", False), ("ACGTM", False)],
)
@pytest.mark.parametrize("shared_background", [False, True])
# The amount of data decides how many letters are packed into a word.
@pytest.mark.parametrize(("count", "width"), [(3, 1), (20, 7), (170, 12)])
def test_a_step_agrees_with_the_literal_one(
    simd_level, alphabet, both_strands, shared_background, count, width
):
    rng = np.random.default_rng(count)
    lengths = [0, width - 1, width, width + 1, *rng.integers(1, 130, count)]
    options = {"both_strands": both_strands, "shared_background": shared_background}
    assert_step_agrees(*random_case(rng, alphabet, lengths, width, **options))


@pytest.mark.parametrize("both_strands", [False, True])
@pytest.mark.parametrize("per_sequence", [False, True])
def test_position_priors_and_own_occurrences(simd_level, both_strands, per_sequence):
    rng = np.random.default_rng(1)
    options = {"both_strands": both_strands, "position_weights": [9, 4, 5, 1, 0.2]}
    assert_step_agrees(
        *random_case(
            rng, "dna", [3, *rng.integers(5, 140, 30)], 6, per_sequence=per_sequence, **options
        )
    )


@pytest.mark.parametrize(
    ("alphabet", "options"),
    [("dna", {}), ("dna", {"both_strands": True, "shared_background": True}), ("protein", {})],
)
def test_sequences_of_100000_letters(simd_level, alphabet, options):
    case = random_case(np.random.default_rng(2), alphabet, [100_000, 100_003, 5], 10, **options)
    assert_step_agrees(*case, tolerance=1e-4)


def test_a_wide_motif_does_not_overflow():
    rng = np.random.default_rng(3)
    codes, sequences, model = random_case(rng, "protein", [260, 300, 250], 250, ambiguous=0)
    model.motif = pm.Motif(np.eye(20)[codes[0][:250]] * 0.98 + 0.001, "protein")
    assert_step_agrees(codes, sequences, model, tolerance=1e-4)


def test_zeros_in_the_motif_rule_windows_out():
    codes, sequences, model = random_case(np.random.default_rng(4), "dna", [60] * 20, 3)
    model.motif = pm.Motif([[1, 0, 0, 0], [0, 0.5, 0.5, 0], [0.25] * 4])
    assert_step_agrees(codes, sequences, model)


@pytest.mark.parametrize("both_strands", [False, True])
def test_the_likelihood_is_a_probability(both_strands):
    options = {"both_strands": both_strands, "position_weights": [3, 1]}
    _, _, model = random_case(np.random.default_rng(5), "dna", [1], 2, **options)
    words = map("".join, itertools.product("ACGT", repeat=4))
    assert sum(np.exp(e_step([word], model).log_likelihood) for word in words) == pytest.approx(1)


def test_one_iteration_of_fit_motif_is_one_step():
    codes, sequences, model = random_case(np.random.default_rng(6), "dna", [40, 4, 75, 31], 5)
    fit = pm.fit_motif(
        sequences,
        start=model.motif.probabilities,
        left=model.left,
        right=model.right,
        occurrence=0.4,
        pseudocounts=0,
        max_iterations=1,
    )
    first, second = em_oracle.step(codes, model), em_oracle.step(codes, fit)
    np.testing.assert_allclose(fit.motif.probabilities, first.motif, atol=1e-5)
    np.testing.assert_allclose(fit.log_likelihoods, [first.log_likelihood, second.log_likelihood])
    np.testing.assert_allclose(fit.posteriors[2], second.posteriors[2], atol=1e-5)
    assert fit.posteriors[1].shape == (1, 0)


@given(
    seed=st.integers(0, 10**6),
    alphabet=st.sampled_from(list(ALPHABETS)),
    lengths=st.lists(st.integers(0, 90), min_size=1, max_size=12),
    width=st.integers(1, 9),
    choices=st.tuples(*[st.booleans()] * 4),
)
def test_without_pseudocounts_the_likelihood_never_falls(seed, alphabet, lengths, width, choices):
    both_strands, shared, learned, per_sequence = choices
    _, sequences, model = random_case(
        np.random.default_rng(seed), alphabet, [20, *lengths], width, per_sequence=per_sequence
    )
    trace = pm.fit_motif(
        sequences,
        start=model.motif,
        occurrence=model.occurrence,
        both_strands=both_strands and alphabet == "dna",
        shared_background=shared,
        position_prior="learned" if learned else "uniform",
        pseudocounts=0,
        tolerance=0,
        max_iterations=60,
    ).log_likelihoods
    assert len(trace) == 61
    assert np.diff(trace).min() >= -1e-4


def test_shards_add_up():
    options = {"both_strands": True, "position_weights": [2, 1], "per_sequence": True}
    rng = np.random.default_rng(7)
    _, sequences, model = random_case(rng, "dna", [30] * 5 + [200] * 4, 6, **options)
    model.occurrence = 0.3
    whole = m_step(model, e_step(sequences, model))
    joined = m_step(
        model, sum(e_step(list(sequences)[part], model) for part in (slice(5), slice(5, 9)))
    )
    for name in ("motif", "left", "right", "occurrence", "position_weights"):
        np.testing.assert_allclose(getattr(joined, name), getattr(whole, name), rtol=1e-4)


def test_pseudocounts_are_shared_out_over_the_letters():
    model = Model([[1, 0, 0, 0]], occurrence=1)
    after = m_step(model, e_step(["A", "A"], model), pseudocounts=2)
    np.testing.assert_allclose(after.motif.probabilities, [[2.5 / 4, 0.5 / 4, 0.5 / 4, 0.5 / 4]])


@pytest.mark.parametrize(("word", "letters"), [("TTGACAGCTA", "ACGT"), ("WHMKCDEY", AMINO_ACIDS)])
@pytest.mark.parametrize("seed", range(3))
def test_random_restarts_find_a_planted_motif(word, letters, seed):
    data = plant(
        np.random.default_rng(seed),
        120,
        80,
        (matrix(word, 0.9, letters), 0.7),
        letters=letters,
        flip=False,
    )
    fit = pm.fit_motif(data.texts, len(word), seed=seed)
    assert (likeliest(fit.motif), fit.converged) == (word, True)
    assert fit.occurrence == pytest.approx(0.7, abs=0.1)
    assert (
        np.mean([fit.posteriors[row].argmax() == start for row, start, _ in data.sites[0]]) > 0.85
    )


def test_contexts_and_positions_are_learned():
    rng = np.random.default_rng(8)
    side = lambda shares, length: "".join(rng.choice(list("ACGT"), length, p=shares))  # noqa: E731
    left, right = [0.4, 0.3, 0.2, 0.1], [0.1, 0.2, 0.3, 0.4]
    texts = [side(left, n) + "CGCGTATA" + side(right, 92 - n) for n in rng.integers(41, 52, 300)]
    fit = pm.fit_motif(texts, start=matrix("CGCGTATA", 0.5), position_prior="learned")
    np.testing.assert_allclose([fit.left, fit.right], [left, right], atol=0.02)
    assert fit.position_weights[0] > 100 * fit.position_weights[3]


def test_threads_do_not_change_the_result():
    data = plant(np.random.default_rng(9), 800, 100, (matrix("GATTACAG"), 0.5))
    fits = [
        pm.fit_motif(
            data.texts, 8, both_strands=True, restarts=2, max_iterations=5, threads=threads
        )
        for threads in (1, 3)
    ]
    assert fits[0].motif == fits[1].motif
    assert np.array_equal(fits[0].log_likelihoods, fits[1].log_likelihoods)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "width: give"),
        ({"width": 9}, "width: no sequence has 9"),
        ({"width": 10**9}, "width .* limit"),
        ({"width": 3, "start": matrix("AC")}, "width: it is 3"),
        ({"start": [[0.5, 0.1, 0.1, 0.1]]}, "start: row 0 must sum to 1"),
        ({"start": np.full((2, 20), 0.05)}, "start: must have the shape"),
        ({"width": 2, "left": [1, 0]}, "left: has 2 values"),
        ({"width": 2, "right": [np.nan] * 4}, "right: .* NaN"),
        ({"width": 2, "occurrence": 1.5}, "occurrence: .* 1.5"),
        ({"width": 2, "occurrence": [0.5]}, "occurrence: has 1 values for 2"),
        ({"width": 2, "pseudocounts": -1}, "pseudocounts"),
        ({"width": 2, "alphabet": "ACGTM", "both_strands": True}, "both_strands"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        pm.fit_motif(["ACGTAC", "GGATCC"], **arguments)
