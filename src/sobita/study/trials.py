"""Running the methods of adaptation on one test set, each from a cold start, and timing them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from sobita.core.records import Pair, Progress, Translation
from sobita.engines import AnyModel
from sobita.neural.model import Model
from sobita.store import Glossary, Memory
from sobita.study import METHODS, Method
from sobita.study.entries import Entry, sample
from sobita.translator import Translator

Watch = Callable[[str, int], AbstractContextManager[Progress]]
"""Given a step's name and size, it shows the step's progress."""

_WARM_UP = "One two three four"
_REPEATED = 100
_SIZE_STEP = 4
_SIZE_POINTS = 4
_SMALLEST_SIZE = 10
_TRAINING_STEPS = 100


def _unwatched(name: str, size: int) -> AbstractContextManager[Progress]:
    return nullcontext(lambda done: None)


@dataclass(frozen=True)
class Setup:
    """What a comparison is made of. The settings that `sobita tune` saved for the memories in `tuned` are used."""

    source: str
    target: str
    model: AnyModel
    pairs: Sequence[Pair]
    test: Sequence[Entry]
    glossaries: Sequence[Glossary] = ()
    tuned: Sequence[Memory] = ()
    beam: int = 1
    threads: int | None = None
    device: str = "auto"
    epochs: int = 2
    minutes: float | None = None
    seed: int = 0


class Trial(NamedTuple):
    """A method's translations. Speeds are in segments a second; `warm_speed` is with the memory's keys computed."""

    translations: list[Translation]
    setup_seconds: float
    speed: float
    warm_speed: float | None = None

    @property
    def texts(self) -> list[str]:
        return [translation.text for translation in self.translations]


@dataclass
class Results:
    """`sizes` has outputs by the number of pairs, and `post_editing` by the method that had the same memory."""

    trials: dict[str, Trial] = field(default_factory=dict)
    sizes: dict[int, list[str]] = field(default_factory=dict)
    post_editing: dict[str, list[str]] = field(default_factory=dict)


class Bench:
    """Fills `results` a step at a time. The user's memories are only read; a fine-tuned model goes into `folder`."""

    def __init__(self, setup: Setup, folder: Path, watch: Watch = _unwatched) -> None:
        self.setup, self.results = setup, Results()
        self.finetuned: Model | None = None
        self._folder, self._watch = folder, watch
        self._sources = [entry.source for entry in setup.test]
        self._seconds: dict[str, float] = {}

    @cached_property
    def memory(self) -> Memory:
        """The pairs in RAM, indexed. Nothing of theirs is cached on disk, so every method meets them cold."""
        empty = self.translator(METHODS["retrieval"], with_memory=False)
        with self._timed("index"), self._watch("Indexing", len(self.setup.pairs)) as progress:
            translator = empty.with_pairs(self.setup.pairs, "memory")
            translator.index(progress)
        return translator.memories[0]

    def run(self, step: str) -> None:
        """A method or a curve, by name."""
        if step == "size":
            self.results.sizes = self._by_size()
        elif step == "post-editing":
            self.results.post_editing = {name: self._post_edited(name) for name in ("generic", "retrieval")}
        else:
            self.results.trials[step] = self._trial(step)

    def translator(self, method: Method, *, with_memory: bool = True) -> Translator:
        """One with an engine of its own, whose code is loaded and compiled."""
        setup = self.setup
        model = self._finetune() if method.finetuned else setup.model

        def made(memories: Sequence[Memory]) -> Translator:
            return Translator(
                *(setup.source, setup.target),
                model=model,
                memory=list(memories),
                glossary=list(setup.glossaries) if method.glossary else None,
                adapt=method.adapt,
                beam=setup.beam,
                threads=setup.threads,
                device=setup.device,
            )

        empty = made([])
        translator = made([self.memory]) if with_memory and method.adapt != "none" else empty
        empty.engine = translator.engine = made(setup.tuned).engine
        term = next((term.source for glossary in empty.glossaries for term in glossary), "")
        empty.with_pairs([Pair(_WARM_UP, _WARM_UP)], "").translate([f"{_WARM_UP} five", f"{_WARM_UP} {term} six"])
        return translator

    def sizes(self) -> list[int]:
        """The sizes of memory on the curve, but for none and all."""
        sizes = (len(self.setup.pairs) // _SIZE_STEP**power for power in range(_SIZE_POINTS, 0, -1))
        return [size for size in sizes if size >= _SMALLEST_SIZE]

    @cached_property
    def _curve_translator(self) -> Translator:
        """The curves are not timed, so they share one engine and its keys."""
        return self.translator(METHODS["retrieval"], with_memory=False)

    def _trial(self, name: str) -> Trial:
        method = METHODS[name]
        translator = self.translator(method)
        with self._timed(name):
            translations = self._translate(translator, name)
        setup_seconds = self._seconds["index"] if method.adapt != "none" else 0.0
        setup_seconds += self._seconds["training"] if method.finetuned else 0.0
        trial = Trial(translations, setup_seconds, len(translations) / self._seconds[name])
        if method.adapt != "retrieval":
            return trial
        repeated = sample(self._sources, _REPEATED, self.setup.seed)
        with self._timed("again"):
            translator.translate(repeated)
        return trial._replace(warm_speed=len(repeated) / self._seconds["again"])

    def _translate(self, translator: Translator, name: str) -> list[Translation]:
        translations = []
        with self._watch(name, len(self._sources)) as progress:
            for translation in translator.stream(self._sources):
                translations.append(translation)
                progress(1)
        return translations

    def _finetune(self) -> Model:
        if self.finetuned is None:
            from sobita.training.corpus import finetune

            setup, shown = self.setup, 0
            assert isinstance(setup.model, Model)
            with self._timed("training"), self._watch("Fine-tuning", _TRAINING_STEPS) as progress:

                def listener(used: float, check: object) -> None:
                    nonlocal shown
                    progress(-shown + (shown := int(min(used, 1) * _TRAINING_STEPS)))

                finetune(
                    *(setup.model, setup.pairs, setup.source, setup.target, self._folder),
                    epochs=setup.epochs,
                    minutes=setup.minutes,
                    device=setup.device,
                    threads=setup.threads,
                    listener=listener,
                )
                self.finetuned = Model.load(self._folder)
        return self.finetuned

    def _by_size(self) -> dict[int, list[str]]:
        pairs, outputs = self.setup.pairs, {}
        shuffled = sample(range(len(pairs)), len(pairs), self.setup.seed)
        for size in self.sizes():
            translator = self._curve_translator.with_pairs((pairs[i] for i in sorted(shuffled[:size])), "memory")
            outputs[size] = [translation.text for translation in self._translate(translator, f"{size:,} pairs")]
        return {0: self.results.trials["generic"].texts, **outputs, len(pairs): self.results.trials["retrieval"].texts}

    def _post_edited(self, name: str) -> list[str]:
        translator = self.translator(METHODS["retrieval"], with_memory=name == "retrieval").with_pairs([], "edits")
        translator.engine = self._curve_translator.engine
        outputs = []
        with self._watch("Post-editing", len(self._sources)) as progress:
            for entry in self.setup.test:
                outputs.append(translator.translate(entry.source).text)
                translator.learn(entry.source, entry.references[0])
                progress(1)
        return outputs

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self._seconds[name] = perf_counter() - start
