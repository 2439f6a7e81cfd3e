"""Text to tokens and back, losing nothing that the model has no piece for.

A token is a piece's id, with an optional character in its upper bits that is written in the piece's place. That is
how "Ä", "…" or a no-break space pass from a memory through a model that lacks them. Spans that must be copied are
slots: the model sees a stand-in that it copies well, and search writes the span itself.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Link, Rendering
from sobita.core.slots import SLOT, is_numeric, is_ordered
from sobita.neural.pieces import CONTROL, Pieces, Span
from sobita.neural.prompts import Prompt
from sobita.text.sentences import UNSPACED

ID_BITS = 24
ID_MASK = (1 << ID_BITS) - 1
STARTS_WORD, HAS_LETTER, HAS_DIGIT, CAPITAL, IS_SLOT, IS_END = (1 << bit for bit in range(6))
_SLOT_HASH = 1
_HOLE = "\U0010fffd"
_NAMES = list("XYZQWKVJ")
_NUMBERS = [str(number) for number in (17, 23, 38, 46, 29, 34, 43, 27, 52, 37, 41, 26, 33, 47, 54, 39, 44, 53, 7, 8, 9)]
_SYMBOLS = list("#*+=@&")
STAND_INS = (*_NAMES, *_NUMBERS, *_SYMBOLS)
_PLAIN_PUNCTUATION = dict(zip("“”„«»‘’‚‹›–—‑", "\"\"\"\"\"'''''---", strict=True))
_WORD_CHARACTER = re.compile(rf"(?![{UNSPACED}])[\w\u0300-\u036f]")
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# Letters that a model may write as its unknown piece, each with a spelling that the pieces are more likely to have.
_LOST_LETTERS = {
    "de": {"Ä": "ä", "Ö": "ö", "Ü": "ü"},
    "fr": {"À": "à", "Ê": "ê", "Ç": "ç", "É": "é", "œ": "oe", "ï": "i", "ë": "e"},
    "ro": {"Ș": "ș", "Ț": "ț", "Î": "î"},
}


class Slot(NamedTuple):
    text: str
    ordered: bool
    span: Span
    stand_in: str


class Source(NamedTuple):
    """A sentence as the encoder gets it. The prompt and the end token have empty spans and a `folded` of 0."""

    text: str
    ids: list[int]
    spans: list[Span]
    folded: np.ndarray
    slots: list[Slot]
    first: int
    """The position of the sentence's first token."""
    carried: dict[int, int]
    """By position, characters such as "™" that the tokenizer spelled another way."""


def _fold(piece: str) -> int:
    return zlib.crc32(piece.lstrip("▁").lower().encode()) >> 1 | 2


