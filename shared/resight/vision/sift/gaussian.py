"""A separable Gaussian blur for the pyramid's short kernels, on which it is faster than OpenCV's."""

import math
from functools import cache

import numpy as np
from numba import njit

from resight.vision.arrays import Floats, Ints

REACH = 3.5  # in standard deviations: less is faster, but the cut-off tail makes false extrema


def blur(level: Floats, present: float, wanted: float, out: Floats) -> None:
    """Takes (rows, columns) from a blur of `present` pixels to one of `wanted`. Edges are reflected."""
    kernel = _half_kernel(math.sqrt(wanted**2 - present**2))
    if min(level.shape) < len(kernel) - 1:
        raise ValueError("The kernel reaches beyond the picture's reflection.")
    _blur(level, kernel, out)


@cache
def _half_kernel(sigma: float) -> Floats:
    """The centre tap, then those to one side of it, in whole groups of four."""
    radius = 4 * math.ceil(round(REACH * sigma) / 4)
    taps = np.exp(-0.5 * (np.arange(radius + 1) / sigma) ** 2)
    return np.asarray(taps / (2 * taps.sum() - taps[0]), np.float32)


@njit(cache=True, nogil=True)
def _blur(level: Floats, kernel: Floats, out: Floats) -> None:
    """Down, then across, one row at a time so that it stays in the cache."""
    rows, columns = level.shape
    radius = len(kernel) - 1
    pixels, blurred = level.reshape(-1), out.reshape(-1)
    line = np.empty(radius + columns + radius, np.float32)
    row_starts, shifts = np.empty(radius + rows + radius, np.uint64), np.empty(2 * radius + 1, np.uint64)
    for y in range(-radius, rows + radius):
        row_starts[radius + y] = min(max(y, -1 - y), 2 * rows - 1 - y) * columns
    for n in range(len(shifts)):
        shifts[n] = n
    for y in range(rows):
        _add_runs(pixels, row_starts, radius + y, kernel, line, radius, columns)
        for n in range(radius):
            line[radius - 1 - n] = line[radius + n]
            line[radius + columns + n] = line[radius + columns - 1 - n]
        _add_runs(line, shifts, radius, kernel, blurred, y * columns, columns)


@njit(cache=True, fastmath=True)
def _add_runs(
    values: Floats, starts: Ints, centre: int, kernel: Floats, out: Floats, out_start: int, length: int
) -> None:
    """The weighted sum of the runs of `values` that begin at `starts[centre]` and at its neighbours.

    Indices are unsigned, as numba's care for negative ones would rule out vector instructions.
    """
    to, middle, middle_weight = np.uint64(out_start), starts[centre], kernel[0]
    for tap in range(1, len(kernel), 4):
        before, after = centre - tap, centre + tap
        a, a0, a1 = kernel[tap], starts[before], starts[after]
        b, b0, b1 = kernel[tap + 1], starts[before - 1], starts[after + 1]
        c, c0, c1 = kernel[tap + 2], starts[before - 2], starts[after + 2]
        d, d0, d1 = kernel[tap + 3], starts[before - 3], starts[after + 3]
        for x in range(np.uint64(length)):
            out[to + x] = (
                (middle_weight * values[middle + x] if tap == 1 else out[to + x])
                + a * (values[a0 + x] + values[a1 + x])
                + b * (values[b0 + x] + values[b1 + x])
                + c * (values[c0 + x] + values[c1 + x])
                + d * (values[d0 + x] + values[d1 + x])
            )
