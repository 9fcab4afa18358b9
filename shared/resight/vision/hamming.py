"""Searches among binary codes, compiled to the processor's bit count."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from resight.vision.arrays import Bytes, Ints


def as_words(codes: Bytes) -> Ints:
    """(n, bytes) codes as (n, bytes / 8) machine words."""
    return np.ascontiguousarray(codes).view(np.uint64)


@njit(cache=True)
def close_pairs(queries: Ints, codes: Ints, spans: Ints, threshold: int, most: int) -> Ints:
    """(m, 3) query, code and distance of the pairs within `threshold` bits.

    Each of the (k, 3) `spans` is a query and the start and end of the codes to compare it with. It yields
    only its first `most` pairs.
    """
    pairs = np.empty((np.minimum(spans[:, 2] - spans[:, 1], most).sum(), 3), np.int32)
    found = 0
    for span in range(len(spans)):
        query, full = spans[span, 0], found + most
        for code in range(spans[span, 1], spans[span, 2]):
            distance = 0
            for word in range(codes.shape[1]):
                distance += _ones(queries[query, word] ^ codes[code, word])  # type: ignore[call-arg]
            if distance <= threshold and found < full:
                pairs[found, 0], pairs[found, 1], pairs[found, 2] = query, code, distance
                found += 1
    return pairs[:found]


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, values: builder.ctpop(values[0])
