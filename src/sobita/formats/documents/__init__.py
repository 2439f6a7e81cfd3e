"""Files that can be translated, and those among them that can serve as a memory."""

from sobita.formats.documents.contract import Document, Unit
from sobita.formats.documents.pairs import BILINGUAL, read_pairs
from sobita.formats.documents.registry import FORMATS, format_of

__all__ = ["BILINGUAL", "FORMATS", "Document", "Unit", "format_of", "read_pairs"]
