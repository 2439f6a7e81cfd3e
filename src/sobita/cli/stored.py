"""The commands and options that `sobita memory` and `sobita glossary` have in common."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sobita.cli.common import progress_bar, source_option, target_option
from sobita.core.errors import NotFoundError

if TYPE_CHECKING:
    from sobita.store import Catalogue

_ONE_LINE = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160))}

name_argument = click.argument("name")


def language_options(function: Any) -> Any:
    note = "language. May be left out if NAME has one language pair."
    function = click.option("-t", "--target", metavar="LANG", help=f"Target {note}")(function)
    return click.option("-s", "--source", metavar="LANG", help=f"Source {note}")(function)


def catalogue(kind: str) -> Catalogue[Any]:
    from sobita.store import Store

    return Store().memories if kind == "memory" else Store().glossaries


def to_add_to(kind: str, name: str, source: str | None, target: str | None) -> Any:
    """The named collection, which is created if both languages are given."""
    named = catalogue(kind)
    return named.open(name, source, target, create=True) if source and target else named.pick(name, source, target)


def shared_commands(kind: str, formats: tuple[str, ...]) -> list[click.Command]:
    """Every command for a memory or a glossary but `add`."""
    return [
        _import(kind),
        _export(kind, formats),
        *(make(kind) for make in (_list, _search, _remove, _rename, _delete)),
    ]


def _file_functions(kind: str) -> tuple[Callable[..., Any], Callable[..., Iterable[str]]]:
    if kind == "memory":
        from sobita.memory.files import format_pairs, import_pairs

        return import_pairs, format_pairs
    from sobita.glossary.files import format_terms, import_terms

    return import_terms, format_terms


def _import(kind: str) -> click.Command:
    @click.command("import", help=f"Add files or folders to a {kind}: all of them or, on an error, none.")
    @name_argument
    @click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
    @source_option
    @target_option
    @click.option("--encoding", metavar="NAME", help="Of tables and plain text, such as cp1252.  [default: Unicode]")
    def command(name: str, files: tuple[Path, ...], source: str, target: str, encoding: str | None) -> None:
        from sobita.store import Store

        import_files, _ = _file_functions(kind)
        with progress_bar("Importing") as progress:
            report = import_files(Store(), name, files, source, target, encoding=encoding, progress=progress)
        click.echo(f"{name}: {report}")
        for line in report.details():
            click.echo(f"  {line}", err=True)

    return command


def _export(kind: str, formats: tuple[str, ...]) -> click.Command:
    @click.command("export", help=f"Write a {kind} to FILE, or to standard output.")
    @name_argument
    @click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
    @language_options
    @click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The same as FILE.")
    @click.option("--format", type=click.Choice(formats, False), help="[default: FILE's suffix, or tsv]")
    def command(
        name: str, file: Path | None, source: str | None, target: str | None, output: Path | None, format: str | None
    ) -> None:
        from sobita.formats.exchange import export_format
        from sobita.formats.exchange.lines import write_text

        if file and output:
            raise click.UsageError("Give FILE or --output, not both.")
        path = None if str(file or output) == "-" else file or output
        _, format_rows = _file_functions(kind)
        collection = catalogue(kind).pick(name, source, target)
        format = export_format(path, format, formats)
        if path is None:
            sys.stdout.buffer.writelines(piece.encode() for piece in format_rows(collection, format))
            return
        with progress_bar("Exporting", len(collection)) as progress:
            write_text(path, format_rows(collection, format, progress=progress))
        click.echo(f"{len(collection):,} written to {path}", err=True)

    return command


def _list(kind: str) -> click.Command:
    @click.command("list", help=f"List each {kind} with its languages and size, or the entries of NAME.")
    @click.argument("name", required=False)
    @language_options
    def command(name: str | None, source: str | None, target: str | None) -> None:
        named = catalogue(kind)
        if name is not None:
            for id, row in named.pick(name, source, target).items():
                _echo(id, *row)
            return
        for title in named.titles():
            held = [(c.source, c.target, len(c)) for c in named.collections(title.id)]
            for its_source, its_target, size in held or [("", "", 0)]:
                if _fits(its_source, source) and _fits(its_target, target):
                    _echo(title.name, its_source, its_target, size)

    return command


def _search(kind: str) -> click.Command:
    @click.command("search", help="Show the entries that hold TEXT on either side, newest first, with their ids.")
    @name_argument
    @click.argument("text")
    @language_options
    @click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True, help="Most entries to show.")
    def command(name: str, text: str, source: str | None, target: str | None, limit: int) -> None:
        found = catalogue(kind).pick(name, source, target).search(text, limit=limit + 1)
        for id, row in found[:limit]:
            _echo(id, *row)
        if len(found) > limit:
            click.echo("There are more; raise --limit to see them.", err=True)

    return command


def _remove(kind: str) -> click.Command:
    @click.command("remove", help="Remove the entries with this source TEXT (and TRANSLATION), or with these ids.")
    @name_argument
    @click.argument("text", required=False)
    @click.argument("translation", required=False)
    @language_options
    @click.option("--id", "ids", type=int, multiple=True, help="An id that list or search shows. May be repeated.")
    def command(
        name: str,
        text: str | None,
        translation: str | None,
        source: str | None,
        target: str | None,
        ids: tuple[int, ...],
    ) -> None:
        if (text is None) == (not ids):
            raise click.UsageError("Give either TEXT or --id.")
        collection = catalogue(kind).pick(name, source, target)
        found = collection.get(ids) if text is None else dict(collection.find(text, translation))
        if not found or (ids and len(found) < len(set(ids))):
            missing = ", ".join(str(id) for id in ids if id not in found) or repr(text)
            raise NotFoundError(f"the {kind} {name!r} has no entry {missing}; nothing was removed")
        click.echo(f"{name}: {collection.remove(found):,} removed")

    return command


def _rename(kind: str) -> click.Command:
    @click.command("rename", help=f"Give a {kind} another name.")
    @name_argument
    @click.argument("new_name")
    def command(name: str, new_name: str) -> None:
        catalogue(kind).update(name, name=new_name)

    return command


def _delete(kind: str) -> click.Command:
    @click.command("delete", help=f"Delete a whole {kind}, or with -s and -t one of its language pairs.")
    @name_argument
    @language_options
    @click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
    def command(name: str, source: str | None, target: str | None, yes: bool) -> None:
        named = catalogue(kind)
        held = named.collections(name)
        doomed = [named.pick(name, source, target)] if source or target else held
        if not yes:
            sizes = ", ".join(f"{len(c):,} entries {c.source} to {c.target}" for c in doomed)
            click.confirm(f"Delete {name} ({sizes or 'empty'})?", abort=True, err=True)
        if len(doomed) < len(held):
            doomed[0].delete()
        else:
            named.delete(name)

    return command


def _fits(language: str, wanted: str | None) -> bool:
    from sobita.text.languages import serves

    return wanted is None or serves(language, wanted)


def _echo(*cells: object) -> None:
    """One line of tab-separated cells, in which no stored character can act on the terminal."""
    click.echo("\t".join(str(cell).translate(_ONE_LINE) for cell in cells).rstrip("\t"))
