"""Joining a Ray cluster or starting one, and running tasks on it."""

import logging
import os
import secrets
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

import ray

from sobita.core.errors import InputError, SobitaError
from sobita.engines import all_cores

LOCAL = "local"
_RETRIES = 5
_TASKS_PER_CORE = 3
_CONNECT_SECONDS = 10
_LOCAL_STORE_BYTES = 512 * 2**20


class Cluster:
    """`address` is that of the head node, as in `10.0.0.1:6379`, or `auto`, or `local` to start a cluster here.

    `cores` bounds how many are used. The first task makes the connection, and leaving a `with` block ends it.
    """

    def __init__(self, address: str, cores: int | None = None) -> None:
        self.address, self._limit = address, cores
        self._connected = False

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._connected:
            ray.shutdown()

    def cores(self) -> int:
        """As of now, since nodes come and go."""
        self._connect()
        return max(1, int(min(ray.cluster_resources().get("CPU", 0), self._limit or float("inf"))))

    def tasks_at_once(self) -> int:
        """Enough that a slow task leaves no core idle, unless that would take more cores than were allowed."""
        bounded = self._limit and self.address != LOCAL
        return self.cores() * (1 if bounded else _TASKS_PER_CORE)

    def put(self, value: object) -> Any:
        """Given to a task, the reference arrives as the value. Each node fetches it once."""
        self._connect()
        with _explained():
            return ray.put(value)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        self._connect()
        with _explained():
            return ray.get(_task(function).remote(*arguments))

    def map(self, function: Callable[..., Any], shared: tuple[Any, ...], items: Iterable[Any]) -> Iterator[Any]:
        """`function(*shared, item)` for each item, in order. The task of a lost worker is run again."""
        running: deque[Any] = deque()
        room = self.tasks_at_once()
        try:
            with _explained():
                for item in items:
                    running.append(_task(function).remote(*shared, item))
                    if len(running) >= room:
                        room = self.tasks_at_once()
                    while len(running) >= room:
                        yield ray.get(running.popleft())
                while running:
                    yield ray.get(running.popleft())
        finally:
            for task in running if ray.is_initialized() else ():
                ray.cancel(task)

    def _connect(self) -> None:
        if self._connected or ray.is_initialized():
            return
        quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            if self.address == LOCAL:
                with private_start():
                    size: dict[str, Any] = {
                        "num_cpus": self._limit or all_cores(),
                        "object_store_memory": _LOCAL_STORE_BYTES,
                    }
                    ray.init(LOCAL, num_gpus=0, include_dashboard=False, **size, **quiet)
            else:
                _check_listening(self.address)
                ray.init(self.address, **quiet)
        except Exception as error:  # Ray raises even a bare one
            raise SobitaError(f"cannot use the Ray cluster {self.address}: {error}") from error
        self._connected = True


def private_start() -> AbstractContextManager[Any]:
    """Ray nodes started in this block listen on loopback only, admit only this process's token, and report to nobody.

    Ray has no option against its dashboard process, which queries the cloud providers' metadata addresses even when
    both the dashboard and usage statistics are off.
    """
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_AUTH_MODE="token")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = False  # read from the environment when Ray was imported
    return patch.object(ray._private.node.Node, "start_api_server")


def _check_listening(address: str) -> None:
    """Ray would go on trying for minutes."""
    if address != "auto":
        host, _, port = address.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or int(port) >= 2**16:
            raise InputError(f"{address!r} is not a Ray address; give the head node's HOST:PORT, or auto, or local")
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()


@cache
def _task(function: Callable[..., Any]) -> Any:
    return ray.remote(num_cpus=1, max_retries=_RETRIES)(function)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        reason = str(cause or error).strip().rpartition("\n")[2]
        raise SobitaError(f"a Ray worker failed: {reason}") from error
