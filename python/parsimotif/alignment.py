"""Multiple alignments from files, strings, Biopython and pyhmmer."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeAlias

from ._biopython import record_name
from ._job import Job
from ._native import AlignedRows, write_files
from ._scalars import Path, checked_path, is_iterable, shown, text, texts, unicode_only
from ._values import Value, stored

AlignmentSource: TypeAlias = "Alignment | Path | Iterable[Any] | Any"

_ROW_OR_TEXT = re.compile(r"[A-Z*.-]*[A-Z][A-Z*-]*|.*\n.*", re.DOTALL)


class Alignment(Value):
    """Named rows of letters and gaps.

    Args:
        rows: Strings or Biopython records, a mapping from names to them, or an alignment of
            Biopython or pyhmmer.
        names: A name for each row, in place of their own. Unnamed ones are seq1, seq2, ...
        name: The family's name.
        format: "a2m" or "a3m" if lower case marks insertions, "fasta" if case means nothing. By
            default it marks insertions only if the rows differ in length and agree without them.

    >>> Alignment({"a": "MKV-L", "b": "MKggVAL"})
    <Alignment: 2 rows, 5 columns and insertions>
    """

    def __init__(
        self,
        rows: Iterable[Any] | Any,
        *,
        names: Iterable[str] | None = None,
        name: str | None = None,
        format: str | None = None,
    ) -> None:
        letters, own_names, own_name = _unpack(rows)
        if names is not None:
            own_names = texts("names", names)
            if len(own_names) != len(letters):
                raise ValueError(f"names: there are {len(own_names)} for {len(letters)} rows")
        if format is None and isinstance(rows, Alignment):
            format = rows.__getstate__()["format"]
        name = own_name if name is None else text("name", name)
        with unicode_only("alignment"):
            self._store = AlignedRows(letters, own_names, name, optional_format(format))

    @classmethod
    def _wrap(cls, store: AlignedRows) -> Self:
        alignment = cls.__new__(cls)
        alignment._store = store
        return alignment

    name = stored(AlignedRows.name, "The family's name, such as Stockholm's ID. It may be empty.")
    names = stored(AlignedRows.names, "The name of each row. They need not be unique.")
    rows = stored(AlignedRows.rows, "The text of each row as it was given, without white space.")
    columns = stored(AlignedRows.columns, "The number of aligned columns, without insertions.")
    has_insertions = stored(AlignedRows.has_insertions, "Whether lower case and dots are inserted.")

    def write(self, path: Path) -> None:
        """Writes `to_text()`, whole or not at all. "-" is standard output."""
        write_files([(checked_path("path", path), self._store.to_a3m())])

    def to_text(self) -> str:
        """The alignment as A3M, whose columns are the residues of the first row."""
        return self._store.to_a3m().decode()

    def __len__(self) -> int:
        return len(self._store)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        insertions = " and insertions" if self.has_insertions else ""
        return f"<Alignment{name}: {len(self):,} rows, {self.columns:,} columns{insertions}>"

    def __getstate__(self) -> dict[str, Any]:
        store = self._store
        format = "a3m" if self.has_insertions else "fasta"
        return {"rows": store.rows(), "names": store.names(), "name": self.name, "format": format}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._store = AlignedRows(**state)


def read_alignments(path: Path, *, format: str | None = None) -> list[Alignment]:
    """Reads every alignment of a file, plain or gzipped. Stockholm can hold several.

    Args:
        path: The file, or "-" for standard input.
        format: "fasta", "a2m", "a3m", "stockholm" or "clustal". By default the file's content and
            name tell.
    """
    stores = AlignedRows.read(checked_path("path", path), optional_format(format), Job(1))
    return [Alignment._wrap(store) for store in stores]


def as_input(source: AlignmentSource, format: str | None) -> AlignedRows | Path:
    """What the extension takes: a path, or rows that it holds."""
    if isinstance(source, str) and _ROW_OR_TEXT.fullmatch(source) and not os.path.exists(source):
        raise ValueError(f"alignment: {source[:40]!r} is no file; give rows as a list of strings")
    if isinstance(source, str | os.PathLike):
        return checked_path("alignment", source)
    if isinstance(source, Alignment) and format is None:
        return source._store
    return Alignment(source, format=format)._store


def optional_format(format: str | None) -> str | None:
    """`format`, if it is a string or None."""
    return None if format is None else text("format", format)


def _unpack(source: Any) -> tuple[list[str], list[str], str]:
    """The rows, the names of as many as have one, and the family's name."""
    if isinstance(source, Alignment):
        return source.rows, source.names, source.name
    library = type(source).__module__.partition(".")[0]
    if library == "pyhmmer" and hasattr(source, "alignment"):
        msa = source.textize() if hasattr(source, "textize") else source
        return list(msa.alignment), list(map(_decoded, msa.names)), _decoded(msa.name or "")
    if library == "Bio" and hasattr(source, "coordinates"):
        return list(source), list(map(record_name, source.sequences)), ""
    if not is_iterable(source) or _iterates_over_no_rows(source):
        raise TypeError(f"alignment: expected a list of rows, but got {type(source).__name__}")
    items = list(source.values() if isinstance(source, Mapping) else source)
    names = [str(name) for name in source] if isinstance(source, Mapping) else []
    if set(map(type, items)) <= {str}:
        return items, names, ""
    rows = [_row_text(item, index) for index, item in enumerate(items)]
    return rows, names or list(map(record_name, items)), ""


def _iterates_over_no_rows(source: object) -> bool:
    """Whether iterating would give single letters, or rows without order or gaps."""
    kinds = {kind.__name__ for kind in type(source).__mro__}
    others = {"Seq", "MutableSeq", "SeqRecord", "Sequences"}
    return isinstance(source, str | bytes | set | frozenset) or not kinds.isdisjoint(others)


def _decoded(value: str | bytes) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _row_text(item: object, index: int) -> str:
    row = getattr(item, "seq", item)
    if isinstance(row, str | bytes):
        return _decoded(row)
    if type(row).__module__ == "Bio.Seq":
        return str(row)
    raise TypeError(f"alignment: item {index} is no string or Biopython record: {shown(item)}")
