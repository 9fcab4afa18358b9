"""Tiny copies of the moments that one indexed frame stands for.

The indexed frame finds the scene. It cannot say which of several similar spans a screenshot comes from,
since it shows only one moment of its own. The storyboard shows them all.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from resight.vision.arrays import Bytes
from resight.vision.image.resample import resampled

SIZE = (48, 32)  # of a moment of any shape. JPEG's blocks divide it, so neighbours do not bleed.
# At this size, subsampled colours would differ more than the moments of a quiet scene do.
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


def storyboard(moments: Iterable[Bytes]) -> Bytes:
    """A JPEG of these RGB pictures, one below the other."""
    column = np.vstack([_tiny(pixels) for pixels in moments])
    return np.asarray(
        cv2.imencode(".jpg", cv2.cvtColor(column, cv2.COLOR_RGB2BGR), JPEG)[1], np.uint8
    ).ravel()


def least_error(frame: Bytes, board: Bytes) -> float:
    """The mean squared difference of a whole frame, as a JPEG, from the moment that is most like it."""
    ours, moments = _tiny(_decoded(frame)).astype(np.float32).ravel(), _decoded(board)
    return float(np.square(moments.reshape(-1, ours.size) - ours).mean(axis=1).min())


def _tiny(pixels: Bytes) -> Bytes:
    """Blurred, which hides how each was reduced, and compresses with less error."""
    return np.asarray(cv2.blur(resampled(pixels, SIZE), (2, 2)), np.uint8)


def _decoded(jpeg: Bytes) -> Bytes:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
