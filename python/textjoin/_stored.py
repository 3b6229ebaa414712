"""A result that a run has stored in a database."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, final

from . import _frames, _native
from ._cells import spell
from ._errors import UsageError
from ._job import row_name
from ._shown import Explanation

T = TypeVar("T")


def _rows(columns: Iterable[tuple[str, list[Any]]]) -> Any:
    return _frames.make("rows", [(name, values, None) for name, values in columns])


@final
class Stored:
    """One connection to the result `name`. Each call sees the result as it is at that time."""

    def __init__(self, name: str, *, url: str | None = None, top: int = 5, threshold: float | None = None) -> None:
        url = url or os.environ.get("DATABASE_URL")
        if not url:
            raise UsageError("name the database of the stored result with url=, or set DATABASE_URL")
        self._open: Callable[[], _native.Stored] = lambda: _native.Stored(name, url, top, threshold)
        self._native: _native.Stored | None = self._open()

    def lookup(self, texts: Any) -> Any:
        """The stored rows that each text or whole record matches, the best first. No match gives a row of blanks.

        Give a text, a dict of the job's columns, a list of either, a frame, or the `Path` of a file.
        """
        if isinstance(texts, os.PathLike):
            return _rows(self._call(lambda native: native.lookup_file(os.fspath(texts))))
        is_frame = hasattr(texts, "schema") or hasattr(texts, "columns")
        given = texts if is_frame else [texts] if isinstance(texts, str | dict) else list(texts)
        if is_frame or (given and isinstance(given[0], dict)):
            return self._lookup_records(_frames.read(given))
        return _rows(self._call(lambda native: native.lookup([spell(text) for text in given])))

    def _lookup_records(self, frame: _frames.Frame) -> Any:
        own = {name: column for name, column in frame.columns.items() if not name.startswith("(index ")}
        cells = list(zip(*(column.cells for column in own.values()), strict=True))
        found = dict(self._call(lambda native: native.lookup_rows(list(own), cells)))
        # A key comes back in its own type, so that the result merges with the frame.
        key = frame.find("id") or (frame.columns[frame.index[0]] if len(frame.index) == 1 else None)
        types = {}
        if key and all(
            text in (None, key.cells[at - 1]) for at, text in zip(found["record"], found["id"], strict=True)
        ):
            found["id"], types["id"] = [key.values[at - 1] for at in found["record"]], key.dtype
        return _frames.make(frame.kind, [(name, values, types.get(name)) for name, values in found.items()])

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
        # A connection that was interrupted or has failed is not used again.
        native, self._native = self._native or self._open(), None
        result = work(native)
        self._native = native
        return result
