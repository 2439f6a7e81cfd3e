"""ICU MessageFormat's `plural`, `selectordinal` and `select`."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from sobita.core.engine import Rendering
from sobita.core.errors import LimitError
from sobita.text.bare import Branch
from sobita.text.languages import plural_category, plural_samples
from sobita.text.passage import Passage
from sobita.text.spans import CHOICE_HEAD, Span, brace_ends, replaced, scan

MAX_DEPTH = 8
MAX_BRANCHES = 2000
_MAX_SURROUNDINGS = 1000

_HEAD = re.compile(CHOICE_HEAD)
_KEY = re.compile(r"(\s*+)(=-?\d{1,9}(?:\.\d{1,9})?|[\w-]++)(\s*+)(?=\{)")
_SENTENCE_GAP = re.compile(r"(?<=[.!?])\s+(?![a-z])|\n\s*")
_ENDING = re.compile(r"\s|[,!?:]|\.$|(?<!#)\.")
_STARTS_QUOTE = re.compile(r"(?<!')'(?=[{}#]|$)")


class Choice(NamedTuple):
    """A parsed choice. `before_key`, `after_key` and `tail` keep its layout."""

    head: str
    selector: str
    branches: dict[str, str]
    before_key: tuple[str, str]  # of the first key, and of the others
    after_key: str
    tail: str

    @property
    def argument(self) -> str:
        return self.head[1:].partition(",")[0].strip()

    def write(self, branches: dict[str, str]) -> str:
        written = (
            f"{self.before_key[index > 0]}{key}{self.after_key}{{{text}}}"
            for index, (key, text) in enumerate(branches.items())
        )
        return self.head + "".join(written) + self.tail


def has_choice(text: str) -> bool:
    return "{" in text and bool(_HEAD.search(text))


def parse(raw: str) -> Choice | None:
    """The parts of a `choice` span, or None if it is malformed."""
    head = _HEAD.match(raw)
    if not head:
        return None
    ends = brace_ends(raw)
    branches, keys = {}, []
    position = head.end()
    while (key := _KEY.match(raw, position)) and key.end() in ends:
        position = ends[key.end()]
        branches[key[2]] = raw[key.end() + 1 : position - 1]
        keys.append(key)
    if not keys or raw[position:].strip() != "}":
        return None
    before_key = (keys[0][1], keys[-1][1] if len(keys) > 1 else keys[0][1] or " ")
    return Choice(head[0], head["selector"], branches, before_key, keys[0][3], raw[position:])


def general_branch(choice: Choice) -> str:
    return choice.branches.get("other", next(reversed(choice.branches.values())))


def general_case(text: str) -> str:
    """The message with each choice replaced by its `other` branch."""
    for _ in range(MAX_DEPTH):
        found = _choices(text)
        if not found:
            break
        text = replaced(text, [(span.start, span.end, general_branch(choice)) for span, choice in found])
    return text


def _choices(text: str) -> list[tuple[Span, Choice]]:
    spans = scan(text, icu=True) if has_choice(text) else []
    return [(span, choice) for span in spans if span.kind == "choice" and (choice := parse(span.raw))]


class _Job:
    """What the parts of one message share."""

    def __init__(self, source: str, target: str) -> None:
        self.source, self.target = source, target
        self.passages: list[Passage] = []

    def passage(self, text: str, branch: Branch) -> Passage:
        if len(self.passages) >= MAX_BRANCHES:
            raise LimitError(f"an ICU message would have more than {MAX_BRANCHES:,} branches")
        self.passages.append(Passage(text, self.source, self.target, branch))
        return self.passages[-1]


class Message:
    """A text with choices, as passages to translate."""

    def __init__(self, text: str, source: str, target: str) -> None:
        job = _Job(source, target)
        self._parts = _parts(text, Branch(), job, 0)
        self.sentences = [sentence for passage in job.passages for sentence in passage.sentences]

    def restore(self, renderings: Mapping[str, Rendering]) -> str:
        return "".join(part.restore(renderings) for part in self._parts)


def _parts(text: str, branch: Branch, job: _Job, depth: int) -> list[_Part]:
    """Cut the text between sentences, so that as many parts as possible have just one choice."""
    if depth > MAX_DEPTH:
        raise LimitError(f"an ICU message is nested more than {MAX_DEPTH} deep")
    spans = [span for span, _ in _choices(text)]
    cuts = [0]
    if len(spans) > 1 and "<" not in replaced(text, [(span.start, span.end, "") for span in spans]):
        for index in range(1, len(spans)):
            start = spans[index - 1].end
            between = text[start : spans[index].start]
            if not scan(between, icu=True) and (gap := _SENTENCE_GAP.search(between)):
                cuts.append(start + gap.end())
    return [_Part(text[start:end], branch, job, depth) for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


class _Part:
    """Text whose one choice takes the words around it into each branch, or whose choices stand in it as words."""

    def __init__(self, text: str, branch: Branch, job: _Job, depth: int) -> None:
        found = _choices(text)
        before, after = (text[: found[0][0].start], text[found[0][0].end :]) if len(found) == 1 else ("", "")
        # Inside another choice, a # would count something else.
        self.whole = len(found) == 1 and len(before + after) <= _MAX_SURROUNDINGS
        self.whole &= not any(span.kind == "count" for span in scan(f"{before} {after}", icu=True))
        if not self.whole:
            before = after = ""
            self.passage = job.passage(text, branch)
        self.had_before, self.had_after = bool(before), bool(after)
        self.choices = {
            span.raw: (
                choice,
                {
                    key: _parts(before + wording + after, inner, job, depth + 1)
                    for key, wording, inner in _target_branches(choice, branch, job)
                },
            )
            for span, choice in found
        }
        self.quotes = [span.raw for span in scan(text, icu=True) if span.raw[0] == "'" and span.kind == "literal"]

    def restore(self, renderings: Mapping[str, Rendering]) -> str:
        written = {}
        for raw, (choice, branches) in self.choices.items():
            texts = {key: "".join(part.restore(renderings) for part in parts) for key, parts in branches.items()}
            before, after = _shared_ends(list(texts.values()), self.had_before, self.had_after)
            inner = {key: text[len(before) : len(text) - len(after)] for key, text in texts.items()}
            written[raw] = before + choice.write(inner) + after
        if self.whole:
            return "".join(written.values())
        text = self.passage.restore(renderings)
        # An apostrophe before a brace, as in French "d'{name}", would start a quotation.
        protected = "|".join(map(re.escape, [*written, *self.quotes, "''"]))
        return re.sub(
            f"({protected})|{_STARTS_QUOTE.pattern}",
            lambda found: written.get(found[0], found[0]) if found[1] else "''",
            text,
        )


def _target_branches(choice: Choice, outer: Branch, job: _Job) -> Iterator[tuple[str, str, Branch]]:
    """The key, source wording and sample number of each branch that the target language needs."""
    if choice.selector == "select":
        yield from ((key, wording, outer) for key, wording in choice.branches.items())
        return
    ordinal = choice.selector == "selectordinal"
    has_offset = "offset" in choice.head.rpartition(",")[2]
    argument = "" if has_offset else choice.argument
    for key, wording in choice.branches.items():
        if key.startswith("="):
            yield key, wording, Branch(argument, key[1:] if key[1:].isdigit() and not has_offset else "")
    samples = plural_samples(job.target, ordinal)
    for key, sample in samples.items():
        if len(sample) > 3:  # a model would write "1 million"
            sample = samples["other"]
        wording = choice.branches.get(plural_category(job.source, sample, ordinal), general_branch(choice))
        says_one = sample == "1" and "#" not in wording and f"{{{choice.argument}}}" not in wording
        if says_one and "#" in general_branch(choice) and plural_category(job.target, "21", ordinal) == key:
            # "One file" will not do for a category that also holds 21.
            if "=1" not in choice.branches and not has_offset:
                yield "=1", wording, Branch(argument, "1")
            wording, sample = general_branch(choice), "21"
        yield key, wording, Branch(argument, sample)


def _shared_ends(texts: list[str], before: bool, after: bool) -> tuple[str, str]:
    """The words that all branches begin and end with, which can stand outside the choice again."""
    if len(texts) == 1 or not (before or after):
        return "", ""
    cuts = [_cuts(text) for text in texts]
    shared = _shared_length(texts) if before else 0
    start = max(cut for cut in cuts[0][0] if cut <= shared and all(cut in starts for starts, _ in cuts))
    shared = _shared_length([text[start:][::-1] for text in texts]) if after else 0
    length = max(cut for cut in cuts[0][1] if cut <= shared and all(cut in ends for _, ends in cuts))
    return texts[0][:start], texts[0][len(texts[0]) - length :]


def _shared_length(texts: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False)))


def _cuts(text: str) -> tuple[set[int], set[int]]:
    """The lengths of the beginnings and endings that are whole words, with whole pairs of tags and no `#`."""
    spans = scan(text, icu=True)
    counts = [span for span in spans if span.kind == "count"]
    closed: set[int] = set()
    depth = opened = 0
    for span in spans:
        closed.update(range(span.start + 1, span.end))
        if span.kind == "open":
            opened, depth = (opened if depth else span.start), depth + 1
        elif span.kind == "close" and depth:
            depth -= 1
            closed.update(range(opened + 1, span.end) if not depth else ())
    first, last = (counts[0].start, counts[-1].end) if counts else (len(text), 0)
    free = [index for index in range(1, len(text)) if index not in closed and text[index - 1] != "'"]
    starts = {index for index in free if index <= first and text[index - 1].isspace()}
    ends = {len(text) - index for index in free if index >= last and _ENDING.match(text, index)}
    return starts | {0}, ends | {0}
