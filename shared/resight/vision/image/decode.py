"""One picture from a file's bytes, and back."""

from io import BytesIO

import numpy as np
from imagecodecs import jpeg8_encode

from resight.contract.status import Limits
from resight.vision.arrays import Bytes
from resight.vision.image.picture import Box, Picture
from resight.vision.image.reader import Reader


def decode(data: bytes, longest: int, max_pixels: int, region: Box | None = None) -> Picture:
    """The picture, first page or first frame, or its `region`, at most `longest` pixels a side."""
    with Reader(BytesIO(data), Limits(max_image_pixels=max_pixels)) as reader:
        return reader.render(longest, region=region)


def encode_jpeg(pixels: Bytes, quality: int) -> bytes:
    """RGB or grey pixels as a JPEG file with no metadata."""
    return bytes(jpeg8_encode(np.ascontiguousarray(pixels), quality))
