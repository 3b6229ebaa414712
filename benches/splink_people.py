"""Splink 4 on DuckDB, with no labels, on a set of people: SET OUT_FOLDER IN [IN].

Writes THRESHOLD.csv for each threshold, in the form that `textjoin eval --result` reads, and prints
the seconds from reading the files to the clusters at 0.5.

The steps are those of Splink's tutorial: clean the columns, estimate the prior from strict rules and
u from random pairs, fit m by EM under several blocking rules, predict and cluster. Unlike textjoin,
Splink is given comparisons and rules that were written for each set.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import splink.comparison_level_library as levels
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

THRESHOLDS = [0.5, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999, 0.9999]


@dataclass(frozen=True)
class Setup:
    """`columns` is a SELECT list. A rule is a list of expressions on which two rows must agree."""

    columns: str
    comparisons: list[Any]
    blocking: list[list[str]]
    strict_rules: list[list[str]]
    strict_recall: float
    training: list[list[str]]


def exact(column: str) -> Any:
    return compare.ExactMatch(column).configure(term_frequency_adjustments=True)


def historical_people() -> Setup:
    """The rules are those of the example that Splink's documentation gives for this set, which also omits gender."""
    return Setup(
        columns="* EXCLUDE (full_name), first_name || ' ' || surname AS both_names",
        comparisons=[
            compare.ForenameSurnameComparison("first_name", "surname", forename_surname_concat_col_name="both_names"),
            # Many of the mistyped dates are no dates, which DateOfBirthComparison would read as missing.
            compare.DamerauLevenshteinAtThresholds("dob", [1, 2]).configure(term_frequency_adjustments=True),
            compare.DamerauLevenshteinAtThresholds("postcode", [1, 2]),
            exact("birth_place"),
            exact("occupation"),
        ],
        blocking=[
            ["substr(first_name, 1, 3)", "substr(surname, 1, 4)"],
            ["surname", "dob"],
            ["first_name", "dob"],
            ["postcode", "first_name"],
            ["postcode", "surname"],
            ["dob", "birth_place"],
            ["substr(postcode, 1, 3)", "dob"],
            ["substr(postcode, 1, 3)", "first_name"],
            ["substr(postcode, 1, 3)", "surname"],
            ["substr(first_name, 1, 2)", "substr(surname, 1, 2)", "substr(dob, 1, 4)"],
        ],
        strict_rules=[
            ["first_name", "surname", "dob"],
            ["substr(first_name, 1, 2)", "surname", "substr(postcode, 1, 2)"],
            ["dob", "postcode"],
        ],
        strict_recall=0.6,
        training=[["first_name", "surname"], ["dob"]],
    )


def rldata() -> Setup:
    return Setup(
        columns='id, fname_c1, fname_c2, lname_c1, lname_c2, "by" AS birth_year, bm, bd',
        comparisons=[
            *(
                compare.LevenshteinAtThresholds(name, [1, 2]).configure(term_frequency_adjustments=True)
                for name in ("fname_c1", "lname_c1")
            ),
            *map(compare.ExactMatch, ["fname_c2", "lname_c2", "birth_year", "bm", "bd"]),
        ],
        blocking=[["fname_c1", "lname_c1"], ["birth_year", "bm"], ["birth_year", "bd"], ["bm", "bd"]],
        strict_rules=[[name, "birth_year", "bm", "bd"] for name in ("fname_c1", "lname_c1")],
        strict_recall=0.6,
        training=[["birth_year", "bm", "bd"], ["fname_c1", "lname_c1"]],
    )


def union_army() -> Setup:
    birth_year = [
        levels.NullLevel("birth_year"),
        levels.ExactMatchLevel("birth_year"),
        *(levels.AbsoluteDifferenceLevel("birth_year", years) for years in (1, 2, 5, 10)),
        levels.ElseLevel(),
    ]
    return Setup(
        columns="""id, first_name, left(middle_name, 1) AS middle_initial, last_name, birth_place,
            try_cast(birth_year AS INTEGER) AS birth_year""",
        comparisons=[
            compare.NameComparison("first_name"),
            compare.ExactMatch("middle_initial"),
            compare.NameComparison("last_name"),
            compare.CustomComparison(birth_year, "birth_year"),
            exact("birth_place"),
        ],
        blocking=[
            ["last_name"],
            ["substr(first_name, 1, 1)", "substr(last_name, 1, 3)"],
            ["first_name", "birth_place", "substr(last_name, 1, 1)"],
            ["first_name", "birth_place", "birth_year"],
        ],
        strict_rules=[["first_name", "last_name", "birth_place", "birth_year"]],
        strict_recall=0.3,
        training=[["first_name", "last_name"], ["birth_place", "birth_year"]],
    )


