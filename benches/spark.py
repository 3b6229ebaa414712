"""Joins the places on Spark, and prints the tables of docs/spark.md from Spark's own task metrics."""

import csv
import io
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tables import names_by_table
from timing import measure

ROOT = Path(__file__).parent.parent
TEXTJOIN = str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release/textjoin"))
URL, UI = os.environ["TEXTJOIN_TEST_SPARK_URL"], os.environ["TEXTJOIN_TEST_SPARK_UI"]
SIZES = [120_282, 400_939, 1_202_818]
PROJECTED = [10_000_000, 100_000_000]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def api(path: str) -> Any:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    application = json.load(opener.open(f"{UI}/api/v1/applications"))[0]["id"]
    return json.load(opener.open(f"{UI}/api/v1/applications/{application}/{path}"))


def cluster(*words: str) -> None:
    subprocess.run([ROOT / "scripts/test-spark", *words], check=True)


@dataclass
class Run:
    seconds: float
    megabytes: float
    shuffled_bytes: int
    # The task figures are those of the stage that joins on the token.
    task_seconds: list[float]
    task_rows: list[int]
    failed_tasks: int
    output: bytes


def run(folder: Path, command: str, table: str) -> Run:
    first_stage = max((stage["stageId"] for stage in api("stages")), default=-1) + 1
    output = folder / "out.csv"
    measured = measure([TEXTJOIN, command, table, "--in-database", "--url", URL, "--output", str(output)])
    stages = [stage for stage in api("stages") if stage["stageId"] >= first_stage]
    # Among the stages that read the most, the join on the token is the one that writes the least for what it reads.
    done = [stage for stage in stages if stage["status"] == "COMPLETE" and stage["shuffleWriteBytes"]]
    most = max(stage["shuffleReadBytes"] for stage in done)
    large = [stage for stage in done if stage["shuffleReadBytes"] > most / 2]
    join = min(large, key=lambda stage: stage["shuffleWriteBytes"] / stage["shuffleReadBytes"])
    tasks = api(f"stages/{join['stageId']}/{join['attemptId']}/taskList?length=9999&status=success")
    return Run(
        measured.seconds,
        measured.megabytes,
        sum(stage["shuffleWriteBytes"] for stage in stages),
        [task["duration"] / 1000 for task in tasks],
        [task["taskMetrics"]["shuffleReadMetrics"]["recordsRead"] for task in tasks],
        sum(stage["numFailedTasks"] for stage in stages),
        output.read_bytes(),
    )


def joined_rows(table: str) -> int:
    printed = subprocess.run([TEXTJOIN, "join", table, "--url", URL, "--dry-run"], capture_output=True, check=True)
    return int(dict(csv.reader(io.StringIO(printed.stdout.decode())))["joined_rows"])


def load(folder: Path, table: str, names: list[str]) -> None:
    with (folder / f"{table}.json").open("w") as file:
        file.writelines(json.dumps({"id": number, "name": name}) + "\n" for number, name in enumerate(names, 1))
    cluster("sql", f"CREATE OR REPLACE VIEW {table} AS SELECT * FROM json.`{folder}/{table}.json`")


def growth(folder: Path, places: list[str]) -> None:
    measured = []
    row("Places", "Rows joined, millions", "Shuffled GB", "Driver MB", "Seconds of `run`")
    for size in SIZES:
        load(folder, f"places_{size}", random.Random(0).sample(places, size))
        done = run(folder, "run", f"places_{size}")
        measured.append([joined_rows(f"places_{size}") / 1e6, done.shuffled_bytes / 1e9, done.megabytes])
        row(f"{size:,}", *(f"{figure:,.2f}" for figure in measured[-1]), f"{done.seconds:.0f}")
    step = math.log(SIZES[-1] / SIZES[-2])
    powers = [math.log(last / before) / step for before, last in zip(measured[-2], measured[-1], strict=True)]
    row("Exponent of the last step", *(f"{power:.2f}" for power in powers))
    for size in PROJECTED:
        figures = (last * (size / SIZES[-1]) ** power for last, power in zip(measured[-1], powers, strict=True))
        row(f"{size:,}, projected", *(f"{figure:,.0f}" for figure in figures))


def kill_during_the_join() -> None:
    """Waits for a stage of the statement that fills the pairs."""
    while not any("_pairs" in query["planDescription"] for query in api("sql?length=9999") if query["runningJobIds"]):
        time.sleep(1)
    time.sleep(25)
    cluster("kill-worker")


def workers(folder: Path) -> None:
    table = f"places_{SIZES[-1]}"
    row("Workers", "Seconds of `join`", "Shuffled GB", "Tasks", "Longest / median", "Most / median rows", "Failed")

    def report(name: str) -> bytes:
        done = run(folder, "join", table)
        skews = (f"{max(each) / statistics.median(each):.2f}" for each in (done.task_seconds, done.task_rows))
        shuffled = f"{done.shuffled_bytes / 1e9:.2f}"
        row(name, f"{done.seconds:.0f}", shuffled, len(done.task_rows), *skews, done.failed_tasks)
        return done.output

    pairs = report("Two")
    threading.Thread(target=kill_during_the_join, daemon=True).start()
    if not report("Two, one killed in the join") == report("One") == pairs:
        raise SystemExit("the pairs differ")
    print("The same", pairs.count(b"\n") - 1, "pairs")
    cluster("start")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        growth(Path(temporary), names_by_table(Path(sys.argv[1]))["places"])
        workers(Path(temporary))
