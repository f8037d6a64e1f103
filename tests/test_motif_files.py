import gzip
import io
import math
import re

import numpy as np
import pytest
from Bio import motifs as bio
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm
from parsimotif.motif_files import FORMATS, format_motifs

COUNTS = np.array([[8, 0, 2, 0], [0, 5, 0, 5], [1, 2, 3, 4]])
ROWS = "0.8 0 0.2 0\n0 0.5 0 0.5\n0.1 0.2 0.3 0.4\n"
MATRIX = f"letter-probability matrix:\n{ROWS}"
MEME = f"MEME version 4\nALPHABET= ACGT\nMOTIF M1 one\n{MATRIX}"
JASPAR = ">M1 one\nA [8 0 1]\nC [0 5 2]\nG [2 0 3]\nT [0 5 4]\n"
TRANSFAC = "AC  M1\nID  one\nP0  A C G T\n01  8 0 2 0 A\n02  0 5 0 5 Y\n03  1 2 3 4 B\nXX\n//\n"
HOMER = f">AYB\tM1 one\t2.5\t-30.1\t0\tT:10.0(5.00%),B:3.0(0.1%),P:1e-13\n{ROWS}"
SAMPLES = {"meme": MEME, "jaspar": JASPAR, "transfac": TRANSFAC, "homer": HOMER}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("motifs") / "some motifs é.txt"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pm.read_motifs(path)

    return read


def assert_is_sample(motif):
    assert motif.probabilities == pytest.approx(COUNTS / 10)


def random_motifs(alphabet, letters, seed=0):
    rng = np.random.default_rng(seed)
    return [
        pm.Motif(rng.dirichlet([0.3] * letters, width), alphabet, nsites, id=f"M{width}", name=name)
        for width, nsites, name in [
            (4, 7, ""),
            (20, 123456, "two words"),
            (1, 2, "α::β"),
            (5, 20, "x"),
        ]
    ]


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        str.rstrip,
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", " \n# a remark\n  "),
        lambda text: f"Motifs of 12 March\n\n{text}",
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_every_format_as_people_save_it(read, sample, change):
    motifs = read(change(SAMPLES[sample] * 2))
    assert [(motif.id, motif.name) for motif in motifs] == [("M1", "one")] * 2
    for motif in motifs:
        assert_is_sample(motif)
        assert motif.nsites == (20 if sample == "meme" else 10)


@pytest.mark.parametrize(
    "text",
    [
        "8 0 1\n0 5 2\n2 0 3\n0 5 4\n",
        "8 0 1\n0 5 2\n\n2 0 3\n0 5 4\n",
        "8,0,2,0\n0,5,0,5\n1,2,3,4\n",
        "8 0 2 0\n\n0 5 0 5\n\n1 2 3 4\n",
        "1 8 0 2 0\n2 0 5 0 5\n3 1 2 3 4\n",
        "t: 0 5 4\ng: 2 0 3\nc: 0 5 2\na: 8 0 1\n",
        "A | 8 0 1\nC | 0 5 2\nG | 2 0 3\nU | 0 5 4\n",
        "T;G;C;A\n0;2;0;8\n5;0;5;0\n4;3;2;1\n",
        ",A,C,G,T\n0,8,0,2,0\n1,0,5,0,5\n2,1,2,3,4\n",
        ",0,1,2\nA,8,0,1\nC,0,5,2\nG,2,0,3\nT,0,5,4\n",
        "  [,1] [,2] [,3]\nA 8 0 1\nC 0 5 2\nG 2 0 3\nT 0 5 4\n",
        "DE  stamp\n0 8 0 2 0 A\n1 0 5 0 5 Y\n2 1 2 3 4 B\nXX\n",
        ROWS,
        f"2024 results\n{ROWS}",
        MATRIX,
    ],
)
def test_bare_matrices(read, text):
    (motif,) = read(text)
    assert_is_sample(motif)


@given(st.from_regex(r"[1-9][0-9]{0,18}(\.[0-9]{0,18})?", fullmatch=True))
def test_numbers_are_read_as_python_reads_them(read, number):
    (motif,) = read(f"{number} 0 0 3\n")
    assert motif.probabilities[0, 0] == float(number) / (float(number) + 3)


