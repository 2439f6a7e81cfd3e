"""Plain text: a line is a segment, unless its paragraph is plainly one that was wrapped."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from sobita.formats.documents.contract import Document, Spot, Unit
from sobita.formats.documents.inline import coded, refolded
from sobita.formats.documents.splice import lines, trimmed

_WRAP_WIDTHS = range(50, 121)
_RAGGED = 8
"""How many columns short of the longest line another may end, with the next word added, and still count as full."""


class Text(Document):
    suffixes = (".txt", ".text")

    def read(self) -> Iterator[Spot]:
        for filled, group in groupby(lines(self.text), key=lambda line: bool(line[1].strip())):
            if filled:
                rows = list(group)
                spans = [trimmed(self.text, start, start + len(row)) for start, row in rows]
                for segment in [spans] if _is_wrapped([row.rstrip() for _, row in rows]) else ([s] for s in spans):
                    source = coded([" ".join(self.text[start:end] for start, end in segment)])
                    breaks = [self.text[before[1] : after[0]] for before, after in pairwise(segment)]
                    yield Spot(Unit(source.text), segment[0][0], segment[-1][1], partial(refolded, source, breaks, str))


def _is_wrapped(rows: list[str]) -> bool:
    """Every line is full, and most break in the middle of a sentence. A file of one segment a line is neither."""
    width = max(map(len, rows))
    breaks = list(pairwise(rows))
    inside = sum(row[-1] not in '.!?:…"”»)' and following.lstrip()[0].isalnum() for row, following in breaks)
    return (
        width in _WRAP_WIDTHS
        and all("\t" not in row.lstrip() for row in rows)
        and all(len(row) + 1 + len(following.split()[0]) > width - _RAGGED for row, following in breaks)
        and any(row.lstrip()[0].islower() for row in rows[1:])
        and not rows[0].lstrip()[0].islower()
        and 2 * inside >= len(breaks)
    )
