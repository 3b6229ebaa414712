"""A result that a run has stored in a database."""

import os
from collections.abc import Callable
from typing import Any, TypeVar, final

from arro3.core import Array, ChunkedArray, DataType, Table

from . import _frames, _native
from ._cells import spell, to_values
from ._errors import UsageError
from ._job import row_name
from ._shown import Explanation

T = TypeVar("T")


@final
class Stored:
    """One connection to the result `name`. Each call sees the result as it is at that time."""

    def __init__(
        self,
        name: str,
        *,
        url: str | None = None,
        top: int = 5,
        threshold: float | None = None,
        emit: str | None = None,
    ) -> None:
        if emit not in (None, "candidates"):
            raise UsageError('a stored result takes only emit="candidates"')
        url = url or os.environ.get("DATABASE_URL")
        if not url:
            raise UsageError("name the database of the stored result with url=, or set DATABASE_URL")
        self._open: Callable[[], _native.Stored] = lambda: _native.Stored(name, url, top, threshold, bool(emit))
        self._native: _native.Stored | None = self._open()

    def lookup(self, texts: Any) -> Any:
        """The stored rows that each text or whole record matches, the best first. No match gives a row of blanks.

        Give a text, a dict of the job's columns, a list of either, a frame, or the `Path` of a file.
        """
        if isinstance(texts, os.PathLike):
            return _frames.make("rows", self._call(lambda native: native.lookup_file(os.fspath(texts))))
        is_frame = hasattr(texts, "schema") or hasattr(texts, "columns")
        given = texts if is_frame else [texts] if isinstance(texts, str | dict) else list(texts)
        if is_frame or (given and isinstance(given[0], dict)):
            return self._lookup_records(_frames.read(given))
        return _frames.make("rows", self._call(lambda native: native.lookup([spell(text) for text in given])))

    def _lookup_records(self, frame: _frames.Frame) -> Any:
        index = frame.add_index(is_key=len(frame.index) == 1)
        key = frame.find("id") or (frame.columns[index[0]] if len(index) == 1 else None)
        found = Table.from_arrow(self._call(lambda native: native.lookup_rows(frame.table())))
        columns, objects = dict(zip(found.column_names, found.columns, strict=True)), {}
        # A key comes back in its own type, so that the result merges with the frame.
        places = [record - 1 for record in to_values(found["record"])] if "record" in columns else []
        if (
            key
            and places
            and all(
                text in (None, spell(key.values[at])) for at, text in zip(places, to_values(found["id"]), strict=True)
            )
        ):
            if key.objects is None:
                columns["id"] = ChunkedArray([key.arrow.combine_chunks().take(Array(places, DataType.int64()))])
            else:
                objects["id"] = [key.values[at] for at in places], getattr(key.objects, "dtype", None)
        return _frames.make(frame.kind, _frames.table_of(columns), objects)

    def explain(self, left: Any, right: Any) -> Explanation:
        """Says why two stored rows are together or apart. Each is given by its id, or as (source, id)."""
        return Explanation(*self._call(lambda native: native.explain(row_name(left), row_name(right))))

    def close(self) -> None:
        """Ends the connection. A later call opens another."""
        self._native = None

    def __enter__(self) -> "Stored":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, work: Callable[[_native.Stored], T]) -> T:
        # A connection that was interrupted or has failed is not used again, and nor is that of a parent process.
        native, self._native = self._native, None
        if native is None or native.process != os.getpid():
            native = self._open()
        result = work(native)
        self._native = native
        return result
