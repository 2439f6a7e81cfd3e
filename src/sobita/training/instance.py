"""Instance-based adaptation (Farajian and others, EAMT 2018): learn a sentence's nearest pairs, translate, forget."""

import copy
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch

from sobita.core.engine import Example, Result, Sentence
from sobita.core.errors import InputError, StoreError
from sobita.core.paths import data_folder, replacing
from sobita.memory.retrieval import EXAMPLES
from sobita.metrics.similarity import nearest
from sobita.neural.engine import NeuralEngine
from sobita.neural.model import Model
from sobita.neural.network import Cache, Network
from sobita.neural.scheduler import Job
from sobita.text.examples import sides
from sobita.training.devices import choose_device
from sobita.training.judging import loss
from sobita.training.networks import OpenNetwork, on_device, opened, running_on, shared
from sobita.training.samples import Rows, Sample, to_samples
from sobita.training.top_layer import Adapted, TopLayer

FORMAT_VERSION = 1
RATES = {"fast": 8.0, "full": 0.1}
"""By variant, at a similarity of 1."""
STEPS = 10
_Maker = Callable[[Model, int], NeuralEngine]  # from a model and a number of threads


class Options(NamedTuple):
    variant: str
    rate: float
    pairs: int


class Lesson(NamedTuple):
    """What is learned for one sentence. The examples carry the similarity that the rates were set by."""

    examples: list[Example]
    samples: list[Sample]
    rates: list[float]
    steps: int


class InstanceEngine(ABC):
    """A sentence with no match goes to `generic`, the engine that translates without adaptation."""

    def __init__(self, generic: NeuralEngine, options: Options, device: torch.device) -> None:
        self.generic, self.options, self.device = generic, options, device
        self.fingerprint = f"{generic.fingerprint} {options} {device.type}"

    def at_rate(self, rate: float) -> InstanceEngine:
        other = copy.copy(self)
        InstanceEngine.__init__(other, self.generic, self.options._replace(rate=rate), self.device)
        return other

    def submit(self, sentences: Sequence[Sentence], *, urgent: bool) -> list[Future[Result]]:
        work = [(sentence._replace(examples=()), self._lesson(sentence)) for sentence in sentences]
        plain = iter(self.generic.submit([sentence for sentence, lesson in work if not lesson], urgent=urgent))
        adapted = iter(self._adapt([(sentence, lesson) for sentence, lesson in work if lesson], urgent))
        return [next(adapted if lesson else plain) for _, lesson in work]

    @abstractmethod
    def _adapt(self, work: list[tuple[Sentence, Lesson]], urgent: bool) -> list[Future[Result]]: ...

    def _lesson(self, sentence: Sentence) -> Lesson | None:
        model, prompt, languages = self.generic.model, self.generic.prompt, self.generic.languages
        examples, samples = [], []
        for similarity, example in nearest(sentence.text, sentence.examples, *languages, self.options.pairs):
            if usable := to_samples(model, prompt, [sides(example, *languages)]):
                examples.append(example._replace(similarity=similarity))
                samples += usable
        if not examples:
            return None
        rates = [self.options.rate * example.similarity for example in examples]
        return Lesson(examples, samples, rates, math.ceil(STEPS * examples[0].similarity))


class _Fast(InstanceEngine):
    def __init__(self, model: Model, make: _Maker, options: Options, device: torch.device, threads: int) -> None:
        below = shared(model, device, opened)
        choose_device(device.type, 1)  # its products are small, and each batch has a thread
        threads = threads if device.type == "cpu" else 1
        super().__init__(make(model if device.type == "cpu" else below, threads), options, device)
        self._top = TopLayer(cast(OpenNetwork, below.network))
        self._engine = make(running_on(model, cast(Network, self._top)), threads)

    def _adapt(self, work: list[tuple[Sentence, Lesson]], urgent: bool) -> list[Future[Result]]:
        return self._engine.scheduler.submit([self._job(*entry) for entry in work], urgent=urgent)

    def _job(self, sentence: Sentence, lesson: Lesson) -> Job[Result]:
        update, job = self._top.learn(*lesson[1:]), self._engine.job(sentence)
        while True:
            try:
                searches = next(job)
            except StopIteration as stop:
                return Result(stop.value.rendering, lesson.examples)
            for search in searches:
                if search.encoded is None:
                    search.encoded = cast(Cache, Adapted(self._top.encode([search.source.ids])[0], update))
            yield searches


