"""The compact form in which a picture's largest arrays are stored. Unpacking restores types and shapes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from resight.vision.arrays import Bytes, Descriptors, Floats

PACKED = ".packed"  # ends the name of an array in that form. Format 1 has none.
SIFT_SIZE = 128
KEYPOINT_STEPS = np.array([1, 1, 1, math.tau], np.float32) / 0xFFFF  # x, y, diameter and angle
STEP_BYTES = 4  # end a vector's code

_BYTES = np.arange(256, dtype=np.uint8)
# Features are compared as RootSIFT, so even steps of the square root lose least.
_ROOTS = np.rint(np.sqrt(_BYTES, dtype=np.float32)).clip(0, 15).astype(np.uint8)
_SIGNED = _BYTES.view(np.int8) / 2
_SIGNED_ROOTS = (np.rint(np.sign(_SIGNED) * np.sqrt(np.abs(_SIGNED))).clip(-8, 7) + 8).astype(np.uint8)


def packed(descriptors: Descriptors) -> Descriptors:
    kept = {name: array for name, array in descriptors.items() if name not in CODECS}
    return kept | {name + PACKED: CODECS[name].pack(descriptors[name]) for name in descriptors.keys() - kept}


def unpacked(stored: Descriptors) -> Descriptors:
    descriptors = {}
    for label, array in stored.items():
        name = label.removesuffix(PACKED)
        descriptors[name] = array if name == label else CODECS[name].unpack(array)
    return descriptors


def _pack_sift(sift: Bytes) -> Bytes:
    return _joined(_ROOTS.take(sift))


def _unpack_sift(pairs: Bytes) -> Bytes:
    roots = _split(pairs)
    return np.multiply(roots, roots, out=roots).reshape(-1, SIFT_SIZE)


def _pack_keypoints(keypoints: Floats) -> NDArray[np.uint16]:
    within = np.column_stack([keypoints[:, :3], keypoints[:, 3] % math.tau])
    return np.asarray(np.rint(within / KEYPOINT_STEPS).clip(0, 0xFFFF), np.uint16)


def _unpack_keypoints(steps: NDArray[np.uint16]) -> Floats:
    return np.asarray(steps * KEYPOINT_STEPS, np.float32)


def _pack_vector(code: Bytes) -> Bytes:
    """The rounding errors of a long vector cancel in a dot product."""
    return np.append(_joined(_SIGNED_ROOTS.take(code[:-STEP_BYTES])), code[-STEP_BYTES:])


def _unpack_vector(pairs: Bytes) -> Bytes:
    roots = _split(pairs[:-STEP_BYTES]).view(np.int8) - 8
    return np.append((2 * roots * np.abs(roots)).view(np.uint8), pairs[-STEP_BYTES:])


def _pack_mask(mask: Bytes) -> Bytes:
    """A bit a cell. One more set bit marks the end of each row."""
    return np.packbits(np.column_stack([mask, np.ones(len(mask), np.uint8)]), axis=1)


def _unpack_mask(bits: Bytes) -> Bytes:
    return np.unpackbits(bits, axis=1, count=np.unpackbits(bits[0]).nonzero()[0][-1])


def _joined(nibbles: Bytes) -> Bytes:
    """Two values a byte. The first half takes the low bits, so that unpacking runs in order."""
    low, high = nibbles.reshape(2, -1)
    return np.asarray(high * 16 + low, np.uint8)


def _split(pairs: Bytes) -> Bytes:
    nibbles = np.empty((2, len(pairs)), np.uint8)
    np.bitwise_and(pairs, 15, out=nibbles[0])
    np.right_shift(pairs, 4, out=nibbles[1])
    return nibbles.ravel()


class Codec(NamedTuple):
    pack: Callable[[NDArray[Any]], NDArray[Any]]
    unpack: Callable[[NDArray[Any]], NDArray[Any]]


CODECS = {
    "sift": Codec(_pack_sift, _unpack_sift),
    "keypoints": Codec(_pack_keypoints, _unpack_keypoints),
    "layout": Codec(_pack_vector, _unpack_vector),
    "text_regions": Codec(_pack_mask, _unpack_mask),
}
