"""Greedy and beam search, a step at a time, for any mix of sentences at any stage."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sobita.core.engine import Example
from sobita.neural.gate import Gate, mixture
from sobita.neural.kernels.evidence import CANDIDATES, FAVOURITES, FEATURES, describe
from sobita.neural.kernels.lanes import IMPOSSIBLE
from sobita.neural.kernels.layers import best_tokens
from sobita.neural.keys import KeyCache
from sobita.neural.mixing import Neighbours
from sobita.neural.network import Cache, Network, Row, Step
from sobita.neural.prompts import Prompt
from sobita.neural.vocabulary import ID_BITS, ID_MASK, Source, Vocabulary

_GUESSES = 5

Options = tuple[tuple[int, ...], ...]
"""Token sequences, of which a hypothesis must write one next. With an empty one among them it is free."""


class Setting(NamedTuple):
    """What all searches of one translator have in common."""

    network: Network
    vocabulary: Vocabulary
    keys: KeyCache
    gate: Gate
    banned: np.ndarray
    prompt: Prompt
    language: str  # of the target


class Observation(NamedTuple):
    """One step as the gate saw it."""

    features: np.ndarray
    tokens: np.ndarray
    scores: np.ndarray


class Hypothesis:
    """A translation in the making. Row t of `attention` and entry t of each list belong to token t."""

    __slots__ = (
        *("attention", "bans", "foreseen", "model_scores", "options", "past"),
        *("place", "scores", "slot", "tokens", "trail"),
    )

    def __init__(self, past: Cache, limit: int, source_length: int, options: Options = ()) -> None:
        self.past, self.options = past, options
        self.tokens: list[int] = []
        self.scores = [0.0]  # running totals, so one longer than `tokens`
        self.model_scores = [0.0]
        self.trail = np.empty(limit, np.int32)
        self.attention = np.empty((limit, source_length), np.float32)
        self.place = (self.trail.ctypes.data, self.attention.ctypes.data)
        self.bans: dict[int, Sequence[int] | np.ndarray] = {}  # by position
        self.slot = 0  # the one that a slot token would write now, counted from 1
        self.foreseen: list[tuple[Row, Step]] = []  # steps already taken on guessed tokens

    def fork(self, length: int) -> Hypothesis:
        """A copy that has only the first `length` tokens, and the step after them if that was taken."""
        copy = Hypothesis(self.past.copy(length + 1), *self.attention.shape)
        copy.tokens, copy.bans = self.tokens[:length], {at: ids for at, ids in self.bans.items() if at <= length}
        copy.scores, copy.model_scores = self.scores[: length + 1], self.model_scores[: length + 1]
        copy.trail[:length], copy.attention[: length + 1] = self.trail[:length], self.attention[: length + 1]
        return copy

    def mean_score(self) -> float:
        return self.scores[-1] / max(len(self.tokens), 1)


class Search:
    """The search for one sentence. It is over when `live` is empty; `ended` then holds the results, best first."""

    def __init__(
        self, setting: Setting, source: Source, examples: Sequence[Example], beam: int, options: Options = ()
    ) -> None:
        self.setting, self.source, self.examples, self.beam = setting, source, examples, beam
        self.limit = min(3 * (len(source.ids) - source.first) + 12, setting.network.family.positions)
        self.limit = max([self.limit, *(min(len(option), setting.network.family.positions) for option in options)])
        past = setting.network.new_past(min(len(source.ids) + 8, self.limit))
        self.live = [Hypothesis(past, self.limit, len(source.ids), options)]
        self.ended: list[Hypothesis] = []
        self.pause = self.limit  # the length at which a hypothesis ends, finished or not
        self.encoded: Cache | None = None
        self.neighbours: Neighbours | None = None
        self.observations: list[Observation] | None = None  # set to a list to record the steps

    def resumed(self, hypothesis: Hypothesis, pause: int | None = None) -> Search:
        """A greedy search of the same sentence that goes on from a hypothesis."""
        search = object.__new__(Search)
        search.__dict__.update(
            self.__dict__, live=[hypothesis], ended=[], beam=1, pause=min(pause or self.limit, self.limit)
        )
        return search

    def unwritten(self, hypothesis: Hypothesis) -> list[int]:
        """The slots, counted from 1, that the hypothesis still lacks."""
        first = self.setting.vocabulary.slot
        written = {token >> ID_BITS for token in hypothesis.tokens if token & ID_MASK >= first}
        return [number for number in range(1, len(self.source.slots) + 1) if number not in written]


def prepare(network: Network, searches: Sequence[Search]) -> None:
    """Encode the sentences and fetch the keys of their examples."""
    fresh = [search for search in searches if search.encoded is None]
    if not fresh:
        return
    for search, encoded in zip(fresh, network.encode([search.source.ids for search in fresh]), strict=True):
        search.encoded = encoded
    for cache in {search.setting.keys for search in fresh}:
        group = [search for search in fresh if search.setting.keys is cache]
        keys = iter(cache.get([example for search in group for example in search.examples]))
        for search in group:
            usable = [(example, rows) for example, rows in zip(search.examples, keys, strict=False) if rows.facts]
            if usable:
                search.neighbours = Neighbours(search.source, *zip(*usable, strict=True))


def advance(network: Network, searches: Sequence[Search]) -> None:
    """Lengthen every live hypothesis by a token."""
    entries = [(search, hypothesis) for search in searches for hypothesis in search.live]
    alone = len(entries) == 1 and network.chains_rows
    step = _step_ahead(network, *entries[0]) if alone else network.step([_row(*entry) for entry in entries])
    for row, (search, hypothesis) in enumerate(entries):
        hypothesis.attention[len(hypothesis.tokens)] = step.attention[row, : len(search.source.ids)]
        _restrict(search, hypothesis, step.logits[row])

    width = max(FAVOURITES, *(search.beam for search in searches))
    tokens, scores = np.empty((len(entries), width), np.int64), np.empty((len(entries), width), np.float32)
    totals = np.empty(len(entries), np.float32)
    best_tokens(step.logits, tokens, scores, totals)
    offers = [
        _Offer(*each, 0.0) for each in zip(tokens.tolist(), scores.tolist(), step.logits, totals.tolist(), strict=True)
    ]
    for gate in {search.setting.gate for search in searches if search.neighbours}:
        rows = [row for row, (search, _) in enumerate(entries) if search.neighbours and search.setting.gate is gate]
        mixed = _mix(gate, [entries[row] for row in rows], np.array(rows), step, tokens, scores, totals)
        for row, (candidates, values, shift) in zip(rows, mixed, strict=True):
            offers[row] = _Offer(candidates, values, offers[row].logits, offers[row].total, shift)

    remaining = iter(offers)
    for search in searches:
        _choose(search, [next(remaining) for _ in search.live])


class _Offer(NamedTuple):
    """A row's candidates, best first. Any other token has the model's log probability plus `shift`."""

    tokens: list[int]
    scores: list[float]
    logits: np.ndarray
    total: float
    shift: float

    def model_score(self, token: int) -> float:
        return max(self.logits.item(token & ID_MASK) - self.total, -60.0)

    def score(self, token: int) -> float:
        for candidate, score in zip(self.tokens, self.scores, strict=True):
            if candidate & ID_MASK == token & ID_MASK:
                return max(score, -60.0)
        return self.model_score(token) + self.shift


def _row(search: Search, hypothesis: Hypothesis) -> Row:
    setting, position = search.setting, len(hypothesis.tokens)
    if position == hypothesis.past.cells.shape[1]:
        hypothesis.past = hypothesis.past.copy(position, 2 * position)
    token = (
        setting.vocabulary.fed(hypothesis.tokens[-1], search.source.slots) if position else setting.network.family.start
    )
    assert search.encoded is not None
    return Row(search.encoded, hypothesis.past, token, position)


def _step_ahead(network: Network, search: Search, hypothesis: Hypothesis) -> Step:
    """The step of a lone row. That mostly waits for weights, so a few guessed tokens go along, and may spare steps."""
    row = _row(search, hypothesis)
    if not hypothesis.foreseen or hypothesis.foreseen[0][0] != row:
        rows, vocabulary = [row], search.setting.vocabulary
        room = min(row.past.cells.shape[1], search.pause) - row.position - 1
        for token in _guesses(search, hypothesis)[:room]:
            rows.append(Row(row.source, row.past, vocabulary.fed(token, search.source.slots), rows[-1].position + 1))
        step = network.step(rows)
        hypothesis.foreseen = [(one, Step(*(part[i : i + 1] for part in step))) for i, one in enumerate(rows)]
    return hypothesis.foreseen.pop(0)[1]


def _guesses(search: Search, hypothesis: Hypothesis) -> Sequence[int]:
    if hypothesis.options and hypothesis.options[0]:
        return hypothesis.options[0][:_GUESSES]
    if not search.neighbours:
        return ()
    ids = search.neighbours.guess(hypothesis.trail[: len(hypothesis.tokens)], _GUESSES)
    slots = iter(search.unwritten(hypothesis))
    return [id | next(slots, 0) << ID_BITS if id >= search.setting.vocabulary.slot else id for id in ids]


def _restrict(search: Search, hypothesis: Hypothesis, logits: np.ndarray) -> None:
    """Rule out what may not be written now, and turn the stand-ins' logits into those of the two slot tokens."""
    vocabulary, slots = search.setting.vocabulary, search.source.slots
    if slots:
        best, blocked = IMPOSSIBLE, False
        for number in search.unwritten(hypothesis):
            if not (blocked and slots[number - 1].ordered):
                bare, spaced = vocabulary.stand_in_ids(slots[number - 1])
                if (value := max(logits[bare], logits[spaced])) > best:
                    best, hypothesis.slot = value, number
                    logits[vocabulary.slot] = logits[bare]
                    logits[vocabulary.slot + 1] = logits[spaced] if spaced != bare else IMPOSSIBLE
            blocked |= slots[number - 1].ordered
        for slot in slots:
            logits[vocabulary.lookalikes(slot.stand_in)] = IMPOSSIBLE
    if hypothesis.bans and len(hypothesis.tokens) in hypothesis.bans:
        logits[hypothesis.bans[len(hypothesis.tokens)]] = IMPOSSIBLE
    if not hypothesis.options or () in hypothesis.options:
        logits[search.setting.banned] = IMPOSSIBLE