class Vocabulary:
    """The two ids past the model's own, `slot` and `slot + 1`, stand for a slot without and with a space before."""

    def __init__(self, source: Pieces, target: Pieces, words: int, end: int, *, plain_punctuation: bool) -> None:
        self._source, self._target, self.end, self.slot = source, target, end, words
        self._source_unknown, self.unknown = source.ids["<unk>"], target.ids["<unk>"]
        self._source_end = source.ids["</s>"]
        self.texts = [""] * words + ["", " "]
        for piece, id in target.ids.items():
            if id < words and id != self.unknown and not CONTROL.fullmatch(piece):
                byte = _BYTE.fullmatch(piece)
                self.texts[id] = (
                    bytes.fromhex(byte[1]).decode(errors="surrogateescape") if byte else piece.replace("▁", " ")
                )
        self.silent = np.array([id for id in range(words) if not self.texts[id] and id not in (end, self.unknown)], int)
        """Ids that are never output."""
        self._plain = str.maketrans(
            {mark: plain for mark, plain in _PLAIN_PUNCTUATION.items() if plain_punctuation or mark not in source.ids}
        )
        self._pools = [
            [text for text in pool if text in source.ids and text in target.ids]
            for pool in (_NAMES, _NUMBERS, _SYMBOLS)
        ]
        self._lookalikes: dict[str, np.ndarray] = {}

    @cached_property
    def traits(self) -> np.ndarray:
        """[ids, 3]: a hash that ignores case and spacing, the flags above, and the length."""
        rows = [
            (
                _fold(bare := text.strip()),
                (text != bare) * STARTS_WORD
                | bare[:1].isalpha() * HAS_LETTER
                | (not bare.isalpha() and any(map(str.isdigit, bare))) * HAS_DIGIT
                | bare[:1].isupper() * CAPITAL,
                len(bare),
            )
            for text in self.texts
        ]
        rows[self.slot :] = [(_SLOT_HASH, IS_SLOT, 0), (_SLOT_HASH, IS_SLOT | STARTS_WORD, 0)]
        rows[self.end] = (_fold("</s>"), IS_END, 0)
        return np.array(rows, np.int32)

    def encode_source(self, text: str, prompt: Prompt) -> Source:
        ids, first = self._source.ids, len(prompt.prefix)
        plain = text if text.isascii() else text.translate(self._plain)
        pieces, spans = self._source.split(plain)
        holes = self._holes(text, pieces, spans) if not all(map(ids.__contains__, pieces)) or SLOT.search(text) else []
        slots = self._slots(text, holes)
        tokens, places, folded, carried = list(prompt.prefix), [(0, 0)] * first, [0] * first, {}
        stand_ins = {slot.span: slot.stand_in for slot in slots}
        for piece, span in _split_around(self._source, plain, holes) if holes else zip(pieces, spans, strict=True):
            if piece == _HOLE:
                piece = stand_ins[span]
                if len(tokens) > first and tokens[-1] == ids.get("▁") and f"▁{piece}" in ids:
                    piece = f"▁{piece}"
                    del tokens[-1], places[-1], folded[-1]
                folded.append(_SLOT_HASH)
            else:
                folded.append(_fold(piece))
                if not text.isascii() and (character := _respelled(piece, plain[span[0] : span[1]])).strip():
                    carried[len(tokens)] = ord(character)
            tokens.append(ids.get(piece, self._source_unknown))
            places.append(span)
        folded_array = np.array([*folded, 0], np.int32)
        return Source(text, [*tokens, self._source_end], [*places, (0, 0)], folded_array, slots, first, carried)

    def encode_target(self, text: str, slots: Sequence[Slot] = ()) -> list[int]:
        """Tokens that `render` turns back into `text`. A slot's token holds its place in `slots`, counted from 1."""
        ids = self._target.ids
        tokens: list[int] = []
        unused = list(enumerate(slots, 1))
        marks = "|".join([SLOT.pattern, *(re.escape(slot.text) for slot in slots if not SLOT.match(slot.text))])
        for piece, (start, end) in _split_around(self._target, text, [m.span() for m in re.finditer(marks, text)]):
            surface = text[start:end]
            if piece == _HOLE:
                number = next((entry for entry in unused if entry[1].text == surface), None)
                spaced = bool(tokens) and tokens[-1] == ids.get("▁")
                del tokens[len(tokens) - spaced :]
                tokens.append(self.slot + spaced | (number[0] if number else 0) << ID_BITS)
                unused = [entry for entry in unused if entry is not number]
            elif piece not in ids or ids[piece] == self.unknown:
                tokens += [self.unknown | ord(character) << ID_BITS for character in surface]
            else:
                character = "" if surface.isascii() else _respelled(piece, surface, wide=True)
                tokens.append(ids[piece] | ord(character or "\0") << ID_BITS)
        return tokens

    def whole_target(self, text: str, source: Source, prompt: Prompt) -> tuple[int, ...]:
        """All that search writes for a translation, from the prompt's opening to the end token."""
        return (*prompt.opening, *self.encode_target(text, source.slots), self.end)

    def stand_in_ids(self, slot: Slot) -> tuple[int, int]:
        """The target ids of a slot's stand-in without and with a space; they are equal if it has no spaced piece."""
        bare = self._target.ids.get(slot.stand_in, self.unknown)
        return bare, self._target.ids.get(f"▁{slot.stand_in}", bare)

    def fed(self, token: int, slots: Sequence[Slot]) -> int:
        """The id that the decoder reads after a token."""
        if token & ID_MASK < self.slot:
            return token & ID_MASK
        number = token >> ID_BITS
        return self.stand_in_ids(slots[number - 1])[(token & ID_MASK) - self.slot] if number else self.unknown

    def lookalikes(self, stand_in: str) -> np.ndarray:
        """The ids that would put the stand-in itself into the output, such as those of "17" and "(17"."""
        if stand_in not in self._lookalikes:
            alone = re.compile(rf"\W*{re.escape(stand_in)}\W*")
            found = [id for id, text in enumerate(self.texts) if stand_in in text and alone.fullmatch(text)]
            self._lookalikes[stand_in] = np.array(found, int)
        return self._lookalikes[stand_in]

    def surface(self, token: int, slots: Sequence[Slot]) -> str:
        text, extra = self.texts[token & ID_MASK], token >> ID_BITS
        if not extra:
            return text
        if token & ID_MASK >= self.slot:
            return text + slots[extra - 1].text
        return chr(extra) + text.lstrip() if chr(extra).isspace() else " " * text.startswith(" ") + chr(extra)

    def render(
        self, tokens: Sequence[int], attention: np.ndarray, source: Source, language: str
    ) -> tuple[Rendering, list[int]]:
        """The text with a link for each piece, and where in it each token begins."""
        content = attention[: len(tokens), source.first : len(source.ids) - 1]
        if not content.size:
            return Rendering(""), [0] * len(tokens)
        places, weights = (content.argmax(axis=1) + source.first).tolist(), content.max(axis=1).tolist()
        texts = [self.surface(token, source.slots) for token in tokens]
        for position, character in source.carried.items():
            for i, token in enumerate(tokens):
                if token <= ID_MASK and self.traits[token, 0] == source.folded[position] and places[i] == position:
                    texts[i] = self.surface(token | character << ID_BITS, ())
        if self.unknown in tokens:
            self._restore_letters(tokens, texts, language)
        _join_bytes(texts)
        links, starts, length = [], [], 0
        for i, (text, place, weight) in enumerate(zip(texts, places, weights, strict=True)):
            texts[i] = text = text if length else text.lstrip()
            starts.append(length)
            length += len(text)
            if word := text.strip():
                start, end = source.spans[place]
                start += source.text[start : start + 1].isspace()
                links.append(Link(length - len(word), length, start, end, weight))
        return Rendering("".join(texts).rstrip(), tuple(links)), starts

    def lost_letters(self, language: str) -> dict[str, str]:
        return {key: value for key, value in _LOST_LETTERS.get(language, {}).items() if key not in self._target.ids}

    def _restore_letters(self, tokens: Sequence[int], texts: list[str], language: str) -> None:
        """Fill each unknown piece with the letter that makes the likeliest word."""
        for i in (i for i, token in enumerate(tokens) if token == self.unknown):
            before = re.split(r"\W", "".join(texts[:i]))[-1]
            after = re.split(r"\W", "".join(texts[i + 1 :]))[0]
            fitting = {
                letter: self._target.likelihood(before + spelling + after)
                for letter, spelling in self.lost_letters(language).items()
                if letter.islower() or not before or before.isupper()
            }
            texts[i] = max(fitting, key=fitting.__getitem__, default="")

    def _holes(self, text: str, pieces: list[str], spans: list[Span]) -> list[Span]:
        """Slots, words with a letter that the model lacks, and runs of other such characters."""
        hidden = bytearray(len(text))
        for piece, (start, end) in zip(pieces, spans, strict=True):
            if self._source.ids.get(piece, self._source_unknown) != self._source_unknown:
                continue
            for i in range(start, end):
                if not hidden[i] and not text[i].isspace() and not SLOT.match(text, i):
                    left, right = i, i + 1
                    while text[i].isalpha() and left and _WORD_CHARACTER.match(text, left - 1):
                        left -= 1
                    while text[i].isalpha() and _WORD_CHARACTER.match(text, right):
                        right += 1
                    hidden[left:right] = b"\1" * (right - left)
        return sorted([run.span() for run in re.finditer(b"\1+", hidden)] + [one.span() for one in SLOT.finditer(text)])

    def _slots(self, text: str, holes: list[Span]) -> list[Slot]:
        slots: list[Slot] = []
        for start, end in holes:
            span, given = text[start:end], bool(SLOT.match(text, start))
            kind = is_numeric(span) if given else 0 if any(map(str.isalpha, span)) else 2
            free = [s for pool in (self._pools[kind], *self._pools[1:]) for s in pool if s not in text] or ["<unk>"]
            taken = [slot.stand_in for slot in slots]
            slots.append(Slot(span, given and is_ordered(span), (start, end), min(free, key=taken.count)))
        return slots


