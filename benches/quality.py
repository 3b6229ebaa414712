"""Measures textjoin on labelled sets, and prints a Markdown table. Start it through benches/quality.

With no mode it prints the F1 of every set, and fails if a set is more than 0.01
below its recorded F1.
"""

import argparse
import bisect
import csv
import io
import itertools
import os
import random
import shutil
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import generated_people
import reviewer
import timing
from labelled import Job, read_rows, write_rows

BENCHES = Path(__file__).resolve().parent
PEOPLE_SETS = ["historical-people", "rldata", "union-army"]
SPLINK_SETS = [*PEOPLE_SETS, "crm"]
SPLINK_PACKAGES = ["splink==4.0.17", "duckdb==2.0.1"]
BIN_EDGES = [0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1]


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def print_row(*cells: str | float) -> None:
    print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))


@dataclass(frozen=True)
class Listed:
    recorded_f1: float
    arguments: str


class Bench:
    """The sets, the binary under test, and the checks that it has failed so far."""

    def __init__(self, textjoin: str, data: Path, listing: Path, scratch: Path) -> None:
        self.textjoin, self.data, self.scratch = textjoin, data, scratch
        lines = (line.split("\t") for line in listing.read_text().splitlines() if line and not line.startswith("#"))
        self.sets = {name: Listed(float(f1), arguments) for name, _, f1, arguments in lines}
        self.failures: list[str] = []

    def main_sets(self) -> list[str]:
        """Leaves out the further jobs on a set, whose names have a colon, and the folders of several sets."""
        return [name for name in self.sets if ":" not in name and self.job(name).truth.exists()]

    def job(self, name: str) -> Job:
        """A set that the data folder lacks is one of more_sets.py, which runs on first use."""
        folder, generated = name.split(":")[0], self.scratch / "generated"
        if not (self.data / folder).is_dir() and not generated.is_dir():
            output_of(sys.executable, "-B", BENCHES / "more_sets.py", self.data, generated)
        for parent in (self.data, generated):
            if (parent / folder).is_dir():
                return Job.parse(parent / folder, self.sets[name].arguments)
        raise SystemExit(f"{self.data} has no folder {folder}")

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def measures(self, job: Job, *instead: str | Path) -> dict[str, float]:
        """What `eval` says of the job, or of the arguments `instead` against the job's truth."""
        table = output_of(self.textjoin, "eval", *(instead or job.arguments()), "--truth", job.truth, folder=job.folder)
        return {row["measure"]: float(row["value"]) for row in csv.DictReader(io.StringIO(table)) if row["value"]}

    def require(self, what: str, f1: float, other: str, other_f1: float, margin: float) -> None:
        if f1 < other_f1 - margin:
            self.failures.append(f"{what} has an F1 of {f1:.3f}, more than {margin} below {other} ({other_f1:.3f})")


def recorded(bench: Bench, names: list[str]) -> None:
    print_header("Set", "F1", "Precision", "Recall", "B-cubed F1", "Seconds")
    for name in names:
        jobs, start = bench.job(name).parts(), time.perf_counter()
        each = [bench.measures(job) for job in jobs]
        measures = {
            key: statistics.mean(part[key] for part in each) for key in ("f1", "precision", "recall", "b_cubed_f1")
        }
        print_row(name, *measures.values(), f"{time.perf_counter() - start:.1f}")
        bench.require(name, measures["f1"], "its recorded one", bench.sets[name].recorded_f1, 0.01)


