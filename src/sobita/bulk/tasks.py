"""Which files a run reads, and where each translation goes."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sobita.core.errors import InputError
from sobita.formats.documents import format_of
from sobita.formats.documents.registry import BY_SUFFIX

LANGUAGE = "{lang}"
_HEAD_BYTES = 2**16


class Task(NamedTuple):
    input: Path
    output: Path | None
    target: str | None


def tasks(inputs: Sequence[Path], output: str | None, targets: Sequence[str], format: str | None) -> list[Task]:
    """One task for each file and target language, a language at a time so that each model is loaded once."""
    if output and LANGUAGE in output and not targets:
        raise InputError(f"{LANGUAGE} in the output path needs -t")
    if len(targets) > 1 and LANGUAGE not in (output or ""):
        raise InputError(f"several target languages need {LANGUAGE} in the output path, as in -o 'out/{LANGUAGE}/'")
    wanted: Sequence[str | None] = targets or (None,)
    places = {target: _place(output, target or "") if output else None for target in wanted}
    avoided = {place.resolve() for place in places.values() if place}
    files = [found for path in inputs for found in _files(path, format, avoided)]
    several = len(inputs) > 1 or inputs[0].is_dir()
    if several and not output:
        raise InputError("several files, or a folder, need -o with the folder to write to")
    found = []
    for target, place in places.items():
        into = place and (several or place.is_dir() or str(output).endswith(("/", os.sep)))
        if place and into and place.is_file():
            raise InputError(f"{place} is a file, but several inputs need a folder to go to")
        found += [Task(file, place / _named(name) if place and into else place, target) for file, name in files]
    _check_clashes(found, inputs, avoided)
    return found


def _place(output: str, target: str) -> Path:
    """Android's build tools accept only their own spelling of a region or script: `values-pt-rBR`."""
    language, *rest = re.split("[-_]", target)
    android = language
    if rest:
        android = f"{language}-r{rest[0].upper()}" if len("".join(rest)) == 2 else "+".join(["b", language, *rest])
    return Path(output.replace(f"values-{LANGUAGE}", f"values-{android}").replace(LANGUAGE, target))


def _files(path: Path, format: str | None, avoided: set[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file, and its name within the output folder."""
    if not path.is_dir():
        yield path, Path(path.name)
        return
    kinds = dict.fromkeys(format_of("", format).suffixes, format_of("", format)) if format else BY_SUFFIX
    found = False
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if _wanted(Path(folder, name), avoided))
        for file in (Path(folder, name) for name in sorted(names)):
            if file.suffix.lower() in kinds and _wanted(file, avoided) and file.is_file():
                with file.open("rb") as stream:
                    head = stream.read(_HEAD_BYTES)
                if head and kinds[file.suffix.lower()].recognises(head):
                    found = True
                    yield file, file.relative_to(path)
    if not found:
        raise InputError(f"{path} holds no file that can be translated ({', '.join(kinds)})")


def _wanted(path: Path, avoided: set[Path]) -> bool:
    """Not hidden, not Word's lock file, and not this run's own output."""
    return not path.name.startswith((".", "~$")) and path.resolve() not in avoided


def _named(name: Path) -> Path:
    return name.with_suffix(".po") if name.suffix.lower() == ".pot" else name


def _check_clashes(found: list[Task], inputs: Sequence[Path], named: set[Path]) -> None:
    """No two tasks share an output, and an input is an output only if -o names it, or the folder that was given."""
    readers = {task.input.resolve() for task in found}
    in_place = len(named) == 1 and any(path.resolve() in named for path in inputs)
    writers: dict[Path, Task] = {}
    for task in found:
        if not task.output:
            continue
        path = task.output.resolve()
        if writers.setdefault(path, task) != task:
            raise InputError(f"{writers[path].input} and {task.input} would both be written to {task.output}")
        if path in readers and not (in_place and path == task.input.resolve()):
            raise InputError(f"{task.output} is an input, and would be overwritten; give -o another place")
