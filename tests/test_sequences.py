import gzip
import pickle
import re

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

import parsimotif as pm

CLEAN = ">a first\nACGTACGTAC\nGGNT\n>b\n>c\nTTTT\n"
LETTERS = ["ACGTACGTACGGNT", "", "TTTT"]
FASTQ = "@a\nACGTACGTAC\nGGNT\n+\n@IIIIIIIII\n#III\n@b\n\n+\n\n@c\nTTTT\n+c\n>>>>\n"

SAVED_AS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": ("\n \n" + CLEAN.replace("\n", "\n\n")).encode(),
    "comments": ("# made today\n" + CLEAN.replace("\n", "\n;note\n")).encode(),
    "title": ("Peaks of run 7\n" + CLEAN).encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "trailing nul": CLEAN.encode() + b"\0",
    "lower case": CLEAN.lower().encode(),
    "spaced": CLEAN.replace("GTA", "GT \tA").replace("GGN", "GG\N{NO-BREAK SPACE}N").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bgzip": gzip.compress(CLEAN[:13].encode())
    + gzip.compress(CLEAN[13:].encode())
    + gzip.compress(b""),
    "fastq": FASTQ.encode(),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_files_as_people_save_them(tmp_path, variant):
    path = tmp_path / "mes séquences.txt"
    path.write_bytes(SAVED_AS[variant])
    sequences = pm.Sequences(path)
    assert (list(sequences), sequences.names) == (LETTERS, ["a", "b", "c"])


def test_lines_longer_than_the_buffer_and_split_line_ends(tmp_path):
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("ACGT"), n)) for n in (700_000, *range(1, 600))]
    path = tmp_path / "long.fa"
    path.write_bytes("".join(f">\r\n{text}\r\n" for text in texts).encode() + b"AC!T")
    with pytest.raises(pm.FormatError, match=f"line {2 * len(texts) + 1}: '!'"):
        pm.Sequences(path)
    path.write_bytes(path.read_bytes()[:-4])
    assert list(pm.Sequences(path)) == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no sequences"),
        (b">a\n>b\n", "every record is empty"),
        (b"ACGTACGT\n>b\nACGT\n", "line 1: not FASTA"),
        (b"chr1\t5\t90\n", "looks like BED"),
        (b"MEME version 4\n", "motif file"),
        (b">a\nACGT\nAC7T\n", "line 3: '7'"),
        (b">a\n" + b"ACGT" * 20 + b"\nACET\n", "line 3: 'E' is not a letter of DNA"),
        (b"@a\nACGT\n+\nII\n", "2 qualities for 4 letters"),
        (b"BAM\1\0\0\0\0", "not a text file"),
        (gzip.compress(CLEAN.encode() * 50)[:-9], "truncated"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    path = tmp_path / "bad.fa"
    path.write_bytes(content)
    with pytest.raises(pm.FormatError, match=f"bad.fa.*{message}"):
        pm.Sequences(path)


@pytest.mark.parametrize("name", ["absent.fa", "peaks", "Peaks", "data"])
def test_missing_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError, match=name):
        pm.Sequences(name)


@pytest.mark.parametrize("word", ["PEAKS", "acgt", "tgaNtca", "mkwle" * 5])
def test_one_string_of_letters_is_a_sequence(word):
    assert list(pm.Sequences(word)) == [word.upper()]


@pytest.mark.parametrize(
    ("text", "alphabet"),
    [("ACGTRYN", "dna"), ("acguuga", "rna"), ("MKVLAAGIE", "protein"), ("NNNN", "dna")],
)
def test_alphabet_is_detected(text, alphabet):
    assert pm.Sequences([text]).alphabet == alphabet


def test_the_wrong_alphabet_is_named():
    with pytest.raises(ValueError, match=r"item 1: 'L' .* protein"):
        pm.Sequences(["ACGT", "MKVL"], "dna")
    with pytest.raises(ValueError, match="nucleotide sequences, not protein"):
        pm.Sequences(["ACGT" * 30], "protein")


def test_every_source_gives_the_same_sequences():
    texts, codes = ["ACGTN", "TTGCA"], np.array([[0, 1, 2, 3, 4], [3, 3, 2, 1, 0]])
    one_hot = np.eye(5)[codes][..., :4]
    records = [SeqRecord(Seq(text), id=f"r{i}") for i, text in enumerate(texts)]
    sources = [iter(texts), np.array(texts), records, codes, one_hot, one_hot.swapaxes(1, 2) > 0]
    for source in [
        *sources,
        [text.encode() for text in texts],
        dict(zip("xy", texts, strict=True)),
    ]:
        assert list(pm.Sequences(source)) == texts
    assert pm.Sequences(records).names == ["r0", "r1"]
    assert list(pm.Sequences("ACGT")) == list(pm.Sequences(Seq("ACGT"))) == ["ACGT"]
    assert list(pm.Sequences(["0110"], "01")) == ["0110"]


@pytest.mark.parametrize(
    "source",
    [
        5,
        [1, 2],
        np.array([[0, 9]]),
        np.array([[-1]]),
        np.ones((2, 3)),
        np.ones((1, 5, 4)),
        np.eye(4, dtype=int)[[0, 1, 2, 3, 3]],
    ],
)
def test_bad_sources_are_named(source):
    with pytest.raises((ValueError, TypeError), match="sequences: "):
        pm.Sequences(source)


def test_pickle_keeps_everything():
    sequences = pm.Sequences(["ACgu", ""], names=["x", "y"])
    copy = pickle.loads(pickle.dumps(sequences))
    assert (list(copy), copy.names, copy.alphabet) == (["ACGU", ""], ["x", "y"], "rna")
    assert copy.__getstate__()["lower_case"] == bytes([0b1100])


@pytest.mark.parametrize("length", [1, 31, 32, 33, 64, 65, 200])
def test_every_byte_is_told_from_a_base_at_any_place(simd_level, length):
    bases = ("acGTNtCAg" * 23)[:length]
    for place in {0, length // 2, length - 1}:
        for letter in map(chr, range(33, 128)):
            text = bases[:place] + letter + bases[place + 1 :]
            if letter.upper() not in "ACGTUNXRYSWKMBDHV-.*?":
                with pytest.raises(ValueError, match="not a letter"):
                    pm.Sequences([text], "dna")
                continue
            sequences = pm.Sequences([text], "dna")
            assert sequences[0] == re.sub("[^ACGT]", "N", text.upper().replace("U", "T"))
            lower = np.packbits([each.islower() for each in text], bitorder="little").tobytes()
            assert sequences.__getstate__()["lower_case"].rstrip(b"\0") == lower.rstrip(b"\0")
