"""The file half of `sobita translate`."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sobita.cli.common import progress_bar

if TYPE_CHECKING:
    from sobita.bulk.job import MakeTranslator, Result
    from sobita.bulk.tasks import Task

_NOTES_SHOWN = 10

_OPTIONS = (
    click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(exists=True, path_type=Path)),
    click.option(
        "-o",
        "--output",
        metavar="OUT",
        help="File or folder to write; {lang} stands for the target language.  [default: standard output]",
    ),
    click.option(
        "--format",
        metavar="NAME",
        help="po, xliff, ts, json, android, properties, srt, vtt, markdown, html, docx or text.  [default: by suffix]",
    ),
    click.option("--overwrite", is_flag=True, help="Replace existing translations instead of filling the gaps."),
    click.option("--marks/--no-marks", default=True, help="Mark machine output for review in PO, XLIFF and TS files."),
    click.option("--encoding", metavar="NAME", help="Encoding of files that do not state theirs.  [default: UTF-8]"),
)


def file_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the parameters `files`, `output`, `format`, `overwrite`, `marks` and `encoding`, which `run` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def run(
    make_translator: MakeTranslator,
    source: str | None,
    target: str | Sequence[str] | None,
    *,
    files: Sequence[Path],
    output: str | None,
    format: str | None,
    overwrite: bool,
    marks: bool,
    encoding: str | None,
) -> None:
    """Translate `files`. `target` is what -t gave, once or repeated; each value may list languages with commas."""
    from sobita.bulk.files import translate_files
    from sobita.bulk.job import Options

    given = [target] if isinstance(target, str) else target or ()
    targets = list(dict.fromkeys(code for value in given for code in value.replace(",", " ").split()))
    output = None if output == "-" else output
    if not output and sys.stdout.isatty() and "docx" in (format or files[0].suffix).lower():
        raise click.UsageError("a Word document cannot be shown in a terminal; give -o")
    translate_files(
        files,
        output,
        make_translator=make_translator,
        source=source,
        targets=targets,
        options=Options(format, overwrite, marks, encoding),
        progress=lambda total: progress_bar("Translating", total),
        finished=_report,
    )


def _report(task: Task, result: Result) -> None:
    name = task.output or task.input
    if not task.output:
        click.echo(result.data, nl=False)
    for note in result.notes[:_NOTES_SHOWN]:
        click.echo(f"{name}: {note}", err=True)
    if len(result.notes) > _NOTES_SHOWN:
        click.echo(f"{name}: and {len(result.notes) - _NOTES_SHOWN:,} more to check", err=True)
    if task.output:
        click.echo(f"{name}: {result.translated:,} translated, {result.kept:,} kept", err=True)
