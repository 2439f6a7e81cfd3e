"""Importing files into a memory, and exporting one."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from sobita.core.errors import InputError
from sobita.core.records import Pair, Progress, Skipped
from sobita.formats.exchange import counted, export_format, files_at, parallel, suffix, tables, tmx
from sobita.formats.exchange.lines import read_lines
from sobita.formats.exchange.multilingual import other_languages
from sobita.store import ImportReport, Memory, Store

EXPORT_FORMATS = ("tmx", "tsv", "csv")
_PLAIN_TEXT = {".txt", ""}


def import_pairs(
    store: Store,
    name: str | int,
    paths: Iterable[Path],
    source: str,
    target: str,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    """Add the pairs in these files and folders to a named memory: all of them or, on an error, none."""
    rows = read_inputs(find_inputs(list(paths), source, target, encoding), source, target, encoding)
    return store.memories.fill(name, source, target, counted(rows, progress))


def format_pairs(memory: Memory, format: str, *, progress: Progress | None = None) -> Iterator[str]:
    """A memory's export in pieces, oldest pair first."""
    pairs = counted(memory, progress)
    if export_format(None, format, EXPORT_FORMATS) == "tmx":
        return tmx.format_pairs(pairs, memory.source, memory.target)
    contexts = any(pair.context for pair in memory)
    return tables.format_pairs(pairs, memory.source, memory.target, format, contexts=contexts)


def is_memory_file(path: Path | str) -> bool:
    """Whether a name ends in the suffix of a format that holds pairs."""
    if suffix(path) in {".tmx", *tables.SUFFIXES}:
        return True
    from sobita.formats.documents import BILINGUAL  # slow to load

    return Path(path).suffix.lower() in BILINGUAL


def find_inputs(paths: list[Path], source: str, target: str, encoding: str | None = None) -> list[tuple[Path, ...]]:
    """What to read, in order: single files, and couples of parallel text files."""
    files = [file for path in paths for file in files_at(path)]
    others = [file for file in files if not is_memory_file(file)]
    if len(paths) == 2 and others == paths and _are_unnamed_couple(paths, encoding):
        return [tuple(paths)]
    couples = parallel.couples(others, source, target)
    couple_of = {file: couple for couple in couples for file in couple}
    named = set(paths)
    inputs: list[tuple[Path, ...]] = []
    for file in files:
        if file in couple_of:
            inputs.append(couple_of[file])
        elif file in named:
            _check_readable(file, source, target, encoding)
            inputs.append((file,))
        elif is_memory_file(file) and not _is_typescript(file):
            inputs.append((file,))
    if not inputs:
        raise InputError(f"found no memory files for {source} to {target} in {', '.join(map(str, paths))}")
    return list(dict.fromkeys(inputs))


def read_inputs(
    inputs: list[tuple[Path, ...]], source: str, target: str, encoding: str | None = None
) -> Iterator[Pair | Skipped]:
    for file, *partner in inputs:
        if partner:
            yield from parallel.read_pairs(file, partner[0], encoding)
        elif suffix(file) in (".tmx", ".xml"):
            yield from tmx.read_pairs(file, source, target)
        elif suffix(file) in tables.SUFFIXES | _PLAIN_TEXT:
            yield from tables.read_pairs(file, source, target, encoding)
        else:
            yield from _read_bilingual(file, source, target, encoding)


def _read_bilingual(file: Path, source: str, target: str, encoding: str | None) -> Iterator[Pair | Skipped]:
    from sobita.formats.documents.pairs import NoPairsError, read_pairs

    try:
        yield from read_pairs(file, source, target, encoding)
    except NoPairsError as error:  # a folder of catalogues has one for each language
        yield Skipped(str(file), other_languages(", ".join(error.found)))


def _check_readable(file: Path, source: str, target: str, encoding: str | None) -> None:
    if is_memory_file(file) or suffix(file) == ".xml":
        return
    if (named := parallel.named_language(file)) and not (suffix(file) in _PLAIN_TEXT and _has_tabs(file, encoding)):
        raise InputError(f"{file} is named as {named[1]} text; give one file each for {source} and {target}")
    if suffix(file) not in _PLAIN_TEXT:
        raise InputError(
            f"{file}: not the suffix of a memory (TMX, TSV, CSV, XLSX, PO, MO, XLIFF, TS or parallel text)"
        )


def _are_unnamed_couple(files: list[Path], encoding: str | None) -> bool:
    """Whether two files are plain text with no language in their names, so that the first is the source."""
    if any(parallel.named_language(file) for file in files):
        return False
    suffixes = {suffix(file) for file in files}
    plain = suffixes <= _PLAIN_TEXT or suffix(files[0]) in (".src", ".source")
    return plain and not any(_has_tabs(file, encoding) for file in files)


def _has_tabs(file: Path, encoding: str | None) -> bool:
    lines = [line.strip() for line in islice(read_lines(file, encoding), 100) if not line.isspace()]
    return 2 * sum("\t" in line for line in lines) > len(lines)


def _is_typescript(file: Path) -> bool:
    """Qt's translation files share their suffix with TypeScript."""
    if file.suffix.lower() != ".ts":
        return False
    with file.open("rb") as opened:
        return b"<TS" not in opened.read(2**16).replace(b"\0", b"")
