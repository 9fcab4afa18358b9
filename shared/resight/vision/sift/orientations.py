"""A keypoint's angle: the peak of the histogram of gradient directions round it."""

import math

import numpy as np
from numba import njit
from numpy import float32

from resight.vision.arrays import Floats, Ints
from resight.vision.sift.gradients import gradients, grid

BINS = 36
SAMPLES = 13  # a side; more are slower, and hardly better
SPACING = 0.65  # in sigmas, as is the window
WINDOW = 1.5
RIVAL_PEAK = 0.8  # a direction this nearly as strong as the best gives a second feature


def orientations(levels: Floats, points: Floats) -> tuple[Ints, Floats]:
    """The dominant directions of (n, 4) x, y, level and sigma: for each, its point's row and its angle."""
    places = grid(SAMPLES + 2, SPACING)
    magnitudes, directions = gradients(levels, points, np.zeros(len(points), float32), places)
    return _peaks(_histograms(magnitudes, directions, np.exp(-0.5 * (places / WINDOW) ** 2)))


@njit(cache=True, nogil=True, fastmath=True)
def _histograms(magnitudes: Floats, directions: Floats, window: Floats) -> Floats:
    """(n, BINS), smoothed."""
    histograms = np.empty((len(magnitudes), BINS), float32)
    votes = np.empty(BINS + 2, float32)  # The last two bins wrap round.
    for point in range(len(magnitudes)):
        votes[:] = 0
        for y in range(1, SAMPLES + 1):
            for x in range(1, SAMPLES + 1):
                place = directions[point, y, x] * float32(BINS)
                vote = magnitudes[point, y, x] * window[y] * window[x]
                first = np.uint8(place)
                upper = vote * (place - float32(first))
                votes[first] += vote - upper
                votes[first + np.uint8(1)] += upper
        votes[0] += votes[BINS]
        votes[1] += votes[BINS + 1]
        for n in range(BINS):
            near = votes[(n - 1) % BINS] + votes[(n + 1) % BINS]
            far = votes[(n - 2) % BINS] + votes[(n + 2) % BINS]
            histograms[point, n] = 6 * votes[n] + 4 * near + far
    return histograms


@njit(cache=True, nogil=True, error_model="numpy")
def _peaks(histograms: Floats) -> tuple[Ints, Floats]:
    rows, angles = np.empty(histograms.size // 2, np.int64), np.empty(histograms.size // 2, float32)
    count = 0
    for point in range(len(histograms)):
        best = float32(0)
        for n in range(BINS):
            best = max(best, histograms[point, n])
        for n in range(BINS):
            here = histograms[point, n]
            before, after = histograms[point, n - 1], histograms[point, (n + 1) % BINS]
            if here >= RIVAL_PEAK * best and before < here >= after:
                shift = (before - after) / (before + after - 2 * here) / 2
                rows[count], angles[count] = point, (n + shift) % BINS * (math.tau / BINS)
                count += 1
    return rows[:count], angles[:count]
