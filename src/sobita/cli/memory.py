"""sobita memory"""

import click

from sobita.cli import warm
from sobita.cli.stored import language_options, name_argument, shared_commands, to_add_to
from sobita.core.records import Pair


@click.group("memory", commands=[*shared_commands("memory", ("tmx", "tsv", "csv")), warm.command])
def command() -> None:
    """Import, edit and export translation memories."""


@command.command()
@name_argument
@click.argument("text")
@click.argument("translation")
@language_options
@click.option("--context", default="", help="A msgctxt or key that tells equal texts apart.")
@click.option("--replace", is_flag=True, help="Remove the other translations of TEXT in this context.")
def add(
    name: str, text: str, translation: str, source: str | None, target: str | None, context: str, replace: bool
) -> None:
    """Add one pair. It outranks earlier translations of TEXT."""
    from sobita.store import Memory

    pair = Pair(text, translation, context)
    Memory.check(pair)
    memory = to_add_to("memory", name, source, target)
    click.echo(f"{name}: stored as {memory.correct(pair) if replace else memory.add(pair)}")
