"""Measures how often the right row is among a query's first five, beside rapidfuzz.

Usage: screening.py TEXTJOIN DATA_FOLDER, with rapidfuzz and numpy installed. `benches/quality --screening` runs it.
"""

import csv
import io
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from labelled import Job, Row, read_rows, write_rows
from rapidfuzz import fuzz, process, utils

TOP = 5
# rapidfuzz compares each query with every row, so both tools are judged on a sample.
QUERIES = 300
SCORERS = [fuzz.ratio, fuzz.token_sort_ratio, fuzz.token_set_ratio, fuzz.WRatio]
# Letters that other systems of transliteration spell otherwise.
SPELLINGS = {
    "ch": "tsch",
    "sh": "sch",
    "ck": "k",
    "ph": "f",
    "ee": "i",
    "y": "i",
    "v": "w",
    "u": "ou",
    "j": "y",
    "c": "k",
}


def lookups(data: Path) -> Iterator[tuple[str, Job]]:
    for line in (Path(__file__).parent / "quality.tsv").read_text().splitlines():
        name, *cells = line.split("\t")
        if cells and cells[-1].endswith("--unique right") and (data / name).is_dir():
            yield name, Job.parse(data / name, cells[-1])


def respelled(words: list[str]) -> list[str]:
    for old, new in SPELLINGS.items():
        words = [word.lower().replace(old, new.upper()) if old in word else word for word in words]
    return [word.title() for word in words]


def changed_names(data: Path, scratch: Path) -> Iterator[tuple[str, Job]]:
    """Queries that are made from a list of real names."""
    listed, rng = read_rows(data / "korean-names/right.csv.gz"), random.Random(0)
    changes: dict[str, Callable[[list[str]], list[str]]] = {
        "swapped": lambda words: [words[-1], *words[:-1]],
        "missing": lambda words: [words[0], words[-1]] if len(words) > 2 else [words[0][0], words[1]],
        "transliterated": respelled,
    }
    for kind, change in changes.items():
        folder = Path(tempfile.mkdtemp(dir=scratch))
        chosen = rng.sample([row for row in listed if " " in str(row["name"])], QUERIES)
        write_rows(folder / "left.csv", [row | {"name": " ".join(change(str(row["name"]).split()))} for row in chosen])
        write_rows(folder / "right.csv", listed)
        write_rows(folder / "truth.csv", [{"left_id": row["id"], "right_id": row["id"]} for row in chosen])
        yield f"names, {kind}", Job.parse(folder, "left.csv right.csv --on name --unique right")


def shares_found(textjoin: str, job: Job) -> tuple[float, float]:
    """The share for textjoin, and for the scorer of rapidfuzz that does best."""
    truth = defaultdict(set)
    for pair in read_rows(job.truth):
        if pair.get("label", "1") == "1":
            truth[pair["left_id"]].add(pair["right_id"])
    queries, listed = (read_rows(job.folder / file) for file in job.files)
    queries = [row for row in queries if row["id"] in truth]
    queries = random.Random(0).sample(queries, min(QUERIES, len(queries)))

    command = [textjoin, "run", *job.arguments(), "--emit", "candidates", "--top", str(TOP)]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    hits = {row["id"] for row in csv.DictReader(io.StringIO(output)) if row["match_id"] in truth.get(row["id"], ())}

    def texts(rows: list[Row], side: int) -> list[str]:
        return [" ".join(str(row[column]) for column in job.columns("--on")[side]) for row in rows]

    def share(scorer: Callable[..., float]) -> float:
        scores = process.cdist(
            texts(queries, 0), texts(listed, 1), scorer=scorer, processor=utils.default_process, workers=-1
        )
        best = zip(queries, (-scores).argsort(kind="stable")[:, :TOP], strict=True)
        return statistics.mean(any(listed[place]["id"] in truth[query["id"]] for place in own) for query, own in best)

    return statistics.mean(query["id"] in hits for query in queries), max(map(share, SCORERS))


def main() -> None:
    textjoin, data, table = sys.argv[1], Path(sys.argv[2]), []
    print("| Set | textjoin | rapidfuzz |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, job in [*lookups(data), *changed_names(data, Path(scratch))]:
            table.append(shares_found(textjoin, job))
            print(f"| {name} | {table[-1][0]:.3f} | {table[-1][1]:.3f} |", flush=True)
    ours, theirs = (statistics.mean(column) for column in zip(*table, strict=True))
    print(f"| Mean | {ours:.3f} | {theirs:.3f} |")


if __name__ == "__main__":
    main()
