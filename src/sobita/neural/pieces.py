"""A checkpoint's tokenizer files: how each side's text splits into pieces, and the pieces' ids."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import sentencepiece

from sobita.core.errors import ModelError
from sobita.neural.families import read_json

Span = tuple[int, int]
Split = Callable[[str], tuple[list[str], list[Span]]]

# M2M100 gives its languages the ids after vocab.json, in this order.
_M2M_LANGUAGES = """af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi
hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns oc or pa pl ps pt ro
ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu"""
CONTROL = re.compile(r"</?s>|<(?:pad|mask|eop|eod|extra_id_\d+|2[\w-]+)>|>>\w+<<|__[a-z]{2,3}__|[a-z]{3}_[A-Z][a-z]{3}")
"""Pieces that steer a model and are never text."""


class Pieces(NamedTuple):
    split: Split
    ids: dict[str, int]
    likelihood: Callable[[str], float]
    """Higher for text that looks more like what the pieces were learned from."""


def read_pieces(folder: Path, kind: str) -> tuple[Pieces, Pieces]:
    """The source side and the target side."""
    if kind == "marian":
        ids = _required(folder / "vocab.json")
        separate = read_json(folder / "tokenizer_config.json").get("separate_vocabs")
        target_ids = _required(folder / "target_vocab.json") if separate else ids
        return _sentencepiece(folder / "source.spm", ids), _sentencepiece(folder / "target.spm", target_ids)
    model = folder / ("spiece.model" if kind == "t5" else "sentencepiece.bpe.model")
    if kind == "m2m_100" and (ids := read_json(folder / "vocab.json")):
        tags = {f"__{code}__": number for number, code in enumerate(_M2M_LANGUAGES.split(), len(ids))}
        both = _sentencepiece(model, ids | tags)
    elif model.is_file() and (kind == "t5" or not (folder / "tokenizer.json").is_file()):
        both = _sentencepiece(model, None)
        if kind == "m2m_100":
            both = both._replace(ids=_nllb_ids(both.ids, folder))
    elif (folder / "tokenizer.json").is_file():
        both = _tokenizer(folder / "tokenizer.json")
    else:
        raise ModelError(f"{folder} has no tokenizer: it needs {model.name} or tokenizer.json")
    return both, both


def _required(path: Path) -> dict[str, int]:
    if not (ids := read_json(path)):
        raise ModelError(f"{path} is missing")
    return ids


def _nllb_ids(ids: dict[str, int], folder: Path) -> dict[str, int]:
    shifted = {piece: id + 1 for piece, id in ids.items()} | {"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3}
    settings = read_json(folder / "tokenizer_config.json") | read_json(folder / "special_tokens_map.json")
    languages = settings.get("additional_special_tokens") or settings.get("extra_special_tokens") or ()
    return shifted | {code: number for number, code in enumerate(languages, len(ids) + 1)}


def _sentencepiece(path: Path, ids: dict[str, int] | None) -> Pieces:
    try:
        model = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())
    except (OSError, RuntimeError, ValueError) as error:
        raise ModelError(f"cannot read the tokenizer {path}: {error}") from error

    def split(text: str) -> tuple[list[str], list[Span]]:
        found = model.encode(text, return_type="offset_mapping")
        return found["pieces"], found["offsets"]

    if ids is None:
        ids = {piece: id for id, piece in enumerate(model.id_to_piece(list(range(len(model)))))}
    return Pieces(split, ids, lambda text: sum(map(model.get_score, model.encode(text))))


def _tokenizer(path: Path) -> Pieces:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing more exact
        raise ModelError(f"cannot read the tokenizer {path}: {error}") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # "</s>" in a user's text is text

    def split(text: str) -> tuple[list[str], list[Span]]:
        found = tokenizer.encode(text, add_special_tokens=False)
        # Like sentencepiece's, each span starts where the last one ended. An added space is empty or the real one.
        spans, position = [], 0
        for piece, (start, end) in zip(found.tokens, found.offsets, strict=True):
            end = start if piece == "▁" and not text[start:end].isspace() else end
            spans.append((position, position := max(position, end)))
        return found.tokens, spans

    return Pieces(split, tokenizer.get_vocab(), lambda text: -len(split(text)[0]))