def _mix(
    gate: Gate,
    entries: list[tuple[Search, Hypothesis]],
    rows: np.ndarray,
    step: Step,
    favourites: np.ndarray,
    favourite_scores: np.ndarray,
    totals: np.ndarray,
) -> list[tuple[list[int], list[float], float]]:
    tokens, scores = np.zeros((len(rows), CANDIDATES), np.int64), np.full((len(rows), CANDIDATES), IMPOSSIBLE)
    tokens[:, :FAVOURITES], scores[:, :FAVOURITES] = favourites[rows, :FAVOURITES], favourite_scores[rows, :FAVOURITES]
    places = np.array([(*s.neighbours.place, *h.place, len(h.tokens)) for s, h in entries if s.neighbours], np.int64)
    surprises = np.array([hypothesis.model_scores[-1] for _, hypothesis in entries])
    features = np.zeros((len(rows), CANDIDATES, FEATURES), np.float32)
    setting = entries[0][0].setting
    keys, traits = setting.keys.project(step.states), setting.vocabulary.traits
    describe(places, rows, surprises, step.logits, totals, keys, step.attention, traits, tokens, scores, features)
    for n, (search, _) in enumerate(entries):
        if search.observations is not None:
            search.observations.append(Observation(features[n].astype(np.float16), tokens[n] & ID_MASK, scores[n]))
    shares, factor = mixture(gate.outputs(features), scores)
    mixed = np.log(shares[..., 0] + shares[..., 1] + 1e-30)
    mixed[scores < IMPOSSIBLE / 2] = IMPOSSIBLE
    order = np.arange(len(rows))[:, None], np.argsort(-mixed, axis=1, kind="stable")
    return list(zip(tokens[order].tolist(), mixed[order].tolist(), np.log(factor).tolist(), strict=True))


