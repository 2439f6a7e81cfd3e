"""sobita corpus"""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sobita.cli.common import progress_bar, source_option, target_option
from sobita.core.errors import InputError

if TYPE_CHECKING:
    from sobita.study.entries import Entry

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
_MOST_BARS = 30

encoding_option = click.option("--encoding", metavar="NAME", help="Of the input, such as cp1252.  [default: Unicode]")
seed_option = click.option("--seed", type=click.IntRange(min=0), default=12345, help="For the random choices.")
_force = click.option("--force", is_flag=True, help="Replace files that exist.")


@click.group("corpus")
def command() -> None:
    """Turn a service's requests into dev and test sets, and see their domains."""


@command.command()
@click.argument("files", nargs=-1, type=INPUT)
@source_option
@target_option
@click.option("-o", "--output", type=OUTPUT, help="A .csv, .tsv or .xlf file for translators.  [default: TSV, printed]")
@click.option("--key", "keys", metavar="NAME", multiple=True, help="Only requests made with this API key.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="Only requests from this day on.")
@click.option("--limit", type=click.IntRange(min=1), help="Export a random sample of this many sentences.")
@seed_option
@encoding_option
@_force
def collect(
    files: tuple[Path, ...],
    source: str,
    target: str,
    output: Path | None,
    keys: tuple[str, ...],
    since: datetime | None,
    limit: int | None,
    seed: int,
    encoding: str | None,
    force: bool,
) -> None:
    """Export the logged sentences for translators, without other languages, single words and repeats.

    With FILES, their lines take the place of the log.
    """
    from sobita.formats.exchange import counted
    from sobita.formats.exchange.lines import read_lines
    from sobita.store.requests import RequestLog
    from sobita.study import collecting, entries
    from sobita.text.languages import normal

    if files and (keys or since):
        raise click.UsageError("--key and --since choose from the log, not from files.")
    _check_outputs([output], entries.FORMATS, files, force)
    source, target = normal(source), normal(target)
    lines = (line for file in files for line in read_lines(file, encoding))
    texts = lines if files else collecting.logged_texts(RequestLog(), source, target, keys, since)
    with progress_bar("Collecting") as progress:
        kept, dropped = collecting.collect(counted(texts, progress), source)
    click.echo(f"{len(kept) + dropped.total():,} sentences", err=True)
    for reason, count in dropped.items():
        click.echo(f"  {count:,} dropped: {reason}", err=True)
    click.echo(f"  {len(kept):,} kept", err=True)
    if not kept:
        raise InputError("no sentence is left to export")
    kept = entries.sample(kept, limit, seed) if limit else kept
    if output:
        entries.write_entries(output, kept, source, target, blanks=2)
        click.echo(f"{output}: {len(kept):,} sentences to translate", err=True)
    else:
        sys.stdout.buffer.writelines(map(str.encode, entries.format_table(kept, source, target, "tsv", blanks=2)))


@command.command("import")
@click.argument("files", nargs=-1, required=True, type=INPUT)
@source_option
@target_option
@click.option("--dev", type=OUTPUT, help="The .tsv or .csv file to write as a dev set, for tuning.")
@click.option("--test", type=OUTPUT, help="The one to write as a test set. With --dev, each gets a random half.")
@seed_option
@encoding_option
@_force
def import_(
    files: tuple[Path, ...],
    source: str,
    target: str,
    dev: Path | None,
    test: Path | None,
    seed: int,
    encoding: str | None,
    force: bool,
) -> None:
    """Merge the FILES that translators sent back. Each different translation of a sentence becomes a reference."""
    from sobita.study.entries import TABLE_FORMATS, merged, sample, write_entries
    from sobita.text.languages import normal

    outputs = [path for path in (dev, test) if path]
    if not outputs:
        raise click.UsageError("Name the set to write with --dev, --test or both.")
    _check_outputs(outputs, TABLE_FORMATS, files, force)
    found = merged(read_corpus(files, source, target, encoding))
    done = [entry for entry in found if entry.references]
    if len(done) < len(outputs):
        raise InputError(f"{len(done)} of the {len(found):,} sentences are translated, which is too few")
    if len(done) < len(found):
        click.echo(f"{len(found) - len(done):,} sentences without a translation are left out", err=True)
    done = sample(done, len(done), seed) if len(outputs) > 1 else done
    for number, path in enumerate(outputs):
        part = done[number :: len(outputs)]
        write_entries(path, part, normal(source), normal(target))
        click.echo(f"{path}: {len(part):,} sentences, {sum(len(entry.references) for entry in part):,} references")


@command.command()
@click.argument("files", nargs=-1, type=INPUT)
@source_option
@target_option
@click.option("--sample", "sample_file", type=OUTPUT, help="Write a random sample to label, as .csv or .tsv.")
@click.option("--percent", type=click.FloatRange(0, 100, min_open=True), default=20, help="Its size.  [default: 20]")
@click.option("--memory", "memories", metavar="NAME|FILE", multiple=True, help="Count by the nearest of these.")
@click.option("--plot", type=OUTPUT, help="Also draw the distribution, as .svg, .png or .pdf.")
@seed_option
@encoding_option
@_force
def domains(
    files: tuple[Path, ...],
    source: str,
    target: str,
    sample_file: Path | None,
    percent: float,
    memories: tuple[str, ...],
    plot: Path | None,
    seed: int,
    encoding: str | None,
    force: bool,
) -> None:
    """Show the domains of the sentences in FILES, or else in the log.

    They are the labels in a column headed "domain". Without labels, they are the nearest stored memories.
    """
    from sobita.store.requests import RequestLog
    from sobita.study import collecting
    from sobita.study.entries import TABLE_FORMATS, merged, sample, write_entries
    from sobita.text.languages import normal

    if sample_file and (memories or plot):
        raise click.UsageError("--sample writes a file to label; give --memory and --plot in a run without it.")
    _check_outputs([sample_file], TABLE_FORMATS, files, force)
    if files:
        entries = merged(read_corpus(files, source, target, encoding))
    else:
        entries = collecting.collect(collecting.logged_texts(RequestLog(), source, target), source).entries
    if not entries:
        raise InputError("there are no sentences to sort into domains")
    if sample_file:
        chosen = sample(entries, max(1, round(len(entries) * percent / 100)), seed)
        write_entries(sample_file, chosen, normal(source), normal(target), blanks=1)
        click.echo(f"{sample_file}: {len(chosen):,} of {len(entries):,} sentences; fill in the domain column")
    else:
        _show_domains(entries, source, target, memories, plot)


@command.command()
@click.confirmation_option(prompt="Delete all logged requests?")
def clear() -> None:
    """Delete the request log."""
    from sobita.store.requests import RequestLog

    RequestLog().clear()


def read_corpus(files: Sequence[Path], source: str, target: str, encoding: str | None = None) -> list[Entry]:
    """The entries in some files. What was skipped goes to standard error."""
    from sobita.store import ImportReport
    from sobita.study.entries import read_entries

    report = ImportReport()
    entries = read_entries(files, source, target, report, encoding)
    for line in report.details():
        click.echo(line, err=True)
    if not entries:
        raise InputError(f"found no sentences for {source} to {target} in {', '.join(map(str, files))}")
    return entries


def _show_domains(entries: list[Entry], source: str, target: str, names: Sequence[str], plot: Path | None) -> None:
    from sobita.core.paths import replacing
    from sobita.formats.exchange import export_format
    from sobita.memory.sources import open_memory
    from sobita.metrics.table import columns
    from sobita.store import Store
    from sobita.study.domains import distribution, nearest_memories

    labels = [entry.domain for entry in entries if entry.domain]
    heading = "domain" if labels and not names else "nearest memory"
    if heading == "domain":
        click.echo(f"{len(labels):,} of {len(entries):,} sentences have a label", err=True)
    else:
        memories = [open_memory(name, source, target) for name in names] or Store().memories.serving(source, target)
        if not memories:
            raise InputError(
                "there are no labels and no memories; export some sentences with --sample, or give --memory"
            )
        with progress_bar("Matching", len(entries)) as progress:
            labels = nearest_memories([entry.source for entry in entries], memories, progress)
    shares = distribution(labels)
    rows = [(s.label, f"{s.sentences:,}", f"{s.percent:.1f}", f"{s.low:.1f} to {s.high:.1f}") for s in shares]
    click.echo(columns([(heading, "sentences", "%", "95 % interval"), *rows]))
    if plot:
        from sobita.study import plots

        bars = [plots.Bar(share.label, share.percent, interval=(share.low, share.high)) for share in shares]
        title = f"Sentences by {heading}, %"
        drawn = plots.bars(title, bars[:_MOST_BARS], export_format(plot, None, plots.FORMATS))
        with replacing(plot) as scratch:
            scratch.write_bytes(drawn)


def _check_outputs(paths: Iterable[Path | None], formats: Sequence[str], inputs: Iterable[Path], force: bool) -> None:
    """A file that is there already may hold a translator's work."""
    from sobita.formats.exchange import export_format

    taken = {path.resolve() for path in inputs}
    for path in filter(None, paths):
        export_format(path, None, formats)
        if path.resolve() in taken:
            raise click.UsageError(f"{path} is given twice; an output needs a name of its own.")
        if path.exists() and not force:
            raise click.UsageError(f"{path} exists; choose another name, or replace it with --force.")
        taken.add(path.resolve())
