"""A glossary's constraints, as changes to a sentence's options."""

from collections.abc import Sequence

import numpy as np

from sobita.core.engine import Constraint, Terms
from sobita.phrase import tokens
from sobita.phrase.options import Options, Phrase, Proposal

_FORMS = 12
_TERM_SCORES = (-2.0,) * 4  # below a good row of the table, which knows the form and article that are usual
_RANK_COST = 0.5
_LAST_RESORT = Phrase((), copy=True, bonus=-20.0)


def constrained(
    options: Options, source: list[tokens.Token], constraints: Sequence[Constraint], terms: Terms, language: str
) -> Options:
    """Keep only options that honour the terms that they touch, and add one for each form of each term."""
    rows = options.rows
    allowed = np.ones(len(rows), bool)
    proposals: list[Proposal] = []
    taken = 0
    for constraint in constraints:
        covered = [n for n, token in enumerate(source) if token.start < constraint.end and constraint.start < token.end]
        if not covered or covered[0] < taken:
            continue
        start, end = covered[0], covered[-1] + 1
        taken = end
        forms = [tuple(tokens.words(form, language)) for form in constraint.forms]
        spellings = [_spelling(form) for form in forms]
        touching = np.flatnonzero(allowed & (rows["start"] < end) & (rows["end"] > start))
        for number, (_, first, last, target, length, *_) in zip(touching, rows[touching].tolist(), strict=True):
            words = options.spelled(target, length)
            if forms and (first > start or last < end or not any(map(_spelling(words).__contains__, spellings))):
                allowed[number] = False
            elif constraint.forbidden:
                allowed[number] = not terms.find_forbidden(constraint, tokens.join(words))
        for rank, form in enumerate(filter(None, forms[:_FORMS])):
            proposals.append((start, end, Phrase(form, _TERM_SCORES, bonus=-_RANK_COST * rank)))
        if not any(forms[:_FORMS]):
            proposals += [(n, n + 1, _LAST_RESORT._replace(words=(source[n].word,))) for n in covered]
    return options._replace(rows=rows[allowed]).plus(proposals)


def _spelling(words: Sequence[str]) -> str:
    return f" {' '.join(map(tokens.plain, words))} "
