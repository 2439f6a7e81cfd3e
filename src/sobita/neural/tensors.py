"""Read a checkpoint's tensors without torch: safetensors or pytorch_model.bin, whole or in shards."""

import json
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import safetensors

from sobita.core.errors import ModelError

WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
"""In order of preference."""

_STORAGE_TYPES: dict[str, Any] = {
    "FloatStorage": np.float32,
    "HalfStorage": np.float16,
    "BFloat16Storage": "bfloat16",
    "DoubleStorage": np.float64,
    "LongStorage": np.int64,
}
_Readers = dict[str, Callable[[], np.ndarray]]


def shard_names(index: Path) -> list[str]:
    return sorted({Path(name).name for name in json.loads(index.read_bytes())["weight_map"].values()})


def weight_files(folder: Path) -> list[Path]:
    for name in WEIGHT_FILES:
        if (path := folder / name).is_file():
            return [folder / shard for shard in shard_names(path)] if path.suffix == ".json" else [path]
    raise ModelError(f"{folder} holds no weights: it needs model.safetensors or pytorch_model.bin")


class Tensors(Mapping[str, np.ndarray]):
    """A checkpoint's tensors in float32, each read when asked for. Names lose a leading `model.`."""

    def __init__(self, folder: Path) -> None:
        import ml_dtypes  # noqa: F401  # teaches numpy bfloat16, and is slow to import

        self._readers: _Readers = {}
        for path in weight_files(folder):
            try:
                readers = _safetensors(path) if path.suffix == ".safetensors" else _pickled(path)
            except (safetensors.SafetensorError, pickle.UnpicklingError, zipfile.BadZipFile, EOFError) as error:
                raise ModelError(f"cannot read the weights in {path}: {error}") from error
            self._readers |= {name.removeprefix("model."): reader for name, reader in readers.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return np.asarray(self._readers[name](), np.float32)

    def __contains__(self, name: object) -> bool:
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)


def _safetensors(path: Path) -> _Readers:
    def read(name: str) -> np.ndarray:  # opening the file anew lets go of the pages that were read
        return safetensors.safe_open(path, "numpy").get_tensor(name)

    return {name: partial(read, name) for name in safetensors.safe_open(path, "numpy").keys()}  # noqa: SIM118


class _Storage(NamedTuple):
    key: str
    dtype: np.dtype


class _View(NamedTuple):
    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Unpickler(pickle.Unpickler):
    """Builds tensor descriptions and nothing else, so that a checkpoint cannot run code."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.storages: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *fields: _View(*fields[:4])
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda view, *_: view
        if module == "torch" and name in _STORAGE_TYPES:
            return np.dtype(_STORAGE_TYPES[name])
        raise pickle.UnpicklingError(f"it holds {module}.{name}, which is not a tensor")

    def persistent_load(self, description: Any) -> _Storage:
        _, dtype, key = description[:3]
        self.storages[key] = dtype
        return _Storage(key, dtype)


def _pickled(path: Path) -> _Readers:
    views, read_storage = _zip_layout(path) if zipfile.is_zipfile(path) else _stream_layout(path)

    def read(view: _View) -> np.ndarray:
        flat = np.frombuffer(read_storage(view.storage.key), view.storage.dtype)
        strides = [stride * flat.itemsize for stride in view.strides]
        return np.ndarray(view.shape, flat.dtype, flat.view(np.uint8), view.offset * flat.itemsize, strides)

    return {name: partial(read, view) for name, view in views.items() if isinstance(view, _View)}


def _zip_layout(path: Path) -> tuple[dict[str, Any], Callable[[str], Any]]:
    with zipfile.ZipFile(path) as archive:
        root = archive.namelist()[0].partition("/")[0]
        views = _Unpickler(archive.open(f"{root}/data.pkl")).load()

    def read(key: str) -> bytes:
        with zipfile.ZipFile(path) as archive:
            return archive.read(f"{root}/data/{key}")

    return views, read


def _stream_layout(path: Path) -> tuple[dict[str, Any], Callable[[str], Any]]:
    """Before torch 1.6: three header pickles, the tensors, the storage keys, then each storage behind its length."""
    with path.open("rb") as file:
        for _ in range(3):
            _Unpickler(file).load()
        unpickler = _Unpickler(file)
        views = unpickler.load()
        places = {}
        for key in _Unpickler(file).load():
            size = int.from_bytes(file.read(8), "little") * unpickler.storages[key].itemsize
            places[key] = (size, file.tell())
            file.seek(size, 1)
        if file.tell() > path.stat().st_size:
            raise EOFError("the file is cut short")
    return views, lambda key: np.fromfile(path, np.uint8, places[key][0], offset=places[key][1])
