"""Pairs and terms in TSV, CSV and XLSX tables."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from sobita.core.errors import InputError
from sobita.core.records import Pair, Skipped, Term
from sobita.formats.exchange import delimited, suffix, xlsx
from sobita.formats.exchange.columns import (
    SAMPLE_ROWS,
    Columns,
    Row,
    Sheet,
    UnfitHeader,
    filled_width,
    find_columns,
    is_own_header,
    own_header,
)
from sobita.formats.exchange.headerless import guess_columns
from sobita.formats.exchange.multilingual import other_languages
from sobita.formats.exchange.units import checked_pair, rule_named
from sobita.formats.limits import check_segment
from sobita.text.languages import serves

SUFFIXES = {".tsv", ".tab", ".csv", ".xlsx", ".xlsm"}

# A spreadsheet runs a cell that starts like a formula, but not after an apostrophe.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")
_YES = {"yes", "y", "true", "x", "1", "ja", "oui"}
_NO = {"", "no", "n", "false", "0", "nein", "non"}

_log = logging.getLogger(__name__)


class _Table(NamedTuple):
    sheet: Sheet
    columns: Columns
    sample: list[Row]
    own: bool
    """Whether sobita wrote it. Only then is an apostrophe known to be a guard, and every space to be text."""


def read_pairs(path: Path, source: str, target: str, encoding: str | None = None) -> Iterator[Pair | Skipped]:
    for item in _read(path, source, target, encoding, notes=False):
        if isinstance(item, Skipped):
            yield item
            continue
        (sheet, columns, _, own), number, cells = item
        texts = cells[columns.source], cells[columns.targets[0]]
        context = cells[columns.roles["context"]] if "context" in columns.roles else ""
        if not own:
            texts, context = _without_stray_spaces(*texts), context.strip()
        yield checked_pair(*texts, context, sheet.place, number)


def read_terms(path: Path, source: str, target: str, encoding: str | None = None) -> Iterator[Term | Skipped]:
    for item in _read(path, source, target, encoding, notes=True):
        if isinstance(item, Skipped):
            yield item
            continue
        (sheet, columns, _, _), number, cells = item
        place = f"{sheet.place} {number}"
        check_segment(max(cells, key=len), place)
        term = cells[columns.source].strip()
        if not term:
            yield Skipped(place, "no source text")
            continue
        said = {role: cells[i].strip() for role, i in columns.roles.items() if i < len(cells)}
        if said.get("rule", "").casefold() not in ("", "use") and rule_named(said["rule"]) == "use":
            yield Skipped(place, "the rule is not use, keep or forbid")
            continue
        terms = _terms(term, [text for i in columns.targets if (text := cells[i].strip())], said)
        yield from terms
        if not terms:
            yield Skipped(place, "no target text")


def format_pairs(pairs: Iterable[Pair], source: str, target: str, format: str, *, contexts: bool) -> Iterator[str]:
    header = own_header(source, target) + ["context"] * contexts
    return _format(header, (pair[: len(header)] for pair in pairs), format)


def format_terms(terms: Iterable[Term], source: str, target: str, format: str) -> Iterator[str]:
    return _format([*own_header(source, target), "rule"], terms, format)


def _format(header: list[str], rows: Iterable[Iterable[str]], format: str) -> Iterator[str]:
    guarded = (["'" + cell if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return delimited.format_rows(chain([header], guarded), format)


def _without_stray_spaces(source: str, target: str) -> tuple[str, str]:
    """Outer spaces are text if both sides have them, as in `Name: `, and otherwise a slip."""
    if not (source[:1] == target[:1] == " "):
        source, target = source.lstrip(" "), target.lstrip(" ")
    if not (source[-1:] == target[-1:] == " "):
        source, target = source.rstrip(" "), target.rstrip(" ")
    return source, target


def _terms(term: str, targets: list[str], said: dict[str, str]) -> list[Term]:
    """A row's terms. `said` has its cells in the columns for rules."""
    rule = rule_named(said.get("rule") or said.get("status", ""))
    if rule == "keep" or said.get("keep", "").casefold() in _YES:
        return [Term(term, term, "keep")]
    forbidden = said.get("forbid", "")  # a mark on the row's target, or a target of its own
    if forbidden.casefold() in _YES:
        rule = "forbid"
    terms = [Term(term, target, rule) for target in targets]
    return terms if forbidden.casefold() in _YES | _NO else [*terms, Term(term, forbidden, "forbid")]


