"""Reducing 8-bit pictures by any factor, in a fifth of the time of OpenCV's and Pillow's filters."""

import math
from functools import lru_cache

import numpy as np

from resight.vision.arrays import Bytes, Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.simd import aligned, astype, full, load, padded, store

Window = tuple[float, float, float, float]  # left, top, right and bottom, which may lie between pixels

RUN = 64  # values of a row that are summed at once
CHANNELS = 4  # at most


def resampled(
    pixels: Bytes, size: tuple[int, int], window: Window | None = None, *, sharp: bool = False
) -> Bytes:
    """A `window` of the picture, by default all of it, at that width and height.

    A pixel is the mean of the area that it covers. If `sharp`, it is weighted by Hamming's windowed sinc.
    """
    rows, columns = pixels.shape[:2]
    left, top, right, bottom = map(float, window or (0, 0, columns, rows))
    if size == (columns, rows) == (right - left, bottom - top):
        return pixels
    values = np.ascontiguousarray(pixels).reshape(rows, -1).view()
    values.flags.writeable = False  # Or numba would compile the kernel for each kind.
    down, across = _taps(top, bottom, rows, size[1], sharp), _taps(left, right, columns, size[0], sharp)
    return _resample(values, values.shape[1] // columns, *down, *across).reshape(
        *size[::-1], *pixels.shape[2:]
    )


@lru_cache(maxsize=64)
@kernel
def _taps(start: float, end: float, length: int, count: int, sharp: bool) -> tuple[Ints, Floats]:
    """For each of `count` pixels, the first that it takes from and the weights from there on."""
    step = (end - start) / count
    width = 2 * max(step, 1) if sharp else step
    taps = min(math.ceil(width) + (not sharp), length)
    firsts, weights = np.empty(count, np.uint32), np.empty((count, taps), np.float32)
    for n in range(count):
        low = start + (n + 0.5) * step - width / 2
        first = max(0, min(math.floor(low + sharp / 2), length - taps))
        total = weight = 0.0
        for tap in range(taps):
            if sharp:
                x = 2 * (first + tap + 0.5 - low) / width - 1
                weight = np.sinc(x) * (0.54 + 0.46 * math.cos(math.pi * x)) if abs(x) < 1 else 0
            else:
                weight = max(0, min(first + tap + 1, low + width) - max(first + tap, low))
            weights[n, tap] = weight
            total += weight
        firsts[n] = first
        for tap in range(taps):
            weights[n, tap] /= total
    return firsts, weights


@kernel
def _resample(values: Bytes, channels: int, tops: Ints, down: Floats, lefts: Ints, across: Floats) -> Bytes:
    """Down, then across, four rows at a time: they stay in the cache, and share the loads of weights."""
    start, end = np.int64(lefts[0]) * channels, (np.int64(lefts[-1]) + across.shape[1]) * channels
    out = np.empty((len(tops), len(lefts) * channels), np.uint8)
    lines, narrowed = aligned((4, padded(end + CHANNELS))), aligned((4, padded(out.shape[1] + CHANNELS)))
    lines[:] = 0
    for first in range(0, len(out), 4):
        band = out[first : first + 4]
        for n in range(len(band)):
            _sum_rows(values, tops[first + n], down[first + n], start, end, lines[n])
        for x in range(len(lefts)):
            a = b = c = d = full(CHANNELS, np.float32(0.5))
            for tap in range(across.shape[1]):
                weight, at = across[x, tap], (lefts[x] + tap) * channels
                a += weight * load(lines, (0, at), CHANNELS)
                b += weight * load(lines, (1, at), CHANNELS)
                c += weight * load(lines, (2, at), CHANNELS)
                d += weight * load(lines, (3, at), CHANNELS)
            store(narrowed, (0, x * channels), a)  # The next pixel overwrites any spare lanes.
            store(narrowed, (1, x * channels), b)
            store(narrowed, (2, x * channels), c)
            store(narrowed, (3, x * channels), d)
        for n in range(len(band)):
            for x in range(band.shape[1]):
                band[n, x] = np.int32(narrowed[n, x])
    return out


@kernel
def _sum_rows(values: Bytes, top: int, weights: Floats, start: np.int64, end: int, line: Floats) -> None:
    """Of the columns from `start` up to `end`. The last two runs may overlap."""
    if end < RUN:
        for x in range(start, end):
            line[x] = 0
            for tap in range(len(weights)):
                line[x] += weights[tap] * values[top + tap, x]
        return
    for run in range(start, end, RUN):
        x, total = min(run, end - RUN), full(RUN, np.float32(0))
        for tap in range(len(weights)):
            total += weights[tap] * astype(load(values, (top + tap, x), RUN), np.float32)
        store(line, x, total)