def crm() -> Setup:
    """A household shares its phone and every part of its address, so they are the levels of one comparison."""
    contact = [
        levels.And(*map(levels.NullLevel, ["phone", "street", "postcode"])),
        levels.Or(levels.ExactMatchLevel("phone"), levels.ExactMatchLevel("street")),
        levels.Or(levels.DamerauLevenshteinLevel("phone", 1), levels.DamerauLevenshteinLevel("street", 1)),
        levels.ExactMatchLevel("postcode"),
        levels.ExactMatchLevel("city"),
        levels.ElseLevel(),
    ]
    return Setup(
        columns=r"""id, lower("first") AS first_name, lower("last") AS surname, lower(email) AS email,
            right(regexp_replace(phone, '\D', '', 'g'), 10) AS phone,
            strftime(try_strptime(birth_date, ['%Y-%m-%d', '%m/%d/%Y', '%d %B %Y', '%b %d, %Y']), '%Y-%m-%d') AS dob,
            regexp_replace(lower(street), ' \w+$', '') AS street, lower(city) AS city, postcode""",
        comparisons=[
            compare.NameComparison("first_name"),
            compare.NameComparison("surname"),
            compare.EmailComparison("email"),
            # EM sees no match in the widest levels of DateOfBirthComparison, and would leave them untrained.
            compare.DamerauLevenshteinAtThresholds("dob", 1),
            compare.CustomComparison(contact, "contact"),
        ],
        blocking=[["first_name", "surname"], ["email"], ["phone"], ["dob"], ["street"], ["surname", "postcode"]],
        strict_rules=[["email"], ["first_name", "surname", "dob"], ["first_name", "phone"]],
        strict_recall=0.8,
        # Blocking on a surname, a phone or an address would make EM learn households in place of people.
        training=[["email"], ["first_name", "dob"]],
    )


SETUPS = {"historical-people": historical_people, "rldata": rldata, "union-army": union_army, "crm": crm}


def fitted(setup: Setup, connection: Any, tables: list[str]) -> Any:
    settings = SettingsCreator(
        link_type="dedupe_only" if len(tables) == 1 else "link_only",
        unique_id_column_name="id",
        comparisons=setup.comparisons,
        blocking_rules_to_generate_predictions=[block_on(*rule) for rule in setup.blocking],
    )
    linker = Linker(tables, settings, DuckDBAPI(connection), input_table_aliases=tables)
    strict_rules = [block_on(*rule) for rule in setup.strict_rules]
    linker.training.estimate_probability_two_random_records_match(strict_rules, recall=setup.strict_recall)
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6, seed=1)
    for rule in setup.training:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*rule))
    return linker


def main() -> None:
    name, out, *files = sys.argv[1:]
    start, setup, connection = time.perf_counter(), SETUPS[name](), duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    tables = [f"source_{number}" for number in range(len(files))]
    for table, file in zip(tables, files, strict=True):
        connection.read_csv(file, all_varchar=True).select(setup.columns).create(table)
    linker = fitted(setup, connection, tables)
    pairs = linker.inference.predict(threshold_match_probability=min(THRESHOLDS))
    for threshold in THRESHOLDS:
        if len(tables) == 1:
            clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold)
        else:
            # This is Splink's form of --one-to-one.
            clusters = linker.clustering.cluster_using_single_best_links(pairs, tables, threshold)
        source = "source_dataset" if len(tables) > 1 else f"'{tables[0]}'"
        result = f"""SELECT dense_rank() OVER (ORDER BY cluster_id) AS cluster_id, {source} AS source, id, '' AS text
            FROM {clusters.physical_name} ORDER BY source, id"""
        connection.sql(result).write_csv(str(Path(out, f"{threshold}.csv")))
        if threshold == 0.5:
            print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
