"""Writes the tables that teach `--meaning`, and those of country names that test it: meaning_sets.py DATA_FOLDER OUT

The translations are those of the Unicode CLDR, as Babel distributes them.
"""

import random
import sys
from pathlib import Path

from babel import Locale
from labelled import Job, Row, read_rows, write_rows

# Embedding takes long, so these stand for the public sets.
PUBLIC = """occupations-german diseases foods ror-aliases abt-buy amazon-google dblp-acm affiliations patent-applicants
wdc-computers beer korean-names rldata""".split()  # noqa: SIM905
TAUGHT_LANGUAGES = "it pt nl pl tr ja ar uk ko el hi sv".split()  # noqa: SIM905
TESTED_LANGUAGES = ["de", "fr", "es", "ru", "zh"]
LOOKUP = "left.csv right.csv --on name --unique right"


def write_lookup(folder: Path, left: list[Row], right: list[Row], truth: list[Row]) -> None:
    folder.mkdir(parents=True)
    for name, rows in (("left", left), ("right", right), ("truth", truth)):
        write_rows(folder / f"{name}.csv", rows)


def translate(folder: Path, queries: dict[str, str], listed: dict[str, str]) -> None:
    left: list[Row] = [{"id": key, "name": name} for key, name in queries.items()]
    right: list[Row] = [{"id": key, "name": name} for key, name in listed.items()]
    write_lookup(folder, left, right, [{"left_id": key, "right_id": key} for key in queries if key in listed])


def countries(language: str) -> dict[str, str]:
    """The codes that are left out are of unions, of parts of countries, or for private use."""
    others = {"AC", "CP", "CQ", "DG", "EA", "EU", "EZ", "IC", "QO", "TA", "UN", "XA", "XB", "XK", "ZZ"}
    return {code: name for code, name in Locale(language).territories.items() if code.isalpha() and code not in others}


def things(language: str) -> list[dict[str, str]]:
    """Lists of common words: languages, currencies, units, and months and days."""
    locale = Locale(language)
    units = {key: names["long"] for key, names in locale.unit_display_names.items() if "long" in names}
    calendar = [*locale.months["stand-alone"]["wide"].values(), *locale.days["stand-alone"]["wide"].values()]
    languages = {code: name for code, name in locale.languages.items() if len(code) == 2}
    return [languages, dict(locale.currencies), units, {str(place): name for place, name in enumerate(calendar)}]


def write_translations(out: Path, rng: random.Random) -> list[str]:
    lines = []
    for language in TAUGHT_LANGUAGES:
        for kind, (own, english) in enumerate(zip(things(language), things("en"), strict=True)):
            keys = sorted(own.keys() & english.keys())
            keys = rng.sample(keys, min(len(keys), rng.choice([12, 40, 120, 120])))
            listed = keys[: round(len(keys) * rng.choice([0.7, 0.9, 1]))]
            name = f"teaching-{language}-{kind}"
            translate(out / name, {key: own[key] for key in keys}, {key: english[key] for key in listed})
            job = LOOKUP.replace("--unique right", rng.choice(["--unique right"] * 3 + ["--one-to-one", "--seed 0"]))
            lines.append(f"{name}\tgenerated\t2\t{job}")
    return lines


def write_samples(out: Path, job: Job, rng: random.Random) -> None:
    """Small tables from the rows of a lookup. The list lacks the match of every fifth query."""
    left, right = ({row["id"]: row for row in read_rows(job.folder / file)} for file in job.files)
    truth = read_rows(job.truth)
    for place, size in enumerate([5, 10, 10, 20, 20, 50, 100, 300]):
        drawn = rng.sample(truth, size)
        queries, listed = {pair["left_id"] for pair in drawn}, {pair["right_id"] for pair in drawn[size // 5 :]}
        pairs = [pair for pair in truth if pair["left_id"] in queries and pair["right_id"] in listed]
        rows = ([row for key, row in own.items() if key in kept] for own, kept in ((left, queries), (right, listed)))
        write_lookup(out / str(place), next(rows), next(rows), pairs)


def main() -> None:
    data, out = map(Path, sys.argv[1:])
    rng = random.Random(0)
    lines = write_translations(out, rng)
    for line in Path(__file__).with_name("quality.tsv").read_text().splitlines():
        if line.split("\t")[0] in PUBLIC:
            lines.append(line)
            name, family, _, arguments = line.split("\t")
            if "--unique right" in arguments:
                write_samples(out / f"small-{name}", Job.parse(data / name, arguments), rng)
                lines.append(f"small-{name}\t{family}\t1\t{arguments.replace('.gz', '')}")
    (out / "sets.tsv").write_text("".join(f"{line}\n" for line in lines))
    for language in TESTED_LANGUAGES:
        translate(out / "countries" / language, countries(language), countries("en"))


main()