def _read(
    path: Path, source: str, target: str, encoding: str | None, *, notes: bool
) -> Iterator[tuple[_Table, int, list[str]] | Skipped]:
    """The rows with data, each as wide as its table. With `notes`, a row may have more cells after a tab."""
    sheets = xlsx.read_sheets(path) if suffix(path).startswith(".xls") else [delimited.read_sheet(path, encoding)]
    tables = []
    for sheet in sheets:
        filled = ((number, cells) for number, cells in sheet.rows if any(map(str.strip, cells)))
        sample = list(islice(filled, SAMPLE_ROWS))
        rows = [cells for _, cells in sample]
        try:
            columns = find_columns(rows, source, target) or guess_columns(rows, source, target)
        except UnfitHeader as unfit:
            yield Skipped(f"{sheet.place} {sample[0][0]}", str(unfit))
            continue
        own = columns.header == 0 and is_own_header(sample[0][1])
        tables.append(_Table(sheet._replace(rows=filled), columns, sample, own))
    if len(sheets) > 1:
        chosen = _sheets_with_data(tables, path, any_named=len(tables) < len(sheets))
        for table in tables:
            if table.sample and table not in chosen:
                yield Skipped(f"{table.sheet.place} {table.sample[0][0]}", "a sheet without source and target columns")
        tables = chosen
    for table in tables:
        if table.columns.note:
            _log.warning("%s %s", path, table.columns.note)
        yield from _data_rows(table, source, target, notes)


def _sheets_with_data(tables: list[_Table], path: Path, any_named: bool) -> list[_Table]:
    named = [table for table in tables if table.columns.header is not None]
    if named or any_named:
        return named
    wide = [table for table in tables if any(filled_width(cells) > 1 for _, cells in table.sample)]
    if len(wide) > 1:
        raise InputError(f"{path} has several sheets; head the columns to read with their languages, such as en and de")
    return wide


def _data_rows(
    table: _Table, source: str, target: str, notes: bool
) -> Iterator[tuple[_Table, int, list[str]] | Skipped]:
    sheet, columns, sample, own = table
    start = 0 if columns.header is None else columns.header + 1
    header = sample[start - 1][1] if start else None
    for number, _ in sample[: columns.header or 0]:
        yield Skipped(f"{sheet.place} {number}", "above the header")
    may_spill = sheet.separator and not (notes and sheet.separator == "\t")
    sides = [(columns.roles.get("source language"), source), (columns.roles.get("target language"), target)]
    languages = [(i, wanted) for i, wanted in sides if i is not None]
    for number, cells in chain(sample[start:], sheet.rows):
        if cells == header and not own:  # files that were joined
            continue
        if len(cells) != columns.width:
            if may_spill and _spills(cells, columns, notes):
                yield Skipped(f"{sheet.place} {number}", "more cells than the table has columns")
                continue
            cells = cells + [""] * (columns.width - len(cells))
        if languages and not all(serves(cells[i].strip(), wanted) for i, wanted in languages):
            yield Skipped(f"{sheet.place} {number}", other_languages(", ".join(cells[i][:20] for i, _ in languages)))
            continue
        if own:
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]
        yield table, number, cells


def _spills(cells: list[str], columns: Columns, notes: bool) -> bool:
    """Whether a row has a separator too many, so that nobody can tell where its source ends."""
    extra = cells[columns.width : filled_width(cells)]
    return bool(extra) and not (notes and len(extra) == 1 and rule_named(extra[0]) != "use")
