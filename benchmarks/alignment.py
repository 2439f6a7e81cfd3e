"""Alignment error and time of sobita and eflomal, both trained on the same text.

python benchmarks/alignment.py DATA et [--split dev]
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

from sets import rows

from sobita.alignment import METHODS
from sobita.alignment.aligner import align
from sobita.alignment.links import error_rate, grow_diag_final_and, intersection
from sobita.alignment.model import STEM


def parse(line):
    return [tuple(map(int, link.split("-"))) for link in line.split()]


def corpus(data, language, split, extra):
    """The annotated sentences, the rest of their collection without its links, then pairs of a larger corpus."""
    gold = rows(data / "alignment" / f"en-{language}.{split}.tsv")
    pairs = [(a.split(), b.split()) for a, b, _ in gold + rows(data / "alignment" / f"en-{language}.silver.tsv.gz")]
    more = rows(data / f"kde.en-{language}" / "memory.tsv.gz")
    pairs += [tuple(re.findall(r"\w+|\S", side) for side in row[:2]) for row in more[:extra]]
    return pairs, [parse(row[2]) for row in gold]


def eflomal_links(pairs, stem):
    import eflomal

    sides = [[" ".join(pair[side]) + "\n" for pair in pairs] for side in (0, 1)]
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "forward"), Path(folder, "reverse")
        aligner = eflomal.Aligner(source_prefix_len=stem, target_prefix_len=stem)
        aligner.align(*sides, links_filename_fwd=str(paths[0]), links_filename_rev=str(paths[1]))
        return [[parse(line) for line in path.read_text().splitlines()] for path in paths]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("language", choices=["et", "it"])
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--extra", type=int, help="pairs of the KDE memory to add (default: all)")
    options = parser.parse_args()
    pairs, gold = corpus(options.data, options.language, options.split, options.extra)
    print(f"{len(pairs):,} pairs, {sum(len(pair[0]) for pair in pairs):,} English words")
    list(align(pairs[:2]))  # compiles, the first time
    seconds = {}
    for method in METHODS:
        start = time.perf_counter()
        found = list(align(pairs, method))
        seconds[method] = time.perf_counter() - start
        print(f"sobita, {method}: AER {error_rate(found[: len(gold)], gold):.1f}, {seconds[method]:.1f} s", flush=True)
    for stem in (0, STEM):
        start = time.perf_counter()
        forward, backward = (links[: len(gold)] for links in eflomal_links(pairs, stem))
        took = time.perf_counter() - start
        errors = (
            error_rate(map(join, forward, backward, strict=True), gold) for join in (grow_diag_final_and, intersection)
        )
        print(
            f"eflomal, prefix {stem}: AER {{:.1f}} grown, {{:.1f}} intersected, {took:.1f} s".format(*errors),
            f"(sobita takes {seconds[METHODS[0]] / took:.2f} of that)",
            flush=True,
        )


if __name__ == "__main__":
    main()
