"""Whole models to and from the files that Moses uses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sobita.core.records import Progress
from sobita.formats.exchange import counted
from sobita.formats.exchange.lines import write_text
from sobita.phrase import arpa, mixture, moses
from sobita.phrase.language_model import LanguageModel
from sobita.phrase.model import PhraseModel
from sobita.phrase.table import SCORES, index, row_keys
from sobita.phrase.vocabulary import Vocabulary
from sobita.text.languages import normal

FILES = ("phrase-table", "reordering-table", "lm.arpa")


def export_model(model: PhraseModel, folder: Path, progress: Progress | None = None) -> None:
    """Write `FILES`. `progress` counts lines."""
    vocabularies = model.source_vocabulary, model.target_vocabulary
    contents = (
        moses.format_table(model.table, *vocabularies),
        moses.format_table(model.table, *vocabularies, reordering=True),
        arpa.format_arpa(model.language_model.ngrams, model.target_vocabulary),
    )
    for name, lines in zip(FILES, contents, strict=True):
        write_text(folder / name, counted(lines, progress))


def import_model(
    source: str,
    target: str,
    tables: Sequence[tuple[Path, Path | None]],
    language_model: Path,
    weights: np.ndarray | None = None,
) -> tuple[PhraseModel, int]:
    """A model, and how many phrase pairs were too long for it.

    Each phrase table may come with a reordering table. Several are interpolated, by `weights[score, table]` or evenly.
    """
    languages = normal(source), normal(target)
    ngrams, target_vocabulary = arpa.read_arpa(language_model)
    vocabularies = Vocabulary(), target_vocabulary
    reader = moses.Reader(*vocabularies)
    read = [reader.phrases(*paths) for paths in tables]
    words = reader.words
    rows = read[0]
    if len(read) > 1:
        even = np.ones((len(SCORES), len(read)))
        rows = mixture.interpolate(
            read, [row_keys(each, *words) for each in read], even if weights is None else weights
        )
    # How often a word stands in the tables has to serve for how often it stood in the text.
    for vocabulary, numbers in zip(vocabularies, words, strict=True):
        vocabulary.counts = np.bincount(numbers, minlength=len(vocabulary))
    return PhraseModel(*languages, *vocabularies, index(rows, *words), LanguageModel.build(ngrams)), reader.too_long
