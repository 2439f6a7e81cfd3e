"""sobita train"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from sobita.cli.finetune import read_memories, run_reporting, training_options


@click.command("train")
@training_options
@click.option(
    "--preset",
    type=click.Choice(["tiny", "laptop", "desktop", "gpu"]),
    default="laptop",
    show_default=True,
    help="The model's size, with settings to suit.",
)
def command(
    memories: tuple[str, ...], source: str, target: str, output: Path, dev: tuple[str, ...], **settings: Any
) -> None:
    """Train a new Marian model on memories, and write one that --model loads.

    The model with the best dev BLEU is kept. The same command resumes a run that was stopped.
    """
    from sobita.training.scratch import train

    pairs, held_out = (read_memories(names, source, target) for names in (memories, dev))
    run_reporting(partial(train, pairs or [], source, target, output, dev=held_out, **settings), "BLEU", output)
