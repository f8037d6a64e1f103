import multiprocessing
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import integrate, special, stats

import parsimotif as pm

WORKED = np.array([20, 5, 3, 2, 6, 5, 4, 4, 3, 90, 210, 5, 45, 30, 3, 6, 10, 3, 8, 38]) / 500
ALPHAS = [0.0001, 0.001, 0.01, 0.0375, 0.1, 0.3, 0.5, 0.9, 1]
BLOSUM = pm.PseudocountModel("BLOSUM62")
DNA = pm.PseudocountModel([0.25] * 4)


def normalized(table):
    return np.asarray(table) / np.sum(table)


_random = np.random.default_rng(7)
TABLES = {
    "blosum62": "BLOSUM62",
    "uniform DNA": [0.25] * 4,
    "skewed DNA": [0.48, 0.015, 0.005, 0.5],
    "protein background": BLOSUM.background,
    "two letters": [[0.6, 0.1], [0.1, 0.2]],
    "transitions": normalized([[9, 1, 3, 1], [1, 9, 1, 3], [3, 1, 9, 1], [1, 3, 1, 9]]),
    "nearly diagonal": normalized(np.eye(6) + 0.002),
    "blocks": normalized(np.kron(np.eye(2), [[3, 1], [1, 2]])),
    "lopsided": normalized(_random.gamma(0.5, size=(5, 5))),
    "swap": [[0.05, 0.45], [0.45, 0.05]],
    "cycle": normalized(np.roll(np.eye(3), 1, axis=0) + 0.02),
    "codons": normalized(_random.gamma(1, size=(61, 61)) + 30 * np.eye(61)),
}


@pytest.fixture(scope="module", params=TABLES)
def model(request):
    return pm.PseudocountModel(TABLES[request.param])


def columns(model, count, seed=0):
    """From one letter alone, through sparse and dense, to the background and a hair off it."""
    random, size = np.random.default_rng(seed), len(model.background)
    f = random.gamma(10 ** random.uniform(-1.3, 1.5, (count, 1)), size=(count, size))
    f[::2][f[::2] < 0.1 * f[::2].max(axis=1, keepdims=True)] = 0
    f[::5] = model.background * np.exp(f[::5] * 10 ** random.uniform(-7, -2, (len(f[::5]), 1)))
    f[:2] = model.background, np.eye(size)[0]
    return f / f.sum(axis=1, keepdims=True)


def net_bits(model, f, n, alpha):
    """The bits saved, straight from the definition."""
    q = (1 - alpha[:, None]) * f + alpha[:, None] * (model.matrix @ f)
    data = n * special.rel_entr(f, q).sum(axis=1) / np.log(2) if n else 0
    return np.minimum(model.saving(alpha), pm.mdl.model_length(n, len(f))) - data


def test_blosum62_is_a_substitution_matrix_with_its_fixed_point():
    assert BLOSUM.matrix.sum(axis=0) == pytest.approx(1)
    assert BLOSUM.matrix @ BLOSUM.background == pytest.approx(BLOSUM.background)
    half_bits = np.round(2 * np.log2(BLOSUM.matrix / BLOSUM.background[:, None]))
    matrices = pytest.importorskip("Bio.Align.substitution_matrices")
    assert (half_bits == np.array(matrices.load("BLOSUM62"))[:20, :20]).all()


def test_any_table_gives_a_matrix_and_its_fixed_point(model):
    assert model.matrix.sum(axis=0) == pytest.approx(1)
    assert model.background.sum() == pytest.approx(1)
    assert model.matrix @ model.background == pytest.approx(model.background)


def test_columns_of_the_table_are_the_given_letter():
    model = pm.PseudocountModel([[0.1, 0.2], [0.3, 0.4]])
    assert model.matrix == pytest.approx(np.array([[1 / 4, 1 / 3], [3 / 4, 2 / 3]]))


