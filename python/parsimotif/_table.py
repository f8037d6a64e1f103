"""What every table of results has."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from ._arguments import Integers
from ._values import Value

if TYPE_CHECKING:
    import pandas
    import polars

_ROWS_SHOWN = 8


class Table(Value):
    """NumPy columns of one length. Index it with a mask, a slice or indices to keep some rows."""

    _COLUMNS: ClassVar[Sequence[str]]

    def to_pandas(self) -> "pandas.DataFrame":
        """The columns, then the names that any indices among them stand for."""
        library, columns = _library("pandas"), self._columns() | self._derived_columns()
        for column, (names, indices) in self._name_columns().items():
            columns[column] = library.array(names, dtype="string").take(indices)
        table: pandas.DataFrame = library.DataFrame(columns)
        return table

    def to_polars(self) -> "polars.DataFrame":
        """The columns, then the names that any indices among them stand for."""
        library, columns = _library("polars"), self._columns() | self._derived_columns()
        for column, (names, indices) in self._name_columns().items():
            columns[column] = library.Series(names, dtype=library.String).gather(indices)
        table: polars.DataFrame = library.DataFrame(columns)
        return table

    def _columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._COLUMNS}

    def _derived_columns(self) -> dict[str, Any]:
        return {}

    def _name_columns(self) -> dict[str, tuple[list[str], Integers]]:
        return {}

    def __len__(self) -> int:
        return len(getattr(self, self._COLUMNS[0]))

    def __getitem__(self, rows: Any) -> Self:
        kept = object.__new__(type(self))
        vars(kept).update(vars(self), **{k: np.ravel(v[rows]) for k, v in self._columns().items()})
        return kept


def preview(
    title: str, header: Sequence[str], cells: Callable[[int], Sequence[str]], rows: int
) -> str:
    """A table's `repr`: its title, and then its first rows in columns."""
    shown = [header, *map(cells, range(min(rows, _ROWS_SHOWN)))]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in shown] if rows else []
    return "\n".join([title, *lines, *["..."] * (rows > _ROWS_SHOWN)])


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {name}: pip install 'parsimotif[{name}]'") from error
