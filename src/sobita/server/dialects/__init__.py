"""The protocols of existing clients, each a thin mapping onto the service."""

from sobita.server.dialects import apertium, deepl, libretranslate, modernmt, opuscat

DIALECTS = tuple(module.PROTOCOL for module in (modernmt, deepl, libretranslate, apertium, opuscat))
