"""Turns a drawing, however it was made, into thin lines."""

import cv2
import numpy as np

from resight.vision.arrays import Bools, Bytes
from resight.vision.compiled import kernel
from resight.vision.image.picture import resized
from resight.vision.sketch.ruling import without_ruling

WORKING_SIDE = 384  # larger keeps finer strokes apart, and is slower
WIDEST_STROKE = 19  # pixels at that size: wider marks are filled shapes, which count by their outline
FAINTEST_INK = 10  # grey levels beyond the ground's grain: lower finds lighter pencil, and more smudges
SMALLEST_MARK = 0.015  # of all the ink: a smaller mark, away from the rest, is dirt
SIDE = 256  # the longest side of the result

_STROKE = np.ones((WIDEST_STROKE, WIDEST_STROKE), np.uint8)


def strokes(pixels: Bytes) -> Bools:
    """Lines one pixel wide, cropped to their bounds and `SIDE` long. Of size 0 for an empty canvas."""
    ink = _without_dirt(_ink(resized(pixels, WORKING_SIDE))).view(np.uint8)
    x, y, width, height = cv2.boundingRect(ink)
    if max(width, height) < 4:
        return np.zeros((0, 0), np.bool_)
    fitted = resized(ink[y : y + height, x : x + width] * np.uint8(255), SIDE) > 64
    return _thinned(np.pad(fitted, 1))[1:-1, 1:-1]


def inked(lines: Bools, side: int, margin: float, pen: float) -> Bytes:
    """(side, side) the lines in black, centred on white. `margin` and `pen` are shares of the side."""
    full = round(max(lines.shape) / (1 - 2 * margin))
    spare = full - np.array(lines.shape)
    blank = np.pad(~lines, np.column_stack([spare // 2, spare - spare // 2]), constant_values=True)
    distances = cv2.distanceTransform(blank.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    return resized((255 * (distances + 0.5 - pen * full / 2).clip(0, 1)).astype(np.uint8), side)


def _ink(pixels: Bytes) -> Bools:
    smooth = _dark_on_light(np.asarray(cv2.GaussianBlur(pixels, (3, 3), 0), np.uint8))
    # Closing erases strokes and keeps the ground, with its shadows and filled shapes.
    ground = np.asarray(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, _STROKE), np.uint8)
    contrast = np.maximum.reduce(cv2.split(ground - smooth))
    floor = FAINTEST_INK + 1.5 * float(np.median(contrast[::4, ::4]))
    if _is_canvas(pixels):
        outlines, sheet = cv2.Canny(ground, 60, 120) > 0, np.ones(contrast.shape, np.bool_)
    else:
        outlines, sheet = np.zeros(contrast.shape, np.bool_), _sheet(ground)
    contrast = without_ruling(contrast * sheet, floor, sheet)
    marks = contrast[contrast > floor]
    darkest = np.percentile(marks, 90) if marks.size else 0
    return np.asarray((contrast > max(floor, darkest / 3)) | outlines)


def _dark_on_light(pixels: Bytes) -> Bytes:
    """Inverts a light drawing on a dark ground. Strokes are outliers, so the skew gives their sign."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    # A median follows the edge of a sheet, and the limit keeps its corners from outvoting faint strokes.
    detail = (grey.astype(np.float32) - cv2.medianBlur(grey, 2 * WIDEST_STROKE + 1)).clip(-15, 15)
    return ~pixels if np.sum(detail * detail * detail) > 0 else pixels


def _is_canvas(pixels: Bytes) -> bool:
    """Whether most of the border is one flat colour, as no photograph's is."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return bool(np.mean(np.abs(border - np.median(border, axis=0)).max(axis=1) <= 1) > 0.6)


def _sheet(ground: Bytes) -> Bools:
    """The paper without the table around it: the largest region that no sharp edge crosses."""
    smooth = cv2.dilate(cv2.Canny(ground, 50, 100), _STROKE[::2, ::2]) == 0
    _, regions = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    middle = regions[tuple(slice(side // 4, side - side // 4) for side in regions.shape)]
    paper = regions == np.bincount(middle.ravel(), middle.ravel() > 0).argmax()
    hull = cv2.convexHull(
        np.concatenate(cv2.findContours(paper.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    )
    return np.asarray(cv2.fillConvexPoly(np.zeros(paper.shape, np.uint8), hull, 1) > 0)


def _without_dirt(ink: Bools) -> Bools:
    _, marks = cv2.connectedComponents(cv2.dilate(ink.view(np.uint8), _STROKE))
    owners = marks[ink].astype(int)
    kept = np.zeros_like(ink)
    kept[ink] = np.bincount(owners)[owners] >= SMALLEST_MARK * len(owners)
    return kept


@kernel
def _thinned(ink: Bools) -> Bools:
    """Guo and Hall's thinning. `ink` has a blank border."""
    ink = ink.copy()
    rows, columns = np.nonzero(ink)
    idle = sweep = 0
    while idle < 2:
        peeled = np.zeros(len(rows), np.bool_)
        for k in range(len(rows)):
            y, x = rows[k], columns[k]
            n, ne, e, se = ink[y - 1, x], ink[y - 1, x + 1], ink[y, x + 1], ink[y + 1, x + 1]
            s, sw, w, nw = ink[y + 1, x], ink[y + 1, x - 1], ink[y, x - 1], ink[y - 1, x - 1]
            pieces = (~n & (ne | e)) + (~e & (se | s)) + (~s & (sw | w)) + (~w & (nw | n))
            around = min((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
            sheltered = (s | sw | ~nw) & w if sweep % 2 else (n | ne | ~se) & e
            peeled[k] = pieces == 1 and 2 <= around <= 3 and not sheltered
        for gone in np.flatnonzero(peeled):
            ink[rows[gone], columns[gone]] = False
        rows, columns = rows[~peeled], columns[~peeled]
        idle = 0 if peeled.any() else idle + 1
        sweep += 1
    return ink
