"""CSV and TSV as rows of cells: which separator a file uses, and whether its quotation marks are syntax or text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from sobita.core.errors import InputError
from sobita.formats.exchange import suffix
from sobita.formats.exchange.columns import SAMPLE_ROWS, Row, Sheet, is_own_header
from sobita.formats.exchange.lines import MAX_LINE_CHARACTERS, read_lines

_SEPARATORS = "\t;|,"  # the rarer in running text, the earlier
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED = r'"(?:[^"]|"")*+"'
_TAB_CELL = re.compile(rf'{_QUOTED}|[^"\t\n]++')
_TAB_RECORD = re.compile(rf"(?:{_TAB_CELL.pattern})?+(?:\t(?:{_TAB_CELL.pattern})?+)*+")
_NEEDS_QUOTES = re.compile(r'["\t\r\n]')

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def read_sheet(path: Path, encoding: str | None = None) -> Sheet:
    sample = list(islice(read_lines(path, encoding), SAMPLE_ROWS))
    hint = _SEPARATOR_HINT.fullmatch(sample[0]) if sample else None
    separator = hint[1] if hint else _separator(sample, "," if suffix(path) == ".csv" else "\t")
    quoted = separator != "\t" or _has_quoted_cells(read_lines(path, encoding))
    lines = read_lines(path, encoding)
    rows = _quoted_rows(lines, separator, path) if quoted else _plain_rows(lines)
    return Sheet(f"{path}, line", islice(rows, bool(hint), None), separator)


def format_rows(rows: Iterable[Iterable[str]], format: str) -> Iterator[str]:
    if format == "csv":
        yield "\ufeff"  # or Excel does not read UTF-8
        yield from (",".join(map(_quote, row)) + "\r\n" for row in rows)
    else:
        for row in rows:
            yield "\t".join(_quote(cell) if _NEEDS_QUOTES.search(cell) else cell for cell in row)
            yield "\n"


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def _plain_rows(lines: Iterable[str]) -> Iterator[Row]:
    return ((number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(lines, 1))


def _quoted_rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(_unpadded(lines), delimiter=separator, strict=True, skipinitialspace=separator != "\t")
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: a cell's quotation marks are missing, unclosed or not doubled ({error})"
        ) from error


def _unpadded(lines: Iterable[str]) -> Iterator[str]:
    """The csv module refuses spaces after a row's last quotation mark."""
    inside = False
    for line in lines:
        inside ^= line.count('"') % 2 == 1
        bare = line.rstrip(" \r\n")
        yield bare + "\n" if not inside and bare.endswith('"') else line


def _separator(sample: list[str], usual: str) -> str:
    """The separator that cuts most rows into the same number of cells."""
    agreement = {separator: _agreement(_widths(sample, separator)) for separator in _SEPARATORS}
    agreement["\t"] = max(agreement["\t"], _agreement([line.count("\t") + 1 for line in sample if line.strip()]))
    best = max(agreement, key=agreement.__getitem__)
    if usual != "\t":
        return best if agreement[best] >= 0.5 else usual
    # Running text has commas too, so a file that has tabs, or should have, needs stronger evidence.
    return best if agreement["\t"] < 0.5 and agreement[best] >= (0.9 if agreement["\t"] else 0.7) else usual


def _widths(sample: list[str], separator: str) -> list[int]:
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=separator != "\t")
    try:
        return [len(cells) for cells in reader if "".join(cells).strip()]
    except csv.Error:
        return []


def _agreement(widths: list[int]) -> float:
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values()) / len(widths) if counts else 0.0


def _has_quoted_cells(lines: Iterator[str]) -> bool:
    """Whether a spreadsheet could have written these tab-separated lines. Most TSV has no quoting at all.

    A spreadsheet quotes every cell with a quotation mark, and other cells only for a reason: they hold a tab or line
    break, or it quotes all that hold a comma (Excel), or it quotes all text.
    """
    first = next(lines, "")
    if is_own_header(first.rstrip("\r\n").split("\t")):
        return True
    needed = for_comma = needless = bare_text = bare_comma = False
    lines = chain([first], lines)
    for line in lines:
        if '"' not in line:
            bare_text = bare_text or any(map(str.isalpha, line))
            bare_comma = bare_comma or "," in line
            continue
        record = _whole_record(line, lines)
        if record is None or not _TAB_RECORD.fullmatch(record):
            return False
        for cell in _TAB_CELL.findall(record):
            if cell[0] != '"':
                bare_text = bare_text or any(map(str.isalpha, cell))
                bare_comma = bare_comma or "," in cell
            elif _NEEDS_QUOTES.search(cell[1:-1]):
                needed = True
            elif "," in cell:
                for_comma = True
            else:
                needless = True
    return needed or (for_comma and not bare_comma and not needless) or ((for_comma or needless) and not bare_text)


def _whole_record(line: str, rest: Iterator[str]) -> str | None:
    """The line with those that its open quotation runs over; None if that is more likely a quotation in the text."""
    parts, quotes, size = [line], line.count('"'), len(line)
    while quotes % 2:
        more = next(rest, None)
        if more is None or size > MAX_LINE_CHARACTERS:
            return None
        parts.append(more)
        quotes += more.count('"')
        size += len(more)
    record = "".join(parts).rstrip("\r\n")
    swallows_rows = len(parts) > 1 and any("\t" in cell and "\n" in cell for cell in re.findall(_QUOTED, record))
    return None if swallows_rows and all("\t" in part for part in parts if part.strip()) else record
