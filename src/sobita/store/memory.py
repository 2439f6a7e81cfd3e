"""A translation memory for one language pair."""

from typing import Any

from sobita.core.records import Pair
from sobita.store.collection import Collection, text_hash
from sobita.store.database import Database
from sobita.text.shape import SHAPE_VERSION, shape

_MOST_OF_A_SHAPE = 64


class Memory(Collection[Pair]):
    kind = "memory"
    _table = "pairs"
    _fields = "source, target, context"
    _hashes = "source_hash, rest_hash, shape_hash"
    _kept_repeat = "max"  # a later row outranks an earlier one
    _record = Pair

    def same_shape(self, source: str) -> list[Pair]:
        """The pairs whose source differs from this one at most in codes, numbers and outer space, newest first.

        A shape such as `Figure 1` can have any number of pairs, so of those that differ only the newest are given.
        """
        newest = f"shape_hash = ? ORDER BY id DESC LIMIT {_MOST_OF_A_SHAPE}"
        found = self._select(newest, _shape_hash(source), index="shape")
        if len(found) == _MOST_OF_A_SHAPE:
            found = sorted({*found, *self.find(source), *self.find(source.strip())}, reverse=True)
        return [pair for _, pair in found]

    def correct(self, pair: Pair) -> int:
        """Add a pair, and remove the other translations of its source in its context."""
        with self._writing():
            self.remove(id for id, old in self.find(pair.source) if old.context == pair.context and old != pair)
            return self.add(pair)

    @classmethod
    def _values(cls, row: Pair) -> tuple[Any, ...]:
        source, target, context = row
        values = cls._hashed(source, target, context)
        blanked = shape(source)
        return (*values, values[3] if blanked == source else text_hash(blanked))

    def _renews(self, id: int) -> bool:
        return id != self.last_id()

    def _make_way(self, mirror: bool) -> None:
        """A mirror keeps what it can, since caches go by id. But within a shape, ids must follow the rows' order."""
        if not mirror:
            return
        self._remove_where(
            """id NOT IN (
                WITH placed AS (
                    SELECT staged.shape_hash, id, coalesce(id, 1e18) AS place,
                        lag(coalesce(id, 1e18)) OVER (PARTITION BY staged.shape_hash ORDER BY staged.rowid) AS previous
                    FROM staged LEFT JOIN pairs INDEXED BY pairs_by_text ON collection = ?1
                        AND pairs.source_hash = staged.source_hash AND pairs.rest_hash = staged.rest_hash
                )
                SELECT id FROM placed
                WHERE id NOT NULL AND shape_hash NOT IN (SELECT shape_hash FROM placed WHERE previous > place)
            )"""
        )


def refresh_shapes(database: Database) -> None:
    """Hash all shapes again if they were stored under another definition of shape."""
    if database.setting("shape version") == SHAPE_VERSION:
        return
    database.connection.create_function("hash_shape", 1, _shape_hash)
    with database.writing():
        database.run("UPDATE pairs SET shape_hash = hash_shape(source)")
        database.save_setting("shape version", SHAPE_VERSION)


def _shape_hash(source: str) -> bytes:
    return text_hash(shape(source))
