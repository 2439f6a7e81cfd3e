"""Translating text and files, and learning corrections."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from sobita.bulk.job import Options
from sobita.core.errors import InputError, LimitError
from sobita.core.records import Pair
from sobita.server import files, limits
from sobita.server.api.common import Body, JobStatus, Segment, Source, Target, TheCaller
from sobita.server.service import Caller

router = APIRouter(tags=["translation"])

_MEMORIES = "Names, in order of rank. Left out, they are chosen by similarity to the text."
_GLOSSARIES = "Names, in order of rank. Left out, those apply that are named like the memories in use."


class Texts(Body):
    text: str | list[str] = Field(examples=["Open the folder"])
    source: Source | None = Field(None, description="Left out, it is guessed among the languages on offer.")
    target: Target
    memories: list[str] | None = Field(None, description=_MEMORIES)
    glossaries: list[str] | None = Field(None, description=_GLOSSARIES)
    context: str | list[str] | None = Field(None, description="A msgctxt or key, for all texts or for each.")
    format: Literal["text", "html", "xml"] = "text"
    generic: bool = Field(False, description="Also translate with no memory or glossary.")


class Translations(BaseModel):
    translations: list[Segment]
    source: str
    target: str
    memories: list[str]
    glossaries: list[str]


class Prose(Body):
    text: str = Field(examples=["Open the folder. Then close it."])
    source: Source | None = Field(None, description="Left out, it is guessed among the languages on offer.")
    target: Target


class Pieces(BaseModel):
    pieces: list[str] = Field(description="They add up to the text. Those at odd indexes are the segments.")
    source: str


class Correction(Body):
    text: str = Field(examples=["Open the folder"])
    translation: str = Field(examples=["Ordner öffnen"])
    source: Source
    target: Target
    context: str = ""
    memory: str | None = Field(None, description="Made if missing. By default `corrections`, or a key's only memory.")


class Learned(BaseModel):
    memory: str
    id: int


class Document(Body):
    file: UploadFile
    source: Source | None = Field(None, description="Left out, it is taken from the file or guessed.")
    target: Target | None = Field(None, description="Left out, it is taken from the file.")
    memories: list[str] | None = Field(None, description=f"{_MEMORIES} One empty name means none.")
    glossaries: list[str] | None = Field(None, description=f"{_GLOSSARIES} One empty name means none.")
    format: str | None = Field(None, description="By default, the suffix of the file's name decides.")
    overwrite: bool = Field(False, description="Replace the translations that the file has.")
    marks: bool = Field(True, description="Mark machine output for review.")
    encoding: str | None = None
    edits: UploadFile | None = Field(None, description="A JSON object of segments and the translations to give them.")
    drafts: UploadFile | None = Field(None, description="Like `edits`, but plural forms are still worked out.")


@router.post("/translate")
async def translate(texts: Texts, caller: TheCaller) -> Translations:
    """Translate one text or a list. The reply always has a list, in the same order."""
    return await run_in_threadpool(_translate, texts, caller)  # a plain route would change threads twice


def _translate(asked: Texts, caller: Caller) -> Translations:
    texts = [asked.text] if isinstance(asked.text, str) else asked.text
    contexts = [asked.context] * len(texts) if isinstance(asked.context, str) else asked.context
    if contexts is not None and len(contexts) != len(texts):
        raise InputError(f"there are {len(texts)} texts but {len(contexts)} contexts")
    markup = asked.format != "text"
    done, setup = caller.translate(
        texts,
        asked.source,
        asked.target,
        memories=asked.memories,
        glossaries=asked.glossaries,
        contexts=contexts,
        markup=markup,
    )
    generic = done
    if asked.generic and (setup.memories or setup.glossaries):
        generic, _ = caller.translate(
            texts, setup.source, setup.target, memories=[], glossaries=[], markup=markup, record=False
        )
    return Translations(
        translations=[
            Segment.of(one, generic=plain.text if asked.generic else None)
            for one, plain in zip(done, generic, strict=True)
        ],
        source=setup.source,
        target=setup.target,
        memories=[memory.name for memory in setup.memories],
        glossaries=[glossary.name for glossary in setup.glossaries],
    )


@router.post("/split")
def split(prose: Prose, caller: TheCaller) -> Pieces:
    """Cut a text into segments for review: sentences, but never through markup or a line that a memory has."""
    pieces, source = caller.split(prose.text, prose.source, prose.target)
    return Pieces(pieces=pieces, source=source)


@router.post("/learn")
def learn(correction: Correction, caller: TheCaller) -> Learned:
    """Store a pair in the place of other translations of its text. It is on disk, and in use, when this answers."""
    pair = Pair(correction.text, correction.translation, correction.context)
    memory, id = caller.learn(pair, correction.source, correction.target, correction.memory)
    return Learned(memory=memory.name, id=id)


@router.post("/files", status_code=202)
def translate_file(
    document: Annotated[Document, Form(media_type="multipart/form-data")], caller: TheCaller
) -> JobStatus:
    """Start translating a file."""
    upload = files.Upload(document.file.filename or "", document.file.file)
    memories, glossaries = (names and list(filter(None, names)) for names in (document.memories, document.glossaries))
    options = Options(document.format, document.overwrite, document.marks, document.encoding or None)
    languages, given = (document.source, document.target), map(_read_edits, (document.edits, document.drafts))
    return JobStatus.of(files.start_translation(caller, upload, *languages, memories, glossaries, options, *given))


def _read_edits(file: UploadFile | None) -> dict[str, str]:
    if file is None:
        return {}
    data = file.file.read(limits.MAX_BODY_BYTES + 1)
    if len(data) > limits.MAX_BODY_BYTES:
        raise LimitError(f"the edits may have at most {limits.MAX_BODY_BYTES // 2**20} MB")
    try:
        return TypeAdapter(dict[str, str]).validate_json(data)
    except ValidationError as error:
        raise InputError("the edits must be a JSON object whose values are texts") from error
