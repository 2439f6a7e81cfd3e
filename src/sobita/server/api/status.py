"""What the service offers, and how it is doing."""

from typing import Literal

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from sobita.formats.documents.registry import BY_SUFFIX
from sobita.server.api.common import TheCaller
from sobita.server.protocol import TheService
from sobita.text.languages import english_name

router = APIRouter(tags=["status"])


class Health(BaseModel):
    status: Literal["ok"]
    version: str
    needs_key: bool


class Rights(BaseModel):
    key: str = Field(description="The key's name; empty while the service needs none.")
    writes: bool


class LanguagePair(BaseModel):
    source: str
    target: str


class Languages(BaseModel):
    pairs: list[LanguagePair]
    names: dict[str, str] = Field(description="Each code's English name.")


@router.get("/health")
async def health(request: Request, service: TheService) -> Health:
    """Needs no key."""
    return Health(status="ok", version=request.app.version, needs_key=service.needs_key)


@router.get("/me")
async def rights(caller: TheCaller) -> Rights:
    return Rights(key=caller.name, writes=caller.writes)


@router.get("/languages")
def languages(service: TheService) -> Languages:
    """Needs no key."""
    pairs = service.models.pairs
    return Languages(
        pairs=[LanguagePair(source=source, target=target) for source, target in pairs],
        names={code: english_name(code) for code in service.models.languages},
    )


@router.get("/formats")
async def formats() -> list[str]:
    """The suffixes of the files that can be translated. Needs no key."""
    return list(BY_SUFFIX)


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(caller: TheCaller) -> PlainTextResponse:
    """In Prometheus's text format."""
    return PlainTextResponse(generate_latest(caller.service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
