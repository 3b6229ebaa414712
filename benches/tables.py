"""The benchmark's tables, as CSV files of (id, name) and in each database."""

import csv
import gzip
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlparse

SERVERS = {"Postgres": "postgres", "MySQL": "mysql", "MariaDB": "mariadb"}


def fund_names(count: int, rng: random.Random) -> list[str]:
    """Names made of 300 invented words, of which a few are common, and a share class."""
    words = ["".join(rng.choice("bcdfglmnprstv") + rng.choice("aeiou") for _ in range(3)) for _ in range(300)]
    often = [1 / rank for rank in range(10, 310)]
    return [" ".join([*rng.choices(words, often, k=4), "fund class", rng.choice("abcirz")]) for _ in range(count)]


def names_by_table(data: Path) -> dict[str, list[str]]:
    rng = random.Random(0)
    with (data / "names/companies.csv").open(newline="") as file:
        companies = [row["name"] for row in csv.DictReader(file)]
    with gzip.open(data / "names/places.csv.gz", "rt", newline="") as file:
        places = [row["name"] for row in csv.DictReader(file)]
    with gzip.open(data / "monitors/offers.jsonl.gz", "rt") as file:
        titles = [json.loads(line)["title"] for line in file]
    tables = {"companies": companies, "places": places, "titles": titles, "funds": fund_names(50_000, rng)}
    tables["companies_10000"] = rng.sample(companies, 10_000)
    tables |= {f"places_{size}": rng.sample(places, size) for size in (1_000, 12_028, 120_282)}
    tables |= {f"part_{number}": tables["companies_10000"][number::200] for number in range(200)}
    long = [" ".join(rng.choices(companies, k=150))[:2_000] for _ in range(2_000)]
    return tables | {"long_2000": long, "long_500": long[:500], "longest": [" ".join(long)[:49_000], "Tarn Foods"]}


class Tables:
    def __init__(self, data: Path, folder: Path) -> None:
        self.folder = folder
        self.names = names_by_table(data)
        self.loaded: set[tuple[str, str]] = set()
        for table, names in self.names.items():
            with self.file(table).open("w", newline="") as file:
                csv.writer(file).writerows([("id", "name"), *enumerate(names, 1)])

    def file(self, table: str) -> Path:
        return self.folder / f"{table}.csv"

    def url(self, database: str) -> str:
        if database == "SQLite":
            return f"sqlite://{self.folder}/names.db"
        return os.environ[f"TEXTJOIN_TEST_{database.upper()}_URL"]

    def server_folder(self, database: str) -> Path | None:
        servers = Path(os.environ.get("TEXTJOIN_SERVERS_DIR", Path(tempfile.gettempdir(), "textjoin-servers")))
        return servers / SERVERS[database] if database in SERVERS else None

    def execute(self, database: str, sql: str) -> str:
        url = urlparse(self.url(database))
        if database == "SQLite":
            client = ["sqlite3", "-bail", url.path]
        elif database == "Postgres":
            client = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url.geturl()]
        else:
            login = [f"-h{url.hostname}", f"-P{url.port}", f"-u{url.username}", f"-p{url.password}", url.path[1:]]
            client = [SERVERS[database], "--no-defaults", "--default-character-set=utf8mb4", *login]
            sql = f"SET sql_mode = 'NO_BACKSLASH_ESCAPES'; ALTER DATABASE CHARACTER SET utf8mb4; {sql}"
        return subprocess.run(client, input=sql, text=True, capture_output=True, check=True).stdout

    def source(self, database: str, tables: list[str]) -> list[str]:
        """textjoin's arguments for these tables, which are loaded on first use."""
        if database == "a file":
            return [str(self.file(table)) for table in tables]
        for table in tables:
            if (database, table) not in self.loaded:
                self.load(database, table)
        return [*tables, "--url", self.url(database)]

    def load(self, database: str, table: str) -> None:
        quoted = (name.replace("'", "''") for name in self.names[table])
        rows = [f"({number}, '{name}')" for number, name in enumerate(quoted, 1)]
        sql = [f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, name TEXT)"]
        sql += [f"INSERT INTO {table} VALUES {','.join(rows[at : at + 10_000])}" for at in range(0, len(rows), 10_000)]
        self.execute(database, ";\n".join(sql) + ";")
        self.loaded.add((database, table))
