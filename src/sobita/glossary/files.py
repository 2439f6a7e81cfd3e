"""Importing files into a glossary, and exporting one."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sobita.core.errors import InputError
from sobita.core.records import Progress, Skipped, Term
from sobita.formats.exchange import counted, export_format, files_at, suffix, tables, tbx
from sobita.store import Glossary, ImportReport, Store

EXPORT_FORMATS = ("tbx", "tsv", "csv")
_TBX = {".tbx", ".tbxm"}


def import_terms(
    store: Store,
    name: str | int,
    paths: Iterable[Path],
    source: str,
    target: str,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Add the terms in these files and folders to a named glossary: all of them or, on an error, none."""
    files = [file for path in paths for file in find_files(path)]
    return store.glossaries.fill(name, source, target, counted(read_files(files, source, target, encoding), progress))


def format_terms(glossary: Glossary, format: str, *, progress: Progress | None = None) -> Iterator[str]:
    """A glossary's export in pieces."""
    terms = counted(glossary, progress)
    if export_format(None, format, EXPORT_FORMATS) == "tbx":
        return tbx.format_terms(terms, glossary.source, glossary.target)
    return tables.format_terms(terms, glossary.source, glossary.target, format)


def is_glossary_file(path: Path | str) -> bool:
    """Whether a name ends in the suffix of a format that holds terms."""
    return suffix(path) in _TBX | tables.SUFFIXES


def find_files(path: Path) -> list[Path]:
    """A file, or the glossary files in a folder."""
    loose = suffix(path) in (".xml", ".txt", ".utf8", "")  # read only when named: a folder may hold anything
    files = [file for file in files_at(path) if is_glossary_file(file) or (file == path and loose)]
    if not files:
        raise InputError(f"found no glossary file (TBX, TSV, CSV or XLSX) at {path}")
    return files


def read_files(files: list[Path], source: str, target: str, encoding: str | None = None) -> Iterator[Term | Skipped]:
    for file in files:
        if suffix(file) in {".xml", *_TBX}:
            yield from tbx.read_terms(file, source, target)
        else:
            yield from tables.read_terms(file, source, target, encoding)
