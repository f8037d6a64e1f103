from typing import Any

from .._job import Job
from .._scalars import Path
from ._sequences import Encoded

def read_peaks(
    path: Path, genome: Path, size: int | None, stranded: bool, alphabet: str, job: Job
) -> tuple[Encoded, dict[str, Any]]: ...
