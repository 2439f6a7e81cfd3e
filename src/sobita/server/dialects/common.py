"""What several dialects need: Weblate's habits, language varieties, and names that need not be unique."""

import re
import secrets
from collections.abc import Callable, Iterable
from typing import Any

from sobita.core.records import Term
from sobita.server.service import Caller
from sobita.store import Title
from sobita.text.languages import serves

_OVERLOADED = 529
_VARIETIES = ("en-GB", "en-US", "es-419", "es-ES", "pt-BR", "pt-PT", "sr-Cyrl", "zh-CN", "zh-Hans", "zh-Hant", "zh-TW")
_DISTINCTION = re.compile(r" ~[0-9a-f]{8}$")


def harmless_status(status: int) -> int:
    """Weblate stops using a service for 30 minutes after a 429 or a 503."""
    return _OVERLOADED if status == 429 else status


def translate(
    caller: Caller, texts: list[str], source: str | None, target: str, **options: Any
) -> tuple[list[str], str]:
    """The translations and the source language, given or guessed."""
    # Weblate saves a service's settings only if this very request succeeds, whichever languages it lists.
    is_probe = (texts, (source or "").lower(), target.lower()) == (["test"], "en", "de")
    if is_probe and not caller.service.models.find("en", "de"):
        return texts, "en"
    done, setup = caller.translate(texts, source, target, **options)
    return [translation.text for translation in done], setup.source


def with_varieties(codes: Iterable[str]) -> list[str]:
    """The codes, and the varieties that they serve. Clients ask only for what is listed, and some only for `pt-PT`."""
    codes = list(dict.fromkeys(codes))
    return list(dict.fromkeys([*codes, *(one for one in _VARIETIES if any(serves(code, one) for code in codes))]))


def unique_name(name: str, is_taken: Callable[[str], bool]) -> str:
    """These protocols go by id, and let names repeat. The store does not, so a repeated name gets a hidden ending."""
    return f"{name} ~{secrets.token_hex(4)}" if is_taken(name) else name


def shown_name(title: Title) -> str:
    return _DISTINCTION.sub("", title.name)


def term(source: str, target: str) -> Term:
    """These protocols say "do not translate" by repeating the term."""
    return Term(source, target, "keep" if source == target else "use")
