"""XLIFF 1.1, 1.2 and 2.x, with the dialects of Trados Studio and memoQ."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from sobita.formats.documents import xliff_states as states
from sobita.formats.documents.contract import Spot, Unit
from sobita.formats.documents.inline import Code, Coded, Piece, coded
from sobita.formats.documents.markup import XmlDocument, mixed
from sobita.formats.documents.splice import Cut, Edit, Entry, indentation, splice
from sobita.formats.xml import XML_LANG, Element, local_name
from sobita.text import languages

_OPENING = ("bpt", "bx", "sc", "sm")
_LINE_BREAK = re.compile(r"""[tT]ype=["'](?:xlf:)?lb["']|>&lt;br ?/?(?:>|&gt;)<""")
_CLOSING = ("ept", "ex", "ec", "em")


@dataclass(frozen=True, slots=True)
class _Segment:
    """`holder` is a trans-unit or a segment. In a segmented trans-unit, `source` and `target` are `<mrk>` elements."""

    holder: Element
    source: Element
    target: Element | None
    mid: str | None = None


class Xliff(XmlDocument):
    suffixes = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff")
    bilingual = keyed = True

    def read(self) -> Iterator[Spot]:
        root = self.parse("xliff", "an XLIFF file")
        self._version_2 = root.get("version", "1").startswith("2")
        self._namespace = root.tag.removesuffix("xliff")
        self._segments: list[_Segment] = []
        self._contents: dict[Element, list[Unit]] = {}
        self._outdated: set[Element] = set()
        self._files = _keyed(root.findall(self._namespace + "file"), "id" if self._version_2 else "original")
        self.source, self.target = self._languages(next(iter(self._files.values()), root))
        for file_key, file in self._files.items():
            pair = self._languages(file)
            for unit_key, element in self._units(file).items():
                self._contents[element] = []
                for number, (segment, spot) in enumerate(self._read_unit(element)):
                    unit = replace(spot.unit, key=(file_key, unit_key, number), languages=pair)
                    self._segments.append(segment)
                    self._contents[element].append(unit)
                    yield spot._replace(unit=unit)

    def adaptation(self, language: str) -> Iterator[Edit]:
        """Besides naming the language, give each segment an empty target to fill."""
        attribute = "trgLang" if self._version_2 else "target-language"
        for element in [self.root] if self._version_2 else self._files.values():
            if not languages.serves(element.get(attribute, ""), language):
                yield from self.set_attributes(element, {attribute: language})
        holders: dict[Element, list[tuple[_Segment, Unit]]] = {}
        for segment, unit in zip(self._segments, self.units, strict=True):
            holders.setdefault(segment.holder, []).append((segment, unit))
        for holder, segments in holders.items():
            target = self._child(holder, "target")
            if target is not None and not languages.serves(target.get(XML_LANG, language), language):
                yield from self.set_attributes(target, {"xml:lang": language})
            if any(segment.target is None and not unit.locked for segment, unit in segments):
                yield self._empty_target(holder, segments)

    def marks(self, written: Iterable[int], machine: bool) -> Iterator[Edit]:
        changes: dict[Element, dict[str, str | None]] = {}
        for segment in (self._segments[index] for index in written):
            if self._version_2:
                changes.update(states.marks_2(segment.holder, machine))
            else:
                changes.update(states.marks_1(segment.holder, self._child(segment.holder, "target"), machine))
                changes.update(states.marks_trados(segment.holder, segment.mid, machine))
        for element, values in changes.items():
            yield from self.set_attributes(element, values)

    def entries(self) -> Entry:
        files = {}
        for key, file in self._files.items():
            units = {key: self._unit_entry(element) for key, element in self._units(file).items()}
            body = self._child(file, "body")
            inside = units.items() if body is None else [("body", self.entry(body, units.items()))]
            files[key] = self.entry(file, inside)
        return self.entry(self.root, files.items())

    def complete(self, original: Self) -> None:
        """A unit whose source has changed is renewed, unless someone has translated it."""
        if len(self._files) == len(original._files) == 1:  # the same file, whatever it is called now
            self._files = dict(zip(original._files, self._files.values(), strict=True))
        for file_key in self._files.keys() & original._files.keys():
            newer = original._units(original._files[file_key])
            for key, element in self._units(self._files[file_key]).items():
                own = self._contents[element]
                if key not in newer or [u.source for u in own] == [u.source for u in original._contents[newer[key]]]:
                    continue
                if any(unit.locked and unit.target for unit in own):
                    continue
                if any(unit.target and not unit.unreviewed for unit in own):
                    place = self.place(self.spans[element].start)
                    self.notes.append(f"{place}: the source has changed; delete the unit to have it translated anew")
                else:
                    self._outdated.add(element)
        super().complete(original)

    def _unit_entry(self, element: Element) -> Entry:
        movable = element.get("translate") == "no" or not all(unit.locked for unit in self._contents[element])
        return replace(self.entry(element), blank=element in self._outdated, movable=movable)

    def _child(self, element: Element, name: str) -> Element | None:
        return element.find(self._namespace + name)

    def _units(self, file: Element) -> dict[Hashable, Element]:
        return _keyed(file.iter(self._namespace + ("unit" if self._version_2 else "trans-unit")), "id")

    def _languages(self, file: Element) -> tuple[str, str]:
        if self._version_2:
            return self.root.get("srcLang", ""), self.root.get("trgLang", "")
        target = file.get("target-language")
        if not target:
            targets = file.iterfind(f".//{self._namespace}trans-unit/{self._namespace}target")
            target = next(filter(None, (element.get(XML_LANG) for element in targets)), "")
        return file.get("source-language", ""), target

    def _read_unit(self, element: Element) -> Iterator[tuple[_Segment, Spot]]:
        # An <sm translate="no"/> holds until its <em/>, which may be in a later segment.
        scopes: tuple[dict[Hashable, bool], ...] = tuple({None: states.translatable(element)} for _ in range(2))
        for segment in self._segments_2(element) if self._version_2 else self._segments_1(element):
            source = coded(self._pieces(segment.source, scopes[0]))
            target = "" if segment.target is None else coded(self._pieces(segment.target, scopes[1]), source).text
            if local_name(segment.holder) == "ignorable":
                continue
            if self._version_2:
                state = states.state_2(segment.holder)
            else:
                state = states.state_1(element, self._child(element, "target"), segment.mid)
            hidden = any(isinstance(code, Code) and code.name == "hidden" for code in source.codes.values())
            locked = state.locked or not source.text.strip()
            locked = locked or (not source.has_words() and (hidden or not scopes[0][None]))
            if not target.strip() or (state.untranslated and target == source.text):
                target = ""
            unit = Unit(
                source.text,
                target,
                context=element.get("resname") or element.get("name") or "",
                unreviewed='translate="no"' if locked and not state.locked else state.unreviewed,
                locked=locked,
            )
            start, end, _ = self.content(segment.source if segment.target is None else segment.target)
            yield segment, Spot(unit, start, end, partial(self._render, segment, source))

    def _segments_2(self, unit: Element) -> Iterator[_Segment]:
        for holder in unit.iterchildren(self._namespace + "segment", self._namespace + "ignorable"):
            if (source := self._child(holder, "source")) is not None:
                yield _Segment(holder, source, self._child(holder, "target"))

    def _segments_1(self, unit: Element) -> Iterator[_Segment]:
        source, target = self._child(unit, "source"), self._child(unit, "target")
        sources, targets = self._marked(self._child(unit, "seg-source")), self._target_marks(unit)
        if sources and (targets or target is None or not "".join(target.itertext()).strip()):
            yield from (_Segment(unit, mark, targets.get(mid), mid) for mid, mark in sources.items())
        elif source is not None:
            yield _Segment(unit, source, target)

    def _target_marks(self, unit: Element) -> dict[str, Element]:
        """Trados can put an empty segment's code outside it. Such a target is made anew, or the code would double."""
        segmented, target = self._child(unit, "seg-source"), self._child(unit, "target")
        if segmented is None or target is None:
            return {}
        outside = "count(.//*[not(ancestor-or-self::*[@mtype='seg'])])"
        misplaced = not "".join(target.itertext()).strip() and target.xpath(outside) != segmented.xpath(outside)
        return {} if misplaced else self._marked(target)

    def _marked(self, element: Element | None) -> dict[str, Element]:
        marks = () if element is None else element.iterfind(f".//{self._namespace}mrk[@mtype='seg']")
        return {mark.get("mid", str(number)): mark for number, mark in enumerate(marks)}

    def _pieces(self, element: Element, scope: dict[Hashable, bool]) -> Iterator[Piece]:
        """`scope` says, for each annotation that is open, whether text is translated. The last one decides."""
        for piece in mixed(element, partial(self._inline, scope)):
            hidden = isinstance(piece, str) and piece.strip() and not next(reversed(scope.values()))
            yield Code("alone", self.escape(str(piece)), "hidden") if hidden else piece

    def _inline(self, scope: dict[Hashable, bool], element: Element) -> Iterator[Piece]:
        name = local_name(element)
        identity = element.get("startRef") or element.get("rid") or element.get("id") or element.get("mid")
        translate = "no" if element.get("mtype") == "protected" else element.get("translate")
        span = self.spans[element]
        if name in ("g", "pc", "mrk") and not (translate == "no" and len(element) == 0):
            if translate:
                scope[element] = translate != "no"
            yield from self.pair(element, (name, identity), self._pieces(element, scope))
            scope.pop(element, None)
        elif name in _OPENING:
            if name == "sm" and translate and identity:
                scope[identity] = translate != "no"
            yield Code("open", (span.start, span.end), (_OPENING.index(name), identity))
        elif name in _CLOSING:
            if name == "em" and identity:
                scope.pop(identity, None)
            yield Code("close", (span.start, span.end), (_CLOSING.index(name), identity))
        elif _LINE_BREAK.search(self.text, span.start, span.end):
            yield Code("break", (span.start, span.end), (name, identity))
        else:
            yield self.whole(element, (name, identity))

    def _empty_target(self, holder: Element, segments: list[tuple[_Segment, Unit]]) -> Edit:
        """A segmented unit's target is its `<seg-source>` with the segments emptied."""
        source, target = segments[0][0].source, self._child(holder, "target")
        content = ""
        if segments[0][0].mid is not None:
            source = self._child(holder, "seg-source")
            blanks = [self._blanked(segment.source) for segment, unit in segments if not unit.locked]
            if self._target_marks(holder):
                lacking = (segment.source for segment, unit in segments if segment.target is None and not unit.locked)
                end = self.spans[target].inner_end
                return Edit(end, end, "".join(" " + self.copy(mark, [self._blanked(mark)]) for mark in lacking))
            content = splice(self.text, blanks, self.spans[source].inner, self.spans[source].inner_end)
        if target is not None:
            start, end, enclose = self.content(target)
            return Edit(start, end, enclose(content))
        segmented = self._child(holder, "seg-source")
        before = self.spans[source if segmented is None else segmented]
        name = self.tag_name(source).removesuffix(local_name(source)) + "target"
        kept = self.attribute_text(source, lambda name: name == "xml:space" or name.startswith("xmlns"))
        return Edit(before.end, before.end, f"{indentation(self.text, before.start)}<{name}{kept}>{content}</{name}>")

    def _blanked(self, element: Element) -> Edit:
        return Edit(self.spans[element].inner, self.spans[element].inner_end, "")

    def _render(self, segment: _Segment, source: Coded, text: str, cut: Cut) -> str:
        assert segment.target is not None, "a document is aimed before it is written"
        return self.content(segment.target)[2](source.render(text, cut, self.escape))


def _keyed(elements: Iterable[Element], attribute: str) -> dict[Hashable, Element]:
    """Elements by an attribute that should be unique, and by their turn where it is not."""
    seen: Counter[str] = Counter()
    keyed: dict[Hashable, Element] = {}
    for element in elements:
        name = element.get(attribute, "")
        keyed[name, seen[name]] = element
        seen[name] += 1
    return keyed
