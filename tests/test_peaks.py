import gzip
import pickle
import shutil
import subprocess
import textwrap

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm

RNG = np.random.default_rng(0)
GENOME = {
    name: "".join(RNG.choice(list("ACGTacgtN"), length))
    for name, length in [("chr1", 20_000), ("chr2", 333), ("chrM", 30)]
}
BED = "chr2\t100\t200\tfirst\t0\t-\nchr1\t19000\t19011\t.\t0\t+\nchr1\t10\t20\tthird\t0\t-\n"
WINDOWS = [("chr2", 100, 200), ("chr1", 18955, 19055), ("chr1", 0, 65)]


def fasta(records=GENOME, width=60, end="\n"):
    """The text of a genome, and of its index."""
    text = index = ""
    for name, letters in records.items():
        text += f">{name} a record{end}"
        per_line = min(width, len(letters))
        index += f"{name}\t{len(letters)}\t{len(text)}\t{per_line}\t{per_line + len(end)}\n"
        text += "".join(letters[at : at + width] + end for at in range(0, len(letters), width))
    return text, index


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(bed, genome=None, index=None, **options):
        folder = tmp_path_factory.mktemp("peaks")
        files = {"peaks": bed, "genome": fasta()[0] if genome is None else genome}
        files |= {} if index is None else {"genome.fai": index}
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        peaks = pm.read_peaks(folder / "peaks", folder / "genome", **options)
        assert {path.name for path in folder.iterdir()} == set(files)
        return peaks

    return read


def assert_cut(peaks, windows=WINDOWS, genome=GENOME):
    assert list(zip(peaks.chromosomes, peaks.starts, peaks.ends, strict=True)) == windows
    assert list(peaks) == [genome[name][start:end].upper() for name, start, end in windows]


