"""`python -m sobita`."""

from sobita.cli import run

run()
