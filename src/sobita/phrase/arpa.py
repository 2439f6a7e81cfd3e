"""Language models in the ARPA text format."""

import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sobita.core.errors import InputError
from sobita.formats.exchange.lines import read_lines
from sobita.phrase.kneser_ney import NEVER
from sobita.phrase.language_model import EMPTY, NGRAM
from sobita.phrase.moses import escape, unescape
from sobita.phrase.vocabulary import END, RESERVED, START, UNKNOWN, Vocabulary

_LN_10 = math.log(10)
_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_SECTION = re.compile(r"\\(\d+)-grams:")
_FIELD = re.compile(r"[^ \t]+")


def format_arpa(ngrams: np.ndarray, vocabulary: Vocabulary) -> Iterator[str]:
    spellings = list(map(escape, vocabulary.words))
    bounds = [0, 1]
    while bounds[-1] < len(ngrams):
        bounds.append(1 + int(np.count_nonzero(ngrams["context"][1:] < bounds[-1])))
    yield "\\data\\\n"
    yield from (f"ngram {order}={size}\n" for order, size in enumerate(np.diff(bounds[1:]), 1))
    texts = [""]
    for order in range(1, len(bounds) - 1):
        yield f"\n\\{order}-grams:\n"
        contexts, texts = texts, []
        for context, word, chance, backoff in ngrams[bounds[order] : bounds[order + 1]].tolist():
            texts.append(f"{contexts[context - bounds[order - 1]]} {spellings[word]}".lstrip(" "))
            last = f"\t{backoff / _LN_10:.7g}" if backoff else ""
            yield f"{min(0.0, chance) / _LN_10:.7g}\t{texts[-1]}{last}\n"
    yield "\n\\end\\\n"


def read_arpa(path: Path) -> tuple[np.ndarray, Vocabulary]:
    """The `NGRAM`s and their words. Without `<unk>`, an unknown word is as likely as the rarest known one."""
    reader = _Reader()
    for number, line in enumerate(read_lines(path), 1):
        try:
            if reader.read(line.strip(" \t\r\n")):
                return reader.ngrams(), reader.vocabulary
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
    raise InputError(f"{path} is not a whole ARPA file: it has no \\data\\ or no \\end\\ line")


class _Reader:
    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._started, self._order = False, 0
        self._missing: dict[int, int] = {}  # for each order, how many of the announced n-grams are still to come
        self._numbers: dict[int, int] = {}
        # Places are held for the empty n-gram and the reserved words.
        self._contexts, self._words = array("i", [EMPTY] * (1 + len(RESERVED))), array("i", [0, UNKNOWN, START, END])
        self._chances, self._backoffs = array("f", [0] + [math.nan] * len(RESERVED)), array("f", [0] * 4)

    def read(self, line: str) -> bool:
        """Take a line, and tell whether it is the last."""
        if not line or not self._started:
            self._started = self._started or line == "\\data\\"
        elif line[0] == "\\":
            if self._missing.get(self._order):
                raise ValueError(f"the number of {self._order}-grams is not that in the header")
            section = _SECTION.fullmatch(line)
            self._order += 1
            if not (int(section[1]) == self._order if section else line == "\\end\\"):
                raise ValueError(f"expected \\{self._order}-grams: or \\end\\")
            return not section
        elif self._order:
            self._add(_FIELD.findall(line))
        elif count := _COUNT.fullmatch(line):
            self._missing[int(count[1])] = int(count[2])
        else:
            raise ValueError("expected a count such as ngram 1=100")
        return False

    def ngrams(self) -> np.ndarray:
        if any(self._missing.values()):
            raise ValueError("the header announces more n-grams than the file has")
        ngrams = np.empty(len(self._words), NGRAM)
        ngrams["context"], ngrams["word"] = self._contexts, self._words
        ngrams["chance"], ngrams["backoff"] = self._chances, self._backoffs
        unigrams = ngrams["chance"][1 : 1 + len(self.vocabulary)]
        unigrams[START] = NEVER
        if np.isnan(unigrams[END]):
            raise ValueError("the model has no </s>")
        if np.isnan(unigrams[UNKNOWN]):
            unigrams[UNKNOWN] = unigrams[END:].min()
        return ngrams

    def _add(self, fields: list[str]) -> None:
        if not self._order + 1 <= len(fields) <= self._order + 2:
            raise ValueError(f"expected a log probability, {self._order} word(s) and perhaps a back-off weight")
        given = fields[0], fields[self._order + 1] if len(fields) > self._order + 1 else "0"
        chance, backoff = (max(float(text) * _LN_10, NEVER) for text in given)
        if not (chance <= 0 and backoff < -NEVER):
            raise ValueError("expected log probabilities")
        words = [unescape("<unk>" if word == "<UNK>" else word) for word in fields[1 : self._order + 1]]
        *history, word = self.vocabulary.add(words) if self._order == 1 else map(self.vocabulary.ids.get, words)
        context = EMPTY
        for earlier in history:
            context = self._numbers.get(-1 if earlier is None else context << 32 | earlier, -1)
        if context < 0 or word is None:
            raise ValueError("this n-gram's words, or the n-gram that it continues, are not listed before it")
        if context << 32 | word in self._numbers:
            raise ValueError("this n-gram is listed twice")
        self._missing[self._order] = self._missing.get(self._order, 0) - 1
        if context == EMPTY and word < len(RESERVED):
            self._numbers[word], self._chances[1 + word], self._backoffs[1 + word] = 1 + word, chance, backoff
            return
        self._numbers[context << 32 | word] = len(self._words)
        self._contexts.append(context)
        self._words.append(word)
        self._chances.append(chance)
        self._backoffs.append(backoff)
