"""Qt Linguist's TS files."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from sobita.core.errors import InputError
from sobita.formats.documents import plurals
from sobita.formats.documents.contract import Spot, Unit
from sobita.formats.documents.inline import Piece
from sobita.formats.documents.markup import XmlDocument, mixed
from sobita.formats.documents.splice import Cut, Edit, Entry, indentation
from sobita.formats.xml import Element, local_name
from sobita.text import languages

# Where Qt's plural forms differ from gettext's, as `lconvert` reports them.
_RULES = {
    **dict.fromkeys(("fa", "hu", "tr"), (1, "0")),
    **dict.fromkeys(("he", "hi", "km", "lo"), (2, "n != 1")),
    "fil": (2, "n > 1"),
    "ga": (3, "n == 1 ? 0 : n == 2 ? 1 : 2"),
    "lv": (3, "n % 10 == 1 && n % 100 != 11 ? 0 : n != 0 ? 1 : 2"),
    "mk": (3, "n % 100 == 1 ? 0 : n % 100 == 2 ? 1 : 2"),
    "mt": (4, "n == 1 ? 0 : n == 0 || n % 100 >= 1 && n % 100 <= 10 ? 1 : n % 100 >= 11 && n % 100 <= 19 ? 2 : 3"),
    "cy": (5, "n == 0 ? 0 : n == 1 ? 1 : n <= 5 ? 2 : n == 6 ? 3 : 4"),
}
_GONE = ("obsolete", "vanished")
_CONTROL = re.compile("([\x01-\x08\x0b\x0c\x0e-\x1f])")
_BYTE = re.compile(r"x([0-9A-Fa-f]{1,2})|(\d{1,3})")


class Qt(XmlDocument):
    suffixes = (".ts",)
    bilingual = keyed = True

    @classmethod
    def recognises(cls, data: bytes) -> bool:
        return re.search(rb"<!DOCTYPE TS|<TS\s+(version|language)", data[:1000]) is not None

    def read(self) -> Iterator[Spot]:
        root = self.parse("TS", "a Qt Linguist file")
        self.source = root.get("sourcelanguage", "")
        self.target = root.get("language", "")
        self._owners: list[Element] = []
        samples = _samples(self.target)
        for context in root.iterfind("context"):
            name = context.findtext("name", "")
            for message in context.iterfind("message[translation]"):
                for spot in self._spots(message, name, samples):
                    self._owners.append(message.find("translation"))
                    yield spot

    def adaptation(self, language: str) -> Iterator[Edit]:
        if not languages.serves(self.target, language):
            yield from self.set_attributes(self.root, {"language": languages.normal(language).replace("-", "_")})
        wanted = len(_samples(language))
        for message in self.root.iterfind("context/message[source]"):
            counted = message.get("numerus") == "yes"
            gap = indentation(self.text, self.spans[message.find("source")].start)
            empty_forms = f"{gap}{'    ' * bool(gap)}<numerusform></numerusform>" * wanted + gap if counted else ""
            translation = message.find("translation")
            if translation is None:
                end = self.entry(message, ()).tail
                yield Edit(end, end, f'{gap}<translation type="unfinished">{empty_forms}</translation>')
            elif counted and not "".join(translation.itertext()).strip() and len(translation) != wanted:
                start, end, enclose = self.content(translation)
                yield Edit(start, end, enclose(empty_forms))

    def marks(self, written: Iterable[int], machine: bool) -> Iterator[Edit]:
        for translation in dict.fromkeys(self._owners[index] for index in written):
            if translation.get("type") not in _GONE:
                yield from self.set_attributes(translation, {"type": "unfinished" if machine else None})

    def entries(self) -> Entry:
        contexts: dict[Hashable, Entry] = {}
        for context in self.root.iterfind("context"):
            live = (message for message in context.iterfind("message") if _state(message) not in _GONE)
            contexts[context.findtext("name", "")] = self.entry(context, ((_key(m), self.entry(m)) for m in live))
        return self.entry(self.root, contexts.items())

    def _spots(self, message: Element, name: str, samples: tuple[tuple[int, ...], ...]) -> Iterator[Spot]:
        source, translation, state = _text(message.find("source")), message.find("translation"), _state(message)
        counted = message.get("numerus") == "yes"
        for form, element in enumerate(translation.findall("numerusform") or [translation]):
            element = next(element.iterfind("lengthvariant"), element)  # the first variant is the longest
            text = _text(element)
            unit = Unit(
                source,
                text if text.strip() or not source.strip() else "",
                key=(name, _key(message), form, state in _GONE),
                context=plurals.form_context("|".join(filter(None, (name, message.findtext("comment")))), form),
                unreviewed=state if state in ("unfinished", "obsolete") else "",
                locked=state in _GONE,
                plural=plurals.counted(source, samples[form] if form < len(samples) else ()) if counted else None,
            )
            start, end, _ = self.content(element)
            yield Spot(unit, start, end, partial(self._render, element))

    def _render(self, element: Element, text: str, cut: Cut) -> str:
        parts = _CONTROL.split(text)
        parts[0::2] = map(self.escape, parts[0::2])
        parts[1::2] = (f'<byte value="x{ord(control):x}"/>' for control in parts[1::2])
        return self.content(element)[2]("".join(parts))


def _samples(language: str) -> tuple[tuple[int, ...], ...]:
    try:
        return plurals.form_samples(*(_RULES.get(languages.base(language)) or plurals.gettext_rule(language)))
    except InputError:  # the file names no language
        return ()


def _state(message: Element) -> str:
    return next((translation.get("type", "") for translation in message.iterfind("translation")), "")


def _key(message: Element) -> Hashable:
    return message.get("id") or (_text(message.find("source")), message.findtext("comment", ""))


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(map(str, mixed(element, _byte)))


def _byte(element: Element) -> Iterator[Piece]:
    """XML cannot hold control characters, so Qt writes them as elements."""
    if local_name(element) == "byte" and (value := _BYTE.fullmatch(element.get("value", ""))):
        yield chr(int(value[1], 16) if value[1] else int(value[2]))
