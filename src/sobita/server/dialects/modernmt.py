"""ModernMT, for Weblate and the `modernmt` library.

A ModernMT memory holds pairs and terms. Here it is a memory together with the glossary of the same name.
"""

import secrets
import uuid
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from starlette.datastructures import Headers
from starlette.types import Scope

from sobita.core.errors import InputError, NotFoundError
from sobita.formats.exchange.lines import read_lines
from sobita.server import choice, files
from sobita.server.dialects import common, modernmt_content
from sobita.server.dialects.fields import Asked, as_id
from sobita.server.protocol import Json, Protocol, admitted_by
from sobita.server.service import Caller, check_texts
from sobita.store import Glossary, Memory, Title
from sobita.text.detection import detect


def _key(headers: Headers) -> str:
    return headers.get("mmt-apikey", "")


TheCaller = Annotated[Caller, Depends(admitted_by(_key))]
router = APIRouter()

_PLAIN_FORMATS = (None, "text/plain")
_CONTEXT_LINES = 10_000
_ERROR_TYPES = {401: "AuthenticationException", 403: "AuthorizationException", 404: "NotFoundException"}


@router.get("/translate/languages")
def languages(caller: TheCaller) -> Response:
    codes = common.with_varieties(caller.service.models.languages)
    return _reply(codes + ["pes"] * ("fa" in codes))  # Weblate asks for Persian by this code


@router.get("/translate")
def translate(asked: Asked, caller: TheCaller) -> Response:
    texts, target, given = asked.texts("q"), asked.text("target"), asked.optional("source")
    source = given or caller.detect_source(texts, target)[0]
    ids = asked.items("hints") + _by_weight(asked.items("context_vector"))
    glossaries = asked.items("glossaries")
    done, _ = common.translate(
        caller,
        texts,
        source,
        target,
        memories=_named(caller, Memory, ids, source, target) if ids else None,
        glossaries=_named(caller, Glossary, glossaries, source, target) if glossaries else None,
        markup=asked.optional("format") not in _PLAIN_FORMATS,
    )
    guess = {} if given else {"detectedLanguage": source}
    replies = [
        {"translation": translation, "characters": len(text), "billedCharacters": len(text), **guess}
        for text, translation in zip(texts, done, strict=True)
    ]
    return _reply(replies if asked.is_list("q") else replies[0])


@router.get("/translate/detect")
def detect_language(asked: Asked, caller: TheCaller) -> Response:
    texts, among = asked.texts("q"), caller.service.models.languages
    check_texts(texts)
    replies = [{"detectedLanguage": detect(text, among)[0], "billedCharacters": len(text)} for text in texts]
    return _reply(replies if asked.is_list("q") else replies[0])


@router.get("/context-vector")
def context_vector(asked: Asked, caller: TheCaller) -> Response:
    """Each memory's similarity to the text, for each target language. A hint has the full weight."""
    source, limit = asked.text("source"), as_id(asked.optional("limit") or "10")
    if "content" in asked:
        with files.on_disk([modernmt_content.upload(asked, "content", "txt")]) as [path]:
            texts = list(islice(read_lines(path), _CONTEXT_LINES))
    else:
        texts = asked.text("text").splitlines()
    check_texts(texts := choice.sample(texts))
    catalogue, vectors = caller.reading(Memory), {}
    for target in caller.few(asked.items("targets")):
        caller.service.models.check(source, target)
        weights = {memory.name: 1.0 for memory in _named(caller, Memory, asked.items("hints"), source, target)}
        for memory, score in choice.rank(caller.candidates(source, target), texts, caller.affinity(source, target)):
            weights.setdefault(memory.name, round(score, 3))
        nearest = [f"{catalogue.title(name).id}:{weight}" for name, weight in weights.items() if weight]
        vectors[target] = ",".join(nearest[:limit])
    return _reply({"source": source, "vectors": vectors})


@router.get("/memories")
def list_memories(caller: TheCaller) -> Response:
    return _reply([_described(title) for title in caller.reading(Memory).titles()])


@router.post("/memories")
def create_memory(asked: Asked, caller: TheCaller) -> Response:
    """Weblate expects a repeated name to give the same memory."""
    name, catalogue = asked.text("name"), caller.writing(Memory)
    with caller.service.store.transaction():
        title = next((title for title in catalogue.titles() if common.shown_name(title) == name), None)
        title = title or catalogue.create(_free_name(caller, name), asked.optional("description") or "")
    return _reply(_described(title))


@router.get("/memories/{id}")
def get_memory(id: int, caller: TheCaller) -> Response:
    return _reply(_described(caller.reading(Memory).title(id)))


