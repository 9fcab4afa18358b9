"""Colour and texture histograms: what a picture looks like, where no model says what it shows."""

import cv2
import numpy as np

from resight.vision import texture
from resight.vision.arrays import Bytes, Floats
from resight.vision.vectors import unit

SIDES = (192, 96, 48)  # texture is counted at each
COLOURS = (12, 3, 3)  # bins of hue, saturation and value
MARGINS = (2, 12)  # grey levels: patterns of any contrast, and of strong contrast
TEXTURE_WEIGHT = 1.5  # against colour


def palette(pixels: Bytes) -> Floats:
    """A unit vector. The middle of the picture, where the subject tends to be, is counted once more."""
    colours, textures = [], []
    for side in SIDES:
        pixels = np.asarray(
            cv2.resize(
                pixels, (side, side), interpolation=cv2.INTER_AREA if side < SIDES[0] else cv2.INTER_LINEAR
            ),
            np.uint8,
        )
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        for margin in MARGINS:
            kinds = texture.patterns(grey, margin)
            textures += [
                cv2.calcHist([part], [0], None, [texture.KINDS], [0, texture.KINDS]) for part in _parts(kinds)
            ]
    for part in _parts(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), np.uint8)):
        colours.append(cv2.calcHist([part], [0, 1, 2], None, COLOURS, [0, 180, 0, 256, 0, 256]))
    return unit(np.concatenate([_rooted(colours), TEXTURE_WEIGHT * _rooted(textures)]))


def _parts(plane: Bytes) -> tuple[Bytes, Bytes]:
    quarter = len(plane) // 4
    return plane, plane[quarter:-quarter, quarter:-quarter]


def _rooted(histograms: list[cv2.typing.MatLike]) -> Floats:
    """Square roots make the dot product Hellinger's affinity."""
    return unit(np.concatenate([unit(np.sqrt(counts.ravel())) for counts in histograms]))
