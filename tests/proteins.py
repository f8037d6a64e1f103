"""Simulated proteins, for the tests of the search."""

import numpy as np

import parsimotif as pm

LETTERS = np.array(list(pm.Profile.letters))
# A profile gives the background where its query has X, and elsewhere BLOSUM62's substitutes.
*SUBSTITUTES, BACKGROUND = pm.build_profile([pm.Profile.letters + "X"]).probabilities


def protein(random, length, composition=BACKGROUND):
    return "".join(random.choice(LETTERS, length, p=composition))


def decoys(random, count, least=60, most=500):
    return [protein(random, random.integers(least, most)) for _ in range(count)]


def evolved(random, sequence, changed, gaps=0.01):
    """A copy with a share of its letters drawn anew from BLOSUM62, and with short gaps."""
    copy, at = [], 0
    while at < len(sequence):
        event, letter = random.random(), sequence[at]
        if event < gaps:
            at += random.geometric(0.4)
            continue
        if event < 2 * gaps:
            copy.append(protein(random, random.geometric(0.4)))
        if random.random() < changed:
            letter = protein(random, 1, SUBSTITUTES[pm.Profile.letters.index(letter)])
        copy.append(letter)
        at += 1
    return "".join(copy)


def coiled_coil(random, heptads):
    classes = ["LLIVMA", "EKQARS", "EKQADN", "LLLAMI", "EEKQRL", "KEQARSDN", "EKKQRL"]
    return "".join(random.choice(list(letters)) for letters in classes * heptads)


def fasta(records, width=60):
    def wrapped(letters):
        return "".join(letters[at : at + width] + "\n" for at in range(0, len(letters), width))

    return "".join(f">{name}\n{wrapped(letters)}" for name, letters in records.items())
