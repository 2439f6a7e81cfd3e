"""DeepL, for Weblate and the `deepl` library."""

import asyncio
from pathlib import PurePath

from fastapi import APIRouter, Response

from sobita.core.errors import InputError, NotFoundError
from sobita.server import files
from sobita.server.dialects import common, deepl_glossaries
from sobita.server.dialects.deepl_glossaries import TheCaller, named_glossaries
from sobita.server.dialects.fields import Asked, Fields
from sobita.server.jobs import Job
from sobita.server.protocol import Json, Protocol, authorization
from sobita.server.service import Caller
from sobita.text.languages import base, english_name

router = APIRouter()
router.include_router(deepl_glossaries.router)

_NO_QUOTA = 10**12
_STATES = {"queued": "queued", "running": "translating", "done": "done", "failed": "error"}


@router.post("/v2/translate")
def translate(asked: Asked, caller: TheCaller) -> Response:
    texts = asked.texts("text")
    done, source = common.translate(
        caller,
        texts,
        asked.optional("source_lang"),
        asked.text("target_lang"),
        glossaries=named_glossaries(asked, caller),
        markup=asked.optional("tag_handling") in ("xml", "html"),
        ignored_tags=set(asked.items("ignore_tags")),
    )
    translations = [
        {"text": translation, "detected_source_language": base(source).upper(), "billed_characters": len(text)}
        for text, translation in zip(texts, done, strict=True)
    ]
    return Json({"translations": translations})


@router.api_route("/v2/languages", methods=["GET", "POST"])
def languages(asked: Asked, caller: TheCaller) -> Response:
    sources, targets = _languages(caller)
    codes = targets if asked.optional("type") == "target" else sources
    return Json([{"language": code.upper(), "name": english_name(code), "supports_formality": False} for code in codes])


@router.get("/v3/languages")
def languages_by_use(asked: Asked, caller: TheCaller) -> Response:
    sources, targets = ([], []) if asked.optional("resource") == "write" else _languages(caller)
    return Json(
        [
            {
                "lang": code,
                "name": english_name(code),
                "usable_as_source": code in sources,
                "usable_as_target": code in targets,
                "features": {},
            }
            for code in dict.fromkeys(sources + targets)
        ]
    )


@router.get("/v2/glossary-language-pairs")
def glossary_languages(caller: TheCaller) -> Response:
    pairs = dict.fromkeys((base(source), base(target)) for source, target in caller.service.models.pairs)
    return Json({"supported_languages": [{"source_lang": source, "target_lang": target} for source, target in pairs]})


@router.api_route("/v2/usage", methods=["GET", "POST"])
def usage(caller: TheCaller) -> Response:
    return Json({"character_count": caller.service.characters[caller.id], "character_limit": _NO_QUOTA})


@router.post("/v2/document")
def start_document(asked: Asked, caller: TheCaller) -> Response:
    upload = asked.file("file")
    upload = upload._replace(name=asked.optional("filename") or upload.name)
    wanted = asked.optional("output_format")
    if wanted and f".{wanted.lower()}" != PurePath(upload.base_name).suffix.lower():
        raise InputError("a document keeps its format; leave out output_format")
    source, target = asked.optional("source_lang"), asked.text("target_lang")
    job = files.start_translation(caller, upload, source, target, glossaries=named_glossaries(asked, caller))
    return Json({"document_id": job.id, "document_key": job.id})  # the id is a secret already


@router.post("/v2/document/{id}")
async def document_status(id: str, asked: Asked, caller: TheCaller) -> Response:
    job = _document(id, asked, caller)
    # The library sleeps 5 seconds between questions, which a small file should not have to sit out.
    await asyncio.wait([asyncio.wrap_future(job.ended)], timeout=2)
    status = {"document_id": job.id, "status": _STATES[job.state]}
    return Json(status | {"error_message": job.failure[1]} if job.failure else status)


@router.post("/v2/document/{id}/result")
async def document_result(id: str, asked: Asked, caller: TheCaller) -> Response:
    job = _document(id, asked, caller)
    await job.wait()
    return files.download(job)


def _document(id: str, asked: Fields, caller: Caller) -> Job:
    job = caller.service.jobs.get(id, caller.id)
    if job.kind != "file" or asked.text("document_key") != job.id:
        raise NotFoundError("no such document")
    return job


def _languages(caller: Caller) -> tuple[list[str], list[str]]:
    pairs = caller.service.models.pairs
    return list(dict.fromkeys(base(source) for source, _ in pairs)), common.with_varieties(t for _, t in pairs)


def _failure(status: int, message: str) -> Response:
    return Json({"message": message}, 403 if status == 401 else common.harmless_status(status))


PROTOCOL = Protocol("deepl", "/deepl", router, _failure, authorization, uploads=("/v2/document",))
