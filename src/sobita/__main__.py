"""`python -m sobita`."""

from sobita.cli import main

main()
