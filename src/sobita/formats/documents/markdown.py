"""Markdown: CommonMark with GitHub's tables and strikethrough, front matter and the usual site generators' marks."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from sobita.core.errors import LimitError
from sobita.formats.documents import html
from sobita.formats.documents.contract import Document, Spot, Unit
from sobita.formats.documents.inline import Code, Coded, Piece, coded, marked, refolded
from sobita.formats.documents.splice import NEWLINE, Cut, lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAX_NESTING = 100
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\r?\n(?=[\w#\[\"']).*?^(?:\1|\.\.\.)[ \t]*(?=\r?$)", re.DOTALL | re.MULTILINE
)
_OWN_LINE = re.compile(r"\s*(?::{3}|!!! |\?\?\?\+? |=== \"|\[![A-Za-z]+\]|\[TOC\]$|\{[%{:][^{}]*[%}]?\}\s*$)")
_LABEL = re.compile(r"\s*(?:\[[ xX]\] +|\[\^[^\]\s]+\]: *|: +)?")
_NOT_TEXT = re.compile(
    rf"{html.TEMPLATE.pattern}|\{{[:.][^{{}}]*\}}|\[\^[^\[\]\s]+\]|\[\[[^\[\]]+\]\]|(?<![\w:]):[a-z][a-z0-9_+-]*:(?![\w:])"
    r"|\$\$[^$]+\$\$|(?<![\w$])\$(?![\s\d])[^$\n]+(?<!\s)\$(?!\w)",
    re.DOTALL,
)
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_LINE_END = re.compile(r"\n *")
_SPECIAL = "\\`*_[]<~"
_BLOCK_START = re.compile(r"(\d{1,9}(?=[.)](?: |$))|(?=>|#{1,6}(?: |$)|[-+*](?: |$)))")

_Span = tuple[int, int, Code]


class Markdown(Document):
    suffixes = (".md", ".markdown")

    def read(self) -> Iterator[Spot]:
        front_matter = _FRONT_MATTER.match(self.text)
        skipped = len(NEWLINE.findall(front_matter[0])) + 1 if front_matter else 0
        rows = list(lines(self.text))[skipped:]
        self._references: dict[str, Any] = {}
        tokens = _parser().parse("\n".join(row for _, row in rows), self._references)
        position, cell = 0, False
        for token in tokens:
            cell = cell or token.type in ("th_open", "td_open")
            if token.level >= _MAX_NESTING - 1 and token.map:
                place = self.place(rows[token.map[0]][0])
                raise LimitError(f"{place}: lists and quotations nest more than {_MAX_NESTING} deep, the limit")
            if token.type not in ("inline", "html_block") or not token.map or not token.content.strip():
                cell = cell and token.type != "inline"
                continue
            block = rows[token.map[0] : token.map[1]]
            if token.type == "html_block":
                if not block[0][1].lstrip().startswith(">"):
                    yield from html.spots(self, block[0][0], block[-1][0] + len(block[-1][1]))
                continue
            spans = []
            for (start, row), content in zip(block, token.content.split("\n"), strict=False):
                content = content.strip().replace("|", "\\|") if cell else content.strip()
                found = row.find(content, max(position - start, 0)) if cell else row.rfind(content)
                if found >= 0:
                    position = start + found + len(content)
                    spans.append((start + found, position))
            yield from self._paragraph(spans, cell)
            cell = False

    def _paragraph(self, spans: list[tuple[int, int]], cell: bool) -> Iterator[Spot]:
        """Directives such as `:::tip` and `[!NOTE]` have lines of their own, which are left alone."""
        run: list[tuple[int, int]] = []
        for start, end in spans:
            label = _LABEL.match(self.text, start, end)
            assert label
            directive = _OWN_LINE.match(self.text, start, end)
            if directive or label[0].strip():
                yield from self._segment(run, cell)
                run = []
            if not directive:
                run.append((label.end(), end))
        yield from self._segment(run, cell)

    def _segment(self, spans: list[tuple[int, int]], cell: bool) -> Iterator[Spot]:
        if not spans:
            return
        # With the line ends and the marks of enclosing quotations blanked, offsets stay those of the file.
        start, end = spans[0][0], spans[-1][1]
        gaps = {spans[index][1] - start: spans[index + 1][0] - start for index in range(len(spans) - 1)}
        raw = self.text[start:end]
        characters = list(raw)
        for gap, gap_end in gaps.items():
            characters[gap:gap_end] = "\n".ljust(gap_end - gap)
        content = "".join(characters)
        codes = sorted(_codes(content, raw, self._references), key=lambda span: span[:2])
        pieces: list[Piece] = []
        breaks: list[str] = []

        def add_text(first: int, last: int) -> None:
            def line_end(match: re.Match[str]) -> Piece:
                whole = raw[first + match.start() : first + match.end()]
                if whole.startswith("  "):
                    return Code("break", whole)
                breaks.append(whole)
                return " "

            for piece in marked(content[first:last], _LINE_END, line_end):
                if isinstance(piece, str):
                    pieces.extend(marked(piece, _NOT_TEXT, lambda match: Code("alone", match[0])))
                else:
                    pieces.append(piece)

        position = 0
        for first, last, code in codes:
            if first >= position:
                add_text(position, first)
                pieces.append(code)
                position = last
        add_text(position, len(content))
        source = coded(pieces)
        if source.has_words():
            yield Spot(Unit(source.text), start, end, partial(_render, source, breaks, cell))


def _render(source: Coded, breaks: list[str], cell: bool, text: str, cut: Cut) -> str:
    """The source's text is still in Markdown, so only signs that it does not have itself need escaping."""
    # Emphasis does not work with a space on its inner side.
    text = re.sub(r"((?:<g\d+>)++)( +)", r"\2\1", text)
    text = re.sub(r"(?<! )( ++)((?:</g\d+>)+)", r"\2\1", text)
    literal = "".join(piece for piece in source.pieces(source.text) if isinstance(piece, str))
    table = str.maketrans({sign: "\\" + sign for sign in _SPECIAL + "|" * cell if sign not in literal})
    rendered = refolded(source, breaks, lambda part: part.translate(table), text, cut)
    start = None if cell or _BLOCK_START.match(source.text) else _BLOCK_START.match(rendered)
    return f"{start[0]}\\{rendered[start.end() :]}" if start else rendered


