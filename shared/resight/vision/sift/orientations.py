"""A keypoint's angle: the peak of the histogram of gradient directions round it."""

import math

import numpy as np
from numpy import float32

from resight.vision.arrays import Floats, Ints, Shorts
from resight.vision.compiled import kernel
from resight.vision.sift.gradients import empty_patches, grid, sample, vote
from resight.vision.simd import LANES, aligned, bitmask, full, load, lowest_bit, maximum, store

BINS = 36
SAMPLES = 13  # a side; more are slower, and hardly better
SPACING = 0.65  # in sigmas, as is the window
WINDOW = 1.5
SMOOTHING = (1.0, 4.0, 6.0, 4.0, 1.0)
RIVAL_PEAK = 0.8  # a direction this nearly as strong as the best gives a second feature


def orientations(atlas: Shorts, sites: Floats, chosen: Ints) -> tuple[Ints, Floats]:
    """The dominant directions of the chosen of (n, 6) sites: for each, its site's row and its angle."""
    places = grid(SAMPLES + 2, SPACING)
    histograms = _histograms(atlas, sites[chosen], places, np.exp(-0.5 * (places / WINDOW) ** 2))
    rows, angles = _peaks(histograms, len(chosen))
    return chosen[rows], angles


@kernel
def _histograms(atlas: Shorts, sites: Floats, places: Floats, window: Floats) -> Floats:
    """(BINS, at least n), smoothed."""
    histograms, upright = aligned((BINS, len(sites) + LANES)), np.zeros(LANES, float32)
    patches, inside = empty_patches(len(places))
    bins, shares = np.empty((SAMPLES, LANES), np.uint32), aligned((2, SAMPLES, LANES))
    votes = aligned((BINS + 2, LANES))  # The last two bins wrap round.
    for start in range(0, len(sites), LANES):
        sample(atlas, sites[start:], upright, places, patches, inside)
        votes[:] = 0
        for y in range(SAMPLES):
            for x in range(SAMPLES):
                first, lower, upper = vote(patches, inside, y + 1, x + 1, BINS)
                weight = window[y + 1] * window[x + 1]
                store(bins, (x, 0), first)
                store(shares, (0, x, 0), lower * weight)
                store(shares, (1, x, 0), upper * weight)
            for x in range(SAMPLES):
                for lane in range(LANES):
                    n = bins[x, lane]
                    votes[n, lane] += shares[0, x, lane]
                    votes[n + np.uint32(1), lane] += shares[1, x, lane]
        for n in range(2):
            store(votes, (n, 0), load(votes, (n, 0), LANES) + load(votes, (BINS + n, 0), LANES))
        for n in range(BINS):
            smooth = full(LANES, float32(0))
            for shift in range(len(SMOOTHING)):
                smooth += SMOOTHING[shift] * load(votes, ((n + shift - 2) % BINS, 0), LANES)
            store(histograms, (n, start), smooth)
    return histograms


@kernel
def _peaks(histograms: Floats, sites: int) -> tuple[Ints, Floats]:
    rows, angles = np.empty(sites * BINS // 2, np.int32), np.empty(sites * BINS // 2, float32)
    count = 0
    for start in range(0, sites, LANES):
        best = full(LANES, float32(0))
        for n in range(BINS):
            best = maximum(best, load(histograms, (n, start), LANES))
        for n in range(BINS):
            before = load(histograms, ((n - 1) % BINS, start), LANES)
            here, after = (
                load(histograms, (n, start), LANES),
                load(histograms, ((n + 1) % BINS, start), LANES),
            )
            peaks = bitmask((here >= RIVAL_PEAK * best) & (before < here) & (here >= after))
            peaks &= (1 << min(LANES, sites - start)) - 1
            while peaks:
                site = start + lowest_bit(peaks)
                peaks &= peaks - 1
                left, top, right = (
                    histograms[n - 1, site],
                    histograms[n, site],
                    histograms[(n + 1) % BINS, site],
                )
                shift = (left - right) / (left + right - 2 * top) / 2
                rows[count], angles[count] = site, (n + shift) % BINS * (math.tau / BINS)
                count += 1
    return rows[:count], angles[:count]
