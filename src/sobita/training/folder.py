"""The folder that a run writes: the best model so far in Hugging Face's format, and what it takes to resume."""

import pickle
import shutil
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from sobita.core.errors import InputError, StoreError
from sobita.core.paths import replacing
from sobita.training.transformer import Transformer

FORMAT_VERSION = 1
_SETTINGS = {".json", ".spm", ".model"}


class RunFolder:
    """Either new, empty, or left by an unfinished run. Nothing else is ever written over."""

    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / ".unfinished"
        self._state = self.work / "state.pt"
        if path.exists() and not self.work.is_dir() and (path.is_file() or any(path.iterdir())):
            raise InputError(f"{path} already exists and holds no unfinished training; name a new folder")

    def has_state(self) -> bool:
        return self._state.exists()

    def resume(self, signature: str) -> dict[str, Any] | None:
        """The last saved state, if there is one. `signature` stands for the model, the data and the settings."""
        self.work.mkdir(parents=True, exist_ok=True)
        if not self.has_state():
            return None
        try:
            state = torch.load(self._state, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise StoreError(f"{self._state} is damaged; delete it to start again, or name a new folder") from error
        if state["version"] != FORMAT_VERSION:
            raise StoreError(f"{self._state} has format {state['version']}, and this sobita reads {FORMAT_VERSION}")
        if state["signature"] != signature:
            raise InputError(
                f"{self.path} holds unfinished training with another model, other pairs or other settings; "
                "repeat that command to resume it, or name a new folder"
            )
        return state

    def save_state(self, signature: str, state: dict[str, Any]) -> None:
        with replacing(self._state) as scratch:
            torch.save(state | {"version": FORMAT_VERSION, "signature": signature}, scratch)

    def save_model(self, transformer: Transformer, origin: Path) -> None:
        """The weights, beside the configuration and tokenizer of the checkpoint in `origin`."""
        for file in origin.iterdir():
            if file.suffix in _SETTINGS and not file.name.endswith(".index.json"):
                with replacing(self.path / file.name) as scratch:
                    shutil.copyfile(file, scratch)
        prefix = "" if transformer.family.kind == "t5" else "model."
        tensors = {
            name if name in ("lm_head.weight", "final_logits_bias") else prefix + name: weight.detach().cpu()
            for name, weight in transformer.weights.items()
        }
        with replacing(self.path / "model.safetensors") as scratch:
            scratch.write_bytes(safetensors.torch.save(tensors, {"format": "pt"}))

    def finish(self) -> None:
        shutil.rmtree(self.work)
