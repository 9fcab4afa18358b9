"""Searches among binary codes, compiled to the processor's bit count."""

import numpy as np

from resight.vision.arrays import Bytes, Ints
from resight.vision.compiled import kernel
from resight.vision.simd import LANES, bit_count, bitmask, full, load, lowest_bit, store


def as_words(codes: Bytes) -> Ints:
    """(n, bytes) codes as (n, bytes / 8) machine words."""
    return np.ascontiguousarray(codes).view(np.uint64)


def close_pairs(queries: Ints, codes: Ints, spans: Ints, threshold: int, most: int) -> Ints:
    """(m, 3) query, code and distance of the pairs within `threshold` bits.

    Each of the (k, 3) `spans` is a query and the start and end of the codes to compare it with. It yields
    only its first `most` pairs.
    """
    return _close_pairs(queries, codes, spans, threshold, most, tuple(range(codes.shape[1])))


@kernel
def _close_pairs(
    queries: Ints, codes: Ints, spans: Ints, threshold: int, most: int, words: tuple[int, ...]
) -> Ints:
    """The length of `words` is part of its type, so the loop over a code is unrolled."""
    columns = np.empty((len(words), len(codes) + LANES), np.uint64)  # Each lane of a vector is one code.
    for code in range(len(codes)):
        for word in range(len(words)):
            columns[word, code] = codes[code, word]
    pairs = np.empty((np.minimum(spans[:, 2] - spans[:, 1], most).sum(), 3), np.int32)
    distances, found = np.empty(LANES, np.uint64), 0
    for span in range(len(spans)):
        query, end, limit = spans[span, 0], spans[span, 2], found + most
        for start in range(spans[span, 1], end, LANES):
            distance = full(LANES, np.uint64(0))
            for word in range(len(words)):
                distance += bit_count(load(columns, (word, start), LANES) ^ queries[query, word])
            store(distances, 0, distance)
            close = bitmask(distance <= threshold) & ((1 << min(end - start, LANES)) - 1)
            while close and found < limit:
                lane = lowest_bit(close)
                pairs[found, 0], pairs[found, 1], pairs[found, 2] = query, start + lane, distances[lane]
                found += 1
                close &= close - 1
    return pairs[:found]
