"""The report as a whole: what was searched, what was found, and how."""

from collections.abc import Iterator

import numpy as np

from .. import _native
from .._arguments import Integers
from .._scalars import counted
from ..discovered import Discovery
from .frame import document, settings_card
from .markup import Markup, constant_ends, facts, percent, tag
from .motifs import download_all, overview, section
from .pairs import pair_section

_ALPHABETS = {"dna": "DNA", "rna": "RNA", "protein": "protein"}
_FEW_SEQUENCES, _LONG_SEQUENCE = 50, 500

_TERMS = {
    "Bits saved": "How much shorter the description gets with the motif, after paying for the "
    "motif itself. A motif that saves nothing may be chance.",
    "E-value": "2 to the power of minus the bits saved: a bound on the chance of so good a motif "
    "in sequences that have none.",
    "Sequences": "The share of them that have a site.",
    "Sites": "The motif’s best matches. Their place in the sequence plays no part in the choice.",
}
_CLASS_TERMS = {"Sites": "The peptides of the class. Each peptide is in its likeliest class."}
_PAIR_TERMS = {
    "Pair": "Two motifs at a preferred distance. Its bits are what the gaps save over the two "
    "lying independently."
}


def render(found: Discovery) -> str:
    """The page. Its size depends on the motifs, and not on the number of their sites."""
    lengths, alphabet = found.sequences.lengths, found.sequences.alphabet
    strands = found.settings.get("both_strands")
    two_strands = alphabet == "dna" if strands is None else strands
    content = [
        overview(found) if len(found) > 1 else None,
        (section(rank, motif, lengths) for rank, motif in enumerate(found, 1)),
        (pair_section(rank, pair) for rank, pair in enumerate(found.pairs, 1)),
        None if found else _nothing_found(found, lengths),
        tag("div", _input(found, lengths), settings_card(found.settings), css="pair"),
    ]
    note, button = _searched(alphabet, lengths, two_strands), download_all(found)
    return document(
        _verdict(found), note, found.settings, content, _terms(found), found.version, button
    )


def _terms(found: Discovery) -> dict[str, str]:
    if not found:
        return {}
    return (
        _TERMS | (_CLASS_TERMS if found[0].is_class else {}) | (_PAIR_TERMS if found.pairs else {})
    )


def _verdict(found: Discovery) -> str:
    real = sum(motif.significant for motif in found)
    counts = {"motif": real, "weak candidate": len(found) - real, "pair": len(found.pairs)}
    return " and ".join(counted(n, noun) for noun, n in counts.items() if n) or "No motif found"


def _searched(alphabet: str, lengths: Integers, two_strands: bool) -> str:
    kind = f"{_ALPHABETS[alphabet]} sequence" if alphabet in _ALPHABETS else "sequence"
    sizes = " to ".join(f"{length:,}" for length in sorted({lengths.min(), lengths.max()}))
    strands = "both strands" if two_strands else "one strand"
    searched = f"{counted(len(lengths), kind)} of {sizes} letters"
    return f"{searched}, searched on {strands}" if _native.is_nucleotide(alphabet) else searched


def _nothing_found(found: Discovery, lengths: Integers) -> Markup:
    return tag(
        "section",
        tag("h2", "No motif shortens the description of these sequences"),
        tag(
            "p",
            "Every candidate cost more bits to state than it saved. That is the right answer for "
            "sequences that share no motif. If you expected one, these may help:",
        ),
        tag("ul", (tag("li", hint) for hint in _hints(found, lengths))),
        css="card empty",
    )


def _hints(found: Discovery, lengths: Integers) -> Iterator[list[str]]:
    """What to try next, with the causes that this run points to first."""
    settings = found.settings

    def hint(before: str, option: str, after: str) -> list[str]:
        return [before, " ", tag("code", option), " ", after]

    if "control" in settings:
        yield hint("Motifs as common in the control are left out. Run without", "--control", "too.")
    if found.repeated_letters > lengths.sum() / 10:
        yield hint("Many letters are copies of others.", "--keep-repeats", "counts every copy.")
    if found.skipped_sequences > len(lengths) / 10:
        yield hint("Many sequences have no room for a motif. A lower", "--min-width", "takes more.")
    if settings.get("mask_lower_case"):
        yield hint("Lower case was left out. Drop", "--mask-lower-case", "to search it.")
    if settings.get("min_width") or settings.get("max_width"):
        yield ["Drop the limits on the width. Columns that add nothing still cost bits."]
    if len(lengths) < _FEW_SEQUENCES:
        yield ["Add sequences. In so few, only a strong motif pays for itself."]
    if np.median(lengths) > _LONG_SEQUENCE and _native.is_nucleotide(found.sequences.alphabet):
        yield ["Cut the sequences to some 100 letters around each summit. Sites then stand out."]
    yield hint("See the best candidates anyway:", "--min-motifs 3", "reports them, marked as weak.")
    yield hint("If you know what to look for,", "--start WORD", "refines a motif from that word.")
    if settings.get("site_model") in ("zoops", "oops"):
        yield hint("A sequence may hold many sites. Drop", "--site-model", "to count them all.")


def _input(found: Discovery, lengths: Integers) -> Markup:
    letters = int(lengths.sum())

    def part(number: int, whole: int) -> str:
        return f"{number:,} ({percent(number / whole)})" if number else "none"

    shares = zip(_native.alphabet(found.sequences.alphabet)[1], found.background, strict=True)
    searched = [
        ("Sequences", f"{len(lengths):,}"),
        ("Letters", f"{letters:,}"),
        ("Composition", ", ".join(f"{letter}\xa0{share:.1%}" for letter, share in shares)),
        ("Background", f"Markov chain of order {found.background_order}"),
    ]
    left_out = [
        ("Ambiguous or masked letters", part(found.skipped_letters, letters)),
        ("Letters that copy earlier ones", part(found.repeated_letters, letters)),
        ("Empty or short sequences", part(found.skipped_sequences, len(lengths))),
    ]
    left_out += constant_ends(found.constant_ends)
    if "signal" in found.settings:
        left_out += [("Sequences with no signal", part(found.missing_signals, len(lengths)))]
    left_out += [("Variant or shared motifs", f"{found.set_aside:,}")] * bool(found.set_aside)
    return tag(
        "section",
        [tag("h2", "Input"), facts(searched, "rows")],
        [tag("h2", "Left out of the search"), facts(left_out, "rows")],
        css="card",
    )
