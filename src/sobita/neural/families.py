"""How T5, Marian and M2M100 checkpoints differ: their options, tensor names and positions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sobita.core.errors import ModelError
from sobita.neural.kernels.layers import GELU, RELU, SWISH

MAX_POSITIONS = 1024
_ACTIVATIONS = {"relu": RELU, "swish": SWISH, "silu": SWISH, "gelu": GELU, "gelu_new": GELU}

Side = Literal["encoder", "decoder"]


@dataclass(frozen=True)
class Names:
    """Tensor names, less `.weight`. The tuples run over self-attention, cross-attention and feed-forward."""

    layer: str
    norms: tuple[str, str, str]
    attention: tuple[str, str]
    projections: tuple[str, str, str, str]  # query, key, value, output
    feed_in: tuple[str, ...]
    feed_out: str
    final_norm: str | None


@dataclass(frozen=True)
class Family:
    """A checkpoint's configuration in the terms of the one network that runs them all."""

    kind: str
    size: int
    heads: int
    head_size: int
    layers: Mapping[Side, int]
    names: Mapping[Side, Names]
    activation: int
    norm_first: bool
    centred: bool
    epsilon: float
    embedding_scale: float
    query_scale: float
    output_scale: float
    tied: bool
    shared_embeddings: bool
    positions: int
    start: int
    end: int
    pad: int
    buckets: tuple[int, int] | None = None  # T5's number of relative positions, and their reach


def read_json(path: Path) -> dict[str, Any]:
    """The file's settings, or none if there is no such file."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise ModelError(f"{path} is not valid JSON: {error}") from error


def read_family(folder: Path) -> Family:
    config = read_json(folder / "config.json")
    if not config:
        raise ModelError(f"{folder} is not a Hugging Face model: it has no config.json")
    generation = read_json(folder / "generation_config.json")
    config |= {key: value for key, value in generation.items() if key.endswith("_token_id") and value is not None}
    kind = config.get("model_type")
    if kind not in ("t5", "marian", "m2m_100"):
        raise ModelError(f"{folder} holds a model of type {kind}; sobita runs Marian, T5, M2M100 and NLLB")
    try:
        end = config["eos_token_id"]
        common = {
            "kind": kind,
            "size": config["d_model"],
            "start": config.get("decoder_start_token_id", config["pad_token_id"]),
            "end": end[0] if isinstance(end, list) else end,
            "pad": config["pad_token_id"],
        }
        return _t5(config, common) if kind == "t5" else _fairseq(config, common)
    except KeyError as error:
        raise ModelError(f"{folder / 'config.json'} has no usable setting for {error}") from error


def _t5(config: dict[str, Any], common: dict[str, Any]) -> Family:
    gating, _, activation = config.get("feed_forward_proj", "relu").rpartition("-")
    original = config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True))

    def names(side: Side, feed: int) -> Names:
        block = f"layer.{feed}.DenseReluDense"
        return Names(
            layer=f"{side}.block.{{}}.",
            norms=("layer.0.layer_norm", "layer.1.layer_norm", f"layer.{feed}.layer_norm"),
            attention=("layer.0.SelfAttention", "layer.1.EncDecAttention"),
            projections=("q", "k", "v", "o"),
            feed_in=(f"{block}.wi_0", f"{block}.wi_1") if gating else (f"{block}.wi",),
            feed_out=f"{block}.wo",
            final_norm=f"{side}.final_layer_norm",
        )

    return Family(
        **common,
        heads=config["num_heads"],
        head_size=config["d_kv"],
        layers={"encoder": config["num_layers"], "decoder": config.get("num_decoder_layers") or config["num_layers"]},
        names={"encoder": names("encoder", 1), "decoder": names("decoder", 2)},
        activation=_ACTIVATIONS[activation],
        norm_first=True,
        centred=False,
        epsilon=config.get("layer_norm_epsilon", 1e-6),
        embedding_scale=1.0,
        query_scale=1.0,
        output_scale=config["d_model"] ** -0.5 if original else 1.0,
        tied=False,  # transformers 5 calls every T5 tied, so go by whether the file has an output layer
        shared_embeddings=True,
        positions=MAX_POSITIONS,
        buckets=(config.get("relative_attention_num_buckets", 32), config.get("relative_attention_max_distance", 128)),
    )


def _fairseq(config: dict[str, Any], common: dict[str, Any]) -> Family:
    marian, size, heads = common["kind"] == "marian", config["d_model"], config["decoder_attention_heads"]
    if config["encoder_attention_heads"] != heads:
        raise ModelError("the model's encoder and decoder differ in their number of heads, which sobita cannot run")

    def names(side: Side) -> Names:
        return Names(
            layer=f"{side}.layers.{{}}.",
            norms=("self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"),
            attention=("self_attn", "encoder_attn"),
            projections=("q_proj", "k_proj", "v_proj", "out_proj"),
            feed_in=("fc1",),
            feed_out="fc2",
            final_norm=None if marian else f"{side}.layer_norm",
        )

    return Family(
        **common,
        heads=heads,
        head_size=size // heads,
        layers={"encoder": config["encoder_layers"], "decoder": config["decoder_layers"]},
        names={"encoder": names("encoder"), "decoder": names("decoder")},
        activation=_ACTIVATIONS[config["activation_function"]],
        norm_first=not marian,
        centred=True,
        epsilon=1e-5,
        embedding_scale=size**0.5 if config.get("scale_embedding", not marian) else 1.0,
        query_scale=(size // heads) ** -0.5,
        output_scale=1.0,
        tied=config.get("tie_word_embeddings", True),
        shared_embeddings=config.get("share_encoder_decoder_embeddings", True),
        positions=min(config["max_position_embeddings"], MAX_POSITIONS),
    )


def embedding_name(family: Family, tensors: Mapping[str, Any], side: Side) -> str:
    """Tied tensors are saved under any one of their names."""
    own = f"{side}.embed_tokens.weight"
    shared = ("shared.weight", "decoder.embed_tokens.weight", "encoder.embed_tokens.weight")
    names = (*(shared if family.shared_embeddings else (own,)), "lm_head.weight")
    return next((name for name in names if name in tensors), own)


def output_name(family: Family, tensors: Mapping[str, Any]) -> str:
    """A tied model's own `lm_head` is ignored: some OPUS-MT files hold a wrong one."""
    separate = not family.tied and "lm_head.weight" in tensors
    return "lm_head.weight" if separate else embedding_name(family, tensors, "decoder")


