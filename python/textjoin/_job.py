"""Turns sources and keywords into a native job, and its result into a frame."""

import contextlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from arro3.core import Table

from . import _frames, _native, _spark
from ._cells import spell, to_values
from ._errors import TextjoinWarning, UsageError
from ._frames import Frame

# A list of lists gives these once for each source.
COLUMN_KEYS = ("rename", "on", "or_on", "id", "attributes", "aliases", "keep", "block")
FILE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".gz")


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


def _names(value: Any) -> list[str]:
    """The items of a keyword that takes a list, or one text with commas."""
    return [name.strip() for name in (value.split(",") if isinstance(value, str) else value or [])]


class Job:
    def __init__(self, sources: tuple[Any, ...], keys: dict[str, Any], only_join: bool = False) -> None:
        self.keys = keys = {key: value for key, value in keys.items() if value is not None}
        if keys.pop("full", False):
            keys.pop("incremental", None)
        self.shows_progress = not keys.get("quiet") and ("ipykernel" in sys.modules or sys.stderr.isatty())
        self.has_shown = False

        described = [source if isinstance(source, Source) else Source(source) for source in sources]
        owns, self.data = [dict(source.keys) for source in described], [source.data for source in described]
        for key in COLUMN_KEYS:
            given = keys.get(key)
            if isinstance(given, list | tuple) and any(isinstance(one, list | tuple | dict) for one in given):
                if len(keys[key]) != len(owns):
                    raise UsageError(f"{key} has {len(keys[key])} lists for {len(owns)} source(s). Give one for each")
                for own, columns in zip(owns, keys.pop(key), strict=True):
                    own.setdefault(key, columns)
        self.frames = [self._read(source.data, own) for source, own in zip(described, owns, strict=True)]
        frames = [(place, frame, keys | owns[place]) for place, frame in enumerate(self.frames) if frame]
        names = {1: ["rows"], 2: ["left", "right"]}.get(len(owns), [f"rows_{place + 1}" for place in range(len(owns))])
        for own, name in zip(owns, names, strict=True):
            if "file" not in own and "table" not in own:
                own.setdefault("name", name)
        self.ids = {place: _names(own.get("id")) or ["id"] * bool(frame.find("id")) for place, frame, own in frames}
        numbered = [place for place, frame, _ in frames if not self.ids[place] and not frame.has_own_index()]
        if numbered and not only_join and not any((keys | own).get("on") for own in owns):
            chosen = json.loads(self._native_job(owns).choose())["sources"]
            self.ids |= {place: chosen[place]["id"] for place in numbered}
        # The sources whose key is their index.
        self.indexed = [place for place, key in self.ids.items() if not key]
        for place, frame, _ in frames:
            index = frame.add_index(is_key=place in self.indexed)
            self.ids[place] = owns[place]["id"] = self.ids[place] or index
        self.native = self._native_job(owns)

    def _native_job(self, owns: list[dict[str, Any]]) -> _native.Job:
        timeout = self.keys.get("timeout")
        if not isinstance(timeout, int | float | None):
            raise UsageError("timeout takes a number of seconds")
        config = json.dumps({**self.keys, "sources": owns}, default=os.fspath, ensure_ascii=False)
        return _native.Job(config, self._rows(), timeout, self._show)

    def _rows(self) -> list[Any]:
        """What the native job is given for each source."""
        spark = [data if isinstance(data, _native.SparkTable) else None for data in self.data]
        return [frame.table() if frame else table for frame, table in zip(self.frames, spark, strict=True)]

    def _read(self, data: Any, own: dict[str, Any]) -> Frame | None:
        """The frame of a source, or else None, with its file or table noted in `own`."""
        keys = {**self.keys, **own}
        if isinstance(data, str | os.PathLike):
            is_folder = Path(data).is_dir() and not (keys.get("url") or keys.get("url_env"))
            is_file = not isinstance(data, str) or data.lower().endswith(FILE_SUFFIXES) or "input_format" in keys
            own["file" if is_file or is_folder else "table"] = os.fspath(data)
            return None
        if isinstance(data, _native.SparkTable):
            return None
        if _spark.is_frame(data):
            raise UsageError("only run, match and init take a Spark frame. Bring its rows here with .toArrow()")
        frame = _frames.read(data)
        others = frame.columns.keys() - {*_names(keys.get("id")), "id"}
        if others == {"text"} and not any(map(frame.find, _names(keys.get("on")))):
            own["on"] = "text"
        return frame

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

    def frame(self, outcome: _native.Outcome) -> Any:
        table, objects = Table.from_arrow(outcome.stream()), {}
        if any(column.objects is not None for frame in self.frames if frame for column in frame.columns.values()):
            for name, origins in zip(table.column_names, outcome.origins(), strict=True):
                if restored := self._restored(table[name], origins):
                    objects[name] = restored
        merge = self.keys.get("merge", {})
        rules = merge.items() if isinstance(merge, dict) else (rule.rpartition("=")[::2] for rule in _names(merge))
        lists = {str(column).strip().lower() for column, rule in rules if rule.strip() == "list"}
        for name in table.column_names[2:] if self.keys.get("emit") == "golden" else []:
            if name.removeprefix("kept_").lower() in lists:
                objects[name] = [text and json.loads(text) for text in to_values(table[name])], None
        return _frames.make(self.kind, table, objects)

    def _restored(self, column: Any, origins: list[Any]) -> tuple[list[Any], Any] | None:
        """The very values of the frames that a column of the result shows, and their type if they share one."""
        held, dtypes = {}, []
        for source, name in {origin[:2] for origin in origins if origin}:
            if frame := self.frames[source]:
                parts = [own for part in ([name] if name else self.ids[source]) if (own := frame.find(part))]
                if name is None:
                    held[source, name] = list(zip(*(own.values for own in parts), strict=True))
                elif parts[0].objects is not None:
                    held[source, name] = parts[0].values
            is_own = frame and frame.kind == self.kind and name
            dtypes.append(getattr(parts[0].objects, "dtype", None) if is_own else None)
        if not held:
            return None
        is_whole = len(held) == len(dtypes) and len(origins) - origins.count(None) >= len(column) - column.null_count
        others = [None] * len(origins) if is_whole else to_values(column)
        values = [
            held[at[:2]][at[2]] if at and at[:2] in held else other for at, other in zip(origins, others, strict=True)
        ]
        is_shared = is_whole and all(dtype is not None and dtype == dtypes[0] for dtype in dtypes)
        return values, dtypes[0] if is_shared else None


@contextlib.contextmanager
def open_job(sources: tuple[Any, ...], keys: dict[str, Any]) -> Iterator[tuple[Job, Any]]:
    """A job whose sources may be Spark frames, and then their session."""
    described = [source if isinstance(source, Source) else Source(source) for source in sources]
    if not any(_spark.is_frame(source.data) for source in described):
        yield Job(sources, keys), None
        return
    with _spark.tables([source.data for source in described]) as tables:
        lent = tuple(Source(table, **source.keys) for table, source in zip(tables, described, strict=True))
        yield Job(lent, keys), described[0].data.sparkSession


def row_name(row: Any) -> str:
    """A row as `explain` takes it: its id, or a pair of its source and its id."""
    return ":".join(map(spell, row)) if isinstance(row, tuple) else spell(row)
