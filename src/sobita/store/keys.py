"""The service's API keys, and which memories and glossaries each may use."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NamedTuple

from sobita.core.errors import InputError, NotFoundError
from sobita.store.catalogue import MAX_NAME_CHARACTERS, Title
from sobita.store.database import Database

_REQUIRED = "keys required"


class Key(NamedTuple):
    """An `unlimited` key may use every memory and glossary; any other, those granted to it and those it makes."""

    id: int
    name: str
    writes: bool
    unlimited: bool
    created: datetime


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def required(self) -> bool:
        """True from the first key on. Revoking the last one must not let everybody in, so only `clear` ends it."""
        return bool(self._database.setting(_REQUIRED))

    def create(self, name: str, *, writes: bool = False, unlimited: bool = False, titles: Iterable[Title] = ()) -> str:
        """Make a key and return its secret, of which only a hash is stored."""
        if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_CHARACTERS:
            raise InputError(f"a key needs a name of 1 to {MAX_NAME_CHARACTERS} printable characters")
        secret = f"sobita_{secrets.token_hex(24)}"  # OmegaT puts it into a URL as it is
        with self._database.writing():
            if self._select("name = ?", name):
                raise InputError(f"there is already a key {name!r}")
            self._database.run(
                "INSERT INTO keys VALUES (NULL, ?, ?, ?, ?, ?)",
                (name, writes, unlimited, datetime.now(UTC).isoformat(timespec="seconds"), _hash(secret)),
            )
            self._database.save_setting(_REQUIRED, True)
            self.grant(name, titles)
        return secret

    def all(self) -> list[Key]:
        return self._select("true ORDER BY name")

    def find(self, secret: str) -> Key | None:
        return next(iter(self._select("hash = ?", _hash(secret))), None)

    def grant(self, name: str, titles: Iterable[Title]) -> None:
        with self._database.writing():
            key = self._named(name)
            self._database.run_many("REPLACE INTO grants VALUES (?, ?)", [(key.id, title.id) for title in titles])

    def revoke(self, name: str) -> None:
        with self._database.writing():
            key = self._named(name)
            self._database.run("DELETE FROM grants WHERE key = ?", (key.id,))
            self._database.run("DELETE FROM keys WHERE id = ?", (key.id,))

    def clear(self) -> None:
        """Revoke all keys and stop requiring one."""
        with self._database.writing():
            for key in self.all():
                self.revoke(key.name)
            self._database.save_setting(_REQUIRED, False)

    def _named(self, name: str) -> Key:
        if found := self._select("name = ?", name):
            return found[0]
        raise NotFoundError(f"no key {name!r}; there are: {', '.join(key.name for key in self.all()) or 'none'}")

    def _select(self, condition: str, *values: Any) -> list[Key]:
        rows = self._database.run(f"SELECT id, name, writes, unlimited, created FROM keys WHERE {condition}", values)
        return [
            Key(id, name, bool(writes), bool(unlimited), datetime.fromisoformat(created))
            for id, name, writes, unlimited, created in rows
        ]


def _hash(secret: str) -> bytes:
    """A secret has 192 random bits, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).digest()
