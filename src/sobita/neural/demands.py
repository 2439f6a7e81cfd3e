"""Make a draft write what it must: glossary terms, numbers and slots, each where its source words are translated.

The draft is wound back to that place, made to write one of the allowed forms, and left to go on freely. So the rest
of the sentence is written to fit.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Constraint, Terms
from sobita.core.slots import slot
from sobita.neural.draft import Draft
from sobita.neural.gender import disagreement, gender
from sobita.neural.pieces import Span
from sobita.neural.scheduler import Job
from sobita.neural.search import Options
from sobita.neural.vocabulary import CAPITAL, HAS_DIGIT, HAS_LETTER, ID_BITS, ID_MASK, STARTS_WORD
from sobita.text.agreement import Phrase, agreeing, head, open_phrase
from sobita.text.inflection.grammar import upper_first
from sobita.text.numbers import NUMBER, missing_numbers

_MOST_FORMS = 12
_MOST_BANS = 8
_OTHER_SEPARATORS = str.maketrans(",.", ".,")


class _Demand(NamedTuple):
    """The source's `span` must become one of `forms`, or the slot of that number."""

    span: Span
    forms: tuple[str, ...]
    slot: int = 0
    singular: bool = False


def satisfy(draft: Draft, terms: Terms | None, constraints: Sequence[Constraint]) -> Job[Draft]:
    settled = len(draft.search.setting.prompt.opening)  # the tokens before this are not touched again
    tries: dict[_Demand, int] = {}
    bans = 0
    while True:
        demands = [demand for demand in _demands(draft, terms, constraints) if tries.get(demand, 0) < 3]
        places = sorted((_place(draft, demand, settled), demand) for demand in demands)
        banned = _first_forbidden(draft, terms, constraints, settled) if terms and bans < _MOST_BANS else None
        if banned is not None and not (places and places[0][0] <= banned):
            draft = yield from draft.without(banned)
            bans += 1
            continue
        if not places:
            return draft
        position, demand = places[0]
        position, forms = yield from _with_article(draft, demand, position, settled)
        options = _options(draft, demand._replace(forms=forms), position)
        if position + max(map(len, options)) >= draft.search.limit:
            tries[demand] = 3
            continue
        attempt = yield from draft.rewritten(position, options)
        end = position + max(len(o) for o in options if tuple(attempt.tokens[position : position + len(o)]) == o)
        spoilt = attempt.is_within_word(end) and demand in _demands(attempt, terms, constraints)
        if spoilt or _is_made_up(attempt, end, demand):
            attempt = yield from _ending_word(attempt, end)
        draft, settled, tries[demand] = attempt, end, tries.get(demand, 0) + 1


def mend_article(draft: Draft, examples: Iterable[str]) -> Job[Draft]:
    """Make an article agree with a noun from the examples, whose targets are given."""
    if not (found := disagreement(draft, examples)):
        return draft
    phrase, noun, real = found
    position = _opening_token(draft, phrase)
    demand = _Demand((0, 0), tuple(agreeing(phrase, real, noun, real, draft.search.setting.language)))
    return (yield from draft.rewritten(position, _options(draft, demand, position)))


def _unserved(draft: Draft, terms: Terms, constraints: Sequence[Constraint]) -> list[Constraint]:
    """The constraints that the draft does not meet. A word serves the occurrence of its term that it looked at most."""
    wanted = [constraint for constraint in constraints if constraint.targets]
    claims = [(constraint, span) for constraint in wanted for span in terms.find(constraint, draft.text)]
    if len({span for _, span in claims}) < len(claims):
        claims.sort(key=lambda claim: -draft.attention_on(claim[0][:2])[draft.token_at(claim[1][0])])
    taken: dict[Span, set[str]] = {}
    for constraint, span in claims:
        if constraint in wanted and taken.setdefault(span, set()).isdisjoint(constraint.targets):
            wanted.remove(constraint)
            taken[span].update(constraint.targets)
    return wanted


