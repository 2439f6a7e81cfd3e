"""What a translation fails to carry over from its source: numbers, placeholders and tags."""

from collections import Counter
from typing import NamedTuple

from sobita.core.records import Problem
from sobita.text.icu import general_case, has_choice, parse
from sobita.text.numbers import missing_numbers
from sobita.text.spans import TAG_KINDS, Span, identities, replaced, scan

# Names and spellings are left out: a translator may rightly change them.
_MUST_STAY = TAG_KINDS | {"placeholder", "literal", "emoji", "count", "choice"}
_MUST_NOT_APPEAR = TAG_KINDS | {"placeholder"}


class _Side(NamedTuple):
    prose: str
    codes: dict[str, Span]
    counts: Counter[str]


def problems(source_text: str, translated_text: str) -> list[Problem]:
    found = []
    icu = has_choice(source_text)
    if icu:
        found += _choice_problems(source_text, translated_text)
        source_text, translated_text = general_case(source_text), general_case(translated_text)
    source_spans, target_spans = scan(source_text, icu=icu), scan(translated_text, icu=icu)
    if source_spans or target_spans:
        source, target = _side(source_text, source_spans), _side(translated_text, target_spans)
        found += _code_problems(source, target, translated_text)
        if "%%" in source_text and "%" in target.prose and "%" not in source.prose:
            found.append(Problem("placeholder", "%%", "the translation has a single % where %% is needed"))
        if _is_nested(source_spans) and not _is_nested(target_spans) and not found:
            tag = next(span.raw for span in target_spans if span.kind in ("open", "close"))
            found.append(Problem("placeholder", tag, "the tags of the translation do not nest"))
        source_text, translated_text = source.prose, target.prose
    for number in missing_numbers(source_text, translated_text):
        found.append(Problem("number", number, f"the number {number} is missing from the translation"))
    return found


def _side(text: str, spans: list[Span]) -> _Side:
    # A no-break space may group the digits of one number.
    prose = replaced(text, [(s.start, s.end, " " if s.raw in ("&nbsp;", "&#160;") else " | ") for s in spans])
    codes = [span for span in spans if span.kind in _MUST_STAY]
    keys = identities([span.raw for span in codes])
    return _Side(prose, dict(zip(keys, codes, strict=True)), Counter(keys))


def _code_problems(source: _Side, target: _Side, translation: str) -> list[Problem]:
    found = []
    extra = {key: target.codes[key] for key in target.counts - source.counts}
    extra_raws = {span.raw for span in extra.values()}
    for key in source.counts - target.counts:
        span = source.codes[key]
        if span.kind == "literal" and len(source.codes) < 100 and translation.count(span.raw) >= source.counts[key]:
            continue  # it is there, joined to a word
        fault = "is out of order in" if span.raw in extra_raws else "is missing from"
        found.append(Problem("placeholder", span.raw, f"{span.raw} {fault} the translation"))
    reported = {problem.text for problem in found}
    for span in extra.values():
        if span.kind in _MUST_NOT_APPEAR and span.raw not in reported:
            found.append(Problem("placeholder", span.raw, f"the translation has {span.raw} more often than the source"))
    return found


def _choice_problems(source: str, translation: str) -> list[Problem]:
    def heads(text: str) -> dict[tuple[str, str], str]:
        choices = (parse(span.raw) for span in scan(text, icu=True) if span.kind == "choice")
        return {(choice.argument, choice.selector): choice.head for choice in choices if choice}

    kept = heads(translation)
    found = [
        Problem("placeholder", head, f"the {key[1]} on {key[0]} is missing from the translation, or malformed")
        for key, head in heads(source).items()
        if key not in kept
    ]
    for span in scan(source, icu=True):
        if has_choice(span.raw) and span.raw[0] == "{" and not parse(span.raw):
            found.append(Problem("placeholder", span.raw, "the source has a malformed ICU choice, which was copied"))
    return found


def _is_nested(spans: list[Span]) -> bool:
    opened = []
    for span in spans:
        if span.kind == "open":
            opened.append(span.name)
        elif span.kind == "close" and (not opened or opened.pop() != span.name):
            return False
    return not opened
