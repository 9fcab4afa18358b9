"""Flexible SIFT binarization, after Liu et al.

Each ordered pair of dimensions gives two bits: 11 if the first exceeds the second by more than alpha, 00 if
it falls short by more, else 10. That string, ordered by dimension and then by bit plane, is cut into equal
runs, and each run's majority is one bit of the code. Only counts matter, so the string is never built.
"""

import numpy as np
from numba import njit

from resight.vision.arrays import Bytes, Floats


def binarize(vectors: Floats, bits: int, alpha: float) -> Bytes:
    """(n, 128) unit vectors as (n, bits / 8) codes. `bits` is 64, 128 or 256."""
    return np.packbits(_majorities(vectors, bits, np.float32(alpha)), axis=1)


@njit(cache=True)
def _majorities(vectors: Floats, bits: int, alpha: np.float32) -> Bytes:
    count, dimensions = vectors.shape
    planes_a_run = 2 * dimensions // bits
    majorities = np.empty((count, bits), np.uint8)
    ones = np.empty(2 * dimensions, np.int32)
    for n in range(count):
        vector = vectors[n]
        for i in range(dimensions):
            first, second = np.int32(-1), np.int32(0)  # A dimension is not paired with itself.
            for j in range(dimensions):
                difference = vector[i] - vector[j]
                first = np.int32(first + (difference >= -alpha))
                second = np.int32(second + (difference > alpha))
            ones[2 * i], ones[2 * i + 1] = first, second
        for run in range(bits):
            total = 0
            for plane in range(planes_a_run):
                total += ones[run * planes_a_run + plane]
            majorities[n, run] = 2 * total > planes_a_run * (dimensions - 1)
    return majorities
