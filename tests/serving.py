"""A service on a free loopback port, with a stand-in for the model."""

import copy
import re
import threading
import time
from contextlib import contextmanager
from difflib import SequenceMatcher

import pytest
import uvicorn

from sobita.core.engine import Rendering
from sobita.core.records import AppliedTerm, Match, Translation
from sobita.server import running
from sobita.server.app import create_app
from sobita.server.models import Models
from sobita.server.service import Service
from sobita.store import Store
from sobita.text.checks import problems
from sobita.text.segment import Segment

WORDS = {"open": "öffne", "the": "den", "folder": "Ordner", "file": "Datei", "red": "rote", "and": "&", "test": "Test"}


class FakeModel:
    nbytes = 100

    def __init__(self, name):
        self.name = name

    def pairs(self):
        return [("en", "de"), ("en", "fr"), ("fr", "de")]

    def serves(self, source, target):
        return (source, target) in self.pairs()


def similarity(first, second):
    return SequenceMatcher(None, first.lower().split(), second.lower().split()).ratio()


class FakeTranslator:
    """Translates word by word, gives stored translations as they are, and obeys one-word terms."""

    def __init__(self, source, target, *, model, memory, glossary):
        self.source, self.target = source, target
        self.memories, self.glossaries, self.own = memory, glossary, []

    @property
    def pairs(self):
        return self.own + [(one.name, pair) for one in self.memories for pair in reversed(list(one))]

    @property
    def terms(self):
        return {term.source: term.target for one in self.glossaries[::-1] for term in one if term.rule != "forbid"}

    def translate(self, texts, *, context=None):
        return list(self.stream(zip(texts, context or [""] * len(texts), strict=True)))

    def stream(self, segments):
        return (self._one(*segment) for segment in segments)

    def with_pairs(self, pairs, name):
        extended = copy.copy(self)
        extended.own = [(name, pair) for pair in pairs]
        return extended

    def affinity(self, texts):
        return {
            name: sum(max(similarity(t, p.source) for n, p in self.pairs if n == name) for t in texts) / len(texts)
            for name in {name for name, _ in self.pairs}
        }

    def _one(self, text, context):
        ranked = sorted(self.pairs, key=lambda found: found[1].context != context)
        matches = [Match(pair.source, pair.target, similarity(text, pair.source), name) for name, pair in ranked]
        matches = tuple(match for match in matches if match.similarity >= 0.5)
        if exact := [match for match in matches if match.source == text]:
            return Translation(exact[0].target, "exact", (exact[0],))
        segment, words = Segment(text, self.source, self.target), WORDS | self.terms
        rendered = [re.sub(r"\w+", lambda word: words.get(word[0].lower(), word[0]), s) for s in segment.sentences]
        output = segment.restore([Rendering(sentence) for sentence in rendered])
        terms = tuple(AppliedTerm(*term) for term in self.terms.items() if term[0] in text)
        return Translation(output, "adapted" if matches else "model", matches, terms, tuple(problems(text, output)))


def fake_service(make_translator=FakeTranslator, **settings):
    models = Models(FakeModel, lambda source, target: f"{source}-{target}", 1000)
    models.offer_model("fake")
    return Service(Store(), models, make_translator, **settings)


def modernmt_client(url, key):
    client = pytest.importorskip("modernmt").ModernMT(key)
    client._ModernMT__base_url = f"{url}/modernmt"
    return client


@contextmanager
def serving(service, hosts=()):
    """Yield the URL of the running service."""
    server = uvicorn.Server(running.configure(create_app(service, hosts)))
    with running.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.002)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
