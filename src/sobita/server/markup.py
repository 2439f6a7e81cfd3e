"""Texts that a client sends as HTML or XML, and expects back as such."""

import html
import re
from collections.abc import Collection
from itertools import count

from sobita.text.tags import element_ends, tag_name

_MARKUP = re.compile(r"<[A-Za-z/!?]|&(?!(?:amp|lt|gt|quot|apos|#39|#x27);)#?\w{1,32};")
_ESCAPED = re.compile(r"&(?:amp|lt|gt|quot|apos|#39|#x27);")
_STAND_IN = re.compile(r"\[X\d+X\]")
_LONGEST_NAME = 70


class Marked:
    """`text` is what to translate, and `restore` makes markup of its translation.

    Elements named in `ignored` become placeholders. Text without other tags is translated in its plain form, which is
    how memories have it.
    """

    def __init__(self, markup: str, ignored: Collection[str] = ()) -> None:
        self._kept: dict[str, str] = {}
        if ignored:
            markup = self._hide(markup, {name.lower() for name in ignored})
        self._plain = not _MARKUP.search(markup)
        self.text = _ESCAPED.sub(lambda entity: html.unescape(entity[0]), markup) if self._plain else markup

    def restore(self, translation: str) -> str:
        if self._plain:
            translation = html.escape(translation, quote=False)
        return _STAND_IN.sub(lambda found: self._kept.get(found[0], found[0]), translation)

    def _hide(self, markup: str, ignored: set[str]) -> str:
        used = set(_STAND_IN.findall(markup))
        stand_ins = (stand_in for number in count(1) if (stand_in := f"[X{number}X]") not in used)
        pieces, copied = [], 0
        for start, end in sorted(element_ends(markup).items()):
            if start >= copied and tag_name(markup[start : start + _LONGEST_NAME]) in ignored:
                stand_in = next(stand_ins)
                self._kept[stand_in] = markup[start:end]
                pieces.append(markup[copied:start] + stand_in)
                copied = end
        return "".join(pieces) + markup[copied:]
