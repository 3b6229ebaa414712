"""Products in their sizes and colours, and works with their sequels, corrections and remixes."""

from collections.abc import Iterator

from .stock import Dice, Row, Stock, Thing

VARIANTS = [
    ["Black", "White", "Red", "Blue", "Silver", "Green"],
    ["Blue M", "Red M", "Blue L", "Black XL", "Black S"],
    ["Men's", "Women's", "Kids"],
    ["", "Zero", "Diet", "Light"],
    ["", "Pro", "Mini", "Max", "Plus"],
    ["", "II", "III", "IV", "2"],
    ["Type A", "Type B", "Type C"],
    ["1 L", "2 L", "500 ml", "330 ml"],
    ["1.5 mm", "2.5 mm", "15 mm", "25 mm"],
    ["64 GB", "128 GB", "256 GB", "512 GB"],
    ["C", "C++", "C#"],
]
RESPELLED = {"1 L": "1000 ml", "2 L": "2000ml", "500 ml": "0.5 L", "Men's": "Mens", "Black": "Blk", "Part II": "Part 2"}


class Products:
    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes = dice.choice([[], [], ["brand"], ["brand", "price"]])
        self.brands, self.nouns = dice.sample(stock.surnames, 40), dice.sample(stock.words, dice.choice([40, 400]))
        self.variants, self.fillers = dice.choice([0.05, 0.3, 0.7]), dice.choice([0, 0, 0.4])

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        brand, nouns = dice.skewed(self.brands), dice.sample(self.nouns, dice.randint(1, 5))
        stem = " ".join([brand, *[dice.choice(self.stock.surnames)][: dice.chance(0.7)], *nouns])
        codes = [dice.digits("@@-##") + end for end in ["0"]]
        codes += [codes[0][:-1] + end for end in "157"]
        ways = [
            f"{a} {pivot} {b}"
            for pivot in [dice.choice(["to", "into", "for"])]
            for ends in [dice.sample(self.nouns, 2)]
            for a, b in (ends, ends[::-1])
        ]
        ends = dice.choice([*VARIANTS, codes, codes, ways])
        price = dice.lognormvariate(3, 1)
        for end in dice.sample(ends, dice.randint(2, len(ends)) if dice.chance(self.variants) else 1):
            rows = []
            for copy in range(6):
                own = dice.choice(
                    [
                        end,
                        RESPELLED.get(end, end),
                        end.replace("-", ""),
                        end.replace(" ", "") if end[:1].isdigit() else end,
                    ]
                )
                name = f"{dice.retyped(stem) if dice.chance(0.6) else stem} {own}" if copy else f"{stem} {end}"
                name += (
                    f" {dice.choice(['New', 'Free Shipping', 'Genuine', 'Sale'])}" if dice.chance(self.fillers) else ""
                )
                rows.append(
                    {
                        "name": name.strip(),
                        "brand": brand,
                        "price": f"{price * dice.choice([1, dice.uniform(0.8, 1.2)]):.2f}",
                    }
                )
            yield rows


