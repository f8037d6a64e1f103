"""Reading alignments, as programs write them and as people save them."""

import gzip
import pickle

import numpy as np
import pytest

import parsimotif as pm
from alignments import fasta

NAMES = ["a", "b/1-9", "c"]
ROWS = ["MKW-LEHHCY", "MRWAIEH-CF", "--WSVDHYC-"]
TEXTS = {
    "fasta": ">a the query\nMKW-L\nEHHCY\n>b/1-9\nMRWAIEH-CF\n>c\n--WSVDHYC-\n",
    "stockholm": "# STOCKHOLM 1.0\n#=GS a DE the query\na MKW.L\n#=GR a SS HHHHH\nb/1-9 MRWAI\n"
    "c ..WSV\n#=GC RF xxxxx\n\na EHHCY\nb/1-9 EH-CF\nc DHYC.\n//\n",
    "clustal": "CLUSTAL O(1.2.4) multiple sequence alignment\n\na  MKW-L 4\nb/1-9  MRWAI 5\n"
    "c  --WSV 3\n     * :\n\na  EHHCY 9\nb/1-9  EH-CF 9\nc  DHYC- 7\n   :* *\n",
}
SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "lower case": lambda text: text.lower().encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "double spacing": lambda text: text.replace("\n", "\n\n").encode(),
    "no blank lines": lambda text: text.replace("\n\n", "\n").encode(),
    "comments": lambda text: ("# saved today\n" + text.replace("\n", "\n# note\n")).encode(),
    "title": lambda text: ("My family, second try\n\n" + text).encode(),
    "tabs and indents": lambda text: text.replace(" ", "\t").replace("\n", " \n ").encode(),
    "spaced letters": lambda text: text.replace("EH", "E H").encode(),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="an älignment.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("format", TEXTS)
def test_every_way_of_saving_gives_the_same_profile(saved, format, how):
    path = saved(SAVED[how](TEXTS[format]))
    assert pm.read_alignments(path)[0].names == NAMES
    assert pm.build_profile(path) == pm.build_profile(pm.Alignment(ROWS, names=NAMES))
    assert pm.build_profile(path, format=format) == pm.build_profile(path)


@pytest.mark.parametrize("format", TEXTS)
@pytest.mark.parametrize("names", [("a", "a", "a"), ("a", "b", "a"), ("a", "c", "c")])
def test_names_can_repeat(saved, format, names):
    text = TEXTS[format].replace("b/1-9", names[1]).replace("\nc ", f"\n{names[2]} ")
    [alignment] = pm.read_alignments(saved(text))
    assert [row.replace(".", "-") for row in alignment.rows] == ROWS


@pytest.mark.parametrize(
    "header",
    ["CLUSTAL", "CLUSTAL W", "CLUSTAL 2.1", "CLUSTAL format alignment by MAFFT", "MUSCLE (3.8)"],
)
def test_a_clustal_header_is_told_from_rows_named_after_programs(saved, header):
    [alignment] = pm.read_alignments(saved(f"{header}\n\nmuscle_actin MKW\nclustal MRW 3\n"))
    assert alignment.rows == ["MKW", "MRW"]


def test_empty_names_are_made_up(saved):
    assert pm.read_alignments(saved(">\nMKW\n> \nMRW\n"))[0].names == ["seq1", "seq2"]


@pytest.mark.parametrize(
    "text",
    [
        ">a\nMKWLE\n>b\nMRWaaIE\n>c\n--WVDk\n",
        ">a\nMKWLE\n>b\nMRWaaIE\n>c\n--WVDk\n\0",
        ">a\nMKWLE\n>b\nMRWaaIE\n\0>c\n--WVDk\0",
        "#A3M#\n>a\nMKWLE\n>b\nMRWaaIE\n>c\n--WVDk\n",
        "#5\t1\n>a\t101\nMKW\nLE\n>b\nMRWa\naIE\n>c\n--W\nVDk\n",
        ">ss_pred\nCCHHH\n>ss_conf\n98765\n>a\nMKWLE\n>b\nMRWaaIE\n>c\n--WVDk\n",
    ],
)
def test_a3m_is_told_by_its_content(saved, text):
    assert pm.build_profile(saved(text)) == pm.build_profile(dict(a="MKWLE", b="MRWIE", c="--WVD"))


