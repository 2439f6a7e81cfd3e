"""A request's fields, which clients put into the URL, a form or JSON as they please."""

import json
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Any

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict, UploadFile

from sobita.core.errors import InputError
from sobita.server import limits
from sobita.server.files import Upload


class Fields:
    """A field that is repeated in a URL or form is a list. Fields that nobody asks for are ignored."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    def __contains__(self, name: str) -> bool:
        return self._values.get(name) is not None

    def is_list(self, name: str) -> bool:
        return isinstance(self._values.get(name), list)

    def text(self, name: str) -> str:
        return _as_text(name, self._required(name))

    def optional(self, name: str) -> str | None:
        """None also for an empty value."""
        return (self.text(name) or None) if name in self else None

    def texts(self, name: str) -> list[str]:
        """One text or several."""
        value = self._required(name)
        return [_as_text(name, one) for one in (value if isinstance(value, list) else [value])]

    def items(self, name: str) -> list[str]:
        """Codes or ids, as a list or with commas between them; none if the field is missing."""
        texts = self.texts(name) if name in self else []
        return [item.strip() for text in texts for item in text.split(",") if item.strip()]

    def record(self, name: str) -> Fields:
        """A JSON object; an empty one if the field is missing."""
        record = self._values.get(name) or {}
        if not isinstance(record, dict):
            raise InputError(f"{name} must be an object")
        return Fields(record)

    def records(self, name: str) -> list[Fields]:
        """A JSON list of objects; none if the field is missing."""
        records = self._values.get(name) or []
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise InputError(f"{name} must be a list of objects")
        return [Fields(record) for record in records]

    def file(self, name: str) -> Upload:
        file = self._required(name)
        if not isinstance(file, UploadFile):
            raise InputError(f"{name} must be one file")
        return Upload(file.filename or "", file.file)

    def _required(self, name: str) -> Any:
        if name not in self:
            raise InputError(f"the field {name} is missing")
        return self._values[name]


def as_id(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InputError(f"{text[:40]!r} is not an id")
    return int(text)


def _as_text(name: str, value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise InputError(f"{name} must be text")
    return str(value)


def _gathered(given: ImmutableMultiDict[str, Any]) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {}
    for name, value in given.multi_items():
        lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}


async def _read(request: Request) -> AsyncIterator[Fields]:
    values = _gathered(request.query_params)
    if "json" not in request.headers.get("content-type", ""):
        async with request.form(max_fields=2 * limits.MAX_TEXTS, max_part_size=limits.MAX_BODY_BYTES) as form:
            yield Fields(values | _gathered(form))
        return
    try:
        body = json.loads(await request.body() or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"the body is not valid JSON: {error}") from error
    if not isinstance(body, dict):
        raise InputError("the body must be a JSON object")
    yield Fields(values | body)


Asked = Annotated[Fields, Depends(_read)]
