from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import Floats
from .._job import Job
from ..em import Expectation, Model
from ..motif import Motif
from ._sequences import Encoded

def fit_motif(
    sequences: Encoded, width: int, start: Motif | None, options: dict[str, Any], job: Job
) -> tuple[dict[str, Any], tuple[Floats, NDArray[np.uintp], int], Floats, bool]: ...
def check_model(model: Model) -> None: ...
def e_step(sequences: Encoded, model: Model, posteriors: bool, job: Job) -> dict[str, Any]: ...
def m_step(model: Model, expectation: Expectation, pseudocounts: float) -> dict[str, Any]: ...
def add_expectations(first: Expectation, later: Expectation) -> dict[str, Any]: ...
