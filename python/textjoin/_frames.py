"""Reads the columns of each kind of frame, and makes a frame of the same kind. No library is imported unless it is used."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from ._cells import spell
from ._errors import UsageError
from ._shown import Rows


@dataclass
class Column:
    read: Callable[[], list[Any]]
    dtype: Any = None

    @cached_property
    def values(self) -> list[Any]:
        return self.read()

    @cached_property
    def cells(self) -> list[str]:
        return [value if type(value) is str else spell(value) for value in self.values]


@dataclass
class Frame:
    kind: str
    length: int
    columns: dict[str, Column]
    # The columns that are the key unless the job names one or there is a column id.
    index: list[str] = field(default_factory=list)

    def find(self, name: str) -> Column | None:
        """The column of this name, or else one that differs in case and outer spaces, as the engine finds it."""
        alike = (column for own, column in self.columns.items() if own.strip().lower() == name.strip().lower())
        return self.columns.get(name) or next(alike, None)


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
        return _of_pandas(data.to_frame("text" if data.name is None else data.name) if data.ndim == 1 else data)
    if _is_of(data, "polars", "DataFrame", "LazyFrame", "Series"):
        data = (data.to_frame(data.name or "text") if _is_of(data, "polars", "Series") else data).lazy().collect()
        return Frame("polars", data.height, {own.name: Column(own.to_list, own.dtype) for own in data.get_columns()})
    if _is_of(data, "pyarrow", "Table", "RecordBatch"):
        pairs = zip(data.column_names, data.columns, strict=True)
        return Frame("pyarrow", data.num_rows, _named((name, Column(own.to_pylist, own.type)) for name, own in pairs))
    if hasattr(data, "__arrow_c_stream__"):
        return _of_arrow(data)
    if not isinstance(data, Iterable) or isinstance(data, dict | bytes):
        raise UsageError(f"a {type(data).__name__} is no source. Give a frame, a list of texts, a path or a table")
    rows = list(data)
    if rows and all(isinstance(row, dict) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return Frame("rows", len(rows), _named((name, Column(partial(_values_of, rows, name))) for name in names))
    return Frame("rows", len(rows), {"text": Column(lambda: rows)})


def _values_of(rows: list[dict[Any, Any]], name: Any) -> list[Any]:
    return [row.get(name) for row in rows]


def _of_pandas(data: Any) -> Frame:
    frame = Frame("pandas", len(data), _named((name, Column(own.tolist, own.dtype)) for name, own in data.items()))
    for level, name in enumerate(data.index.names):
        own = data.index.get_level_values(level)
        name = str(name) if name is not None and str(name) not in frame.columns else f"(index {level})"
        frame.columns[name] = Column(own.tolist, own.dtype)
        frame.index.append(name)
    return frame


def _of_arrow(data: Any) -> Frame:
    import nanoarrow

    table = nanoarrow.Array(data)
    if table.schema.type != nanoarrow.Type.STRUCT:
        return Frame("arrow", len(table), {"text": Column(table.to_pylist)})
    pairs = zip(table.schema.fields, table.iter_children(), strict=True)
    return Frame("arrow", len(table), _named((own.name, Column(values.to_pylist)) for own, values in pairs))


def make(kind: str, columns: list[tuple[str, list[Any], Any]]) -> Any:
    """A frame of columns, each with its values and its type, if that is known."""
    if kind == "pandas":
        import pandas

        return pandas.DataFrame({name: _pandas_column(pandas, values, dtype) for name, values, dtype in columns})
    if kind == "polars":
        import polars

        return polars.DataFrame(
            [polars.Series(name, _uniform(values), dtype, strict=False) for name, values, dtype in columns]
        )
    if kind == "pyarrow":
        import pyarrow

        return pyarrow.table({name: pyarrow.array(_uniform(values), dtype) for name, values, dtype in columns})
    names = [name for name, _, _ in columns]
    return Rows(
        names, (dict(zip(names, row, strict=True)) for row in zip(*(own for _, own, _ in columns), strict=True))
    )


def _pandas_column(pandas: Any, values: list[Any], dtype: Any) -> Any:
    if None in values and all(type(value) is int for value in values if value is not None) and any(values):
        # Floats would round a long id.
        return pandas.array(values)
    is_unfit = None in values and getattr(dtype, "kind", "") in ("i", "u", "b")
    return pandas.Series(values, dtype=None if is_unfit else dtype)


def _uniform(values: list[Any]) -> list[Any]:
    """A column of Arrow has one type, so the ids of sources with different types become text."""
    types = {type(value) for value in values} - {type(None)}
    return values if len(types) < 2 or types == {int, float} else [spell(value) or None for value in values]
