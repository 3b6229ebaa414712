"""Turns sources and keywords into a native job, and gives its results the types of the sources' own values."""

import contextlib
import decimal
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _frames, _native
from ._cells import spell
from ._errors import TextjoinWarning, UsageError
from ._frames import Column, Frame

# A list of lists gives these once for each source.
COLUMN_KEYS = ("on", "id", "attributes", "aliases", "keep", "block")
FILE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".gz")
SIDES = ("left_", "right_", "match_", "nearest_", "")


class Source:
    """A source with keys of its own, such as `name`, `on`, `id` or `url`."""

    def __init__(self, data: Any, **keys: Any) -> None:
        self.data, self.keys = data, keys


def warn(messages: list[str]) -> None:
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith((f"{__package__}.", "contextlib")):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, TextjoinWarning, stacklevel=level)


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return _words([*value, *value.values()])
    return "\n".join(map(_words, value)) if isinstance(value, list | tuple) else str(value).lower()


def _key_of(frame: Frame, keys: dict[str, Any]) -> list[str]:
    """The key's columns. Without one, the key is a pandas index or the position from 0."""
    if named := keys.get("id"):
        return [name.strip() for name in named.split(",")] if isinstance(named, str) else list(named)
    if not frame.find("id") and not frame.index:
        frame.columns["(index 0)"], frame.index = Column(lambda: list(range(frame.length))), ["(index 0)"]
    return ["id"] if frame.find("id") else frame.index


def _cells(frame: Frame, key: list[str], keys: dict[str, Any]) -> tuple[list[str], list[list[str]], int]:
    """Spells only the columns that the job may read."""
    words = _words([keys, key]).replace('""', '"')
    reads_all = not keys.get("on") or "*" in words or "merge" in keys or keys.get("emit") == "golden"
    names = [name for name in frame.columns if name in key or name not in frame.index or name.lower() in words]
    cells = [frame.columns[name].cells if reads_all or name.strip().lower() in words else [] for name in names]
    return names, cells, frame.length


