"""How the words of a term change to fit a sentence: simplemma's dictionaries, plus a little grammar per language."""

from functools import cache

from sobita.text.inflection.english import English
from sobita.text.inflection.german import German
from sobita.text.inflection.grammar import Grammar, Shape
from sobita.text.inflection.romance import PLURAL_ENDINGS, Romance
from sobita.text.languages import base

__all__ = ["Grammar", "Shape", "grammar"]

_GRAMMARS: dict[str, type[Grammar]] = {"en": English, "de": German, **dict.fromkeys(PLURAL_ENDINGS, Romance)}


@cache
def grammar(language: str) -> Grammar:
    """The grammar of a language. Its dictionary is opened when the first word is looked up."""
    code = base(language)
    return _GRAMMARS.get(code, Grammar)(code)
