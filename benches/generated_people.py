"""Writes labelled people, like the export of a CRM, as rows.csv and truth.csv: ROWS OUT_FOLDER.

Names, streets and postcodes come from a stock of fixed size, so namesakes multiply as the rows grow.
People live in households, a few have a twin, and about 12% are entered again with the changes of
`entered_again`. The same ROWS always gives the same files.
"""

import csv
import itertools
import random
import string
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

HEADER = ["id", "first", "last", "email", "phone", "birth_date", "street", "city", "postcode"]
NICKNAMES = {
    "James": ["Jim", "Jimmy"],
    "Elizabeth": ["Liz", "Beth", "Betty"],
    "Robert": ["Bob", "Rob"],
    "Jennifer": ["Jen", "Jenny"],
    "William": ["Bill", "Will"],
    "Margaret": ["Maggie", "Peggy"],
    "Michael": ["Mike"],
    "Patricia": ["Pat", "Trish"],
    "David": ["Dave"],
    "Susan": ["Sue"],
    "Richard": ["Rick", "Dick"],
    "Katherine": ["Kate", "Kathy"],
    "Joseph": ["Joe"],
    "Jessica": ["Jess"],
    "Thomas": ["Tom"],
    "Deborah": ["Deb", "Debbie"],
    "Charles": ["Charlie", "Chuck"],
    "Rebecca": ["Becky"],
    "Christopher": ["Chris"],
    "Barbara": ["Barb"],
    "Daniel": ["Dan", "Danny"],
    "Victoria": ["Vicky"],
    "Matthew": ["Matt"],
    "Samantha": ["Sam"],
    "Anthony": ["Tony"],
    "Christine": ["Chris", "Tina"],
    "Andrew": ["Andy", "Drew"],
    "Amanda": ["Mandy"],
    "Edward": ["Ed", "Ted"],
    "Cynthia": ["Cindy"],
    "Samuel": ["Sam"],
    "Abigail": ["Abby"],
    "Alexander": ["Alex", "Sasha"],
    "Dorothy": ["Dot"],
    "Francisco": ["Paco"],
    "Nicholas": ["Nick"],
}
STREET_KINDS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr"}
MONTHS = ["January", "February", "March", "April", "May", "June"]
MONTHS += ["July", "August", "September", "October", "November", "December"]
SHARE_ENTERED_AGAIN = 0.12


@dataclass(frozen=True)
class Address:
    number: int
    street: str
    kind: str
    city: str
    postcode: str


@dataclass(frozen=True)
class Person:
    first: str
    last: str
    email: str
    phone: str
    born: date
    address: Address


class Zipf:
    """Draws values with a chance proportional to 1 / (rank + offset). A larger offset flattens the head."""

    def __init__(self, values: Sequence[str], offset: int, rng: random.Random) -> None:
        self.values, self.rng = values, rng
        self.totals = list(itertools.accumulate(1 / (rank + offset) for rank in range(len(values))))

    def draw(self) -> str:
        return self.rng.choices(self.values, cum_weights=self.totals)[0]


