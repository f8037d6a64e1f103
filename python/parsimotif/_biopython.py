"""Reading Biopython's motifs and records."""

import math
from typing import Any

import numpy as np

from . import _native
from ._scalars import shown


def is_biopython_motif(item: object) -> bool:
    """Whether `item` is a `Bio.motifs.Motif`, told without importing Biopython."""
    kinds = type(item).__mro__
    return any((kind.__module__, kind.__name__) == ("Bio.motifs", "Motif") for kind in kinds)


def is_biopython(item: object) -> bool:
    """Whether `item` is a sequence or a record of Biopython's."""
    return any(kind.__name__ in ("Seq", "MutableSeq", "SeqRecord") for kind in type(item).__mro__)


def record_name(item: object) -> str:
    """The id of a sequence record, if it has one."""
    name = getattr(item, "id", None)
    return name if isinstance(name, str) and name != "<unknown id>" else ""


def biopython_fields(motif: Any) -> dict[str, Any]:
    """The arguments that make the `Motif` of one of Biopython's."""
    if not is_biopython_motif(motif) or motif.counts is None:
        raise TypeError(f"motif: must be a Biopython motif with counts, but got {shown(motif)}")
    own = "".join(motif.alphabet)
    standard = (_native.alphabet(name)[1] for name in ("dna", "rna", "protein"))
    letters = next((letters for letters in standard if set(letters) == set(own.upper())), own)
    keys = [letter if letter in own else letter.lower() for letter in letters]
    counts = np.transpose([motif.counts[key] for key in keys])
    fields = _native.motif_from_counts(counts.astype(np.float64), letters)
    if np.allclose(counts.sum(axis=1), 1, atol=0.02) and getattr(motif, "alignment", None) is None:
        # These are probabilities, which say nothing of the number of sites.
        del fields["nsites"]
    evalue = getattr(motif, "evalue", None)
    if evalue and 0 < evalue < math.inf:
        fields["log10_evalue"] = math.log10(evalue)
    fields["background"] = [motif.background[key] for key in keys]
    fields["id"], fields["name"] = _id_and_name(motif)
    return fields


def _id_and_name(motif: Any) -> tuple[str, str]:
    if isinstance(motif, dict):  # TRANSFAC's fields
        labels = [motif.get("AC") or motif.get("ID"), motif.get("NA") or motif.get("ID")]
        labels = list(dict.fromkeys(labels))
    elif hasattr(motif, "matrix_id"):
        return motif.matrix_id or "", motif.name or ""
    else:
        labels = [motif.name, getattr(motif, "alt_id", None)]
    id, name, *_ = [*(str(label) for label in labels if label), "", ""]
    return id, name
