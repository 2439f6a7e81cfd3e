"""The phrase-based engine: sentences in, renderings out."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from sobita.core.engine import Rendering, Result, Sentence
from sobita.core.errors import ModelError
from sobita.phrase.decoder import decode, prepare, render
from sobita.phrase.model import PhraseModel
from sobita.text.languages import base

_TRIES_FOR_TERMS = 50


@cache
def _workers(threads: int, urgent: bool) -> ThreadPoolExecutor:
    """Shared by all engines. Urgent sentences have workers of their own, so they never queue behind a file."""
    return ThreadPoolExecutor(threads, "sobita")


class PhraseEngine:
    def __init__(self, model: PhraseModel, source: str, target: str, *, threads: int) -> None:
        if not model.serves(source, target):
            raise ModelError(f"{model.name} translates {model.source} to {model.target}, not {source} to {target}")
        self.model, self.fingerprint, self._threads = model, model.fingerprint, threads

    def submit(self, sentences: Sequence[Sentence], *, urgent: bool) -> list[Future[Result]]:
        return [_workers(self._threads, urgent).submit(self.translate, sentence) for sentence in sentences]

    def translate(self, sentence: Sentence) -> Result:
        best = self.alternatives(sentence, 1)[0]
        if (terms := sentence.terms) and terms.check(sentence.text, best.text)[1]:
            # A forbidden word can also come from another span, or from two phrases together.
            others = self.alternatives(sentence, _TRIES_FOR_TERMS)
            best = min(others, key=lambda other: len(terms.check(sentence.text, other.text)[1]))
        return Result(best, sentence.examples)

    def alternatives(self, sentence: Sentence, count: int) -> list[Rendering]:
        """Up to so many different translations, best first."""
        task = prepare(self.model, sentence)
        if not task.tokens:
            return [Rendering(sentence.text)]
        paths = decode(self.model, task, self.model.weights, count)
        return [render(task, path, base(self.model.target)) for path in paths.options]
