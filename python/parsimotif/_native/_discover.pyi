from collections.abc import Sequence
from typing import Any, final

from .._job import Job
from ..discovered import DiscoveredMotif
from ..motif import Motif
from ._sequences import Encoded

@final
class Found:
    def motifs(self) -> list[dict[str, Any]]: ...
    def rows(self) -> list[tuple[str, str, float, int, float]]: ...
    def format(self, format: str, alphabet: str) -> str: ...
    def survey(self) -> dict[str, Any]: ...

def discover(
    sequences: Encoded,
    control: Encoded | None,
    start: Motif | None,
    options: dict[str, Any],
    job: Job,
) -> Found: ...
def sites_tsv(motifs: Sequence[DiscoveredMotif], sequences: Encoded) -> bytes: ...
def sites_bed(
    motifs: Sequence[DiscoveredMotif], regions: Sequence[tuple[str, int, int, int]]
) -> bytes: ...