def test_blank_lines_divide_untitled_matrices(read):
    assert [len(motif) for motif in read(f"{ROWS}\n{ROWS}")] == [3, 3]
    assert [len(motif) for motif in read("1 1\n" * 4 + "\n" + "1 1 1\n" * 4)] == [2, 3]


def test_a_square_matrix_is_turned_by_its_sums(read):
    counts = np.vstack([COUNTS, [10, 0, 0, 0]])
    for matrix in (counts, counts.T):
        (motif,) = read(">M\n" + "\n".join(" ".join(map(str, row)) for row in matrix))
        assert motif.counts == pytest.approx(counts)
    either = ">N\n0 9 0 0\n0 0 9 0\n9 0 0 0\n0 0 0 9\n"
    assert read(JASPAR + either)[1].consensus == "GACT"
    with pytest.raises(pm.FormatError, match="line 2: cannot tell the letters"):
        read(either)


def test_cis_bp_names(read):
    table = "Pos\tA\tC\tG\tT\n1\t1\t0\t0\t0\n"
    (motif,) = read(f"TF\tT1\nTF Name\tSOX2\nGene\tG1\nMotif\tM7\nFamily\tSox\n{table}")
    assert (motif.id, motif.name) == ("M7", "SOX2")


@pytest.mark.parametrize(("scale", "nsites"), [(0.95, 20), (1.1, 20), (30, 30)])
@pytest.mark.parametrize("first", ["AYB", "RBP0001", "M1/x"])
def test_homer_libraries_have_loose_sums_counts_and_three_fields(read, first, scale, nsites):
    rows = "\n".join("\t".join(map(str, row)) for row in COUNTS / 10 * scale)
    (motif,) = read(f">{first}\tM1 one\t0\n{rows}")
    assert_is_sample(motif)
    assert (motif.id, motif.name, motif.homer_threshold) == ("M1", "one", 0)
    assert motif.nsites == pytest.approx(nsites)


@given(st.lists(st.text("ACGT", min_size=1, max_size=9), max_size=4), st.sampled_from([0, 0.01]))
def test_rows_that_start_with_their_consensus_letter(read, words, rest):
    words = [*words, "ACGTACGT", "ACGT", "GATC"]
    text = ""
    for word in words:
        text += f">{word} made up\n"
        for letter in word:
            row = [1 - 3 * rest if base == letter else rest for base in "ACGT"]
            text += f"{letter} {' '.join(map(str, row))}\n"
    assert [(motif.id, motif.consensus) for motif in read(text)] == [(w, w) for w in words]


def test_four_rows_of_bases_stay_rows_of_bases(read):
    (motif,) = read(">M\nA 6 4 0 0\nC 0 5 4 0\nG 0 0 6 4\nT 4 1 0 6\n")
    assert motif.counts[0].tolist() == [6, 0, 0, 4]


@pytest.mark.parametrize(
    "title", ["# Motif: M1\tEnrichment Score: 0.4\n1\tACGT.ACGT\t0.4", "Gene: M1 Motif: ACT"]
)
def test_uniprobe_gives_its_probability_matrix(read, title):
    def block(name, matrix):
        rows = zip("ACGT", matrix.T.tolist(), strict=True)
        return f"{name}\n\n" + "".join(f"{a}:\t{' '.join(map(str, row))}\n" for a, row in rows)

    blocks = [
        block("Enrichment score matrix", COUNTS - 3),
        block("Energy matrix for enoLOGOS", 9 - COUNTS),
        block("Reverse complement matrix for enoLOGOS", COUNTS[::-1, ::-1]),
        block("Probability matrix", COUNTS / 10),
    ]
    motifs = read("\n".join([title, *blocks] * 2))
    assert [motif.id for motif in motifs] == ["M1", "M1"]
    assert_is_sample(motifs[1])


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_empty_position_is_uniform(read, sample):
    text = SAMPLES[sample].replace("0 0.5 0 0.5", "0 0 0 0").replace(" 5", " 0")
    (motif,) = read(text)
    assert motif.probabilities == pytest.approx(np.array([COUNTS[0], [2.5] * 4, COUNTS[2]]) / 10)
    assert motif.nsites == (20 if sample == "meme" else 10)


