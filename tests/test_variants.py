"""Variants against brute force on whole chromosomes, and files as they come."""

import gzip
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from Bio import bgzf
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm
from scan_oracle import (
    exact_pvalues,
    log_odds,
    random_motif,
    random_text,
    reverse_complement,
    window_scores,
)

GATA = pm.Motif.from_sites(["AGATAAGG"], name="GATA")
#         1   5    10   15   20   25   30
GENOME = "CCCCAGATCAGGCCCCTTCCTTATCTCCNCCC"
HEADER = "##fileformat=VCFv4.3\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
RECORDS = "chr1\t9\trs1\tC\tG,A\t.\tPASS\t.\nchr1\t21\t.\tTT\tT\t50\t.\tDP=3\n"
ROWS = [("chr1", 9, "C", "G"), ("chr1", 9, "C", "A"), ("chr1", 21, "TT", "T")]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("genome.fa").write_text(f">chr1 first\n{GENOME}\n>chrM\n{GENOME}\n")
    Path("calls.vcf").write_text(HEADER + RECORDS)
    pm.write_motifs(GATA, "gata.meme")


def score(variants, genome="genome.fa", motifs=GATA, **options):
    return pm.score_variants(motifs, variants, genome, **options)


def table(effects):
    return np.column_stack([getattr(effects, name) for name in effects._COLUMNS])


def write_genome(path, chromosomes, indexed):
    """With lines of 50 letters, and the index that samtools would write."""
    text, index = "", ""
    for name, letters in chromosomes.items():
        text += f">{name}\n"
        index += f"{name}\t{len(letters)}\t{len(text)}\t50\t51\n"
        text += "".join(f"{letters[at : at + 50]}\n" for at in range(0, len(letters), 50))
    Path(path).write_text(text)
    if indexed:
        Path(f"{path}.fai").write_text(index)
    return path


def placements(reference, alternate):
    """Every way to write the change with no padding: its start, and its length in each allele."""
    shorter = min(len(reference), len(alternate))
    for kept in range(shorter, -1, -1):
        found = [
            (at, len(reference) - kept, len(alternate) - kept)
            for at in range(kept + 1)
            if reference[:at] == alternate[:at]
            and reference[len(reference) - kept + at :] == alternate[len(alternate) - kept + at :]
        ]
        if found:
            return found


def has_one_place(chromosome, position, ref, alt):
    before, after = chromosome[: position - 1][-1:], chromosome[position - 1 + len(ref) :][:1]
    return len(placements(before + ref + after, before + alt + after)) == 1


def brute_force(motifs, chromosome, rows, background, strands, pvalue):
    """Scores all of both chromosomes, and keeps the windows that the variant changes."""
    expected = []
    for variant, (_, position, ref, alt) in enumerate(rows):
        changed = chromosome[: position - 1] + alt + chromosome[position - 1 + len(ref) :]
        if "N" in ref + alt or changed == chromosome:
            continue
        ways = placements(chromosome, changed)
        if len(ways) <= 6:
            # As written: at the first place that leaves the padding base alone.
            ways = [way for way in ways if way[0] >= position - (not alt)][:1] or ways[-1:]
        for index, motif in enumerate(motifs):
            odds, best = log_odds(motif, background), []
            for side, text in enumerate((chromosome, changed), 1):
                scores = window_scores(odds, text, "ACGT", strands)
                starts = np.arange(scores.shape[1])
                holds = [(starts < w[0] + w[side]) & (starts + len(odds) > w[0]) for w in ways]
                best.append(np.fmax.reduce(scores[:, np.all(holds, 0)], None, initial=-np.inf))
            pvalues = exact_pvalues(odds, background, best)
            if min(pvalues) <= pvalue * (1 + 1e-12):
                expected.append((variant, index, *best, *pvalues))
    return np.reshape(expected, (-1, 6))


def random_rows(random, chromosome, count, letters="ACGT"):
    rows = []
    for _ in range(count):
        start = random.choice([0, len(chromosome) - 1, *random.integers(len(chromosome), size=6)])
        removed, added = random.choice([0, 1, 1, 1, 2, 5, 40], 2).tolist()
        ref = chromosome[start : start + max(removed, 1)]
        alt = ref * (removed == 0) + random_text(random, added, letters)
        rows.append(("c", int(start) + 1, ref, alt))
    return rows