def test_rows_of_one_length_have_insertions_only_if_declared(saved):
    text = fasta(["MKW..LE", "MRWaaIE", "MRyW.VD"])
    without = pm.build_profile(saved(fasta(["MKWLE", "MRWIE", "MRWVD"])))
    assert pm.build_profile(saved(text, "x.A2M")) == without
    assert pm.build_profile(saved(gzip.compress(text.encode()), "x.a3m.gz")) == without
    assert pm.build_profile(saved(text), format="a2m") == without
    upper = pm.build_profile(saved(fasta(["MKW--LE", "MRWAAIE", "MRYW-VD"])))
    assert pm.build_profile(saved(text)) == upper != without
    assert pm.build_profile(saved(text, "x.a2m"), format="fasta") == upper


def test_a_querys_insertions_are_positions_that_no_other_row_shares():
    profile = pm.build_profile(["MKWLE", "pMRWaaIE", "-RyWVD"], query=1)
    expected = pm.build_profile(["PMRWAAIE", "-MKW--LE", "--RW--VD"])
    assert profile.query == "PMRWAAIE"
    np.testing.assert_array_equal(profile.scores, expected.scores)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nMKWLE\n>b\nMKW\n", r'line 3: row 2 \("b"\) has 3 columns, but row 1 \("a"\) has 5'),
        (">a\nMKWLE\n>b\nMKWyLE\n>c\nMKaaaWL\n", r'"c"\) has 4 columns without its ins.* has 5'),
        (">a\nmkwle\n>b\nmkw\n", "has 3 columns, but .* has 5"),
        (">a\nMKWLE\n>b\n>c\nMKWLE\n", r'"b"\) has 0 columns'),
        (">a\nMKWLE\n>b\nMK\n7LE\n", "line 5: .* '7'"),
        ("", "holds no alignment"),
        ("MKWLE\n>b\nMRWIE\n", "line 1: .*needs a '>' line"),
        ("MEME version 4\n", "motif file"),
        ("2 5\na MKWLE\nb MRWIE\n", "PHYLIP"),
        ("@read\nACGT\n+\nIIII\n", "FASTQ"),
        (pm.build_profile(ROWS).to_text(), "looks like a profile"),
        ("# STOCKHOLM 1.0\n//\n", "no rows"),
        (TEXTS["stockholm"][:-3], "cut short"),
        (TEXTS["stockholm"][:-3] + TEXTS["stockholm"], "does not end with '//'"),
        (TEXTS["stockholm"].replace("b/1-9 EH-CF\n", ""), 'line 10: expected the row "b/1-9"'),
        (TEXTS["clustal"].replace("c  DHYC- 7\n", ""), r'"c"\) has 5 columns, but .* has 10'),
        (gzip.compress(fasta(ROWS * 50).encode())[:-12], "truncated"),
    ],
)
def test_faults_are_named(saved, text, message):
    with pytest.raises(pm.FormatError, match=message):
        pm.read_alignments(saved(text))


def test_a_format_that_the_content_contradicts_is_refused(saved):
    with pytest.raises(pm.FormatError, match="this is Stockholm, but the format is Clustal"):
        pm.read_alignments(saved(TEXTS["stockholm"]), format="clustal")
    with pytest.raises(pm.FormatError, match="every letter is lower case"):
        pm.read_alignments(saved(">a\nmkw\n", "x.a3m"))


@pytest.mark.parametrize("format", ["stockholm", "clustal"])
def test_a_file_can_hold_several_alignments(saved, format):
    alignments = pm.read_alignments(saved(TEXTS[format] * 3))
    assert [(len(each), each.columns) for each in alignments] == [(3, 10)] * 3


