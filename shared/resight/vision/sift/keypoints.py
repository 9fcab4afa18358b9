"""Keypoints: the extrema of the difference of Gaussians, in position and scale."""

import numpy as np

from resight.vision.arrays import Floats, Ints, Shorts
from resight.vision.compiled import kernel
from resight.vision.sift.scale_space import LINE
from resight.vision.simd import Vector, bitmask, load, lowest_bit, maximum, minimum, roll

BORDER = 4  # pixels of each octave, where the blur has seen too much of the picture's reflection
MOST_MOVES = 5  # from sample to sample, in search of the top
SETTLED = 0.6  # pixels from its sample: a little over a half, or a top between two would hop for ever
SAMPLE_SHARE = 0.8  # of the least response that a sample must have, as the top beside it is a little higher

# Largest ratio of a keypoint's two curvatures: more admits points that slide along an edge.
EDGE_RATIO = 10.0

INNER_LANES = LINE - 2  # of a vector: those with both their neighbours in it


@kernel
def extrema(levels: Shorts, columns: int, least_response: float) -> Floats:
    """(n, 4) x, y, level and response, all interpolated, in the first `columns` of one octave's levels."""
    depth, rows, _ = levels.shape
    samples = np.empty((depth * columns, 2), np.int32)
    taken = np.zeros((rows, columns), np.uint8)  # Two extrema can settle on one point.
    found, least = [], int(SAMPLE_SHARE * least_response)
    for y in range(BORDER, rows - BORDER):
        for n in range(_extreme_samples(levels, columns, y, least, samples)):
            point = _refined(levels, columns, int(samples[n, 0]), y, int(samples[n, 1]))
            row, column, mark = int(point[1] + 0.5), int(point[0] + 0.5), int(point[2] + 1.5)
            if point[3] >= least_response and taken[row, column] != mark:
                taken[row, column] = mark
                found.append(point)
    points = np.empty((len(found), 4), np.float32)
    for n, point in enumerate(found):
        points[n, 0], points[n, 1], points[n, 2], points[n, 3] = point
    return points


@kernel
def _extreme_samples(levels: Shorts, columns: int, y: int, least: int, samples: Ints) -> int:
    """Lists and counts a row's differences that are above, or below, their 26 neighbours: level and x.

    A vector of columns climbs through the levels, so no difference is ever stored.
    """
    count = 0
    for left in range(BORDER - 1, columns - BORDER - 1, INNER_LANES):
        inner = (2 << min(INNER_LANES, columns - BORDER - 1 - left)) - 2
        _, low_before, high_before = _differences(levels, 0, y, left)
        value, low, high = _differences(levels, 1, y, left)
        for level in range(1, len(levels) - 2):
            value_after, low_after, high_after = _differences(levels, level + 1, y, left)
            top, bottom = (
                maximum(maximum(high_before, high), high_after),
                minimum(minimum(low_before, low), low_after),
            )
            top = maximum(maximum(top, least), maximum(roll(top, 1), roll(top, -1)))
            bottom = minimum(minimum(bottom, -least), minimum(roll(bottom, 1), roll(bottom, -1)))
            extreme = bitmask((value == top) | (value == bottom)) & inner
            while extreme:
                samples[count, 0], samples[count, 1] = level, left + lowest_bit(extreme)
                count += 1
                extreme &= extreme - 1
            low_before, high_before, value, low, high = low, high, value_after, low_after, high_after
    return count


@kernel
def _differences(levels: Shorts, level: int, y: int, x: int) -> tuple[Vector, Vector, Vector]:
    """Those of row y, and the least and the greatest of it and the rows beside it."""
    above = load(levels, (level + 1, y - 1, x), LINE) - load(levels, (level, y - 1, x), LINE)
    here = load(levels, (level + 1, y, x), LINE) - load(levels, (level, y, x), LINE)
    below = load(levels, (level + 1, y + 1, x), LINE) - load(levels, (level, y + 1, x), LINE)
    return here, minimum(minimum(above, here), below), maximum(maximum(above, here), below)


@kernel
def _refined(levels: Shorts, columns: int, level: int, y: int, x: int) -> tuple[float, float, float, float]:
    """The top of a quadratic fitted round a sample. Its response is 0 if it drifts off or lies on an edge."""
    depth, rows, _ = levels.shape

    def at(dx: int, dy: int, ds: int) -> float:
        # Unsigned, to spare numba's care for negative indices.
        finer, coarser = np.uint64(level + ds), np.uint64(level + ds + 1)
        row, column = np.uint64(y + dy), np.uint64(x + dx)
        return float(levels[coarser, row, column] - levels[finer, row, column])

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
