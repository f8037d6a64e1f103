"""The manual's examples run, its links resolve, and the example data can be made again."""

import doctest
import importlib
import os
import re
import shlex
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MODULES = [
    ".".join(path.relative_to(ROOT / "python").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("python/parsimotif/**/*.py"))
    if ">>>" in path.read_text("utf-8")
]

BLOCK = re.compile(r"^ *```(?P<language>.*)\n(?P<code>(?s:.*?))^ *```$", re.MULTILINE)
LINK = re.compile(r'\]\(([^)\s]+)|\b(?:src|href)="([^"]+)"|^\[[^]]+\]: (\S+)', re.MULTILINE)
# `console` is for commands that set up, install, test or measure; CI runs the first three anyway.
NOT_RUN = {"console", "text", "toml"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def program_of(page):
    """A page's python and sh blocks as one program, each on its own lines of the page."""
    text, program = page.read_text("utf-8"), ""
    for block in BLOCK.finditer(text):
        code = textwrap.dedent(block["code"])
        if block["language"] == "sh":
            command = ["bash", "-euo", "pipefail", "-c", code]
            code = f"__import__('subprocess').run({command!r}, check=True)\n"
        elif block["language"] != "python":
            continue
        line = text.count("\n", 0, block.start("code"))
        program += "\n" * (line - program.count("\n")) + code
    return program


def prose_of(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("page", list(filter(program_of, PAGES)), ids=lambda page: page.name)
def test_examples_of_a_page_run(page, scratch, tmp_path_factory, run):
    programs = tmp_path_factory.mktemp("bin")
    for name, arguments in {"parsimotif": "-m parsimotif", "python": ""}.items():
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)
    env = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "MPLBACKEND": "agg"}
    # Compiled under the page's name, so that a traceback shows the page's lines.
    runner = f"exec(compile(__import__('sys').stdin.read(), {str(page)!r}, 'exec'))"
    run(sys.executable, "-X", "utf8", "-c", runner, input=program_of(page), env=env, timeout=300)


@each_page
def test_no_block_is_left_out_by_its_label(page):
    # Rust blocks run as doctests, on the crate's front page alone.
    known = {"python", "sh", *NOT_RUN, *(["rust"] if page.name == "rust.md" else [])}
    assert {block["language"] for block in BLOCK.finditer(page.read_text("utf-8"))} <= known


@each_page
def test_relative_links_resolve(page):
    for link in LINK.finditer(re.sub(r"`[^`]*`", "code", prose_of(page))):
        address = urlsplit(link[link.lastindex])
        if not address.scheme:
            target = page.parent / unquote(address.path) if address.path else page
            assert target.exists(), link[0]
            assert not address.fragment or address.fragment in anchors_of(target), link[0]


@pytest.mark.parametrize("module", MODULES)
def test_docstring_examples(module, scratch):
    results = doctest.testmod(importlib.import_module(module), verbose=False)
    assert results.attempted
    assert not results.failed


def test_scripts_reproduce_the_example_data(scratch, run):
    def contents(folder):
        return {path.name: path.read_text("utf-8") for path in folder.glob("examples/data/*")}

    for path in scratch.glob("examples/data/*"):
        path.unlink()
    for script in scratch.glob("examples/simulate_*.py"):
        run(sys.executable, script)
    assert contents(scratch) == contents(ROOT)
