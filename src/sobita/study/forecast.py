"""How long a comparison will take, going by a few of its segments."""

from collections.abc import Sequence
from functools import cache
from time import perf_counter

from sobita.neural.model import Model
from sobita.study import METHODS
from sobita.study.entries import sample
from sobita.study.trials import Bench

_SEGMENTS = {"none": 24, "retrieval": 24, "instance": 4}
_ALONE = 6


def forecast(bench: Bench, steps: Sequence[str]) -> dict[str, float]:
    """Seconds for each step. They err on the long side, since a whole test set shares more of its keys."""
    setup = bench.setup
    sources = sample([entry.source for entry in setup.test], max(_SEGMENTS.values()), setup.seed)

    @cache
    def whole(name: str, *, alone: bool = False) -> float:
        method = METHODS[name]
        translator, some = bench.translator(method), sources[: _ALONE if alone else _SEGMENTS[method.adapt]]
        start = perf_counter()
        for batch in ([text] for text in some) if alone else [some]:
            translator.translate(batch)
        return (perf_counter() - start) * len(setup.test) / len(some)

    seconds = {}
    for step in steps:
        if step == "size":
            # A small memory has few keys to compute.
            keys = max(whole("retrieval") - whole("generic"), 0)
            seconds[step] = len(bench.sizes()) * whole("generic") + keys
        elif step == "post-editing":
            seconds[step] = whole("generic", alone=True) + whole("retrieval", alone=True)
        elif METHODS[step].finetuned:
            if "fine-tuning" not in seconds:
                seconds["fine-tuning"] = _training_seconds(bench)
            seconds[step] = whole("generic" if METHODS[step].adapt == "none" else "retrieval")
        else:
            seconds[step] = whole(step)
    return seconds


def _training_seconds(bench: Bench) -> float:
    from sobita.training.estimates import epoch_seconds

    setup = bench.setup
    assert isinstance(setup.model, Model)
    epoch = epoch_seconds(
        setup.model, setup.pairs, setup.source, setup.target, device=setup.device, threads=setup.threads
    )
    return min(epoch * setup.epochs, 60 * setup.minutes if setup.minutes else float("inf"))


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
