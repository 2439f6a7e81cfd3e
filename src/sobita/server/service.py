"""What the service does for a caller, whichever protocol asks."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from sobita.core.errors import InputError, LimitError
from sobita.core.records import Pair, Term, Translation
from sobita.server import choice, limits
from sobita.server.errors import ForbiddenError, KeyNeededError
from sobita.server.jobs import Jobs
from sobita.server.markup import Marked
from sobita.server.metrics import Metrics
from sobita.server.models import Models
from sobita.server.splitting import split
from sobita.store import Catalogue, Glossary, Key, Memory, Store
from sobita.store.catalogue import CORRECTIONS
from sobita.store.requests import RequestLog
from sobita.text.detection import detect
from sobita.text.languages import normal

Names = Sequence[str | Memory | Glossary] | None
"""Memories or glossaries, by name or as the caller has opened them. None leaves the choice to the service."""


@dataclass
class Service:
    """`make_translator` takes the arguments of `Translator`. A `shared` service is reached from other machines.

    `glossaries` apply to requests that name none, as far as the caller may use them.
    """

    store: Store
    models: Models
    make_translator: Callable[..., Any]
    shared: bool = False
    glossaries: Sequence[str] = ()
    log: RequestLog | None = None
    jobs: Jobs = field(default_factory=Jobs)
    metrics: Metrics = field(default_factory=Metrics)
    characters: Counter[int | None] = field(default_factory=Counter)
    """How much each key has had translated since the start."""
    _in_use: WeakValueDictionary[Hashable, Any] = field(default_factory=WeakValueDictionary, init=False)

    def __post_init__(self) -> None:
        self.metrics.open_jobs.set_function(self.jobs.count_open)
        self.metrics.model_bytes.set_function(lambda: self.models.loaded_bytes)

    @property
    def needs_key(self) -> bool:
        return self.shared or self.store.keys.required

    def warm_up(self) -> None:
        """Load the first pair's model, indexes and word forms: that would take a request longer than clients wait."""
        caller, pair, scratch = Caller(self, None), self.models.pairs[0], Store.in_memory()
        memory, glossary = scratch.memory("test", *pair, create=True), scratch.glossary("test", *pair, create=True)
        memory.add(Pair("This is a test.", "Test."))
        glossary.add(Term("test", "Test"))
        texts = ["These are tests."]
        caller.translate(texts, *pair, memories=[memory], glossaries=[glossary], record=False)
        caller.translate(texts, *pair, record=False)

    def translator(self, source: str, target: str, memories: list[Memory], glossaries: list[Glossary]) -> Any:
        """Concurrent requests share one, so that its engine can fetch their examples together."""
        second = int(time.monotonic())  # so that a newly tuned gate comes into use under any load
        key = second, source, target, *((one.uid, one.name) for one in memories), *(one.uid for one in glossaries)
        if (translator := self._in_use.get(key)) is None:
            model = self.models.get(source, target)
            translator = self.make_translator(source, target, model=model, memory=memories, glossary=glossaries)
            self._in_use[key] = translator
        return translator

    def admit(self, secret: str) -> Caller:
        if not self.needs_key:
            return Caller(self, None)
        if key := self.store.keys.find(secret):
            return Caller(self, key)
        raise KeyNeededError("the API key is not valid" if secret else "this service needs an API key")


class Setup(NamedTuple):
    """A translator, and what it was made of."""

    translator: Any
    source: str
    target: str
    memories: list[Memory]
    glossaries: list[Glossary]


