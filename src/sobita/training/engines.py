"""The engines that need torch: the neural engine on a torch device, and instance-based adaptation."""

from collections.abc import Mapping, Sequence
from typing import Any

from sobita.core.engine import Engine
from sobita.neural.engine import NeuralEngine
from sobita.neural.gate import tuned_gate
from sobita.neural.model import Model
from sobita.training.devices import choose_device
from sobita.training.instance import instance_engine, read_options
from sobita.training.networks import on_device, shared


def torch_engine(
    model: Model,
    source: str,
    target: str,
    *,
    instance: bool,
    device: str,
    beam: int,
    threads: int,
    memories: Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
) -> Engine:
    """`memories` holds uids, for what `sobita tune` has fitted. `options` has fields of `instance.Options`."""
    place = choose_device(device, threads)
    if instance:
        chosen = read_options(options or {}, model, memories)
        return instance_engine(model, source, target, chosen, place, beam=beam, threads=threads)
    gate = tuned_gate(model.identity, memories)
    # One batch at a time: torch itself spreads it over the device.
    engine = NeuralEngine(shared(model, place, on_device), source, target, beam=beam, threads=1, gate=gate)
    engine.fingerprint += f" torch {place.type}"
    return engine
