"""Protein sequences that are read once, to be searched many times."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from ._job import Job
from ._native import Proteins
from ._scalars import Path, renamed, texts, unicode_only
from ._values import Value, stored
from .sequences import Sequences, fasta_path, is_path, named_texts

DatabaseSource: TypeAlias = "Database | Sequences | Path | Iterable[Any]"


class Database(Value):
    """Protein sequences in memory, at one byte a residue.

    Args:
        source: The path of a FASTA file, plain or gzipped; or strings or Biopython records, or a
            mapping from names to them. Case means nothing, and gaps are dropped.
        names: A name for each sequence, in place of their own. Unnamed ones are seq1, seq2, ...
        threads: The number of threads that read a file. By default, every core.

    >>> Database({"a": "MKWVTFISLL", "b": "mqifvk*"})
    <Database: 2 sequences, 17 residues>
    """

    def __init__(
        self,
        source: DatabaseSource,
        *,
        names: Iterable[str] | None = None,
        threads: int | None = None,
    ) -> None:
        store, job = as_store(source), Job(threads)
        self._store: Proteins = Proteins.read(store, job) if isinstance(store, str) else store
        if names is not None:
            if len(names := texts("names", names)) != len(self):
                raise ValueError(f"names: there are {len(names)} for {len(self)} sequences")
            self._store = Proteins(self._store.letters(), names, job)

    names = stored(Proteins.names, "The name of each sequence. They need not be unique.")
    sequences = stored(Proteins.letters, "The letters of each sequence, in upper case.")
    residues = stored(Proteins.residues, "The summed length of the sequences.")

    def __len__(self) -> int:
        return len(self._store)

    def __repr__(self) -> str:
        return f"<Database: {len(self):,} sequences, {self.residues:,} residues>"

    def __getstate__(self) -> dict[str, list[str]]:
        return {"letters": self._store.letters(), "names": self._store.names()}

    def __setstate__(self, state: dict[str, list[str]]) -> None:
        self._store = Proteins(**state, job=Job(1))


def as_store(source: Any) -> Proteins | str:
    """What the extension takes: a path, or sequences that it holds."""
    if isinstance(source, Database):
        return source._store
    if is_path(source):
        return fasta_path("database", source)
    with renamed("sequences", "database"), unicode_only("database"):
        letters, names = named_texts(source)
        return Proteins(letters, names or [], Job(1))
