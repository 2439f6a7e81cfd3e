"""Plural forms: how many a language has, which numbers take each, and which placeholder holds the count."""

import gettext
import re
from collections.abc import Container
from functools import lru_cache

from sobita.formats.documents.contract import Plural
from sobita.text import languages

_NUMBERS = (1, 5, 2, 3, 4, *range(6, 122), 0)  # the likeliest in running text come first
_SAMPLES = 4
_NAMED = r"(?:n|num|number|count|total|quantity|amount)"
_PRINTF = r"%(?:\d+\$|\(\w+\))?[-+#0'I]*\d*(?:\.\d+)?(?:hh|h|ll|l|j|z|t)?"
_COUNTS = (
    re.compile(rf"\{{\{{ ?{_NAMED} ?\}}\}}|[%$]?\{{{_NAMED}\}}|%\({_NAMED}\)[ds]|%L?n"),
    re.compile(rf"{_PRINTF}[diu]"),
    re.compile(rf"%1(?![\w$])|{_PRINTF}s|\{{0?\}}|<x\d+/>"),
)


def counted(source: str, samples: tuple[int, ...]) -> Plural:
    """The count is the only placeholder of the likeliest kind. Where there are two, it is not known."""
    text = source.replace("%%", "")
    found = next(filter(None, (pattern.findall(text) for pattern in _COUNTS)), [])
    return Plural(found[0] if len(found) == 1 else "", samples)


@lru_cache(maxsize=256)
def gettext_rule(language: str) -> tuple[int, str]:
    """The number of forms and the C expression for a Plural-Forms header."""
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    try:
        rule = get_plural(languages.base(language))
    except UnknownLocaleError:
        return 2, "(n != 1)"
    if "1000000" not in rule.plural_expr:
        return rule.num_plurals, rule.plural_expr
    # CLDR gives Romance languages a form for millions, which gettext's own table and most catalogues do without.
    zero_is_singular = languages.base(language) == "fr" or languages.normal(language) == "pt-BR"
    return 2, "(n > 1)" if zero_is_singular else "(n != 1)"


@lru_cache(maxsize=256)
def form_samples(form_count: int, expression: str) -> tuple[tuple[int, ...], ...]:
    """Some numbers for each form of a C expression. Raises ValueError if it is none."""
    try:
        form_of = gettext.c2py(expression)
        forms = [form_of(number) for number in _NUMBERS]
    except (ArithmeticError, SyntaxError) as error:
        raise ValueError(str(error)) from error
    return tuple(
        tuple(number for number, found in zip(_NUMBERS, forms, strict=True) if found == form)[:_SAMPLES]
        for form in range(form_count)
    )


def category_samples(language: str, category: str) -> tuple[int, ...]:
    """A whole number in a CLDR category, if it has one that a model will write as it is given."""
    sample = languages.plural_samples(language).get(category, "") if language else ""
    return (int(sample),) if sample.isdigit() and int(sample) < 1000 else ()


def missing_categories(language: str, present: Container[object]) -> list[str]:
    return [category for category in languages.plural_categories(language) if category not in present]


def one_is_several(language: str) -> bool:
    """Whether the form for 1 also serves larger numbers, as it does 21 in Russian."""
    samples = form_samples(*gettext_rule(language))
    return len(samples) > 1 and any(1 in numbers and max(numbers) > 1 for numbers in samples)


def form_context(context: str, form: int) -> str:
    """Forms after the first often share a source, so a memory tells them apart by context."""
    return f"{context} [plural {form}]".lstrip() if form else context
