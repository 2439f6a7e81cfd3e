"""The training loop that fine-tuning and new models share."""

import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch.optim import Optimizer

from sobita.core.errors import InputError
from sobita.training.folder import RunFolder
from sobita.training.judging import loss
from sobita.training.recipes import Check, Limits, Listener, Outcome, Recipe
from sobita.training.samples import Rows, Sample, Sides, pack
from sobita.training.transformer import Transformer

_STEPS_BETWEEN_CHECKS = 2000  # at most; each epoch ends with one
_SECONDS_BETWEEN_SAVES = 180
_FALLING_SHARE = 0.7
_SETBACK = 0.6  # what is left of the rate after a check that is not the best
_EPOCHS_WITHOUT_DROPOUT = 1  # while every pair is new, it only slows learning
_UNSEEN_WORDS = 1024


class Lessons(NamedTuple):
    """Each epoch has all of `own`, and `general_count` of `general`, drawn anew."""

    own: Sequence[Sample]
    general: Sequence[Sample] = ()
    general_count: int = 0


class Judge(NamedTuple):
    score: Callable[[], float]
    best: Callable[..., float]  # min or max
    dev: Sequence[Sides]


@dataclass
class _Position:
    epoch: int = 0
    batch: int = 0
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # since the last check
    checks: list[tuple] = field(default_factory=list)


