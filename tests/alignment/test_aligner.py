import random
from itertools import pairwise, product

import numpy as np
import pytest
from click.testing import CliRunner

from sobita.alignment import METHODS, kernels
from sobita.alignment.aligner import MAX_WORDS, align
from sobita.alignment.links import error_rate, grow_diag_final_and, intersection
from sobita.cli import main
from sobita.core.errors import LimitError


def cipher(count):
    """A word-for-word language that swaps the first two words and adds a particle, with its true links."""
    draw = random.Random(1)
    pairs, gold = [], []
    for _ in range(count):
        words = draw.choices(range(150), k=draw.randint(3, 14))
        order = [1, 0, *range(2, len(words))]
        pairs.append(([f"s{word}" for word in words], [f"t{words[i]}" for i in order] + ["ka"]))
        gold.append([(i, j) for j, i in enumerate(order)])
    return pairs, gold


@pytest.mark.parametrize("method", METHODS)
def test_a_cipher_is_solved(method):
    pairs, gold = cipher(600)
    assert error_rate(align(pairs, method), gold) < 7


def test_threads_do_not_change_the_result():
    pairs, _ = cipher(4000)
    assert list(align(pairs, threads=1)) == list(align(pairs, threads=3))


@pytest.mark.parametrize(("steps", "size"), [(1, 1), (3, 4), (4, 2), (3, 12)])
def test_forward_backward_equals_summing_over_every_path(steps, size):
    draw = np.random.default_rng(size)
    reach = kernels.REACH
    emit, empty = draw.random((steps, size)), draw.random(steps)
    jumps = np.append(draw.random(2 * reach + 1) + 0.1, 0.05)

    def weight(distance):
        return jumps[distance + reach] if abs(distance) <= reach else jumps[-1]

    expected, moves, total = np.zeros_like(emit), np.zeros(2 * reach + 1), 0
    for path in product(range(size + 1), repeat=steps):  # 0 is the empty word
        hops = list(pairwise([0, *filter(None, path), size + 1]))
        chance = np.prod([emit[j, i - 1] if i else empty[j] for j, i in enumerate(path)])
        chance *= np.prod([weight(b - a) / sum(weight(k - a) for k in range(1, size + 2)) for a, b in hops])
        total += chance
        for j, i in enumerate(path):
            expected[j, i - 1] += chance if i else 0
        for a, b in hops[:-1]:
            if abs(b - a) <= reach:
                moves[b - a + reach] += chance
    seen = np.zeros_like(moves)
    kernels.hmm(emit, empty, jumps, seen)
    assert emit == pytest.approx(expected / total)
    assert seen == pytest.approx(moves / total)


def test_symmetrisation():
    forward = [(0, 0), (0, 1), (2, 2), (5, 5), (0, 7)]
    backward = [(0, 0), (1, 1), (2, 2), (7, 5)]
    assert intersection(forward, backward) == [(0, 0), (2, 2)]
    # (0, 1) and (1, 1) are neighbours; (5, 5) joins two free words; (0, 7) and (7, 5) then have only one.
    assert grow_diag_final_and(forward, backward) == [(0, 0), (0, 1), (1, 1), (2, 2), (5, 5)]


def test_empty_sides_keep_their_place_and_long_ones_are_refused():
    assert list(align([([], ["a"]), (["a"], ["a"]), ([], [])])) == [[], [(0, 0)], []]
    assert list(align([])) == []
    with pytest.raises(LimitError, match="pair 2"):
        align([(["a"], ["b"]), (["a"] * (MAX_WORDS + 1), ["b"])])


def test_the_command_reads_every_layout_alike(tmp_path):
    rows = [("the house", "das Haus"), ("the book", "das Buch"), ("", ""), ("a book", "ein Buch")]
    files = {
        "tabs": [f"{a}\t{b}\tignored" for a, b in rows],
        "bars": [f"{a} ||| {b}\r" for a, b in rows],
        "en": [a for a, _ in rows],
        "de": [b for _, b in rows],
        "short": ["das Haus"],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")

    def run(*names):
        return CliRunner().invoke(main, ["align", *(n if n == "-o" else str(tmp_path / n) for n in names)])

    assert run("tabs").stdout == run("bars").stdout == run("en", "de").stdout == "0-0 1-1\n0-0 1-1\n\n0-0 1-1\n"
    assert "short has no line 2" in run("en", "short").stderr
    assert "en, line 1: expected source and target" in run("en").stderr
    assert "would replace" in run("tabs", "-o", "tabs").stderr


def test_error_on_annotated_sentences(shared):
    lines = (shared / "data/alignment/en-it.dev.tsv").read_text().splitlines()
    lines += (shared / "data/alignment/en-it.test.tsv").read_text().splitlines()
    rows = [[cell.split() for cell in line.split("\t")] for line in lines]
    gold = [[tuple(map(int, link.split("-"))) for link in row[2]] for row in rows]
    assert error_rate(align((row[0], row[1]) for row in rows), gold) < 35