@pytest.mark.parametrize(
    "text",
    [
        "; 3 motifs\n" + TRANSFAC.replace("01  8 0 2 0", "01  8_0 0 2_0 0"),
        "NA M1\nP0 A C G T cons inf\n01 8 0 2 0 A 1.3\n02 0 5 0 5 Y 1\n03 1 2 3 4 n 0.1\n//",
        "; MATRIX 1/1 : M1\n; Pos 1 2 3\na | 8 0 1\nc | 0 5 2\ng | 2 0 3\nt | 0 5 4\n//",
    ],
)
def test_the_dialects_of_rsat_and_swiss_regulon(read, text):
    (motif,) = read(text)
    assert motif.id == "M1"
    assert_is_sample(motif)


@pytest.mark.parametrize("log", [np.log, np.log2])
def test_transfac_records_of_log_odds_or_of_two_matrices(read, log):
    expected = np.random.default_rng(0).dirichlet([1] * 4, 6)
    scores = log(expected / [0.3, 0.2, 0.2, 0.3])
    rows = "".join(f"{at} {' '.join(map(str, row))}\n" for at, row in enumerate(scores.round(2), 1))
    motifs = read(f"AC M1\nP0 A C G T\n{rows}{rows}//")
    assert [motif.id for motif in motifs] == ["M1", "M1"]
    assert motifs[1].probabilities == pytest.approx(expected, abs=0.005)


def test_rna_without_a_u_stays_rna_in_homers_format(read):
    assert read(format_motifs(pm.Motif.from_sites(["GGAC"], "rna"), "homer"))[0].alphabet == "rna"


def test_jaspar_sites(read):
    (motif,) = read(">M1 one 1\nttCACG\n>M1 one 2\nCATGaaa\n")
    assert motif == pm.Motif.from_sites(["CACG", "CATG"], id="M1", name="one")


@pytest.mark.parametrize(
    ("version", "heading", "names"),
    [
        ("3.0", "MOTIF  1\twidth =   3   sites =  10   llr = 9   E-value = 2.0e-001", ("1", "")),
        ("4.11", "MOTIF  1 MEME\twidth =  3  sites =  10  llr = 9", ("1", "MEME")),
        ("5.5.6", "MOTIF AYB MEME-1\twidth =  3  sites =  10  llr = 9", ("AYB", "MEME-1")),
    ],
)
@pytest.mark.parametrize("site_table", ["", "BL   MOTIF 1 width=3 seqs=10\n7 (  3) ACG  1\n//\n"])
def test_full_meme_text_of_any_version_with_or_without_sites(
    read, version, heading, names, site_table
):
    rule = "-" * 30
    (motif,) = read(
        f"****\nMEME - Motif discovery tool\n****\nMEME version {version} (Release date: x)\n"
        "ALPHABET= ACGT\n1  1.0000  11  2  1.0000  11\n"
        "Letter frequencies in dataset:\nA 0.25 C 0.25 G 0.25 T 0.25\n"
        "Background letter frequencies (from dataset):\nA 0.1 C 0.2\nG 0.3 T 0.4\n"
        f"{heading}\n\tMotif 1 Description\n{site_table}"
        "log-odds matrix: alength= 4 w= 1 n= 9 E= 2.0e-001\n 129 0 -982 -982\n"
        f"\tMotif 1 position-specific probability matrix\n{rule}\n"
        f"letter-probability matrix: alength= 4 w= 3 nsites= 10 E= 2.0e-001\n{ROWS}{rule}\n"
    )
    assert motif.counts == pytest.approx(COUNTS)
    assert (motif.id, motif.name) == names
    assert motif.background == pytest.approx([0.1, 0.2, 0.3, 0.4])


@pytest.mark.parametrize(
    ("properties", "nsites", "log10_evalue"),
    [
        ("", 20, None),
        ("nsites= 999.9", 999.9, None),
        ("E=1e-5 w=3 nsites=7 alength=4", 7, -5),
        ("alength = 4 nsites = 0 E = 0", 20, None),
        ("w= 3 E= 4.8e-803", 20, math.log10(4.8) - 803),
        ("nsites= 5 S= 1.2e-010", 5, None),
    ],
)
def test_meme_properties_are_all_optional(read, properties, nsites, log10_evalue):
    (motif,) = read(MEME.replace("matrix:", f"matrix: {properties}"))
    assert_is_sample(motif)
    assert (motif.nsites, motif.log10_evalue) == pytest.approx((nsites, log10_evalue))


