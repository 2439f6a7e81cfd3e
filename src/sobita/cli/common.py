"""Options and progress bars that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from sobita.core.records import Progress

source_option = click.option("-s", "--source", required=True, metavar="LANG", help="Source language, such as en.")
target_option = click.option("-t", "--target", required=True, metavar="LANG", help="Target language, such as de.")
model_option = click.option(
    "--model", metavar="NAME|DIR", help="A Hugging Face model or its folder.  [default: OPUS-MT for the pair]"
)
threads_option = click.option("--threads", type=click.IntRange(min=1), help="Cores to use.  [default: all]")


@contextmanager
def progress_bar(description: str, total: int | None = None) -> Iterator[Progress]:
    """Show progress on standard error while the block runs, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich import console, progress

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)
