"""gettext catalogues and templates. They are read line by line here, since PO libraries keep no offsets."""

import re
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from sobita.core.errors import InputError
from sobita.formats.documents import plurals
from sobita.formats.documents.contract import Document, Plural, Spot, Unit
from sobita.formats.documents.splice import Cut, Edit, Entry, lines
from sobita.text import languages

_FIELD = re.compile(r'\s*(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)?((?:\s*"(?:[^"\\]|\\.)*+")++)\s*(?:#.*)?')
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_ESCAPE = re.compile(r"((?:\\[0-7]{1,3}|\\x[0-9A-Fa-f]{1,2})+)|\\(.)")
_CHARSET = re.compile(rb'^"Content-Type:[^"]*?charset=([\w.-]+)', re.IGNORECASE | re.MULTILINE)
_RULE = re.compile(r"nplurals\s*=\s*([1-9]\d?)\s*;\s*plural\s*=([^;]+)")
_LETTERS = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_ESCAPED = str.maketrans({character: "\\" + letter for letter, character in _LETTERS.items()})
_FOLLOWS = {
    "": ("msgctxt", "msgid"),
    "msgctxt": ("msgid",),
    "msgid": ("msgid_plural", "msgstr"),
    "msgid_plural": ("msgstr[0]",),
    **{f"msgstr[{form}]": (f"msgstr[{form + 1}]",) for form in range(100)},
}
_WIDTH = 77  # and two quotes make gettext's 79 columns
_HEADER = (None, "")


@dataclass(slots=True)
class _Field:
    start: int
    end: int
    parts: list[str]

    @property
    def value(self) -> str:
        return "".join(self.parts)


@dataclass(slots=True)
class _Message:
    start: int
    end: int = 0
    fields: dict[str, _Field] = field(default_factory=dict)
    flags: list[tuple[int, str]] = field(default_factory=list)
    flags_belong: int | None = None
    obsolete: bool = False

    def get(self, keyword: str) -> str | None:
        return self.fields[keyword].value if keyword in self.fields else None

    @property
    def last(self) -> str:
        return next(reversed(self.fields), "")

    @property
    def key(self) -> Hashable:
        return self.get("msgctxt"), self.get("msgid")

    @property
    def translations(self) -> list[_Field]:
        return [field for keyword, field in self.fields.items() if keyword.startswith("msgstr")]

    def flagged(self, flag: str) -> bool:
        return any(flag in _flags(line) for _, line in self.flags)


