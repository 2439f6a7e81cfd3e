"""A text without ICU choices: its sentences for the engine, and the way back."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from sobita.core.engine import Rendering
from sobita.core.slots import SLOT, slot, slot_number
from sobita.text.accelerators import put_accelerator, take_accelerator
from sobita.text.bare import Branch, Code, Tag, strip
from sobita.text.capitals import lower_capitals, upper
from sobita.text.links import Correspondence
from sobita.text.mending import AND, claim_signs, mend_slots, remove_inventions
from sobita.text.placement import place_tags
from sobita.text.sentences import UNSPACED, find_sentences
from sobita.text.spans import scan

_UNSPACED = re.compile(f"[{UNSPACED}]")
_APART_BEFORE = re.compile(r"(?:^|\s)[(\"„“«]?$")
_APART_AFTER = re.compile(r"[)\"“”»]?[.,;:!?]?(?:\s|$)")
_CONTEXT = 12


class Sentence:
    """One sentence as the engine reads it, with the codes and tags that were taken out of it."""

    def __init__(self, bare: str, codes: list[tuple[int, Code]], tags: list[Tag], language: str) -> None:
        self.tags = tags
        self.raws: list[str] = []  # by slot number
        self.signs: list[tuple[int, str, str]] = []
        self.spaces: list[tuple[int, str]] = []
        self.text, self.capitals = lower_capitals(bare, language)
        if not codes:
            return
        characters = list(self.text)
        for position, code in sorted(codes, key=lambda item: not item[1].is_slot):
            if code.plain == " ":
                self.spaces.append((position, code.raw))
            elif not code.optional:
                character = slot(len(self.raws), numeric=code.numeric, ordered=code.ordered)
                self.raws.append(code.raw)
                if code.is_slot:
                    characters[position] = character
                else:
                    self.signs.append((position, code.plain, character))
        self.text = "".join(characters)

    def restore(self, rendering: Rendering, spellings: dict[str, str], language: str) -> str:
        rendering = remove_inventions(self.text, rendering)
        if not SLOT.sub("", rendering.text).strip():  # better untranslated than lost
            rendering = Rendering(self.text)
        rendering = mend_slots(self.text, rendering)
        if not (self.raws or self.tags or self.spaces or self.capitals or spellings):
            return rendering.text.strip()
        source = self.text
        if self.signs:
            rendering = claim_signs(source, rendering, self.signs, language)
            for position, plain, character in self.signs:
                source = source[:position] + character.ljust(len(plain)) + source[position + len(plain) :]
        # One cell for each character of the rendering, so that offsets hold while the cells change.
        cells = [*rendering.text, ""]
        if self.tags or self.spaces or self.capitals:
            correspondence = Correspondence(source, rendering)
            self._capitalise(cells, correspondence, language)
        _spell(cells, rendering.text, spellings, language)
        self._fill_slots(cells, rendering.text)
        if self.spaces:
            self._put_spaces(cells, correspondence)
        if self.tags:
            for offset, tag in reversed(place_tags(self.tags, correspondence)):
                cells[offset] = tag + cells[offset]
        return "".join(cells)

    def _capitalise(self, cells: list[str], correspondence: Correspondence, language: str) -> None:
        tokens = correspondence.tokens
        for start, end in self.capitals:
            chosen = range(len(tokens))
            if end - start < len(self.text):
                chosen = correspondence.best_span(start, end, chosen)
            for index in range(tokens[chosen[0]][0], tokens[chosen[-1]][1]) if chosen else ():
                cells[index] = upper(cells[index], language)

    def _fill_slots(self, cells: list[str], text: str) -> None:
        found = [(match.start(), match[0]) for match in SLOT.finditer(text)]
        for index, character in found:
            cells[index] = self.raws[slot_number(character)]
        for index, character in found:
            before, after = "".join(cells[max(0, index - _CONTEXT) : index]), "".join(cells[index + 1 :][:_CONTEXT])
            if character in self.text and not (_APART_BEFORE.search(before[-2:]) and _APART_AFTER.match(after)):
                cells[index] = _kept_apart(before, cells[index], after)

    def _put_spaces(self, cells: list[str], correspondence: Correspondence) -> None:
        text = correspondence.text
        free = [index for index, character in enumerate(text) if character in " \u00a0"]
        for position, raw in self.spaces:
            # A wrapped line keeps its length; any other space keeps its word.
            wraps = "\n" in raw or "\r" in raw
            expected = position * len(text) // len(self.text) if wraps else correspondence.place(position)
            if free:
                free.remove(index := min(free, key=lambda index: abs(index - expected)))
                cells[index] = raw
            else:
                cells[correspondence.place(position) - 1] += raw


def _spell(cells: list[str], text: str, spellings: dict[str, str], language: str) -> None:
    for index, character in enumerate(text if spellings else ""):
        if character == "&" and "&" in spellings and language in AND and text[index - 1 : index + 2] == " & ":
            cells[index] = AND[language]
        elif character in spellings:
            cells[index] = spellings.get(cells[index], cells[index])


def _kept_apart(before: str, raw: str, after: str) -> str:
    """Add spaces where a code would run into its neighbours, as `%1` does before a digit or a URL before a word."""
    own = [span.raw for span in scan(raw)]
    for left, right in (("", ""), ("", " "), (" ", ""), (" ", " ")):
        start = len(before + left)
        spans = scan(before + left + raw + right + after)
        if [span.raw for span in spans if span.end > start and span.start < start + len(raw)] == own:
            return left + raw + right
    return raw


class Passage:
    """`source` and `target` are languages without script or region."""

    def __init__(self, text: str, source: str, target: str, branch: Branch | None = None) -> None:
        self._text, self._target = text, target
        text, self._accelerator = take_accelerator(text, source)
        self._bare = bare = strip(text, branch)
        if self._accelerator and self._accelerator.mark == "&" and "&" not in text.replace("&&", ""):
            bare.spellings["&"] = "&&"
        self._positions = list(bare.codes)
        self.sentences: list[Sentence] = []
        self._gaps: list[str] = []  # what stands before each sentence, and after the last
        spans = find_sentences(bare.text, source)
        position = next_tag = 0
        for index, (start, end) in enumerate(spans):
            first_tag = last_tag = bisect_left(bare.tags, (start,), next_tag)
            touches_next = index + 1 < len(spans) and spans[index + 1][0] == end
            while last_tag < len(bare.tags) and _belongs(bare.tags[last_tag], end, touches_next):
                last_tag += 1
            self._gaps.append(self._original(position, start, bare.tags[next_tag:first_tag]))
            tags = [tag._replace(position=tag.position - start) for tag in bare.tags[first_tag:last_tag]]
            self.sentences.append(Sentence(bare.text[start:end], self._codes(start, end), tags, source))
            position, next_tag = end, last_tag
        self._gaps.append(self._original(position, len(bare.text), bare.tags[next_tag:]))

    def _codes(self, start: int, end: int) -> list[tuple[int, Code]]:
        if not self._positions:
            return []
        positions = self._positions[bisect_left(self._positions, start) : bisect_left(self._positions, end)]
        return [(position - start, self._bare.codes[position]) for position in positions]

    def _original(self, start: int, end: int, tags: list[Tag]) -> str:
        if not tags and not self._positions:
            return self._bare.text[start:end]
        cells = [*self._bare.text[start:end], ""]
        for position, code in self._codes(start, end):
            cells[position : position + len(code.plain)] = [code.raw] + [""] * (len(code.plain) - 1)
        for tag in reversed(tags):
            cells[tag.position - start] = tag.raw + cells[tag.position - start]
        return "".join(cells)

    def restore(self, renderings: Mapping[str, Rendering]) -> str:
        """The translated text, given a rendering for the text of each sentence."""
        if not self.sentences:
            return self._text
        pieces = [self._gaps[0]]
        for index, sentence in enumerate(self.sentences):
            rendering = renderings[sentence.text]
            # Chinese and Japanese have no space between sentences, and most other languages need one.
            if index and not pieces[-1] and _UNSPACED.search(sentence.text) and not _UNSPACED.search(rendering.text):
                pieces.append(" ")
            pieces += sentence.restore(rendering, self._bare.spellings, self._target), self._gaps[index + 1]
        text = "".join(pieces)
        return put_accelerator(text, self._accelerator) if self._accelerator else text


def _belongs(tag: Tag, end: int, touches_next: bool) -> bool:
    return tag.position < end or (tag.position == end and not (touches_next and tag.kind == "open"))
