"""Small picture files for tests of the client and the command."""

from io import BytesIO

import numpy as np
import skimage.data
from PIL import Image


def photo(name):
    return Image.fromarray(getattr(skimage.data, name)())


def jpeg(image, quality=90):
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def blots(seed, side=64):
    """A JPEG that is quick to index, and unlike that of any other seed."""
    coarse = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
    return jpeg(Image.fromarray(coarse).resize((side, side), Image.Resampling.BICUBIC))


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
