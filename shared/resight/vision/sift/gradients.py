"""The gradients round keypoints, on a fixed grid that is scaled and turned with each.

So a large keypoint costs no more than a small one, and every weight in a histogram is a constant. Each
lane of a vector is one keypoint.
"""

import math

import numpy as np
from numpy import float32

from resight.vision.arrays import Bytes, Floats, Shorts
from resight.vision.compiled import kernel
from resight.vision.simd import (
    LANES,
    Vector,
    aligned,
    astype,
    load,
    load_pairs,
    maximum,
    minimum,
    sqrt,
    store,
    where,
)

# A keypoint's site is its x, y and sigma in its level, then the level's first row in the atlas and its size.
X, Y, SIGMA, TOP, ROWS, COLUMNS = range(6)


def grid(samples: int, spacing: float) -> Floats:
    """Evenly spaced places, centred on 0."""
    return ((np.arange(samples) - (samples - 1) / 2) * spacing).astype(float32)


@kernel
def empty_patches(side: int) -> tuple[Floats, Bytes]:
    """Room for what `sample` gives."""
    return aligned((side, side, LANES)), np.empty((side, side, LANES), np.uint8)


@kernel
def sample(
    atlas: Shorts, sites: Floats, angles: Floats, places: Floats, patches: Floats, inside: Bytes
) -> None:
    """The greys round the first LANES sites, and whether each lies in the picture.

    `places` are the grid's rows and columns in sigmas.
    """
    lanes = np.empty((COLUMNS + 3, LANES), float32)
    for lane in range(LANES):
        site = min(lane, len(sites) - 1)
        for field in range(COLUMNS + 1):
            lanes[field, lane] = sites[site, field]
        lanes[-2, lane], lanes[-1, lane] = np.cos(angles[site]), np.sin(angles[site])
    sigma, top = load(lanes, (SIGMA, 0), LANES), astype(load(lanes, (TOP, 0), LANES), np.int32)
    cos, sin = sigma * load(lanes, (COLUMNS + 1, 0), LANES), sigma * load(lanes, (COLUMNS + 2, 0), LANES)
    last_x, last_y = load(lanes, (COLUMNS, 0), LANES) - 1.001, load(lanes, (ROWS, 0), LANES) - 1.001
    pixels, stride = atlas.reshape(-1), atlas.shape[1]
    next_rows = pixels[stride:]
    for row in range(len(places)):
        middle_x = load(lanes, (X, 0), LANES) - places[row] * sin
        middle_y = load(lanes, (Y, 0), LANES) + places[row] * cos
        for column in range(len(places)):
            x, y = middle_x + places[column] * cos, middle_y + places[column] * sin
            near_x, near_y = minimum(maximum(x, 0), last_x), minimum(maximum(y, 0), last_y)
            store(inside, (row, column, 0), (near_x == x) & (near_y == y))
            left, above = astype(near_x, np.int32), astype(near_y, np.int32)
            rightward, downward = near_x - astype(left, float32), near_y - astype(above, float32)
            corners = (top + above) * stride + left
            (a, b), (c, d) = _greys(pixels, corners), _greys(next_rows, corners)
            upper, lower = a + rightward * (b - a), c + rightward * (d - c)
            store(patches, (row, column, 0), upper + downward * (lower - upper))


@kernel
def _greys(pixels: Shorts, indices: Vector) -> tuple[Vector, Vector]:
    """Of these pixels, and of those to their right."""
    left, right = load_pairs(pixels, indices)
    return astype(left, float32), astype(right, float32)


@kernel
def vote(patches: Floats, inside: Bytes, y: int, x: int, bins: int) -> tuple[Vector, Vector, Vector]:
    """The bin of a sample's gradient, from 0 up to and with `bins`, and its votes for that bin and the next.

    Bins run from the keypoint's own x axis towards its y. Outside the picture votes are 0.
    """
    dx = load(patches, (y, x + 1, 0), LANES) - load(patches, (y, x - 1, 0), LANES)
    dy = load(patches, (y + 1, x, 0), LANES) - load(patches, (y - 1, x, 0), LANES)
    magnitude = where(load(inside, (y, x, 0), LANES) > 0, sqrt(dx * dx + dy * dy), 0)
    place = _turns(dx, dy) * bins
    first = astype(place, np.int32)
    upper = magnitude * (place - astype(first, float32))
    return first, magnitude - upper, upper


@kernel
def _turns(dx: Vector, dy: Vector) -> Vector:
    """The angle of a vector from 0 to 1, within a quarter of a degree, several times faster than atan2."""
    ratio = minimum(abs(dx), abs(dy)) / (maximum(abs(dx), abs(dy)) + 1e-12)
    turns = ratio * (1 / 8 + 0.273 / math.tau * (1 - ratio))
    turns = where(abs(dy) > abs(dx), 0.25 - turns, turns)
    turns = where(dx < 0, 0.5 - turns, turns)
    return where(dy < 0, 1 - turns, turns)
