"""Several metrics over one set of references."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from sobita.core.errors import InputError, LimitError
from sobita.core.records import Progress, Term
from sobita.metrics import METRICS, TOKENIZERS
from sobita.metrics.base import Metric, Segment
from sobita.metrics.meteor import Meteor
from sobita.metrics.standard import Bleu, Chrf, bleu, tokenizer
from sobita.metrics.ter import Ter
from sobita.metrics.terms import TermHitRate, TermMetric
from sobita.text.languages import base

MAX_ALIGNED_WORDS = 500
"""METEOR and TER align words, at a cost that grows with the square of a segment's length."""

_UNSPACED = {"zh": "zh", "yue": "zh", **dict.fromkeys(("ja", "th", "lo", "km", "my", "bo"), "char")}


class Scorer:
    """Scores outputs against `references`, which hold for each segment one text or several.

    BLEU and length ratio are always given, and with `sources` and `terms` so are the term hit rates. The target
    `language` chooses METEOR's stemmer and the default tokenizer.
    """

    def __init__(
        self,
        references: Sequence[str | Sequence[str]],
        language: str | None = None,
        *,
        sources: Sequence[str] | None = None,
        terms: Iterable[Term] | None = None,
        metrics: Collection[str] = METRICS,
        tokenize: str | None = None,
        lowercase: bool = False,
    ) -> None:
        self._tokenize = tokenize or _UNSPACED.get(base(language) if language else "", "13a")
        if self._tokenize not in TOKENIZERS:
            raise InputError(f"there is no tokenizer {tokenize!r}; choose from {', '.join(TOKENIZERS)}")
        if unknown := set(metrics) - set(METRICS):
            raise InputError(f"there is no metric {min(unknown)!r}; choose from {', '.join(METRICS)}")
        if terms is not None and sources is None:
            raise InputError("term hit rate needs the source texts")
        self.segments = _segments(references, sources)
        counts = {len(segment.references) for segment in self.segments}
        count = counts.pop() if len(counts) == 1 else -1
        self._metrics: list[Metric] = [Bleu(self._tokenize, lowercase, count)]
        if "chrf" in metrics:
            self._metrics.append(Chrf(lowercase, count))
        if "meteor" in metrics:
            self._metrics.append(Meteor(language, self._tokenize))
        if "ter" in metrics:
            self._metrics.append(Ter(self._tokenize in ("zh", "char"), count))
        self.term_hit_rate = None if terms is None else TermHitRate(terms)
        if self.term_hit_rate:
            self._metrics.append(TermMetric(self.term_hit_rate))
        self._aligns = "meteor" in metrics or "ter" in metrics
        self._ends = np.cumsum([len(metric.statistics([""], Segment([""]))[0]) for metric in self._metrics])
        signatures = {name: text for metric in self._metrics for name, text in metric.signatures.items()}
        order = ["BLEU", "chrF", "METEOR", "TER", "length", "terms", "single-word", "multi-word"]
        self.signatures = {name: signatures[name] for name in order if name in signatures}

    def score(self, output: Sequence[str]) -> dict[str, float]:
        """The corpus scores of one output, such as `{"BLEU": 18.5, ...}`."""
        return {name: float(value) for name, value in self.scores(self.statistics([output])[0].sum(axis=0)).items()}

    def statistics(self, outputs: Sequence[Sequence[str]], progress: Progress | None = None) -> np.ndarray:
        """An array [output, segment, statistic]. A translation that several outputs share is counted once."""
        for output in outputs:
            if len(output) != len(self.segments):
                raise InputError(f"an output has {len(output):,} segments, but there are {len(self.segments):,}")
        if self._aligns and (number := self.overlong(outputs)):
            raise LimitError(
                f"segment {number:,} has more than the {MAX_ALIGNED_WORDS} words that METEOR and TER take; "
                "split it, or ask for --metrics bleu,chrf"
            )
        rows = np.empty((len(outputs), len(self.segments), self._ends[-1]))
        for i, (segment, *texts) in enumerate(zip(self.segments, *outputs, strict=True)):
            distinct = list(dict.fromkeys(texts))
            counted = np.hstack([metric.statistics(distinct, segment) for metric in self._metrics])
            rows[:, i] = counted[[distinct.index(text) for text in texts]]
            if progress:
                progress(1)
        return rows

    def scores(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        """Every score, from statistics that are summed over any choice of segments. Leading axes are kept."""
        parts = zip(self._metrics, np.split(totals, self._ends[:-1], axis=-1), strict=True)
        scores = {name: value for metric, part in parts for name, value in metric.scores(part).items()}
        return {name: scores[name] for name in self.signatures}

    def sentence_bleu(self, statistics: np.ndarray) -> np.ndarray:
        """The smoothed BLEU of each segment on its own."""
        return bleu(statistics, sentence=True)

    def overlong(self, outputs: Sequence[Sequence[str]] = ()) -> int | None:
        """The number, from 1, of the first segment that is too long for METEOR and TER."""
        words = tokenizer(self._tokenize)
        for number, (segment, *texts) in enumerate(zip(self.segments, *outputs, strict=True), 1):
            long = (text for text in (*texts, *segment.references) if len(text) > MAX_ALIGNED_WORDS)
            if any(len(words(text).split()) > MAX_ALIGNED_WORDS for text in long):
                return number
        return None


def _segments(references: Sequence[str | Sequence[str]], sources: Sequence[str] | None) -> list[Segment]:
    if not references:
        raise InputError("there are no segments to score")
    if sources is not None and len(sources) != len(references):
        raise InputError(f"there are {len(sources):,} sources for {len(references):,} references")
    segments = []
    for i, given in enumerate(references):
        # A blank among several references stands for none: TER and the brevity penalty would take it for a short one.
        texts = [given] if isinstance(given, str) else [text for text in given if text.strip()]
        segments.append(Segment(texts or [""], sources[i] if sources else ""))
    return segments
