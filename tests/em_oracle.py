"""One EM step written out state by state, in double precision."""

from types import SimpleNamespace

import numpy as np
from scipy.special import logsumexp

KNOTS = [0] + [5 * 2**k for k in range(30)]


def states(codes, model):
    """For one strand: the log-likelihood and context counts of each start, then of the two
    motif-free states, and which starts are valid."""
    motif, size = model.motif.probabilities, len(model.left)
    width, length = len(motif), len(codes)
    one_hot = np.eye(size + 1)[codes][:, :size]
    before = np.vstack([np.zeros(size), one_hot.cumsum(0)])
    starts = np.arange(max(length - width + 1, 0))
    windows = codes[starts[:, None] + np.arange(width)]
    valid = (windows < size).all(1)
    nothing, everything = np.zeros(size), before[-1]
    left = np.vstack([before[starts], everything, nothing])
    right = np.vstack([everything - before[starts + width], nothing, everything])
    logs = left @ np.log(model.left) + right @ np.log(model.right)
    with np.errstate(divide="ignore"):
        logs[starts] += np.log(motif[np.arange(width), windows % size]).sum(1)
    return SimpleNamespace(logs=logs, left=left, right=right, valid=valid, windows=windows)


def log_priors(valid, occurrence, weights):
    if not valid.any():
        return np.r_[np.full(len(valid), -np.inf), np.log([0.5, 0.5])]
    distances = abs(np.arange(len(valid)) - (len(valid) - 1) / 2)
    weights = [1] if weights is None else weights
    starts = valid * np.interp(distances, KNOTS[: len(weights)], weights)
    with np.errstate(divide="ignore"):
        return np.log(np.r_[occurrence * starts / starts.sum(), [(1 - occurrence) / 2] * 2])


def step(sequences, model):
    """The likelihood and posteriors under a model, and the next model without pseudocounts."""
    width, size = model.motif.probabilities.shape
    motif, left, right = np.zeros((width, size)), np.zeros(size), np.zeros(size)
    likelihood, posteriors, eligible = 0, [], []
    occurrences = np.broadcast_to(model.occurrence, len(sequences))
    for codes, occurrence in zip(sequences, occurrences, strict=True):
        flipped = np.where(codes < 4, 3 - codes, 4)[::-1]
        strands = [states(each, model) for each in [codes, flipped][: 1 + model.both_strands]]
        joint = [s.logs + log_priors(s.valid, occurrence, model.position_weights) for s in strands]
        total = logsumexp(joint)
        likelihood += total - np.log(len(strands))
        weights = np.exp(joint - total)
        for strand, weight in zip(strands, weights, strict=True):
            left += weight @ strand.left
            right += weight @ strand.right
            for column in range(width):
                motif[column] += np.bincount(strand.windows[:, column], weight[:-2], size + 1)[
                    :size
                ]
        posteriors.append(
            np.array([w[:-2][::way] for w, way in zip(weights, (1, -1), strict=False)])
        )
        eligible.append(strands[0].valid.any())
    if model.shared_background:
        left = right = left + right
    presence = np.array([each.sum() for each in posteriors])
    shared = np.ndim(model.occurrence) == 0
    return SimpleNamespace(
        log_likelihood=likelihood,
        posteriors=posteriors,
        motif=motif / motif.sum(1, keepdims=True),
        left=left / left.sum(),
        right=right / right.sum(),
        occurrence=presence[eligible].mean()
        if shared
        else np.where(eligible, presence, occurrences),
    )
