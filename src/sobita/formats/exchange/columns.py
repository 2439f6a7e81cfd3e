"""Which columns of a table hold the source, the target and the context or rule."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sobita.core.errors import InputError
from sobita.formats.exchange.multilingual import choose, other_languages
from sobita.text.languages import base, normal, serves

SAMPLE_ROWS = 200
_MOST_ROWS_ABOVE_HEADER = 20
_LONGEST_LABEL = 60

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

_ROLES = {
    "source": "source|src|original|orig|msgid|quelle|quelltext|ausgangstext|origen|sorgente|lahtetekst|term|text",
    "target": "target|tgt|trg|translation|translated|msgstr|ziel|zieltext|ubersetzung|cible|traduction|destino|"
    "traduccion|traduzione|sihttekst|tolge",
    "context": "context|msgctxt|key|kontext|contexte",
    "rule": "rule",
    "status": "status|usage|usage status",
    "keep": "dnt|do not translate|keep",
    "forbid": "forbid|forbidden|deprecated|do not use",
    "source language": "source language|source lang|src lang|source locale",
    "target language": "target language|target lang|tgt lang|target locale",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split("|")}
_FILLER = {"text", "term", "terms", "segment", "sentence", "string", "phrase", "word", "name", "preferred"}
_CODE = re.compile(r"[a-z]{2,3}(?:[-_](?:[a-z]{4}|[a-z]{2}|\d{3}))*", re.IGNORECASE)


class Sheet(NamedTuple):
    """`place` is what precedes a row's number in a message. `separator` is empty if cells cannot spill over."""

    place: str
    rows: Iterator[Row]
    separator: str = ""


class Columns(NamedTuple):
    """`header` is the position of the header among the sampled rows. `roles` has the other columns that matter."""

    source: int
    targets: tuple[int, ...]
    roles: dict[str, int]
    width: int
    header: int | None = None
    note: str = ""
    """A guess that the user should hear of."""


class UnfitHeader(Exception):
    """A table has a header, but not for the languages wanted. The message says what it has."""


class _Label(NamedTuple):
    role: str = ""
    language: str = ""


def own_header(source: str, target: str) -> list[str]:
    return [f"source ({source})", f"target ({target})"]


def is_own_header(cells: list[str]) -> bool:
    return bool(re.fullmatch(r"source \([\w-]+\)\ttarget \([\w-]+\)", "\t".join(cells[:2])))


def find_columns(sample: list[list[str]], source: str, target: str) -> Columns | None:
    """The columns, if there is a header among the first rows that are not empty."""
    below_data = False
    for position, cells in enumerate(sample[:_MOST_ROWS_ABOVE_HEADER]):
        if sum(bool(cell.strip()) for cell in cells) < 2:
            continue
        following = sample[position + 1] if position + 1 < len(sample) and not is_own_header(cells) else []
        # A label that the next row repeats is a value, as in a column of language codes.
        repeated = {i for i, (cell, below) in enumerate(zip(cells, following, strict=False)) if cell == below}
        labels = [_Label() if i in repeated else _label(cell, source, target) for i, cell in enumerate(cells)]
        if columns := _by_labels(labels, source, target):
            return columns._replace(header=position)
        if not below_data:
            _check_not_header(labels, cells)
        below_data = True
    return None


def _by_labels(labels: list[_Label], source: str, target: str) -> Columns | None:
    texts = {i: label for i, label in enumerate(labels) if label.role in ("", "source", "target")}
    languages = tuple(texts[i].language if i in texts else "" for i in range(len(labels)))
    sources = [i for i, label in texts.items() if label == ("source", "")]
    targets = [i for i, label in texts.items() if label == ("target", "")]
    if both := choose(languages, source, target):
        sources, targets = [both[0]], [both[1]]
    else:
        sources = sources or [i for i in texts if serves(languages[i], source)]
        targets = targets or [i for i in texts if serves(languages[i], target)]
    if not sources or not targets or sources[0] == targets[0]:
        return None
    alternatives = [i for i in texts if labels[i] == labels[targets[0]] and i != sources[0]]
    roles = {
        label.role: i
        for i, label in reversed(list(enumerate(labels)))
        if i not in texts and (not label.language or serves(label.language, target))
    }
    return Columns(sources[0], tuple(alternatives), roles, len(labels))


