"""Android string resources: strings, string arrays and plurals."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from sobita.formats.documents import plurals
from sobita.formats.documents.contract import Spot, Unit
from sobita.formats.documents.inline import Coded, Piece, coded
from sobita.formats.documents.markup import XmlDocument, mixed
from sobita.formats.documents.splice import Cut, Edit, Entry, indentation
from sobita.formats.xml import Element, local_name

_TOOLS_LOCALE = "{http://schemas.android.com/tools}locale"
_SPECIAL = re.compile(r'\\u([0-9A-Fa-f]{4})|\\(.?)|(")|([ \t\r\n]+)', re.DOTALL)
_REFERENCE = re.compile(r"\s*[@?][\w.:*+/]+\s*")
_LETTERS = {"n": "\n", "t": "\t"}
_ESCAPED = str.maketrans({"\\": "\\\\", "'": "\\'", '"': '\\"', "\n": "\\n", "\t": "\\t"})
_PROTECTED = "{urn:oasis:names:tc:xliff:document:1.2}g"


class Android(XmlDocument):
    suffixes = (".xml",)
    keyed = True

    @classmethod
    def recognises(cls, data: bytes) -> bool:
        return b"<resources" in data and re.search(rb"<(string|string-array|plurals)\s", data) is not None

    def read(self) -> Iterator[Spot]:
        self.source = self.parse("resources", "an Android resource file").get(_TOOLS_LOCALE, "")
        for key, resource in self._resources():
            for part, element in _items(resource) or [(None, resource)]:
                if len(element) == 0 and _REFERENCE.fullmatch(element.text or ""):
                    continue
                source = coded(_unescaped(list(self._pieces(element))))
                if source.text.strip() and local_name(element) in ("string", "item"):
                    unit = Unit(source.text, key=(key, part))
                    if isinstance(part, str):
                        samples = plurals.category_samples(self.target, part)
                        unit = replace(unit, plural=plurals.counted(source.text, samples))
                    start, end = self.spans[element][1:3]
                    yield Spot(unit, start, end, partial(self._render, source, self.text[start:end].strip()))

    def adaptation(self, language: str) -> Iterator[Edit]:
        if self.source:
            prefix = next(prefix for prefix, address in self.root.nsmap.items() if f"{{{address}}}" in _TOOLS_LOCALE)
            yield from self.set_attributes(self.root, {f"{prefix}:locale": language.partition("-")[0]})
        for _, resource in self._resources():
            items = dict(_items(resource))
            if "other" not in items:
                continue
            start = self.spans[items["other"]].start
            for category in plurals.missing_categories(language, items):
                copy = self.copy(items["other"], self.set_attributes(items["other"], {"quantity": category}))
                yield Edit(start, start, copy + indentation(self.text, start))
            # Where "one" also serves 21, it has to show the number.
            if "one" in items and plurals.one_is_several(language) and _counts(items["other"]) > _counts(items["one"]):
                yield Edit(*self.spans[items["one"]][1:3], self.text[slice(*self.spans[items["other"]][1:3])])

    def entries(self) -> Entry:
        children: list[tuple[Hashable, Entry]] = []
        for key, resource in self._resources():
            items = [(part, self._string_entry(item)) for part, item in _items(resource)]
            children.append((key, self.entry(resource, items) if items else self._string_entry(resource)))
        return self.entry(self.root, children)

    def _string_entry(self, element: Element) -> Entry:
        return replace(self.entry(element), blank=len(element) == 0 and not (element.text or "").strip(' \t\n"'))

    def _resources(self) -> Iterator[tuple[Hashable, Element]]:
        if self.root.get("translatable") != "false":
            for element in self.root.iterchildren("string", "string-array", "plurals"):
                if element.get("translatable") != "false":
                    yield (element.tag, element.get("name"), element.get("product")), element

    def _pieces(self, element: Element) -> Iterator[Piece]:
        return mixed(element, self._inline)

    def _inline(self, element: Element) -> Iterator[Piece]:
        if element.tag == _PROTECTED:
            yield self.whole(element, element.get("id"))
        elif element.tag == "br":
            yield self.whole(element, "br")._replace(kind="break")
        else:
            yield from self.pair(element, element.tag, self._pieces(element))

    def _render(self, source: Coded, raw: str, text: str, cut: Cut) -> str:
        if raw.startswith("<![CDATA[") and not source.codes and self._can_encode(text):
            return "<![CDATA[" + _guarded(_escaped(text)).replace("]]>", "]]]]><![CDATA[>") + "]]>"
        return _guarded(source.render(text, cut, lambda part: self.escape(_escaped(part))))

    def _can_encode(self, text: str) -> bool:
        """Character references do not work in a CDATA section."""
        return self.encoding.startswith("utf") and text.replace("\n", "").isprintable()


def _counts(item: Element) -> int:
    return "".join(item.itertext()).count("%")


def _items(resource: Element) -> list[tuple[Hashable, Element]]:
    if resource.tag == "string":
        return []
    return [(item.get("quantity", index), item) for index, item in enumerate(resource.iterchildren("item"))]


def _unescaped(pieces: list[Piece]) -> Iterator[Piece]:
    """Android's rules: backslash escapes; and white space collapses, except between double quotes."""
    quoted = False

    def character(match: re.Match[str]) -> str:
        nonlocal quoted
        if match[3]:
            quoted = not quoted
            return ""
        if match[4]:
            return match[4] if quoted else " "
        return chr(int(match[1], 16)) if match[1] else _LETTERS.get(match[2], match[2])

    pieces[0] = str(pieces[0]).lstrip(" \t\r\n")
    last = str(pieces[-1]).rstrip(" \t\r\n")
    pieces[-1] = last + " " * (last.endswith("\\") and last != pieces[-1])  # an escaped space stays
    for piece in pieces:
        if isinstance(piece, str):
            piece = _SPECIAL.sub(character, piece).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield piece


def _escaped(text: str) -> str:
    return re.sub(r"(?<= ) ", r"\\u0020", text.translate(_ESCAPED))


def _guarded(text: str) -> str:
    """Spaces at the ends would be dropped, and a leading @ or ? would make a reference."""
    return re.sub(r"^[@?]", r"\\\g<0>", re.sub(r"^ | \Z", r"\\u0020", text))
