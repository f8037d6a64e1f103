"""Writing and reading profiles."""

import csv
import gzip
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm

FORMATS = ["ascii", "checkpoint", "tsv"]
STORED = Path(__file__).parent / "data" / "profiles"
ARRAYS = ["observed", "probabilities", "information", "observations", "pseudocounts", "depths"]
# A query X, a B, gaps, and a column that only the query covers.
ALIGNMENT = pm.Alignment({"q": "MKXWLEC", "r": "-RAW-BC", "s": "-KSFIDC"}, name="stored")
PROFILE = pm.build_profile(ALIGNMENT)


@pytest.fixture
def read(tmp_path):
    def read(content, reader=pm.read_profile):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(tmp_path / "file")

    return read


@pytest.mark.parametrize("rule", ["psiblast", "mdl", 7])
def test_a_checkpoint_holds_the_profile_exactly(read, rule):
    profile = pm.build_profile(ALIGNMENT, pseudocounts=rule)
    assert read(profile.to_text("checkpoint")) == profile


def test_a_table_holds_every_attribute(read):
    copy = read(PROFILE.to_text("tsv"))
    for name in ["name", "query_name", "query", "scores", "ungapped", "gapped", *ARRAYS]:
        np.testing.assert_array_equal(getattr(copy, name), getattr(PROFILE, name))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_a_table_survives_a_data_frame(read, options):
    pandas = pytest.importorskip("pandas")
    table = pandas.read_csv(io.StringIO(PROFILE.to_text("tsv")), sep="\t")
    copy = read(table.astype({"depth": float}).assign(note="mine").iloc[:, ::-1].to_csv(**options))
    for name in ["scores", *ARRAYS]:
        np.testing.assert_allclose(getattr(copy, name), getattr(PROFILE, name), atol=1e-12)


def test_an_ascii_pssm_holds_scores_and_rounded_frequencies(read):
    copy = read(PROFILE.to_text())
    assert (copy.query, copy.name) == (PROFILE.query, "")
    assert copy.pseudocounts is copy.observations is copy.depths is None
    np.testing.assert_array_equal(copy.scores, PROFILE.scores)
    np.testing.assert_allclose(copy.observed, PROFILE.observed, atol=0.02)
    np.testing.assert_allclose(copy.probabilities, PROFILE.probabilities, rtol=0.4)
    np.testing.assert_allclose(copy.ungapped, PROFILE.ungapped, atol=1e-4)


@pytest.mark.parametrize("first", FORMATS)
@pytest.mark.parametrize("rows", [ALIGNMENT, ["MKWLE"], ["XXX"]], ids=["usual", "one row", "all X"])
def test_what_was_read_is_written_the_same_and_converts(read, first, rows):
    profile = pm.build_profile(rows)
    copy = read(profile.to_text(first))
    assert copy.to_text(first) == profile.to_text(first)
    assert copy.query_only == profile.query_only
    assert read(copy.to_text("checkpoint")) == copy
    for second in FORMATS:
        np.testing.assert_array_equal(read(copy.to_text(second)).scores, profile.scores)


@pytest.mark.parametrize("extension", ["pssm", "asn", "tsv"])
def test_files_of_release_0_1_open_whole(extension):
    """Never write these files again: they stand for those that users keep."""
    stored = pm.read_profile(STORED / f"0.1.{extension}")
    assert stored.query == "MKXWLEC"
    np.testing.assert_array_equal(stored.scores, PROFILE.scores)
    np.testing.assert_allclose(stored.gapped, PROFILE.gapped, atol=1e-4)
    if extension == "pssm":
        np.testing.assert_allclose(stored.observed, PROFILE.observed, atol=0.02)
        return
    assert (stored.name, stored.query_name) == ("stored", "q")
    for name in ARRAYS:
        np.testing.assert_allclose(getattr(stored, name), getattr(PROFILE, name), atol=1e-12)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.replace("\n", "\r").encode()),
        lambda text: "# a note\nMy profile\n" + text.replace("\n", "\n\n").rstrip("\n"),
        lambda text: text.replace("\t", ";").replace("  ", "\t"),
        str.lower,
    ],
)
def test_ways_of_saving_change_nothing(read, format, save):
    text = PROFILE.to_text(format)
    copy, expected = read(save(text)), read(text)
    for name in ["query", "scores", "ungapped", *ARRAYS]:
        np.testing.assert_array_equal(getattr(copy, name), getattr(expected, name))


