"""The crate as Rust users meet it: its examples, its dependencies, and inside another crate."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PERMISSIVE = {"0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "MIT", "Unicode-3.0", "Zlib"}

pytestmark = pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not on PATH")


@pytest.fixture(scope="module")
def examples(run):
    """The program of each example. With --workspace, they are those that `cargo test` built."""
    build = ["cargo", "build", "--workspace", "--examples", "--locked", "--message-format=json"]
    messages = map(json.loads, run(*build, cwd=ROOT).splitlines())
    return {m["target"]["name"]: m["executable"] for m in messages if m.get("executable")}


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/*.rs")))
def test_example_runs_from_any_folder(name, examples, run, tmp_path):
    assert run(examples[name], cwd=tmp_path).strip()


def test_every_dependency_has_a_permissive_licence(run):
    tree = ["cargo", "tree", "--workspace", "--locked", "--edges=normal", "--prefix=none"]
    listing = run(*tree, "--format={p}|{l}|", cwd=ROOT)
    licences = dict(line.split("|")[:2] for line in listing.splitlines() if line)
    assert len(licences) > 20
    for package, licence in licences.items():
        for choices in licence.split(" AND "):
            assert PERMISSIVE & set(re.findall(r"[\w.-]+", choices)), package


def test_another_crate_depends_on_it_by_git_url(git_url, examples, scratch, run):
    (scratch / "Cargo.toml").write_text(
        f"""
        [package]
        name = "embedder"
        edition = "2024"
        autoexamples = false

        [[bin]]
        name = "embedder"
        path = "examples/embed.rs"

        [dependencies]
        parsimotif = {{ git = "{git_url}" }}
        rayon = "1"

        [profile.dev]
        debug = false
        """
    )
    # The versions that are tested here, whatever has been published since.
    shutil.copy(ROOT / "Cargo.lock", scratch)
    env = {"CARGO_TARGET_DIR": str(scratch / "target"), "PYO3_PYTHON": str(scratch / "none")}
    printed = run("cargo", "run", "--quiet", env=env)
    assert printed == run(examples["embed"])
    locked = tomllib.loads((scratch / "Cargo.lock").read_text())["package"]
    assert not [package["name"] for package in locked if re.match("pyo3|numpy", package["name"])]
