"""Speed as a ratio to CTranslate2, in one run and on the same cores, with quality and memory beside it.

python benchmarks/speed.py DATA [--model NAME] [--set gnome.en-de] [--sentences 1000]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from peer import Peer, one_by_one
from sets import T5_SMALL, languages, rows, scores, sides, texts
from timing import seconds, timed

from sobita import Translator
from sobita.core.paths import cache_folder
from sobita.engines import all_cores

_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, file=sys.stderr)"""


def command(arguments: list[str], lines: list[str], home: Path) -> tuple[float, int]:
    """The seconds and the peak megabytes of `sobita ARGUMENTS` in a new process."""
    taken, done = timed(
        lambda: subprocess.run(
            [sys.executable, "-S", "-c", _PEAK, sys.executable, "-m", "sobita", *map(str, arguments)],
            input="".join(f"{line}\n" for line in lines),
            env=os.environ | {"SOBITA_HOME": str(home)},
            capture_output=True,
            encoding="utf-8",
            check=True,
        )
    )
    return taken, int(done.stderr.split()[-1])


def glossary_of(size: int, real: list[list[str]], sources: list[str], path: Path) -> Path:
    """The real terms, and made-up ones that begin with words of the text, so that look-up has to follow them."""
    words, draw = sorted({word for source in sources for word in source.split() if word.isalpha()}), random.Random(0)
    terms = real + [[f"{draw.choice(words)} term{n}", f"Wort{n}"] for n in range(size - len(real))]
    path.write_text("".join(f"{source}\t{target}\n" for source, target in terms), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=T5_SMALL)
    parser.add_argument("--set", default="gnome.en-de")
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3, help="the best one counts")
    given = parser.parse_args()
    folder, pair = given.data / given.set, languages(given.set)
    sources, references = sides(folder / "test.tsv", given.sentences)
    memory, scratch = folder / "memory.tsv.gz", Path(tempfile.mkdtemp())

    def sobita(**settings):
        translator = Translator(*pair, model=given.model, **settings)
        return lambda lines: texts(translator.translate(lines))

    peer = Peer(Translator(*pair, model=given.model).model, *pair, all_cores())
    sample = sides(folder / "dev.tsv")[0]
    systems = {"CTranslate2": peer.for_batches(sample), "no memory": sobita(), "warm memory": sobita(memory=memory)}
    for size in (1_000, 100_000) if (folder / "glossary.tsv").exists() else ():
        glossary = glossary_of(size, rows(folder / "glossary.tsv"), sources, scratch / f"{size}.tsv")
        systems[f"warm memory, {size:,} terms"] = sobita(memory=memory, glossary=glossary)
    systems["warm memory"](sources)  # computes the keys
    runs = [{name: timed(system, sources) for name, system in systems.items()} for _ in range(given.runs)]
    best = {name: min(run[name] for run in runs) for name in systems}
    whole = best["CTranslate2"][0]
    for name, (taken, outputs) in best.items():
        print(f"{name:28} {len(sources) / taken:6.0f} segments/s {whole / taken:5.2f}×  {scores(outputs, references)}")

    singly = {"CTranslate2": peer.for_single_sentences(sample[:20])}
    singly |= {name: systems[name] for name in ("no memory", "warm memory")}
    times = {name: seconds(one_by_one(system), sources[:100]) for name, system in singly.items()}
    for name, taken in times.items():
        print(f"{name + ', one at a time':28} {taken * 10:6.1f} ms {times['CTranslate2'] / taken:13.2f}×")

    translate = ["translate", "-s", pair[0], "-t", pair[1], "--model", given.model, "--memory", memory]
    for name, lines in (("first translation", sources[:1]), ("all", sources)):
        home = scratch / name
        (home / "cache").mkdir(parents=True)
        (home / "cache" / "models").symlink_to(cache_folder() / "models")
        taken, peak = command(translate, lines, home)
        print(f"cold memory, {name:17} {taken:6.1f} s  {whole / taken:11.2f}×  {peak} MB (a new process)")
    taken, peak = command(translate, sources, home)
    print(f"warm memory, {'all':17} {taken:6.1f} s  {whole / taken:11.2f}×  {peak} MB (a new process)")


if __name__ == "__main__":
    main()
