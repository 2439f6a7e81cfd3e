"""How weights move: gently for a model that is already good, and as fast as is stable for a new one."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from sobita.training.devices import fast_type
from sobita.training.transformer import Transformer

_BETAS = (0.9, 0.98)


def for_adapting(transformer: Transformer, rate: float) -> list[Optimizer]:
    """Adam with steps in proportion to each tensor's size, so one rate suits T5's large weights and Marian's small.

    Embeddings stay as they are: words that the new text lacks keep their places among those that it has.
    """
    fixed = {transformer.output, *transformer.embeddings.values(), "final_logits_bias"}
    groups = [
        {"params": [weight.requires_grad_()], "lr": rate * weight.detach().square().mean().sqrt().clamp(1e-3).item()}
        for name, weight in transformer.weights.items()
        if name not in fixed and "relative_attention_bias" not in name
    ]
    return [torch.optim.Adam(groups, betas=_BETAS, fused=True)]


def for_new_model(transformer: Transformer, rate: float) -> list[Optimizer]:
    """Muon for the layers' matrices, and Adam for embeddings and vectors."""
    weights = {name: weight.requires_grad_() for name, weight in transformer.weights.items()}
    matrices = [weights.pop(name) for name in list(weights) if ".layers." in name and weights[name].ndim == 2]
    return [Muon(matrices, rate), torch.optim.Adam(weights.values(), rate, _BETAS, fused=True)]


class Muon(Optimizer):
    """Momentum whose singular values are made nearly equal by Newton-Schulz steps, and whose size is Adam's.

    torch's own always works in bfloat16, which would take most of the time on a CPU that emulates it.
    """

    def __init__(self, matrices: Iterable[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate, "momentum": 0.95, "decay": 0.1})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
                mean.lerp_(weight.grad, 1 - group["momentum"])
                direction = _orthogonal(weight.grad.lerp(mean, group["momentum"]).to(fast_type(weight.device)))
                weight.mul_(1 - group["lr"] * group["decay"])
                weight.add_(direction, alpha=-group["lr"] * 0.2 * max(weight.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = matrix / matrix.norm().clamp(1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
