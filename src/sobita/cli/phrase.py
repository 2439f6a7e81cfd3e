"""sobita phrase"""

import click


@click.group("phrase")
def command() -> None:
    """Phrase-based models, for language pairs that have no pretrained one."""
