"""What the three commands have in common: exit codes, pipes, signals, and losing nothing."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import parsimotif as pm
from parsimotif.cli import main

resource = pytest.importorskip("resource", reason="needs Unix")

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "data"
PROGRAM = [sys.executable, "-m", "parsimotif"]
# Each command's first arguments, a good input, and the file that `-o out/` makes of it.
COMMANDS = {
    "discover": (["discover", "--max-motifs", "1"], "peaks.fa", "motifs.meme"),
    "scan": (["scan", "site.meme"], "peaks.fa", "peaks.tsv"),
    "profile": (["profile"], "family.sto", "family.pssm"),
}


@pytest.fixture(params=COMMANDS)
def command(request, tmp_path, monkeypatch):
    package = Path(pm.__file__).resolve().parents[1]
    monkeypatch.setenv("PYTHONPATH", str(package))
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / COMMANDS[request.param][1], tmp_path)
    pm.write_motifs(pm.Motif.from_sites(["TGCTGAGTCA"]), "site.meme")
    Path("out").mkdir()
    return COMMANDS[request.param]


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def run(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([*PROGRAM, *arguments], text=True, timeout=120, **streams | options)


def test_exit_codes(command, capfd):
    start, good, _ = command
    assert main([*start, good]) == 0
    capfd.readouterr()
    for bad in (["absent.fa"], ["out"], ["site.meme"], [good, "--threads", "2000"]):
        assert main([*start, *bad]) == 1
        printed, messages = capfd.readouterr()
        assert not printed and messages.startswith("parsimotif: error: ")
        assert messages.count("\n") == 1
    with pytest.raises(SystemExit, match="2"):
        main([*start, good, "--no-such-option"])


def test_a_pipe_gives_what_a_file_does(command, capfd):
    start, good, _ = command
    main([*start, good])
    assert run(*start, "-", input=Path(good).read_text()).stdout == capfd.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_inputs_of_one_name_keep_their_own_outputs_whatever_the_name(command):
    start, good, made = command
    paths = [Path(folder, os.fsdecode(b"caf\xe9 <1>\n.txt")) for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        shutil.copy(good, path)
    assert main([*start, *map(str, paths), "-o", "out/"]) == 0
    results = [text for path, text in contents("out").items() if path.suffix == Path(made).suffix]
    assert len(results) == 2 and results[0] == results[1]


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_output_never_overwrites_an_input(command, link, capfd):
    start, good, made = command
    link(Path(good).resolve(), Path("out", made))
    before = contents()
    assert main([*start, good, "-o", "out/"]) == 1
    assert "is an input" in capfd.readouterr().err and contents() == before


def test_standard_output_is_never_appended_to_an_input(command):
    before = contents()
    with open(command[1], "a") as appended:
        done = run(*command[0], command[1], stdout=appended)
    assert done.returncode == 1 and "is an input" in done.stderr and contents() == before


def test_a_full_disk_leaves_the_old_output(command):
    start, good, made = command
    Path("out", made).write_text("old")
    before = contents()
    done = run(
        *(*start, good, "-o", "out/"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500)),
    )
    assert done.returncode == 1 and "File too large" in done.stderr
    assert "Traceback" not in done.stderr and contents() == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_standard_output_is_one_error(command):
    with open("/dev/full", "w") as full:
        done = run(*command[0], command[1], stdout=full)
    assert done.returncode == 1 and done.stderr.lower().count("error") == 1
    assert "No space left" in done.stderr


def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = run(*command[0], command[1], stdout=writer)
    os.close(writer)
    assert done.returncode == 141 and "error" not in done.stderr.lower()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_input_stalls_leaves_no_file(command, number):
    start, good, _ = command
    os.mkfifo("stalled")
    before = contents()
    with (
        subprocess.Popen([*PROGRAM, *start, "stalled", "-o", "new"], stderr=subprocess.PIPE) as job,
        open("stalled", "wb", buffering=0) as pipe,
    ):
        pipe.write(Path(good).read_bytes()[:-10])
        job.send_signal(number)
        assert (job.wait(60), job.stderr.read()) == (128 + number, b"")
    assert contents() == before


def test_ctrl_c_while_output_stalls(command):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(writer, bytes(512))
    os.set_blocking(writer, True)
    os.mkfifo("input")
    with subprocess.Popen([*PROGRAM, *command[0], "input"], stdout=writer) as job:
        try:
            Path("input").write_bytes(Path(command[1]).read_bytes())
            time.sleep(0.5)
            job.send_signal(signal.SIGINT)
            assert job.wait(60) == 130
        finally:
            job.kill()
    os.close(reader)
    os.close(writer)
