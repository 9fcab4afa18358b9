"""The gradients round keypoints, on a fixed grid that is scaled and turned with each.

So a large keypoint costs no more than a small one, and every weight in a histogram is a constant.
"""

import math

import numpy as np
from numba import njit
from numpy import float32

from resight.vision.arrays import Floats


def grid(samples: int, spacing: float) -> Floats:
    """Evenly spaced places, centred on 0."""
    return ((np.arange(samples) - (samples - 1) / 2) * spacing).astype(float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def gradients(levels: Floats, points: Floats, angles: Floats, places: Floats) -> tuple[Floats, Floats]:
    """Magnitudes and directions, each (n, side, side), round (n, 4) x, y, level and sigma.

    `places` (side,) are the grid's rows and columns in sigmas; the outermost hold no result. Directions
    run from 0 to 1, from the keypoint's own x axis towards its y. Outside the picture magnitudes are 0.
    """
    _, rows, columns = levels.shape
    side = len(places)
    area = side * side
    across, down = np.empty(area, float32), np.empty(area, float32)
    for n in range(area):
        across[n], down[n] = places[n % side], places[n // side]
    corners = np.empty(area, np.uint32)
    rightward, downward = np.empty(area, float32), np.empty(area, float32)
    patch, inside = np.empty(area, float32), np.empty(area, float32)
    above, left, right, below = patch[1:], patch[side:], patch[side + 2 :], patch[2 * side + 1 :]
    magnitudes, directions = np.empty((len(points), area), float32), np.empty((len(points), area), float32)
    last_x, last_y = float32(columns - 1.001), float32(rows - 1.001)
    for point in range(len(points)):
        centre_x, centre_y, sigma = points[point, 0], points[point, 1], points[point, 3]
        cos, sin = sigma * np.cos(angles[point]), sigma * np.sin(angles[point])
        # Three loops, so that the first and last, which read in order, compile to vector instructions.
        for n in range(area):
            x, y = centre_x + across[n] * cos - down[n] * sin, centre_y + across[n] * sin + down[n] * cos
            near_x, near_y = min(max(x, float32(0)), last_x), min(max(y, float32(0)), last_y)
            inside[n] = (near_x == x) & (near_y == y)
            corners[n] = np.int32(near_y) * columns + np.int32(near_x)
            rightward[n], downward[n] = near_x - np.floor(near_x), near_y - np.floor(near_y)
        pixels = levels[int(points[point, 2] + 0.5)].reshape(-1)
        next_column, next_row, next_both = pixels[1:], pixels[columns:], pixels[columns + 1 :]
        for n in range(area):
            at = corners[n]
            upper = pixels[at] + rightward[n] * (next_column[at] - pixels[at])
            lower = next_row[at] + rightward[n] * (next_both[at] - next_row[at])
            patch[n] = upper + downward[n] * (lower - upper)
        for n in range(area - 2 * side - 2):
            dx, dy, middle = right[n] - left[n], below[n] - above[n], np.uint64(n + side + 1)
            magnitudes[point, middle] = np.sqrt(dx * dx + dy * dy) * inside[middle]
            directions[point, middle] = _turns(dx, dy)
    return magnitudes.reshape(-1, side, side), directions.reshape(-1, side, side)


@njit(cache=True, fastmath=True, error_model="numpy")
def _turns(dx: float32, dy: float32) -> float32:
    """The angle of a vector from 0 to 1, within a quarter of a degree, several times faster than atan2."""
    ratio = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + float32(1e-12))
    turns = ratio * (float32(1 / 8) + float32(0.273 / math.tau) * (float32(1) - ratio))
    turns = float32(0.25) - turns if abs(dy) > abs(dx) else turns
    turns = float32(0.5) - turns if dx < 0 else turns
    return float32(1) - turns if dy < 0 else turns
