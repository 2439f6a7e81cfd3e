"""What a memory and a glossary share: numbered rows of three texts, for one language pair."""

import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, ClassVar

from sobita.core.errors import InputError, LimitError, NotFoundError
from sobita.core.paths import cache_folder
from sobita.core.records import MAX_SEGMENT_CHARACTERS, Pair, Skipped, Term
from sobita.store.database import Database, fold
from sobita.store.report import ImportReport

_PAGE = 2000
_IMPORT_CACHE_KB = 128 * 1024
_USUAL_CACHE_KB = 2000


def text_hash(text: str) -> bytes:
    try:
        return blake2b(text.encode(), digest_size=8).digest()
    except UnicodeEncodeError as error:
        raise InputError("the text is not valid Unicode") from error


class Collection[Row: (Pair, Term)](ABC):
    """Ids grow with recency and are never reused, and the text under an id never changes.

    `uid` is random and safe as a folder name. Whatever is kept in `cache_folder()/"memories"/uid` goes on deletion.
    """

    kind: ClassVar[str]
    _table: ClassVar[str]
    _fields: ClassVar[str]
    _hashes: ClassVar[str] = "source_hash, rest_hash"
    _kept_repeat: ClassVar[str]
    """Which of an import's equal rows keeps its place: `min` for the first or `max` for the last."""
    _record: Callable[..., Row]

    def __init__(self, database: Database, key: int, name: str, source: str, target: str, uid: str) -> None:
        self._database = database
        self._key = key
        self.name = name
        self.source = source
        self.target = target
        self.uid = uid
        self.read_only = False

    @property
    def in_ram(self) -> bool:
        return self._database.path is None

    def revision(self) -> int:
        """A number that grows with every change, whichever process makes it."""
        return self._counter("revision")

    def last_id(self) -> int:
        """The highest id given out so far; its row may be gone."""
        return self._counter("last_id")

    def __len__(self) -> int:
        return self._counter("size")

    def __bool__(self) -> bool:
        return True  # even when empty

    def __iter__(self) -> Iterator[Row]:
        return (row for _, row in self.items())

    def items(self) -> Iterator[tuple[int, Row]]:
        """All rows with their ids, oldest first, read a page at a time."""
        last = 0
        while page := self.after(last, _PAGE):
            yield from page
            last = page[-1][0]

    def after(self, id: int, limit: int) -> list[tuple[int, Row]]:
        """The next rows with their ids, oldest first."""
        return self._select("id > ? ORDER BY id LIMIT ?", id, limit)

    def get(self, ids: Iterable[int]) -> dict[int, Row]:
        """The rows that still exist among these ids."""
        return dict(self._select("id IN (SELECT value FROM json_each(?))", _as_json(ids)))

    def find(self, source: str, target: str | None = None) -> list[tuple[int, Row]]:
        """The rows with exactly this source, and this target if one is given, oldest first."""
        found = self._select("source_hash = ? ORDER BY id", text_hash(source), index="text")
        return [(id, row) for id, row in found if target in (None, row.target)]

    def search(self, text: str = "", *, limit: int = 50, offset: int = 0) -> list[tuple[int, Row]]:
        """A page of the rows whose source or target holds `text` in any letter case, newest first."""
        holds = "(?2 = '' OR instr(fold(source), ?2) OR instr(fold(target), ?2))"
        return self._select(f"{holds} ORDER BY id DESC LIMIT ?3 OFFSET ?4", fold(text), limit, offset)

    @classmethod
    def check(cls, row: Row) -> None:
        """Raise the InputError that adding this row would."""
        cls._values(row)

    def add(self, row: Row) -> int:
        """Store a row and return its id. It is on disk when this returns."""
        values: tuple[Any, ...] = self._values(row)
        with self._writing():
            same = self._select("source_hash = ? AND rest_hash = ?", *values[3:5], index="text")
            if same and not self._renews(same[0][0]):
                return same[0][0]
            self.remove(id for id, _ in same)
            id = self.last_id() + 1
            self._database.run(
                f"INSERT INTO {self._table} VALUES (?, ?{', ?' * len(values)})", (self._key, id, *values)
            )
            self._record_change(added=1)
        return id

    def replace(self, id: int, row: Row) -> int:
        """Put a row in the place of another, under a new id."""
        with self._writing():
            if not self.remove([id]):
                raise NotFoundError(f"the {self.kind} {self.name!r} has no entry {id}")
            return self.add(row)

    def remove(self, ids: Iterable[int]) -> int:
        """Remove rows by id, and count those that were there."""
        with self._writing():
            return self._remove_where("id IN (SELECT value FROM json_each(?))", _as_json(ids))

    def add_all(self, rows: Iterable[Row | Skipped]) -> ImportReport:
        """Add all rows or, on an error, none. Rows that are already there keep their ids."""
        self._check_writable()
        with self.staging(self._database, rows) as report:
            self.publish(report)
        return report

    def label(self, rows: Iterable[tuple[str, Row]]) -> None:
        """Note a client's own id (TMX's `tuid`) for stored rows. It goes by their text, so it outlasts a renewal."""
        with self._writing():
            row: Row
            for tuid, row in rows:
                self._database.run("REPLACE INTO tuids VALUES (?, ?, ?, ?)", (self._key, tuid, *self._values(row)[3:5]))

    def remove_labelled(self, tuid: str) -> int:
        """Remove the rows with this tuid, except those that another tuid stands for as well."""
        with self._writing():
            sql = "DELETE FROM tuids WHERE collection = ? AND tuid = ? RETURNING source_hash, rest_hash"
            same = "source_hash = ?2 AND rest_hash = ?3"
            unlabelled = f"{same} AND NOT EXISTS (SELECT 1 FROM tuids WHERE collection = ?1 AND {same})"
            return self.remove(
                id
                for hashes in self._database.run(sql, (self._key, tuid))
                for id, _ in self._select(unlabelled, *hashes, index="text")
            )

    def delete(self) -> None:
        """Remove this language pair with its rows and caches."""
        with self._writing():
            self._remove_where("true")
            self._database.run("DELETE FROM tuids WHERE collection = ?", (self._key,))
            self._database.run("DELETE FROM collections WHERE id = ?", (self._key,))
        shutil.rmtree(cache_folder() / "memories" / self.uid, ignore_errors=True)

    @classmethod
    @contextmanager
    def staging(cls, database: Database, rows: Iterable[Row | Skipped]) -> Iterator[ImportReport]:
        """Read rows into a temporary table, from which the block may `publish` them.

        Reading is the slow part of an import and takes no lock, so others go on writing meanwhile.
        """
        report = ImportReport()
        columns = f"{cls._fields}, {cls._hashes}"
        database.run(f"CREATE TEMP TABLE staged ({columns})")
        try:
            with database.writing(lock=False):
                marks = "?" + ", ?" * columns.count(",")
                database.run_many(f"INSERT INTO staged VALUES ({marks})", cls._usable(rows, report))
                kept = f"SELECT {cls._kept_repeat}(rowid) FROM staged GROUP BY source_hash, rest_hash"
                report.duplicates = database.change(f"DELETE FROM staged WHERE rowid NOT IN ({kept})")
            database.run(f"PRAGMA cache_size = -{_IMPORT_CACHE_KB}")  # hashes land all over the indexes
            yield report
        finally:
            database.run("DROP TABLE staged")
            database.run(f"PRAGMA cache_size = -{_USUAL_CACHE_KB}")

    def publish(self, report: ImportReport, *, mirror: bool = False) -> None:
        """Add the staged rows. With `mirror`, remove all others, so that the result equals a fresh import."""
        with self._writing():
            if len(self):
                self._make_way(mirror)
                report.duplicates += self._database.change(
                    f"""DELETE FROM staged WHERE EXISTS (SELECT 1 FROM {self._table}
                    WHERE collection = ? AND source_hash = staged.source_hash AND rest_hash = staged.rest_hash)""",
                    (self._key,),
                )
            report.added = self._database.change(
                f"INSERT INTO {self._table} SELECT ?, ? + row_number() OVER (ORDER BY rowid), * FROM staged",
                (self._key, self.last_id()),
            )
            self._record_change(added=report.added)

    @classmethod
    @abstractmethod
    def _values(cls, row: Row) -> tuple[Any, ...]:
        """A row's fields and hashes as they are stored; InputError if it cannot be."""

    @abstractmethod
    def _renews(self, id: int) -> bool:
        """Whether adding the row that has this id again should make it the newest."""

    @abstractmethod
    def _make_way(self, mirror: bool) -> None:
        """Remove the rows that cannot stay beside the staged ones."""

    @staticmethod
    def _hashed(source: str, target: str, third: str) -> tuple[Any, ...]:
        if max(len(source), len(target), len(third)) > MAX_SEGMENT_CHARACTERS:
            raise LimitError(f"{source[:30]!r}... is longer than the limit of {MAX_SEGMENT_CHARACTERS:,} characters")
        if not source or source.isspace():
            raise InputError("no source text")
        if not target or target.isspace():
            raise InputError("no target text")
        return source, target, third, text_hash(source), text_hash(f"{len(third)} {third}{target}")

    @classmethod
    def _usable(cls, rows: Iterable[Row | Skipped], report: ImportReport) -> Iterator[tuple[Any, ...]]:
        for number, row in enumerate(rows, 1):
            if isinstance(row, Skipped):
                report.skip(row)
                continue
            try:
                yield cls._values(row)
            except LimitError:
                raise
            except InputError as error:
                report.skip(Skipped(f"entry {number}", str(error)))

    def _select(self, condition: str, *values: Any, index: str = "") -> list[tuple[int, Row]]:
        # Left to itself, SQLite takes a collection to be small and scans it.
        table = f"{self._table} INDEXED BY {self._table}_by_{index}" if index else self._table
        sql = f"SELECT id, {self._fields} FROM {table} WHERE collection = ?1 AND {condition}"
        record = self._record
        return [(id, record(a, b, c)) for id, a, b, c in self._database.run(sql, (self._key, *values))]

    def _remove_where(self, condition: str, *values: Any) -> int:
        sql = f"DELETE FROM {self._table} WHERE collection = ?1 AND {condition}"
        removed = self._database.change(sql, (self._key, *values))
        self._record_change(removed=removed)
        return removed

    def _counter(self, column: str) -> int:
        rows = self._database.run(f"SELECT {column} FROM collections WHERE id = ?", (self._key,))
        if not rows:
            raise NotFoundError(f"the {self.kind} {self.name!r} has been deleted")
        return rows[0][0]

    def _record_change(self, *, added: int = 0, removed: int = 0) -> None:
        if added or removed:
            self._database.run(
                "UPDATE collections SET revision = revision + 1, size = size + ?, last_id = last_id + ? WHERE id = ?",
                (added - removed, added, self._key),
            )

    def _check_writable(self) -> None:
        if self.read_only:
            raise InputError(f"{self.name} is read in place and cannot be changed; use a named {self.kind} for that")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._check_writable()
        with self._database.writing():
            self.revision()  # fails if the collection has been deleted
            yield


def _as_json(ids: Iterable[int]) -> str:
    return json.dumps([int(id) for id in ids])
