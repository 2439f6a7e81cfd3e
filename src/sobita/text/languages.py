"""Language codes. langcodes and babel are slow to load, so they are imported on first need."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from sobita.core.errors import InputError

PLURAL_CATEGORIES = ("zero", "one", "two", "few", "many", "other")

_COMMON = re.compile("ar|cs|da|de|el|en|es|et|fi|fr|hu|it|ja|ko|lt|lv|nl|pl|pt|ro|ru|sv|tr|uk|zh")
_POSIX_LOCALE = re.compile(r"([A-Za-z]+)([\w-]*)(?:\.[\w-]+)?(?:@(\w+))?")
_POSIX_SCRIPTS = {"latin": "-Latn", "cyrillic": "-Cyrl", "devanagari": "-Deva"}
_NOT_A_LANGUAGE = {"und", "mul", "mis", "zxx", "all"}  # "all" is TMX's word for any language
_SAME_LANGUAGE = {"no": "nb"}
_LONGEST_CODE = 64


@lru_cache(maxsize=1024)
def normal(code: str) -> str:
    """The BCP 47 form of a code such as `EN-us`, `pt_BR.UTF-8`, `sr@latin` or `deu_Latn`."""
    if _COMMON.fullmatch(code):
        return code
    import langcodes

    parts = _POSIX_LOCALE.fullmatch(code.strip()) if len(code) <= _LONGEST_CODE else None
    if parts and len(parts[1]) in (2, 3) and parts[1].lower() not in _NOT_A_LANGUAGE:
        modifier = (parts[3] or "").lower()
        tag = parts[1] + _POSIX_SCRIPTS.get(modifier, "") + parts[2] + "-valencia" * (modifier == "valencia")
        if langcodes.tag_is_valid(tag):
            return langcodes.standardize_tag(tag, macro=True)
    raise InputError(f"{code[:_LONGEST_CODE]!r} is not a language code; use one such as en, de or pt-BR")


def base(code: str) -> str:
    """The language without its script or region: `pt` for `pt_BR`."""
    return normal(code).partition("-")[0]


def english_name(code: str) -> str:
    """`German` for `de-AT`; the code itself if CLDR has no name for it."""
    from babel import Locale

    return Locale("en").languages.get(base(code), base(code))


@lru_cache(maxsize=4096)
def serves(found: str, wanted: str) -> bool:
    """Whether text labelled `found` will do for `wanted`: one language, one script, and not two different regions.

    A `found` that is no language code serves nothing.
    """
    language, script, region = _identity(wanted)
    try:
        found_language, found_script, found_region = _identity(found)
    except InputError:
        return False
    return (language, script) == (found_language, found_script) and (
        region == found_region or None in (region, found_region)
    )


def _identity(code: str) -> tuple[str, str | None, str | None]:
    import langcodes

    language = langcodes.Language.get(normal(code))
    return _SAME_LANGUAGE.get(base(code), base(code)), language.maximize().script, language.territory


def plural_categories(code: str) -> tuple[str, ...]:
    """The language's CLDR plural categories in their usual order, `other` last."""
    return tuple(plural_samples(code))


def plural_category(code: str, number: str, ordinal: bool = False) -> str:
    """The CLDR category of a number such as `21` or `1.5`."""
    # The rules look at a number's last digits only.
    return _plural_rule(base(code), ordinal)(Decimal(number if len(number) < 20 else "1" + number[-12:]))


@lru_cache(maxsize=256)
def plural_samples(code: str, ordinal: bool = False) -> dict[str, str]:
    """A typical number for each plural category of the language, such as `{"one": "1", "other": "5"}`."""
    # Translators spell small ordinals out, and leave larger ones as digits.
    favourites = (25, 21, 22, 23) if ordinal else (5,)
    samples: dict[str, str] = {}
    for number in map(str, (*favourites, *range(1, 102), 0, 800, 1_000_000, 1.5)):
        samples.setdefault(plural_category(code, number, ordinal), number)
    samples.setdefault("other", "5")
    return {category: samples[category] for category in PLURAL_CATEGORIES if category in samples}


@lru_cache(maxsize=256)
def _plural_rule(language: str, ordinal: bool) -> Callable[[Decimal], str]:
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale(language)
    except UnknownLocaleError:
        locale = Locale("en")
    return locale.ordinal_form if ordinal else locale.plural_form


def in_dictionary(word: str, language: str) -> bool | None:
    """Whether the language has the word; None if there is no dictionary for it. The first call loads one."""
    import simplemma

    try:
        return simplemma.is_known(word, language)
    except ValueError:
        return None