def test_smooth_follows_its_formula_and_broadcasts(model):
    f, alpha = columns(model, 21), np.array([0, 0.3, 1])[:, None]
    expected = (1 - alpha[..., None]) * f + alpha[..., None] * (f @ model.matrix.T)
    assert model.smooth(f, alpha) == pytest.approx(expected, abs=1e-14)


def test_saving_matches_long_monte_carlo_runs():
    protein = [0.180, 0.577, 1.890, 3.853, 6.770, 13.819, 20.622, 38.889, 46.492]
    dna = [0.037, 0.118, 0.388, 0.795, 1.411, 2.982, 4.679, 11.845, np.inf]
    assert BLOSUM.saving(ALPHAS) == pytest.approx(protein, abs=0.01)
    assert DNA.saving(ALPHAS) == pytest.approx(dna, abs=0.01)
    as_table = pm.PseudocountModel(BLOSUM.matrix * BLOSUM.background)
    assert as_table.saving(ALPHAS) == pytest.approx(protein, abs=0.01)


@pytest.mark.parametrize(
    "table",
    [TABLES["two letters"], TABLES["swap"], [0.99, 0.01], [1 - 1e-6, 1e-6], [[0, 0.5], [0.5, 0]]],
)
def test_saving_matches_the_closed_form_for_two_letters(table):
    model, alpha = pm.PseudocountModel(table), 1 - np.geomspace(1, 1e-6, 200)
    ends = 1 - alpha * model.matrix[1, 0], alpha * model.matrix[0, 1]
    share = np.abs(np.subtract(*stats.arcsine.cdf(ends)))
    assert model.saving(alpha) == pytest.approx(-np.log2(share), abs=0.02)


def test_saving_matches_plain_importance_sampling(model):
    size = len(model.background)
    for alpha in (0.002, 0.05, 0.35, 0.8, 0.97) if size < 10 else (0.002, 0.8):
        c = 0.5 + 0.45 * alpha**0.35
        theta = np.random.default_rng(1).dirichlet([c] * size, 60_000)
        smoothing = alpha * model.matrix + (1 - alpha) * np.eye(size)
        logs = ((1 - c) * np.log(theta) - 0.5 * np.log(theta @ smoothing.T)).sum(axis=1)
        weights = np.exp(logs - logs.max())
        volume = np.linalg.slogdet(smoothing)[1] + logs.max() + np.log(weights.mean())
        volume += size * special.gammaln(c) - special.gammaln(size * c)
        whole = size * special.gammaln(0.5) - special.gammaln(size / 2)
        error = 4 * stats.sem(weights) / weights.mean() / np.log(2)
        assert model.saving(alpha) == pytest.approx((whole - volume) / np.log(2), abs=0.01 + error)


def test_saving_goes_as_the_root_of_a_small_alpha():
    # Each face of the simplex moves in by α·t, where t sums gamma variates; E√t is one integral.
    inflow = BLOSUM.matrix * (1 - np.eye(20))
    faces = integrate.quad(
        lambda u: (1 - (1 + u * u * inflow).prod(1) ** -0.5).sum() / u**2, 0, np.inf
    )
    slope = 2 * faces[0] / np.pi / np.log(2)
    alpha = np.array([1e-5, 1e-8, 1e-14, 1e-30])
    assert BLOSUM.saving(alpha) / np.sqrt(alpha) == pytest.approx(slope, rel=0.01)
    assert BLOSUM.saving(0) == 0


def test_the_identity_saves_nothing():
    model = pm.PseudocountModel(np.eye(4) / 4)
    assert model.saving(ALPHAS) == pytest.approx(0, abs=1e-9)
    assert model.optimize([0.7, 0.3, 0, 0], 50).alpha == 0


def test_divergence_never_falls_as_alpha_grows(model):
    f = columns(model, 30)
    divergence = pm.mdl.relative_entropy(f, model.smooth(f, np.linspace(0, 1, 50)[:, None]))
    assert (divergence[1:] >= divergence[:-1] - 1e-12).all()


