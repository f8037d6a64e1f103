import itertools
import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from parsimotif import mdl


def brute_force(n, letters):
    """The maximised likelihood of every sequence, summed by its counts."""
    total = 0
    for head in itertools.product(range(n + 1), repeat=letters - 1):
        if sum(head) <= n:
            counts = (*head, n - sum(head))
            sequences = math.factorial(n) // math.prod(map(math.factorial, counts))
            total += sequences * math.prod(c**c for c in counts)
    return math.log2(total / n**n)


def high_precision(n, letters):
    with mpmath.workdps(60):
        n = mpmath.mpf(n)
        # eⁿ n⁻ⁿ Γ(n+1, n), as an integral that converges for any n
        cuts = [0, 1, *(mpmath.sqrt(n) * k + 2 for k in (1, 4, 16)), mpmath.inf]
        low, high = 1, mpmath.quad(lambda t: mpmath.exp(n * mpmath.log1p(t / n) - t), cuts)
        for k in range(1, letters - 1):
            low, high = high, high + n / k * low
        return float(mpmath.log(high, 2))


@pytest.mark.parametrize("letters", [2, 3, 4, 5])
def test_exact_matches_brute_force(letters):
    sizes = [1, 2, 3, 7, 15, 16, 17]
    expected = [brute_force(n, letters) for n in sizes]
    np.testing.assert_allclose(mdl.model_length(sizes, letters), expected, rtol=1e-11)


@pytest.mark.parametrize("n", [1e-12, 9e-5, 2e-4, 0.3, 2.5, 15.999, 16.001, 777.7, 1e6 + 0.5, 1e9])
def test_exact_matches_mpmath(n):
    for letters in (2, 20, 3000):
        assert mdl.model_length(n, letters) == pytest.approx(
            high_precision(n, letters), rel=1e-10, abs=0
        )


@pytest.mark.parametrize(
    ("letters", "n", "lengths"),
    [
        (4, 1, (2.0, -0.674252, -0.713401)),
        (4, 1000, (14.371226, 14.274424, 14.235275)),
        (20, 2, (6.845490, -17.643385, -17.649708)),
        (20, 10000, (99.503452, 99.089883, 99.083559)),
    ],
)
def test_reference_values(letters, n, lengths):
    found = [mdl.model_length(n, letters, method) for method in ("exact", "asymptotic", "stirling")]
    assert found == pytest.approx(lengths, abs=1e-6)


def test_nothing_to_describe_costs_nothing():
    assert mdl.model_length(0, 4) == mdl.model_length(50, 1) == 0
    assert mdl.description_length([0, 0, 0]) == 0


def test_description_lengths_are_a_complete_code():
    counts = [np.bincount(word, minlength=3) for word in itertools.product(range(3), repeat=6)]
    assert np.exp2(-mdl.description_length(counts)).sum() == pytest.approx(1)


@given(st.floats(0, 1e300), st.floats(1.001, 10), st.integers(2, 300))
def test_exact_grows_with_n_and_letters(n, factor, letters):
    length = mdl.model_length(n, letters)
    assert 0 <= length <= mdl.model_length(n * factor, letters) < np.inf
    assert length <= mdl.model_length(n, letters + 1)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, ">f8"])
@pytest.mark.parametrize("threads", [1, 2])
def test_any_layout_and_type_matches_scipy(dtype, threads):
    rng = np.random.default_rng(0)
    counts = (
        (rng.integers(0, 9, (5, 900, 7)) + np.eye(5)[0, :, None, None]).astype(dtype).T[::-1, ::2]
    )
    plain = counts.astype(float)
    n, q = plain.sum(-1), rng.dirichlet(np.ones(5), (7, 1))
    f = plain / n[..., None]
    entropy, divergence = stats.entropy(f, base=2, axis=-1), stats.entropy(f, q, base=2, axis=-1)
    close = np.testing.assert_allclose
    close(mdl.entropy(f, threads=threads), entropy, atol=1e-12)
    close(mdl.relative_entropy(f, q, threads=threads), divergence, atol=1e-12)
    close(mdl.data_length(counts, threads=threads), n * entropy, atol=1e-10)
    close(mdl.data_length(counts, q, threads=threads), n * (entropy + divergence))
    close(mdl.description_length(counts, threads=threads), n * entropy + mdl.model_length(n, 5))


def test_shapes():
    assert mdl.model_length([[1], [2]], [2, 3, 4]).shape == (2, 3)
    assert mdl.entropy(np.empty((0, 4))).shape == (0,)
    assert isinstance(mdl.entropy([0.5, 0.5]), float)


def test_an_impossible_letter_costs_infinity():
    assert mdl.data_length([1, 1], [1, 0]) == mdl.relative_entropy([0.5, 0.5], [1, 0]) == np.inf
    assert mdl.data_length([1, 0], [1, 0]) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mdl.model_length(-1, 4), "n: .* -1"),
        (lambda: mdl.model_length(np.nan, 4), "n: .* NaN"),
        (lambda: mdl.model_length(5, 2.5), "letters: .* 2.5"),
        (lambda: mdl.model_length(5, 10**12), "letters .* limit"),
        (lambda: mdl.model_length(5, 4, "best"), "method"),
        (lambda: mdl.model_length([1, 2], [2, 3, 4]), "n .* letters"),
        (lambda: mdl.data_length([1, -2]), "counts: .* -2"),
        (lambda: mdl.data_length(3), "counts"),
        (lambda: mdl.data_length([1, 2], [1, 0, 0]), "frequencies"),
        (lambda: mdl.entropy([3, 4]), "f: must sum to 1"),
        (lambda: mdl.entropy("ACGT"), "f: must be real"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
