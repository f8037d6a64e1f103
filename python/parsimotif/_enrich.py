"""The work behind `enrich` and its command, and their table of families. This needs no NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._inputs import Labelled
from ._job import Job
from ._options import EnrichOptions
from ._search import aligned, evalue_text

Row: TypeAlias = Mapping[str, Any]
Label: TypeAlias = tuple[str, str, str]
"""A motif's id, name and consensus."""

RESULT_FILES = ("enrichment.tsv", "report.html")


class Comparison:
    """Reads the inputs of `enrich`, which `inputs` holds by name, and tests the motifs."""

    def __init__(
        self,
        motifs: _native.Collection,
        inputs: Mapping[str, Any],
        options: EnrichOptions,
        job: Job,
    ) -> None:
        if inputs["control"] is None and inputs["signal"] is None:
            inputs = {**inputs, "control": "shuffles" if inputs["genome"] is None else "genome"}
        self.inputs, self.options, self.labels = inputs, options, motifs.labels()
        two_strands = options["both_strands"] and motifs.alphabet() == "dna"
        alphabet = _native.alphabet_for_sequences(motifs.alphabet())
        given = Labelled(inputs, alphabet, two_strands, options["seed"], job)
        self.rows, self.warning, self.survey = _native.enrich(
            motifs, given.encoded, given.control, given.signal, options, job
        )


class Families(NamedTuple):
    """The families that have a significant row, each as its rows.

    Those that add no bits are `others`, unless none adds any.
    """

    main: list[list[Row]]
    others: list[list[Row]]

    @classmethod
    def of(cls, rows: Sequence[Row], order: Sequence[int]) -> "Families":
        """Gathers some rows, with their families in `order`."""
        members: dict[int, list[Row]] = {family: [] for family in order}
        for row in rows:
            members[row["family"]].append(row)
        enriched = [
            own
            for own in members.values()
            if any(row["qvalue"] <= _native.SIGNIFICANT for row in own)
        ]
        main = [own for own in enriched if own[0]["bits_added"] > 0] or enriched
        return cls(main, enriched[len(main) :])

    def others_text(self) -> str:
        """What stands for the `others`."""
        count = len(self.others)
        families = "family adds" if count == 1 else "families add"
        return f"{count:,} more enriched {families} no bits to these"


def remarks(row: Row, has_signal: bool, motifs: int) -> list[str]:
    """What else there is to say of a motif, in a collection of so many."""
    said = {
        "raises": has_signal and row["log2_odds_ratio"] > 0,
        "lowers": has_signal and row["log2_odds_ratio"] < 0,
        "central": 10 ** row["log10_central_pvalue"] * motifs <= _native.SIGNIFICANT,
    }
    return [remark for remark, holds in said.items() if holds]


def family_table(families: Families, labels: Sequence[Label], signal: bool) -> str:
    """Lays out a line for each family's best motif."""
    if not families.main:
        return f"No motif is enriched at a q-value of {_native.SIGNIFICANT} or less."
    shares = ("high", "low") if signal else ("share", "control")
    figures = ("members", "bits_added", "bits_saved", "pvalue", "qvalue", *shares, "fold")
    cells, notes = [("motif", "name", "consensus", *figures)], [""]
    for members in families.main:
        row = members[0]
        cells.append(
            (
                *labels[row["motif"]],
                str(len(members)),
                f"{row['bits_added']:z.1f}",
                f"{row['bits_saved']:z.1f}",
                evalue_text(row["log10_pvalue"]),
                qvalue_text(row["qvalue"]),
                f"{row['share']:.1%}",
                f"{row['control_share']:.1%}",
                f"{row['fold']:.1f}",
            )
        )
        notes.append(" ".join(f"({each})" for each in remarks(row, signal, len(labels))))
    lines = zip(aligned(cells, 3), notes, strict=True)
    table = "\n".join("  ".join([*line, note]).rstrip() for line, note in lines)
    return f"{table}\n\n{families.others_text()}." if families.others else table


def qvalue_text(qvalue: float) -> str:
    """A q-value. The smallest are only bounds, since a float can hold no less."""
    return "<1e-300" if qvalue < 1e-300 else f"{qvalue:.2g}"
