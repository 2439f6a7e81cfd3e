"""Managing memories and glossaries. Both have the same routes, and differ only in their entries."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, UploadFile
from pydantic import BaseModel, Field

from sobita.core.errors import NotFoundError
from sobita.core.records import Pair, Term
from sobita.server import files
from sobita.server.api.common import Body, JobStatus, Source, Target, TheCaller
from sobita.store import Glossary, Memory, Title

router = APIRouter()

_MOST_ENTRIES = 1000

Language = Annotated[str | None, Query(description="May be left out if there is one language pair.")]


class Naming(Body):
    name: str = Field(examples=["shop"])
    description: str = ""


class Renaming(Body):
    name: str | None = None
    description: str | None = None


class Holding(BaseModel):
    source: str
    target: str
    size: int


class Stored(BaseModel):
    id: int
    name: str
    description: str
    created: datetime
    pairs: list[Holding] = Field(description="Each language pair, with its number of entries.")


class NewPair(Body):
    text: str
    translation: str
    context: str = ""

    def row(self) -> Pair:
        return Pair(self.text, self.translation, self.context)


class NewTerm(Body):
    text: str
    translation: str = Field("", description="Not needed with the rule `keep`.")
    rule: Literal["use", "keep", "forbid"] = "use"

    def row(self) -> Term:
        return Term(self.text, self.translation, self.rule)


class StoredPair(NewPair):
    id: int


class StoredTerm(NewTerm):
    id: int


class Import(Body):
    file: list[UploadFile] = Field(min_length=1, description="One or more, such as two parallel text files.")
    source: Source
    target: Target
    encoding: str | None = Field(None, description="Of tables and plain text, such as cp1252. By default Unicode.")


def _described(title: Title, sizes: list[tuple[str, str, int]]) -> Stored:
    pairs = [Holding(source=source, target=target, size=size) for source, target, size in sizes]
    return Stored(**title._asdict(), pairs=pairs)


def _title_routes(routes: APIRouter, kind: Any) -> None:
    @routes.get("", name=f"list_{kind.kind}_names")
    def list_all(caller: TheCaller) -> list[Stored]:
        return [_described(*content) for content in caller.reading(kind).contents()]

    @routes.post("", name=f"create_{kind.kind}", status_code=201)
    def create(naming: Naming, caller: TheCaller) -> Stored:
        return _described(caller.writing(kind).create(naming.name, naming.description), [])

    @routes.get("/{id}", name=f"get_{kind.kind}")
    def get(id: int, caller: TheCaller) -> Stored:
        catalogue = caller.reading(kind)
        return _described(catalogue.title(id), catalogue.sizes(id))

    @routes.patch("/{id}", name=f"rename_{kind.kind}")
    def rename(id: int, renaming: Renaming, caller: TheCaller) -> Stored:
        catalogue = caller.writing(kind)
        return _described(
            catalogue.update(id, name=renaming.name, description=renaming.description), catalogue.sizes(id)
        )

    @routes.delete("/{id}", name=f"delete_{kind.kind}", status_code=204)
    def delete(id: int, caller: TheCaller) -> None:
        """Delete it with all its language pairs."""
        caller.writing(kind).delete(id)

    @routes.post("/{id}/import", name=f"import_{kind.kind}", status_code=202)
    def start_import(
        id: int, form: Annotated[Import, Form(media_type="multipart/form-data")], caller: TheCaller
    ) -> JobStatus:
        """Start adding files: all of them or, on an error, none."""
        uploads = [files.Upload(file.filename or "", file.file) for file in form.file]
        return JobStatus.of(
            files.start_import(caller, kind, id, uploads, form.source, form.target, form.encoding or None)
        )

    @routes.post("/{id}/export", name=f"export_{kind.kind}", status_code=202)
    def start_export(
        id: int,
        caller: TheCaller,
        format: Annotated[str, Query(description="tsv, csv, or tmx for a memory and tbx for a glossary.")] = "tsv",
        source: Language = None,
        target: Language = None,
    ) -> JobStatus:
        """Start writing one language pair to a file, which is the job's result."""
        return JobStatus.of(files.start_export(caller, caller.reading(kind).pick(id, source, target), format))


def _entry_routes(routes: APIRouter, kind: Any, new: Any, stored: Any) -> None:
    def shown(id: int, row: Pair | Term) -> Any:
        return stored(id=id, **dict(zip(new.model_fields, row, strict=True)))

    @routes.get("/{id}/entries", name=f"search_{kind.kind}")
    def search(
        id: int,
        caller: TheCaller,
        q: Annotated[str, Query(description="Text on either side, in any letter case.")] = "",
        source: Language = None,
        target: Language = None,
        limit: Annotated[int, Query(ge=1, le=_MOST_ENTRIES)] = 50,
        offset: Annotated[int, Query(ge=0)] = 0,
    ) -> list[stored]:
        """A page of entries, newest first."""
        catalogue = caller.reading(kind)
        if not catalogue.collections(id):
            return []
        return [shown(*found) for found in catalogue.pick(id, source, target).search(q, limit=limit, offset=offset)]

    @routes.post("/{id}/entries", name=f"add_{kind.kind}_entry", status_code=201)
    def add(id: int, entry: new, caller: TheCaller, source: Language = None, target: Language = None) -> stored:
        catalogue = caller.writing(kind)
        with caller.service.store.transaction():
            if source and target:
                catalogue.open(id, source, target, create=True)
            collection = catalogue.pick(id, source, target)
            return shown(*collection.get([collection.add(entry.row())]).popitem())

    @routes.put("/{id}/entries/{entry_id}", name=f"replace_{kind.kind}_entry")
    def replace(
        id: int, entry_id: int, entry: new, caller: TheCaller, source: Language = None, target: Language = None
    ) -> stored:
        """The entry gets a new id."""
        collection = caller.writing(kind).pick(id, source, target)
        with caller.service.store.transaction():
            return shown(*collection.get([collection.replace(entry_id, entry.row())]).popitem())

    @routes.delete("/{id}/entries/{entry_id}", name=f"remove_{kind.kind}_entry", status_code=204)
    def remove(id: int, entry_id: int, caller: TheCaller, source: Language = None, target: Language = None) -> None:
        if not caller.writing(kind).pick(id, source, target).remove([entry_id]):
            raise NotFoundError(f"the {kind.kind} has no entry {entry_id}")


for _path, _kind, _new, _stored in (
    ("memories", Memory, NewPair, StoredPair),
    ("glossaries", Glossary, NewTerm, StoredTerm),
):
    _routes = APIRouter(prefix=f"/{_path}", tags=[_path])
    _title_routes(_routes, _kind)
    _entry_routes(_routes, _kind, _new, _stored)
    router.include_router(_routes)
