"""The one scanner of protected text.

A change to what it finds changes the shapes of stored pairs: raise `shape.SHAPE_VERSION` with it.
Every pattern is bounded or stops at its own first character, so a scan takes linear time.
"""

import html
import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Literal, NamedTuple

from sobita.text import tags

Kind = Literal[
    "placeholder",  # filled in by a program: %s, {name}, $HOME
    "literal",  # read by people, but never translated: a URL, a path, `code`
    "name",  # an identifier or option; unlike a literal, it belongs to the wording
    "emoji",
    "escape",  # a sign that the engine reads in plain form and that must come back: &amp;, %%
    "spelling",  # part of a word, which goes when the word is translated: caf&eacute;, don&#39;t
    "count",  # ICU's #
    "choice",  # a whole ICU plural or select
    "open",
    "close",
    "lone",
    "break",  # a tag that ends a sentence
]
TAG_KINDS = frozenset(("open", "close", "lone", "break"))
Edit = tuple[int, int, str]
"""A start, an end, and what to put between them."""


class Span(NamedTuple):
    """Protected text. The two ends of a tag pair share a `name`."""

    start: int
    end: int
    kind: Kind
    raw: str
    name: str = ""


_PRINTF_FORMAT = r"[-+#0']{0,5}(?:\d{1,4}|\*(?:\d\$)?)?(?:\.(?:\d{1,4}|\*(?:\d\$)?))?(?:hh?|ll?|[Lqjzt]|I64)?"
_PRINTF_TYPE = r"(?:[diouxXeEfFgGaAcCsSpr@]|<PRI\w{2,12}>)"
PRINTF = re.compile(rf"%(?:(?P<position>\d{{1,2}})\$|\((?P<key>[\w. -]{{1,64}})\))?({_PRINTF_FORMAT}{_PRINTF_TYPE})")
CHOICE_HEAD = r"\{\s*+[\w.]++\s*+,\s*+(?P<selector>plural|selectordinal|select)\s*+,(?:\s*+offset\s*+:\s*+\d{1,9})?"
ICU_QUOTED = r"''|'[{}#](?:[^']|''){0,200}'"

_PLACEHOLDER = "|".join((
    r"%#@\w{1,64}@|%[A-Za-z_]\w{2,64}%(?![\w%(.])|%[A-Z_]{2}\w{1,64}%|%[A-Z][A-Z_]{3,64}\b",
    rf"%<\w{{1,64}}>(?:{_PRINTF_FORMAT}[sdfx])?",
    r"%[1-9]\d?(?=[A-Za-z]{2})(?!l{1,2}[duixf])|%[1-9](?=x%[1-9])",  # Qt's %1 before a unit, as in "%1px"
    rf"(?<!\d){PRINTF.pattern}|%(?!'){_PRINTF_FORMAT}[sdfiu@](?![^\W\d_])|%\d\d?\${_PRINTF_FORMAT}{_PRINTF_TYPE}",
    r"(?<!\d)%(?:L?\d\d?(?:![a-z]{1,3}!)?|Ln|[-_]?[A-Za-z])",  # Qt, Windows and strftime
    r"\{%[^{}\n]{1,300}%\}|\$?\{\{\{[^{}]{1,300}\}\}\}|\$?\{\{[^{}]{1,300}\}\}|<%[^<\n]{1,300}%>",
    r"[$%#]\{[^{}\n]{0,200}\}|\{(?!(?:[^\W\d_]++,? ){3})(?:[^{}\n]|\{\w{0,32}\}){0,120}\}",
    r"\$t?\([\w.:-]{1,64}\)|(?<![A-Za-z0-9])\$[A-Za-z_][A-Za-z0-9_]*+\$?|\[X\d{1,6}X\]",
))  # fmt: skip

_PICTURE = "\U0001f000-\U0001faff\u2600-\u27bf\u2b05-\u2b07\u2b1b\u2b1c\u2b50\u2b55\u231a\u231b\u23e9-\u23fa"
_EMOJI = (
    f"(?:[{_PICTURE}]|[^\\s\\w<>]\ufe0f|[0-9]\ufe0f?\u20e3)"
    f"(?:[{_PICTURE}\ufe0e\ufe0f\u20e3\U000e0020-\U000e007f]|\u200d[{_PICTURE}\u2194\u2195])*"
)
_UNSAFE = "\x00-\x08\x0e-\x1b\ud800-\udfff\ufffc\U00100000-\U0010ffff"  # with the characters that slots use