@pytest.mark.filterwarnings("ignore:no word can reach")
@given(st.integers(0, 9999), st.sampled_from(["ACGT", "AAAAAAAC"]), st.booleans(), st.booleans())
def test_scores_equal_brute_force(tmp_path_factory, seed, letters, both_strands, indexed):
    random = np.random.default_rng(seed)
    chromosome = random_text(random, random.choice([3, 30, 120]), letters)
    chromosome = chromosome.replace("CCA", "CNA", 1)
    motifs = [random_motif(random, width) for width in random.integers(1, 12, 3)]
    rows, pvalue = random_rows(random, chromosome, 12, letters), random.choice([0.01, 0.1, 0.4])
    genome = write_genome(tmp_path_factory.mktemp("genome") / "g.fa", {"c": chromosome}, indexed)
    background = [0.3, 0.2, 0.2, 0.3]
    options = {"pvalue": pvalue, "both_strands": both_strands, "background": background}
    found = table(score(rows, genome, motifs, **options))
    expected = brute_force(motifs, chromosome, rows, background, 1 + both_strands, pvalue)
    np.testing.assert_allclose(found[:, :4], expected[:, :4], atol=1e-9)
    is_hit = expected[:, 4:] <= pvalue * (1 + 1e-12)
    np.testing.assert_array_equal(found[:, 4:] <= pvalue, is_hit)
    np.testing.assert_allclose(found[:, 4:][is_hit], expected[:, 4:][is_hit], rtol=0.01)
    np.testing.assert_allclose(found[:, 4:], expected[:, 4:], rtol=0.02)


def test_hits_are_those_of_a_scan_with_wide_motifs_too(tmp_path, simd_level):
    random = np.random.default_rng(1)
    chromosome = random_text(random, 3000)
    motifs = [random_motif(random, width) for width in (6, 15, 33, 70)]
    genome = write_genome(tmp_path / "g.fa", {"c": chromosome}, indexed=True)
    rows = [("c", at + 1, base, "CA"[base == "C"]) for at, base in enumerate(chromosome)]
    effects, hits = (
        score(rows, genome, motifs, pvalue=1e-3),
        pm.scan(motifs, chromosome, pvalue=1e-3),
    )
    best = {}
    for row in np.argsort(hits.score):
        for at in range(hits.start[row], hits.end[row]):
            best[at, hits.motif[row]] = [hits.score[row], hits.pvalue[row]]
    found = table(effects[effects.ref_pvalue <= 1e-3]).tolist()
    assert {(row[0], row[1]): [row[2], row[4]] for row in found} == best
    assert set(hits.motif) == {0, 1, 2, 3}


def test_batches_threads_order_and_strand_change_nothing(tmp_path):
    random = np.random.default_rng(2)
    chromosome = random_text(random, 20_000)
    both = {"c": chromosome, "turned": reverse_complement(chromosome)}
    genome = write_genome(tmp_path / "g.fa", both, indexed=False)
    motifs, rows = [random_motif(random, 8), GATA], random_rows(random, chromosome, 1000)
    once = score(rows, genome, motifs, pvalue=1e-3, threads=1)
    many = score(rows * 70, genome, motifs, pvalue=1e-3, threads=3)
    many.variant %= len(rows)
    np.testing.assert_array_equal(table(many), np.tile(table(once), (70, 1)))
    turned = [
        ("turned", len(chromosome) - at - len(ref) + 2, *map(reverse_complement, (ref, alt)))
        for _, at, ref, alt in rows
    ]
    # An indel that could be written at several places counts where it is written.
    is_unique = np.array([has_one_place(chromosome, *row[1:]) for row in rows])
    back, once = (
        e[is_unique[e.variant]] for e in (score(turned, genome, motifs, pvalue=1e-3), once)
    )
    np.testing.assert_array_equal(table(back), table(once))
    assert len(once) > 30


def test_a_repeat_that_stays_long_enough_keeps_its_site(tmp_path):
    genome = write_genome(tmp_path / "g.fa", {"c": "TTG" + "CA" * 30 + "GTT"}, indexed=False)
    motif = pm.Motif.from_sites(["CACACACA"])
    assert not score([("c", 3, "GCA", "G"), ("c", 31, "A", "ACA")], genome, motif)
    spellings = [("c", 3, "G" + "CA" * 27, "G"), ("c", 9, "A" + "CA" * 27, "A")]
    left, right = table(score(spellings, genome, motif))
    assert left[2] > 15 > left[3]
    assert left[1:].tolist() == right[1:].tolist()


