"""The experiments of Fishel (2012), "In-domain Data FTW", from Estonian to English. Prints Markdown tables.

python benchmarks/phrase_study.py DATA/et-en WORK [--threads 2]

Each finished experiment is kept in the folder WORK, so the same command resumes.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from sobita import Translator
from sobita.alignment import METHODS
from sobita.core.records import Pair
from sobita.formats.exchange.lines import read_lines, write_text
from sobita.metrics.evaluation import evaluate
from sobita.metrics.scorer import Scorer
from sobita.metrics.table import format_p
from sobita.phrase import training, tuning

LIKE_THE_DOMAIN = ("spoken", "subtitles")
DEV, TEST = 50, 100
SCORES = ("BLEU", "METEOR", "TER", "length")


def read_items(path):
    rows = (line.rstrip("\n").split("\t") for line in read_lines(path))
    return [(source, references) for source, *references in rows]


def pairs(items):
    return [Pair(source, reference) for source, references in items for reference in references]


class Study:
    """An experiment gives, for each system, its output for the everyday set and those of its folds for general text."""

    def __init__(self, data, threads):
        self.threads, self.everyday = threads, read_items(data / "everyday.tsv")
        self.corpora, self.dev, self.test, self.domains = {}, [], [], []
        for path in sorted(data.glob("*.tsv.gz")):
            name, items = path.name.split(".")[0], read_items(path)
            if name not in LIKE_THE_DOMAIN:
                random.Random(0).shuffle(items)
                self.dev += items[:DEV]
                self.test += items[DEV : DEV + TEST]
                self.domains += [name] * TEST
                items = items[DEV + TEST :]
            self.corpora[name] = pairs(items)
        self.folds = tuning.cross_validation(self.everyday, 2)

    def train(self, alike, **settings):
        corpora = {name: own for name, own in self.corpora.items() if alike or name not in LIKE_THE_DOMAIN}
        return training.train(corpora, "et", "en", threads=self.threads, **settings)

    def tuned(self, model, items):
        return model.with_weights(tuning.tune(model, items, threads=self.threads).weights)

    def outputs(self, models):
        """Of one model, or of one for each fold, which translates the part that it has not seen."""
        shares = [tested for _, tested in self.folds] if len(models) > 1 else [range(len(self.everyday))]
        everyday, general = {}, []
        for model, share in zip(models, shares, strict=True):
            translate = Translator("et", "en", model=model, threads=self.threads).translate
            texts = [each.text for each in translate([self.everyday[number][0] for number in share])]
            everyday.update(zip(share, texts, strict=True))
            general.append([each.text for each in translate([source for source, _ in self.test])])
        return {"everyday": [[text for _, text in sorted(everyday.items())]], "general": general}

    def uniform(self, alignment, alike):
        model = self.train(alike, alignment=alignment)[0]
        systems = {"untuned": self.outputs([model])}
        if not alike:
            systems["tuned on general text"] = self.outputs([self.tuned(model, self.dev)])
        return systems | {"tuned in-domain": self.outputs([self.tuned(model, own) for own, _ in self.folds])}

    def weighted(self, alike):
        models, shares = zip(*(self.train(alike, weigh_on=pairs(own)) for own, _ in self.folds), strict=True)
        tuned = [self.tuned(model, own) for model, (own, _) in zip(models, self.folds, strict=True)]
        weights = {name: np.mean([fold[name].weights for fold in shares], axis=0).tolist() for name in shares[0]}
        return {"untuned": self.outputs(models), "tuned in-domain": self.outputs(tuned), "weights": weights}


def table(title, header, rows):
    print(f"\n{title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(text.replace("|", "\\|") for text in cells), "|")


def cell(estimate):
    return f"{estimate.score:.1f}" + ("" if estimate.p is None else f" ({format_p(estimate.p)})")


def report(study, groups):
    """`groups` hold systems by name. Each is tested against the first of its group."""
    for part, items, domains in (("everyday", study.everyday, None), ("general", study.test, study.domains)):
        scorer = Scorer([references for _, references in items], "en", metrics=("meteor", "ter"))
        found = [
            (name, evaluation)
            for group in groups
            for evaluation in [evaluate(scorer, {name: own[part] for name, own in group.items()}, domains)]
            for name in group
        ]
        rows = [[name, *(cell(each.row(name).scores[score]) for score in SCORES)] for name, each in found]
        table(f"{len(items):,} segments of {part} text; p in brackets", ["System", *SCORES], rows)
    names = sorted(set(domains))
    rows = [[name, *(f"{each.row(name, one).scores['BLEU'].score:.1f}" for one in names)] for name, each in found]
    table("BLEU by domain", ["System", *names], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    study = Study(options.data, options.threads)

    def kept(experiment, *arguments):
        path = options.work / f"{'-'.join(map(str, [experiment.__name__, *arguments]))}.json"
        if not path.exists():
            write_text(path, [json.dumps(experiment(*arguments))])
        return json.loads(path.read_bytes())

    groups, weights = [], []
    for alike, label in ((False, "10 corpora"), (True, "12 corpora")):
        both = {"uniform": kept(study.uniform, METHODS[0], alike), "weighted": kept(study.weighted, alike)}
        weights.append((label, both["weighted"]["weights"]))
        for state in ("untuned", "tuned in-domain"):
            groups.append({f"{label}, {state}, {kind}": systems[state] for kind, systems in both.items()})
    aligned = {method: kept(study.uniform, method, False) for method in METHODS}
    report(study, [{f"{method}, {name}": own for name, own in each.items()} for method, each in aligned.items()])
    report(study, groups)
    for label, shares in weights:
        ranked = sorted(shares.items(), key=lambda item: -sum(item[1]))
        rows = [[name, *(f"{100 * weight:.0f}" for weight in own)] for name, own in ranked]
        table(f"Weights of {label} in percent, mean of the folds", ["Corpus", *training.WEIGHED], rows)


if __name__ == "__main__":
    main()
