"""The results that are no data frames. Each shows in a notebook, where users' text stays text."""

import html
import json
from collections.abc import Iterable
from typing import Any

SHOWN_ROWS = 20


class _Described(dict[str, Any]):
    """The keys of the command's JSON. It prints as the command's words."""

    def __init__(self, words: str, as_json: str) -> None:
        super().__init__(json.loads(as_json))
        self._words = words

    def __repr__(self) -> str:
        return self._words

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._words)}</pre>"


class Summary(_Described):
    """The counts, times and warnings of a job."""


class Explanation(_Described):
    """Why two rows did or did not end up together."""


class Report(str):
    """The HTML of the page on which to review a result."""

    def _repr_html_(self) -> str:
        frame = 'sandbox="allow-scripts allow-downloads" width="100%" height="640" title="textjoin report"'
        return f'<iframe {frame} srcdoc="{html.escape(self)}"></iframe>'


class Rows(list[dict[str, Any]]):
    """A result as one dict for each row, which any frame can be made from."""

    def __init__(self, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
        super().__init__(rows)
        self.columns = columns

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[Any]) -> str:
            return (
                "<tr>"
                + "".join(f"<{tag}>{html.escape('' if cell is None else str(cell))}</{tag}>" for cell in cells)
                + "</tr>"
            )

        body = "".join(line("td", row.values()) for row in self[:SHOWN_ROWS])
        return f"<table>{line('th', self.columns)}{body}</table><p>{len(self):,} rows</p>"
