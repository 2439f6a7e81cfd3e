"""Take a text apart into bare text, the codes that its characters stand for, and the tags between them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from sobita.text.sentences import ORNAMENT, WORD, is_wrapping
from sobita.text.spans import (
    PRINTF,
    TAG_KINDS,
    Span,
    is_quantity,
    keeps_order,
    plain_form,
    scan,
    takes_next_argument,
)

MAX_TAG_DEPTH = 40

_LINE_BREAK = re.compile("\r\n|[\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
_SPACING = re.compile(
    "[ \t\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029](?:[ \t\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]++|(?<! ))"
)
_JOINERS = frozenset(("", ":", "/", ".", "-", "_", "x", "@", "\\"))
_FOOTNOTE = re.compile(r"[\d*†‡]{1,3}")
_FORMATTING = re.compile(r"a|[bius]|em|font|span|strong|g\d*|\w+ .*")
_NEVER_A_WORD = re.compile(r"<[!?]|<wbr|<a\s")
# File readers write their inline codes like this, amid text that they escape themselves.
_FILE_CODE = re.compile(r"(?:</?[gx]\d+/?>[^<]*)+")
_ENDS_SENTENCE = frozenset(".!?…。！？\n")


class Code(NamedTuple):
    """`raw` stands in the bare text as `plain`: a slot, or a sign, space or number that the engine reads as such."""

    raw: str
    plain: str
    numeric: bool = False
    ordered: bool = False
    optional: bool = False
    """It is part of a word, and goes with it."""

    @property
    def is_slot(self) -> bool:
        return self.plain in (WORD, ORNAMENT)


class Tag(NamedTuple):
    """A tag that stood before the bare character at `position`."""

    position: int
    raw: str
    kind: str
    name: str = ""


class Branch(NamedTuple):
    """The ICU branch that a text is. In a plural, `#` and `{argument}` stand for a number like `sample`."""

    argument: str = ""
    sample: str = ""


@dataclass
class Bare:
    """In `text`, a newline ends a sentence and all other white space is one space."""

    text: str
    codes: dict[int, Code] = field(default_factory=dict)
    tags: list[Tag] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    """How to write a character that the engine adds, where the plain one would break the text."""


def strip(text: str, branch: Branch | None = None) -> Bare:
    spans = scan(text, icu=branch is not None)
    if not spans and branch is None and text.isprintable() and "  " not in text:
        return Bare(text)
    return _Stripper(text, branch).strip(spans)


class _Stripper:
    def __init__(self, text: str, branch: Branch | None) -> None:
        self.text = text
        self.branch = branch
        self.bare = Bare("")
        self.pieces: list[str] = []
        self.length = 0
        self.recent = "\n"  # the end of the bare text so far

    def strip(self, scanned: list[Span]) -> Bare:
        spans = _settle_tags(self.text, scanned)
        upcoming = self.text_after_each(spans)
        position = 0
        for index, span in enumerate(spans):
            self.add_prose(position, span.start)
            if span.kind in TAG_KINDS:
                self.add_tag(span, spans[index - 1] if index else None, upcoming[index])
            else:
                self.add_code(span, self.text[position : span.start] if index else None)
            position = span.end
        self.add_prose(position, len(self.text))
        self.bare.text = "".join(self.pieces)
        self.bare.spellings = self.unsafe_characters(scanned) | self.bare.spellings
        return self.bare

    def text_after_each(self, spans: list[Span]) -> list[str]:
        """The first few characters after each span, looking through tags."""
        upcoming = []
        following, end = "\n", len(self.text)
        for span in reversed(spans):
            following = (self.text[span.end : min(end, span.end + 3)] + following)[:3]
            upcoming.append(following)
            if span.kind == "break":
                following = "\n"
            elif span.kind not in TAG_KINDS:
                following = (plain_form(span.raw) if span.kind in ("escape", "spelling") else WORD) + following
            end = span.start
        return upcoming[::-1]

    def add(self, plain: str, code: Code | None = None) -> None:
        if code:
            self.bare.codes[self.length] = code
        if plain:
            self.pieces.append(plain)
            self.length += len(plain)
            self.recent = (self.recent + plain[-100:])[-100:]

    def add_prose(self, start: int, end: int) -> None:
        for space in _SPACING.finditer(self.text, start, end):
            self.add(self.text[start : space.start()])
            start = space.end()
            breaks = len(_LINE_BREAK.findall(space[0]))
            wraps = breaks == 1 and is_wrapping(self.recent.rpartition("\n")[2], self.text[start : start + 12])
            plain = " " if wraps or not (breaks or "\t" in space[0]) else "\n"
            self.add(plain, Code(space[0], plain))
        self.add(self.text[start:end])

    def add_code(self, span: Span, since_last: str | None) -> None:
        counted = self.branch and self.branch.sample and span.raw in ("#", f"{{{self.branch.argument}}}")
        if self.branch and counted and not self.recent[-1].isdigit():
            self.add(self.branch.sample, Code(span.raw, self.branch.sample))
        elif span.kind == "spelling":
            plain = plain_form(span.raw)
            self.add(plain, Code(span.raw, plain, optional=True) if plain else None)
            self.bare.spellings[plain] = span.raw
        elif span.kind == "escape":
            self.add(plain_form(span.raw), Code(span.raw, plain_form(span.raw)))
        elif span.kind == "emoji":
            self.add(ORNAMENT, Code(span.raw, ORNAMENT))
        else:
            self.add_word(
                Code(span.raw, WORD, is_quantity(span), keeps_order(span.raw) or span.name == "<"), since_last
            )

    def add_word(self, code: Code, since_last: str | None) -> None:
        """Codes that are joined, as in `%H:%M` or `%dx%d`, make one word."""
        if since_last is not None and since_last in _JOINERS:
            position = self.length - len(since_last) - 1
            last = self.bare.codes.get(position)
            no_tag_between = not self.bare.tags or self.bare.tags[-1].position <= position
            if last and last.plain == WORD and no_tag_between and len(last.raw) < 200:
                if since_last:
                    self.pieces.pop()
                    self.length -= 1
                    self.recent = self.recent[:-1]
                raw = last.raw + since_last + code.raw
                self.bare.codes[position] = Code(raw, WORD, last.numeric and code.numeric, last.ordered or code.ordered)
                return
        self.add(WORD, code)

    def add_tag(self, span: Span, previous: Span | None, upcoming: str) -> None:
        glues_two_phrases = upcoming[0].isupper() and (self.recent[-1].islower() or self.recent[-1] in ".,:;!?")
        if span.kind == "break":
            self.add("\n", Code(span.raw, "\n"))
        elif span.kind == "lone" and self.stands_as_word(span, upcoming):
            self.add(WORD, Code(span.raw, WORD, ordered=keeps_order(span.raw)))
        elif span.kind == "lone" and glues_two_phrases:
            self.add(" ", Code(span.raw, " "))
        else:
            follows_a_pair = previous and previous.kind == "close" and previous.end == span.start
            if span.kind == "open" and follows_a_pair and glues_two_phrases:
                self.add("\n", Code("", "\n"))
            self.bare.tags.append(Tag(self.length, span.raw, span.kind, span.name))

    def stands_as_word(self, span: Span, upcoming: str) -> bool:
        before, after = self.recent[-1], upcoming[0]
        if before.isalnum() or before == WORD or after.isalnum() or _NEVER_A_WORD.match(span.raw):
            return False
        next_character = upcoming.lstrip(" ")[:1]
        if self.recent.rstrip(" ")[-1:] in _ENDS_SENTENCE:
            return span.name != "img" and (next_character.islower() or after in "'’")
        if before in ',;:)"”' and after in " \n":
            return False
        return span.name != "img" or next_character != "\n"

    def unsafe_characters(self, spans: list[Span]) -> dict[str, str]:
        """Characters that mean something in this text, unless its own prose uses them freely."""
        spellings: dict[str, str] = {}
        for span in spans:
            is_entity = span.raw[0] == "&" and span.raw[-1] == ";"
            if is_entity or (span.raw[0] == "<" and not _FILE_CODE.fullmatch(span.raw)):
                spellings |= {"&": "&amp;", "<": "&lt;"}
            elif span.raw[0] == "{":
                spellings |= {"{": "(", "}": ")"}
            if "%" in span.raw and (span.raw == "%%" or PRINTF.fullmatch(span.raw) or takes_next_argument(span.raw)):
                spellings["%"] = "%%"
        if self.branch:
            spellings |= {"{": "(", "}": ")", "#": ""}
        prose = Counter(self.bare.text) if spellings else Counter()
        prose.subtract(code.plain for code in self.bare.codes.values())
        return {character: spelling for character, spelling in spellings.items() if prose[character] <= 0}


def _settle_tags(text: str, spans: list[Span]) -> list[Span]:
    """Decide which tags are pairs that may move with their words."""
    if not any(span.kind in ("open", "close", "lone") for span in spans):
        return spans
    closed = {span.name for span in spans if span.kind == "close"}
    settled: list[Span] = []
    for span in spans:
        last = settled[-1] if settled else None
        if span.kind == "open" and span.name not in closed and not _FORMATTING.fullmatch(span.name):
            span = span._replace(kind="lone")  # such as <file> or <Enter>
        elif span.kind == "close" and last and _is_footnote(text, last, span):
            span = Span(settled.pop().start, span.end, "lone", text[last.start : span.end])
        settled.append(span)
    if _may_move(settled):
        return settled
    # As ordered slots, the tags keep their order among themselves and with unnumbered placeholders.
    return [s._replace(kind="literal", name="<") if s.kind in ("open", "close", "lone") else s for s in settled]


def _is_footnote(text: str, opening: Span, closing: Span) -> bool:
    return (
        (opening.kind, opening.name) == ("open", closing.name)
        and text[max(0, opening.start - 2) : opening.start].isalpha()
        and not text[closing.end : closing.end + 1].isalnum()
        and bool(_FOOTNOTE.fullmatch(text, opening.end, closing.start))
    )


def _may_move(spans: list[Span]) -> bool:
    arguments = [span for span in spans if takes_next_argument(span.raw)]
    if len(arguments) > 1 and any(span.kind in ("open", "close", "lone") for span in arguments):
        return False
    opened: list[str] = []
    strays = 0
    for span in spans:
        if span.kind == "open":
            opened.append(span.name)
        elif span.kind == "close" and not opened:
            strays += 1
        elif span.kind == "close" and opened.pop() != span.name:
            return False
        if len(opened) + strays > MAX_TAG_DEPTH:
            return False
    return True
