"""Text-like regions (captions, watermarks, tags, print), after Yang.

A connected component of strong edges is text-like if it is dense, if its gradients balance between opposite
directions, as the two sides of a stroke do, if they favour the axes, and if Otsu's threshold splits each of
its 4 x 4 blocks cleanly into ink and ground.
"""

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Ints
from resight.vision.compiled import kernel
from resight.vision.components import components

CELL = 8  # pixels a side of one value of the result
# An edge is this share of the picture's steepest gradient. Less finds faint text, but joins it to its ground.
EDGE_SHARE = 0.3
LETTER_GAP = 5  # pixels between edges that still belong to one word
RULE_LENGTH = 41  # an upright edge this long is a border, which would join lines of text to a photo
LEAST_PIXELS = 24  # of a component: smaller ones are specks
LEAST_DENSITY = 0.45  # share of its bounding box that a component fills
LEAST_SYMMETRY = 0.8  # 1 when every direction has as much gradient as its opposite
LEAST_AXIAL = 0.45  # share of the gradient that lies along the axes: 0.5 for a circle
LEAST_EACH_AXIS = 0.1  # keeps plain lines out
LEAST_SEPARATION = 0.7  # share of the variance that Otsu's thresholds explain: 0.64 for Gaussian noise
BLOCKS = 4
LEVELS = 32
TAN_22_5 = 0.4142

PRINTED_SHARE = 0.03  # of a picture's area in text-like regions, from which it counts as print
# Grey levels from the local ground, up to which a pixel is paper and from which it is ink.
PAPER, INK = 10, 32
LINE_HEIGHT = 14  # pixels: taller marks are not small print


