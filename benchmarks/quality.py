"""BLEU / chrF with and without a memory, under default settings.

python benchmarks/quality.py DATA [--model NAME] [--part dev] [SET...]
python benchmarks/quality.py DATA --precision    # int8 against float32
python benchmarks/quality.py DATA --refit --model google-t5/t5-base --sentences 300  # default gate against refitted
"""

import argparse
from pathlib import Path

import numpy as np
from sets import T5_SMALL, languages, rows, scores, sides, texts

from sobita import Translator
from sobita.core.records import Term
from sobita.memory.retrieval import Memories
from sobita.metrics.terms import TermHitRate
from sobita.neural import tuning
from sobita.neural.model import Model

SETS = ("gnome.en-de", "kde.en-de", "chat.en-de", "gnome.en-fr", "kde.en-fr", "medical.en-fr", "news.en-de")


def report(label: str, translator: Translator, folder: Path, sources: list[str], references: list[str]) -> None:
    results = translator.translate(sources)
    line = f"{folder.name:14} {label:18} {scores(texts(results), references)}"
    for name in ("terms", "glossary"):
        if (path := folder / f"{name}.tsv").exists():
            rate = TermHitRate(Term(*row) for row in rows(path)).score(sources, texts(results), references)[0]
            line += f"  {name} {rate:.1f}"
    kinds = [problem.kind for result in results for problem in result.problems]
    print(line, " problems:", {kind: kinds.count(kind) for kind in ("placeholder", "number", "term")}, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--model", default=T5_SMALL)
    parser.add_argument("--part", default="test")
    parser.add_argument("--sentences", type=int)
    parser.add_argument("--precision", action="store_true")
    parser.add_argument("--refit", action="store_true")
    given = parser.parse_intermixed_args()
    for name in given.sets or (SETS[:1] if given.precision or given.refit else SETS):
        folder, pair = given.data / name, languages(name)
        test = folder, *sides(folder / f"{given.part}.tsv", given.sentences)
        memory = given.data / name.replace("news", "gnome") / "memory.tsv.gz"
        report("no memory", Translator(*pair, model=given.model), *test)
        if given.precision:
            report("float32", Translator(*pair, model=Model.load(given.model, np.float32)), *test)
            continue
        report("memory", translator := Translator(*pair, model=given.model, memory=memory), *test)
        if given.refit:
            engine, memories = translator.engine, Memories(translator.memories)
            gate = tuning.tune(engine, memories, tuning.sample(memories, 1200)).gate
            engine.setting = engine.setting._replace(gate=gate)
            report("memory, refitted", translator, *test)
        elif (glossary := folder / "glossary.tsv").exists() and pair[1] == "de":
            report("memory + glossary", Translator(*pair, model=given.model, memory=memory, glossary=glossary), *test)


if __name__ == "__main__":
    main()
