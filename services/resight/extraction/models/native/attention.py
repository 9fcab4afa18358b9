"""Attention, one head at a time so that it stays in the cache."""

import math

import numpy as np

from resight.extraction.models.native.functions import exponentiate
from resight.extraction.models.towers import HEAD_WIDTH
from resight.vision.arrays import Floats
from resight.vision.compiled import kernel
from resight.vision.products import SPAN, multiply
from resight.vision.simd import aligned, load, padded, store

SCALE = np.float32(math.log2(math.e) / math.sqrt(HEAD_WIDTH))  # so that the softmax can use base 2


@kernel
def attention(projected: Floats) -> Floats:
    """Each row of `projected` is a query, a key and a value."""
    count, width, columns = len(projected), projected.shape[1] // 3, padded(len(projected), SPAN)
    queries, values = aligned((count, HEAD_WIDTH)), aligned((count, HEAD_WIDTH))
    keys, scores, totals = aligned((HEAD_WIDTH, columns)), aligned((count, columns)), aligned((count,))
    out = aligned((count, width))
    keys[:] = 0
    for head in range(0, width, HEAD_WIDTH):
        for token in range(count):
            store(queries, (token, 0), load(projected, (token, head), HEAD_WIDTH) * SCALE)
            store(values, (token, 0), load(projected, (token, 2 * width + head), HEAD_WIDTH))
            for n in range(HEAD_WIDTH):
                keys[n, token] = projected[token, np.uint64(width + head + n)]
        multiply(queries, keys, scores)
        exponentiate(scores, count, totals)
        multiply(scores, values, queries)
        for token in range(count):
            store(out, (token, head), load(queries, (token, 0), HEAD_WIDTH) * (1 / totals[token]))
    return out
