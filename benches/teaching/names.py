"""Companies, their branches, places and addresses, and the lines in which other systems name them."""

from collections.abc import Iterator

from .scripts import transliterated
from .stock import COMPASS, LEGAL_FORM, Dice, Row, Stock, Thing

FORMS = ["", "", "", " Inc", " Ltd.", ", LLC", " Corp", " GmbH", " Limited"]
TRADES = (
    "Foods Tools Marine Logistics Dental Printing Software Timber Freight Packaging Bakery Garage Steel Transit Cafe"
)
SERIES = [["II", "III", "IV", ""], ["2004-1", "2004-2", "2005-1"], list(COMPASS), ["Class A", "Class B", "Class C"]]
SERIES += [
    ["Series 1", "Series 2", "Series 14"],
    ["Fund 2 Series 3", "Fund 3 Series 2"],
    ["Class A Tranche B", "Class B Tranche A"],
]
SERIES += [["Northeastern", "Northwestern", "Southeastern"], ["1", "2", "7", ""]]


class Companies:
    """Names alone, or with the places of their branches."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes = dice.choice(
            [[], [], [], ["city"], ["street", "city"], ["street", "city", "phone"], *[["lat", "lon"]] * 2]
        )
        self.real_share, self.forms = dice.choice([0, 0.5, 1]), dice.choice([FORMS, FORMS, [""]])
        self.chains = dice.choice([0.05, 0.2]) if len(self.attributes) > 1 else 0
        self.trades = TRADES.split() + dice.sample(stock.words[:900], dice.choice([0, 60]))
        self.streets, self.cities = dice.sample(stock.words, 200), dice.sample(stock.places, dice.choice([8, 60]))

    def names(self) -> list[str]:
        """Some different things whose names are alike."""
        dice = self.dice
        if dice.chance(self.real_share):
            start = dice.randrange(len(self.stock.companies) - 4)
            return [LEGAL_FORM.sub("", name) for name in self.stock.companies[start : start + dice.randint(1, 4)]]
        owners = [dice.choice(self.stock.surnames) for _ in "12"]
        trade, other = (" ".join(dice.sample(self.trades, dice.choice([1, 1, 1, 2]))) for _ in "12")
        tail = " ".join(dice.sample(self.trades, 4)) + dice.digits(" Trust ###")
        series = dice.choice(SERIES)
        # More than a slip tells two names apart, though they start or end alike.
        cut = dice.randint(3, 4)
        alike = dice.choice([owners[0][:-cut] + owners[1][-cut:], owners[1][:cut] + owners[0][cut:]])
        is_apart = len(owners[0]) > 6 and len(set(alike.lower()) ^ set(owners[0].lower())) > 3
        kinds = [
            [f"{owner} {trade}" for owner in [owners[0], *[alike] * is_apart]],
            [f"{owners[0]} {trade}"],
            [owners[0]],
            [f"{owners[0]} {trade}", f"{owners[0]} {other}"],
            [f"{owners[0]} {trade} {end}".strip() for end in series if dice.chance(0.8)],
            [f"{owner} {tail}" for owner in owners],
            [f"{owner} {trade}" for owner in owners],
        ]
        return list(dict.fromkeys(dice.choices(kinds, [7, 9, 2, 6, 3, 3, 3])[0]))

    def place(self) -> Row:
        dice = self.dice
        degrees = {"lat": f"{55 + dice.random() / 3:.5f}", "lon": f"{-3 - dice.random() / 2:.5f}"}
        return {
            "street": dice.street(self.streets),
            "city": dice.skewed(self.cities),
            "phone": dice.digits("555-###-####"),
        } | degrees

    def again(self, name: str) -> str:
        name = self.dice.retyped(name, may_lose=self.dice.chance(0.5)) if self.dice.chance(0.65) else name
        if name.count(" ") == 1 and self.dice.chance(0.1):
            name = ", ".join(name.split()[::-1])
        return name + self.dice.choice(self.forms)

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        for name in self.names():
            for _ in range(dice.choice([2, 2, 2, 3, 8, 40]) if dice.chance(self.chains) else 1):
                place = self.place()
                rows = [place | {"name": name + dice.choice(self.forms)}]
                for _ in range(5):
                    near = {axis: f"{float(place[axis]) + dice.gauss(0, 2e-4):.5f}" for axis in ("lat", "lon")}
                    row = place | near | {"street": dice.restyled_street(place["street"])}
                    row["phone"] = self.place()["phone"] if dice.chance(0.15) else row["phone"]
                    rows.append(
                        {key: value if dice.chance(0.92) else "" for key, value in row.items()}
                        | {"name": self.again(name)}
                    )
                yield rows


class Statements(Companies):
    """The lines of a bank statement: a firm's name, often cut short, among the bank's own words and numbers."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        super().__init__(stock, dice)
        self.attributes, self.chains = [], 0
        starts = ["POS DEBIT ####", "SQ *", "CARD PURCHASE ####", "ACH PMT", "PAYPAL *", "DD", "WIRE OUT ###### BNF:"]
        self.starts = ["", *dice.sample(starts, dice.randint(1, 5))]
        self.plain_share = dice.choice([0, 0.3, 0.7])

    def again(self, name: str) -> str:
        dice = self.dice
        if dice.chance(self.plain_share):
            return super().again(name)
        name = dice.retyped(name) if dice.chance(0.25) else name.replace(" ", "") if dice.chance(0.08) else name
        ends = [
            dice.skewed(self.cities) + dice.choice(["", " CO", " TX"]),
            dice.choice(["####", "REF ########", "###-###"]),
        ]
        words = [
            dice.choice(self.starts),
            name[: dice.choice([18, 22, 60, 60])],
            *(end for end in ends if dice.chance(0.45)),
        ]
        return dice.digits(" ".join(words)).strip().upper()


