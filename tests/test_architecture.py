"""The crate's imports follow the table of modules in ARCHITECTURE.md."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_a_module_imports_only_those_above_or_beside_it():
    section = (ROOT / "ARCHITECTURE.md").read_text("utf-8").split("## The crate")[1].split("##")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    row_of = {name: place for place, row in enumerate(rows) for name in re.findall(r"\w+", row)}
    library = (ROOT / "src/lib.rs").read_text("utf-8")
    assert row_of.keys() == set(re.findall(r"mod (\w+);", library))
    for module, names in re.findall(r"pub use (\w+)::(.*?);", library, re.DOTALL):
        row_of |= dict.fromkeys(re.findall(r"\w+", names), row_of[module])

    upward = set()
    for path in set(ROOT.glob("src/**/*.rs")) - {ROOT / "src/lib.rs"}:
        file = path.relative_to(ROOT / "src")
        own = row_of[file.parts[0].removesuffix(".rs")]
        # A comment may link to anything.
        code = re.sub(r"//.*", "", path.read_text("utf-8"))
        for paths in re.findall(r"\bcrate::(\{[^;]*|\w+)", code):
            heads = re.findall(r"\w+", re.sub(r"::(\{.*?\}|\w+)", "", paths, flags=re.DOTALL))
            upward |= {(str(file), head) for head in heads if row_of.get(head, 0) > own}
    assert not upward
