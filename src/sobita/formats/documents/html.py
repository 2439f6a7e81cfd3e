"""HTML. A run of text and inline elements is a segment, and so is each attribute that people read."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from html.parser import HTMLParser
from typing import Literal, NamedTuple

from sobita.core.errors import InputError
from sobita.formats.documents.contract import Document, Spot, Unit
from sobita.formats.documents.inline import Code, Coded, Piece, coded, marked, refolded
from sobita.formats.documents.splice import Cut, Edit
from sobita.text import languages

VOID = frozenset(["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"])
VERBATIM = frozenset(["code", "kbd", "samp", "var", "tt", "math", "svg"])
"""Inline elements whose content is not language."""
_SKIPPED = VERBATIM | {"script", "style", "pre", "textarea", "xmp"}
_INLINE = VERBATIM | {
    *("a", "abbr", "acronym", "b", "bdi", "bdo", "big", "br", "cite", "data", "del", "dfn", "em", "font", "i", "img"),
    *("ins", "mark", "nobr", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u", "wbr"),
}
_ENDED_BY_SIBLING = frozenset(["p", "li", "dt", "dd", "td", "th", "tr", "option"])
_READABLE = frozenset(["alt", "title", "placeholder", "aria-label", "aria-description", "label", "summary"])
_READABLE_META = frozenset(
    ["description", "keywords", "og:title", "og:description", "og:image:alt", "twitter:title", "twitter:description"]
)
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s/>="']++)\s*+=\s*+("[^"]*"|'[^']*'|[^\s>]+)""")
_CHARSET = re.compile(rb"""<meta[^<>]+?charset\s*=\s*["']?([\w.-]+)""", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_SPACES = re.compile(r"[ \t\r\n\f]+")
TEMPLATE = re.compile(r"\{\{(?:[^{}]|\{[^{}]*\})*+\}\}|\{%(?:(?!%\}|\{%).)*+%\}|\{#[^{}]*+\}|<%[^<>]*+>", re.DOTALL)
"""The tags of Jinja, Liquid, Hugo and their like."""
_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")


class _Token(NamedTuple):
    kind: Literal["open", "close", "alone", "text"]
    start: int
    end: int
    name: str = ""
    attributes: dict[str, str | None] = {}  # noqa: RUF012


class Html(Document):
    suffixes = (".html", ".htm", ".xhtml")
    unencodable = "xmlcharrefreplace"

    def declared_encoding(self) -> str | None:
        match = _CHARSET.search(self.data[:4096])
        name = match[1].decode().lower() if match else None
        # As browsers do: these labels mean windows-1252, and a page that could be read this far is not UTF-16.
        return {"iso-8859-1": "cp1252", "us-ascii": "cp1252", "utf-16": "utf-8"}.get(name or "", name)

    def read(self) -> Iterator[Spot]:
        tokens = _tokens(self, 0, len(self.text))
        self._root = next((token for token in tokens if token.name == "html"), None)
        self.source = (self._root and self._root.attributes.get("lang")) or ""
        # Without a stated charset a browser would guess one, so a page that is ASCII stays so.
        if self._root and self.data.isascii() and self.encoding == "utf-8" and not self.declared_encoding():
            self.encoding = "ascii"
        return _spots(self.text, tokens)

    def adaptation(self, language: str) -> Iterator[Edit]:
        if not self._root or not re.fullmatch(r"[\w-]+", self.source) or languages.serves(self.source, language):
            return
        direction = "rtl" if languages.base(language) in _RIGHT_TO_LEFT else "ltr"
        for match in _ATTRIBUTE.finditer(self.text, self._root.start, self._root.end):
            name = match[1].lower()
            if name in ("lang", "xml:lang", "dir"):
                yield Edit(*match.span(2), f'"{direction if name == "dir" else language}"')
            if name == "lang" and direction == "rtl" and "dir" not in self._root.attributes:
                yield Edit(match.end(), match.end(), ' dir="rtl"')


def spots(document: Document, start: int, end: int) -> Iterator[Spot]:
    """The units of the HTML in a range of any document."""
    return _spots(document.text, _tokens(document, start, end))


class _Scanner(HTMLParser):
    """Notes where each piece starts. A piece ends where the next one does."""

    def __init__(self) -> None:
        super().__init__(convert_charrefs=True)
        self.found: list[tuple[tuple[int, int], _Token]] = []

    def _note(self, kind: Literal["open", "close", "alone", "text"], name: str = "", **attributes: object) -> None:
        self.found.append((self.getpos(), _Token(kind, 0, 0, name, **attributes)))  # type: ignore[arg-type]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("alone" if tag in VOID else "open", tag, attributes=dict(attrs))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("alone", tag, attributes=dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        self._note("close", tag)

    def handle_data(self, data: str) -> None:
        if not self.found or self.found[-1][1].kind != "text":
            self._note("text")

    def handle_comment(self, data: str) -> None:
        self._note("alone")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def _tokens(document: Document, start: int, end: int) -> list[_Token]:
    text = document.text[start:end]
    line_starts = [start, *(start + match.end() for match in re.finditer("\n", text))]
    scanner = _Scanner()

    def offset(position: tuple[int, int]) -> int:
        return min(line_starts[position[0] - 1] + position[1], end)

    try:
        # The comment flushes the last text. `close` would too, but takes quadratic time over unfinished tags.
        scanner.feed(text + "<!---->")
    except AssertionError as error:
        raise InputError(f"{document.place(offset(scanner.getpos()))}: malformed HTML: {error}") from error
    stop = offset(scanner.getpos())
    if stop < end and not scanner.cdata_elem:
        raise InputError(f"{document.place(stop)}: malformed HTML: a tag or quotation is never closed")
    starts = [*(offset(position) for position, _ in scanner.found), stop]
    found = (token._replace(start=starts[i], end=starts[i + 1]) for i, (_, token) in enumerate(scanner.found))
    return [token for token in found if token.start < token.end]


def _spots(text: str, tokens: list[_Token]) -> Iterator[Spot]:
    run: list[_Token] = []
    for token in _translatable(tokens):
        yield from _attribute_spots(text, token)
        if token.kind == "text" or not token.name or token.name in _INLINE:
            run.append(token)
        else:
            yield from _run_spots(text, run)
            run = []
    yield from _run_spots(text, run)


def _translatable(tokens: list[_Token]) -> Iterator[_Token]:
    """The tokens, with each element that is not to be translated made one, up to any `translate="yes"` within it."""
    stack: list[tuple[str, bool]] = []
    depths: Counter[str] = Counter()
    hidden: _Token | None = None
    for token in tokens:
        sibling = token.kind == "open" and token.name in _ENDED_BY_SIBLING and stack and stack[-1][0] == token.name
        wanted = stack[-1][1] if stack else True
        while (sibling or token.kind == "close") and depths[token.name]:
            name, wanted = stack.pop()
            depths[name] -= 1
            if name == token.name:
                break
        if token.kind in ("open", "alone"):
            said = token.attributes.get("translate")
            refused = token.name in _SKIPPED or "notranslate" in (token.attributes.get("class") or "").split()
            wanted = said.lower() != "no" if said else not refused and (not stack or stack[-1][1])
        if token.kind == "open":
            stack.append((token.name, wanted))
            depths[token.name] += 1
        if wanted:
            yield from [hidden, token] if hidden else [token]
            hidden = None
        elif hidden:
            inline = not token.name or token.name in _INLINE or hidden.name in VERBATIM
            hidden = hidden._replace(end=token.end, name=hidden.name if inline else token.name)
        else:
            hidden = _Token("alone", token.start, token.end, token.name)
    if hidden:
        yield hidden


def _attribute_spots(text: str, token: _Token) -> Iterator[Spot]:
    names = set(_READABLE & token.attributes.keys())
    if token.name == "meta" and (token.attributes.get("name") or token.attributes.get("property")) in _READABLE_META:
        names.add("content")
    if token.name == "input" and token.attributes.get("type") in ("button", "submit", "reset"):
        names.add("value")
    for match in _ATTRIBUTE.finditer(text, token.start, token.end) if names else ():
        if match[1].lower() in names and "<" not in match[2]:
            quote = match[2][0] if match[2][0] in "\"'" else ""
            raw = match[2].strip(quote)
            source = coded(_text_pieces(raw, []))
            if source.has_words():
                yield Spot(Unit(source.text), *match.span(2), partial(_quoted, source, raw, quote or '"'))


def _run_spots(text: str, run: list[_Token]) -> Iterator[Spot]:
    """Two line breaks in a row, or links side by side as in a menu, part a run into segments."""
    part: list[_Token] = []
    previous = None
    for token in run:
        if token.kind == "text" and not text[token.start : token.end].strip():
            part.append(token)
            continue
        if previous and (previous.name, token.name, token.kind) in (("br", "br", "alone"), ("a", "a", "open")):
            yield from _segment(text, part)
            part = []
        part.append(token)
        previous = token
    yield from _segment(text, part)


def _segment(text: str, run: list[_Token]) -> Iterator[Spot]:
    """What stands around all of the text, such as the link in a list item, stays outside the segment."""
    worded = [
        index for index, token in enumerate(run) if token.kind == "text" and text[token.start : token.end].strip()
    ]
    if not worded:
        return
    first, last = worded[0], worded[-1]
    inside: Counter[tuple[str, str]] = Counter((token.kind, token.name) for token in run[first:last])

    def belongs(token: _Token, partner: str) -> bool:
        return (
            token.name in VERBATIM
            or (token.name in ("span", "img") and token.kind == "alone")
            or (inside[partner, token.name] > inside[token.kind, token.name])
        )

    first = next((index for index in range(first) if belongs(run[index], "close")), first)
    inside = Counter((token.kind, token.name) for token in run[first:last])
    last = next((index for index in range(len(run) - 1, last, -1) if belongs(run[index], "open")), last)
    raw = text[run[first].start : run[last].end]
    start = run[first].start + len(raw) - len(raw.lstrip())
    end = run[first].start + len(raw.rstrip())
    pieces: list[Piece] = []
    breaks: list[str] = []
    for token in run[first : last + 1]:
        if token.kind == "text":
            pieces += _text_pieces(text[max(token.start, start) : min(token.end, end)], breaks)
        else:
            pieces.append(Code("break" if token.name == "br" else token.kind, (token.start, token.end), token.name))
    source = coded(pieces)
    if source.has_words():
        yield Spot(Unit(source.text), start, end, partial(refolded, source, breaks, _escaper(raw)))


def _text_pieces(raw: str, breaks: list[str]) -> Iterator[Piece]:
    """Text as a browser shows it. The white space that held line ends is added to `breaks`."""
    for piece in marked(raw, TEMPLATE, lambda match: Code("alone", match[0])):
        if isinstance(piece, str):
            breaks += (space for space in _SPACES.findall(piece) if space.strip(" \t\f"))
            piece = html.unescape(_SPACES.sub(" ", piece))
        yield piece


def _escaper(raw: str) -> Callable[[str], str]:
    """Characters that the source wrote as entities, such as `&nbsp;`, are written so again."""
    named = ((html.unescape(entity), entity) for entity in _ENTITY.findall(raw))
    table = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
        character: entity for character, entity in named if len(character) == 1 and character not in " \n"
    }
    return lambda text: text.translate(str.maketrans(table))


def _quoted(source: Coded, raw: str, quote: str, text: str, cut: Cut) -> str:
    escape = _escaper(raw)
    return quote + source.render(text, cut, lambda part: escape(part).replace(quote, html.escape(quote))) + quote