class Places:
    """Short names, typed with a slip, a further word, as an abbreviation or as initials."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes: list[str] = []

    def again(self, name: str) -> str:
        dice, words = self.dice, name.split()
        forms = [
            dice.mistyped(name),
            f"{dice.choice(['City of', 'State of', 'Greater', 'Canton of', 'Province of'])} {name}",
            name + dice.choice([" District", " area", f" ({name[:2].upper()})", f", {dice.choice(self.stock.places)}"]),
            " ".join([*words[:-1], dice.shortened(words[-1])]),
            "".join(word[0] for word in words) if len(words) > 1 else dice.shortened(name),
            f"{name[0]}. {' '.join(words[1:])}" if len(words) > 1 else name.lower(),
        ]
        return dice.choices(forms, [6, 3, 3, 2, 5, 1])[0]

    def family(self) -> Iterator[Thing]:
        names = self.dice.sample(self.stock.places, self.dice.choice([1, 1, 8]))
        name = max(names, key=lambda name: name.count(" "))
        for own in [name, f"{self.dice.choice([*COMPASS, 'New'])} {name}"][: 1 + self.dice.chance(0.1)]:
            yield [{"name": own}, *({"name": self.again(own)} for _ in range(5))]


class Transliterations:
    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes: list[str] = []
        self.script, self.given_names = (
            dice.randrange(4),
            dice.sample(list(stock.nicknames), 400) + dice.sample(stock.surnames, 400),
        )

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        first, last = dice.skewed(self.given_names, 2), dice.skewed(self.stock.surnames[::7], 1.5)
        orders = [f"{first} {last}"] * 6 + [f"{last} {first}"]
        yield [
            {"name": orders[0]},
            *({"name": transliterated(dice, dice.choice(orders), self.script)} for _ in range(5)),
        ]


class Addresses:
    """Whole addresses in one column: neighbours, the flats of one house, and other streets of one town."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.dice, self.on = dice, ["name"]
        self.attributes: list[str] = []
        self.streets = dice.sample(stock.words, dice.choice([20, 100, 600]))
        self.towns = [dice.digits(f", {town} #####") for town in dice.sample(stock.places, dice.choice([2, 10, 80]))]

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        street, town = dice.street(self.streets), dice.skewed(self.towns)
        number, rest = street.split(" ", 1)
        kinds = [
            [street],
            [street, f"{int(number) + dice.choice([1, 2, 10])} {rest}"],
            [street, f"{number}A {rest}", f"{number}B {rest}"],
            [f"{floor} Floor Flat, {street}" for floor in ("Ground", "First", "Top")],
            [f"{number} {rest} Flat {int(number) + 5}", f"{int(number) + 5} {rest} Flat {number}", f"{street} Flat 1"],
            [f"{number} {rest.rsplit(' ', 1)[0]} {kind}" for kind in ("Road", "Lane", "Street")],
            [f"{number} {compass} {' '.join(rest.split()[-2:])}" for compass in COMPASS],
        ]
        for own in dice.choices(kinds, [10, 3, 1, 1, 1, 0.5, 0.5])[0]:
            ends = [town] * 5 + [town[:-6], town.replace(",", "")]
            yield [{"name": own + town}, *({"name": dice.restyled_street(own) + dice.choice(ends)} for _ in range(5))]


