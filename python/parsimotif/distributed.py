"""Discovery, searches, profiles and scans on a Dask client, with the results of local calls.

This needs Dask: `pip install 'parsimotif[dask]'`. Every worker needs the same parsimotif.
"""

import os
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, overload
from uuid import uuid4

from . import _native, profile, scanning, searching
from ._arguments import takes
from ._background import BackgroundSource
from ._job import Job, Progress
from ._options import HitOptions
from ._scalars import Path, integer, raises_errors
from ._search import search_options
from .alignment import Alignment, AlignmentSource
from .database import Database, DatabaseSource
from .discovered import Discovery
from .discovery import discover
from .errors import FormatError
from .hits import Hits
from .homologues import SearchResult
from .motif_files import MotifSource, as_motifs
from .profile import Profile
from .sequences import Sequences, SequenceSource, is_path

if TYPE_CHECKING:
    from collections.abc import Generator

    from distributed import Client

__all__ = ["build_profiles", "discover_many", "scan", "search_many"]

_Task: TypeAlias = Callable[[], Any]

# One task runs and one waits for each worker thread, so that none idles and little is held.
_TASKS_PER_THREAD = 2
# A profile can take less time than Dask needs to hand out a task.
_MOST_ALIGNMENTS_PER_TASK = 32
# The queries of a task share their passes over the database.
_MOST_QUERIES_PER_TASK = 64
_FILE_OPTIONS = ("control", "genome", "known", "start")
_INPUTS = (*_FILE_OPTIONS, "alphabet", "size")


@overload
def discover_many(
    client: "Client",
    inputs: Iterable[SequenceSource],
    *,
    errors: Literal["raise"] = ...,
    **options: Any,
) -> list[Discovery]: ...
@overload
def discover_many(
    client: "Client", inputs: Iterable[SequenceSource], *, errors: Literal["return"], **options: Any
) -> list[Discovery | Exception]: ...
def discover_many(
    client: "Client",
    inputs: Iterable[SequenceSource],
    *,
    errors: str = "raise",
    threads: int | None = 1,
    progress: Progress = None,
    **options: Any,
) -> list[Any]:
    """Runs `discover` on each set of sequences or file of peaks, and returns the results in order.

    Args:
        client: A `dask.distributed.Client`.
        inputs: What `discover` takes, in a list. Paths are opened by the workers.
        errors: "raise" stops at a bad input; "return" puts its exception in its place.
        threads: For each task. Dask itself runs a task on each thread of a worker.
        progress: Whether to show a bar (None: on a terminal), or `report(stage, done, total)`.
        options: Those of `discover`, for every input.
    """
    search_options({name: options[name] for name in options if name not in _INPUTS})
    if not isinstance(options.get("known"), str | os.PathLike | None):
        options["known"] = as_motifs(options["known"], "known")
    sent = options | {name: _portable(options[name]) for name in _FILE_OPTIONS if name in options}
    sources = _listed("inputs", inputs)
    if sources and all(isinstance(each, str) and not is_path(each) for each in sources):
        raise ValueError("inputs: got sequences where a list of sets of them was expected")
    work = partial(_discover, **sent, threads=threads, progress=False)
    with Job(threads, progress) as job:
        results = _map(client, work, "inputs", sources, 1, errors, job)
    for source, found in zip(sources, results, strict=True):
        if isinstance(found, Discovery):
            # The settings name the files as the caller did.
            given: dict[str, Any] = options | {"sequences": source, "start": None}
            found.settings.update({k: os.fspath(v) for k, v in given.items() if _is_file(v)})
    return results


