"""Sequence motifs and protein profiles whose every size is chosen by description length."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import distributed as distributed
    from . import em as em
    from . import mdl as mdl
    from . import plot as plot
    from ._native import __version__ as __version__
    from .alignment import Alignment as Alignment
    from .alignment import read_alignments as read_alignments
    from .comparison import Match as Match
    from .comparison import match_motifs as match_motifs
    from .database import Database as Database
    from .discovered import DiscoveredMotif as DiscoveredMotif
    from .discovered import Discovery as Discovery
    from .discovered import Pair as Pair
    from .discovered import Site as Site
    from .discovered import Sites as Sites
    from .discovery import discover as discover
    from .em import Fit as Fit
    from .em import fit_motif as fit_motif
    from .enrichment import Enrichment as Enrichment
    from .enrichment import enrich as enrich
    from .errors import FormatError as FormatError
    from .hits import Hits as Hits
    from .homologues import SearchHits as SearchHits
    from .homologues import SearchResult as SearchResult
    from .logo import Logo as Logo
    from .logo import make_logo as make_logo
    from .motif import Motif as Motif
    from .motif_files import read_motifs as read_motifs
    from .motif_files import write_motifs as write_motifs
    from .peaks import Peaks as Peaks
    from .peaks import read_peaks as read_peaks
    from .profile import Profile as Profile
    from .profile import Statistics as Statistics
    from .profile import build_profile as build_profile
    from .profile import build_profiles as build_profiles
    from .profile import read_profile as read_profile
    from .profile import read_profiles as read_profiles
    from .pseudocount import Optimum as Optimum
    from .pseudocount import PseudocountModel as PseudocountModel
    from .scanning import best_scores as best_scores
    from .scanning import count_hits as count_hits
    from .scanning import scan as scan
    from .scanning import scores as scores
    from .score import ScoreDistribution as ScoreDistribution
    from .score import ScoreMatrix as ScoreMatrix
    from .searching import search as search
    from .searching import search_many as search_many
    from .sequences import Sequences as Sequences
    from .variants import Effects as Effects
    from .variants import score_variants as score_variants

# Names are imported on first use, so that the command line starts without waiting for NumPy.
_SUBMODULES = ("distributed", "em", "mdl", "plot")
_NAMES = {
    "_native": "__version__",
    "alignment": "Alignment read_alignments",
    "comparison": "Match match_motifs",
    "discovered": "DiscoveredMotif Discovery Pair Site Sites",
    "discovery": "discover",
    "em": "Fit fit_motif",
    "enrichment": "Enrichment enrich",
    "errors": "FormatError",
    "logo": "Logo make_logo",
    "motif": "Motif",
    "motif_files": "read_motifs write_motifs",
    "peaks": "Peaks read_peaks",
    "profile": "Profile Statistics build_profile build_profiles read_profile read_profiles",
    "pseudocount": "Optimum PseudocountModel",
    "hits": "Hits",
    "scanning": "best_scores count_hits scan scores",
    "score": "ScoreDistribution ScoreMatrix",
    "database": "Database",
    "homologues": "SearchHits SearchResult",
    "searching": "search search_many",
    "sequences": "Sequences",
    "variants": "Effects score_variants",
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names.split()}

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
