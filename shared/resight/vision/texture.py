"""Rotation-invariant local binary patterns (Ojala et al., 2002)."""

from functools import cache

import cv2
import numpy as np

from resight.vision.arrays import Bytes

KINDS = 10  # an arc of 0 to 8 brighter neighbours, or no single arc
RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def patterns(grey: Bytes, margin: int = 0) -> Bytes:
    """Each pixel's kind of pattern. A neighbour is brighter if it exceeds the pixel by more than `margin`."""
    rows, columns = grey.shape
    padded, level = np.pad(grey, 1, mode="edge"), np.minimum(grey, 255 - margin) + np.uint8(margin)
    codes = np.zeros_like(grey)
    for bit, (y, x) in enumerate(RING):
        codes += (padded[y : y + rows, x : x + columns] > level).view(np.uint8) * np.uint8(1 << bit)
    return np.asarray(cv2.LUT(codes, _kinds()), np.uint8)


@cache
def _kinds() -> Bytes:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), KINDS - 1).astype(np.uint8)