def test_a_vcf_gives_what_its_rows_give(files):
    effects = score("calls.vcf")
    assert (effects.variant.tolist(), np.sign(effects.difference).tolist()) == ([1, 2], [1, -1])
    assert (effects.ids, effects.alts) == (["rs1", "rs1", "."], ["G", "A", "T"])
    frames = pd.DataFrame(ROWS), pl.DataFrame(ROWS, orient="row")
    ensembl = [(np.int64(1), *row[1:]) for row in ROWS], [("MT", *row[1:]) for row in ROWS]
    unpadded = [*ROWS[:2], ("chr1", 22, "T", "-")], [*ROWS[:2], ["chr1", 21, "t", ""]]
    for rows in (ROWS, iter(ROWS), *frames, *ensembl, *unpadded):
        np.testing.assert_array_equal(table(score(rows)), table(effects))
    for frame in (effects[1:].to_pandas(), effects[1:].to_polars()):
        row = [frame[name][0] for name in ("chromosome", "position", "ref", "alt", "motif_name")]
        assert row == ["chr1", 21, "TT", "T", "GATA"]


def bgzipped(data):
    with bgzf.BgzfWriter(fileobj=(buffer := io.BytesIO())) as writer:
        writer.write(data)
        buffer.close = lambda: None
    return buffer.getvalue()


SPELLINGS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "bgzip": lambda text: bgzipped(text.encode()),
    "no header": lambda text: RECORDS.encode(),
    "five columns": lambda text: b"chr1\t9\trs1\tC\tG,A\nchr1\t21\t.\tTT\tT",
    "windows": lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
    "lower case": lambda text: text.lower().encode(),
    "no prefix": lambda text: text.replace("chr1", "1").encode(),
    "latin-1": lambda text: text.replace("DP=3", "NOTE=café").encode("latin-1"),
    "samples": lambda text: text.replace("\n", "\tGT" + "\t0|1" * 100_000 + "\n").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_a_vcf(files, spelling):
    Path("other").write_bytes(SPELLINGS[spelling](HEADER + RECORDS))
    np.testing.assert_array_equal(table(score("other")), table(score(ROWS)))


def test_spellings_of_a_genome(files):
    Path("gzipped").write_bytes(gzip.compress(Path("genome.fa").read_bytes()))
    Path("ragged").write_text(f">empty\n>1\n{GENOME[:7].lower()}\r\n\n{GENOME[7:]}")
    for name, before in {"stale": {"chr1": "ACGT" * 40}, "lacking": {"chr2": GENOME}}.items():
        write_genome(name, before, indexed=True)
        write_genome(name, {"chr2": GENOME, "chr1": GENOME}, indexed=False)
    for genome in ("gzipped", "ragged", "stale", "lacking"):
        np.testing.assert_array_equal(table(score(ROWS, genome)), table(score(ROWS)))


def test_what_cannot_be_scored_is_counted(files):
    alts = "<DEL>,*,.,C[chr2:5[,]chr2:5]C,.C,<NON_REF>,N,C,A"
    records = [f"chr1\t9\t.\tC\t{alts}", "chr1\t29\t.\tA\tC", "chr1\t2\t.\tN\tA", "x\t0\t.\tN\t."]
    Path("odd.vcf").write_text("\n".join(records))
    effects = score("odd.vcf")
    assert effects.skipped == {"symbolic": 8, "ambiguous": 3, "unchanged": 1}
    assert [effects.alts[variant] for variant in effects.variant] == ["A"]
    Path("none.vcf").write_text(HEADER)
    assert len(score("none.vcf").to_pandas()) == len(score([])) == len(score(ROWS, motifs=[])) == 0


def test_lower_case_is_masked_on_request(files):
    write_genome("soft.fa", {"chr1": GENOME[:9].lower() + GENOME[9:]}, indexed=True)
    assert score(ROWS, "soft.fa").variant.tolist() == [1, 2]
    masked = score(ROWS, "soft.fa", mask_lower_case=True)
    assert (masked.variant.tolist(), masked.skipped["ambiguous"]) == ([2], 2)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ("chr1\t8\t.\tC\tA", 'REF is "C" at chr1:8, but the genome has "T"; .* another assembly'),
        ("chr1\t32\t.\tCC\tC", "past the end .* 32 letters; .* another assembly"),
        (f"chr1\t{2**64 - 1}\t.\tC\tA", "past the end"),
        ("chr7\t8\t.\tC\tA", 'the genome lacks "chr7"; it has "chr1", "chrM"'),
        ("chr1\t0\t.\tC\tA", "count from 1"),
        ("chr1\t9.0\t.\tC\tA", "POS is not a whole number"),
        ("chr1\t9\t.\t-\tA", "the base before"),
        ("chr1\t9\t.\tC\tA/T", 'ALT "A/T" is not bases'),
        ("chr1\t9\t.\t1\tA", 'REF "1" is not bases'),
        ("chr1 9 . C A", "with tabs between"),
        ("chr1\t9\tC\tA", "not VCF"),
    ],
)
def test_a_bad_record_is_named(files, record, message):
    Path("bad.vcf").write_text(HEADER + RECORDS + record)
    with pytest.raises(pm.FormatError, match=f"bad.vcf, line 5: .*{message}"):
        score("bad.vcf")


