"""Uploaded and exported files, and the jobs that work on them."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from sobita.bulk import job as bulk
from sobita.core.errors import InputError, LimitError, NotFoundError
from sobita.core.records import Origin, Pair, Progress, Translation
from sobita.formats.documents import format_of
from sobita.formats.exchange import export_format
from sobita.formats.limits import MAX_FILE_BYTES
from sobita.glossary import files as glossary_files
from sobita.memory import files as memory_files
from sobita.server import limits
from sobita.server.jobs import Job
from sobita.server.service import Caller, Names, Setup
from sobita.store import Glossary, ImportReport, Memory
from sobita.text.checks import problems
from sobita.text.languages import normal

_NAME_BYTES = 200
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')


class Upload(NamedTuple):
    """`name` is the client's. It gives the format and appears in messages, but never decides a place on disk."""

    name: str
    content: IO[bytes]

    @property
    def base_name(self) -> str:
        return re.split(r"[/\\]", self.name.encode(errors="replace").decode())[-1][-_NAME_BYTES:]


def start_translation(
    caller: Caller,
    upload: Upload,
    source: str | None,
    target: str | None,
    memories: Names = None,
    glossaries: Names = None,
    options: bulk.Options | None = None,
    edits: Mapping[str, str] | None = None,
    drafts: Mapping[str, str] | None = None,
) -> Job:
    """A language left out is taken from the file, or the source guessed from its text.

    `edits` has the translations of those segments that a reviewer has settled. `drafts` take the place of machine
    output, so plural forms are still worked out.
    """
    name = upload.base_name
    options = options or bulk.Options()
    format_of(name, options.format)
    if source and target:
        caller.prepare([], source, target, memories, glossaries)  # what is wrong with these is told at once
    if upload.content.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
        raise LimitError(f"{name} is more than {MAX_FILE_BYTES // 2**20} MB, which is the limit")
    job = Job("file", re.sub(r"(?i)\.pot$", ".po", name), caller.id)
    copy = job.inputs.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    upload.content.seek(0)
    shutil.copyfileobj(upload.content, copy)

    def work(job: Job) -> None:
        copy.seek(0)
        data = copy.read()
        document = bulk.Job(data, name, source or _guess_source(caller, data, name, target, options), target, options)
        job.total = document.total
        job.source, job.target = document.source, document.target
        prepare = partial(
            caller.prepare, source=job.source, target=job.target, memories=memories, glossaries=glossaries
        )
        choosing = _Choosing(caller, job, prepare, edits or {}, drafts or {})
        result = document.run(lambda source, target: choosing, job.advance)
        job.counts = {"translated": result.translated, "kept": result.kept}
        job.notes = list(result.notes[: limits.MAX_SHOWN_SEGMENTS])
        job.save([result.data])

    return caller.service.jobs.start(job, work)


def _guess_source(caller: Caller, data: bytes, name: str, target: str | None, options: bulk.Options) -> str | None:
    """None for the formats that name their languages. A web page's `lang` is too often its template's."""
    kind = format_of(name, options.format)
    if kind.bilingual:
        return None
    if not target:
        raise InputError(f"{name} does not name its target language, so the request must")
    return caller.detect_source([unit.source for unit in kind(data, name, options.encoding).units], target)[0]