def _check_not_header(labels: list[_Label], cells: list[str]) -> None:
    """Stop at a first row that looks like a header, since going by position could then take the wrong columns."""
    languages = list(dict.fromkeys(label.language for label in labels if label.language))
    roles = {label.role for label in labels if not label.language}
    if len(languages) > 1 or (languages and roles & {"source", "target"}):
        raise UnfitHeader(other_languages(", ".join(languages)))
    names_text = languages or roles & {"source", "target"}
    half_own = any(re.fullmatch(r"(source|target) \([\w-]+\)", cell) for cell in cells)
    if half_own or (names_text and roles - {"", "source", "target"}):
        found = ", ".join(cell.strip()[:_LONGEST_LABEL] for cell in cells[:20])
        raise UnfitHeader(f"the header lacks a source or a target column: {found}")


def filled_width(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _label(cell: str, source: str, target: str) -> _Label:
    """What a cell says if it is a column's name, such as `Source`, `de_DE`, `Target (German)` or `en_text`."""
    if len(cell) > _LONGEST_LABEL:
        return _Label()
    text = _plain(re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z]{3})", " ", cell))
    words = re.findall(r"[^\W_]+", text)
    if words and words[-1].isdigit() and len(words[-1]) < 3:  # Target 2
        words.pop()
    if role := _ROLE_OF.get(" ".join(words)):
        return _Label(role)
    words = [word for word in words if word not in _FILLER]
    if role := _ROLE_OF.get(" ".join(words)):
        return _Label(role)
    roles = [_ROLE_OF[word] for word in words if word in _ROLE_OF]
    language = _language([word for word in words if word not in _ROLE_OF], source, target)
    return _Label(roles[0] if roles else "", language) if language else _Label()


def _language(words: list[str], source: str, target: str) -> str:
    if not 0 < len(words) <= 4:
        return ""
    code = "-".join(words)
    # Nearly any three letters are some language's code, so they count only for the languages wanted.
    if known_code(code) or (_CODE.fullmatch(code) and (serves(code, source) or serves(code, target))):
        return normal(code)
    languages, varieties = _names(base(source), base(target))
    if named := languages.get(" ".join(words)):
        return named
    if words[0] in languages:
        rest = " ".join(words[1:])
        if rest in varieties:
            return f"{languages[words[0]]}-{varieties[rest]}"
        if known_code(rest := "-".join(words[1:])) and serves(rest, languages[words[0]]):  # German (de-DE)
            return normal(rest)
    return ""


def known_code(code: str) -> bool:
    try:
        return bool(_CODE.fullmatch(code)) and len(re.split("[-_]", code)[0]) == 2 and bool(normal(code))
    except InputError:
        return False


@lru_cache(maxsize=32)
def _names(source: str, target: str) -> tuple[dict[str, str], dict[str, str]]:
    """Codes by name, of languages and of regions and scripts, in English and in the table's own languages."""
    from babel import Locale, localedata

    languages: dict[str, str] = {}
    varieties = {"us": "US", "uk": "GB", "simplified": "Hans", "traditional": "Hant"}
    for locale in map(Locale, filter(localedata.exists, (target, source, "en"))):
        for code, name in locale.languages.items():
            if len(code.partition("_")[0]) == 2 or code in (source, target):
                languages[_plain(name)] = code.replace("_", "-")
        varieties |= {_plain(name): code for code, name in locale.territories.items()}
    return languages, varieties


def _plain(text: str) -> str:
    """Lower case without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
