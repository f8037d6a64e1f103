"""Random sequences with motifs planted in them."""

import random
from types import SimpleNamespace

import numpy as np

import parsimotif as pm

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
COMPLEMENT = str.maketrans("ACGT", "TGCA")


def matrix(word, conserved=0.9, letters="ACGT"):
    """The motif that gives each letter of a word the same probability."""
    one_hot = np.eye(len(letters))[[letters.index(letter) for letter in word]]
    return one_hot * conserved + (1 - one_hot) * (1 - conserved) / (len(letters) - 1)


def random_word(rng, length, letters="ACGT"):
    return "".join(rng.choice(list(letters), length))


def reverse_complement(word):
    return word.translate(COMPLEMENT)[::-1]


def plant(rng, count, length, *motifs, letters="ACGT", background=None, flip=True, starts=None):
    """Sequences with sites of some (matrix, share of the sequences), which never overlap.

    `sites` holds a set of (sequence, start, strand) for each motif.
    """
    codes = rng.choice(len(letters), (count, length), p=background)
    taken, sites = np.zeros(codes.shape, bool), []
    for motif, share in motifs:
        width = len(motif)
        words = (rng.random((count, width, 1)) > motif.cumsum(1)[:, :-1]).sum(2)
        sites.append(set())
        for row in rng.permutation(count)[: round(share * count)]:
            for _ in range(100):
                start = int(starts(rng) if starts else rng.integers(length - width + 1))
                if not taken[row, start : start + width].any():
                    strand = -1 if flip and letters == "ACGT" and rng.random() < 0.5 else 1
                    codes[row, start : start + width] = (
                        words[row] if strand > 0 else 3 - words[row, ::-1]
                    )
                    taken[row, start : start + width] = True
                    sites[-1].add((int(row), start, strand))
                    break
    texts = [row.tobytes().decode() for row in np.frombuffer(letters.encode(), np.uint8)[codes]]
    return SimpleNamespace(texts=texts, sites=sites)


def likeliest(motif):
    return "".join(motif.letters[code] for code in motif.probabilities.argmax(1))


def matches(motif, word, slack=2):
    """Whether a motif spells a word, on either strand, give or take `slack` columns."""
    spelled = "-" * slack + likeliest(motif) + "-" * slack
    words = [word, reverse_complement(word)] if motif.alphabet == "dna" else [word]
    agree = max(
        sum(map(str.__eq__, spelled[i:], each)) for each in words for i in range(len(spelled))
    )
    return abs(motif.width - len(word)) <= slack and agree >= max(
        len(word) - slack, 0.85 * len(word)
    )


def similarity(motif, word):
    """The cosine between a motif and a word, which may be in IUPAC codes or longer than it."""
    return pm.match_motifs(motif, [pm.Motif.from_sites([word], motif.alphabet)])[0].similarity


def shuffle_pairs(text, rng: random.Random):
    """A shuffle that keeps the count of every pair of letters: a random Euler path."""
    exits = {letter: [] for letter in text}
    for letter, following in zip(text, text[1:], strict=False):  # noqa: RUF007
        exits[letter].append(following)
    for targets in exits.values():
        rng.shuffle(targets)
    stack, path = [text[0]], []
    while stack:
        if exits[stack[-1]]:
            stack.append(exits[stack[-1]].pop())
        else:
            path.append(stack.pop())
    return "".join(reversed(path))


def auroc(motif, sequences, negatives):
    """How often a sequence's best window beats a negative's, against the negatives' amino acids."""
    background = negatives if motif.alphabet == "protein" else None
    real, other = (
        np.nan_to_num(pm.best_scores([motif], each, background=background).ravel(), nan=-1e9)
        for each in (sequences, negatives)
    )
    ranks = sum(np.searchsorted(np.sort(other), real, side) for side in ("left", "right"))
    return ranks.mean() / 2 / len(other)
