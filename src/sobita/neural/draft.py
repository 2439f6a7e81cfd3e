"""A finished search, read as text that is aligned with its source and can be rewritten from any token on."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from sobita.neural.pieces import Span
from sobita.neural.scheduler import Job
from sobita.neural.search import Hypothesis, Options, Search
from sobita.neural.vocabulary import HAS_DIGIT, HAS_LETTER, ID_MASK, STARTS_WORD


class Draft:
    def __init__(self, search: Search, hypothesis: Hypothesis) -> None:
        self.search, self.hypothesis, self.source = search, hypothesis, search.source
        self.vocabulary, self.tokens = search.setting.vocabulary, hypothesis.tokens
        self.attention = hypothesis.attention[: len(self.tokens)]
        self.rendering, self.starts = self.vocabulary.render(
            self.tokens, self.attention, self.source, search.setting.language
        )
        self.text = self.rendering.text

    @property
    def finished(self) -> bool:
        return self.tokens[-1] == self.vocabulary.end

    def attention_on(self, span: Span) -> np.ndarray:
        """How much each token looked at those characters of the source."""
        inside = [i for i, (start, end) in enumerate(self.source.spans) if start < span[1] and end > span[0]]
        return self.attention[:, inside].sum(axis=1)

    def token_at(self, character: int) -> int:
        return max(bisect_right(self.starts, character) - 1, 0)

    def flags(self, position: int) -> int:
        return int(self.vocabulary.traits[self.tokens[position] & ID_MASK, 1])

    def is_within_word(self, position: int) -> bool:
        """Whether the token goes on with the letters or digits of the one before."""
        if not position or self.flags(position) & STARTS_WORD or not self.starts[position]:
            return False
        before, here = self.text[self.starts[position] - 1 : self.starts[position]], self.flags(position)
        return before.isalnum() and bool(here & (HAS_LETTER | HAS_DIGIT))

    def without(self, position: int, others: Sequence[int] = ()) -> Job[Draft]:
        """Translate on from `position` with a token other than the one there, and other than `others`."""
        return self.rewritten(position, bans={position: [*others, self.tokens[position] & ID_MASK]})

    def rewritten(
        self, position: int, options: Options = (), bans: dict[int, Sequence[int]] | None = None
    ) -> Job[Draft]:
        """Keep the tokens before `position`, write one of the `options`, and translate on from there."""
        hypothesis = self.hypothesis.fork(position)
        hypothesis.options = options
        for at, ids in (bans or {}).items():
            hypothesis.bans[at] = np.union1d(hypothesis.bans.get(at, ids), ids)
        yield [search := self.search.resumed(hypothesis)]
        return Draft(search, search.ended[0])
