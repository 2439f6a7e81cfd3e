"""What share of one core's int8 matrix rate translation achieves.

    python benchmarks/limit.py DATA [--model NAME]

The limit is the fastest int8 product of several shapes, by sobita's kernel or by torch's. The work is the products
with weights that were really made, so a screened output layer counts at its smaller size.
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

import numpy as np
import torch
from sets import T5_SMALL, sides
from timing import seconds

from sobita import Translator
from sobita.neural import network as networks
from sobita.neural import screen
from sobita.neural.kernels import layers
from sobita.neural.kernels.matmul import input_type, multiply, pack


def rates(rows: int, depth: int, width: int) -> tuple[float, float]:
    """Operations a second, for sobita and for torch."""
    random = np.random.default_rng(0)
    panels, vectors = pack(random.normal(size=(width, depth)).astype(np.float32), np.zeros(width), np.int8)
    x, out = random.normal(size=(rows, depth)).astype(np.float32), np.empty((rows, width), np.float32)
    ours = partial(multiply, x, panels, vectors, out, np.empty(x.size, input_type(panels)), False)
    theirs = partial(torch._int_mm, *(torch.ones(shape, dtype=torch.int8) for shape in (x.shape, (depth, width))))
    return tuple(2 * rows * depth * width / min(repeat(way, number=1, repeat=30)) for way in (ours, theirs))


def operations(translate) -> int:
    """Runs a translation to count what it multiplies."""
    counts, run_stack = [], layers.run_stack

    def counted_product(x, weights, vectors, out, *rest):
        counts.append(2 * x.shape[1] * out.size)
        multiply(x, weights, vectors, out, *rest)

    def counted_stack(x, matrices, vectors, table, shape, *rest):
        into = table[..., layers.INTO, 2]
        inner = into[0, layers.SELF] // 3
        columns = into.sum() + inner * np.count_nonzero(into[:, : layers.FEED]) + shape.hidden * len(table)
        counts.append(2 * x.size * int(columns))
        run_stack(x, matrices, vectors, table, shape, *rest)

    with (
        patch.object(networks, "multiply", counted_product),
        patch.object(screen, "multiply", counted_product),
        patch.object(layers, "run_stack", counted_stack),
    ):
        translate()
    return sum(counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=T5_SMALL)
    given = parser.parse_args()
    torch.set_num_threads(1)
    ours, theirs = np.max([rates(*shape) for shape in product((96, 768), (512, 2048), (512, 2048))], axis=0)
    print(f"int8 products: sobita {ours / 1e9:.0f}, torch {theirs / 1e9:.0f} G operations a second")
    folder = given.data / "gnome.en-de"
    for name, memory in (("no memory", None), ("warm memory", folder / "memory.tsv.gz")):
        translator = Translator("en", "de", model=given.model, memory=memory, threads=1)
        translate = partial(translator.translate, sides(folder / "test.tsv")[0])
        taken = min(seconds(translate) for _ in range(3))
        work = operations(translate)
        print(f"{name}: {work / 1e9:.0f} G operations in {taken:.1f} s, {work / taken / max(ours, theirs):.0%} of that")


if __name__ == "__main__":
    main()
