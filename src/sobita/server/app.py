"""The application: the native API, the dialects and the page, behind the guard."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

import anyio.to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from starlette.exceptions import HTTPException

from sobita.server import api, limits
from sobita.server.dialects import DIALECTS
from sobita.server.guard import Guard, refusal
from sobita.server.service import Service

_WEB = Path(__file__).with_name("web")
# Windows keeps its media types in the registry, where scripts are often plain text.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def create_app(service: Service, hosts: Collection[str] = ()) -> FastAPI:
    """`hosts` are the names to answer to besides loopback. A shared service without them answers to any."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = limits.WORKERS
        yield
        service.jobs.close()

    app = FastAPI(
        title="sobita",
        version=version("sobita"),
        summary="Machine translation that learns from your memory, glossary and corrections",
        openapi_url="/api/openapi.json",
        docs_url=None,  # these pages load scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # traces would hold URLs, and those hold text
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
    )
    app.state.service = service
    protocols = (api.PROTOCOL, *DIALECTS)
    for protocol in protocols:
        app.include_router(protocol.router, prefix=protocol.prefix, include_in_schema=protocol is api.PROTOCOL)
    for file in sorted(filter(Path.is_file, _WEB.rglob("*"))):
        _serve_file(app, file)
    allowed = {host.lower() for host in hosts} if hosts or not service.shared else None
    app.add_middleware(Guard, service=service, protocols=protocols, hosts=allowed)
    return app


def _serve_file(app: FastAPI, file: Path) -> None:
    """Each of the page's files has a route of its own, so no part of a request is ever a path."""

    async def send(request: Request) -> Response:
        return FileResponse(file, media_type=_MEDIA_TYPES.get(file.suffix))

    app.add_route("/" + file.relative_to(_WEB).as_posix().removesuffix("index.html"), send)


async def _refuse(request: Request, error: Exception) -> Response:
    response = refusal(request.scope, error)
    response.headers.update(getattr(error, "headers", None) or {})
    return response
