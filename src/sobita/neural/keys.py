"""Keys: the decoder's state at each token of a memory pair, computed on first need and cached on disk."""

import hashlib
import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sobita.core.engine import Example
from sobita.core.errors import StoreError
from sobita.core.recent import Recent
from sobita.neural.prompts import Prompt
from sobita.neural.vocabulary import ID_BITS, ID_MASK, Source
from sobita.text.examples import sides
from sobita.text.shape import SHAPE_VERSION

if TYPE_CHECKING:
    from sobita.neural.model import Model

_VERSION = 1
_TOKENS_AT_ONCE = 600
_MOST_TOKENS = 400
MOST_BYTES = 4 << 30
"""For one memory and model: about a million pairs. Beyond it, the keys that were computed first make way."""
_MOST_BYTES_IN_RAM = 128 << 20

# The columns of `Keys.facts`. The five from CONTEXT on are the source tokens around the one being translated.
TOKEN, CHARACTER, POSITION, LENGTH, NORM, COPIED, PEAK, CONTEXT = range(8)
FACTS = CONTEXT + 5
FIXED_POINT = 1024
"""NORM and PEAK are stored times this."""


class Keys(NamedTuple):
    """One pair's rows, a token each, as bytes: int32 [tokens, FACTS] and int8 [tokens, width]."""

    facts: bytes
    states: bytes


class _File:
    """Keys by the hash of their pair. Losing it costs only time, so it is written without waiting for the disk."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._lock = path, threading.Lock()
        self._most_bytes = MOST_BYTES if path else _MOST_BYTES_IN_RAM
        self._connection: sqlite3.Connection | None = None

    def get(self, hashes: Sequence[int]) -> dict[int, Keys]:
        query = "SELECT hash, facts, states FROM keys WHERE hash IN (SELECT value FROM json_each(?))"
        return {row[0]: Keys(*row[1:]) for row in self._run(query, [(json.dumps(hashes),)])}

    def put(self, keys: dict[int, Keys]) -> None:
        self._run("INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", [(hash, *rows) for hash, rows in keys.items()])
        pages, free, size = (
            self._run(f"PRAGMA {n}", [()])[0][0] for n in ("page_count", "freelist_count", "page_size")
        )
        if (pages - free) * size > self._most_bytes:
            first, last = "(SELECT min(rowid) FROM keys)", "(SELECT max(rowid) FROM keys)"
            self._run(f"DELETE FROM keys WHERE rowid <= {first} + ({last} - {first}) / 10", [()])

    def _run(self, sql: str, values: list[tuple], *, again: bool = True) -> list[tuple]:
        try:
            with self._lock, self._connect() as connection:
                return [row for each in values for row in connection.execute(sql, each).fetchall()]
        except sqlite3.DatabaseError as error:
            if again and self._path and error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._discard(self._path)
                return self._run(sql, values, again=False)
            raise StoreError(f"cannot use the cache {self._path}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            connection = sqlite3.connect(self._path or ":memory:", timeout=60, check_same_thread=False)
            connection.executescript(
                """PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS keys (hash INTEGER NOT NULL UNIQUE, facts BLOB, states BLOB)"""
            )
            self._connection = connection
        return self._connection

    def _discard(self, path: Path) -> None:
        with self._lock:
            self.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    __del__ = close


_files: Recent[_File] = Recent(64)


class KeyCache:
    """The keys of examples, for one model and language pair."""

    def __init__(self, model: Model, prompt: Prompt, languages: tuple[str, str]) -> None:
        self._model, self._prompt, self._languages = model, prompt, languages
        settings = repr((_VERSION, SHAPE_VERSION, model.key_space, type(model.network).__name__, prompt, languages))
        self._name = f"keys-{hashlib.blake2b(settings.encode(), digest_size=8).hexdigest()}.sqlite"
        self._unsaved = _File(None)
        self.project = model.to_keys

    def get(self, examples: Sequence[Example]) -> list[Keys]:
        hashes = [_hash(example) for example in examples]
        wanted: dict[Path | None, dict[int, Example]] = defaultdict(dict)
        for hash, example in zip(hashes, examples, strict=True):
            wanted[example.cache][hash] = example
        found: dict[int, Keys] = {}
        for cache, group in wanted.items():
            file = self._file(cache)
            found |= file.get(list(group))
            missing = [hash for hash in group if hash not in found]
            if missing:
                computed = dict(zip(missing, self.compute([group[hash] for hash in missing]), strict=True))
                file.put(computed)
                found |= computed
        return [found[hash] for hash in hashes]

    def _file(self, cache: Path | None) -> _File:
        return _files.get((cache, self._name), lambda: _File(cache / self._name)) if cache else self._unsaved

    def compute(self, examples: list[Example]) -> Iterator[Keys]:
        """Past the cache. A pair that is too long for the model has no rows."""
        vocabulary, room = self._model.vocabulary, min(_MOST_TOKENS, self._model.network.family.positions)
        batch: list[tuple[Source, tuple[int, ...]]] = []
        for example in examples:
            text, translation = sides(example, *self._languages)
            source = vocabulary.encode_source(text, self._prompt)
            target = vocabulary.whole_target(translation, source, self._prompt)
            fits = max(len(source.ids), len(target)) <= room and translation
            if fits:
                batch.append((source, target))
            if not fits or sum(len(tokens) for _, tokens in batch) >= _TOKENS_AT_ONCE:
                yield from self._force(batch)
                batch = []
            if not fits:
                yield Keys(b"", b"")
        yield from self._force(batch)

    def _force(self, batch: list[tuple[Source, tuple[int, ...]]]) -> Iterator[Keys]:
        if not batch:
            return
        vocabulary, network = self._model.vocabulary, self._model.network
        fed = [
            [network.family.start, *(vocabulary.fed(token, source.slots) for token in target[:-1])]
            for source, target in batch
        ]
        states, attention = network.force([source.ids for source, _ in batch], fed)
        states = self.project(states)
        states *= 127 / np.maximum(np.abs(states).max(axis=1, keepdims=True), 1e-20)
        np.rint(states, out=states)
        norms, quantised = np.linalg.norm(states, axis=1), states.astype(np.int8)
        end = 0
        for source, target in batch:
            start, end = end, end + len(target)
            tokens = np.array(target)
            content = attention[start:end, source.first : max(len(source.ids) - 1, source.first + 1)]
            facts = np.empty((len(target), FACTS), np.int32)
            facts[:, TOKEN] = ids = tokens & ID_MASK
            facts[:, CHARACTER] = np.where(ids < vocabulary.slot, tokens >> ID_BITS, 0)
            facts[:, POSITION], facts[:, LENGTH] = np.arange(len(target)), len(target)
            facts[:, NORM], facts[:, PEAK] = norms[start:end] * FIXED_POINT, content.max(axis=1) * FIXED_POINT
            facts[:, COPIED] = (vocabulary.traits[ids, :1] == source.folded).any(axis=1)
            around = np.concatenate([[0, 0], source.folded[source.first :], [0, 0]])
            facts[:, CONTEXT:] = around[content.argmax(axis=1)[:, None] + np.arange(5)]
            yield Keys(facts.tobytes(), quantised[start:end].tobytes())


def _hash(example: Example) -> int:
    text = f"{example.part} {len(example.pair.source)} {example.pair.source}{example.pair.target}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
