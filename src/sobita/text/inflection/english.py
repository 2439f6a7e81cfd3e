"""English: plurals by rule where the dictionary is silent, and verb forms told apart from them."""

import re

from sobita.text.inflection.dictionary import fold
from sobita.text.inflection.grammar import Grammar, Shape

_IRREGULAR_PLURAL = re.compile(r"(men|children|people|[ml]ice|feet|teeth|geese|oxen|ae|[^e]a|i)$")
_SINGULARS = ((r"(?<=[^s])s$", ""), (r"(?<=[sxzho])es$", ""), (r"ies$", "y"))
# The word in front of one of these is the head of its phrase: "points of view", "logged in".
_AFTER_HEAD = re.compile("a|an|as|at|away|back|by|down|for|from|in|into|of|off|on|out|over|per|the|to|up|with")


def _is_plural(form: str) -> bool:
    """Of a form that differs from its lemma."""
    return (form.endswith("s") and "'" not in form) or bool(_IRREGULAR_PLURAL.search(form))


def _head(words: list[str]) -> int:
    return next((i for i, word in enumerate(words[1:]) if _AFTER_HEAD.fullmatch(word.lower())), len(words) - 1)


class English(Grammar):
    def stands_for(self, word: str) -> set[str]:
        folded = fold(word)
        lemmas = {fold(paradigm[0]) for paradigm in self.dictionary.paradigms(word)}
        if not lemmas or word[:-1].isupper():
            # On the word as written: "APIs" is a plural, and "HTTPS" is not.
            lemmas |= {fold(re.sub(plural, singular, word)) for plural, singular in _SINGULARS if len(word) > 2}
        elif folded.endswith("ves") and folded[:-3] + "f" in self.dictionary and folded != "serves":
            lemmas.add(folded[:-3] + "f")
        return lemmas

    def shape(self, entry: list[str], written: list[str]) -> Shape | None:
        changed = [i for i, word in enumerate(written) if fold(word) != fold(entry[i])]
        head = _head(entry)
        word = fold(written[changed[0] if changed else head])
        if not changed:
            # A word without a plural may be an adjective, or be counted in the other language: "information".
            forms = self.dictionary.own_forms(word)
            countable = any(map(_is_plural, forms[1:])) if forms else not word.endswith("s")
            return Shape.SINGULAR if countable else Shape.ANY
        if changed not in ([head], [len(entry) - 1]):
            return None
        if _is_plural(word):
            return Shape.PLURAL if changed == [head] else Shape.ANY
        return None if word.endswith(("er", "est")) else Shape.VERB

    def is_only_noun(self, word: str) -> bool:
        return all(_is_plural(form) or fold(form) == fold(word) for form in self.dictionary.own_forms(word.lower()))

    def forms(self, term: str, shape: Shape) -> list[str]:
        words = term.split(" ")
        head = _head(words)
        word = words[head]
        others = [form for form in self.relatives(word) if form != word and "'" not in fold(form)]
        others = [form for form in others if form.islower() == word.islower()]
        if shape is Shape.SINGULAR:
            forms = [word]
        elif shape is Shape.PLURAL:
            forms = [form for form in others if _is_plural(form)] or [word]
        else:
            forms = [word, *others]
        return [" ".join([*words[:head], form, *words[head + 1 :]]) for form in dict.fromkeys(forms)]
