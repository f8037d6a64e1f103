"""The threads and the progress display of one long call."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ._scalars import integer, shown

if TYPE_CHECKING:
    from tqdm import tqdm

Report: TypeAlias = Callable[[str, int, int], object]
Progress: TypeAlias = bool | Report | None
"""Whether to show a bar (None: on a terminal), or a function `report(stage, done, total)`."""

_QUIET_SECONDS = 0.5


class Job:
    """What the extension needs to run a call. Use it in a `with` block if it may show progress."""

    def __init__(self, threads: int | None = None, progress: Progress = False) -> None:
        self.threads = 0 if threads is None else integer("threads", threads, 1)
        if progress is None:
            progress = sys.stderr is not None and sys.stderr.isatty()
        if not (callable(progress) or isinstance(progress, bool)):
            raise TypeError(f"progress: must be True, False or a function, not {shown(progress)}")
        self.report: Report | None = self._draw if progress is True else progress or None
        self._started = time.monotonic()
        self._bar: tqdm[Any] | None = None

    def _draw(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self._started < _QUIET_SECONDS:
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(desc=stage, leave=False, unit="", unit_scale=total > 9999, miniters=0)
        if (stage, total or None) != (self._bar.desc, self._bar.total):
            self._bar.desc, self._bar.total = stage, total or None
            self._bar.reset()
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
