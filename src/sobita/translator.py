"""The one pipeline that every entrance calls: protect, look up, translate, restore, check."""

import copy
import hashlib
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from itertools import islice
from typing import Any, NamedTuple, overload

from sobita.core.engine import Example, Result, Sentence
from sobita.core.errors import InputError, NotFoundError
from sobita.core.recent import Recent
from sobita.core.records import AppliedTerm, Match, Pair, Problem, Progress, Translation
from sobita.engines import Adapt, AnyModel, Settings, all_cores, load_model, make_engine
from sobita.glossary.lookup import Lookup
from sobita.glossary.sources import open_glossary
from sobita.memory.files import is_memory_file
from sobita.memory.retrieval import Memories, Stored
from sobita.memory.sources import open_memory
from sobita.neural.engine import NeuralEngine
from sobita.neural.hub import default_model
from sobita.store import Glossary, Memory, Store
from sobita.text.checks import problems
from sobita.text.languages import normal
from sobita.text.segment import Segment, bare_pair

Name = str | os.PathLike[str]

_URGENT_SENTENCES = 40
_CHUNK = 48
_CHUNKS_AHEAD_PER_THREAD = 10
"""Results leave in order, so with fewer a sentence that needs several attempts would let the batches run empty."""
_SENTENCES_REMEMBERED = 4000
_MATCHES_PER_SENTENCE = 3
_lookups: Recent[Lookup] = Recent(16)


class _Pending(NamedTuple):
    """A segment on its way: either `stored`, or cut into sentences that an engine has."""

    text: str
    lookup: Lookup | None
    stored: Stored | None
    segment: Segment | None
    results: list[Future[Result]]


