"""sobita translate"""

from typing import Any

import click

from sobita.cli import files
from sobita.cli.cluster import ray_option, translators
from sobita.cli.common import model_option, threads_option


@click.command("translate")
@click.option("-s", "--source", metavar="LANG", help="Source language, such as en. A file may name it.")
@click.option("-t", "--target", metavar="LANG", multiple=True, help="Target language, such as de. Files take several.")
@model_option
@click.option("--memory", metavar="FILE|NAME", multiple=True, help="A translation memory. Earlier ones rank first.")
@click.option("--glossary", metavar="FILE|NAME", multiple=True, help="A glossary. Earlier ones rank first.")
@click.option(
    "--adapt",
    type=click.Choice(["retrieval", "instance", "none"]),
    help="How similar pairs shape the output.  [default: retrieval]",
)
@click.option("--instance-pairs", type=int, metavar="N", help="With --adapt instance: similar pairs to learn from.")
@click.option("--instance-variant", type=click.Choice(["fast", "full"]), help="full is SGD on the whole model.")
@click.option("--instance-rate", type=float, metavar="RATE", help="The learning rate for an identical pair.")
@click.option("--beam", type=click.IntRange(min=1), default=1, show_default=True, help="Beam size; 1 is greedy.")
@threads_option
@click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda"]),
    default="auto",
    help="cuda needs the train extra. auto takes a GPU only for --adapt instance.",
)
@ray_option
@click.option("--jsonl", is_flag=True, help="For each line, write its origin, matches, terms and problems as JSON.")
@files.file_options
def command(source: str | None, target: tuple[str, ...], jsonl: bool, **options: Any) -> None:
    """Translate files, or standard input line by line."""
    from sobita.cli.lines import translate_lines

    settings = ("ray", "model", "memory", "glossary", "adapt", "beam", "threads", "device")
    given = {name: options.pop(f"instance_{name}") for name in ("pairs", "variant", "rate")}
    instance = {name: value for name, value in given.items() if value is not None}
    make_translator = translators(instance=instance, **{name: options.pop(name) for name in settings})
    if options["files"] and not jsonl:
        files.run(make_translator, source, target, **options)
        return
    if not source or len(target) != 1 or "," in target[0]:
        raise click.UsageError("Translating lines needs -s and one -t.")
    formats = [options["format"]] if options["format"] else [path.suffix[1:] for path in options["files"]]
    if any(format.lower() not in ("text", "txt") for format in formats):
        raise click.UsageError("Standard input and --jsonl take plain text only. Give other formats as FILE with -o.")
    translate_lines(make_translator(source, target[0]), options["files"], options["output"], options["encoding"], jsonl)
