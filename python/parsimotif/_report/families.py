"""The report of an enrichment: a row for each family, which opens to its members."""

from collections.abc import Sequence

from .._enrich import Families, Label, Row, qvalue_text, remarks
from .._native import SIGNIFICANT
from .._scalars import counted
from .._search import evalue_text
from ..enrichment import Enrichment
from .frame import document, settings_card
from .markup import Markup, constant_ends, facts, percent, printable, signed, tag
from .motifs import small_logos

_CONTROLS = {"shuffles": "shuffles of them", "genome": "matched windows of the genome"}
_TERMS = {
    "Family": "Motifs that explain the same sites, under the best of them. The sites do not say "
    "which member’s factor binds them.",
    "Bits saved": "How much shorter the motif makes the list of which sequence is which, after "
    "length and composition, and after paying for the choice of motif and threshold.",
    "Bits added": "What a family still saves once those above it are known.",
    "Shares": "Of the sequences that have a site. With a signal, high and low are its two halves.",
    "q-value": "The share of chance results to expect among those that are as good.",
    "Central": "The sites crowd the central quarter of the sequences, as those of the bound factor "
    "do in peaks.",
}


def render(table: Enrichment) -> str:
    """The page. Motifs outside the enriched families are only counted."""
    families = Families.of(table._rows(), table.families)
    main, others = families
    rest = tag("summary", families.others_text()), _families(table, others, len(main) + 1)
    content = [
        table._warning and tag("p", table._warning.capitalize(), ".", css="warning"),
        _families(table, main, 1),
        tag("details", rest, css="more") if others else None,
        tag("div", _input(table, main + others), settings_card(table.settings), css="pair"),
    ]
    verdict = f"{len(main):,} enriched {'family' if len(main) == 1 else 'families'}"
    verdict, terms = (verdict, _TERMS) if main else ("No motif enriched", {})
    return document(verdict, _compared(table), table.settings, content, terms, table.version)


def _compared(table: Enrichment) -> str:
    tested = counted(len(table.motifs), "motif")
    if "signal" in table.settings:
        count = counted(table.sequences + table.control_sequences, "sequence")
        return f"{tested}, tested against the signal of {count}"
    control = _CONTROLS.get(table.settings["control"], "of the control")
    count = counted(table.sequences, "sequence")
    return f"{tested}, tested in {count} against {table.control_sequences:,} {control}"


def _families(table: Enrichment, families: Sequence[Sequence[Row]], first: int) -> Markup | None:
    """Some families, of which the first has that rank."""
    if not families:
        return None
    has_signal = "signal" in table.settings
    shares = ["High", "Low"] if has_signal else ["Sequences", "Control"]
    head = ["#", "Family", "Logo", "Bits added", "q-value", *shares, "Fold"]
    best = [table.motifs[members[0]["motif"]] for members in families]
    logos = small_logos(best)
    rows = []
    for rank, (members, logo) in enumerate(zip(families, logos, strict=True), first):
        row = members[0]
        said = remarks(row, has_signal, len(table.motifs))
        marks = [(" ", tag("span", each, css="flag")) for each in said]
        name = tag("bdi", printable(table._labels[row["motif"]][1]))
        title = [name, tag("small", counted(len(members), "motif"), marks)]
        figures = [signed(f"{row['bits_added']:,.1f}"), *_evidence(row)[2:]]
        cells = (tag("span", cell) for cell in [str(rank), title, logo, *figures])
        summary = tag("summary", cells, css="line")
        rows.append(tag("details", summary, _members(members, table._labels, shares)))
    heading = tag("div", (tag("span", cell) for cell in head), css="line head")
    return tag("section", heading, rows, css="card families")


def _evidence(row: Row) -> list[str]:
    return [
        signed(f"{row['bits_saved']:,.1f}"),
        signed(evalue_text(row["log10_pvalue"])),
        signed(qvalue_text(row["qvalue"])),
        percent(row["share"]),
        percent(row["control_share"]),
        f"{row['fold']:,.1f}",
    ]


def _members(members: Sequence[Row], labels: Sequence[Label], shares: list[str]) -> Markup:
    figures = ["Bits saved", "p-value", "q-value", *shares, "Fold", "Central fold"]
    head = [
        tag("th", "Motif"),
        tag("th", "Id"),
        (tag("th", each, css="number") for each in figures),
    ]
    head.append(tag("th", "Consensus"))
    rows = []
    for row in members:
        id, name, consensus = map(printable, labels[row["motif"]])
        names = (tag("td", tag("bdi", each)) for each in (name, id))
        numbers = [*_evidence(row), f"{row['central_fold']:.1f}"]
        cells = (tag("td", each, css="number") for each in numbers)
        rows.append(tag("tr", names, cells, tag("td", tag("code", consensus))))
    table = tag("table", tag("thead", tag("tr", head)), tag("tbody", rows))
    return tag("div", table, css="members")


def _input(table: Enrichment, families: Sequence[Sequence[Row]]) -> Markup:
    tested = [
        ("Motifs in an enriched family", f"{sum(map(len, families)):,} of {len(table):,}"),
        ("Largest q-value of a family", str(SIGNIFICANT)),
        ("Strands", str(table.strands)),
        ("Information left by length and composition", percent(table.information_left)),
    ]
    counts = {"Duplicates": table.duplicates, "Empty or masked sequences": table.skipped_sequences}
    if "signal" in table.settings:
        counts["Sequences with no signal"] = table.missing_signals
    elif table.settings["control"] != "shuffles":
        counts["Duplicates in the control"] = table.control_duplicates
    left_out = [(label, f"{count:,}" if count else "none") for label, count in counts.items()]
    left_out += constant_ends(table.constant_ends)
    return tag(
        "section",
        [tag("h2", "Test"), facts(tested, "rows")],
        [tag("h2", "Left out"), facts(left_out, "rows")],
        css="card",
    )
