"""Time reading and importing a large TMX file, against the Translate Toolkit.

    python benchmarks/tmx.py DATA [--units 1000000] [--steps read peer import learn]

The file is made from the GNOME memory in DATA, numbered so that all units differ. Each step runs in a process of
its own, so that its peak memory is its own.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from html import escape
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from timeit import timeit

from sobita.core.records import Pair
from sobita.formats.exchange import tables, tmx
from sobita.memory.files import import_pairs
from sobita.store import Store


def write_sample(memory: Path, path: Path, units: int) -> None:
    pairs = [
        (escape(pair.source), escape(pair.target))
        for pair in tables.read_pairs(memory, "en", "de")
        if isinstance(pair, Pair) and (pair.source + pair.target).isprintable()
    ]
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4"><header srclang="en-US"/><body>\n')
        for number, (source, target) in enumerate(islice(cycle(pairs), units)):
            file.write(
                f'<tu tuid="{number}" creationdate="20200101T120000Z" creationid="editor">\n'
                f'  <tuv xml:lang="en-US"><seg>{source} {number}</seg></tuv>\n'
                f'  <tuv xml:lang="de-DE"><seg>{target} {number}</seg></tuv>\n</tu>\n'
            )
        file.write("</body></tmx>\n")


def read(path: Path) -> int:
    return sum(isinstance(pair, Pair) for pair in tmx.read_pairs(path, "en", "de"))


def read_with_peer(path: Path) -> int:
    from translate.storage.tmx import tmxfile

    return sum(bool(unit.source and unit.target) for unit in tmxfile.parsefile(str(path)).units)


def import_into(database: Path, path: Path) -> int:
    return import_pairs(Store(database), "large", [path], "en", "de").added


def import_all(path: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return import_into(Path(folder, "store.sqlite"), path)


STEPS = {"read": read, "peer": read_with_peer, "import": import_all}


def measure(step: str, path: Path) -> tuple[int, float, float]:
    start = time.perf_counter()
    count = STEPS[step](path)
    return count, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def report(step: str, path: Path) -> float:
    with ProcessPoolExecutor(1) as process:
        count, seconds, megabytes = process.submit(measure, step, path).result()
    print(f"{step:7}{path.name:15}{count:>10,} pairs {seconds:7.2f} s {megabytes:6.0f} MB", flush=True)
    return seconds


def learn_during_import(path: Path) -> None:
    """Add a pair every 50 ms to the memory that another process is importing into."""
    database = path.with_name("store.sqlite")
    waits = []
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        memory = Store(database).memory("large", "en", "de", create=True)
        importing = process.submit(import_into, database, path)
        while not importing.done():
            waits.append(timeit(lambda: memory.add(Pair(f"Correction {len(waits)}", "Korrektur")), number=1))
            time.sleep(0.05)
        importing.result()
    after = [timeit(lambda n=n: memory.add(Pair(f"Later {n}", "Später")), number=1) for n in range(50)]
    print(f"add during the import: median {median(waits) * 1000:.1f} ms, longest {max(waits):.1f} s")
    print(f"add to {len(memory):,} pairs: median {median(after) * 1000:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--units", type=int, default=1_000_000)
    parser.add_argument("--steps", nargs="+", choices=[*STEPS, "learn"], default=[*STEPS, "learn"])
    arguments = parser.parse_args()
    memory = arguments.data / "gnome.en-de" / "memory.tsv.gz"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.tmx")
        write_sample(memory, path, arguments.units)
        seconds = {step: report(step, path) for step in arguments.steps if step in STEPS}
        if "learn" in arguments.steps:
            learn_during_import(path)
    if "import" in seconds:
        report("import", memory)
    if "read" in seconds and "peer" in seconds:
        print(f"sobita reads {seconds['peer'] / seconds['read']:.1f} times as fast as the Translate Toolkit")


if __name__ == "__main__":
    main()