def _choose(search: Search, offers: list[_Offer]) -> None:
    """Keep the best continuations. The beam narrows by one for each hypothesis that has ended."""
    room, vocabulary = search.beam - len(search.ended), search.setting.vocabulary
    moves = []
    for hypothesis, offer in zip(search.live, offers, strict=True):
        if hypothesis.options and () not in hypothesis.options:
            ranked = [(token, offer.score(token)) for token in {option[0]: None for option in hypothesis.options}]
        else:
            ranked = [
                (token | hypothesis.slot << ID_BITS if token & ID_MASK >= vocabulary.slot else token, score)
                for token, score in zip(offer.tokens[:room], offer.scores, strict=False)
                if score > IMPOSSIBLE / 2
            ] or [(vocabulary.end, -60.0)]
        moves += [(hypothesis.scores[-1] + score, token, hypothesis, offer) for token, score in ranked]
    if len(moves) > 1:
        moves = sorted(moves, key=lambda move: -move[0])[:room]

    search.live = []
    for i, (score, token, parent, offer) in enumerate(moves):
        # The last move from a hypothesis may use it up.
        shared = i + 1 < len(moves) and any(move[2] is parent for move in moves[i + 1 :])
        child = parent.fork(len(parent.tokens)) if shared else parent
        child.options = parent.options and tuple(option[1:] for option in parent.options if option[:1] == (token,))
        child.trail[len(child.tokens)] = token & ID_MASK
        child.tokens.append(token)
        child.scores.append(score)
        child.model_scores.append(offer.model_score(token))
        over = token == vocabulary.end or len(child.tokens) >= search.pause
        (search.ended if over else search.live).append(child)
    if not search.live:
        search.ended.sort(key=lambda ended: -ended.mean_score())