@pytest.mark.parametrize("format", FORMATS)
def test_files_can_be_joined(read, format):
    text = PROFILE.to_text(format) + pm.build_profile(["HEW"]).to_text(format)
    assert [each.query for each in read(text, pm.read_profiles)] == [PROFILE.query, "HEW"]
    with pytest.raises(pm.FormatError, match="holds 2 profiles"):
        read(text)


@pytest.mark.parametrize("format", ["ascii", "checkpoint"])
def test_a_file_that_is_cut_short_is_refused(read, format):
    lines = PROFILE.to_text(format).splitlines(keepends=True)
    for kept in (2, 3, len(lines) // 2, len(lines) - 4):
        with pytest.raises(pm.FormatError, match=r"cut short|expected the 20 letters"):
            read("".join(lines[:kept]))


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        ("ascii", "    3 X", "    4 X", "line 6: expected position 3"),
        ("ascii", "    3 X", "    3 7", "line 6: .* no amino acid"),
        ("ascii", "    3 X", "    3 X 1", "line 6: expected 44 fields but found 45"),
        ("checkpoint", "numColumns 7", "numColumns 4000000000", "above the limit"),
        ("checkpoint", "numColumns 7", "numColumns 8", "7 letters for 8 columns"),
        ("checkpoint", "numRows 28", "numRows 4", "no protein profile"),
        ("checkpoint", "freqRatios {", "freqRatios { 1,", "expected 196 values but found 197"),
        ("checkpoint", "{ 0, 10, 0 }", "{ -1, 10, 0 }", "expected a number from 0"),
        ("checkpoint", "{ 0, 10, 0 }", "{ 9, 10, 0 }", "no frequencies"),
        ("checkpoint", "query seq", "other seq", "lacks query"),
        ("tsv", "\t3\tX", "\t4\tX", "line 4: expected position 3"),
        ("tsv", "\t3\tX\t-1", "\t3\tX\tnan", "line 4: score_A"),
        ("tsv", "\t3\n", "\t\n", "line 3: depth is given for only some"),
        ("checkpoint", "user {", "user\xa0{", "not plain ASCII"),
        ("tsv", "probability_W", "other", "probability_W"),
    ],
)
def test_faults_are_named(read, format, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(PROFILE.to_text(format).replace(old, new))


def test_a_checkpoints_weights_must_be_frequencies(read):
    start, label, rest = PROFILE.to_text("checkpoint").partition("weightedResFreqsPerPos")
    first, _, rest = rest.split("}", 2)
    with pytest.raises(pm.FormatError, match="no frequencies"):
        read(f"{start}{label}{first}}}, {{ 13, 10, -1 }}{rest}")


def test_other_files_are_refused(read):
    with pytest.raises(pm.FormatError, match="looks like FASTA"):
        read(">a\nMKW\n")
    with pytest.raises(pm.FormatError, match="holds no profile"):
        read("")


def test_a_checkpoint_needs_only_frequencies_or_scores(read):
    text = PROFILE.to_text("checkpoint")
    frequencies = read(text.replace("finalData", "other"))
    np.testing.assert_array_equal(frequencies.scores, PROFILE.scores)
    scores = read(text.replace("intermediateData", "other"))
    np.testing.assert_allclose(scores.probabilities, PROFILE.probabilities, rtol=0.4)
    assert scores.observed is None


def test_a_checkpoint_can_be_by_row_and_scaled(read):
    found = re.search(r"scores \{(.*?)\}", PROFILE.to_text("checkpoint"), re.S)
    scores = np.array(found[1].split(","), int).reshape(7, 28).T.ravel()
    listed = ",".join(str(max(100 * score + 20, -32768)) for score in scores)
    profile = read(
        "PssmWithParameters ::= { pssm { numRows 28, numColumns 7, byRow TRUE, -- a comment\n"
        'query seq { id { general { db "CDD", tag id 12 } }, descr { title "a ""b""\n c" },\n'
        "inst { seq-data ncbistdaa '0C0A1514\n0B0503'H } },\n"
        f"finalData {{ scores {{ {listed} }}, scalingFactor 100 }} }} }}"
    )
    assert (profile.query, profile.name) == (PROFILE.query, 'a "b" c')
    np.testing.assert_array_equal(profile.scores, PROFILE.scores)


def test_an_old_ascii_pssm_has_no_space_before_long_scores(read):
    letters = "  ".join("ACDEFGHIKLMNPQRSTVWY")
    profile = read(f"{letters}\n    1 C   -1 12-10-11{' -2' * 16}\n")
    assert list(profile.scores[0, [0, 4, 3, 6]]) == [-1, 12, -10, -11]
    assert profile.observed is None


@given(st.text(max_size=12))
def test_names_stay_text(tmp_path_factory, name):
    pandas = pytest.importorskip("pandas")
    profile = pm.build_profile(pm.Alignment(["MKW", "MRW"], names=[f'"{name}#', "b"], name=name))
    path = tmp_path_factory.getbasetemp() / "named"
    profile.write(path, format="checkpoint")
    assert path.read_text().isascii()
    assert pm.read_profile(path) == profile
    profile.write(path, format="tsv")
    table = pandas.read_csv(io.StringIO(profile.to_text("tsv")), sep="\t")
    expected = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", profile.query_name)
    assert list(table["query_name"]) == [expected] * 3
    assert list(table["score_W"]) == list(profile.scores[:, 17])
    assert pm.read_profile(path).query_name == expected


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "kept").write_text("old")
    with pytest.raises(ValueError, match="format"):
        PROFILE.write(tmp_path / "kept", format="xml")
    with pytest.raises(FileNotFoundError):
        PROFILE.write(tmp_path / "missing" / "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_real_pssms(shared_data):
    paths = sorted((shared_data / "formats" / "psiblast_pssm").iterdir())
    assert len(paths) == 3
    for path in paths:
        lines = [line.split() for line in path.read_text().splitlines()]
        table = np.array([line for line in lines if len(line) == 44])
        profile = pm.read_profile(path)
        assert profile.query == "".join(table[:, 1])
        np.testing.assert_array_equal(profile.scores, table[:, 2:22].astype(int))
        np.testing.assert_array_equal(profile.information, table[:, 42].astype(float))
        percentages = table[:, 22:42].astype(float)
        seen = percentages.sum(axis=1) > 0
        np.testing.assert_allclose(profile.observed[seen], percentages[seen] / 100, atol=0.05)
        assert [profile.ungapped.k, profile.ungapped.lambda_] == list(map(float, lines[-2][2:]))


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-x", "@x", "'=x", "'x", '="a"&"#"'])
def test_a_name_is_no_formula_in_a_table(tmp_path, name):
    profile = pm.build_profile({name: "MKWLE", "b": "MRWID"})
    profile.write(path := tmp_path / "profile.tsv", format="tsv")
    row = next(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))
    assert row["name"][0] == row["query_name"][0] == "'"
    assert (pm.read_profile(path).name, pm.read_profile(path).query_name) == (name, name)


