"""Choosing the model and the engine that serve a translator's settings."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from sobita.core.engine import Engine
from sobita.core.errors import InputError
from sobita.neural.engine import NeuralEngine
from sobita.neural.gate import gate_for
from sobita.neural.model import Model

if TYPE_CHECKING:
    from sobita.phrase.model import PhraseModel

AnyModel: TypeAlias = "Model | PhraseModel"
Adapt = Literal["retrieval", "instance", "none"]
MAX_BEAM = 16


def load_model(name: str | os.PathLike[str]) -> AnyModel:
    """A neural model by its Hugging Face name or folder, or a phrase-based one by its folder."""
    folder = Path(name).expanduser()
    if folder.is_dir() and not (folder / "config.json").exists():
        from sobita.phrase.model import PhraseModel, is_phrase_model

        if is_phrase_model(folder):
            return PhraseModel.load(folder)
    return Model.load(name)


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_settings(adapt: str, beam: int, threads: int, device: str) -> None:
    if adapt not in get_args(Adapt):
        raise InputError(f"adapt must be retrieval, instance or none, not {adapt!r}")
    if not 1 <= beam <= MAX_BEAM:
        raise InputError(f"beam must be from 1 to {MAX_BEAM}, not {beam}")
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"device must be auto, cpu or cuda, not {device!r}")


def make_engine(
    model: AnyModel, source: str, target: str, *, memories: list[str], adapt: str, beam: int, threads: int, device: str
) -> Engine:
    """`memories` holds uids, for a tuned gate. Only gradient steps look for a GPU unasked."""
    if not isinstance(model, Model):
        from sobita.phrase.engine import PhraseEngine

        if adapt == "instance":
            raise InputError("instance-based adaptation needs a neural model")
        return PhraseEngine(model, source, target, threads=threads)
    if adapt == "instance" or device == "cuda":
        from sobita.training.engines import torch_engine

        instance = adapt == "instance"
        return torch_engine(model, source, target, instance=instance, device=device, beam=beam, threads=threads)
    return NeuralEngine(model, source, target, beam=beam, threads=threads, gate=gate_for(model.identity, memories))
