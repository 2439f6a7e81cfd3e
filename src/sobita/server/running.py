"""Listening on an address until told to stop."""

import os
import socket
import sys
import threading

import uvicorn
from fastapi import FastAPI

from sobita.core.errors import InputError
from sobita.server import limits

_SHUTDOWN_SECONDS = 10
_EXIT_SECONDS = 15
_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int) -> socket.socket:
    """Take the address at once, so that a port in use is told before any model is loaded."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """A thread in the middle of a huge text cannot be interrupted, and the store needs no closing."""
        deadline = threading.Timer(_EXIT_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        await super().shutdown(sockets)


def configure(app: FastAPI) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http="h11",  # the faster parser puts no limit on headers
        h11_max_incomplete_event_size=2 * limits.MAX_URL_BYTES,
        ws="none",
        access_log=False,  # URLs hold text and keys in several dialects
        log_level="warning",
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until SIGINT or SIGTERM, then finish the open requests and cancel the jobs."""
    # A request changes threads several times, and by default could wait 5 ms at each for a job to let go.
    sys.setswitchinterval(_SWITCH_SECONDS)
    _Server(configure(app)).run([listener])
