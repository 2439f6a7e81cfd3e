"""Proposing glossary terms from a translation memory, by word alignment."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import sqrt

from sobita.alignment.aligner import align
from sobita.alignment.links import Links
from sobita.core.records import Pair, Progress
from sobita.glossary.phrases import WORD, Phrases
from sobita.text.inflection.dictionary import fold
from sobita.text.segment import bare_pair

MAX_SEGMENT_WORDS = 200
"""Longer segments are passed over."""

_RIVAL_SHARE = 0.15
_RIVAL_SCORE = 0.25
_MOST_WORDS = 4


@dataclass(frozen=True, slots=True)
class Proposal:
    """`count` is how often `source` is translated as `target`, in any inflection.

    `score`, from 0 to 1, is high if the two are frequent and rarely stand for anything else. An `inconsistent` term
    has a proposal for each of its rival translations.
    """

    source: str
    target: str
    count: int
    score: float
    inconsistent: bool


def extract(
    pairs: Iterable[Pair],
    source: str,
    target: str,
    *,
    min_count: int = 3,
    min_score: float = 0.3,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Proposal]:
    """Terms of up to four words, best first. Repeated pairs count once. `progress` counts the aligner's rounds."""
    bare = [
        pair
        for pair in dict.fromkeys(map(bare_pair, pairs))
        if all(len(side) <= MAX_SEGMENT_WORDS or len(WORD.findall(side)) <= MAX_SEGMENT_WORDS for side in pair)
    ]
    left, right = Phrases([pair[0] for pair in bare], source), Phrases([pair[1] for pair in bare], target)
    places: dict[tuple[str, str], list[tuple[int, int, int, int, int]]] = defaultdict(list)
    for number, links in enumerate(
        align(zip(left.words, right.words, strict=True), threads=threads, progress=progress)
    ):
        ours, theirs = left.words[number], right.words[number]
        for first, last, start, end in _phrase_pairs(left, right, ours, theirs, links):
            keys = left.key(ours[first : last + 1]), right.key(theirs[start : end + 1])
            places[keys].append((number, first, last, start, end))

    translations: dict[str, Counter[str]] = defaultdict(Counter)
    as_target: Counter[str] = Counter()
    for (term, translation), found in places.items():
        translations[term][translation] = len(found)
        as_target[translation] += len(found)

    groups = []
    for term, counts in translations.items():
        total = counts.total()
        (best, _), *others = counts.most_common()
        rivals = [other for other, count in others if count >= max(min(2, min_count), _RIVAL_SHARE * total)]
        scores: dict[str, float] = {}
        for translation in (best, *rivals):
            score = counts[translation] ** 2 / (counts[translation] + 1) / sqrt(total * as_target[translation])
            if not scores or (score >= _RIVAL_SCORE and not any(right.are_variants(translation, t) for t in scores)):
                scores[translation] = score
        if sum(counts[translation] for translation in scores) < min_count or sum(scores.values()) < min_score:
            continue
        seen = {
            t: [
                (left.text(n, first, last), right.text(n, start, end)) for n, first, last, start, end in places[term, t]
            ]
            for t in scores
        }
        written = left.spelling(Counter(text for found in seen.values() for text, _ in found), term)
        group = []
        for translation, spellings in seen.items():
            # What went with that very wording, so that "teeth" is not given as "Zahn".
            fitting = [pair for pair in spellings if fold(pair[0]) == fold(written)] or spellings
            texts = Counter(text for _, text in fitting)
            text = right.spelling(texts, translation) if fold(written) == term else texts.most_common(1)[0][0]
            group.append(Proposal(written, text, counts[translation], scores[translation], len(scores) > 1))
        groups.append(group)
    groups.sort(key=lambda group: (-group[0].score, group[0].source))
    return [proposal for group in groups for proposal in group]


def _phrase_pairs(
    left: Phrases, right: Phrases, ours: list[str], theirs: list[str], links: Links
) -> Iterator[tuple[int, int, int, int]]:
    """The first and last word of each possible term and of its translation, if they are linked to nothing else."""
    forward: dict[int, list[int]] = defaultdict(list)
    backward: dict[int, list[int]] = defaultdict(list)
    for i, j in links:
        forward[i].append(j)
        backward[j].append(i)
    for first in forward:
        linked: list[int] = []
        for last in range(first, min(first + _MOST_WORDS, len(ours))):
            linked += forward.get(last, ())
            if last not in forward or not left.can_be_term(ours[first : last + 1]):
                continue
            start, end = right.trim(theirs, min(linked), max(linked))
            if end - start > _MOST_WORDS or not right.can_be_term(theirs[start : end + 1]):
                continue
            # A compound may hold a neighbour that was left without a link: "Druckdialog" is not "print".
            beside = [i for i in (first - 1, last + 1) if 0 <= i < len(ours) and left.can_be_term([ours[i]])]
            if any(i not in forward for i in beside) and right.may_be_compound(theirs[start : end + 1]):
                continue
            if all(first <= i <= last for j in range(start, end + 1) for i in backward.get(j, ())):
                yield first, last, start, end
