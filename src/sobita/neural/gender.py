"""A noun's gender, by asking the model after which article it is likeliest."""

from sobita.neural.scheduler import Job
from sobita.neural.search import Search, Setting
from sobita.text.agreement import FRAMES

_SOURCE = "This thing is new."
"""With the noun in the source, the model would copy it after any article."""


def gender(setting: Setting, noun: str) -> Job[int]:
    """An index into the target language's `FRAMES`."""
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
