"""Runs the searches of any number of callers in shared batches, one batch on each core.

A sentence joins a batch between two decoder steps and leaves it when it is done. Urgent sentences get batches of
their own, for which bulk batches stand aside.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from sobita.neural.network import Network
from sobita.neural.search import Search, advance, prepare

type Job[Value] = Generator[list[Search], None, Value]
"""Yields searches, and is resumed when all of them are over."""

_ROWS = 96
_ADMITTED_AT_ONCE = 16
_IDLE_SECONDS = 2.0
_LONGEST_WAIT_SECONDS = 0.05
"""For each step of a bulk batch, so that a stream of urgent work slows it but does not stop it."""


@dataclass
class _Task:
    job: Job[Any]
    future: Future[Any] = field(default_factory=Future)
    searches: list[Search] = field(default_factory=list)

    def resume(self) -> None:
        try:
            self.searches = next(self.job)
        except StopIteration as stop:
            self.future.set_result(stop.value)
        except Exception as error:
            self.future.set_exception(error)


@dataclass
class _Lane:
    waiting: deque[_Task] = field(default_factory=deque)
    workers: set[int] = field(default_factory=set)
    loads: dict[int, int] = field(default_factory=dict)  # sentences in the batch of each busy worker


class Scheduler:
    def __init__(self, network: Network, threads: int) -> None:
        self._network, self._threads = network, threads
        self._urgent, self._bulk = _Lane(), _Lane()
        self._changed = threading.Condition()

    def submit[Value](self, jobs: Iterable[Job[Value]], *, urgent: bool) -> list[Future[Value]]:
        """Jobs start in the order given. One whose future is cancelled before that is dropped."""
        tasks, lane = [_Task(job) for job in jobs], self._urgent if urgent else self._bulk
        with self._changed:
            lane.waiting += tasks
            for number in range(min(self._threads, len(lane.waiting) + len(lane.loads))):
                if number not in lane.workers:
                    lane.workers.add(number)
                    threading.Thread(target=self._work, args=(lane, number), name="sobita", daemon=True).start()
            self._changed.notify_all()
        return [task.future for task in tasks]

    def _work(self, lane: _Lane, number: int) -> None:
        batch: list[_Task] = []
        while (admitted := self._admit(lane, number, batch)) is not None:
            for task in admitted:
                if task.future.set_running_or_notify_cancel():
                    task.resume()
                    batch.append(task)
            self._step([task for task in batch if not task.future.done()])
            batch = [task for task in batch if not task.future.done()]

    def _admit(self, lane: _Lane, number: int, batch: list[_Task]) -> list[_Task] | None:
        """This worker's share of the waiting tasks, or None when it has been idle long enough to end."""
        with self._changed:
            if not batch:
                if lane.loads.pop(number, None):
                    self._changed.notify_all()
                if not self._changed.wait_for(lambda: lane.waiting, _IDLE_SECONDS):
                    lane.workers.remove(number)
                    return None
            lane.loads[number] = len(batch)
            share = -(-(len(lane.waiting) + sum(lane.loads.values())) // self._threads) - len(batch)
            room = _ROWS - sum(search.beam for task in batch for search in task.searches)
            # The encoder is efficient only on several sentences, so a full batch waits until there is room for them.
            count = min(len(lane.waiting), max(share, not batch), _ADMITTED_AT_ONCE) if room >= _ADMITTED_AT_ONCE else 0
            admitted = [lane.waiting.popleft() for _ in range(count)]
            lane.loads[number] += count
            if lane is self._bulk:
                self._changed.wait_for(lambda: number + len(self._urgent.loads) < self._threads, _LONGEST_WAIT_SECONDS)
            return admitted

    def _step(self, batch: list[_Task]) -> None:
        searches = [search for task in batch for search in task.searches if search.live]
        try:
            if searches:
                prepare(self._network, searches)
                advance(self._network, searches)
        except Exception as error:
            for task in batch:
                task.future.set_exception(error)
            return
        for task in batch:
            if not any(search.live for search in task.searches):
                task.resume()