class Translator:
    """Translates from `source` to `target`. Any number of threads can share one.

    `model` is a Hugging Face name or a folder; OPUS-MT for the pair by default. `memory` and `glossary` each take a
    stored name, a file, or a list of them in order of rank. A memory name that does not exist is made by the first
    `learn`, or at once with `create`. `instance` holds settings for `adapt="instance"`: `pairs`, `variant`, `rate`.
    """

    def __init__(
        self,
        source: str,
        target: str,
        *,
        model: Name | AnyModel | None = None,
        memory: Name | Memory | Sequence[Name | Memory] | None = None,
        glossary: Name | Glossary | Sequence[Name | Glossary] | None = None,
        adapt: Adapt | None = None,
        beam: int = 1,
        threads: int | None = None,
        device: str = "auto",
        instance: Mapping[str, Any] | None = None,
        create: bool = False,
    ) -> None:
        self.source, self.target, self.adapt = normal(source), normal(target), adapt or "retrieval"
        self.threads = all_cores() if threads is None else threads
        settings = Settings(self.adapt, beam, self.threads, device, instance)
        self.glossaries: list[Glossary] = [
            one if isinstance(one, Glossary) else open_glossary(one, source, target) for one in _listed(glossary)
        ]
        self._absent: tuple[str, NotFoundError] | None = None
        self._memories = Memories(self._open_memories(_listed(memory), create))
        if model is None or isinstance(model, str | os.PathLike):
            model = load_model(default_model(source, target) if model is None else model)
        self.model = model
        uids = [one.uid for one in self._memories.memories]
        self.engine = make_engine(model, source, target, uids, settings)

    @property
    def memories(self) -> list[Memory]:
        """In order of rank."""
        if self._absent:
            raise self._absent[1]
        return self._memories.memories

    @overload
    def translate(self, text: str, *, context: str | None = None) -> Translation: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], *, context: str | Sequence[str] | None = None) -> list[Translation]: ...

    def translate(
        self, text: str | Iterable[str], *, context: str | Sequence[str] | None = None
    ) -> Translation | list[Translation]:
        """`context`, a msgctxt or key, chooses among stored translations of a text. Give one, or one for each text."""
        if isinstance(text, str) or not isinstance(text, Iterable):
            return self.translate([text], context=context)[0]
        texts = [_checked(one) for one in text]
        contexts = [context or ""] * len(texts) if context is None or isinstance(context, str) else context
        if len(contexts) != len(texts):
            raise InputError(f"there are {len(texts)} texts but {len(contexts)} contexts")
        segments = list(zip(texts, contexts, strict=True))
        # Longest first, so that no core is left with a long sentence at the end.
        distinct = sorted(dict.fromkeys(segments), key=lambda segment: -len(segment[0]))
        done = dict(zip(distinct, self._stream(distinct, awaited=len(distinct) < _CHUNK), strict=True))
        return [done[segment] for segment in segments]

    def stream(self, segments: Iterable[str | tuple[str, str] | None]) -> Iterator[Translation]:
        """Translate texts, or (text, context) pairs, in order and in bounded memory.

        It reads up to 500 ahead for each thread. A `None` makes it give out all that is due before it reads on.
        """
        return self._stream(segments, awaited=False)

    def learn(self, source: str, target: str, context: str = "") -> None:
        """Store a pair in the first named memory, in the place of its other translations of that text.

        When this returns, the pair is on disk and that memory ranks first.
        """
        pair = Pair(_checked(source), _checked(target), context)
        Memory.check(pair)
        others = self._memories.memories
        if self._absent:
            memory = open_memory(self._absent[0], self.source, self.target, create=True)
        elif writable := [one for one in others if not one.read_only]:
            memory = min(writable, key=lambda one: one.in_ram)
        else:
            raise InputError('learning needs a named memory, as in memory=["mine", "memory.tsv"]: files are only read')
        memory.correct(pair)
        self._memories, self._absent = Memories([memory, *(one for one in others if one is not memory)]), None

    def with_pairs(self, pairs: Iterable[Pair], name: str) -> Translator:
        """A translator that has these pairs as its first memory, in RAM only."""
        memory = Store.in_memory().memory("pairs", self.source, self.target, create=True)
        memory.add_all(pairs)
        memory.name = name
        extended = copy.copy(self)
        extended._memories = Memories([memory, *self.memories])
        return extended

    def index(self, progress: Progress | None = None) -> None:
        """Index the memories now. Otherwise the first translation after a change does."""
        if self.memories and self.adapt != "none":
            self._memories.index(progress)

    def warm(self, progress: Progress | None = None) -> None:
        """Have the engine prepare every pair of the memories now, rather than when it is first retrieved."""
        self.index()
        if not isinstance(self.engine, NeuralEngine):
            return

        def prepare(page: tuple[int, list[Example]], engine: NeuralEngine = self.engine) -> int:
            engine.setting.keys.get(page[1])
            return page[0]

        pages = self._memories.pages()
        with ThreadPoolExecutor(self.threads) as pool:
            while some := list(islice(pages, 8 * self.threads)):
                for count in pool.map(prepare, some):
                    if progress:
                        progress(count)

    def affinity(self, texts: Sequence[str]) -> dict[str, float]:
        """For each memory's name, the mean similarity of the texts' sentences to their nearest pair in it."""
        sentences = [sentence for text in texts for sentence in Segment(text, self.source, self.target).sentences]
        found = {}
        for memory in self.memories:
            nearest = Memories([memory]).examples(sentences, 1)
            found[memory.name] = sum(examples[0].similarity for examples in nearest if examples) / (len(nearest) or 1)
        return found

    def fingerprint(self) -> str:
        """Changes with anything that could change a translation."""
        facts = version("sobita"), self.source, self.target, self.adapt, self.engine.fingerprint, self._revisions()
        return hashlib.blake2b(repr(facts).encode(), digest_size=16).hexdigest()

    def _revisions(self) -> list[tuple[str, int]]:
        return [(one.uid, one.revision()) for kind in (self.memories, self.glossaries) for one in kind]

    def _open_memories(self, given: list[Name | Memory], create: bool) -> list[Memory]:
        opened = []
        for place, one in enumerate(given):
            try:
                opened.append(one if isinstance(one, Memory) else open_memory(one, self.source, self.target))
            except NotFoundError as error:
                if not isinstance(one, str) or is_memory_file(one) or (place and not create):
                    raise
                if create:
                    opened.append(open_memory(one, self.source, self.target, create=True))
                else:
                    self._absent = one, error
        return opened

    def _lookup(self) -> Lookup | None:
        if not self.glossaries:
            return None
        key = self.source, self.target, tuple((one.uid, one.revision()) for one in self.glossaries)
        return _lookups.get(key, lambda: Lookup([one.terms() for one in self.glossaries], self.source, self.target))

    def _stream(self, segments: Iterable[str | tuple[str, str] | None], *, awaited: bool) -> Iterator[Translation]:
        pending: deque[_Pending] = deque()
        started: dict[str, Future[Result]] = {}
        revisions = None
        try:
            for chunk, pause in _chunks(segments):
                if revisions != (revisions := self._revisions()) or len(started) > _SENTENCES_REMEMBERED:
                    started.clear()
                pending += self._start(chunk, awaited, started)
                ahead = 0 if pause else _CHUNK * _CHUNKS_AHEAD_PER_THREAD * self.threads
                while len(pending) > ahead or (pending and all(future.done() for future in pending[0].results)):
                    yield _finish(pending.popleft())
        finally:
            for future in (future for each in pending for future in each.results):
                future.cancel()

    def _start(
        self, segments: list[tuple[str, str]], awaited: bool, started: dict[str, Future[Result]]
    ) -> list[_Pending]:
        """Submits the sentences that are not yet among those `started`, and adds them."""
        memories, lookup = Memories(self.memories), self._lookup()
        found = [memories.stored(text, context) for text, context in segments]
        cut = [
            None if stored else Segment(text, self.source, self.target)
            for (text, _), stored in zip(segments, found, strict=True)
        ]
        distinct = dict.fromkeys(sentence for segment in cut if segment for sentence in segment.sentences)
        sentences = [sentence for sentence in distinct if sentence not in started]
        for first in range(0, len(sentences), _CHUNK):
            part = sentences[first : first + _CHUNK]
            examples = [()] * len(part) if self.adapt == "none" else memories.examples(part)
            work = [Sentence(text, similar, lookup) for text, similar in zip(part, examples, strict=True)]
            results = self.engine.submit(work, urgent=awaited and len(sentences) <= _URGENT_SENTENCES)
            started.update(zip(part, results, strict=True))
        return [
            _Pending(text, lookup, stored, segment, [started[s] for s in segment.sentences] if segment else [])
            for (text, _), stored, segment in zip(segments, found, cut, strict=True)
        ]