_URL_CHARACTER = (
    rf"(?:(?!&(?:quot|[lg]t|nbsp|#39|#x27);)[^\s<>\"`()\[\]«»\u2010-\u9fff\uff00-\uffef{_PICTURE}{_UNSAFE}])"
)
_URL_REST = rf"(?:{_URL_CHARACTER}|\({_URL_CHARACTER}{{0,200}}\)|\[[\w:]{{0,64}}\])*(?<![.,;:!?'*])"
_STEP = r"(?:[\w@+~*-]|\.++(?=[\w/\\])|%[sd]|\$?\{\w{0,64}\}|\$(?=\w))"
_STEPS = rf"(?:(?![\u2e80-\u9fff]){_STEP})+"
_EXTENSION = (
    "bak|bat|cfg|conf|cpp|css|csv|desktop|dll|docx?|exe|gif|gz|html?|ini|jar|java|jpe?g|json|js|log|md|mp[34]|pdf"
    "|php|png|pptx?|py|sh|sql|svg|tar|toml|tsv|txt|xlsx?|xml|ya?ml|zip"
)
_ROOTED_PATH = (
    r"(?<![\w/.:*)\]}%+#])(?:(?:~|\.\.?)/|/(?=[a-z._$%{]|Applications|Library|System|Users|Volumes))"
    rf"{_STEPS}(?:/{_STEPS})*/?"
    rf"|(?<![\w\\])(?:\\|\.\.?)\\{_STEPS}(?:\\{_STEPS})*\\?"
)
_ADDRESS = "|".join((
    rf"(?:[A-Za-z][A-Za-z0-9+]{{1,15}}://|www\.(?=\w)|(?:mailto|tel|urn|doi):(?=[\w+])){_URL_REST}",
    r"[\w.+'-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}",
    rf"(?:[a-z0-9-]{{1,63}}\.){{1,8}}(?:com|org|net|edu|gov|io|eu|info|dev)\b(?:/{_URL_REST})?",
    rf"[A-Za-z]:[\\/](?:{_STEPS}(?: [A-Z(][\w()]{{0,32}}){{0,3}}[\\/]{{1,2}}|\\)*(?:{_STEPS})?",
    r"(?:[A-Za-z0-9_.-]{1,64}+/){1,16}[A-Za-z0-9_-]{1,64}+(?:\.[a-z][a-z0-9]{0,4}\b){1,3}",
    r"[A-Za-z0-9_]{2,64}+(?:\\(?![nrt])[A-Za-z0-9_]++(?:\.[a-z]{1,4}\b)?)+",
    rf"(?:[A-Za-z0-9_-]{{1,64}}+\.){{1,8}}(?:{_EXTENSION})\b",
))  # fmt: skip
_LONG = 32
_LONG_TOKEN = rf"(?=[A-Za-z+=-]{{0,{_LONG}}}\d)[A-Za-z0-9+/=-]{{{_LONG},}}|[A-Za-z0-9]{{{2 * _LONG},}}"

