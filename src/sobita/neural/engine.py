"""The neural engine: sentences in, renderings out."""

from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from sobita.core.engine import Example, Result, Sentence
from sobita.neural.gate import Gate, gate_for
from sobita.neural.keys import KeyCache
from sobita.neural.model import Model
from sobita.neural.scheduler import Job
from sobita.neural.search import Search, Setting
from sobita.text.examples import sides
from sobita.text.languages import base


class NeuralEngine:
    def __init__(
        self, model: Model, source: str, target: str, *, beam: int, threads: int, gate: Gate | None = None
    ) -> None:
        self.model, self.beam, self.scheduler = model, beam, model.scheduler(threads)
        self.languages = base(source), base(target)
        self.prompt = model.prompts.prompt(source, target)
        vocabulary, gate = model.vocabulary, gate or gate_for(model.identity)
        banned = vocabulary.silent
        if not vocabulary.lost_letters(base(target)):
            banned = np.append(banned, vocabulary.unknown)
        self.setting = Setting(model.network, vocabulary, KeyCache(model, self.prompt, self.languages), gate, banned)
        self.longest = min(model.network.family.positions // 2, 160)
        self.fingerprint = f"{model.fingerprint} {gate.fingerprint} {beam}"

    def sides(self, example: Example) -> tuple[str, str]:
        return sides(example, *self.languages)

    def submit(self, sentences: Sequence[Sentence], *, urgent: bool) -> list[Future[Result]]:
        return self.scheduler.submit(map(self.job, sentences), urgent=urgent)

    def job(self, sentence: Sentence) -> Job[Result]:
        source = self.model.vocabulary.encode_source(sentence.text, self.prompt)
        search = Search(self.setting, source, sentence.examples, self.beam, (self.prompt.opening,))
        yield [search]
        best = search.ended[0]
        return Result(self.model.vocabulary.render(best.tokens, best.attention, source, self.languages[1])[0], sentence.examples)
