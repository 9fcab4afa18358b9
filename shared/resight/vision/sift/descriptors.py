"""The descriptor: histograms of gradient directions in 4 x 4 cells round a keypoint."""

from functools import cache

import numpy as np
from numba import njit
from numpy import float32

from resight.vision.arrays import Bytes, Floats
from resight.vision.sift.gradients import gradients, grid

CELLS = 4
BINS = 8
SIZE = CELLS * CELLS * BINS
SAMPLES = 18  # a side; more are slower, and hardly better
SPACING = 0.75  # in sigmas, as is a cell's width
CELL_WIDTH = 3.0
LARGEST_SHARE = 0.2  # of a descriptor's length in one bin, so that one glaring edge cannot rule it
LENGTH = 512

# Where each value comes from in the descriptor of a keypoint's mirror image, and of its negative.
_PLACES = np.arange(SIZE, dtype=np.uint8).reshape(CELLS, CELLS, BINS)
MIRRORED, INVERTED = _PLACES[::-1, :, -np.arange(BINS)].ravel(), _PLACES[::-1, ::-1].ravel()


def describe(levels: Floats, points: Floats, angles: Floats) -> Bytes:
    """(n, 128) descriptors of (n, 4) x, y, level and sigma at (n,) angles."""
    magnitudes, directions = gradients(levels, points, angles, grid(SAMPLES + 2, SPACING))
    return _quantised(_histograms(magnitudes, directions, _cell_shares()))


@njit(cache=True, nogil=True)
def permuted(descriptors: Bytes, order: Bytes) -> Bytes:
    """`descriptors[:, order]`, several times as fast."""
    result = np.empty(descriptors.shape, np.uint8)
    for n in range(len(descriptors)):
        for i in range(SIZE):
            result[n, i] = descriptors[n, order[i]]
    return result


@cache
def _cell_shares() -> Floats:
    """(SAMPLES, CELLS) what a row of samples gives to each row of cells, under a Gaussian window."""
    places = grid(SAMPLES, SPACING / CELL_WIDTH)[:, None]
    shares = np.maximum(0, 1 - np.abs(places - grid(CELLS, 1))) * np.exp(-0.5 * (places / (CELLS / 2)) ** 2)
    return np.asarray(shares, float32)


@njit(cache=True, nogil=True, fastmath=True)
def _histograms(magnitudes: Floats, directions: Floats, shares: Floats) -> Floats:
    """(n, SIZE). Pooling down, then across, takes a fraction of the work of both at once."""
    histograms = np.empty((len(magnitudes), SIZE), float32)
    votes, bands = np.empty((SAMPLES, SAMPLES * BINS), float32), np.empty((CELLS, SAMPLES * BINS), float32)
    strips, cells = np.empty((SAMPLES, CELLS * BINS), float32), np.empty((CELLS, CELLS * BINS), float32)
    for point in range(len(magnitudes)):
        votes[:] = 0
        for y in range(SAMPLES):
            for x in range(SAMPLES):
                place, vote = directions[point, y + 1, x + 1] * float32(BINS), magnitudes[point, y + 1, x + 1]
                first = np.int32(place)
                upper = vote * (place - float32(first))
                # OpenCV's bins run against its angles.
                votes[y, x * BINS + (-first & (BINS - 1))] = vote - upper
                votes[y, x * BINS + ((-first - 1) & (BINS - 1))] = upper
        _pool(votes, shares, bands)
        _transpose(bands, strips)
        _pool(strips, shares, cells)
        _transpose(cells, histograms[point].reshape(cells.shape))
    return histograms


@njit(cache=True, fastmath=True)
def _pool(rows: Floats, shares: Floats, pooled: Floats) -> None:
    """`shares.T @ rows`, skipping the half of the shares that are 0."""
    pooled[:] = 0
    for row in range(SAMPLES):
        for cell in range(CELLS):
            share = shares[row, cell]
            if share > 0:
                for n in range(rows.shape[1]):
                    pooled[cell, n] += share * rows[row, n]


@njit(cache=True)
def _transpose(table: Floats, transposed: Floats) -> None:
    """Swaps the rows and columns of a table whose entries are whole histograms of BINS values."""
    for row in range(len(table)):
        for column in range(len(transposed)):
            for n in range(BINS):
                transposed[column, row * BINS + n] = table[row, column * BINS + n]


def _quantised(histograms: Floats) -> Bytes:
    clipped = np.minimum(histograms, LARGEST_SHARE * _lengths(histograms), out=histograms)
    clipped *= LENGTH / _lengths(clipped)
    return np.asarray(np.minimum(np.rint(clipped, out=clipped), 255, out=clipped), np.uint8)


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors) + 1e-12)[:, None], float32)