def _demands(draft: Draft, terms: Terms | None, constraints: Sequence[Constraint]) -> Iterator[_Demand]:
    source = draft.source
    if terms and constraints:
        yield from (
            _Demand(one[:2], one.forms[:_MOST_FORMS], 0, one.singular) for one in _unserved(draft, terms, constraints)
        )
    if missing := missing_numbers(source.text, draft.text):
        # Of equal numbers, those that got the least attention.
        for found in sorted(NUMBER.finditer(source.text), key=lambda found: draft.attention_on(found.span()).sum()):
            if found[0] in missing:
                missing.remove(found[0])
                yield _Demand(found.span(), tuple(dict.fromkeys([found[0], found[0].translate(_OTHER_SEPARATORS)])))
    if source.slots:
        yield from (_Demand(source.slots[number - 1].span, (), number) for number in _missing_slots(draft))


def _missing_slots(draft: Draft) -> list[int]:
    """Of ordered slots, only the first that was passed over, though it may stand in a later one's place."""
    slots, unwritten = draft.source.slots, draft.search.unwritten(draft.hypothesis)
    free = [number for number in unwritten if not slots[number - 1].ordered]
    if len(free) == len(unwritten):
        return free
    due = min(set(unwritten) - set(free))
    for position, number in _ordered_slots(draft):
        if draft.attention_on(slots[number - 1].span)[position] < draft.attention_on(slots[due - 1].span)[position]:
            return [*free, number]
    return [*free, due]


def _ordered_slots(draft: Draft) -> list[tuple[int, int]]:
    written = [
        (i, token >> ID_BITS) for i, token in enumerate(draft.tokens) if token & ID_MASK >= draft.vocabulary.slot
    ]
    return [(i, number) for i, number in written if number and draft.source.slots[number - 1].ordered]


def _place(draft: Draft, demand: _Demand, first: int) -> int:
    """The token at which the draft began to translate the demand's words."""
    last = len(draft.tokens) - 1
    if demand.slot and draft.source.slots[demand.slot - 1].ordered:
        first = max([first, *(i + 1 for i, number in _ordered_slots(draft) if number < demand.slot)])
        last = min([last, *(i for i, number in _ordered_slots(draft) if number >= demand.slot)])
    if first >= last:
        return last
    attention = draft.attention_on(demand.span)
    flags = draft.vocabulary.traits[np.array(draft.tokens) & ID_MASK, 1]
    # Short words and marks before a noun look ahead to it.
    sizes = np.diff([*draft.starts, len(draft.text)])
    weights = np.where(flags & (HAS_LETTER | HAS_DIGIT) > 0, 1.0, 0.5) * np.where(sizes > 0, 1.0, 0.3)
    position = first + int((attention * weights)[first : last + 1].argmax())
    peak = attention[position]
    while position > first and (
        draft.is_within_word(position)
        or (attention[position - 1] > 0.6 * peak and _looks_at(draft, position - 1, demand.span))
        or _is_space(draft, position - 1)
    ):
        position -= 1
    return position


def _looks_at(draft: Draft, position: int, span: Span) -> bool:
    source = draft.source
    start, end = source.spans[source.first + int(draft.attention[position, source.first : -1].argmax())]
    return start < span[1] and end > span[0] and bool(draft.flags(position) & (HAS_LETTER | HAS_DIGIT))


def _with_article(draft: Draft, demand: _Demand, position: int, first: int) -> Job[tuple[int, tuple[str, ...]]]:
    """Where to write from, and what: a noun takes the article and adjectives before it along, to agree with it."""
    setting, language = draft.search.setting, draft.search.setting.language
    before = draft.text[: draft.starts[position]] + " " * bool(draft.flags(position) & STARTS_WORD)
    phrase = open_phrase(before, language) if demand.singular else None
    nouns = tuple(form for form in demand.forms if head(form, language))
    if not phrase or not nouns or draft.token_at(phrase.start) < first:
        replaces_noun = draft.flags(position) & CAPITAL and any(map(str.isalnum, before))
        return position, nouns if replaces_noun and nouns else demand.forms
    last = _word_end(draft, position) - 1
    if last > position and _share_on(draft, demand.span, last, last + 1) < 0.25 < draft.attention[last, :-1].max():
        return position, demand.forms  # the term opens a compound, whose last part has the gender
    old = yield from gender(setting, re.findall(r"\w*", draft.text[len(before) :])[0])
    found = yield from gender(setting, head(nouns[0], language) or "")
    forms = tuple(whole for form in nouns for whole in agreeing(phrase, old, form, found, language))
    return max(first, _opening_token(draft, phrase)), forms


