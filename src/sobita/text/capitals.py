"""ALL CAPS text. Models know few words in capitals, so they read it in small letters."""

import re

from sobita.text.languages import in_dictionary
from sobita.text.sentences import LETTER

_WORD = re.compile(r"[^\W_]+(?:['’&][^\W_]+)*")
_TWO_CAPITALS = re.compile(r"[A-ZÀ-ÞΑ-ΩЀ-Я]{2}")
_VOWEL = re.compile(r"[AEIOUY]|[^\x00-\x7f]")
_ACRONYM = re.compile(
    r"AI|API|ASCII|BIOS|CEO|COVID|CPU|EU|EUR|FAQ|GIF|GNU|GPU|GUI|IBAN|ID|IMAP|IP|ISBN|ISO|JPEG|JSON|LAN|LDAP|MIME"
    r"|MPEG|NASA|NATO|OK|OS|PIN|RAM|ROM|SIM|TIFF|UEFI|UI|UK|UNESCO|UNICEF|URI|URL|USA|USB|USD|UTC|UTF|UUID|WLAN|YAML"
)
_SHORT_WORD = re.compile(r"ADD|ALL|AND|BUY|CUT|END|GO|HOT|JA|NEW|NO|NON|NOT|NOW|OFF|ON|OR|OUI|OUT|PAY|RUN|TIP|UP|YES")
_EMPHATIC = re.compile(
    r"ALWAYS|ATTENTION|CANNOT|CAUTION|DANGER|DON['’]T|IMPORTANT|MUST|NEVER|NOTE|NOTICE|NOT|ONLY|PLEASE|URGENT|VERY"
    r"|WARNING|ACHTUNG|HINWEIS|NICHT|WARNUNG|WICHTIG"
)
_RUN_LETTERS = 10
_ACRONYM_LETTERS = 6


def lower_capitals(sentence: str, language: str | None) -> tuple[str, list[tuple[int, int]]]:
    """The sentence, at the same length, as a model should read it, and the spans to put into capitals again."""
    if not _TWO_CAPITALS.search(sentence):
        return sentence, []
    runs: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(sentence):
        if word[0].isupper():
            runs[-1].append(word)
        elif runs[-1] and not word[0].isdigit():
            runs.append([])
    whole = sentence.isupper() and len(runs) == 1
    letters = list(sentence)
    spans = []
    for run in runs:
        words = [word for word in run if _is_word(word[0])]
        if language and _is_shouted([word[0] for word in words], whole):
            words = [word for word in words if not _is_unlisted_acronym(word[0], language)]
        if not _is_shouted([word[0] for word in words], whole):
            continue
        spans.append((0, len(sentence)) if whole else (words[0].start(), words[-1].end()))
        first = LETTER.search(sentence)
        for word in words:
            keeps_capital = word[0].partition("'")[0] == "I" or (first and word.start() == first.start())
            for index in range(word.start() + bool(keeps_capital), word.end()):
                letters[index] = letters[index].lower()[0]
    return "".join(letters), spans


def _is_word(word: str) -> bool:
    is_spelled_out = "&" in word or any(map(str.isdigit, word)) or not _VOWEL.search(word)
    return not is_spelled_out and not _ACRONYM.fullmatch(word)


def _is_unlisted_acronym(word: str, language: str) -> bool:
    return 1 < len(word) <= _ACRONYM_LETTERS and word.isalpha() and in_dictionary(word.lower(), language) is False


def _is_shouted(words: list[str], whole: bool) -> bool:
    if whole:
        return len(words) > 1 or any(len(word) > 3 or _SHORT_WORD.fullmatch(word) for word in words)
    # Among small letters, a word or two in capitals are usually a name or a constant.
    is_phrase = len(words) > 1 and sum(map(len, words)) >= _RUN_LETTERS and max(map(len, words)) > 3
    return is_phrase or any(_EMPHATIC.fullmatch(word) for word in words)


def upper(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in ("tr", "az") else text).upper()
