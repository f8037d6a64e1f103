"""One call of every kind, and an exact comparison of what they return."""

import tempfile
from pathlib import Path

import numpy as np

import parsimotif as pm

DATA = Path(__file__).resolve().parents[1] / "examples" / "data"
PEAKS, FAMILY = DATA / "peaks.fa", DATA / "family.sto"
PROTEINS = DATA / "proteins.fa"
COLUMN = np.arange(1, 21) / 210


def contents(value):
    """All that a value holds, as plain data that `==` compares exactly."""
    if isinstance(value, np.ndarray):
        held = value.tolist() if value.dtype == object else value.tobytes()
        return value.dtype.str, value.shape, held
    if isinstance(value, Exception):
        return type(value), str(value), contents(vars(value))
    if isinstance(value, dict):
        return {key: contents(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [contents(item) for item in value]
    if not type(value).__module__.startswith("parsimotif"):
        return value
    # Properties are read too, so that a pickle which left something out would show.
    names = (name for name in dir(value) if not name.startswith("_"))
    members = {name: getattr(value, name) for name in names}
    fields = {name: member for name, member in members.items() if not callable(member)}
    items = list(value) if isinstance(value, pm.Sequences | pm.em.Posteriors) else None
    return type(value), repr(value), contents(fields), contents(items)


def motifs():
    return [pm.Motif.from_sites([word], name=word) for word in ("TGCTGAGTCA", "AGATAAGG")]


def few_peaks():
    return pm.Sequences(list(pm.Sequences(PEAKS))[:60])


def cut_peaks():
    with tempfile.TemporaryDirectory() as folder:
        bed, genome = Path(folder, "peaks.bed"), Path(folder, "genome.fa")
        bed.write_text("chr1\t2\t9\ta\t0\t-\nchr1\t5\t12\tb\t0\t+\n")
        genome.write_text(">chr1\nACGTtgcaNNACGGT\n")
        return pm.read_peaks(bed, genome, size=None, stranded=True)


def variant_effects():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "genome.fa").write_text(">chr1\nCCAGATCAGGCC\n")
        return (pm.score_variants(motifs(), [("chr1", 7, "C", "A")], Path(folder, "genome.fa")),)


def through_files():
    with tempfile.TemporaryDirectory() as folder:
        pm.write_motifs(motifs(), Path(folder, "motifs"))
        pm.build_profile(FAMILY).write(Path(folder, "pssm"))
        return pm.read_motifs(Path(folder, "motifs")), pm.read_profile(Path(folder, "pssm"))


def discovery():
    found = pm.discover(few_peaks(), known=motifs(), min_motifs=1, max_motifs=1)
    pair = pm.Pair(found[0], found[0], np.array([3, 4]), np.array([0.75, 0.25]), 12.5)
    sites = found[0].sites
    return found, found[0], sites, sites[0], found[0].matches[0], pair, found.report()


def em_steps():
    model = pm.em.Model(motifs()[0].probabilities * 0.8 + 0.05, both_strands=True)
    expectation = pm.em.e_step(few_peaks(), model, posteriors=True)
    return expectation, expectation.posteriors, pm.em.m_step(model, expectation)


def profiles():
    built = pm.build_profiles([FAMILY, ["MKWLE", "MRWID"]], pseudocounts="mdl")
    return *built, pm.build_profile(FAMILY), built[0].gapped


def searches():
    database = pm.Database(PROTEINS)
    result = pm.search(FAMILY, database, iterations=2)
    return database, result, result.hits


def format_error():
    try:
        pm.read_motifs(PEAKS)
    except pm.FormatError as error:
        return (error,)


CALLS = {
    "sequences": lambda: (pm.Sequences(PEAKS), pm.Sequences({"a": "ACgtN", "b": ""}), cut_peaks()),
    "alignments": lambda: (*pm.read_alignments(FAMILY), pm.Alignment(["MKV-L", "MKggVAL"])),
    "motifs": lambda: (*motifs(), motifs()[0].logo(), pm.match_motifs(motifs()[0], motifs())),
    "files": through_files,
    "error": format_error,
    "discovery": discovery,
    "protein discovery": lambda: (pm.discover(["AKWHCMYFWDE", "WHCMYFWLLG"] * 2, min_motifs=1),),
    "enrichment": lambda: (pm.enrich(motifs(), few_peaks()),),
    "fit": lambda: (pm.fit_motif(few_peaks(), 8, restarts=2, max_iterations=5),),
    "steps": em_steps,
    "profiles": profiles,
    "searches": searches,
    "scan": lambda: (pm.scan(motifs(), PEAKS), pm.scan(motifs(), ["AGATAAGG"] * 1100)),
    "scores": lambda: (
        pm.scores(motifs()[0], few_peaks()),
        pm.best_scores(motifs(), PEAKS),
        pm.count_hits(motifs(), PEAKS),
    ),
    "variants": variant_effects,
    "score matrices": lambda: (
        matrix := pm.ScoreMatrix(motifs()[0], background=PEAKS, pseudocounts=1),
        pm.ScoreDistribution(matrix, 0.01),
        pm.ScoreDistribution(matrix).pvalue([0, 5]),
    ),
    "pseudocounts": lambda: (
        pm.PseudocountModel(),
        pm.PseudocountModel([0.25] * 4),
        pm.PseudocountModel().optimize(COLUMN, [100, 1000]),
    ),
    "lengths": lambda: (pm.mdl.model_length(np.arange(20_000), 4), pm.mdl.entropy(COLUMN)),
}


def call_all():
    return {name: call() for name, call in CALLS.items()}
