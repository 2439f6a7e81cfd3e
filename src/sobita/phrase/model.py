"""A phrase-based model and its folder: `phrase.json`, and the memory-mapped tables that it names."""

import hashlib
import json
import os
import re
import secrets
import shutil
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sobita.core.arrays import save_arrays
from sobita.core.errors import InputError, ModelError
from sobita.core.paths import replacing
from sobita.phrase.features import DEFAULT_WEIGHTS, default_weights
from sobita.phrase.language_model import LanguageModel
from sobita.phrase.lexicon import Lexicon
from sobita.phrase.remembered import Remembered
from sobita.phrase.table import Table
from sobita.phrase.vocabulary import Vocabulary
from sobita.text.languages import base, serves

FORMAT = 1
_SETTINGS = "phrase.json"
_TABLES = re.compile(r"tables-[0-9a-f]{16}")
_SIDES = ("source", "target")


def is_phrase_model(folder: str | os.PathLike[str]) -> bool:
    return Path(folder, _SETTINGS).is_file()


def check_destination(folder: Path) -> None:
    """A model may replace another, but is not mixed in among other files."""
    if folder.exists() and not is_phrase_model(folder):
        # A save that was cut short leaves only tables and hidden scratch files.
        names = [path.name for path in folder.iterdir()] if folder.is_dir() else [folder.name]
        if not all(name.startswith(".") or _TABLES.fullmatch(name) for name in names):
            raise InputError(f"{folder} exists and is not a phrase-based model; choose a new or empty folder")


@dataclass(frozen=True, eq=False)
class PhraseModel:
    source: str
    target: str
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    table: Table
    language_model: LanguageModel
    weights: np.ndarray = field(default_factory=default_weights)
    name: str = "phrase-based"
    tables: str = field(default_factory=lambda: f"tables-{secrets.token_hex(8)}")

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> PhraseModel:
        folder = Path(folder).expanduser()
        if not is_phrase_model(folder):
            raise ModelError(f"{folder} is not a phrase-based model: it has no {_SETTINGS}")
        try:
            settings = json.loads((folder / _SETTINGS).read_bytes())
            if settings["format"] != FORMAT:
                raise ModelError(
                    f"{folder} is in format {settings['format']}, and this version of sobita reads format {FORMAT}"
                )
            return cls._mapped(folder, settings)
        except (FileNotFoundError, ValueError, EOFError, KeyError, TypeError) as error:
            raise ModelError(f"the model in {folder} is damaged ({type(error).__name__}: {error})") from error

    @classmethod
    def _mapped(cls, folder: Path, settings: dict[str, Any]) -> PhraseModel:
        def array(name: str) -> np.ndarray:
            # Copy-on-write, because numba would compile everything twice for read-only arrays.
            return np.asarray(np.load(folder / settings["tables"] / f"{name}.npy", mmap_mode="c"))

        weights = np.array([float(settings["weights"][name]) for name in DEFAULT_WEIGHTS])
        if not np.isfinite(weights).all():
            raise ValueError("a weight is not a finite number")
        source, target = (
            Vocabulary(array(f"{side}_spellings").tobytes().decode().split("\n"), array(f"{side}_counts"))
            for side in _SIDES
        )
        table, language_model = Table(*map(array, Table._fields)), LanguageModel(*map(array, LanguageModel._fields))
        languages, name = (settings["source"], settings["target"]), folder.resolve().name
        return cls(*languages, source, target, table, language_model, weights, name, settings["tables"])

    def save(self, folder: Path) -> None:
        """Whoever reads the folder meanwhile, or after a crash, finds either the old model or the new one."""
        check_destination(folder)
        if not (folder / self.tables).is_dir():
            arrays = self._arrays()
            for side, vocabulary in zip(_SIDES, (self.source_vocabulary, self.target_vocabulary), strict=True):
                arrays[f"{side}_spellings"] = np.frombuffer("\n".join(vocabulary.words).encode(), np.uint8)
                arrays[f"{side}_counts"] = vocabulary.counts
            save_arrays(folder / self.tables, arrays)
            shutil.copymode(folder, folder / self.tables)
        weights = dict(zip(DEFAULT_WEIGHTS, self.weights.tolist(), strict=True))
        settings = {"format": FORMAT, "source": self.source, "target": self.target, "tables": self.tables}
        with replacing(folder / _SETTINGS) as scratch:
            scratch.write_text(json.dumps({**settings, "weights": weights}, indent=2) + "\n")
        for old in folder.iterdir():
            if _TABLES.fullmatch(old.name) and old.name != self.tables:
                shutil.rmtree(old, ignore_errors=True)

    def with_weights(self, weights: np.ndarray) -> PhraseModel:
        return replace(self, weights=weights)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.table, self.source_vocabulary, self.target_vocabulary)

    @cached_property
    def remembered(self) -> Remembered:
        return Remembered(self.lexicon, self.language_model, base(self.source), base(self.target))

    @property
    def fingerprint(self) -> str:
        return hashlib.blake2b(self.tables.encode() + self.weights.tobytes(), digest_size=8).hexdigest()

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays().values())

    def pairs(self) -> list[tuple[str, str]]:
        return [(self.source, self.target)]

    def serves(self, source: str, target: str) -> bool:
        return serves(self.source, source) and serves(self.target, target)

    def _arrays(self) -> dict[str, np.ndarray]:
        return self.table._asdict() | self.language_model._asdict()
