"""sobita compare"""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sobita.cli.common import model_option, progress_bar, source_option, target_option, threads_option
from sobita.cli.corpus import INPUT, OUTPUT, read_corpus, seed_option
from sobita.core.errors import InputError
from sobita.study import CURVES, METHODS

if TYPE_CHECKING:
    from sobita.core.records import Term
    from sobita.study.entries import Entry
    from sobita.study.report import Names
    from sobita.study.trials import Bench, Setup

_ALWAYS = ("generic", "retrieval")


def _chosen(known: Collection[str], context: click.Context, option: click.Parameter, given: Sequence[str]) -> set[str]:
    names = set(",".join(given).lower().replace(",", " ").split())
    if unknown := names - {*known, "all"}:
        raise click.BadParameter(f"there is no {min(unknown)!r}; choose from {', '.join(known)} and all.")
    return names


@click.command("compare")
@click.argument("memories", metavar="[MEMORY]...", nargs=-1)
@source_option
@target_option
@model_option
@click.option("--memory", "more_memories", metavar="FILE|NAME", multiple=True, help="The same as MEMORY.")
@click.option("--test", type=INPUT, help="Sources with references.  [default: held out from the memory]")
@click.option("--size", type=click.IntRange(min=1), help="The most test segments.  [default: 500; all of --test]")
@click.option("--terms", metavar="FILE|NAME", help="For term hit rate.  [default: the glossary, or else extracted]")
@click.option("--glossary", "glossaries", metavar="FILE|NAME", multiple=True, help="Adds retrieval+glossary.")
@click.option(
    "--methods",
    "--method",
    metavar="NAME,...",
    multiple=True,
    callback=partial(_chosen, METHODS),
    help="Beside generic and retrieval: instance, corpus, corpus+retrieval, or all. They need the train extra.",
)
@click.option(
    "--curves", metavar="NAME,...", multiple=True, callback=partial(_chosen, CURVES), help="size, post-editing, or all."
)
@click.option("--estimate", is_flag=True, help="Only say how long it would take.")
@click.option("-o", "--output", type=OUTPUT, default="comparison.html", show_default=True, help="The report.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder for the test set, the outputs and the fine-tuned model.",
)
@click.option("--json", "as_json", is_flag=True, help="Print all figures as JSON instead of a table.")
@click.option("--epochs", type=click.IntRange(min=1), default=2, show_default=True, help="Of fine-tuning, at most.")
@click.option("--minutes", type=click.FloatRange(0, 1e9, min_open=True), help="A time budget for fine-tuning.")
@click.option("--beam", type=click.IntRange(min=1), default=1, show_default=True, help="Beam size; 1 is greedy.")
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)
@threads_option
@seed_option
def command(
    memories: tuple[str, ...],
    more_memories: tuple[str, ...],
    terms: str | None,
    methods: set[str],
    curves: set[str],
    estimate: bool,
    output: Path,
    keep: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find out which methods of adaptation work on a MEMORY (a name, file or folder), and write a report."""
    from sobita.cli.evaluate import read_terms
    from sobita.study.forecast import duration, forecast
    from sobita.study.holdout import proposed_terms
    from sobita.study.trials import Bench

    memories += more_memories
    if not memories:
        raise click.UsageError("Name a memory to compare the methods on.")
    steps = _steps(methods, curves, bool(options["glossaries"]))
    _check_outputs(output, keep)
    setup, names = _prepare(memories, terms, steps, **options)
    listed = read_terms(terms, setup.source, setup.target) if terms else []
    listed = listed or [term for glossary in setup.glossaries for term in glossary.terms()]
    with tempfile.TemporaryDirectory(prefix="sobita-") as scratch:
        bench = Bench(setup, (keep or Path(scratch)) / "model", progress_bar)
        if estimate or len(steps) > len(_ALWAYS):
            seconds = forecast(bench, steps)
            parts = ", ".join(f"{step} {duration(time)}" for step, time in seconds.items())
            click.echo(f"Estimated time: {duration(sum(seconds.values()))} ({parts})", err=not estimate)
        if estimate:
            return
        if not names.terms:
            listed = proposed_terms(setup.pairs, setup.source, setup.target, setup.threads, setup.seed)
        with _reporting(bench, names, listed, output, keep, as_json):
            for step in steps:
                bench.run(step)


def _steps(methods: set[str], curves: set[str], has_glossary: bool) -> list[str]:
    """The quick ones first, since a run that is stopped still reports what it has."""
    if any(METHODS[name].glossary for name in methods - {"all"}) and not has_glossary:
        raise click.UsageError("retrieval+glossary needs --glossary.")
    wanted = [
        name
        for name, method in METHODS.items()
        if (has_glossary if method.glossary else name in _ALWAYS or name in methods or "all" in methods)
    ]
    slow = [name for name in wanted if _needs_training(name)]
    return [*(name for name in wanted if name not in slow), *(c for c in CURVES if curves & {c, "all"}), *slow]


def _needs_training(step: str) -> bool:
    return step in METHODS and (METHODS[step].finetuned or METHODS[step].adapt == "instance")


def _check_outputs(output: Path, keep: Path | None) -> None:
    if output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"The report is a web page; give -o a name that ends in .html, not {output}.")
    if keep and keep.exists() and any(keep.iterdir()):
        raise click.UsageError(f"{keep} is not empty; give --keep a new folder.")
    output.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=output.parent).close()  # fail now rather than after hours


def _prepare(
    names: Sequence[str],
    terms: str | None,
    steps: Sequence[str],
    *,
    source: str,
    target: str,
    model: str | None,
    test: Path | None,
    size: int | None,
    glossaries: Sequence[str],
    seed: int,
    **settings: Any,
) -> tuple[Setup, Names]:
    from sobita.engines import load_model
    from sobita.glossary.sources import open_glossary
    from sobita.memory.sources import open_memory
    from sobita.neural.hub import default_model
    from sobita.neural.model import Model
    from sobita.study.holdout import hold_out
    from sobita.study.report import Names
    from sobita.study.trials import Setup
    from sobita.text.languages import normal

    source, target = normal(source), normal(target)
    memories = [open_memory(name, source, target) for name in names]
    pairs = [pair for memory in reversed(memories) for pair in memory]  # a later pair outranks an earlier one
    if not pairs:
        raise InputError(f"there are no pairs for {source} to {target} in {', '.join(names)}")
    entries, pairs = (_read_test(test, source, target, size, seed), pairs) if test else hold_out(pairs, size, seed)
    opened = [open_glossary(name, source, target) for name in glossaries]
    loaded = load_model(model := model or default_model(source, target))
    if not isinstance(loaded, Model) and (needy := next(filter(_needs_training, steps), None)):
        raise InputError(f"the method {needy} needs a neural model")
    # What was tuned on the whole memory has seen the held-out pairs.
    setup = Setup(source, target, loaded, pairs, entries, opened, memories if test else (), seed=seed, **settings)
    shown = [", ".join(Path(name).name for name in group if name) for group in (names, [test], [terms], glossaries)]
    return setup, Names(model, shown[0], shown[1], shown[2] or shown[3])


def _read_test(path: Path, source: str, target: str, size: int | None, seed: int) -> list[Entry]:
    from sobita.study.entries import sample

    found = read_corpus([path], source, target)
    entries = [entry for entry in found if entry.references]
    if not entries:
        raise InputError(f"no source in {path} has a reference")
    if len(entries) < len(found):
        click.echo(f"{len(found) - len(entries):,} test segments without a reference are left out", err=True)
    return [entries[i] for i in sorted(sample(range(len(entries)), size or len(entries), seed))]


@contextmanager
def _reporting(
    bench: Bench, names: Names, terms: Sequence[Term], output: Path, keep: Path | None, as_json: bool
) -> Iterator[None]:
    """Report on the steps that the block finishes, even if it is stopped or fails in a later one."""
    from sobita.core.paths import cache_folder
    from sobita.formats.exchange.lines import write_text
    from sobita.metrics.table import format_evaluation
    from sobita.study.findings import analyse
    from sobita.study.neighbours import neighbours
    from sobita.study.report import render

    try:
        yield
    finally:
        setup, results = bench.setup, bench.results
        if bench.finetuned and not keep:
            shutil.rmtree(cache_folder() / "models" / bench.finetuned.fingerprint, ignore_errors=True)
        if "retrieval" in results.trials:
            if keep:
                _keep(keep, bench)
            nearest = neighbours(bench.memory, [entry.source for entry in setup.test])
            findings = analyse(setup, results, nearest, terms)
            write_text(output, [render(names, setup, results, nearest, findings)])
            click.echo(json.dumps(findings.as_json(), indent=2) if as_json else format_evaluation(findings.evaluation))
            if exact := findings.similarity.exact_matches:
                click.echo(f"{exact:,} of the {len(setup.test):,} test segments have an exact match", err=True)
            click.echo(f"The report is in {output}", err=True)


def _keep(folder: Path, bench: Bench) -> None:
    from sobita.formats.exchange.lines import write_text
    from sobita.study.entries import write_entries

    write_entries(folder / "test.tsv", bench.setup.test, bench.setup.source, bench.setup.target)
    for name, trial in bench.results.trials.items():
        write_text(folder / f"{name}.txt", (" ".join(text.splitlines()) + "\n" for text in trial.texts))
