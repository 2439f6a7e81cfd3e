"""Copies for other machines. A replica has the ids, uid and revision of its original, so the same caches fit it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sobita.core.errors import StoreError
from sobita.store import Glossary, Memory, Store
from sobita.store.collection import Collection


def write_replica(collection: Collection[Any], path: Path) -> Path:
    """Make `path` a store that holds this collection alone, as it is now."""
    database = Store(path)._database
    database.run("ATTACH ? AS original", (collection._database.address,))
    chosen = {
        "titles": "id = (SELECT title FROM original.collections WHERE id = ?)",
        "collections": "id = ?",
        collection._table: "collection = ?",
    }
    with database.writing(lock=False):  # a lock would be taken on the original too
        for table, condition in chosen.items():
            database.run(f"INSERT INTO {table} SELECT * FROM original.{table} WHERE {condition}", (collection._key,))
    database.connection.close()
    return path


def open_replica[Kind: (Memory, Glossary)](kind: type[Kind], path: Path, name: str) -> Kind:
    catalogue = Store(path).catalogue(kind)
    [collection] = catalogue.collections(catalogue.titles()[0].id)
    collection.name, collection.read_only = name, True
    return collection


def back_up(database: Path, path: Path) -> Path:
    """A consistent copy of any SQLite file, even one that is being written."""
    try:
        with closing(sqlite3.connect(database)) as original, closing(sqlite3.connect(path)) as copy:
            original.backup(copy)
    except sqlite3.Error as error:
        raise StoreError(f"cannot copy {database}: {error}") from error
    return path