def further_columns() -> dict[str, Callable[[object], object]]:
    """Each kind of column that says nothing new, as a function of the row's value in the column to copy."""
    rng = random.Random(0)
    # The stock is small enough for unrelated rows to agree by chance.
    noise = [*("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(1_000)), *map(str, range(1_000))]
    return {
        "noise": lambda _: rng.choice(noise),
        "a constant": lambda _: "active",
        "a timestamp": lambda _: f"{datetime.fromtimestamp(rng.uniform(1.6e9, 1.7e9), UTC):%Y-%m-%d %H:%M:%S}",
        "a copy": lambda value: value,
    }


def with_further_column(job: Job, value: Callable[[object], object], folder: Path) -> Job:
    attributes = job.columns("--attributes")
    for file, own, text in zip(job.files, attributes, job.columns("--on"), strict=True):
        copied = (own or text)[0]
        write_rows(folder / file, [row | {"further": value(row.get(copied))} for row in read_rows(job.folder / file)])
    shutil.copyfile(job.truth, folder / job.truth.name)
    return replace(job, folder=folder).with_attributes([[*own, "further"] for own in attributes])


def columns(bench: Bench, names: list[str]) -> None:
    """Check that a further column costs at most 0.02 of F1."""
    print_header("Set", "The job", "No attributes", *(f"With {kind}" for kind in further_columns()))
    for name in names:
        job, folder = bench.job(name), bench.new_folder()
        f1 = bench.measures(job)["f1"]
        cells: list[str | float] = [""]
        if any(job.columns("--attributes")):
            bare_f1 = bench.measures(job.with_attributes([]))["f1"]
            bench.require(name, f1, "the job without attributes", bare_f1, 0.02)
            cells = [bare_f1]
        for kind, value in further_columns().items():
            variant_f1 = bench.measures(with_further_column(job, value, folder))["f1"]
            bench.require(f"{name} with {kind}", variant_f1, "the job", f1, 0.02)
            cells.append(variant_f1)
        print_row(name, f1, *cells)


@dataclass
class Bin:
    """Sums over the pairs whose scores lie between two edges."""

    pairs: float = 0
    true_pairs: float = 0
    scores: float = 0

    def add(self, score: float, is_true: bool, weight: float) -> None:
        self.pairs += weight
        self.true_pairs += weight * is_true
        self.scores += weight * score


def judged_scores(bench: Bench, job: Job) -> Iterator[tuple[float, bool]]:
    pairs, judge = bench.scratch / "pairs.csv", job.judge()
    emit = ["--emit", "pairs", "--threshold", str(BIN_EDGES[0]), "--raw"]
    output_of(bench.textjoin, "run", *job.arguments(), *emit, "--output", pairs)
    with pairs.open(encoding="utf-8", newline="") as file:
        for pair in csv.DictReader(file):
            if (is_true := judge(pair)) is not None:
                yield float(pair["score"]), is_true


def calibration(bench: Bench, names: list[str]) -> None:
    """Show the share of true pairs, and the number of pairs, in each bin of the score."""
    print_header("Set", *(f"{low}–{high}" for low, high in itertools.pairwise(BIN_EDGES)))
    pooled = [Bin() for _ in BIN_EDGES[1:]]
    for name in names:
        bins, judged = [Bin() for _ in pooled], list(judged_scores(bench, bench.job(name)))
        for score, is_true in judged:
            place = bisect.bisect_right(BIN_EDGES[1:-1], score)
            bins[place].add(score, is_true, 1)
            pooled[place].add(score, is_true, 1 / len(judged))
        print_row(name, *(f"{b.true_pairs / b.pairs:.2f} ({b.pairs:,})" if b.pairs else "" for b in bins))
    cells = (f"{b.true_pairs / b.pairs:.2f} (mean score {b.scores / b.pairs:.2f})" if b.pairs else "" for b in pooled)
    print_row("All, each set weighing the same", *cells)


def disguised(job: Job, folder: Path, is_shuffled: bool) -> Job:
    """The job on files whose headers are a, b, c, or else whose last source has other headers in another order."""
    flags = job.uniqueness_flags()
    for file in job.files:
        rows = read_rows(job.folder / file)
        columns = list(rows[0])
        names = dict(zip(columns, string.ascii_lowercase, strict=False))
        if is_shuffled and file == job.files[-1]:
            random.Random(0).shuffle(columns)
            names = {column: "id" if column == "id" else f"field {place}" for place, column in enumerate(columns)}
        elif is_shuffled:
            names = {column: column for column in columns}
        write_rows(folder / file, [{names[column]: row.get(column) for column in columns} for row in rows])
        flags = [names[word] if flag == "--unique-within" else word for flag, word in itertools.pairwise(["", *flags])]
    shutil.copyfile(job.truth, folder / job.truth.name)
    return Job(folder, job.files, flags)


def no_flags(bench: Bench, names: list[str]) -> None:
    """Check that a run with only the facts about uniqueness comes within 0.03 of the listed job's F1."""
    titles = ["No flags", "Headers a, b, c", "One source renamed and shuffled"]
    print_header("Set", "The listed job", *titles)
    table = []
    for name in names:
        each = []
        for job in bench.job(name).parts():
            hidden = [disguised(job, bench.new_folder(), is_shuffled) for is_shuffled in (False, True)]
            each.append(
                [bench.measures(own)["f1"] for own in [job, replace(job, flags=job.uniqueness_flags()), *hidden]]
            )
        table.append([statistics.mean(column) for column in zip(*each, strict=True)])
        print_row(name, *table[-1])
        for title, f1 in zip(titles, table[-1][1:], strict=True):
            bench.require(f"{name}, {title.lower()},", f1, "the listed job", table[-1][0], 0.03)
    means = [statistics.mean(column) for column in zip(*table, strict=True)]
    print_row("Mean", *means)
    for title, f1 in zip(titles, means[1:], strict=True):
        bench.require(f"The mean, {title.lower()},", f1, "that of the listed jobs", means[0], 0.01)


def taught(bench: Bench, job: Job) -> list[float]:
    """The F1 on the pairs that were not asked: before the answers, with them as overrides, and with --learn too."""
    overrides, result = (bench.new_folder() / name for name in ("overrides.csv", "clusters.csv"))
    answers = reviewer.teach(bench.textjoin, job, overrides)
    given = ["--overrides", str(overrides)] if answers else []

    def f1(*flags: str) -> float:
        output_of(bench.textjoin, "run", *job.arguments(), *flags, "--output", result)
        return reviewer.f1_of_other_pairs(bench.measures(job, "--result", result), result, answers)

    return [f1(), f1(*given), f1(*given, "--learn")]


def learn(bench: Bench, names: list[str]) -> None:
    """Show what 50 answers of a reviewer teach, and check that they cost no set more than 0.01 of F1."""
    print_header("Set", "No answers", "As overrides", "With `--learn`")
    table = []
    for name in names:
        each = [taught(bench, job) for job in bench.job(name).parts()]
        table.append([statistics.mean(column) for column in zip(*each, strict=True)])
        print_row(name, *table[-1])
        bench.require(f"{name} with --learn", table[-1][2], "the job without answers", table[-1][0], 0.01)
    errors = [1 - statistics.mean(column) for column in zip(*table, strict=True)]
    print_row("Mean of 1 − F1", *(f"{error:.4f} ({error / errors[0] - 1:+.1%})" for error in errors))


def at_each_size(bench: Bench, name: str) -> Iterator[Job]:
    """Only the generated people come in more than one size."""
    if name != "crm":
        yield bench.job(name)
        return
    for rows in (5_000, 50_000, 500_000):
        job = Job.parse(bench.new_folder(), bench.sets[name].arguments)
        generated_people.write(rows, job.folder)
        yield job


def timed_run(bench: Bench, job: Job) -> tuple[timing.Measured, dict[str, float]]:
    result = bench.new_folder() / "clusters.csv"
    run = timing.measure([bench.textjoin, "run", *job.arguments(), "--output", str(result)])
    return run, bench.measures(job, "--result", result)


def scale(bench: Bench, names: list[str]) -> None:
    """Show precision, recall, time and memory as the rows grow."""
    print_header("Set", "Rows", "Precision", "Recall", "Seconds", "Peak MB")
    for name in names:
        for job in at_each_size(bench, name):
            rows = sum(len(read_rows(job.folder / file)) for file in job.files)
            run, measures = timed_run(bench, job)
            cost = [f"{run.seconds:.1f}", f"{run.megabytes:,.0f}"]
            print_row(name, f"{rows:,}", measures["precision"], measures["recall"], *cost)


def python_with(name: str, packages: list[str]) -> Path:
    venv = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", f"textjoin-{name}")
    if not (venv / "bin/pip").exists():
        output_of(sys.executable, "-m", "venv", venv)
    output_of(venv / "bin/pip", "install", *packages)
    return venv / "bin/python"


def run_splink(bench: Bench, name: str, python: Path) -> tuple[float, dict[float, float]]:
    """Splink's seconds, and its F1 at each threshold. `eval` scores its clusters, as it does ours."""
    job, out = bench.job(name), bench.new_folder()
    files = [job.folder / file for file in job.files]
    seconds = float(output_of(python, "-B", BENCHES / "splink_people.py", name, out, *files))
    return seconds, {float(file.stem): bench.measures(job, "--result", file)["f1"] for file in sorted(out.iterdir())}


def splink(bench: Bench, names: list[str]) -> None:
    """Show Splink, also without labels, beside textjoin on the sets of people."""
    python = python_with("splink", SPLINK_PACKAGES)
    print_header("Set", "textjoin", "Seconds", "Splink at 0.5", "Splink at its best threshold", "Splink's seconds")
    for name in names:
        seconds, f1_at = run_splink(bench, name, python)
        best = max(f1_at, key=f1_at.__getitem__)
        run, measures = timed_run(bench, bench.job(name))
        print_row(
            name, measures["f1"], f"{run.seconds:.1f}", f1_at[0.5], f"{f1_at[best]:.3f} at {best}", f"{seconds:.1f}"
        )


def screening(bench: Bench, _: list[str]) -> None:
    """Show how often the right row is among the first five, beside rapidfuzz."""
    python = python_with("rapidfuzz", ["rapidfuzz", "numpy"])
    print(output_of(python, "-B", BENCHES / "screening.py", bench.textjoin, bench.data), end="")


def meaning(bench: Bench, names: list[str]) -> None:
    """Check that --meaning costs no set more than 0.01 of F1, and show what it makes of translated country names."""
    generated = bench.new_folder()
    output_of(python_with("babel", ["babel"]), "-B", BENCHES / "meaning_sets.py", bench.data, generated)
    jobs = {name: bench.job(name) for name in names}
    for folder in sorted((generated / "countries").iterdir()):
        jobs[f"countries-{folder.name}"] = Job.parse(folder, "left.csv right.csv --on name --unique right")
    print_header("Set", "F1", "With `--meaning`", "Its recall")
    for name, job in jobs.items():
        plain, own = (
            [bench.measures(replace(part, flags=part.flags + flags)) for part in job.parts()]
            for flags in ([], ["--meaning"])
        )
        before, after = (statistics.mean(part["f1"] for part in each) for each in (plain, own))
        print_row(name, before, after, statistics.mean(part["recall"] for part in own))
        bench.require(f"{name} with --meaning", after, "the job without it", before, 0.01)


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/quality", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="The folder that holds the public sets.")
    parser.add_argument("--only", metavar="SET,...", help="Use these sets in place of the mode's own.")
    parser.add_argument("--sets", type=Path, default=BENCHES / "quality.tsv", help="Another file like quality.tsv.")
    modes = parser.add_mutually_exclusive_group()
    for mode in (columns, calibration, no_flags, learn, meaning, scale, screening, splink):
        flag = f"--{mode.__name__.replace('_', '-')}"
        modes.add_argument(flag, dest="mode", action="store_const", const=mode, help=mode.__doc__)
    options = parser.parse_args()
    textjoin = shutil.which(os.environ.get("TEXTJOIN", ""))
    if textjoin is None:
        parser.error("TEXTJOIN names no program")
    if not options.data.is_dir():
        parser.error(f"{options.data} is no folder")

    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(os.path.abspath(textjoin), options.data.resolve(), options.sets, Path(scratch))
        mode = options.mode or recorded
        own = {recorded: list(bench.sets), scale: ["historical-people", "crm"], splink: SPLINK_SETS}
        own[learn] = own[recorded]
        own[no_flags] = [name for name in bench.sets if ":" not in name and (bench.data / name).is_dir()]
        names = options.only.split(",") if options.only else own.get(mode) or bench.main_sets()
        known = [name for name in bench.sets if mode is not splink or name in SPLINK_SETS]
        if unknown := [name for name in names if name not in known]:
            parser.error(f"no set {', '.join(unknown)} among {', '.join(known)}")
        mode(bench, names)
    if bench.failures:
        sys.exit("\n".join(bench.failures))


if __name__ == "__main__":
    main()
