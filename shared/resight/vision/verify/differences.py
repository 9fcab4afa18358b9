"""A sharp look at two aligned pictures, for marks that differ: a figure on a bill, a word in a caption."""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from resight.threads import side_by_side
from resight.vision.arrays import Bools, Bytes, Floats, Ints
from resight.vision.compiled import kernel, reordering_kernel
from resight.vision.components import components
from resight.vision.filters import box, chained, filtered, gaussian
from resight.vision.image.resample import resampled
from resight.vision.verify.geometry import Shape, moved, scaling
from resight.vision.verify.overlap import Canvas, Overlap

PRINT_SIDE, PHOTO_SIDE = 800, 256  # of the canvas
PRINTED = 0.03  # the share of text regions from which both pictures count as print
WINDOW = box(7)  # pixels, about one letter of small print
# Takes away the lighting, and rules and borders, which slide along themselves.
HIGH_PASS = np.eye(8, dtype=np.float32)[0] - box(15)
FAINTEST = 4.0  # the variance of grey levels below which a window shows only noise
INKED = 0.12  # of a picture's boldest variance, from which a window holds a mark
OTHER, CHANGED, DOUBTFUL = 0.25, 0.55, 0.85  # correlations of a window
EXACT = 0.93  # the correlation of most windows, from which no optical flow is needed
COVERED = 45  # grey levels by which the ground differs where something was laid over one picture
SUSPECTS = 16  # changed places that are looked for again nearby
SUSPECT_SIZE, SUSPECT_REACH = (7, 9), 6  # pixels each way
MOST_POLYGONS = 50


def marks(overlap: Overlap) -> tuple[dict[str, float], Canvas, Bools]:
    """The evidence, and a map of the canvas that shows where the marks differ."""
    ours, theirs = overlap.ours, overlap.theirs
    is_print = "sharp" in theirs.descriptors or min(ours.text.mean(), theirs.text.mean()) > PRINTED
    our_grey, their_grey = (ours.sharp, theirs.sharp) if is_print else (ours.grey, theirs.grey)
    canvas = overlap.canvas(PRINT_SIDE if is_print else PHOTO_SIDE, our_grey, their_grey)
    greys = canvas.ours(our_grey), canvas.theirs(their_grey)
    one, other = _strokes(greys, canvas.inside)

    our_energy, their_energy = _windows(one, one), _windows(other, other)
    correlations = np.asarray(_windows(one, other) / np.sqrt(our_energy * their_energy + 1e-3), np.float32)
    we, they = _inked(our_energy), _inked(their_energy)
    if _quantiles(correlations[they], 0.25)[0] < EXACT:
        bent = _flowed(one, other)
        bent_energy = _windows(bent, bent)
        bent_inked = _inked(bent_energy)
        better = _windows(bent, other) / np.sqrt(bent_energy * their_energy + 1e-3)
        correlations = np.maximum(correlations, better)
        we = (we & bent_inked) | (they & (we | bent_inked))
    both, covered = we & they, _covered(*greys)
    bare = both & ~covered
    worst, low, median = _quantiles(correlations[bare], 0.003, 0.05, 0.5)
    ours_alone, theirs_alone = (_solid(side & ~both & (correlations < OTHER)) for side in (we, they))
    # Blur and noise lower all marks alike, so a changed one must stand out from the median.
    doubtful = _solid(both & (correlations < min(DOUBTFUL, median - 0.12)))
    rematched = _rematched(one, other, correlations, doubtful & bare)
    inked = _count(both) + 1
    evidence = {
        "sharpness": math.sqrt(cv2.countNonZero(canvas.inside)),
        "inked share": _count(both) / both.size,
        "covered share": _count(covered) / covered.size,
        "median mark": median,
        "poor mark": low,
        "worst mark": worst,
        "worst mark after a shift": min(rematched, default=1),
        "changed marks after a shift": sum(max(0, 0.8 - score) for score in rematched),
        "changed marks below the median": median - min(rematched, default=median),
        "changed marks": _count(_solid(bare & (correlations < CHANGED))),
        "changed marks, as a share": _count(doubtful & bare) / inked,
        "changed marks under a cover": _count(doubtful & covered) / inked,
        "marks only we have": _count(ours_alone) / inked,
        "marks only they have": _count(theirs_alone) / inked,
        "marks that each lacks": min(_count(ours_alone & ~covered), _count(theirs_alone & ~covered)),
    }
    return evidence, canvas, doubtful | ours_alone | theirs_alone


def polygons(canvas: Canvas, marked: Bools) -> list[Shape]:
    """Boxes, in their units, round the largest groups of marks on a map of the canvas."""
    reach = max(marked.shape) // 100
    joined = cv2.dilate(marked.view(np.uint8), np.ones((2 * reach + 1, 4 * reach + 1), np.uint8))
    boxes = cv2.connectedComponentsWithStats(joined)[2][1:]
    step = canvas.shape[0] / marked.shape[0]
    to_theirs = np.linalg.inv(canvas.from_theirs) @ scaling(step, step, -0.5, -0.5)
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float64)
    largest = boxes[np.argsort(-boxes[:, cv2.CC_STAT_AREA], kind="stable")[:MOST_POLYGONS]]
    return [moved(each[:2] + square * each[2:4], to_theirs) for each in largest]


def _strokes(greys: tuple[Bytes, Bytes], inside: Floats) -> tuple[Floats, Floats]:
    """The fine detail of each. The sharper picture is blurred to match the other."""
    widths = [_edge_width(grey) for grey in greys]

    def detail(side: int) -> Floats:
        blur = math.sqrt(0.6 + min(4, 2 * (max(widths) ** 2 - widths[side] ** 2)))
        strokes = filtered(greys[side], chained(gaussian(blur), HIGH_PASS))
        return np.multiply(strokes, inside, out=strokes)

    return side_by_side(lambda: detail(0), lambda: detail(1))


