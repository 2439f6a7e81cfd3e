"""Translating and learning as the memory grows.

python benchmarks/scale.py DATA build [SIZE...]    # stores the memories scale-SIZE, and warms what the test retrieves
python benchmarks/scale.py DATA time [SIZE...]

Each memory is the GNOME one, filled up with made-up pairs. These have the real pairs' lengths, and words drawn by
Zipf's law from the real words, in order of frequency, followed by a million invented ones.
"""

import resource
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sets import T5_SMALL, rows, scores, sides, texts

from sobita import Translator
from sobita.core.records import Pair
from sobita.store import Store

_WORDS = 1_000_000
_SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnpqrstvwxz" for vowel in "aeiou"]


def made_up(real: list[Pair], count: int) -> Iterator[Pair]:
    invented = [_SYLLABLES[n % 100] + _SYLLABLES[n // 100 % 100] + _SYLLABLES[n // 10_000] for n in range(_WORDS)]
    vocabularies = []
    for side in (0, 1):
        counts = Counter(word for pair in real for word in pair[side].split() if word.isalpha())
        vocabularies.append(np.array([word for word, _ in counts.most_common()] + invented, object))
    random, lengths = np.random.default_rng(0), [len(pair.source.split()) for pair in real]
    for done in range(0, count, 100_000):
        ends = np.cumsum([0, *random.choice(lengths, min(100_000, count - done)) + 2]).tolist()
        ranks = (_WORDS ** random.random(ends[-1])).astype(int) - 1
        source, target = (vocabulary[ranks].tolist() for vocabulary in vocabularies)
        yield from (Pair(" ".join(source[a:b]), " ".join(target[a:b])) for a, b in pairwise(ends))


def build(folder: Path, size: int) -> None:
    real, start = [Pair(*row[:2]) for row in rows(folder / "memory.tsv.gz")], time.process_time()
    memory = Store().memory(f"scale-{size}", "en", "de", create=True)
    if not len(memory):
        memory.add_all(made_up(real, size - len(real)))
        memory.add_all(real)
    stored, translator = time.process_time(), Translator("en", "de", model=T5_SMALL, memory=memory)
    translator.index()
    print(f"{len(memory):,} pairs: stored in {stored - start:.0f} s, indexed in {time.process_time() - stored:.0f} s")
    translator.translate(sides(folder / "test.tsv")[0])


def measure(folder: Path, size: int) -> tuple[float, str]:
    (sources, references), times = sides(folder / "test.tsv"), []
    translator = Translator("en", "de", model=T5_SMALL, memory=f"scale-{size}")
    translator.translate(sources[:100])
    start = time.perf_counter()
    outputs = texts(translator.translate(sources))
    rate = len(sources) / (time.perf_counter() - start)
    memory, last = translator.memories[0], translator.memories[0].last_id()
    for number in range(20):
        start = time.perf_counter()
        translator.learn(f"A correction, number {'x' * number}", "Eine Korrektur")
        translator.index()
        times.append(time.perf_counter() - start)
    memory.remove([id for id, _ in memory.after(last, 100)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return rate, f"{scores(outputs, references)}, {peak} MB, learn and index {statistics.median(times) * 1000:.1f} ms"


if __name__ == "__main__":
    folder, first = Path(sys.argv[1], "gnome.en-de"), None
    for size in map(int, sys.argv[3:] or (22_601, 1_000_000, 10_000_000)):
        if sys.argv[2] == "build":
            build(folder, size)
            continue
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            rate, rest = fresh.submit(measure, folder, size).result()
        first = first or rate
        print(f"{size:>10,} pairs: {rate:.0f} segments/s, {rate / first:.2f}×, {rest}", flush=True)
