"""The line-by-line half of `sobita translate`: one line out for each line in, as soon as it can be."""

import codecs
import json
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from io import BufferedReader
from pathlib import Path
from typing import cast

import click

from sobita.cli.common import progress_bar
from sobita.core.errors import InputError, LimitError
from sobita.core.paths import replacing
from sobita.core.records import MAX_SEGMENT_CHARACTERS
from sobita.translator import Translator

_READ_BYTES = 1 << 20


def translate_lines(
    translator: Translator, files: Sequence[Path], output: str | None, encoding: str | None, jsonl: bool
) -> None:
    sources: deque[str] = deque()

    def texts() -> Iterator[str | None]:
        paths: Sequence[Path | None] = files
        for path in paths or [None]:
            with path.open("rb") if path else cast(BufferedReader, sys.stdin.buffer) as stream:
                for lines in _arrivals(stream, str(path or "standard input"), encoding):
                    sources.extend(lines)
                    yield from (line.removesuffix("\r") for line in lines)
                    yield None

    index_with_progress(translator)
    with ExitStack() as stack:
        out = sys.stdout.buffer
        if output not in (None, "-"):
            out = stack.enter_context(stack.enter_context(replacing(Path(output))).open("wb"))
        watched = out.isatty() or (not files and sys.stdin.isatty())
        progress = None if watched else stack.enter_context(progress_bar("Translating"))
        for number, translation in enumerate(translator.stream(texts()), 1):
            source = sources.popleft()
            if jsonl:
                line = json.dumps({"source": source.removesuffix("\r"), **asdict(translation)}, ensure_ascii=False)
            else:
                # A stored translation may hold a line break that its source lacks.
                line = translation.text.replace("\r\n", " ").replace("\n", " ") + "\r" * source.endswith("\r")
                for problem in translation.problems:
                    click.echo(f"line {number}: {problem.message}", err=True)
            out.write(f"{line}\n".encode())
            out.flush()
            if progress:
                progress(1)


def index_with_progress(translator: Translator) -> None:
    with progress_bar("Indexing") as progress:
        translator.index(progress)


def _arrivals(stream: BufferedReader, name: str, encoding: str | None) -> Iterator[list[str]]:
    """The whole lines that have come in each time that the stream is read."""
    data = stream.read1(_READ_BYTES)
    encoding = encoding or json.detect_encoding(data[:4])
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError as error:
        raise InputError(f"{encoding!r} is not a text encoding") from error
    rest, count = "", 0
    while True:
        try:
            *lines, rest = (rest + decoder.decode(data, final=not data)).split("\n")
        except UnicodeDecodeError as error:
            number = count + error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{name}, line {number}: not {error.encoding.upper()} text; give --encoding") from error
        count += len(lines)
        if len(rest) > MAX_SEGMENT_CHARACTERS:
            raise LimitError(f"{name}, line {count + 1}: longer than {MAX_SEGMENT_CHARACTERS:,} characters")
        yield lines if data or not rest else [*lines, rest]
        if not data:
            return
        data = stream.read1(_READ_BYTES)