def _edge_width(grey: Bytes) -> float:
    """Blur shows in the ratio of slopes to bends."""
    slopes, bends = _sobel_squares(grey)
    return math.sqrt(slopes) / 8 / (math.sqrt(bends) / 4 + 1e-3)


@reordering_kernel
def _sobel_squares(grey: Bytes) -> tuple[float, float]:
    """The sums of the squares of Sobel's first and second derivatives across."""
    rows, columns = grey.shape
    line, slopes, bends = np.empty(columns + 2, np.float32), 0.0, 0.0
    for y in range(rows):
        above, here, below = grey[abs(y - 1)], grey[y], grey[min(y + 1, 2 * rows - 3 - y)]
        for x in range(columns):
            line[x + 1] = np.int32(above[x] + 2 * here[x] + below[x])
        line[0], line[-1] = line[2], line[-3]
        row_slopes = row_bends = np.float32(0)
        for x in range(columns):
            before, after = line[x + 1] - line[x], line[x + 2] - line[x + 1]
            row_slopes += (after + before) * (after + before)
            row_bends += (after - before) * (after - before)
        slopes, bends = slopes + float(row_slopes), bends + float(row_bends)
    return slopes, bends


def _windows(one: Floats, other: Floats) -> Floats:
    """The mean product round every second pixel: windows overlap, so that is enough."""
    return filtered(one, WINDOW, times=other, step=2)


def _inked(energy: Floats) -> Bools:
    return np.asarray(energy > max(FAINTEST, INKED * _quantiles(energy[::3, ::3].ravel(), 0.98)[0]))


def _covered(ours: Bytes, theirs: Bytes) -> Bools:
    """Where the ground itself differs, as under a sticker. A changed word leaves the ground alone."""
    size = max(1, ours.shape[1] // 5), max(1, ours.shape[0] // 5)
    one, other = (cv2.medianBlur(resampled(grey, size), 5).astype(np.float32) for grey in (ours, theirs))
    difference = one - other
    light = cv2.medianBlur(cv2.convertScaleAbs(difference, None, 0.5, 128), 31).astype(np.float32) * 2 - 256
    covered = cv2.dilate((np.abs(difference - light) > COVERED).view(np.uint8), np.ones((5, 5), np.uint8))
    return cv2.resize(covered, (ours.shape[1] // 2, ours.shape[0] // 2), interpolation=cv2.INTER_NEAREST) > 0


def _flowed(ours: Floats, theirs: Floats) -> Floats:
    """Our strokes bent onto theirs by optical flow, for curled paper. It is too stiff to change a letter."""
    rows, columns = ours.shape
    size = max(32, columns // 3), max(32, rows // 3)
    one, other = (
        _normalized(cv2.resize(side, size, interpolation=cv2.INTER_AREA)) for side in (theirs, ours)
    )
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(0)
    estimator.setCoarsestScale(1)
    rough = estimator.calc(one, other, np.zeros((*one.shape, 2), np.float32))
    # Blank paper says nothing of the flow, so it takes that of the marks around it.
    weights = np.dstack([cv2.blur(np.abs(one - np.float32(128)), (5, 5)) + 0.01] * 2)
    flow = cv2.blur(cv2.medianBlur(rough, 5) * weights, (11, 11)) / cv2.blur(weights, (11, 11))
    flow *= np.array([columns / size[0], rows / size[1]], np.float32)
    shifts = cv2.resize(np.asarray(flow, np.float32), (columns, rows))
    return np.asarray(cv2.remap(ours, shifts, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP), np.float32)


def _normalized(strokes: NDArray[Any]) -> Bytes:
    """With the same contrast everywhere, which optical flow assumes."""
    return np.asarray(
        cv2.convertScaleAbs(strokes / (filtered(np.abs(strokes), box(15)) + 2), None, 30, 128), np.uint8
    )


def _rematched(ours: Floats, theirs: Floats, correlations: Floats, suspect: Bools) -> list[float]:
    """For the largest suspect places: how well their worst point matches at any small shift."""
    found = components(suspect.view(np.uint8), True)
    worst = _worst_points(found.runs, len(found.areas), correlations)
    (down, across), reach, scores = SUSPECT_SIZE, SUSPECT_REACH, []
    for centre in (2.0 * worst[np.argsort(-found.areas, kind="stable")[:SUSPECTS]]).tolist():
        patch = cv2.getRectSubPix(theirs, (2 * across + 1, 2 * down + 1), centre)
        around = cv2.getRectSubPix(ours, (2 * (across + reach) + 1, 2 * (down + reach) + 1), centre)
        scores.append(float(cv2.matchTemplate(around, patch, cv2.TM_CCORR_NORMED).max()))
    return scores


@kernel
def _worst_points(runs: Ints, count: int, correlations: Floats) -> Ints:
    """(count, 2) the x and y of each component's lowest correlation."""
    points, lowest = np.zeros((count, 2), np.int32), np.full(count, np.inf)
    for y, left, right, label in runs:
        for x in range(left, right):
            if correlations[y, x] < lowest[label]:
                lowest[label], points[label, 0], points[label, 1] = correlations[y, x], x, y
    return points


def _quantiles(values: Floats, *shares: float) -> list[float]:
    ranked = np.sort(values) if len(values) else np.zeros(1)
    return [float(ranked[int(share * len(ranked))]) for share in shares]


def _count(marked: Bools) -> int:
    return int(np.count_nonzero(marked))


def _solid(marked: Bools) -> Bools:
    """Without specks."""
    return cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)).view(np.bool_)
