"""The plain records that pass between packages and out to users."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

MAX_SEGMENT_CHARACTERS = 1_000_000
"""The longest text that is translated as one segment."""

Progress = Callable[[int], None]
"""Told how many more items are done."""


class Pair(NamedTuple):
    """A segment and its translation. `context` is a msgctxt or a key."""

    source: str
    target: str
    context: str = ""


class Term(NamedTuple):
    """One glossary row. Several `use` rows with one source allow any of their targets."""

    source: str
    target: str
    rule: Literal["use", "keep", "forbid"] = "use"


class Skipped(NamedTuple):
    """A row or unit that a reader passed over, such as `Skipped("memory.tsv, line 7", "no target")`."""

    place: str
    reason: str


@dataclass(frozen=True, slots=True)
class Match:
    """A memory pair that shaped a translation. `similarity` compares the sources, from 0 to 1."""

    source: str
    target: str
    similarity: float
    memory: str


@dataclass(frozen=True, slots=True)
class AppliedTerm:
    """A glossary term as it stands in the source and in the translation."""

    source: str
    target: str


@dataclass(frozen=True, slots=True)
class Problem:
    """Something in the source, named by `text`, that the translation does not honour."""

    kind: Literal["term", "number", "placeholder"]
    text: str
    message: str


Origin = Literal["exact", "adapted", "model", "copied"]


@dataclass(frozen=True, slots=True)
class Translation:
    """A translated segment and where it came from.

    `origin` is `exact` (stored in a memory), `adapted` (the model, with similar pairs mixed in),
    `model` (the model alone) or `copied` (nothing to translate).
    """

    text: str
    origin: Origin
    matches: tuple[Match, ...] = ()
    terms: tuple[AppliedTerm, ...] = ()
    problems: tuple[Problem, ...] = ()
