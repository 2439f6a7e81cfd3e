"""The formats by name and by suffix."""

from pathlib import PurePath

from sobita.core.errors import InputError
from sobita.formats.documents.android import Android
from sobita.formats.documents.contract import Document
from sobita.formats.documents.docx import Docx
from sobita.formats.documents.html import Html
from sobita.formats.documents.json import Json
from sobita.formats.documents.markdown import Markdown
from sobita.formats.documents.po import Po
from sobita.formats.documents.properties import Properties
from sobita.formats.documents.qt import Qt
from sobita.formats.documents.subtitles import Srt, WebVtt
from sobita.formats.documents.text import Text
from sobita.formats.documents.xliff import Xliff

FORMATS: dict[str, type[Document]] = {
    "po": Po,
    "xliff": Xliff,
    "ts": Qt,
    "json": Json,
    "android": Android,
    "properties": Properties,
    "srt": Srt,
    "vtt": WebVtt,
    "markdown": Markdown,
    "html": Html,
    "docx": Docx,
    "text": Text,
}
BY_SUFFIX = {suffix: kind for kind in FORMATS.values() for suffix in kind.suffixes}


def format_of(name: str, format: str | None = None) -> type[Document]:
    """The format named, or else the one that the file's suffix stands for."""
    known = ", ".join(FORMATS)
    if format:
        kind = FORMATS.get(format.lower()) or BY_SUFFIX.get("." + format.lower())
        if not kind:
            raise InputError(f"{format!r} is not a format; choose one of {known}")
        return kind
    suffix = PurePath(name).suffix.lower()
    if suffix not in BY_SUFFIX:
        raise InputError(f"{name}: the suffix names no format that can be translated; give --format, one of {known}")
    return BY_SUFFIX[suffix]
