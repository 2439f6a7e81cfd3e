"""The cost of glossary look-up as the glossary grows.

python benchmarks/lookup.py DATA
"""

import random
import sys
import time
from pathlib import Path

from sobita.core.records import Term
from sobita.glossary.lookup import Lookup


def microseconds(function, items):
    start = time.perf_counter()
    for item in items:
        function(*item)
    return (time.perf_counter() - start) / len(items) * 1e6


def main():
    folder = Path(sys.argv[1], "gnome.en-de")
    real, pairs = (
        [line.split("\t")[:2] for line in (folder / name).read_text(encoding="utf-8").splitlines()]
        for name in ("glossary.tsv", "test.tsv")
    )
    vocabulary = sorted({word for source, _ in pairs for word in source.split() if word.isalpha()})
    draw = random.Random(0)
    Lookup([[Term(*row) for row in real]], "en", "de").check(*real[0])  # fills the dictionary cache, the first time
    for size in (1_000, 100_000, 1_000_000):
        # Phrases that start with real words, so that the search has to follow them.
        filler = [Term(f"{draw.choice(vocabulary)} term{n}", f"Wort{n}") for n in range(size - len(real))]
        start = time.perf_counter()
        lookup = Lookup([[Term(*row) for row in real] + filler], "en", "de")
        built = time.perf_counter() - start
        first = microseconds(lookup.constraints, [pair[:1] for pair in pairs])
        hit = [pair for pair in pairs if lookup.constraints(pair[0])]
        missed = [pair[:1] for pair in pairs if not lookup.constraints(pair[0])]
        print(
            f"{size:,} terms: built in {built:.2f} s; a sentence takes {first:.0f} µs on first sight,",
            f"{microseconds(lookup.constraints, missed):.0f} without a term,",
            f"{microseconds(lookup.constraints, [pair[:1] for pair in hit]):.0f} with one,",
            f"{microseconds(lookup.check, hit):.0f} to check",
        )


if __name__ == "__main__":
    main()