def _listed(given: object) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"a text must be a str, not {type(text).__name__}")
    try:
        text.encode()
    except UnicodeError as error:
        raise InputError("the text is not valid Unicode") from error
    return text


def _chunks(segments: Iterable[str | tuple[str, str] | None]) -> Iterator[tuple[list[tuple[str, str]], bool]]:
    """Runs of segments with their contexts, and whether the input pauses or ends after each."""
    chunk = []
    for segment in segments:
        if segment is not None:
            text, context = segment if isinstance(segment, tuple) else (segment, "")
            chunk.append((_checked(text), context))
        if segment is None or len(chunk) == _CHUNK:
            yield chunk, segment is None
            chunk = []
    yield chunk, True


def _finish(pending: _Pending) -> Translation:
    source, lookup, stored, segment, futures = pending
    if stored:
        terms, missed = _check_terms(lookup, [bare_pair(Pair(source, stored.text))] if lookup else [])
        return Translation(stored.text, "exact", (stored.match,), terms, (*missed, *problems(source, stored.text)))
    assert segment is not None
    results = [future.result() for future in futures]
    text = segment.restore([result.rendering for result in results])
    if not results:
        return Translation(text, "copied")
    matches = {
        (example.pair, example.memory): Match(*example.pair[:2], round(example.similarity, 3), example.memory)
        for result in results
        for example in result.examples[:_MATCHES_PER_SENTENCE]
    }
    ranked = tuple(sorted(matches.values(), key=lambda match: -match.similarity))
    terms, missed = _check_terms(lookup, zip(segment.sentences, (r.rendering.text for r in results), strict=True))
    return Translation(text, "adapted" if ranked else "model", ranked, terms, (*missed, *problems(source, text)))


def _check_terms(
    lookup: Lookup | None, sentences: Iterable[tuple[str, str]]
) -> tuple[tuple[AppliedTerm, ...], list[Problem]]:
    checks = [lookup.check(*sides) for sides in sentences] if lookup else []
    return tuple(term for terms, _ in checks for term in terms), [one for _, missed in checks for one in missed]
