"""sobita finetune, and what it shares with sobita train."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sobita.cli.common import model_option, progress_bar, source_option, target_option, threads_option
from sobita.core.records import Pair

if TYPE_CHECKING:
    from sobita.training.recipes import Check, Outcome

_BAR_STEPS = 1000
_STOPS = {
    "patience": "The dev score stopped improving.",
    "epochs": "All epochs are done.",
    "time": "The time is used up; the same command trains on.",
}


class _Number(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):  # which passes every comparison with a bound
            self.fail("nan is not a number.", param, ctx)
        return number


_POSITIVE = _Number(min=0, max=1e6, min_open=True)


def training_options(function: Any) -> Any:
    options = [
        click.argument("memories", metavar="FILE|NAME...", nargs=-1, required=True),
        source_option,
        target_option,
        click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The new model's folder."),
        click.option("--dev", metavar="FILE|NAME", multiple=True, help="Pairs to judge by.  [default: held out]"),
        click.option("--epochs", type=click.IntRange(min=1), help="The most passes over the pairs."),
        click.option("--minutes", type=_POSITIVE, help="A time budget, which the learning rate is fitted to."),
        click.option(
            "--patience", type=click.IntRange(min=1), default=4, show_default=True, help="Checks without a gain."
        ),
        click.option("--rate", type=_POSITIVE, help="The highest learning rate."),
        click.option("--seed", type=click.IntRange(min=0, max=2**32), default=0, show_default=True),
        click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True),
        threads_option,
    ]
    for option in reversed(options):
        function = option(function)
    return function


def read_memories(names: Sequence[str], source: str, target: str) -> list[Pair] | None:
    from sobita.memory.sources import open_memory

    return [pair for name in names for pair in open_memory(name, source, target)] if names else None


def run_reporting(train: Callable[..., Outcome], score: str, output: Path) -> None:
    """Run `train(listener=...)`, with a line on standard error for each check."""
    shown = 0
    with progress_bar("Training", _BAR_STEPS) as progress:

        def listener(used: float, check: Check | None) -> None:
            nonlocal shown
            progress(-shown + (shown := int(min(used, 1) * _BAR_STEPS)))
            if check:
                facts = f"epoch {check.epoch:.2f}, {check.seconds / 60:.1f} min: dev {score} {check.score:.2f}"
                click.echo(facts + " (best)" * check.best, err=True)

        outcome = train(listener=listener)
    spent = f"{outcome.seconds / 60:.1f} min ({outcome.cpu_seconds / 60:.1f} min of CPU time)"
    click.echo(f"{_STOPS[outcome.stopped_by]} {outcome.pairs:,} sentence pairs, {spent}.", err=True)
    if not outcome.best.steps:
        click.echo("No check beat the starting weights, so these were kept. Try a lower --rate.", err=True)
    click.echo(f"{output}: dev {score} {outcome.best.score:.2f} at epoch {outcome.best.epoch:.2f}")


@click.command("finetune")
@model_option
@training_options
@click.option("--general", metavar="FILE|NAME", multiple=True, help="Pairs to mix in, so that less is forgotten.")
@click.option(
    "--general-share",
    type=_Number(0, 0.95),
    default=0.5,
    show_default=True,
    help="Their share of each epoch.",
)
def command(
    memories: tuple[str, ...],
    source: str,
    target: str,
    output: Path,
    model: str | None,
    dev: tuple[str, ...],
    general: tuple[str, ...],
    **settings: Any,
) -> None:
    """Train a model further on memories, and write one that --model loads.

    The model with the lowest dev perplexity is kept. The same command resumes a run that was stopped.
    """
    from sobita.neural.hub import default_model
    from sobita.training.corpus import finetune

    pairs, held_out, others = (read_memories(names, source, target) for names in (memories, dev, general))
    arguments = model or default_model(source, target), pairs or [], source, target, output
    run_reporting(partial(finetune, *arguments, dev=held_out, general=others, **settings), "perplexity", output)
