"""Picking the source and the target among the languages that a unit or a table has."""

from functools import lru_cache

from sobita.text.languages import normal, serves


@lru_cache(maxsize=4096)
def choose(found: tuple[str, ...], source: str, target: str) -> tuple[int, int] | None:
    """The positions of two different codes that serve the source and the target. The very code asked for wins."""
    targets = _serving(found, target)
    return next(((s, t) for s in _serving(found, source) for t in targets if found[s] != found[t]), None)


def other_languages(found: str) -> str:
    """The reason for skipping something that is in these languages."""
    return f"other languages: {found or 'none named'}"


def _serving(found: tuple[str, ...], wanted: str) -> list[int]:
    positions = [found.index(code) for code in dict.fromkeys(found) if serves(code, wanted)]
    return sorted(positions, key=lambda i: normal(found[i]) != normal(wanted))
