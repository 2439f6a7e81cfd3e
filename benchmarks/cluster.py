"""How translating and warming scale with the number of Ray workers.

    python benchmarks/cluster.py DATA [--model NAME] [--workers 1 2] [--segments N] [--pairs N]

DATA is the folder that holds the GNOME and KDE memories. The segments are KDE sources of seven words or more. Each
cluster is a local one with a core for each worker. Its start, until every worker has its model, is timed apart.
One process with as many threads is the peer.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

from sobita import Translator
from sobita.bulk.cluster.connection import LOCAL, Cluster
from sobita.bulk.cluster.translator import ClusterTranslator
from sobita.formats.exchange.tables import read_pairs
from sobita.store import Store


def timed(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def measure(make, texts, pairs):
    """The translations, the seconds to start, and segments and pairs a second."""
    translator = make()
    _, start = timed(lambda: list(translator.stream(texts[:300])))
    translations, translating = timed(lambda: list(translator.stream(texts[300:])))
    memory = Store().memory("benchmark", "en", "de", create=True)
    memory.add_all(pairs)
    translator = make(memory="benchmark")
    translator.index()
    _, warming = timed(translator.warm)
    memory.delete()
    return translations, start, len(translations) / translating, len(pairs) / warming


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--segments", type=int, default=3000)
    parser.add_argument("--pairs", type=int, default=6000)
    arguments = parser.parse_args()
    gnome, kde = (read_pairs(arguments.data / f"{name}.en-de/memory.tsv.gz", "en", "de") for name in ("gnome", "kde"))
    pairs = list(islice(gnome, arguments.pairs))
    texts = list(dict.fromkeys(pair.source for pair in kde if pair.source.count(" ") >= 6))[: arguments.segments + 300]
    settings = {"source": "en", "target": "de", "model": arguments.model}
    print("\tfirst 300 segments, s\tsegments/s\tpairs warmed/s\tsame output")
    with tempfile.TemporaryDirectory() as home:
        os.environ["SOBITA_HOME"] = home
        for workers in arguments.workers:
            expected, *figures = measure(partial(Translator, threads=workers, **settings), texts, pairs)
            print(f"{workers} threads", *(f"{figure:.1f}" for figure in figures), sep="\t", flush=True)
            with Cluster(LOCAL, workers) as cluster:
                translations, *figures = measure(partial(ClusterTranslator, cluster, **settings), texts, pairs)
            row = *(f"{figure:.1f}" for figure in figures), translations == expected
            print(f"{workers} workers", *row, sep="\t", flush=True)


if __name__ == "__main__":
    main()
