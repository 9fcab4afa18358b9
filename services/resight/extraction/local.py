"""Local features, and the pixels that verification compares: what `match` knows of a picture."""

from typing import NamedTuple

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.threads import Ahead
from resight.vision.arrays import Bytes, Descriptors
from resight.vision.image.decode import encode_jpeg
from resight.vision.image.picture import Picture, resized
from resight.vision.sift import detect, in_units
from resight.vision.sift.text_regions import is_print, text_regions


class Budget(NamedTuple):
    """More of either finds smaller parts of a picture, and costs time. Stored features also cost memory."""

    longest: int
    features: int


STORED = {"normal": Budget(512, 900), "high": Budget(1536, 7500)}
QUERY = {"normal": Budget(512, 800), "high": Budget(640, 1200)}

SMALLEST = 256  # Smaller pictures are enlarged to this, or they would have too few features.
# Small print can be read at this size, and a 12-megapixel JPEG still decodes at a quarter of its own.
SHARP_SIDE = 1000
THUMBNAIL_SIDE = 512
TEXT_STRENGTH = 0.1  # Text gets the features that the rest of the picture leaves over.
QUALITY = 85
STORED_QUALITY = 75  # of stored thumbnails, which are a third of an image's descriptors


def working_size(settings: CollectionSettings, *, query: bool) -> int:
    """The longest side to decode a picture to."""
    return max(_budget(settings, query).longest, SHARP_SIDE)


def describe_local(picture: Picture, settings: CollectionSettings, *, query: bool) -> Descriptors:
    """Keypoints, their SIFT descriptors and where text lies. Stored print also keeps its `sharp` pixels."""
    budget, full = _budget(settings, query), max(picture.grey.shape)
    grey = resized(picture.grey, min(max(full, SMALLEST), budget.longest))
    text = Ahead(lambda: text_regions(grey)).start()
    features = detect(
        grey, budget.features, lambda: np.where(text.result(), TEXT_STRENGTH, 1).astype(np.float32)
    )
    keypoints, sift = in_units(features, max(grey.shape))
    described: Descriptors = {"keypoints": keypoints, "sift": sift, "text_regions": text.result()}
    if not query and has_sharp(picture) and is_print(resized(grey, THUMBNAIL_SIDE), text.result()):
        described["sharp"] = sharp(picture.grey)
    return described


def thumbnail(picture: Picture, *, query: bool) -> Descriptors:
    return {"thumbnail": _jpeg(picture.pixels, THUMBNAIL_SIDE, QUALITY if query else STORED_QUALITY)}


def has_sharp(picture: Picture) -> bool:
    return bool(max(picture.grey.shape) > THUMBNAIL_SIDE)


def sharp(grey: Bytes) -> Bytes:
    """A grey JPEG that shows more than the thumbnail: small print, or the small things on a shelf."""
    return _jpeg(grey, SHARP_SIDE, QUALITY)


def _jpeg(pixels: Bytes, longest: int, quality: int) -> Bytes:
    reduced = resized(pixels, min(longest, max(pixels.shape[:2])))
    return np.frombuffer(encode_jpeg(reduced, quality), np.uint8)


def _budget(settings: CollectionSettings, query: bool) -> Budget:
    return (QUERY if query else STORED)[settings.detail]
