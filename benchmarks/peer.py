"""CTranslate2 in int8, greedy, on the settings that are fastest on this machine."""

from itertools import product

import ctranslate2
import sentencepiece
from timing import seconds

from sobita.core.paths import cache_folder
from sobita.neural.model import Model


class Peer:
    def __init__(self, model: Model, source: str, target: str, threads: int) -> None:
        self.folder, self.threads = cache_folder() / "ctranslate2" / model.identity, threads
        if not self.folder.exists():
            ctranslate2.converters.TransformersConverter(str(model.folder)).convert(
                str(self.folder), quantization="int8"
            )
        self.pieces = sentencepiece.SentencePieceProcessor(str(next(model.folder.glob("s*e.[sm]*"))))
        self.prefix = [self.pieces.id_to_piece(id) for id in model.prompts.prompt(source, target).prefix]

    def configured(self, workers: int, batch: int):
        """A function from texts to texts."""
        translator = ctranslate2.Translator(
            str(self.folder), compute_type="int8", inter_threads=workers, intra_threads=self.threads // workers
        )

        def translate(texts: list[str]) -> list[str]:
            tokens = [[*self.prefix, *pieces, "</s>"] for pieces in self.pieces.encode(texts, out_type=str)]
            results = translator.translate_batch(tokens, beam_size=1, max_batch_size=batch)
            return [self.pieces.decode(result.hypotheses[0]) for result in results]

        translate(["Open the folder."] * workers * 2)
        return translate

    def for_batches(self, sample: list[str]):
        settings = product({1, self.threads}, (16, 32, 64, 128))
        best = min(settings, key=lambda setting: seconds(self.configured(*setting), sample))
        print(f"CTranslate2 {ctranslate2.__version__}: {best[0]} workers, batches of {best[1]}")
        return self.configured(*best)

    def for_single_sentences(self, sample: list[str]):
        choices = [self.configured(workers, 1) for workers in {1, self.threads}]
        return min(choices, key=lambda translate: seconds(one_by_one(translate), sample))


def one_by_one(translate):
    return lambda texts: [translate([text])[0] for text in texts]