def test_the_worked_column():
    best = BLOSUM.optimize(WORKED, [100, 200, 500, 1000, 1e4, 1e5, 1e6, 1e7])
    alpha = [0.92, 0.266, 0.109, 0.0615, 0.0113, 0.00231, 0.000487, 0.000104]
    assert best.alpha == pytest.approx(alpha, rel=0.01)
    assert best.pseudocounts[1:] == pytest.approx([73, 61, 66, 114, 231, 487, 1038], rel=0.015)


def test_the_optimum_is_global(model):
    grid = np.concatenate([np.linspace(0, 1, 700), special.expit(np.linspace(-32, 16, 700))])
    f = columns(model, 240)
    random = np.random.default_rng(2)
    n = 10 ** np.concatenate([random.uniform(-2, 9, 80), random.uniform(0, 3, 160)])
    n[[0, 1, 5, 6]] = 1e9, 1e9, 0, 1e12
    best = model.optimize(f, n)
    for column, depth, alpha, bits in zip(f, n, best.alpha, best.bits_saved, strict=True):
        reached, *others = net_bits(model, column, depth, np.append(alpha, grid))
        assert bits == pytest.approx(reached, abs=1e-4 + 1e-14 * depth)
        assert bits >= max(others) - 0.002
    assert best.frequencies == pytest.approx(model.smooth(f, best.alpha), abs=1e-14)


def test_the_optimum_is_global_where_two_minima_compete():
    grid, n = np.linspace(0, 1, 500), np.geomspace(60, 400, 150)
    for f in [WORKED, *columns(BLOSUM, 9)[2:]]:
        expected = [net_bits(BLOSUM, f, depth, grid).max() for depth in n]
        assert (BLOSUM.optimize(f, n).bits_saved >= np.subtract(expected, 0.002)).all()


def test_pseudocounts_grow_as_the_cube_root_of_n():
    m = BLOSUM.optimize(WORKED, [1e6, 1e9]).pseudocounts
    assert m[1] / m[0] == pytest.approx(10, rel=0.03)


def test_zeros_make_pseudocounts_shrink_unless_smoothed_first():
    f, n = np.eye(20)[10], np.array([1e4, 1e9])
    bare = BLOSUM.optimize(f, n).pseudocounts
    assert bare[1] / bare[0] == pytest.approx(1e-5, rel=0.02)
    first = BLOSUM.optimize(f, n, initial_pseudocounts=5.5)
    by_hand = BLOSUM.optimize(BLOSUM.smooth(f, 5.5 / (n + 5.5)), n)
    assert first.pseudocounts == pytest.approx(by_hand.pseudocounts, rel=1e-5)
    assert first.frequencies == pytest.approx(by_hand.frequencies, rel=1e-5)


def test_conserved_columns_get_fewer_pseudocounts():
    conserved = np.linspace(0.2, 1, 9)[:, None, None]
    f = conserved * np.eye(20) + (1 - conserved) * BLOSUM.background
    assert (np.diff(BLOSUM.optimize(f, 2000).pseudocounts, axis=0) < 0).all()


def test_the_ends():
    nothing = BLOSUM.optimize(WORKED, 0)
    assert (nothing.alpha, nothing.pseudocounts, nothing.bits_saved) == (0, 0, 0)
    flat = BLOSUM.optimize(BLOSUM.background, 1000)
    assert (flat.alpha, flat.pseudocounts) == (1, np.inf)
    capped = DNA.optimize([0.25] * 4, [3, 1e9])
    assert capped.bits_saved == pytest.approx(pm.mdl.model_length([3, 1e9], 4), abs=1e-5)


@pytest.fixture(scope="module")
def batch():
    f, n = columns(BLOSUM, 5000), np.geomspace(0.1, 1e6, 5000)
    return f, n, vars(BLOSUM.optimize(f, n, threads=1))


def test_results_depend_on_no_layout_neighbour_thread_or_instruction_set(batch, simd_level):
    f, n, expected = batch
    order = np.random.default_rng(0).permutation(len(f))
    shuffled = BLOSUM.optimize(np.asfortranarray(f[order])[::-1], n[order][::-1], threads=3)
    for name, values in vars(shuffled).items():
        assert np.array_equal(values[::-1], expected[name][order])
    assert pm.PseudocountModel([0.25] * 4).saving(0.3) == DNA.saving(0.3)


