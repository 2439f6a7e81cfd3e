"""A new Marian model from pairs alone: a joint BPE vocabulary, random weights, and the shared loop."""

import io
import json
import shutil
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sentencepiece
import torch

from sobita.core.engine import Sentence
from sobita.core.errors import InputError
from sobita.core.records import Pair
from sobita.core.slots import SLOT
from sobita.neural.convert import convert
from sobita.neural.engine import NeuralEngine
from sobita.neural.model import Model
from sobita.neural.network import Network
from sobita.neural.tensors import Tensors
from sobita.neural.vocabulary import STAND_INS
from sobita.text.languages import base
from sobita.training.corpus import split, usable
from sobita.training.devices import choose_device
from sobita.training.folder import RunFolder
from sobita.training.judging import bleu_of
from sobita.training.loop import Judge, Lessons, Run
from sobita.training.networks import running_on
from sobita.training.optimisers import for_new_model
from sobita.training.recipes import Limits, Listener, Outcome, Recipe
from sobita.training.samples import Sides, to_samples
from sobita.training.transformer import Transformer

_MOST_FOR_PIECES = 1_000_000


class Preset(NamedTuple):
    pieces: int
    size: int
    encoder_layers: int
    decoder_layers: int
    epochs: int
    recipe: Recipe


PRESETS = {
    "tiny": Preset(1000, 64, 1, 1, 30, Recipe(8e-3, 600, 30, 0.0)),
    "laptop": Preset(6000, 256, 3, 2, 8, Recipe(3e-3, 2000, 150, 0.0)),
    "desktop": Preset(16000, 384, 6, 3, 15, Recipe(2e-3, 6000, 500, 0.1, 0.1)),
    "gpu": Preset(32000, 512, 6, 6, 20, Recipe(1e-3, 16000, 2000, 0.1, 0.1)),
}


def train(
    pairs: Iterable[Pair],
    source: str,
    target: str,
    output: Path,
    *,
    preset: str = "laptop",
    dev: Iterable[Pair] | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    patience: int = 4,
    rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    listener: Listener | None = None,
) -> Outcome:
    """Write the model with the best BLEU on `dev`, or on held-out pairs, into `output`. Resumes an unfinished run."""
    if preset not in PRESETS:
        raise InputError(f"the preset must be one of {', '.join(PRESETS)}, not {preset!r}")
    folder, place, chosen = RunFolder(Path(output)), choose_device(device, threads), PRESETS[preset]
    recipe = chosen.recipe._replace(rate=rate or chosen.recipe.rate, seed=seed, spacing=chosen.recipe.warmup)
    sentences, held_out = split(pairs, dev, source, target)
    if not sentences or not held_out:
        raise InputError("training needs dev sentences, and others to learn from")
    origin = folder.work / "untrained"
    if not folder.has_state():
        shutil.rmtree(origin, ignore_errors=True)
        _write_untrained(origin, sentences, base(source), base(target), chosen, seed)
    model = Model.load(origin)
    lessons = Lessons(usable(to_samples(model, model.prompts.prompt(source, target), sentences), "training"))
    transformer = Transformer(model.network.family, Tensors(origin), place)
    optimisers = for_new_model(transformer, recipe.rate)
    # Marian's own decoders start from a zero vector, whatever the row of the start token holds.
    start = torch.tensor([model.network.family.start], device=place)
    transformer.weights[transformer.output].register_hook(lambda gradient: gradient.index_fill(0, start, 0))
    judge = Judge(partial(_bleu, model, transformer, held_out, source, target), max, held_out)
    limits = Limits(epochs or chosen.epochs, minutes, patience)
    return Run(transformer, optimisers, lessons, judge, recipe).run(folder, origin, limits, listener)


def _write_untrained(
    folder: Path, sentences: Sequence[Sides], source: str, target: str, preset: Preset, seed: int
) -> None:
    import transformers

    folder.mkdir(parents=True)
    learned = _learn_pieces(sentences, preset.pieces)
    splitter = sentencepiece.SentencePieceProcessor(model_proto=learned)
    stand_ins = [space + text for text in STAND_INS for space in ("", "▁")]
    pieces = dict.fromkeys([*splitter.id_to_piece(list(range(len(splitter)))), *stand_ins, "<pad>"])
    pad = len(pieces) - 1
    tokenizer = {"tokenizer_class": "MarianTokenizer", "source_lang": source, "target_lang": target}
    (folder / "tokenizer_config.json").write_text(json.dumps(tokenizer | {"separate_vocabs": False}))
    (folder / "vocab.json").write_text(json.dumps({piece: id for id, piece in enumerate(pieces)}))
    for name in ("source.spm", "target.spm"):
        (folder / name).write_bytes(learned)
    config = transformers.MarianConfig(
        vocab_size=len(pieces),
        d_model=preset.size,
        encoder_layers=preset.encoder_layers,
        decoder_layers=preset.decoder_layers,
        encoder_attention_heads=max(preset.size // 64, 2),
        decoder_attention_heads=max(preset.size // 64, 2),
        encoder_ffn_dim=4 * preset.size,
        decoder_ffn_dim=4 * preset.size,
        activation_function="relu",
        max_position_embeddings=512,
        scale_embedding=True,
        init_std=0.5 * preset.size**-0.5,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=0,
        forced_eos_token_id=0,
    )
    torch.manual_seed(seed)
    model = transformers.MarianMTModel(config)
    model.generation_config.update(bad_words_ids=[[pad]], max_length=512, renormalize_logits=True)
    transformers.utils.logging.disable_progress_bar()
    model.save_pretrained(folder)


def _learn_pieces(sentences: Sequence[Sides], count: int) -> bytes:
    """One BPE model for both languages, so that a name has the same pieces on both sides."""
    sample = sentences[:: len(sentences) // _MOST_FOR_PIECES + 1]
    lines = [SLOT.sub(" ", text) for sides in sample for text in sides]
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=written,
        model_type="bpe",
        vocab_size=max(count, len(set().union(*lines)) + count // 2),  # Chinese alone has thousands of characters
        hard_vocab_limit=False,
        character_coverage=0.99995,
        split_digits=True,
        eos_id=0,
        unk_id=1,
        bos_id=-1,
        num_threads=torch.get_num_threads(),
        minloglevel=2,
    )
    return written.getvalue()


def _bleu(model: Model, transformer: Transformer, dev: Sequence[Sides], source: str, target: str) -> float:
    """Of greedy search on the int8 network, which is what the model's users will run."""
    tensors = {name: weight.detach().cpu().numpy() for name, weight in transformer.weights.items()}
    network = Network(transformer.family, convert(transformer.family, tensors, np.int8))
    engine = NeuralEngine(running_on(model, network), source, target, beam=1, threads=torch.get_num_threads())
    return bleu_of(engine, [Sentence(text) for text, _ in dev], [reference for _, reference in dev], target)
