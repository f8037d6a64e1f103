"""`parsimotif scan`."""

import csv
import gzip
import io
import os
import shutil
import signal
import subprocess
import sys
from urllib.parse import unquote

import numpy as np
import pytest

import parsimotif as pm
from scan_oracle import random_motif, random_text, reverse_complement

SITE = "TGACTCAGGA"
COMMAND = [sys.executable, "-m", "parsimotif", "scan"]


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A file of one site, and a genome of several batches with motifs of every kind."""
    folder, random = tmp_path_factory.mktemp("scan"), np.random.default_rng(0)
    pm.write_motifs(pm.Motif.from_sites([SITE] * 5, id="M1", name="AP1"), folder / "site.meme")
    (folder / "small.fa").write_text(
        f">one first\nCC{SITE}NN\n>short\nACG\n>two\n{reverse_complement(SITE).lower()}\n"
    )
    motifs = [random_motif(random, width, id=f"w{width}") for width in (6, 11, 19, 70)]
    pm.write_motifs(motifs, folder / "motifs.meme")
    pieces = [random_text(random, 5000, ambiguous=0.001) for _ in range(50)]
    records = ["".join(random.choice(pieces, count)) for count in (450, 1, 0, 430, 3)]
    (folder / "genome.fa").write_text("".join(f">chr{i}\n{r}\n" for i, r in enumerate(records)))
    return folder


def test_the_three_formats(cli, files):
    def scan(*options):
        return cli("scan", "site.meme", "small.fa", *options, cwd=files)

    (files / "uniform.txt").write_text("A 0.25 C 0.25 G 0.25 T 0.25")
    result = scan("--background", "uniform.txt")
    assert result.stdout.splitlines() == [
        "sequence\tstart\tend\tmotif\tscore\tstrand\tname\tmatch\tpvalue\tqvalue",
        f"one\t2\t12\tM1\t19.786\t+\tAP1\t{SITE}\t9.537e-7\t3.815e-6",
        f"two\t0\t10\tM1\t19.786\t-\tAP1\t{SITE}\t9.537e-7\t3.815e-6",
    ]
    assert result.stderr == (
        "parsimotif: small.fa: 2 hits in 27 letters; skipped 2 ambiguous letters; "
        "skipped 1 record shorter than a motif; background A 0.25 C 0.25 G 0.25 T 0.25\n"
    )
    assert scan("--format", "bed").stdout == "one\t2\t12\tM1\t60\t+\ntwo\t0\t10\tM1\t60\t-\n"
    assert scan("--format", "gff", "--mask-lower-case", "--no-qvalues").stdout.splitlines() == [
        "##gff-version 3",
        "# background A 0.250000 C 0.250000 G 0.250000 T 0.250000",
        "one\tparsimotif\tnucleotide_motif\t3\t12\t19.786\t+\t.\t"
        f"Name=M1;Alias=AP1;match={SITE};pvalue=9.537e-7",
    ]


def test_streaming_gives_the_hits_and_qvalues_of_one_scan(cli, files, tmp_path):
    (tmp_path / "background").write_text("A 0.3\nC 0.2\nG 0.2\nT 0.3\n")
    inputs = (files / "motifs.meme", files / "genome.fa")
    options = ("--background", tmp_path / "background", "--pseudocounts", 1, "--pvalue", 5e-4)
    output = cli("scan", *inputs, *options, "--threads", 1).stdout
    assert output == cli("scan", *inputs, *options, "--threads", 3).stdout
    rows = table(output)
    hits = pm.scan(*inputs, background=tmp_path / "background", pseudocounts=1, pvalue=5e-4)
    assert len(rows) == len(hits) > 5000
    assert [row["sequence"] for row in rows] == [hits.sequence_names[i] for i in hits.sequence]
    assert [row["motif"] for row in rows] == [hits.motif_ids[i] for i in hits.motif]
    np.testing.assert_array_equal(column(rows, "start"), hits.start)
    np.testing.assert_allclose(column(rows, "score"), hits.score, atol=5.1e-4)
    np.testing.assert_allclose(column(rows, "pvalue"), hits.pvalue, rtol=5.1e-4)
    np.testing.assert_allclose(column(rows, "qvalue"), hits.qvalue, rtol=5.1e-4)


@pytest.mark.skipif(not shutil.which("bedtools"), reason="bedtools is not installed")
@pytest.mark.parametrize("format", ["tsv", "bed", "gff"])
def test_bedtools_cuts_out_the_matches(cli, files, tmp_path, format):
    hits, fasta = tmp_path / f"hits.{format}", tmp_path / "small.fa"
    fasta.write_text(f">one\nCC{SITE}NN\n>two\nC{reverse_complement(SITE)}\n")
    cli("scan", files / "site.meme", fasta, "--format", format, "-o", hits)
    lines = hits.read_text().splitlines(keepends=True)
    command = ["bedtools", "getfasta", "-s", "-fi", fasta, "-bed", "-"]
    cut = subprocess.check_output(command, input="".join(lines[format == "tsv" :]), text=True)
    assert cut.split() == [">one:2-12(+)", SITE, ">two:1-11(-)", SITE]
    again = cli("scan", files / "site.meme", "-", "--header-base", 0, "--format", format, input=cut)
    assert [line.split("\t")[:6] for line in again.stdout.splitlines()] == [
        line.rstrip().split("\t")[:6] for line in lines
    ]


def test_gzipped_fastq_on_standard_input_as_rna(cli, files):
    letters = (SITE + reverse_complement(SITE)).replace("T", "U")
    fastq = gzip.compress(f"@read\r\n{letters}\r\n+\r\n{'I' * 20}\r\n".encode())
    result = cli("scan", files / "site.meme", "-", input=fastq, text=False)
    assert [row["match"] for row in table(result.stdout.decode())] == [letters[:10]]


@pytest.mark.parametrize("format", ["ascii", "checkpoint", "tsv"])
def test_a_profile_is_scanned_from_its_file_or_a_pipe(cli, tmp_path, format):
    profile = pm.build_profile(["MKWLEHCDFYRW", "MRWIEHCEFYKW", "MKWVDHCDYYRW"])
    profile.write(tmp_path / "profile", format=format)
    (tmp_path / "proteins.fa").write_text(">p\nGGSMKWLEHCDFYRWGS\n")
    text = (tmp_path / "profile").read_text()
    (row,) = table(cli("scan", "-", tmp_path / "proteins.fa", input=text).stdout)
    assert (row["start"], row["end"], row["match"]) == ("3", "15", "MKWLEHCDFYRW")
    hits = pm.scan(pm.read_profile(tmp_path / "profile"), tmp_path / "proteins.fa")
    assert float(row["pvalue"]) == pytest.approx(hits.pvalue[0], rel=1e-3, abs=0)


@pytest.mark.parametrize("options", [[], ["--no-qvalues"]])
def test_a_damaged_file_adds_nothing_and_loses_no_other(cli, files, tmp_path, options):
    cut_short = gzip.compress((files / "genome.fa").read_bytes(), 1)[:-1000]
    (tmp_path / "cut.fa.gz").write_bytes(cut_short)
    inputs = ["small.fa", tmp_path / "cut.fa.gz", "missing.fa", "./small.fa"]
    result = cli("scan", "site.meme", *inputs, *options, "-o", tmp_path / "hits", cwd=files)
    assert result.returncode == 1
    assert "cut.fa.gz: the gzip data is truncated" in result.stderr
    assert "missing.fa: No such file" in result.stderr
    rows = table((tmp_path / "hits").read_text())
    assert [row["file"] for row in rows] == ["small.fa"] * 2 + ["./small.fa"] * 2

    (tmp_path / "hits").write_text("earlier")
    result = cli("scan", "site.meme", inputs[1], *options, "-o", tmp_path / "hits", cwd=files)
    assert (result.returncode, (tmp_path / "hits").read_text()) == (1, "earlier")
    assert sorted(os.listdir(tmp_path)) == ["cut.fa.gz", "hits"]


def test_a_folder_gets_one_file_per_input(cli, files, tmp_path):
    (tmp_path / "small.fa").write_text(f">other\n{SITE}\n")
    inputs = (files / "small.fa", tmp_path / "small.fa")
    cli("scan", files / "site.meme", *inputs, "--format", "bed", "-o", f"{tmp_path}/out/")
    lines = {path.name: len(path.read_text().splitlines()) for path in (tmp_path / "out").iterdir()}
    assert lines == {"small.bed": 2, "small-2.bed": 1}


def test_names_stay_text(cli, tmp_path):
    names = ['"quoted', "#comment", "=1+1", "a;b=c,d%e", "é\x1b[0m"]
    (tmp_path / "in.fa").write_text("".join(f">{name}\n{SITE}\n" for name in names))
    counts = "\n".join(f"{b} [{' '.join(str(9 * (a == b)) for a in SITE)}]" for b in "ACGT")
    (tmp_path / "motif").write_text(f">@id x;y=z&\n{counts}\n")
    rows = table(cli("scan", "motif", "in.fa", cwd=tmp_path).stdout)
    assert [row["sequence"][0] for row in rows] == list("%%%aé")
    assert [unquote(row["sequence"]) for row in rows] == names
    assert (rows[0]["motif"], rows[0]["name"]) == ("%40id", "x;y=z&")
    lines = cli("scan", "motif", "in.fa", "--format", "gff", cwd=tmp_path).stdout.splitlines()[2:]
    assert [unquote(line.split("\t")[0]) for line in lines] == names
    attributes = dict(pair.split("=") for pair in lines[0].split("\t")[8].split(";"))
    assert (attributes["Name"], unquote(attributes["Alias"])) == ("@id", "x;y=z&")


@pytest.mark.parametrize("format", ["bed", "gff"])
def test_bedtools_keeps_every_hit(cli, run, files, tmp_path, format):
    if not shutil.which("bedtools"):
        pytest.skip("bedtools is not on PATH")
    names = ["HG1#1#chr1", "a/b(c)=5%", "track1", "browser_2"]
    (tmp_path / "in.fa").write_text("".join(f">{name}\n{SITE}\n" for name in names))
    cli("scan", files / "site.meme", "in.fa", "--format", format, "-o", "hits", cwd=tmp_path)
    kept = run("bedtools", "sort", "-i", "hits", cwd=tmp_path).splitlines()
    assert {unquote(line.split("\t")[0]) for line in kept} == set(names)
    cut = run("bedtools", "getfasta", "-tab", "-fi", "in.fa", "-bed", "hits", cwd=tmp_path)
    assert cut.split()[1::2] == [SITE] * 2


def test_an_unreachable_threshold_is_said_so(cli, files):
    result = cli("scan", "site.meme", "small.fa", "--pvalue", "1e-9", cwd=files)
    assert (result.returncode, table(result.stdout)) == (0, [])
    assert "no word can reach the p-value 1e-9 for M1 (at best 9.54e-7)" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["site.meme", "-"], ">p\nMKLVFEQWRP\n", "they are protein, but the motifs are DNA"),
        (["site.meme", "site.meme"], "", "looks like a motif file"),
        (["-", "small.fa"], "CLUSTAL W\n\na ACGT\n", "looks like an alignment"),
        (["site.meme", "-"], "", "holds no sequences"),
        (["site.meme", "small.fa", "--pvalue", "2"], "", "pvalue: must be above 0 and at most 1"),
        (["site.meme", "small.fa", "--header-base", "0"], "", 'the name "one" is not chromosome'),
        (["site.meme", "small.fa", "-o", "small.fa"], "", "is an input"),
    ],
)
def test_errors_are_one_line(cli, files, arguments, text, message):
    result = cli("scan", *arguments, cwd=files, input=text)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert message in result.stderr


def start_long_scan(files, *options):
    """A scan with 35 million hits, whose first has been written."""
    command = [*COMMAND, "motifs.meme", "genome.fa", "--pvalue", "1", "--no-qvalues", *options]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, cwd=files, env=environment, **pipes)
    assert process.stdout.readline().startswith(b"sequence")
    return process


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_hits_come_as_they_are_found_and_a_closed_pipe_is_quiet(files):
    with start_long_scan(files) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_the_scan(files):
    with start_long_scan(files) as process:
        process.send_signal(signal.SIGINT)
        written, messages = process.communicate()
        assert (process.returncode, messages) == (130, b"")
        assert written.count(b"\n") < 10_000_000
