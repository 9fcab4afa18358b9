"""Colour and texture histograms, which stand in for the embedding in a collection with no model."""

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Floats
from resight.vision.image.picture import OVERVIEW_SIDE, resized
from resight.vision.similar import texture
from resight.vision.vectors import unit

COLOURS = (12, 3, 3)  # bins of hue, saturation and value
GREY_MARGINS, CHROMA_MARGINS = (2, 12), (1, 4)  # levels: patterns of faint contrast, and of strong contrast
TEXTURE_WEIGHT = 3.5  # against colour, whose histograms differ far more from picture to picture


def palette(pixels: Bytes) -> Floats:
    """A unit vector of square roots, so that a dot product is Hellinger's affinity."""
    fine = resized(pixels, OVERVIEW_SIDE)
    medium = resized(fine, OVERVIEW_SIDE // 2)
    rough = resized(medium, OVERVIEW_SIDE // 4)
    planes = [(cv2.cvtColor(scale, cv2.COLOR_RGB2GRAY), GREY_MARGINS) for scale in (fine, medium, rough)]
    planes += [
        (chroma, CHROMA_MARGINS) for chroma in cv2.split(cv2.cvtColor(medium, cv2.COLOR_RGB2YCrCb))[1:]
    ]
    counts = [_counts(np.asarray(plane, np.uint8), margin) for plane, margins in planes for margin in margins]
    textures = unit(np.sqrt(counts))
    hsv = cv2.cvtColor(rough, cv2.COLOR_RGB2HSV)
    colours = cv2.calcHist([hsv], [0, 1, 2], None, COLOURS, [0, 180, 0, 256, 0, 256])
    return unit(np.append(unit(np.sqrt(colours.ravel())), TEXTURE_WEIGHT * unit(textures.ravel())))


def _counts(plane: Bytes, margin: int) -> Floats:
    counts = cv2.calcHist([texture.patterns(plane, margin)], [0], None, [texture.KINDS], [0, texture.KINDS])
    return np.asarray(counts.ravel(), np.float32)
