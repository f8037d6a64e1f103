"""`parsimotif profile`."""

import subprocess
import sys
from pathlib import Path

import pytest

import parsimotif as pm

FAMILY = Path(__file__).parents[1] / "examples" / "data" / "family.sto"
STOCKHOLM = "# STOCKHOLM 1.0\n#=GF ID {}\na {}\nb MRWID\n//\n"


def files_in(folder):
    return {path.name: pm.read_profile(path).query for path in folder.iterdir()}


def test_it_prints_the_ascii_pssm_and_nothing_else(cli):
    done = cli("profile", FAMILY)
    assert (done.returncode, done.stdout, done.stderr) == (
        0,
        pm.build_profile(FAMILY).to_text(),
        "",
    )


@pytest.mark.parametrize("query", [("--query", "member3"), ("--query-row", 3)])
def test_options_reach_the_profile(cli, tmp_path, query):
    options = ["--pseudocounts", "mdl", "--format", "checkpoint", "-o", tmp_path / "out", *query]
    assert cli("profile", "-", *options, input=FAMILY.read_text()).returncode == 0
    assert pm.read_profile(tmp_path / "out") == pm.build_profile(
        FAMILY, pseudocounts="mdl", query=2
    )


def test_a_bad_file_loses_no_other(cli, tmp_path):
    for folder, query in [("x", "MKWLE"), ("y", "HKWLE")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "same.fa").write_text(f">a\n{query}\n>b\nMRWID\n")
    (tmp_path / "ragged.fa").write_text(">a\nMKWLE\n>b\nMRW\n")
    inputs = ["x/same.fa", "ragged.fa", "missing.fa", "y/same.fa"]
    done = cli("profile", *inputs, "-o", "out", cwd=tmp_path)
    assert done.returncode == 1
    assert [line.split()[2] for line in done.stderr.splitlines()] == ["ragged.fa,", "missing.fa:"]
    assert files_in(tmp_path / "out") == {"same.pssm": "MKWLE", "same-2.pssm": "HKWLE"}

    done = cli("profile", *inputs, "--format", "tsv", cwd=tmp_path)
    assert done.returncode == 1
    assert [line.split("\t")[3] for line in done.stdout.splitlines()] == ["query", *"MKWLEHKWLE"]


def test_each_family_gets_a_file_inside_the_folder(cli, tmp_path):
    families = [("one", "MKWLE"), ("bad", "MK"), ("ONE", "HKWLE"), ("../up", "YKWLE")]
    (tmp_path / "all.sto").write_text("".join(STOCKHOLM.format(*family) for family in families))
    done = cli("profile", "all.sto", "-o", "out/", "--format", "checkpoint", cwd=tmp_path)
    assert done.returncode == 1
    assert '"bad"' in done.stderr
    expected = {"all.one.asn": "MKWLE", "all.ONE-2.asn": "HKWLE", "all..._up.asn": "YKWLE"}
    assert files_in(tmp_path / "out") == expected
    cli("profile", "all.sto", "-o", "joined", cwd=tmp_path)
    assert [each.query for each in pm.read_profiles(tmp_path / "joined")] == [*expected.values()]


def test_an_input_is_never_overwritten(cli, tmp_path):
    texts = {"a.pssm": FAMILY.read_text(), "b.sto": STOCKHOLM.format("c", "MKWLE") * 2}
    texts["b.c.pssm"] = texts["a.pssm"]
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    for arguments in (["a.pssm", "-o", "./a.pssm"], ["a.pssm", "-o", "."], [*texts, "-o", "."]):
        done = cli("profile", *arguments, cwd=tmp_path)
        assert done.returncode == 1
        assert "is an input" in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == texts


def test_a_failure_leaves_the_old_output(cli, tmp_path):
    (tmp_path / "out").write_text("old")
    (tmp_path / "dna.fa").write_text(">a\nACGTACGT\n")
    assert "nucleotides" in cli("profile", "dna.fa", "-o", "out", cwd=tmp_path).stderr
    assert "need a folder" in cli("profile", FAMILY, FAMILY, "-o", "out", cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dna.fa", "out"]
    assert (tmp_path / "out").read_text() == "old"


def test_one_row_is_flagged(cli):
    done = cli("profile", "-", input=">lonely\nMKWLE\n")
    assert done.returncode == 0
    assert "lonely" in done.stderr
    assert done.stdout == pm.build_profile(["MKWLE"]).to_text()


@pytest.mark.parametrize("option", [("--pseudocounts", "x"), ("--query", "x"), ("--query-row", 0)])
def test_a_bad_option_gets_one_line(cli, option):
    done = cli("profile", FAMILY, *option)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "parsimotif", "profile", *[FAMILY] * 100]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.read(1)
        child.stdout.close()
        assert child.stderr.read() == b""
    assert child.returncode == 141
