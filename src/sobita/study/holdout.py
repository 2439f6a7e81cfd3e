"""What a comparison is scored on when the user has only a memory: test sentences and terms taken from it."""

from collections import defaultdict
from collections.abc import Sequence

from sobita.core.errors import InputError
from sobita.core.records import Pair, Term
from sobita.glossary.extraction import extract
from sobita.study.entries import Entry, count_words, sample, wording

TEST_WORDS = range(3, 101)
FEWEST_SOURCES = 10
_SIZE = 500
_LARGEST_SHARE = 5
_PAIRS_FOR_TERMS = 5000


def hold_out(pairs: Sequence[Pair], size: int | None, seed: int) -> tuple[list[Entry], list[Pair]]:
    """A random test set in the memory's order, and the pairs that are left.

    No source that is left equals a test source but for case, spacing and punctuation. Each stored translation of a
    test source is a reference.
    """
    keys = [wording(pair.source) for pair in pairs]
    groups = defaultdict(list)
    for key, pair in zip(keys, pairs, strict=True):
        groups[key].append(pair)
    eligible = [key for key, group in groups.items() if count_words(group[0].source) in TEST_WORDS]
    if len(eligible) < FEWEST_SOURCES:
        raise InputError(
            f"the memory has {len(eligible)} different sources of {TEST_WORDS[0]} to {TEST_WORDS[-1]} words, and "
            f"holding out a test set needs {FEWEST_SOURCES}; give one with --test"
        )
    chosen = set(sample(eligible, min(size or _SIZE, len(eligible) // _LARGEST_SHARE), seed))
    entries = [
        Entry(group[0].source, tuple(dict.fromkeys(pair.target for pair in group if pair.source == group[0].source)))
        for key, group in groups.items()
        if key in chosen
    ]
    return entries, [pair for key, pair in zip(keys, pairs, strict=True) if key not in chosen]


def proposed_terms(pairs: Sequence[Pair], source: str, target: str, threads: int | None, seed: int) -> list[Term]:
    """What `sobita glossary extract` finds in a sample of the pairs, so that the cost does not grow with them."""
    found = extract(sample(pairs, _PAIRS_FOR_TERMS, seed), source, target, threads=threads)
    return [Term(proposal.source, proposal.target) for proposal in found]
