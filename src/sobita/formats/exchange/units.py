"""What every reader checks of a pair, and the words by which files give a term's rule."""

import re
from typing import Literal

from sobita.core.records import MAX_SEGMENT_CHARACTERS, Pair, Skipped
from sobita.formats.limits import check_segment

_FORBID = re.compile(
    r"(forbid|forbidden|deprecated|superseded|notrecommended|obsolete|donotuse|prohibited|rejected|banned)(term.*)?"
)
_KEEP = re.compile(r"keep|dnt|donottranslate|donttranslate|nontranslatable|untranslatable")


def checked_pair(source: str, target: str, context: str, place: str, number: int) -> Pair | Skipped:
    """The pair, or why there is none. `place` and `number` say where it stands, such as `a.tsv, line` and 7."""
    if len(source) + len(target) + len(context) > MAX_SEGMENT_CHARACTERS:
        check_segment(max(source, target, context, key=len), f"{place} {number}")
    if not source or source.isspace():
        return Skipped(f"{place} {number}", "no source text")
    if not target or target.isspace():
        return Skipped(f"{place} {number}", "no target text")
    return Pair(source, target, context)


def rule_named(status: str) -> Literal["use", "keep", "forbid"]:
    """The rule for a status such as `Do not translate` or TBX's `deprecatedTerm-admn-sts`."""
    letters = re.sub("[^a-z]", "", status.lower())
    return "forbid" if _FORBID.fullmatch(letters) else "keep" if _KEEP.fullmatch(letters) else "use"
