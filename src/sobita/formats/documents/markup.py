"""XML documents: lxml parses and checks the text, and a scan of its tags says where each element stands."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self
from xml.sax import saxutils

from sobita.core.errors import InputError
from sobita.formats import xml
from sobita.formats.documents.contract import Document
from sobita.formats.documents.inline import Code, Piece
from sobita.formats.documents.splice import Edit, Entry, additions, indentation, splice
from sobita.formats.xml import Element, local_name

_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_NO_ELEMENT = r"<!--.*?-->|<\?.*?\?>"
_MARKUP = re.compile(
    rf"{_NO_ELEMENT}|<!\[CDATA\[.*?\]\]>"
    rf"|<!DOCTYPE(?:[^\[>\"']|{_QUOTED})*+(?:\[(?:{_NO_ELEMENT}|{_QUOTED}|[^\]])*+\])?\s*>"
    rf"|<(?P<tag>[^>\"']++(?:{_QUOTED}[^>\"']*+)*+)>",
    re.DOTALL,
)
_NAME = re.compile(r"<([^\s/>]+)")
_ATTRIBUTE = re.compile(rf"\s++([^\s=]++)\s*=\s*({_QUOTED})")
_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w.-]+)""")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Span(NamedTuple):
    """An element's offsets: `start`<a>`inner`...`inner_end`</a>`end`. In `<a/>` the last three are equal."""

    start: int
    inner: int
    inner_end: int
    end: int


class XmlDocument(Document):
    unencodable = "xmlcharrefreplace"

    def declared_encoding(self) -> str | None:
        match = _DECLARATION.match(self.data)
        return match[1].decode() if match else "utf-8"

    def parse(self, root_name: str = "", description: str = "") -> Element:
        self.root = xml.parse(self.data, self.name)
        if root_name and local_name(self.root) != root_name:
            raise InputError(f"{self.name} is not {description}: its root element is <{local_name(self.root)}>")
        elements, spans = list(self.root.iter("{*}*")), _spans(self.text)
        if len(elements) != len(spans):
            raise InputError(f"{self.name}: an entity stands for elements; write them out in its place")
        self.spans = dict(zip(elements, spans, strict=True))
        return self.root

    def complete(self, original: Self) -> None:
        edits = list(additions(self.entries(), original.entries(), original.text, self.newline, self.name))
        added = "".join(edit.text for edit in edits)
        needed = {
            f"xmlns:{prefix}": address
            for prefix, address in original.root.nsmap.items()
            if prefix and prefix not in self.root.nsmap and f"{prefix}:" in added
        }
        if needed and not self.entries().blank:
            edits += self.set_attributes(self.root, needed)
        self.apply(edits)

    def entry(self, element: Element, children: Iterable[tuple[Hashable, Entry]] | None = None) -> Entry:
        span = self.spans[element]
        entry = Entry(span.start, span.end, indentation(self.text, span.start))
        if children is not None:
            entry.children = dict(children)
            last = next(element.iterchildren("{*}*", reversed=True), None)
            entry.blank = last is None
            entry.tail = span.inner if last is None else self.spans[last].end
        return entry

    def tag_name(self, element: Element) -> str:
        """The element's name as written, with its prefix."""
        return f"{element.prefix}:{local_name(element)}" if element.prefix else local_name(element)

    def attribute_text(self, element: Element, wanted: Callable[[str], bool]) -> str:
        span = self.spans[element]
        return "".join(match[0] for match in _ATTRIBUTE.finditer(self.text, span.start, span.inner) if wanted(match[1]))

    def set_attributes(self, element: Element, values: Mapping[str, str | None]) -> list[Edit]:
        """Edits that set attributes, or remove those given as None."""
        span = self.spans[element]
        name = _NAME.match(self.text, span.start)
        assert name
        edits, end, missing = [], name.end(), dict(values)
        while match := _ATTRIBUTE.match(self.text, end):
            end = match.end()
            if match[1] in missing:
                value = missing.pop(match[1])
                if value is None:
                    edits.append(Edit(*match.span(), ""))
                elif value != match[2][1:-1]:
                    edits.append(Edit(*match.span(2), saxutils.quoteattr(value)))
        return [*edits, Edit(end, end, attributes(missing))]

    def content(self, element: Element) -> tuple[int, int, Callable[[str], str]]:
        """The range to replace to give an element new content, and a function that turns the content into its text."""
        span = self.spans[element]
        if span.inner != span.end:
            return span.inner, span.inner_end, lambda content: content
        return span.end - 2, span.end, lambda content: f">{content}</{self.tag_name(element)}>"

    def copy(self, element: Element, edits: Iterable[Edit]) -> str:
        return splice(self.text, edits, self.spans[element].start, self.spans[element].end)

    def pair(self, element: Element, name: Hashable, inside: Iterable[Piece]) -> Iterator[Piece]:
        """An inline element as codes around its content."""
        span = self.spans[element]
        if span.inner == span.end:
            yield self.whole(element, name)
            return
        yield Code("open", (span.start, span.inner), name, firm=True)
        yield from inside
        yield Code("close", (span.inner_end, span.end), name, firm=True)

    def whole(self, element: Element, name: Hashable) -> Code:
        """An inline element as one code."""
        return Code("alone", (self.spans[element].start, self.spans[element].end), name)

    def escape(self, text: str) -> str:
        return saxutils.escape(_FORBIDDEN.sub("", text), {"\r": "&#13;"}).replace("\n", self.newline)


def attributes(values: Mapping[str, str | None]) -> str:
    return "".join(f" {name}={saxutils.quoteattr(value)}" for name, value in values.items() if value is not None)


def mixed(element: Element, inline: Callable[[Element], Iterable[Piece]]) -> Iterator[Piece]:
    """An element's text, with what `inline` makes of each child element."""
    yield element.text or ""
    for child in element:
        if local_name(child):
            yield from inline(child)
        yield child.tail or ""


def _spans(text: str) -> list[Span]:
    """The spans of a well-formed document's elements, in the order in which they start."""
    spans: list[Span] = []
    stack: list[int] = []
    for match in _MARKUP.finditer(text):
        tag = match["tag"]
        if not tag:
            continue
        if tag[0] == "/":
            index = stack.pop()
            spans[index] = Span(*spans[index][:2], *match.span())
            continue
        if tag[-1] != "/":
            stack.append(len(spans))
        spans.append(Span(match.start(), match.end(), match.end(), match.end()))
    return spans
