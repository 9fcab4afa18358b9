"""A separable Gaussian blur for the pyramid's short kernels, on which it is faster than OpenCV's."""

import math
from functools import cache

import numpy as np
from numba import njit

from resight.vision.arrays import Floats
from resight.vision.simd import LANES, aligned, load, padded, store

REACH = 4  # in standard deviations: less is faster, but the cut-off tail makes false extrema
RUN = 64  # pixels of a row that are summed at once


def row_length(columns: int) -> int:
    """Room for whole runs. The further cache line keeps a column's pixels from competing in the cache."""
    return -(-columns // RUN) * RUN + LANES


def blur(level: Floats, columns: int, present: float, wanted: float, out: Floats) -> None:
    """Takes the first `columns` of a level from a blur of `present` pixels to one of `wanted`.

    Both arrays have rows of at least `row_length`. Edges are reflected.
    """
    kernel = _half_kernel(math.sqrt(wanted**2 - present**2))
    if min(len(level), columns) < len(kernel) - 1:
        raise ValueError("The kernel reaches beyond the picture's reflection.")
    _blur(level, columns, kernel, out)


@cache
def _half_kernel(sigma: float) -> Floats:
    """The centre tap, then those to one side of it."""
    taps = np.exp(-0.5 * (np.arange(round(REACH * sigma) + 1) / sigma) ** 2)
    return np.asarray(taps / (2 * taps.sum() - taps[0]), np.float32)


@njit(cache=True, nogil=True)
def _blur(level: Floats, columns: int, kernel: Floats, out: Floats) -> None:
    """Down, then across, one row at a time so that it stays in the cache."""
    rows, margin = len(level), padded(len(kernel))
    line = aligned((margin + padded(columns, RUN) + margin,))
    line[:] = 0
    for y in range(rows):
        for x in range(0, columns, RUN):
            total = kernel[0] * load(level, (y, x), RUN)
            for tap in range(1, len(kernel)):
                above, below = max(y - tap, tap - 1 - y), min(y + tap, 2 * rows - 1 - y - tap)
                total += kernel[tap] * (load(level, (above, x), RUN) + load(level, (below, x), RUN))
            store(line, margin + x, total)
        for n in range(len(kernel) - 1):
            line[margin - 1 - n] = line[margin + n]
            line[margin + columns + n] = line[margin + columns - 1 - n]
        for x in range(0, columns, RUN):
            total = kernel[0] * load(line, margin + x, RUN)
            for tap in range(1, len(kernel)):
                total += kernel[tap] * (load(line, margin + x - tap, RUN) + load(line, margin + x + tap, RUN))
            store(out, (y, x), total)
