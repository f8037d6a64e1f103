"""Each option's name, type, default, range and meaning, once. This needs no NumPy.

The checks, the functions' signatures and help, and the commands' flags all follow from these.
"""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, cast, get_args

from ._scalars import flag, integer, real, text

_Options = TypeVar("_Options")


class Option(NamedTuple):
    """`off` is the command's flag for False. `least` and `most` bound a whole number."""

    default: object
    meaning: str
    off: str = ""
    least: int = 0
    most: int = 2**63 - 1


_SEED = Option(0, "seed the random choices", most=2**64 - 1)
_PSEUDOCOUNTS = Option("psiblast", '"psiblast" for its formula, "mdl" for the optimum, or a number')
_MASK = Option(False, "treat lower-case letters as ambiguous")
_STRANDS = Option(True, "look on the reverse strand of DNA", off="--forward-only")


class SearchOptions(TypedDict, total=False):
    """The options of `discover`."""

    max_motifs: Annotated[int | None, Option(None, "report at most this many motifs", least=1)]
    min_motifs: Annotated[int, Option(0, "report this many even if they save no bits")]
    site_model: Annotated[
        Literal["auto", "zoops", "oops", "anr"],
        Option("auto", "sites per sequence: what saves most, zero or one, one, or any number"),
    ]
    width: Annotated[int | None, Option(None, "a fixed width, in place of the best", least=1)]
    min_width: Annotated[int | None, Option(None, "the least width: 4 bases, 2 residues", least=1)]
    max_width: Annotated[int | None, Option(None, "the greatest width, 30 by default", least=1)]
    both_strands: Annotated[bool | None, _STRANDS._replace(default=None)]
    palindromes: Annotated[bool, Option(False, "only motifs that equal their reverse complement")]
    mask_lower_case: Annotated[bool, _MASK]
    mask_repeats: Annotated[bool, Option(True, "mask duplicates and repeats", "--keep-repeats")]
    discriminative: Annotated[
        bool, Option(True, "train matrices against the control or shuffles", "--no-discriminative")
    ]
    background_order: Annotated[int | None, Option(None, "of the chain; by default up to 2")]
    seed: Annotated[int, _SEED]


class FitOptions(TypedDict, total=False):
    """The options of `fit_motif`."""

    pseudocounts: Annotated[float, Option(1.0, "added to each column and context, in all")]
    max_iterations: Annotated[int, Option(500, "the most steps to take")]
    tolerance: Annotated[float, Option(1e-6, "stop at a gain of fewer nats a sequence; 0: never")]
    seed: Annotated[int, _SEED]
    restarts: Annotated[int, Option(40, "the number of random starts", least=1)]
    both_strands: Annotated[bool, Option(False, "look on the reverse complement too")]
    shared_background: Annotated[bool, Option(False, "fit one context for both sides, from `left`")]


class ScoreOptions(TypedDict, total=False):
    """How a scan scores windows."""

    pseudocounts: Annotated[float, Option(0.1, "added to each column, in the background's shares")]
    both_strands: Annotated[bool, _STRANDS]
    mask_lower_case: Annotated[bool, _MASK]


class EnrichOptions(ScoreOptions, total=False):
    """The options of `enrich`."""

    mask_repeats: Annotated[
        bool, Option(True, "leave out duplicates and constant ends", "--keep-repeats")
    ]
    seed: Annotated[int, _SEED]


class HitOptions(ScoreOptions, total=False):
    """Which windows are hits, too."""

    pvalue: Annotated[
        float | None,
        Option(None, "the largest p-value of a hit; by default 1e-4, or a short motif's best"),
    ]


class ProfileOptions(TypedDict, total=False):
    """The options of `build_profile`."""

    pseudocounts: Annotated[float | str, _PSEUDOCOUNTS]
    query: Annotated[int | str, Option(0, "the query's row: its name, or its index from 0")]
    format: Annotated[str | None, Option(None, "the alignment's format, as in `read_alignments`")]
    alphabet: Annotated[str | None, Option(None, '"protein" accepts what looks like nucleotides')]


class ProteinSearchOptions(TypedDict, total=False):
    """The options of `search`."""

    iterations: Annotated[int, Option(1, "the most rounds; fewer if one adds nothing", least=1)]
    evalue: Annotated[float, Option(10.0, "the largest E-value of a hit that is reported")]
    inclusion: Annotated[
        float, Option(0.002, "the largest E-value of a hit that joins the profile")
    ]
    pseudocounts: Annotated[float | str, _PSEUDOCOUNTS]
    filter: Annotated[
        bool, Option(True, "skip the targets that score poorly in a quick pass", "--no-filter")
    ]


@cache
def each_option(definition: type) -> list[tuple[str, tuple[Any, ...], Option]]:
    """The name of each option, its types or else its allowed strings, and the rest."""
    parts: list[Any] = [(key, *get_args(each)) for key, each in definition.__annotations__.items()]
    return [(name, get_args(kind) or (kind,), option) for name, kind, option in parts]


def checked(definition: type[_Options], given: Mapping[str, object]) -> _Options:
    """Every option of `definition`, checked, with the default for any that is not `given`."""
    if unknown := given.keys() - definition.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    values: dict[str, object] = {}
    for name, kinds, option in each_option(cast(type, definition)):
        value = given.get(name, option.default)
        if value is option.default or (value is None and type(None) in kinds):
            values[name] = value
        elif kinds[0] is int and not (str in kinds and isinstance(value, str)):
            values[name] = integer(name, value, option.least, option.most)
        elif kinds[0] is float and not (str in kinds and isinstance(value, str)):
            values[name] = real(name, value)
        else:
            values[name] = flag(name, value) if kinds[0] is bool else text(name, value)
    return cast(_Options, values)
