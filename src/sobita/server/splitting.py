"""Cutting a text into the segments that a person reviews one by one."""

import re
from collections.abc import Callable
from itertools import pairwise

from sobita.text.languages import base
from sobita.text.sentences import find_sentences, is_wrapping
from sobita.text.spans import brace_ends, scan
from sobita.text.tags import element_ends

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


def split(text: str, language: str, is_stored: Callable[[str], bool]) -> list[str]:
    """Pieces that add up to the text: every second one is a segment, and those around it need no translation.

    A segment is a sentence, except that a code, an element, an ICU message or a stored line is never cut.
    """
    lines = list(_LINE.finditer(text))
    whole = [(span.start, span.end) for span in scan(text) if span.raw.strip()]
    whole += [*element_ends(text).items(), *brace_ends(text).items()]
    whole += [line.span() for line in lines if is_stored(line[0])]
    masked, covered = list(text.replace("\r", "\n").replace("\t", " ")), 0
    for line, following in pairwise(lines):
        if text.count("\n", line.end(), following.start()) == 1 and is_wrapping(line[0], following[0]):
            masked[line.end() : following.start()] = " " * (following.start() - line.end())
    for start, end in sorted(whole):
        start, covered = max(start, covered), max(end, covered)
        masked[start:end] = "X" * (end - start)
    cuts = [0]
    for start, end in find_sentences("".join(masked), base(language)):
        # A long run of one letter is cut like any overlong sentence, and is joined again here.
        cuts[-1:] = [end] if len(cuts) > 1 and start == cuts[-1] and masked[start] == "X" else [cuts[-1], start, end]
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]
