"""sobita evaluate"""

import json
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import click

from sobita.cli.common import progress_bar
from sobita.cli.corpus import INPUT, encoding_option, read_corpus, seed_option
from sobita.core.errors import InputError
from sobita.core.records import Term
from sobita.metrics import METRICS, TOKENIZERS

_GUESS_LINES = 200


@click.command("evaluate")
@click.argument("outputs", metavar="OUTPUT...", nargs=-1, required=True, type=INPUT)
@click.option(
    "-r",
    "--reference",
    "reference_files",
    multiple=True,
    required=True,
    type=INPUT,
    help="A reference on each line, or a test set such as a .tsv file with sources. May be repeated.",
)
@click.option("--source", "source_file", type=INPUT, help="The source on each line, for --terms.")
@click.option("--terms", metavar="FILE|NAME", help="A glossary, for term hit rate.")
@click.option("--domains", "domain_file", type=INPUT, help="A label on each line, for rows by domain.")
@click.option("--runs", type=click.IntRange(min=1), default=1, help="So many files in a row are runs of one system.")
@click.option("-s", "--source-language", "source", metavar="LANG", help="For tables with languages in their header.")
@click.option("-t", "--target-language", "target", metavar="LANG", help="[default: guessed from the first output]")
@click.option("--metrics", default=",".join(METRICS), show_default=True, help="BLEU and length are always given.")
@click.option("--tokenize", type=click.Choice(TOKENIZERS), help="[default: 13a; zh or char for unspaced scripts]")
@click.option("--lowercase", is_flag=True, help="Ignore letter case in BLEU and chrF, as the other scores do.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@seed_option
@encoding_option
def command(
    outputs: tuple[Path, ...],
    reference_files: tuple[Path, ...],
    source_file: Path | None,
    terms: str | None,
    domain_file: Path | None,
    runs: int,
    source: str | None,
    target: str | None,
    metrics: str,
    tokenize: str | None,
    lowercase: bool,
    as_json: bool,
    seed: int,
    encoding: str | None,
) -> None:
    """Score any system's OUTPUT files, which have a segment on each line. The first is the baseline for the tests."""
    from sobita.formats.exchange.lines import read_lines
    from sobita.memory.files import is_memory_file
    from sobita.metrics.evaluation import evaluate
    from sobita.metrics.scorer import Scorer
    from sobita.metrics.table import format_evaluation

    if len(outputs) % runs:
        raise click.UsageError(f"{len(outputs)} files do not make systems of {runs} runs each.")
    given = [*filter(None, [source_file]), *reference_files]
    plain = [*outputs, *(file for file in given if not is_memory_file(file)), domain_file]
    lines = {file: [line.rstrip("\r\n") for line in read_lines(file, encoding)] for file in plain if file}
    if not lines[outputs[0]]:
        raise InputError(f"{outputs[0]} is empty")
    for file in (file for file in lines if not all(unicodedata.is_normalized("NFC", line) for line in lines[file])):
        click.echo(f"{file} has decomposed letters (not NFC), which differ from composed ones in scores", err=True)
    sources, domains = (lines.get(file) if file else None for file in (source_file, domain_file))
    target = target or _guess(lines[reference_files[0] if reference_files[0] in lines else outputs[0]], "-t")
    sets = {file: read_corpus([file], source or "en", target, encoding) for file in given if file not in lines}
    _check_lengths({**lines, **sets}, outputs[0])
    for entries in sets.values():
        sources = sources or [entry.source for entry in entries]
        domains = domains or [entry.domain for entry in entries]
    if terms and not sources:
        raise click.UsageError("--terms needs the source texts: give --source.")
    columns = [
        [entry.references for entry in sets[file]] if file in sets else [(line,) for line in lines[file]]
        for file in reference_files
    ]
    references = [sum(found, ()) for found in zip(*columns, strict=True)]
    blank = sum(not any(map(str.strip, found)) for found in references)
    if blank == len(references):
        raise InputError(f"{reference_files[0]} has no references; a table needs a source and a target column")
    if blank:
        click.echo(f"{blank:,} segments have no reference, so all of their output counts as wrong", err=True)
    scorer = Scorer(
        references,
        target,
        sources=sources,
        terms=read_terms(terms, source or _guess(sources, "-s"), target) if terms and sources else None,
        metrics=metrics.lower().replace(",", " ").split(),
        tokenize=tokenize,
        lowercase=lowercase,
    )
    groups = [outputs[start : start + runs] for start in range(0, len(outputs), runs)]
    systems = {name: [lines[file] for file in group] for name, group in zip(_names(groups), groups, strict=True)}
    with progress_bar("Scoring", len(scorer.segments)) as progress:
        labels = [label.strip() for label in domains or ()]
        evaluation = evaluate(scorer, systems, labels, seed=seed, progress=progress)
    if terms and "terms" not in evaluation.rows[0].scores:
        click.echo(f"No term of {terms} is in a source with its translation in the reference.", err=True)
    click.echo(json.dumps(evaluation.as_json(), indent=2) if as_json else format_evaluation(evaluation))


def read_terms(name: str, source: str, target: str) -> list[Term]:
    from sobita.glossary.sources import open_glossary

    return open_glossary(name, source, target).terms()


def _guess(lines: Sequence[str], option: str) -> str:
    from sobita.text.detection import likelihoods

    sample = " ".join(lines[:: len(lines) // _GUESS_LINES + 1])
    # The identifier's three-letter labels are rare varieties, for which it mistakes short samples of their neighbours.
    language = next(code for code in likelihoods(sample) if len(code) == 2)
    click.echo(f"Guessed {option} {language}", err=True)
    return language


def _check_lengths(files: dict[Path, Sequence[object]], first: Path) -> None:
    for file, segments in files.items():
        if len(segments) != len(files[first]):
            raise InputError(f"{file} has {len(segments):,} segments, but {first} has {len(files[first]):,}")


def _names(groups: Sequence[Sequence[Path]]) -> list[str]:
    """The shortest of names, paths and numbered paths that tells the systems apart. Runs share a name's beginning."""
    for shown in (lambda path: path.name), str:
        starts = (_shared_start([*map(shown, group)]) for group in groups)
        names = [start + "*" * (len(groups[0]) > 1) for start in starts]
        if len(set(names)) == len(names):
            return names
    return [f"{number}: {name}" for number, name in enumerate(names, 1)]


def _shared_start(texts: Sequence[str]) -> str:
    from rapidfuzz.distance import Prefix

    return texts[0][: min(Prefix.similarity(texts[0], text) for text in texts)]
