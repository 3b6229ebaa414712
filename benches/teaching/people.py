"""People in households, with twins, fathers and sons of one name, namesakes, nicknames and moves."""

from collections.abc import Iterator
from datetime import date, timedelta

from .scripts import transliterated
from .stock import Dice, Row, Stock, Thing

ATTRIBUTES = {"born": 0.7, "email": 0.55, "phone": 0.55, "street": 0.65, "city": 0.4, "postcode": 0.35, "sex": 0.15}


class People:
    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice = stock, dice
        known = dice.sample(list(stock.nicknames), dice.choice([60, 300, 800]))
        self.given_names = known if dice.chance(0.8) else dice.sample(stock.surnames, 300)
        self.surnames = dice.sample(stock.surnames, dice.choice([40, 400, 3_000, 20_000]))
        self.streets, self.cities = dice.sample(stock.words, dice.choice([30, 600])), dice.sample(stock.places, 40)
        self.attributes = [name for name, share in ATTRIBUTES.items() if dice.chance(share)] or ["born"]
        if dice.chance(0.15):
            self.attributes = dice.choice([["year", "month", "day"], ["year", "city"]])
        self.is_split = dice.chance(0.65)
        self.on = ["first", "last"] if self.is_split else ["name"]
        self.households, self.namesakes = dice.choice([0.02, 0.1, 0.3]), dice.choice([0.01, 0.04, 0.1])
        self.slips, self.gaps = dice.choice([0.5, 1, 1, 2, 3]), dice.choice([0, 0.05, 0.15, 0.35])
        self.households *= self.slips <= 2

    def home(self) -> Row:
        dice = self.dice
        city = dice.skewed(self.cities)
        postcode = f"{10_000 + 97 * self.cities.index(city) + dice.randrange(20)}"
        return {"street": dice.street(self.streets), "city": city, "postcode": postcode, "phone": self.phone()}

    def phone(self) -> str:
        return self.dice.digits(f"0{self.dice.choice([20, 161, 113])} #### ####")

    def email(self, first: str, last: str) -> str:
        user = self.dice.choice([f"{first}.{last}", f"{first[0]}{last}", first]) + self.dice.digits(
            self.dice.choice(["##", "###"])
        )
        return f"{user}@{self.dice.skewed(self.streets)}.example".lower()

    def person(self, first: str, last: str, home: Row) -> Row:
        born = date(1935, 1, 1) + timedelta(self.dice.randrange(27_000))
        own = {
            "first": first,
            "last": last,
            "born": str(born),
            "email": self.email(first, last),
            "sex": "fm"[len(first) % 2],
        }
        return home | own | {"title": "", "suffix": ""}

    def household(self) -> Iterator[Row]:
        dice, home = self.dice, self.home()
        head = self.person(dice.skewed(self.given_names, 2), dice.skewed(self.surnames), home)
        relatives = []
        if dice.chance(self.households):
            for kind in dice.choices(["spouse", "twin", "son", "alike"], [4, 4, 2, 3], k=dice.choice([1, 1, 2])):
                first = dice.choice(
                    [name for name in dice.sample(self.given_names, 9) if name[:3] != head["first"][:3]]
                )
                other = self.person(first, head["last"], home)
                if kind == "twin":
                    other["born"] = head["born"]
                elif kind == "son" and not head["suffix"]:
                    head["suffix"], suffix = dice.choice([(" Sr.", " Jr."), (", Sr", ", Jr"), (" II", " III")])
                    other |= {"first": head["first"], "suffix": suffix, "sex": head["sex"]}
                elif kind == "alike" and not head["title"]:
                    head["title"] = "Mr "
                    other |= {"first": head["first"] + dice.choice(["a", "e", "ine"]), "title": "Mrs "}
                other["email"] = head["email"] if dice.chance(0.5) else other["email"]
                other["phone"] = self.phone() if dice.chance(0.35) else other["phone"]
                relatives.append(other)
        if dice.chance(self.namesakes):
            relatives.append(self.person(head["first"], head["last"], self.home()))
            if dice.chance(0.2):
                kept = dice.choice([5, 8])
                relatives[-1]["born"] = head["born"][:kept] + relatives[-1]["born"][kept:]
        yield from [head, *relatives]

    def entered_again(self, person: Row) -> Row:
        dice, row = self.dice, dict(person)

        def slips(probability: float) -> bool:
            return dice.chance(probability * self.slips)

        first, last = row["first"], row["last"]
        others = [
            dice.mistyped(first),
            dice.choice(self.stock.nicknames.get(first, [first[-4:].title()])),
            first[0] + ".",
        ]
        others += [
            f"{first} {dice.choice(self.given_names)[: dice.choice([1, 9])]}",
            first[len(first) // 2 - 1 :].title(),
        ]
        row["first"] = dice.choices(others, [5, 4, 2, 2, len(first) > 7])[0] if slips(0.3) else first
        row["last"] = dice.mistyped(last) if slips(0.15) else last
        if slips(0.1):
            row["last"] = dice.choice(
                [*[dice.skewed(self.surnames)] * 2, f"{last}-{dice.skewed(self.surnames)}", "[Not Provided]"]
            )
        elif slips(0.02):
            row["first"], row["last"] = row["last"], row["first"]
        elif slips(0.01):
            row["first"], row["last"] = (transliterated(dice, part, 0) for part in (first, last))
        if self.slips > 2 and dice.chance(0.12):
            row["first"] = dice.skewed(self.given_names)
        if slips(0.12):
            row |= self.home() | ({"phone": row["phone"]} if dice.chance(0.6) else {})
        row["street"] = dice.restyled_street(row["street"]) if slips(0.4) else row["street"]
        row["phone"] = self.phone() if slips(0.08) else dice.mistyped(row["phone"]) if slips(0.03) else row["phone"]
        row["email"] = self.email(first, last) if slips(0.15) else row["email"]
        year, month, day = row["born"].split("-")
        dates = [
            f"{year}-{day}-{month}" if day < "13" else "",
            f"{year[:3]}{dice.digits('#')}-{month}-{day}",
            f"{year}-01-01",
        ]
        row["born"] = dice.choice([*dates, f"{year}-{month}-{day[0]}1", "1900-01-01"]) if slips(0.07) else row["born"]
        row["title"] = dice.choice(["", "Dr "]) if not row["title"] and slips(0.05) else row["title"]
        return row

    def written(self, person: Row) -> Row:
        first, last = person["title"] + person["first"], person["last"] + person["suffix"]
        name = f"{last}, {first}" if self.dice.chance(0.05) else f"{first} {last}"
        person = person | dict(zip(["year", "month", "day"], person["born"].split("-") * 3, strict=False))
        kept = {column: "" if self.dice.chance(self.gaps) else person[column] for column in self.attributes}
        return ({"first": first, "last": last} if self.is_split else {"name": name}) | kept

    def family(self) -> Iterator[Thing]:
        for person in self.household():
            yield [self.written(person), *(self.written(self.entered_again(person)) for _ in range(11))]


class Registers(People):
    """Many people with few names and few columns, so that most who share a name are namesakes."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        super().__init__(stock, dice)
        self.given_names, self.surnames = (
            self.given_names[:150],
            dice.sample(stock.surnames, dice.choice([60, 150, 1_500])),
        )
        self.attributes = dice.choice(
            [["year", "month", "day"], ["year", "city"], ["born"], ["born", "postcode"], ["email"]]
        )
        self.households, self.slips, self.gaps = 0.01, dice.choice([1, 2]), dice.choice([0, 0.05])
