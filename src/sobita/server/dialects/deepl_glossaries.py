"""DeepL's glossaries: version 2 has one language pair in each, and version 3 a dictionary for each of several."""

import csv
import io
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse

from sobita.core.errors import InputError, NotFoundError
from sobita.core.records import Term
from sobita.server.dialects import common
from sobita.server.dialects.fields import Asked, Fields, as_id
from sobita.server.protocol import Json, admitted_by, authorization
from sobita.server.service import Caller
from sobita.store import Catalogue, Glossary, Title
from sobita.text.languages import base

TheCaller = Annotated[Caller, Depends(admitted_by(authorization))]
router = APIRouter()

Glossaries = Catalogue[Glossary]
Sizes = list[tuple[str, str, int]]


def named_glossaries(asked: Fields, caller: Caller) -> list[Glossary] | None:
    ids = asked.items("glossary_id") + asked.items("glossary_ids")
    ids += asked.record("customizations").items("glossary_ids")
    return [_dictionary(caller.reading(Glossary), id, asked) for id in caller.few(ids)] or None


@router.post("/v2/glossaries")
def create_v2(asked: Asked, caller: TheCaller) -> Response:
    title = _create(caller, asked.text("name"), [asked])
    return Json(_single(title, caller.reading(Glossary).sizes(title.id)), 201)


@router.post("/v3/glossaries")
def create_v3(asked: Asked, caller: TheCaller) -> Response:
    title = _create(caller, asked.text("name"), asked.records("dictionaries"))
    return Json(_described(title, caller.reading(Glossary).sizes(title.id)), 201)


@router.get("/v2/glossaries")
def list_v2(caller: TheCaller) -> Response:
    contents = caller.reading(Glossary).contents()
    return Json({"glossaries": [_single(title, sizes) for title, sizes in contents if len(sizes) == 1]})


@router.get("/v3/glossaries")
def list_v3(caller: TheCaller) -> Response:
    return Json({"glossaries": [_described(*content) for content in caller.reading(Glossary).contents()]})


@router.get("/v2/glossaries/{id}")
def get_v2(id: str, caller: TheCaller) -> Response:
    catalogue = caller.reading(Glossary)
    title = _title(catalogue, id)
    return Json(_single(title, catalogue.sizes(title.id)))


@router.get("/v3/glossaries/{id}")
def get_v3(id: str, caller: TheCaller) -> Response:
    catalogue = caller.reading(Glossary)
    title = _title(catalogue, id)
    return Json(_described(title, catalogue.sizes(title.id)))


@router.delete("/v2/glossaries/{id}")
@router.delete("/v3/glossaries/{id}")
def delete(id: str, caller: TheCaller) -> Response:
    catalogue = caller.writing(Glossary)
    catalogue.delete(_title(catalogue, id).id)
    return Response(status_code=204)


@router.patch("/v3/glossaries/{id}")
def update(id: str, asked: Asked, caller: TheCaller) -> Response:
    """New entries take the place of those with the same source."""
    catalogue = caller.writing(Glossary)
    with caller.service.store.transaction():
        title = _title(catalogue, id)
        if (name := asked.optional("name")) and name != common.shown_name(title):
            title = catalogue.update(title.id, name=common.unique_name(name, catalogue.is_taken))
        for dictionary in asked.records("dictionaries"):
            glossary, terms = catalogue.open(title.id, *_languages(dictionary), create=True), _terms(dictionary)
            glossary.remove(old for term in terms for old, _ in glossary.find(term.source))
            glossary.add_all(terms)
    return Json(_described(title, catalogue.sizes(title.id)))


@router.put("/v3/glossaries/{id}/dictionaries")
def replace_dictionary(id: str, asked: Asked, caller: TheCaller) -> Response:
    catalogue = caller.writing(Glossary)
    with caller.service.store.transaction():
        glossary = _replace(catalogue, _title(catalogue, id), asked)
        return Json(_info(glossary.source, glossary.target, len(glossary)))


@router.delete("/v3/glossaries/{id}/dictionaries")
def delete_dictionary(id: str, asked: Asked, caller: TheCaller) -> Response:
    _dictionary(caller.writing(Glossary), id, asked).delete()
    return Response(status_code=204)


