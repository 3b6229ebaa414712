"""The functions that run a job."""

import json
import os
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _frames, _native
from ._errors import UsageError
from ._job import Job, row_name, warn
from ._shown import Explanation, Report, Summary

# The native outcome of each result that is still in use, by the result's identity.
_outcomes: dict[int, _native.Outcome] = {}


def run(*sources: Any, **keys: Any) -> Any:
    """Clusters the rows of one source, or of several. Returns a frame of the kind of the first that is one."""
    job = Job(sources, keys)
    return _result(job, False, lambda native: native.run(job.keys.get("output")))


def match(rows: Any, listed: Any, **keys: Any) -> Any:
    """Gives each of `rows` its best match in `listed`, or a blank."""
    return run(rows, listed, **{**keys, "emit": "matches"})


def join(*sources: Any, **keys: Any) -> Any:
    """Lists the pairs of rows whose cosine reaches `phi`."""
    return _result(Job(sources, keys), True, lambda native: native.join())


def explain(*sources: Any, left: Any, right: Any, **keys: Any) -> Explanation:
    """Says why two rows did or did not end up together. Each is given by its id, or as (source, id)."""
    with Job(sources, keys).running() as native:
        return Explanation(*native.explain(row_name(left), row_name(right)))


def evaluate(*sources: Any, truth: Any, **keys: Any) -> dict[str, float]:
    """Measures a run against labels, in a file or a frame: true pairs as left_id and right_id, or id and entity."""
    with Job(sources, keys).running() as native, tempfile.TemporaryDirectory() as folder:
        if not isinstance(truth, str | os.PathLike):
            frame, truth = _frames.read(truth), Path(folder, "truth.jsonl")
            rows = zip(*(column.cells for column in frame.columns.values()), strict=True)
            truth.write_text("".join(json.dumps(dict(zip(frame.columns, row, strict=True))) + "\n" for row in rows))
        (_, measures), (_, values) = native.evaluate(truth).columns()
    return dict(zip(measures, values, strict=True))


def summary(result: Any) -> Summary:
    """The counts, times and warnings of the job that returned `result`."""
    return Summary(*_outcome_of(result).summary())


def report(result: Any) -> Report:
    """The page on which to review what `run` or `match` returned."""
    return Report(_outcome_of(result).report())


def _outcome_of(result: Any) -> _native.Outcome:
    if id(result) not in _outcomes:
        raise UsageError("give the very object that run, match or join returned, and not a frame made from it")
    return _outcomes[id(result)]


def _result(job: Job, only_join: bool, verb: Callable[[_native.Job], _native.Outcome]) -> Any:
    _check_outputs(job)
    with job.running() as native:
        if job.keys.get("dry_run"):
            return _frames.make(job.kind, [(name, values, None) for name, values in native.forecast(only_join)])
        outcome = verb(native)
    result = job.frame(outcome.columns())
    _outcomes[id(result)] = outcome
    weakref.finalize(result, _outcomes.pop, id(result))
    _write_outputs(job.keys, outcome)
    return result


def _check_outputs(job: Job) -> None:
    inputs = [*job.files, *(job.keys[key] for key in ("overrides", "brands", "synonyms") if key in job.keys)]
    for key in ("output", "summary", "report"):
        if key not in job.keys:
            continue
        path = Path(job.keys[key])
        if not path.absolute().parent.is_dir():
            raise UsageError(f"cannot write {path}: not found. Check its folder")
        if any(path.exists() and Path(own).exists() and path.samefile(own) for own in inputs):
            raise UsageError(f"{key} would replace the input {path}. Give it another file")


def _write_outputs(keys: dict[str, Any], outcome: _native.Outcome) -> None:
    for key in ("output", "summary", "report"):
        if key not in keys:
            continue
        path = Path(keys[key]).resolve()
        # The file appears whole or not at all.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            if key == "output":
                warn(outcome.write(draft, keys.get("format", path.suffix[1:].lower()), bool(keys.get("raw"))))
            else:
                draft.write_text(outcome.summary()[1] if key == "summary" else outcome.report(), encoding="utf-8")
            draft.replace(path)
