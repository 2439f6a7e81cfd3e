"""One XML part of a Word document. A paragraph is a segment; formatting, links and fields in it are inline codes.

Word cuts a sentence into runs at every edit and spelling mark. Runs that look alike are read as one, and the look
that covers most of the paragraph needs no code at all.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from sobita.formats.documents.contract import Spot, Unit
from sobita.formats.documents.inline import Code, Coded, Piece, Raw, coded, raw_text
from sobita.formats.documents.markup import XmlDocument
from sobita.formats.documents.splice import Cut
from sobita.formats.xml import Element, local_name

_CONTAINERS = ("hyperlink", "smartTag", "ins", "moveTo", "customXml", "dir", "bdo")
_VALUES = ("fldSimple", "oMath", "sym")
_BREAKS = ("br", "cr", "tab", "ptab")
_CACHES = ("proofErr", "lastRenderedPageBreak", "softHyphen")  # of the source's spelling and layout
_RANGE = re.compile(r"(\w+)(Start|End)")
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")
_VALUE = "value"
"""The name of a code that stands for words of the sentence, such as a field or a formula."""


class _Look(NamedTuple):
    """A run's properties without its language, in two parts: those that come before `w:lang` and those after."""

    before: str = ""
    after: str = ""


class _Text(NamedTuple):
    text: str
    look: _Look


_Item = _Text | Code


class Part(XmlDocument):
    def read(self) -> Iterator[Spot]:
        root = self.parse()
        self._namespace = root.tag.removesuffix(local_name(root))
        self._prefix = self.tag_name(root).removesuffix(local_name(root))
        for paragraph in root.iter(self._namespace + "p"):
            children = _content(paragraph)
            items = self._items(children)
            inside = [index for index, item in enumerate(items) if _in_sentence(item)]
            if not inside:
                continue
            # Bookmarks, tabs, pictures and the ends of long fields around the sentence stay where they are.
            first, last = inside[0], inside[-1] + 1
            look = _commonest_look(items)
            sentence, strays = _without_strays(items[first:last])
            source = coded(_pieces(sentence, look))
            if source.has_words():
                render = partial(self._render, source, look, items[:first], strays + items[last:])
                yield Spot(Unit(source.text), self.spans[children[0]].start, self.spans[children[-1]].end, render)

    def _items(self, elements: Iterable[Element]) -> list[_Item]:
        items: list[_Item] = []
        for element in elements:
            name, span = local_name(element), self.spans[element]
            holder = element.find(self._namespace + "sdtContent") if name == "sdt" else element
            if element.tag == self._namespace + "r":
                items += self._run_items(element)
            elif name in (*_CONTAINERS, "sdt") and holder is not None and (inner := _content(holder)):
                items.append(Code("open", (span.start, self.spans[inner[0]].start), firm=True))
                items += self._items(inner)
                items.append(Code("close", (self.spans[inner[-1]].end, span.end), firm=True))
            elif ranged := _RANGE.fullmatch(name):
                identity = ranged[1], element.get(self._namespace + "id")
                items.append(Code("open" if ranged[2] == "Start" else "close", (span.start, span.end), identity))
            elif name not in _CACHES:
                items.append(self.whole(element, _VALUE if name in _VALUES else None))
        return self._fields_joined(items)

    def _run_items(self, run: Element) -> Iterator[_Item]:
        children, span = _content(run), self.spans[run]
        look = self._look(run.find(self._namespace + "rPr"))
        for child in children:
            name = local_name(child)
            if name in ("t", "noBreakHyphen"):
                yield _Text(child.text or "" if name == "t" else "‑", look)
            elif name not in _CACHES:
                opening, own = (span.start, self.spans[children[0]].start), self.spans[child]
                raw: Raw = [opening, (own.start, own.end), (span.inner_end, span.end)]
                role = child.get(self._namespace + "fldCharType") or (name == "instrText" and child.text)
                yield Code("break" if name in _BREAKS else "alone", raw, _VALUE if name in _VALUES else role)

    def _look(self, properties: Element | None) -> _Look:
        kept = [] if properties is None else [p for p in properties.iterchildren("{*}*") if local_name(p) != "lang"]
        late = (
            index
            for index, element in enumerate(kept)
            if local_name(element) in _AFTER_LANGUAGE or not element.tag.startswith(self._namespace)
        )
        split = next(late, len(kept))
        texts = ["" if local_name(element) == "noProof" else self.copy(element, ()) for element in kept]
        return _Look("".join(texts[:split]), "".join(texts[split:]))

    def _fields_joined(self, items: list[_Item]) -> list[_Item]:
        """A field is a series of runs: begin, instruction, separate, result, end. Only a link's result is language."""
        joined: list[_Item] = []
        begins: list[int] = []
        depth = 0
        for item in items:
            joined.append(item)
            if isinstance(item, _Text):
                continue
            depth += item.firm * (1 if item.kind == "open" else -1)
            if item.name == "begin" and not depth:
                begins.append(len(joined) - 1)
            elif item.name == "end" and not depth and begins:
                start = begins.pop()
                field = joined[start:]
                names = [getattr(part, "name", None) for part in field]
                result = names.index("separate") + 1 if "separate" in names else 0
                if "HYPERLINK" in "".join(map(str, names[:result])).upper():
                    opening = Code("open", self._raws(field[:result]), firm=True)
                    joined[start:] = [opening, *field[result:-1], Code("close", item.raw, firm=True)]
                else:
                    joined[start:] = [Code("alone", self._raws(field), _VALUE)]
        if begins:  # it goes on in later paragraphs, as a table of contents does
            start = begins[0]
            names = [getattr(part, "name", None) for part in joined]
            end = names.index("separate", start) + 1 if "separate" in names[start:] else len(joined)
            if not any(getattr(part, "firm", False) for part in joined[start:end]):
                joined[start:end] = [Code("alone", self._raws(joined[start:end]))]
        return joined

    def _raws(self, items: Iterable[_Item]) -> Raw:
        raws = (self._run(*item, "") if isinstance(item, _Text) else item.raw for item in items)
        return [part for raw in raws for part in (raw if isinstance(raw, list) else [raw])]

    def _render(self, source: Coded, look: _Look, lead: list[_Item], trail: list[_Item], text: str, cut: Cut) -> str:
        parts, looks = [raw_text(self._raws(lead), cut)], [look]
        for piece in source.pieces(text):
            if isinstance(piece, str):
                parts.append(self._run(piece, looks[-1], self.target))
                continue
            parts.append(raw_text(piece.raw, cut))
            if isinstance(piece.name, _Look):
                looks = [*looks, piece.name] if piece.kind == "open" else looks[:-1]
        return "".join([*parts, raw_text(self._raws(trail), cut)])

    def _run(self, text: str, look: _Look, language: str) -> str:
        """A run that names its language, so that Word checks its spelling in that."""
        w = self._prefix
        properties = look.before + (f'<{w}lang {w}val="{language}"/>' if language and w else "") + look.after
        properties = properties and f"<{w}rPr>{properties}</{w}rPr>"
        return f'<{w}r>{properties}<{w}t xml:space="preserve">{self.escape(text)}</{w}t></{w}r>'