@pytest.mark.parametrize(
    ("ids", "name"),
    [
        ('swissprot { name "X_HUMAN", accession "Q00001", release "reviewed" }', "Q00001"),
        ('gi 77, other { accession "NP_000009", version 2 }', "NP_000009.2"),
        ('pdb { mol "9XYZ", chain 66, chain-id "B" }', "9XYZ_B"),
        ('pdb { mol "9XYZ", chain 66, rel std { year 2001 } }', "9XYZ_B"),
        ('general { db "mine", tag id 12 }', "12"),
        ('pir { name "S1", release "old" }', "S1"),
    ],
)
def test_a_checkpoint_is_named_by_its_accession(tmp_path, ids, name):
    text = pm.build_profile({"a": "MKWLE", "b": "MRWID"}).to_text("checkpoint")
    text = text.replace('local str "a"', ids).replace('"parsimotif"', '"other"')
    (path := tmp_path / "profile.asn").write_text(text)
    assert pm.read_profile(path).name == name


def test_makeprofiledb_takes_families_whose_first_rows_share_a_name(cli, run, tmp_path):
    if not shutil.which("makeprofiledb"):
        pytest.skip("makeprofiledb is not on PATH")
    rows = "query MKWLEAAGHKLMNPQRST\nother MRWLDAAGHKIMNPQKST\n//\n"
    headers = ("#=GF ID one\n", "#=GF ID two\n", "", "")
    (tmp_path / "in.sto").write_text("".join(f"# STOCKHOLM 1.0\n{h}{rows}" for h in headers))
    assert (
        cli("profile", "in.sto", "--format=checkpoint", "-o", "out/", cwd=tmp_path).returncode == 0
    )
    paths = list((tmp_path / "out").iterdir())
    assert {pm.read_profile(path).name for path in paths} == {"one", "two", "query", "query-2"}
    (tmp_path / "list").write_text("\n".join(map(str, paths)))
    run("makeprofiledb", "-in", "list", "-dbtype", "rps", "-out", "db", cwd=tmp_path)
    assert (tmp_path / "db.rps").exists()
