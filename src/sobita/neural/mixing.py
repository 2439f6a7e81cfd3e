"""One sentence's examples, laid out for the kernel that compares them with each decoder step."""

from collections.abc import Sequence

import numpy as np

from sobita.core.engine import Example
from sobita.neural.kernels.evidence import TIES, associate, foretell, relate
from sobita.neural.keys import FACTS, TOKEN, Keys
from sobita.neural.vocabulary import Source


class Neighbours:
    """`place` holds the addresses of arrays that live as long as this object."""

    __slots__ = ("_arrays", "place")

    def __init__(self, source: Source, examples: Sequence[Example], keys: Sequence[Keys]) -> None:
        facts = np.frombuffer(bytearray().join([each.facts for each in keys]), np.int32).reshape(-1, FACTS)
        states = np.frombuffer(b"".join([each.states for each in keys]), np.int8)
        pairs = np.array([(each.similarity, each.precision, each.recall) for each in examples], np.float32)
        distinct, kinds = np.unique(facts[:, TOKEN], return_inverse=True)
        ties, known = np.empty((len(facts), TIES), np.int32), np.zeros_like(source.folded)
        relate(facts, kinds, source.folded, ties, known)
        bonds = np.zeros((len(distinct) + 1, len(known) + 1), np.float32)
        associate(facts, ties, source.folded, bonds)
        self._arrays = states, facts, ties, pairs, source.folded, known, bonds
        addresses = [array.ctypes.data for array in self._arrays]
        self.place = (*addresses[:3], len(facts), *addresses[3:6], len(known), len(distinct), addresses[6])

    def guess(self, written: np.ndarray, count: int) -> list[int]:
        """The ids that are likely to come next."""
        trail = np.concatenate([written, np.empty(count, np.int32)])
        foretell(*self._arrays[1:4], trail, len(written))
        return trail[len(written) :].tolist()
