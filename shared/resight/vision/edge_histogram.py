"""The edge histogram descriptor of MPEG-7."""

import cv2
import numpy as np

from resight.vision.arrays import Bools, Bytes, Floats
from resight.vision.vectors import differences

SUB_IMAGES = 4  # a side
BLOCKS = 8  # a side of each sub-image: the standard asks for about 1,100 in all
THRESHOLD = 11  # grey levels: a weaker block has no edge

# Over a block's quarters, row by row: vertical, horizontal, 45 degrees, 135 degrees and no direction.
ROOT = 2**0.5
FILTERS = ((1, -1, 1, -1), (1, 1, -1, -1), (ROOT, 0, 0, -ROOT), (0, ROOT, -ROOT, 0), (2, -2, -2, 2))


def edge_histogram(edges: Bools) -> Bytes:
    """(80,) for each sub-image, the share of its blocks with each type of edge, out of 255."""
    side = SUB_IMAGES * BLOCKS
    means = cv2.resize(edges * np.float32(255), (2 * side, 2 * side), interpolation=cv2.INTER_AREA)
    quarters = means.reshape(side, 2, side, 2).swapaxes(1, 2).reshape(-1, 4)
    strengths = np.abs(quarters @ np.transpose(FILTERS))
    votes = np.eye(len(FILTERS))[strengths.argmax(axis=1)] * (
        strengths.max(axis=1, keepdims=True) >= THRESHOLD
    )
    shares = votes.reshape(SUB_IMAGES, BLOCKS, SUB_IMAGES, BLOCKS, -1).mean(axis=(1, 3))
    return np.asarray(np.rint(255 * shares).ravel(), np.uint8)


def histogram_distances(histograms: Bytes, sketch: Bools) -> Floats:
    """(n,) the L1 distance to the sketch's histogram, for each sub-image."""
    return differences(histograms, edge_histogram(sketch), squared=False) / np.float32(255 * SUB_IMAGES**2)
