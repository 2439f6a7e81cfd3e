"""From corpora to a model."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sobita.alignment import METHODS
from sobita.alignment.aligner import ROUNDS
from sobita.core.errors import InputError
from sobita.core.records import Pair, Progress
from sobita.phrase import extraction, kneser_ney, mixture
from sobita.phrase.corpus import Bitext, Corpus, Text
from sobita.phrase.language_model import LanguageModel
from sobita.phrase.model import PhraseModel
from sobita.phrase.table import SCORES, Table, index, row_keys
from sobita.phrase.vocabulary import END, tallies
from sobita.text.languages import base, normal

STEPS = ROUNDS + 3
WEIGHED = (*SCORES, "language model")


class Share(NamedTuple):
    """What a corpus gave: sentence pairs used and left out, and its weight for each of `WEIGHED` if it has any."""

    sentences: int
    left_out: int
    weights: tuple[float, ...]


def train(
    corpora: Mapping[str, Iterable[Pair]],
    source: str,
    target: str,
    *,
    alignment: str = METHODS[0],
    weigh_on: Iterable[Pair] | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> tuple[PhraseModel, dict[str, Share]]:
    """Train on the corpora as one text, or interpolate their models to fit the pairs `weigh_on`.

    Those pairs are aligned along with the corpora, but give no phrases or n-grams. `progress` counts to `STEPS`.
    """
    tell = progress or (lambda done: None)
    corpus = Corpus(base(source), base(target))
    added = {name: corpus.add(pairs) for name, pairs in corpora.items()}
    dev = None if weigh_on is None else corpus.add(weigh_on)[0]
    named = {name: sentences for name, (sentences, _) in added.items()}
    for name, sentences in (*named.items(), ("the dev set", dev)):
        if sentences is not None and not sentences:
            raise InputError(f"{name} has no usable sentence pairs from {source} to {target}")
    if not named:
        raise InputError("training needs a corpus")
    tell(1)
    bitext = corpus.aligned(alignment, threads, progress)
    parts = list(named.values())
    counted = [tallies(vocabulary.words) for vocabulary in corpus.vocabularies]
    with ThreadPoolExecutor(min(2, threads)) as pool:
        phrases = pool.submit(_table, bitext, counted, parts, dev)
        ngrams = pool.submit(_language_model, bitext.target, len(corpus.vocabularies[1]), parts, dev)
        language_model, language_weights = ngrams.result()
        tell(1)
        table, table_weights = phrases.result()
        tell(1)
    if not len(table.rows):
        raise InputError("the corpora gave no phrase pairs; their two sides do not seem to translate each other")
    weights = np.vstack([table_weights, language_weights]).T.tolist()
    shares = {
        name: Share(len(sentences), left_out, tuple(own))
        for (name, (sentences, left_out)), own in zip(added.items(), weights, strict=True)
    }
    return PhraseModel(normal(source), normal(target), *corpus.vocabularies, table, language_model), shares


def _table(
    bitext: Bitext, counted: list[np.ndarray], parts: list[range], dev: range | None
) -> tuple[Table, np.ndarray]:
    def rows(sentences: range) -> np.ndarray:
        part = bitext.part(sentences)
        return extraction.scored(part, extraction.occurrences(part, *counted))

    words = bitext.source.words, bitext.target.words
    if dev is None:
        return index(rows(range(parts[-1].stop)), *words), np.empty((0, len(parts)))
    tables = [rows(part) for part in parts]
    keys = [row_keys(table, *words) for table in tables]
    weights = mixture.table_weights(tables, keys, row_keys(extraction.occurrences(bitext.part(dev), *counted), *words))
    kept = (text.words[: text.starts[dev.start]] for text in (bitext.source, bitext.target))
    return index(mixture.interpolate(tables, keys, weights), *kept), weights


def _language_model(text: Text, words: int, parts: list[range], dev: range | None) -> tuple[LanguageModel, np.ndarray]:
    whole = text.part(range(parts[-1].stop))
    if dev is None:
        return LanguageModel.build(kneser_ney.estimate(whole, words)), np.empty((0, len(parts)))
    held_out = text.part(dev)
    models = (LanguageModel.build(kneser_ney.estimate(text.part(part), words)) for part in parts)
    chances = np.exp([model.chances(held_out) for model in models]).T
    # A word that no corpus has says nothing of their worth, and would favour the smallest.
    written = np.insert(text.words[held_out.starts[0] :], held_out.starts[1:] - held_out.starts[0], END)
    weights = mixture.fit_weights(chances[np.isin(written, np.append(text.words[: whole.starts[-1]], END))])
    mixed = kneser_ney.estimate(whole, words, list(zip(parts, weights, strict=True)))
    return LanguageModel.build(mixed), weights[None]
