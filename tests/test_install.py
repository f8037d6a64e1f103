"""Each way to install gives a working package, in a clean environment outside the checkout."""

import shutil
import sys
import tarfile
import venv
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]

pytestmark = pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not on PATH")


def relative(paths, folder):
    return {path.relative_to(folder).as_posix() for path in paths}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, run):
    """Built as scripts/test builds the extension, so nothing is compiled again."""
    folder = tmp_path_factory.mktemp("wheel")
    pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT]
    run(*pip, env={"MATURIN_PEP517_ARGS": "--locked --profile dev"})
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def sdist(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-m", "maturin", "sdist", "--out", folder, cwd=ROOT)
    return next(folder.glob("*.tar.gz"))


def test_wheel_is_abi3_typed_and_light(wheel):
    assert "-cp311-abi3-" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        (metadata,) = (archive.read(name) for name in names if name.endswith("/METADATA"))
    sources = [*ROOT.glob("python/parsimotif/**/*.py"), *ROOT.glob("python/parsimotif/**/*.pyi")]
    assert relative(sources, ROOT / "python") | {"parsimotif/py.typed"} <= names
    assert {"LICENSE-APACHE", "LICENSE-MIT"} <= {Path(name).name for name in names}
    needs = map(Requirement, message_from_bytes(metadata).get_all("Requires-Dist"))
    assert {need.name for need in needs if not need.marker} == {"numpy", "tqdm"}


def test_sdist_holds_every_source_file(sdist):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    patterns = ["Cargo.*", "docs/rust.md", "src/**/*.rs", "python/**/*.rs", "python/**/*.py"]
    patterns += ["python/**/*.pyi", "python/**/py.typed"]
    assert relative((path for each in patterns for path in ROOT.glob(each)), ROOT) <= names
    assert not [name for name in names if name.endswith((".so", ".pyd"))]


@pytest.mark.parametrize("source", ["wheel", "sdist", "git_url"])
def test_install_and_run_each_command(source, request, scratch, monkeypatch, run):
    if source != "wheel" and not request.config.getoption("--all-installs"):
        pytest.skip("a whole release build: pass --all-installs")
    requirement = f"{'git+' * (source == 'git_url')}{request.getfixturevalue(source)}"
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("clean", symlinks=sys.platform != "win32")
    programs = scratch / "clean" / ("Scripts" if sys.platform == "win32" else "bin")
    python = shutil.which("python", path=programs)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement)
    parsimotif = shutil.which("parsimotif", path=programs)

    assert scratch.name in run(python, "-c", "import parsimotif; print(parsimotif.__file__)")
    table = run(parsimotif, "discover", "examples/data/peaks.fa", "-o", "found")
    assert "TGAGTCA" in table or "TGACTCA" in table
    assert "<svg" in (scratch / "found" / "report.html").read_text("utf-8")
    hits = run(parsimotif, "scan", "found/motifs.meme", "examples/data/peaks.fa")
    assert hits.count("\tpeak") + hits.count("\npeak") > 100
    assert "Lambda" in run(parsimotif, "profile", "examples/data/family.sto")
    assert "motif1" in run(
        parsimotif, "enrich", "found/motifs.meme", "examples/data/peaks.fa", "-o", "e"
    )
    assert "<svg" in (scratch / "e" / "report.html").read_text("utf-8")
    data = scratch / "examples" / "data"
    known, genome = data / "known.jaspar", data / "genome.fa"
    assert "\tGATA\t" in run(
        parsimotif, "variants", known, data / "variants.vcf", "--genome", genome
    )
    assert "\ttwo_copies\t" in run(parsimotif, "search", data / "query.fa", data / "proteins.fa")