def _codes(content: str, raw: str, references: dict[str, Any]) -> Iterator[_Span]:
    """The inline markup in `content`, which has the same offsets as `raw`."""
    tokens: list[Token] = []
    _parser().inline.parse(content, _parser(), references, tokens)
    yield from _token_codes(tokens, raw, 0)


def _token_codes(tokens: list[Token], raw: str, shift: int) -> Iterator[_Span]:
    verbatim: tuple[str, int] | None = None
    for token in tokens:
        if "span" not in token.meta:
            continue
        start, end = (offset + shift for offset in token.meta["span"])
        if token.type in ("link_open", "image") and token.markup != "autolink":
            first, last = start + 1 + (token.type == "image"), token.meta["label_end"] + shift
            label, tail = raw[first:last], raw[last:end]
            if label.startswith("^") or not label:
                yield start, end, Code("alone", raw[start:end])
                continue
            # `[text]` and `[text][]` name their definition by their text, which is about to change.
            yield start, first, Code("open", raw[start:first], start)
            yield last, end, Code("close", f"][{label}]" if tail in ("]", "][]") else tail, start)
            yield from _token_codes(token.children or [], raw, first)
        elif token.type.startswith(("em_", "strong_", "s_")):
            wider = token.tag == "strong"
            start, end = (start - wider, end) if token.nesting > 0 else (start, end + wider)
            yield start, end, Code("open" if token.nesting > 0 else "close", raw[start:end], token.tag)
        elif token.type == "html_inline" and (tag := _HTML_TAG.match(token.content)):
            name, closing = tag[2].lower(), bool(tag[1])
            if verbatim and closing and name == verbatim[0]:
                yield verbatim[1], end, Code("alone", raw[verbatim[1] : end])
                verbatim = None
            elif not verbatim and not closing and (name in html.VERBATIM or 'translate="no"' in token.content):
                verbatim = name, start
            elif name == "br":
                yield start, end, Code("break", raw[start:end])
            else:
                yield start, end, Code("close" if closing else "open", raw[start:end], name)
        elif token.type != "text":
            yield start, end, Code("break" if token.type == "hardbreak" else "alone", raw[start:end])


@cache
def _parser() -> MarkdownIt:
    """markdown-it knows the lines of a block, but not the offsets of inline markup. Its rules are made to note them."""
    from markdown_it import MarkdownIt, rules_inline

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable(["table", "strikethrough"])
    parser.disable(["inline", "text_join", "newline", "fragments_join"])
    rules = {
        "backticks": rules_inline.backtick,
        "emphasis": rules_inline.emphasis.tokenize,
        "strikethrough": rules_inline.strikethrough.tokenize,
        **{
            name: getattr(rules_inline, name)
            for name in ("escape", "link", "image", "autolink", "html_inline", "entity")
        },
    }
    for name, rule in rules.items():
        parser.inline.ruler.at(name, partial(_noting, name, rule))
    return parser


def _noting(name: str, rule: Callable[[Any, bool], bool], state: Any, silent: bool) -> bool:
    start, first = state.pos, len(state.tokens) + bool(state.pending)
    if not rule(state, silent):
        return False
    made = [] if silent else state.tokens[first:]
    if name in ("emphasis", "strikethrough"):  # a token for each sign, or pair of signs
        for token in made:
            token.meta["span"] = start, start + len(token.content)
            start += len(token.content)
    elif made:
        made[0].meta["span"] = start, state.pos
        if name in ("link", "image"):
            made[0].meta["label_end"] = state.md.helpers.parseLinkLabel(state, start + (name == "image"))
    return True
