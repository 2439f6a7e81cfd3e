"""`sobita serve`."""

import signal
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from sobita.cli.common import threads_option
from sobita.core.errors import InputError

if TYPE_CHECKING:
    from sobita.server.models import Models
    from sobita.store import Store


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs API keys.")
@click.option("--port", type=click.IntRange(0, 65535), default=8500, show_default=True, help="0 takes a free one.")
@click.option("--model", "names", metavar="NAME|DIR", multiple=True, help="Offer a model's pairs. May be repeated.")
@click.option(
    "--pair",
    "pairs",
    metavar="SRC:TGT[=MODEL]",
    multiple=True,
    help="Offer this pair, such as en:de: with MODEL, a --model that has it, or OPUS-MT. May be repeated.",
)
@click.option("--glossary", "glossaries", metavar="NAME", multiple=True, help="For requests that name no glossary.")
@click.option(
    "--model-memory", metavar="MB", type=click.IntRange(min=1), default=2048, show_default=True, help="RAM for models."
)
@click.option("--allow-host", "hosts", metavar="NAME", multiple=True, help="The name that a proxy serves this under.")
@click.option("--log-requests", is_flag=True, help="Keep the texts that are sent, for `sobita corpus`.")
@click.option("--beam", type=click.IntRange(min=1), default=1, show_default=True, help="Beam size; 1 is greedy.")
@threads_option
def command(
    host: str,
    port: int,
    names: tuple[str, ...],
    pairs: tuple[str, ...],
    glossaries: tuple[str, ...],
    model_memory: int,
    hosts: tuple[str, ...],
    log_requests: bool,
    beam: int,
    threads: int | None,
) -> None:
    """Run the translation service and its web page.

    Without --model or --pair, it offers the language pairs of the stored memories, or else English to German.
    """
    from sobita.server import running
    from sobita.server.app import create_app
    from sobita.server.guard import is_loopback
    from sobita.server.models import Models
    from sobita.server.service import Service
    from sobita.store import Store
    from sobita.store.requests import RequestLog

    store = Store()
    shared = bool(hosts) or not is_loopback(host)
    if shared and not store.keys.all():
        raise InputError("a service for other machines needs API keys; make one with `sobita keys create NAME`")
    for name in glossaries:
        store.glossaries.title(name)
    from sobita.engines import Settings, load_model
    from sobita.neural.hub import default_model
    from sobita.translator import Translator

    Settings("retrieval", beam, threads or 1)  # refuses wrong ones now, not at the first request
    with running.listen(host, port) as listener:
        models = Models(load_model, default_model, model_memory * 2**20)
        _offer(models, names, pairs, store)
        log = RequestLog() if log_requests else None
        service = Service(store, models, partial(Translator, beam=beam, threads=threads), shared, glossaries, log)
        if names or pairs:
            service.warm_up()
        app = create_app(service, hosts)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        click.echo(f"Serving {models} at {address}" + " (API key needed)" * service.needs_key, err=True)
        if log:
            click.echo(f"Keeping the texts of all requests in {log.path}", err=True)
        # uvicorn raises the signal again once it has shut down.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with suppress(KeyboardInterrupt):
            running.run(app, listener)


def _offer(models: Models, names: tuple[str, ...], pairs: tuple[str, ...], store: Store) -> None:
    from sobita.text.languages import normal

    wanted = []
    for given in pairs:
        languages, _, name = given.partition("=")
        source, colon, target = languages.partition(":")
        if not colon:
            raise click.BadParameter(f"{given!r} is not like en:de or en:de=MODEL", param_hint="--pair")
        if name:
            models.offer(source, target, name)
        else:
            wanted.append((normal(source), normal(target)))
    for name in names:
        models.offer_model(name, wanted)
    if not names and not pairs:
        stored = (memory for title in store.memories.titles() for memory in store.memories.collections(title.id))
        wanted = [(memory.source, memory.target) for memory in stored] or [("en", "de")]
    for pair in wanted:
        models.offer(*pair)
