"""Sequence motifs and protein profiles whose every size is chosen by description length."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import mdl as mdl
    from ._native import __version__ as __version__
    from .errors import FormatError as FormatError
    from .motif import Motif as Motif
    from .sequences import Sequences as Sequences

# Names are imported on first use, so that the command line starts without waiting for NumPy.
_SUBMODULES = ("em", "mdl", "plot")
_NAMES = {
    "_native": ("__version__",),
    "alignment": ("Alignment", "read_alignments"),
    "comparison": ("Match", "match_motifs"),
    "discovery": ("DiscoveredMotif", "Discovery", "Sites", "discover"),
    "em": ("Fit", "fit_motif"),
    "errors": ("FormatError",),
    "motif": ("Motif",),
    "motif_files": ("read_motifs", "write_motifs"),
    "peaks": ("Peaks", "read_peaks"),
    "profile": (
        "Profile",
        "Statistics",
        "build_profile",
        "build_profiles",
        "read_profile",
        "read_profiles",
    ),
    "pseudocount": ("Optimum", "PseudocountModel"),
    "scanning": ("Hits", "best_scores", "count_hits", "scan", "scores"),
    "sequences": ("Sequences",),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted([*_SUBMODULES, *_MODULE_OF])

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
