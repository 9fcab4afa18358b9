"""JPEG: a quick way to a whole file's pixels, and the mending of one that has lost its end."""

import os
import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO

import cv2
import numpy as np
from PIL import Image

from resight.vision.arrays import Bytes

END_MARKER = b"\xff\xd9"
MAX_MISSING = 0.15  # of the rows
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
START_OF_SCAN = 0xDA
QUICK_BYTES = 32 << 20  # A longer file is not held in memory.
# OpenCV's names speak of grey, but these flags only reduce.
ZOOM_FLAGS = {
    1: 0,
    1 / 2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    1 / 4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    1 / 8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}


def decoded(file: IO[bytes], zoom: float) -> Bytes | None:
    """RGB pixels as stored, without the two copies that Pillow makes. None if the file needs more care."""
    if file.seek(0, os.SEEK_END) > QUICK_BYTES:
        return None
    file.seek(0)
    if not (data := file.read()).endswith(END_MARKER):
        return None
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION | ZOOM_FLAGS[zoom]
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:  # It has limits of its own on a picture's size.
        return None
    return None if pixels is None else np.asarray(pixels, np.uint8)


def completed(data: bytes) -> bytes | None:
    """The file with an end marker, or None if much of its picture is missing. Viewers do the same."""
    data += END_MARKER
    image = Image.open(BytesIO(data), formats=["JPEG"])
    if image.info.get("progressive"):
        return data if any(map(_completes_brightness, _scans(data))) else None
    image.draft("L", (1, 1))
    rows = np.asarray(image).reshape(image.height, -1)
    # libjpeg fills what is missing with middle grey.
    is_missing = (np.abs(rows.astype(int) - 128) <= 1).all(axis=1)
    return data if np.cumprod(is_missing[::-1]).mean() <= MAX_MISSING else None


def _scans(data: bytes) -> Iterator[bytes]:
    """The header of each scan."""
    at = 2
    while (marker := MARKER.search(data, at)) and marker[0] != END_MARKER:
        at = marker.end() + max(2, int.from_bytes(data[marker.end() : marker.end() + 2]))
        if marker[0][1] == START_OF_SCAN:
            yield data[marker.end() + 2 : at]


def _completes_brightness(scan: bytes) -> bool:
    """Whether a progressive scan brings the last bit of the finest detail of the first component."""
    return len(scan) == 6 and scan[1] in b"\0\1RY" and scan[4] == 63 and scan[5] & 0x0F == 0
