"""Spells Python's values as the text that a file would hold."""

import datetime
import decimal
import json
from typing import Any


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
        return value.isoformat(" ").removesuffix(" 00:00:00")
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
