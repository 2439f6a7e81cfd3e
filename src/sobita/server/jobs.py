"""Work that outlasts a request: translating a file, an import or an export."""

import asyncio
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import IO, Literal

from fastapi import HTTPException

from sobita.core.errors import NotFoundError
from sobita.core.records import Translation
from sobita.server import limits
from sobita.server.errors import BusyError, explain

JobKind = Literal["file", "import", "export"]
JobState = Literal["queued", "running", "done", "failed"]

_WORKERS_PER_KIND = 2
_PIECE_BYTES = 2**18
_SWEEP_SECONDS = 60


class _Cancelled(Exception):
    pass


class Job:
    """Its result lies in a file without a name, so that no text stays behind even if the process is killed."""

    def __init__(self, kind: JobKind, name: str, owner: int | None) -> None:
        self.id = secrets.token_hex(16)
        self.kind = kind
        self.name = name
        self.owner = owner
        self.state: JobState = "queued"
        self.source: str | None = None
        self.target: str | None = None
        self.done = 0
        self.total: int | None = None
        self.counts: dict[str, int] = {}
        self.notes: list[str] = []
        self.segments: list[tuple[str, Translation]] = []
        self.failure: tuple[int, str] | None = None
        self.size: int | None = None
        """Of the result, once there is one."""
        self.ended: Future[None] = Future()
        self.ended.set_running_or_notify_cancel()  # so that a waiter who gives up cannot cancel it
        self.expires = float("inf")
        self.cancelled = False
        self.inputs = ExitStack()
        """Closed when the job ends."""
        self._result: IO[bytes] | None = None
        self._reading = threading.Lock()

    def __del__(self) -> None:
        if self._result:  # not before, since a download may outlast the job's deletion
            self._result.close()

    def advance(self, count: int) -> None:
        """Report progress. This is also where a cancelled job stops."""
        if self.cancelled:
            raise _Cancelled
        self.done += count

    async def wait(self) -> None:
        """Until the job has ended. If it failed, so does the request that waits."""
        await asyncio.wrap_future(self.ended)
        if self.failure:
            raise HTTPException(*self.failure)

    def save(self, pieces: Iterable[bytes]) -> None:
        self._result = tempfile.TemporaryFile()  # noqa: SIM115
        self._result.writelines(pieces)
        self.size = self._result.tell()

    def read(self) -> Iterator[bytes]:
        assert self._result
        for offset in range(0, self.size or 0, _PIECE_BYTES):
            with self._reading:
                self._result.seek(offset)
                piece = self._result.read(_PIECE_BYTES)
            yield piece

    def run(self, work: Callable[[Job], None]) -> None:
        self.state = "running"
        try:
            with self.inputs:
                self.advance(0)
                work(self)
        except _Cancelled:
            self.failure = 404, "the job was cancelled"
        except Exception as error:
            self.failure = explain(error)
        self.state = "failed" if self.failure else "done"
        self.expires = time.monotonic() + limits.JOB_SECONDS
        self.ended.set_result(None)


class Jobs:
    """Each kind of job has its own workers, so that a long translation holds up no import."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._open: set[Job] = set()
        self._workers = {kind: ThreadPoolExecutor(_WORKERS_PER_KIND, kind) for kind in ("file", "import", "export")}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._sweep, daemon=True).start()

    def count_open(self) -> int:
        return len(self._open)

    def start(self, job: Job, work: Callable[[Job], None]) -> Job:
        with self._lock:
            if len(self._open) >= limits.MAX_OPEN_JOBS or self._closed.is_set():
                job.inputs.close()
                raise BusyError(f"the queue holds {limits.MAX_OPEN_JOBS} jobs and is full; try again later")
            if len(self._jobs) >= limits.MAX_KEPT_JOBS:
                del self._jobs[min(self._jobs.values(), key=lambda old: old.expires).id]
            self._jobs[job.id] = job
            self._open.add(job)
            self._workers[job.kind].submit(self._run, job, work)
        return job

    def get(self, id: str, owner: int | None) -> Job:
        job = self._jobs.get(id)
        if job is None or job.owner != owner:
            raise NotFoundError("no such job; a job is kept for an hour after it ends, and not over a restart")
        return job

    def drop(self, job: Job) -> None:
        """Stop a job if it still runs, and forget it."""
        job.cancelled = True
        with self._lock:
            self._jobs.pop(job.id, None)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for job in self._open:
                job.cancelled = True
        for workers in self._workers.values():
            workers.shutdown()

    def _run(self, job: Job, work: Callable[[Job], None]) -> None:
        job.run(work)
        with self._lock:
            self._open.remove(job)

    def _sweep(self) -> None:
        while not self._closed.wait(_SWEEP_SECONDS):
            with self._lock:
                self._jobs = {id: job for id, job in self._jobs.items() if job.expires > time.monotonic()}
