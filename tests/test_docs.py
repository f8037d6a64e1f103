"""The manual's examples run, its links resolve, and the example data can be made again."""

import doctest
import importlib
import math
import os
import re
import shlex
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
MODULES = [
    ".".join(path.relative_to(ROOT / "python").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("python/parsimotif/**/*.py"))
    if ">>>" in path.read_text("utf-8")
]

BLOCK = re.compile(r"^ *```(?P<language>.*)\n(?P<code>(?s:.*?))^ *```$", re.MULTILINE)
LINK = re.compile(r'\]\(([^)\s]+)|\b(?:src|href)="([^"]+)"|^\[[^]]+\]: (\S+)', re.MULTILINE)
# `console` is for commands that set up, install, test or measure; CI runs the first three anyway.
NOT_RUN = {"console", "text", "toml"}
NUMBER = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+)?)(?:e(-?\d+))?")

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


def says_the_same(shown, printed):
    """Whether two lines have the same words, and numbers within a tenth (in logs, for p-values)."""

    def words(line):
        return NUMBER.sub("#", line).split()

    def numbers(line):
        return [
            math.log10(float(digits)) + int(power) if power else float(digits)
            for digits, power in NUMBER.findall(line)
        ]

    return words(shown) == words(printed) and numbers(shown) == pytest.approx(
        numbers(printed), rel=0.1
    )


def compact(svg):
    """A picture of matplotlib's with its paths on one line each, to a tenth of a point."""

    def path(found):
        rounded = re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.1f}", found[0])
        return re.sub(r"\s*([MLCz])\s*", r"\1", rounded)

    return re.sub(r'(?<= d=")[^"]+', path, svg)


@pytest.fixture
def run_page(scratch, tmp_path_factory, run):
    """Runs the examples of a page in a new folder, and returns what they print."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    programs = tmp_path_factory.mktemp("bin")
    for name, arguments in {"parsimotif": "-m parsimotif", "python": ""}.items():
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n'
        (programs / name).write_text(script)
        (programs / name).chmod(0o755)
    env = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "MPLBACKEND": "agg"}
    # Text stays text, which keeps the pictures small, and the salt and date make them repeatable.
    (scratch / "matplotlibrc").write_text("svg.fonttype: none\nsvg.hashsalt: parsimotif\n")
    env["SOURCE_DATE_EPOCH"] = "0"

    def run_page(page):
        # Compiled under the page's name, so that a traceback shows the page's lines.
        runner = f"exec(compile(__import__('sys').stdin.read(), {str(page)!r}, 'exec'))"
        command = sys.executable, "-X", "utf8", "-c", runner
        return run(*command, input=program_of(page), env=env, timeout=300)

    return run_page


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if program_of(page) and page not in GUIDES],
    ids=lambda p: p.name,
)
def test_examples_of_a_page_run(page, run_page):
    run_page(page)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda page: page.name)
def test_a_guide_prints_and_draws_what_it_shows(guide, run_page, scratch, request):
    printed = run_page(guide).splitlines()
    for block in BLOCK.finditer(guide.read_text("utf-8")):
        if block["language"] == "text":
            for shown in block["code"].splitlines():
                assert any(says_the_same(shown, line) for line in printed), (shown, printed)
    drawn = {path.name for path in scratch.glob("*.svg")}
    assert drawn
    assert drawn == set(re.findall(r"\]\(\.\./images/([^)]+)\)", prose_of(guide)))
    if request.config.getoption("--redraw"):
        for name in drawn:
            svg = compact((scratch / name).read_text("utf-8"))
            (ROOT / "docs" / "images" / name).write_text(svg, "utf-8")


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
