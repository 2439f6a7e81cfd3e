"""The reviewed translations in a bilingual file, as memory pairs."""

from collections.abc import Iterator
from pathlib import Path

from sobita.core.errors import InputError
from sobita.core.records import Pair, Skipped
from sobita.formats.documents import mo
from sobita.formats.documents.contract import Unit
from sobita.formats.documents.registry import BY_SUFFIX, format_of
from sobita.formats.limits import check_segment, read_bytes
from sobita.text.languages import serves

BILINGUAL = frozenset({suffix for suffix, kind in BY_SUFFIX.items() if kind.bilingual} | {".mo", ".gmo"})


class NoPairsError(InputError):
    """A file in other languages than those asked for. `found` names them, as in `en to de`."""

    def __init__(self, path: Path, source: str, target: str, found: list[str]) -> None:
        super().__init__(f"{path} has no pairs for {source} to {target}; it has {', '.join(found)}")
        self.found = found


def read_pairs(path: Path, source: str, target: str, encoding: str | None = None) -> Iterator[Pair | Skipped]:
    """Each translation from `source` to `target`, whichever way round the file has it."""
    found: dict[str, None] = {}
    served = False
    for place, unit, (its_source, its_target) in _units(path, encoding):
        its_target = its_target or _folder_language(path)
        forward = serves(its_source or source, source) and serves(its_target or target, target)
        backward = serves(its_source or "en", target) and serves(its_target, source)
        if not forward and not backward:
            found[f"{its_source or 'en'} to {its_target or 'an unnamed language'}"] = None
            continue
        served = True
        check_segment(max(unit.source, unit.target, key=len), place)
        if not unit.target.strip() or not unit.source.strip():
            yield Skipped(place, "not translated")
        elif unit.unreviewed:
            yield Skipped(place, unit.unreviewed)
        else:
            yield Pair(unit.source, unit.target, unit.context) if forward else Pair(unit.target, unit.source)
    if found and not served:
        raise NoPairsError(path, source, target, list(found))


def _units(path: Path, encoding: str | None) -> Iterator[tuple[str, Unit, tuple[str, str]]]:
    data = read_bytes(path)
    if path.suffix.lower() in (".mo", ".gmo"):
        settings, units = mo.read(data, str(path))
        languages = settings.get("x-source-language", ""), settings.get("language", "")
        yield from ((str(path), unit, languages) for unit in units)
        return
    document = format_of(path.name)(data, str(path), encoding)
    for spot in document.spots:
        yield document.place(spot.start), spot.unit, spot.unit.languages or (document.source, document.target)


def _folder_language(path: Path) -> str:
    """Older catalogues have no Language header, but are installed as `de/LC_MESSAGES/name.mo`."""
    folder = path.absolute().parent
    return folder.parent.name if folder.name == "LC_MESSAGES" else ""