class Po(Document):
    suffixes = (".po", ".pot")
    bilingual = keyed = True

    def declared_encoding(self) -> str | None:
        match = _CHARSET.search(self.data)
        return match[1].decode() if match and match[1].upper() not in (b"CHARSET", b"ASCII", b"US-ASCII") else None

    def encode(self, text: str) -> bytes:
        """A catalogue whose charset lacks a letter of the translation becomes UTF-8, and says so."""
        data = super().encode(text)
        stated = _CHARSET.search(data)
        if text == self.text or not stated or _decodes(data, stated[1].decode(), self._mark + text):
            return data
        return data[: stated.start(1)] + b"UTF-8" + data[stated.end(1) :]

    def read(self) -> Iterator[Spot]:
        messages = list(self._messages())
        self._live = [message for message in messages if not message.obsolete]
        self._obsolete = [message for message in messages if message.obsolete]
        self._header = next((message for message in self._live if message.key == _HEADER), None)
        self._settings = settings((self._header and self._header.get("msgstr")) or "")
        self.source = self._settings.get("x-source-language", "")
        self.target = self._settings.get("language", "") or self.target
        try:
            self._samples = rule_samples(self._settings)
        except ValueError as error:
            raise InputError(f"{self.place(messages[0].start)}: malformed Plural-Forms header: {error}") from error
        self._owners: list[_Message] = []
        for message in self._live:
            if message is not self._header:
                for spot in self._spots(message):
                    self._owners.append(message)
                    yield spot

    def aim(self, language: str) -> None:
        super().aim(language)
        self.apply(edit for message in self._live if "msgid_plural" in message.fields for edit in self._forms(message))

    def adaptation(self, language: str) -> Iterator[Edit]:
        wanted = {}
        named = self._settings.get("language", "")
        if not languages.serves(named, language) and not any(unit.target for unit in self.units):
            wanted["Language"] = _locale_name(language)
        has_plurals = any("msgid_plural" in message.fields for message in self._live)
        # Templates often carry the rule for English. Any other was put there for the target, as Django does.
        foreign = named or self._samples in ((), plurals.form_samples(*plurals.gettext_rule("en")))
        if (wanted and foreign) or (has_plurals and not self._samples):
            wanted["Plural-Forms"] = "nplurals={}; plural={};".format(*plurals.gettext_rule(language))
        if wanted and not self.declared_encoding():
            wanted["Content-Type"] = f"text/plain; charset={self.encoding.upper()}"
        if not wanted:
            return
        if not self._header:
            header = "".join(f"{name}: {value}\n" for name, value in wanted.items())
            yield Edit(0, 0, f'msgid ""{self.newline}{self._field("msgstr", header)}{self.newline * 2}')
            return
        stated = self._header.fields["msgstr"]
        header = stated.value.removesuffix("\n") + "\n" if stated.value else ""
        for name, value in wanted.items():
            header, found = re.subn(rf"(?im)^{name}:.*$", f"{name}: {value}", header)
            header += "" if found else f"{name}: {value}\n"
        yield Edit(stated.start, stated.end, self._field("msgstr", header))
        yield from self._flag(self._header, fuzzy=False)

    def marks(self, written: Iterable[int], machine: bool) -> Iterator[Edit]:
        for message in {self._owners[index].start: self._owners[index] for index in written}.values():
            yield from self._flag(message, fuzzy=machine)

    def entries(self) -> Entry:
        children = {message.key: Entry(message.start, message.end, "\n\n") for message in self._live}
        children.pop(_HEADER, None)
        tail = self._live[-1].end if self._live else len(self.text)
        return Entry(0, len(self.text), children=children, tail=tail)

    def complete(self, original: Self) -> None:
        # msgfmt refuses a message that is both live and obsolete, so one that is back gets its old translation back.
        wanted = {message.key for message in original._live} - {message.key for message in self._live}
        returned = [message for message in self._obsolete if message.key in wanted]
        if returned:
            self.apply(Edit(old.start, old.end, _revived(self.text[old.start : old.end])) for old in returned)
        super().complete(original)

    def _messages(self) -> Iterator[_Message]:
        message = None
        for start, whole in lines(self.text):
            obsolete = whole.startswith("#~")
            line = (_revived(whole) if obsolete else whole).strip()
            if not line:
                continue
            match = _FIELD.fullmatch(line)
            if not match and not line.startswith("#"):
                if obsolete:
                    continue
                raise InputError(f"{self.place(start)}: malformed PO: expected a keyword or a quoted string")
            continues = match and (not match[1] or match[1].startswith("msgstr"))
            if message and message.last.startswith("msgstr") and not continues:
                yield message
                message = None
            message = message or _Message(start)
            message.end = start + len(whole)
            if message.flags_belong is None and (match or line.startswith("#|")):
                message.flags_belong = start
            if match:
                message.obsolete = obsolete
                self._add(message, match, start)
            elif line.startswith("#,"):
                message.flags.append((start, whole))
        if message and message.fields:
            if not message.last.startswith("msgstr"):
                raise InputError(f"{self.place(message.end)}: malformed PO: the last message has no msgstr")
            yield message

    def _add(self, message: _Message, match: re.Match[str], start: int) -> None:
        keyword = match[1]
        expected = _FOLLOWS.get(message.last, ("msgid",))
        if keyword not in expected and (keyword or not message.fields):
            raise InputError(f"{self.place(start)}: malformed PO: expected {' or '.join(expected)}")
        if keyword:
            message.fields[keyword] = _Field(start, start, [])
        current = message.fields[message.last]
        current.parts += [_ESCAPE.sub(self._unescaped, string) for string in _STRING.findall(match[2])]
        current.end = message.end

    def _unescaped(self, match: re.Match[str]) -> str:
        if match[2]:
            return _LETTERS.get(match[2], match[0])
        codes = (int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in match[1].split("\\")[1:])
        return bytes(code & 0xFF for code in codes).decode(self.encoding, "replace")

    def _spots(self, message: _Message) -> Iterator[Spot]:
        singular, plural = message.fields["msgid"].value, message.get("msgid_plural")
        for form, stated in enumerate(message.translations):
            source, count = (singular, None) if plural is None else form_source(singular, plural, form, self._samples)
            unit = Unit(
                source,
                stated.value,
                key=(message.key, form),
                context=plurals.form_context(message.get("msgctxt") or "", form),
                unreviewed="fuzzy" if message.flagged("fuzzy") else "",
                plural=count,
            )
            keyword = "msgstr" if plural is None else f"msgstr[{form}]"
            render = partial(self._render, keyword, source, not message.flagged("no-wrap"))
            yield Spot(unit, stated.start, stated.end, render)

    def _render(self, keyword: str, source: str, wrap: bool, text: str, cut: Cut) -> str:
        # msgfmt wants a line end at the start or end of both strings or of neither.
        if text and text.startswith("\n") != source.startswith("\n"):
            text = "\n" * source.startswith("\n") + text.lstrip("\n")
        if text and text.endswith("\n") != source.endswith("\n"):
            text = text.rstrip("\n") + "\n" * source.endswith("\n")
        return self._field(keyword, text, wrap)

    def _field(self, keyword: str, text: str, wrap: bool = True) -> str:
        rows = [row.translate(_ESCAPED) for row in re.findall(r"[^\n]*\n|[^\n]+", text)] or [""]
        if len(rows) == 1 and (not wrap or len(keyword) + len(rows[0]) < _WIDTH):
            return f'{keyword} "{rows[0]}"'
        if wrap:
            rows = [part for row in rows for part in _folded(row)]
        return self.newline.join([f'{keyword} ""', *(f'"{row}"' for row in rows)])

    def _forms(self, message: _Message) -> Iterator[Edit]:
        """Add the forms that the language needs, and drop empty ones that it does not."""
        stated, wanted = message.translations, len(self._samples)
        end = stated[-1].end
        for form in range(len(stated), wanted):
            yield Edit(end, end, f'{self.newline}msgstr[{form}] ""')
        if 0 < wanted < len(stated) and not any(form.value for form in stated[wanted:]):
            yield Edit(stated[wanted - 1].end, end, "")

    def _flag(self, message: _Message, fuzzy: bool) -> Iterator[Edit]:
        if fuzzy == message.flagged("fuzzy"):
            return
        if not message.flags:
            assert message.flags_belong is not None
            yield Edit(message.flags_belong, message.flags_belong, "#, fuzzy" + self.newline)
        elif fuzzy:
            start = message.flags[0][0] + message.flags[0][1].index(",")
            yield Edit(start, start, ", fuzzy")
        else:
            for start, line in message.flags:
                others = ", ".join(flag for flag in _flags(line) if flag != "fuzzy")
                end = start + len(line)
                yield Edit(start, end, f"#, {others}") if others else Edit(start, end + len(self.newline), "")


