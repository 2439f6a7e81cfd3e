"""How long fine-tuning will take here, from a few real steps."""

import time
from collections.abc import Sequence

import numpy as np

from sobita.core.records import Pair
from sobita.neural.model import Model
from sobita.neural.tensors import Tensors
from sobita.training.corpus import RECIPE, usable
from sobita.training.devices import choose_device
from sobita.training.loop import Judge, Lessons, Run
from sobita.training.optimisers import for_adapting
from sobita.training.samples import bare_sentences, pack, to_samples
from sobita.training.transformer import Transformer

_MOST_PAIRS = 2000
_TIMED_STEPS = 2


def epoch_seconds(
    model: Model, pairs: Sequence[Pair], source: str, target: str, *, device: str = "auto", threads: int | None = None
) -> float:
    """The seconds of one pass over the pairs, without the check that follows it."""
    some = pairs[:: len(pairs) // _MOST_PAIRS + 1]
    sentences = bare_sentences(some, source, target)
    samples = usable(to_samples(model, model.prompts.prompt(source, target), sentences), "training")
    transformer = Transformer(model.network.family, Tensors(model.folder), choose_device(device, threads))
    run = Run(transformer, for_adapting(transformer, RECIPE.rate), Lessons(samples), Judge(float, min, ()), RECIPE)
    batches = pack(samples, RECIPE.batch_tokens, np.random.default_rng(0))
    timed = batches[:_TIMED_STEPS]
    run.step(timed[0], 0)  # sets up the optimiser
    start = time.perf_counter()
    for rows in timed:
        run.step(rows, 0)
    return (time.perf_counter() - start) / len(timed) * len(batches) * len(pairs) / len(some)
