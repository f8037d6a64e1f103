"""Searching a protein database, and iterating."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, Unpack, overload

from . import _native
from ._arguments import takes
from ._biopython import is_biopython, record_name
from ._job import Job, Progress
from ._native import SearchQuery
from ._options import ProteinSearchOptions, checked
from ._scalars import Path, is_iterable, raises_errors, renamed, shown, text
from .alignment import Alignment, AlignmentSource
from .database import DatabaseSource, as_store
from .homologues import SearchResult
from .profile import Profile
from .sequences import Sequences, fasta_path, is_path

QuerySource: TypeAlias = "str | Path | Profile | AlignmentSource"

_UPPER_CASE = re.compile(r"[A-Z\d\s*?-]*")


@takes(ProteinSearchOptions)
def search(
    query: QuerySource,
    database: DatabaseSource,
    *,
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[ProteinSearchOptions],
) -> SearchResult:
    """Finds a protein's homologues with gaps, builds their profile, and can search again with it.

    Args:
        query: A sequence, as a string or a Biopython record; a `Profile`; an `Alignment` or
            anything that it takes, whose first row is the query; or a file with one of these.
        database: The path of a FASTA file, plain or gzipped and of any size; a `Database`; or
            anything that `Database` takes, such as a list of strings.
        threads: The number of worker threads. By default, every core.
        progress: Whether to show a bar (by default, on a terminal), or a function
            `report(stage, done, total)`.

    >>> ubiquitin = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
    >>> nedd8 = "MLIKVKTLTGKEIEIDIEPTDKVERIKERVEEKEGIPPQQQRLIYSGKQMNDEKTAADYKILGGSVLHLVLALRGG"
    >>> result = search(ubiquitin, {"other": "MSHHWGYGKHNGPEHWHKDF", "nedd8": nedd8}, evalue=0.01)
    >>> list(result.hits.name), len(result.alignment), len(result.profile)
    (['nedd8'], 2, 76)
    """
    settings, queries = checked(ProteinSearchOptions, options), _read(query)
    if len(queries) > 1:
        raise ValueError(f"query: {query} holds {len(queries):,} queries; use search_many")
    if isinstance(queries[0], Exception):
        raise queries[0]
    (result,) = _run(queries, database, settings, Job(threads, progress))
    if isinstance(result, Exception):
        raise result
    return result


@overload
def search_many(
    queries: Iterable[QuerySource] | Path,
    database: DatabaseSource,
    *,
    errors: Literal["raise"] = ...,
    threads: int | None = ...,
    progress: Progress = ...,
    **options: Unpack[ProteinSearchOptions],
) -> list[SearchResult]: ...
@overload
def search_many(
    queries: Iterable[QuerySource] | Path,
    database: DatabaseSource,
    *,
    errors: Literal["return"],
    threads: int | None = ...,
    progress: Progress = ...,
    **options: Unpack[ProteinSearchOptions],
) -> list[SearchResult | Exception]: ...
@takes(ProteinSearchOptions)
def search_many(
    queries: Iterable[QuerySource] | Path,
    database: DatabaseSource,
    *,
    errors: str = "raise",
    threads: int | None = None,
    progress: Progress = None,
    **options: Unpack[ProteinSearchOptions],
) -> list[Any]:
    """Runs `search` for many queries, which share their passes over the database.

    Args:
        queries: Anything that `search` takes, in a list; a mapping from names to sequences; or one
            path. A file gives a result for each of its queries.
        errors: "raise" refuses a bad query before any search starts; "return" puts its exception
            in its place, and searches with the others.

    The other arguments are those of `search`.
    """
    settings, job = checked(ProteinSearchOptions, options), Job(threads, progress)
    is_strict = raises_errors(errors)
    results = _run(read_queries(queries, is_strict), database, settings, job)
    for result in results:
        if is_strict and isinstance(result, Exception):
            raise result
    return results


def read_queries(sources: Any, is_strict: bool) -> list[SearchQuery | Exception]:
    """Each query, or why it is none. If `is_strict`, the first such exception is raised."""
    named: Iterable[tuple[Any, Any]]
    if isinstance(sources, Sequences):
        named = zip(sources.names, sources, strict=True)
    elif isinstance(sources, Mapping):
        named = sources.items()
    elif isinstance(sources, str | os.PathLike | Profile | Alignment) or is_biopython(sources):
        named = [(None, sources)]
    elif is_iterable(sources) and not isinstance(sources, bytes | set | frozenset):
        named = ((None, source) for source in sources)
    else:
        raise TypeError(f"queries: expected a list of them or a path, but got {shown(sources)}")
    queries: list[SearchQuery | Exception] = []
    for place, (name, source) in enumerate(named):
        try:
            read = _read(source, "" if name is None else str(name), f"query{place + 1}")
        except (OSError, TypeError, ValueError) as error:
            read = [error]
        for query in read:
            if isinstance(query, Exception):
                query.add_note(f"in item {place} of queries")
                if is_strict:
                    raise query
        queries += read
    return queries


def _read(source: Any, name: str = "", unnamed: str = "query") -> list[SearchQuery | Exception]:
    """The queries of one source. A sequence takes `name`, or else its own, or else `unnamed`."""
    if isinstance(source, Profile):
        return [SearchQuery.from_profile(source._store)]
    if _names_a_file(source):
        return SearchQuery.read(fasta_path("query", source), Job(1))
    if isinstance(source, str) or is_biopython(source):
        letters = text("query", str(getattr(source, "seq", source)))
        name = text("query", name or record_name(source) or unnamed)
        return [SearchQuery.from_sequence(name, letters)]
    with renamed("alignment", "query"):
        rows = source if isinstance(source, Alignment) else Alignment(source)
    return [SearchQuery.from_alignment(rows._store)]


def _names_a_file(source: object) -> bool:
    """As `is_path`, but upper case with gaps or a typing error is a sequence, and so is nothing."""
    if isinstance(source, str) and _UPPER_CASE.fullmatch(source) and source != "-":
        return os.path.exists(source)
    return is_path(source)


def _run(
    queries: list[SearchQuery | Exception],
    database: DatabaseSource,
    settings: ProteinSearchOptions,
    job: Job,
) -> list[SearchResult | Exception]:
    sound = [query for query in queries if isinstance(query, SearchQuery)]
    with job:
        found = iter(_native.search_many(sound, as_store(database), settings, job))
    outcomes = (query if isinstance(query, Exception) else next(found) for query in queries)
    return [each if isinstance(each, Exception) else SearchResult(**each) for each in outcomes]
