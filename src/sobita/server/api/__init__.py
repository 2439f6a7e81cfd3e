"""The native API. Its OpenAPI description is at /api/openapi.json."""

from fastapi import APIRouter, Response

from sobita.server.api import jobs, status, stored, translation
from sobita.server.api.common import Failure
from sobita.server.protocol import Json, Protocol, authorization

_EXTRA_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


def _failure(status: int, message: str) -> Response:
    return Json({"error": message}, status, _EXTRA_HEADERS.get(status))


_router = APIRouter(responses={"4XX": {"model": Failure, "description": "Refused; nothing has changed"}})
for _part in (translation, jobs, stored, status):
    _router.include_router(_part.router)

PROTOCOL = Protocol("native", "/api", _router, _failure, authorization, uploads=("/files", "/import"))
