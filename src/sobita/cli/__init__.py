"""The command line. Each module named in `COMMANDS` holds one `command` and imports heavy code only when it runs."""

import gc
import importlib
from typing import Any

import click

from sobita.core.errors import SobitaError

COMMANDS = (
    *("translate", "memory", "glossary", "serve", "keys", "corpus"),
    *("evaluate", "compare", "tune", "finetune", "train", "align", "phrase"),
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (SobitaError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sobita")
def main() -> None:
    """Machine translation that learns from your memory, glossary and corrections."""


def run() -> None:
    """The program. Loading and retrieval make many objects and few cycles, so it seldom looks for cycles."""
    gc.set_threshold(50_000)
    main()
