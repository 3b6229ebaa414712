"""Runs jobs on Spark, and prints the tables of docs/spark.md from Spark's own task metrics. Start it through benches/spark."""

import argparse
import json
import os
import random
import string
import subprocess
import sys
import tempfile
import threading
import urllib.request
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from labelled import Row, read_rows
from pyspark.sql import SparkSession
from quality import BENCHES, Bench, print_header, print_row
from tables import names_by_table
from timing import Measured, measure

TEXTJOIN, URL, UI = (os.environ[f"TEXTJOIN{name}"] for name in ("", "_TEST_SPARK_URL", "_TEST_SPARK_UI"))
MILLION = 1_000_000


def api(path: str) -> Any:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    application = json.load(opener.open(f"{UI}/api/v1/applications"))[0]["id"]
    return json.load(opener.open(f"{UI}/api/v1/applications/{application}/{path}"))


def cluster(command: str) -> None:
    subprocess.run([BENCHES.parent / "scripts/test-spark", command], check=True)


class Cluster:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder, self.spark = data, folder, SparkSession.builder.remote(URL).getOrCreate()
        self.output = folder / "out.csv"

    def load(self, table: str, columns: Iterable[str], rows: Iterable[Row]) -> Path:
        """Makes a view of texts over a file, which one machine can read too."""
        file = Path(tempfile.mkdtemp(dir=self.folder), f"{table}.jsonl")
        with file.open("w") as out:
            out.writelines(json.dumps(row) + "\n" for row in rows)
        self.spark.sql(f"DROP TABLE IF EXISTS `{table}`")
        schema = ", ".join(f"`{column}` STRING" for column in columns)
        self.spark.sql(f"CREATE TABLE `{table}` ({schema}) USING JSON LOCATION '{file}'")
        return file

    def run(self, tables: list[str], *flags: str) -> Measured:
        return measure([TEXTJOIN, "run", *tables, *flags, "--url", URL, "--in-database", "--output", str(self.output)])

    def differing_lines(self, files: list[Path], *flags: str) -> int:
        """The lines of the last output that one machine does not write."""
        alone = self.folder / "alone.csv"
        measure([TEXTJOIN, "run", *map(str, files), *flags, "--output", str(alone)])
        ours, theirs = (file.read_bytes().splitlines() for file in (self.output, alone))
        return abs(len(ours) - len(theirs)) + sum(a != b for a, b in zip(ours, theirs, strict=False))

    def labelled(self, names: list[str]) -> None:
        bench = Bench(TEXTJOIN, self.data, BENCHES / "quality.tsv", self.folder)
        print_header("Set", "Rows", "Seconds", "Lines that differ")
        for name in names or bench.main_sets():
            job, files, count = bench.job(name).parts()[0], [], 0
            for file in job.files:
                rows = read_rows(job.folder / file)
                files.append(self.load(file.split(".")[0], dict.fromkeys(key for row in rows for key in row), rows))
                count += len(rows)
            # Every set is cut into four pieces.
            seconds = self.run([file.stem for file in files], *job.flags, f"--batch-size={count // 4 + 1}").seconds
            print_row(name, f"{count:,}", f"{seconds:.0f}", str(self.differing_lines(files, *job.flags)))

    def places(self, millions: int, is_skewed: bool) -> Iterator[Row]:
        """A million places, and further millions with other letters. In a skewed table a tenth of the rows have one
        text, and a fifth end in one word."""
        rng = random.Random(0)
        places = rng.sample(names_by_table(self.data)["places"], MILLION)
        for copy in range(millions):
            letters = "".join(rng.sample(string.ascii_lowercase, 26)) if copy else string.ascii_lowercase
            cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
            for number, place in enumerate(places, copy * MILLION):
                name = place.translate(cipher) + " Limited" * (is_skewed and number % 5 == 1)
                yield {"id": str(number), "name": "Cash Sale" if is_skewed and number % 10 == 0 else name}

    def growth(self, jobs: list[str]) -> None:
        titles = ["Seconds", "Driver MB", "Shuffled GB", "Largest task, MB", "Longest task, s", "Failed tasks"]
        print_header("Table", *titles, "Lines that differ")
        for job in jobs or ["1", "1 skewed", "1 skewed killed", "5", "5 skewed"]:
            file = self.load("places", ["id", "name"], self.places(int(job.split()[0]), "skewed" in job))
            first_stage = max((stage["stageId"] for stage in api("stages")), default=-1) + 1
            killer = threading.Timer(60, cluster, ["kill-worker"])
            if "killed" in job:
                killer.start()
            done = self.run(["places"], "--on", "name")
            stages = [stage for stage in api("stages?details=true") if stage["stageId"] >= first_stage]
            tasks = [task for stage in stages for task in stage["tasks"].values() if task["status"] == "SUCCESS"]
            reads = [task["taskMetrics"]["shuffleReadMetrics"] for task in tasks]
            figures = [
                done.seconds,
                done.megabytes,
                sum(stage["shuffleWriteBytes"] for stage in stages) / 1e9,
                max(read["localBytesRead"] + read["remoteBytesRead"] for read in reads) / 1e6,
                max(task["duration"] for task in tasks) / 1e3,
            ]
            print(done.messages, file=sys.stderr, flush=True)
            failed = str(sum(stage["numFailedTasks"] for stage in stages))
            differing = str(self.differing_lines([file], "--on", "name"))
            print_row(job, *(f"{figure:,.1f}" for figure in figures), failed, differing)
            cluster("start")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the labelled sets and names/")
    parser.add_argument("part", choices=["labelled", "growth"])
    parser.add_argument("only", nargs="*", help="some sets, or some tables such as '1 skewed'")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        getattr(Cluster(arguments.data.resolve(), Path(folder)), arguments.part)(arguments.only)


if __name__ == "__main__":
    main()
