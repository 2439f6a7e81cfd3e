"""Put a sentence's tags around the words that translate what they wrapped, properly nested."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from sobita.text.bare import Tag
from sobita.text.links import Correspondence, overlapping


@dataclass
class _Element:
    """A pair of tags around `source[start:end]`, or a lone tag. A pair that leaves the sentence lacks an end."""

    start: int
    end: int
    opening: str = ""
    closing: str = ""
    pinned: str = ""
    children: list[_Element] = field(default_factory=list)


_Placed = tuple[int, int, _Element]


def place_tags(tags: list[Tag], correspondence: Correspondence) -> list[tuple[int, str]]:
    """Each tag with its offset in the translation, in the order in which to write them."""
    root = _tree(tags, len(correspondence.source))
    return list(_write(root, 0, len(correspondence.text), correspondence))


def _tree(tags: list[Tag], length: int) -> _Element:
    stack = [_Element(0, length)]
    for tag in tags:
        if tag.kind != "close":
            element = _Element(tag.position, tag.position, tag.raw)
            stack[-1].children.append(element)
            if tag.kind == "open":
                element.end, element.pinned = length, "end"
                stack.append(element)
        elif len(stack) > 1:
            element = stack.pop()
            element.end, element.closing, element.pinned = tag.position, tag.raw, ""
        else:
            stack[0].children = [_Element(0, tag.position, "", tag.raw, "start", stack[0].children)]
    return stack[0]


def _write(element: _Element, start: int, end: int, correspondence: Correspondence) -> Iterator[tuple[int, str]]:
    yield start, element.opening
    if element.children:
        for child_start, child_end, child in _arrange(element, start, end, correspondence):
            yield from _write(child, child_start, child_end, correspondence)
    yield end, element.closing


def _arrange(parent: _Element, start: int, end: int, correspondence: Correspondence) -> list[_Placed]:
    """Share `text[start:end]` among the children, without overlap."""
    source, tokens = correspondence.source, correspondence.tokens
    free = [i for i in overlapping(tokens, start, end) if start <= tokens[i][0] and tokens[i][1] <= end]
    spans: dict[int, tuple[int, int]] = {}
    # Short pairs choose first: their words are the surest, and a long pair could swallow them.
    turns = sorted(enumerate(parent.children), key=lambda item: (not item[1].pinned, item[1].end - item[1].start))
    for index, child in turns:
        if not source[child.start : child.end].strip():
            continue
        if (child.start, child.end) == (parent.start, parent.end):
            spans[index], free = (start, end), []
        elif chosen := _choose(child, free, correspondence):
            first, last = _narrowed(child, tokens[chosen[0]][0], tokens[chosen[-1]][1], correspondence)
            spans[index] = (start if child.pinned == "start" else first, end if child.pinned == "end" else last)
            free = [token for token in free if token not in chosen]
    _fill_gaps(parent, spans, start, end, correspondence)
    taken = list(spans.values())
    for index, child in enumerate(parent.children):
        if index not in spans:
            point = _point(child, parent, start, end, correspondence)
            point = next((last for first, last in taken if first < point < last), point)
            spans[index] = (point, point)
    rank = {"start": 0, "": 1, "end": 2}
    order = sorted(spans, key=lambda index: (rank[parent.children[index].pinned], spans[index], index))
    return [(*spans[index], parent.children[index]) for index in order]


def _choose(child: _Element, free: list[int], correspondence: Correspondence) -> range:
    source, words = correspondence.source, correspondence.words
    chosen = correspondence.best_span(child.start, child.end, free, child.pinned)
    outside = source[: child.start] + source[child.end :]
    if chosen and words and not any(character.isalnum() or character >= "\U00100000" for character in outside):
        everything = range(min(chosen[0], words[0]), max(chosen[-1], words[-1]) + 1)
        if set(everything) <= set(free):
            return everything
    return chosen


def _narrowed(child: _Element, start: int, end: int, correspondence: Correspondence) -> tuple[int, int]:
    """A pair around part of a word, as in `H<sub>2</sub>O`, keeps to that part if the word was copied."""
    covered = overlapping(correspondence.source_tokens, child.start, child.end)
    first, last = correspondence.source_tokens[covered[0]][0], correspondence.source_tokens[covered[-1]][1]
    if correspondence.source[first:last] != correspondence.text[start:end]:
        return start, end
    return start + max(0, child.start - first), end - max(0, last - child.end)


def _fill_gaps(
    parent: _Element, spans: dict[int, tuple[int, int]], start: int, end: int, correspondence: Correspondence
) -> None:
    """If every word of the source was inside some pair, as with a word processor's runs, so is every word here."""
    edges = [parent.start, *(edge for child in parent.children for edge in (child.start, child.end)), parent.end]
    between = "".join(correspondence.source[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
    if not spans or between.strip():
        return
    order = sorted(spans, key=spans.__getitem__)
    spans[order[0]] = (start, spans[order[0]][1])
    spans[order[-1]] = (spans[order[-1]][0], end)
    for index, following in pairwise(order):
        first, last = spans[index][0], spans[following][0]
        spans[index] = (first, first + len(correspondence.text[first:last].rstrip()) if between else last)


def _point(child: _Element, parent: _Element, start: int, end: int, correspondence: Correspondence) -> int:
    if child.pinned:
        return start if child.pinned == "start" else end
    if child.start == parent.start:
        return start
    if child.end == parent.end:
        return end
    with_next = correspondence.source[child.start - 1] == " " and correspondence.source[child.start] != " "
    return min(max(correspondence.place(child.start, with_next=with_next), start), end)
