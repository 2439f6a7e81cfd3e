"""The named memories, or the named glossaries, of a store."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sobita.core.errors import InputError, LimitError, NotFoundError
from sobita.core.records import Skipped
from sobita.store.database import Database
from sobita.store.glossary import Glossary
from sobita.store.memory import Memory
from sobita.store.report import ImportReport
from sobita.text.languages import normal, serves

MAX_NAME_CHARACTERS = 500
MAX_DESCRIPTION_CHARACTERS = 10_000
_NAMES_IN_A_MESSAGE = 20

CORRECTIONS = "corrections"
"""The memory that learns when none is named. No limited key may take the name, or it would see what others teach."""


class Title(NamedTuple):
    """A named memory or glossary, which may hold any number of language pairs. Its id is never reused."""

    id: int
    name: str
    description: str
    created: datetime


class Catalogue[Kind: (Memory, Glossary)]:
    """Wherever a method takes `which`, that is a name or a title's id.

    With the id of an API `key`, only the titles granted to that key exist, and those made here are granted to it.
    """

    def __init__(self, database: Database, collection: type[Kind], key: int | None = None) -> None:
        self._key = key
        self._granted = "true" if key is None else f"titles.id IN (SELECT title FROM grants WHERE key = {key:d})"
        self._database = database
        self._collection: type[Kind] = collection
        self.kind = collection.kind

    def titles(self) -> list[Title]:
        return self._titles("true ORDER BY name")

    def contents(self) -> list[tuple[Title, list[tuple[str, str, int]]]]:
        """Every title with the source, target and size of each of its language pairs, as of one moment."""
        with self._database.writing(lock=False):
            return [(title, self.sizes(title.id)) for title in self.titles()]

    def sizes(self, id: int) -> list[tuple[str, str, int]]:
        return [(collection.source, collection.target, len(collection)) for collection in self.collections(id)]

    def __contains__(self, which: str | int) -> bool:
        return bool(self._lookup(which))

    def is_taken(self, name: str) -> bool:
        """Whether a title has this name, even one that the key may not use."""
        reserved = self._key is not None and name == CORRECTIONS
        return reserved or name in Catalogue(self._database, self._collection)

    def title(self, which: str | int) -> Title:
        if found := self._lookup(which):
            return found[0]
        names = [title.name for title in self.titles()]
        listed = ", ".join(names[:_NAMES_IN_A_MESSAGE]) + ", ..." * (len(names) > _NAMES_IN_A_MESSAGE)
        raise NotFoundError(f"no {self.kind} {which!r}; " + (f"there are: {listed}" if names else "there are none yet"))

    def create(self, name: str, description: str = "") -> Title:
        """A new title, with no language pair yet."""
        _check_labels(name, description)
        with self._database.writing():
            self._check_free(name)
            self._database.run(
                "INSERT INTO titles (kind, name, description, created) VALUES (?, ?, ?, ?)",
                (self.kind, name, description, datetime.now(UTC).isoformat(timespec="milliseconds")),
            )
            if self._key is not None:
                self._database.run("INSERT INTO grants VALUES (?, last_insert_rowid())", (self._key,))
            return self.title(name)

    def update(self, which: str | int, *, name: str | None = None, description: str | None = None) -> Title:
        """Rename or describe a title."""
        with self._database.writing():
            old = self.title(which)
            name = old.name if name is None else name
            description = old.description if description is None else description
            _check_labels(name, description)
            if name != old.name:
                self._check_free(name)
            self._database.run("UPDATE titles SET name = ?, description = ? WHERE id = ?", (name, description, old.id))
            return self.title(old.id)

    def delete(self, which: str | int) -> None:
        """Remove a title with all its language pairs."""
        with self._database.writing():
            title = self.title(which)
            for collection in self.collections(title.id):
                collection.delete()
            self._database.run("DELETE FROM grants WHERE title = ?", (title.id,))
            self._database.run("DELETE FROM titles WHERE id = ?", (title.id,))

    def collections(self, which: str | int) -> list[Kind]:
        """A title's memory or glossary for each of its language pairs."""
        return self._collections("title = ?", self.title(which).id)

    def open(self, which: str | int, source: str, target: str, *, create: bool = False) -> Kind:
        """The collection for these languages, or else the one that serves them, as en-US does en."""
        source, target = normal(source), normal(target)
        if found := self._serving(which, source, target):
            return found
        if create:
            with self._database.writing():
                return self._serving(which, source, target) or self._start(which, source, target)
        held = _languages(self.collections(which)) or "nothing yet"
        raise NotFoundError(f"the {self.kind} {which!r} has no {source} to {target}; it has {held}")

    def serving(self, source: str, target: str, names: Iterable[str] | None = None) -> list[Kind]:
        """The collections for these languages: of those `names` that have one, or of all titles, newest first.

        A title whose language pairs leave a doubt is left out.
        """
        held: dict[str, list[Kind]] = {}
        for collection in self._collections("true ORDER BY titles.id DESC"):
            held.setdefault(collection.name, []).append(collection)
        fitting = (
            _fitting(held.get(name, []), source, target) for name in (held if names is None else dict.fromkeys(names))
        )
        return [found[0] for found in fitting if len(found) == 1]

    def pick(self, which: str | int, source: str | None = None, target: str | None = None) -> Kind:
        """Like `open`, but a language may be left out where the title's language pairs leave no doubt."""
        if source and target:
            return self.open(which, source, target)
        held = self.collections(which)
        fitting = [c for c in held if serves(c.source, source or c.source) and serves(c.target, target or c.target)]
        if len(fitting) != 1:
            raise InputError(f"the {self.kind} {which!r} has {_languages(held) or 'nothing yet'}; give both languages")
        return fitting[0]

    def fill(self, which: str | int, source: str, target: str, rows: Iterable[Any | Skipped]) -> ImportReport:
        """Import rows, creating what is missing. An import that fails or finds nothing leaves no trace."""
        source, target = normal(source), normal(target)
        if isinstance(which, str):
            _check_labels(which, "")
        with self._collection.staging(self._database, rows) as report, self._database.writing():
            found = self._serving(which, source, target)
            # pt-BR gets a place of its own beside pt, or a later pt-PT would be mixed with it.
            if not (found and found.target.startswith(target)):
                found = self._start(which, source, target)
            found.publish(report)
            _check_found(report, source, target)
        return report

    def mirror(
        self, name: str, source: str, target: str, rows: Iterable[Any | Skipped], stamp: str
    ) -> tuple[Kind, ImportReport | None]:
        """A read-only copy of `rows`, which are read, and reported on, only if `stamp` is not that of last time."""
        report = None
        if self._database.setting("stamp") != stamp:
            with self._collection.staging(self._database, rows) as report, self._database.writing():
                self.open(self.kind, source, target, create=True).publish(report, mirror=True)
                if report.skipped:  # an empty file is an empty collection
                    _check_found(report, source, target)
                self._database.save_setting("stamp", stamp)
        collection = self.open(self.kind, source, target)
        collection.name = name
        collection.read_only = True
        return collection, report

    def _serving(self, which: str | int, source: str, target: str) -> Kind | None:
        if which not in self:
            return None
        fitting = _fitting(self.collections(which), source, target)
        if len(fitting) > 1:
            raise InputError(f"the {self.kind} {which!r} has {_languages(fitting)}; give the languages of one of them")
        return fitting[0] if fitting else None

    def _start(self, which: str | int, source: str, target: str) -> Kind:
        title = self.create(which) if isinstance(which, str) and which not in self else self.title(which)
        self._database.run(
            "INSERT INTO collections (title, source, target, uid) VALUES (?, ?, ?, ?)",
            (title.id, source, target, secrets.token_hex(16)),
        )
        return self.open(title.id, source, target)

    def _lookup(self, which: str | int) -> list[Title]:
        return self._titles("name = ?" if isinstance(which, str) else "id = ?", which)

    def _titles(self, condition: str, *values: Any) -> list[Title]:
        sql = f"SELECT id, name, description, created FROM titles WHERE kind = ? AND {self._granted} AND {condition}"
        rows = self._database.run(sql, (self.kind, *values))
        return [Title(id, name, about, datetime.fromisoformat(created)) for id, name, about, created in rows]

    def _collections(self, condition: str, *values: Any) -> list[Kind]:
        sql = f"""SELECT collections.id, name, source, target, uid FROM collections JOIN titles ON titles.id = title
            WHERE kind = ? AND {self._granted} AND {condition}"""
        return [self._collection(self._database, *row) for row in self._database.run(sql, (self.kind, *values))]

    def _check_free(self, name: str) -> None:
        if self.is_taken(name):
            raise InputError(f"there is already a {self.kind} {name!r}")


def _fitting[Kind: (Memory, Glossary)](collections: list[Kind], source: str, target: str) -> list[Kind]:
    fitting = [c for c in collections if serves(c.source, source) and serves(c.target, target)]
    fitting = [c for c in fitting if c.target == target] or fitting
    return [c for c in fitting if c.source == source] or fitting


def _languages[Kind: (Memory, Glossary)](collections: list[Kind]) -> str:
    return ", ".join(f"{collection.source} to {collection.target}" for collection in collections)


def _check_labels(name: str, description: str) -> None:
    if not name.strip():
        raise InputError("the name is empty")
    if len(name) > MAX_NAME_CHARACTERS:
        raise LimitError(f"a name may have at most {MAX_NAME_CHARACTERS} characters")
    if len(description) > MAX_DESCRIPTION_CHARACTERS:
        raise LimitError(f"a description may have at most {MAX_DESCRIPTION_CHARACTERS:,} characters")


def _check_found(report: ImportReport, source: str, target: str) -> None:
    if not report.added and not report.duplicates:
        details = report.details() or ["the input has no entries"]
        raise InputError("\n  ".join([f"found nothing for {source} to {target}:", *details]))
