"""Keypoints: the extrema of the difference of Gaussians, in position and scale."""

import numpy as np
from numba import njit

from resight.vision.arrays import Floats

BORDER = 4  # pixels of each octave, where the blur has seen too much of the picture's reflection
MOST_MOVES = 5  # from sample to sample, in search of the top
SETTLED = 0.6  # pixels from its sample: a little over a half, or a top between two would hop for ever
SAMPLE_SHARE = 0.8  # of the least response that a sample must have, as the top beside it is a little higher

# Largest ratio of a keypoint's two curvatures: more admits points that slide along an edge.
EDGE_RATIO = 10.0


@njit(cache=True, nogil=True)
def extrema(levels: Floats, least_response: float) -> Floats:
    """(n, 4) x, y, level and response, all interpolated, in one octave's (levels, rows, columns)."""
    samples = _extreme_samples(levels, np.float32(SAMPLE_SHARE * least_response))
    points = np.empty((len(samples), 4), np.float32)
    taken = np.zeros(levels.shape[1:], np.uint8)  # Two extrema can settle on one point.
    count = 0
    for level, y, x in samples:
        point = _refined(levels, level, y, x)
        row, column, mark = int(point[1] + 0.5), int(point[0] + 0.5), int(point[2] + 1.5)
        if point[3] >= least_response and taken[row, column] != mark:
            taken[row, column] = mark
            points[count, 0], points[count, 1], points[count, 2], points[count, 3] = point
            count += 1
    return points[:count]


@njit(cache=True, fastmath=True)
def _extreme_samples(levels: Floats, least: np.float32) -> list[tuple[int, int, int]]:
    """Level, y and x of each difference that is above, or below, all of its 26 neighbours.

    Only three rows of differences exist at a time, so they stay in the cache. The loops over x have no
    branch, and compile to vector instructions.
    """
    depth, rows, columns = levels.shape
    recent = np.zeros((depth - 1, 3, columns), np.float32)
    highest, lowest = np.zeros((depth - 1, columns), np.float32), np.zeros((depth - 1, columns), np.float32)
    marks = np.zeros(columns + 8 - columns % 8, np.uint8)
    eights = marks.view(np.uint64)
    found = []
    for y in range(BORDER - 2, rows - BORDER):
        for level in range(depth - 1):
            for x in range(columns):
                recent[level, (y + 1) % 3, x] = levels[level + 1, y + 1, x] - levels[level, y + 1, x]
            for x in range(columns):
                a, b, c = recent[level, 0, x], recent[level, 1, x], recent[level, 2, x]
                highest[level, x], lowest[level, x] = max(a, b, c, least), min(a, b, c, -least)
        for level in range(1, depth - 2 if y >= BORDER else 0):
            for x in range(columns - 2 * BORDER):
                top = bottom = value = recent[level, y % 3, x + BORDER]
                for near in range(3):
                    for shift in range(BORDER - 1, BORDER + 2):
                        top = max(top, highest[level - 1 + near, x + shift])
                        bottom = min(bottom, lowest[level - 1 + near, x + shift])
                marks[x] = (value == top) | (value == bottom)
            for eight in range(len(eights)):
                if eights[eight]:
                    for x in range(8 * eight, 8 * eight + 8):
                        if marks[x]:
                            found.append((level, y, x + BORDER))
    return found


@njit(cache=True, error_model="numpy")
def _refined(levels: Floats, level: int, y: int, x: int) -> tuple[float, float, float, float]:
    """The top of a quadratic fitted round a sample. Its response is 0 if it drifts off or lies on an edge."""
    depth, rows, columns = levels.shape

    def at(dx: int, dy: int, ds: int) -> float:
        return float(levels[level + ds + 1, y + dy, x + dx] - levels[level + ds, y + dy, x + dx])

    for _ in range(MOST_MOVES):
        value = at(0, 0, 0)
        gx, xx = (at(1, 0, 0) - at(-1, 0, 0)) / 2, at(1, 0, 0) + at(-1, 0, 0) - 2 * value
        gy, yy = (at(0, 1, 0) - at(0, -1, 0)) / 2, at(0, 1, 0) + at(0, -1, 0) - 2 * value
        gs, ss = (at(0, 0, 1) - at(0, 0, -1)) / 2, at(0, 0, 1) + at(0, 0, -1) - 2 * value
        xy = (at(1, 1, 0) - at(-1, 1, 0) - at(1, -1, 0) + at(-1, -1, 0)) / 4
        xs = (at(1, 0, 1) - at(-1, 0, 1) - at(1, 0, -1) + at(-1, 0, -1)) / 4
        ys = (at(0, 1, 1) - at(0, -1, 1) - at(0, 1, -1) + at(0, -1, -1)) / 4

        # Newton's step, by the cofactors of the symmetric Hessian.
        cxx, cyy, css = yy * ss - ys * ys, xx * ss - xs * xs, xx * yy - xy * xy
        cxy, cxs, cys = xs * ys - xy * ss, xy * ys - xs * yy, xy * xs - xx * ys
        determinant = xx * cxx + xy * cxy + xs * cxs
        dx = -(cxx * gx + cxy * gy + cxs * gs) / determinant
        dy = -(cxy * gx + cyy * gy + cys * gs) / determinant
        ds = -(cxs * gx + cys * gy + css * gs) / determinant

        if abs(dx) < SETTLED and abs(dy) < SETTLED and abs(ds) < 1:
            if (xx + yy) ** 2 * EDGE_RATIO >= (EDGE_RATIO + 1) ** 2 * css:
                break
            return x + dx, y + dy, level + ds, abs(value + (gx * dx + gy * dy + gs * ds) / 2)
        x += (dx > 0.5) - (dx < -0.5)
        y += (dy > 0.5) - (dy < -0.5)
        level += (ds > 0.5) - (ds < -0.5)
        if not (1 <= level < depth - 2 and BORDER <= y < rows - BORDER and BORDER <= x < columns - BORDER):
            break
    return 0.0, 0.0, 0.0, 0.0
