"""Getting a worker process ready before its first task."""

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from resight.contract.collections import CodeBits, CollectionSettings
from resight.vision.arrays import Bytes
from resight.vision.image.picture import Picture, resized
from resight.vision.index.postings import binary_codes
from resight.vision.index.vocabulary import root_sift, shipped


def use_one_thread() -> None:
    """Services scale by process. Threads inside one would only fight over the same cores."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def sample_picture() -> Picture:
    """Blotches with enough detail to take every path that a photo does."""
    pixels = resized(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8), 320)
    return Picture(pixels, (320, 240), (0, 0, 320, 240))


def sample_codes() -> Bytes:
    """Loads the vocabulary and the binarizers on the way."""
    roots = root_sift(np.arange(256, dtype=np.uint8).reshape(2, -1))
    shipped().words(roots, 1)
    for bits in CodeBits:
        binary_codes(roots, CollectionSettings(code_bits=bits))
    return binary_codes(shipped().whiten(roots), CollectionSettings())[:1]
