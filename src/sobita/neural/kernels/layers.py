"""One pass through an encoder or decoder stack, over rows that belong to any number of sentences."""

from typing import NamedTuple

import numpy as np
from numba import carray

from sobita.core.compiling import kernel
from sobita.neural.kernels.lanes import (
    IMPOSSIBLE,
    WIDTH,
    at,
    exp,
    largest,
    load,
    maximum,
    multiply_add,
    prefetch,
    spread,
    store,
    total,
)
from sobita.neural.kernels.matmul import multiply

# A layer is a sequence of blocks. Each has a norm, a matrix into it and a matrix out of it.
SELF, CROSS, FEED = range(3)
NORM, INTO, OUT_OF = range(3)
RELU, SWISH, GELU = range(3)
_AHEAD = 4  # positions


class Shape(NamedTuple):
    """What sets one model family's arithmetic apart from another's."""

    size: int  # of the model's states, before padding
    heads: int
    head_size: int  # padded to whole lanes
    hidden: int  # of the feed-forward block, padded
    activation: int
    gated: bool
    norm_first: bool
    centred: bool  # LayerNorm rather than RMSNorm
    epsilon: float


@kernel
def normalise(x: np.ndarray, vectors: np.ndarray, shape: Shape, out: np.ndarray) -> None:
    """`vectors` holds the gains, the biases, and ones where a column is not padding."""
    rows, width = x.shape
    for start in range(0, rows * width, width):
        sums = spread(0)
        if shape.centred:
            for i in range(0, width, WIDTH):
                sums = sums + load(x, start + i)
        mean, squares = spread(total(sums) / shape.size), spread(0)
        for i in range(0, width, WIDTH):
            deviation = (load(x, start + i) - mean) * load(vectors, 2 * width + i)
            squares = multiply_add(deviation, deviation, squares)
        factor = spread(1 / np.sqrt(total(squares) / shape.size + shape.epsilon))
        for i in range(0, width, WIDTH):
            scaled = (load(x, start + i) - mean) * factor
            store(out, start + i, multiply_add(scaled, load(vectors, i), load(vectors, width + i)))


@kernel
def _activate(x: np.ndarray, shape: Shape, out: np.ndarray) -> None:
    for row in range(len(x)):
        for i in range(0, shape.hidden, WIDTH):
            value = load(x, row * x.shape[1] + i)
            if shape.activation == RELU:
                value = maximum(value, spread(0))
            else:
                slope = spread(1)
                if shape.activation == GELU:  # the tanh form, written as a sigmoid
                    slope = multiply_add(value * value, spread(0.0713548163), spread(1.5957691216))
                value = value / (spread(1) + exp(spread(0) - value * slope))
            if shape.gated:
                value = value * load(x, row * x.shape[1] + shape.hidden + i)
            store(out, row * shape.hidden + i, value)


@kernel
def _remember(projected: np.ndarray, spans: np.ndarray, layer: int) -> None:
    """Write each row's key and value, which follow its query in `projected`, into its sentence's cache."""
    inner = projected.shape[1] // 3
    for row in range(len(projected)):
        address = spans[row, 0] + layer * spans[row, 1] + spans[row, 3] * 4 * inner
        cell = carray(at(address), 2 * inner, np.uint16)
        for i in range(0, 2 * inner, WIDTH):
            store(cell, i, load(projected, (3 * row + 1) * inner + i))


