"""One SQLite database: its schema, a connection per thread, and transactions."""

import secrets
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sobita.core.errors import InputError, SobitaError, StoreError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"SOBI")
_PATIENCE_SECONDS = 3600

# A title is what users name. It has a collection of pairs or of terms for each of its language pairs.
_SCHEMA = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE titles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL, created TEXT NOT NULL,
    UNIQUE (kind, name)
);
CREATE TABLE collections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    title INTEGER NOT NULL REFERENCES titles, source TEXT NOT NULL, target TEXT NOT NULL, uid TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0, size INTEGER NOT NULL DEFAULT 0, last_id INTEGER NOT NULL DEFAULT 0,
    UNIQUE (title, source, target)
);
CREATE TABLE pairs (
    collection INTEGER NOT NULL, id INTEGER NOT NULL,
    source TEXT NOT NULL, target TEXT NOT NULL, context TEXT NOT NULL,
    source_hash BLOB NOT NULL, rest_hash BLOB NOT NULL, shape_hash BLOB NOT NULL,
    PRIMARY KEY (collection, id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX pairs_by_text ON pairs (collection, source_hash, rest_hash);
CREATE INDEX pairs_by_shape ON pairs (collection, shape_hash);
CREATE TABLE terms (
    collection INTEGER NOT NULL, id INTEGER NOT NULL,
    source TEXT NOT NULL, target TEXT NOT NULL, rule TEXT NOT NULL,
    source_hash BLOB NOT NULL, rest_hash BLOB NOT NULL,
    PRIMARY KEY (collection, id)
) WITHOUT ROWID;
CREATE UNIQUE INDEX terms_by_text ON terms (collection, source_hash, rest_hash);
CREATE TABLE tuids (
    collection INTEGER NOT NULL, tuid TEXT NOT NULL, source_hash BLOB NOT NULL, rest_hash BLOB NOT NULL,
    PRIMARY KEY (collection, tuid, source_hash, rest_hash)
) WITHOUT ROWID;
CREATE INDEX tuids_by_text ON tuids (collection, source_hash, rest_hash);
CREATE TABLE keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, writes INTEGER NOT NULL,
    unlimited INTEGER NOT NULL, created TEXT NOT NULL, hash BLOB NOT NULL UNIQUE
);
CREATE TABLE grants (key INTEGER NOT NULL, title INTEGER NOT NULL, PRIMARY KEY (key, title)) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION}
"""


def fold(text: str) -> str:
    """Text as a search compares it."""
    return unicodedata.normalize("NFC", text).casefold()


class DamagedCacheError(StoreError):
    """The cache is gone, so the same call will now succeed."""


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()  # when its thread ends or the database is dropped


class Database:
    """Safe to share between threads. Readers never wait for a writer, and writers take turns.

    A `disposable` one is a cache: if it turns out to be damaged, its files are removed.
    """

    def __init__(self, path: Path | None, *, disposable: bool = False) -> None:
        self.path, self._disposable = path, disposable
        self.address = path.absolute().as_uri() if path else f"file:/{secrets.token_hex(16)}?vfs=memdb"
        self._local = threading.local()
        try:
            self._first = self.connection  # a database in RAM lasts as long as one connection does
        except sqlite3.Error as error:
            raise self._explained(error) from error
        self._prepare()

    @property
    def connection(self) -> sqlite3.Connection:
        """This thread's connection."""
        try:
            return self._local.connection
        except AttributeError:
            # The timeout is short because SQLite's own waiting is deaf to Ctrl-C; `run` tries again.
            self._local.connection = connection = sqlite3.connect(
                self.address,
                uri=True,
                timeout=0.05,
                isolation_level=None,
                check_same_thread=False,
                factory=_Connection,
            )
            connection.create_function("fold", 1, fold, deterministic=True)
            for setting in ("synchronous = FULL", "main.secure_delete = ON", f"journal_size_limit = {2**24}"):
                self.run(f"PRAGMA {setting}")
            if self.path is None:
                self.run("PRAGMA temp_store = MEMORY")
            return connection

    def run(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """The rows of one statement, after waiting for any lock that it needs."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return self.connection.execute(sql, values).fetchall()
            except (sqlite3.Error, UnicodeError, OverflowError) as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._explained(error) from error
                time.sleep(0.001)

    def change(self, sql: str, values: Sequence[Any] = ()) -> int:
        """Run a statement and count the rows that it changed."""
        self.run(sql, values)
        return self.run("SELECT changes()")[0][0]

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self.connection.executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    @contextmanager
    def writing(self, *, lock: bool = True) -> Iterator[None]:
        """All of the block's changes are on disk when it ends, or none is. An inner block joins the outer one.

        Without `lock` the block may change only temporary tables, and holds up nobody.
        """
        connection = self.connection
        if connection.in_transaction:
            yield
            return
        try:
            self.run("BEGIN IMMEDIATE" if lock else "BEGIN")
            yield
            self.run("COMMIT")
        finally:
            connection.rollback()

    def setting(self, name: str) -> Any:
        rows = self.run("SELECT value FROM settings WHERE name = ?", (name,))
        return rows[0][0] if rows else None

    def save_setting(self, name: str, value: str | int) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", (name, value))

    def _prepare(self) -> None:
        if self._is_blank():
            self.run("PRAGMA journal_mode = WAL")
            with self.writing():
                if self._is_blank():  # unless another process got there first
                    for statement in _SCHEMA.split(";"):
                        self.run(statement)
        [(application, version)] = self.run("SELECT * FROM pragma_application_id, pragma_user_version")
        if application != _APPLICATION_ID:
            raise StoreError(f"{self.path} is another program's database")
        if version != FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format {version}, and this sobita reads {FORMAT_VERSION}; upgrade sobita"
            )

    def _is_blank(self) -> bool:
        return not self.run("SELECT 1 FROM sqlite_schema LIMIT 1")

    def _explained(self, error: Exception) -> SobitaError:
        if isinstance(error, UnicodeError):
            return InputError("the text is not valid Unicode")
        if isinstance(error, OverflowError):
            return InputError("the number is too large")
        code, advice = _code(error), ""
        if self.path and code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            if self._disposable:
                remove_files(self.path)
                return DamagedCacheError(f"the cache {self.path} was damaged and has been removed; try again")
            advice = "; restore it from a backup, or rescue its rows with the sqlite3 program's .recover"
        elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            advice = "; nothing was changed. Check the free space there and in the temporary folder"
        return StoreError(f"cannot use {self.path or 'the store in RAM'}: {error}{advice}")


def remove_files(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
