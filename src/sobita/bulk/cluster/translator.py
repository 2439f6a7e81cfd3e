"""A translator that hands its bulk work to a cluster, in shards."""

import math
import secrets
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sobita.bulk.cluster import worker
from sobita.bulk.cluster.connection import LOCAL, Cluster
from sobita.bulk.cluster.parcels import Parcel, pack
from sobita.bulk.journal import digest
from sobita.core.errors import InputError
from sobita.core.paths import cache_folder, data_folder
from sobita.core.records import Pair, Progress, Translation
from sobita.neural import learned
from sobita.neural.engine import NeuralEngine
from sobita.neural.model import Model
from sobita.neural.tensors import weight_files
from sobita.store import Glossary, Memory
from sobita.store.replicas import back_up, write_replica
from sobita.translator import Translator

# In characters. A shard should fill several batches, since its last one runs nearly empty.
_LARGEST_SHARD = 32_000
_SMALLEST_SHARD = 4_000
_PER_SEGMENT = 10
_MOST_WARMING = 256
_SETTINGS = (".json", ".spm", ".model")


class ClusterTranslator(Translator):
    """Takes a `Translator`'s arguments after the cluster. `stream` and `warm` run there, with the same results."""

    def __init__(self, cluster: Cluster, source: str, target: str, **settings: Any) -> None:
        if settings.get("device") == "cuda":
            raise InputError("the workers of a cluster run on the CPU; leave out either --ray or --device cuda")
        self._settings: dict[str, Any] = settings | {"threads": 1, "device": "cpu"}
        super().__init__(source, target, **self._settings)
        self._cluster = cluster
        self._extras: tuple[tuple[list[Pair], str], ...] = ()
        # Copies made by `with_pairs` share this, so the memories are sent once for all files.
        self._plan = cache(lambda fingerprint: cluster.put(self._planned(fingerprint)))
        self._base = self

    def stream(self, segments: Iterable[str | tuple[str, str] | None]) -> Iterator[Translation]:
        """Reads two shards ahead for each core, whether or not the input pauses."""
        plan = self._plan(self._base.fingerprint())
        extras = tuple((self._cluster.put(pairs), name) for pairs, name in self._extras)
        pairs = (one if isinstance(one, tuple) else (one, "") for one in segments if one is not None)
        for translations in self._cluster.map(worker.translate, (plan, extras), _shards(pairs, self._cluster.cores())):
            yield from translations

    def with_pairs(self, pairs: Iterable[Pair], name: str) -> Translator:
        pairs = list(pairs)
        extended = super().with_pairs(pairs, name)
        assert isinstance(extended, ClusterTranslator)
        extended._extras = (*self._extras, (pairs, name))
        return extended

    def warm(self, progress: Progress | None = None) -> None:
        """The workers compute the keys that this machine's cache lacks, and they are stored here as they come."""
        if isinstance(self.engine, NeuralEngine):
            plan = self._cluster.put(self._planned(None))
            keys = self.engine.setting.keys
            keys.compute = partial(self._cluster.call, worker.compute_keys, plan)  # type: ignore[method-assign]
            self.threads = min(self._cluster.tasks_at_once(), _MOST_WARMING)
            try:
                super().warm(progress)
            finally:
                del keys.compute
                self.threads = 1

    def _planned(self, fingerprint: str | None) -> worker.Plan:
        """Without the translator's fingerprint, the plan has the model alone."""
        model = str(self._settings.get("model") or self.model.name)
        settings = self._settings | {"model": model}
        plan = worker.Plan(secrets.token_hex(8), version("sobita"), (self.source, self.target), settings)
        if fingerprint:
            self.index()
        else:
            settings.update(memory=None, glossary=None)
        if self._cluster.address == LOCAL:
            return plan
        folder = self.model.folder if isinstance(self.model, Model) else Path(model).expanduser()
        settings.update(model=Path(model).resolve().name, memory=None, glossary=None)  # a name can say the languages
        plan = plan._replace(model=self._model_parcel(folder, settings["model"]))
        if not fingerprint or not (self.memories or self.glossaries):
            return plan
        return plan._replace(
            home=self._home_parcel(fingerprint),
            memories=tuple((one.name, one.uid) for one in self.memories),
            glossaries=tuple((one.name, one.uid) for one in self.glossaries),
        )

    def _model_parcel(self, folder: Path, name: str) -> Parcel:
        paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
        if isinstance(self.model, Model):  # a checkpoint often has its weights in several formats
            paths = [path for path in paths if path.parent == folder and path.suffix in _SETTINGS]
            paths += [*weight_files(folder), *filter(Path.exists, [folder / learned.FILE])]
        files = {f"model/{name}/{path.relative_to(folder).as_posix()}": path for path in paths}
        return pack(self._cluster, digest(name, self.model.fingerprint), files)

    def _home_parcel(self, fingerprint: str) -> Parcel:
        """Copies of the memories and glossaries, with all that was computed or tuned for them."""
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            files = {}
            collections: list[Memory | Glossary] = [*self.memories, *self.glossaries]
            for one in collections:
                name = worker.replica_name(one.uid)
                if name not in files:
                    files[name] = write_replica(one, Path(scratch, name))
            for memory in self.memories:
                for path in data_folder().glob(f"*/*{memory.uid}*"):
                    files[f"data/{path.parent.name}/{path.name}"] = path
                for path in (cache_folder() / "memories" / memory.uid).rglob("*"):
                    name = f"cache/{path.relative_to(cache_folder()).as_posix()}"
                    if path.suffix == ".sqlite":
                        files[name] = back_up(path, Path(scratch, digest(name)))
                    elif path.is_file() and ".sqlite-" not in path.name and "/." not in name:
                        files[name] = path
            return pack(self._cluster, fingerprint, files)


def _shards(segments: Iterator[tuple[str, str]], cores: int) -> Iterator[list[tuple[str, str]]]:
    """Rounds of a shard for each core, all of one size, so that the cores finish together."""
    waiting: deque[tuple[str, str]] = deque()
    size = 0
    while True:
        while size < 2 * cores * _LARGEST_SHARD and (segment := next(segments, None)):
            waiting.append(segment)
            size += len(segment[0]) + _PER_SEGMENT
        if not waiting:
            return
        share = max(size / (cores * math.ceil(size / (cores * _LARGEST_SHARD))), _SMALLEST_SHARD)
        for left in [size - share * number for number in range(1, cores + 1)]:
            shard = []
            while waiting and size > left:
                shard.append(waiting.popleft())
                size -= len(shard[-1][0]) + _PER_SEGMENT
            if shard:
                yield shard
