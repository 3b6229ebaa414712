"""Turns Python's own values into an Arrow column, and back."""

import datetime
import decimal
import json
import uuid
from typing import Any

from arro3.core import Array, ChunkedArray, DataType

MOST_DECIMAL_DIGITS = 76


def to_arrow(values: list[Any]) -> Array:
    """A column has a type if all its values are of one plain type. Otherwise it is their text."""
    cells = [value if type(value) is str else spell(value) or None for value in values]
    texts = Array(cells, DataType.large_string())
    present = [value for value, cell in zip(values, cells, strict=True) if cell is not None]
    if data_type := _shared_type(present):
        typed = texts.cast(data_type)
        if typed.null_count == texts.null_count:
            return typed
    return texts


def _shared_type(values: list[Any]) -> DataType | None:
    types = set(map(type, values))
    only = types.pop() if len(types) == 1 else object
    if only is decimal.Decimal and all(value.is_finite() for value in values):
        scale = max(0, *(-value.as_tuple().exponent for value in values))
        digits = scale + max(1, *(value.adjusted() + 1 for value in values))
        return DataType.decimal256(digits, scale) if digits <= MOST_DECIMAL_DIGITS else None
    if issubclass(only, datetime.datetime):
        are_naive = {value.tzinfo is None for value in values}
        unit: Any = "ns" if any(getattr(value, "nanosecond", 0) for value in values) else "us"
        return DataType.timestamp(unit, tz=None if True in are_naive else "UTC") if len(are_naive) == 1 else None
    plain = {bool: DataType.bool(), int: DataType.int64(), float: DataType.float64(), datetime.date: DataType.date32()}
    return plain.get(only)


def to_values(column: ChunkedArray) -> list[Any]:
    values = list(column.to_pylist())
    if column.field.metadata_str.get("ARROW:extension:name") == "arrow.uuid":
        return [value and uuid.UUID(bytes=value) for value in values]
    return values


def spell(value: Any) -> str:
    """None, NaN, NA and NaT are empty, and a nested value is JSON."""
    if type(value) is str:
        return value
    if type(value) is int:
        return str(value)
    plain = _plain(value)
    if isinstance(plain, str):
        return plain
    return "" if plain is None else json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def _plain(value: Any) -> Any:
    """The value in the types of JSON."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, float):
        # A frame stores integers as floats if one is missing, and the id 7.0 must stay 7.
        return None if value != value else int(value) if value.is_integer() else float(value)  # noqa: PLR0124
    if isinstance(value, str | int):
        return value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    if isinstance(value, decimal.Decimal):
        return None if value.is_nan() else format(value, "f")
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, dict):
        return {spell(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(inner) for inner in (value if isinstance(value, list | tuple) else sorted(value, key=spell))]
    # These are numpy's scalars and arrays.
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)
