"""Writes Latin names in other scripts, about as loosely as people do."""

import re

from .stock import Dice


def table(pairs: str) -> dict[str, str]:
    return {latin: other for latin, _, other in (pair.partition(":") for pair in pairs.split())}


ALPHABETS = [
    table(
        "sch:ш sh:ш ch:ч th:т ph:ф ck:к ee:и oo:у ou:у ce:се ci:си ya:я a:а b:б c:к d:д e:е f:ф g:г h:х i:и j:дж k:к l:л "
        "m:м n:н o:о p:п q:к r:р s:с t:т u:у v:в w:в x:кс y:й z:з"
    ),
    table(
        "sh:σ ch:τσ th:θ ph:φ ck:κ ee:ι oo:ου ou:ου a:α b:μπ c:κ d:ντ e:ε f:φ g:γκ h:χ i:ι j:τζ k:κ l:λ m:μ n:ν o:ο p:π "
        "q:κ r:ρ s:σ t:τ u:ου v:β w:ου x:ξ y:ι z:ζ"
    ),
    table(
        "sh:ش ch:تش th:ث ph:ف ck:ك a:ا b:ب c:ك d:د e: f:ف g:غ h:ه i:ي j:ج k:ك l:ل m:م n:ن o:و p:ب q:ق r:ر s:س t:ت u:و "
        "v:ف w:و x:كس y:ي z:ز"
    ),
]
# The syllables of each consonant with a, i, u, e and o.
KANA = table(
    ":アイウエオ k:カキクケコ c:カシクセコ q:カキクケコ x:カキクケコ g:ガギグゲゴ s:サシスセソ z:ザジズゼゾ j:ザジズゼゾ t:タチツテト "
    "d:ダジズデド n:ナニヌネノ h:ハヒフヘホ f:パピフペポ p:パピプペポ b:バビブベボ v:バビブベボ m:マミムメモ r:ラリルレロ l:ラリルレロ "
    "w:ワイウエオ"
)


def in_kana(word: str) -> str:
    """A consonant gets a vowel of its own, and an r after a vowel is not spoken."""

    def syllable(found: re.Match[str]) -> str:
        consonant, vowel = found[1], found[2] or ("o" if found[1] in "td" else "u")
        return "ン" if found[0] == "n" else KANA[consonant]["aiueo".index(vowel)] if found[0] else ""

    spoken = re.sub(r"(?<=[aeiou])r(?![aeiou])|(?<=[^aeiou])h|e$", "", word.replace("y", "i").replace("ck", "k"))
    return re.sub(r"([bcdfghj-np-tv-xz]?)([aeiou]?)", syllable, spoken)


def transliterated(dice: Dice, name: str, script: int) -> str:
    """`script` is a place in ALPHABETS, or the next one for kana. Vowels follow the sound and not the spelling."""
    spoken = re.sub(r"([a-z])\1", r"\1", name.lower())
    spoken = re.sub("[aeiou]", lambda found: dice.choice("aeiou") if dice.chance(0.2) else found[0], spoken)
    spoken = " ".join(dice.mistyped(word) if dice.chance(0.15) else word for word in spoken.split())
    if script == len(ALPHABETS):
        return "・".join(map(in_kana, spoken.split()))
    letters = ALPHABETS[script]
    return re.sub("|".join(letters), lambda found: letters[found[0]], spoken)
