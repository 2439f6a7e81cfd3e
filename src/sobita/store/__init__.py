"""Memories and glossaries in SQLite: the only truth, from which every index and cache can be rebuilt."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from sobita.core.paths import data_folder
from sobita.store.catalogue import Catalogue, Title
from sobita.store.database import Database
from sobita.store.glossary import Glossary
from sobita.store.keys import Key, Keys
from sobita.store.memory import Memory, refresh_shapes
from sobita.store.report import ImportReport

__all__ = ["Catalogue", "Glossary", "ImportReport", "Key", "Memory", "Store", "Title"]


class Store:
    """One database of named memories and glossaries, for any number of threads and processes."""

    def __init__(self, path: Path | None = None, *, disposable: bool = False) -> None:
        self._attach(Database(path or data_folder() / "store.sqlite", disposable=disposable))

    @classmethod
    def in_memory(cls) -> Self:
        """A store that writes no file and is gone with its last user."""
        store = cls.__new__(cls)
        store._attach(Database(None))
        return store

    def memory(self, name: str | int, source: str, target: str, *, create: bool = False) -> Memory:
        return self.memories.open(name, source, target, create=create)

    def glossary(self, name: str | int, source: str, target: str, *, create: bool = False) -> Glossary:
        return self.glossaries.open(name, source, target, create=create)

    def catalogue[Kind: (Memory, Glossary)](self, kind: type[Kind], key: Key | None = None) -> Catalogue[Kind]:
        """All memories or glossaries, or those that an API key may use."""
        return Catalogue(self._database, kind, None if key is None or key.unlimited else key.id)

    def transaction(self) -> AbstractContextManager[None]:
        """All of this thread's changes in the block are stored, or none is. Other writers wait meanwhile."""
        return self._database.writing()

    def _attach(self, database: Database) -> None:
        refresh_shapes(database)
        self._database = database
        self.memories = self.catalogue(Memory)
        self.glossaries = self.catalogue(Glossary)
        self.keys = Keys(database)
