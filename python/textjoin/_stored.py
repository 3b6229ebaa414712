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


@final
class Stored:
    """One connection to the result `name`. Each call sees the result as it is at that time."""

    def __init__(self, name: str, *, url: str | None = None, top: int = 5, threshold: float | None = None) -> None:
        url = url or os.environ.get("DATABASE_URL")
        if not url:
            raise UsageError("name the database of the stored result with url=, or set DATABASE_URL")
        self._open: Callable[[], _native.Stored] = lambda: _native.Stored(name, url, top, threshold)
        self._native: _native.Stored | None = self._open()

    def lookup(self, texts: str | Iterable[str]) -> Any:
        """The stored rows that a text or each of several matches, the best first. No match gives a row of blanks."""
        listed = [texts] if isinstance(texts, str) else [spell(text) for text in texts]
        columns = self._call(lambda native: native.lookup(listed))
        return _frames.make("rows", [(name, values, None) for name, values in columns])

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