class _Full(InstanceEngine):
    """The paper's method: SGD on the whole model, so one sentence at a time."""

    def __init__(self, model: Model, make: _Maker, options: Options, device: torch.device, threads: int) -> None:
        generic = make(model, threads) if device.type == "cpu" else make(shared(model, device, on_device), 1)
        super().__init__(generic, options, device)
        network = on_device(model, device)
        self.transformer, self._engine = network.transformer, make(running_on(model, network), 1)
        self._weights = [weight.requires_grad_() for weight in self.transformer.weights.values()]
        self._originals = [weight.detach().clone() for weight in self._weights]
        self._worker = ThreadPoolExecutor(1)

    def _adapt(self, work: list[tuple[Sentence, Lesson]], urgent: bool) -> list[Future[Result]]:
        return [self._worker.submit(self._translate, *entry) for entry in work]

    def _translate(self, sentence: Sentence, lesson: Lesson) -> Result:
        try:
            for _ in range(lesson.steps):
                self._step(lesson)
            return Result(self._engine.submit([sentence], urgent=True)[0].result().rendering, lesson.examples)
        finally:
            for weight, original in zip(self._weights, self._originals, strict=True):
                weight.data.copy_(original)

    def _step(self, lesson: Lesson) -> None:
        """Each pair's gradient is clipped to a length of 1."""
        for sample, rate in zip(lesson.samples, lesson.rates, strict=True):
            total = loss(self.transformer, Rows([[sample]]).on(self.device))
            gradients = torch.autograd.grad(total, self._weights, allow_unused=True)
            moved = [both for both in zip(self._weights, gradients, strict=True) if both[1] is not None]
            length = torch.nn.utils.get_total_norm([gradient for _, gradient in moved]).item()
            for weight, gradient in moved:
                weight.data.add_(gradient, alpha=-rate / max(length, 1))


def instance_engine(
    model: Model, source: str, target: str, options: Options, device: torch.device, *, beam: int, threads: int
) -> InstanceEngine:
    def make(model: Model, threads: int) -> NeuralEngine:
        return NeuralEngine(model, source, target, beam=beam, threads=threads)

    return (_Fast if options.variant == "fast" else _Full)(model, make, options, device, threads)


def read_options(given: Mapping[str, Any], model: Model, memories: Sequence[str]) -> Options:
    """Without a rate, that tuned for the first of the memories that has one, or else the default."""
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := sorted(given.keys() - set(Options._fields)):
        raise InputError(f"instance-based adaptation takes variant, rate and pairs, not {', '.join(unknown)}")
    variant, pairs = given.get("variant", "fast"), given.get("pairs", 1)
    if variant not in RATES:
        raise InputError(f"the variant must be fast or full, not {variant!r}")
    if not isinstance(pairs, int) or not 1 <= pairs <= EXAMPLES:
        raise InputError(f"the number of pairs must be from 1 to {EXAMPLES}, not {pairs!r}")
    tuned = (_read_rate(path) for uid in memories if (path := tuned_path(model, uid, variant)).exists())
    rate = given["rate"] if "rate" in given else next(tuned, RATES[variant])
    if not isinstance(rate, int | float) or not 0 <= rate <= 1000:
        raise InputError(f"the rate must be from 0 to 1000, not {rate!r}")
    return Options(variant, rate, pairs)


def tuned_path(model: Model, memory: str, variant: str) -> Path:
    return data_folder() / "instance" / f"{model.identity}-{memory}-{variant}.json"


def save_rate(path: Path, rate: float) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps({"version": FORMAT_VERSION, "rate": rate}))


def _read_rate(path: Path) -> float:
    try:
        saved = json.loads(path.read_bytes())
        if saved["version"] != FORMAT_VERSION:
            raise StoreError(f"{path} has format {saved['version']}, and this sobita reads {FORMAT_VERSION}")
        return float(saved["rate"])
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(f"{path} is damaged; delete it, and run `sobita tune --adapt instance` again") from error
