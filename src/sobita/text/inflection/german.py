"""German: number and case of nouns, adjectives that agree with them, and verbs.

The dictionary lists a word's forms without labels, so their endings have to tell which is which.
"""

import re

from sobita.text.inflection.dictionary import fold
from sobita.text.inflection.grammar import Grammar, Shape, lower_first, upper_first

_ADJECTIVE = re.compile(r"(\w{3,}?)(e[mnrs]?)")
_NOT_ADJECTIVES = re.compile("(k?ein|dies|jed|all)e[mnrs]?|ohne|unter|hinter|gegen|neben|wegen|zwischen|bitte|wieder")
_ENDINGS = ("e", "en", "er", "es", "em")
# The ending in the glossary shows the gender, and so which others there are in the singular.
_SINGULAR_ENDINGS = {"e": ("e", "en", "er"), "er": ("er", "e", "en", "em"), "es": ("es", "e", "en", "em")}
# Masculine nouns that take -n or -en in the singular too.
_WEAK = re.compile(
    r"(ent|ant|[^r]ist|[dm]at|gra(f|ph)|nom|oge|kunde|kollege|experte|zeuge|junge|bote|mensch|herr|nachbar)$", re.I
)
_AFFIX = re.compile(
    "auf|aus|ent|ver|vor|zer|trans|inter|pro|sup|ko[mn]|ung(en)?|bar|lich|los|isch|[hk]eit|(sc)?haft|"
    "er[ns]|end(en?)?|ier(en|t)|ion|innen|s?te[nrs]|chen",
    re.I,
)


