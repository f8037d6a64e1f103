import base64
import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm
from parsimotif import _glyphs
from parsimotif._report.positions import histogram

ROOT = Path(__file__).resolve().parents[1]
PEAKS = ROOT / "examples" / "data" / "peaks.fa"
MARKUP = """</title></style><script>document.title=1</script><img src=x>"'&amp;"""
LETTER_OF = {outline: letter for letter, outline in _glyphs.OUTLINES.items()}


class Page(HTMLParser):
    """A report as a tree. Parsing fails if its tags do not nest."""

    def __init__(self, found):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()
        self.feed(found.report().strip())
        self.root = self.builder.close()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, dict(attrs))
        if tag in ("meta", "link"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)

    def texts(self, path):
        return ["".join(node.itertext()) for node in self.root.iterfind(path)]

    def facts(self, path):
        return dict(zip(self.texts(f"{path}//dt"), self.texts(f"{path}//dd"), strict=True))


def tallest_letters(svg):
    """The top letter of each stack, by its x."""
    letters = [path for path in svg.iter("path") if path.get("fill", "none") != "none"]
    return {float(path.get("transform").split()[4]): LETTER_OF[path.get("d")] for path in letters}


def planted(word, letters, count=40, lengths=(60, 61)):
    random = np.random.default_rng(0)
    flanks = ("".join(random.choice(list(letters), n)) for n in random.integers(*lengths, count))
    return [text[:20] + word + text[20:] for text in flanks]


@pytest.fixture(scope="module")
def dna():
    words = {"flanked": "CCTGCTGAGTCAT", "opposite": "TGACTCAG", "GATA": "GATAAG"}
    known = [pm.Motif.from_sites([w], id=f"id-{name}", name=name) for name, w in words.items()]
    return pm.discover(PEAKS, known=known, min_motifs=3)


@pytest.fixture(scope="module")
def protein():
    return pm.discover(planted("WHCMYFWDKECHWMNPYCFHWQMC", pm.Profile.letters, 12), max_motifs=1)


@pytest.fixture(scope="module")
def empty():
    return pm.discover(planted("", "ACGT", 10))


@pytest.fixture(scope="module")
def marked_up(dna):
    known = pm.Motif(dna[0].probabilities, id="\u202e\0\ud7ff" + MARKUP, name=MARKUP + "W" * 9000)
    found = pm.discover(PEAKS, known=known)
    names = {"sequences": "\udcff" + MARKUP.replace("/", ""), "known": MARKUP}
    return replace(found, settings=found.settings | names)


def test_each_motif_has_its_figures_and_both_logos(dna):
    page = Page(dna)
    assert page.texts(".//h1") == ["2 motifs and 1 weak candidate in peaks.fa"]
    for rank, motif in enumerate(dna, 1):
        assert page.facts(f".//*[@id='motif-{rank}']") == {
            "bits saved": f"{motif.bits_saved:,.1f}".replace("-", "−"),
            "E-value": f"{2**-motif.bits_saved:.2g}".replace("-", "−"),
            "of sequences": f"{motif.share:.1%}",
            "sites": f"{len(motif.sites):,}",
            "columns": str(motif.width),
        }
    logos = page.root.findall(".//*[@id='motif-1']//*[@class='part']/svg")
    words = ["".join(tallest_letters(logo).values()) for logo in logos]
    assert words == [dna[0].consensus, dna[0].reverse_complement().consensus]


def test_only_motifs_that_save_nothing_are_marked(dna):
    page = Page(dna)
    marks = [page.texts(f".//*[@id='motif-{rank}']//*[@class='mark']") for rank in (1, 2, 3)]
    assert marks == [[], [], ["saves nothing"]]
    assert page.texts(".//nav//*[@class='mark']") == ["saves nothing"]


def test_known_motifs_are_drawn_under_the_columns_that_they_match(dna):
    table = Page(dna).root.find(".//*[@id='motif-1']//table")
    own, *known = map(tallest_letters, table.iter("svg"))
    names = [row.find("th/bdi").text for row in table[1:]]
    assert names == [match.label for match in dna[0].matches]
    for name, overlap in (("flanked", 10), ("opposite", 8)):
        drawn = known[names.index(name)]
        assert sum(own.get(x) == letter for x, letter in drawn.items()) == overlap


def test_one_strand_has_no_reverse_complement(protein):
    rna = pm.discover(planted("UGUAAAUAGC", "ACGU"))
    forward = pm.discover(PEAKS, both_strands=False, max_motifs=1)
    other = pm.discover(planted("<&><<>&&<><&>><&", "<&>"), alphabet="<&>", min_motifs=1)
    for found in (rna, protein, forward, other):
        assert set(Page(found).texts(".//h3")) == {"Logo", "Site positions"}


def test_downloads_read_back_as_the_motifs(dna, tmp_path):
    for link in Page(dna).root.iterfind(".//a[@download]"):
        (tmp_path / link.get("download")).write_bytes(
            base64.b64decode(link.get("href").split(",")[1])
        )
    assert [motif.id for motif in pm.read_motifs(tmp_path / "motifs.meme")] == [m.id for m in dna]
    for suffix in ("meme", "jaspar"):
        (motif,) = pm.read_motifs(tmp_path / f"motif-2.{suffix}")
        assert motif.probabilities == pytest.approx(dna[1].probabilities, abs=1e-4)
    assert (tmp_path / "motif-2.svg").read_text() == dna[1].logo()


