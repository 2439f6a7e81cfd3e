"""What `sobita compare` costs, as a ratio to translating its test set cold.

    python benchmarks/compare.py DATA [--model NAME] [--pairs N] [--size N] [--threads N]

DATA is the folder that holds gnome.en-de/memory.tsv.gz. Both commands start as new processes, with the model
converted and the code compiled, but with nothing of the memory imported, indexed or cached.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sobita.core.records import Pair
from sobita.formats.exchange import tables
from sobita.formats.exchange.lines import write_text
from sobita.metrics.scorer import Scorer
from sobita.study.entries import sample
from sobita.study.holdout import hold_out

SEED = 12345


def measured(*words):
    """The command's output, its seconds of wall and CPU time, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "sobita", *map(str, words)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sobita {words[0]} failed")
    return output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--size", type=int, default=500)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    rows = tables.read_pairs(options.data / "gnome.en-de/memory.tsv.gz", "en", "de")
    pairs = sample([row for row in rows if isinstance(row, Pair)], options.pairs, SEED)
    test, rest = hold_out(pairs, options.size, SEED)
    common = "-s", "en", "-t", "de", "--model", options.model, "--threads", options.threads
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["SOBITA_HOME"] = str(folder / "home")
        for name, some in {"few": pairs[:40], "all": pairs, "rest": rest}.items():
            write_text(folder / f"{name}.tsv", tables.format_pairs(some, "en", "de", "tsv", contexts=False))
        write_text(folder / "test.txt", (f"{entry.source}\n" for entry in test))
        compare = "compare", *common, "--size", options.size, "--seed", SEED, "--json", "-o", folder / "report.html"
        measured(*compare, folder / "few.tsv")
        lines, *cold = measured("translate", *common, "--memory", folder / "rest.tsv", "--jsonl", folder / "test.txt")
        findings, *compared = measured(*compare, folder / "all.tsv")
    outputs = [json.loads(line)["text"] for line in lines.splitlines()]
    bleu = Scorer([entry.references for entry in test], metrics=()).score(outputs)["BLEU"]
    retrieval = json.loads(findings)["evaluation"]["rows"][1]["scores"]["BLEU"]["score"]
    print(f"{len(pairs):,} pairs, {len(test)} test segments, {options.threads} threads")
    for name, (wall, cpu, megabytes), score in ("translate", cold, bleu), ("compare", compared, retrieval):
        print(f"{name:10} {wall:6.1f} s {cpu:6.1f} s of CPU {megabytes:6.0f} MB   BLEU {score:.1f}")
    print(f"ratio      {compared[0] / cold[0]:6.2f}   {compared[1] / cold[1]:6.2f}")


if __name__ == "__main__":
    main()
