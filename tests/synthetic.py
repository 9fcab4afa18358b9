"""Any number of distinct pictures, each made from a seed."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def scene(seed, size=(320, 240)):
    """Overlapping shapes on a mottled ground: enough detail to match, and none shared between seeds."""
    random = np.random.default_rng(seed)
    picture = Image.fromarray(random.integers(0, 256, (12, 16, 3), np.uint8)).resize(size, Image.BICUBIC)
    pen = ImageDraw.Draw(picture)
    for _ in range(150):
        corners = random.uniform(0, size) + random.normal(0, max(size) / 30, (4, 2))
        pen.polygon(corners.ravel().tolist(), tuple(random.integers(0, 256, 3).tolist()))
    return picture.filter(ImageFilter.GaussianBlur(0.6))


def encoded(picture, format="JPEG", **options):
    file = BytesIO()
    picture.save(file, format, **({"quality": 90} | options))
    return file.getvalue()


def jpeg(seed, size=(320, 240)):
    return encoded(scene(seed, size))
