"""A glossary for one language pair."""

import re
import unicodedata
from typing import Any

from sobita.core.errors import InputError
from sobita.core.records import Term
from sobita.store.collection import Collection

_CONTROL = re.compile("[\x00-\x1f\ufffe\uffff]")


class Glossary(Collection[Term]):
    kind = "glossary"
    _table = "terms"
    _fields = "source, target, rule"
    _kept_repeat = "min"  # a term's first target is the preferred one
    _record = Term

    def terms(self) -> list[Term]:
        """All rows in the order they were added. A `keep` row's target is its source."""
        return [term for _, term in self.after(0, -1)]

    def find(self, source: str, target: str | None = None) -> list[tuple[int, Term]]:
        return super().find(_tidy(source), target and _tidy(target))

    def add(self, row: Term) -> int:
        """Store a row. It overrules a row that gives the same source and target another rule."""
        source, target, rule = self._values(row)[:3]
        with self._writing():
            self.remove(id for id, old in self.find(source, target) if old.rule != rule)
            return super().add(row)

    @classmethod
    def _values(cls, row: Term) -> tuple[Any, ...]:
        source, target, rule = row
        if rule not in ("use", "keep", "forbid"):
            raise InputError("the rule is not use, keep or forbid")
        source, target = _tidy(source), _tidy(source if rule == "keep" else target)
        if _CONTROL.search(source + target):
            raise InputError("a control character in a term")
        return cls._hashed(source, target, rule)

    def _renews(self, id: int) -> bool:
        return False

    def _make_way(self, mirror: bool) -> None:
        overruled = """(source, target) IN (SELECT source, target FROM staged)
            AND hex(source_hash) || hex(rest_hash) NOT IN (SELECT hex(source_hash) || hex(rest_hash) FROM staged)"""
        self._remove_where("true" if mirror else overruled)


def _tidy(term: str) -> str:
    return unicodedata.normalize("NFC", " ".join(term.split()))
