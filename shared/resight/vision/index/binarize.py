"""Flexible SIFT binarization, after Liu et al.

Each ordered pair of dimensions gives two bits: 11 if the first exceeds the second by more than alpha, 00 if
it falls short by more, else 10. That string, ordered by dimension and then by bit plane, is cut into equal
runs, and each run's majority is one bit of the code. Only counts matter, so the string is never built.
"""

import numpy as np

from resight.vision.arrays import Bytes, Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.simd import Vector, bit_count, bitmask, load, lowest_bit

SIZE = 128
HALF = SIZE // 2  # as many lanes as a bit mask has


def binarize(vectors: Floats, bits: int, alpha: float) -> Bytes:
    """(n, 128) unit vectors as (n, bits / 8) codes. `bits` is 64, 128 or 256."""
    vectors = np.ascontiguousarray(vectors)
    # A plane has a 1 wherever the difference reaches the plane's margin.
    margins = -np.float32(alpha), max(np.nextafter(np.float32(alpha), np.inf), np.finfo(np.float32).tiny)
    if bits == SIZE // 2:
        ones = _all_ones(vectors, margins)
        majorities = ones[:, ::2] + ones[:, 1::2] > 2 * (SIZE - 1)
    elif bits == SIZE:
        majorities = vectors >= _cutoffs(vectors, margins)
    else:
        planes = [vectors >= _cutoffs(vectors, (margin, margin)) for margin in margins]
        majorities = np.stack(planes, axis=2).reshape(-1, bits)
    return np.packbits(majorities, axis=1)


@kernel
def _ones(value: np.float32, front: Vector, back: Vector, margins: tuple[np.float32, np.float32]) -> int:
    """In two planes of the dimension with this value. It is not paired with itself."""
    ones = 0
    for margin in margins:
        ones += bit_count(bitmask(value - front >= margin)) + bit_count(bitmask(value - back >= margin))
        ones -= bool(margin <= 0)
    return ones


@kernel
def _all_ones(vectors: Floats, margins: tuple[np.float32, np.float32]) -> Ints:
    ones = np.empty(vectors.shape, np.int16)
    for n in range(len(vectors)):
        front, back = load(vectors, (n, 0), HALF), load(vectors, (n, HALF), HALF)
        for i in range(SIZE):
            ones[n, i] = _ones(vectors[n, i], front, back, margins)
    return ones


@kernel
def _cutoffs(vectors: Floats, margins: tuple[np.float32, np.float32]) -> Floats:
    """(n, 1) each vector's least value whose two planes have a majority of ones.

    A greater value has no fewer ones, so each trial settles every dimension on one side, as in quickselect.
    """
    cutoffs = np.empty((len(vectors), 1), np.float32)
    for n in range(len(vectors)):
        front, back = load(vectors, (n, 0), HALF), load(vectors, (n, HALF), HALF)
        below, cutoff = np.float32(-np.inf), np.float32(np.inf)
        while True:
            open_front = bitmask((front > below) & (front < cutoff))
            open_back = bitmask((back > below) & (back < cutoff))
            if not open_front | open_back:
                break
            value = vectors[n, lowest_bit(open_front) if open_front else HALF + lowest_bit(open_back)]
            has_majority = _ones(value, front, back, margins) > SIZE - 1
            below, cutoff = (below, value) if has_majority else (value, cutoff)
        cutoffs[n, 0] = cutoff
    return cutoffs
