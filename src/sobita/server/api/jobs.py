"""Following a job, and fetching its result. A job is visible only to the key that started it."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from sobita.server import files
from sobita.server.api.common import JobStatus, Segment, TheCaller
from sobita.server.jobs import Job
from sobita.server.protocol import Json

router = APIRouter(prefix="/jobs/{id}", tags=["jobs"])


class FileSegment(Segment):
    source: str


async def _job(id: str, caller: TheCaller) -> Job:
    return caller.service.jobs.get(id, caller.id)


TheJob = Annotated[Job, Depends(_job)]


@router.get("")
async def get_job(job: TheJob) -> JobStatus:
    return JobStatus.of(job)


@router.get("/result", responses={200: {"content": {"application/octet-stream": {}}}})
async def get_result(job: TheJob) -> Response:
    """Wait for the job to end. The reply is its file, its error or, for an import, its status."""
    await job.wait()
    return Json(JobStatus.of(job).model_dump()) if job.size is None else files.download(job)


@router.get("/segments")
def get_segments(job: TheJob) -> list[FileSegment]:
    """The first 2,000 different segments of a file, as far as they are translated."""
    return [FileSegment.of(translation, source=text) for text, translation in job.segments]


@router.delete("", status_code=204)
async def delete_job(job: TheJob, caller: TheCaller) -> None:
    """Stop the job if it still runs, and delete its result."""
    caller.service.jobs.drop(job)