def test_states_what_was_left_out_the_settings_and_the_version():
    sequences = [*planted("TGCTGAGTCA", "ACGT"), "", "ACG", "N" * 70]
    found = pm.discover([*sequences, sequences[0]], seed=7, site_model="anr")
    page = Page(found)
    facts = page.facts(".//*[@class='pair']")
    assert facts["Ambiguous or masked letters"].startswith("70 (")
    assert facts["Letters that copy earlier ones"].startswith(f"{found.repeated_letters} (")
    assert facts["Empty or short sequences"].startswith(f"{found.skipped_sequences} (")
    assert (facts["seed"], facts["site_model"], facts["palindromes"]) == ("7", "anr", "no")
    assert facts.keys() >= found.settings.keys()
    assert page.texts(".//main/footer/p") == [f"Made by parsimotif {pm.__version__}"]


def test_an_empty_result_suggests_options_that_exist(empty, cli):
    page = Page(empty)
    assert page.texts(".//h1") == ["No motif found"]
    assert page.texts(".//li")[0].startswith("Add sequences")
    settings = empty.settings | {"control": "c.fa", "mask_lower_case": True}
    options = Page(replace(empty, settings=settings, repeated_letters=500)).texts(".//li/code")
    assert options[:3] == ["--control", "--keep-repeats", "--mask-lower-case"]
    usage = cli("discover", "--help").stdout
    assert all(option.split()[0] in usage for option in options)


def test_names_stay_text_and_nothing_is_fetched(dna, marked_up):
    page = Page(marked_up)
    assert {node.tag for node in page.root.iter()} <= {node.tag for node in Page(dna).root.iter()}
    assert page.facts(".//*[@class='pair']")["known"] == MARKUP
    assert page.texts(".//*[@id='motif-1']//th/bdi")[0].startswith(MARKUP)
    for node in page.root.iter():
        assert node.tag != "script" and "src" not in node.attrib
        assert node.get("href", "#").startswith(("#", "data:"))
    text = marked_up.report().encode().decode()
    assert not re.search(r"url\(|@import|\u202e|\0|W{400}", text)


@given(st.lists(st.integers(1, 400), min_size=1, max_size=6))
def test_sites_at_every_start_fill_the_bars_as_expected(rooms):
    starts = np.repeat(rooms, rooms)
    offsets = np.concatenate([np.arange(room) - (room - 1) / 2 for room in rooms])
    edges, counts, expected = histogram(offsets, starts)
    assert counts == pytest.approx(expected)
    assert counts.sum() == len(offsets)
    assert len(counts) <= 43 and edges[0] + edges[-1] == -0.5


def test_the_bars_count_the_sites(dna):
    bars = Page(dna).root.findall(".//*[@id='motif-1']//figure//rect")
    assert sum(int(bar.get("height")) for bar in bars) == len(dna[0].sites)


def with_sites(found, lengths, count):
    """The first motif, with a site at the start of the first `count` sequences."""
    motif = pm.DiscoveredMotif.__new__(pm.DiscoveredMotif)
    start, width = np.zeros(count, np.int64), found[0].width
    offset = (width - lengths[:count]) / 2
    sites = pm.Sites(np.arange(count), start, start + width, start + 1, start + 1.0, offset)
    motif.__setstate__(vars(found[0]) | {"sites": sites})
    return replace(found, motifs=[motif], sequences=pm.Sequences(["A" * n for n in lengths]))


def test_a_million_sites_make_no_larger_a_page(dna):
    lengths = np.append(np.full(10**6 - 1, 20), 10**6)
    report = with_sites(dna, lengths, 10**6).report()
    assert len(report) < 150_000
    assert "in the longest sequences: 1." in report


def test_a_motif_without_sites_says_so(dna):
    assert "No window is more likely" in with_sites(dna, np.array([20]), 0).report()


def test_the_command_writes_it(cli, tmp_path):
    assert cli("discover", PEAKS, "-o", tmp_path).returncode == 0
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == pm.discover(PEAKS).report()


MEASURE = """<script>onload = () => {
  const measures = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
    const style = node => frame.contentWindow.getComputedStyle(node);
    all("details").forEach(node => node.open = true);
    return {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      pictures: all("svg").map(node => node.getBoundingClientRect().width),
      foreign: all("script, img").length,
      ground: style(all(".card")[0]).backgroundColor,
      inks: [...new Set(all("h2, .note, .part > svg path").map(
        node => style(node)[node.tagName == "path" ? "fill" : "color"]))],
    };
  });
  document.body.textContent = JSON.stringify(measures);
}</script>"""


def brightness(color):
    return np.dot([int(part) for part in re.findall(r"\d+", color)], [0.3, 0.59, 0.11]) / 255


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("dark", [False, True])
def test_fits_and_is_legible_in_a_browser(dna, protein, empty, marked_up, dark, tmp_path):
    frames = [
        f'<iframe width={width} srcdoc="{html.escape(found.report())}"></iframe>'
        for found in (dna, protein, empty, marked_up)
        for width in (360, 800, 1300)
    ]
    page = tmp_path / "frames.html"
    page.write_text(f"<meta charset=utf-8>{MEASURE}{''.join(frames)}", encoding="utf-8")
    command = [
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={int(not dark)}",
        page.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    measures = json.loads(re.search("<body>(.*)</body>", dom)[1])
    assert len(measures) == len(frames) and measures[0]["pictures"]
    for measure in measures:
        assert (measure["overflow"], measure["foreign"]) == (0, 0)
        assert all(width > 50 for width in measure["pictures"])
        ground = brightness(measure["ground"])
        assert (ground < 0.5) == dark
        assert all(abs(brightness(ink) - ground) > 0.25 for ink in measure["inks"] if ink != "none")
