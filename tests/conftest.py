import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from parsimotif import _native

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
