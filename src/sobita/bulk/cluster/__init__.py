"""Bulk work on a Ray cluster."""

from importlib.util import find_spec

from sobita.core.errors import SobitaError

if not find_spec("ray"):
    raise SobitaError("a cluster needs Ray: install sobita with its ray extra")
