"""Texts that a client sends as HTML or XML, and expects back as such."""

import html
import re
from collections.abc import Collection

_MARKUP = re.compile(r"<[A-Za-z/!?]|&(?!(?:amp|lt|gt|quot|apos|#39|#x27);)#?\w{1,32};")
_ESCAPED = re.compile(r"&(?:amp|lt|gt|quot|apos|#39|#x27);")
_TAG = re.compile(r"<(/?)([^\s<>/]++)[^<>]*+>")
_STRAY = re.compile(r"&(?!#?\w{1,32};)|<(?![A-Za-z/!?])")


class Marked:
    """`text` is what to translate, and `restore` makes markup of its translation.

    Text without tags is translated in its plain form, as memories have it. Elements named in `ignored` are kept whole.
    """

    def __init__(self, markup: str, ignored: Collection[str] = ()) -> None:
        self._plain = not _MARKUP.search(markup)
        self._kept: dict[str, str] = {}
        if self._plain:
            self.text = _ESCAPED.sub(lambda entity: html.unescape(entity[0]), markup)
        else:
            self.text = self._hide(markup, ignored) if ignored else markup

    def restore(self, translation: str) -> str:
        if self._plain:
            return html.escape(translation, quote=False)
        translation = _STRAY.sub(lambda sign: html.escape(sign[0]), translation)
        return _TAG.sub(lambda tag: self._kept.get(tag[0], tag[0]), translation)

    def _hide(self, markup: str, ignored: Collection[str]) -> str:
        """Put a lone tag in the place of each outermost ignored element."""
        used = {tag[2] for tag in _TAG.finditer(markup)}
        names = (f"x{number}" for number in range(1, len(markup)) if f"x{number}" not in used)
        pieces: list[str] = []
        copied, start, name, depth = 0, 0, "", 0
        for tag in _TAG.finditer(markup):
            if tag[0].endswith("/>"):
                continue
            if not depth and not tag[1] and tag[2] in ignored:
                start, name, depth = tag.start(), tag[2], 1
            elif depth and tag[2] == name and not (depth := depth + (-1 if tag[1] else 1)):
                stand_in = f"<{next(names)}/>"
                self._kept[stand_in] = markup[start : tag.end()]
                pieces += markup[copied:start], stand_in
                copied = tag.end()
        return "".join(pieces) + markup[copied:]