class Population:
    def __init__(self) -> None:
        self.rng = rng = random.Random(0)
        self.first_names = Zipf([*NICKNAMES, *self.invented_words(2_000)], 8, rng)
        self.surnames = Zipf(self.invented_words(30_000), 12, rng)
        self.streets = Zipf(self.invented_words(4_000), 30, rng)
        self.domains = Zipf([f"{word.lower()}.example" for word in self.invented_words(60)], 1, rng)
        cities = Zipf(self.invented_words(300), 2, rng)
        # Postcodes of one city are consecutive, so they share their first digits.
        cities_in_order = sorted(cities.draw() for _ in range(2_000))
        self.city_of = {
            str(10_000 + 40 * place + rng.randrange(40)): city for place, city in enumerate(cities_in_order)
        }
        self.postcodes = Zipf(rng.sample(list(self.city_of), len(self.city_of)), 200, rng)
        self.emails: set[str] = set()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def invented_words(self, count: int) -> list[str]:
        onsets = [*"bcdfghjklmnprstvwz", "br", "ch", "gr", "sh", "st", "th"]
        parts = [onsets, [*"aaeeiioou", "ai", "ou"], ["", "", "", "", *"lnrsm", "ck", "nd", "tt"]]
        words: dict[str, None] = {}
        while len(words) < count:
            word = "".join(self.rng.choice(part) for part in parts * self.rng.choice([2, 2, 2, 3]))
            words[word.title()] = None
        return list(words)

    def address(self) -> Address:
        number, kind = self.rng.randint(1, self.rng.choice([40, 200, 2_000])), self.rng.choice(list(STREET_KINDS))
        postcode = self.postcodes.draw()
        return Address(number, self.streets.draw(), kind, self.city_of[postcode], postcode)

    def phone(self) -> str:
        return f"{self.rng.choice([206, 303, 312, 415, 503, 617, 702, 919])}{self.rng.randrange(2_000_000, 10**7)}"

    def email(self, first: str, last: str) -> str:
        """An address that nobody else has. As at a real provider, a name that is taken gets a number."""
        user = self.rng.choice([f"{first}.{last}", f"{first}{last}", f"{first[0]}{last}", f"{last}_{first[0]}", first])
        domain, number = self.domains.draw(), self.rng.choice(["", "", str(self.rng.randrange(100))])
        while (email := f"{user.lower()}{number}@{domain}") in self.emails:
            number = str(self.rng.randrange(10_000))
        self.emails.add(email)
        return email

    def household(self) -> Iterator[Person]:
        """One or two adults of about one age, and their grown children."""
        surname, address = self.surnames.draw(), self.address()
        shared_phone = self.phone() if self.chance(0.3) else None
        eldest = date(1935, 1, 1) + timedelta(self.rng.randrange(68 * 365))
        size = self.rng.choices([1, 2, 3, 4], [62, 25, 9, 4])[0] if eldest.year < 1980 else self.rng.choice([1, 1, 2])
        years_younger = [(0, 1), (0, 6), (21, 36), (21, 36)][:size]
        births = [eldest + timedelta(self.rng.randrange(365 * least, 365 * most)) for least, most in years_younger]
        if self.chance(0.01):
            births.append(births[-1])
        first_names: set[str] = set()
        for born in births:
            while (first := self.first_names.draw()) in first_names:
                pass
            first_names.add(first)
            last = surname if self.chance(0.9) else self.surnames.draw()
            yield Person(first, last, self.email(first, last), shared_phone or self.phone(), born, address)

    def mistyped(self, text: str, share: float, alphabet: str = string.ascii_lowercase) -> str:
        """In this share of calls, drops, replaces, moves or adds one character."""
        if len(text) < 4 or not self.chance(share):
            return text
        at, other = self.rng.randrange(1, len(text) - 1), self.rng.choice(alphabet)
        this, following = text[at], text[at + 1]
        middle = self.rng.choice([following, other + following, following + this, other + this + following])
        return text[:at] + middle + text[at + 2 :]

    def entered_again(self, person: Person) -> Person:
        """Each change is drawn on its own, so a few records have so many that nothing could match them."""
        first, last, born, address = person.first, person.last, person.born, person.address
        if self.chance(0.07):
            last = self.rng.choice(["", "", f"{last}-"]) + self.surnames.draw()
        email = self.email(first, last) if self.chance(0.25) else self.mistyped(person.email, 0.04)
        phone = self.phone() if self.chance(0.2) else self.mistyped(person.phone, 0.04, string.digits)
        if first in NICKNAMES and self.chance(0.3):
            first = self.rng.choice(NICKNAMES[first])
        elif self.chance(0.07):
            first = first[0] + self.rng.choice(["", "."])
        first, last = self.mistyped(first, 0.12), self.mistyped(last, 0.12)
        if self.chance(0.04):
            first, last = last, first
        if born.day <= 12 and self.chance(0.06):
            born = date(born.year, born.day, born.month)
        elif self.chance(0.03):
            born += timedelta(self.rng.choice([-10, -1, 1, 10]))
        address = self.address() if self.chance(0.18) else replace(address, street=self.mistyped(address.street, 0.1))
        return Person(first, last, email, phone, born, address)

    def cells(self, person: Person, is_first_entry: bool) -> list[str]:
        """A later entry is more often spelled in another way than the usual one, and has more missing values."""
        unusual, missing = (0.05, 1.0) if is_first_entry else (0.4, 2.0)

        def spelled(usual: str, *others: str) -> str:
            return self.rng.choice(others) if self.chance(unusual) else usual

        def or_missing(value: str, share: float) -> str:
            return "" if self.chance(share * missing) else value

        digits, born, address = person.phone, person.born, person.address
        area, exchange, line = digits[:3], digits[3:6], digits[6:]
        phone = spelled(
            f"{area}-{exchange}-{line}", f"({area}) {exchange}-{line}", f"+1 {area} {exchange} {line}", digits
        )
        month = MONTHS[born.month - 1]
        birth_date = spelled(
            born.isoformat(),
            f"{born.month}/{born.day}/{born.year}",
            f"{born.day} {month} {born.year}",
            f"{month[:3]} {born.day}, {born.year}",
        )
        street = f"{address.number} {address.street} {spelled(address.kind, STREET_KINDS[address.kind])}"
        place = [or_missing(street, 0.02), address.city, or_missing(address.postcode, 0.03)]
        cells = [person.first, person.last, or_missing(person.email, 0.1), or_missing(phone, 0.12)]
        cells += [or_missing(birth_date, 0.1), *(["", "", ""] if self.chance(0.04 * missing) else place)]
        return [cell.upper() for cell in cells] if self.chance(0.03) else cells

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """An endless series of records, each with the number of its person."""
        people = (person for _ in itertools.count() for person in self.household())
        for entity, person in enumerate(people):
            yield entity, self.cells(person, is_first_entry=True)
            for _ in range(self.rng.choice([1, 1, 1, 1, 2, 3]) if self.chance(SHARE_ENTERED_AGAIN) else 0):
                yield entity, self.cells(self.entered_again(person), is_first_entry=False)


def write(rows: int, folder: Path) -> None:
    population = Population()
    records = list(itertools.islice(population.records(), rows))
    population.rng.shuffle(records)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *([number, *cells] for number, (_, cells) in enumerate(records))])
    with (folder / "truth.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "entity"), *enumerate(entity for entity, _ in records)])


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[1].isdecimal():
        sys.exit("usage: generated_people.py ROWS OUT_FOLDER")
    write(int(sys.argv[1]), Path(sys.argv[2]))
