"""sobita glossary"""

import click

from sobita.cli import extract
from sobita.cli.stored import language_options, name_argument, shared_commands, to_add_to
from sobita.core.records import Term


@click.group("glossary", commands=shared_commands("glossary", ("tbx", "tsv", "csv")))
def command() -> None:
    """Import, edit and export glossaries."""


command.add_command(extract.command)


@command.command()
@name_argument
@click.argument("term")
@click.argument("translations", nargs=-1)
@language_options
@click.option("--keep", is_flag=True, help="Never translate TERM.")
@click.option("--forbid", multiple=True, metavar="TEXT", help="A translation never to use. May be repeated.")
def add(
    name: str,
    term: str,
    translations: tuple[str, ...],
    source: str | None,
    target: str | None,
    keep: bool,
    forbid: tuple[str, ...],
) -> None:
    """Add a term with its allowed translations, the preferred one first."""
    from sobita.store import Glossary

    if keep == bool(translations or forbid):
        raise click.UsageError("Give either translations to use or to --forbid, or --keep.")
    terms = [Term(term, text) for text in translations] + [Term(term, text, "forbid") for text in forbid]
    terms = terms or [Term(term, term, "keep")]
    for row in terms:
        Glossary.check(row)
    glossary = to_add_to("glossary", name, source, target)
    click.echo(f"{name}: stored as {', '.join(str(glossary.add(row)) for row in terms)}")
