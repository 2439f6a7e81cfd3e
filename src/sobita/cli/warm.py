"""sobita memory warm"""

from typing import Any

import click

from sobita.cli.cluster import ray_option, translators
from sobita.cli.common import model_option, progress_bar, threads_option
from sobita.cli.stored import catalogue, language_options


@click.command("warm")
@click.argument("name", metavar="NAME|FILE")
@language_options
@model_option
@threads_option
@ray_option
def command(name: str, source: str | None, target: str | None, **settings: Any) -> None:
    """Compute a memory's keys for a model now, so that no translation has to."""
    from sobita.cli.lines import index_with_progress

    if not (source and target):
        found = catalogue("memory").pick(name, source, target)
        source, target = found.source, found.target
    translator = translators(memory=name, **settings)(source, target)
    index_with_progress(translator)
    pairs = len(translator.memories[0])
    with progress_bar("Warming", pairs) as progress:
        translator.warm(progress)
    click.echo(f"{name}: {pairs:,} pairs are warm for {translator.model.name}")
