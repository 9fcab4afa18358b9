"""Keypoints: the extrema of the difference of Gaussians, in position and scale."""

import numpy as np
from numba import njit

from resight.vision.arrays import Bytes, Floats

BORDER = 4  # pixels of each octave, where the blur has seen too much of the picture's reflection
MOST_MOVES = 5

# Largest ratio of a keypoint's two curvatures: more admits points that slide along an edge.
EDGE_RATIO = 10.0


@njit(cache=True, error_model="numpy")
def extrema(levels: Floats, least_response: float) -> Floats:
    """(n, 4) x, y, level and response, all interpolated, in one octave's (levels, rows, columns)."""
    depth, rows, columns = levels.shape
    found = []
    taken = np.zeros((rows, columns), np.uint8)
    recent = np.zeros((3, columns), np.float32)
    marks = np.zeros((columns + 7) // 8 * 8, np.uint8)
    eights = marks.view(np.uint64)
    for level in range(1, depth - 2):
        for y in range(BORDER - 2, rows - BORDER):
            sharp, blurred, below = levels[level, y + 1], levels[level + 1, y + 1], recent[(y + 1) % 3]
            for x in range(columns):
                below[x] = blurred[x] - sharp[x]
            if y < BORDER:
                continue
            _mark_peaks(recent[(y - 1) % 3], recent[y % 3], below, np.float32(0.8 * least_response), marks)
            for eight in range(len(eights)):
                if not eights[eight]:
                    continue
                for x in range(max(8 * eight, BORDER), min(8 * eight + 8, columns - BORDER)):
                    if marks[x] and _beats_other_levels(levels, level, y, x):
                        point = _refined(levels, level, y, x)
                        if point[3] >= least_response:
                            # Two extrema can settle on one point.
                            row, column, mark = int(point[1] + 0.5), int(point[0] + 0.5), int(point[2] + 0.5)
                            if taken[row, column] != mark + 1:
                                taken[row, column] = mark + 1
                                found.append(point)
    points = np.empty((len(found), 4), np.float32)
    for n in range(len(found)):
        points[n, 0], points[n, 1], points[n, 2], points[n, 3] = found[n]
    return points


@njit(cache=True, fastmath=True)
def _mark_peaks(above: Floats, row: Floats, below: Floats, least: np.float32, marks: Bytes) -> None:
    """Marks the peaks and pits of one row. It has no branch, so it compiles to vector instructions."""
    for x in range(len(row) - 2):
        a, b, c, d = above[x], above[x + 1], above[x + 2], row[x]
        e, f, g, h = row[x + 2], below[x], below[x + 1], below[x + 2]
        highest, lowest = max(a, b, c, d, e, f, g, h, least), min(a, b, c, d, e, f, g, h, -least)
        marks[x + 1] = (row[x + 1] >= highest) | (row[x + 1] <= lowest)


@njit(cache=True)
def _difference(levels: Floats, level: int, y: int, x: int) -> float:
    return float(levels[level + 1, y, x] - levels[level, y, x])


@njit(cache=True)
def _beats_other_levels(levels: Floats, level: int, y: int, x: int) -> bool:
    value = _difference(levels, level, y, x)
    for dy in (0, -1, 1):
        for dx in (0, -1, 1):
            finer = _difference(levels, level - 1, y + dy, x + dx)
            coarser = _difference(levels, level + 1, y + dy, x + dx)
            if max(finer * value, coarser * value) > value * value:
                return False
    return True


@njit(cache=True, error_model="numpy")
def _refined(levels: Floats, level: int, y: int, x: int) -> tuple[float, float, float, float]:
    """The top of a quadratic fitted round a sample. Its response is 0 if it drifts off or lies on an edge."""
    depth, rows, columns = levels.shape

    def at(dx: int, dy: int, ds: int) -> float:
        return _difference(levels, level + ds, y + dy, x + dx)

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

        if abs(dx) < 0.6 and abs(dy) < 0.6 and abs(ds) < 1:
            if (xx + yy) ** 2 * EDGE_RATIO >= (EDGE_RATIO + 1) ** 2 * css:
                break
            return x + dx, y + dy, level + ds, abs(value + (gx * dx + gy * dy + gs * ds) / 2)
        x += (dx > 0.5) - (dx < -0.5)
        y += (dy > 0.5) - (dy < -0.5)
        level += (ds > 0.5) - (ds < -0.5)
        if not (1 <= level < depth - 2 and BORDER <= y < rows - BORDER and BORDER <= x < columns - BORDER):
            break
    return 0.0, 0.0, 0.0, 0.0
