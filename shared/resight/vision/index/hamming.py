"""Searches among 128-bit codes."""

import numpy as np

from resight.vision.arrays import Bytes, Ints
from resight.vision.compiled import kernel
from resight.vision.simd import aligned, bit_count, bitmask, full, load, lowest_bit, store

NIBBLES = 32  # of a code
LANES = 64  # codes that are compared at once: their table just fits the first cache


def as_words(codes: Bytes) -> Ints:
    """(n, 16) codes as (n, 2) machine words."""
    return np.ascontiguousarray(codes).view(np.uint64)


@kernel
def close_pairs(queries: Ints, codes: Ints, threshold: int, most: int) -> Ints:
    """(m, 2) each query with its first `most` codes within `threshold` bits."""
    close = _close(queries, codes, threshold)
    pairs, found = np.empty((len(queries) * min(most, len(codes)), 2), np.int32), 0
    for query in range(len(queries)):
        limit = found + most
        for tile in range(close.shape[1]):
            lanes = close[query, tile]
            while lanes and found < limit:
                pairs[found, 0], pairs[found, 1] = query, tile * LANES + lowest_bit(lanes)
                found += 1
                lanes &= lanes - 1
    return pairs[:found]


@kernel
def _close(queries: Ints, codes: Ints, threshold: int) -> Ints:
    """(queries, tiles of codes) a bit for each pair within the threshold.

    A table holds each code's distance, at each nibble, from all 16 values that a query can have there. So a
    query only adds up 32 rows, which is twice as fast as counting bits.
    """
    rows = np.empty((len(queries), NIBBLES), np.uint16)  # where each starts in the table
    for query in range(len(queries)):
        for place in range(NIBBLES):
            rows[query, place] = (16 * place + _nibble(queries, query, place)) * LANES
    table, nibbles = (
        aligned((NIBBLES * 16 * LANES // 4,)).view(np.uint8),
        np.zeros((NIBBLES, LANES), np.uint8),
    )
    close = np.empty((len(queries), -(-len(codes) // LANES)), np.int64)
    for tile in range(close.shape[1]):
        size = min(LANES, len(codes) - tile * LANES)
        for lane in range(size):
            for place in range(NIBBLES):
                nibbles[place, lane] = _nibble(codes, tile * LANES + lane, place)
        for place in range(NIBBLES):
            for value in range(16):
                store(
                    table, (16 * place + value) * LANES, bit_count(load(nibbles, (place, 0), LANES) ^ value)
                )
        present = -1 if size == LANES else (1 << size) - 1
        for query in range(len(queries)):
            distances = full(LANES, np.uint8(0))
            for place in range(NIBBLES):
                distances += load(table, rows[query, place], LANES)
            close[query, tile] = bitmask(distances <= threshold) & present
    return close


@kernel
def _nibble(codes: Ints, code: int, place: int) -> np.int64:
    return np.int64(codes[np.uint64(code), place >> 4]) >> 4 * (place & 15) & 15
