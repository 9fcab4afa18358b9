"""Orientations and descriptors: histograms of the gradients round a keypoint.

Both sample a fixed grid that is scaled and turned with the keypoint. So a large keypoint costs no more
than a small one, every weight is a constant, and most loops compile to vector instructions.
"""

import math
from functools import cache

import numpy as np
from numba import njit

from resight.vision.arrays import Bytes, Floats, Ints

# Lengths are in units of the keypoint's scale (sigma). Closer samples are slower, and hardly better.
ORIENTATION_SAMPLES = 13
ORIENTATION_SPACING = 0.65
ORIENTATION_WINDOW = 1.5
ORIENTATION_BINS = 36
RIVAL_PEAK = 0.8  # a direction this nearly as strong as the best gives a second feature

CELLS = 4
BINS = 8
CELL_WIDTH = 3.0
SAMPLES = 18
SPACING = 0.75
LARGEST_SHARE = 0.2  # of a descriptor's length in one bin, so that one glaring edge cannot rule it
LENGTH = 512

f32 = np.float32


def orientations(levels: Floats, points: Floats) -> tuple[Ints, Floats]:
    """The dominant directions of (n, 4) x, y, level, sigma: for each, its point's row and its angle."""
    histograms = _direction_histograms(levels, points, _orientation_weights())
    histograms = histograms @ _smoothing()
    before, after = np.roll(histograms, 1, axis=1), np.roll(histograms, -1, axis=1)
    is_strong = histograms >= RIVAL_PEAK * histograms.max(axis=1, keepdims=True)
    peaks = rows, bins = np.nonzero(is_strong & (histograms > before) & (histograms >= after))
    shift = (before[peaks] - after[peaks]) / (before[peaks] + after[peaks] - 2 * histograms[peaks]) / 2
    return rows, ((bins + shift) % ORIENTATION_BINS * (math.tau / ORIENTATION_BINS)).astype(f32)


def describe(levels: Floats, points: Floats, angles: Floats) -> Bytes:
    """(n, 128) descriptors of (n, 4) x, y, level, sigma at (n,) angles."""
    return _descriptors(levels, points, angles, _cell_weights())


def _grid(samples: int, spacing: float) -> Floats:
    return ((np.arange(samples) - (samples - 1) / 2) * spacing).astype(f32)


def _flattened(weights: Floats) -> Floats:
    """(samples, samples, ...) weights in the order of `_gradients`, whose rows end in two unused places."""
    padding = [(0, 0), (0, 2)] + [(0, 0)] * (weights.ndim - 2)
    return np.pad(weights, padding).reshape(-1, *weights.shape[2:]).astype(f32)


@cache
def _smoothing() -> Floats:
    identity = np.eye(ORIENTATION_BINS, dtype=f32)
    return sum(np.roll(identity, n - 2, axis=1) * w for n, w in enumerate((1, 4, 6, 4, 1)))


@cache
def _orientation_weights() -> Floats:
    bell = np.exp(-0.5 * (_grid(ORIENTATION_SAMPLES, ORIENTATION_SPACING) / ORIENTATION_WINDOW) ** 2)
    return _flattened(np.outer(bell, bell))


@cache
def _cell_weights() -> Floats:
    """(samples, 16) what each sample gives to each cell: bilinear shares under a Gaussian window."""
    places = _grid(SAMPLES, SPACING / CELL_WIDTH)[:, None]
    shares = np.maximum(0, 1 - np.abs(places - _grid(CELLS, 1))) * np.exp(-0.5 * (places / (CELLS / 2)) ** 2)
    return _flattened(np.einsum("yr,xc->yxrc", shares, shares).reshape(SAMPLES, SAMPLES, -1))


@njit(cache=True, fastmath=True, error_model="numpy")
def _direction_histograms(levels: Floats, points: Floats, weights: Floats) -> Floats:
    histograms = np.zeros((len(points), ORIENTATION_BINS), f32)
    side = ORIENTATION_SAMPLES + 2
    work = np.zeros((8, side * side + 2), f32)
    for n in range(len(points)):
        _sample(levels, points[n], f32(0), ORIENTATION_SPACING, side, work)
        bins, lower, upper = _gradients(work, side, ORIENTATION_BINS)
        for sample in range(len(weights)):
            first = np.uint32(bins[sample])
            histograms[n, first % np.uint32(ORIENTATION_BINS)] += lower[sample] * weights[sample]
            histograms[n, (first + np.uint32(1)) % np.uint32(ORIENTATION_BINS)] += (
                upper[sample] * weights[sample]
            )
    return histograms


