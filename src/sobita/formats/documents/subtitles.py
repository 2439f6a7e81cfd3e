"""SubRip and WebVTT. Each cue is translated by itself, so that its words stay with their timing."""

import html
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

from sobita.core.errors import InputError
from sobita.formats.documents.contract import Document, Spot, Unit
from sobita.formats.documents.inline import Code, Piece, coded, marked, refolded
from sobita.formats.documents.splice import lines, trimmed

_TIME = r"(?:\d+:)?\d{1,2}:\d{1,2}(?:[,.:]\d{1,3})?"
_TIMING = re.compile(rf"\s*{_TIME}\s*-->\s*{_TIME}")
_TAG = re.compile(r"<(/?)([A-Za-z]++)[^<>]*+>|<\d[\d:.]*>|\{\\[^{}]*\}")
_SPEAKER = re.compile(r"(?:\{\\[^{}]*\}|<v[ .][^<>]*>|[-–—](?![\d-]) ?|>> ?|&gt;&gt; ?)*+")
_TURN = re.compile(r"(?:<[a-z]>)*+(?:[-–—]|>>|&gt;&gt;|<v[ .])")

_Line = tuple[int, str]


class Srt(Document):
    suffixes = (".srt",)

    def read(self) -> Iterator[Spot]:
        for cue in self._cues():
            turns: list[list[tuple[int, int]]] = []
            for start, line in cue:
                if not turns or _TURN.match(line.lstrip()):
                    turns.append([])
                turns[-1].append(trimmed(self.text, start, start + len(line)))
            for spans in turns:
                speaker = _SPEAKER.match(self.text, *spans[0])
                assert speaker
                spans[0] = speaker.end(), spans[0][1]
                text = " ".join(self.text[start:end] for start, end in spans)
                source = coded(self._decoded(piece) for piece in marked(text, _TAG, _code))
                if source.has_words():
                    breaks = [self.text[before[1] : after[0]] for before, after in pairwise(spans)]
                    render = partial(refolded, source, breaks, self._escape)
                    yield Spot(Unit(source.text), spans[0][0], spans[-1][1], render)

    def _cues(self) -> Iterator[list[_Line]]:
        """The lines of text of each cue. Timings decide where one ends, since real files lose and gain blank lines."""
        cue: list[_Line] | None = None
        for block in self._blocks():
            for index, (start, line) in enumerate(block):
                following = block[index + 1][1] if index + 1 < len(block) else ""
                if _TIMING.match(line):
                    yield cue or []
                    cue = []
                elif line.strip().isdigit() and _TIMING.match(following):
                    continue
                elif cue is None or re.match(r"\s*\d+:\d+[\d:,.]*\s*-+>", line):
                    raise InputError(f"{self.place(start)}: expected a timing such as 00:00:01,000 --> 00:00:02,500")
                else:
                    cue.append((start, line))
            if cue:
                yield cue
                cue = []

    def _blocks(self) -> Iterator[list[_Line]]:
        groups = groupby(lines(self.text), key=lambda line: bool(line[1].strip()))
        return (list(group) for filled, group in groups if filled)

    def _decoded(self, piece: Piece) -> Piece:
        return piece

    def _escape(self, text: str) -> str:
        return text.replace("-->", "→")


class WebVtt(Srt):
    suffixes = (".vtt",)

    def _cues(self) -> Iterator[list[_Line]]:
        if not self.text.startswith("WEBVTT"):
            raise InputError(f"{self.place(0)}: a WebVTT file starts with WEBVTT")
        # Only an empty line ends a block. The header, notes, styles and regions are blocks without a timing.
        cue: list[_Line] | None = None
        for start, line in [*lines(self.text), (0, "")]:
            if not line or "-->" in line:
                if line and not _TIMING.match(line):
                    raise InputError(f"{self.place(start)}: expected a timing such as 00:01.000 --> 00:02.500")
                yield cue or []
                cue = [] if line else None
            elif cue is not None and line.strip():
                cue.append((start, line))

    def _decoded(self, piece: Piece) -> Piece:
        return html.unescape(piece) if isinstance(piece, str) else piece

    def _escape(self, text: str) -> str:
        return html.escape(text, quote=False)


def _code(tag: re.Match[str]) -> Code:
    if not tag[2]:
        return Code("alone", tag[0])
    return Code("close" if tag[1] else "open", tag[0], tag[2].lower())