def text_regions(grey: Bytes) -> Bytes:
    """(rows / CELL, columns / CELL), 1 where the picture is text-like and 0 elsewhere."""
    regions = np.zeros((-(-grey.shape[0] // CELL), -(-grey.shape[1] // CELL)), np.uint8)
    half = np.asarray(cv2.pyrDown(grey), np.uint8)  # Large letters are dense only from afar.
    for picture, cell in (grey, CELL), (half, CELL // 2):
        _paint_two_toned(picture, _stroked(picture), regions, cell)
    return regions


def is_print(grey: Bytes, regions: Bytes) -> bool:
    """Whether a picture has text regions, or print too faint for them: low marks on a plain ground."""
    if regions.mean() >= PRINTED_SHARE:
        return True
    ground = cv2.medianBlur(np.ascontiguousarray(grey[::CELL, ::CELL]), 7)
    contrast = cv2.absdiff(grey, cv2.resize(ground, grey.shape[::-1]))
    if np.count_nonzero(contrast < PAPER) < contrast.size / 2:
        return False
    _, boxes, areas = components((contrast > INK).view(np.uint8), True)
    low = boxes[:, 3] - boxes[:, 1] <= LINE_HEIGHT
    return bool(areas[low].sum() > areas[~low].sum() / 2)


def _stroked(grey: Bytes) -> Ints:
    """(n, 4) left, top, right and bottom of the components whose gradients are those of letters."""
    across, down = (np.asarray(gradient, np.int16) for gradient in cv2.spatialGradient(grey))
    steepness = cv2.addWeighted(
        cv2.convertScaleAbs(across, alpha=0.25), 0.75, cv2.convertScaleAbs(down, alpha=0.25), 0.75, 0
    )
    edges = np.asarray(steepness > int(EDGE_SHARE * int(steepness.max()))).view(np.uint8)
    _erase_rules(edges)
    words = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((1, LETTER_GAP), np.uint8))
    return _like_letters(*components(np.asarray(words, np.uint8), False), across, down)


@kernel
def _erase_rules(edges: Bytes) -> None:
    """Upright runs of RULE_LENGTH. One that touches the top or bottom counts as going on for half of that."""
    rows, columns = edges.shape
    heights = np.empty((rows + 1, columns), np.uint8)  # of the run that ends above each row
    heights[0] = RULE_LENGTH // 2
    for y in range(rows):
        row, above, here = edges[y], heights[y], heights[y + 1]
        for x in range(columns):
            height = min(np.uint8(above[x] + 1), np.uint8(RULE_LENGTH))
            here[x] = height if row[x] else np.uint8(0)
    is_rule = np.empty(columns, np.uint8)
    for x in range(columns):
        is_rule[x] = heights[rows, x] > RULE_LENGTH // 2
    for y in range(rows - 1, -1, -1):
        row, here = edges[y], heights[y + 1]
        for x in range(columns):
            is_rule[x] = row[x] & (is_rule[x] | np.uint8(here[x] == RULE_LENGTH))
        for x in range(columns):
            row[x] ^= is_rule[x]


@kernel
def _like_letters(runs: Ints, boxes: Ints, areas: Ints, across: Ints, down: Ints) -> Ints:
    """The boxes of the dense components whose gradient, summed in 8 directions, is balanced and axial."""
    kept = np.empty(len(boxes), np.bool_)
    for n in range(len(boxes)):
        box_area = (boxes[n, 2] - boxes[n, 0]) * (boxes[n, 3] - boxes[n, 1])
        kept[n] = areas[n] >= max(LEAST_PIXELS, LEAST_DENSITY * box_area)
    directions = np.zeros((len(boxes), 8), np.float32)
    for n in range(len(runs)):
        y, label = runs[n, 0], runs[n, 3]
        for x in range(runs[n, 1], runs[n, 2] if kept[label] else 0):
            dx, dy = np.float32(across[y, x]), np.float32(down[y, x])
            level, upright = abs(dy) < TAN_22_5 * abs(dx), abs(dx) < TAN_22_5 * abs(dy)
            line = 0 if level else 2 if upright else 1 + 2 * (dx * dy < 0)
            directions[label, line + 4 * ((dx if level else dy) < 0)] += np.sqrt(dx * dx + dy * dy)
    for label in np.flatnonzero(kept):
        sums, imbalance = directions[label], 0.0
        for line in range(4):
            imbalance += abs(sums[line] - sums[line + 4])
        total, sideways, upward = sums.sum() + 1, sums[0] + sums[4], sums[2] + sums[6]
        kept[label] = (
            1 - imbalance / total >= LEAST_SYMMETRY
            and sideways + upward >= LEAST_AXIAL * total
            and min(sideways, upward) >= LEAST_EACH_AXIS * total
        )
    return boxes[kept]


@kernel
def _paint_two_toned(grey: Bytes, boxes: Ints, regions: Bytes, cell: int) -> None:
    for left, top, right, bottom in boxes:
        if separation(grey[top:bottom, left:right]) >= LEAST_SEPARATION:
            regions[top // cell : -(-bottom // cell), left // cell : -(-right // cell)] = 1


@kernel
def separation(patch: Bytes) -> float:
    """The share of the variance within 4 x 4 blocks that binarizing each by Otsu's threshold keeps."""
    rows, columns = patch.shape
    kept, variance = 0.0, 1e-6
    histogram = np.empty(LEVELS)
    for block in range(BLOCKS * BLOCKS):
        row, column = divmod(block, BLOCKS)
        histogram[:] = 0
        for y in range(row * rows // BLOCKS, (row + 1) * rows // BLOCKS):
            for x in range(column * columns // BLOCKS, (column + 1) * columns // BLOCKS):
                histogram[patch[y, x] // (256 // LEVELS)] += 1
        pixels, mean = histogram.sum(), 0.0
        for level in range(LEVELS):
            mean += level * histogram[level] / max(pixels, 1)
        below, moment, best = 0.0, 0.0, 0.0
        for level in range(LEVELS):
            below += histogram[level]
            moment += (level - mean) * histogram[level]
            variance += (level - mean) ** 2 * histogram[level]
            if 0 < below < pixels:
                best = max(best, moment**2 * pixels / (below * (pixels - below)))
        kept += best
    return kept / variance
