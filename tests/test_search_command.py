"""`parsimotif search`."""

import io
import itertools
import re
from pathlib import Path

import pytest
from Bio import SearchIO

import parsimotif as pm
from portable import DATA, FAMILY, PEAKS, PROTEINS
from proteins import fasta

QUERY = DATA / "query.fa"
LETTERS = pm.Sequences(QUERY)[0]


def test_biopython_reads_the_twelve_columns(cli):
    done = cli("search", QUERY, PROTEINS, "--iterations", 2, "--evalue", 0.1)
    result = pm.search(QUERY, PROTEINS, iterations=2, evalue=0.1)
    assert (done.returncode, done.stdout) == (0, result.to_text())
    [read] = SearchIO.parse(io.StringIO(done.stdout), "blast-tab")
    assert (read.id, len(read["two_copies"]), len(read.hsps)) == ("query", 2, len(result.hits))
    for hit in result.hits.to_pandas().itertuples():
        [hsp] = (hsp for hsp in read[hit.name] if hsp.hit_start == hit.target_start)
        assert (*hsp.query_range, hsp.hit_end) == (hit.query_start, hit.query_end, hit.target_end)
        pairs = list(zip(hit.query_aligned, hit.target_aligned, strict=True))
        assert hsp.aln_span == len(pairs)
        assert hsp.mismatch_num == sum(a != b and "-" not in (a, b) for a, b in pairs)
        assert hsp.gapopen_num == len(re.findall("-+", f"{hit.query_aligned} {hit.target_aligned}"))
        assert hsp.ident_pct == pytest.approx(100 * hit.identity, abs=1e-3)
        assert hsp.evalue == pytest.approx(hit.evalue, rel=0.01, abs=0)
        assert hsp.bitscore == pytest.approx(hit.bits, abs=0.051)


def test_each_query_gets_its_profile_and_alignment(cli, scratch):
    names = {"sp|P1|A": "sp_P1_A", "../up": "_up", "same": "same", "SAME": "SAME-2", "-": "query"}
    letters = itertools.cycle([LETTERS, "MKWLEHHPYCW"])
    Path("q.fa").write_text(fasta(dict(zip(names, letters, strict=False))))
    done = cli("search", "q.fa", PROTEINS, "--pssm", "p", "--a3m", "a/b", "-o", "hits.tsv")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    results = pm.search_many("q.fa", PROTEINS)
    assert Path("hits.tsv").read_text() == "".join(result.to_text() for result in results)
    assert len(list(Path("p").iterdir())) == 3 * len(names)
    for stem, result in zip(names.values(), results, strict=True):
        for end, format in {"pssm": "ascii", "asn": "checkpoint", "tsv": "tsv"}.items():
            assert Path(f"p/{stem}.{end}").read_text() == result.profile.to_text(format)
        assert (pm.build_profile(f"a/b/{stem}.a3m").scores == result.profile.scores).all()
    cli("search", QUERY, PROTEINS, "--pssm", "one", "--pssm-format", "ascii")
    assert [path.name for path in Path("one").iterdir()] == ["query.pssm"]


def test_a_bad_query_does_not_lose_the_others(cli, scratch):
    records = {
        "a": LETTERS,
        "typo": "MKW1E",
        "empty": "",
        "gene": "ATGGCC" * 20,
        "b": "-" + LETTERS,
    }
    Path("q.fa").write_text(fasta(records, width=200))
    done = cli("search", "q.fa", PROTEINS)
    assert done.returncode == 1
    assert {line.split("\t")[0] for line in done.stdout.splitlines()} == {"a", "b"}
    typo, empty, gene = done.stderr.splitlines()
    assert "q.fa, line 4: '1' is not a letter" in typo
    assert 'q.fa: "empty" is empty' in empty
    assert 'q.fa: "gene" is nucleotides' in gene


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([QUERY, PEAKS], "peaks.fa: these are nucleotide sequences"),
        ([QUERY, "empty.fa"], "empty.fa: the file holds no sequences"),
        ([QUERY, "names.fa"], "names.fa: the database is empty"),
        (["empty.fa", PROTEINS], "empty.fa: the file holds no sequences"),
        ([QUERY, "missing.fa"], "missing.fa: No such file"),
        ([QUERY, FAMILY], "this looks like an alignment"),
        ([QUERY, PROTEINS, "--evalue", "0"], "evalue: must be above 0"),
        ([QUERY, PROTEINS, "--iterations", "0"], "iterations: must be at least 1"),
        ([QUERY, PROTEINS, "--pseudocounts", "many"], "pseudocounts"),
        ([QUERY, "hits.tsv"], "hits.tsv is an input"),
    ],
)
def test_bad_input_leaves_the_old_output(cli, scratch, arguments, message):
    for name, text in {"empty.fa": "", "names.fa": ">a\n>b\n", "hits.tsv": "old"}.items():
        Path(name).write_text(text)
    done = cli("search", *arguments, "-o", "hits.tsv")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert Path("hits.tsv").read_text() == "old"


def test_standard_input_serves_every_round(cli):
    expected = pm.search(QUERY, PROTEINS, iterations=3, pseudocounts=20).to_text()
    for paths, piped in (((QUERY, "-"), PROTEINS), (("-", PROTEINS), QUERY)):
        options = "--iterations", 3, "--pseudocounts", 20
        assert cli("search", *paths, *options, input=piped.read_text()).stdout == expected


def test_it_says_when_the_query_is_an_alignment(cli):
    assert "one alignment of 40 rows" in cli("search", FAMILY, PROTEINS).stderr


def test_a_scan_with_a_profile_points_here(cli, scratch):
    pm.build_profile(FAMILY).write("family.pssm")
    assert "`parsimotif search`" in cli("scan", "family.pssm", PROTEINS).stderr


def test_names_stay_in_their_field():
    result = pm.search_many({"=cmd\tx": LETTERS}, {"a\nb": LETTERS})[0]
    assert result.to_text().split("\t")[:2] == ["%3Dcmd%09x", "a%0Ab"]
    assert result.alignment.to_text().count("\n") == 4
