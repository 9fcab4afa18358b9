"""Everything that is measured of two aligned pictures, as one vector with named entries.

A glance compares them as they lie, which settles most pairs. An examination takes as long again, and
reading the marks of print ten times as long.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bools, Bytes
from resight.vision.verify.cells import ALIKE, Cells
from resight.vision.verify.colours import Colours
from resight.vision.verify.differences import marks, polygons
from resight.vision.verify.geometry import Matrix, Shape, area, hull, inverse, misfit, moved, plain_misfit
from resight.vision.verify.overlap import Canvas, Overlap
from resight.vision.verify.patches import Patches, match_patches
from resight.vision.verify.subject import Subject, spread

SIDE = 160  # of the canvas. More sees finer differences, but needs a better alignment.
CORRECTING, ROUGH = 12, 0.7  # So many patches on one map, shifted by so many pixels, correct the alignment.
# Marks are read only where the best cells correlate so well, and support and patches sum to so much.
WORTH_A_SHARP_LOOK, WORTH_READING = 0.55, 20
LEAST_MARGIN = 0.005  # of a picture's area
SAMPLES = 100  # along a picture's longest side
STEPS = np.array([(0, 0), (1e-3, 0), (0, 1e-3)])  # from a point, to find a map's derivatives there


class Evidence(NamedTuple):
    cells: Cells
    measures: dict[str, float]  # One that could not be taken is absent.
    disagreements: list[tuple[Canvas, Bools]]

    @property
    def overlap(self) -> Overlap:
        return self.cells.canvas.overlap

    @property
    def differences(self) -> list[Shape]:
        """Polygons, in their units, where marks or colours plainly differ."""
        return [polygon for canvas, marked in self.disagreements for polygon in polygons(canvas, marked)]


def glance(overlap: Overlap) -> Evidence:
    cells = Cells(_canvas(overlap))
    colours = Colours(cells.canvas, cells.correlation > ALIKE)
    return Evidence(cells, _geometry(overlap) | cells.agreement() | colours.agreement(), [])


def examine(glanced: Evidence) -> Evidence:
    """Goes on from a glance: shifts patches, and corrects the alignment by them."""
    cells, measures, _ = glanced
    patches = match_patches(cells.canvas)
    correction, consistent = patches.correction()
    if consistent >= CORRECTING and (corrected := _corrected(cells.canvas, patches, correction)):
        cells, patches = corrected
        measures = _geometry(cells.canvas.overlap) | cells.agreement()
    colours = Colours(cells.canvas, patches.found)
    measures = measures | patches.agreement(cells) | colours.agreement() | colours.agreement_of_shapes()
    measures["agreeing patches, on one map"] = consistent
    return Evidence(cells, measures, [(cells.canvas, colours.changed)])


def with_marks(examined: Evidence) -> Evidence:
    """Goes on from an examination, if the two are aligned well enough to compare their finest marks."""
    cells, measures, disagreements = examined
    support = measures["support"] + measures["agreeing patches, on one map"]
    if measures["best correlation"] < WORTH_A_SHARP_LOOK or support < WORTH_READING:
        return examined
    marked, canvas, changed = marks(examined.overlap)
    return Evidence(cells, measures | marked, [*disagreements, (canvas, changed)])


def _canvas(overlap: Overlap) -> Canvas:
    return overlap.canvas(SIDE, overlap.ours.grey, overlap.theirs.grey)


def _corrected(canvas: Canvas, patches: Patches, correction: Matrix) -> tuple[Cells, Patches] | None:
    """None unless the patches were far from home, and the correction finds more of them."""
    if np.abs(patches.shifts[patches.found]).mean() <= ROUGH:
        return None
    rough = canvas.overlap
    matrix = inverse(canvas.from_theirs) @ correction @ canvas.from_theirs @ rough.alignment.matrix
    if not (overlap := Overlap.of(rough.ours, rough.theirs, rough.alignment._replace(matrix=matrix))):
        return None
    canvas = _canvas(overlap)
    again = match_patches(canvas)
    return (Cells(canvas), again) if again.found.sum() > patches.found.sum() else None


def _geometry(overlap: Overlap) -> dict[str, float]:
    ours, theirs, alignment = overlap.ours, overlap.theirs, overlap.alignment
    start, end, matrix = alignment.ours, alignment.theirs, alignment.matrix
    corner, *ends = moved(overlap.our_outline.mean(axis=0) + STEPS, matrix)
    jacobian = np.array(ends) - corner
    longer, shorter = cv2.SVDecomp(jacobian, flags=cv2.SVD_NO_UV)[0].ravel().tolist()
    measures = {
        "support": alignment.support,
        "inliers": len(start),
        "our coverage": overlap.coverages[0],
        "their coverage": overlap.coverages[1],
        "mirrored": alignment.mirrored,
        "inverted": alignment.inverted,
        "stretch": longer / (shorter + 1e-12),
        "turn": abs(math.sin(2 * math.atan2(jacobian[0, 1], jacobian[0, 0]))),
        "perspective": plain_misfit(overlap.our_outline, overlap.their_outline),
        "compared share": area(overlap.compared) / area(overlap.their_outline),
        "our rim": ours.rim_spread,
        "their rim": theirs.rim_spread,
        "padding": min(_margin(ours.grey, overlap.our_outline), _margin(theirs.grey, overlap.their_outline)),
    }
    if len(start):
        weights = alignment.weights
        measures |= {
            "support off text": float(weights[~(_on_text(ours, start) | _on_text(theirs, end))].sum()),
            "mean inlier": float(weights.mean()),
            "inlier share": len(start) / (1 + _features_within(theirs, overlap.their_outline)),
            "inlier spread": area(hull(end)) / area(overlap.compared),
            "inliers off centre": math.dist(cv2.mean(end[None])[:2] / np.array(theirs.frame), (0.5, 0.5)),
            "inlier misfit": misfit(start, end, matrix),
            "inlier perspective": plain_misfit(start, end),
        }
    return measures


def _on_text(subject: Subject, points: Shape) -> Bools:
    x, y = (points * (np.array(subject.text.shape[::-1]) / subject.frame)).astype(int).T
    return np.asarray(subject.text.take(np.ravel_multi_index((y, x), subject.text.shape, mode="clip")) > 0)


def _features_within(subject: Subject, outline: Shape) -> int:
    (x, y), (across, down) = subject.view.features.frames.T[:2], outline.T.tolist()
    return int(((x >= min(across)) & (x <= max(across)) & (y >= min(down)) & (y <= max(down))).sum())


def _margin(grey: Bytes, outline: Shape) -> int:
    """The spread of greys outside an outline. An editor's fill has none. 255 if nothing lies outside."""
    step = max(1, max(grey.shape) // SAMPLES)
    samples = grey[::step, ::step]
    inside = np.zeros(samples.shape, np.uint8)
    cv2.fillConvexPoly(inside, np.rint(outline * max(grey.shape) / step).astype(np.int32), [1])
    margin = samples[cv2.dilate(inside, np.ones((5, 5), np.uint8)) == 0]
    return spread(margin) if len(margin) > LEAST_MARGIN * samples.size else 255
