"""Make the article and adjectives before a singular noun agree with another noun that takes its place."""

import re
from functools import cache
from typing import NamedTuple


def _german() -> list[str]:
    """After each row's colon, the endings of the adjectives that follow."""
    weak = ["er,e,es:e,e,e", "en,e,es:en,e,e", "em,er,em:en,en,en", "es,er,es:en,en,en"]
    mixed = [",e,:er,e,es", "en,e,:en,e,es", *weak[2:]]
    rows = ["der,die,das:e,e,e", "den,die,das:en,e,e", "ins,in die,ins:en,e,e"]
    others = ("dem,der,dem", "des,der,des", "im,in der,im", "am,an der,am", "zum,zur,zum", "vom,von der,vom")
    rows += [f"{row}:en,en,en" for row in (*others, "beim,bei der,beim")]
    for stems, table in (("dies jed welch", weak), ("ein kein mein dein sein ihr unser", mixed)):
        for stem in stems.split():
            for endings, _, adjectives in (row.partition(":") for row in table):
                rows.append(",".join(stem + ending for ending in endings.split(",")) + ":" + adjectives)
    return rows


# A row has a determiner for each gender. Romance rows may go on with the forms before a vowel.
_ROWS = {
    "de": _german(),
    "nl": ["de,het", "deze,dit"],
    "fr": [
        *("le,la,l',l'", "un,une", "du,de la,de l',de l'", "au,à la,à l',à l'", "ce,cette,cet,cette", "aucun,aucune"),
        *("mon,ma,mon,mon", "ton,ta,ton,ton", "son,sa,son,son"),
    ],
    "it": [
        *("il,la,l',l'", "un,una,un,un'", "questo,questa"),
        *(f"{stem}l,{stem}lla,{stem}ll',{stem}ll'" for stem in ("de", "a", "da", "ne", "su")),
    ],
    "es": ["el,la", "un,una", "del,de la", "al,a la", "este,esta"],
    "pt": ["o,a", "um,uma", "do,da", "no,na", "ao,à", "este,esta"],
}
_SINGULAR = re.compile(r"ein\w*|[kmds]ein|das|zur|\w+(?:m|es)")
FRAMES = {
    "de": ("Für den {} ist", "Für eine {} ist", "Für das {} ist"),
    "nl": ("De {} is", "Het {} is"),
    "fr": ("Un {} est", "Une {} est"),
    "it": ("Un {} è", "Una {} è"),
    "es": ("Un {} es", "Una {} es"),
    "pt": ("Um {} é", "Uma {} é"),
}
"""For each gender, words that only a noun of that gender fits into."""


class Phrase(NamedTuple):
    """The beginning of a noun phrase. Adjectives are without their endings."""

    start: int
    determiner: str
    adjectives: list[str]


@cache
def _rows(language: str) -> list[list[list[str]]]:
    return [[part.split(",") for part in row.partition(":")[::2]] for row in _ROWS[language]]


@cache
def _pattern(language: str) -> re.Pattern[str]:
    words = {word for determiners, _ in _rows(language) for word in determiners}
    choices = "|".join(word.replace("'", "['’]") if "'" in word else f"{word}(?= )" for word in sorted(words))
    adjectives = r"(?:[a-zäöü]\w{2,}e[mnrs]? ){0,2}" * (language == "de")
    return re.compile(rf"\b(?P<determiner>(?i:{choices})) ?(?P<adjectives>{adjectives})$")


def open_phrase(text: str, language: str) -> Phrase | None:
    """The words at the end of `text` that would agree with a noun written next."""
    if language not in _ROWS or not (found := _pattern(language).search(text)):
        return None
    return Phrase(found.start(), found["determiner"], re.findall(r"(\w+)e[mnrs]? ", found["adjectives"]))


def shown_genders(text: str, noun: re.Match[str]) -> set[int]:
    """The genders that a German noun can have, by the determiner before it. All, unless that is surely singular."""
    phrase = open_phrase(before := text[max(0, noun.start() - 60) : noun.start()], "de")
    word = phrase.determiner.lower() if phrase and not before[: phrase.start].endswith(", ") else ""
    if not _SINGULAR.fullmatch(word) or text.startswith("-", noun.end()):
        return {0, 1, 2}
    return {gender for row, _ in _rows("de") for gender in range(3) if row[gender] == word}


def head(noun: str, language: str) -> str | None:
    """The word of a term that has the gender, if the term can be a noun."""
    words = re.findall(r"\w+", noun)
    if language == "de":
        return next((word for word in re.findall(r"\w+\b(?!-)", noun) if word[0].isupper()), None)
    return words[0] if words else None


def agreeing(phrase: Phrase, old_gender: int, noun: str, gender: int, language: str) -> list[str]:
    """The phrase with the noun, once for each case that its determiner may stand for before the old noun."""
    found, apostrophe = [], "’" if "’" in phrase.determiner else "'"
    rows = _rows(language)
    old = phrase.determiner.lower().replace("’", "'")
    fitting = [row for row in rows if row[0][old_gender] == old] or [row for row in rows if old in row[0]]
    for determiners, endings in fitting:
        before_vowel = len(determiners) == 4 and noun[:1].lower() in "aeiouéèêàh"
        word = determiners[gender + 2 * before_vowel].replace("'", apostrophe)
        word = word.capitalize() if phrase.determiner[0].isupper() else word
        words = [word, *(stem + endings[gender] for stem in phrase.adjectives), noun]
        found.append(" ".join(words).replace(f"{apostrophe} ", apostrophe, word.endswith(apostrophe)))
    return list(dict.fromkeys(found))
