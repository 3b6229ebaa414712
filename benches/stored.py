"""The figures of docs/stored-results.md: an incremental run against a full one, its drift, and lookups."""

import csv
import itertools
import json
import random
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator

from tables import Tables
from timing import Measured, measure

LOOKUPS = 100
RECORDS = 1_000


class Vendors:
    """A table whose result is stored and which then changes, by equal numbers of new, edited and deleted rows."""

    def __init__(self, textjoin: str, tables: Tables, database: str, names: list[str], size: int) -> None:
        self.textjoin, self.tables, self.database = textjoin, tables, database
        self.rng = random.Random(0)
        shuffled = self.rng.sample(names, len(names))
        self.names, self.spare = dict(enumerate(shuffled[:size], 1)), shuffled[size:]
        self.size = self.last_id = size
        self.touched: set[int] = set()
        self.drop()
        tables.names["vendors"] = shuffled[:size]
        tables.load(database, "vendors")

    def drop(self) -> None:
        tables = ["vendors", "kept", "kept_pairs", "kept_retired"]
        tables += [f"textjoin_{name}" for name in ("migrations", "jobs", "rows", "index")]
        self.tables.execute(self.database, "".join(f"DROP TABLE IF EXISTS {table};" for table in tables))

    def command(self, *words: str) -> list[str]:
        return [self.textjoin, *words, "--url", self.tables.url(self.database)]

    def store(self, *flags: str) -> Measured:
        return measure(self.command("run", "vendors", "--into", "kept", *flags))

    def misspell(self, name: str) -> str:
        place = self.rng.randrange(len(name) + 1)
        return name[:place] + self.rng.choice("aeinorst") + name[place + 1 :]

    def change(self, share: float) -> None:
        third = round(share * self.size / 3)
        removed = self.rng.sample(sorted(self.names), 2 * third)
        rows = {number: self.misspell(self.names[number]) for number in removed[:third]}
        rows |= {self.last_id + 1 + place: self.spare.pop() for place in range(third)}
        self.last_id += third
        for number in removed:
            del self.names[number]
        self.names |= rows
        self.touched |= rows.keys()
        values = ",".join("({}, '{}')".format(number, name.replace("'", "''")) for number, name in rows.items())
        delete = f"DELETE FROM vendors WHERE id IN ({','.join(map(str, removed))})"
        self.tables.execute(self.database, f"{delete}; INSERT INTO vendors VALUES {values};")

    def clustered_pairs(self, *flags: str) -> set[tuple[int, int]]:
        output = self.tables.folder / "clusters.csv"
        measure(self.command("run", "vendors", "--output", str(output), *flags))
        clusters = defaultdict(list)
        with output.open(newline="") as file:
            for row in csv.DictReader(file):
                clusters[row["cluster_id"]].append(int(row["id"]))
        return {pair for ids in clusters.values() for pair in itertools.combinations(sorted(ids), 2)}

    def drift(self) -> list[str]:
        """Pairwise F1 against a full run: of all pairs, and of those with a new or edited row."""
        both = [self.clustered_pairs("--into", "kept", "--incremental"), self.clustered_pairs()]
        touched = [{pair for pair in pairs if not self.touched.isdisjoint(pair)} for pairs in both]
        return [f"{2 * len(kept & full) / (len(kept) + len(full)):.3f}" for kept, full in (both, touched)]

    def lookup_milliseconds(self) -> list[float]:
        """Times whole processes, each of which looks up one misspelt name."""
        times = []
        for name in self.rng.sample(list(self.names.values()), LOOKUPS):
            start = time.perf_counter()
            subprocess.run(
                [*self.command("lookup", "kept"), "--", self.misspell(name)], capture_output=True, check=True
            )
            times.append(1000 * (time.perf_counter() - start))
        return sorted(times)

    def record_milliseconds(self) -> list[float]:
        """Times each line of one `lookup --input -` from writing it to reading its answer, once it is warm."""
        times, pipe = [], subprocess.PIPE
        with subprocess.Popen(self.command("lookup", "kept", "--input", "-"), stdin=pipe, stdout=pipe) as process:
            assert process.stdin and process.stdout
            for name in self.rng.sample(list(self.names.values()), LOOKUPS + RECORDS):
                line, start = json.dumps({"name": self.misspell(name)}).encode(), time.perf_counter()
                process.stdin.write(line + b"\n")
                process.stdin.flush()
                answer = process.stdout.readline()
                times.append(1000 * (time.perf_counter() - start))
                if "matches" not in json.loads(answer):
                    raise SystemExit(f"{line!r} was answered with {answer!r}")
        return sorted(times[LOOKUPS:])


def speed(textjoin: str, tables: Tables, database: str) -> list[str]:
    vendors = Vendors(textjoin, tables, database, tables.names["places"], 1_000_000)
    full = vendors.store()
    vendors.change(0.001)
    nightly = vendors.store("--incremental")
    times, records = vendors.lookup_milliseconds(), vendors.record_milliseconds()
    vendors.drop()
    lookups = [f"{figure:.0f}" for figure in (statistics.median(times), times[-1])]
    lookups += [f"{figure:.1f}" for figure in (statistics.median(records), records[RECORDS * 99 // 100])]
    seconds = [f"{full.seconds:.0f}", f"{nightly.seconds:.1f}", f"{nightly.seconds / full.seconds:.0%}"]
    return [database, *seconds, f"{nightly.megabytes:.0f}", *lookups]


def drift(textjoin: str, tables: Tables) -> Iterator[list[str]]:
    for table, size in (("companies", 80_000), ("places_120282", 100_000)):
        vendors = Vendors(textjoin, tables, "SQLite", tables.names[table], size)
        vendors.store()
        for before, share in itertools.pairwise([0, 0.009, 0.05, 0.1, 0.2]):
            vendors.change(share - before)
            yield [f"{size:,} {table.split('_')[0]}", f"{share:.0%}", *vendors.drift()]
        vendors.drop()
