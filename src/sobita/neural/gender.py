"""A noun's gender, from the examples or by asking the model after which article it is likeliest."""

import re
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from sobita.neural.draft import Draft
from sobita.neural.prompts import Prompt
from sobita.neural.scheduler import Job
from sobita.neural.search import Search, Setting
from sobita.neural.vocabulary import Vocabulary
from sobita.text.agreement import FRAMES, Phrase, open_phrase, shown_genders

_SOURCE = "This thing is new."
"""With the noun in the source, the model would copy it after any article."""
_NOUN = re.compile(r"(?<= )[A-ZÄÖÜ]\w+")
_SURPRISING = 1.5
_REMEMBERED = 50_000
_known: WeakKeyDictionary[Vocabulary, dict[tuple[Prompt, str], int]] = WeakKeyDictionary()


def gender(setting: Setting, noun: str) -> Job[int]:
    """An index into the target language's `FRAMES`."""
    known = _known.setdefault(setting.vocabulary, {})
    if (found := known.get((setting.prompt, noun))) is None:
        found = yield from _probe(setting, noun)
        if len(known) < _REMEMBERED:
            known[setting.prompt, noun] = found
    return found


def disagreement(draft: Draft, examples: Iterable[str]) -> tuple[Phrase, str, int] | None:
    """A German noun that the examples put after an article meant for the model's own word, and its real gender."""
    targets = None
    for noun in _NOUN.finditer(draft.text) if draft.search.setting.language == "de" else ():
        if draft.hypothesis.model_scores[draft.token_at(noun.start()) + 1] < -_SURPRISING:
            targets = targets or "\n".join(examples)
            shown = [shown_genders(targets, one) for one in re.finditer(rf"\b{noun[0]}\b", targets)]
            real = {0, 1, 2}.intersection(*shown)
            phrase = open_phrase(draft.text[: noun.start()], "de")
            if phrase and len(real) == 1 and real.isdisjoint(shown_genders(draft.text, noun)):
                return phrase, noun[0], real.pop()
    return None


def _probe(setting: Setting, noun: str) -> Job[int]:
    vocabulary, prompt, searches, articles = setting.vocabulary, setting.prompt, [], []
    source = vocabulary.encode_source(_SOURCE, prompt)
    for frame in FRAMES[setting.language]:
        tokens = (*prompt.opening, *vocabulary.encode_target(frame.format(noun)))
        searches.append(search := Search(setting, source, (), 1, (tokens,)))
        search.pause = min(len(tokens), search.limit)
        articles.append(len(prompt.opening) + len(vocabulary.encode_target(frame.partition(" {")[0])))
    yield searches
    scores = [one.ended[0].scores[-1] - one.ended[0].scores[at] for one, at in zip(searches, articles, strict=True)]
    return scores.index(max(scores))
