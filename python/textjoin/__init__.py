"""Finds the rows that name the same thing, in data frames, files and databases.

The keywords of each function are the keys of textjoin.yaml, which are the command's long flags with _ for -.
"""

import os

from ._errors import Error, FailedError, RefusedError, TextjoinWarning, UsageError
from ._job import Source
from ._native import __version__
from ._shown import Explanation, Report, Rows, Summary
from ._stored import Stored
from ._verbs import audit, evaluate, explain, init, join, match, report, run, summary

# `meaning` gives each core a batch of its own, and candle's further threads would only wait for those cores.
os.environ.setdefault("CANDLE_NUM_THREADS", "1")

__all__ = [
    "Error",
    "Explanation",
    "FailedError",
    "RefusedError",
    "Report",
    "Rows",
    "Source",
    "Stored",
    "Summary",
    "TextjoinWarning",
    "UsageError",
    "__version__",
    "audit",
    "evaluate",
    "explain",
    "init",
    "join",
    "match",
    "report",
    "run",
    "summary",
]
