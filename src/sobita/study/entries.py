"""Corpora in files: sentences, each with any number of references and perhaps a domain."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lxml import etree
from rapidfuzz import fuzz

from sobita.core.records import Pair, Skipped
from sobita.formats.exchange import export_format, suffix, tables
from sobita.formats.exchange.columns import Columns, Row, filled_width, own_header
from sobita.formats.exchange.lines import write_text
from sobita.formats.limits import check_segment
from sobita.memory.files import find_inputs, read_inputs
from sobita.store import ImportReport
from sobita.text.inflection.dictionary import fold
from sobita.text.sentences import UNSPACED

TABLE_FORMATS = ("tsv", "csv")
FORMATS = (*TABLE_FORMATS, "xlf", "xliff")

_WORD = re.compile(rf"(?=\w)[{UNSPACED}]{{1,3}}|\w[^\s{UNSPACED}]*")
_DOMAIN_HEADERS = {"domain", "label", "category", "topic"}
_PARAPHRASE_RATIO = 50
_XLIFF = "urn:oasis:names:tc:xliff:document:1.2"
_NOT_WORD = re.compile(r"[\s!-/:-@\[-`{-~¡«»¿\u2010-\u2027\u3001-\u3003\u300c-\u300f！，？]+")


class Entry(NamedTuple):
    source: str
    references: tuple[str, ...] = ()
    domain: str = ""


def wording(text: str) -> str:
    """What repeats of a text have in common: all but letter case, spacing and punctuation."""
    return _NOT_WORD.sub(" ", fold(text)).strip() or text


def count_words(text: str) -> int:
    """Where no spaces show the words, up to three characters count as one."""
    return len(_WORD.findall(text))


def sample[Item](items: Sequence[Item], count: int, seed: int) -> list[Item]:
    """`count` items in random order. With the same items and seed, a larger sample begins with a smaller one."""
    shuffled = list(items)
    random.Random(seed).shuffle(shuffled)
    return shuffled[:count]


def read_entries(
    paths: Sequence[Path], source: str, target: str, report: ImportReport, encoding: str | None = None
) -> list[Entry]:
    """A row or unit each, translated or not, from any format of memory. Others are counted in `report`.

    A table with a header may have several target columns, and one headed `domain`. Without a header,
    further references follow the first.
    """
    entries = []
    for files in find_inputs(list(paths), source, target, encoding):
        is_table = len(files) == 1 and suffix(files[0]) in {*tables.SUFFIXES, ".txt", ""}
        for row in (
            _read_table(files[0], source, target, encoding)
            if is_table
            else read_inputs([files], source, target, encoding)
        ):
            if isinstance(row, Skipped):
                report.skip(row)
            else:
                entries.append(Entry(row.source, (row.target,)) if isinstance(row, Pair) else row)
    return entries


def _read_table(path: Path, source: str, target: str, encoding: str | None) -> Iterator[Entry | Skipped]:
    further: list[int] | None = None
    for row in tables._read(path, source, target, encoding, notes=True):
        if isinstance(row, Skipped):
            yield row
            continue
        table, number, cells = row
        columns, place = table.columns, f"{table.sheet.place} {number}"
        check_segment(max(cells, key=len), place)
        header = [] if columns.header is None else table.sample[columns.header][1]
        targets = list(columns.targets)
        if not header:
            further = _paraphrase_columns(table.sample, columns) if further is None else further
            targets += [*further, *range(columns.width, len(cells))]
        domain = next((cells[i] for i, name in enumerate(header) if name.strip().lower() in _DOMAIN_HEADERS), "")
        references = dict.fromkeys(text for i in targets if (text := cells[i].strip()))
        if header and table.sheet.separator and filled_width(cells) > columns.width:
            yield Skipped(place, "more cells than the table has columns")
        elif text := cells[columns.source].strip():
            yield Entry(text, tuple(references), " ".join(domain.split()))
        else:
            yield Skipped(place, "no source text")


def _paraphrase_columns(sample: Sequence[Row], columns: Columns) -> list[int]:
    """The columns that resemble the target's, as further references do and keys, notes and labels do not."""
    target = columns.targets[0]
    rows = [cells for _, cells in sample if len(cells) >= columns.width]
    likeness = {
        i: [fuzz.ratio(cells[i], cells[target]) for cells in rows if cells[i].strip()]
        for i in range(max(columns.source, target) + 1, columns.width)
    }
    return [i for i, ratios in likeness.items() if sum(ratios) > _PARAPHRASE_RATIO * len(ratios)]


def merged(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each source, with all its references and its first domain. Domains are spelled as first met."""
    by_source: dict[str, tuple[dict[str, None], list[str]]] = {}
    spellings: dict[str, str] = {}
    for entry in entries:
        references, domains = by_source.setdefault(entry.source.strip(), ({}, []))
        references.update(dict.fromkeys(text.strip() for text in entry.references))
        if entry.domain:
            domains.append(spellings.setdefault(fold(entry.domain), entry.domain))
    return [Entry(text, tuple(found), domains[0] if domains else "") for text, (found, domains) in by_source.items()]


def write_entries(path: Path, entries: Sequence[Entry], source: str, target: str, *, blanks: int = 0) -> None:
    """Write a table, or XLIFF without references, as the name says. `blanks` is as in `format_table`."""
    format = export_format(path, None, FORMATS)
    if format in TABLE_FORMATS:
        write_text(path, format_table(entries, source, target, format, blanks=blanks))
    else:
        write_text(path, [_format_xliff(entries, source, target)])


def format_table(entries: Sequence[Entry], source: str, target: str, format: str, *, blanks: int = 0) -> Iterator[str]:
    """With `blanks`, the table is one to fill in: it has at least that many target columns, and a domain column."""
    width = max(1, blanks, *(len(entry.references) for entry in entries))
    header = own_header(source, target)
    header += [f"{header[1]} {number}" for number in range(2, width + 1)]
    header += ["domain"] * bool(blanks or any(entry.domain for entry in entries))
    rows = ([text, *found, *[""] * (width - len(found)), domain][: len(header)] for text, found, domain in entries)
    return tables._format(header, rows, format)


def _format_xliff(entries: Sequence[Entry], source: str, target: str) -> str:
    root = etree.Element("xliff", xmlns=_XLIFF, version="1.2")
    about = {"original": "requests", "datatype": "plaintext", "source-language": source, "target-language": target}
    body = etree.SubElement(etree.SubElement(root, "file", about), "body")
    for number, entry in enumerate(entries, 1):
        etree.SubElement(etree.SubElement(body, "trans-unit", id=str(number)), "source").text = entry.source
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True).decode()
