import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from parsimotif import _native

ROOT = Path(__file__).resolve().parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"

# A test's processes may run in another folder, and must still find the same package.
if search_path := os.environ.get("PYTHONPATH"):
    os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))

# A background job starts with Ctrl-C ignored, and would hand that on. A handler is not inherited,
# so with one here every child starts with the default.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--all-installs",
        action="store_true",
        help="also install from a source distribution and a git URL, which takes minutes",
    )
    parser.addoption(
        "--redraw",
        action="store_true",
        help="copy the pictures that the guides draw to docs/images",
    )


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Runs a test in a new folder that holds a copy of examples/."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def run():
    """Runs a program that must succeed, and returns its standard output."""

    def run(*command, env=None, **options):
        done = subprocess.run(
            list(map(str, command)),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | (env or {}),
            **options,
        )
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout

    return run


@pytest.fixture(scope="session")
def git_url():
    """This repository's address. What is installed from it is its last commit."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return ROOT.as_uri()


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets (../shared/data) are not beside this clone")
    return SHARED_DATA


@pytest.fixture(params=_native.simd_levels())
def simd_level(request):
    """Runs a test once on each instruction set that this processor has."""
    before = _native.simd_level()
    _native.set_simd_level(request.param)
    yield request.param
    _native.set_simd_level(before)


@pytest.fixture(scope="session")
def cli():
    """Runs the command line in a new process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "parsimotif", *map(str, arguments)]
        return subprocess.run(command, **{"capture_output": True, "text": True} | options)

    return run