@njit(cache=True, fastmath=True, error_model="numpy")
def _descriptors(levels: Floats, points: Floats, angles: Floats, weights: Floats) -> Bytes:
    descriptors = np.empty((len(points), CELLS * CELLS * BINS), np.uint8)
    side = SAMPLES + 2
    work = np.zeros((8, side * side + 2), f32)
    planes = np.zeros((BINS, len(weights)), f32)
    weights = np.ascontiguousarray(weights.T)
    histogram = np.empty(CELLS * CELLS * BINS, f32)
    for n in range(len(points)):
        _sample(levels, points[n], angles[n], SPACING, side, work)
        bins, lower, upper = _gradients(work, side, BINS)
        for direction in range(BINS):
            plane = planes[direction]
            for sample in range(len(plane)):
                first = np.int32(bins[sample])
                plane[sample] = lower[sample] * f32(first & 7 == direction) + upper[sample] * f32(
                    (first + 1) & 7 == direction
                )
        for cell in range(CELLS * CELLS):
            start = max(0, (cell // CELLS) * 4 - 1) * side
            stop = min(SAMPLES, (cell // CELLS) * 4 + 7) * side
            for direction in range(BINS):
                total = f32(0)
                for sample in range(np.uint64(start), np.uint64(stop)):
                    total += weights[cell, sample] * planes[direction, sample]
                histogram[cell * BINS + (-direction & 7)] = total
        _quantise(histogram, descriptors[n])
    return descriptors


@njit(cache=True, fastmath=True, error_model="numpy")
def _quantise(histogram: Floats, descriptor: Bytes) -> None:
    ceiling = f32(LARGEST_SHARE) * _length(histogram)
    for n in range(len(histogram)):
        histogram[n] = min(histogram[n], ceiling)
    gain = f32(LENGTH) / _length(histogram)
    for n in range(len(histogram)):
        descriptor[n] = np.int32(min(histogram[n] * gain + f32(0.5), f32(255)))


@njit(cache=True, fastmath=True)
def _length(vector: Floats) -> np.float32:
    total = f32(1e-12)
    for n in range(len(vector)):
        total += vector[n] * vector[n]
    return f32(np.sqrt(total))


@njit(cache=True, fastmath=True, error_model="numpy")
def _sample(levels, point, angle, spacing, side, work) -> None:
    _, rows, columns = levels.shape
    pixels = levels[int(point[2] + 0.5)].reshape(-1)
    step = f32(spacing) * point[3]
    cos, sin = step * np.cos(angle), step * np.sin(angle)
    patch, inside = work[0], work[1]
    middle = f32((side - 1) / 2)
    right, bottom = f32(columns - 1.001), f32(rows - 1.001)
    one, stride = np.uint64(1), np.uint64(columns)
    for row in range(side):
        v = f32(row) - middle
        for column in range(side):
            u = f32(column) - middle
            x, y = point[0] + u * cos - v * sin, point[1] + u * sin + v * cos
            cx, cy = min(max(x, f32(0)), right), min(max(y, f32(0)), bottom)
            left, top = np.int32(cx), np.int32(cy)
            fx, fy = cx - f32(left), cy - f32(top)
            at = np.uint64(top * columns + left)
            upper = pixels[at] + fx * (pixels[at + one] - pixels[at])
            lower = pixels[at + stride] + fx * (pixels[at + stride + one] - pixels[at + stride])
            patch[np.uint64(row * side + column)] = upper + fy * (lower - upper)
            inside[np.uint64(row * side + column)] = (cx == x) & (cy == y)


@njit(cache=True, fastmath=True, error_model="numpy")
def _gradients(work, side, count):
    patch = work[0]
    above, left, right, below, inside = (
        patch[1:],
        patch[side:],
        patch[side + 2 :],
        patch[2 * side + 1 :],
        work[1, side + 1 :],
    )
    bins, lower, upper = work[2], work[3], work[4]
    for n in range(side * (side - 2)):
        dx, dy = right[n] - left[n], below[n] - above[n]
        magnitude = np.sqrt(dx * dx + dy * dy) * inside[n]
        place = _turns(dx, dy) * f32(count)
        bins[n] = np.floor(place)
        upper[n] = magnitude * (place - bins[n])
        lower[n] = magnitude - upper[n]
    return bins, lower, upper


@njit(cache=True, fastmath=True, error_model="numpy")
def _turns(dx: np.float32, dy: np.float32) -> np.float32:
    """The angle of a vector from 0 to 1, within a quarter of a degree, several times faster than atan2."""
    ratio = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + f32(1e-12))
    turns = ratio * (f32(1 / 8) + f32(0.273 / math.tau) * (f32(1) - ratio))
    turns = f32(0.25) - turns if abs(dy) > abs(dx) else turns
    turns = f32(0.5) - turns if dx < 0 else turns
    return f32(1) - turns if dy < 0 else turns