def test_meme_motifs_need_no_spacing_and_may_repeat(read):
    motifs = read(f"{MEME}MOTIF \t  M1   one\n{MATRIX}URL x\nMOTIF M2\n{MATRIX}".rstrip())
    assert [(m.id, m.name, len(m)) for m in motifs] == [("M1", "one", 3)] * 2 + [("M2", "", 3)]


@pytest.mark.parametrize(
    ("header", "alphabet"),
    [
        ("ALPHABET= ACGU", "rna"),
        ("", "dna"),
        ("Background letter frequencies\nA 0.25 C 0.25 G 0.25 U 0.25", "rna"),
        ('ALPHABET "DNA" DNA-LIKE\nA "Adenine" CC0000 ~ T\nC ~ G\nN = ACGT\nEND ALPHABET', "dna"),
        ('ALPHABET "RNA" RNA-LIKE\nA\nC\nG\nU "Uracil"\nT = U\nEND ALPHABET', "rna"),
        ('ALPHABET "states"\n1\nH\nE\nC\nEND ALPHABET', "CEH1"),
    ],
)
def test_meme_alphabets(read, header, alphabet):
    (motif,) = read(MEME.replace("ALPHABET= ACGT", header))
    assert motif.alphabet == alphabet
    assert_is_sample(motif)


def test_protein_columns_are_reordered(read):
    row = " ".join("1" if letter == "C" else "0" for letter in "ACDEFGHIKLMNPQRSTVWY")
    (motif,) = read(f"MOTIF p\nletter-probability matrix:\n{row}")
    assert (motif.alphabet, motif.consensus) == ("protein", "C")


def test_jaspar_headers_keep_id_and_name_apart(read):
    motifs = read(JASPAR.replace(">M1 one", ">  M1\tFOS::JUN (var. 2)") * 2)
    assert [(motif.id, motif.name) for motif in motifs] == [("M1", "FOS::JUN (var. 2)")] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no motifs"),
        ("Dear reader,\nhello.\n", "line 1: not a motif file"),
        ("words\n" * 200, "line 1: not a motif file"),
        (">a\nACGT\n>b\nACGT\n", "sequences or an alignment"),
        (">a\nMKV-LA\n>b\nMKVALA\n", "sequences or an alignment"),
        ("# STOCKHOLM 1.0\na MKV\n//\n", "an alignment"),
        ("CLUSTAL W\n\na MKV\n", "an alignment"),
        ("chr1\t10\t20\n", "BED"),
        ("<?xml version='1.0'?>\n<MEME>", "XML or HTML"),
        (
            MEME.replace("= ACGT", ' "Meth" DNA-LIKE\nA ~ T\nC ~ G\nm ~ 1'),
            'line 2: .*custom.*"Meth"',
        ),
        (MEME.replace("ACGT", "ACGTM"), "custom alphabet ACGTM"),
        (MEME.replace("matrix:", "matrix: w= 4"), "line 4: w= 4, but 3 rows"),
        (MEME.replace("matrix:", "matrix: w= 2"), "line 4: w= 2, but 3 rows"),
        (MEME.replace("matrix:", "matrix: alength= 20"), "alength= 20"),
        (MEME.replace("matrix:", "matrix: nsites= many"), 'nsites= "many"'),
        (MEME.replace("0.1 0.2", "O.1 0.2"), 'line 7: "O.1" is not'),
        (MEME.replace("0.1 0.2", "nan 0.2"), 'line 7: "nan" is not'),
        (MEME.replace("0.1 0.2", "0.2"), "line 7: 3 numbers"),
        (MEME.replace("0.1 0.2", "0.9 0.2"), "line 7: position 3 .* must sum to 1"),
        (MEME.replace("0.1 0.2", "stray\n0.1 0.2"), "line 8: a row of numbers outside"),
        (MEME + "MOTIF M2\n", 'line 8: motif "M2" has no letter-probability'),
        (JASPAR.replace("[2 0", "[-2 0"), "line 4: .*not scores"),
        (JASPAR.replace("[2 0 3", "[2 0"), "line 4: 2 numbers"),
        (JASPAR.replace("T [0 5 4]", ""), "line 2: the letters ACG are incomplete"),
        ("Pos A C G\n1 5 0 0\n2 0 5 0\n", "line 1: the letters ACG are incomplete"),
        (TRANSFAC.replace("G T", "G T M"), "ACGTM .* custom alphabet"),
        (">M\n0 0 0 0\n0 0 0 0\n", "line 2: the matrix is all zeros"),
        (">M\n" + ROWS + "oops\n" + ROWS, 'line 5: "oops" stands among the rows'),
        ("1 100 200 5\n1 9000 9100 7\n2 50 70 1\n", "line 1: the rows' sums differ"),
        (TRANSFAC.replace("01  8", "01  1_000"), "line 4: a number has '_'"),
        (TRANSFAC.replace("01  8", "01  -8"), 'line 4: "-8" is negative'),
        ("AC M1\n1 _\n", "line 2: 0 numbers"),
        ("Energy matrix\nA: 1\nC: -1\nG: 1\nT: 1\n", "no probability matrix"),
        (">M\nA 1 0 0 0\nA 0 1 0 0\nG 0 0 1 0\n", "the letters AAG"),
        (ROWS + "NA NA NA NA\n" + ROWS, 'line 4: "NA" is not'),
        (ROWS + "#DIV/0! " * 4, 'line 4: "#DIV/0!" is not'),
        ("Pos A C G T\n1 .5 0 0\n2 0 1 0\n3 0 0 1\n4 0 0 0\n", "a letter has no column"),
        (JASPAR + ">M2\n", 'line 6: motif "M2" has no matrix'),
        ("0,5 0,5\n0,5 0,5\n0,0 0,0\n0,0 0,0\n", "line 1: the commas"),
        (TRANSFAC.replace("02  0 5 0 5 Y\n", ""), "line 5: expected the row of position 2"),
        (TRANSFAC + "AC  M2\n", 'motif "M2" has no matrix'),
        (gzip.compress(MEME.encode())[:-9], "truncated"),
    ],
)
def test_bad_files_name_their_fault(read, text, message):
    with pytest.raises(pm.FormatError, match=message):
        read(text)


