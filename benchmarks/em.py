"""One EM step, and description lengths, against vectorised NumPy on one thread."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import xlogy

import parsimotif as pm
from common import print_table, time_call

Array = NDArray[np.float64]
SEQUENCES, LENGTH, WIDTH, STEPS = 5000, 100, 12, 50


def numpy_step(
    codes: NDArray[np.intp], motif: Array, background: Array, occurrence: float
) -> tuple[Array, Array, float]:
    """A step on both strands with a shared background, for sequences of one length."""
    strands = np.stack([codes, 3 - codes[:, ::-1]])
    windows = sliding_window_view(strands, len(motif), axis=2)
    table = np.log(motif / background)
    scores = sum(row[windows[..., column]] for column, row in enumerate(table))
    plain = np.log(background)[strands].sum(2)
    plain = np.exp(plain - plain.max(0))
    odds = np.exp(scores) * (plain * occurrence / windows.shape[2])[..., None]
    free = plain * (1 - occurrence)
    total = odds.sum((0, 2)) + free.sum(0)
    posteriors = odds / total[:, None]
    weights = posteriors.ravel()
    counts = np.array(
        [np.bincount(windows[..., column].ravel(), weights, 4) for column in range(len(motif))]
    )
    by_strand = np.repeat((posteriors.sum(2) + free / total).ravel(), codes.shape[1])
    outside = np.bincount(strands.ravel(), by_strand, 4) - counts.sum(0)
    return (
        counts / counts.sum(1, keepdims=True),
        outside / outside.sum(),
        weights.sum() / len(codes),
    )


def em_step() -> None:
    """Prints the time of a step, alone and within a fit, once both versions are seen to agree."""
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(SEQUENCES, LENGTH))
    motif, background = rng.dirichlet([2] * 4, WIDTH), np.array([0.26, 0.24, 0.23, 0.27])
    sequences = pm.Sequences(codes)
    shape = {"left": background, "both_strands": True, "shared_background": True}
    model = pm.em.Model(motif, **shape)

    def step() -> pm.em.Model:
        return pm.em.m_step(model, pm.em.e_step(sequences, model, threads=1), pseudocounts=0)

    def fit() -> pm.Fit:
        return pm.fit_motif(
            sequences, start=motif, max_iterations=STEPS, tolerance=0, threads=1, **shape
        )

    ours, theirs = step(), numpy_step(codes, motif, background, 0.5)
    error = max(
        np.abs(a - b).max()
        for a, b in zip(
            (ours.motif.probabilities, ours.left, np.array(ours.occurrence)), theirs, strict=True
        )
    )
    slow = time_call(lambda: numpy_step(codes, motif, background, 0.5)).cpu
    times = {
        "NumPy": slow,
        "e_step and m_step": time_call(step, 30).cpu,
        "a step of fit_motif": time_call(fit).cpu / STEPS,
    }
    print_table(
        f"One EM step: {SEQUENCES:,} x {LENGTH} bp, width {WIDTH}, both strands; "
        f"they differ by {error:.0e}",
        ("version", "ms", "times NumPy"),
        [(name, 1000 * seconds, slow / seconds) for name, seconds in times.items()],
    )


def description_lengths() -> None:
    """Prints the time of a million lengths."""
    rng = np.random.default_rng(0)
    n, counts = 10 ** rng.uniform(0, 9, 10**6), rng.integers(0, 30, (10**6, 20)).astype(float)

    def numpy_data_length() -> Array:
        return -xlogy(counts, counts / counts.sum(1, keepdims=True)).sum(1) / np.log(2)

    jobs = {
        "model_length, exact, n from 1 to 1e9": (
            lambda: pm.mdl.model_length(n, 20, threads=1),
            None,
        ),
        "data_length": (lambda: pm.mdl.data_length(counts, threads=1), numpy_data_length),
    }
    print_table(
        "A million description lengths of 20 letters",
        ("function", "ms", "NumPy and SciPy, ms"),
        [
            (name, *(call and 1000 * time_call(call, 3).cpu for call in calls))
            for name, calls in jobs.items()
        ],
    )


if __name__ == "__main__":
    em_step()
    description_lengths()