def need(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not on PATH")


@given(
    st.lists(
        st.tuples(st.sampled_from(list(GENOME)), st.floats(0, 0.999), st.integers(0, 29)),
        min_size=1,
    ),
    st.none() | st.integers(1, 500),
    st.sampled_from([7, 60, 10**6]),
    st.booleans(),
)
def test_windows_equal_slices(read, places, size, width, indexed):
    bed, windows = "", []
    for name, share, length in places:
        start = int(share * (len(GENOME[name]) - length))
        bed += f"{name}\t{start}\t{start + length}\n"
        first = start if size is None else start + length // 2 - size // 2
        last = first + (length if size is None else size)
        windows.append((name, max(first, 0), min(last, len(GENOME[name]))))
    text, index = fasta(width=width)
    assert_cut(read(bed, text, index if indexed else None, size=size), windows)


@pytest.mark.parametrize(
    ("columns", "summit"),
    [
        ("p 0 . 5.1 -1 2.2 10", 110),
        ("p 0 . 5.1 -1 2.2 0", 100),
        ("p 0 . 5.1 -1 2.2 -1", 150),
        ("p 0 . 5.1 -1 2.2 10 3.3 3.4 100 200", 110),
        ("p 0 . n/a -1 2.2 10", 110),
        ("annotated 0 + SOX2 intron 5.5 3", 150),
        ("broad 0 . 5.1 -1 2.2", 150),
        ("blocks 0 + 100 200 0,0,255 2 10,10, 0,90,", 150),
        ("annotated 0 + chr1 5 9 3", 150),
    ],
)
def test_summit_or_centre(read, columns, summit):
    assert_cut(read(f"chr1 100 200 {columns}", size=10), [("chr1", summit - 5, summit + 5)])


@pytest.mark.parametrize(
    "bed",
    [
        BED.replace("\t", "  "),
        BED.replace("\t", ","),
        BED.replace("\t", ";"),
        BED.replace("\t", " ", 1),
        BED.replace("\n", "\r\n\r\n"),
        BED.replace("\t100\t200", "\t1e+02\t200.0"),
        "".join('"' + line.replace("\t", '","') + '"\n' for line in BED.splitlines()),
        f"browser position chr1:1-9\ntrack name=x\n# remark\n{BED}",
        f"Peaks of sample A\n,,,\nchrom\tchromStart\tchromEnd\n{BED}".rstrip(),
        BED.encode("utf-16"),
        gzip.compress(BED.encode()),
    ],
)
def test_peaks_as_people_save_them(read, bed):
    peaks = read(bed)
    assert_cut(peaks)
    assert peaks.names == ["first", "chr1:18955-19055", "third"]


@pytest.mark.parametrize(
    "genome",
    [
        fasta(end="\r\n"),
        (fasta(end="\r\n")[0], None),
        (fasta(end="\r")[0], None),
        (fasta(end="\n\n")[0], None),
        (fasta(width=10)[0].replace("AC", "A C"), None),
        (fasta(width=10)[0].replace("AC", "A\N{NO-BREAK SPACE}\vC"), None),
        (fasta()[0].rstrip(), fasta()[1]),
        (gzip.compress(fasta()[0].encode()), fasta()[1]),
    ],
)
def test_genomes_as_people_save_them(read, genome):
    assert_cut(read(BED, *genome))


@pytest.mark.parametrize(
    "index",
    [
        fasta(width=61)[1],
        fasta(end="\r\n")[1],
        fasta(dict(reversed(GENOME.items())))[1],
        fasta({"chr1": GENOME["chr1"]})[1],
        fasta(GENOME | {"chr2": GENOME["chr2"][:150]})[1],
        fasta(GENOME | {"chr2": GENOME["chr2"][:120]})[1],
        fasta(GENOME | {"chr2": GENOME["chr2"] * 2})[1],
        fasta({"chr2": GENOME["chr1"], "chr1": GENOME["chr2"]})[1],
        f"chr1\t{2**64 - 1}\t15\t1\t2\nchr2\t5\t{2**64 - 1}\t60\t61\n",
        "not an index",
        "",
    ],
)
def test_a_stale_index_is_not_believed(read, index):
    assert_cut(read(BED, index=index))


def test_a_sound_index_spares_reading_the_rest(read):
    text, index = fasta()
    text += ">unreadable\nAC\0\0\0GT\n"
    assert_cut(read(BED, text, index))
    with pytest.raises(pm.FormatError, match="NUL"):
        read(BED, text)


def test_bgzip_with_and_without_its_indexes(tmp_path):
    need("bgzip")
    need("samtools")
    (bed := tmp_path / "peaks.bed").write_text(BED)
    (tmp_path / "genome.fa").write_text(fasta({"chr0": "ACGT" * 40_000} | GENOME)[0])
    subprocess.run(["bgzip", "genome.fa"], cwd=tmp_path, check=True)
    assert_cut(pm.read_peaks(bed, genome := tmp_path / "genome.fa.gz"))
    subprocess.run(["samtools", "faidx", genome], check=True)
    assert_cut(pm.read_peaks(bed, genome))
    (tmp_path / "genome.fa.gz.gzi").write_bytes(bytes(8))
    assert_cut(pm.read_peaks(bed, genome))


def test_whole_stranded_intervals_agree_with_bedtools(read, tmp_path):
    need("bedtools")
    (tmp_path / "peaks.bed").write_text(BED)
    (tmp_path / "genome.fa").write_text(fasta()[0])
    command = ["bedtools", "getfasta", "-s", "-tab", "-fi", "genome.fa", "-bed", "peaks.bed"]
    table = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert list(read(BED, size=None, stranded=True)) == table.upper().split()[1::2]


def test_strands_and_case(read):
    assert read(BED).strands.tolist() == [1, 1, 1]
    peaks = read(BED, stranded=True, alphabet="rna")
    assert peaks.strands.tolist() == [-1, 1, -1]
    cuts = [GENOME[name][start:end] for name, start, end in WINDOWS]
    expected = pm.Sequences(
        [reverse_complement(cuts[0]), cuts[1], reverse_complement(cuts[2])], "rna"
    )
    assert list(peaks) == list(expected)
    assert peaks.__getstate__()["lower_case"] == expected.__getstate__()["lower_case"]


def test_peaks_pickle(read):
    peaks = pickle.loads(pickle.dumps(read(BED, stranded=True)))
    assert repr(peaks) == "<Peaks: 3 of dna, 265 letters>"
    assert (peaks.chromosomes[0], peaks.starts[1], peaks.strands[2]) == ("chr2", 18955, -1)


@pytest.mark.parametrize("index", [None, fasta()[1]])
@pytest.mark.parametrize(
    ("bed", "message"),
    [
        (BED + "chrY 1 2\nchrUn 1 2", 'line 4: the genome lacks "chrUn", "chrY"; it has "chr1"'),
        ("1 5 9\n2 5 9", 'lacks "1", "2"; it has "chr1" for "1": .* chr prefix'),
        ("Chr1 5 9", "another case"),
        ("chr2 400 500", 'line 1: .* past the end of "chr2", which has 333'),
        ("chr1 1O0 200", 'line 1: the start "1O0"'),
        ("chr1 -5 200", 'the start "-5"'),
        ("chr1\t1.000\t2.000", 'the start "1.000"'),
        ("chr1\t1,000\t2,000", 'the start "1,000"'),
        (BED + "chr1 200 100", "line 4: the end 100 is before"),
        (BED + "chr1 200", "line 4: expected a chromosome"),
        ("chr1 100 200 p 0 . 1 1 1 150", "the summit 150"),
        (">a\nACGT\n", "looks like FASTA"),
        ("track name=x\n", "holds no peaks"),
    ],
)
def test_bad_peaks_name_their_fault(read, index, bed, message):
    with pytest.raises(pm.FormatError, match=message):
        read(bed, index=index)


@pytest.mark.parametrize(
    ("genome", "message"),
    [
        (BED, "the genome is not FASTA"),
        (fasta()[0].replace("G", "G\x01", 1), "is not letters"),
        (fasta()[0] * 2, 'a second record is named "chr1"'),
        (fasta()[0].replace("G", "E"), "line 1: in the genome, 'E' is not a letter of DNA"),
        (gzip.compress(fasta()[0].encode())[:-5], "truncated"),
    ],
    ids=lambda value: textwrap.shorten(str(value), 40),
)
def test_bad_genomes_name_their_fault(read, genome, message):
    with pytest.raises(pm.FormatError, match=message):
        read(BED, genome)


def test_arguments(read, tmp_path):
    for options in ({"size": 0}, {"size": 1.5}, {"stranded": "no"}, {"alphabet": "A"}):
        with pytest.raises((ValueError, TypeError), match=f"^{next(iter(options))}: "):
            read(BED, **options)
    (bed := tmp_path / "peaks.bed").write_text(BED)
    with pytest.raises(FileNotFoundError, match="absent"):
        pm.read_peaks(bed, tmp_path / "absent.fa")


# Two peaks, counted from 0: the chromosome, start, end, summit, strand and name.
PEAKS = [("chr1", 1000, 1565, 1077, "+", "one"), ("chr2", 20, 301, 250, "-", "two")]


def table(header, row, peaks=PEAKS):
    lines = [header] if header else []
    for index, (chrom, start, end, summit, strand, name) in enumerate(peaks, 1):
        cells = dict(index=index, chrom=chrom, start=start, end=end, strand=strand, name=name)
        cells |= dict(first=start + 1, summit=summit, top=summit + 1, offset=summit - start)
        cells |= dict(width=end - start, sign=int(f"{strand}1"), bit=int(strand == "-"))
        lines.append(row.format(**cells))
    return "\n".join(lines) + "\n"


MACS = "chr\tstart\tend\tlength\tabs_summit\tpileup\tfold_enrichment\tname"
MACS_ROW = "{chrom}\t{first}\t{end}\t{width}\t{top}\t14\t5.1\t{name}"
NARROW_ROW = "{chrom},{start},{end},{name},0,{strand},5.5,3.2,2.1,{offset}"
HOMER_ROW = "{name}\t{chrom}\t{first}\t{end}\t{strand}\t8.5"
R_ROW = '"{index}" "{chrom}" {first} {end} {width} "{strand}" "Promoter (<=1kb)"'
# Each has the header, a row, and what it tells beside the interval.
TABLES = [
    (f"# made by MACS\n\n# d = 200\n{MACS}", MACS_ROW, "summit name"),
    (f'"# a, b",,\n,,\n{MACS}'.replace("\t", ","), MACS_ROW.replace("\t", ","), "summit name"),
    ("", MACS_ROW, "summit name"),
    ("chr start end length summit tags", "{chrom} {first} {end} {width} {top} 9", "summit"),
    ("# HOMER\n#PeakID\tchr\tstart\tend\tstrand\tTag Count", HOMER_ROW, "strand name"),
    ("PeakID (cmd=a.pl x)\tChr\tStart\tEnd\tStrand\tScore", HOMER_ROW, "strand name"),
    ("GeneID\tChr\tStart\tEnd\tStrand\tScore", HOMER_ROW, "strand name"),
    ("", HOMER_ROW, "strand name"),
    ("", HOMER_ROW.replace("strand", "bit"), "strand name"),
    ('"seqnames" "start" "end" "width" "strand" "annotation"', R_ROW, "strand"),
    ('"";"seqnames";"start";"end";"x"', '"{index}";"{chrom}";{first};{end};1,5', ""),
    ("Chr,Start,End,Conc,FDR", "{chrom},{first},{end},5.3,0.01", ""),
    ("end,width,start,chr,note", '{end},{width},{start},{chrom},"a,\n""b"""', ""),
    ("name,strand,chromEnd,chromStart,chr", "{name},{sign},{end},{start},{chrom}", "strand name"),
    ("gene,chr,start_1based,end", "g,{chrom},{first},{end}", ""),
    ("chrom\tstart\tend", "{chrom}\t{start}\t{end}\t{name}", "name"),
    ("chrom start end summit", "{chrom} {start} {end} {summit}", "summit"),
    ("chrom start end summit", "{chrom} {start} {end} {offset}", "summit"),
    (",Chromosome,Start,End,Strand", "{index},{chrom},{start},{end},{strand}", "strand"),
    (",0,1,2,3,4,5,6,7,8,9", "{index}," + NARROW_ROW, "summit strand name"),
    ("0,1,2,3,4,5,6,7,8,9", NARROW_ROW, "summit strand name"),
    ('"V1" "V2" "V3"', '"{index}" "{chrom}" {start} {end}', ""),
    (
        "seqnames,start,end,strand,signalValue,peak",
        "{chrom},{first},{end},{strand},5,{offset}",
        "summit strand",
    ),
    (
        "seqnames start end width strand V4 V5 V6 V7 V8 V9 V10 geneStart geneEnd geneId",
        "{chrom} {first} {end} {width} {strand} {name} 0 . 5.5 3.2 2.1 {offset} 1 9 777",
        "summit strand name",
    ),
    ("", "{chrom}\t{start}\t{end}\t{strand}", "strand"),
    ("", "{chrom}\t{start}\t{end}\t{name}\t{strand}", "strand name"),
    ("", "{chrom} {start} {end} {name} 0 {strand} {start} {end} 255,0,0 70", "strand name"),
    ("", "{chrom} {start} {end} {name} 0 {strand} {start} {end} 0 70", "strand name"),
    ("", "{chrom}:{start}-{end}", ""),
    ("regions", "{chrom}:{start:,}-{end:,}({strand})", "strand"),
    ("", "{chrom}-{start}-{end}", ""),
    ('"","baseMean","padj"', '"{chrom}:{start}-{end}:{strand}",5,0.1', "strand"),
]


@pytest.mark.parametrize("prefix", ["chr", ""])
@pytest.mark.parametrize(("header", "row", "told"), TABLES)
def test_tables_are_read_by_their_columns(read, header, row, told, prefix):
    genome = {prefix + name[3:]: letters for name, letters in GENOME.items()}
    peaks = [(prefix + peak[0][3:], *peak[1:]) for peak in PEAKS]
    text, records = table(header, row, peaks), fasta(genome)[0]
    assert_cut(whole := read(text, records, size=None), [peak[:3] for peak in peaks], genome)
    names = [peak[5] if "name" in told else "{}:{}-{}".format(*peak) for peak in peaks]
    assert whole.names == names
    turned = read(text, records, size=10, stranded=True)
    centres = [peak[3] if "summit" in told else (peak[1] + peak[2]) // 2 for peak in peaks]
    assert (turned.starts + 5).tolist() == centres
    assert turned.strands.tolist() == [1, -1 if "strand" in told else 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("gene,chr,start,end", "g,{chrom},{start},{end}"), "line 1: .* from 0 or from 1"),
        (table("", "{name} {chrom} {start} {end}"), "from 0 or from 1"),
        ("seqnames,start,end\nchr1,0,9", 'line 2: the start is 0, .* column 1 \\("seqnames"'),
        ("chrom,start,end\nchr1,NA,NA\nchr1,5,9", 'line 2: the start "NA"'),
        ('chrom,start,end,x\nchr1,5,9,"a\nchr1,5,9,b', "line 2: a quote is not closed"),
        ("chrom start end abs_summit\nchr1 5 9 70", "line 2: the summit 70 .* not a position"),
        ("chr1 5 9 a 0 +\nchr1 5 9 a 0 minos", 'line 2: the strand "minos" in column 6'),
        ("chr1\t1 200\t1 565", 'line 1: the start "1 200"'),
        ("peak_id,chr,start,end,strand\np,chr1,5,9,+", "from 0 or from 1"),
        ("chr1:9-5\nchr1:5-9", 'line 1: expected chromosome:start-end.*"chr1:9-5"'),
        ("chr1 100 1100 p 0 . 5.5 3.2 2.1 3\n" * 3, "column 10 holds summits, .* or counts"),
    ],
)
def test_unclear_tables_name_the_cause(read, text, message):
    with pytest.raises(pm.FormatError, match=message):
        read(text, stranded=True)


