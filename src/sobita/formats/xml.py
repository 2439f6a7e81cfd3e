"""The one XML parser set-up. It reads no DTD, other file or URL, and its errors give the file's name and line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from lxml import etree

from sobita.core.errors import InputError, LimitError
from sobita.formats.limits import MAX_NESTING, MAX_UNIT_BYTES

type Element = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

# Without huge_tree, libxml2 bounds nesting, the size of a text node and the growth of entities.
_SAFE: dict[str, Any] = {"resolve_entities": "internal", "load_dtd": False, "no_network": True, "huge_tree": False}
_CHUNK_BYTES = 2**15
_POSITION = re.compile(r", line \d+, column \d+$")
_PARSER_ADVICE = re.compile(r",? *(use|try|see) (XML_PARSE_HUGE|xmlCtxt).*", re.DOTALL)


def parse(data: bytes, name: str) -> Element:
    """The root of a whole document, with its comments and CDATA sections."""
    parser = etree.XMLParser(strip_cdata=False, **_SAFE)
    with _errors(name):
        root = etree.fromstring(data, parser)
    for error in parser.error_log.filter_from_errors():  # lxml lets one pass if a mere warning follows it
        raise InputError(f"{name}, line {error.line}: malformed XML: {error.message.strip()}")
    return root


def elements(stream: BinaryIO, name: str, *tags: str) -> Iterator[Element]:
    """Each element with one of these names, in any namespace, dropped from memory when the next is asked for."""
    wanted = [f"{{*}}{tag}" for tag in tags]
    parser = etree.XMLPullParser(tag=wanted, remove_comments=True, remove_pis=True, **_SAFE)
    held = 0
    with _errors(name):
        while chunk := stream.read(_CHUNK_BYTES):
            parser.feed(chunk)
            held += len(chunk)
            for _, element in parser.read_events():
                yield element
                held = 0
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
            if held > MAX_UNIT_BYTES:
                raise LimitError(f"{name}: no <{tags[0]}> element ends within {held // 2**20} MB, which is the limit")
        parser.close()
        yield from (element for _, element in parser.read_events())


def local_name(element: Element) -> str:
    """An element's name without its namespace; empty for a comment or processing instruction."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def place(name: str, element: Element) -> str:
    return f"{name}, line {element.sourceline}"


@contextmanager
def _errors(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        where = f"{name}, line {max(error.lineno or 1, 1)}"
        message = _POSITION.sub("", error.msg).strip()
        if "Excessive depth" in message:
            raise LimitError(f"{where}: elements nest more than {MAX_NESTING} deep, which is the limit") from error
        if _PARSER_ADVICE.search(message) or message.startswith("Maximum"):
            raise LimitError(f"{where}: past the XML parser's limits: {_PARSER_ADVICE.sub('', message)}") from error
        raise InputError(f"{where}: malformed XML: {message}") from error
