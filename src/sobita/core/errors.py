"""Errors whose message is written for the user and names the cause."""


class SobitaError(Exception):
    """Base of every error that sobita raises on purpose."""


class InputError(SobitaError):
    """Text, a file or an option that cannot be used as given."""


class LimitError(InputError):
    """Input past one of the stated limits."""


class NotFoundError(SobitaError):
    """A memory, glossary or entry that does not exist."""


class StoreError(SobitaError):
    """Stored data that cannot be read or written."""


class ModelError(SobitaError):
    """A model that cannot be found, loaded or used for a language pair."""
