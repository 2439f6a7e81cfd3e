"""`sobita keys`."""

from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from sobita.store import Store, Title


@click.group("keys")
def command() -> None:
    """Manage the service's API keys. Changes hold at once, also for a running service."""


def _store() -> Store:
    from sobita.store import Store

    return Store()


def _grant_options(function: Any) -> Any:
    note = "that the key may use, made if missing. May be repeated."
    function = click.option("--glossary", "glossaries", metavar="NAME", multiple=True, help=f"A glossary {note}")(
        function
    )
    return click.option("--memory", "memories", metavar="NAME", multiple=True, help=f"A memory {note}")(function)


def _titles(store: Store, memories: tuple[str, ...], glossaries: tuple[str, ...]) -> list[Title]:
    titles = []
    for catalogue, names in ((store.memories, memories), (store.glossaries, glossaries)):
        for name in names:
            if name not in catalogue:
                catalogue.create(name)
                click.echo(f"There was no {catalogue.kind} {name!r}, so the key gets an empty one.", err=True)
            titles.append(catalogue.title(name))
    return titles


@command.command()
@click.argument("name")
@click.option("--write/--read", "writes", help="Whether the key may learn, import, edit and delete.  [default: read]")
@_grant_options
@click.option("--all", "unlimited", is_flag=True, help="Every memory and glossary, also those of other keys.")
def create(name: str, writes: bool, memories: tuple[str, ...], glossaries: tuple[str, ...], unlimited: bool) -> None:
    """Make a key and print it, this once. From the first key on, the service needs one."""
    if unlimited and (memories or glossaries):
        raise click.UsageError("Give --all or names, not both.")
    store = _store()
    with store.transaction():
        secret = store.keys.create(name, writes=writes, unlimited=unlimited)
        store.keys.grant(name, _titles(store, memories, glossaries))
    click.echo(secret)
    if not (unlimited or memories or glossaries):
        click.echo("This key may use none of the stored memories; `sobita keys grant` gives it some.", err=True)


@command.command()
@click.argument("name")
@_grant_options
def grant(name: str, memories: tuple[str, ...], glossaries: tuple[str, ...]) -> None:
    """Let a key use more memories and glossaries."""
    if not (memories or glossaries):
        raise click.UsageError("Give --memory or --glossary.")
    store = _store()
    with store.transaction():
        store.keys.grant(name, _titles(store, memories, glossaries))


@command.command("list")
def list_keys() -> None:
    """List each key with its rights, date, memories and glossaries."""
    from sobita.store import Glossary, Memory

    store = _store()
    for key in store.keys.all():
        catalogues = store.catalogue(Memory, key), store.catalogue(Glossary, key)
        names = [f"{catalogue.kind} {title.name!r}" for catalogue in catalogues for title in catalogue.titles()]
        reach = "all" if key.unlimited else ", ".join(names) or "none"
        click.echo(f"{key.name}\t{'write' if key.writes else 'read'}\t{key.created:%Y-%m-%d}\t{reach}")


@command.command()
@click.argument("name")
def revoke(name: str) -> None:
    """End a key. Its memories and glossaries stay."""
    _store().keys.revoke(name)


@command.command()
@click.confirmation_option("-y", "--yes", prompt="Revoke all keys, and let anyone on this machine use every memory?")
def clear() -> None:
    """Revoke all keys, so that a service on loopback needs none again."""
    _store().keys.clear()