def test_a_huge_width_is_refused_unread(read):
    with pytest.raises(ValueError, match="above the limit"):
        read(MEME.replace("matrix:", "matrix: w= 99999999999"))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("alphabet", "letters"), [("dna", 4), ("rna", 4), ("protein", 20)])
def test_round_trip(tmp_path, format, alphabet, letters):
    motifs, path = random_motifs(alphabet, letters), tmp_path / "out"
    if (format, alphabet) == ("homer", "protein"):
        with pytest.raises(ValueError, match="homer cannot hold protein"):
            pm.write_motifs(motifs, path, format)
        assert not path.exists()
        return
    pm.write_motifs(motifs, path, format)
    for before, after in zip(motifs, pm.read_motifs(path), strict=True):
        assert after.probabilities == pytest.approx(before.probabilities, abs=1e-6)
        assert after.nsites == pytest.approx(before.nsites)
        assert (after.id, after.name, after.alphabet) == (before.id, before.name, alphabet)


def test_round_trip_of_what_only_one_format_holds(read):
    extras = {"background": [0.1, 0.2, 0.3, 0.4], "log10_evalue": -802.3, "homer_threshold": 1.5}
    motif = pm.Motif(COUNTS / 10, **extras)
    (meme,), (homer,) = read(format_motifs(motif)), read(format_motifs(motif, "homer"))
    assert meme.background == pytest.approx(extras["background"])
    assert (meme.log10_evalue, homer.homer_threshold) == pytest.approx((-802.3, 1.5))


def test_a_custom_alphabet_is_written_as_meme(read):
    (motif,) = read(format_motifs(pm.Motif.from_sites(["HEC", "HEC"], "HEC")))
    assert (motif.alphabet, motif.consensus) == ("CEH", "HEC")


@pytest.mark.parametrize("format", FORMATS)
def test_no_motifs_round_trip(read, format):
    assert read(format_motifs([], format, alphabet="rna")) == []


@given(st.sampled_from(FORMATS), st.text(), st.text())
def test_labels_stay_text(read, format, id, name):
    motifs = read(format_motifs([pm.Motif(COUNTS / 10, id=id, name=name)] * 2, format))
    assert len(motifs) == 2
    assert_is_sample(motifs[1])


def test_writing_checks_its_arguments():
    dna, rna = pm.Motif(np.eye(4)), pm.Motif(np.eye(4), "rna")
    with pytest.raises(ValueError, match="motifs: item 1 is RNA"):
        format_motifs([dna, rna])
    assert "ALPHABET= ACGU" in format_motifs([dna, rna], alphabet="rna")
    with pytest.raises(ValueError, match=r"format: .* meme, jaspar, transfac, homer"):
        format_motifs(dna, "xml")


