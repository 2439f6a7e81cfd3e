"""Reading a text file line by line, and writing one."""

import gzip
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from sobita.core.errors import InputError, LimitError
from sobita.core.paths import replacing
from sobita.core.records import MAX_SEGMENT_CHARACTERS
from sobita.formats.limits import open_stream

MAX_LINE_CHARACTERS = 4 * MAX_SEGMENT_CHARACTERS


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The lines with their ends. Without `encoding` the file must be UTF-8, UTF-16 or UTF-32."""
    with open_stream(path) as stream:
        head = stream.peek(2**16)
        encoding = encoding or json.detect_encoding(head[:4])
        # A lone carriage return is text, unless the file has no other line end.
        newline = "\r" if b"\r" in head and b"\n" not in head else "\n"
        try:
            text = io.TextIOWrapper(stream, encoding, newline=newline)
        except LookupError as error:
            raise InputError(f"{encoding!r} is not a text encoding") from error
        number = 1
        try:
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise LimitError(f"{path}, line {number}: longer than the limit of {len(line):,} characters")
                yield line.lstrip("\ufeff")  # files that were joined have a byte-order mark each
                number += 1
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{path}, line {number}: not {encoding.upper().removesuffix('-SIG')} text; "
                "save the file as UTF-8, or import it with its encoding, such as --encoding cp1252"
            ) from error


def write_text(path: Path, pieces: Iterable[str]) -> None:
    """Write UTF-8, packed if the name ends in `.gz`. The file appears whole or not at all."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        stream = gzip.GzipFile(path.name, "wb", 6, file) if path.suffix.lower() == ".gz" else file
        with io.TextIOWrapper(stream, "utf-8", newline="") as text:
            text.writelines(pieces)