def _split_around(pieces: Pieces, text: str, holes: list[Span]) -> Iterator[tuple[str, Span]]:
    """Pieces with their spans, and one `_HOLE` for each hole. A character that no model knows keeps them apart."""
    characters = list(text)
    for start, end in holes:
        characters[start:end] = _HOLE * (end - start)
    masked, ends = "".join(characters), dict(holes)
    for piece, (start, end) in zip(*pieces.split(masked), strict=True):
        if _HOLE not in masked[start : max(end, start + (piece != "▁"))]:
            yield piece, (start, end)
            continue
        for i in range(start, end):
            if i in ends:
                yield _HOLE, (i, ends[i])
            elif masked[i] != _HOLE:
                yield "<unk>", (i, i + 1)


def _respelled(piece: str, surface: str, *, wide: bool = False) -> str:
    """The one character of `surface` that the piece does not spell as it is, if there is one."""
    word = surface.strip()
    if len(word) == 1 and word != piece.lstrip("▁") and not _BYTE.match(piece):
        is_whole = unicodedata.normalize("NFKC", word) == piece.lstrip("▁")
        return word if is_whole and (wide or unicodedata.east_asian_width(word) not in "FH") else ""
    return surface[0] if piece.startswith("▁") and surface[:1].isspace() and surface[0] != " " else ""


def _join_bytes(texts: list[str]) -> None:
    """Give each run of byte pieces, which stand as lone surrogates, its decoded text."""
    run = ""
    for i, text in enumerate(texts):
        if "\udc80" <= text <= "\udcff":
            run += text
            texts[i] = run.encode(errors="surrogateescape").decode(errors="ignore")
            run = "" if texts[i] else run
