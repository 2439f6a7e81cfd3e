"""Translation Memory eXchange: versions 1.1 to 1.4 are read, 1.4 is written."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from importlib.metadata import version
from pathlib import Path

from sobita.core.records import Pair, Skipped
from sobita.formats import xml
from sobita.formats.exchange.multilingual import choose, other_languages
from sobita.formats.exchange.units import checked_pair
from sobita.formats.limits import open_stream

_CONTEXT_PROPERTIES = {"x-context", "context", "x-msgctxt", "id"}  # Trados's x-Context holds only hashes
_UNCONFIRMED = {"Draft", "RejectedTranslation", "RejectedSignOff"}
_CHARACTER = "x-character"
"""The type of a `ph` that stands for a character which XML cannot hold."""

_TAG = r"</?[A-Za-z][^<>\x00-\x1f\ufffe\uffff]*+>"
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_FAMILIAR_CODE = re.compile(rf"(?:{_TAG}|&#?\w+;|%[\d$.]*[A-Za-z]?|\{{\w+\}}|\s)++")
_TAG_OR_NOT_XML = re.compile(f"({_TAG}|{_NOT_XML})")


def read_pairs(path: Path, source: str, target: str) -> Iterator[Pair | Skipped]:
    """The units that have both languages, whichever of them the file calls its source."""
    place = f"{path}, line"
    with open_stream(path) as stream:
        for unit in xml.elements(stream, str(path), "tu"):
            variants, languages, context, confirmed = [], [], "", True
            for child in unit:
                if child.tag.endswith("tuv"):
                    variants.append(child)
                    languages.append(child.get(xml.XML_LANG) or child.get("lang") or "")
                elif (kind := child.get("type")) in _CONTEXT_PROPERTIES:
                    context = child.text or ""
                elif kind == "x-ConfirmationLevel":
                    confirmed = child.text not in _UNCONFIRMED
            chosen = choose(tuple(languages), source, target)
            if chosen is None:
                yield Skipped(xml.place(str(path), unit), other_languages(", ".join(sorted(set(languages))[:40])))
            elif not confirmed or _is_machine_output(unit, variants[chosen[1]]):
                yield Skipped(xml.place(str(path), unit), "a draft or unreviewed machine translation")
            else:
                numbers: dict[tuple[str, str], int] = {}
                texts = _segment(variants[chosen[0]], numbers), _segment(variants[chosen[1]], numbers)
                yield checked_pair(*texts, context, place, unit.sourceline)


def _is_machine_output(unit: xml.Element, variant: xml.Element) -> bool:
    """Trados and Wordfast name `MT!` as the author, until a person changes the unit."""
    author = variant.get("changeid") or unit.get("changeid") or variant.get("creationid") or unit.get("creationid")
    return author == "MT!"


def _segment(variant: xml.Element, numbers: dict[tuple[str, str], int]) -> str:
    for child in variant:
        if child.tag.endswith("seg"):
            return _Codes(numbers).text(child) if len(child) else child.text or ""
    return ""


class _Codes:
    """Turns one segment's inline elements into text.

    A code that is markup or a placeholder stays as it is. Any other, such as RTF or an empty one, becomes
    `<g1>`, `</g1>` or `<x1/>`, with `numbers` giving it one number in both languages.
    """

    def __init__(self, numbers: dict[tuple[str, str], int]) -> None:
        self._numbers = numbers
        self._seen: dict[str, int] = {}
        self._closers: dict[str | None, str | None] = {}

    def text(self, element: xml.Element) -> str:
        return (element.text or "") + "".join(self._code(child) + (child.tail or "") for child in element)

    def _code(self, element: xml.Element) -> str:
        name = xml.local_name(element)
        if name == "g":  # XLIFF's element, which some tools leave in
            number = self._number(element, "")
            return f"<g{number}>{self.text(element)}</g{number}>"
        if name not in ("bpt", "ept", "ph", "it", "ut", "x"):
            return self.text(element)
        native = "".join(element.itertext())
        if element.get("type") == _CHARACTER and re.fullmatch("00[01][0-9A-F]|FFF[EF]", native):
            return chr(int(native, 16))
        if name == "ept" and element.get("i") in self._closers:
            return self._closers.pop(element.get("i")) or native
        familiar = _FAMILIAR_CODE.fullmatch(native)
        if name == "bpt":
            number = 0 if familiar else self._number(element, native)
            self._closers[element.get("i")] = None if familiar else f"</g{number}>"
            return native if familiar else f"<g{number}>"
        return native if familiar else f"<x{self._number(element, native)}/>"

    def _number(self, element: xml.Element, native: str) -> int:
        """`x` is what matches codes across languages; without it, equal codes match in order."""
        if link := element.get("x") or element.get("id"):
            key = ("", link)
        else:
            kind = element.tag + native
            self._seen[kind] = self._seen.get(kind, 0) + 1
            key = (kind, str(self._seen[kind]))
        return self._numbers.setdefault(key, len(self._numbers) + 1)


def format_pairs(pairs: Iterable[Pair], source: str, target: str) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'<header creationtool="sobita" creationtoolversion="{version("sobita")}" segtype="sentence" o-tmf="sobita"'
        f' adminlang="en" srclang="{source}" datatype="plaintext"/>\n<body>\n'
    )
    for pair in pairs:
        context = _escaped(re.sub(_NOT_XML, "\ufffd", pair.context))
        links: dict[tuple[str, int], int] = {}
        yield "<tu>\n" + (f'  <prop type="x-context">{context}</prop>\n' if context else "")
        for language, text in (source, pair.source), (target, pair.target):
            yield f'  <tuv xml:lang="{language}"><seg>{_with_codes(text, links)}</seg></tuv>\n'
        yield "</tu>\n"
    yield "</body>\n</tmx>\n"


def _with_codes(text: str, links: dict[tuple[str, int], int]) -> str:
    """A segment's content, its tags marked as codes so that other tools do not take them for words."""
    parts = _TAG_OR_NOT_XML.split(text)
    written = [_escaped(part) for part in parts]
    seen: dict[str, int] = {}
    opened: dict[str, list[tuple[int, int]]] = {}
    for i in range(1, len(parts), 2):
        code = parts[i]
        if len(code) == 1:
            written[i] = f'<ph type="{_CHARACTER}">{ord(code):04X}</ph>'
            continue
        name = re.split(r"[\s/>]", code.lstrip("</"), maxsplit=1)[0]
        if code[1] == "/" and opened.get(name):
            start, link = opened[name].pop()
            written[start] = f'<bpt i="{link}" x="{link}">{_escaped(parts[start])}</bpt>'
            written[i] = f'<ept i="{link}">{written[i]}</ept>'
            continue
        seen[code] = seen.get(code, 0) + 1
        link = links.setdefault((code, seen[code]), len(links) + 1)
        written[i] = f'<ph x="{link}">{written[i]}</ph>'
        if code[1] != "/" and code[-2] != "/":
            opened.setdefault(name, []).append((i, link))
    return "".join(written)


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\r", "&#13;")  # a parser would turn a bare one into a line feed
