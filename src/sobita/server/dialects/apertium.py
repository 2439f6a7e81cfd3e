"""Apertium APy, for OmegaT and Weblate."""

from typing import Any

from fastapi import APIRouter, Response

from sobita.core.errors import InputError
from sobita.server.dialects import common
from sobita.server.dialects.fields import Asked
from sobita.server.protocol import Json, Protocol, TheService

router = APIRouter()


@router.get("/listPairs")
def list_pairs(service: TheService) -> Response:
    pairs = [[code.replace("-", "_") for code in pair] for pair in service.models.pairs]
    return _reply([{"sourceLanguage": source, "targetLanguage": target} for source, target in pairs])


@router.api_route("/translate", methods=["GET", "POST"])
def translate(asked: Asked, service: TheService) -> Response:
    caller = service.admit(asked.optional("key") or "")
    source, bar, target = asked.text("langpair").partition("|")
    if not bar:
        raise InputError("langpair must be like en|de")
    [done], _ = common.translate(caller, [asked.text("q")], source, target, markup=asked.optional("format") == "html")
    return _reply({"translatedText": done})


def _reply(data: Any, status: int = 200, message: str | None = None) -> Response:
    return Json({"responseStatus": status, "responseData": data, "responseDetails": message})


def _failure(status: int, message: str) -> Response:
    """An error is an HTTP success, since OmegaT reports anything else as a missing server."""
    return _reply(None, common.harmless_status(status), message)


PROTOCOL = Protocol("apertium", "/apertium", router, _failure)
