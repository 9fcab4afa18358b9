"""How much two aligned pictures differ in their pixels. It tells the frames of one scene apart."""

import cv2
import numpy as np

from resight.vision.arrays import Descriptors, Floats
from resight.vision.image.picture import resized
from resight.vision.image.storyboard import least_error

SIDE = 96  # pixels. More would see the errors of alignment and compression, and less would miss small motion.
UNCOVERED = 25.0  # levels: what a pixel counts for where the other picture does not reach


def residual(ours: Descriptors, theirs: Descriptors, transform: list[list[float]]) -> float:
    """The mean squared difference of their thumbnails. `transform` maps our pixels to theirs.

    It may follow a moving subject, so they are also laid edge to edge, and the smallest difference counts.
    Their other moments count too, if they have a storyboard.
    """
    (our_pixels, from_ours), (their_pixels, from_theirs) = _small(ours), _small(theirs)
    errors = []
    for matrix in np.array(transform), np.diag([*theirs["size"] / ours["size"], 1]):
        forward = np.linalg.inv(from_theirs) @ matrix @ from_ours
        backward = np.linalg.pinv(forward)
        errors.append(
            (_error(our_pixels, their_pixels, forward) + _error(their_pixels, our_pixels, backward)) / 2
        )
    if "storyboard" in theirs:
        errors.append(least_error(ours["thumbnail"], theirs["storyboard"]))
    return min(errors)


def _small(descriptors: Descriptors) -> tuple[Floats, Floats]:
    """The reduced thumbnail, and the map from its pixels to the original's."""
    pixels = resized(np.asarray(cv2.imdecode(descriptors["thumbnail"], cv2.IMREAD_REDUCED_COLOR_2)), SIDE)
    x, y, width, height = descriptors["box"].tolist()
    across, down = width / pixels.shape[1], height / pixels.shape[0]
    to_original = np.array([[across, 0, x + across / 2], [0, down, y + down / 2], [0, 0, 1]])
    return np.asarray(cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 0.8), np.float32), to_original


def _error(first: Floats, second: Floats, matrix: Floats) -> float:
    """Over the pixels of `first`, which `matrix` maps to those of `second`."""
    size, flags = (first.shape[1], first.shape[0]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpPerspective(second, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpPerspective(np.ones(second.shape[:2], np.float32), matrix, size, flags=flags)
    return float(np.mean(covered * np.square(first - laid).mean(axis=2) + (1 - covered) * UNCOVERED**2))
