"""Tags in the segments of OPUS-CAT's Trados plug-in.

The plug-in writes each tag as a word. It puts the tag back before the target token that is aligned with the source
token after the tag. So the words are translated as real tags, and the alignment says where those have landed.
"""

import html
import re

_TAG_WORD = re.compile(r" (PLACEHOLDER|TAGPAIRSTART|TAGPAIREND) ")
_OWN_TAG = re.compile(r"(</?[gx]\d+/?>)")
# The plug-in counts its way through the source by letters, digits, commas and full stops, so each token needs one.
_TOKEN = re.compile(r"(?:[^\w,.]|_)*+(?:[^\W_]++|[,.])(?:(?:[^\w,.]|_)*+\Z)?|.+", re.DOTALL)


class Tagged:
    """`markup` is the segment with XML tags, and `plain` with none."""

    def __init__(self, segment: str) -> None:
        first, *rest = _TAG_WORD.split(segment)
        self.markup = html.escape(first, quote=False)
        self.tokens = _tokens(first)
        self._places: dict[str, int] = {}
        texts, opened = [first], []
        for number, (word, text) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
            if word == "TAGPAIRSTART":
                opened.append(number)
                tag = f"<g{number}>"
            else:
                tag = f"</g{opened.pop()}>" if word == "TAGPAIREND" and opened else f"<x{number}/>"
            self._places[tag] = len(self.tokens)
            self.markup += tag + html.escape(text, quote=False)
            self.tokens += _tokens(text)
            texts += tag, text
        self.plain = "".join(_spaced(texts))

    def align(self, translation: str) -> tuple[str, list[str], dict[int, int]]:
        """A translation of `markup` without its tags, its tokens, and the target index for each tag's source index."""
        parts = _OWN_TAG.split(translation)
        parts[::2] = map(html.unescape, parts[::2])
        texts = _spaced(parts)
        tokens = _tokens(texts[0])
        alignment: dict[int, int] = {}
        for tag, text in zip(parts[1::2], texts[1:], strict=True):
            if tag in self._places:
                alignment.setdefault(self._places[tag], len(tokens))
            tokens += _tokens(text)
        return "".join(texts), tokens, alignment or {0: 0}


def _tokens(text: str) -> list[str]:
    return [token.replace(" ", "▁") for token in _TOKEN.findall(text)]


def _spaced(parts: list[str]) -> list[str]:
    """Of texts with tags between them, the texts: with one space where a tag stood between two words."""
    texts, last = [parts[0]], parts[0][-1:]
    for tag, text in zip(parts[1::2], parts[2::2], strict=True):
        if last in ("", " "):
            text = text.lstrip(" ")
        elif tag.endswith("/>") and text[:1].isalnum():
            text = " " + text
        texts.append(text)
        last = text[-1:] or last
    return texts
