"""Putting pairs and terms into a ModernMT memory. Each function returns the number of entries that it was given."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise, permutations
from pathlib import Path

from sobita.core.errors import InputError, LimitError
from sobita.core.records import Pair, Term
from sobita.formats import xml
from sobita.formats.exchange import delimited, tmx
from sobita.formats.limits import open_stream
from sobita.server import files
from sobita.server.dialects import common
from sobita.server.dialects.fields import Fields
from sobita.server.service import Caller
from sobita.store import Glossary, Memory, Title
from sobita.text.languages import normal, serves

_MOST_LANGUAGES = 60
_MOST_TERMS = 1_000_000
_MOST_TMX_PAIRS = 12
_LABELS_AT_ONCE = 5000

Entry = tuple[str | None, list[tuple[str, str]]]
"""A glossary entry's tuid, and its term in each language."""


def upload(asked: Fields, name: str, suffix: str) -> files.Upload:
    """The field decides a file's format here, and not its name."""
    file = asked.file(name)
    packed = asked.optional("compression") == "gzip" or file.name.lower().endswith(".gz")
    return file._replace(name=f"{name}.{suffix}" + ".gz" * packed)


def add_pair(caller: Caller, title: Title, asked: Fields, *, replace: bool = False) -> int:
    pair = Pair(asked.text("sentence"), asked.text("translation"))
    tuid = asked.text("tuid") if replace else asked.optional("tuid")
    with caller.service.store.transaction():
        memory = caller.writing(Memory).open(title.id, asked.text("source"), asked.text("target"), create=True)
        if tuid and replace:
            memory.remove_labelled(tuid)
        memory.add(pair)
        memory.label([(tuid, pair)] if tuid else [])
    caller.service.metrics.learned.inc()
    return 1


def import_tmx(caller: Caller, title: Title, asked: Fields) -> int:
    """The request names no languages, so each pair on offer is read that the file has."""
    with files.on_disk([upload(asked, "tmx", "tmx")]) as [path]:
        languages: dict[str, None] = {}
        labelled = False
        for unit in _units(path):
            languages |= {
                variant.get(xml.XML_LANG) or variant.get("lang") or "": None for variant in unit.iter("{*}tuv")
            }
            labelled = labelled or bool(unit.get("tuid"))
            _check_languages(len(languages))
        size, pairs, empty = 0, _pairs_on_offer(caller, list(languages)), []
        for source, target in pairs:
            try:
                report = files.import_files(caller, Memory, title.id, [path], source, target)
            except InputError as error:  # the file is sound, but no unit has both languages
                empty.append(error)
                if isinstance(error, LimitError) or len(empty) == len(pairs):
                    raise
                continue
            size += report.added + report.duplicates
            if labelled:
                memory = caller.writing(Memory).open(title.id, source, target)
                read = zip(_tuids(path), tmx.read_pairs(path, source, target), strict=True)
                labels = ((tuid, pair) for tuid, pair in read if tuid and isinstance(pair, Pair))
                while some := list(islice(labels, _LABELS_AT_ONCE)):
                    memory.label(some)
    return size


def _units(path: Path) -> Iterator[xml.Element]:
    with open_stream(path) as stream:
        yield from xml.elements(stream, str(path), "tu")


def _tuids(path: Path) -> Iterator[str | None]:
    return (unit.get("tuid") for unit in _units(path))


def _pairs_on_offer(caller: Caller, found: list[str]) -> list[tuple[str, str]]:
    models = caller.service.models
    held = {code for code in models.languages if any(serves(language, code) for language in found)}
    pairs = [(source, target) for source, target in models.pairs if source in held and target in held]
    if len(pairs) > _MOST_TMX_PAIRS:  # a multilingual file meets a multilingual model
        pairs = [(source, target) for source, target in pairs if serves(found[0], source)]
    if not pairs:
        raise InputError(f"the TMX file has no language pair that is on offer; it has {', '.join(found) or 'no units'}")
    return pairs


def add_terms(caller: Caller, title: Title, asked: Fields, *, replace: bool = False) -> int:
    """A `unidirectional` entry leads from its first language to its second, an `equivalent` one from each to each."""
    kind = asked.text("type")
    if kind not in ("unidirectional", "equivalent"):
        raise InputError("type must be unidirectional or equivalent")
    if "csv" in asked:
        with files.on_disk([upload(asked, "csv", "csv")]) as [path]:
            size, terms = _by_languages(_read_entries(path), kind)
    else:
        written = [(normal(term.text("language")), term.text("term")) for term in asked.records("terms")]
        size, terms = _by_languages(iter([(asked.optional("tuid"), written)]), kind)
    catalogue = caller.writing(Glossary)
    with caller.service.store.transaction():
        if replace and (tuid := asked.optional("tuid")) and title.name in catalogue:
            for glossary in catalogue.collections(title.name):
                glossary.remove_labelled(tuid)
        for (source, target), rows in terms.items():
            glossary = catalogue.open(title.name, source, target, create=True)
            if replace:
                glossary.remove(id for tuid, term in rows if not tuid for id, _ in glossary.find(term.source))
            glossary.add_all(term for _, term in rows)
            glossary.label((tuid, term) for tuid, term in rows if tuid)
    return size


def _read_entries(path: Path) -> Iterator[Entry]:
    """The first row has the languages, perhaps after a column `tuid`."""
    rows = (cells for _, cells in delimited.read_sheet(path).rows if "".join(cells).strip())
    header = [cell.strip() for cell in next(rows, [])]
    first = int(bool(header) and header[0].lower() == "tuid")
    try:
        languages = [cell and normal(cell) for cell in header[first:]]
    except InputError as error:
        raise InputError(f"the glossary's first row must have its languages: {error}") from error
    for cells in rows:
        written = [(language, text) for language, text in zip(languages, cells[first:], strict=False) if language]
        yield cells[0] if first else None, written


def _by_languages(
    entries: Iterator[Entry], kind: str
) -> tuple[int, dict[tuple[str, str], list[tuple[str | None, Term]]]]:
    terms = defaultdict(list)
    size = count = 0
    for tuid, written in entries:
        _check_languages(len(written))
        size += 1
        if kind == "unidirectional" and len(written) > 2:
            raise InputError("a unidirectional entry has just two languages")
        couples = permutations(written, 2) if kind == "equivalent" else pairwise(written)
        for (source, text), (target, translation) in couples:
            if source != target and text.strip() and translation.strip():
                terms[source, target].append((tuid, common.term(text.strip(), translation.strip())))
                count += 1
        if count > _MOST_TERMS:
            raise LimitError(f"a request may bring at most {_MOST_TERMS:,} pairs of terms")
    if not terms:
        raise InputError("there is no term in two languages")
    return size, terms


def _check_languages(count: int) -> None:
    if count > _MOST_LANGUAGES:
        raise LimitError(f"a file or an entry may have at most {_MOST_LANGUAGES} languages")