@overload
def build_profiles(
    client: "Client",
    alignments: Iterable[AlignmentSource] | Path,
    *,
    errors: Literal["raise"] = ...,
    **options: Any,
) -> list[Profile]: ...
@overload
def build_profiles(
    client: "Client",
    alignments: Iterable[AlignmentSource] | Path,
    *,
    errors: Literal["return"],
    **options: Any,
) -> list[Profile | Exception]: ...
def build_profiles(
    client: "Client",
    alignments: Iterable[AlignmentSource] | Path,
    *,
    errors: str = "raise",
    threads: int | None = 1,
    progress: Progress = None,
    **options: Any,
) -> list[Any]:
    """`parsimotif.build_profiles` on a cluster. Paths are opened by the workers.

    `errors`, `threads` and `progress` are as in `discover_many`.
    """
    profile.build_profiles([], threads=threads, progress=False, **options)
    sources = _listed("alignments", alignments)
    size = min(len(sources) // (4 * _worker_threads(client)) + 1, _MOST_ALIGNMENTS_PER_TASK)
    work = partial(_build, **options, threads=threads, progress=False)
    with Job(threads, progress) as job:
        return _map(client, work, "alignments", sources, size, errors, job)


@overload
def search_many(
    client: "Client",
    queries: Iterable[searching.QuerySource] | Path,
    database: DatabaseSource,
    *,
    errors: Literal["raise"] = ...,
    **options: Any,
) -> list[SearchResult]: ...
@overload
def search_many(
    client: "Client",
    queries: Iterable[searching.QuerySource] | Path,
    database: DatabaseSource,
    *,
    errors: Literal["return"],
    **options: Any,
) -> list[SearchResult | Exception]: ...
def search_many(
    client: "Client",
    queries: Iterable[searching.QuerySource] | Path,
    database: DatabaseSource,
    *,
    errors: str = "raise",
    threads: int | None = 1,
    progress: Progress = None,
    **options: Any,
) -> list[Any]:
    """`parsimotif.search_many` on a cluster. Each task takes some queries and the whole database.

    The client reads the queries. A database's path is opened by the workers; a database in memory
    travels with every task, so give a large one as a path. `errors`, `threads` and `progress` are
    as in `discover_many`.
    """
    # Searching with nothing checks the options.
    searching.search_many([], ["MKW"], threads=threads, progress=False, **options)
    read = searching.read_queries(queries, raises_errors(errors))
    sound = [_picklable(query) for query in read if not isinstance(query, Exception)]
    size = min(-(-len(sound) // _worker_threads(client)), _MOST_QUERIES_PER_TASK) or 1
    database = _portable(database) if is_path(database) else Database(database)
    work: Callable[..., Any] = searching.search_many
    work = partial(work, database=database, errors=errors, threads=threads, progress=False)
    batches = (sound[first : first + size] for first in range(0, len(sound), size))
    tasks = (partial(work, batch, **options) for batch in batches)
    with Job(threads, progress) as job:
        found = chain.from_iterable(_gather(client, "search", tasks, job))
    return [query if isinstance(query, Exception) else next(found) for query in read]


@takes(HitOptions)
def scan(
    client: "Client",
    motifs: MotifSource,
    sequences: SequenceSource,
    *,
    background: BackgroundSource = None,
    header_base: int | None = None,
    batch_letters: int = 4_000_000,
    threads: int | None = 1,
    progress: Progress = None,
    **options: Unpack[HitOptions],
) -> Hits:
    """`parsimotif.scan` on a cluster, with q-values over all the sequences.

    The client reads a file a batch at a time, as fast as the workers take them, so only it needs
    the file, and it never holds the whole.

    Args:
        batch_letters: A task gets whole records until it has so many letters.
        threads: For each task. Dask itself runs a task on each thread of a worker.

    The other arguments are those of `parsimotif.scan`.
    """
    _worker_threads(client)
    size = integer("batch_letters", batch_letters, 1)
    motifs, batches = as_motifs(motifs), None
    alphabet = motifs[0].alphabet if motifs else None
    if is_path(sequences, alphabet):
        batches = _read_batches(sequences, _native.alphabet_for_sequences(alphabet), size)
    request = scanning.Request(motifs, next(batches) if batches else sequences, background, options)
    batches = chain([request.sequences], batches) if batches else _split(request.sequences, size)
    # Scanning nothing checks the options, and finds the motifs that cannot reach the threshold.
    nothing = Sequences([], request.sequences.alphabet)
    turn_back = request.turn_back
    request = scanning.Request(motifs, nothing, request.background, options)
    if warning := _native.count_hits(request, Job())[1]:
        warnings.warn(warning, stacklevel=2)
    sent = {"background": request.background, "header_base": header_base, "threads": threads}
    work = partial(_scan, motifs=motifs, **request.options, **sent)
    tasks = (partial(work, sequences=batch) for batch in batches)
    with Job(threads, progress) as job:
        hits = Hits.concatenate(_gather(client, "scan", tasks, job))
    return turn_back(hits) if header_base is None else hits


def _discover(source: SequenceSource, **options: Any) -> list[Discovery]:
    return [discover(source, **options)]


def _build(source: AlignmentSource, **options: Any) -> list[Profile | Exception]:
    outcomes = profile.build_profiles([source], errors="return", **options)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            outcome.__notes__.pop()  # It gives the item's place in this list of one.
    return outcomes


def _scan(**arguments: Any) -> Hits:
    # The client has warned already. `catch_warnings` would not be safe on a worker's threads.
    warnings.filterwarnings("ignore", category=UserWarning, module=__name__)
    return scanning.scan(**arguments)


def _picklable(query: _native.SearchQuery) -> Alignment | Profile:
    rows, given = query.source()
    return Alignment._wrap(rows) if given is None else Profile(given)


def _read_batches(path: Any, alphabet: str | None, size: int) -> Iterator[Sequences]:
    reader, letters = _native.BatchReader(path, alphabet), 0
    while (batch := reader.read(size)) is not None:
        letters += int(batch.lengths().sum())
        yield Sequences._wrap(batch)
    if not letters:
        raise FormatError(f"{path}: every record is empty", os.fspath(path))


def _split(sequences: Sequences, size: int) -> Iterator[Sequences]:
    """Consecutive batches, each of whole records that have `size` letters together."""
    first = 0
    while first < max(len(sequences), 1):
        yield Sequences._wrap(batch := sequences._encoded.batch(first, size))
        first += max(len(batch), 1)


def _listed(name: str, sources: Any) -> list[Any]:
    if isinstance(sources, str | os.PathLike):
        return [sources]
    if isinstance(sources, Mapping | Sequences) or not isinstance(sources, Iterable):
        raise TypeError(f"{name}: expected a list of them, but got {sources!r:.80}")
    return [_repeatable(source) for source in sources]


def _repeatable(source: Any) -> Any:
    return list(source) if isinstance(source, Iterator) else source


def _is_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and os.path.exists(source)


def _portable(source: Any) -> Any:
    """What means the same on a worker, whose working folder may be another."""
    if isinstance(source, str | os.PathLike) and os.fspath(source) == "-":
        raise ValueError("the workers cannot read this process's standard input")
    if _is_file(source):
        return os.path.join(os.getcwd(), source)
    return _repeatable(source)


def _map(
    client: "Client",
    work: Callable[[Any], list[Any]],
    name: str,
    sources: list[Any],
    size: int,
    errors: str,
    job: Job,
) -> list[Any]:
    """The results of each source, end to end. A task takes `size` of them."""
    is_strict = raises_errors(errors)
    results: dict[int, list[Any]] = {}

    def settle(place: int, outcomes: list[Any]) -> None:
        results[place] = outcomes
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                outcome.add_note(f"in item {place} of {name}")
                if is_strict:
                    raise outcome
        if job.report:
            job.report(name, len(results), len(sources))

    def task(places: Iterable[int]) -> _Task:
        pickles = {}
        for place in places:
            try:
                pickles[place] = pickle.dumps(_portable(sources[place]))
            except Exception as error:
                settle(place, [error])
        return partial(_each, work, pickles)

    def attempt(groups: Iterable[Iterable[int]]) -> Exception | None:
        """Settles the places of the tasks that finish, and returns the error of one that fails."""
        failure = None
        with closing(_run(client, name, map(task, groups))) as finished:
            for _, outcome in finished:
                if isinstance(outcome, Exception):
                    failure = outcome
                else:
                    for place, outcomes in outcome.items():
                        settle(place, outcomes)
        return failure

    places = range(len(sources))
    attempt(places[first : first + size] for first in places[::size])
    # An input that kills its worker takes along those that share the task or wait on that worker.
    for place in places:
        if place not in results and (failure := attempt([[place]])):
            settle(place, [failure])
    return [result for place in places for result in results[place]]


def _gather(client: "Client", name: str, tasks: Iterator[_Task], job: Job) -> list[Any]:
    """The tasks' results, in order. The first to fail raises its exception."""
    results: dict[int, Any] = {}
    with closing(_run(client, name, tasks)) as outcomes:
        for index, outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome
            results[index] = outcome
            if job.report:
                job.report("batches", len(results), 0)
    return [results[index] for index in range(len(results))]


def _each(work: Callable[[Any], list[Any]], pickles: dict[int, bytes]) -> dict[int, list[Any]]:
    results = {}
    for place, source in pickles.items():
        try:
            results[place] = work(pickle.loads(source))
        except Exception as error:
            results[place] = [error.with_traceback(None)]
    return results


def _run(
    client: "Client", name: str, tasks: Iterator[_Task]
) -> "Generator[tuple[int, Any], None, None]":
    """Each task's index with its result or exception, as they finish.

    A task's input travels in the task and is not scattered, so the scheduler can run it again when
    a worker is lost. As a pickle, it is safe from Dask's search of lists for keys and calls.
    """
    threads = _worker_threads(client)
    from distributed import as_completed

    numbered = enumerate(tasks)
    running: dict[Any, int] = {}
    finished: Any = as_completed(loop=client.loop)  # type: ignore[no-untyped-call]
    try:
        while True:
            for index, task in islice(numbered, max(_TASKS_PER_THREAD * threads - len(running), 0)):
                key = f"parsimotif-{name}-{uuid4().hex}"
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    future: Any = client.submit(_call, pickle.dumps(task), key=key)
                running[future] = index
                finished.add(future)
            if not running:
                return
            future = next(finished)
            try:
                outcome = pickle.loads(future.result())
            except Exception as error:
                outcome = error
            yield running.pop(future), outcome
            future.release()
            threads = _worker_threads(client)
    finally:
        for future in running:
            future.release()


def _call(task: bytes) -> bytes:
    return pickle.dumps(pickle.loads(task)())


def _worker_threads(client: "Client") -> int:
    """The threads that the cluster has now, or 1 while it has none. This checks `client` too."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError("this needs Dask: pip install 'parsimotif[dask]'") from error
    if not isinstance(client, Client) or client.asynchronous:
        raise TypeError(
            f"client: must be a blocking dask.distributed.Client, but got {client!r:.80}"
        )
    return sum(client.nthreads().values()) or 1  # type: ignore[no-untyped-call]
