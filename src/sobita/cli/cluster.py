"""The --ray option of `sobita translate` and `sobita memory warm`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from sobita.translator import Translator

ray_option = click.option(
    "--ray", metavar="ADDRESS", help="Work on a Ray cluster: its head node's HOST:PORT, auto, or local to start one."
)


def translators(ray: str | None, **settings: Any) -> Callable[[str, str], Translator]:
    """Makes the translator for two languages: in this process, or on a cluster that lasts until the command ends."""
    if not ray:
        from sobita.translator import Translator

        return partial(Translator, **settings)
    from sobita.bulk.cluster.connection import Cluster
    from sobita.bulk.cluster.translator import ClusterTranslator

    cluster = click.get_current_context().with_resource(Cluster(ray, settings["threads"]))
    return partial(ClusterTranslator, cluster, **settings)
