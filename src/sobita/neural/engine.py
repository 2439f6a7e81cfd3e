"""The neural engine: sentences in, renderings out, each checked and if need be translated again."""

from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from sobita.core.engine import Example, Rendering, Result, Sentence
from sobita.neural.demands import mend_article, satisfy
from sobita.neural.draft import Draft
from sobita.neural.gate import Gate, read_gate
from sobita.neural.guards import are_foreign, faults, first_suspect, misleading, overlooks
from sobita.neural.keys import KeyCache
from sobita.neural.learned import learned_by
from sobita.neural.model import Model
from sobita.neural.scheduler import Job
from sobita.neural.search import Search, Setting
from sobita.neural.vocabulary import Source
from sobita.text.examples import sides
from sobita.text.languages import base
from sobita.text.sentences import halves

_LONGEST_SOURCE = 160
"""In tokens. Models lose their way in longer sentences."""
_RESCUE_BEAM = 3
_CLOSE = 0.5


class NeuralEngine:
    def __init__(
        self, model: Model, source: str, target: str, *, beam: int, threads: int, gate: Gate | None = None
    ) -> None:
        self.model, self.beam, self.scheduler = model, beam, model.scheduler(threads)
        self.languages = base(source), base(target)
        self.prompt = model.prompts.prompt(source, target)
        self.learned = learned_by(model.folder)
        vocabulary, usual = model.vocabulary, gate or read_gate()
        banned = vocabulary.silent
        if not vocabulary.lost_letters(base(target)):
            banned = np.append(banned, vocabulary.unknown)
        keys = KeyCache(model, self.prompt, self.languages)
        self.setting = Setting(model.network, vocabulary, keys, usual, banned, self.prompt, base(target))
        self._gate_for_learned = self.learned.gate if self.learned and not gate else usual
        self.longest = min(model.network.family.positions // 2, _LONGEST_SOURCE)
        self.fingerprint = f"{model.fingerprint} {usual.fingerprint} {self._gate_for_learned.fingerprint} {beam}"

    def sides(self, example: Example) -> tuple[str, str]:
        return sides(example, *self.languages)

    def submit(self, sentences: Sequence[Sentence], *, urgent: bool) -> list[Future[Result]]:
        return self.scheduler.submit(map(self.job, sentences), urgent=urgent)

    def job(self, sentence: Sentence) -> Job[Result]:
        text, examples, terms = sentence
        source = self.model.vocabulary.encode_source(text, self.prompt)
        if len(source.ids) > self.longest and len(text) > 1:
            return (yield from self._in_halves(sentence))
        nearest = self.sides(examples[0]) if examples else ("", "")
        if nearest[0] == text and (stored := (yield from self._stored(source, nearest[1]))):
            return Result(stored.rendering, examples[:1])
        draft = yield from self._faithful(source, () if are_foreign(examples) else examples)
        constraints = terms.constraints(text) if terms else []
        draft = yield from satisfy(draft, terms, constraints)
        mended = yield from mend_article(draft, (self.sides(example)[1] for example in draft.search.examples))
        if mended is not draft:
            draft = yield from satisfy(mended, terms, constraints)
        return Result(draft.rendering, draft.search.examples)

    def _faithful(self, source: Source, examples: Sequence[Example]) -> Job[Draft]:
        """A draft that takes from its examples nothing that the source lacks, with as few faults as can be had."""
        [draft, *_] = yield from self._drafts(source, examples, self.beam)
        suspects: list[Example] = []
        language = self.languages[0]
        for remedy in ("another word", "another word", "other examples", "no examples"):
            astray = misleading(draft, examples, self.sides, self.languages) or suspects
            if not astray:
                break
            if remedy == "another word":
                nearest = self.sides(astray[0])[0]
                position = first_suspect(draft, nearest, language)
                draft = yield from draft.without(position)
                suspects = astray if overlooks(draft, position, nearest, language) else []
            else:
                examples, suspects = [one for one in examples if one not in astray and remedy == "other examples"], []
                [draft, *_] = yield from self._drafts(source, examples, self.beam)
        remedies = [(examples, max(self.beam + 1, _RESCUE_BEAM))] + [((), self.beam)] * bool(examples)
        for some, beam in remedies:
            if not faults(draft):
                break
            draft = min([draft, *(yield from self._drafts(source, some, beam))], key=faults)
        return draft

    def _drafts(self, source: Source, examples: Sequence[Example], beam: int) -> Job[list[Draft]]:
        setting = self.setting._replace(gate=self._gate_for_learned) if self._has_learned(examples) else self.setting
        yield [search := Search(setting, source, examples, beam, (self.prompt.opening,))]
        return [Draft(search, hypothesis) for hypothesis in search.ended]

    def _has_learned(self, examples: Sequence[Example]) -> bool:
        """Whether the model was fine-tuned on the nearest example, and on all others that are close."""
        if self.learned is None:
            return False
        close = [*examples[:1], *(one for one in examples[1:] if one.similarity >= _CLOSE)]
        return all(self.sides(one) in self.learned for one in close)

    def _stored(self, source: Source, translation: str) -> Job[Draft | None]:
        """A sentence's stored translation, read by the model so that tags find their words in it."""
        tokens = self.model.vocabulary.whole_target(translation, source, self.prompt)
        yield [search := Search(self.setting, source, (), 1, (tokens,))]
        draft = Draft(search, search.ended[0])
        return draft if draft.text == translation else None

    def _in_halves(self, sentence: Sentence) -> Job[Result]:
        (_, end), (start, _) = halves(sentence.text)
        first = yield from self.job(sentence._replace(text=sentence.text[:end]))
        second = yield from self.job(sentence._replace(text=sentence.text[start:]))
        head = first.rendering.text + " " * (start > end)
        links = [
            link._replace(
                start=link.start + len(head),
                end=link.end + len(head),
                source_start=link.source_start + start,
                source_end=link.source_end + start,
            )
            for link in second.rendering.links
        ]
        return Result(Rendering(head + second.rendering.text, (*first.rendering.links, *links)), first.examples)
