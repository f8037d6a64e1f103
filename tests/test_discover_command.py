import csv
import gzip
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from Bio import motifs

import parsimotif as pm
from planting import matrix, plant, reverse_complement

PEAKS = Path(__file__).parents[1] / "examples/data/peaks.fa"


@pytest.fixture(scope="module")
def found():
    return pm.discover(PEAKS)


def test_the_table_is_that_of_python_with_or_without_a_folder(cli, found, tmp_path):
    assert len(found) == 2
    for extra in ([], ["-o", tmp_path]):
        run = cli("discover", PEAKS, *extra)
        assert (run.returncode, run.stdout, run.stderr) == (0, f"{found!r}\n", "")


def test_biopython_reads_the_meme_output_from_a_gzipped_pipe(cli, found):
    run = cli(
        "discover", "-", "--format", "meme", input=gzip.compress(PEAKS.read_bytes()), text=False
    )
    record = motifs.parse(io.StringIO(run.stdout.decode()), "minimal")
    assert [motif.name for motif in record] == ["motif1", "motif2"]
    for theirs, ours in zip(record, found, strict=True):
        table = np.array([theirs.pwm[letter] for letter in "ACGT"]).T
        np.testing.assert_allclose(table, ours.probabilities, atol=0.01)


def test_a_plain_search_does_not_import_numpy():
    code = "import sys, parsimotif.cli as c; c.main(sys.argv[1:]); sys.exit('numpy' in sys.modules)"
    assert (
        subprocess.run(
            [sys.executable, "-c", code, "discover", PEAKS], capture_output=True
        ).returncode
        == 0
    )


def test_the_folder_holds_motifs_and_sites(cli, found, tmp_path):
    cli("discover", PEAKS, "-o", tmp_path / "new/folder", check=True)
    folder = tmp_path / "new/folder"
    assert sorted(path.name for path in folder.iterdir()) == [
        "motifs.meme",
        "report.html",
        "sites.tsv",
    ]
    assert [m.consensus for m in pm.read_motifs(folder / "motifs.meme")] == [
        m.consensus for m in found
    ]
    with open(folder / "sites.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    sites = [(motif, site) for motif in found for site in motif.sites]
    for row, (motif, site) in zip(rows, sites, strict=True):
        letters = found.sequences[site.sequence][site.start : site.end]
        assert (row["motif"], row["sequence"]) == (motif.id, f"peak{site.sequence + 1}")
        assert (int(row["start"]), int(row["end"])) == (site.start, site.end)
        assert (row["strand"], row["match"]) == (
            ("+", letters) if site.strand > 0 else ("-", reverse_complement(letters))
        )


@pytest.mark.parametrize("alphabet", ["dna", "rna"])
def test_peaks_give_sites_in_genome_coordinates(cli, tmp_path, alphabet):
    word = "TTGACAGCTAGC"
    data = plant(np.random.default_rng(0), 80, 100, (matrix(word, 1), 1), flip=False)
    strands = ["+-"[row % 2] for row in range(80)]
    genome = "N" * 7 + "".join(
        t if s == "+" else reverse_complement(t) for t, s in zip(data.texts, strands, strict=True)
    )
    (tmp_path / "genome.fa").write_text(f">chr1\n{genome}\n")
    lines = (
        f"chr1\t{27 + 100 * row}\t{87 + 100 * row}\tp\t0\t{strand}\n"
        for row, strand in enumerate(strands)
    )
    (tmp_path / "peaks.bed").write_text("".join(lines))
    cli(
        "discover",
        "peaks.bed",
        "--genome",
        "genome.fa",
        "--alphabet",
        alphabet,
        "--width",
        12,
        "-o",
        "out",
        cwd=tmp_path,
        check=True,
    )
    rows = [line.split("\t") for line in (tmp_path / "out/sites.bed").read_text().splitlines()]
    spelled = {
        genome[int(r[1]) : int(r[2])]
        if r[5] == "+"
        else reverse_complement(genome[int(r[1]) : int(r[2])])
        for r in rows
    }
    assert len(rows) == 80
    assert spelled == {pm.read_motifs(tmp_path / "out/motifs.meme")[0].consensus.replace("U", "T")}
    assert spelled <= {word, reverse_complement(word)}


def test_known_motifs_name_the_results(cli, tmp_path):
    known = [
        pm.Motif.from_sites([word], id=word, name=name)
        for word, name in [("CTTATCT", "GATA"), ("TGACTCAGCA", "NFE2")]
    ]
    pm.write_motifs(known, tmp_path / "known.meme")
    lines = cli("discover", PEAKS, "--known", tmp_path / "known.meme").stdout.splitlines()
    assert [line.split()[7] for line in lines] == ["closest", "NFE2", "GATA"]
    match = pm.discover(PEAKS, known=known)[1].matches[0]
    assert (match.index, match.offset, match.strand) == (0, 0, -1)


def test_known_motifs_name_the_family_too(cli, tmp_path):
    words = {"BNC2": "TGACTCAGCA", "FOS::JUN": "TGACTCAGC", "FOSL1::JUNB": "TGACTCAG", "X": "CCCCG"}
    known = [pm.Motif.from_sites([word], id=word, name=name) for name, word in words.items()]
    pm.write_motifs(known, tmp_path / "known.meme")
    done = cli("discover", PEAKS, "--known", tmp_path / "known.meme", "-o", tmp_path / "out")
    assert re.search(r"BNC2 \(0\.\d+\) of FOS/JUN/BNC2, p=\S+e-0\d, E=", done.stdout)
    assert "FOS/JUN/BNC2</bdi> family" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_options_reach_the_search(cli):
    run = cli(
        "discover",
        PEAKS,
        "--max-motifs",
        1,
        "--width",
        7,
        "--forward-only",
        "--site-model",
        "anr",
        "--background-order",
        1,
        "--seed",
        3,
        "--threads",
        1,
    )
    expected = pm.discover(
        PEAKS,
        max_motifs=1,
        width=7,
        both_strands=False,
        site_model="anr",
        background_order=1,
        seed=3,
    )
    assert run.stdout == f"{expected!r}\n"
    assert "No motif" in cli("discover", PEAKS, "--control", PEAKS).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), ("", "no sequences"), ("name,score\nx,1\n", "not FASTA")],
)
def test_a_bad_file_gets_one_line(cli, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "in.fa").write_text(content)
    run = cli("discover", tmp_path / "in.fa")
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (1, "", 1)
    assert "in.fa" in run.stderr and cause in run.stderr


