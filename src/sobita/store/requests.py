"""The texts that a service was asked to translate, kept only under `sobita serve --log-requests`."""

import json
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sobita.core.errors import StoreError
from sobita.core.paths import data_folder

FORMAT_VERSION = 1


class Logged(NamedTuple):
    """One segment. `source` and `target` are the request's languages, and `key` is its API key's name, if any."""

    text: str
    source: str
    target: str
    key: str
    time: datetime


class RequestLog:
    """A line of JSON for each request. Any number of threads and processes may append, read and clear at once."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or data_folder() / "requests.jsonl"

    def append(self, texts: Iterable[str], source: str, target: str, key: str = "") -> None:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"version": FORMAT_VERSION, "time": time, "source": source, "target": target, "key": key}
        # The line break comes first, so that a line cut short by a crash spoils no other.
        line = "\n" + json.dumps({**record, "texts": list(texts)})
        with open(self.path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line.encode())

    def __iter__(self) -> Iterator[Logged]:
        """Every segment, oldest first."""
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for line in file:
                try:
                    record = json.loads(line)
                except ValueError:
                    continue
                if not isinstance(record, dict) or record.get("version") != FORMAT_VERSION:
                    raise StoreError(f"{self.path} is not a request log of format {FORMAT_VERSION}; upgrade sobita")
                time = datetime.fromisoformat(record["time"])
                for text in record["texts"]:
                    yield Logged(text, record["source"], record["target"], record["key"], time)

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
