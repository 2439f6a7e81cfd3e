"""Phrase and reordering tables in Moses' text format."""

import math
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sobita.core.errors import InputError
from sobita.formats.exchange.lines import read_lines
from sobita.phrase.hashing import number
from sobita.phrase.options import USUAL_REORDERING
from sobita.phrase.table import (
    MAX_LENGTH,
    REORDERING_STEP,
    ROW,
    SCORES,
    SMALLEST_SCORE,
    Table,
    reordering_steps,
    row_keys,
)
from sobita.phrase.tokens import GLUE
from sobita.phrase.vocabulary import RESERVED, Vocabulary

_ENTITIES = {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;", "[": "&#91;"}
_ENTITIES["]"] = "&#93;"
_ESCAPES = str.maketrans(_ENTITIES)
_CHARACTERS = {entity: character for character, entity in _ENTITIES.items()}
_ENTITY = re.compile("|".join(_CHARACTERS))
_HYPHEN, _MOSES_HYPHEN = f"{GLUE}-{GLUE}", "@-@"
_OLD_PHRASE_PENALTY = 2.718
_BLOCK = 1 << 14


def escape(word: str) -> str:
    """A word as Moses' tokeniser writes it."""
    return word if word in RESERVED else _MOSES_HYPHEN if word == _HYPHEN else word.translate(_ESCAPES)


def unescape(word: str) -> str:
    if word == _MOSES_HYPHEN:
        return _HYPHEN
    return _ENTITY.sub(lambda entity: _CHARACTERS[entity[0]], word) if "&" in word else word


class _Entry(NamedTuple):
    source: list[str]
    target: list[str]
    scores: list[float]
    links: int


class Reader:
    """Reads any number of tables into rows that point into the same two arrays of words."""

    def __init__(self, source: Vocabulary, target: Vocabulary) -> None:
        self._vocabularies, self._words = (source, target), (array("i"), array("i"))
        self.too_long = 0

    @property
    def words(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array(self._words[0]), np.array(self._words[1])

    def phrases(self, path: Path, reordering: Path | None = None) -> np.ndarray:
        """The rows of a table with the four standard scores, and with those of an msd-bidirectional-fe table."""
        rows = self._rows(path, "scores", len(SCORES))
        keys = row_keys(rows, *self.words)
        firsts = number(keys)[1]
        rows, keys = rows[firsts], keys[firsts]
        rows["reordering"] = reordering_steps(np.exp(USUAL_REORDERING))
        if reordering:
            sizes, too_long = [len(words) for words in self._words], self.too_long
            listed = self._rows(reordering, "reordering", len(USUAL_REORDERING))
            places = number(np.concatenate([keys, row_keys(listed, *self.words)]))[0][len(keys) :]
            rows["reordering"][places[places < len(keys)]] = listed["reordering"][places < len(keys)]
            del self._words[0][sizes[0] :], self._words[1][sizes[1] :]
            self.too_long = too_long
        return rows

    def _rows(self, path: Path, column: str, scores: int) -> np.ndarray:
        blocks, entries = [], self._entries(path, scores)
        while block := list(islice(entries, _BLOCK)):
            rows = np.zeros(len(block), ROW)
            sources, targets, chances, rows["links"] = zip(*block, strict=True)
            sides = zip(("source", "target"), (sources, targets), self._vocabularies, self._words, strict=True)
            for side, phrases, vocabulary, words in sides:
                lengths = np.array(list(map(len, phrases)))
                rows[side], rows[f"{side}_length"] = len(words) + np.cumsum(lengths) - lengths, lengths
                words.extend(vocabulary.add(unescape(word) for phrase in phrases for word in phrase))
            given = np.maximum(chances, SMALLEST_SCORE)
            rows[column] = given if column == "scores" else reordering_steps(given)
            blocks.append(rows)
        if not blocks:
            raise InputError(f"{path} has no phrase pairs of up to {MAX_LENGTH} words")
        return np.concatenate(blocks, dtype=ROW)

    def _entries(self, path: Path, scores: int) -> Iterator[_Entry]:
        for line_number, line in enumerate(read_lines(path), 1):
            try:
                entry = _parse(line, scores) if line.strip() else None
            except ValueError as error:
                raise InputError(f"{path}, line {line_number}: {error}") from error
            if entry and max(len(entry.source), len(entry.target)) > MAX_LENGTH:
                self.too_long += 1
            elif entry:
                yield entry


def _parse(line: str, count: int) -> _Entry:
    fields = [field.split() for field in line.split("|||")]
    if len(fields) < 3 or not fields[0] or not fields[1]:
        raise ValueError("expected source ||| target ||| scores")
    source, target, scores = fields[0], fields[1], list(map(float, fields[2]))
    if source[-1] == "[X]":
        raise ValueError("a hierarchical rule; only phrase pairs can be read")
    if len(scores) == count + 1 and math.isclose(scores[-1], _OLD_PHRASE_PENALTY, abs_tol=1e-3):
        scores.pop()
    if len(scores) != count:
        raise ValueError(f"expected {count} scores, found {len(scores)}")
    if not all(0 <= score < 1e30 for score in scores):
        raise ValueError("scores must be probabilities, not logarithms")
    links = 0
    for link in fields[3] if len(fields) > 3 else ():
        i, _, j = link.partition("-")
        if not (i.isdecimal() and j.isdecimal() and int(i) < len(source) and int(j) < len(target)):
            raise ValueError(f"{link} is not a link within the phrase pair")
        links |= 1 << 8 * int(j) + int(i)
    return _Entry(source, target, scores, links)


def format_table(table: Table, source: Vocabulary, target: Vocabulary, *, reordering: bool = False) -> Iterator[str]:
    """The lines of the phrase table or the reordering table, in the byte order that Moses' tools expect."""
    sources, targets = (list(map(escape, vocabulary.words)) for vocabulary in (source, target))
    heads = table.rows[table.starts[:-1]]
    phrases = _phrases(heads, "source", table.source_words, sources)
    order = np.array(sorted(range(len(phrases)), key=phrases.__getitem__))
    for first in range(0, len(order), _BLOCK):
        groups = order[first : first + _BLOCK]
        sizes = table.starts[groups + 1] - table.starts[groups]
        rows = table.rows[np.repeat(table.starts[groups] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())]
        scores = np.exp(rows["reordering"] * REORDERING_STEP) if reordering else rows["scores"]
        numbers = " ".join(["%.6g"] * scores.shape[1])
        columns = np.repeat(groups, sizes).tolist(), scores.tolist(), rows["links"].tolist()
        yield from sorted(
            f"{phrases[group]}{phrase}{numbers % tuple(values)}{'' if reordering else _links(links)}\n"
            for phrase, group, values, links in zip(
                _phrases(rows, "target", table.target_words, targets), *columns, strict=True
            )
        )


def _phrases(rows: np.ndarray, side: str, words: np.ndarray, spellings: Sequence[str]) -> list[str]:
    spans = zip(rows[side].tolist(), rows[f"{side}_length"].tolist(), strict=True)
    return [" ".join(map(spellings.__getitem__, words[start : start + n].tolist())) + " ||| " for start, n in spans]


def _links(bits: int) -> str:
    text = " |||"
    while bits:
        j, i = divmod((bits & -bits).bit_length() - 1, 8)
        text, bits = f"{text} {i}-{j}", bits & bits - 1
    return text
