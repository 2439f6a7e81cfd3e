"""Find the words of a translation that answer to a stretch of its source.

An engine's links are noisy and may be missing, so they are weighed with two other clues: words that were copied,
and position in the sentence.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from sobita.core.engine import Rendering
from sobita.core.slots import SLOT
from sobita.text.sentences import UNSPACED

QUOTES = '"“”„«»'
APOSTROPHES = "'‘’‚"

_COMBINING = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)+|(?:[^\W{UNSPACED}]|[{_COMBINING}])+|\S[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*")
_SAME_SIGN = str.maketrans(QUOTES + APOSTROPHES + "。，：；！？（）", '"' * 6 + "'" * 4 + ".,:;!?()")
_NEGATION = re.compile(r"not|nicht|pas|niet|inte|ikke|не")
_FUNCTION_WORD = re.compile(
    r"an?|the|of|to|in|on|for|with|my|your|its|our|their|th[ie]se?|that|you"
    r"|d(?:e[mnrs]?|ie|as)|eine?[mnrs]?|zu[mr]?|auf|vo[mn]|im|mit|für|sie"
    r"|l[aeo]s?|[ld'’]|du|à|aux?|un[aeo]?|sur|el|del|il|di",
    re.I,
)

_SLOT_WEIGHT = 4.0
_COPY_WEIGHT = 1.5
_COGNATE_WEIGHT = 0.5
_SIGN_WEIGHT = 0.3
_POSITION_WEIGHT = 0.04
_COGNATE_LETTERS = 5


class Correspondence:
    """Clues to which source tokens each token of a translation renders."""

    def __init__(self, source: str, rendering: Rendering) -> None:
        self.source, self.text = source, rendering.text
        self.source_tokens = [token.span() for token in _TOKEN.finditer(source)]
        self.tokens = [token.span() for token in _TOKEN.finditer(self.text)]
        self.clues: list[list[tuple[int, float]]] = [[] for _ in self.tokens]
        self._source_words = [i for i, (start, _) in enumerate(self.source_tokens) if _is_word(source[start])]
        self.words = [i for i, (start, _) in enumerate(self.tokens) if _is_word(self.text[start])]
        self._guesses: dict[int, int] = {}
        self._add_copies()
        self._add_positions()
        self._add_links(rendering)

    def _add_positions(self) -> None:
        """Spread the words that were not copied evenly over the source words that were not."""
        copies = {i: source for i in self.words for source, weight in self.clues[i] if weight >= _COPY_WEIGHT}
        words = [index for index in self.words if index not in copies]
        sources = sorted(set(self._source_words) - set(copies.values()))
        for rank, index in enumerate(words if sources else ()):
            self._guesses[index] = sources[int((rank + 0.5) * len(sources) / len(words))]
            self.clues[index].append((self._guesses[index], _POSITION_WEIGHT))

    def _add_links(self, rendering: Rendering) -> None:
        for link in rendering.links:
            sources = overlapping(self.source_tokens, link.source_start, link.source_end)
            for index in overlapping(self.tokens, link.start, link.end):
                start, end = self.tokens[index]
                if self.text[start].isalnum():
                    share = (min(end, link.end) - max(start, link.start)) / (end - start)
                    for source in sources:
                        # Attention rests on punctuation and slots when it has nowhere better to be.
                        if self.source[self.source_tokens[source][0]].isalnum():
                            self.clues[index].append((source, link.weight * share / len(sources)))

    def _add_copies(self) -> None:
        for letters in (None, _COGNATE_LETTERS):
            in_source = _places(self.source, self.source_tokens, letters)
            for form, indexes in _places(self.text, self.tokens, letters).items():
                sources = in_source.get(form, ())
                if len(sources) == len(indexes):
                    for index, source in zip(indexes, sources, strict=True):
                        self.clues[index].append((source, _COGNATE_WEIGHT if letters else _copy_weight(form)))

    def best_span(self, start: int, end: int, free: Sequence[int], pinned: str = "") -> range:
        """The run of `free` tokens that best renders `source[start:end]`.

        A run that is `pinned` to the `start` or `end` takes in the first or last free token, or is empty.
        """
        inside = overlapping(self.source_tokens, start, end)
        best, best_score = range(0), 0.0
        first, score, previous = 0, 0.0, None
        step = -1 if pinned == "end" else 1
        for index in free[::step]:
            if previous != index - step or (score <= 0 and not pinned):
                if pinned and previous is not None:
                    break
                first, score = index, 0.0
            clues = self.clues[index]
            score += sum(w if source in inside else -w for source, w in clues) if clues else -0.01
            if score > best_score:
                best, best_score = range(min(first, index), max(first, index) + 1), score
            previous = index
        if best and not pinned:
            return self._without_added_article(best, inside)
        if best or not inside or not free:
            return best
        if pinned:
            return range(free[::step][0], free[::step][0] + 1)
        nearest = max(free, key=lambda index: self._affinity(index, inside))
        return range(nearest, nearest + 1)

    def _without_added_article(self, span: range, inside: range) -> range:
        """While a model writes "the" or "on" it looks at the noun to come, so these are linked to it too."""
        first_in_source = self.source[slice(*self.source_tokens[inside[0]])]
        if not _is_word(first_in_source[0]) or _FUNCTION_WORD.fullmatch(first_in_source):
            return span
        while len(span) > 1 and _FUNCTION_WORD.fullmatch(self.text, *self.tokens[span[0]]):
            span = span[1:]
        return span

    def _affinity(self, index: int, inside: range) -> tuple[float, bool, float]:
        """Ranks the tokens when none of them mainly renders the stretch."""
        support = sum(weight for source, weight in self.clues[index] if source in inside)
        return support, index in self._guesses, -abs(self._guesses.get(index, 0) - inside[0])

    def place(self, position: int, *, with_next: bool = False) -> int:
        """Where something goes that stood at `position`: after the word it followed, or before the one it preceded."""
        before = bisect_left(self.source_tokens, (position, 0))
        if not before or not self.tokens:
            return 0
        if before == len(self.source_tokens):
            return len(self.text)
        if self.words and self._source_words and before > self._source_words[-1]:
            return self.tokens[self.words[-1]][1]
        span = self.best_span(*self.source_tokens[before if with_next else before - 1], range(len(self.tokens)))
        return self.tokens[span[0]][0] if with_next else self.tokens[span[-1]][1]


def overlapping(tokens: list[tuple[int, int]], start: int, end: int) -> range:
    """The indexes of the tokens that share a character with `start:end`."""
    if start >= end:
        return range(0)
    return range(bisect_right(tokens, start, key=lambda token: token[1]), bisect_left(tokens, (end, 0)))


def _is_word(first_character: str) -> bool:
    return first_character.isalnum() or bool(SLOT.match(first_character))


def _places(text: str, tokens: list[tuple[int, int]], letters: int | None) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index, (start, end) in enumerate(tokens):
        if not letters or end - start >= letters:
            form = text[start:end].lower().translate(_SAME_SIGN)[:letters]
            places.setdefault("negation" if _NEGATION.fullmatch(form) else form, []).append(index)
    return places


def _copy_weight(form: str) -> float:
    if SLOT.match(form):
        return _SLOT_WEIGHT
    # Short words are often alike by chance, as "an" and "so" are in English and German.
    return _COPY_WEIGHT if len(form) > 3 or form[0].isdigit() else _SIGN_WEIGHT