def _content(element: Element) -> list[Element]:
    return [child for child in element.iterchildren("{*}*") if not local_name(child).endswith("Pr")]


def _in_sentence(item: _Item) -> bool:
    return bool(item.text.strip()) if isinstance(item, _Text) else item.firm or item.name == _VALUE


def _without_strays(items: list[_Item]) -> tuple[list[_Item], list[_Item]]:
    """Take out bookmarks that hold nothing. Word leaves one at the last edit, often in the middle of a word."""
    kept: list[_Item] = []
    strays: list[_Item] = []
    for item in items:
        last = kept[-1] if kept else None
        if (
            isinstance(item, Code)
            and isinstance(last, Code)
            and isinstance(item.name, tuple)
            and last.name == item.name
        ):
            strays += [kept.pop(), item]
        else:
            kept.append(item)
    return kept, strays


def _commonest_look(items: list[_Item]) -> _Look:
    """Among the text outside links, if there is any."""
    lengths: Counter[_Look] = Counter({_Look(): 0})
    depth = 0
    for item in items:
        if isinstance(item, Code):
            depth += item.firm * (1 if item.kind == "open" else -1)
        elif not depth:
            lengths[item.look] += len(item.text)
    return lengths.most_common(1)[0][0]


def _pieces(items: list[_Item], base: _Look) -> Iterator[Piece]:
    """A firm code's name is the look of the text within it. A link takes that of its first run."""
    groups = [list(group) for _, group in groupby(items, key=lambda i: i.look if isinstance(i, _Text) else object())]
    looks = [base]
    for index, group in enumerate(groups):
        item = group[0]
        if isinstance(item, _Text):
            text = "".join(part.text for part in group if isinstance(part, _Text))
            if item.look == looks[-1] or not text.strip():
                yield text
                continue
            before, _, after = text.partition(text.strip())
            yield from (before, Code("open", "", item.look, True), text.strip(), Code("close", "", item.look, True))
            yield after
        elif not item.firm:
            yield item
        elif item.kind == "open":
            following = groups[index + 1][0]
            looks.append(following.look if isinstance(following, _Text) else looks[-1])
            yield item._replace(name=looks[-1])
        else:
            yield item._replace(name=looks.pop())
