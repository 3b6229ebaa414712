"""Runs textjoin and its peers in turns, and prints the tables of docs/speed.md."""

import argparse
import csv
import hashlib
import os
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import oracle
import reviewer
import stored
from matplotlib import pyplot
from tables import Tables
from timing import Measured, measure, median

ROOT = Path(__file__).parent.parent
TEXTJOIN = str(Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release/textjoin"))
PEER = "string_grouper"
DATABASES = ["a file", "Postgres", "SQLite", "MySQL", "MariaDB"]
TRIGRAM_PROBES = 200


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


class Benchmark:
    def __init__(self, data: Path, folder: Path, rounds: int, long_rounds: int) -> None:
        self.data, self.rounds, self.long_rounds = data, rounds, long_rounds
        self.tables = Tables(data, folder)
        self.output = folder / "pairs.out"
        self.checked: dict[str, bytes] = {}
        self.results: dict[tuple[str, str], tuple[Measured, int]] = {}

    def textjoin(self, command: str, database: str, tables: list[str], *flags: str) -> Measured:
        words = [TEXTJOIN, command, *self.tables.source(database, tables), *flags, "--output", str(self.output)]
        words += ["--work-url", "sqlite:"] if database == "SQLite" else []
        return measure(words, self.tables.server_folder(database))

    def join(self, tool: str, tables: list[str], phi: float, words: bool) -> Measured:
        files = [self.tables.file(table) for table in tables]
        if tool == PEER:
            script = ROOT / "benches/string_grouper_join.py"
            return measure([sys.executable, str(script), str(self.output), str(phi), *map(str, files)])
        measured = self.textjoin("join", tool, tables, "--phi", str(phi), "--tokens", "words" if words else "qgrams")
        job, digest = f"{tables} {phi} {words}", hashlib.sha256(self.output.read_bytes()).digest()
        if job not in self.checked:
            oracle.check(self.output, files, phi, words)
        if self.checked.setdefault(job, digest) != digest:
            raise SystemExit(f"{tool} gave other bytes for {job}")
        return measured

    def in_turns(
        self, tools: list[str], tables: list[str], rounds: int, phi: float = 0.8, words: bool = False
    ) -> list[tuple[Measured, int]]:
        """Returns each tool's measurements and number of pairs. A job that has been timed is not run again."""
        job = f"{tables} {phi} {words}"
        runs: dict[str, list[Measured]] = {tool: [] for tool in tools if (tool, job) not in self.results}
        for tool in list(runs) * rounds:
            runs[tool].append(self.join(tool, tables, phi, words))
            print(f"{tool}, {job}: {runs[tool][-1].seconds:.1f} s", file=sys.stderr, flush=True)
            with self.output.open(newline="") as file:
                self.results[tool, job] = median(runs[tool]), sum(1 for _ in csv.reader(file)) - 1
        return [self.results[tool, job] for tool in tools]

    def pg_trgm(self, table: str) -> tuple[float, int]:
        """Times building the index, and a sample of queries whose time is scaled up to all rows."""
        step = len(self.tables.names[table]) // TRIGRAM_PROBES
        start = time.perf_counter()
        index = f"CREATE INDEX trigrams ON {table} USING gin (name gin_trgm_ops); ANALYZE {table};"
        self.tables.execute("Postgres", f"CREATE EXTENSION IF NOT EXISTS pg_trgm; {index}")
        indexed = time.perf_counter()
        probes = f"SELECT count(*) FROM {table} a JOIN {table} b ON b.name % a.name AND b.id <> a.id"
        pairs = self.tables.execute(
            "Postgres", f"SET pg_trgm.similarity_threshold = 0.8; SET jit = off; {probes} WHERE mod(a.id, {step}) = 0;"
        )
        seconds = indexed - start + step * (time.perf_counter() - indexed)
        self.tables.execute("Postgres", "DROP INDEX trigrams;")
        return seconds, int(pairs) * step // 2

    def against_peers(self, table: str, rounds: int) -> None:
        header(table, "Seconds", "Ratio", "Peak MB", "Scratch MB", "Pairs")
        tools = [PEER, *DATABASES]
        results = self.in_turns(tools, [table], rounds)
        peer = results[0][0].seconds
        for tool, (run, pairs) in zip(tools, results, strict=True):
            name = tool if tool == PEER else f"textjoin on {tool}"
            sizes = f"{run.megabytes:,.0f}", f"{run.scratch_megabytes:,.0f}"
            row(name, f"{run.seconds:.1f}", f"{run.seconds / peer:.2f}", *sizes, f"{pairs:,}")
        seconds, pairs = self.pg_trgm(table)
        row("pg_trgm, extrapolated", f"{seconds:,.0f}", f"{seconds / peer:.0f}", "", "", f"about {pairs:,}")

    def default_run(
        self, table: str, rounds: int, databases: tuple[str, ...] = ("a file", "Postgres")
    ) -> list[Measured]:
        """Times `run` on each database, which must all give the same bytes."""
        runs: dict[str, list[Measured]] = {database: [] for database in databases}
        digests = set()
        for database in list(runs) * rounds:
            runs[database].append(self.textjoin("run", database, [table]))
            digests.add(hashlib.sha256(self.output.read_bytes()).digest())
        if len(digests) > 1:
            raise SystemExit(f"`run` gave other bytes for {table} on {databases}")
        return [median(measured) for measured in runs.values()]

    def ratios(self) -> None:
        header("Job", PEER, "Files", "Ratio", "Postgres", "Ratio", "Peak MB on files")
        for name, command, tables, phi in [
            ("`join`, companies", "join", ["companies"], 0.8),
            ("`join --phi 0.6`, companies", "join", ["companies"], 0.6),
            ("`run`, companies", "run", ["companies"], 0.8),
            ("`join`, places", "join", ["places"], 0.8),
            ("`join`, 1,000 names against the places", "join", ["places_1000", "places"], 0.8),
            ("`run`, places", "run", ["places"], 0.8),
        ]:
            rounds = self.long_rounds if "places" in tables else self.rounds
            peer, *ours = (run for run, _ in self.in_turns([PEER, "a file", "Postgres"], tables, rounds, phi))
            ours = self.default_run(tables[0], rounds) if command == "run" else ours
            cells = [cell for run in ours for cell in (f"{run.seconds:.1f}", f"{run.seconds / peer.seconds:.2f}")]
            row(name, f"{peer.seconds:.1f}", *cells, f"{ours[0].megabytes:,.0f}")
        (peer, _), [mysql] = *self.in_turns([PEER], ["companies"], 1), self.default_run("companies", 1, ("MySQL",))
        header("Job", PEER, "MySQL", "Ratio")
        row("`run`, companies", f"{peer.seconds:.1f}", f"{mysql.seconds:.1f}", f"{mysql.seconds / peer.seconds:.2f}")

    def costs(self) -> None:
        """The jobs whose time could grow faster than their input."""
        header("Job", *DATABASES)
        for name, tables, flags in [
            ("One text of 49,000 characters", ["longest"], []),
            ("500 texts of 2,000 characters", ["long_500"], []),
            ("2,000 texts of 2,000 characters", ["long_2000"], []),
            ("200 sources of 50 companies", [f"part_{number}" for number in range(200)], []),
            ("10,000 companies", ["companies_10000"], []),
            ("10,000 companies, exact `--top 3`", ["companies_10000"], ["--top", "3"]),
        ]:
            row(name, *(f"{self.textjoin('join', database, tables, *flags).seconds:.1f}" for database in DATABASES))

    def companies(self) -> None:
        self.against_peers("companies", self.rounds)

    def places(self) -> None:
        self.against_peers("places", self.long_rounds)

    def growth(self) -> None:
        tables = ["places_12028", "places_120282", "places"]
        tools = [PEER, "Postgres", "SQLite"]
        results = [self.in_turns(tools, [table], self.long_rounds) for table in tables]
        lines = {tool: [result[place][0].seconds for result in results] for place, tool in enumerate(tools)}
        sampled = [self.textjoin("join", "Postgres", [table], "--sample", "128").seconds for table in tables]
        lines["Postgres, --sample 128"] = sampled
        sizes = [len(self.tables.names[table]) for table in tables]
        header("Seconds for places", *(f"{size:,}" for size in sizes))
        figure, axes = pyplot.subplots(figsize=(7.2, 4.4), layout="tight")
        for tool, seconds in lines.items():
            row(tool, *(f"{figure:.1f}" for figure in seconds))
            axes.loglog(sizes, seconds, marker="o", label=tool if tool == PEER else f"textjoin on {tool}")
        axes.set(xlabel="rows", ylabel="seconds", title="Place names, 3-grams, φ = 0.8")
        axes.legend()
        pyplot.rcParams["svg.fonttype"] = "none"
        figure.savefig(ROOT / "docs/images/time-against-rows.svg", metadata={"Date": None, "Creator": None})

    def compare(self, title: str, table: str, *flags: str) -> None:
        sizes = ["--method", "sampled", "--sample", "32,128,512", "--budget", "1h"]
        self.textjoin("compare", "Postgres", [table], *sizes, *flags)
        header(title, "Seconds", "Recall")
        with self.output.open(newline="") as file:
            for line in csv.DictReader(file):
                row(f"{line['method']} {line['sample']}", f"{float(line['seconds']):.1f}", line["recall"][:5])

    def samples(self) -> None:
        self.compare("Places on Postgres", "places", "--plot", str(ROOT / "docs/images/recall-against-time.svg"))

    def low_phi(self) -> None:
        self.compare("Companies on Postgres, φ = 0.5", "companies", "--phi", "0.5")

    def shapes(self) -> None:
        header("Job", "Postgres", "SQLite", PEER, "Pairs", "Its pairs")
        for name, tables, phi, words in [
            ("Companies, words", ["companies"], 0.8, True),
            ("Companies, φ = 0.9", ["companies"], 0.9, False),
            ("16,662 monitor titles", ["titles"], 0.8, False),
            ("50,000 invented fund names of 300 words", ["funds"], 0.8, False),
        ]:
            tools = ["Postgres", "SQLite"] + ([] if words else [PEER])
            results = self.in_turns(tools, tables, self.long_rounds, phi, words)
            seconds = [f"{run.seconds:.1f}" for run, _ in results] + [""]
            row(name, *seconds[:3], f"{results[0][1]:,}", "" if words else f"{results[2][1]:,}")

    def parts(self) -> None:
        header("Measure", "Figure")

        def on_postgres(command: str, table: str, *flags: str) -> float:
            return median([self.textjoin(command, "Postgres", [table], *flags) for _ in range(self.rounds)]).seconds

        baseline = self.textjoin("join", "Postgres", ["companies_10000"], "--method", "baseline").seconds
        exact = on_postgres("join", "companies_10000")
        row("`baseline` over `exact`, 10,000 companies on Postgres", f"{baseline:.1f} s / {exact:.2f} s")
        run = on_postgres("run", "companies", "--scorer", "msm", "--phi", "0.8")
        join = on_postgres("join", "companies")
        row("`run --scorer msm --phi 0.8` over `join`, companies on Postgres", f"{run:.1f} s / {join:.1f} s")
        rates = [self.msm_rate() for _ in range(self.rounds)]
        row("TV pairs that MSM scores in a second on one core", f"{statistics.median(rates):,.0f}")

    def incremental(self) -> None:
        lookups = "Text, ms", "Slowest", "Record, ms", "99th percentile"
        header("Database", "Full, s", "Incremental, s", "Share", "Its peak MB", *lookups)
        for database in DATABASES:
            if database != "a file":
                row(*stored.speed(TEXTJOIN, self.tables, database))

    def review(self) -> None:
        header("Request", "Median ms", "Slowest ms")
        for request, times in reviewer.milliseconds(
            TEXTJOIN, self.tables.file("places"), self.tables.names["places"]
        ).items():
            row(request, f"{statistics.median(times):,.0f}", f"{max(times):,.0f}")

    def drift(self) -> None:
        header("Stored", "Changed", "All pairs", "Pairs with a new or edited row")
        for cells in stored.drift(TEXTJOIN, self.tables):
            row(*cells)

    def msm_rate(self) -> float:
        job = ["--on", "title", "--attributes", "specs", "--scorer", "msm", "--tokens", "words", "--phi", "0.02"]
        tvs = measure(["env", "RAYON_NUM_THREADS=1", TEXTJOIN, "run", str(self.data / "tvs/offers.jsonl"), *job])
        pairs = int(re.findall(r"^pairs +([\d,]+)", tvs.messages, re.MULTILINE)[0].replace(",", ""))
        return pairs / float(re.findall(r", score ([\d.]+)", tvs.messages)[0])


def main() -> None:
    parts = ["ratios", "companies", "places", "costs", "growth", "samples", "low_phi", "shapes", "parts"]
    parts += ["incremental", "drift", "review"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that has names/, monitors/ and tvs/")
    parser.add_argument("--rounds", type=int, default=3, help="for the companies")
    parser.add_argument("--long-rounds", type=int, default=1, help="for the places and the other jobs")
    parser.add_argument("--only", default=",".join(parts), help="default: %(default)s")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(arguments.data, Path(folder), arguments.rounds, arguments.long_rounds)
        for part in arguments.only.split(","):
            run: Callable[[], None] = getattr(benchmark, part)
            run()


if __name__ == "__main__":
    main()
