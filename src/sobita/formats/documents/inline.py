"""Inline codes: a format's own markup goes into a segment as `<g1>..</g1>` and `<x2/>`, and comes back afterwards."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal, NamedTuple

from sobita.formats.documents.splice import Cut

TAG = re.compile(r'(</?g\d+>|<x\d+/>|<br id="\d+"/>)')
_SPELLINGS = {"g": "<g{}>", "x": "<x{}/>", "b": '<br id="{}"/>'}

Raw = str | tuple[int, int] | list[str | tuple[int, int]]
"""A code as the file has it: the markup itself, its range in the document, or a series of these."""


class Code(NamedTuple):
    """An `open` and a `close` with one name make a pair; one that has no partner stands alone.

    A `break` is a line break or tab. It is spelled as HTML's, so the translator knows that no sentence runs through it.
    """

    kind: Literal["open", "close", "alone", "break"]
    raw: Raw
    name: Hashable = None
    firm: bool = False
    """Whether it is the start or end tag of an XML element, whose partner is certain and must stay so."""


Piece = str | Code


@dataclass(frozen=True, slots=True)
class Coded:
    """A segment's text, and the code that each of its tags stands for. A `str` is text that only looks like a tag."""

    text: str
    codes: dict[str, Piece]

    def has_words(self) -> bool:
        return any(character.isalpha() for character in TAG.sub("", self.text))

    def pieces(self, translation: str) -> Iterator[Piece]:
        """The translation as text and codes. Each code comes once, and pairs nest, whatever the translation holds."""
        for index, part in enumerate(TAG.split(self._mended(translation))):
            if part:
                yield self.codes[part] if index % 2 else part

    def render(self, translation: str, cut: Cut, escape: Callable[[str], str]) -> str:
        return "".join(
            escape(piece) if isinstance(piece, str) else raw_text(piece.raw, cut) for piece in self.pieces(translation)
        )

    def _mended(self, translation: str) -> str:
        """A memory's translation can have other codes than the source. Then they go at its ends, in source order."""
        tags = TAG.findall(translation)
        if not translation or (Counter(tags) == Counter(self.codes.keys()) and _nests(tags)):
            return translation
        parts = TAG.split(self.text)
        leading = next((index for index in range(0, len(parts), 2) if parts[index].strip()), 0) // 2
        wanted = parts[1::2]
        bare = TAG.sub(" ", TAG.sub("", translation))  # taking one tag out can leave another
        return "".join([*wanted[:leading], bare, *wanted[leading:]])


def marked(text: str, pattern: re.Pattern[str], code: Callable[[re.Match[str]], Piece]) -> Iterator[Piece]:
    """The text, with what `code` makes of each match of the pattern."""
    position = 0
    for match in pattern.finditer(text):
        yield from (text[position : match.start()], code(match))
        position = match.end()
    yield text[position:]


def raw_text(raw: Raw, cut: Cut) -> str:
    if isinstance(raw, list):
        return "".join(raw_text(part, cut) for part in raw)
    return raw if isinstance(raw, str) else cut(*raw)


def coded(pieces: Iterable[Piece], like: Coded | None = None) -> Coded:
    """Number the codes in order. In a translation, a code takes the number that its namesake has in `like`."""
    joined = list(_joined(pieces))
    partners = _partners(joined)
    known: dict[Hashable, list[str]] = {}
    for tag, code in reversed(like.codes.items()) if like else ():
        if not tag.startswith("</"):
            known.setdefault((tag[1], _identity(code)), []).append(tag)
    numbers = count(sum(map(len, known.values())) + 1)
    parts: list[str] = []
    codes: dict[str, Piece] = {}
    closers: dict[int, str] = {}

    def add(code: Piece, letter: str) -> str:
        namesakes = known.get((letter, _identity(code)))
        tag = namesakes.pop() if namesakes else _SPELLINGS[letter].format(next(numbers))
        codes[tag] = code
        return tag

    for index, piece in enumerate(joined):
        if isinstance(piece, str):
            parts.append(TAG.sub(lambda match: add(match[0], "x"), piece))
        elif index in closers:
            parts.append(closers[index])
            codes[parts[-1]] = piece
        elif index in partners:
            parts.append(add(piece, "g"))
            closers[partners[index]] = "</" + parts[-1][1:]
        else:
            parts.append(add(piece, "b" if piece.kind == "break" else "x"))
    return Coded("".join(parts), codes)


def wrapped(text: str, line_count: int) -> str:
    """The text broken into at most so many lines of about equal length.

    A line starts only with a letter or a tag, so that no break makes a list item or a line of dialogue.
    """
    text = re.sub(r"[\r\n]+", " ", text).strip(" ")
    if line_count == 1:
        return text
    words = re.split(r" +(?!id=\"\d+\"/>)", text)
    widths = [len(TAG.sub("", word)) + 1 for word in words]
    share = sum(widths) / line_count
    parts, done, breaks = [words[0]], widths[0], 0
    for word, width in zip(words[1:], widths[1:], strict=True):
        due = breaks + 1 < line_count and done + width / 2 > share * (breaks + 1)
        breaking = due and TAG.sub("", word)[:1].isalpha() and not word.startswith(("</", "<x", "<br "))
        parts += ["\n" if breaking else " ", word]
        breaks += breaking
        done += width
    return "".join(parts)


def refolded(source: Coded, breaks: Sequence[str], escape: Callable[[str], str], translation: str, cut: Cut) -> str:
    """Render text that the file had wrapped, on as many lines, with the source's own line ends and indentation."""
    remaining = iter(breaks)
    text = wrapped(translation, len(breaks) + 1)
    return source.render(text, cut, lambda part: re.sub("\n", lambda _: next(remaining), escape(part)))


def _identity(code: Piece) -> Hashable:
    return code if isinstance(code, str) else (code.kind, code.name)


def _joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    texts: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece)
        else:
            yield from ("".join(texts), piece)
            texts = []
    yield "".join(texts)


def _partners(pieces: Sequence[Piece]) -> dict[int, int]:
    """The index of the closing code for each opening one, where the two nest properly."""
    partners = {}
    stack: list[tuple[int, Code]] = []
    waiting: list[Counter[Hashable]] = [Counter()]  # the open codes within each open firm one
    for index, piece in enumerate(pieces):
        if isinstance(piece, str):
            continue
        if piece.kind == "open":
            stack.append((index, piece))
            if piece.firm:
                waiting.append(Counter())
            else:
                waiting[-1][piece.name] += 1
        while piece.kind == "close" and (piece.firm or waiting[-1][piece.name]):
            position, opening = stack.pop()
            if opening.firm:
                waiting.pop()
            else:
                waiting[-1][opening.name] -= 1
            if opening.firm or (opening.name == piece.name and not piece.firm):
                partners[position] = index
                break
    return partners


def _nests(tags: Iterable[str]) -> bool:
    stack = []
    for tag in tags:
        if tag[1] == "g":
            stack.append(tag[1:])
        elif tag[1] == "/" and (not stack or stack.pop() != tag[2:]):
            return False
    return True