@router.get("/v2/glossaries/{id}/entries")
def entries_v2(id: str, caller: TheCaller) -> Response:
    catalogue = caller.reading(Glossary)
    entries = _entries(catalogue.pick(_title(catalogue, id).id))
    return PlainTextResponse(entries, media_type="text/tab-separated-values")


@router.get("/v3/glossaries/{id}/entries")
def entries_v3(id: str, asked: Asked, caller: TheCaller) -> Response:
    glossary = _dictionary(caller.reading(Glossary), id, asked)
    info = _info(glossary.source, glossary.target, len(glossary))
    return Json({"dictionaries": [{**info, "entries": _entries(glossary), "entries_format": "tsv"}]})


def _title(catalogue: Glossaries, id: str) -> Title:
    try:
        return catalogue.title(as_id(id))
    except InputError as error:  # such as the id of a glossary at DeepL
        raise NotFoundError(f"no glossary {id[:40]!r}") from error


def _dictionary(catalogue: Glossaries, id: str, asked: Fields) -> Glossary:
    """DeepL's dictionaries have bare languages, and serve all their varieties."""
    title, (source, target) = _title(catalogue, id), _languages(asked)
    fitting = catalogue.serving(source, target, [title.name])
    return fitting[0] if fitting else catalogue.open(title.id, base(source), base(target))


def _languages(asked: Fields) -> tuple[str, str]:
    return asked.text("source_lang"), asked.text("target_lang")


def _create(caller: Caller, name: str, dictionaries: list[Fields]) -> Title:
    catalogue = caller.writing(Glossary)
    with caller.service.store.transaction():
        title = catalogue.create(common.unique_name(name, catalogue.is_taken))
        for dictionary in dictionaries:
            _replace(catalogue, title, dictionary)
    return title


def _replace(catalogue: Glossaries, title: Title, dictionary: Fields) -> Glossary:
    glossary, terms = catalogue.open(title.id, *_languages(dictionary), create=True), _terms(dictionary)
    glossary.remove([id for id, _ in glossary.items()])
    glossary.add_all(terms)
    return glossary


def _terms(dictionary: Fields) -> list[Term]:
    terms = []
    for number, cells in enumerate(_rows(dictionary.text("entries"), dictionary.optional("entries_format")), 1):
        if len(cells) < 2 and "".join(cells).strip():
            raise InputError(f"glossary entry {number} has no translation")
        if len(cells) > 1:
            terms.append(common.term(cells[0].strip(), cells[1].strip()))
    if not any(term.source and term.target for term in terms):
        raise InputError("the glossary has no entries")
    return terms


def _rows(entries: str, format: str | None) -> Iterator[list[str]]:
    if format not in (None, "tsv", "csv"):
        raise InputError("entries_format must be tsv or csv")
    lines = io.StringIO(entries.removeprefix("\ufeff"), newline="")
    try:
        yield from csv.reader(lines) if format == "csv" else (line.split("\t") for line in lines)
    except csv.Error as error:
        raise InputError(f"the entries are not valid CSV: {error}") from error


def _entries(glossary: Glossary) -> str:
    """DeepL knows one translation for a term, and no forbidden ones."""
    preferred: dict[str, str] = {}
    for term in glossary:
        if term.rule != "forbid":
            preferred.setdefault(term.source, term.target)
    return "\n".join(f"{source}\t{target}" for source, target in preferred.items())


def _info(source: str, target: str, size: int) -> dict[str, Any]:
    return {"source_lang": source, "target_lang": target, "entry_count": size}


def _heading(title: Title) -> dict[str, Any]:
    created = title.created.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return {"glossary_id": str(title.id), "name": common.shown_name(title), "creation_time": created}


def _single(title: Title, sizes: Sizes) -> dict[str, Any]:
    if len(sizes) != 1:
        raise InputError(f"this glossary has {len(sizes)} language pairs; ask version 3 of the API for it")
    return {**_heading(title), "ready": True, **_info(*sizes[0])}


def _described(title: Title, sizes: Sizes) -> dict[str, Any]:
    return {**_heading(title), "dictionaries": [_info(*size) for size in sizes]}