@kernel
def _attend(
    queries: np.ndarray,
    spans: np.ndarray,
    layer: int,
    shape: Shape,
    biases: np.ndarray,
    channels: np.ndarray,
    watched: np.ndarray,
    out: np.ndarray,
) -> None:
    """Attention of each row over its own span of a cache.

    `biases` [heads, distances] is centred on distance 0, or has no rows. The weights of head h are added to
    `watched[row, channels[h]]`, unless that channel is negative.
    """
    inner, longest = out.shape[1], 0
    for row in range(len(queries)):
        longest = max(longest, spans[row, 2])
    stride = longest + WIDTH
    scores = np.empty((shape.heads, stride), np.float32)
    head_of = np.empty(inner // WIDTH, np.int64)
    for chunk in range(len(head_of)):
        head_of[chunk] = min(chunk * WIDTH // shape.head_size, shape.heads - 1)

    for row in range(len(queries)):
        length, query = spans[row, 2], row * queries.shape[1]
        cache = carray(at(spans[row, 0] + layer * spans[row, 1]), length * 2 * inner, np.uint16)
        after = min(row + 1, len(queries) - 1)
        jump = (spans[after, 0] - spans[row, 0] + layer * (spans[after, 1] - spans[row, 1])) // 2 - len(cache)
        for position in range(length):
            for head in range(shape.heads):
                sums = spread(0)
                for i in range(head * shape.head_size, (head + 1) * shape.head_size, WIDTH):
                    # A batch's caches outgrow the processor's. So a row reads ahead in its own, then in the next row's.
                    ahead = 2 * ((position + _AHEAD) * inner + i)
                    prefetch(cache, ahead if position + _AHEAD < length else ahead + jump)
                    sums = multiply_add(load(queries, query + i), load(cache, position * 2 * inner + i), sums)
                scores[np.uint64(head), np.uint64(position)] = total(sums)

        for head in range(shape.heads):
            start, top, sums = head * stride, spread(IMPOSSIBLE), spread(0)
            store(scores, start + length, top)
            origin = head * biases.shape[1] + biases.shape[1] // 2 - spans[row, 3]
            for i in range(0, length, WIDTH):
                if len(biases):
                    store(scores, start + i, load(scores, start + i) + load(biases, origin + i))
                top = maximum(top, load(scores, start + i))
            top = spread(largest(top))
            for i in range(start, start + length, WIDTH):
                store(scores, i, exp(load(scores, i) - top))
                sums = sums + load(scores, i)
            for i in range(start, start + length, WIDTH):
                store(scores, i, load(scores, i) * spread(1 / total(sums)))
            if channels[head] >= 0:
                for position in range(length):
                    watched[row, channels[head], position] += scores[head, position]

        for chunk in range(0, len(head_of), 4):  # four sums at once hide the latency of each
            a = b = c = d = spread(0)
            ha, hb = np.uint64(head_of[chunk]), np.uint64(head_of[chunk + 1])
            hc, hd = np.uint64(head_of[chunk + 2]), np.uint64(head_of[chunk + 3])
            for position in range(length):
                i, p = (2 * position + 1) * inner + chunk * WIDTH, np.uint64(position)
                a = multiply_add(spread(scores[ha, p]), load(cache, i), a)
                b = multiply_add(spread(scores[hb, p]), load(cache, i + WIDTH), b)
                c = multiply_add(spread(scores[hc, p]), load(cache, i + 2 * WIDTH), c)
                d = multiply_add(spread(scores[hd, p]), load(cache, i + 3 * WIDTH), d)
            i = row * inner + chunk * WIDTH
            store(out, i, a)
            store(out, i + WIDTH, b)
            store(out, i + 2 * WIDTH, c)
            store(out, i + 3 * WIDTH, d)


@kernel
def dot(left: np.ndarray, left_start: int, right: np.ndarray, right_start: int, length: int, later: int) -> float:
    """`later` is the start in `right` of a product that is soon to come."""
    even = odd = spread(0)
    for i in range(0, length, 2 * WIDTH):
        prefetch(right, later + i)
        even = multiply_add(load(left, left_start + i), load(right, right_start + i), even)
        odd = multiply_add(load(left, left_start + i + WIDTH), load(right, right_start + i + WIDTH), odd)
    return total(even + odd)


@kernel
def convert(values: np.ndarray, out: np.ndarray) -> None:
    """Copy between contiguous arrays of different precision."""
    for i in range(0, values.size, WIDTH):
        store(out, i, load(values, i))


@kernel
def run_stack(
    x: np.ndarray,
    matrices: np.ndarray,
    vectors: np.ndarray,
    table: np.ndarray,
    shape: Shape,
    biases: np.ndarray,
    spans: np.ndarray,
    channels: np.ndarray,
    watched: np.ndarray,
    states: np.ndarray,
    scratch: np.ndarray,
    finish: bool,
) -> None:
    """Run `x` [rows, width] through every layer, in place.

    `table[layer, block, part]` gives a part's offsets into `matrices` and `vectors`, and its number of outputs; an
    encoder's cross-attention has none. `spans[block, row]` tells a row's attention where its cache is: the address,
    the bytes between layers, how many positions it sees, and its own position. `states` receives the input of the
    last feed-forward block, which is where the pass stops unless it is to `finish`.
    """
    rows = len(x)
    unwatched = np.empty(shape.heads, np.int64)
    for head in range(shape.heads):
        unwatched[head] = -1
    for layer in range(len(table)):
        for block in range(3):
            norm, into, out_of = table[layer, block, NORM], table[layer, block, INTO], table[layer, block, OUT_OF]
            if into[2] == 0:
                continue
            if shape.norm_first:
                normalise(x, vectors[norm[1] :], shape, states)
            else:
                convert(x, states)
            if block == FEED and layer == len(table) - 1 and not finish:
                return
            projected = np.empty((rows, into[2]), np.float32)
            multiply(states, matrices[into[0] :], vectors[into[1] :], projected, scratch, np.bool_(False))
            if block == FEED:
                result = np.empty((rows, shape.hidden), np.float32)
                _activate(projected, shape, result)
            else:
                result = np.empty((rows, table[0, SELF, INTO, 2] // 3), np.float32)
                if block == SELF:
                    _remember(projected, spans[SELF], layer)
                bias, heads = (biases, unwatched) if block == SELF else (biases[:0], channels[layer])
                _attend(projected, spans[block], layer, shape, bias, heads, watched, result)
            multiply(result, matrices[out_of[0] :], vectors[out_of[1] :], x, scratch, np.bool_(True))
            if not shape.norm_first:
                normalise(x, vectors[norm[1] :], shape, x)


@kernel
def best_tokens(logits: np.ndarray, tokens: np.ndarray, scores: np.ndarray, totals: np.ndarray) -> None:
    """Fill `tokens` and `scores` [rows, k] with each row's best tokens and their log probabilities.

    `totals` receives each row's log-sum-exp.
    """
    (rows, width), k = logits.shape, tokens.shape[1]
    for row in range(rows):
        for place in range(k):
            tokens[row, place], scores[row, place] = 0, IMPOSSIBLE
        start = row * width
        for i in range(start, start + width, 4 * WIDTH):
            low = maximum(load(logits, i), load(logits, i + WIDTH))
            high = maximum(load(logits, i + 2 * WIDTH), load(logits, i + 3 * WIDTH))
            if largest(maximum(low, high)) <= scores[row, k - 1]:
                continue
            for token in range(i - start, i - start + 4 * WIDTH):
                value, place = logits[row, token], k - 1
                if value > scores[row, place]:
                    while place and value > scores[row, place - 1]:
                        tokens[row, place], scores[row, place] = tokens[row, place - 1], scores[row, place - 1]
                        place -= 1
                    tokens[row, place], scores[row, place] = token, value
        top, sums = spread(scores[row, 0]), spread(0)
        for i in range(start, start + width, WIDTH):
            sums = sums + exp(load(logits, i) - top)
        totals[row] = scores[row, 0] + np.log(total(sums))
        for place in range(k):
            scores[row, place] -= totals[row]
