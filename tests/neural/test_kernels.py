import os
import platform
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sobita.neural.kernels import lanes
from sobita.neural.kernels.layers import best_tokens
from sobita.neural.kernels.matmul import INSTRUCTIONS, input_type, multiply, pack


def product(x, weight, dtype=np.int8):
    panels, vectors = pack(weight, np.zeros(len(weight), np.float32), dtype)
    out = np.empty((len(x), len(weight)), np.float32)
    multiply(x, panels, vectors, out, np.empty(x.size, input_type(panels)), False)
    return out


def operands(rows, depth, width, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, depth)) * 10 ** random.uniform(-3, 3, (rows, 1))
    x[:, 5] *= 30  # like the few huge values of a Transformer
    return x.astype(np.float32), random.normal(size=(width, depth)).astype(np.float32)


@given(st.integers(1, 110), st.integers(1, 4), st.integers(1, 3), st.integers(0, 99))
def test_products_are_close_to_numpys_and_the_same_in_any_batch(rows, depth, width, seed):
    x, weight = operands(rows, 64 * depth, 64 * width, seed)
    expected = x @ weight.T
    for dtype, tolerance in ((np.int8, 0.04), (np.float32, 1e-5)):
        found = product(x, weight, dtype)
        assert (np.linalg.norm(found - expected, axis=1) < tolerance * np.linalg.norm(expected, axis=1)).all()
        assert np.array_equal(found[-1], product(x[-1:], weight, dtype)[0])


@pytest.mark.skipif(platform.machine() != "x86_64" or "+avx2" not in lanes.FEATURES, reason="needs AVX2")
@pytest.mark.parametrize(("name", "features"), [("AVX2", "+avx2,+fma,+f16c"), ("portable", "+sse2")])
def test_other_instruction_sets_give_the_same_product(name, features, tmp_path):
    settings = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, __file__, name, tmp_path / "out.npy"], env=os.environ | settings, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), product(*worst_case()), rtol=1e-4, atol=1e-3)


def worst_case():
    """Random rows, and rows equal to a weight row, whose sums are the likeliest to overflow."""
    x, weight = operands(13, 256, 128, 0)
    weight[:2] = np.eye(256, dtype=np.float32)[:2]
    return np.vstack([x / np.abs(x).max(axis=1, keepdims=True), weight[:4], -weight[:4]]), weight


@given(st.integers(0, 99), st.integers(1, 16))
def test_best_tokens_are_those_of_a_sort(seed, count):
    logits = np.random.default_rng(seed).normal(0, 4, (3, 640)).astype(np.float32)
    tokens, scores, totals = np.empty((3, count), np.int64), np.empty((3, count), np.float32), np.empty(3, np.float32)
    best_tokens(logits, tokens, scores, totals)
    assert np.array_equal(tokens, np.argsort(-logits, axis=1)[:, :count])
    np.testing.assert_allclose(totals, np.logaddexp.reduce(logits, axis=1), atol=1e-3)


if __name__ == "__main__":
    assert INSTRUCTIONS.name == sys.argv[1]
    np.save(sys.argv[2], product(*worst_case()))
