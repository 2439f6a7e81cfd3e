"""Where torch computes, and in which precision."""

import torch

from sobita.core.errors import InputError

_ALL_THREADS = torch.get_num_threads()


def choose_device(name: str, threads: int | None = None) -> torch.device:
    """`auto`, `cpu` or `cuda`. `threads` holds for all of torch's work in this process."""
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"the device must be auto, cpu or cuda, not {name!r}")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(f"torch {torch.__version__} finds no CUDA device; use --device cpu")
    torch.set_num_threads(threads or _ALL_THREADS)
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def fast_type(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def fast_products(device: torch.device) -> torch.autocast:
    """Matrix products in `fast_type`, while weights and sums stay in float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fast_type(device) == torch.bfloat16)
