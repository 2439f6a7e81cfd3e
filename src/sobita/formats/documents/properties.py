"""Java properties, as `java.util.Properties.load` reads them."""

import re
from collections.abc import Hashable, Iterator
from functools import partial

from sobita.core.errors import InputError
from sobita.formats.documents.contract import Document, Spot, Unit
from sobita.formats.documents.inline import Code, Coded, coded, marked
from sobita.formats.documents.splice import Cut, Entry

_CONTINUATION = r"\\(?:\r\n|\r|\n)[ \t\f]*"
_SPACE = rf"(?:[ \t\f]|{_CONTINUATION})*+"
_PROPERTY = re.compile(
    rf"(?:[ \t\f]*+[#!][^\r\n]*+(?:\r\n|\r|\n)?)*+[ \t\f]*+"
    rf"(?P<key>(?:{_CONTINUATION}|\\.|[^ \t\f\r\n=:\\])*+){_SPACE}(?P<sign>[=:]?){_SPACE}"
    rf"(?P<value>(?:{_CONTINUATION}|\\.?|[^\r\n\\]++)*+)"
)
_ESCAPE = re.compile(rf"{_CONTINUATION}|\\u([0-9A-Fa-f]{{4}})|\\(.?)")
_LETTERS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPED = str.maketrans({"\\": "\\\\", **{character: "\\" + letter for letter, character in _LETTERS.items()}})
_ARGUMENT = re.compile(r"\{\d+[,}]")
_QUOTED_BRACE = re.compile(r"(?<!')'[{}][^']*'")


class Properties(Document):
    suffixes = (".properties",)
    keyed = True

    def declared_encoding(self) -> str | None:
        """Java's own rule for resource bundles: UTF-8 if the file is valid as that, or else ISO 8859-1."""
        if self._given_encoding:
            return None
        return "utf-8" if self.data.decode("utf-8", "ignore").encode() == self.data else "latin-1"

    def read(self) -> Iterator[Spot]:
        self._entries: dict[Hashable, Entry] = {}
        # \\u escapes are read alike by every Java, so only a file that already relies on UTF-8 gets more of it.
        self._ascii_only = self.text.isascii() or not self.encoding.startswith("utf")
        for match in _PROPERTY.finditer(self.text):
            if not match["key"] and not match["sign"]:
                continue
            key, value = (self._unescaped(*match.span(part)) for part in ("key", "value"))
            blank = not value.strip()
            self._entries[key] = Entry(match.start("key") if blank else match.start(), match.end(), "\n", blank)
            if not blank:
                source, quoting = _message(value)
                render = partial(self._render, source, quoting)
                yield Spot(Unit(source.text, key=key), *match.span("value"), render)

    def entries(self) -> Entry:
        return Entry(0, len(self.text), children=self._entries, tail=len(self.text.rstrip("\r\n")))

    def _unescaped(self, start: int, end: int) -> str:
        def character(match: re.Match[str]) -> str:
            if match[2] == "u":
                raise InputError(f"{self.place(start + match.start())}: \\u must be followed by four hex digits")
            return chr(int(match[1], 16)) if match[1] else _LETTERS.get(match[2], match[2] or "")

        return (
            _ESCAPE.sub(character, self.text[start:end]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )

    def _render(self, source: Coded, quoting: bool, text: str, cut: Cut) -> str:
        text = source.render(text, cut, lambda part: part.replace("'", "''") if quoting else part)
        text = re.sub("^[ =:]", r"\\\g<0>", text.translate(_ESCAPED))
        return re.sub(r"[^\0-\x7f]", _unicode_escape, text) if self._ascii_only else text


def _message(value: str) -> tuple[Coded, bool]:
    """The text of a value, and whether its apostrophes are doubled.

    MessageFormat takes a lone apostrophe as a quote, so French `l'objet {0}` would lose its argument. A source that
    has lone ones itself is evidently not passed to MessageFormat.
    """
    if not _ARGUMENT.search(value) or "'" in _QUOTED_BRACE.sub("", value).replace("''", ""):
        return coded([value]), False
    pieces = marked(value, _QUOTED_BRACE, lambda match: Code("alone", match[0]))
    return coded(piece.replace("''", "'") if isinstance(piece, str) else piece for piece in pieces), True


def _unicode_escape(match: re.Match[str]) -> str:
    digits = match[0].encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{digits[index : index + 4]}" for index in range(0, len(digits), 4))
