"""The map from one picture to another: match their features, fit by RANSAC, then refine."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bools, Floats, Ints
from resight.vision.compiled import reordering_kernel
from resight.vision.index.hamming import close_pairs
from resight.vision.verify.geometry import (
    Matrix,
    Shape,
    distances,
    inverse,
    is_regular,
    mirrors,
    misfit,
    moved,
    scaling,
)
from resight.vision.verify.ransac import LEAST_WEIGHT, discount_bursts, ransac
from resight.vision.verify.subject import Subject, View, Whitened

SIGN_DISTANCE = 40  # of 128: descriptors whose signs differ more are not compared in full
MATCHES_A_FEATURE = 32  # A feature with more is part of a pattern, and weighs next to nothing.
KERNEL_WIDTH = 0.25  # a match whose cosine is this far below 1 has a weight of 1 / e
HYPOTHESES = 40
MIRROR_HANDICAP = 0.8  # on its support, so that a symmetric thing is not taken for mirrored

FEWEST_TO_REFINE = 8  # inliers: fewer cannot tell perspective from noise
DISTINCT = 0.15  # the weight from which other matches join in refining: repeats would outvote the rest
PRECISION = 0.006  # how near a refined map brings a match, as a share of the smaller picture
EXACT = 0.15  # of that: a similarity that brings most matches this near is the true map
LOOSE = 0.12  # how near the first map must bring a match, for it to be considered
PERSPECTIVE_GAIN = 1.1  # A homography must explain this many times an affine map's matches.

SAME_SHAPE = 0.05  # how much two frames' proportions may differ, for one to be laid on the other
TINY = (24, 24)
TINY_CORRELATION = 0.4  # of two pictures' detail at that size, which makes comparing them worth its time


class Alignment(NamedTuple):
    matrix: Matrix  # from our units to theirs
    ours: Shape  # the inliers
    theirs: Shape
    weights: Floats  # 1 for a perfect match of a feature that matches nothing else
    view: View | None = None  # of our picture, whose features matched

    @property
    def inverted(self) -> bool:
        return bool(self.view and self.view.inverted)

    @property
    def support(self) -> float:
        return float(self.weights.sum())

    @property
    def mirrored(self) -> bool:
        return mirrors(self.matrix)


class Fit(NamedTuple):
    """A rough map from one view, by RANSAC alone."""

    view: View
    start: Floats  # (m, 4) the keypoints of all matches
    end: Floats
    weights: Floats
    affine: Floats  # (2, 3)
    inliers: Bools
    support: float

    @property
    def merit(self) -> float:
        return self.support * (MIRROR_HANDICAP if mirrors(self.view.from_picture) else 1)

    def alignment(self) -> Alignment | None:
        """None if no feature matches."""
        matrix, inliers, view = np.vstack([self.affine, (0, 0, 1)]), self.inliers, self.view
        if not self.support or not is_regular(matrix):
            return None
        start, end = self.start[:, :2].astype(np.float64), self.end[:, :2].astype(np.float64)
        if np.count_nonzero(inliers) >= FEWEST_TO_REFINE:
            trusted = inliers | (self.weights >= DISTINCT)
            matrix = refined(matrix, start.compress(trusted, 0), end.compress(trusted, 0))
        ours = moved(start.compress(inliers, 0), inverse(view.from_picture))
        return Alignment(
            matrix @ view.from_picture, ours, end.compress(inliers, 0), self.weights[inliers], view
        )


def best_fit(views: Iterable[View], theirs: Subject) -> Fit:
    """By the view whose matches agree best."""
    return max((_fit(view, theirs.view) for view in views), key=lambda fit: fit.merit)


def frame_on_frame(ours: Subject, theirs: Subject) -> Alignment | None:
    """For pictures that look alike from afar. A flat logo has no features to match."""
    if not all(
        math.isclose(*sides, rel_tol=SAME_SHAPE) for sides in zip(ours.frame, theirs.frame, strict=True)
    ):
        return None
    small = (cv2.resize(subject.grey, TINY, interpolation=cv2.INTER_AREA) for subject in (ours, theirs))
    one, other = (grey - cv2.blur(grey.astype(np.float32), (5, 5)) for grey in small)
    if np.vdot(one, other) <= TINY_CORRELATION * np.linalg.norm(one) * np.linalg.norm(other):
        return None
    nowhere = np.empty((0, 2))
    return Alignment(scaling(*np.divide(theirs.frame, ours.frame)), nowhere, nowhere, np.empty(0, np.float32))


def refined(rough: Matrix, start: Shape, end: Shape) -> Matrix:
    """The simplest precise map near the rough one, or else the rough one."""
    extent = min(1, math.sqrt(cv2.determinant(rough)))
    near = distances(start, end, rough) < LOOSE * extent
    if near.sum() < FEWEST_TO_REFINE:
        return rough
    start, end = start[near], end[near]
    zoom = 1 / (PRECISION * extent)  # OpenCV's estimators expect coordinates on the scale of pixels.
    matrix = scaling(1 / zoom, 1 / zoom) @ _simplest(start * zoom, end * zoom) @ scaling(zoom, zoom)
    # Matches along one line, or many on one feature, can be fitted by a map that collapses the picture.
    around = start.mean(axis=0) + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * start.std(axis=0).max()
    if not is_regular(matrix) or mirrors(matrix):
        return rough
    return matrix if misfit(around, moved(around, rough), matrix) < LOOSE * extent else rough


def _simplest(start: Shape, end: Shape) -> Matrix:
    """A similarity, an affine map or a homography, for points that it brings within 1. Zeros if none fits."""
    similarity, _ = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=1, maxIters=50)
    if similarity is not None and misfit(start, end, matrix := np.vstack([similarity, (0, 0, 1)])) < EXACT:
        return matrix
    affine, flat = cv2.estimateAffine2D(start, end, ransacReprojThreshold=1, maxIters=200)
    if affine is None:
        return np.zeros((3, 3))
    if (needed := PERSPECTIVE_GAIN * flat.sum() + 2) < len(start):
        homography, bent = cv2.findHomography(start, end, cv2.USAC_FAST, 1, maxIters=300)
        if homography is not None and bent.sum() > needed:
            return np.asarray(homography * np.sign(homography[2] @ (*start.mean(axis=0), 1)), np.float64)
    return np.vstack([affine, (0, 0, 1)])


def _fit(ours: View, theirs: View) -> Fit:
    start, end, weights = _matches(ours.whitened, theirs.whitened)
    supports, maps, inliers = ransac(start, end, weights, np.array([[0, len(weights)]]), HYPOTHESES)
    return Fit(ours, start, end, weights, maps[0], inliers, float(supports[0]))


def _matches(ours: Whitened, theirs: Whitened) -> tuple[Floats, Floats, Floats]:
    """Keypoints of similar features in each picture, and the pairs' weights, heaviest first."""
    pairs = close_pairs(ours.signs, theirs.signs, SIGN_DISTANCE, MATCHES_A_FEATURE)
    here, there = pairs.T.astype(np.int64, order="C")
    weights = discount_bursts(_closeness(ours.vectors, theirs.vectors, pairs), here, there)
    order = np.argsort(-weights)[: np.count_nonzero(weights >= LEAST_WEIGHT)]
    return ours.keypoints.take(here[order], 0), theirs.keypoints.take(there[order], 0), weights[order]


@reordering_kernel
def _closeness(ours: Floats, theirs: Floats, pairs: Ints) -> Floats:
    """1 for a pair of equal unit vectors, and falling as a Gaussian of 1 - cosine."""
    closeness = np.empty(len(pairs), np.float32)
    for n in range(len(pairs)):
        one, other, cosine = ours[pairs[n, 0]], theirs[pairs[n, 1]], np.float32(0)
        for i in range(len(one)):
            cosine += one[i] * other[i]
        closeness[n] = math.exp(-(((1 - cosine) / KERNEL_WIDTH) ** 2))
    return closeness
