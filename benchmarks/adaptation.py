"""Every way of adapting, on one domain's test set: BLEU, chrF and term hit rate.

    python benchmarks/adaptation.py DATA/gnome.en-de MODEL TUNED [METHOD...]

TUNED is the folder that `sobita finetune` made from MODEL and the domain's memory.
"""

import sys
from pathlib import Path

from sobita import Translator
from sobita.core.records import Term
from sobita.metrics.scorer import Scorer


def rows(path: Path) -> list[list[str]]:
    return [line.split("\t")[:2] for line in path.read_text(encoding="utf-8").splitlines()]


def main(domain: str, model: str, tuned: str, *chosen: str) -> None:
    folder = Path(domain)
    source, target = folder.suffix[1:].split("-")
    memory = {"memory": folder / "memory.tsv.gz"}
    methods = {
        "generic": {"model": model},
        "instance": {"model": model, "adapt": "instance", **memory},
        "corpus": {"model": tuned},
        "retrieval": {"model": model, **memory},
        "corpus+retrieval": {"model": tuned, **memory},
        "retrieval+glossary": {"model": model, "glossary": folder / "glossary.tsv", **memory},
    }
    texts, references = zip(*rows(folder / "test.tsv"), strict=True)
    terms = [Term(*row) for row in rows(folder / "terms.tsv")]
    scorer = Scorer(references, target, sources=texts, terms=terms, metrics=["chrf"])
    for name in chosen or methods:
        outputs = Translator(source, target, threads=1, device="cpu", **methods[name]).translate(texts)
        scores = scorer.score([output.text for output in outputs])
        print(f"{folder.name} {name}: {scores['BLEU']:.1f} / {scores['chrF']:.1f} / {scores['terms']:.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