class Works:
    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes = dice.choice(
            [[], ["authors"], ["authors", "year"], ["authors", "year", "doi"], ["authors", "doi"]]
        )
        self.most_words, self.sequels = dice.choice([2, 4, 10]), dice.choice([0.05, 0.2, 0.4])
        self.spills = dice.choice([0, 0, 0.1, 0.5])
        self.authors = [dice.digits(f"@. {name}") for name in dice.sample(stock.surnames, 800)]

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        words = [
            dice.skewed(self.stock.words) for _ in range(dice.randint(max(1, self.most_words // 2), self.most_words))
        ]
        title = (
            " ".join(word + dice.choice(["", "", "", " of", " for", " in the"]) for word in words[:-1])
            + " "
            + words[-1]
        )
        year, doi = dice.randint(1990, 2020), dice.digits("10.####/j.#####.0#1")
        first, second = (dice.choice(self.stock.surnames) for _ in "12")
        kinds = [
            [f"{title}{mark} Part {part}" for mark in [dice.choice([":", ",", ""])] for part in ("I", "II", "III")],
            [title, f"{dice.choice(['Correction to:', 'Erratum:', 'Reply to', 'Comment on'])} {title}"],
            *[[title, f"{title} {dice.choice(['II', '2', 'III'])}"]] * 2,
            [f"{title} ({first} Remix)", f"{title} ({second} Remix)", title, f"{title} (Live)"],
            [f"{title} {year}", f"{title} {year + 1}"],
            *[[title] * 2] * 2 * ("year" in self.attributes),
        ]
        titles = dice.choice(kinds) if dice.chance(self.sequels) else [title]
        authors = ", ".join(dice.sample(self.authors, dice.randint(1, 3)))
        for place, own in enumerate(titles):
            step = dice.randint(3, 9) if titles.count(own) > 1 else dice.choice([0, 0, 1])
            clean = {"name": own.strip(), "authors": authors, "year": str(year + step * place), "doi": f"{doi}{place}"}
            yield [clean, *(self.again(clean) for _ in range(5))]

    def again(self, work: Row) -> Row:
        dice = self.dice
        row = {key: value if dice.chance(0.88) else "" for key, value in work.items()}
        row["authors"] = (
            row["authors"].split(",")[0] + " et al" if row["authors"] and dice.chance(0.15) else row["authors"]
        )
        row["name"] = dice.retyped(work["name"]) if dice.chance(0.6) else work["name"].lower()
        for column in (column for column in self.attributes if dice.chance(self.spills)):
            row["name"], row[column] = f"{row['name']} {row[column]}", ""
        if dice.chance(self.spills / 2):
            row["name"] += " " + " ".join(dice.skewed(self.stock.words, 9) for _ in range(dice.randint(1, 5)))
        return row


class Offers:
    """The long titles of shops. Each shop says other things of a product, in its own words, and not always its code."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        self.stock, self.dice, self.on = stock, dice, ["name"]
        self.attributes = dice.choice([[], [], ["brand", "price"], ["brand", "code", "price"], ["about"]])
        self.brands, self.nouns = (
            dice.sample(stock.surnames, dice.choice([8, 60])),
            dice.sample(stock.words, dice.choice([5, 200])),
        )
        units = ["GB", "Hz", '"', "W", "mm", "p", "ms"]
        measures = [[f"{dice.randint(2, 900)}{dice.choice(['', ' '])}{unit}" for _ in range(5)] for unit in units]
        self.specs = [*measures, VARIANTS[0], *(dice.sample(stock.words, dice.choice([3, 30])) for _ in range(8))]
        self.shops = [" ".join(dice.sample(stock.words, dice.randint(0, 3))) for _ in range(dice.choice([3, 8, 200]))]
        self.coded, self.told = dice.choice([0, 0.6, 0.85, 1]), dice.choice([0.5, 0.65, 0.8])

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        brand, code = (
            dice.skewed(self.brands),
            dice.digits(dice.choice(["@@##@###", "@###@@", "@@@-##@#", "######-@##"])),
        )
        line = [dice.choice(self.stock.surnames) for _ in range(dice.choice([0, 1]) if self.coded else 2)]
        kinds = dice.sample(self.specs, dice.randint(4, 10))
        specs, price = [dice.choice(kind) for kind in kinds], dice.lognormvariate(5, 1)
        for _ in range(dice.choice([1, 1, 2, 4])):
            yield [self.offer([brand, *line], code, specs, price) for _ in range(24)]
            at, other = dice.randrange(2, len(code)), dice.randrange(len(specs))
            code = code[:at] + dice.digits("#" if code[at].isdigit() else "@") + code[at + 1 :] + dice.digits("#")
            specs = [*specs[:other], dice.choice(kinds[other]), *specs[other + 1 :]]
            line = line if self.coded else [line[0], dice.choice(self.stock.surnames)]

    def offer(self, names: list[str], code: str, specs: list[str], price: float) -> Row:
        dice = self.dice
        own = dice.choices(
            [code, code.replace("-", ""), code + dice.digits("@@"), f"{code[:2]} {code[2:]}"], [6, 2, 1, 1]
        )[0]
        words = [spec for spec in specs if dice.chance(self.told)] + [
            dice.skewed(dice.choice(self.specs)) for _ in range(dice.randint(0, 2))
        ]
        words = dice.sample(words, len(words)) if dice.chance(0.5) else words
        words.insert(dice.choice([0, len(words)]), own if dice.chance(self.coded) else "")
        parts = [" ".join([*names[dice.chance(0.1) :], *words, dice.choice(self.nouns[:3])]), dice.choice(self.shops)]
        about = " ".join([*(spec for spec in specs if dice.chance(0.7)), *(dice.skewed(self.nouns) for _ in range(12))])
        row = {"brand": names[0], "code": own, "price": f"{price * dice.uniform(0.8, 1.3):.2f}", "about": about}
        name = " - ".join(filter(None, parts[:: dice.choice([1, 1, -1])]))
        return {key: value if dice.chance(0.7) else "" for key, value in row.items()} | {"name": " ".join(name.split())}


class Catalogues(Works):
    """The different works of one maker, whose name is as rare as any title."""

    def __init__(self, stock: Stock, dice: Dice) -> None:
        super().__init__(stock, dice)
        self.on, self.spills, self.most_words = ["maker", "name"], 0, dice.choice([2, 4])
        self.attributes = [name for name in ["year", "contents", "genre"] if dice.chance(0.7)]

    def family(self) -> Iterator[Thing]:
        dice = self.dice
        maker = " ".join(dice.choice(self.stock.surnames) for _ in range(dice.randint(1, 3)))
        genre = dice.skewed(self.stock.words[:30])
        for thing in [thing for _ in range(dice.choice([1, 2, 3, 7])) for thing in Works.family(self)]:
            contents = [dice.skewed(self.stock.words) for _ in range(30)]
            for row in thing:
                row["maker"] = dice.retyped(maker) if dice.chance(0.15) else maker
                row["genre"] = genre if dice.chance(0.6) else dice.skewed(self.stock.words[:30])
                row["contents"] = " ".join(word for word in contents if dice.chance(0.92))
            yield thing
