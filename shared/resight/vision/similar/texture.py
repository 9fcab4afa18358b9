"""Rotation-invariant local binary patterns (Ojala et al., 2002)."""

from functools import cache

import cv2
import numpy as np

from resight.vision.arrays import Bytes
from resight.vision.compiled import kernel

KINDS = 10  # an arc of 0 to 8 brighter neighbours, or no single arc
RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def patterns(grey: Bytes, margin: int = 0) -> Bytes:
    """Each pixel's kind of pattern. A neighbour is brighter if it exceeds the pixel by more than `margin`."""
    padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return _patterns(np.asarray(padded, np.uint8), margin, _kinds())


@kernel
def _patterns(padded: Bytes, margin: int, kinds: Bytes) -> Bytes:
    rows, columns = padded.shape[0] - 2, padded.shape[1] - 2
    found = np.zeros((rows, columns), np.uint8)
    for y in range(rows):
        codes, centres = found[y], padded[y + 1, 1:]
        for bit, (down, across) in enumerate(RING):
            neighbours = padded[y + down, across:]
            for x in range(columns):
                codes[x] |= np.uint8(np.int16(neighbours[x]) > np.int16(centres[x] + margin)) << bit
        for x in range(columns):
            codes[x] = kinds[codes[x]]
    return found


@cache
def _kinds() -> Bytes:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), KINDS - 1).astype(np.uint8)
