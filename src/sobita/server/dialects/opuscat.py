"""OPUS-CAT, for its OmegaT and Trados plug-ins. A model tag is the name of a memory."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from starlette.types import Scope

from sobita.core.records import Pair
from sobita.server.dialects import common, trados
from sobita.server.dialects.fields import Asked, Fields
from sobita.server.errors import ForbiddenError
from sobita.server.protocol import Json, Protocol, TheService
from sobita.server.service import Caller
from sobita.store import Memory
from sobita.text.languages import base


async def _caller(service: TheService) -> Caller:
    if service.needs_key:
        raise ForbiddenError("OPUS-CAT clients cannot send an API key, so this dialect is off while keys are needed")
    return service.admit("")


TheCaller = Annotated[Caller, Depends(_caller)]
router = APIRouter(dependencies=[Depends(_caller)])


@router.get("/translatejson")
def translate(asked: Asked, caller: TheCaller) -> Response:
    segment = trados.Tagged(asked.text("input"))
    tag = asked.optional("modelTag")
    source, target = _languages(asked)
    [done], _ = common.translate(caller, [segment.markup], source, target, memories=[tag] if tag else None, markup=True)
    text, tokens, alignment = segment.align(done)
    return Json(
        {
            "translation": text,
            "Translation": text,
            "SegmentedSourceSentence": segment.tokens,
            "SegmentedTranslation": tokens,
            "SegmentedAlignmentSourceToTarget": {index: [place] for index, place in alignment.items()},
            # The plug-in drops the whole translation of a tagged segment unless this is there too.
            "AlignmentString": " ".join(f"{index}-{place}" for index, place in alignment.items()),
        }
    )


@router.get("/listsupportedlanguagepairs")
def list_pairs(service: TheService) -> Response:
    return Json(list(dict.fromkeys(f"{base(source)}-{base(target)}" for source, target in service.models.pairs)))


@router.get("/getlanguagepairmodeltags")
def list_tags(asked: Asked, caller: TheCaller) -> Response:
    return Json([memory.name for memory in caller.candidates(*_languages(asked))])


@router.get("/checkmodelstatus")
def check_status(asked: Asked, caller: TheCaller) -> Response:
    source, target = _languages(asked)
    if not caller.service.models.find(source, target):
        return Json(f"sobita does not translate {source} to {target}.")
    tag = asked.optional("modelTag")
    if tag and not caller.reading(Memory).serving(source, target, [tag]):
        return Json(f"sobita has no memory {tag} for {source} to {target}.")
    return Json(
        f"sobita translates {source} to {target} with {f'the memory {tag}' if tag else 'the nearest memories'}."
    )


@router.post("/preorderbatch")
def preorder() -> Response:
    """Nothing is translated ahead: it would miss what is learned in the meantime."""
    return Json(None)


@router.post("/customize")
def customize(asked: Asked, caller: TheCaller) -> Response:
    """In place of fine-tuning, the project's translations go into the memory of that name."""
    pairs = [
        Pair(trados.Tagged(pair.text("Source")).plain, trados.Tagged(pair.text("Target")).plain)
        for pair in (*asked.records("Input"), *asked.records("Validation"))
    ]
    report = caller.writing(Memory).fill(asked.text("modelTag"), *_languages(asked), pairs)
    return Json(str(report))


def _languages(asked: Fields) -> tuple[str, str]:
    return asked.text("srcLangCode"), asked.text("trgLangCode")


def _any_case(scope: Scope) -> None:
    scope["path"] = scope["path"].lower()


PROTOCOL = Protocol(
    "opuscat", "/mtrestservice", router, lambda status, message: Json({"error": message}, status), rewrite=_any_case
)
