"""Small words that matter much: those that deny, and those that agree with a noun."""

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
_DETERMINERS = {
    "de": r"d(?:e[mnrs]|ie|as)|(?:[kmds]?ein|ihr|unser|dies|jed|welch)(?:e[mnrs]?)?|[aiu]m|zu[mr]|vom|beim|[ai]ns",
    "fr": r"l[ae]|l(?=['’])|une?|du|au|ce|cet|cette|[mts](?:on|a)|quel|quelle|aucune?",
    "es": r"el|l[ao]s?|un|una|un[ao]s|del|al|est[ae]|est[ao]s",
    "it": r"il|i|gli|l[aeo]|(?:l|un|(?:de|a|da|ne|su)ll)(?=['’])|un[ao]?"
    r"|(?:de|a|da|ne|su)(?:l|ll[aeo]|i|gli)|quest[aeio]",
    "pt": r"[dn]?[ao]s?|um|uma|aos?|às?|pel[ao]s?|[dn]?est[ae]s?",
    "nl": r"de|het|een|deze|dit",
    "sv": r"en|ett|den|det",
    "da": r"en|et|den|det",
    "en": r"an?",
}


@cache
def _pattern(language: str) -> re.Pattern[str] | None:
    pattern = rf"\b(?:{_NEGATIONS[language]})\b" if language in _NEGATIONS else _UNSPACED_NEGATIONS.get(language)
    return re.compile(pattern, re.I) if pattern else None


def is_negative(text: str, language: str) -> bool | None:
    """None for a language whose words are not listed."""
    pattern = _pattern(language)
    return bool(pattern.search(text)) if pattern else None


def open_determiner(text: str, language: str) -> int | None:
    """Where a determiner begins that would agree with a noun written after `text`, if there is one."""
    if language not in _DETERMINERS:
        return None
    # Up to two adjectives may come between. They have no capital, unlike a German noun.
    found = re.search(rf"\b(?i:{_DETERMINERS[language]})(?:['’]| (?:[a-zäöüàéè]\w+ ){{0,2}}?)[„“«»\"]?$", text)
    return found.start() if found else None
