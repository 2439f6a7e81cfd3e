"""Each feature through Python, the command line and HTTP, to find the worst gap between them.

python benchmarks/interfaces.py DATA [--model NAME|DIR] [--sizes 1 100 10000] [--features memory po ...]

Times are in milliseconds, with warm keys. The command line's include starting a process. Where a size exceeds the
text at hand, numbered copies fill it up.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from files import files
from server import EN_DE, Server
from sets import T5_SMALL, sides
from timing import seconds

from sobita import Translator
from sobita.bulk.files import translate_files
from sobita.core.paths import cache_folder
from sobita.engines import all_cores
from sobita.glossary.files import import_terms
from sobita.memory.files import import_pairs
from sobita.metrics.scorer import Scorer
from sobita.store import Store

# Each feature's texts, and what it translates them with.
TEXTS = {
    "plain": ("kde.en-de", {}),
    "long": ("news.en-de", {}),
    "markup": ("markup.en-de", {}),
    "memory": ("kde.en-de", {"memory": "kde"}),
    "glossary": ("kde.en-de", {"memory": "kde", "glossary": "kde"}),
}
FEATURES = (*TEXTS, *files([]), "import", "search", "evaluate")
Ways = tuple[Callable[[], object] | None, ...]
_numbers = count()


def sobita(*arguments: object, input: str = "") -> None:
    command = [sys.executable, "-m", "sobita", *map(str, arguments)]
    subprocess.run(command, input=input, encoding="utf-8", capture_output=True, check=True)


def upload(server: Server, route: str, path: Path, **fields: str) -> None:
    """Post a file, and wait for the job."""
    parts = [f'name="{name}"\r\n\r\n{value}'.encode() for name, value in (EN_DE | fields).items()]
    parts.append(f'name="file"; filename="{path.name}"\r\n\r\n'.encode() + path.read_bytes())
    body = b"".join(b"--PART\r\nContent-Disposition: form-data; " + part + b"\r\n" for part in parts) + b"--PART--\r\n"
    job = server.ask("POST", route, body, "multipart/form-data; boundary=PART")
    while job["state"] not in ("done", "failed"):
        time.sleep(0.01)
        job = server.ask("GET", f"/api/jobs/{job['id']}")
    assert job["state"] == "done", job


def ways(feature: str, size: int, given: argparse.Namespace, server: Server, scratch: Path) -> Ways:
    name, using = TEXTS.get(feature, TEXTS["plain"])
    found = sides(given.data / name / "dev.tsv")
    texts, targets = ([f"{side[n % len(side)]} {n // len(side) or ''}".strip() for n in range(size)] for side in found)
    translator = Translator("en", "de", model=given.model, **using)
    translate = ["translate", "-s", "en", "-t", "de", "--model", given.model, *(f"--{k}={v}" for k, v in using.items())]
    if feature in TEXTS:
        names = {"memories": ["kde"] * ("memory" in using), "glossaries": ["kde"] * ("glossary" in using)}
        bodies = [{"text": texts[first : first + 2000], **EN_DE, **names} for first in range(0, size, 2000)]
        translator.translate(texts if using else texts[:1])
        server.ask("POST", "/api/translate", bodies[0] | {"text": texts[:1]})
        return (
            lambda: translator.translate(texts),
            lambda: sobita(*translate, input="\n".join(texts)),
            lambda: [server.ask("POST", "/api/translate", body)["translations"] for body in bodies],
        )
    if feature == "search":
        kde = next(one["id"] for one in server.ask("GET", "/api/memories") if one["name"] == "kde")
        return (
            lambda: Store().memory("kde", "en", "de").search("folder"),
            lambda: sobita("memory", "search", "kde", "folder"),
            lambda: server.ask("GET", f"/api/memories/{kde}/entries?q=folder"),
        )
    path = scratch / f"{next(_numbers)}.{ {'import': 'tsv', 'evaluate': 'txt'}.get(feature, feature) }"
    if feature == "evaluate":
        path.write_text("\n".join(targets), encoding="utf-8")
        path.with_stem("output").write_text("\n".join(texts), encoding="utf-8")
        by_command = ["evaluate", path.with_stem("output"), "--reference", path]
        return lambda: Scorer(targets).score(texts), lambda: sobita(*by_command), None
    if feature == "import":
        path.write_text("en\tde\n" + "".join(map("{}\t{}\n".format, texts, targets, strict=True)), encoding="utf-8")
        id = server.ask("POST", "/api/memories", {"name": f"http {path.stem}"})["id"]
        return (
            lambda: import_pairs(Store(), f"python {path.stem}", [path], "en", "de"),
            lambda: sobita("memory", "import", f"command {path.stem}", path, "-s", "en", "-t", "de"),
            lambda: upload(server, f"/api/memories/{id}/import", path),
        )
    path.write_bytes(files(texts)[feature])
    settings = {"make_translator": lambda *_: translator, "source": "en", "targets": ["de"]}
    return (
        lambda: translate_files([path], str(path.with_stem(f"python{path.stem}")), **settings),
        lambda: sobita(*translate, path, "-o", path.with_stem(f"command{path.stem}")),
        lambda: upload(server, "/api/files", path, memories="", glossaries=""),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=T5_SMALL)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 100, 10_000])
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=FEATURES)
    given = parser.parse_args(namespace=argparse.Namespace(threads=all_cores()))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "cache").symlink_to(cache_folder())
        os.environ["SOBITA_HOME"] = scratch
        import_pairs(Store(), "kde", [given.data / "kde.en-de/memory.tsv.gz"], "en", "de")
        import_terms(Store(), "kde", [given.data / "kde.en-de/glossary.tsv"], "en", "de")
        print(f"{'feature':10}{'segments':>9}{'Python':>9}{'command':>9}{'HTTP':>9}")
        with Server(given) as server:
            for feature in given.features:
                for size in [1] if feature == "search" else given.sizes:
                    times = (
                        way and f"{1000 * seconds(way):.0f}"
                        for way in ways(feature, size, given, server, Path(scratch))
                    )
                    print(f"{feature:10}{size:9}" + "".join(f"{taken or '-':>9}" for taken in times), flush=True)


if __name__ == "__main__":
    main()
