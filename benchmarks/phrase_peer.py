"""BLEU, time and memory of the phrase-based engine and of sil-thot's, on one core and the same data.

python benchmarks/phrase_peer.py DATA gnome.en-it WORK time
python benchmarks/phrase_peer.py DATA gnome.en-it WORK score [--dev 100]

`time` trains both into the folder WORK and translates the dev set. `score` then tunes both on the dev set and
translates the test set. thot is driven by sil-machine with that package's settings for new models, and is given
sobita's tokens and truecasing, which its times leave out.
"""

import argparse
import multiprocessing
import os
import resource
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from timing import seconds

from sobita import Translator
from sobita.core.records import Pair
from sobita.formats.exchange.lines import read_lines
from sobita.metrics.scorer import Scorer
from sobita.phrase import tokens, training, tuning
from sobita.phrase.model import PhraseModel
from sobita.phrase.vocabulary import Vocabulary

SETS = {
    "gnome.en-it": ("en", "it", "gnome.en-it/memory.tsv.gz", "gnome.en-it"),
    "et-en": ("et", "en", "et-en/*.tsv.gz", "news.et-en"),
}


def read_pairs(path):
    return [Pair(*line.rstrip("\n").split("\t")[:2]) for line in read_lines(path)]


class Data:
    def __init__(self, options):
        folder = options.data
        self.source, self.target, pattern, held_out = SETS[options.set]
        self.train = [pair for path in sorted(folder.glob(pattern)) for pair in read_pairs(path)][:: options.every]
        self.dev, self.test = (read_pairs(folder / held_out / f"{part}.tsv") for part in ("dev", "test"))
        self.dev, self.steps = self.dev[: options.dev], options.steps


class Sobita:
    def __init__(self, data, folder):
        self.data, self.folder, self.languages = data, folder, (data.source, data.target)
        model = training.train({"": data.train[:50]}, *self.languages)[0]
        Translator(*self.languages, model=model).translate(data.dev[0].source)  # loads the compiled code

    def train(self):
        training.train({"": self.data.train}, *self.languages)[0].save(self.folder)

    def tune(self):
        dev = [(pair.source, [pair.target]) for pair in self.data.dev]
        self.model = self.model.with_weights(tuning.tune(self.model, dev).weights)

    def load(self):
        self.model = PhraseModel.load(self.folder)

    def translate(self, part):
        translator = Translator(*self.languages, model=self.model, threads=1)
        return [each.text for each in translator.translate([pair.source for pair in getattr(self.data, part)])]


