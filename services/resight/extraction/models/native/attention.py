"""Attention in bytes. A head's keys, and then its values, are the weights of a linear layer."""

import numpy as np

from resight.extraction.models.graph import HEAD_WIDTH
from resight.extraction.models.native.functions import exponentiate
from resight.extraction.models.native.linear import (
    BIASES,
    HEADER,
    ROWS,
    STEPS,
    SUMS,
    empty_quantized,
    linear,
    quantize,
)
from resight.vision.arrays import Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.products import TILE
from resight.vision.simd import (
    aligned,
    astype,
    full,
    greatest,
    load,
    maximum,
    padded,
    rint,
    store,
    sum_of,
    view,
)


@kernel
def attend(projected: Floats, count: int, width: int, needed: int, out: Floats) -> None:
    """For the first `needed` of `count` tokens. Each row of `projected` is a query, a key and a value."""
    rows, columns = padded(needed, ROWS), padded(count, TILE)
    queries, shares = empty_quantized(needed, HEAD_WIDTH), empty_quantized(needed, columns)
    keys = aligned((columns // TILE, HEADER + HEAD_WIDTH // 4, TILE)).view(np.int32)
    values = aligned((1, HEADER + padded(count, 4) // 4, HEAD_WIDTH)).view(np.int32)
    scores, mixed = aligned((rows, columns)), aligned((rows, HEAD_WIDTH))
    keys[:], values[:] = 0, 0
    keys.view(np.float32)[-1, BIASES, count - columns + TILE :] = -np.inf
    for head in range(0, width, HEAD_WIDTH):
        _pack_keys(projected, count, width + head, keys)
        _pack_values(projected, count, 2 * width + head, values)
        for token in range(needed):
            quantize(projected, head, head + HEAD_WIDTH, token, queries)
        linear(queries, needed, keys, scores, False)
        for token in range(needed):
            exponentiate(scores, token, shares)
        linear(shares, needed, values, mixed, False)
        for token in range(needed):
            store(out, (token, head), load(mixed, (token, 0), HEAD_WIDTH))


@kernel
def _pack_keys(projected: Floats, count: int, start: int, keys: Ints) -> None:
    headers, packed = keys.view(np.float32), np.empty(HEAD_WIDTH // 4, np.int32)
    for token in range(count):
        key, (panel, column) = (
            load(projected, (token, start), HEAD_WIDTH),
            divmod(np.uint64(token), np.uint64(TILE)),
        )
        step = max(greatest(abs(key)), np.float32(1e-12)) / np.float32(127)
        levels = rint(key * (np.float32(1) / step))
        headers[panel, STEPS, column], headers[panel, SUMS, column] = step, sum_of(levels)
        store(packed, 0, view(astype(astype(levels, np.int32), np.int8), np.int32))
        for n in range(HEAD_WIDTH // 4):
            keys[panel, HEADER + n, column] = packed[n]


@kernel
def _pack_values(projected: Floats, count: int, start: int, values: Ints) -> None:
    """Their sums are not needed, as shares have a zero of 0."""
    largest = full(HEAD_WIDTH, np.float32(1e-12))
    for token in range(count):
        largest = maximum(largest, abs(load(projected, (token, start), HEAD_WIDTH)))
    store(values, (0, STEPS, 0), view(largest / 127, np.int32))
    scale = 127 / largest
    for first in range(0, count, 4):
        packed = full(HEAD_WIDTH, np.int32(0))
        for n in range(4):
            levels = astype(
                rint(load(projected, (min(first + n, count - 1), start), HEAD_WIDTH) * scale), np.int32
            )
            packed |= (levels & 255) * 256**n
        store(values, (0, HEADER + first // 4, 0), packed)
