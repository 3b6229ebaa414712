"""The functions that run a job."""

import json
import os
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _frames, _native
from ._cells import spell
from ._errors import UsageError
from ._job import Job, open_job, row_name, warn
from ._shown import Explanation, Report, Summary

# The native outcome of each result that is still in use, by the result's identity.
_outcomes: dict[int, "_native.Outcome | _OnSpark"] = {}


def run(*sources: Any, **keys: Any) -> Any:
    """Clusters the rows of one source, or of several. Returns a frame of the kind of the first that is one."""
    with open_job(sources, keys) as (job, spark):
        if spark is not None:
            return _result_on_spark(job, spark)
        return _result(job, False, lambda native: native.run(job.keys.get("output")))


def init(*sources: Any, **keys: Any) -> dict[str, Any]:
    """The columns that `run` would choose, as its keywords: `run(frame, **init(frame))` equals `run(frame)`."""
    with open_job(sources, keys) as (job, _), job.running() as native:
        choice = json.loads(native.choose())
    for place, own in enumerate(choice["sources"]):
        own["id"] = [] if place in job.indexed else own["id"]
        pairs = own["rename"]
        renames = {old: [new for other, new in pairs if other == old] for old, _ in pairs}
        own["rename"] = {old: new[0] if len(new) == 1 else new for old, new in renames.items()}
    each = {key: [own[key] for own in choice["sources"]] for key in choice["sources"][0]}
    chosen = {key: values[0] if len(values) == 1 else values for key, values in each.items() if any(values)}
    return chosen | {
        key: value for key, value in [("types", dict(choice["types"])), ("dedupe", choice["dedupe"])] if value
    }


def match(rows: Any, listed: Any, **keys: Any) -> Any:
    """Gives each of `rows` its best match in `listed`, or a blank."""
    return run(rows, listed, **{**keys, "emit": "candidates" if keys.get("emit") == "candidates" else "matches"})


def join(*sources: Any, **keys: Any) -> Any:
    """Lists the pairs of rows whose cosine reaches `phi`."""
    return _result(Job(sources, keys, only_join=True), True, lambda native: native.join())


def explain(*sources: Any, left: Any, right: Any, **keys: Any) -> Explanation:
    """Says why two rows did or did not end up together. Each is given by its id, or as (source, id)."""
    with Job(sources, keys).running() as native:
        return Explanation(*native.explain(row_name(left), row_name(right)))


def evaluate(*sources: Any, truth: Any, **keys: Any) -> dict[str, float]:
    """Measures a run against labels, in a file or a frame: true pairs as left_id and right_id, or id and entity."""
    with Job(sources, keys).running() as native, tempfile.TemporaryDirectory() as folder:
        measures = _frames.make("rows", native.evaluate(_as_file(truth, folder)).stream())
    return {row["measure"]: row["value"] for row in measures}


def audit(*sources: Any, answers: Any = None, size: int = 200, seed: int = 0, **keys: Any) -> Any:
    """Draws pairs to judge, as a frame. Given that frame or a file as `answers`, with its verdicts, returns the findings."""
    job = Job(sources, {key: value for key, value in keys.items() if key != "report"})
    job.native.check_outputs([(key, keys[key]) for key in ("report",) if keys.get(key)])
    with job.running() as native, tempfile.TemporaryDirectory() as folder:
        pairs, words, findings, page = native.audit(size, seed, None if answers is None else _as_file(answers, folder))
    if pairs is not None:
        return _frames.make(job.kind, pairs)
    if keys.get("report") and page:
        _native.write_text(keys["report"], page)
    return Summary(words, json.dumps(json.loads(findings)["audit"]))


def _as_file(labels: Any, folder: str) -> Any:
    """The path of some labels, which are written into `folder` if they are a frame."""
    if isinstance(labels, str | os.PathLike):
        return labels
    frame, path = _frames.read(labels), Path(folder, "labels.jsonl")
    rows = zip(*(map(spell, column.values) for column in frame.columns.values()), strict=True)
    path.write_text("".join(json.dumps(dict(zip(frame.columns, row, strict=True))) + "\n" for row in rows))
    return path


def summary(result: Any) -> Summary:
    """The counts, times and warnings of the job that returned `result`."""
    return Summary(*_outcome_of(result).summary())


def report(result: Any) -> Report:
    """The page on which to review what `run` or `match` returned."""
    return Report(_outcome_of(result).report())


@dataclass
class _OnSpark:
    """What the driver has of a result whose rows are on the cluster."""

    words: str
    json: str

    def summary(self) -> tuple[str, str]:
        return self.words, self.json

    def report(self) -> str:
        raise UsageError("a report needs every row here. Run on .toArrow() of the frame, or of a part of it")


def _result_on_spark(job: Job, spark: Any) -> Any:
    for key in ("output", "report", "dry_run"):
        if job.keys.get(key):
            raise UsageError(f"{key} is not supported for a Spark frame. Write the result with .write, or give into")
    job.native.check_outputs([(key, job.keys[key]) for key in ("summary",) if key in job.keys])
    with job.running() as native:
        # The checkpoint keeps the rows on the executors once the scratch tables are gone.
        result, words, counts = native.run_on_spark(lambda query: spark.sql(query).localCheckpoint())
    _remember(result, _OnSpark(words, counts))
    if "summary" in job.keys:
        _native.write_text(job.keys["summary"], counts)
    return result


def _remember(result: Any, outcome: _native.Outcome | _OnSpark) -> None:
    _outcomes[id(result)] = outcome
    weakref.finalize(result, _outcomes.pop, id(result))


def _outcome_of(result: Any) -> _native.Outcome | _OnSpark:
    if id(result) not in _outcomes:
        raise UsageError("give the very object that run, match or join returned, and not a frame made from it")
    return _outcomes[id(result)]


def _result(job: Job, only_join: bool, verb: Callable[[_native.Job], _native.Outcome]) -> Any:
    outputs = {key: job.keys[key] for key in ("output", "summary", "report") if key in job.keys}
    job.native.check_outputs(list(outputs.items()))
    with job.running() as native:
        if job.keys.get("dry_run"):
            return _frames.make(job.kind, native.forecast(only_join))
        outcome = verb(native)
    result = job.frame(outcome)
    _remember(result, outcome)
    for key, path in outputs.items():
        if key == "output":
            warn(outcome.write(path, job.keys.get("format"), bool(job.keys.get("raw"))))
        else:
            _native.write_text(path, outcome.summary()[1] if key == "summary" else outcome.report())
    return result
