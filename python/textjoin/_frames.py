"""Reads each kind of frame as Arrow, and makes a frame of the same kind. No library is imported unless it is used."""

import contextlib
import importlib.util
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from arro3.core import ChunkedArray, DataType, Schema, Table

from ._cells import to_arrow, to_values
from ._errors import UsageError
from ._shown import Rows


@dataclass
class Column:
    arrow: ChunkedArray
    # The list or series of a column whose values are Python's own objects, which Arrow may hold only as text.
    objects: Any = None

    @cached_property
    def values(self) -> list[Any]:
        if self.objects is None:
            return to_values(self.arrow)
        return self.objects if isinstance(self.objects, list) else self.objects.to_list()


@dataclass
class Frame:
    kind: str
    length: int
    columns: dict[str, Column]
    # The levels of a pandas index, each with its name if it has one.
    index: list[tuple[Any, Column]] = field(default_factory=list)

    def find(self, name: str) -> Column | None:
        """The column of this name, or else one that differs in case and outer spaces, as the engine finds it."""
        alike = (column for own, column in self.columns.items() if own.strip().lower() == name.strip().lower())
        return self.columns.get(name) or next(alike, None)

    def has_own_index(self) -> bool:
        """Whether the index says more than each row's position."""
        return any(name is not None or column.values != list(range(self.length)) for name, column in self.index)

    def add_index(self, is_key: bool) -> list[str]:
        """Makes columns of the named levels of the index, or of all if it is the key, and returns their names."""
        names = []
        for level, (given, column) in enumerate(self.index or [(None, of_objects(list(range(self.length))))] * is_key):
            if given is not None or is_key:
                name = str(given) if given is not None else "index" if len(self.index) < 2 else f"level_{level}"
                while self.find(name):
                    name += "_"
                self.columns[name] = column
                names.append(name)
        return names

    def table(self) -> Table:
        return table_of({name: column.arrow for name, column in self.columns.items()})


def table_of(columns: dict[str, ChunkedArray]) -> Table:
    schema = Schema([column.field.with_name(name) for name, column in columns.items()])
    return Table.from_arrays(list(columns.values()), schema=schema)


def of_objects(objects: Any) -> Column:
    return Column(ChunkedArray([to_arrow(objects if isinstance(objects, list) else objects.to_list())]), objects)


def _is_of(data: Any, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(data, tuple(getattr(sys.modules[module], name) for name in classes))


def _named(columns: Iterable[tuple[Any, Column]]) -> dict[str, Column]:
    named: dict[str, Column] = {}
    for name, column in columns:
        if named.setdefault(str(name), column) is not column:
            raise UsageError(f"the frame has more than one column {str(name)!r}. Rename all but one")
    return named


def read(data: Any) -> Frame:
    if _is_of(data, "pandas", "DataFrame", "Series"):
        data = data.to_frame("text" if data.name is None else data.name) if data.ndim == 1 else data
        index = [(name, _of_pandas(data.index.get_level_values(at))) for at, name in enumerate(data.index.names)]
        return Frame("pandas", len(data), _named((name, _of_pandas(own)) for name, own in data.items()), index)
    if _is_of(data, "polars", "DataFrame", "LazyFrame", "Series"):
        data = (data.to_frame(data.name or "text") if _is_of(data, "polars", "Series") else data).lazy().collect()
        return Frame("polars", data.height, {own.name: _of_polars(own) for own in data.get_columns()})
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return _of_arrow(data)
    if not isinstance(data, Iterable) or isinstance(data, dict | bytes):
        raise UsageError(f"a {type(data).__name__} is no source. Give a frame, a list of texts, a path or a table")
    rows = list(data)
    if rows and all(isinstance(row, dict) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return Frame("rows", len(rows), _named((name, of_objects([row.get(name) for row in rows])) for name in names))
    return Frame("rows", len(rows), {"text": of_objects(rows)})


def _of_pandas(series: Any) -> Column:
    # Arrow would hold a period or an interval as bare numbers, and give objects of several types one of them.
    if importlib.util.find_spec("pyarrow") and not series.dtype.name.startswith(("period", "interval")):
        import pyarrow

        with contextlib.suppress(pyarrow.ArrowException, OverflowError, TypeError):
            if series.dtype != object or len(set(map(type, series.dropna()))) == 1:
                return Column(ChunkedArray.from_arrow(pyarrow.array(series, from_pandas=True)), series)
    return of_objects(series)


def _of_polars(series: Any) -> Column:
    if series.dtype.is_object() or str(series.dtype).endswith("Int128"):
        return of_objects(series)
    return Column(ChunkedArray.from_arrow(series))


def _of_arrow(data: Any) -> Frame:
    library = type(data).__module__.partition(".")[0].lstrip("_")
    kind = library if library in ("pyarrow", "duckdb") else "rows"
    whole = ChunkedArray.from_arrow(data)
    if not DataType.is_struct(whole.type):
        return Frame(kind, len(whole), {"text": Column(whole)})
    table = Table.from_arrow(whole)
    return Frame(kind, table.num_rows, _named(zip(table.column_names, map(Column, table.columns), strict=True)))


def make(kind: str, result: Any, objects: dict[str, tuple[list[Any], Any]] | None = None) -> Any:
    """A frame of an Arrow result. `objects` has the values and the type of columns that are put back as they came."""
    table, objects = Table.from_arrow(result), objects or {}
    if kind == "polars":
        import polars

        own = [polars.Series(name, *column) for name, column in objects.items() if column[1] is not None]
        return polars.DataFrame(table).with_columns(own)
    if kind == "pyarrow":
        import pyarrow

        return pyarrow.table(table)
    if kind == "duckdb":
        import duckdb

        return duckdb.from_arrow(table if not importlib.util.find_spec("pyarrow") else make("pyarrow", table))
    columns = {name: objects.get(name) or (to_values(table[name]), None) for name in table.column_names}
    if kind == "pandas":
        import pandas

        return pandas.DataFrame({name: _pandas_column(pandas, *column) for name, column in columns.items()})
    rows = zip(*(values for values, _ in columns.values()), strict=True)
    return Rows(list(columns), (dict(zip(columns, row, strict=True)) for row in rows))


def _pandas_column(pandas: Any, values: list[Any], dtype: Any) -> Any:
    types = set(map(type, values))
    if dtype is None and types == {int, float}:
        dtype = object
    # numpy's integers and booleans cannot be missing, and floats would round a long id.
    is_of_numpy = dtype is None or (not hasattr(dtype, "na_value") and dtype.kind in "iub")
    if is_of_numpy and type(None) in types and types <= {type(None), int, bool}:
        return pandas.array(values, dtype=None if len(types) > 1 else object)
    return pandas.Series(values, dtype=dtype)
