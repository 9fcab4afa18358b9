"""A feature's two keys, and the bytes that stand for it in the index's two tables.

The visual table has a list for each visual word. A body is the first half of the feature's binary code, then
its keypoint. Among features that share a word, the other half tells next to nothing more.
The code table has a list for each hash of a code word. A body is more of that hash, and the visual word.
"""

import math

import numpy as np

from resight.contract.collections import CodeBits, CollectionSettings
from resight.vision.arrays import Bytes, Floats, Ints
from resight.vision.index.binarize import binarize

KEYPOINT_BYTES = 4
POSITION_STEPS = 1024  # 10 bits
STEPS = 64  # 6 bits, for the diameter and for the angle
STEPS_AN_OCTAVE = 6
WORD_BITS = 20
CHECK_BITS = 12
CHECK_MASK = (1 << CHECK_BITS) - 1 << WORD_BITS  # in a link
CODE_LIST_BITS = 18
# A long code has two bits a dimension, which would be equal at an alpha of 0. With this one they say
# whether the dimension is low, middling or high.
THREE_LEVEL_ALPHA = 0.035
GOLDEN = 0x9E3779B1  # Fibonacci hashing spreads similar code words over the lists.


def code_bytes(settings: CollectionSettings) -> int:
    """How much of a code a posting holds."""
    return settings.code_bits // 16


def binary_codes(vectors: Floats, settings: CollectionSettings) -> Bytes:
    """(n, 128) RootSIFT, whitened if the settings say so, as (n, `code_bytes`)."""
    alpha = settings.alpha or (THREE_LEVEL_ALPHA if settings.code_bits == CodeBits.LONG else 0)
    return binarize(vectors, settings.code_bits, alpha)[:, : code_bytes(settings)]


def pack_keypoints(keypoints: Floats) -> Bytes:
    """(n, 4) keypoints, in units of the picture's longest side, as (n, KEYPOINT_BYTES)."""
    x, y = np.clip(keypoints[:, :2] * POSITION_STEPS, 0, POSITION_STEPS - 1).astype(np.uint32).T
    smallness = np.clip(np.rint(-np.log2(keypoints[:, 2]) * STEPS_AN_OCTAVE), 0, STEPS - 1).astype(np.uint32)
    angle = (np.rint(keypoints[:, 3] * STEPS / math.tau) % STEPS).astype(np.uint32)
    return _as_bytes(x << 22 | y << 12 | smallness << 6 | angle)


def unpack_keypoints(bits: Ints) -> Floats:
    columns = (
        ((bits >> 22) + 0.5) / POSITION_STEPS,
        ((bits >> 12) % POSITION_STEPS + 0.5) / POSITION_STEPS,
        np.exp2((bits >> 6) % STEPS / -STEPS_AN_OCTAVE),
        bits % STEPS * (math.tau / STEPS),
    )
    return np.stack(columns, axis=1, dtype=np.float32)


def code_words(codes: Bytes) -> Ints:
    """The first 32 bits of (..., bytes) codes."""
    return np.ascontiguousarray(codes[..., :4]).view("<u4")[..., 0]


def code_keys(words: Ints) -> tuple[Ints, Ints]:
    """The list and the check bits of each code word."""
    hashed = words * np.uint32(GOLDEN)
    return (hashed >> (32 - CODE_LIST_BITS)).astype(np.int32), (hashed >> 2) % (1 << CHECK_BITS)


def pack_links(checks: Ints, words: Ints) -> Bytes:
    """(n, 4) bodies of the code table."""
    return _as_bytes(checks.astype(np.uint32) << WORD_BITS | words.astype(np.uint32))


def _as_bytes(numbers: Ints) -> Bytes:
    return numbers.astype("<u4").view(np.uint8).reshape(-1, 4)