_AT_A_SIGN = "|".join((
    rf"(?P<tag>{tags.TAG})",
    r"(?P<comment><!--|<!\[CDATA\[|<\?(?=\w)|<!(?i:doctype))",
    rf"(?P<choice>{CHOICE_HEAD})",
    r"(?P<escape>%%|(?<!&)&&(?!&))",
    rf"(?!%-(?!l)[a-z]{{3}})(?P<placeholder>{_PLACEHOLDER})",  # German has "2 %-ige"
    r"(?P<literal>```[^`]{1,20000}```|``[^\n]{1,300}?``|`(?![^`\n]{0,80}'(?:\s[^`]{0,80}`\w|[.,]))[^`\n]{1,300}`"
    rf"|&lt;/?[A-Za-z][\w:-]{{0,32}}(?: [\w-]{{1,32}}=(?:[^&<>]|&quot;){{1,200}})? ?/?&gt;|{_ROOTED_PATH})",
    r"(?P<entity>&(?:[A-Za-z][\w.-]{1,31}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});)",
    r"(?P<spelling>(?<=\w)(?:''|\\')(?=\w))",
    r"(?P<break>(?:\\[nrt])+)",
    r"(?P<open>\[(?=[^\[\]\n]{1,300}\]\([^\s()]{1,2000}\))|(?<![\w*])\*\*(?=\w[^*\n]{0,300}\*\*)"
        r"|(?<!\w)_(?=[^\W_][^_\n]{0,300}(?<=\S)_(?!\w)))",
    r"(?P<close>\]\([^\s()]{1,2000}\)|(?<=[^\s*])\*\*(?![\w*])|(?<=[^\s_(])_(?!\w))",
    r"(?P<name>(?<![\w-])--[a-z][a-z0-9-]*+(?<!-)|(?<![\w@])@[A-Za-z]\w*+)",
))  # fmt: skip
_AT_A_WORD = (
    rf"(?P<address>{_ADDRESS})|(?P<identifier>[A-Za-z0-9]*+_++[A-Za-z0-9][A-Za-z0-9_]*+)|(?P<token>{_LONG_TOKEN})"
)
_ANYWHERE = (
    rf"(?=[-<{{%$#&`/~.\\'\[\]*@_])(?:{_AT_A_SIGN})"
    rf"|(?<![A-Za-z0-9_À-ɏ])(?=[A-Za-z0-9_])(?![A-Za-z]{{1,{_LONG}}}+[ ,])(?:{_AT_A_WORD})"
    rf"|(?P<emoji>{_EMOJI})|(?P<unsafe>[{_UNSAFE}]+)"
)
# Most prose has none of these, and one character class is far quicker to search for than the patterns above.
_SIGN = re.compile(
    rf"[-.'*:<{{%$&`/\\\[@_\ufe0f\u20e3{_PICTURE}{_UNSAFE}]"
    r"(?:(?<![-.'*:])|(?<=\.)[a-z]{2}|(?<=-)-|(?<=')'|(?<=\*)\*|(?<=[a-z]:)[\w+])"
)
_BRACES = re.compile(rf"{ICU_QUOTED}|[{{}}]")
_COMMENT_ENDS = {"<!--": "-->", "<![CDATA[": "]]>", "<?": "?>"}
_GROUP_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("literal", "address", "token", "unsafe", "quoted"), "literal"),
    **dict.fromkeys(("name", "identifier"), "name"),
    **dict.fromkeys(("spelling", "apostrophe"), "spelling"),
    **{kind: kind for kind in ("placeholder", "escape", "emoji", "count", "open", "close", "break")},
}
_NUMERIC = re.compile(
    r"%(?!<|\{).*[diufeg]|%L?n|.*<PRI.*|.*[:,] ?(?:[,.\d]*[dfn]|number.*)\}"
    r"|\W+(?:n|num|(?:num_|number_?[oO]f)\w+|\w*(?i:count|number|total|amount))\W+s?"
)
_UNNUMBERED = re.compile(rf"%%|(%(?![0-9A-F]{{2}}){_PRINTF_FORMAT}{_PRINTF_TYPE}|\{{(?:[:!][^{{}}]{{0,20}})?\}})")
_TEMPLATE_LOGIC = re.compile(r"\{%|<%|\{\{[#/^]|\{\{else")


@cache
def _pattern(icu: bool) -> re.Pattern[str]:
    return re.compile(rf"(?P<apostrophe>'')|(?P<quoted>{ICU_QUOTED})|(?P<count>#)|{_ANYWHERE}" if icu else _ANYWHERE)


def scan(text: str, *, icu: bool = False) -> list[Span]:
    """The protected spans of `text`, in order. `icu` says that it is a branch of an ICU message."""
    if icu or _SIGN.search(text) or (len(text) >= _LONG and max(map(len, text.split(" "))) >= _LONG):
        return _Scanner(text).spans(_pattern(icu))
    return []


def plain_form(raw: str) -> str:
    """The character that an escape or a spelling stands for."""
    plain = html.unescape(raw) if raw.endswith(";") else raw[-1]
    return " " if plain.isspace() else plain.replace("\xad", "")


