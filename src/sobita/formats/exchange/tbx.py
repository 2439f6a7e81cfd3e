"""TermBase eXchange: versions 2 and 3 are read, 2 is written."""

from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from sobita.core.errors import LimitError
from sobita.core.records import Skipped, Term
from sobita.formats import xml
from sobita.formats.exchange.multilingual import choose, other_languages
from sobita.formats.exchange.units import rule_named
from sobita.formats.limits import open_stream

MAX_TERMS_PER_ENTRY = 10_000
"""Each source synonym is paired with each target synonym, so an entry's rows grow as their product."""

_STATUSES = {"administrativeStatus", "usageStatus", "normativeAuthorization", "termStatus", "status", "Status"}
_TRANSLATABLE = "Translation needed"  # TBX has no such category; this is Weblate's and the Translate Toolkit's


def read_terms(path: Path, source: str, target: str) -> Iterator[Term | Skipped]:
    """Every source term of an entry with every target term, preferred ones first and deprecated ones forbidden."""
    with open_stream(path) as stream:
        for entry in xml.elements(stream, str(path), "termEntry", "conceptEntry"):
            yield from _entry_terms(entry, xml.place(str(path), entry), source, target)


def _entry_terms(entry: xml.Element, place: str, source: str, target: str) -> list[Term] | list[Skipped]:
    languages: dict[str, list[tuple[str, str]]] = {}
    for section in entry.iter("{*}langSet", "{*}langSec"):
        terms = languages.setdefault(section.get(xml.XML_LANG) or section.get("lang") or "", [])
        for term in section.iter("{*}term"):
            if text := " ".join("".join(term.itertext()).split()):
                terms.append((text, _category(term.getparent(), _STATUSES)))
    languages = {language: terms for language, terms in languages.items() if terms}
    keep = _category(entry, {_TRANSLATABLE}).lower() == "no"
    chosen = choose((*languages, target) if keep else tuple(languages), source, target)
    if chosen is None:
        return [Skipped(place, other_languages(", ".join(sorted(languages)[:40])))]
    sides = list(languages.values())
    if keep:
        return [Term(text, text, "keep") for text, _ in sides[chosen[0]]]
    sources, targets = sides[chosen[0]], sorted(sides[chosen[1]], key=lambda term: "preferred" not in term[1].lower())
    if len(sources) * len(targets) > MAX_TERMS_PER_ENTRY:
        raise LimitError(
            f"{place}: an entry's synonyms make more than {MAX_TERMS_PER_ENTRY:,} pairs, which is the limit"
        )
    return [Term(text, other, rule_named(status)) for text, _ in sources for other, status in targets]


def _category(holder: xml.Element, names: set[str]) -> str:
    """The value of a data category, which TBX gives either as a `type` attribute or as an element's name."""
    for element in holder.iterdescendants():
        if element.get("type") in names or xml.local_name(element) in names:
            return (element.text or "").strip()
    return ""


def format_terms(terms: Iterable[Term], source: str, target: str) -> Iterator[str]:
    entries: dict[tuple[str, bool], list[Term]] = {}
    for term in terms:
        entries.setdefault((term.source, term.rule == "keep"), []).append(term)
    yield (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<martif type="TBX" xml:lang="{source}">\n'
        "<martifHeader><fileDesc><sourceDesc><p>sobita</p></sourceDesc></fileDesc></martifHeader>\n<text><body>\n"
    )
    for number, ((text, keep), rows) in enumerate(entries.items(), 1):
        yield f'<termEntry id="c{number}">\n' + f'  <descrip type="{_TRANSLATABLE}">No</descrip>\n' * keep
        yield f'  <langSet xml:lang="{source}">{_group(text, False)}</langSet>\n'
        groups = "".join(_group(row.target, row.rule == "forbid") for row in rows)
        yield f'  <langSet xml:lang="{target}">{groups}</langSet>\n</termEntry>\n'
    yield "</body></text>\n</martif>\n"


def _group(text: str, forbidden: bool) -> str:
    status = '<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote>' * forbidden
    return f"<tig><term>{escape(text, quote=False)}</term>{status}</tig>"
