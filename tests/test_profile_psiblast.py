"""Profiles against the real psiblast, makeprofiledb and rpsblast."""

import csv
import gzip
import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import parsimotif as pm
from alignments import (
    RPSBLAST,
    blast,
    close_relatives,
    fasta,
    generated,
    needs_blast,
    psiblast_files,
)

pytestmark = needs_blast

# psiblast takes a minute over the three alignments that are deeper than this.
MOST_ROWS = np.inf if os.environ.get("PARSIMOTIF_TEST_ALL") else 5000


def all_scores(checkpoint):
    """The integers of all 28 letters, taken from the text and not through the reader."""
    return [int(score) for score in re.search(r"scores \{(.*?)\}", checkpoint, re.S)[1].split(",")]


def assert_same_as_psiblast(profile, ascii, checkpoint):
    assert all_scores(profile.to_text("checkpoint")) == all_scores(checkpoint.read_text())
    theirs = pm.read_profile(checkpoint)
    assert profile.query == theirs.query
    np.testing.assert_array_equal(profile.scores, theirs.scores)
    np.testing.assert_array_equal(profile.depths, theirs.depths)
    np.testing.assert_allclose(profile.observed, theirs.observed, rtol=0, atol=1e-11)
    np.testing.assert_allclose(profile.probabilities, theirs.probabilities, rtol=0, atol=1e-11)
    np.testing.assert_allclose(profile.information, theirs.information, rtol=0, atol=1e-10)
    np.testing.assert_allclose(profile.ungapped, theirs.ungapped, rtol=0, atol=1e-7)
    np.testing.assert_allclose(profile.gapped, theirs.gapped, rtol=0, atol=1e-7)
    assert pm.read_profile(ascii).to_text() == ascii.read_text()
    lines = zip(profile.to_text().split("\n"), ascii.read_text().split("\n"), strict=True)
    for ours, expected in ((ours, expected) for ours, expected in lines if ours != expected):
        # A percentage that is exactly a half goes up or down with the order of summation.
        ours, expected = ours.split(), expected.split()
        assert (ours[:22], ours[42:]) == (expected[:22], expected[42:])
        assert np.abs(np.array(ours[22:42], int) - np.array(expected[22:42], int)).max() == 1


def run_psiblast_on(texts, folder):
    def run(numbered):
        own = folder / str(numbered[0])
        own.mkdir()
        (own / "alignment.fa").write_text(numbered[1])
        return psiblast_files(own / "alignment.fa", own)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(run, enumerate(texts)))


def test_real_alignments_have_psiblasts_scores(shared_data, tmp_path):
    with open(shared_data / "alignments" / "MANIFEST.tsv") as file:
        entries = list(csv.DictReader(file, delimiter="\t"))
    names = [entry["file"] for entry in entries if 1 < int(entry["rows"]) <= MOST_ROWS]
    paths = [shared_data / "alignments" / name for name in names]
    assert len(paths) > 140
    expected = run_psiblast_on([gzip.decompress(p.read_bytes()).decode() for p in paths], tmp_path)
    for profile, files in zip(pm.build_profiles(paths), expected, strict=True):
        assert_same_as_psiblast(profile, *files)


@pytest.fixture(scope="module")
def generated_cases(tmp_path_factory):
    shapes = [(60, 90), (200, 40), (8, 30), (120, 200), (30, 12)]
    cases = [generated(seed, *shapes[seed % len(shapes)]) for seed in range(40)]
    cases += [close_relatives(0, 900, 150, 0.05), close_relatives(1, 900, 128, 0.03)]
    cases += [
        ["MKWLEHHC", "MKWLEHHC"],
        ["MKWLEHHC", "---LEHYC", "---IEHYC"],
        ["MKXXEHBZU", "MRWLEHDEC", "MR*LEHNQC"],
    ]
    files = run_psiblast_on(map(fasta, cases), tmp_path_factory.mktemp("generated"))
    return list(zip(cases, files, strict=True))


def test_generated_alignments_have_psiblasts_scores(generated_cases, simd_level):
    for rows, files in generated_cases:
        assert_same_as_psiblast(pm.build_profile(rows), *files)


