"""What every request passes first: checks of where it comes from and how big it is."""

import ipaddress
import time
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sobita.core.errors import LimitError
from sobita.server import limits
from sobita.server.errors import BusyError, ForbiddenError, explain
from sobita.server.protocol import Protocol
from sobita.server.service import Service

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; "
    "manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
_NEVER_BUSY = ("/api/health", "/api/metrics")


class _ForeignError(ForbiddenError):
    pass


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(scope: Scope, error: BaseException) -> Response:
    """The reply for an error, in the protocol of the request."""
    return scope["protocol"].failure(*explain(error))


class Guard:
    """`hosts` are the names that the service answers to besides loopback. None allows any, which only keys make safe.

    The first of `protocols` also speaks for the paths that belong to none.
    """

    def __init__(
        self, app: ASGIApp, service: Service, protocols: Sequence[Protocol], hosts: Collection[str] | None
    ) -> None:
        self._app = app
        self._service = service
        self._protocols = protocols
        self._hosts = hosts
        self._open = 0
        service.metrics.open_requests.set_function(lambda: self._open)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        path = scope["path"].lower()
        protocol = next((one for one in self._protocols if path.startswith(one.prefix + "/")), self._protocols[0])
        scope["protocol"] = protocol
        start, status = time.perf_counter(), 0

        async def reply(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        self._open += 1
        try:
            headers = Headers(scope=scope)
            self._check_sender(scope, headers)
            if self._open > limits.MAX_OPEN_REQUESTS and path not in _NEVER_BUSY:
                raise BusyError(f"the queue holds {limits.MAX_OPEN_REQUESTS} requests and is full; try again shortly")
            if protocol.rewrite:
                protocol.rewrite(scope)
            await self._app(scope, self._limited(scope, headers, receive), reply)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status:
                raise
            response = refusal(scope, error)
            if isinstance(error, _ForeignError):  # also in the dialect whose errors are HTTP successes
                response.status_code = 403
            await response(scope, receive, reply)
        finally:
            self._open -= 1
            self._service.metrics.requests.labels(protocol.name, status).inc()
            self._service.metrics.seconds.labels(protocol.name).observe(time.perf_counter() - start)

    def _check_sender(self, scope: Scope, headers: Headers) -> None:
        """Refuse what another site's page makes a browser send, also under a name that it has pointed at us."""
        host = headers.get("host", "").lower()
        name = _address(f"//{host}")[0]
        if self._hosts is not None and not is_loopback(name) and name not in self._hosts:
            raise _ForeignError("the service does not answer to this host name; see `sobita serve --allow-host`")
        if scope["path"] == "/" and scope["method"] in ("GET", "HEAD") and "origin" not in headers:
            return  # anyone may link to the page
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        # Old browsers tell of a GET's page only in Referer. Weblate sends that too, and is no browser.
        referer = headers.get("referer") if headers.get("user-agent", "").startswith("Mozilla/") else None
        if page := headers.get("origin") or referer:
            name, address = _address(page)
            # A proxy may put its own address for us into Host.
            foreign = foreign or not name or (address != host and name not in (self._hosts or ()))
        if foreign:
            raise _ForeignError("requests from other sites' pages are refused")

    def _limited(self, scope: Scope, headers: Headers, receive: Receive) -> Receive:
        if len(scope["query_string"]) > limits.MAX_URL_BYTES:
            raise LimitError(f"a URL may have at most {limits.MAX_URL_BYTES // 2**10} KB")
        limit, header_key = limits.MAX_BODY_BYTES, scope["protocol"].header_key
        if header_key and headers.get("content-type", "").startswith("multipart/form-data"):
            self._service.admit(header_key(headers))
            limit = limits.MAX_UPLOAD_BYTES if scope["path"].endswith(scope["protocol"].uploads) else limit
        size = 0

        def check(size: int) -> None:
            if size > limit:
                raise LimitError(f"this request's body may have at most {limit // 2**20:,} MB")

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            check(size)
            return message

        check(int(headers.get("content-length", 0)))
        return counted


def _address(url: str) -> tuple[str, str]:
    """A URL's host name, and that with its port."""
    try:
        parts = urlsplit(url.lower())
    except ValueError:
        return "", ""
    return parts.hostname or "", parts.netloc
