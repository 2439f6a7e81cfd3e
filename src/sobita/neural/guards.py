"""Signs that a draft drops or invents something, and which examples led it astray."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby

import numpy as np

from sobita.core.engine import Example
from sobita.glossary.stopwords import MEANINGFUL, function_words
from sobita.neural.draft import Draft
from sobita.text.negation import is_negative
from sobita.text.numbers import NUMBER, missing_numbers
from sobita.text.sentences import UNSPACED

Sides = tuple[str, str]

_WORD = re.compile(r"\w+")
_LETTERS = re.compile(rf"[{UNSPACED}]|[^\W\d_{UNSPACED}]{{2,}}")
_STEM = 6
_NEAR = 0.45
_FEW_EXAMPLES, _MANY_EXAMPLES = 4, 20
_SURPRISING = 3.0
_OVERLOOKED = 0.2
_UNSEEN = 0.12
_LONGEST_UNSEEN = 5
"""So many source tokens in a row that got less attention than `_UNSEEN` were left out."""


def faults(draft: Draft) -> int:
    """A count in which a broken draft weighs more than a doubtful one. What `demands` can mend is left out."""
    source = draft.source
    words, given = draft.text.lower().split(), source.text.lower().split()
    broken = not draft.finished or not (_WORD.search(draft.text) or source.slots)
    swollen = len(draft.tokens) > 2 * (len(source.ids) - source.first) + 2 and len(words) > 2 * len(given) + 1
    stutters = (repeats := _repeats(words)) > 0 and repeats > _repeats(given)
    return 3 * broken + swollen + stutters + (_longest_gap(draft) >= _LONGEST_UNSEEN)


def are_foreign(examples: Sequence[Example]) -> bool:
    """Whether even the best of many examples is so far off that the memory must be about something else."""
    return len(examples) >= _MANY_EXAMPLES and all(one.similarity < 0.18 and one.recall < 0.35 for one in examples)


def misleading(
    draft: Draft, examples: Sequence[Example], sides: Callable[[Example], Sides], languages: Sides
) -> list[Example]:
    """The examples whose own number, name, negation or whole wording the draft has taken over."""
    if 0 < len(examples) <= _FEW_EXAMPLES and _starts_falsely(draft, [sides(example) for example in examples]):
        return list(examples)
    source, text = draft.source.text, draft.text
    lowered = source.lower()
    strangers = [
        word for word in _WORD.findall(text) if len(word) > 2 and word[0].isupper() and word.lower() not in lowered
    ]
    strangers += missing_numbers(text, source) if NUMBER.search(text) else []
    negative = is_negative(source, languages[0])
    flipped = negative is not None and is_negative(text, languages[1]) != negative
    found = []
    for example in examples:
        if example.similarity >= _NEAR and (
            (flipped and negative not in map(is_negative, sides(example), languages, strict=True))
            or _ignores_difference((source, text), sides(example), map(sides, examples), languages)
        ):
            found.append(example)
        elif (suspects := [word for word in strangers if word in example.pair.source]) and " " in example.pair.source:
            whole = re.compile(rf"\b(?:{'|'.join(map(re.escape, suspects))})\b")
            if set(whole.findall(sides(example)[0])) & set(whole.findall(sides(example)[1])):
                found.append(example)
    return found


def first_suspect(draft: Draft, example: str, language: str) -> int:
    """The token likeliest to have been copied from an example, whose source is given, against the sentence.

    That is one that surprised the model while it looked at the words that the example lacks.
    """
    first, new = len(draft.search.setting.prompt.opening), _new_words(draft, example, language)
    surprise = -np.array(draft.hypothesis.model_scores[1:])
    looks = sum(map(draft.attention_on, new)) if new else 1
    position = first + int((looks * np.minimum(surprise + 0.5, 8))[first:].argmax())
    while position > first and draft.is_within_word(position):
        position -= 1
    return position


def overlooks(draft: Draft, start: int, example: str, language: str) -> bool:
    """Whether the draft, from token `start` on, passes over a word that the given source of an example lacks."""
    return any(draft.attention_on(span)[start:].max() < _OVERLOOKED for span in _new_words(draft, example, language))


def _new_words(draft: Draft, example: str, language: str) -> list[tuple[int, int]]:
    known = _stems(example, language)
    return [word.span() for word in _LETTERS.finditer(draft.source.text) if _stems(word[0], language) - known]


def _starts_falsely(draft: Draft, examples: Sequence[Sides]) -> bool:
    """Whether an example's first piece was taken against the model, which then made another word of it."""
    word = _WORD.match(draft.text)
    if not word or draft.hypothesis.model_scores[len(draft.search.setting.prompt.opening) + 1] > -_SURPRISING:
        return False
    known = [one for _, target in examples for one in _WORD.findall(target.lower())]
    opens_compound = any(
        len(one) > 3 and len(word[0]) > len(one) + 2 and word[0].lower().startswith(one) for one in known
    )
    return word[0].lower() not in known and not opens_compound


def _ignores_difference(pair: Sides, example: Sides, all_examples: Iterable[Sides], languages: Sides) -> bool:
    """Whether the source has a word more, or less, than the example's, and the translation has not.

    The other examples may show that the word makes no difference.
    """
    given, written = map(_stems, pair, languages, strict=True)
    example_given, example_written = map(_stems, example, languages, strict=True)
    new, own = given - example_given, example_given - given
    if not (written <= example_written if new else own and example_written <= written):
        return False
    others = [(_stems(source, languages[0]), target.lower()) for source, target in all_examples]
    if not new:
        return not all(any(stem in target for stems, target in others if not stems & own) for stem in example_written)
    for word in new:
        targets = [target for stems, target in others if word in stems]
        if not any(2 * sum(stem in target for target in targets) >= max(len(targets), 1) for stem in written):
            return True
    return False


@lru_cache(maxsize=1 << 12)
def _stems(text: str, language: str) -> frozenset[str]:
    small = _small_words(language)
    words = (word for word in _LETTERS.findall(text.lower()) if word not in small and not is_negative(word, language))
    return frozenset(word[:_STEM].rstrip("es") or word for word in words)


@cache
def _small_words(language: str) -> set[str]:
    return function_words(language, []) - MEANINGFUL


def _repeats(words: list[str]) -> int:
    """How often a word, or a run of up to four, is said twice in a row. Short words may be: "die die", "vous vous"."""
    return sum(
        words[i : i + size] == words[i + size : i + 2 * size] and (size > 1 or len(words[i]) > 4 or len(words) == 2)
        for size in range(1, 5)
        for i in range(len(words) - 2 * size + 1)
        if words[i] == words[i + size]
    )


def _longest_gap(draft: Draft) -> int:
    unseen = (draft.attention[:, draft.source.first : -1].sum(axis=0) < _UNSEEN).tolist()
    return max((len(list(run)) for is_unseen, run in groupby(unseen) if is_unseen), default=0)