def test_the_query_changes_places_with_the_first_row(tmp_path):
    rows = generated(3)
    (tmp_path / "a.fa").write_text(fasta(rows))
    query = next(i for i in range(20, 60) if re.fullmatch("[^-XBZJUO]{20}.*", rows[i]))
    files = psiblast_files(tmp_path / "a.fa", tmp_path, "-msa_master_idx", query + 1)
    assert_same_as_psiblast(pm.build_profile(tmp_path / "a.fa", query=query), *files)
    assert_same_as_psiblast(pm.build_profile(tmp_path / "a.fa", query=f"s{query}"), *files)


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    """A family with psiblast's checkpoint of it, and a database with distant members."""
    folder = tmp_path_factory.mktemp("search")
    rows = generated(5, rows=200, columns=120)
    (folder / "family.fa").write_text(fasta(rows[:30]))
    proteins = [row.replace("-", "") for row in rows[30:] + generated(6)]
    (folder / "proteins.fa").write_text(fasta(proteins))
    blast("makeblastdb", "-in", folder / "proteins.fa", "-dbtype", "prot")
    return folder, psiblast_files(folder / "family.fa", folder)[1]


def psiblast_hits(checkpoint, folder):
    database = ["-db", folder / "proteins.fa", "-comp_based_stats", 1]
    return blast("psiblast", "-in_pssm", checkpoint, *database, "-outfmt", 6).splitlines()


def rpsblast_hits(checkpoint, folder):
    listing, database = checkpoint.with_suffix(".list"), checkpoint.with_suffix(".db")
    listing.write_text(f"{checkpoint}\n")
    blast("makeprofiledb", "-in", listing, "-out", database, "-dbtype", "rps")
    query = ["-query", folder / "proteins.fa"]
    return blast(RPSBLAST, *query, "-db", database, "-outfmt", 6).splitlines()


@pytest.mark.parametrize("hits", [psiblast_hits, rpsblast_hits])
def test_blast_finds_the_same_hits_with_our_checkpoint(search, hits, tmp_path):
    folder, theirs = search
    pm.build_profile(folder / "family.fa").write(tmp_path / "ours.asn", format="checkpoint")
    expected = hits(theirs, folder)
    assert len(expected) > 50
    assert hits(tmp_path / "ours.asn", folder) == expected


@pytest.mark.parametrize("hits", [psiblast_hits, rpsblast_hits])
@pytest.mark.parametrize("kind", ["one row", "odd names", "mdl", "from ascii"])
def test_blast_takes_every_kind_of_checkpoint(search, hits, kind, tmp_path):
    folder, _ = search
    [family] = pm.read_alignments(folder / "family.fa")
    name = 'a "b", } -- é\n' + "|long" * 30
    profile = {
        "one row": pm.build_profile(family.rows[:1]),
        "odd names": pm.build_profile(pm.Alignment(family, names=[name] * len(family), name="é{")),
        "mdl": pm.build_profile(family, pseudocounts="mdl"),
        "from ascii": pm.read_profile(folder / "psiblast.pssm"),
    }[kind]
    profile.write(tmp_path / "ours.asn", format="checkpoint")
    assert len(hits(tmp_path / "ours.asn", folder)) > 20


def test_files_of_a_search_round_are_read(search, tmp_path):
    folder, _ = search
    query = pm.build_profile(folder / "family.fa").query.replace("O", "X")
    (tmp_path / "query.fa").write_text(f">first protein of the family\n{query}\n")
    options = ["-query", tmp_path / "query.fa", "-db", folder / "proteins.fa", "-num_iterations", 2]
    blast("psiblast", *options, "-out_pssm", tmp_path / "a", "-out_ascii_pssm", tmp_path / "b")
    checkpoint, ascii = pm.read_profile(tmp_path / "a"), pm.read_profile(tmp_path / "b")
    assert checkpoint.query == ascii.query == query
    assert checkpoint.name == "first protein of the family"
    np.testing.assert_array_equal(checkpoint.scores, ascii.scores)
    stated = re.search(r"PSI Ungapped +(\S+) +(\S+)", (tmp_path / "b").read_text()).groups()
    assert (ascii.ungapped.k, ascii.ungapped.lambda_) == tuple(map(float, stated))
