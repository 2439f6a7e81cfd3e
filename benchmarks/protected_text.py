"""What protecting text costs for each segment, beside splitting it with sentencex alone.

python benchmarks/protected_text.py DATA_FOLDER
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import sentencex

from sobita.core.engine import Rendering
from sobita.core.records import Pair
from sobita.text.checks import problems
from sobita.text.segment import Segment, bare_pair
from sobita.text.shape import shape
from sobita.text.spans import scan


def round_trip(pair: Pair) -> None:
    segment = Segment(pair.source, "en", "de")
    problems(pair.source, segment.restore([Rendering(sentence) for sentence in segment.sentences]))


STEPS: dict[str, Callable[[Pair], object]] = {
    "sentencex alone": lambda pair: sentencex.segment("en", pair.source),
    "split, restore and check": round_trip,
    "shape": lambda pair: shape(pair.source),
    "bare_pair": bare_pair,
}


def microseconds(step: Callable[[Pair], object], pairs: list[Pair]) -> float:
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        for pair in pairs:
            step(pair)
        runs.append(time.perf_counter() - start)
    return min(runs) / len(pairs) * 1e6


def read(path: Path) -> list[Pair]:
    return [Pair(*line.split("\t")[:2]) for line in path.read_text(encoding="utf-8").splitlines()]


def main(data: Path) -> None:
    software = read(data / "gnome.en-de/dev.tsv") + read(data / "kde.en-de/dev.tsv")
    groups = {
        "plain": [pair for pair in software if not scan(pair.source)],
        "placeholders": [pair for pair in software if scan(pair.source)],
        "tags": read(data / "markup.en-de/dev.tsv"),
    }
    for group, pairs in groups.items():
        times = {name: microseconds(step, pairs) for name, step in STEPS.items()}
        for name, taken in times.items():
            print(f"{group:13} {name:25} {taken:7.1f} µs {taken / times['sentencex alone']:6.1f}×")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