def test_shapes_and_progress(batch):
    assert BLOSUM.optimize(np.empty((0, 20)), 5).frequencies.shape == (0, 20)
    assert BLOSUM.optimize(batch[0][:3], [[5], [50]]).frequencies.shape == (2, 3, 20)
    assert isinstance(BLOSUM.optimize(WORKED, 5).alpha, float)
    reports = []
    BLOSUM.optimize(batch[0], 5, threads=1, progress=lambda *report: reports.append(report))
    assert reports[-1] == ("columns", 5000, 5000)


def test_pickles_and_reprs(model):
    f = columns(model, 4)
    best = pickle.loads(pickle.dumps(model.optimize(f, 300)))
    assert np.array_equal(pickle.loads(pickle.dumps(model)).optimize(f, 300).alpha, best.alpha)
    assert repr(best) == "<Optimum of columns in the shape (4,)>"
    assert "PseudocountModel" in repr(model)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_works_in_a_process_forked_after_a_call(batch):
    f, n, expected = batch
    with multiprocessing.get_context("fork").Pool(1) as pool:
        best = pool.apply_async(BLOSUM.optimize, (f, n)).get(60)
    assert np.array_equal(best.alpha, expected["alpha"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pm.PseudocountModel("PAM30"), "joint: 'PAM30'"),
        (lambda: pm.PseudocountModel(np.ones((2, 3)) / 6), "joint: must be square"),
        (lambda: pm.PseudocountModel(BLOSUM.matrix), "joint: must sum to 1"),
        (lambda: pm.PseudocountModel([[1, 0], [0, 0]]), "joint: every letter must occur"),
        (lambda: pm.PseudocountModel([0.5, 0.5, 0]), "joint: every letter must occur"),
        (lambda: pm.PseudocountModel([1]), "joint: needs two letters"),
        (lambda: pm.PseudocountModel(np.full(10**6, 1e-6)), "limit of 128"),
        (lambda: DNA.optimize(WORKED, 5), "f: has 20 letters, but the model has 4"),
        (lambda: DNA.optimize([3, 1, 0, 0], 4), "f: must sum to 1"),
        (lambda: DNA.optimize([1.5, -0.5, 0, 0], 4), "f: must be finite and not negative"),
        (lambda: DNA.smooth([np.nan, 1, 0, 0], 0.1), "f: must be finite"),
        (lambda: DNA.optimize([1, 0, 0, 0], -1), "n: must be from 0"),
        (lambda: DNA.optimize([1, 0, 0, 0], np.inf), "n: must be from 0"),
        (lambda: DNA.optimize(np.eye(4), [1, 2]), "do not broadcast"),
        (lambda: DNA.optimize(np.eye(4), 1, initial_pseudocounts=-1), "initial_pseudocounts"),
        (lambda: DNA.saving(1.5), "alpha: must be from 0 to 1, but got 1.5"),
        (lambda: DNA.smooth([1, 0, 0, 0], np.nan), "alpha"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@given(arrays(float, array_shapes(min_dims=0, min_side=0, max_side=4)), st.floats())
def test_any_array_gives_a_result_or_a_value_error(f, n):
    try:
        best = DNA.optimize(f, n)
    except ValueError as error:
        assert str(error).startswith(("f", "n:"))
    else:
        assert np.isfinite(best.frequencies).all()


@given(arrays(float, 20, elements=st.floats(0, 1)).filter(np.any), st.floats(0, 1e9))
def test_any_column_gets_a_sound_optimum(weights, n):
    f = weights / weights.sum()
    best = BLOSUM.optimize(f, n)
    assert best.frequencies.sum() == pytest.approx(1)
    assert 0 <= best.bits_saved <= pm.mdl.model_length(n, 20) + 1e-12
    assert best.bits_saved >= net_bits(BLOSUM, f, n, np.linspace(0, 1, 200) ** 4).max() - 0.002
