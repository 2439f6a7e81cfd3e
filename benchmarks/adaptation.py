"""Every way of adapting, on one domain's test set: BLEU, chrF and term hit rate.

    python benchmarks/adaptation.py DATA/gnome.en-de MODEL TUNED [METHOD...] [--device cuda]

TUNED is the folder that `sobita finetune` made from MODEL and the domain's memory.
"""

import argparse
from pathlib import Path

from sets import languages, rows, sides, texts

from sobita import Translator
from sobita.core.records import Term
from sobita.metrics.scorer import Scorer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domain", type=Path)
    parser.add_argument("model")
    parser.add_argument("tuned")
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    folder, model, tuned = given.domain, given.model, given.tuned
    source, target = languages(folder.name)
    memory = {"memory": folder / "memory.tsv.gz"}
    methods = {
        "generic": {"model": model},
        "instance": {"model": model, "adapt": "instance", **memory},
        "corpus": {"model": tuned},
        "retrieval": {"model": model, **memory},
        "corpus+retrieval": {"model": tuned, **memory},
        "retrieval+glossary": {"model": model, "glossary": folder / "glossary.tsv", **memory},
    }
    sources, references = sides(folder / "test.tsv")
    terms = [Term(*row[:2]) for row in rows(folder / "terms.tsv")]
    scorer = Scorer(references, target, sources=sources, terms=terms, metrics=["chrf"])
    for name in given.methods or methods:
        translator = Translator(source, target, threads=1, device=given.device, **methods[name])
        scores = scorer.score(texts(translator.translate(sources)))
        print(f"{folder.name} {name}: {scores['BLEU']:.1f} / {scores['chrF']:.1f} / {scores['terms']:.1f}", flush=True)


if __name__ == "__main__":
    main()
