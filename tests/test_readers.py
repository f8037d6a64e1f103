"""What every reader has in common: the ways that a file is saved, damaged or mistaken."""

import bz2
import gzip
import io
import lzma
import os
import signal
import struct
import threading
import zipfile
import zlib
from pathlib import Path

import pytest

import parsimotif as pm
from parsimotif.motif_files import FORMATS, format_motifs

MOTIF = pm.Motif.from_sites(["CACGTGA", "CATGTGA"], id="M1")
PROFILE = pm.build_profile(["MKW-LE", "MRWAIE"])
FASTA = ">chr1\nAACACGTGAACCGGTT\n>chr2\nTTCATGTGATT\n"
BED = "chr1\t2\t9\nchr2\t2\t9\n"

READERS = {
    "sequences": lambda path: list(pm.Sequences(path)),
    "motifs": pm.read_motifs,
    "peaks": lambda path: list(pm.read_peaks(path, "genome.fa")),
    "genome": lambda path: list(pm.read_peaks("peaks.bed", path)),
    "background": lambda path: pm.scan(MOTIF, "ACGT", background=path).background.tolist(),
    "alignment": pm.build_profile,
    "alignments": pm.build_profiles,
    "profile": pm.read_profile,
}
# A sample of each format, the readers that take it, and what the others call it.
SAMPLES = {
    "fasta": (FASTA, "sequences genome background", "FASTA|sequences|row"),
    "fastq": ("@a\nACGT\n+\nIIII\n", "sequences background", "FASTQ"),
    "bed": (BED, "peaks", "BED"),
    "background": ("A 0.3\nC 0.2\nG 0.2\nT 0.3\n", "background", ""),
    "stockholm": ("# STOCKHOLM 1.0\na MKW.L\nb MRWAI\n//\n", "alignment alignments", "alignment"),
    "clustal": ("CLUSTAL W\n\na MKW-L\nb MRWAI\n", "alignment alignments", "alignment"),
    **{format: (format_motifs(MOTIF, format), "motifs", "a motif file") for format in FORMATS},
    "meme": (format_motifs(MOTIF), "motifs background", "a motif file"),
    **{f: (PROFILE.to_text(f), "profile", "a profile") for f in ("ascii", "checkpoint", "tsv")},
    "genbank": ("LOCUS       X  4 bp\nORIGIN\n        1 acgt\n//\n", "", "GenBank"),
    "gff": ("##gff-version 3\nchr1\tx\tpeak\t3\t9\t.\t+\t.\tID=a\n", "", "GFF"),
    "sam": ("@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:16\n", "", "SAM"),
    "vcf": ("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\nchr1\t3\t7\tA\tC\n", "", "VCF"),
    "web page": ("<!DOCTYPE html>\n<p>404</p>\n", "", "HTML"),
}
PAIRS = [(name, reader) for name, sample in SAMPLES.items() for reader in sample[1].split()]
MISTAKES = [(name, reader) for name in SAMPLES for reader in READERS if (name, reader) not in PAIRS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("genome.fa").write_text(FASTA)
    Path("peaks.bed").write_text(BED)


def read(reader, content, name="input.txt"):
    Path(name).write_bytes(content)
    return READERS[reader](name)


def bgzip_blocks(content):
    def block(piece):
        packed = zlib.compress(piece, wbits=-15)
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0"
        sizes = struct.pack("<H", len(packed) + 25)
        return header + sizes + packed + struct.pack("<II", zlib.crc32(piece), len(piece))

    return [block(piece) for piece in (*content.splitlines(keepends=True), b"")]


@pytest.mark.parametrize(("sample", "reader"), PAIRS)
def test_ways_of_saving_change_nothing(sample, reader):
    text = SAMPLES[sample][0]
    expected = read(reader, text.encode())
    for content in (
        text.replace("\n", "\r").encode(),
        text.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + text).encode("utf-16-be"),
        text.rstrip().encode("utf-8-sig"),
        b"".join(line.encode("utf-8-sig") for line in text.splitlines(keepends=True)),
        gzip.compress(text.encode("utf-16")),
        b"".join(bgzip_blocks(text.encode())),
    ):
        assert read(reader, content, "-mes données; 'à' [1].gz") == expected


