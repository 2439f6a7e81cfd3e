"""Machine translation that learns from a memory, a glossary and each correction at once."""

from typing import TYPE_CHECKING, Any

from sobita.core.errors import SobitaError

if TYPE_CHECKING:
    from sobita.core.records import Translation
    from sobita.translator import Translator

__all__ = ["SobitaError", "Translation", "Translator"]


def __getattr__(name: str) -> Any:
    """Import the pipeline on first use, so that commands without it start at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sobita import translator

    return getattr(translator, name)
