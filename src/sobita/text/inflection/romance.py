"""French, Italian, Spanish and Portuguese: plurals of noun phrases, adjectives and verbs."""

import re

from sobita.text.inflection.dictionary import fold
from sobita.text.inflection.grammar import Grammar, Shape, upper_first

# Singular ending > plural ending. The first that gives a listed form of the word wins.
PLURAL_ENDINGS = {
    "fr": "al>aux ail>aux >x >s",
    "it": "uomo>uomini co>chi go>ghi ca>che ga>ghe io>i o>i ma>mi a>e cia>ce gia>ge a>i e>i",
    "es": "z>ces ón>ones án>anes én>enes ín>ines és>eses agen>ágenes argen>árgenes igen>ígenes >s >es",
    "pt": "ão>ões ão>ães m>ns al>ais el>eis el>éis ol>óis il>is il>eis >s >es",
}
_INFINITIVES = {"fr": ("er", "ir", "re"), "it": ("re", "rsi"), "es": ("ar", "er", "ir"), "pt": ("ar", "er", "ir", "or")}
# Regular verb forms that the dictionary may list under a noun or an adjective: "porte", "enregistré".
_SHARED_FORMS = {"er": "e es é ée és ées", "are": "a i o ato ata ati ate", "ar": "a e o ado ada ados adas"}
_FEWEST_VERB_FORMS = 14
_MOST_VERB_FORMS = 80
# What follows one of these does not agree with the head: "espaces de travail".
_PREPOSITION = re.compile(
    r"[dl]['’].*|(de|da|a|su|ne)ll.*|à|a|aux?|a[il]|ao|avec|com|con|contr[eao]|d[aeiou]s?|de[il]|dans|em|en|in|"
    r"l[aeo]s?|non?|par|para|per|por|pour|qu[ei]|che|sans|se[mn]|senza|sin|sobre|sous|su[lr]?"
)


class Romance(Grammar):
    def forms(self, term: str, shape: Shape) -> list[str]:
        first, *rest = words = term.split(" ")
        if verb := self._conjugations(first):
            return [" ".join([form, *rest]) for form in verb]
        if shape is Shape.VERB:
            return []
        singular = [term]
        if not rest and (genders := self._adjective_forms(first)):
            singular = list(dict.fromkeys([term, *genders]))
        if shape is Shape.SINGULAR:
            return singular
        end = next((i for i, word in enumerate(words) if _PREPOSITION.fullmatch(word.lower())), len(words))
        plural = [" ".join([*map(self._plural, words[:end]), *words[end:]])]
        return list(dict.fromkeys(plural if shape is Shape.PLURAL else singular + plural))

    def relatives(self, word: str) -> list[str]:
        return [*super().relatives(word), self._plural(word), *self._conjugations(word)]

    def _plural(self, word: str) -> str:
        if word.istitle() and word not in self.dictionary:
            return upper_first(self._plural(word.lower())) if word != word.lower() else word
        if word.count("-") == 1:
            if counted := [form for form in self.dictionary.own_forms(word) if form.endswith(("s", "x"))]:
                return counted[0]
            first, second = word.split("-")
            if self.dictionary.own_forms(first) and len(first) > 2:
                return f"{self._plural(first)}-{self._plural(second)}"
        listed = self.dictionary.own_forms(word) or super().relatives(word)
        endings = (rule.split(">") for rule in PLURAL_ENDINGS[self.language].split())
        plurals = [word.removesuffix(old) + new for old, new in endings if word.endswith(old)]
        if found := next((plural for plural in plurals if plural in listed), None):
            return found
        # The plural may be listed under another word, as "cuentas" could be under "contar". Italian endings are too
        # ambiguous to trust that, unless the word has no entry to contradict it.
        if word.endswith(("s", "x")) or (self.language == "it" and listed and not word.endswith(("o", "a"))):
            return word
        return next((plural for plural in plurals if plural in self.dictionary), word)

    def _adjective_forms(self, word: str) -> list[str]:
        """The forms of a word that has both genders, else nothing."""
        forms = self.dictionary.own_forms(word)
        feminine = "e" if self.language == "fr" else "a"
        genders = [form for form in forms[1:] if form.endswith(feminine) and form.islower() and "issim" not in form]
        genders = [form for form in genders if self._plural(form) != form and fold(form)[:2] == fold(word)[:2]]
        if not genders or word.endswith(feminine):
            return []
        return [word, genders[0], self._plural(word), self._plural(genders[0])]

    def _conjugations(self, word: str) -> list[str]:
        forms = self.dictionary.own_forms(word) if word.endswith(_INFINITIVES[self.language]) else ()
        if len(forms) < _FEWEST_VERB_FORMS:
            return []
        shared = [
            word.removesuffix(infinitive) + ending
            for infinitive, endings in _SHARED_FORMS.items()
            for ending in endings.split()
            if word.endswith(infinitive)
        ]
        # The longest forms are the rarest: past subjunctives, and those with pronouns attached.
        listed = [word, *(form for form in shared if form in self.dictionary), *sorted(forms, key=len)]
        return list(dict.fromkeys(listed))[:_MOST_VERB_FORMS]
