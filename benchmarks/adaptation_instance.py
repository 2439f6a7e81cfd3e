"""The fast variant of instance-based adaptation against full-model SGD, on one core.

    python benchmarks/adaptation_instance.py DATA/gnome.en-de MODEL SENTENCES

Takes that many test sentences at even distances. Peak memory only grows, so the lighter variant runs first.
"""

import resource
import sys
import time
from pathlib import Path

from adaptation import rows

from sobita import Translator
from sobita.metrics.scorer import Scorer


def main(domain: str, model: str, count: str) -> None:
    folder = Path(domain)
    source, target = folder.suffix[1:].split("-")
    test = rows(folder / "test.tsv")
    texts, references = zip(*test[:: len(test) // int(count)][: int(count)], strict=True)
    scorer, memory = Scorer(references, target, metrics=()), folder / "memory.tsv.gz"
    for variant in ("none", "fast", "full"):
        settings = {"adapt": "none"} if variant == "none" else {"adapt": "instance", "instance": {"variant": variant}}
        translator = Translator(source, target, model=model, memory=memory, threads=1, device="cpu", **settings)
        translator.translate(rows(folder / "dev.tsv")[0][0])
        start = time.perf_counter()
        outputs = [output.text for output in translator.translate(texts)]
        milliseconds = (time.perf_counter() - start) / len(texts) * 1000
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{variant}: BLEU {scorer.score(outputs)['BLEU']:.1f}, {milliseconds:.0f} ms a sentence, {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