@dataclass
class _Choosing:
    """A file job's translator. It is made only when the file's texts are known, since they choose the memories."""

    caller: Caller
    job: Job
    prepare: Callable[[Sequence[str]], Setup]
    edits: Mapping[str, str]
    drafts: Mapping[str, str]
    own: tuple[Iterable[Pair], str] | None = None
    translator: Any = None

    def fingerprint(self) -> str:
        return ""  # nothing is resumed

    def with_pairs(self, pairs: Iterable[Pair], name: str) -> _Choosing:
        return replace(self, own=(pairs, name))

    def stream(self, segments: Iterable[str | tuple[str, str]]) -> Iterator[Translation]:
        segments = list(segments)
        texts = [segment if isinstance(segment, str) else segment[0] for segment in segments]
        setup = None if self.translator else self.prepare(texts)  # a second pass is for contexts and plural forms
        if setup:
            self.translator = setup.translator.with_pairs(*self.own) if self.own else setup.translator
        given = {**self.drafts, **self.edits}
        fresh = self.translator.stream(one for one, text in zip(segments, texts, strict=True) if text not in given)
        for text in texts:
            if text in given:
                origin: Origin = "exact" if text in self.edits else "adapted"
                yield Translation(given[text], origin, problems=tuple(problems(text, given[text])))
                continue
            translation = next(fresh)
            if setup:
                self.caller.record([text], [translation], setup)
                if len(self.job.segments) < limits.MAX_SHOWN_SEGMENTS:
                    self.job.segments.append((text, translation))
            yield translation


@contextmanager
def on_disk(uploads: Sequence[Upload]) -> Iterator[list[Path]]:
    """The uploads as files in a scratch folder, for the readers that go by name. Errors do not name the folder."""
    with tempfile.TemporaryDirectory(prefix="sobita-") as folder:
        paths = [Path(folder, _harmless(upload.base_name)) for upload in uploads]
        if len({path.name.casefold() for path in paths}) < len(paths):
            raise InputError("two of the files have the same name")
        for path, upload in zip(paths, uploads, strict=True):
            with path.open("xb") as file:
                shutil.copyfileobj(upload.content, file)
        try:
            yield paths
        except InputError as error:
            error.args = (str(error).replace(folder + os.sep, ""),)
            raise


def _harmless(name: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", name).encode()[-_NAME_BYTES:].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", PurePath(name).stem) else name


def start_import[Kind: (Memory, Glossary)](
    caller: Caller, kind: type[Kind], id: int, uploads: Sequence[Upload], source: str, target: str, encoding: str | None
) -> Job:
    caller.writing(kind).title(id)
    source, target = normal(source), normal(target)
    job = Job("import", ", ".join(upload.base_name for upload in uploads), caller.id)
    paths = job.inputs.enter_context(on_disk(uploads))

    def work(job: Job) -> None:
        report = import_files(caller, kind, id, paths, source, target, encoding, job.advance)
        job.counts = {"added": report.added, "duplicates": report.duplicates, "skipped": report.skipped}
        job.notes = [line.replace(f"{paths[0].parent}{os.sep}", "") for line in report.details()]
        job.total = job.done

    return caller.service.jobs.start(job, work)


def import_files[Kind: (Memory, Glossary)](
    caller: Caller,
    kind: type[Kind],
    id: int,
    paths: list[Path],
    source: str,
    target: str,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> ImportReport:
    catalogue = caller.writing(kind)
    read = memory_files.import_pairs if kind is Memory else glossary_files.import_terms
    try:
        return read(
            caller.service.store, catalogue.title(id).id, paths, source, target, encoding=encoding, progress=progress
        )
    except NotFoundError as error:  # its message would list everybody's names
        raise NotFoundError(f"the {kind.kind} has been deleted") from error


def start_export(caller: Caller, collection: Memory | Glossary, format: str) -> Job:
    is_memory = isinstance(collection, Memory)
    export_format(None, format, (memory_files if is_memory else glossary_files).EXPORT_FORMATS)
    write: Callable[..., Iterator[str]] = memory_files.format_pairs if is_memory else glossary_files.format_terms
    job = Job("export", _harmless(f"{collection.name}.{collection.source}-{collection.target}.{format}"), caller.id)
    job.total = len(collection)
    return caller.service.jobs.start(
        job, lambda job: job.save(piece.encode() for piece in write(collection, format, progress=job.advance))
    )


def download(job: Job) -> StreamingResponse:
    """A finished job's file, which a browser saves and never shows."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(job.name, safe='')}",
        "Content-Length": str(job.size),
    }
    return StreamingResponse(job.read(), media_type="application/octet-stream", headers=headers)
