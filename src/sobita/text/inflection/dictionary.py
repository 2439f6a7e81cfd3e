"""simplemma's form-to-lemma dictionaries, readable in both directions and without loading them.

Loaded, the German dictionary takes a second and 130 MB, and Estonian three times that. So each is rewritten once
into a memory-mapped file in the cache: a count, that many sorted keys, then one tab-separated line per lemma with its
forms. A key holds the checksum of a folded word in its upper half and the offset of its line in the lower.
"""

import mmap
import threading
import unicodedata
from array import array
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from zlib import crc32

from sobita.core.paths import cache_folder, replacing

Paradigm = tuple[str, ...]
"""A lemma, then its other forms."""

_FORMAT = 1
_SIMPLEMMA_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs", "fil": "tl"}
_building = threading.Lock()


def fold(text: str) -> str:
    """Drop the differences that do not make another word: letter case, Unicode composition, apostrophe style."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.replace("İ", "i").casefold()).replace("’", "'")


class Dictionary:
    """The paradigms of one language. False, and empty, if simplemma does not have it."""

    def __init__(self, language: str) -> None:
        self._language = _SIMPLEMMA_CODES.get(language, language)
        self.paradigms = lru_cache(maxsize=1 << 13)(self._paradigms)

    def __bool__(self) -> bool:
        return len(self._table[0]) > 0

    def __contains__(self, word: str) -> bool:
        """Whether the word is listed, in exactly this letter case."""
        return any(word in paradigm for paradigm in self.paradigms(word))

    def own_forms(self, lemma: str) -> Paradigm:
        """The paradigm that this word heads, or nothing."""
        return next((paradigm for paradigm in self.paradigms(lemma) if paradigm[0] == lemma), ())

    def _paradigms(self, word: str) -> tuple[Paradigm, ...]:
        """Every paradigm that holds the word, in any letter case."""
        keys, lines, start = self._table
        folded = fold(word)
        checksum = crc32(folded.encode(errors="replace"))
        found = []
        for key in dict.fromkeys(keys[bisect_left(keys, checksum << 32) : bisect_left(keys, (checksum + 1) << 32)]):
            offset = start + (key & 0xFFFFFFFF)
            line = lines[offset : lines.find(b"\n", offset)].decode()
            if folded in fold(line).split("\t"):
                found.append(tuple(line.split("\t")))
        return tuple(found)

    @cached_property
    def _table(self) -> tuple[memoryview, mmap.mmap, int]:
        path = cache_folder() / "dictionaries" / f"{self._language}-{version('simplemma')}-{_FORMAT}.bin"
        with _building:
            if not path.exists():
                _write(self._language, path)
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        start = 8 * (1 + memoryview(data)[:8].cast("Q")[0])
        return memoryview(data)[8:start].cast("Q"), data, start


def _write(language: str, path: Path) -> None:
    import numpy as np

    keys, lines = array("Q"), bytearray()
    for lemma, forms in _forms_by_lemma(language).items():
        line = lemma.encode() + forms
        offset = len(lines)
        keys.extend([crc32(word) << 32 | offset for word in fold(line.decode()).encode().split(b"\t")])
        lines += line + b"\n"
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines([array("Q", [len(keys)]), np.sort(np.asarray(keys)).data, lines])


def _forms_by_lemma(language: str) -> dict[str, bytearray]:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES, DefaultDictionaryFactory

    forms: dict[str, bytearray] = defaultdict(bytearray)
    if language in SUPPORTED_LANGUAGES:
        # A factory of our own, so that the loaded dictionary is freed afterwards.
        for form, lemma in DefaultDictionaryFactory(cache_max_size=0).get_dictionary(language).items():
            forms[lemma] += b"" if form == lemma else b"\t" + form.encode()
    return forms