def test_other_bad_inputs_are_named(files):
    Path("empty").touch()
    Path("twice.fa").write_text(f">chr1\n{GENOME}\n" * 2)
    Path("protein.fa").write_text(f">chr1\nEFLP{GENOME[4:]}\n")
    for arguments, message in [
        (([*ROWS, ("chr1", 8, "C", "A")],), "variants: item 3: REF is"),
        (([("chr1", 9, "C")],), r"variants: item 0: must be \(chromosome"),
        (("empty",), "the file is empty"),
        (("genome.fa",), "looks like FASTA"),
        ((ROWS, "calls.vcf"), "the genome is not FASTA"),
        ((ROWS, "twice.fa"), "a second record"),
        ((ROWS, "protein.fa"), "not bases"),
        ((ROWS, "genome.fa", pm.Motif.from_sites(["HRDLKPEN"])), "motifs: must be of DNA"),
        ((ROWS, "genome.fa", pm.Motif.from_sites(["A" * 1001])), "above the limit of 1000"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            score(*arguments)


def test_progress_can_stop_a_call(files):
    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        score(ROWS, progress=stop)


def test_the_command_prints_what_python_gives(files, cli):
    text = HEADER + RECORDS.replace("rs1", "=1+1") + "chr1\t3\t.\tC\t<DEL>\n"
    done = cli("variants", "gata.meme", "-", "--genome", "genome.fa", input=text)
    assert done.stderr == "parsimotif: 2 effects of 4 variants; skipped 1 symbolic allele\n"
    printed, frame = pd.read_table(io.StringIO(done.stdout)), score(ROWS).to_pandas()
    assert (printed["id"].tolist(), set(printed["name"])) == (["%3D1+1", "."], {"GATA"})
    for name in ("chromosome", "position", "ref", "alt"):
        assert printed[name].tolist() == frame[name].tolist()
    for name in ("ref_score", "alt_score", "difference", "ref_pvalue", "alt_pvalue"):
        np.testing.assert_allclose(printed[name], frame[name], rtol=1e-3)


def test_the_command_shortens_long_alleles_and_spells_infinity(files, cli):
    text = f"chr1\t1\t.\tC\t{'AGATAAGG' * 200}\n"
    done = cli(
        "variants", "gata.meme", "-", "--genome", "genome.fa", "--pseudocounts=0", input=text
    )
    cells = done.stdout.splitlines()[1].split("\t")
    assert (cells[4], *cells[7:11]) == ("AGATAAGGAG...(1600)", "-inf", "16.000", "inf", "1.000e0")


def test_the_command_writes_a_whole_file_or_none_and_needs_no_numpy(files, cli, run):
    arguments = ["variants", "gata.meme", "calls.vcf", "--genome", "genome.fa", "-o"]
    program = "import sys, parsimotif.cli as c; c.main(sys.argv[1:]); print('numpy' in sys.modules)"
    assert run(sys.executable, "-c", program, *arguments, "out.tsv.gz") == "False\n"
    assert len(pd.read_table("out.tsv.gz")) == 2
    assert "is an input" in cli(*arguments, "calls.vcf").stderr
    Path("calls.vcf").write_text(RECORDS * 40_000 + "chr1\t8\t.\tC\tA\n")
    before = set(Path().iterdir())
    done = cli(*arguments, "out.tsv")
    assert (done.returncode, set(Path().iterdir())) == (1, before)
    assert "line 80001: REF is" in done.stderr


def test_the_strongest_gains_in_tert_are_new_ets_sites(shared_data):
    folder = shared_data / "variants"
    measured = pd.read_table(folder / "satmut.variants.tsv.gz").query("element == 'TERT-GBM'")
    # These are C228T and C250T, the mutations that recur in tumours.
    strongest = measured.nlargest(2, "log2_effect")[["element", "position", "ref", "alt"]]
    known = pm.read_motifs(shared_data / "motifs" / "JASPAR2024_CORE_vertebrates.meme")
    effects = score(strongest, folder / "satmut.elements.fa.gz", known).to_pandas()
    gains = effects.query("ref_pvalue > 1e-4 and motif_name.str.match('GABPA|ET[SV]|EL[FK]')")
    assert set(gains["variant"]) == {0, 1}
