"""Compiled gettext catalogues, which serve as memories only.

The standard library's reader drops each msgid_plural, and Babel's fails on headers that gettext accepts.
"""

import re
import struct
from collections.abc import Iterator

from sobita.core.errors import InputError
from sobita.formats.documents import plurals, po
from sobita.formats.documents.contract import Unit

_BYTE_ORDERS = {b"\xde\x12\x04\x95": "<", b"\x95\x04\x12\xde": ">"}


def read(data: bytes, name: str) -> tuple[dict[str, str], list[Unit]]:
    """The header fields and the messages."""
    try:
        messages = dict(_messages(data))
        header = messages.pop(b"", b"")
        charset = re.search(rb"charset=(?!CHARSET)([\w.-]+)", header)
        encoding = charset[1].decode() if charset else "utf-8"
        settings = po.settings(header.decode(encoding, "replace"))
        samples = po.rule_samples(settings)
        strings = [(key.decode(encoding), value.decode(encoding)) for key, value in messages.items()]
    except (struct.error, LookupError, ValueError) as error:
        raise InputError(f"{name} is damaged or not an MO file: {error}") from error
    units = []
    for key, translations in strings:
        context, _, sources = key.rpartition("\x04")
        singular, _, plural = sources.partition("\0")
        for form, target in enumerate(translations.split("\0")):
            source = po.form_source(singular, plural, form, samples)[0] if plural else singular
            units.append(Unit(source, target, context=plurals.form_context(context, form)))
    return settings, units


def _messages(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    if data[:4] not in _BYTE_ORDERS:
        raise ValueError("it lacks the magic number")
    order = _BYTE_ORDERS[data[:4]]
    count, sources, targets = struct.unpack_from(order + "3I", data, 8)
    unread = len(data)

    def string(table: int, index: int) -> bytes:
        nonlocal unread
        length, start = struct.unpack_from(order + "2I", data, table + 8 * index)
        unread -= length
        if start + length > len(data) or unread < 0:
            raise ValueError("its strings do not fit in it")
        return data[start : start + length]

    for index in range(count):
        yield string(sources, index), string(targets, index)