@pytest.mark.parametrize(("ending", "summit"), [("narrowPeak", 103), ("broadPeak", 600)])
def test_the_name_of_a_file_settles_its_tenth_column(tmp_path, ending, summit):
    (path := tmp_path / f"a.{ending}").write_text("chr1 100 1100 p 0 . 5.5 3.2 2.1 3\n" * 3)
    (genome := tmp_path / "genome.fa").write_text(fasta()[0])
    assert pm.read_peaks(path, genome).starts[0] == summit - 50


SITE = "TGTAAATAGC"


@pytest.fixture
def stranded(tmp_path):
    """Peaks that hold a site on their own strand, their genome, and the sites' places."""
    random, genome, bed, places = np.random.default_rng(1), "", "", []
    for index in range(80):
        left, right = ("".join(random.choice(list("ACGT"), n)) for n in (20 + index % 9, 30))
        peak, strand = left + SITE + right, "+-"[index % 2]
        bed += f"c\t{len(genome)}\t{len(genome) + len(peak)}\tp{index}\t0\t{strand}\n"
        places.append((len(genome) + len(left if strand == "+" else right), strand))
        genome += peak if strand == "+" else reverse_complement(peak)
    (tmp_path / "peaks.bed").write_text(bed)
    (tmp_path / "genome.fa").write_text(f">c\n{genome}\n")
    return tmp_path / "peaks.bed", tmp_path / "genome.fa", places


