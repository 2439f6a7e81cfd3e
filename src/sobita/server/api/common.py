"""What the native routes share: the caller, and the records that several of them return."""

from typing import Annotated, Self

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from sobita.core.records import AppliedTerm, Match, Origin, Problem, Translation
from sobita.server.jobs import Job, JobKind, JobState
from sobita.server.protocol import admitted_by, authorization
from sobita.server.service import Caller


class _Bearer(HTTPBearer):
    """Admits the caller, and tells OpenAPI how."""

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        return await admitted_by(authorization)(request)


TheCaller = Annotated[Caller, Depends(_Bearer(scheme_name="key", description="From `sobita keys create`."))]
Source = Annotated[str, Field(description="The source language, as a BCP 47 code.", examples=["en"])]
Target = Annotated[str, Field(description="The target language, as a BCP 47 code.", examples=["de"])]


class Body(BaseModel):
    """A misspelt field is an error, since ignoring it would give another result than was asked for."""

    model_config = ConfigDict(extra="forbid")


class Failure(BaseModel):
    error: str


class Segment(BaseModel):
    text: str = Field(description="The translation.")
    origin: Origin
    matches: tuple[Match, ...]
    terms: tuple[AppliedTerm, ...]
    problems: tuple[Problem, ...]
    generic: str | None = Field(None, description="If asked for: the translation with no memory or glossary.")

    @classmethod
    def of(cls, done: Translation, **more: str | None) -> Self:
        return cls(
            text=done.text, origin=done.origin, matches=done.matches, terms=done.terms, problems=done.problems, **more
        )


class JobStatus(BaseModel):
    id: str
    kind: JobKind
    name: str = Field(description="The name of the result, or of the imported files.")
    state: JobState
    source: str | None = Field(description="The languages of a file to translate, once it has been read.")
    target: str | None
    done: int = Field(description="Segments or entries so far.")
    total: int | None = Field(description="Not known while a file is being read.")
    counts: dict[str, int] = Field(description="A file's translated and kept; an import's added, duplicates, skipped.")
    notes: list[str] = Field(description="What a reviewer should look at, or why entries were skipped.")
    error: str | None

    @classmethod
    def of(cls, job: Job) -> Self:
        # The state is read first: whatever belongs to it is then in place.
        names = "state", "id", "kind", "name", "source", "target", "done", "total", "counts", "notes"
        shown = {name: getattr(job, name) for name in names}
        return cls(**shown, error=job.failure[1] if job.failure else None)