class Institutions:
    """A few institutions, each named many times, with or without a department, an address and a list of subjects."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes = dice.choice([[], [], ["subjects"], ["subjects", "city"]])
        self.towns, self.fields = dice.sample(stock.places, 150), dice.sample(stock.words, 40)
        self.countries, self.detail = dice.sample(stock.surnames, 8), dice.choice([0.1, 0.4, 0.6])

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        town, country, field = dice.choice(self.towns), dice.skewed(self.countries), dice.skewed(self.fields)
        owner, street = dice.choice([town, dice.choice(self.stock.surnames)]), dice.street(self.stock.words)
        kinds = [
            "University of {0}",
            "{0} Institute of {1}",
            "{0} {1} Laboratories",
            "{0} Research Center",
            "{0} {1} Corporation",
        ]
        name, subjects = dice.choice(kinds).format(owner, field), [dice.digits("@0#@") for _ in range(12)]

        def row() -> Row:
            unit = dice.choice(["Department of {}", "Dept. of {}", "{} Division", "School of {}"]).format(
                dice.skewed(self.fields)
            )
            own = dice.retyped(name, may_lose=True) if dice.chance(0.3) else name
            parts = [(unit, 1), (own, 99), (street, 0.4), (town, 1.3), (dice.digits("#####"), 0.3), (country, 1.2)]
            text = ", ".join(part for part, share in parts if dice.chance(share * self.detail))
            city = town if dice.chance(0.6) else dice.choice(["", *self.towns[:2]])
            return {"name": text, "subjects": "; ".join(dice.sample(subjects, dice.randint(1, 3))), "city": city}

        yield [row() | {"name": name}, *(row() for _ in range(50))]


class Accounts(Companies):
    """A row for each order or filing, so that a large firm has many rows, from several offices and about other things."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        super().__init__(stock, dice)
        self.attributes = dice.choice([["items"], ["items", "city"], ["items", "lat", "lon"], ["lat", "lon"]])
        self.offices = [self.place() for _ in range(40)]

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        for name in self.names():
            offices, items = (
                dice.sample(self.offices, dice.choice([1, 2, 3])),
                dice.sample(self.trades + self.streets, 25),
            )
            spellings = [name + dice.choice(self.forms)] * 4 + [self.again(name) for _ in range(4)]
            rows = (
                {"name": dice.choice(spellings), "items": "; ".join(dice.sample(items, dice.randint(1, 4)))}
                for _ in range(200)
            )
            yield [dice.choice(offices) | row for row in rows]
