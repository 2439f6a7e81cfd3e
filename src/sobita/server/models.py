"""Which model serves which language pair, and which models are in RAM."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakValueDictionary

from sobita.core.errors import InputError, ModelError
from sobita.text.languages import base, normal, serves

LanguagePair = tuple[str, str]
_PAIRS_IN_A_MESSAGE = 20


class Models:
    """Only the operator offers pairs, so no request decides what is downloaded.

    `load` gives the model of a name, and `default` the name for a pair that was offered without one.
    """

    def __init__(self, load: Callable[[str], Any], default: Callable[[str, str], str], budget_bytes: int) -> None:
        self._load = load
        self._default = default
        self._budget = budget_bytes
        self._names: dict[LanguagePair, str | None] = {}
        self._by_language: dict[LanguagePair, list[LanguagePair]] = {}
        self._kept: OrderedDict[str, Any] = OrderedDict()
        # A model that lost its place lives on while a request uses it, and must not be loaded a second time.
        self._alive: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._loading: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()

    def __str__(self) -> str:
        listed = ", ".join(" to ".join(pair) for pair in self.pairs[:_PAIRS_IN_A_MESSAGE])
        return listed + ", ..." * (len(self._names) > _PAIRS_IN_A_MESSAGE)

    @property
    def pairs(self) -> list[LanguagePair]:
        return list(self._names)

    @property
    def languages(self) -> list[str]:
        return list(dict.fromkeys(code for pair in self._names for code in pair))

    @property
    def loaded_bytes(self) -> int:
        with self._lock:
            return sum(model.nbytes for model in self._kept.values())

    def offer(self, source: str, target: str, name: str | None = None) -> None:
        """Serve a pair with this model, or with the default one. The first offer for a pair holds."""
        pair = normal(source), normal(target)
        if pair not in self._names:
            self._names[pair] = name
            self._by_language.setdefault(_language_key(*pair), []).append(pair)

    def offer_model(self, name: str, wanted: Iterable[LanguagePair] = ()) -> None:
        """Serve those of the `wanted` pairs that a model can, or else all that it names. This loads it."""
        model = self._named(name)
        pairs = [pair for pair in wanted if model.serves(*pair)] if wanted else model.pairs()
        if not pairs:
            fault = "serves none of the pairs given" if wanted else "does not name its languages; give them with --pair"
            raise ModelError(f"{name} {fault}")
        for source, target in pairs:
            self.offer(source, target, name)

    def find(self, source: str, target: str) -> LanguagePair | None:
        """The offered pair for these languages: the very same, or one that serves them, as en does en-US."""
        pair = normal(source), normal(target)
        if pair in self._names:
            return pair
        related = self._by_language.get(_language_key(*pair), ())
        # Any variety of the source language can be read, but the target's script and region have to be right.
        return next((offered for offered in related if serves(offered[1], target)), None)

    def check(self, source: str, target: str) -> LanguagePair:
        if pair := self.find(source, target):
            return pair
        raise InputError(f"this service does not translate {source} to {target}; it has {self}")

    def get(self, source: str, target: str) -> Any:
        pair = self.check(source, target)
        name = self._names[pair] = self._names[pair] or self._default(*pair)
        return self._named(name)

    def _named(self, name: str) -> Any:
        with self._lock:
            loading = self._loading[name]
        with loading:  # requests for other models go on meanwhile
            model = self._alive.get(name)
            if model is None:
                model = self._alive[name] = self._load(name)
        with self._lock:
            self._kept[name] = model
            self._kept.move_to_end(name)
            while len(self._kept) > 1 and sum(kept.nbytes for kept in self._kept.values()) > self._budget:
                self._kept.popitem(last=False)
        return model


def _language_key(source: str, target: str) -> LanguagePair:
    source, target = ("nb" if base(code) == "no" else base(code) for code in (source, target))
    return source, target
