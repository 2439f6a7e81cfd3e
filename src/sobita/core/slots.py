"""Slots: how an engine sees protected text.

A placeholder, URL or other span that must come back unchanged stands in a sentence as one private-use character.
The character carries the slot's number within its sentence and the two facts that a decoder needs.
"""

import re

_FIRST = 0x100000
_NUMERIC = 0x4000
_ORDERED = 0x8000
MAX_SLOTS = _NUMERIC - 2
SLOT = re.compile(f"[{chr(_FIRST)}-{chr(0x10FFFF)}]")


def slot(number: int, *, numeric: bool = False, ordered: bool = False) -> str:
    """A `numeric` slot stands for a quantity. `ordered` slots must keep their order among themselves."""
    return chr(_FIRST + number + _NUMERIC * numeric + _ORDERED * ordered)


def slot_number(character: str) -> int:
    return (ord(character) - _FIRST) % _NUMERIC


def is_numeric(character: str) -> bool:
    return bool(ord(character) & _NUMERIC)


def is_ordered(character: str) -> bool:
    return bool(ord(character) & _ORDERED)
