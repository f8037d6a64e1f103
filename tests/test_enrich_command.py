"""Enrichment from files: the command, controls drawn from a genome, the table and the report."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import parsimotif as pm
from parsimotif import _native
from parsimotif._job import Job
from parsimotif.cli import main
from test_enrich import AP1, DECOYS, GATA, GC_BOX, dna, known
from test_report import MARKUP, PEAKS, Page

MOTIFS = known(AP1, AP1[1:-1], GATA, GC_BOX)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A genome whose GC-rich stretches all have GC boxes, and peaks in some that have AP-1 too."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("genome")
    is_rich = np.arange(1200) % 3 == 0
    stretches = dna(rng, 1200, 500, np.where(is_rich, 0.62, 0.38))
    for index in np.flatnonzero(is_rich):
        text = list(stretches[index])
        for start in np.arange(0, 500, 50) + rng.integers(40, size=10):
            text[start : start + 9] = GC_BOX
        text[246:255] = AP1 if index % 9 else text[246:255]
        stretches[index] = "".join(text)
    records = ("".join(stretches[:600]), "".join(stretches[600:]).lower() + "N" * 5000)
    lines = ("\n".join(text[at : at + 70] for at in range(0, len(text), 70)) for text in records)
    (folder / "genome.fa").write_text(">chr1 first\n{}\n>chr2\n{}\n".format(*lines))
    starts = [(1 + i // 600, i % 600 * 500 + 200) for i in np.flatnonzero(is_rich)]
    (folder / "peaks.bed").write_text("".join(f"chr{c}\t{at}\t{at + 100}\n" for c, at in starts))
    pm.write_motifs(MOTIFS, folder / "known.meme")
    return folder


@pytest.fixture(autouse=True)
def _in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def gc_shares(sequences):
    return np.array([(text.count("G") + text.count("C")) / len(text) for text in sequences])


def drawn(peaks, genome="genome.fa", seed=0):
    return pm.Sequences._wrap(_native.matched_windows(genome, peaks._encoded, peaks, seed, Job(1)))


def test_windows_match_the_peaks_and_avoid_them_and_one_another(tmp_path):
    rng = np.random.default_rng(1)
    starts = rng.choice(np.arange(0, 300_000, 1500), 60, replace=False) + 200
    bed = tmp_path / "uneven.bed"
    bed.write_text("".join(f"chr2\t{at}\t{at + rng.choice([60, 150])}\n" for at in starts))
    peaks = pm.read_peaks(bed, "genome.fa", size=None)
    windows, genome = drawn(peaks), pm.Sequences("genome.fa")
    assert 3.8 * len(peaks) <= len(windows) <= 4 * len(peaks)
    for length in (60, 150):
        ours, theirs = (gc_shares(each)[each.lengths == length] for each in (peaks, windows))
        assert len(theirs) / len(windows) == pytest.approx(len(ours) / len(peaks), abs=0.02)
        quantiles = [np.quantile(each, [0.25, 0.5, 0.75]) for each in (ours, theirs)]
        np.testing.assert_allclose(*quantiles, atol=0.021)
    covered = np.zeros((2, 305_000), int)
    for start, end in zip(peaks.starts, peaks.ends, strict=True):
        covered[1, start:end] += 1
    for name, text in zip(windows.names, windows, strict=True):
        record, (start, end) = int(name[3]) - 1, map(int, name[5:].split("-"))
        assert text == genome[record][start:end] and "N" not in text
        covered[record, start:end] += 1
    assert covered.max() == 1 and covered[0].any()

    packed = tmp_path / "genome.fa.gz"
    packed.write_bytes(gzip.compress(Path("genome.fa").read_bytes().replace(b"\n", b"\r\n"), 1))
    assert drawn(peaks, packed) == windows != drawn(peaks, seed=1)


def test_matched_windows_cancel_what_all_such_sequence_has():
    def enriched(sequences="peaks.bed", **arguments):
        table = pm.enrich(MOTIFS + DECOYS[:20], sequences, genome="genome.fa", **arguments)
        return {MOTIFS[family].name for family in table.family[table.qvalue < 1e-3] if family < 4}

    assert enriched(control="shuffles") == {AP1, GC_BOX}
    peaks = pm.read_peaks("peaks.bed", "genome.fa")
    Path("cut.fa").write_text("".join(f">\n{text}\n" for text in peaks))
    assert enriched() == enriched(peaks) == enriched("cut.fa") == enriched(list(peaks)) == {AP1}


def test_discovery_takes_matched_windows_too(capsys):
    found = pm.discover("peaks.bed", genome="genome.fa", control="genome")
    assert [pm.match_motifs(motif, MOTIFS)[0].index for motif in found] == [0]
    assert found.settings["control"] == "genome" and found[0].fold > 10
    assert main(["discover", "peaks.bed", "--genome", "genome.fa", "--control", "genome"]) == 0
    assert capsys.readouterr().out.strip() == repr(found)


def test_a_genome_with_nothing_like_the_peaks_is_an_error(tmp_path):
    (tmp_path / "tiny.fa").write_text(">chr1\n" + "AT" * 500)
    with pytest.raises(pm.FormatError, match=r"tiny.fa.* no window of their length and GC"):
        pm.enrich(MOTIFS, ["GGCCGGCCATGGCC"], genome=tmp_path / "tiny.fa")
    (tmp_path / "odd.fa").write_text(">chr1\nGGCCGGCC7TGGCC\n")
    with pytest.raises(pm.FormatError, match=r"odd.fa.* in chr1:0-14, .*7"):
        pm.enrich(MOTIFS, ["GGCCGGCCCTGGCC"], genome=tmp_path / "odd.fa")


def test_the_command_prints_and_saves_what_the_function_gives(tmp_path, capsys):
    table = pm.enrich("known.meme", "peaks.bed", genome="genome.fa")
    command = ["enrich", "known.meme", "peaks.bed", "--genome", "genome.fa"]
    assert main([*command, "-o", str(tmp_path / "out")]) == 0
    assert capsys.readouterr().out.splitlines() == repr(table).splitlines()[1:]
    assert (tmp_path / "out" / "report.html").read_text("utf-8") == table.report()
    assert main([*command, "--format", "tsv"]) == 0
    assert capsys.readouterr().out == (tmp_path / "out" / "enrichment.tsv").read_text()

    saved, frame = pd.read_csv(tmp_path / "out" / "enrichment.tsv", sep="\t"), table.to_pandas()
    assert set(frame) - set(saved) == {"motif", "family"}
    for name, column in saved.items():
        is_text = name.endswith(("_id", "_name"))
        assert list(frame[name]) == (list(column) if is_text else pytest.approx(column, abs=0.006))
    table[1:3].save(tmp_path / "part")
    assert len(pd.read_csv(tmp_path / "part" / "enrichment.tsv", sep="\t")) == 2


def test_the_command_reads_a_signal_and_says_what_it_left_out(tmp_path, capsys):
    peaks = pm.read_peaks("peaks.bed", "genome.fa")
    rows = [f"{text},{i % 7 - 9 * (AP1 in text) if i else 'NA'}\n" for i, text in enumerate(peaks)]
    (tmp_path / "reporters.csv").write_text("sequence,activity\n" + "".join(rows))
    assert main(["enrich", "known.meme", f"{tmp_path}/reporters.csv", "--signal", "activity"]) == 0
    printed, said = capsys.readouterr()
    assert "(lowers)" in printed.splitlines()[1] and "1 unmeasured sequence" in said


def test_a_plain_run_reads_a_pipe_and_does_not_import_numpy():
    code = "import sys, parsimotif.cli as c; c.main(sys.argv[1:]); sys.exit('numpy' in sys.modules)"
    command = [sys.executable, "-c", code, "enrich", "known.meme", "-"]
    done = subprocess.run(command, input=PEAKS.read_text(), capture_output=True, text=True)
    assert done.returncode == 0 and GATA in done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["absent.meme", "peaks.bed"],
        ["known.meme", "peaks.bed"],
        ["genome.fa", "known.meme"],
        ["known.meme", str(PEAKS), "-o", "known.meme"],
        ["known.meme", str(PEAKS), "--control", "genome"],
        ["known.meme", "peaks.bed", "--genome", "genome.fa", "--signal", "absent"],
    ],
)
def test_bad_input_is_one_line(arguments, capsys):
    assert main(["enrich", *arguments]) == 1
    printed, said = capsys.readouterr()
    assert not printed and said.startswith("parsimotif: error: ") and said.count("\n") == 1


def test_the_report_has_a_logo_for_each_family_and_keeps_names_as_text(tmp_path):
    motifs = [pm.Motif(MOTIFS[0].probabilities, id="a\tb", name=MARKUP), *MOTIFS[1:]]
    table = pm.enrich(motifs, "peaks.bed", genome="genome.fa", control="shuffles")
    page = Page(table)
    assert page.texts(".//h1") == ["2 enriched families in peaks.bed"]
    rows = page.root.findall(".//section/details")
    assert [len(row.findall("summary//svg")) for row in rows] == [1, 1]
    members = [[cell.text for cell in row.iterfind(".//tbody/tr/td[1]/bdi")] for row in rows]
    assert sorted(members) == [[MARKUP, AP1[1:-1]], [GC_BOX]]
    assert not page.root.findall(".//script") and not page.root.findall(".//img")
    table.save(tmp_path)
    assert {line.count("\t") for line in (tmp_path / "enrichment.tsv").open()} == {14}
    assert Page(table[table.qvalue > 0.05]).texts(".//h1") == ["No motif enriched in peaks.bed"]


@pytest.mark.parametrize("value", [-0.0, -1e-4])
def test_what_rounds_to_zero_has_no_sign(value):
    row = dict.fromkeys(pm.Enrichment._COLUMNS, 0) | {"bits_added": -0.006}
    for name in ("bits_saved", "log10_pvalue", "log2_odds_ratio", "log10_central_pvalue"):
        row[name] = value
    cells = _native.enrichment_tsv([row], [("id", "name", "ACGT")]).decode().split()
    assert [cell for cell in cells if cell.startswith("-")] == ["-0.01"]
