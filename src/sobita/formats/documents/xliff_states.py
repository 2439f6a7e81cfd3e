"""What XLIFF's states, and those of Trados Studio and memoQ, say about a target; and how machine output is marked."""

from typing import NamedTuple

from sobita.formats.xml import Element

_TRADOS = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MEMOQ = "{MQXliff}"
_MACHINE = ("mt-suggestion", "leveraged-mt", "fuzzy-match", "tm-suggestion")
_MEMOQ_DRAFTS = ("NotStarted", "PreTranslated", "PartiallyEdited", "MachineTranslated", "Rejected")
_OWN_MARK = "sobita:mt"

Changes = dict[Element, dict[str, str | None]]


class State(NamedTuple):
    unreviewed: str = ""
    untranslated: bool = False
    """Whether a target that repeats the source is only a copy."""
    locked: bool = False


def translatable(unit: Element) -> bool:
    said = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, said), "yes") != "no"


def state_1(unit: Element, target: Element | None, mid: str | None) -> State:
    trados = _trados_segment(unit, mid)
    locked = unit.get(_MEMOQ + "locked") == "locked" or (trados is not None and trados.get("locked") == "true")
    state, qualifier = ("", "") if target is None else (target.get("state", ""), target.get("state-qualifier", ""))
    if trados is not None:
        confirmed = trados.get("conf", "").startswith(("Translated", "Approved"))
        return State("" if confirmed else "not confirmed", not trados.get("conf"), locked)
    if (status := unit.get(_MEMOQ + "status")) is not None:
        return State("not confirmed" if status in _MEMOQ_DRAFTS else "", status == "NotStarted", locked)
    if unit.get("approved") == "yes" or state in ("final", "signed-off"):
        return State()
    if state == "new" or state.startswith("needs-"):
        return State(f"state {state}", state in ("new", "needs-translation"))
    return State(f"{qualifier}, not reviewed" if qualifier in _MACHINE else "")


def state_2(segment: Element) -> State:
    state, detail = segment.get("state"), segment.get("subState", "")
    if state == "initial":
        return State("state initial", untranslated=True)
    machine = detail.rpartition(":")[2].lower() in ("mt", *_MACHINE) and state not in ("reviewed", "final")
    return State("machine translation, not reviewed" if machine else "")


def marks_1(unit: Element, target: Element | None, machine: bool) -> Changes:
    assert target is not None
    if not machine:
        return {target: {"state": "translated", "state-qualifier": None}} if target.get("state") else {}
    changes: Changes = {target: {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}}
    if unit.get("approved") == "yes":
        changes[unit] = {"approved": "no"}
    if unit.get(_MEMOQ + "status") is not None:
        prefix = next(prefix for prefix, address in unit.nsmap.items() if address == _MEMOQ[1:-1])
        changes.setdefault(unit, {})[f"{prefix}:status"] = "PreTranslated"
    return changes


def marks_2(segment: Element, machine: bool) -> Changes:
    return {segment: {"state": "translated", "subState": _OWN_MARK if machine else None}}


def marks_trados(unit: Element, mid: str | None, machine: bool) -> Changes:
    segment = _trados_segment(unit, mid)
    if segment is None:
        return {}
    return {segment: {"conf": "Draft", "origin": "mt"} if machine else {"conf": "Translated"}}


def _trados_segment(unit: Element, mid: str | None) -> Element | None:
    if mid is None:
        return None
    wanted = mid.replace("_x0020_", " ")  # the halves of a split segment are "1 a" and "1 b"
    return next((seg for seg in unit.iterfind(f"{_TRADOS}seg-defs/{_TRADOS}seg") if seg.get("id") == wanted), None)
