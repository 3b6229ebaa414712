"""The words that the tables are made of, and the slips with which people retype them."""

import csv
import difflib
import gzip
import itertools
import random
import re
import string
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

# A row's cells by their columns, and the rows of one thing. The first row of a thing is its clean one.
Row = dict[str, str]
Thing = list[Row]

NICKNAME_FILE = Path(__file__).resolve().parents[2] / "src/score/plus/text/nicknames.txt"
LEGAL_FORM = re.compile(
    r",?\s*\b(inc|llc|l\.l\.c|lp|l\.? ?p|ltd|limited|corp|corporation|co|company|plc)\b\.?", re.IGNORECASE
)
STREET_KINDS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Close": "Cl", "Drive": "Dr", "Walk": "Wk"}
COMPASS = {"North": "N", "South": "S", "East": "E", "West": "W"}


def are_respelled(a: str, b: str) -> bool:
    """Whether each word that one name has alone is nearly one that the other has."""
    own, other = ({*re.findall(r"\w+", LEGAL_FORM.sub("", name).lower())} for name in (a, b))
    own, other = own - other, other - own
    return len(own) == len(other) and all(
        len(word) > 3 and difflib.get_close_matches(word, other, cutoff=0.7) for word in own
    )


class Stock:
    """Real names of companies and places, so that the words are as common and as alike as real ones."""

    def __init__(self, data: Path) -> None:
        with (data / "names/companies.csv").open(newline="", encoding="utf-8") as file:
            names = [row["name"].title() for row in csv.DictReader(file) if "/" not in row["name"]]
        distinct = {"".join(sorted(re.findall(r"\w", LEGAL_FORM.sub("", name).lower()))): name for name in names}
        ordered = sorted(name for key, name in distinct.items() if len(key) > 4)
        # The register has duplicates of its own, which must not be taught as different things.
        self.companies = [name for before, name in itertools.pairwise(ordered) if not are_respelled(before, name)]
        counts = Counter(word for name in names for word in LEGAL_FORM.sub("", name).split() if word.isalpha())
        self.words = [word for word, _ in counts.most_common(9_000) if len(word) > 3][30:]
        with gzip.open(data / "names/places.csv.gz", "rt", encoding="utf-8", newline="") as file:
            places = {row["name"] for row in itertools.islice(csv.DictReader(file), 0, None, 10)}
        self.places = sorted(name for name in places if re.fullmatch(r"[A-Z][a-z]{3,11}( [A-Z][a-z]+){0,2}", name))
        self.surnames = [name for name in self.places if " " not in name and len(name) < 11]
        lines = (line.title().split() for line in NICKNAME_FILE.read_text().splitlines() if not line.startswith("#"))
        self.nicknames = {name: others for name, *others in lines if others and len(name) > 3}


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def skewed(self, values: Sequence[str], power: float = 3) -> str:
        """The first values are the commonest."""
        return values[int(len(values) * self.random() ** power)]

    def digits(self, pattern: str) -> str:
        """Fills each # with a digit and each @ with a capital."""
        return re.sub(
            "[#@]", lambda found: self.choice(string.digits if found[0] == "#" else string.ascii_uppercase), pattern
        )

    def mistyped(self, word: str) -> str:
        if len(word) < 4:
            return word
        at, letter = self.randrange(1, len(word) - 1), self.digits("#" if word[-1].isdigit() else "@").lower()
        middles = [word[at + 1], letter + word[at + 1], word[at + 1] + word[at], letter + word[at : at + 2]]
        return word[:at] + self.choice(middles) + word[at + 2 :]

    def shortened(self, word: str) -> str:
        consonants = word[0] + re.sub("[aeiou]", "", word[1:])
        return self.choice([word[: self.randint(3, 4)] + ".", consonants[:2] + consonants[2:][-1:], consonants[:4]])

    def retyped(self, text: str, may_lose: bool = False) -> str:
        """Adds one slip: a typo, an abbreviation, a lost space or word, or another order of the words."""
        words = text.split()
        long = [place for place, word in enumerate(words) if word.isalpha() and len(word) > 4]
        if not long:
            return text
        at, slip = self.choice(long), self.choices(["typo", "short", "space", "lose", "order"], [8, 3, 2, 2, 1])[0]
        if slip == "short" and at > 0 and len(words[at]) > 6:
            words[at] = self.shortened(words[at])
        elif slip == "space" and at > 0 and words[at - 1].isalpha():
            words[at - 1 : at + 1] = [words[at - 1] + words[at]]
        elif slip == "lose" and may_lose and len(words) > 2 and long[-1] == len(words) - 1:
            words.pop()
        elif slip == "order" and len(words) > 1:
            words.append(words.pop(0))
        else:
            words[at] = self.mistyped(words[at])
        return " ".join(words)

    def street(self, streets: Sequence[str]) -> str:
        compass = f"{self.choice(list(COMPASS))} " if self.chance(0.1) else ""
        return f"{self.randint(1, self.choice([30, 200, 2_000]))} {compass}{self.skewed(streets, 2)} {self.choice(list(STREET_KINDS))}"

    def restyled_street(self, street: str) -> str:
        words = [(STREET_KINDS | COMPASS).get(word, word) if self.chance(0.5) else word for word in street.split()]
        return " ".join(self.mistyped(word) if word.isalpha() and self.chance(0.05) else word for word in words)
