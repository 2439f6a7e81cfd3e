"""LibreTranslate, for Weblate and `libretranslatepy`."""

from fastapi import APIRouter, Response

from sobita.server.dialects import common
from sobita.server.dialects.fields import Asked
from sobita.server.protocol import Json, Protocol, TheService
from sobita.text.detection import detect
from sobita.text.languages import english_name

router = APIRouter()


@router.get("/languages")
def languages(service: TheService) -> Response:
    """Needs no key, since Weblate sends none."""
    targets: dict[str, list[str]] = {code: [] for code in service.models.languages}
    for source, target in service.models.pairs:
        targets[source].append(target)
    return Json([{"code": code, "name": english_name(code), "targets": to} for code, to in targets.items()])


@router.post("/translate")
def translate(asked: Asked, service: TheService) -> Response:
    caller = service.admit(asked.optional("api_key") or "")
    texts, source = asked.texts("q"), asked.text("source")
    reply: dict[str, object] = {}
    if source == "auto":
        source, confidence = caller.detect_source(texts, asked.text("target"))
        guess = _guess(source, confidence)
        reply["detectedLanguage"] = [guess] * len(texts) if asked.is_list("q") else guess
    done, _ = common.translate(caller, texts, source, asked.text("target"), markup=asked.optional("format") == "html")
    return Json({"translatedText": done if asked.is_list("q") else done[0], **reply})


@router.post("/detect")
def detect_language(asked: Asked, service: TheService) -> Response:
    service.admit(asked.optional("api_key") or "")
    return Json([_guess(*detect(asked.text("q"), service.models.languages))])


def _guess(language: str, confidence: float) -> dict[str, str | float]:
    return {"language": language, "confidence": round(100 * confidence, 1)}


def _failure(status: int, message: str) -> Response:
    return Json({"error": message}, 403 if status == 401 else common.harmless_status(status))


PROTOCOL = Protocol("libretranslate", "/libretranslate", router, _failure)