class German(Grammar):
    def forms(self, term: str, shape: Shape) -> list[str]:
        words = term.split(" ")
        if verb := self._conjugations(words[-1]):
            return [" ".join([*words[:-1], form]) for form in verb]
        if shape is Shape.VERB:
            return []
        if len(words) == 1 and term.islower():
            return self._adjective_forms(term)
        start = next((i for i, word in enumerate(words[:-1]) if not self._is_adjective(word)), len(words) - 1)
        if not words[start][:1].isupper() and "-" not in words[start]:
            return [term]
        head = start
        while head + 1 < len(words) and words[head + 1].istitle():
            head += 1
        adjectives = [match.groups() for word in words[:start] if (match := _ADJECTIVE.fullmatch(word))]
        singular, plural = self._noun_forms(words[head])
        phrases = []
        if shape is not Shape.PLURAL:
            endings = _SINGULAR_ENDINGS.get(adjectives[0][1], _ENDINGS) if adjectives else ("en",)
            phrases += [
                (ending, noun) for noun in singular for ending in endings if ending == "en" or noun == singular[0]
            ]
        if shape is Shape.PLURAL or shape is Shape.ANY or not singular:
            for noun in plural:
                dative = noun[:-1] in plural and noun.endswith("n")
                phrases += [(ending, noun) for ending in (("en",) if dative else ("e", "en", "er"))]
        spelled = (
            " ".join([*(stem + ending for stem, _ in adjectives), *words[start:head], noun, *words[head + 1 :]])
            for ending, noun in phrases
        )
        return list(dict.fromkeys(spelled))

    def uncapitalised(self, term: str) -> str | None:
        first, *rest = term.split(" ")
        lower = first.lower()
        if not first.istitle():
            return None
        if rest and rest[-1].istitle() and self._is_adjective(first):
            return lower_first(term)
        if first not in self.dictionary:
            return super().uncapitalised(term)
        # A noun, though it may be a verb or an adjective as well: "Speichern", "Grün".
        return (
            lower_first(term) if not rest and (self._conjugations(lower) or lower + "em" in self.dictionary) else None
        )

    def detached(self, word: str) -> tuple[set[str], str] | None:
        verb = word.lower()
        forms = self._conjugations(verb)
        for cut in range(len(verb) - 4, 1, -1):  # the longest particle: "hinzu", not "hin"
            particle, rest = verb[:cut], verb[cut:]
            if particle + "zu" + rest in forms:
                return {*(fold(form[cut:]) for form in forms), *map(fold, self._conjugations(rest))}, fold(particle)
        return None

    def relatives(self, word: str) -> list[str]:
        forms = super().relatives(word)
        if word[:1].isupper():
            singular, plural = self._noun_forms(word)
            forms += singular + plural
        else:
            forms += self._conjugations(word) or [word + ending for ending in _ENDINGS if len(word) > 4]
            forms += self._adjective_forms(word)
        if self._is_adjective(word) and (match := _ADJECTIVE.fullmatch(word)):
            forms += [match[1] + ending for ending in _ENDINGS]
        return forms

    def as_noun(self, word: str) -> str:
        return upper_first(word)

    def in_compound(self, part: str, word: str, *, front: bool, back: bool) -> bool:
        # "Ende" is not in "laufende", "Legende" or "Absender", nor "Ort" in "Sport".
        if len(part) <= 5 and not word.startswith(part):
            listed = self.dictionary.paradigms(word)
            if listed and (word.find(part) <= 3 or word in self.dictionary):
                return False
        return super().in_compound(part, word, front=front, back=back)

    def _opens_compound(self, text: str) -> bool:
        return not _AFFIX.fullmatch(text) and super()._opens_compound(text)

    def _is_part(self, text: str) -> bool:
        return not _AFFIX.fullmatch(text) and super()._is_part(text)

    def _conjugations(self, word: str) -> list[str]:
        forms = self.dictionary.own_forms(word) if word.islower() and word.endswith("n") else ()
        if not any(form.endswith("t") for form in forms):
            return []
        # Forms such as "speichern" or "suche" are listed under only one of the words that share them.
        stem = word.removesuffix("n").removesuffix("e")
        shared = [stem + "e", stem + "t", "ge" + stem + "t"]
        shared += ["ge" + form + "en" for form in forms if form + "en" in forms and not form.endswith("t")]
        listed = [form for form in (*forms, *filter(self.dictionary.__contains__, shared)) if form.islower()]
        # The past participle declines like an adjective: "gespeicherte Änderungen".
        participles = [form for form in listed if form.count("ge") > word.count("ge") and form.endswith(("t", "en"))]
        participle = min(participles, key=len, default=stem + "t" if stem + "t" in listed else stem + "et")
        declined = [participle + ending for ending in _ENDINGS if participle in listed]
        return list(dict.fromkeys(listed + declined))

    def _is_adjective(self, word: str) -> bool:
        """Whether the word, in front of a noun, is an adjective with an ending."""
        match = _ADJECTIVE.fullmatch(word.lower())
        if not match or _NOT_ADJECTIVES.fullmatch(match[0]):
            return False
        return word.islower() or match[1].endswith("end") or any(match[1] + e in self.dictionary for e in ("em", "es"))

    def _adjective_forms(self, word: str) -> list[str]:
        for stem in (word, word.removesuffix("e"), word[:-2] + word[-1:]):  # "dunkel" becomes "dunkle"
            if stem + "em" in self.dictionary or (stem + "es" in self.dictionary and stem + "er" in self.dictionary):
                return list(dict.fromkeys([word, *(stem + ending for ending in _ENDINGS)]))
        return [word]

    def _noun_forms(self, word: str) -> tuple[list[str], list[str]]:
        """The singular forms and the plural forms. A word given in the plural has only those."""
        front, head = self.split(word)
        paradigms = [p for p in self.dictionary.paradigms(head) if p[0][0].isupper() and head in p]
        if not paradigms or head.isupper():
            return [word], [word]
        own = [paradigm for paradigm in paradigms if fold(paradigm[0]) == fold(head)]
        lemma = head if own else paradigms[0][0]
        listed = {
            form
            for paradigm in own or paradigms[:1]
            for form in paradigm
            if form.istitle() and ("ß" in form) == ("ß" in head)  # not the Swiss spelling, nor the old one
        }
        singular, plural = _by_number(lemma, listed)
        if not own:
            singular, plural = [], [head, *(form for form in plural if form == head + "n")]
        return [self.join(front, form) for form in singular], [self.join(front, form) for form in plural]


def _by_number(lemma: str, forms: set[str]) -> tuple[list[str], list[str]]:
    genitives = [lemma + ending for ending in ("s", "es", "ses", "ns", "ens") if lemma + ending in forms]
    plural = forms - {lemma, *genitives}
    weak = _WEAK.search(lemma) if not genitives else genitives[0] in (lemma + "ns", lemma + "ens")
    singular = [lemma, *(lemma + ending for ending in ("n", "en") if weak and lemma + ending in forms), *genitives]

    if any(not form.startswith(lemma) or form == lemma + "er" for form in plural) and lemma + "en" not in plural:
        plural.discard(lemma + "e")  # the old dative, as in "im Hause"
    unchanged = re.search(r"(e[lnr]|lein|^Ge.*e)$", lemma) and lemma + "s" in forms
    if unchanged and plural <= {lemma + "n"}:
        plural.add(lemma)
    elif not plural:
        plural.add(lemma + "s" if lemma + "s" in forms else lemma)
    plural |= {form + "n" for form in plural if form.endswith(("e", "el", "er")) and forms != {lemma}}
    return singular, sorted(plural)
