"""A checkpoint made ready to run: found, converted once, and mapped from the cache ever after."""

import hashlib
import os
import threading
from functools import cached_property
from pathlib import Path
from typing import ClassVar
from weakref import WeakValueDictionary

import numpy as np

from sobita.core.arrays import load_arrays, save_arrays
from sobita.core.errors import ModelError
from sobita.core.paths import cache_folder
from sobita.neural.calibration import calibrate, screen
from sobita.neural.convert import convert
from sobita.neural.dense import Dense
from sobita.neural.families import read_family
from sobita.neural.hub import find_checkpoint
from sobita.neural.kernels.matmul import INSTRUCTIONS
from sobita.neural.network import Network
from sobita.neural.pieces import read_pieces
from sobita.neural.prompts import Prompts
from sobita.neural.scheduler import Scheduler
from sobita.neural.tensors import Tensors, weight_files
from sobita.neural.vocabulary import Vocabulary

_VERSION = 6
_SAMPLE_BYTES = 1 << 16


class Model:
    """Safe to share between threads and translators, whose sentences then share batches."""

    _loaded: ClassVar[WeakValueDictionary[tuple[str, Path], Model]] = WeakValueDictionary()
    _loading = threading.Lock()

    @classmethod
    def load(cls, name: str | os.PathLike[str], precision: type = np.int8) -> Model:
        """A model by its Hugging Face name or folder. `np.float32` is a slower precision to check int8 against."""
        folder = find_checkpoint(name if isinstance(name, str) else Path(name))
        read_family(folder)  # says best what is wrong with a folder
        fingerprint = _fingerprint(folder, precision)
        with cls._loading:
            key = fingerprint, cache_folder()
            model = cls._loaded[key] = cls._loaded.get(key) or cls(os.fspath(name), folder, fingerprint, precision)
        return model

    def __init__(self, name: str, folder: Path, fingerprint: str, precision: type) -> None:
        self.name, self.folder, self.fingerprint = name, folder, fingerprint
        family = read_family(folder)
        source, target = read_pieces(folder, family.kind)
        self.prompts = Prompts(folder, name, family.kind, source, target)
        cache = cache_folder() / "models" / fingerprint
        arrays = load_arrays(cache)
        try:
            converted = arrays or convert(family, Tensors(folder), precision)
        except (KeyError, ValueError) as error:
            raise ModelError(f"the weights of {name} do not fit its config.json: {error}") from error
        self.network = Network(family, converted)
        self.vocabulary = Vocabulary(
            source, target, self.network.words, family.end, plain_punctuation=family.kind == "marian"
        )
        if arrays is None:
            converted |= calibrate(self.network, self.vocabulary, self.prompts.any_prompt())
            if precision == np.int8:
                converted |= screen(self.network, self.prompts.any_prompt(), Tensors(folder))
            save_arrays(cache, converted)
            arrays = load_arrays(cache) or converted
            self.network = Network(family, arrays)
        self.to_keys = Dense(arrays["key_weight"], arrays["key_bias"])
        self.key_space = hashlib.blake2b(arrays["key_weight"].tobytes(), digest_size=8).hexdigest()
        """Follows from every weight, but not from where the files lie, so keys outlast a move."""
        self.nbytes = sum(array.nbytes for array in arrays.values())
        self._schedulers: dict[int, Scheduler] = {}

    def pairs(self) -> list[tuple[str, str]]:
        """The language pairs that the checkpoint is for; none if it does not say."""
        return self.prompts.pairs

    def serves(self, source: str, target: str) -> bool:
        try:
            self.prompts.prompt(source, target)
        except ModelError:
            return False
        return True

    def scheduler(self, threads: int) -> Scheduler:
        return self._schedulers.setdefault(threads, Scheduler(self.network, threads))

    @cached_property
    def identity(self) -> str:
        """Stays the same when the checkpoint is moved or downloaded again, so a tuned gate is filed under it."""
        digest = hashlib.blake2b(digest_size=8)
        for path in weight_files(self.folder):
            with path.open("rb") as file:
                for eighth in range(8):
                    file.seek(path.stat().st_size * eighth // 8)
                    digest.update(file.read(_SAMPLE_BYTES))
        return digest.hexdigest()


def _fingerprint(folder: Path, precision: type) -> str:
    """Changes when any file of the checkpoint does."""
    files = [path for path in sorted(folder.iterdir()) if path.is_file()]
    facts = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.blake2b(
        repr((_VERSION, INSTRUCTIONS.name, precision.__name__, facts)).encode(), digest_size=8
    ).hexdigest()
