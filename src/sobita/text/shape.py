"""The shape of a segment: what is left when its codes and numbers are blanked."""

import re

from sobita.core.records import Pair

SHAPE_VERSION = 1
"""Stored hashes of shapes are stale once this changes."""

_CODE = re.compile(r"%(?:\d+\$)?[sd]|\{\w*\}|\d+")


def shape(text: str) -> str:
    return _CODE.sub("\0", text.strip())


def refill(pair: Pair, source: str) -> str | None:
    """The pair's target with the codes and numbers of `source` put in, or None if that could be wrong."""
    return pair.target if pair.source == source else None
