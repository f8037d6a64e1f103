"""Accuracy on simulated assays, which needs no real data.

The motifs are weak and the backgrounds uneven, so that a worse method gets a worse score. A motif
that was found is held to the planted one on sequences that it has not seen. Each bound lies a
little beyond the mean that these seeds give.
"""

import numpy as np
import pytest

import parsimotif as pm
from planting import AMINO_ACIDS, auroc

SEEDS = range(4)
UNSEEN = 3000


def random_matrix(rng, width, least, most):
    """Columns whose likeliest base has a probability between two limits."""
    rest = rng.dirichlet([2] * 3, width)
    best = rng.uniform(least, most, (width, 1))
    return rng.permuted(np.hstack([best, (1 - best) * rest]), axis=1)


def draw(rng, probabilities):
    """A code for each distribution on the last axis."""
    return (rng.random((*probabilities.shape[:-1], 1)) > probabilities.cumsum(-1)[..., :-1]).sum(-1)


def genomic(rng, count, length, gc=0.45):
    """Bases with a GC content of their own in each sequence, and few CG."""
    share = rng.beta(30 * gc, 30 * (1 - gc), (count, 1))
    codes = np.where(rng.random((count, length)) < share, 1, 0)
    codes = np.where(rng.random(codes.shape) < 0.5, codes, 3 - codes)
    mutated = (codes[:, :-1] == 1) & (codes[:, 1:] == 2) & (rng.random((count, length - 1)) < 0.7)
    codes[:, 1:][mutated] = 0
    return codes


def with_sites(rng, codes, matrix, share, spread=None, flip=True):
    """Plants sites anywhere, or so many letters around the centre."""
    rows, width = np.flatnonzero(rng.random(len(codes)) < share), len(matrix)
    last = codes.shape[1] - width
    starts = rng.normal(last / 2, spread, len(rows)) if spread else rng.uniform(0, last, len(rows))
    words = draw(rng, np.tile(matrix, (len(rows), 1, 1)))
    words = np.where(flip & (rng.random((len(rows), 1)) < 0.5), 3 - words[:, ::-1], words)
    codes[rows[:, None], starts.round().clip(0, last).astype(int)[:, None] + range(width)] = words
    return codes


def texts(codes, letters="ACGT"):
    return [row.tobytes().decode() for row in np.frombuffer(letters.encode(), np.uint8)[codes]]


# An assay gives its planted motif, and functions that draw so many sequences and negatives.


def chip(rng, length=100, spread=15):
    """A factor in half of the peaks, and a sharper cofactor in a few."""
    factor, cofactor = random_matrix(rng, 11, 0.6, 0.97), random_matrix(rng, 14, 0.9, 0.99)

    def peaks(count):
        codes = with_sites(rng, genomic(rng, count, length), cofactor, 0.08)
        return texts(with_sites(rng, codes, factor, 0.5, spread))

    return pm.Motif(factor), peaks, lambda count: texts(genomic(rng, count, length))


def wide(rng):
    return chip(rng, length=400, spread=50)


def selex(rng):
    """A biased library between constant ends, of which a round has selected a small part."""
    factor, bias = random_matrix(rng, 9, 0.7, 0.98), [0.3, 0.3, 0.17, 0.23]

    def reads(count, bound):
        inserts = with_sites(rng, rng.choice(4, (count, 20), p=bias), factor, bound)
        return [f"TCCGATCT{insert}AGTCGTAT" for insert in texts(inserts)]

    return pm.Motif(factor), lambda count: reads(count, 0.2), lambda count: reads(count, 0)


def clip(rng):
    """A short motif on one strand of transcripts that are rich in A and U."""
    protein = random_matrix(rng, 6, 0.8, 0.98)

    def sites(count, bound):
        codes = with_sites(rng, genomic(rng, count, 50, 0.38), protein, bound, flip=False)
        return texts(codes, "ACGU")

    return pm.Motif(protein, "rna"), lambda count: sites(count, 0.5), lambda count: sites(count, 0)


def preferences(rng, width, anchors, strength):
    """A proteome's composition, and columns of which some favour two or three residues."""
    proteome = pm.PseudocountModel("BLOSUM62").background
    columns = np.tile(proteome, (width, 1))
    for anchor in anchors:
        columns[anchor] *= 1 - strength
        columns[anchor, rng.choice(20, 3, replace=False)] += strength * rng.dirichlet([1] * 3)
    return np.tile(proteome, (width, 1)), columns


def peptides(rng, columns):
    return lambda count: texts(draw(rng, np.tile(columns, (count, 1, 1))), AMINO_ACIDS)


def kinase(rng):
    """Weak preferences around a serine, which the negatives have too."""
    others, own = preferences(rng, 15, [4, 5, 8, 10], 0.4)
    others[7] = own[7] = np.eye(20)[AMINO_ACIDS.index("S")]
    return pm.Motif(own, "protein"), peptides(rng, own), peptides(rng, others)


def hla(rng):
    """Two anchors that lie far apart, and a third position."""
    others, own = preferences(rng, 9, [1, 2, 8], 0.7)
    return pm.Motif(own, "protein"), peptides(rng, own), peptides(rng, others)


@pytest.mark.parametrize("with_control", [False, True])
@pytest.mark.parametrize(
    ("assay", "count", "most"),
    [
        (chip, 600, 0.007),
        (wide, 800, 0.006),
        (selex, 700, 0.005),
        (clip, 350, 0.008),
        (kinase, 300, 0.02),
        (hla, 300, 0.009),
    ],
)
def test_the_first_motif_loses_little_auroc_to_the_planted_one(assay, count, with_control, most):
    losses = []
    for seed in SEEDS:
        planted, sequences, negatives = assay(np.random.default_rng(seed))
        control = negatives(count) if with_control else None
        found = pm.discover(sequences(count), control=control, max_motifs=1)
        unseen = sequences(UNSEEN), negatives(UNSEEN)
        losses.append(auroc(planted, *unseen) - auroc(found[0], *unseen))
    assert np.mean(losses) <= most, losses


