"""What the pipeline asks of an engine, and what it gets back."""

from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple, Protocol

from sobita.core.records import AppliedTerm, Pair, Problem


class Constraint(NamedTuple):
    """What the words at `text[start:end]` must, or must not, become.

    `targets` holds the dictionary form of each allowed translation, and `forms` every spelling of them that could
    fit here, likeliest first. Both are empty if the glossary only forbids. `singular` if the words may be a noun
    in the singular. `as_listed` if the glossary gives an inflected target, which may then only gain an ending.
    """

    start: int
    end: int
    targets: tuple[str, ...]
    forms: tuple[str, ...]
    forbidden: tuple[str, ...] = ()
    singular: bool = False
    as_listed: bool = False


class Link(NamedTuple):
    """`output[start:end]` translates `source[source_start:source_end]`, with a confidence from 0 to 1."""

    start: int
    end: int
    source_start: int
    source_end: int
    weight: float


class Rendering(NamedTuple):
    """An engine's translation of one sentence, with a link for each word piece, in output order."""

    text: str
    links: tuple[Link, ...] = ()


class Terms(Protocol):
    """A glossary as an engine needs it."""

    def constraints(self, sentence: str) -> list[Constraint]: ...

    def find(self, constraint: Constraint, translation: str) -> list[tuple[int, int]]: ...

    def find_forbidden(self, constraint: Constraint, translation: str) -> list[tuple[int, int]]: ...

    def check(self, sentence: str, translation: str) -> tuple[list[AppliedTerm], list[Problem]]: ...


class Example(NamedTuple):
    """A memory pair, or with `part` above 0 one of its sentences, that resembles a sentence to translate.

    `similarity` is by word edit distance. `precision` is the share of the example's words that the sentence has, and
    `recall` the converse. What an engine derives from the pair may be kept in the folder `cache`.
    """

    pair: Pair
    part: int
    memory: str
    cache: Path | None
    similarity: float = 0.0
    precision: float = 0.0
    recall: float = 0.0


class Sentence(NamedTuple):
    """Bare text with `core.slots` characters, and what is known about how to translate it."""

    text: str
    examples: Sequence[Example] = ()
    terms: Terms | None = None


class Result(NamedTuple):
    rendering: Rendering
    examples: Sequence[Example]
    """Those of the sentence's examples that took part."""


class Engine(Protocol):
    fingerprint: str
    """Changes with anything of the engine's that changes its output."""

    def submit(self, sentences: Sequence[Sentence], *, urgent: bool) -> list[Future[Result]]:
        """Start translating. `urgent` sentences have someone waiting for them, and go ahead of bulk work."""
