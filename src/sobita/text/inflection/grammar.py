"""What can be said about a language from its dictionary alone. Subclasses add number and agreement."""

from enum import Enum, auto
from itertools import product
from math import prod

from sobita.text.inflection.dictionary import Dictionary, fold

_COMPOUNDING = frozenset({"af", "da", "de", "et", "fi", "hu", "is", "lb", "nb", "nl", "nn", "no", "sv"})
_LINKS = ("", "s", "n", "en", "es", "e")  # what may stand between the parts of a compound
_SHORTEST_PART = 3
_TELLING_PART = 7  # this many letters do not turn up inside another word by chance
_LONGEST_WORD = 80
_MOST_FORMS = 256


class Shape(Enum):
    """What the wording of a term in a sentence tells about the form of its translation."""

    SINGULAR = auto()
    PLURAL = auto()
    VERB = auto()
    ANY = auto()


def lower_first(word: str) -> str:
    return word[:1].lower() + word[1:]


def upper_first(word: str) -> str:
    return word[:1].upper() + word[1:]


class Grammar:
    def __init__(self, language: str) -> None:
        self.language = language
        self.dictionary = Dictionary(language)
        self.compounds = language in _COMPOUNDING

    # Reading a source sentence

    def stands_for(self, word: str) -> set[str]:
        """The folded glossary words of which this word may be an inflection."""
        if not self.dictionary:
            # Short endings after a long stem. A Korean syllable is worth several letters.
            stem, ending = (2, 3) if self.language == "ko" else (5, 2)
            return {fold(word[:end]) for end in range(max(stem, len(word) - ending), len(word)) if word.isalpha()}
        return {fold(form) for form in self.relatives(word)}

    def shape(self, entry: list[str], written: list[str]) -> Shape | None:
        """How the words of a sentence relate to those of a glossary entry; None if they are another term after all."""
        if len(entry) == 1 and fold(entry[0]) != fold(written[0]):
            lemmas = {fold(paradigm[0]) for paradigm in self.dictionary.paradigms(entry[0])}
            if fold(written[0]) in lemmas and fold(entry[0]) not in lemmas:
                return None  # an entry that is inflected on purpose does not cover its plain form
        term, wording = " ".join(entry), fold(" ".join(written))
        singular, plural = (wording in map(fold, self.forms(term, shape)) for shape in (Shape.SINGULAR, Shape.PLURAL))
        return Shape.ANY if singular == plural else Shape.PLURAL if plural else Shape.SINGULAR

    def is_ordinary(self, word: str) -> bool:
        """Whether the word, in lower case, is an everyday one. Without a dictionary, short ones may be."""
        return word.lower() in self.dictionary if self.dictionary else len(word) <= 3

    def is_only_noun(self, word: str) -> bool:
        """Whether the word is known to be neither a verb nor an adjective."""
        return False

    # Writing a translation

    def forms(self, term: str, shape: Shape) -> list[str]:
        """The spellings of a term that suit the shape, likeliest first. Empty if a verb is wanted and this is none."""
        choices = [list(dict.fromkeys([word, *self.relatives(word)])) for word in term.split(" ")]
        if prod(map(len, choices)) > _MOST_FORMS:
            choices = [choice[:1] for choice in choices[:-1]] + [choices[-1][:_MOST_FORMS]]
        return [" ".join(words) for words in product(*choices)]

    def uncapitalised(self, term: str) -> str | None:
        """The term as it stands in running text, if its capital is only that of a label or heading."""
        first = term.split(" ")[0]
        return lower_first(term) if first.istitle() and first.lower() in self.dictionary else None

    def detached(self, word: str) -> tuple[set[str], str] | None:
        """For a verb that falls in two, the folded forms of its first part, and the particle that follows later."""
        return None

    # Words and compounds

    def relatives(self, word: str) -> list[str]:
        """Every form of the word, whatever its number or tense. A compound inflects like its last part."""
        front, head = self.split(word)
        paradigms = self.dictionary.paradigms(head)
        if exact := [paradigm for paradigm in paradigms if head in paradigm]:
            return [self.join(front, form) for paradigm in exact for form in paradigm]
        recase = upper_first if word[:1].isupper() else lower_first
        return [recase(form) for paradigm in paradigms for form in paradigm]

    def split(self, word: str) -> tuple[str, str]:
        """Cut an unlisted compound in front of its head, which is returned as the dictionary spells it."""
        if self.dictionary.paradigms(word) or len(word) > _LONGEST_WORD:
            return "", word
        front, hyphen, last = word.rpartition("-")
        if hyphen:
            middle, head = self.split(last)
            return (front + hyphen + middle, head) if head in self.dictionary else ("", word)
        if self.compounds:
            for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
                head = self.as_noun(word[cut:])
                if head in self.dictionary and (len(head) >= _TELLING_PART or self._opens_compound(word[:cut])):
                    return word[:cut], head
        return "", word

    def as_noun(self, word: str) -> str:
        return word

    @staticmethod
    def join(front: str, head: str) -> str:
        return front + (lower_first(head) if front[-1:].isalpha() else head)

    def in_compound(self, part: str, word: str, *, front: bool, back: bool) -> bool:
        """Whether the folded `word` is `part` with whole words in `front` of it or at its `back`."""
        start = word.find(part) if _SHORTEST_PART <= len(part) < len(word) <= _LONGEST_WORD else -1
        telling = len(part) >= _TELLING_PART
        while start >= 0:
            before, after = word[:start], word[start + len(part) :]
            opens = not before or (front and ((telling and len(before) >= 3) or self._opens_compound(before)))
            closes = not after or (back and ((telling and len(after) >= 6) or self._closes_compound(after)))
            if opens and closes:
                return True
            start = word.find(part, start + 1)
        return False

    def _opens_compound(self, text: str) -> bool:
        stems = [text.removesuffix(link) for link in _LINKS if text.endswith(link)]
        # "Farb" and "Schreib" have lost their endings.
        lost = (text + "e", text + "en") if len(text) > _SHORTEST_PART else ()
        return any(map(self._is_part, (*stems, *lost))) or (len(text) > 8 and self._closes_compound(text))

    def _closes_compound(self, text: str) -> bool:
        for rest in (text.removeprefix(link) for link in _LINKS if text.startswith(link)):
            cuts = range(_SHORTEST_PART + 1, len(rest) - _SHORTEST_PART)
            if self._is_part(rest) or any(self._is_part(rest[cut:]) and self._is_part(rest[:cut]) for cut in cuts):
                return True
        return False

    def _is_part(self, text: str) -> bool:
        return len(text) >= _SHORTEST_PART and bool(self.dictionary.paradigms(text))
