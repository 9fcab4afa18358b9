"""Getting a worker process ready before its first task."""

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from resight.vision.picture import Picture, resized


def use_one_thread() -> None:
    """Services scale by process. Threads inside one would only fight over the same cores."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def practice_picture() -> Picture:
    """Blotches with enough detail to take every path that a photo does."""
    pixels = resized(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8), 320)
    return Picture(pixels, (320, 240), (0, 0, 320, 240))