class Thot:
    def __init__(self, data, folder):
        from machine.corpora import ParallelTextCorpus, ParallelTextRow
        from machine.translation.thot import ThotSmtModelTrainer, ThotSmtParameters

        self.data, self.folder = data, folder
        self.sources, self.targets = self.side(0, data.source), self.side(1, data.target)
        self.parameters = ThotSmtParameters(str(folder / "tm"), str(folder / "lm"), model_w=10, model_a=7)
        self.parameters.decoder_breadth_first, self.parameters.model_weights = False, [0, 0.5, 1, 1, 1, 1, 0, 1]
        pairs = enumerate(zip(self.sources["train"], self.targets["train"], strict=True))
        rows = [ParallelTextRow("train", [n], [n], *pair) for n, pair in pairs if max(map(len, pair)) <= 100]
        self.corpus, self.size = ParallelTextCorpus.from_parallel_rows(rows), len(rows)
        self.trainer = ThotSmtModelTrainer("hmm", self.corpus, self.parameters)

    def side(self, side, language):
        parts = {
            part: [tokens.words(pair[side], language) for pair in getattr(self.data, part)]
            for part in ("train", "dev", "test")
        }
        vocabulary = Vocabulary()
        inner = [number for words in parts["train"] for number in vocabulary.add(words[1:])]
        vocabulary.counts = np.bincount(inner, minlength=len(vocabulary))
        return {part: list(map(vocabulary.truecase, sentences)) for part, sentences in parts.items()}

    def train(self):
        """The steps of the trainer's `train`, less the tuning for which that would hold out a part of the corpus."""
        from machine.translation.thot.thot_train_progress_reporter import ThotTrainProgressReporter

        self.folder.mkdir()
        self.trainer._train_language_model(self.folder / "lm", 3, self.corpus)
        reporter = ThotTrainProgressReporter(None, None)
        self.trainer._train_translation_model(self.folder / "tm", self.corpus, self.size, reporter)

    def tune(self):
        """Its simplex searches, but with the model loaded once and not at every step."""
        from machine.translation.trainer import TrainStats

        smoothing = self.folder / "lm.weights"
        untuned = smoothing.read_text()
        self.trainer._tune_language_model(self.folder / "lm", self.targets["dev"], 3)
        self.load()
        smoothing.write_text(untuned)
        tuner = self.trainer._model_weight_tuner
        tuner._generate_translations, tuner.max_function_evaluations = self.decode, self.data.steps
        self.parameters.model_weights = [1.0] * 7 + [0.0]
        sides = self.sources["dev"], self.targets["dev"]
        self.parameters = tuner.tune(self.parameters, *sides, TrainStats(), lambda status: None)

    def load(self):
        from machine.translation.thot.thot_utils import load_smt_model

        self.model = load_smt_model(self.trainer._word_alignment_model_type, self.parameters)

    def decode(self, parameters, sentences):
        from machine.translation.thot.thot_utils import load_smt_decoder

        self.model.weights = parameters.model_weights
        decoder = load_smt_decoder(self.model, parameters)
        return [list(each.target) for each in decoder.translate_batch([" ".join(words) for words in sentences])]

    def translate(self, part):
        outputs = self.decode(self.parameters, self.sources[part])
        for pair, words in zip(getattr(self.data, part), outputs, strict=True):
            first = tokens.first_word(words)
            if first is not None and not pair.source[0].islower():
                words[first] = words[first][0].upper() + words[first][1:]
        return list(map(tokens.join, outputs))


def measure(kind, options):
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    folder = options.work / f"{options.set}-{kind.__name__}"
    shutil.rmtree(folder, ignore_errors=True)
    engine = kind(Data(options), folder)
    taken = {"training": seconds(engine.train), "loading": seconds(engine.load)}
    taken["decoding"] = seconds(engine.translate, "dev")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    times = ", ".join(f"{step} {spent:.2f} s" for step, spent in taken.items())
    print(f"{kind.__name__}: {times}; {megabytes:.0f} MB at most", flush=True)
    return taken


def report(name, outputs, data):
    scores = Scorer([pair.target for pair in data.test], data.target, metrics=["chrf"]).score(outputs)
    print(f"{name}: BLEU {scores['BLEU']:.1f}, chrF {scores['chrF']:.1f}", flush=True)


def score(kind, options):
    data = Data(options)
    engine = kind(data, options.work / f"{options.set}-{kind.__name__}")
    engine.load()
    report(f"{kind.__name__}, untuned", engine.translate("test"), data)
    engine.tune()
    report(f"{kind.__name__}, tuned on {len(data.dev)} segments", engine.translate("test"), data)


def best_fuzzy_matches(data):
    """The target of the pair whose source is nearest by word edit distance."""
    sources = [pair.source.lower().split() for pair in data.train]
    nearest = (
        process.extractOne(pair.source.lower().split(), sources, scorer=Levenshtein.normalized_similarity)
        for pair in data.test
    )
    return [data.train[number].target for *_, number in nearest]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("work", type=Path)
    parser.add_argument("step", choices=["time", "score"])
    parser.add_argument("--dev", type=int, help="use only so many segments of the dev set")
    parser.add_argument("--every", type=int, default=1, help="train on only every nth pair")
    parser.add_argument("--steps", type=int, default=100, help="the most that thot's simplex search takes")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = "1"
    step = measure if options.step == "time" else score
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        ours, theirs = (fresh.submit(step, kind, options).result() for kind in (Sobita, Thot))
    if options.step == "time":
        print(
            *(f"{name}: {theirs[name] / ours[name]:.1f} times as fast" for name in ("training", "decoding")), sep="\n"
        )
    elif options.set == "gnome.en-it":
        data = Data(options)
        report("Best fuzzy match", best_fuzzy_matches(data), data)


if __name__ == "__main__":
    main()
