"""sobita phrase, and what sobita tune does for a phrase-based model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sobita.alignment import METHODS
from sobita.cli.common import progress_bar, source_option, target_option, threads_option
from sobita.cli.corpus import INPUT, encoding_option, read_corpus
from sobita.core.records import Pair, Skipped

if TYPE_CHECKING:
    import numpy as np

    from sobita.phrase.training import Share
    from sobita.phrase.tuning import Item

_FOLDER = click.Path(file_okay=False, path_type=Path)
_MODEL = click.Path(exists=True, file_okay=False, path_type=Path)
_output_option = click.option("-o", "--output", required=True, type=_FOLDER, help="The folder to write.")


@click.group("phrase")
def command() -> None:
    """Phrase-based models, for language pairs that have no pretrained one."""


@command.command()
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@source_option
@target_option
@_output_option
@click.option("--alignment", type=click.Choice(METHODS), default=METHODS[0], show_default=True)
@click.option("--weigh-on", metavar="DEV", type=INPUT, multiple=True, help="Weigh the corpora to fit these pairs.")
@encoding_option
@threads_option
def train(
    corpora: tuple[str, ...],
    source: str,
    target: str,
    output: Path,
    alignment: str,
    weigh_on: tuple[Path, ...],
    encoding: str | None,
    threads: int | None,
) -> None:
    """Train a model that --model loads. A CORPUS is a memory's name, file or folder, or two parallel text files."""
    from sobita.engines import all_cores
    from sobita.phrase import training
    from sobita.phrase.model import check_destination

    check_destination(output)
    named = _open_corpora(corpora, source, target, encoding)
    dev = None
    if weigh_on:
        items = _read_dev(weigh_on, source, target, encoding)
        dev = [Pair(text, reference) for text, references in items for reference in references]
    with progress_bar("Training", training.STEPS) as progress:
        model, shares = training.train(
            named, source, target, alignment=alignment, weigh_on=dev, threads=threads or all_cores(), progress=progress
        )
    model.save(output)
    click.echo(_format_shares(shares, training.WEIGHED if weigh_on else ()))
    sizes = f"{len(model.table.rows):,} phrase pairs and {len(model.language_model.ngrams) - 1:,} n-grams"
    click.echo(f"Wrote {sizes} to {output}. Tune it with: sobita tune --model {output} --dev FILE", err=True)


@command.command("export")
@click.argument("folder", metavar="MODEL", type=_MODEL)
@_output_option
def export_model(folder: Path, output: Path) -> None:
    """Write a model's phrase-table, reordering-table and lm.arpa, as Moses reads them."""
    from sobita.phrase import exchange
    from sobita.phrase.model import PhraseModel

    if taken := [name for name in exchange.FILES if (output / name).exists()]:
        raise click.UsageError(f"{output / taken[0]} exists; choose another folder.")
    with progress_bar("Writing") as progress:
        exchange.export_model(PhraseModel.load(folder), output, progress)


@command.command("import")
@click.argument("tables", metavar="PHRASE_TABLE...", nargs=-1, required=True, type=INPUT)
@source_option
@target_option
@_output_option
@click.option("--lm", required=True, type=INPUT, help="A language model in ARPA format.")
@click.option("--reordering", type=INPUT, multiple=True, help="An msd-bidirectional-fe table for each phrase table.")
@click.option("--weights", metavar="W,W", help="Of several tables, or four such lists with ; between.  [default: even]")
def import_model(
    tables: tuple[Path, ...],
    source: str,
    target: str,
    output: Path,
    lm: Path,
    reordering: tuple[Path, ...],
    weights: str | None,
) -> None:
    """Make a model from Moses' text files. Several phrase tables are interpolated linearly."""
    from sobita.phrase import exchange
    from sobita.phrase.model import check_destination
    from sobita.phrase.table import MAX_LENGTH

    if len(reordering) not in (0, len(tables)):
        raise click.UsageError("Give --reordering once for each phrase table, or not at all.")
    check_destination(output)
    paths = list(zip(tables, reordering or [None] * len(tables), strict=True))
    shares = _parse_weights(weights, len(tables)) if weights else None
    model, too_long = exchange.import_model(source, target, paths, lm, shares)
    model.save(output)
    if too_long:
        click.echo(f"{too_long:,} skipped: more than {MAX_LENGTH} words on one side", err=True)
    click.echo(f"Wrote {len(model.table.rows):,} phrase pairs to {output}.", err=True)


@command.command()
@click.argument("text")
@click.option("--model", "folder", required=True, type=_MODEL, help="A phrase-based model.")
@click.option("-n", "count", type=click.IntRange(1, 1000), default=10, show_default=True)
def nbest(text: str, folder: Path, count: int) -> None:
    """List the best translations of each sentence of TEXT, as Moses does: number, text, features and score."""
    from sobita.core.engine import Sentence
    from sobita.phrase.decoder import decode, prepare, render
    from sobita.phrase.model import PhraseModel
    from sobita.text.languages import base
    from sobita.text.sentences import find_sentences

    model = PhraseModel.load(folder)
    for number, (start, end) in enumerate(find_sentences(text, base(model.source))):
        task = prepare(model, Sentence(text[start:end]))
        paths = decode(model, task, model.weights, count)
        for path, features, score in zip(paths.options, paths.features, paths.scores, strict=True):
            values = " ".join(f"{value:.5g}" for value in features)
            click.echo(f"{number} ||| {render(task, path, base(model.target)).text} ||| {values} ||| {score:.5g}")


