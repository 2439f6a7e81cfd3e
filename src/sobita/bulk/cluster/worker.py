"""What runs on the nodes. Ray reuses its worker processes, so each builds a translator once."""

import os
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import ray

from sobita.bulk.cluster.parcels import Parcel, node_lock, unpack
from sobita.core.engine import Example
from sobita.core.errors import SobitaError
from sobita.core.paths import cache_folder
from sobita.core.recent import Recent
from sobita.core.records import Translation
from sobita.engines import load_model
from sobita.neural.engine import NeuralEngine
from sobita.neural.keys import Keys
from sobita.store import Glossary, Memory
from sobita.store.replicas import open_replica
from sobita.translator import Translator

_translators: Recent[Translator] = Recent(2)
_extended: Recent[Translator] = Recent(2)


class Plan(NamedTuple):
    """How to make the driver's translator. `memories` and `glossaries` hold each one's name and uid.

    Without parcels the worker shares the driver's disk, and `settings` is all it needs.
    """

    id: str
    version: str
    languages: tuple[str, str]
    settings: dict[str, Any]
    model: Parcel | None = None
    home: Parcel | None = None
    memories: tuple[tuple[str, str], ...] = ()
    glossaries: tuple[tuple[str, str], ...] = ()


def translate(plan: Plan, extras: tuple[tuple[Any, str], ...], shard: list[tuple[str, str]]) -> list[Translation]:
    """`extras` holds the arguments of each call of `with_pairs`, the pairs by reference."""

    def extended() -> Translator:
        translator = _translator(plan)
        for pairs, name in extras:
            translator = translator.with_pairs(ray.get(pairs), name)
        return translator

    translator = _extended.get((plan.id, *(pairs.hex() for pairs, _ in extras)), extended)
    texts, contexts = zip(*shard, strict=True)
    return translator.translate(texts, context=contexts)


def compute_keys(plan: Plan, examples: list[Example]) -> list[Keys]:
    engine = _translator(plan).engine
    assert isinstance(engine, NeuralEngine)
    return list(engine.setting.keys.compute(examples))


def replica_name(uid: str) -> str:
    """Where in a parcel a memory or glossary is."""
    return f"{uid}.sqlite"


def _translator(plan: Plan) -> Translator:
    return _translators.get(plan.id, lambda: _build(plan))


def _build(plan: Plan) -> Translator:
    if plan.version != version("sobita"):
        raise SobitaError(f"its node has sobita {version('sobita')}, not {plan.version}")
    shelf, settings = _shelf(), dict(plan.settings)
    if plan.model:
        home = unpack(plan.model, shelf)
        os.environ["SOBITA_HOME"] = str(home)  # so that the converted model stays with its parcel
        settings["model"] = home / "model" / settings["model"]
    with node_lock(shelf):  # or every core would convert it
        settings["model"] = load_model(settings["model"])
    if plan.home:
        home = unpack(plan.home, shelf)
        os.environ["SOBITA_HOME"] = str(home)
        settings["memory"] = [open_replica(Memory, home / replica_name(uid), name) for name, uid in plan.memories]
        settings["glossary"] = [open_replica(Glossary, home / replica_name(uid), name) for name, uid in plan.glossaries]
    return Translator(*plan.languages, **settings)


@cache
def _shelf() -> Path:
    """Found before a parcel becomes this process's home."""
    return cache_folder() / "cluster-1"
