"""Translating a file's units: each distinct one once, plural forms by example, and nothing twice across runs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from sobita.bulk.journal import Journal, Outcome, digest
from sobita.core.records import Pair, Progress, Translation
from sobita.formats.documents import Unit

_OPTIONAL_PLURAL = re.compile(r"(?<=[a-z])\((e?s)\)")


class Translates(Protocol):
    """What a file job needs of `sobita.Translator`."""

    def stream(self, segments: Iterable[str | tuple[str, str]]) -> Iterator[Translation]: ...

    def with_pairs(self, pairs: Iterable[Pair], name: str) -> Translates: ...

    def fingerprint(self) -> str: ...


def translate_units(
    units: Sequence[Unit],
    translator: Translates,
    pairs: Sequence[Pair],
    name: str,
    progress: Progress | None,
    journal: Journal,
) -> list[Outcome]:
    """The units' translations, with the file's own `pairs` as the first memory."""
    setting = digest(translator.fingerprint(), pairs)
    if pairs:
        translator = translator.with_pairs(pairs, name)

    def ask(segments: Iterable[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], Outcome]]:
        # Longest first, so that no core is left with a long segment at the end.
        keys = {segment: digest(setting, segment) for segment in sorted(segments, key=lambda one: -len(one[0]))}
        new = [segment for segment, key in keys.items() if key not in journal]
        translations = translator.stream(new) if new else iter(())
        for segment, key in keys.items():
            if key not in journal:
                done = next(translations)
                problems = tuple(problem.message for problem in done.problems)
                journal.add(key, Outcome(done.text, done.origin == "exact", problems))
            yield segment, journal[key]

    # Context only chooses among stored translations, so a text that has none is asked for once, without it.
    repeats = Counter(unit.source for unit in units)
    plain: dict[str, Outcome] = {}
    for (text, _), outcome in ask((text, "") for text in repeats):
        plain[text] = outcome
        if progress:
            progress(repeats[text])
    examples = {unit: _example(unit) for unit in units if unit.plural and not plain[unit.source].stored}
    stored = [(unit.source, unit.context) for unit in units if unit.context and plain[unit.source].stored]
    further = dict(ask([*stored, *((example[0], "") for example in examples.values() if example)]))

    def best(unit: Unit) -> Outcome:
        if unit.plural and (example := examples.get(unit)):
            return _generalised(further[example[0], ""], example[1], unit.plural.placeholder) or plain[unit.source]
        return further.get((unit.source, unit.context), plain[unit.source])

    return [best(unit) for unit in units]


def _example(unit: Unit) -> tuple[str, int] | None:
    """The source with a number of the wanted form in place of the count.

    A model cannot know which of Polish `plik`, `pliki` and `plików` follows `%d`, but it knows what follows 2 and 5.
    """
    assert unit.plural
    before, count, after = unit.source.partition(unit.plural.placeholder or "\0")
    number = next((number for number in unit.plural.samples if not _number(number).search(before + " " + after)), None)
    if not count or number is None or before[-1:].isalnum() or after[:1].isalnum():
        return None
    return _OPTIONAL_PLURAL.sub("" if number == 1 else r"\1", f"{before}{number}{after}"), number


def _generalised(example: Outcome, number: int, count: str) -> Outcome | None:
    """The example's translation with the count back in, unless the number was spelled out or repeated."""
    text, found = _number(number).subn(lambda _: count, example.text)
    return example._replace(text=text) if found == 1 and not example.problems else None


def _number(number: int) -> re.Pattern[str]:
    """The number by itself: not part of a longer one, nor of a placeholder such as `%1$s` or `{1}`."""
    return re.compile(rf"(?<![0-9A-Za-z%{{$]){number}(?![0-9}}$]|[.,]\d)(?<!\d[.,]{number})")