@pytest.mark.parametrize(("sample", "reader"), PAIRS)
def test_a_truncated_gzip_file_is_never_a_shorter_result(sample, reader):
    content = SAMPLES[sample][0].encode()
    packed, blocks = gzip.compress(content), bgzip_blocks(content)
    cuts = [packed[:end] for end in (2, 12, len(packed) // 2, -9, -1)]
    for cut in [*cuts, blocks[0], b"".join(blocks[:-1]), packed[:-8] + bytes(8)]:
        with pytest.raises(pm.FormatError, match=r"input\.txt: .*truncated or damaged"):
            read(reader, cut)


@pytest.mark.parametrize(("sample", "reader"), MISTAKES)
def test_a_file_of_another_kind_is_named(sample, reader):
    text, _, kind = SAMPLES[sample]
    with pytest.raises(pm.FormatError, match=rf"input\.txt.*({kind})"):
        read(reader, text.encode())


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("input", content)
    return archive.getvalue()


@pytest.mark.parametrize("reader", READERS)
def test_what_is_no_text_is_named(reader):
    content = FASTA.encode()
    for kind, packed in {
        "bzip2": bz2.compress(content),
        "xz": lzma.compress(content),
        "zip archive": zipped(content),
        "gzipped twice": gzip.compress(gzip.compress(content)),
        "BAM": gzip.compress(b"BAM\1\0\0\0\0"),
        "not a text file": bytes(100),
    }.items():
        with pytest.raises(pm.FormatError, match=kind):
            read(reader, packed)
    with pytest.raises(OSError, match=r"irectory|denied"):
        READERS[reader](Path())
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        READERS[reader]("absent.txt")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("has_writer", [False, True])
def test_ctrl_c_ends_the_wait_for_a_pipe(reader, has_writer):
    os.mkfifo("silent.fifo")
    writers = [os.open("silent.fifo", os.O_RDWR)] if has_writer else []
    ended = threading.Event()

    def interrupt():
        os.kill(os.getpid(), signal.SIGINT)
        gave_up.append(not ended.wait(20))
        for writer in writers or [os.open("silent.fifo", os.O_RDWR)]:
            os.close(writer)

    gave_up, timer = [], threading.Timer(0.05, interrupt)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        READERS[reader]("silent.fifo")
    ended.set()
    timer.join()
    assert gave_up == [False]


def test_text_that_spells_a_signature_is_text():
    assert read("sequences", "BZh, les données\n>a\nACGT\n".encode()) == ["ACGT"]


def test_a_name_that_ends_in_gz_is_written_gzipped():
    pm.write_motifs(MOTIF, "motifs.meme.gz")
    assert gzip.decompress(Path("motifs.meme.gz").read_bytes()).decode() == format_motifs(MOTIF)


def test_case_is_kept_across_a_long_sequence():
    length = 9_000_003
    masked = pm.Sequences(["C" * length + "acgtgca" + "R" * 5])
    bits = int.from_bytes(masked.__getstate__()["lower_case"], "little")
    assert bits == 0b1111111 << length


def test_padded_and_joined_gzip_files_are_read():
    one, two = b">a\nACGT\n", b">b\nGGCC\n"
    packed, blocks = gzip.compress(one), bgzip_blocks(two)
    for content in (
        packed + gzip.compress(two) + bytes(100_000),
        b"".join(bgzip_blocks(one)) + gzip.compress(two),
        packed + bytes(3) + b"".join(blocks) + bytes(3),
    ):
        assert read("sequences", content) == ["ACGT", "GGCC"]
    for content in (packed + b"".join(blocks[:-1]), blocks[0] + packed, packed + b"\0junk"):
        with pytest.raises(pm.FormatError, match="truncated or damaged"):
            read("sequences", content)


def test_a_name_that_ends_in_bgz_is_written_bgzipped():
    pm.write_motifs(MOTIF, "motifs.meme.bgz")
    content = Path("motifs.meme.bgz").read_bytes()
    assert gzip.decompress(content).decode() == format_motifs(MOTIF)
    assert content[12:14] == b"BC" and content.endswith(bgzip_blocks(b"")[0])


@pytest.mark.parametrize(
    "text",
    [
        "ACGTAC\nggNcc",
        "# reads\nACGTAC\n\nGGNCC\n",
        "SEQUENCE\nACGTAC\nGGNCC\n",
        'Reads of 12 March\n"x"\n"ACGTAC"\n""\n"GGNCC"\n',
        "0\nACGTAC,,\nGGNCC,,\n,,\n",
    ],
)
def test_sequences_one_a_line(text):
    assert read("sequences", text.encode()) == ["ACGTAC", "GGNCC"]
    assert pm.Sequences("input.txt").names == ["seq1", "seq2"]
    assert read("background", text.encode()) == READERS["background"](["ACGTAC", "GGNCC"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("AC1T\nACGT\n", 'line 1: .*"AC1T"'),
        ("ACGT\ncat ACGT\n", "line 2: .*one sequence a line"),
        ("ACGT\n" * 300 + ">a\nACGT\n", "line 301: .*the letters above"),
        (("ACGT" * 15 + "\n") * 3 + "ACG\n", "line 4: .*wrapped at 60"),
    ],
)
def test_what_is_no_list_of_sequences_is_refused(text, message):
    with pytest.raises(pm.FormatError, match=message):
        read("sequences", text.encode())


def test_peptides_that_spell_iupac_codes_are_protein():
    for sites in (["GASGSGKT", "GAGKSGST"], ["GAGGVGKS"]):
        assert pm.Motif.from_sites(sites).alphabet == "protein"
    for sites in (["WGATAR"], ["TGASTCA", "TGACTMA"]):
        assert pm.Motif.from_sites(sites).alphabet == "dna"


@pytest.mark.parametrize(
    ("letters", "block"),
    [("ACGT", 'ALPHABET "DNA" DNA-LIKE\nA "Adenine" ~ T\nC ~ G\nEND ALPHABET'), ("CEH", None)],
)
def test_a_background_below_an_alphabet_block(letters, block):
    shares = [0.4, 0.1, 0.1, 0.4] if block else [0.5, 0.2, 0.3]
    motif = pm.Motif([shares], letters, background=shares)
    text = format_motifs(motif).replace("ALPHABET= ACGT", block or "")
    assert "END ALPHABET" in text
    Path("motifs.meme").write_text(text)
    hits = pm.scan(motif, [letters], background="motifs.meme")
    assert hits.background == pytest.approx(shares)
