"""Whether a sentence denies something, by the words that do so in its language."""

import re
from functools import cache

_NEGATIONS = {
    "en": r"no|not|never|none|nothing|nobody|neither|nor|without|cannot|unable|fail(?:s|ed)?|\w+n['’]t",
    "de": r"nicht|nichts|nie|niemals|niemand|kein\w*|weder|ohne|fehlgeschlagen|gescheitert",
    "fr": r"ne|n(?=['’])|pas|non|jamais|aucun\w*|rien|ni|sans|impossible|échec|échoué",
    "es": r"no|nunca|jamás|ning[uú]n\w*|nada|nadie|ni|sin",
    "it": r"non|mai|nessun\w*|niente|nulla|né|senza|impossibile",
    "pt": r"não|nunca|jamais|nenhum\w*|nada|ninguém|nem|sem",
    "ro": r"nu|niciodată|nici\w*|nimic|nimeni|fără",
    "nl": r"niet|niets|nooit|niemand|geen|zonder",
    "sv": r"inte|ej|aldrig|inge[nt]|inga|utan",
    "da": r"ikke|aldrig|ingen|intet|uden",
    "pl": r"nie|nigdy|żad\w+|nic|nikt|bez|brak",
    "ru": r"не|нет|ни|никогда|нельзя|невозможно|без",
    "uk": r"не|немає|ні|ніколи|неможливо|без",
    "et": r"ei|mitte|pole|ära|ärge|ilma",
    "fi": r"ei|eivät|en|et|emme|ette|älä|älkää|ilman",
}
_UNSPACED_NEGATIONS = {"zh": "[不没沒未无無别別勿]", "ja": "ない|ません|なかっ|ずに"}


@cache
def _pattern(language: str) -> re.Pattern[str] | None:
    pattern = rf"\b(?:{_NEGATIONS[language]})\b" if language in _NEGATIONS else _UNSPACED_NEGATIONS.get(language)
    return re.compile(pattern, re.I) if pattern else None


def is_negative(text: str, language: str) -> bool | None:
    """None for a language whose words are not listed."""
    pattern = _pattern(language)
    return bool(pattern.search(text)) if pattern else None
