"""One file into one language: bytes in, bytes out. Nothing here knows a path."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sobita.bulk.journal import Journal
from sobita.bulk.segments import Translates, translate_units
from sobita.core.errors import InputError
from sobita.core.records import Pair, Progress
from sobita.formats.documents import Document, Unit, format_of
from sobita.text import languages

MakeTranslator = Callable[[str, str], Translates]
"""Gives the translator from a source to a target language."""

_FEWEST_COPIES = 3


@dataclass(frozen=True, slots=True)
class Options:
    format: str | None = None
    """A name in `formats.documents.FORMATS`; by default, the suffix of the file's name decides."""
    overwrite: bool = False
    marks: bool = True
    """Whether machine output is marked for review, in the formats that can say so."""
    encoding: str | None = None


@dataclass(frozen=True, slots=True)
class Result:
    data: bytes
    translated: int
    kept: int
    notes: tuple[str, ...]
    """What a reviewer should look at first."""


class Job:
    """Making a job reads and checks the file, so bad input is refused before a model is loaded.

    `name` gives the format and appears in messages. A language left out is taken from the file. `earlier` is the name
    and content of a translation made before, which is filled in; a format without keys ignores it.
    """

    def __init__(
        self,
        data: bytes,
        name: str,
        source: str | None = None,
        target: str | None = None,
        options: Options | None = None,
        earlier: tuple[str, bytes] | None = None,
    ) -> None:
        self.options = options = options or Options()
        self._data = data
        kind = format_of(name, options.format)
        document = kind(data, name, options.encoding)
        self.source, self.target = _languages(document, source, target)
        self.retargeted = kind.bilingual and not _agree(document.target, self.target)
        """Whether the file was one for another language, whose translations are dropped."""
        if self.retargeted:
            blanks = {index: "" for index, unit in enumerate(document.units) if unit.target and not unit.locked}
            document = kind(document.write(blanks, marks=False), name, options.encoding)
        document.aim(self.target)
        self._merged = bool(earlier and kind.keyed and not options.overwrite)
        self._pairs = [] if options.overwrite else _pairs(document.units)
        units = dict(enumerate(document.units))
        if earlier and self._merged:
            original, document = document, kind(earlier[1], earlier[0], options.encoding)
            units = _merge(document, original, self.target)
            self._pairs += _pairs([unit for unit in units.values() if kind.bilingual or unit.source != unit.target])
        self._document = document
        units = {index: unit for index, unit in units.items() if not unit.locked}
        afresh = options.overwrite or self._is_a_copy(list(units.values()))
        if afresh:
            self._pairs = []
        self._pending = {index: unit for index, unit in units.items() if afresh or not unit.target}
        self._kept = len(units) - len(self._pending)
        self.total = len(self._pending)
        """The number of segments to translate, which is what `progress` adds up to."""

    def run(
        self, make_translator: MakeTranslator, progress: Progress | None = None, journal: Journal | None = None
    ) -> Result:
        document, notes = self._document, list(self._document.notes)
        texts = {}
        if self._pending:
            translator = make_translator(self.source, self.target)
            units = list(self._pending.values())
            journal = Journal() if journal is None else journal
            done = translate_units(units, translator, self._pairs, document.name, progress, journal)
            for index, outcome in zip(self._pending, done, strict=True):
                texts[index] = outcome.text
                notes += [f"{_excerpt(self._pending[index].source)}: {problem}" for problem in outcome.problems]
        marked = self.options.marks and document.bilingual and texts
        untouched = not (self._merged or self.retargeted or marked or document.changed(texts))
        data = self._data if untouched else document.write(texts, marks=self.options.marks)
        return Result(data, len(texts), self._kept, tuple(notes))

    @property
    def shared_units(self) -> list[Unit]:
        """The units to translate, if they can go with those of other files: the file adds no pairs of its own."""
        return [] if self._pairs else list(self._pending.values())

    def _is_a_copy(self, units: list[Unit]) -> bool:
        """Tools and people often start a translation by copying the source into every target."""
        return (
            len(units) >= _FEWEST_COPIES
            and languages.base(self.source) != languages.base(self.target)
            and all(unit.target == unit.source for unit in units)
        )


def _languages(document: Document, source: str | None, target: str | None) -> tuple[str, str]:
    name = document.name
    named = sorted({unit.languages for unit in document.units if unit.languages})
    if any(not _agree(pair[0], named[0][0]) or not _agree(pair[1], named[0][1]) for pair in named):
        found = ", ".join(" to ".join(pair) for pair in named)
        raise InputError(f"{name} has parts in different languages ({found}); export one pair to a file")
    # A web page's template often says lang="en" whatever the page holds, so only a bilingual file is believed over -s.
    if source and document.bilingual and not _agree(languages.base(source), document.source):
        raise InputError(f"{name} says that its source language is {document.source}, not {source}")
    source = source or document.source or ("en" if document.bilingual else "")
    target = target or document.target
    if not source or not target:
        side = "target" if source else "source"
        raise InputError(f"{name} does not name its {side} language; give it with -{side[0]}")
    try:
        return languages.normal(source), languages.normal(target)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _agree(first: str, second: str) -> bool:
    """Whether two codes can mean one language. What is missing, or is no code (`LANGUAGE`), agrees with anything."""
    try:
        return languages.serves(languages.normal(first), second)
    except InputError:
        return True


def _merge(earlier: Document, original: Document, target: str) -> dict[int, Unit]:
    """Complete an earlier translation, and give its units their source and any text that it had for them."""
    named = earlier.target if earlier.bilingual else earlier.source
    if not _agree(named, target):
        raise InputError(f"{earlier.name} is a file for {named}, not {target}; --overwrite replaces it")
    had = {unit.key: unit.source for unit in earlier.units if unit.source.strip()}
    earlier.complete(original)
    if earlier.bilingual:
        earlier.aim(target)
        return dict(enumerate(earlier.units))
    sources = {unit.key: unit for unit in original.units}
    return {
        index: replace(sources[unit.key], target=had.get(unit.key, ""))
        for index, unit in enumerate(earlier.units)
        if unit.key in sources
    }


def _pairs(units: list[Unit]) -> list[Pair]:
    reviewed = (unit for unit in units if unit.source.strip() and unit.target.strip() and not unit.unreviewed)
    return [Pair(unit.source, unit.target, unit.context) for unit in reviewed]


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
