"""Finding a checkpoint: in a folder, in the Hugging Face cache or on the hub, and the default one for a pair."""

from pathlib import Path

from sobita.core.errors import ModelError
from sobita.neural.tensors import WEIGHT_FILES, weight_files
from sobita.text.languages import base

_SMALL_FILES = ["*.json", "*.spm", "*.model"]
_LONGEST_WAIT_SECONDS = 2_000_000
"""The hub's client overflows on a longer timeout, which people set to mean none."""
_OPUS = "Helsinki-NLP/opus-mt-"
# Where the plain name is missing or unfit. Group models are tried last for every pair with English.
_EXCEPTIONS = {
    ("en", "pt"): ("tc-big-en-pt", "en-ROMANCE"),
    ("pt", "en"): ("ROMANCE-en",),
    ("en", "tr"): ("tc-big-en-tr",),
    ("en", "pl"): ("en-zlw", "en-sla"),
}
_BROKEN = {"tc-big-en-ko", "tc-big-ko-en", "tc-big-zh-ja"}
_ADVICE = (
    "Pass --model with a folder or the name of a Marian, T5, M2M100 or NLLB model, such as facebook/m2m100_418M "
    "(100 languages) or google-t5/t5-small (English to German, French or Romanian)."
)


def opus_names(source: str, target: str) -> list[str]:
    """The OPUS-MT models that may exist for a pair, in order of preference.

    The bilingual base model comes first: tc-big takes about three times the time and memory.
    """
    source, target = base(source), base(target)
    names = [*_EXCEPTIONS.get((source, target), (f"{source}-{target}", f"tc-big-{source}-{target}"))]
    names += ["en-mul"] * (source == "en") + ["mul-en"] * (target == "en")
    return [_OPUS + name for name in names if name not in _BROKEN]


def default_model(source: str, target: str) -> str:
    """The name of the best OPUS-MT model for the pair, which is downloaded if need be."""
    from huggingface_hub.errors import RepositoryNotFoundError

    names = opus_names(source, target)
    if cached := next((name for name in names if _cached(name)), None):
        return cached
    for name in names:
        try:
            find_checkpoint(name)
        except ModelError as error:
            # Only a model's absence leads on to a worse one; a network fault must not.
            if not isinstance(error.__cause__, RepositoryNotFoundError):
                raise ModelError(f"{error}\n{_ADVICE}") from error
        else:
            return name
    raise ModelError(f"OPUS-MT has no model from {source} to {target} (tried {', '.join(names)}).\n{_ADVICE}")


def find_checkpoint(name: str | Path) -> Path:
    """The folder of a model. The network is used only for a model that is not yet here."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder
    if isinstance(name, Path) or folder.is_absolute() or name.startswith(".") or folder.exists():
        raise ModelError(f"{name} is not a model's folder")
    return _cached(name) or _download(name)


def _cached(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            return None
        folder = Path(config).parent
        has_pieces = any(folder.glob("*.spm")) or any(folder.glob("*.model")) or (folder / "tokenizer.json").exists()
        return folder if has_pieces and all(path.is_file() for path in weight_files(folder)) else None
    except ModelError, ValueError:
        return None


def _download(name: str) -> Path:
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
    try:
        # Weights come last and in one format only, so a folder that has them is complete.
        folder = Path(snapshot_download(name, allow_patterns=_SMALL_FILES, ignore_patterns=["*/*"]))
        for weights in WEIGHT_FILES:
            if weights.endswith(".json") and not (folder / weights).is_file():
                continue
            wanted = weights.removesuffix(".index.json").replace(".", "-*.") if weights.endswith(".json") else weights
            snapshot_download(name, revision=folder.name, allow_patterns=[wanted])
            if (folder / weights).is_file():
                break
    except RepositoryNotFoundError as error:
        raise ModelError(f"{name} is neither a folder nor a public model on Hugging Face") from error
    except Exception as error:  # the client's errors have no common base
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(f"cannot download {name} from Hugging Face: {reason}") from error
    return folder