def test_a_microarray_gives_the_affinity_of_unseen_probes():
    correlations = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        factor = pm.Motif(random_matrix(rng, 8, 0.6, 0.95))
        codes = rng.integers(0, 4, (8000, 36))
        probes = texts(codes)
        bits = pm.best_scores([factor], probes).ravel()
        # Binding saturates, the noise multiplies, and the dye favours G.
        bound = 0.05 + 1 / (1 + 2 ** (10 - bits))
        signal = bound * rng.lognormal(0.04 * (codes == 2).sum(1), 0.6)
        found = pm.discover(probes[:5000], signal=signal[:5000], max_motifs=1)
        assert found[0].effect == "raises"
        correlations.append(np.corrcoef(pm.best_scores(found, probes[5000:]).T, bits[5000:])[0, 1])
    assert np.mean(correlations) >= 0.975, correlations


def test_a_mixture_of_alleles_is_sorted_nearly_as_their_own_matrices_sort_it():
    losses = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        alleles = [preferences(rng, 9, [1, 2, 8], 0.8)[1] for _ in range(3)]
        ligands = [ligand for allele in alleles for ligand in peptides(rng, allele)(400)]
        truth = np.repeat(range(3), 400)
        best = pm.best_scores([pm.Motif(allele, "protein") for allele in alleles], ligands)
        found = pm.discover(ligands)
        assert len(found) == 3
        right = sum(np.bincount(truth[motif.sites.sequence]).max() for motif in found)
        losses.append((best.argmax(1) == truth).mean() - right / len(truth))
    assert np.mean(losses) <= 0.015, losses


def test_the_weak_box_of_promoters_is_found_at_its_gaps():
    similarities = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        weak, strong = random_matrix(rng, 6, 0.55, 0.8), random_matrix(rng, 7, 0.8, 0.97)
        promoters = []
        for gap, count in {16: 150, 17: 300, 18: 150}.items():
            boxes = np.vstack([weak, np.full((gap, 4), 0.25), strong])
            promoters += texts(with_sites(rng, genomic(rng, count, 80), boxes, 0.9, 3, flip=False))
        pair = pm.discover(promoters, both_strands=False).pairs[0]
        (first,), (second,) = (
            pm.match_motifs(found, [pm.Motif(planted)])
            for found, planted in [(pair.first, weak), (pair.second, strong)]
        )
        # The boxes may be trimmed otherwise than they were planted.
        gaps = pair.gaps + pair.first.width - len(weak) - first.offset + second.offset
        assert gaps[pair.probabilities.argmax()] == 17
        similarities.append(min(first.similarity, second.similarity))
    assert np.mean(similarities) >= 0.99, similarities


def test_a_rare_known_motif_leads_although_the_control_has_less_gc():
    firsts, false = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        known = [random_matrix(rng, 10, 0.7, 0.97) for _ in range(50)]
        peaks = texts(with_sites(rng, genomic(rng, 1000, 100, 0.52), known[0], 0.12))
        table = pm.enrich(map(pm.Motif, known), peaks, control=texts(genomic(rng, 1000, 100)))
        enriched = table[table.qvalue < 0.05]
        firsts.append(enriched.motif[:1].tolist() == [0])
        false.append((enriched.family != 0).sum())
    assert sum(firsts) >= 11 and sum(false) <= 3, (firsts, false)


def test_a_found_motif_predicts_the_effects_of_variants(tmp_path):
    correlations = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        planted, peaks, _ = chip(rng)
        site = planted.probabilities.argmax(1)
        genome = texts(np.hstack([genomic(rng, 1, 30), [site], genomic(rng, 1, 30)]))[0]
        (tmp_path / "genome.fa").write_text(f">chr1\n{genome}\n")
        columns, alts = np.nonzero(site[:, None] != range(4))
        rows = [
            ("chr1", 31 + c, genome[30 + c], "ACGT"[a]) for c, a in zip(columns, alts, strict=True)
        ]
        found = pm.discover(peaks(1500), max_motifs=1)
        effects = pm.score_variants(found, rows, tmp_path / "genome.fa")
        truth = np.log2(planted.probabilities / planted.probabilities.max(1, keepdims=True))
        assert len(effects) >= 0.8 * len(rows)
        correlations.append(
            np.corrcoef(effects.difference, truth[columns, alts][effects.variant])[0, 1]
        )
    assert np.mean(correlations) >= 0.93, correlations


@pytest.mark.parametrize(("rule", "least"), [("psiblast", 0.58), ("mdl", 0.67)])
def test_a_shallow_profile_gains_most_of_the_bits_of_its_family(rule, least):
    shares = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        blosum = pm.PseudocountModel("BLOSUM62")
        # A column prefers a few of the substitutes of one residue.
        substitutes = blosum.matrix.T[rng.choice(20, 150, p=blosum.background)]
        family = np.array([rng.dirichlet(4 * column) for column in substitutes])
        profile = pm.build_profile(peptides(rng, family)(12), pseudocounts=rule)
        gained, possible = (
            (family * np.log2(model.clip(1e-12) / blosum.background)).sum()
            for model in (profile.probabilities, family)
        )
        shares.append(gained / possible)
    assert np.mean(shares) >= least, shares
