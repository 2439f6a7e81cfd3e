"""Time and memory of training on a tenth of a corpus and on all of it, on one core.

python benchmarks/phrase_scaling.py DATA et-en

Start-up is left out of both figures, since it would flatter the ratios. These are of the medians of three runs.
"""

import argparse
import multiprocessing
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from phrase_peer import SETS, Data, Sobita
from timing import seconds


def measure(options, every):
    options.every = every
    data = Data(options)
    with tempfile.TemporaryDirectory() as folder:
        engine = Sobita(data, Path(folder))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        taken = seconds(engine.train)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(data.train):,} pairs: {taken:.2f} s, {peak - before:.0f} MB on top of {before:.0f}", flush=True)
    return taken, peak - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=SETS)
    options = parser.parse_args(namespace=argparse.Namespace(dev=None, steps=None))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        runs = [[fresh.submit(measure, options, every).result() for every in (10, 1)] for _ in range(3)]
    small, large = np.median(runs, axis=0)
    print(f"{large[0] / small[0]:.1f} times the time, {large[1] / small[1]:.1f} times the memory")


if __name__ == "__main__":
    main()
