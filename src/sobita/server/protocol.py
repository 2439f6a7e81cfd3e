"""What the native API and each dialect tell the application about themselves."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import Scope

from sobita.server.service import Caller, Service


class Json(JSONResponse):
    media_type = "application/json; charset=utf-8"  # OmegaT would take it for Latin-1


@dataclass(frozen=True)
class Protocol:
    name: str
    prefix: str
    router: APIRouter
    failure: Callable[[int, str], Response]
    """The reply for an error's status and message."""
    header_key: Callable[[Headers], str] | None = None
    """Finds the API key, in the protocols that carry it in a header."""
    uploads: tuple[str, ...] = ()
    """How the paths end that take big files. The key in the header is checked before these are read."""
    rewrite: Callable[[Scope], None] | None = None
    """Changes a request's method or path before it is routed."""


def authorization(headers: Headers) -> str:
    """The key after `Bearer` or `DeepL-Auth-Key`."""
    return headers.get("authorization", "").strip().rpartition(" ")[2]


async def _service(request: Request) -> Service:
    return request.app.state.service


def admitted_by(header_key: Callable[[Headers], str]) -> Callable[[Request], Coroutine[Any, Any, Caller]]:
    async def caller(request: Request) -> Caller:
        return request.app.state.service.admit(header_key(request.headers))

    return caller


TheService = Annotated[Service, Depends(_service)]
