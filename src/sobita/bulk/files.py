"""Translating files and folders on disk: all are checked first, each is written whole, and a run can be resumed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sobita.bulk import journal as journals
from sobita.bulk.job import Job, MakeTranslator, Options, Result
from sobita.bulk.segments import translate_units
from sobita.bulk.tasks import Task, tasks
from sobita.core.errors import InputError
from sobita.core.paths import replacing
from sobita.core.records import Progress
from sobita.formats.documents import format_of
from sobita.formats.limits import read_bytes
from sobita.text import languages

_HELD_BYTES = 16 * 2**20
"""Checked files are kept parsed up to this size in all; the rest are read again in their turn."""


class _Checked(NamedTuple):
    job: Job | None
    """None for a file that an earlier run has already translated in place."""
    data: bytes
    present: bytes
    """What the output held when the job was made."""


def translate_files(
    inputs: Sequence[Path],
    output: str | None,
    *,
    make_translator: MakeTranslator,
    source: str | None = None,
    targets: Sequence[str] = (),
    options: Options | None = None,
    progress: Callable[[int], AbstractContextManager[Progress | None]] = lambda total: nullcontext(),
    finished: Callable[[Task, Result], None] = lambda task, result: None,
) -> None:
    """Translate files or folders into `output`, a file or folder whose path may hold `{lang}`.

    `progress` is entered with the number of segments in all. `finished` is told of each file once it is written;
    without an `output` nothing is, and the result's `data` is all there is.
    """
    options = options or Options()
    for target in targets:
        languages.normal(target)
    todo = tasks(inputs, output, targets, options.format)
    held: dict[Task, _Checked] = {}
    total = size = 0
    for task in todo:
        checked = _check(task, source, options)
        total += checked.job.total if checked.job else 0
        size += len(checked.data) + len(checked.present)
        if size <= _HELD_BYTES or not held:
            held[task] = checked
    make_translator = lru_cache(maxsize=1)(make_translator)
    run = str(Path(output).resolve() if output else inputs[0].resolve())
    with journals.resumable(run) as journal, progress(total) as advance:
        checks = ((task, held.pop(task) if task in held else _check(task, source, options)) for task in todo)
        for group in _groups(checks):
            # Small files would fill neither a batch nor a cluster, so they go into the journal together.
            jobs = [checked.job for _, checked in group if checked.job and checked.job.shared_units]
            if jobs:
                units = [unit for job in jobs for unit in job.shared_units]
                translate_units(units, make_translator(jobs[0].source, jobs[0].target), [], "", advance, journal)
            for task, checked in group:
                job = checked.job
                result = job and job.run(make_translator, None if job.shared_units else advance, journal)
                # Someone may have edited the output during a long run. Merging again costs little, given the journal.
                while result and _present(task) != checked.present:
                    checked = _check(task, source, options)
                    result = checked.job and checked.job.run(make_translator, None, journal)
                if result and checked.job:
                    _write(task, checked, result.data, checked.job.target, options)
                finished(task, result or Result(checked.data, 0, 0, ("already translated",)))


def _groups(checks: Iterable[tuple[Task, _Checked]]) -> Iterator[list[tuple[Task, _Checked]]]:
    """Runs of files that have the same languages and are small enough to hold at once."""
    for _, same in groupby(checks, key=lambda check: (job := check[1].job) and (job.source, job.target)):
        group, size = [], 0
        for task, checked in same:
            group.append((task, checked))
            size += len(checked.data) + len(checked.present)
            if size > _HELD_BYTES:
                yield group
                group, size = [], 0
        yield group


def _check(task: Task, source: str | None, options: Options) -> _Checked:
    kind = format_of(str(task.input), options.format)
    data, present = read_bytes(task.input), _present(task)
    in_place = bool(task.output and present and task.output.samefile(task.input))
    language = journals.written_in(task.output, present) if task.output and present else None
    if in_place and language and language == languages.normal(task.target or language):
        return _Checked(None, data, present)
    earlier = (str(task.output), present) if present.strip() and not in_place else None
    job = Job(data, str(task.input), source, task.target, options, earlier)
    if earlier and not (kind.keyed or options.overwrite or language):
        raise InputError(
            f"{task.output} exists and may hold someone's work, which this format has no keys to merge by; "
            "give -o another place, or --overwrite"
        )
    if in_place and job.retargeted and not options.overwrite:
        raise InputError(f"{task.input} is a file for another language than {job.target}; give -o another place")
    return _Checked(job, data, present)


def _present(task: Task) -> bytes:
    return read_bytes(task.output) if task.output and task.output.is_file() else b""


def _write(task: Task, checked: _Checked, data: bytes, language: str, options: Options) -> None:
    if not task.output or (data == checked.present and data):
        return
    if task.output.exists() and not task.output.is_file():  # such as a pipe, which cannot be swapped for a file
        task.output.write_bytes(data)
        return
    kind = format_of(str(task.input), options.format)
    if not kind.keyed or (not kind.bilingual and checked.present == checked.data):
        journals.note_written(task.output, data, language)
    with replacing(task.output) as scratch:
        scratch.write_bytes(data)
