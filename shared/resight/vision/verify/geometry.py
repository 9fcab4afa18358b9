"""Homographies and the convex outlines that they move.

On arrays this small, NumPy's linear algebra takes ten times as long as OpenCV's.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]  # (3, 3)
Shape = NDArray[np.floating[Any]]  # (k, 2) points, or the corners of a convex outline in order

WORST_CONDITION = 1e6


def scaling(across: float, down: float, x: float = 0, y: float = 0) -> Matrix:
    """Scales, then shifts."""
    return np.array([[across, 0, x], [0, down, y], [0, 0, 1]], np.float64)


def moved(points: Shape, matrix: Matrix) -> Shape:
    if len(points) == 0:
        return points
    return np.asarray(cv2.perspectiveTransform(np.asarray(points, np.float64)[None], matrix)[0], np.float64)


def inverse(matrix: Matrix) -> Matrix:
    return np.asarray(cv2.invert(matrix)[1], np.float64)


def is_regular(matrix: Matrix) -> bool:
    """Whether a map can be inverted safely. One that collapses the plane onto a line or a point cannot."""
    return cv2.checkRange(matrix)[0] and cv2.invert(matrix, flags=cv2.DECOMP_SVD)[0] > 1 / WORST_CONDITION


def mirrors(matrix: Matrix) -> bool:
    return cv2.determinant(matrix) < 0


def area(outline: Shape) -> float:
    return cv2.contourArea(outline.astype(np.float32)) if len(outline) >= 3 else 0.0


def hull(points: Shape) -> Shape:
    return np.asarray(cv2.convexHull(points.astype(np.float32))[:, 0], np.float64)


def share_within(points: Shape, outline: Shape) -> float:
    """The share of the points that lie in a convex outline."""
    normals = (np.roll(outline, -1, axis=0) - outline) @ ((0, 1), (-1, 0))
    heights = normals @ points.T - np.vecdot(normals, outline)[:, None]
    return np.count_nonzero((heights >= 0).all(axis=0) | (heights <= 0).all(axis=0)) / max(len(points), 1)


def intersection(one: Shape, other: Shape) -> Shape:
    """Of two convex outlines."""
    zoom = 1000  # OpenCV's tolerances expect pixels.
    _, corners = cv2.intersectConvexConvex(
        (hull(one) * zoom).astype(np.float32), (hull(other) * zoom).astype(np.float32)
    )
    return np.empty((0, 2)) if corners is None else np.asarray(corners[:, 0] / zoom, np.float64)


def shared_outline(ours: tuple[float, float], theirs: tuple[float, float], matrix: Matrix) -> Shape:
    """The part of their frame that our frame covers once moved. Frames are widths and heights."""
    outline = [(0, 0), (theirs[0], 0), theirs, (0, theirs[1])]
    across, down, depth = inverse(matrix)
    # Our four sides are half-planes in their frame, which holds even if our horizon crosses it.
    for side in across, down, ours[0] * depth - across, ours[1] * depth - down:
        a, b, c = side.tolist()
        heights, corners = [a * x + b * y + c for x, y in outline], []
        for n, (x, y) in enumerate(outline):
            if (heights[n - 1] < 0) != (heights[n] < 0):
                back, (last_x, last_y) = heights[n] / (heights[n] - heights[n - 1]), outline[n - 1]
                corners.append((x + back * (last_x - x), y + back * (last_y - y)))
            if heights[n] >= 0:
                corners.append((x, y))
        outline = corners
    return np.array(outline, np.float64).reshape(-1, 2)


def distances(start: Shape, end: Shape, matrix: Matrix) -> NDArray[np.float64]:
    """What a map leaves between each pair of points."""
    return np.abs(_complex(moved(start, matrix) - end))


def misfit(start: Shape, end: Shape, matrix: Matrix) -> float:
    return median(distances(start, end, matrix))


def plain_misfit(start: Shape, end: Shape) -> float:
    """The misfit of the best plain map: a similarity, mirrored or not, or an upright stretch."""
    if len(start) < 3:
        return 0
    here, there = (side - side.sum() / len(side) for side in (_complex(start), _complex(end)))
    fits = [_fitted(side, there) for side in (here, here.conj())]
    fits.append(_fitted(here.real, there.real) + 1j * _fitted(here.imag, there.imag))
    return min(median(np.abs(fit - there)) for fit in fits)


def median(values: NDArray[Any]) -> float:
    return float(np.sort(values)[len(values) // 2])


def _complex(points: Shape) -> NDArray[np.complex128]:
    return np.ascontiguousarray(points, np.float64).view(np.complex128)[:, 0]


def _fitted(given: NDArray[Any], wanted: NDArray[Any]) -> NDArray[Any]:
    """The multiple of `given` that is nearest to `wanted`."""
    return np.asarray(given * (np.vdot(given, wanted) / (np.vdot(given, given) + 1e-12)))
