"""sobita memory warm"""

import click

from sobita.cli.common import model_option, progress_bar, threads_option
from sobita.cli.stored import catalogue, language_options


@click.command("warm")
@click.argument("name", metavar="NAME|FILE")
@language_options
@model_option
@threads_option
def command(name: str, source: str | None, target: str | None, model: str | None, threads: int | None) -> None:
    """Compute a memory's keys for a model now, so that no translation has to."""
    from sobita.cli.lines import index_with_progress
    from sobita.translator import Translator

    if not (source and target):
        found = catalogue("memory").pick(name, source, target)
        source, target = found.source, found.target
    translator = Translator(source, target, model=model, memory=name, threads=threads)
    index_with_progress(translator)
    pairs = len(translator.memories[0])
    with progress_bar("Warming", pairs) as progress:
        translator.warm(progress)
    click.echo(f"{name}: {pairs:,} pairs are warm for {translator.model.name}")
