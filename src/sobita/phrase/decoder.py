"""From a sentence to its options, from those to the best paths, and from a path to text."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Link, Rendering, Sentence
from sobita.core.slots import is_ordered
from sobita.phrase import tokens
from sobita.phrase.choices import choose
from sobita.phrase.model import PhraseModel
from sobita.phrase.options import Options, Phrase, Proposal
from sobita.phrase.paths import Paths, best_paths, paths_needed
from sobita.phrase.search import Limits, search
from sobita.phrase.terms import constrained
from sobita.text.capitals import upper
from sobita.text.languages import base

_PAIRED = frozenset('()[]{}"“”„«»')
_DEFAULT_LIMITS = Limits()


class Task(NamedTuple):
    """A sentence made ready for any number of searches. The words at `in_order` do not overtake each other."""

    text: str
    tokens: list[tokens.Token]
    options: Options
    in_order: np.ndarray


def prepare(model: PhraseModel, sentence: Sentence) -> Task:
    text = sentence.text
    found = tokens.tokenize(text, base(model.source))
    written = [token.word for token in found]
    words = model.source_vocabulary.truecase(written)
    options = Options.in_table(model.table, model.source_vocabulary.find(words), model.target_vocabulary)
    if sentence.examples:
        options = model.remembered.preferred(options, words, sentence.examples)
    options = options.plus(list(_unknown(model, words, written)))
    if sentence.terms and (constraints := sentence.terms.constraints(text)):
        options = constrained(options, found, constraints, sentence.terms, base(model.target))
    in_order = [
        place
        for place, (word, start, _) in enumerate(found)
        if text[start] in _PAIRED or (tokens.is_slot(word) and is_ordered(text[start]))
    ]
    return Task(text, found, options, np.array(in_order, np.int64))


def decode(
    model: PhraseModel, task: Task, weights: np.ndarray, wanted: int = 1, limits: Limits = _DEFAULT_LIMITS
) -> Paths:
    """Up to so many different translations of a sentence that has words."""
    rows, words = task.options.rows, task.options.words
    automaton = model.language_model[1:]
    choices, bounds = choose(rows, words, len(task.tokens), *automaton, weights, limits.options)
    awaits = np.full(bounds.shape[:2], -1)
    for earlier, place in zip(task.in_order.tolist(), task.in_order[1:].tolist(), strict=False):
        for start in range(max(earlier + 1, place - bounds.shape[1]), place + 1):
            awaits[start, place - start + 1 :] = earlier
    kept, best = search(choices, bounds, words, awaits, *automaton, weights, limits, wanted > 1)
    return Paths(*best_paths(kept, best, choices, rows, words, wanted, paths_needed(wanted)))


def render(task: Task, path: np.ndarray, language: str) -> Rendering:
    words: list[str] = []
    texts: list[str] = []
    origins: list[list[tokens.Token]] = []
    for links, start, end, target, length, *_ in task.options.rows[path[path >= 0]].tolist():
        source = task.tokens[start:end]
        slots = (token for token in source if tokens.is_slot(token.word))
        for place, word in enumerate(task.options.spelled(target, length)):
            slot = next(slots, None) if tokens.is_slot(word) else None
            words.append(word)
            texts.append(task.text[slot.start] if slot else tokens.plain(word))
            linked = [token for n, token in enumerate(source) if not links or links >> 8 * place + n & 1]
            origins.append([slot] if slot else linked)
    first, opening = tokens.first_word(words), tokens.first_word([token.word for token in task.tokens])
    if first is not None and (opening is None or not task.tokens[opening].word[0].islower()):
        is_copy = any(token.word == words[first] for token in origins[first])
        if texts[first].islower() and not is_copy:
            texts[first] = upper(texts[first][0], language) + texts[first][1:]
    output, found = "", []
    for spaced, text, linked in zip(tokens.spaces(words), texts, origins, strict=True):
        output += " " * spaced + text
        if linked:
            found.append(Link(len(output) - len(text), len(output), linked[0].start, linked[-1].end, 1.0))
    return Rendering(output, tuple(found))


def _unknown(model: PhraseModel, words: list[str], written: list[str]) -> Iterator[Proposal]:
    lexicon = model.lexicon
    first, nouns_have_capitals = tokens.first_word(words), base(model.source) in tokens.CAPITAL_NOUNS
    for place, word in enumerate(words):
        is_name = not (word == word.lower() or (word.istitle() and (place == first or nouns_have_capitals)))
        if word not in lexicon:
            yield place, place + 1, Phrase((written[place],), copy=True)
            yield from ((place, place + 1, phrase) for phrase in lexicon.stand_ins(word, is_name))