@pytest.mark.parametrize(
    ("format", "parser"),
    [
        ("meme", "minimal"),
        ("jaspar", "jaspar"),
        ("transfac", "transfac"),
        ("homer", "pfm-four-columns"),
    ],
)
def test_biopython_reads_what_is_written(format, parser):
    motifs = [*random_motifs("dna", 4), pm.Motif(COUNTS / 10, nsites=999.9)]
    parsed = bio.parse(io.StringIO(format_motifs(motifs, format)), parser)
    for ours, theirs in zip(motifs, parsed, strict=True):
        counts = np.transpose([theirs.counts[letter] for letter in "ACGT"])
        expected = ours.probabilities if format == "homer" else ours.counts
        assert counts == pytest.approx(expected, abs=0.65 if format == "meme" else 0.01)
    assert len(bio.parse(io.StringIO(format_motifs([], format)), parser)) == 0


@pytest.mark.parametrize("sharpness", [0.05, 0.5, 5])
def test_homer_threshold_passes_most_sites_and_few_other_words(read, sharpness):
    rng = np.random.default_rng(1)
    (motif,) = read(format_motifs(pm.Motif(rng.dirichlet([sharpness] * 4, 12)), "homer"))
    scores = np.log(4 * np.maximum(motif.probabilities, 0.001))

    def share_passing(probabilities):
        words = [rng.choice(4, 2000, p=row) for row in probabilities]
        return np.mean(
            np.take_along_axis(scores, np.array(words), 1).sum(0) >= motif.homer_threshold
        )

    assert share_passing(motif.probabilities) > 0.6
    assert share_passing(np.full((12, 4), 0.25)) < (0.3 if sharpness > 1 else 0.02)


def test_real_meme_files(shared_data):
    paths = [*shared_data.glob("formats/*eme*/*"), *shared_data.glob("motifs/*")]
    assert len(paths) >= 17
    for path in paths:
        text = path.read_text()
        if "custom" in path.name:
            with pytest.raises(pm.FormatError, match="MethDNA"):
                pm.read_motifs(path)
            continue
        letters = re.search(r"ALPHABET= (\w+)", text)[1]
        blocks = re.findall(r"letter-probability matrix:(.*)\n((?:[ \t]*[01].*\n?)+)", text)
        ids = re.findall(r"^MOTIF\s+(\S+)", text, re.MULTILINE)
        for motif, id, (header, rows) in zip(pm.read_motifs(path), ids, blocks, strict=True):
            expected = np.loadtxt(io.StringIO(rows))[:, [letters.index(c) for c in motif.letters]]
            nsites = re.search(r"nsites= (\d+)", header)
            assert np.allclose(motif.probabilities, expected / expected.sum(1, keepdims=True))
            assert (motif.id, motif.nsites) == (id, int(nsites[1]) if nsites else 20)


@pytest.mark.parametrize(
    ("pattern", "parser"),
    [
        ("homer/*", "pfm-four-columns"),
        ("jaspar/*.sites", "sites"),
        ("jaspar/*SRF*", "pfm"),
        ("jaspar/*fourcolumns*", "pfm-four-columns"),
        ("jaspar/*fourrows*", "pfm-four-rows"),
        ("jaspar/*.jaspar", "jaspar"),
        ("jaspar/*MA0017*", "jaspar"),
        ("transfac/*", "transfac"),
    ],
)
def test_other_real_files_agree_with_biopython(shared_data, pattern, parser):
    paths = list((shared_data / "formats").glob(pattern))
    assert paths
    for path in paths:
        parsed = bio.parse(io.StringIO(path.read_text()), parser, strict=False)
        for ours, theirs in zip(pm.read_motifs(path), parsed, strict=True):
            expected = np.transpose([theirs.pwm[letter] for letter in "ACGT"])
            assert ours.probabilities == pytest.approx(expected)
            assert ours.nsites == pytest.approx(pm.Motif.from_biopython(theirs).nsites)


def test_real_files_of_other_kinds_are_refused(shared_data):
    for kind in ("a3m", "clustal", "stockholm", "psiblast_pssm"):
        for path in (shared_data / "formats" / kind).iterdir():
            with pytest.raises(pm.FormatError, match="profile" if "pssm" in kind else "alignment"):
                pm.read_motifs(path)
