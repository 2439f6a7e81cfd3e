"""What a glossary asks of a sentence, and whether a translation honours it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sobita.core.engine import Constraint
from sobita.core.records import AppliedTerm, Problem, Term
from sobita.text.agreement import head
from sobita.text.inflection import Grammar, Shape, grammar
from sobita.text.inflection.dictionary import fold
from sobita.text.terms import TermIndex, term_key, words
from sobita.text.terms_target import Span, Token, is_acronym, pattern, tokens

_LONGEST_ENDING = 3


class _Hit(NamedTuple):
    """A glossary row that covers some words of a sentence. Of several, the lowest `rank` decides."""

    rank: tuple[int, bool, bool]  # which glossary; inflected; in another letter case
    term: Term
    forms: tuple[str, ...]
    singular: bool
    as_listed: bool


class Lookup:
    """The terms of several glossaries, of which earlier ones outrank later ones."""

    def __init__(self, glossaries: list[list[Term]], source: str, target: str) -> None:
        self._source, self._target = grammar(source), grammar(target)
        self._terms = [term for terms in glossaries for term in terms]
        self._glossary = [number for number, terms in enumerate(glossaries) for _ in terms]
        # Rows with one key are chained by number: a list for each key would make building twice as slow.
        self._last: dict[str, int] = {}
        self._previous: list[int] = []
        for row, term in enumerate(self._terms):
            key = term_key(term.source)
            self._previous.append(self._last.get(key, -1))
            self._last[key] = row
        self._index = TermIndex(self._last, self._source)
        self._demand = lru_cache(maxsize=1 << 13)(self._work_out_demand)

    def constraints(self, sentence: str) -> list[Constraint]:
        """One constraint for each occurrence of a term, from left to right. Of overlapping terms the longest wins."""
        keys: dict[Span, list[str]] = defaultdict(list)
        for found in self._index.occurrences(sentence):
            keys[found.start, found.end].append(found.key)
        candidates = [
            demand._replace(start=start, end=end)
            for (start, end), here in keys.items()
            if (demand := self._demand(tuple(here), sentence[start:end], start == 0))
        ]
        chosen: list[Constraint] = []
        owner: dict[int, int] = {}
        for new in sorted(candidates, key=lambda c: (not c.targets, c.start - c.end, c.start)):
            rival = next((owner[i] for i in range(new.start, new.end) if i in owner), None)
            if rival is None:
                owner.update(dict.fromkeys(range(new.start, new.end), len(chosen)))
                chosen.append(new)
            elif not new.targets and new.end - new.start > chosen[rival].end - chosen[rival].start:
                # A phrase that only forbids does not switch off the terms within it.
                chosen[rival] = chosen[rival]._replace(forbidden=chosen[rival].forbidden + new.forbidden)
        return sorted(chosen)

    def find(self, constraint: Constraint, translation: str) -> list[Span]:
        """The words where an allowed target stands, in any form or compound that will do for an engine."""
        found = list(self._locate(constraint, tokens(translation))[0])
        if not constraint.as_listed:
            return found
        longest = max(map(len, constraint.targets)) + _LONGEST_ENDING
        return [s for s in found if s[1] - s[0] > longest or _holds(translation[slice(*s)], constraint.targets)]

    def find_forbidden(self, constraint: Constraint, translation: str) -> list[Span]:
        """The words where a forbidden target stands, unless as part of a longer allowed one."""
        return list(self._locate(constraint, tokens(translation))[1]) if constraint.forbidden else []

    def check(self, sentence: str, translation: str) -> tuple[list[AppliedTerm], list[Problem]]:
        """The terms applied and those not honoured. A word of the translation serves one occurrence of a term."""
        constraints = self.constraints(sentence)
        text = tokens(translation) if constraints else []
        alike: dict[Constraint, list[Constraint]] = defaultdict(list)
        for constraint in constraints:
            alike[constraint._replace(start=0, end=0)].append(constraint)
        places = {demand: self._locate(demand, text) for demand in alike}
        served: dict[Constraint, Span] = {}
        taken: set[tuple[Span, str]] = set()
        # Terms with the least choice go first. They take words that fit exactly, such as the plural, if there are any.
        for demand in sorted(alike, key=lambda demand: len(demand.targets)):
            free = [place for place in places[demand][0].items() if place not in taken]
            free.sort(key=lambda place: translation[slice(*place[0])] not in demand.forms)
            for constraint, place in zip(alike[demand], free, strict=False):
                served[constraint] = place[0]
                taken.add(place)

        applied, problems = [], []
        for constraint in constraints:
            written = sentence[constraint.start : constraint.end]
            if constraint in served:
                applied.append(AppliedTerm(written, translation[slice(*served[constraint])]))
            elif constraint.targets:
                wanted = " or ".join(f'"{target}"' for target in constraint.targets)
                problems.append(Problem("term", written, f'"{written}" is not translated as {wanted}'))
        for demand, (first, *_) in alike.items():
            written = sentence[first.start : first.end]
            for span, target in places[demand][1].items():
                if (span, target) not in taken:  # else it translates another term
                    used = translation[slice(*span)]
                    problems.append(Problem("term", written, f'"{written}" must not be translated as "{used}"'))
        return applied, problems

    def _locate(self, constraint: Constraint, text: list[Token]) -> tuple[dict[Span, str], dict[Span, str]]:
        """Where allowed and forbidden targets stand, and the key of each. Where two overlap, the longer one counts."""
        wanted = [(target, False) for target in constraint.targets] + [(word, True) for word in constraint.forbidden]
        hits = [
            (span, term_key(target), forbidden)
            for target, forbidden in wanted
            for span in pattern(target, self._target).spans(text)
        ]
        # An allowed word and a forbidden one can be forms of each other: "Konten", and not "Kontos".
        spelled = {(token.start, token.end): token.folded for token in text} if constraint.forbidden else {}
        hits.sort(key=lambda hit: (spelled.get(hit[0]) != hit[1], -len(hit[1])))
        # The decoder may write any form, so each has to be found, whatever the patterns know.
        if constraint.targets:
            forms = {tuple(words(fold(form))) for form in constraint.forms}
            folded = [token.folded for token in text]
            hits += [
                ((text[i].start, text[i + length - 1].end), term_key(constraint.targets[0]), False)
                for length in {len(form) for form in forms if form}
                for i in range(len(text) - length + 1)
                if tuple(folded[i : i + length]) in forms and (length > 1 or not is_acronym(constraint.targets[0]))
            ]
        covered: set[int] = set()
        kept = []
        for span, key, forbidden in hits:
            if covered.isdisjoint(range(*span)):
                covered.update(range(*span))
                kept.append((span, key, forbidden))
        kept.sort()
        return {span: key for span, key, bad in kept if not bad}, {span: key for span, key, bad in kept if bad}

    def _work_out_demand(self, keys: tuple[str, ...], written: str, opens_sentence: bool) -> Constraint | None:
        """The constraint, as yet without a place, that the rows under these keys put on the written words."""
        hits = [hit for key in keys for row in self._rows(key) if (hit := self._hit(row, written, opens_sentence))]
        hits.sort(key=lambda hit: hit.rank)
        bans = [hit for hit in hits if hit.term.rule == "forbid"]
        allowed = [
            hit
            for hit in hits
            if hit.term.rule != "forbid"
            and not any(ban.rank[0] <= hit.rank[0] and fold(ban.term.target) == fold(hit.term.target) for ban in bans)
        ]
        allowed = [hit for hit in allowed if hit.rank == allowed[0].rank]
        targets = dict.fromkeys(hit.term.source if hit.term.rule == "keep" else hit.term.target for hit in allowed)
        forbidden = dict.fromkeys(ban.term.target for ban in bans if fold(ban.term.target) not in map(fold, targets))
        banned = set(map(fold, forbidden))
        forms = dict.fromkeys(form for hit in allowed for form in hit.forms if fold(form) not in banned)
        if not targets and not forbidden:
            return None
        singular = bool(allowed) and all(hit.singular for hit in allowed)
        if as_listed := any(hit.as_listed for hit in allowed):
            forms = dict.fromkeys(form for form in forms if _holds(form, targets))
        return Constraint(0, 0, tuple(targets), tuple(forms or targets), tuple(forbidden), singular, as_listed)

    def _rows(self, key: str) -> list[int]:
        rows = [self._last[key]]
        while self._previous[rows[-1]] >= 0:
            rows.append(self._previous[rows[-1]])
        return rows[::-1]

    def _hit(self, row: int, written: str, opens_sentence: bool) -> _Hit | None:
        term = self._terms[row]
        entry, found = words(term.source), words(written)
        if len(entry) != len(found) or not self._case_fits(term, entry, found):
            return None
        shape = self._source.shape(entry, found)
        if shape is None or (term.rule != "keep" and not term.target.strip()):
            return None
        inflected = term_key(written) != term_key(term.source)
        if term.rule == "keep":
            forms = [] if shape is Shape.VERB else [written]
        else:
            is_name = written[:1].isupper() and term.source[:1].isupper() and not opens_sentence
            forms = self._forms(" ".join(term.target.split()), shape, written, entry[0], is_name=is_name)
            if shape is Shape.PLURAL and forms == [term.source] and term.target == term.source:
                forms.insert(0, written)  # a loan word may bring its plural along: "APIs"
        recased = not all(word.startswith(listed[:-1] or listed) for listed, word in zip(entry, found, strict=True))
        if not inflected:
            recased = entry != found
        singular = shape in (Shape.SINGULAR, Shape.ANY) and term.rule == "use"
        plain = _is_plain(head(term.target, self._target.language) or term.target, self._target)
        singular = singular and plain and _is_plain(found[-1], self._source)
        as_listed = term.rule == "use" and not plain and not inflected
        return (
            _Hit((self._glossary[row], inflected, recased), term, tuple(forms), singular, as_listed) if forms else None
        )

    def _case_fits(self, term: Term, entry: list[str], found: list[str]) -> bool:
        """Capitals matter where they alone set a term apart from an everyday word: "IT", or "Windows" as a name."""
        if len(entry) == 1 and is_acronym(term.target) and fold(term.target) == fold(term.source):
            entry = [term.target]
        if term.rule == "keep" and term.source[:1].isupper() and found[0].islower():
            return not all(map(self._source.is_ordinary, found))
        return not any(
            is_acronym(listed) and not word.startswith(listed) and self._source.is_ordinary(word)
            for listed, word in zip(entry, found, strict=True)
            if len(listed) > 1 or len(entry) == 1
        )

    def _forms(self, target: str, shape: Shape, written: str, entry: str, *, is_name: bool) -> list[str]:
        forms = self._target.forms(target, shape)
        if shape is not Shape.PLURAL and forms:
            forms = [target, *forms]
        # Glossaries are often typed as labels, with a capital on every entry.
        if not is_name and (lower := self._target.uncapitalised(target)):
            running = self._target.forms(lower, shape)
            is_noun = self._target.as_noun(lower) == target and target in self._target.dictionary
            if not is_noun:
                forms = running + forms if written[:1].islower() else forms + running
            elif not self._source.is_only_noun(entry):  # "save" may be "speichern", but "data" is never "daten"
                forms += running
        return list(dict.fromkeys(forms))


def _holds(text: str, targets: Iterable[str]) -> bool:
    return any(term_key(target) in term_key(text) for target in targets)


def _is_plain(word: str, language: Grammar) -> bool:
    """Whether a word is a dictionary form, or unknown."""
    lemmas = {fold(paradigm[0]) for paradigm in language.dictionary.paradigms(word)} if word else set()
    return not lemmas or fold(word) in lemmas
