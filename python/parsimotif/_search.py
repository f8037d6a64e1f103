"""What `discover` and its command share. It needs no NumPy, so the command starts quickly."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._scalars import flag, integer, text

_HEADER = ("motif", "consensus", "width", "bits_saved", "sites", "share")


def search_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """The crate's options, checked, from arguments named as those of `discover`."""

    def optional(name: str, least: int) -> int | None:
        return None if given[name] is None else integer(name, given[name], least)

    width, limits = optional("width", 1), (optional("min_width", 1), optional("max_width", 1))
    if width is not None and limits != (None, None):
        raise ValueError("width: give either a width, or min_width and max_width")
    strands = given["both_strands"]
    switches = ("palindromes", "mask_lower_case", "mask_repeats", "discriminative")
    return {
        "max_motifs": optional("max_motifs", 1),
        "min_motifs": integer("min_motifs", given["min_motifs"]),
        "site_model": text("site_model", given["site_model"]),
        "min_width": width or limits[0],
        "max_width": width or limits[1],
        "both_strands": None if strands is None else flag("both_strands", strands),
        **{name: flag(name, given[name]) for name in switches},
        "background_order": optional("background_order", 0),
        "seed": integer("seed", given["seed"], most=2**64 - 1),
    }


def table(rows: Sequence[tuple[str, str, float, int, float]], labels: Sequence[str] = ()) -> str:
    """Lays out each motif's id, consensus, bits saved, sites and share, and its closest match."""
    if not rows:
        return "No motif shortens the description of these sequences."
    cells = [_HEADER] + [
        (id, consensus, str(len(consensus)), f"{bits:.1f}", str(sites), f"{share:.1%}")
        for id, consensus, bits, sites, share in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    alignments = (str.ljust, str.ljust, *[str.rjust] * 4)
    lines = [
        [align(cell, width) for align, cell, width in zip(alignments, row, widths, strict=True)]
        for row in cells
    ]
    for line, label in zip(lines, ["closest", *labels] if any(labels) else [], strict=False):
        line.append("".join(letter if letter.isprintable() else " " for letter in label))
    for line, row in zip(lines[1:], rows, strict=True):
        line += ["(saves nothing: may be chance)"] * (row[2] <= 0)
    return "\n".join("  ".join(line).rstrip() for line in lines)
