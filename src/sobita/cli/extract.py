"""sobita glossary extract"""

import sys
from pathlib import Path

import click

from sobita.cli.common import progress_bar, threads_option
from sobita.cli.stored import catalogue, language_options


@click.command("extract")
@click.argument("memory")
@language_options
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A .tsv or .csv file to write.")
@click.option("--min-count", type=click.IntRange(min=1), default=3, show_default=True, help="Fewest occurrences.")
@click.option("--min-score", type=click.FloatRange(0, 1), default=0.3, show_default=True, help="Lowest score.")
@click.option("--inconsistent", is_flag=True, help="Only the terms that have rival translations.")
@threads_option
def command(
    memory: str,
    source: str | None,
    target: str | None,
    output: Path | None,
    min_count: int,
    min_score: float,
    inconsistent: bool,
    threads: int | None,
) -> None:
    """Propose terms from a MEMORY (a name, file or folder), as a table that imports as a glossary."""
    from sobita.alignment.aligner import ROUNDS
    from sobita.formats.exchange import export_format, tables
    from sobita.formats.exchange.columns import own_header
    from sobita.formats.exchange.lines import write_text
    from sobita.glossary.extraction import extract
    from sobita.memory.sources import open_memory

    format = export_format(output, None, ("tsv", "csv"))
    if Path(memory).is_file():
        if not (source and target):
            raise click.UsageError("Give the languages of the file with -s and -t.")
        if output and output.exists() and output.samefile(memory):
            raise click.UsageError("The output would replace the memory.")
    pairs = (
        open_memory(memory, source, target) if source and target else catalogue("memory").pick(memory, source, target)
    )
    with progress_bar("Aligning", ROUNDS) as progress:
        found = extract(
            pairs,
            pairs.source,
            pairs.target,
            min_count=min_count,
            min_score=min_score,
            threads=threads,
            progress=progress,
        )
    rows = [
        (term.source, term.target, str(term.count), f"{term.score:.2f}", "yes" if term.inconsistent else "no")
        for term in found
        if term.inconsistent or not inconsistent
    ]
    header = [*own_header(pairs.source, pairs.target), "count", "score", "inconsistent"]
    table = tables._format(header, rows, format)
    if output:
        write_text(output, table)
    else:
        sys.stdout.buffer.writelines(piece.encode() for piece in table)
    flagged = len({term.source for term in found if term.inconsistent})
    click.echo(f"{len(rows):,} proposed from {len(pairs):,} pairs; {flagged:,} terms are inconsistent", err=True)
