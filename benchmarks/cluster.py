"""How translating and warming scale with the number of Ray workers.

    python benchmarks/cluster.py DATA [--model NAME] [--cores 1 2] [--segments N] [--pairs N] [--rounds N]

DATA is the folder that holds gnome.en-de/memory.tsv.gz. The segments are its sources of seven words or more. The
cluster is a local one, but the model is sent to it as to any other. One process with as many threads is the peer.
Each round times every set-up once, after one in which the workers load the model. The figures are medians.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

from sobita import Translator
from sobita.bulk.cluster.connection import LOCAL, Cluster
from sobita.bulk.cluster.translator import ClusterTranslator
from sobita.formats.exchange.tables import read_pairs
from sobita.store import Store


def measure(make, translator, texts, pairs):
    """The translations, and segments and pairs a second."""
    start = time.perf_counter()
    translations = list(translator.stream(texts))
    translating = time.perf_counter() - start
    memory = Store().memory("benchmark", "en", "de", create=True)
    memory.add_all(pairs)
    warming = make(memory="benchmark")
    warming.index()
    seconds = timeit(warming.warm, number=1)
    memory.delete()
    return translations, len(texts) / translating, len(pairs) / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--segments", type=int, default=700)
    parser.add_argument("--pairs", type=int, default=1200)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    pairs = list(read_pairs(arguments.data / "gnome.en-de" / "memory.tsv.gz", "en", "de"))
    texts = list(dict.fromkeys(pair.source for pair in pairs if pair.source.count(" ") >= 6))[: arguments.segments]
    settings = {"source": "en", "target": "de", "model": arguments.model}
    makers = {}
    for cores in arguments.cores:
        makers[f"{cores} threads"] = partial(Translator, threads=cores, **settings)
        makers[f"{cores} workers"] = partial(ClusterTranslator, Cluster("auto", cores), **settings)
    with tempfile.TemporaryDirectory() as home, Cluster(LOCAL, max(arguments.cores)) as cluster:
        os.environ["SOBITA_HOME"] = home
        print(f"Starting the cluster took {timeit(cluster.cores, number=1):.1f} s")
        translators = {name: make() for name, make in makers.items()}
        for name in reversed(makers):
            measure(makers[name], translators[name], texts[:120], pairs[:200])
        results = {name: [] for name in makers}
        for _ in range(arguments.rounds):
            for name, make in makers.items():
                results[name].append(measure(make, translators[name], texts, pairs[: arguments.pairs]))
    expected = next(iter(results.values()))[0][0]
    print(f"{len(texts)} segments\tsegments/s\tpairs warmed/s\tsame output")
    for name, rounds in results.items():
        outputs, *rates = zip(*rounds, strict=True)
        figures = (f"{median(rate):.0f} ({min(rate):.0f} to {max(rate):.0f})" for rate in rates)
        print(name, *figures, all(output == expected for output in outputs), sep="\t")


if __name__ == "__main__":
    main()
