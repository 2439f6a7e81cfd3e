"""What every translatable format provides, and the part of it that they all share.

A document is its decoded text plus a list of spots: ranges of that text, each holding one unit. Writing replaces the
ranges whose text changes and nothing else, so no format is ever serialised from a tree.
"""

import codecs
import json
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from sobita.core.errors import InputError
from sobita.core.records import MAX_SEGMENT_CHARACTERS
from sobita.formats.documents.splice import NEWLINE, Cut, Edit, Entry, additions, newline_of, splice, splice_nested
from sobita.formats.limits import check_segment


class Plural(NamedTuple):
    """One plural form: the placeholder that holds the count, and numbers that take this form in the target."""

    placeholder: str
    samples: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Unit:
    """One segment of a document. Inline codes stand in its text as `<g1>..</g1>` and `<x2/>`."""

    source: str
    target: str = ""
    """The translation that a bilingual file already holds."""
    key: Hashable = None
    """What identifies the unit in both a file and its translation, if the format has keys."""
    context: str = ""
    unreviewed: str = ""
    """Why `target` must not be learned, such as `fuzzy`."""
    locked: bool = False
    plural: Plural | None = None
    languages: tuple[str, str] | None = None
    """Source and target language, where they can differ within a file."""


class Spot(NamedTuple):
    """Where a unit's translation goes. `render` escapes it, and may cut codes out of the document's text."""

    unit: Unit
    start: int
    end: int
    render: Callable[[str, Cut], str]


class Document(ABC):
    """A file to translate. A format sets the class attributes and defines `read`; the other hooks are optional."""

    suffixes: ClassVar[tuple[str, ...]]
    bilingual: ClassVar[bool] = False
    """Whether the file holds both source and target, and so can serve as a memory."""
    keyed: ClassVar[bool] = False
    """Whether an earlier translation of the file can be merged with it. If so, `entries` is defined."""
    unencodable: ClassVar[str] = "strict"
    """The codec error handler for characters that the file's encoding lacks. If it fails, UTF-8 is written."""

    def __init__(self, data: bytes, name: str, encoding: str | None = None) -> None:
        """`name` is for messages. `encoding` applies to a file that does not state its own."""
        self.name = name
        self.source = ""
        """The source language as the file names it, if it does."""
        self.target = ""
        """The target language: as a bilingual file names it, or as given to `aim`."""
        self.notes: list[str] = []
        """What the user should know about a merge."""
        self._given_encoding = encoding
        self._line_starts: list[int] = []
        self._load(data)

    @classmethod
    def recognises(cls, data: bytes) -> bool:
        """Whether a file found in a folder is of this format, where other things share its suffix."""
        return True

    @abstractmethod
    def read(self) -> Iterable[Spot]:
        """Parse `self.text`, and note the languages that it names."""

    def declared_encoding(self) -> str | None:
        return None

    def adaptation(self, language: str) -> Iterable[Edit]:
        """Edits that name the target language and make room for each of its plural forms."""
        return ()

    def marks(self, written: Iterable[int], machine: bool) -> Iterable[Edit]:
        """Edits that set the state of the units just written: awaiting review if `machine`, or else translated."""
        return ()

    def entries(self) -> Entry:
        raise NotImplementedError

    def aim(self, language: str) -> None:
        """Make this a file for the target language."""
        edits = list(self.adaptation(language))
        self.target = language
        self.apply(edits)
        self.target = language  # in whatever way the file spells it

    def complete(self, original: Self) -> None:
        """Take from `original` the entries that this translation of it lacks."""
        self.apply(additions(self.entries(), original.entries(), original.text, self.newline, self.name))

    def write(self, translations: Mapping[int, str], *, marks: bool = True) -> bytes:
        """The file with these translations, keyed by their index in `units`."""
        changed = self.changed(translations)
        if not changed and not (marks and self.bilingual):
            return self.data
        states = self.marks(translations if marks else changed, marks)
        spots = [(self.spots[index], text) for index, text in changed.items()]
        pieces = [(spot.start, spot.end, _bound(spot.render, text)) for spot, text in spots]
        return self.encode(splice(self.text, [*states, *splice_nested(self.text, pieces)]))

    def changed(self, translations: Mapping[int, str]) -> dict[int, str]:
        """Those that differ from the text already there."""
        return {
            index: text
            for index, text in sorted(translations.items())
            if text != (self.units[index].target if self.bilingual else self.units[index].source)
        }

    def apply(self, edits: Iterable[Edit]) -> None:
        """Edit the text and read it again."""
        text = splice(self.text, edits)
        if text != self.text:
            self._load(self.encode(text))

    def encode(self, text: str) -> bytes:
        if text == self.text:
            return self.data
        try:
            return (self._mark + text).encode(self.encoding, self.unencodable)
        except UnicodeEncodeError:
            self._given_encoding = None
            return text.encode("utf-8", "replace")

    def place(self, offset: int) -> str:
        if not self._line_starts:
            self._line_starts = [0, *(match.end() for match in NEWLINE.finditer(self.text))]
        return f"{self.name}, line {bisect_right(self._line_starts, offset)}"

    def _load(self, data: bytes) -> None:
        self.data = data
        self._line_starts = []
        self._decode()
        self.newline = newline_of(self.text)
        self.spots = list(self.read())
        self.units = [spot.unit for spot in self.spots]
        for spot in self.spots:
            if len(spot.unit.source) > MAX_SEGMENT_CHARACTERS:
                check_segment(spot.unit.source, self.place(spot.start))

    def _decode(self) -> None:
        # JSON's rule, which goes by the byte order mark, suits any text. The mark itself is kept for writing.
        unicode: str = json.detect_encoding(self.data)
        if unicode in ("utf-16", "utf-32"):
            unicode += "-le" if self.data.startswith(codecs.BOM_LE) else "-be"
        encoding = unicode.removesuffix("-sig")
        if unicode == "utf-8":
            encoding = self.declared_encoding() or self._given_encoding or encoding
        try:
            text = self.data.decode(encoding)
        except LookupError as error:
            raise InputError(f"{self.name}: unknown encoding {encoding!r}") from error
        except UnicodeDecodeError as error:
            line = self.data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{self.name}, line {line}: the text is not {encoding.upper()}; save the file as UTF-8, "
                "or name its encoding, as in --encoding windows-1252"
            ) from error
        self.encoding = codecs.lookup(encoding).name
        self.text = text.removeprefix("\ufeff")
        self._mark = text[: len(text) - len(self.text)]
        if "\0" in text:
            raise InputError(f"{self.place(self.text.index(chr(0)))}: this is binary data, not text")


def _bound(render: Callable[[str, Cut], str], text: str) -> Callable[[Cut], str]:
    return lambda cut: render(text, cut)