class Job:
    def __init__(self, sources: tuple[Any, ...], keys: dict[str, Any]) -> None:
        self.keys = keys = {key: value for key, value in keys.items() if value is not None}
        if keys.pop("full", False):
            keys.pop("incremental", None)
        self.shows_progress = not keys.get("quiet") and ("ipykernel" in sys.modules or sys.stderr.isatty())
        self.has_shown = False
        self.frames: list[Frame | None] = []
        self.ids: list[list[str]] = []
        self.files: list[str] = []
        described = [source if isinstance(source, Source) else Source(source) for source in sources]
        owns = [dict(source.keys) for source in described]
        for key in COLUMN_KEYS:
            if isinstance(keys.get(key), list | tuple) and any(isinstance(one, list | tuple) for one in keys[key]):
                if len(keys[key]) != len(owns):
                    raise UsageError(f"{key} has {len(keys[key])} lists for {len(owns)} source(s). Give one for each")
                for own, columns in zip(owns, keys.pop(key), strict=True):
                    own.setdefault(key, columns)
        cells = [self._add(source.data, own, len(sources)) for source, own in zip(described, owns, strict=True)]
        timeout = keys.get("timeout")
        if not isinstance(timeout, int | float | None):
            raise UsageError("timeout takes a number of seconds")
        self.native = _native.Job(
            json.dumps({**keys, "sources": owns}, default=os.fspath, ensure_ascii=False), cells, timeout, self._show
        )

    def _add(self, data: Any, own: dict[str, Any], count: int) -> tuple[list[str], list[list[str]], int] | None:
        keys = {**self.keys, **own}
        if isinstance(data, str | os.PathLike):
            is_folder = Path(data).is_dir() and not (keys.get("url") or keys.get("url_env"))
            is_file = not isinstance(data, str) or data.lower().endswith(FILE_SUFFIXES) or "input_format" in keys
            own["file" if is_file or is_folder else "table"] = os.fspath(data)
            self.files += [own["file"]] if "file" in own else []
            self.frames.append(None)
            self.ids.append([])
            return None
        frame = _frames.read(data)
        own["id"] = _key_of(frame, keys)
        if list(frame.columns.keys() - own["id"]) == ["text"] and not frame.find(_words(keys.get("on", ""))):
            keys["on"] = own["on"] = "text"
        place = len(self.frames)
        own.setdefault(
            "name", "rows" if count == 1 else ("left", "right")[place] if count == 2 else f"rows_{place + 1}"
        )
        self.frames.append(frame)
        self.ids.append(own["id"])
        return _cells(frame, own["id"], keys)

    def _show(self, step: str, share: float | None) -> None:
        if self.shows_progress:
            self.has_shown = True
            print(
                f"\rtextjoin: {step} {'' if share is None else f'{share:.0%}'}".ljust(32),
                end="",
                file=sys.stderr,
                flush=True,
            )

    @contextlib.contextmanager
    def running(self) -> Iterator[_native.Job]:
        try:
            yield self.native
        finally:
            if self.has_shown:
                print("\r".ljust(32), end="\r", file=sys.stderr, flush=True)
            warn(self.native.warnings())

    @property
    def kind(self) -> str:
        """The kind of the first source that is a data frame."""
        return next((frame.kind for frame in self.frames if frame and frame.kind != "rows"), "rows")

    def frame(self, columns: list[tuple[str, list[Any]]]) -> Any:
        named = dict(columns)
        is_golden = self.keys.get("emit") == "golden"
        restore = self._merged if is_golden else lambda name, values: self._restored(name, values, named)
        return _frames.make(
            self.kind, [(name.replace("(index 0)", "index"), *restore(name, values)) for name, values in columns]
        )

    def _restored(self, name: str, values: list[Any], named: dict[str, list[Any]]) -> tuple[list[Any], Any]:
        side = next(side for side in SIDES if name.startswith(side) and (f"{side}id" in named or not side))
        column = name.removeprefix(side)
        if column in ("source", "text") or not any(isinstance(value, str) for value in values) and column != "id":
            return values, None
        if column != "id":
            return self._kept(column, values)
        names = self.native.source_names()
        sources = named.get(f"{side}source") or [names[-1 if side else 0]] * len(values)
        present = set(sources) or set(names)
        originals = {source: self._originals(place) for place, source in enumerate(names) if source in present}
        dtypes = [dtype for _, dtype in originals.values()]
        restored = [originals[source][0].get(value, value) for source, value in zip(sources, values, strict=True)]
        return restored, _shared(dtypes)

    def _originals(self, place: int) -> tuple[dict[str, Any], Any]:
        """The own value of each id of a source, and their type. A key of several columns gives tuples."""
        frame = self.frames[place]
        key = [column for name in self.ids[place] if frame and (column := frame.find(name))]
        if len(key) == 1:
            return dict(zip(key[0].cells, key[0].values, strict=True)), self._dtype(frame, key[0])
        rows = zip(
            zip(*(own.cells for own in key), strict=True), zip(*(own.values for own in key), strict=True), strict=True
        )
        return _Composite(dict(rows)), None

    def _dtype(self, frame: Frame | None, column: Column) -> Any:
        return column.dtype if frame and frame.kind == self.kind else None

    def _kept(self, name: str, values: list[Any]) -> tuple[list[Any], Any]:
        originals: dict[str, Any] = {}
        dtypes = []
        for frame in self.frames:
            if frame and (column := frame.find(name) or frame.find(name.removeprefix("kept_"))):
                originals.update(zip(column.cells, column.values, strict=True))
                dtypes.append(self._dtype(frame, column))
        is_whole = all(value is None or value in originals for value in values)
        return [originals.get(value, value) for value in values], _shared(dtypes) if is_whole else None

    def _merged(self, name: str, values: list[Any]) -> tuple[list[Any], Any]:
        if name in ("cluster_id", "size"):
            return values, None
        merge = self.keys.get("merge", {})
        rules = (
            merge
            if isinstance(merge, dict)
            else dict(one.split("=", 1) for one in _words(merge).replace("\n", ",").split(",") if one)
        )
        rule = {str(column).strip().lower(): rule for column, rule in rules.items()}.get(
            name.removeprefix("kept_").lower(), ""
        ).strip()
        if rule == "sum":
            is_exact = any(
                isinstance(one, decimal.Decimal)
                for frame in self.frames
                if frame and (own := frame.find(name))
                for one in own.values
            )
            return [value and (decimal.Decimal(value) if is_exact else json.loads(value)) for value in values], None
        if rule == "list":
            return [value and json.loads(value) for value in values], None
        return self._kept(name, values)


class _Composite(dict[Any, Any]):
    """Looks up an id that is a JSON array by its parts."""

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(tuple(map(str, json.loads(key))), default) if self and key else default


def _shared(dtypes: list[Any]) -> Any:
    return dtypes[0] if dtypes and all(dtype is not None and dtype == dtypes[0] for dtype in dtypes) else None


def row_name(row: Any) -> str:
    """A row as `explain` takes it: its id, or a pair of its source and its id."""
    return ":".join(map(spell, row)) if isinstance(row, tuple) else spell(row)