@router.put("/memories/{id}")
def edit_memory(id: int, asked: Asked, caller: TheCaller) -> Response:
    memories, glossaries = caller.writing(Memory), caller.writing(Glossary)
    with caller.service.store.transaction():
        old, name = memories.title(id), asked.optional("name")
        name = _free_name(caller, name) if name and name != common.shown_name(old) else None
        if old.name in glossaries:
            glossaries.update(old.name, name=name)
        description = asked.text("description") if "description" in asked else None
        return _reply(_described(memories.update(id, name=name, description=description)))


@router.delete("/memories/{id}")
def delete_memory(id: int, caller: TheCaller) -> Response:
    memories, glossaries = caller.writing(Memory), caller.writing(Glossary)
    with caller.service.store.transaction():
        title = memories.title(id)
        memories.delete(id)
        if title.name in glossaries:
            glossaries.delete(title.name)
    return _reply(_described(title))


@router.post("/memories/{id}/content")
def add_content(id: int, asked: Asked, caller: TheCaller) -> Response:
    add = modernmt_content.import_tmx if "tmx" in asked else modernmt_content.add_pair
    return _imported(id, add(caller, caller.writing(Memory).title(id), asked))


@router.put("/memories/{id}/content")
def replace_content(id: int, asked: Asked, caller: TheCaller) -> Response:
    return _imported(id, modernmt_content.add_pair(caller, caller.writing(Memory).title(id), asked, replace=True))


@router.post("/memories/{id}/glossary")
def add_terms(id: int, asked: Asked, caller: TheCaller) -> Response:
    return _imported(id, modernmt_content.add_terms(caller, caller.writing(Memory).title(id), asked))


@router.put("/memories/{id}/glossary")
def replace_terms(id: int, asked: Asked, caller: TheCaller) -> Response:
    return _imported(id, modernmt_content.add_terms(caller, caller.writing(Memory).title(id), asked, replace=True))


@router.get("/import-jobs/{job}")
def import_status(job: uuid.UUID, caller: TheCaller) -> Response:
    memory, size = job.int >> 96, (job.int >> 64) % 2**32
    if memory not in caller.reading(Memory):
        raise NotFoundError("no such import")
    return _reply({"id": str(job), "memory": memory, "size": size, "progress": 1})


def _imported(memory: int, size: int) -> Response:
    """An import has ended before it is answered, so its id can hold all that there is to ask about it."""
    job = uuid.UUID(int=memory << 96 | size << 64 | secrets.randbits(64))
    return _reply({"id": str(job), "memory": memory, "size": size, "progress": 1})


def _by_weight(vector: list[str]) -> list[str]:
    try:
        weights = {id: float(weight or 1) for id, _, weight in (item.partition(":") for item in vector)}
    except ValueError as error:
        raise InputError("context_vector must be like 1:0.5,2:0.3") from error
    return sorted((id for id in weights if weights[id] > 0), key=lambda id: -weights[id])


def _named[Kind: (Memory, Glossary)](
    caller: Caller, kind: type[Kind], ids: Sequence[str], source: str, target: str
) -> list[Kind]:
    """Clients send the same ids for all language pairs, so one that lacks this pair is no error."""
    names = [caller.reading(Memory).title(as_id(id)).name for id in caller.few(ids)]
    return caller.reading(kind).serving(source, target, names)


def _free_name(caller: Caller, name: str) -> str:
    memories, glossaries = caller.reading(Memory), caller.reading(Glossary)
    return common.unique_name(name, lambda name: memories.is_taken(name) or glossaries.is_taken(name))


def _described(title: Title) -> dict[str, Any]:
    name, created = common.shown_name(title), title.created.isoformat(timespec="milliseconds")
    return {"id": title.id, "name": name, "description": title.description, "creationDate": created}


def _reply(data: Any) -> Response:
    return Json({"status": 200, "data": data})


def _failure(status: int, message: str) -> Response:
    status = common.harmless_status(status)
    kind = _ERROR_TYPES.get(status, "BadRequestException" if status < 500 else "ServerException")
    return Json({"status": status, "error": {"type": kind, "message": message}}, status)


def _true_method(scope: Scope) -> None:
    """The library sends everything as a POST."""
    if scope["method"] == "POST":
        scope["method"] = Headers(scope=scope).get("x-http-method-override", "POST").upper()


PROTOCOL = Protocol(
    "modernmt", "/modernmt", router, _failure, _key, ("/content", "/glossary", "/context-vector"), _true_method
)
