"""Separable filters with short, symmetric kernels, on which they are about twice as fast as OpenCV's.

A kernel is given by its half: the centre tap, then those to one side of it.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from resight.vision.arrays import Bytes, Floats, Ints, Shorts
from resight.vision.compiled import kernel
from resight.vision.simd import LINE_BYTES, Vector, aligned, astype, lanes_of, load, padded, share, store

REACH = 4  # in standard deviations: less is faster, but the cut-off tail makes false extrema
RUN_LINES = 4  # cache lines of a row that are summed at once
RUN = RUN_LINES * LINE_BYTES // 4  # the same in floats


@lru_cache(maxsize=64)
def gaussian(sigma: float) -> Floats:
    taps = np.exp(-0.5 * (np.arange(round(REACH * sigma) + 1) / sigma) ** 2)
    return np.asarray(taps / (2 * taps.sum() - taps[0]), np.float32)


def fixed_point(taps: Floats) -> Ints:
    """The taps in 65,536ths, for planes of 16 bits. They sum to exactly 1."""
    sides = np.rint(taps[1:] * 2**16)
    return np.array([2**16 - 2 * sides.sum(), *sides], np.uint16)


def box(side: int) -> Floats:
    """The mean of an odd number of pixels."""
    return np.full(side // 2 + 1, 1 / side, np.float32)


def chained(first: Floats, second: Floats) -> Floats:
    """The kernel that does the work of both."""
    one, other = (np.concatenate([half[:0:-1], half]) for half in (first, second))
    both = np.convolve(one, other)
    return np.asarray(both[len(both) // 2 :], np.float32)


def filtered(plane: Bytes | Floats, taps: Floats, times: Floats | None = None, step: int = 1) -> Floats:
    """Every `step`-th pixel of a plane, or of its product with `times`, filtered both ways.

    Edges are reflected about their last pixel, as OpenCV's are by default.
    """
    rows, columns = plane.shape
    out = np.empty((-(-rows // step), max(RUN, -(-columns // step))), np.float32)
    filter_into(out, _wide(plane), None if times is None else _wide(times), columns, taps, step, False)
    return np.ascontiguousarray(out[:, : -(-columns // step)])


@kernel
def filter_into(
    out: Floats | Shorts,
    plane: Bytes | Floats | Shorts,
    times: Floats | None,
    columns: int,
    taps: Floats | Ints,
    step: int,
    repeats: bool,
) -> None:
    """The first `columns` of arrays at least a run wide. A reflection `repeats` the last pixel, or not.

    Down, then across, one row at a time so that it stays in the cache. The last two runs may overlap.
    Sums have the type of the taps.
    """
    run = lanes_of(taps, RUN_LINES)
    rows, radius, margin, last = len(plane), len(taps) - 1, padded(len(taps), run), plane.shape[1] - run
    if min(rows, columns) + repeats <= radius:
        raise ValueError("The kernel reaches beyond the picture's reflection.")
    line = aligned((margin + padded(columns, run) + margin,)).view(taps.dtype)
    unsampled = aligned((1, plane.shape[1]))
    line[:] = 0
    lost = len(taps) // 2 if taps.itemsize == 2 else 0  # on average, as fixed point rounds each product down
    for y in range(0, rows, step):
        for start in range(0, columns, run):
            x = min(start, last)
            total = share(taps[0], _run(plane, times, y, x, taps))
            for tap in range(1, radius + 1):
                above, below = max(y - tap, tap - y - repeats), min(y + tap, 2 * rows - 2 + repeats - y - tap)
                both = _run(plane, times, above, x, taps) + _run(plane, times, below, x, taps)
                total += share(taps[tap], both)
            store(line, margin + x, total + lost)
        for n in range(1, radius + 1):
            line[margin - n] = line[margin + n - repeats]
            line[margin + columns - 1 + n] = line[margin + columns - 1 - n + repeats]
        for start in range(0, columns, run):
            x = min(start, last)
            total = share(taps[0], load(line, margin + x, run)) + lost
            for tap in range(1, radius + 1):
                both = load(line, margin + x - tap, run) + load(line, margin + x + tap, run)
                total += share(taps[tap], both)
            if step == 1:
                store(out, (y, x), total)
            else:
                store(unsampled, (0, x), total)
        for x in range(-(-columns // step) if step > 1 else 0):
            out[np.uint64(y // step), x] = unsampled[0, np.uint64(x * step)]


@kernel
def _run(plane: Bytes | Floats | Shorts, times: Floats | None, y: int, x: int, taps: Floats | Ints) -> Vector:
    run = lanes_of(taps, RUN_LINES)
    values = astype(load(plane, (y, x), run), taps.dtype)
    return values if times is None else values * load(times, (y, x), run)


def _wide(plane: NDArray[Any]) -> NDArray[Any]:
    if plane.shape[1] >= RUN:
        return np.ascontiguousarray(plane)
    wide = np.zeros((len(plane), RUN), plane.dtype)
    wide[:, : plane.shape[1]] = plane
    return wide