def _opening_token(draft: Draft, phrase: Phrase) -> int:
    start = draft.token_at(phrase.start)
    return start - (start > 0 and _is_space(draft, start - 1))


def _is_space(draft: Draft, position: int) -> bool:
    return draft.vocabulary.texts[draft.tokens[position] & ID_MASK] == " "


def _word_end(draft: Draft, position: int) -> int:
    """The token after the word that `position` is in."""
    return next((i for i in range(position + 1, len(draft.tokens)) if not draft.is_within_word(i)), len(draft.tokens))


def _share_on(draft: Draft, span: Span, start: int, end: int) -> float:
    """How much of the attention of those tokens on the sentence fell on the span."""
    return draft.attention_on(span)[start:end].sum() / (
        draft.attention[start:end, draft.source.first : -1].sum() + 1e-6
    )


def _is_made_up(draft: Draft, position: int, demand: _Demand) -> bool:
    """Whether a word runs on from `position` with what is neither an ending nor the next part of a compound."""
    position += draft.text.startswith("-", draft.starts[position]) and position + 1 < len(draft.tokens)
    if demand.slot or draft.flags(position) & STARTS_WORD or not draft.flags(position) & HAS_LETTER:
        return False
    end = _word_end(draft, position)
    rest = "".join(draft.vocabulary.texts[token & ID_MASK] for token in draft.tokens[position:end])
    if len(rest) > 2:
        looks = float(draft.attention[position, draft.source.first : -1].max())
        return looks < 0.15 or _share_on(draft, demand.span, position, end) > 0.4
    word = draft.text[: draft.starts[position] + len(rest)].lower()
    return demand.singular and not word.endswith(tuple(form.lower() for form in demand.forms))


def _ending_word(draft: Draft, position: int) -> Job[Draft]:
    flags = draft.vocabulary.traits[:, 1]
    running_on = np.flatnonzero((flags & (HAS_LETTER | HAS_DIGIT) > 0) & (flags & STARTS_WORD == 0)).tolist()
    return draft.without(position, running_on)


def _options(draft: Draft, demand: _Demand, position: int) -> Options:
    vocabulary, before = draft.vocabulary, draft.text[: draft.starts[position]]
    glued = bool(before) and not draft.flags(position) & STARTS_WORD and before[-1] in "([«»“„‘\"'’/-"
    if demand.slot:
        return ((vocabulary.slot + (not glued) | demand.slot << ID_BITS,),)
    opens = not any(map(str.isalnum, before)) and draft.text[len(before) :].lstrip()[:1].isupper()
    forms = [upper_first(form) if opens and form.split()[0].islower() else form for form in demand.forms]
    # After a slot, pieces are spelled without a space.
    encoded = (vocabulary.encode_target(slot(0) * glued + form)[glued:] for form in forms)
    return tuple(dict.fromkeys(map(tuple, encoded)))


def _first_forbidden(draft: Draft, terms: Terms, constraints: Sequence[Constraint], first: int) -> int | None:
    """The first token of a forbidden word, also within a compound."""
    found = []
    for constraint in constraints:
        for start, end in terms.find_forbidden(constraint, draft.text):
            inside = [draft.text[start:end].lower().find(word.lower()[:4]) for word in constraint.forbidden]
            found.append(draft.token_at(start + max(0, *inside)))
    return min((position for position in found if position >= first), default=None)