def is_quantity(span: Span) -> bool:
    return span.kind == "count" or (span.kind == "placeholder" and bool(_NUMERIC.fullmatch(span.raw)))


def takes_next_argument(raw: str) -> bool:
    """Whether the code is, or holds, a placeholder that a program fills by its place in the string."""
    return ("%" in raw or "{" in raw) and any(_UNNUMBERED.findall(raw))


def keeps_order(raw: str) -> bool:
    return takes_next_argument(raw) or bool(_TEMPLATE_LOGIC.match(raw))


def identities(raws: list[str]) -> list[str]:
    """What each code refers to, so that the second `%s` of a source equals `%2$s` in its translation."""
    found = []
    arguments = 0
    for raw in raws:
        if takes_next_argument(raw):
            arguments += 1
            if PRINTF.fullmatch(raw):
                raw = f"%{arguments}${raw[1:]}"
            elif raw[0] == "{":
                raw = f"{{{arguments - 1}{raw[1:]}"
        found.append(raw)
    return found


def replaced(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += text[position:start], replacement
        position = end
    return "".join(pieces) + text[position:]


def brace_ends(text: str) -> dict[int, int]:
    """Where each balanced `{...}` ends, by where it starts. Braces in ICU quotes do not count."""
    ends: dict[int, int] = {}
    starts = []
    for brace in _BRACES.finditer(text):
        if brace[0] == "{":
            starts.append(brace.start())
        elif brace[0] == "}" and starts:
            ends[starts.pop()] = brace.end()
    return ends


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.never_closed: set[str] = set()

    @cached_property
    def element_ends(self) -> dict[int, int]:
        return tags.element_ends(self.text)

    @cached_property
    def brace_ends(self) -> dict[int, int]:
        return brace_ends(self.text)

    def spans(self, pattern: re.Pattern[str]) -> list[Span]:
        found = []
        position = 0
        while match := pattern.search(self.text, position):
            start, end = match.span()
            group, name = match.lastgroup or "", ""
            kind: Kind
            if group == "tag":
                kind, name, end = self.tag(start, end)
            elif group == "comment":
                kind, end = "lone", self.comment_end(match[0], end)
            elif group == "entity":
                kind = self.entity_kind(start, end)
            elif group == "choice":
                kind, end = ("choice", self.brace_ends[start]) if start in self.brace_ends else ("literal", end)
            else:
                kind = _GROUP_KINDS[group]
                if kind in ("open", "close"):
                    name = match[0] if match[0][0] in "*_" else "[]"
            found.append(Span(start, end, kind, self.text[start:end], name))
            position = end
        return found

    def tag(self, start: int, end: int) -> tuple[Kind, str, int]:
        """A tag, or its whole element if there is nothing to translate in it."""
        raw = self.text[start:end]
        role, name = tags.role(raw)
        if raw.startswith("</") or raw.endswith("/>"):
            return role, name, end
        is_empty = self.text.startswith(f"</{tags.tag_name(raw)}>", end)
        if is_empty or tags.holds_native_code(self.text, start, end):
            whole = self.element_ends.get(start, end)
            return ("lone" if role == "open" and " " not in name else role), name, whole
        if tags.is_verbatim(raw) and start in self.element_ends:
            return ("break" if role == "break" else "literal"), name, self.element_ends[start]
        return role, name, end

    def comment_end(self, opening: str, end: int) -> int:
        closing = _COMMENT_ENDS.get(opening, ">")
        found = -1 if closing in self.never_closed else self.text.find(closing, end)
        if found < 0:
            self.never_closed.add(closing)
            return end
        return found + len(closing)

    def entity_kind(self, start: int, end: int) -> Kind:
        plain = plain_form(self.text[start:end])
        if plain in ("'", "’"):
            before, after = self.text[start - 1 : start], self.text[end : end + 1]
            ends_a_plural = before == "s" and self.text.find(self.text[start:end], max(0, start - 80), start) < 0
            return "spelling" if before.isalnum() and (after.isalpha() or ends_a_plural) else "escape"
        if not plain or (len(plain) == 1 and plain.isalpha() and plain < "\u0250"):
            return "spelling"
        return "escape" if len(plain) == 1 and plain in ' &>"“”„‘«»–—…' else "name"