def position_table(family: Family) -> np.ndarray:
    """What is added to the embedding at each position: [positions, size]."""
    half = family.size // 2
    if family.kind == "t5":
        return np.zeros((family.positions, family.size), np.float32)
    first, steps = (0, half) if family.kind == "marian" else (family.pad + 1, half - 1)
    angles = np.outer(np.arange(family.positions) + first, 10000.0 ** (-np.arange(half) / steps))
    return np.hstack([np.sin(angles), np.cos(angles)], dtype=np.float32)


def distance_biases(family: Family, tensors: Mapping[str, np.ndarray], side: Side) -> np.ndarray:
    """T5's attention bias for each head and signed distance to a key. Other families get no rows."""
    reach = MAX_POSITIONS + 16
    if family.buckets is None:
        return np.zeros((0, 2 * reach), np.float32)
    count, far = family.buckets
    distance = np.arange(-reach, reach)
    if side == "encoder":
        count //= 2
        base, distance = count * (distance > 0), np.abs(distance)
    else:
        base, distance = np.zeros_like(distance), np.maximum(-distance, 0)
    exact = count // 2
    # In float32, like transformers: distances on a bucket's edge must fall the same way.
    share = np.log(np.maximum(distance, 1).astype(np.float32) / exact) / np.float32(np.log(far / exact))
    buckets = np.where(distance < exact, distance, np.minimum(exact + (share * (count - exact)).astype(int), count - 1))
    weights = tensors[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    return np.ascontiguousarray(weights[base + buckets].T)
