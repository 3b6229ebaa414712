"""Writes the generated tables, and their list sets.tsv: DATA_FOLDER OUT_FOLDER. They are the same in every run."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from .names import Accounts, Addresses, Companies, Institutions, Places, Statements, Transliterations
from .people import People, Registers
from .stock import Dice, Row, Stock, Thing
from .titles import Catalogues, Offers, Products, Works


class Kind(Protocol):
    on: list[str]
    attributes: list[str]

    def family(self) -> Iterator[Thing]:
        """Some different things that are easily taken for one, each with more rows than a table needs."""


# Each kind, with its number of tables and how often those are to be deduplicated, linked and looked up in.
KINDS: list[tuple[Callable[[Stock, Dice], Kind], int, list[int]]] = [
    (People, 150, [7, 1, 2]),
    (Companies, 70, [6, 1, 2]),
    (Products, 50, [6, 1, 2]),
    (Works, 60, [6, 1, 5]),
    (Offers, 36, [6, 2, 1]),
    (Institutions, 20, [3, 0, 1]),
    (Catalogues, 20, [6, 1, 1]),
    (Registers, 16, [2, 1, 0]),
    (Accounts, 14, [1, 0, 0]),
    (Addresses, 20, [6, 1, 2]),
    (Statements, 44, [0, 0, 1]),
    (Places, 30, [0, 0, 1]),
    (Transliterations, 16, [1, 0, 6]),
]
# What a table of a kind weighs in the training, if it is not 1.
EMPHASIS: dict[object, int] = {People: 2, Registers: 6, Statements: 6, Places: 2, Companies: 4, Works: 3}
SIZES = [3, 5, 8, 15, 40, 100, 250, 250, 500, 1_200]


def noise_columns(dice: Dice, stock: Stock) -> dict[str, Callable[[], str]]:
    """Columns that say nothing of identity."""

    def day() -> str:
        return f"{dice.randint(2012, 2025)}-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"

    every: dict[str, Callable[[], str]] = {
        "signup": day,
        "seen": lambda: day() + dice.digits(" 1#:2#:3#"),
        "order": lambda: dice.digits("1######"),
        "ref": lambda: dice.digits("@@-####"),
        "amount": lambda: f"{dice.lognormvariate(4, 1):.2f}",
        "tier": lambda: dice.choice(["one", "two", "other"]),
        "note": lambda: " ".join(dice.skewed(stock.words) for _ in range(dice.choice([1, 3, 12]))),
    }
    return {name: every[name] for name in dice.sample(list(every), dice.choice([0, 0, 0, 0, 1, 2, 4]))}


def garbled(text: str) -> str:
    """The text as it looks when a script without Latin letters is read in the wrong encoding."""
    return (
        "".join(chr(0x3B1 + ord(letter) % 24) if letter.isalpha() else letter for letter in text)
        .encode()
        .decode("latin-1")
    )


def write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def write_table(folder: Path, kind: Kind, shape: str, dice: Dice, stock: Stock) -> str:
    """Returns the table's job."""
    size, noise, things = dice.choice(SIZES), noise_columns(dice, stock), dict[tuple[str, ...], Thing]()
    # In a dense table most things have several rows, and some have very many.
    is_loose = isinstance(kind, Offers | Institutions | Accounts)
    is_dense = dice.chance(0.7 if is_loose else 0.1)
    size = dice.choice([30, 100, 250]) if is_loose or is_dense else size
    size, is_dense = (2_500, False) if isinstance(kind, Registers) else (size, is_dense)
    firsts: list[Thing] = []
    while len(things) < size:
        family = list(kind.family())
        firsts += family[:1]
        # Two things with equal rows could not be told apart.
        things |= {tuple(thing[0][column] for column in kind.on + kind.attributes): thing for thing in family}
    # Some lists lack most siblings of what they have, so that the nearest row of a query is often the wrong one.
    unlisted = set(map(id, things.values())) - set(map(id, firsts)) if Dice(folder.name).chance(0.4) else set()
    repeated = max(dice.choice([0.005, 0.03, 0.1, 0.1, 0.3, 0.6]), 1 / size)
    listed, garbled_share = dice.choice([0.4, 0.7, 0.85, 0.97]), dice.choice([0, 0, 0, 0, 0.1])
    sources: list[list[tuple[int, Row]]] = [[], []]
    for number, thing in enumerate(things.values()):
        if dice.chance(garbled_share):
            sources[number % 2 if shape != "dedupe" else 0].append(
                (number, {key: garbled(value) for key, value in thing[0].items()})
            )
        elif shape == "dedupe":
            copies = dice.choice([2, 2, 2, 3, 6]) if dice.chance(repeated) else 1
            copies = max(copies, 2 * (number == 0))
            sources[0] += [(number, row) for row in thing[: int(dice.paretovariate(0.8) * 1.5) if is_dense else copies]]
        else:
            queries = dice.choice([1, 1, 2, 4]) if shape == "lookup" else 1
            sources[0] += [
                (number, row) for row in thing[1 : 1 + queries] if number == 0 or dice.chance(0.2 + repeated)
            ]
            sources[1] += [(number, thing[0])] * (number == 0 or dice.chance(listed) and id(thing) not in unlisted)
    columns, files = kind.on + kind.attributes, ["left.csv", "right.csv"][: 1 + (shape != "dedupe")]
    for file, rows in zip(files, sources, strict=False):
        lines = (
            [place, *(row[it] for it in columns), *(value() for value in noise.values())]
            for place, (_, row) in enumerate(rows)
        )
        write(folder / file, ["id", *columns, *noise], lines)
    if shape == "dedupe":
        write(folder / "truth.csv", ["id", "entity"], ((place, number) for place, (number, _) in enumerate(sources[0])))
    else:
        places = {number: place for place, (number, _) in enumerate(sources[1])}
        pairs = ((place, places[number]) for place, (number, _) in enumerate(sources[0]) if number in places)
        write(folder / "truth.csv", ["left_id", "right_id"], pairs)
    rule = {"dedupe": "", "link": dice.choice(["", " --one-to-one"]), "lookup": " --unique right"}[shape]
    return f"{' '.join(files)} --on {','.join(kind.on)} --attributes '{','.join([*kind.attributes, *noise])}'{rule}"


def main() -> None:
    data, out = map(Path, sys.argv[1:])
    stock, lines = Stock(data), []
    for make, count, shapes in KINDS:
        for number in range(count):
            name = f"teaching-{make.__name__.lower()}-{number}"
            dice = Dice(name)
            job = write_table(
                out / name, make(stock, dice), dice.choices(["dedupe", "link", "lookup"], shapes)[0], dice, stock
            )
            lines.append(f"{name}\tgenerated\t{EMPHASIS.get(make, 1)}\t{job}\n")
    (out / "sets.tsv").write_text("".join(lines))


main()
