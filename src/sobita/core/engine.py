"""What the pipeline asks of an engine, and what it gets back."""

from typing import NamedTuple


class Constraint(NamedTuple):
    """What the words at `text[start:end]` must, or must not, become.

    `targets` holds the dictionary form of each allowed translation, and `forms` every spelling of them that could
    fit here, likeliest first. Both are empty if the glossary only forbids.
    """

    start: int
    end: int
    targets: tuple[str, ...]
    forms: tuple[str, ...]
    forbidden: tuple[str, ...] = ()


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
