"""Exact nearest centres, for many points in few dimensions."""

from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Floats, Ints
from resight.vision.compiled import kernel
from resight.vision.products import TILE, multiply
from resight.vision.simd import (
    LANES,
    aligned,
    bitmask,
    full,
    load,
    lowest_bit,
    maximum,
    minimum,
    store,
    where,
)


class Nearest(NamedTuple):
    centres: Ints  # (n, count)
    closeness: Floats  # (n, count) minus half the squared distance, up to a constant for each point


def nearest(points: Floats, centres: Floats, count: int, *, either_sign: bool) -> Nearest:
    """The `count` nearest to each of (n, d) points, nearest first. Centres come in whole tiles."""
    if len(centres) % TILE:
        raise ValueError(f"The number of centres must be a multiple of {TILE}.")
    return Nearest(*_nearest(points, centres, np.vecdot(centres, centres) / 2, count, either_sign))


@kernel
def _nearest(
    points: Floats, centres: Floats, offsets: Floats, count: int, either_sign: bool
) -> tuple[Ints, Floats]:
    """A tile of points meets a tile of centres, so the scores stay in the cache. Each lane is one point."""
    found, closeness = np.empty((len(points), count), np.int32), np.empty((len(points), count), np.float32)
    tile, scores = aligned((points.shape[1], TILE)), aligned((TILE, TILE))
    leaders, best = aligned((count, TILE)).view(np.int32), aligned((count, TILE))
    for start in range(0, len(points), TILE):
        size = min(TILE, len(points) - start)
        for n in range(TILE):
            for axis in range(len(tile)):
                tile[axis, n] = points[start + min(n, size - 1), axis]
        leaders[:], best[:] = 0, -np.inf
        for first in range(0, len(centres), TILE):
            multiply(centres[first : first + TILE], tile, scores)
            for lane in range(0, size, LANES):
                worst, contenders = load(best, (count - 1, lane), LANES), 0
                for n in range(TILE):
                    score = load(scores, (n, lane), LANES)
                    score = (abs(score) if either_sign else score) - offsets[np.uint64(first + n)]
                    store(scores, (n, lane), score)
                    contenders |= (bitmask(score > worst) != 0) << n
                _insert(scores, contenders, first, lane, leaders, best)
        for n in range(size):
            for rank in range(count):
                found[start + n, rank], closeness[start + n, rank] = leaders[rank, n], best[rank, n]
    return found, closeness


@kernel
def _insert(scores: Floats, contenders: int, first: int, lane: int, leaders: Ints, best: Floats) -> None:
    """Sorts the rows of `scores` that `contenders` marks into the `best` of the points from `lane` on."""
    while contenders:
        n = lowest_bit(contenders)
        contenders &= contenders - 1
        score, centre = load(scores, (n, lane), LANES), full(LANES, np.int32(first + n))
        for rank in range(len(best)):
            held, holder = load(best, (rank, lane), LANES), load(leaders, (rank, lane), LANES)
            store(best, (rank, lane), maximum(score, held))
            store(leaders, (rank, lane), where(score > held, centre, holder))
            score, centre = minimum(score, held), where(score > held, holder, centre)
