"""A picture's signature: a tiny copy of it. Unlike local features, it also describes a plain drawing."""

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Descriptors, Floats
from resight.vision.image.decode import decode
from resight.vision.vectors import unit

SIGNATURE_ROW = "signature"
LUMA_SIDE, CHROMA_SIDE = 18, 3
WIDTH = 352
DECODED_SIDE = 126
MINIATURE_SIDE = 96
MINIATURE_WIDTH = MINIATURE_SIDE**2 + 2 * LUMA_SIDE**2
THUMBNAIL_SIDE = 512
MAX_THUMBNAIL_PIXELS = 1 << 24

BROAD_WEIGHT = 0.25  # Unrelated pictures often share broad shapes, such as a bright sky.
CHROMA_WEIGHT = 0.4  # Low, so that a grey or tinted edit lies near its original.
NOISE_FLOOR = 3  # Levels. Fainter structure counts for little, so flat pictures are not told apart by noise.
LEVELS = np.iinfo(np.int16).max


def signature(pixels: Bytes) -> Bytes:
    """A unit vector as 16-bit numbers. Eight bits would lose a changed figure in the rounding."""
    tiny = cv2.resize(pixels.astype(np.float32), (LUMA_SIDE, LUMA_SIDE), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(tiny, cv2.COLOR_RGB2YCrCb)  # Of floats, chroma is centred on a half.
    luma = colours[..., 0]
    chroma = cv2.resize(colours, (CHROMA_SIDE, CHROMA_SIDE), interpolation=cv2.INTER_AREA)[..., 1:] - 0.5
    mean = luma.mean()
    structure = luma - mean - (1 - BROAD_WEIGHT) * (cv2.GaussianBlur(luma, (0, 0), 2) - mean)
    levels = np.array([mean / 8, NOISE_FLOOR * LUMA_SIDE])
    vector = unit(np.concatenate([structure, CHROMA_WEIGHT * chroma, levels], axis=None, dtype=np.float32))
    return np.rint(np.pad(vector, (0, WIDTH - len(vector))) * LEVELS).astype("<i2").view(np.uint8)


def signature_rows(descriptors: Descriptors) -> dict[str, Bytes]:
    """The index's row. Where descriptors lack it, as in format 1, it is made from their thumbnail."""
    if SIGNATURE_ROW in descriptors:
        return {SIGNATURE_ROW: descriptors[SIGNATURE_ROW]}
    return {SIGNATURE_ROW: thumbnail_signature(descriptors["thumbnail"].tobytes())}


def thumbnail_signature(thumbnail: bytes) -> Bytes:
    return signature(thumbnail_pixels(thumbnail, DECODED_SIDE))


def miniature(thumbnail: bytes) -> Floats:
    """Like a signature, but fine enough to tell which of many forms on one template a copy was made from."""
    colours = cv2.cvtColor(thumbnail_pixels(thumbnail, THUMBNAIL_SIDE), cv2.COLOR_RGB2YCrCb).astype(
        np.float32
    )
    luma = cv2.resize(colours[..., 0], (MINIATURE_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    chroma = cv2.resize(colours, (LUMA_SIDE,) * 2, interpolation=cv2.INTER_AREA)[..., 1:]
    return np.concatenate([luma.ravel(), chroma.ravel()], dtype=np.float32)


def thumbnail_pixels(thumbnail: bytes, longest: int) -> Bytes:
    return decode(thumbnail, longest, MAX_THUMBNAIL_PIXELS).pixels


def vectors(signatures: Bytes) -> Floats:
    """(n, WIDTH) unit vectors."""
    return unit(np.ascontiguousarray(signatures).view("<i2").astype(np.float32))