class Run:
    """Trains until a limit is met, keeping the best model in the folder. Goes on from a state that it finds there."""

    def __init__(
        self, transformer: Transformer, optimisers: list[Optimizer], lessons: Lessons, judge: Judge, recipe: Recipe
    ) -> None:
        self._transformer, self._optimisers, self._lessons = transformer, optimisers, lessons
        self._judge, self._recipe, self._at = judge, recipe, _Position()
        self._groups = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
        self._learned = {name: weight for name, weight in transformer.weights.items() if weight.requires_grad}
        self._seen = np.zeros(len(transformer.weights[transformer.output]), bool)
        digest = hashlib.blake2b(repr((recipe, lessons.general_count, judge.dev)).encode())
        for sample in (*lessons.own, *lessons.general):
            self._seen[sample.target[1:]] = True
            digest.update(sample.source.tobytes() + sample.target.tobytes())
        for weight in transformer.weights.values():
            digest.update(weight.detach().flatten()[:256].cpu().numpy().tobytes())
        self._signature = digest.hexdigest()

    def run(self, folder: RunFolder, origin: Path, limits: Limits, listener: Listener | None = None) -> Outcome:
        self._folder, self._origin, self._limits, self._tell = folder, origin, limits, listener or (lambda *_: None)
        self._began = self._saved = time.monotonic()
        self._cpu_saved = time.process_time()
        if not self._resume():
            self._check(0.0)
        while not (reason := self._reason_to_stop()):
            self._epoch()
        if reason != "time":
            folder.finish()
        checks, at = [Check(*check) for check in self._at.checks], self._at
        best = next(check for check in reversed(checks) if check.best)
        return Outcome(best, checks, reason, len(self._lessons.own), at.seconds, at.cpu_seconds)

    def _reason_to_stop(self) -> Literal["patience", "epochs", "time"] | None:
        if not any(Check(*check).best for check in self._at.checks[-self._limits.patience :]):
            return "patience"
        if self._at.epoch >= self._limits.epochs:
            return "epochs"
        return "time" if self._time_used() >= 1 else None

    def _time_used(self) -> float:
        return (time.monotonic() - self._began) / 60 / self._limits.minutes if self._limits.minutes else 0.0

    def _epoch(self) -> None:
        at, (own, general, count) = self._at, self._lessons
        random = np.random.default_rng([self._recipe.seed, at.epoch])
        drawn = [general[i] for i in np.resize(random.permutation(len(general)), count).tolist()]
        batches = pack([*own, *drawn], self._recipe.batch_tokens, random)
        between_checks = math.ceil(len(batches) / math.ceil(len(batches) / _STEPS_BETWEEN_CHECKS))
        for rows in batches[at.batch :]:
            used = max((at.epoch + at.batch / len(batches)) / self._limits.epochs, self._time_used())
            self.step(rows, used)
            at.steps += 1
            at.epoch, at.batch = divmod(at.epoch * len(batches) + at.batch + 1, len(batches))
            self._tell(used, None)
            due = at.batch % between_checks == 0 and at.steps - Check(*at.checks[-1]).steps >= self._recipe.spacing
            if due or at.epoch >= self._limits.epochs or self._time_used() >= 1:
                self._check(at.epoch + at.batch / len(batches))
                if self._reason_to_stop():
                    return
            elif time.monotonic() - self._saved > _SECONDS_BETWEEN_SAVES:
                self._save()

    def step(self, rows: Rows, used: float) -> None:
        """Learn one batch, at the rate for the share of the limits that is `used`."""
        at, recipe = self._at, self._recipe
        random = np.random.default_rng([recipe.seed, at.steps, 1])
        torch.manual_seed(random.integers(1 << 62))
        rising = max((at.steps + 1) / recipe.warmup, used / (1 - _FALLING_SHARE))
        factor = max(min(rising, 1, (1 - used) / _FALLING_SHARE), 0.01)
        setbacks = sum(not Check(*check).best for check in at.checks)
        for group, rate in self._groups:
            group["lr"] = rate * factor * _SETBACK**setbacks
        self._transformer.dropout = recipe.dropout if at.epoch >= _EPOCHS_WITHOUT_DROPOUT else 0.0
        batch = rows.on(self._transformer.device)
        mean = loss(self._transformer, batch, recipe.smoothing, self._words(random)) / len(batch.labels)
        mean.backward()
        if not torch.nn.utils.clip_grad_norm_(self._learned.values(), 1.0, foreach=True).isfinite():
            raise InputError(f"training diverged at step {at.steps + 1}; start again with a lower --rate")
        for optimiser in self._optimisers:
            optimiser.step()
            optimiser.zero_grad()
        at.losses.append(mean.item())

    def _words(self, random: np.random.Generator) -> tuple[torch.Tensor, ...] | None:
        """The words that occur in targets, and a sample that stands for the others: most of a large vocabulary."""
        unseen = np.flatnonzero(~self._seen)
        if len(unseen) < max(4 * _UNSEEN_WORDS, len(self._seen) / 3):
            return None
        words = np.union1d(np.flatnonzero(self._seen), random.choice(unseen, _UNSEEN_WORDS, replace=False))
        weights = np.where(self._seen[words], 0, np.log(len(unseen) / _UNSEEN_WORDS)).astype(np.float32)
        return tuple(torch.from_numpy(array).to(self._transformer.device) for array in (words, weights))

    def _check(self, epoch: float) -> None:
        at, score = self._at, self._judge.score()
        record = self._judge.best((Check(*check).score for check in at.checks), default=None)
        best = record is None or self._judge.best(record, score) != record
        seconds = at.seconds + time.monotonic() - self._saved
        check = Check(epoch, at.steps, seconds, float(np.mean(at.losses)) if at.losses else None, score, best)
        at.checks.append(tuple(check))
        at.losses.clear()
        if best:
            self._folder.save_model(self._transformer, self._origin)
        self._save()
        self._tell(max(epoch / self._limits.epochs, self._time_used()), check)

    def _save(self) -> None:
        now, cpu = time.monotonic(), time.process_time()
        self._at.seconds += now - self._saved
        self._at.cpu_seconds += cpu - self._cpu_saved
        self._saved, self._cpu_saved = now, cpu
        optimisers = [optimiser.state_dict() for optimiser in self._optimisers]
        weights = {name: weight.detach() for name, weight in self._learned.items()}
        state = {"weights": weights, "optimisers": optimisers, "position": asdict(self._at)}
        self._folder.save_state(self._signature, state)

    @torch.no_grad()
    def _resume(self) -> bool:
        if (state := self._folder.resume(self._signature)) is None:
            return False
        for name, weight in self._learned.items():
            weight.copy_(state["weights"][name])
        for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        groups = [group for optimiser in self._optimisers for group in optimiser.param_groups]  # loading replaced them
        self._groups = [(group, rate) for group, (_, rate) in zip(groups, self._groups, strict=True)]
        self._at = _Position(**state["position"])
        return True
