"""Rotation-invariant local binary patterns (Ojala et al., 2002)."""

from functools import cache

import cv2
import numpy as np

from resight.vision.arrays import Bytes
from resight.vision.compiled import kernel
from resight.vision.simd import full, load, maximum, store, where

KINDS = 10  # an arc of 0 to 8 brighter neighbours, or no single arc
RUN = 32  # pixels that are compared at once
RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def patterns(grey: Bytes, margin: int = 0) -> Bytes:
    """Each pixel's kind of pattern. A neighbour is brighter if it exceeds the pixel by more than `margin`."""
    framed = cv2.copyMakeBorder(grey, 1, 1, 1, RUN + 1, cv2.BORDER_REPLICATE)
    codes = _codes(np.asarray(framed, np.uint8), margin)[:, : grey.shape[1]]
    return np.asarray(cv2.LUT(codes, _kinds()), np.uint8)


@kernel
def _codes(framed: Bytes, margin: int) -> Bytes:
    """A bit for each brighter neighbour. The frame has a further RUN of pixels on the right."""
    codes = np.empty((len(framed) - 2, framed.shape[1]), np.uint8)
    for y in range(len(codes)):
        for x in range(0, framed.shape[1] - RUN - 2, RUN):
            centres, code = load(framed, (y + 1, x + 1), RUN), full(RUN, np.uint8(0))
            for bit, (down, across) in enumerate(RING):
                excess = maximum(load(framed, (y + down, x + across), RUN), centres) - centres
                code = where(excess > margin, code | 1 << bit, code)
            store(codes, (y, x), code)
    return codes


@cache
def _kinds() -> Bytes:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(axis=1)
    return np.where(changes <= 2, bits.sum(axis=1), KINDS - 1).astype(np.uint8)
