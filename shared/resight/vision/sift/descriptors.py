"""The descriptor: histograms of gradient directions in 4 x 4 cells round a keypoint."""

from functools import cache

import numpy as np
from numpy import float32

from resight.vision.arrays import Bytes, Floats, Shorts
from resight.vision.compiled import kernel
from resight.vision.products import multiply
from resight.vision.sift.gradients import empty_patches, grid, sample, vote
from resight.vision.simd import LANES, Vector, aligned, full, load, minimum, rint, sqrt, store, where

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


def describe(atlas: Shorts, sites: Floats, angles: Floats) -> Bytes:
    """(n, 128) descriptors of (n, 6) sites at (n,) angles."""
    return _describe(atlas, sites, angles, grid(SAMPLES + 2, SPACING), _cell_shares())


@kernel
def permuted(descriptors: Bytes, order: Bytes) -> Bytes:
    """`descriptors[:, order]`, several times as fast."""
    result = np.empty(descriptors.shape, np.uint8)
    for n in range(len(descriptors)):
        for i in range(SIZE):
            result[n, i] = descriptors[n, order[i]]
    return result


@cache
def _cell_shares() -> Floats:
    """(CELLS, SAMPLES) what each row of cells takes from a row of samples, under a Gaussian window."""
    places = grid(SAMPLES, SPACING / CELL_WIDTH)[:, None]
    shares = np.maximum(0, 1 - np.abs(places - grid(CELLS, 1))) * np.exp(-0.5 * (places / (CELLS / 2)) ** 2)
    return np.ascontiguousarray(shares.T, float32)


@kernel
def _describe(atlas: Shorts, sites: Floats, angles: Floats, places: Floats, shares: Floats) -> Bytes:
    """Each lane is one keypoint. Pooling across, then down, takes a fraction of the work of both at once."""
    descriptors, levels = np.empty((len(sites), SIZE), np.uint8), np.empty((SIZE, LANES), np.uint8)
    patches, inside = empty_patches(len(places))
    votes, strips = aligned((SAMPLES, BINS * LANES)), aligned((SAMPLES, CELLS, BINS * LANES))
    cells = aligned((CELLS, CELLS * BINS * LANES))
    for start in range(0, len(sites), LANES):
        sample(atlas, sites[start:], angles[start:], places, patches, inside)
        for y in range(SAMPLES):
            for x in range(SAMPLES):
                first, lower, upper = vote(patches, inside, y + 1, x + 1, BINS)
                first &= BINS - 1
                for n in range(BINS):  # OpenCV's bins run against its angles.
                    spilled = where(first == (-n - 1) % BINS, upper, 0)
                    store(votes, (x, n * LANES), where(first == -n % BINS, lower, spilled))
            multiply(shares, votes, strips[y])
        multiply(shares, strips.reshape(SAMPLES, -1), cells)
        _quantise(cells.reshape(SIZE, LANES), levels)
        for lane in range(min(LANES, len(sites) - start)):
            for n in range(SIZE):
                descriptors[start + lane, n] = levels[n, lane]
    return descriptors


@kernel
def _quantise(histograms: Floats, levels: Bytes) -> None:
    largest = LARGEST_SHARE * _lengths(histograms)
    for n in range(SIZE):
        store(histograms, (n, 0), minimum(load(histograms, (n, 0), LANES), largest))
    scale = LENGTH / _lengths(histograms)
    for n in range(SIZE):
        store(levels, (n, 0), minimum(rint(scale * load(histograms, (n, 0), LANES)), 255))


@kernel
def _lengths(histograms: Floats) -> Vector:
    squares = full(LANES, float32(1e-12))
    for n in range(SIZE):
        squares += load(histograms, (n, 0), LANES) * load(histograms, (n, 0), LANES)
    return sqrt(squares)
