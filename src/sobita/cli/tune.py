"""sobita tune"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sobita.cli.common import model_option, progress_bar, threads_option

if TYPE_CHECKING:
    from sobita.core.records import Pair
    from sobita.translator import Translator

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("tune")
@click.option("-s", "--source", metavar="LANG", help="Source language. A phrase-based model knows its own.")
@click.option("-t", "--target", metavar="LANG", help="Target language.")
@model_option
@click.option("--memory", metavar="FILE|NAME", multiple=True, help="The result is kept for the first one.")
@click.option("--dev", type=_FILE, multiple=True, help="Pairs to tune on.  [default: a sample of the memory]")
@click.option("--adapt", type=click.Choice(["retrieval", "instance"]), default="retrieval", show_default=True)
@click.option("--folds", type=click.IntRange(min=1), help="Phrase-based: tune on all parts but one, and translate it.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Phrase-based: its translations.")
@threads_option
def command(
    source: str | None,
    target: str | None,
    model: str | None,
    memory: Sequence[str],
    dev: Sequence[Path],
    adapt: str,
    folds: int | None,
    output: Path | None,
    threads: int | None,
) -> None:
    """Fit a model's use of a memory, or a phrase-based model's weights, to your text."""
    from sobita.cli import phrase
    from sobita.cli.corpus import read_corpus
    from sobita.core.records import Pair
    from sobita.phrase.model import is_phrase_model
    from sobita.translator import Translator

    if model and is_phrase_model(Path(model).expanduser()):
        phrase.tune(model, dev, folds, threads, output)
        return
    if not (source and target and memory):
        raise click.UsageError("Tuning a neural model needs -s, -t and --memory.")
    if folds or output:
        raise click.UsageError("--folds and --output are for phrase-based models. A small dev set is folded unasked.")
    entries = read_corpus(dev, source, target) if dev else []
    pairs = [Pair(entry.source, reference) for entry in entries for reference in entry.references]
    if dev and not pairs:
        raise click.ClickException("the dev set has no translations")
    method = "instance" if adapt == "instance" else None
    translator = Translator(source, target, model=model, memory=memory, adapt=method, threads=threads)  # type: ignore[arg-type]
    (_tune_rate if method else _tune_gate)(translator, pairs)


def _tune_gate(translator: Translator, dev: list[Pair]) -> None:
    from sobita.memory.retrieval import Memories
    from sobita.neural import tuning
    from sobita.neural.engine import NeuralEngine
    from sobita.neural.gate import tuned_path

    engine, first = translator.engine, translator.memories[0]
    assert isinstance(engine, NeuralEngine)
    with progress_bar("Reading sentences", len(dev) or min(tuning.SAMPLE, len(first))) as progress:
        tuned = tuning.tune(engine, Memories(translator.memories), dev, progress)
    tuned.gate.save(tuned_path(engine.model.identity, first.uid))
    held_out = f"by {tuned.folds}-fold cross-validation" if tuned.folds > 1 else "on a held-out fifth"
    click.echo(f"Perplexity of {tuned.sentences:,} sentences {held_out}: {tuned.before:.3f} -> {tuned.after:.3f}")
    click.echo(f"Translations with {engine.model.name} and {first.name} now use this gate.")


def _tune_rate(translator: Translator, dev: list[Pair]) -> None:
    from sobita.training import tuning

    with progress_bar("Trying rates", tuning.ROUNDS) as progress:
        tuned = tuning.tune(translator, dev or None, progress=progress)
    for rate, bleu in tuned.bleu.items():
        click.echo(f"rate {rate:<8g} BLEU {bleu:5.1f}{'  (kept)' * (rate == tuned.rate)}")
