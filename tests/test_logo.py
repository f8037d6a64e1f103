import pickle
import re
import string
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import parsimotif as pm
from parsimotif import _glyphs
from parsimotif.logo import make_logo

SVG = "{http://www.w3.org/2000/svg}"
MATRIX = [[1, 0, 0, 0], [0, 0.25, 0, 0.75], [0.25] * 4]
LETTER_OF = {outline: letter for letter, outline in _glyphs.OUTLINES.items()}


def drawn(logo):
    """The letter, colour, x, top and height of each coloured path, for each row."""
    rows = []
    for group in ElementTree.fromstring(logo).iter(SVG + "g"):
        rows.append([])
        for path in group:
            if path.get("fill", "none") != "none":
                *_, scale, x, y = map(float, path.get("transform")[7:-1].split())
                rows[-1].append(
                    (LETTER_OF.get(path.get("d")), path.get("fill"), x, -y, 100 * scale)
                )
    return rows


@pytest.fixture
def pyplot():
    matplotlib = pytest.importorskip("matplotlib")
    matplotlib.use("agg")
    pyplot = pytest.importorskip("matplotlib.pyplot")
    yield pyplot
    pyplot.close("all")


def test_stacks_are_as_high_as_their_information_with_the_likeliest_on_top():
    logo = make_logo(MATRIX, "dna")
    bits = 2 + 0.25 * np.log2(0.25) + 0.75 * np.log2(0.75)
    assert logo.heights.sum(axis=1) == pytest.approx([2, bits, 0])
    ((a, c, t),) = drawn(logo)
    assert (a[0], c[0], t[0]) == ("A", "C", "T")
    assert a[2] < c[2] == t[2]
    assert [2 * c[3] / a[3], 2 * t[3] / a[3]] == pytest.approx([bits / 4, bits], abs=1e-3)
    assert t[4] / c[4] == pytest.approx(3, rel=0.05)


def test_a_background_gives_relative_entropy_and_room_for_it():
    logo = make_logo(MATRIX[:1], "dna", background=[0.05, 0.45, 0.45, 0.05])
    assert logo.heights.sum() == pytest.approx(np.log2(20))
    assert drawn(logo)[0][0][3] < drawn(make_logo(MATRIX[:1], "dna"))[0][0][3]


def colors(alphabet, size):
    return {letter: color for letter, color, *_ in drawn(make_logo(np.eye(size), alphabet))[0]}


def test_colours():
    dna, rna, protein = colors("dna", 4), colors("rna", 4), colors("protein", 20)
    strongest = {base: np.argmax(list(bytes.fromhex(color[1:]))) for base, color in dna.items()}
    assert strongest == {"A": 1, "C": 2, "G": 0, "T": 0}
    assert rna["U"] == dna["T"]
    assert protein["D"] == protein["E"] != protein["K"] == protein["R"] != protein["L"]
    assert colors("ACDEFGHIKLMNPQRSTVWY", 20) == protein
    assert colors("ACGTM", 5).items() > dna.items()
    assert len(set(colors("HE01-<", 6).values())) == 6


def test_a_long_logo_wraps_and_loses_no_column():
    codes = np.random.default_rng(0).integers(20, size=333)
    logo = make_logo(np.eye(20)[codes], "protein")
    rows = drawn(logo)
    assert [len(row) for row in rows] == [50] * 6 + [33]
    letters = [letter for row in rows for letter, *_ in row]
    assert letters == ["ARNDCQEGHILKMFPSTWYV"[code] for code in codes]
    assert int(ElementTree.fromstring(logo).get("width")) <= 1000


@given(st.text(st.characters()))
def test_any_title_stays_text(title):
    logo = make_logo(MATRIX, "dna", title=f"</title><script>&{title}")
    root = ElementTree.fromstring(logo)
    assert logo.isascii()
    assert {node.tag.removeprefix(SVG) for node in root.iter()} == {
        "svg",
        "title",
        "rect",
        "g",
        "path",
    }
    assert root[0].text.startswith("</title><script>&")
    assert not title.isprintable() or root[0].text.endswith(title)


def test_needs_no_fonts_ids_or_other_files():
    assert not re.search(r"<text|font|\bid=|href|url\(|<style", make_logo(MATRIX, "dna"))


def test_is_a_string_that_shows_saves_and_pickles(tmp_path):
    logo = make_logo(MATRIX, "dna", title="Zoë")
    assert type(logo.svg) is str
    assert logo == logo.svg == logo._repr_svg_() == str(logo) == f"{logo}"
    assert repr(logo) == "<Logo 'Zoë' of 3 columns>"
    copy = pickle.loads(pickle.dumps(logo))
    assert (copy, repr(copy)) == (logo, repr(logo))
    logo.save(tmp_path / "logo.svg")
    with pytest.raises(ValueError, match="savefig"):
        logo.save(tmp_path / "logo.png")
    with pytest.raises(TypeError, match="path"):
        logo.save(5)
    assert [path.read_text() for path in tmp_path.iterdir()] == [logo]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"probabilities": [[2, 0, 0, 0]]}, "probabilities"),
        ({"probabilities": [[np.nan, 1, 0, 0]]}, "probabilities"),
        ({"alphabet": "protein"}, "probabilities"),
        ({"background": [0.5, 0.5]}, "background"),
        ({"background": [0.5, 0.5, 0, 0]}, "background"),
        ({"background": [1, 1, 1, 1]}, "background: must sum to 1"),
        ({"title": 5}, "title"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make_logo(**{"probabilities": MATRIX, "alphabet": "dna"} | arguments)


def test_every_letter_and_digit_fills_its_height_on_axes(pyplot):
    symbols = string.ascii_uppercase + string.digits
    ax = make_logo(np.eye(36), symbols).draw()
    for column, path in enumerate(ax.collections[0].get_paths(), 1):
        box = path.get_extents()
        assert column - 0.5 < box.x0 < box.x1 < column + 0.5
        assert (box.y0, box.y1) == pytest.approx((0, np.log2(36)), abs=0.03)
    assert column == 36


def test_draws_a_range_on_given_axes(pyplot):
    _, ax = pyplot.subplots()
    assert make_logo(MATRIX, "dna", title="$\\oops$").draw(ax, start=1) is ax
    ax.figure.canvas.draw()
    assert list(ax.get_xticks()) == [2, 3]
    assert (len(ax.collections[0].get_paths()), ax.get_ylim()) == (2, (0, 2))


def test_pseudocount_plots_show_the_models_numbers(pyplot):
    model, f = pm.PseudocountModel([0.25] * 4), [0.7, 0.1, 0.1, 0.1]
    alpha, bits = pm.plot.saving(model).lines[0].get_data()
    assert np.array_equal(bits, model.saving(alpha))
    *_, total, point = pm.plot.cost(model, f, 100).lines
    assert min(total.get_ydata()) == pytest.approx(point.get_ydata()[0], abs=0.01)
    (line,) = pm.plot.pseudocounts(model, {"A-rich": f}, [100, 1000]).lines
    assert np.array_equal(line.get_ydata(), model.optimize(f, [100, 1000]).pseudocounts)
