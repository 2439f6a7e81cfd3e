"""Corpus-based adaptation: train a model further on a domain's pairs."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from sobita.core.errors import InputError
from sobita.core.records import Pair
from sobita.memory.retrieval import Memories
from sobita.neural import tuning
from sobita.neural.engine import NeuralEngine
from sobita.neural.gate import read_gate
from sobita.neural.learned import save_learned
from sobita.neural.model import Model
from sobita.neural.tensors import Tensors
from sobita.store import Store
from sobita.training.devices import choose_device
from sobita.training.folder import RunFolder
from sobita.training.judging import perplexity
from sobita.training.loop import Judge, Lessons, Run
from sobita.training.optimisers import for_adapting
from sobita.training.recipes import Limits, Listener, Outcome, Recipe
from sobita.training.samples import MAX_TOKENS, Sample, Sides, bare_sentences, to_samples
from sobita.training.transformer import Transformer

RECIPE = Recipe(rate=6e-3, batch_tokens=800, warmup=20, dropout=0.1)
EPOCHS = 30
_FEWEST_PAIRS = 20
_MOST_HELD_OUT = 500


def finetune(
    model: Model | str | os.PathLike[str],
    pairs: Iterable[Pair],
    source: str,
    target: str,
    output: Path,
    *,
    dev: Iterable[Pair] | None = None,
    general: Iterable[Pair] | None = None,
    general_share: float = 0.5,
    epochs: int | None = None,
    minutes: float | None = None,
    patience: int = 4,
    rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    listener: Listener | None = None,
) -> Outcome:
    """Write the model with the lowest perplexity on `dev`, or on held-out pairs, into the folder `output`.

    `general` pairs make up `general_share` of each epoch. An unfinished run in `output` is resumed.
    """
    folder, place = RunFolder(Path(output)), choose_device(device, threads)
    model = model if isinstance(model, Model) else Model.load(model)
    encode = partial(to_samples, model, model.prompts.prompt(source, target))
    pairs = list(pairs)
    own, held_out = split(pairs, dev, source, target)
    lessons, dev_samples = Lessons(usable(encode(own), "training")), usable(encode(held_out), "dev")
    if general is not None:
        others = usable(encode(without(bare_sentences(general, source, target), held_out)), "general")
        lessons = Lessons(lessons.own, others, round(len(lessons.own) * general_share / (1 - general_share)))
    recipe = RECIPE._replace(rate=rate or RECIPE.rate, seed=seed)
    transformer = Transformer(model.network.family, Tensors(model.folder), place)
    judge = Judge(partial(perplexity, transformer, dev_samples), min, held_out)
    run = Run(transformer, for_adapting(transformer, recipe.rate), lessons, judge, recipe)
    outcome = run.run(folder, model.folder, Limits(epochs or EPOCHS, minutes, patience), listener)
    if outcome.best.steps:
        engine = NeuralEngine(Model.load(folder.path), source, target, beam=1, threads=torch.get_num_threads())
        _add_gate(engine, pairs, own, held_out)
    return outcome


def _add_gate(engine: NeuralEngine, pairs: list[Pair], own: list[Sides], held_out: list[Sides]) -> None:
    """Record what the model has learned, with a gate that is fitted on the dev sentences if there are enough."""
    memory = Store.in_memory().memory("pairs", *engine.languages, create=True)
    memory.add_all(pairs)
    recorded = tuning.record(engine, tuning.with_examples(engine, Memories([memory]), held_out[: tuning.SAMPLE]))
    gate = tuning.refitted(recorded).gate if len(recorded) >= tuning.FEWEST else read_gate()
    save_learned(engine.model.folder, gate, own)


def split(
    pairs: Iterable[Pair], dev: Iterable[Pair] | None, source: str, target: str
) -> tuple[list[Sides], list[Sides]]:
    """Sentences to learn and sentences to judge by, with no source in both. Without `dev`, a twentieth is held out."""
    sentences = bare_sentences(pairs, source, target)
    if dev is not None:
        held_out = bare_sentences(dev, source, target)
    elif len(sentences) < _FEWEST_PAIRS:
        raise InputError(
            f"found {len(sentences)} different sentence pairs; training needs {_FEWEST_PAIRS}, or --dev pairs as well"
        )
    else:
        chosen = np.random.default_rng(0).permutation(len(sentences))[: min(len(sentences) // 20 + 4, _MOST_HELD_OUT)]
        held_out = [sentences[i] for i in chosen]
    return without(sentences, held_out), held_out


def without(sentences: list[Sides], held_out: list[Sides]) -> list[Sides]:
    sources = {source for source, _ in held_out}
    return [sides for sides in sentences if sides[0] not in sources]


def usable(samples: list[Sample], role: str) -> list[Sample]:
    if not samples:
        apart = "" if role == "dev" else " and is no dev sentence"
        raise InputError(f"no {role} pair has a sentence that is within {MAX_TOKENS} tokens{apart}")
    return samples
