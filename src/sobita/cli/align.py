"""sobita align"""

import sys
from pathlib import Path

import click

from sobita.alignment import METHODS
from sobita.cli.common import progress_bar, threads_option

_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("align")
@click.argument("file", type=_INPUT)
@click.argument("target_file", type=_INPUT, required=False)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]")
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0], show_default=True)
@click.option("--encoding", metavar="NAME", help="Of the input, such as cp1252.  [default: Unicode]")
@threads_option
def command(
    file: Path, target_file: Path | None, output: Path | None, method: str, encoding: str | None, threads: int | None
) -> None:
    """Align the words of tokenised parallel text, and write a line of Pharaoh links (0-0 1-2) for each line.

    FILE has a source and a target on each line, with a tab or ||| between them, or only sources if there is a
    TARGET_FILE. Words are what spaces separate.
    """
    from sobita.alignment import corpus
    from sobita.alignment.aligner import ROUNDS, align
    from sobita.alignment.links import pharaoh
    from sobita.formats.exchange.lines import read_lines, write_text

    if output and output.exists() and any(path and output.samefile(path) for path in (file, target_file)):
        raise click.UsageError("The output would replace an input file.")
    lines = read_lines(file, encoding)
    if target_file:
        pairs = corpus.from_two(lines, read_lines(target_file, encoding), (str(file), str(target_file)))
    else:
        pairs = corpus.from_one(lines, str(file))
    with progress_bar("Aligning", ROUNDS) as progress:
        found = align(pairs, method, threads=threads, progress=progress)
    if output:
        write_text(output, (pharaoh(links) + "\n" for links in found))
    else:
        sys.stdout.writelines(pharaoh(links) + "\n" for links in found)
