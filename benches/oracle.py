"""Checks a join's output with sparse matrices, using none of textjoin's code."""

import csv
import random
import unicodedata
from pathlib import Path

import numpy
from scipy.sparse import diags
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

PROBES = 2_000
# Python's Unicode tables are older than the crate's, which changes a few weights slightly.
SLACK = 1e-5


def normalise(text: str) -> str:
    kept: list[str] = []
    takes_accents = False
    for character in unicodedata.normalize("NFKD", text).casefold():
        if unicodedata.category(character)[0] != "M":
            name = unicodedata.name(character, "")
            takes_accents = character.isalpha() and name.startswith(("LATIN", "GREEK", "CYRILLIC"))
        elif takes_accents:
            continue
        kept.append(character if unicodedata.category(character)[0] in "LNM" else " ")
    return " ".join(unicodedata.normalize("NFC", "".join(kept)).split())


def trigrams(text: str) -> list[str]:
    padded = f"$${text}##"
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


def check(output: Path, sources: list[Path], phi: float, words: bool) -> None:
    """Checks every pair's cosine, and that random rows of the first source have all their partners."""
    rows: dict[tuple[str, str], str] = {}
    for source in sources:
        with source.open(newline="") as file:
            rows |= {(source.stem, row["id"]): normalise(row["name"]) for row in csv.DictReader(file)}
    keys = [key for key, text in rows.items() if text]
    texts = {text: index for index, text in enumerate(dict.fromkeys(rows[key] for key in keys))}
    counts = CountVectorizer(analyzer=str.split if words else trigrams).fit_transform(list(texts))
    weights = normalize(counts @ diags(numpy.log1p(len(texts) / counts.getnnz(axis=0))))
    vectors = weights[[texts[rows[key]] for key in keys]]
    place = {key: index for index, key in enumerate(keys)}

    with output.open(newline="") as file:
        found = [
            (place[pair["left_source"], pair["left_id"]], place[pair["right_source"], pair["right_id"]], pair["cosine"])
            for pair in csv.DictReader(file)
        ]
    pairs = {(left, right) for left, right, _ in found}
    left, right, printed = (list(column) for column in zip(*found, strict=True))
    cosines = numpy.asarray(vectors[left].multiply(vectors[right]).sum(axis=1)).ravel()
    wrong = (abs(cosines - numpy.array(printed, dtype=float)) > SLACK) | (cosines < phi - SLACK)
    if wrong.any() or len(pairs) < len(found):
        raise SystemExit(f"{sources[0].stem}: {wrong.sum()} wrong and {len(found) - len(pairs)} repeated pairs")

    first = [index for index, key in enumerate(keys) if key[0] == sources[0].stem]
    by_token = vectors.T.tocsr()
    for probe in random.Random(0).sample(first, min(PROBES, len(first))):
        products = vectors[probe] @ by_token
        for partner in products.indices[products.data >= phi + SLACK]:
            may_pair = partner != probe if len(sources) == 1 else partner >= len(first)
            if may_pair and (min(probe, partner), max(probe, partner)) not in pairs:
                raise SystemExit(f"the pair {keys[probe]}, {keys[partner]} is missing")