def test_one_bad_input_does_not_lose_the_others(cli, tmp_path):
    (tmp_path / "peaks.fa").write_text(">a\nACGTNNACGGTCATG\n")
    run = cli("discover", PEAKS, "absent.fa", "peaks.fa", "-o", "out", cwd=tmp_path)
    assert run.returncode == 1
    assert "absent.fa" in run.stderr and "2 ambiguous" in run.stderr
    counts = {
        path.name: len(pm.read_motifs(path / "motifs.meme"))
        for path in (tmp_path / "out").iterdir()
    }
    assert counts == {"peaks": 2, "peaks-2": 0}


@pytest.mark.parametrize("alphabet", ["rna", "RNA"])
def test_peaks_of_rna_are_read_on_their_own_strand(tmp_path, alphabet):
    (tmp_path / "genome.fa").write_text(">c\nAACCGTTTAG\n")
    (tmp_path / "peaks.bed").write_text("c\t0\t10\tp\t0\t-\n")
    found = pm.discover(tmp_path / "peaks.bed", genome=tmp_path / "genome.fa", alphabet=alphabet)
    assert list(found.sequences) == ["CUAAACGGUU"]


def test_sites_are_a_table_with_masks_and_data_frames(found):
    sites = found[0].sites
    reverse = sites[sites.strand < 0]
    assert list(reverse) == [site for site in sites if site.strand < 0] != []
    assert list(sites[1:3]) == list(sites[[1, 2]]) == [sites[1], sites[2]]
    for frame in (reverse.to_pandas(), reverse.to_polars()):
        assert list(frame.columns) == [*pm.Site._fields, "offset"]
        assert list(frame["offset"]) == sites.offset[sites.strand < 0].tolist()
