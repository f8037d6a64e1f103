"""Checks the type stubs against the built extension, with mypy's stubtest.

stubtest passes over names that a stub imports from another, so the files are joined first.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "python" / "parsimotif"
IMPORT_OF_SIBLING = re.compile(r"^from \.\w+ import (\([^)]*\)|.*)", re.MULTILINE)

with tempfile.TemporaryDirectory() as folder:
    copy = shutil.copytree(PACKAGE, Path(folder, PACKAGE.name), ignore=lambda *_: ["_native"])
    stubs = "\n".join(path.read_text("utf-8") for path in sorted(PACKAGE.glob("_native/*.pyi")))
    joined = IMPORT_OF_SIBLING.sub("", stubs).replace("from ..", "from .")
    (copy / "_native.pyi").write_text(joined, "utf-8")
    Path(folder, "allowed").write_text("parsimotif._native.__all__")
    stubtest = [sys.executable, "-m", "mypy.stubtest", "parsimotif._native", "--concise"]
    sys.exit(subprocess.call([*stubtest, "--allowlist", "allowed"], cwd=folder))
