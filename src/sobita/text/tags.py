"""What an HTML, XML or XLIFF tag is, and what it does to the text around it."""

import re
from typing import Literal

_NAME = r"[A-Za-z][\w:.-]{0,63}+"
_VALUE = r"""\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|"[^"\n]{0,500}+"|[^\s"'<>=]++)"""
# An attribute without a value must be one that HTML has, or "<no data here>" would be a tag.
_FLAG = (
    r"(?:allowfullscreen|async|autofocus|autoplay|checked|contenteditable|controls|defer|disabled|download|hidden"
    r"|itemscope|loop|multiple|muted|nowrap|open|readonly|required|reversed|selected|(?:data|v|ng)-[\w:.-]++)\b"
)
TAG = rf"</?(?:{_NAME}|\d{{1,3}})(?:\s++(?:[\w:.@*#()\[\]-]++{_VALUE}|{_FLAG}))*\s*+/?>"

Role = Literal["open", "close", "lone", "break"]

_ANY_TAG = re.compile(TAG)
_TAG_NAME = re.compile(r"</?([^\s/>]+)")
_BLOCKS = re.compile(
    r"address|article|aside|blockquote|body|br|button|caption|center|d[dlt]|details|div|fieldset|figcaption|figure"
    r"|footer|form|h[1-6r]|head|header|html|legend|li|main|meta|nav|[ou]l|option|p|para|pre|script|section|select"
    r"|style|summary|table|tbody|textarea|tfoot|t[dhr]|thead|title|listitem|entry"
)
_VOID = {"area", "col", "embed", "img", "input", "source", "track", "wbr"}
_VERBATIM = re.compile(
    r"code|codeblock|codeph|command|envar|filename|filepath|kbd|math|pre|samp|script|style|svg|tt|var|varname"
)
_UNTRANSLATABLE = re.compile(
    r"""\s(?:translate\s*=\s*["']?no\b|class\s*=\s*["'][^"']{0,200}\bnotranslate\b|mtype\s*=\s*["']protected)""", re.I
)
# XLIFF and TMX write the two ends of a pair as separate elements.
_HALVES: dict[str, tuple[Role, str]] = {
    "bpt": ("open", "bpt"),
    "ept": ("close", "bpt"),
    "bx": ("open", "bx"),
    "ex": ("close", "bx"),
    "sc": ("open", "sc"),
    "ec": ("close", "sc"),
}
_PAIR_ID = re.compile(r"""\s(?:i|rid|startRef)\s*=\s*["']([^"']*)""")
_OWN_ID = re.compile(r"""\sid\s*=\s*["']([^"']*)""")
_NATIVE_CODE = re.compile(r"&lt;|[{%\\$]")


def tag_name(tag: str) -> str:
    name = _TAG_NAME.match(tag)
    return name[1].lower() if name else ""


def role(tag: str) -> tuple[Role, str]:
    """The tag's role, and a name that the two ends of a pair share."""
    name = tag_name(tag)
    if name in _HALVES and not tag.startswith("</"):
        half, family = _HALVES[name]
        identity = _PAIR_ID.search(tag) or _OWN_ID.search(tag)
        return half, f"{family} {identity[1] if identity else ''}"
    if _BLOCKS.fullmatch(name):
        return "break", name
    if tag.startswith("</"):
        return "close", name
    return ("lone" if tag.endswith("/>") or name in _VOID else "open"), name


def is_verbatim(tag: str) -> bool:
    """Whether the element's content is read by people but never translated."""
    return bool(_VERBATIM.fullmatch(tag_name(tag)) or _UNTRANSLATABLE.search(tag))


def holds_native_code(text: str, start: int, end: int) -> bool:
    """Whether the element opened by `text[start:end]` holds another format's code. DITA's `<ph>` holds prose."""
    name = tag_name(text[start:end])
    if name == "ph":
        return bool(re.search(r"\s(?:id|x|type|assoc)\s*=", text[start:end]) or _NATIVE_CODE.match(text, end))
    return name in ("bpt", "ept", "it", "ut")


def element_ends(text: str) -> dict[int, int]:
    """Where each element ends, by where it starts."""
    ends: dict[int, int] = {}
    waiting: dict[str, list[int]] = {}
    for tag in _ANY_TAG.finditer(text):
        starts = waiting.setdefault(tag_name(tag[0]), [])
        if not tag[0].startswith("</"):
            if not tag[0].endswith("/>"):
                starts.append(tag.start())
        elif starts:
            ends[starts.pop()] = tag.end()
    return ends
