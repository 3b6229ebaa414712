"""The labelled sets of quality.tsv: their jobs, their files and their labels."""

import csv
import gzip
import itertools
import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

Row = dict[str, object]
# Each flag that says where there are no duplicates, with the number of values it takes.
UNIQUENESS_FLAGS = {"--one-to-one": 0, "--unique": 1, "--unique-within": 1}


@dataclass(frozen=True)
class Job:
    folder: Path
    files: list[str]
    flags: list[str]

    @classmethod
    def parse(cls, folder: Path, arguments: str) -> "Job":
        words = shlex.split(arguments)
        files = list(itertools.takewhile(lambda word: not word.startswith("--"), words))
        return cls(folder, files, words[len(files) :])

    @property
    def truth(self) -> Path:
        return self.folder / "truth.csv"

    def parts(self) -> list["Job"]:
        """The job on its own folder if that has labels, and otherwise on each folder within it."""
        folders = [self.folder] if self.truth.exists() else sorted(self.folder.iterdir())
        return [Job(folder, self.files, self.flags) for folder in folders]

    def arguments(self) -> list[str]:
        return [*(str(self.folder / file) for file in self.files), *self.flags]

    def columns(self, flag: str) -> list[list[str]]:
        """The columns that `flag` names for each source. A flag is given once for all, or once per source."""
        given = [
            value.split(",") if value else [] for name, value in itertools.pairwise(self.flags) if name == flag
        ] or [[]]
        return given * len(self.files) if len(given) == 1 else given

    def with_attributes(self, attributes: list[list[str]]) -> "Job":
        """The same job with these attributes for each source in place of its own."""
        flags = [
            word for pair in itertools.pairwise(["", *self.flags]) if "--attributes" not in pair for word in pair[1:]
        ]
        for columns in attributes:
            flags += ["--attributes", ",".join(columns)]
        return Job(self.folder, self.files, flags)

    def uniqueness_flags(self) -> list[str]:
        places = [(at, flag) for at, flag in enumerate(self.flags) if flag in UNIQUENESS_FLAGS]
        return [word for at, flag in places for word in self.flags[at : at + 1 + UNIQUENESS_FLAGS[flag]]]

    def judge(self) -> Callable[[Row], bool | None]:
        """Labels a row of `run --emit pairs` as `eval` does. None stands for a pair that the truth does not judge."""
        truth = read_rows(self.truth)
        entities = {row["id"]: row["entity"] for row in truth if "entity" in row}
        true_pairs = {(row["left_id"], row["right_id"]) for row in truth if "left_id" in row}
        labels = {(row["left_id"], row["right_id"]): row["label"] == "1" for row in truth if "label" in row}

        def by_entity(pair: Row) -> bool | None:
            left, right = entities.get(pair["left_id"]), entities.get(pair["right_id"])
            return None if left is None or right is None else left == right

        def across_sources(pair: Row) -> bool | None:
            if pair["left_source"] == pair["right_source"]:
                return None
            return (pair["left_id"], pair["right_id"]) in true_pairs

        def by_label(pair: Row) -> bool | None:
            ends = (pair["left_id"], pair["right_id"])
            return labels.get(ends, labels.get(ends[::-1]))

        return by_label if labels else by_entity if entities else across_sources


def read_rows(path: Path) -> list[Row]:
    """Reads CSV or JSON Lines, plain or gzipped."""
    file: TextIO
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(map(json.loads, file) if ".jsonl" in path.suffixes else csv.DictReader(file))


def write_rows(path: Path, rows: list[Row]) -> None:
    """Writes in the format that the name of `path` gives, as `read_rows` reads it."""
    file: TextIO
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        if ".jsonl" in path.suffixes:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])