def settings(header: str) -> dict[str, str]:
    """A catalogue's header fields, by lower-case name."""
    fields = (line.partition(":") for line in header.split("\n"))
    return {name.strip().lower(): value.strip() for name, _, value in fields}


def rule_samples(header: dict[str, str]) -> tuple[tuple[int, ...], ...]:
    """Numbers for each plural form; nothing if the header has no rule."""
    rule = _RULE.search(header.get("plural-forms", ""))
    return plurals.form_samples(int(rule[1]), rule[2].strip()) if rule else ()


def form_source(singular: str, plural: str, form: int, samples: tuple[tuple[int, ...], ...]) -> tuple[str, Plural]:
    """Which of the two source strings a form translates.

    The form for 1 takes the singular, unless it also serves numbers such as 21 and the singular hides its count.
    """
    numbers = samples[form] if form < len(samples) else ()
    others = tuple(number for number in numbers if number > 1)
    counts = plurals.counted(plural, others or numbers)
    if (1 in numbers if samples else form == 0) and (
        not others or (len(samples) > 1 and counts.placeholder in singular)
    ):
        return singular, Plural(counts.placeholder if counts.placeholder in singular else "", (1,))
    return plural, counts


def _flags(line: str) -> list[str]:
    return [flag.strip() for flag in line.split(",")[1:]]


def _revived(text: str) -> str:
    return re.sub(r"(?m)^#~ ?(\|?)", lambda match: "#|" if match[1] else "", text)


def _folded(row: str) -> list[str]:
    """Break after spaces, which never falls within an escape."""
    rows = [""]
    for word in re.findall(r"[^ ]+ *| +", row):
        if rows[-1] and len(rows[-1]) + len(word) > _WIDTH:
            rows.append("")
        rows[-1] += word
    return rows


def _decodes(data: bytes, encoding: str, text: str) -> bool:
    try:
        return data.decode(encoding) == text
    except LookupError, UnicodeDecodeError:
        return False


def _locale_name(language: str) -> str:
    """`pt_BR` for `pt-BR`, and `sr@latin` for `sr-Latn`."""
    name = languages.normal(language)
    name = {"zh-Hans": "zh-CN", "zh-Hant": "zh-TW"}.get(name, name)
    modifier = "@latin" if "-Latn" in name else ""
    return re.sub(r"-[A-Z][a-z]{3}\b", "", name).replace("-", "_") + modifier