def tune(
    model_dir: str | Path, dev_files: Sequence[Path], folds: int | None, threads: int | None, output: Path | None
) -> None:
    """Tune and save a model's weights. With `folds`, these are the mean of those that were cross-validated."""
    import numpy as np

    from sobita.engines import all_cores
    from sobita.formats.exchange.lines import write_text
    from sobita.metrics.evaluation import evaluate
    from sobita.metrics.scorer import Scorer
    from sobita.metrics.table import format_evaluation
    from sobita.phrase import tuning
    from sobita.phrase.features import default_weights, rescaled
    from sobita.phrase.model import PhraseModel
    from sobita.translator import Translator

    if not dev_files:
        raise click.UsageError("A phrase-based model is tuned on --dev FILE.")
    if output and output.exists() and any(map(output.samefile, dev_files)):
        raise click.UsageError("The output would replace an input file.")
    folder, threads, folds = Path(model_dir).expanduser(), threads or all_cores(), folds or 1
    model = PhraseModel.load(folder)
    dev = _read_dev(dev_files, model.source, model.target)

    def translate(weights: np.ndarray, numbers: Iterable[int]) -> list[str]:
        translator = Translator(model.source, model.target, model=model.with_weights(weights), threads=threads)
        return [each.text for each in translator.translate([dev[number][0] for number in numbers])]

    found = []
    texts: dict[int, str] = {}
    with progress_bar("Tuning", folds * tuning.RUNS * tuning.ROUNDS) as progress:
        for own, tested in tuning.cross_validation(dev, folds):
            tuned = tuning.tune(model, own, threads=threads, progress=progress)
            runs = ", ".join(f"{score:.1f}" for score in tuned.runs)
            click.echo(f"On {len(own):,} segments, BLEU went from {tuned.before:.1f} to the best of {runs}.", err=True)
            found.append(tuned.weights)
            texts.update(zip(tested, translate(tuned.weights, tested), strict=True))
    model.with_weights(rescaled(np.mean(found, axis=0))).save(folder)
    outputs = [texts[number] for number in range(len(dev))]
    if output:
        write_text(output, (" ".join(text.splitlines()) + "\n" for text in outputs))
    label = "tuned, cross-validated" if folds > 1 else "tuned on this set"
    systems = {"untuned": [translate(default_weights(), range(len(dev)))], label: [outputs]}
    scorer = Scorer([references for _, references in dev], model.target, metrics=("chrf",))
    click.echo(format_evaluation(evaluate(scorer, systems)))


def _read_dev(files: Sequence[Path], source: str, target: str, encoding: str | None = None) -> list[Item]:
    entries = read_corpus(files, source, target, encoding)
    if untranslated := sum(not entry.references for entry in entries):
        click.echo(f"{untranslated:,} skipped: no target text", err=True)
    return [(entry.source, entry.references) for entry in entries if entry.references]


def _open_corpora(given: Sequence[str], source: str, target: str, encoding: str | None) -> dict[str, Iterable[Pair]]:
    """Files are read as they are needed, and not copied into the cache as a memory's are."""
    from sobita.memory.files import find_inputs, is_memory_file, read_inputs
    from sobita.store import ImportReport, Memory, Store
    from sobita.store.files import as_path

    def pairs(inputs: list[tuple[Path, ...]]) -> Iterator[Pair]:
        report = ImportReport()
        for row in read_inputs(inputs, source, target, encoding):
            if isinstance(row, Skipped):
                report.skip(row)
            else:
                yield row
        for line in report.details():
            click.echo(line, err=True)

    corpora: dict[str, Iterable[Pair]] = {}
    files = []
    for name in dict.fromkeys(given):
        path = as_path(Memory, name, is_memory_file(name) or os.sep in name)
        if path is None:
            corpora[name] = Store().memory(name, source, target)
        elif path.is_dir():
            corpora[name] = pairs(find_inputs([path], source, target, encoding))
        else:
            files.append(path)
    for inputs in find_inputs(files, source, target, encoding) if files else ():
        corpora[str(inputs[0])] = pairs([inputs])
    return corpora


def _parse_weights(text: str, tables: int) -> np.ndarray:
    import numpy as np

    try:
        weights = np.array([[float(weight) for weight in part.split(",")] for part in text.split(";")])
    except ValueError:
        weights = np.empty(0)
    if weights.shape not in ((1, tables), (4, tables)) or not (np.isfinite(weights) & (weights > 0)).all():
        raise click.UsageError(
            f"--weights needs a positive number for each of the {tables} tables, once or four times."
        )
    return np.broadcast_to(weights, (4, tables))


def _format_shares(shares: dict[str, Share], weighed: Sequence[str]) -> str:
    from sobita.metrics.table import columns

    ranked = sorted(shares.items(), key=lambda item: -sum(item[1].weights))
    rows = [
        [name, f"{share.sentences:,}", f"{share.left_out:,}", *(f"{100 * weight:.1f} %" for weight in share.weights)]
        for name, share in ranked
    ]
    return columns([["corpus", "sentences", "left out", *weighed], *rows])