def test_an_alignment_survives_a_pickle():
    alignment = pm.Alignment(["MKWa", "MRWe"], names=["x", "y"], name="z", format="a3m")
    copy = pickle.loads(pickle.dumps(alignment))
    assert (copy.rows, copy.names, copy.name, copy.columns) == (
        ["MKWa", "MRWe"],
        ["x", "y"],
        "z",
        3,
    )
    assert repr(copy) == "<Alignment 'z': 2 rows, 3 columns and insertions>"
    with pytest.raises(ValueError, match="names: there are 1 for 2 rows"):
        pm.Alignment(["MKW", "MRW"], names=["x"])


def test_biopython_alignments_are_taken(saved):
    pytest.importorskip("Bio")
    from Bio import Align, AlignIO, SeqIO

    path = saved(TEXTS["fasta"])
    with open(path) as file:
        records = list(SeqIO.parse(file, "fasta"))
    for source in (AlignIO.read(path, "fasta"), Align.read(str(path), "fasta"), records):
        assert pm.build_profile(source) == pm.build_profile(path)
    for letters in (records[0], records[0].seq):
        with pytest.raises(TypeError, match="alignment: expected a list of rows"):
            pm.build_profile(letters)


@pytest.mark.parametrize("digital", [False, True])
def test_pyhmmer_alignments_are_taken(saved, digital):
    easel = pytest.importorskip("pyhmmer.easel")
    path = saved("# STOCKHOLM 1.0\n#=GF ID family\na MKW.L\nb MRWAI\n//\n", "family.sto")
    alphabet = easel.Alphabet.amino() if digital else None
    with easel.MSAFile(path, digital=digital, alphabet=alphabet) as file:
        assert pm.build_profile(file.read()) == pm.build_profile(path)


# Rows, aligned columns, and the residues of the first row, which nucleotides have no profile for.
REAL_FILES = {
    "a3m/boltz_seq2.a3m": (84, 136, 136),
    "a3m/colabfold_6A5J.a3m": (2, 13, 13),
    "a3m/easel_a2m.good.1": (4, 153, 153),
    "a3m/hhsuite_query.a3m": (59, 431, 431),
    "clustal/biopython_clustalw.aln": (2, 601, 600),
    "clustal/biopython_kalign.aln": (2, 27, None),
    "clustal/biopython_muscle.aln": (3, 687, None),
    "clustal/biopython_opuntia.aln": (7, 156, None),
    "stockholm/biopython_funny.sth": (6, 43, 37),
    "stockholm/biopython_globins45.ali": (45, 156, 153),
    "stockholm/biopython_pfam2.seed.txt": (3, 59, 58),
    "stockholm/biopython_rfam1.seed.txt": (3, 206, None),
    "stockholm/easel_stockholm.good.1": (7, 38, 38),
}


def test_every_real_file_is_listed(shared_data):
    folders = [shared_data / "formats" / name for name in ("a3m", "clustal", "stockholm")]
    assert {f"{f.name}/{path.name}" for f in folders for path in f.iterdir()} == set(REAL_FILES)


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files(shared_data, name):
    path, (rows, columns, length) = shared_data / "formats" / name, REAL_FILES[name]
    [alignment] = pm.read_alignments(path)
    assert (len(alignment), alignment.columns) == (rows, columns)
    if length is None:
        with pytest.raises(pm.FormatError, match="nucleotides"):
            pm.build_profile(path)
    else:
        assert len(pm.build_profile(path)) == length


def test_lower_case_columns_of_a_focus_alignment_are_columns(tmp_path):
    rows = {"q": "mkWLEagHKL", "b": "m.WLDs.H-I", "c": ".rFIEsgYKL"}
    (path := tmp_path / "focus.a2m").write_text("".join(f">{n}\n{r}\n" for n, r in rows.items()))
    plain = {name: row.upper().replace(".", "-") for name, row in rows.items()}
    assert pm.build_profile(path) == pm.build_profile(plain)


def test_an_underscore_is_a_gap(tmp_path):
    (path := tmp_path / "gaps.sto").write_text("# STOCKHOLM 1.0\na MKW_LE\nb MR_AID\n//\n")
    assert pm.build_profile(path) == pm.build_profile({"a": "MKW-LE", "b": "MR-AID"})
