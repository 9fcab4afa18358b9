"""Connected components from the runs of a mask. On sparse masks this is faster than labelling each pixel."""

from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Bytes, Ints
from resight.vision.compiled import kernel
from resight.vision.simd import bitmask, load, lowest_bit

LANES = 64


class Components(NamedTuple):
    """Numbered in the order of their first pixels."""

    runs: Ints  # (m, 4) row, left, right and component
    boxes: Ints  # (n, 4) left, top, right and bottom
    areas: Ints


@kernel
def components(mask: Bytes, diagonal: bool) -> Components:
    """Of the pixels that are not 0. With `diagonal`, those that touch at a corner are connected too."""
    runs = _runs(mask)
    parents, above = np.arange(len(runs)), 0
    for n in range(len(runs)):
        y, left, right = runs[n, 0], runs[n, 1] - diagonal, runs[n, 2] + diagonal
        while runs[above, 0] < y - 1 or (runs[above, 0] == y - 1 and runs[above, 2] <= left):
            above += 1
        other = above
        while runs[other, 0] == y - 1 and runs[other, 1] < right:
            ours, theirs = _root(parents, n), _root(parents, other)
            parents[max(ours, theirs)] = min(ours, theirs)
            other += 1

    boxes, areas, count = np.empty((len(runs), 4), np.int32), np.zeros(len(runs), np.int32), 0
    for n in range(len(runs)):
        y, left, right = runs[n, 0], runs[n, 1], runs[n, 2]
        if parents[n] == n:
            label, count = count, count + 1
            boxes[label, 0], boxes[label, 1], boxes[label, 2] = left, y, right
        else:
            label = runs[parents[n], 3]  # A parent comes before its children.
        boxes[label, 0], boxes[label, 2] = min(boxes[label, 0], left), max(boxes[label, 2], right)
        runs[n, 3], boxes[label, 3] = label, y + 1
        areas[label] += right - left
    return Components(runs, boxes[:count], areas[:count])


@kernel
def _runs(mask: Bytes) -> Ints:
    rows, columns = mask.shape
    runs, line = np.empty((rows * (columns // 2 + 1), 4), np.int32), np.zeros(columns + LANES + 1, np.uint8)
    ends = 0  # Each run has two.
    for y in range(rows):
        for x in range(columns):
            line[x + 1] = mask[y, x]
        for start in range(0, columns + 1, LANES):
            changes = bitmask(load(line, start, LANES) > 0) ^ bitmask(load(line, start + 1, LANES) > 0)
            while changes:
                runs[ends >> 1, 0], runs[ends >> 1, 1 + (ends & 1)] = y, start + lowest_bit(changes)
                ends += 1
                changes &= changes - 1
    return runs[: ends // 2]


@kernel
def _root(parents: Ints, n: int) -> int:
    while parents[n] != n:
        parents[n] = n = parents[parents[n]]
    return n