@pytest.mark.parametrize(("alphabet", "both"), [("dna", True), ("dna", False), ("rna", True)])
def test_peaks_are_scanned_on_their_own_strand(cli, stranded, tmp_path, alphabet, both):
    bed, genome, places = stranded
    motif, options = pm.Motif.from_sites([SITE], alphabet), {"pvalue": 1e-6, "both_strands": both}
    hits = pm.scan(motif, bed, genome=genome, **options)
    assert list(zip(hits.start, np.where(hits.strand > 0, "+", "-"), strict=True)) == places
    assert set(hits.sequence_names) == {"c"}

    peaks = pm.read_peaks(bed, genome, size=None)
    within = pm.scan(motif, peaks, **options)
    assert (peaks.starts[within.sequence] + within.start).tolist() == hits.start.tolist()
    assert within.strand.tolist() == hits.strand.tolist()
    assert pm.count_hits(motif, peaks, **options).sum() == len(places)
    best = [rows.max(axis=0).argmax() for rows in pm.scores(motif, peaks, both_strands=both)]
    assert best == within.start.tolist()

    pm.write_motifs(motif, path := tmp_path / "motif.meme")
    flags = [
        "--genome",
        genome,
        "--pvalue",
        1e-6,
        "--format",
        "bed",
        *["--forward-only"] * (not both),
    ]
    rows = [line.split() for line in cli("scan", path, bed, *flags).stdout.splitlines()]
    assert [(int(row[1]), row[5]) for row in rows] == places


