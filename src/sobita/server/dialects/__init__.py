"""The protocols of existing clients, each a thin mapping onto the service."""

DIALECTS = ()
