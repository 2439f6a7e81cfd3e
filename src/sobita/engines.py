"""Choosing the model and the engine that serve a translator's settings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from sobita.core.engine import Engine
from sobita.core.errors import InputError
from sobita.neural.engine import NeuralEngine
from sobita.neural.gate import tuned_gate
from sobita.neural.model import Model

if TYPE_CHECKING:
    from sobita.phrase.model import PhraseModel

type AnyModel = Model | PhraseModel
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


@dataclass(frozen=True)
class Settings:
    adapt: Adapt
    beam: int
    threads: int
    device: str = "auto"
    instance: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.adapt not in get_args(Adapt):
            raise InputError(f"adapt must be retrieval, instance or none, not {self.adapt!r}")
        if not 1 <= self.beam <= MAX_BEAM:
            raise InputError(f"beam must be from 1 to {MAX_BEAM}, not {self.beam}")
        if self.threads < 1:
            raise InputError(f"threads must be at least 1, not {self.threads}")
        if self.device not in ("auto", "cpu", "cuda"):
            raise InputError(f"device must be auto, cpu or cuda, not {self.device!r}")
        if self.instance and self.adapt != "instance":
            raise InputError(f"instance settings need adapt to be instance, not {self.adapt}")


def make_engine(model: AnyModel, source: str, target: str, memories: list[str], settings: Settings) -> Engine:
    """`memories` holds uids, for what `sobita tune` has fitted. Only gradient steps look for a GPU unasked."""
    instance, beam, threads = settings.adapt == "instance", settings.beam, settings.threads
    if not isinstance(model, Model):
        from sobita.phrase.engine import PhraseEngine

        if instance:
            raise InputError("instance-based adaptation needs a neural model")
        return PhraseEngine(model, source, target, threads=threads)
    if instance or settings.device == "cuda":
        from sobita.training.engines import torch_engine

        return torch_engine(
            model,
            source,
            target,
            instance=instance,
            device=settings.device,
            beam=beam,
            threads=threads,
            memories=memories,
            options=settings.instance,
        )
    return NeuralEngine(model, source, target, beam=beam, threads=threads, gate=tuned_gate(model.identity, memories))