class Caller:
    """The service as one key sees it. Routes reach memories and glossaries only through this."""

    def __init__(self, service: Service, key: Key | None) -> None:
        self.service = service
        self.name = key.name if key else ""
        self.id = key.id if key else None
        self.writes = key is None or key.writes
        self._key = key

    def reading[Kind: (Memory, Glossary)](self, kind: type[Kind]) -> Catalogue[Kind]:
        return self.service.store.catalogue(kind, self._key)

    def writing[Kind: (Memory, Glossary)](self, kind: type[Kind]) -> Catalogue[Kind]:
        if not self.writes:
            raise ForbiddenError("this API key may only read")
        return self.reading(kind)

    def translate(
        self,
        texts: Sequence[str],
        source: str | None,
        target: str,
        *,
        memories: Names = None,
        glossaries: Names = None,
        contexts: list[str] | None = None,
        markup: bool = False,
        ignored_tags: Collection[str] = (),
        record: bool = True,
    ) -> tuple[list[Translation], Setup]:
        """With `markup` the texts are HTML or XML. Without `record` they stay out of the log and the metrics."""
        check_texts(texts)
        check_texts(contexts or ())
        marked = [Marked(text, ignored_tags) for text in texts] if markup else []
        texts = [text.text for text in marked] if markup else list(texts)
        setup = self.prepare(texts, source, target, memories, glossaries)
        done = setup.translator.translate(texts, context=contexts)
        if record:
            self.record(texts, done, setup)
        if markup:
            done = [replace(one, text=text.restore(one.text)) for one, text in zip(done, marked, strict=True)]
        return done, setup

    def prepare(
        self, texts: Sequence[str], source: str | None, target: str, memories: Names = None, glossaries: Names = None
    ) -> Setup:
        """The translator for these texts. Where no glossary is named, those named like the memories apply."""
        source, target = self._languages(texts, source, target)
        if memories is None:
            opened = choice.choose(self.candidates(source, target), texts, self.affinity(source, target))
        else:
            opened = self._open(Memory, memories, source, target)
        if glossaries is None:
            names = [*(memory.name for memory in opened), *self.service.glossaries]
            terms = self.reading(Glossary).serving(source, target, names)
        else:
            terms = self._open(Glossary, glossaries, source, target)
        return Setup(self.service.translator(source, target, opened, terms), source, target, opened, terms)

    def split(self, text: str, source: str | None, target: str) -> tuple[list[str], str]:
        """The text's segments between what needs no translation, and its language."""
        check_texts([text])
        source, target = self._languages([text], source, target)
        memories = self.candidates(source, target)
        return split(text, source, lambda line: any(memory.same_shape(line) for memory in memories)), source

    def candidates(self, source: str, target: str) -> list[Memory]:
        return [memory for memory in self.reading(Memory).serving(source, target) if len(memory)]

    def affinity(self, source: str, target: str) -> choice.Affinity:
        return lambda memories, texts: self.service.translator(source, target, memories, []).affinity(texts)

    def detect_source(self, texts: Sequence[str], target: str) -> tuple[str, float]:
        """The likeliest of the languages that are translated into `target`, with a confidence."""
        models = self.service.models
        sources = [source for source in dict.fromkeys(pair[0] for pair in models.pairs) if models.find(source, target)]
        if not sources:
            raise InputError(f"this service does not translate into {target}; it has {models}")
        return detect(" ".join(choice.sample(texts)), sources)

    def record(self, texts: Sequence[str], done: Sequence[Translation], setup: Setup) -> None:
        for origin, count in Counter(translation.origin for translation in done).items():
            self.service.metrics.segments.labels(origin).inc(count)
        self.service.characters[self.id] += sum(map(len, texts))
        if self.service.log and texts:
            self.service.log.append(texts, setup.source, setup.target, self.name)

    def learn(self, pair: Pair, source: str, target: str, memory: str | None = None) -> tuple[Memory, int]:
        """Store a correction in the place of other translations of its text. It is on disk when this returns."""
        catalogue = self.writing(Memory)
        with self.service.store.transaction():
            opened = catalogue.open(self._own_memory() if memory is None else memory, source, target, create=True)
            id = opened.correct(pair)
        self.service.metrics.learned.inc()
        return opened, id

    def _languages(self, texts: Sequence[str], source: str | None, target: str) -> tuple[str, str]:
        target = normal(target)
        source = normal(source) if source else self.detect_source(texts, target)[0]
        self.service.models.check(source, target)
        return source, target

    def _own_memory(self) -> str:
        catalogue = self.reading(Memory)
        if self._key is None or self._key.unlimited or CORRECTIONS in catalogue:
            return CORRECTIONS
        titles = catalogue.titles()
        if len(titles) > 1:
            raise InputError("name the memory that is to learn this")
        return titles[0].name if titles else self._key.name

    @staticmethod
    def few[Item](named: Sequence[Item]) -> Sequence[Item]:
        if len(named) > limits.MAX_NAMED:
            raise LimitError(f"a request may name at most {limits.MAX_NAMED} memories, glossaries or languages")
        return named

    def _open[Kind: (Memory, Glossary)](
        self, kind: type[Kind], named: Sequence[Any], source: str, target: str
    ) -> list[Kind]:
        """What is named must exist, but may be empty so far."""
        catalogue = self.reading(kind)
        return [
            one if isinstance(one, kind) else catalogue.open(one, source, target)
            for one in dict.fromkeys(self.few(named))
            if isinstance(one, kind) or catalogue.collections(one)
        ]


def check_texts(texts: Sequence[str]) -> None:
    if len(texts) > limits.MAX_TEXTS:
        raise LimitError(f"a request may have at most {limits.MAX_TEXTS:,} texts; send more as a file")
    if sum(map(len, texts)) > limits.MAX_CHARACTERS:
        raise LimitError(f"a request may have at most {limits.MAX_CHARACTERS:,} characters; send more as a file")
    try:
        "".join(texts).encode()
    except UnicodeError as error:
        raise InputError("the text is not valid Unicode") from error