def test_turning_later_equals_reading_turned(read):
    assert read(BED)._on_own_strands() == read(BED, stranded=True)


@pytest.mark.parametrize("options", [{"both_strands": False}, {"alphabet": "RNA"}])
def test_discovery_on_one_strand_turns_peaks_and_control(stranded, options):
    bed, genome, places = stranded
    for source in ({"sequences": bed, "genome": genome}, {"sequences": pm.read_peaks(bed, genome)}):
        found = pm.discover(**source, **options)
        assert all(SITE in text.replace("U", "T") for text in found.sequences)
        assert len(found[0].sites) >= len(places)
        assert len(pm.discover(**source, **options, control=source["sequences"])) == 0


def test_the_command_takes_a_fasta_control_and_leaves_no_stale_file(cli, stranded, tmp_path):
    (bed, genome, _), out = stranded, tmp_path / "out"
    letters = np.random.default_rng(2).choice(list("ACGT"), (200, 100))
    (control := tmp_path / "control.fa").write_text(
        "".join(f">c\n{''.join(row)}\n" for row in letters)
    )
    flags = ["--genome", genome, "--control", control, "--forward-only", "--format", "meme"]
    printed = cli("discover", bed, *flags, "-o", out).stdout
    assert (
        "strands: +\n" in printed and printed.strip() == (out / "motifs.meme").read_text().strip()
    )
    assert SITE in pm.read_motifs(out / "motifs.meme")[0].consensus
    assert (out / "sites.bed").exists()
    (out / "notes.txt").write_text("mine")
    assert cli("discover", control, "--alphabet", "ACGTZ", "-o", out).returncode == 0
    assert {path.name for path in out.iterdir()} == {
        "motifs.txt",
        "sites.tsv",
        "report.html",
        "notes.txt",
    }


def test_a_file_that_no_run_wrote_is_kept(tmp_path):
    (tmp_path / "sites.bed").write_text(BED)
    pm.discover(["ACGTTGCAAGGCTA"]).save(tmp_path)
    assert (tmp_path / "sites.bed").read_text() == BED
