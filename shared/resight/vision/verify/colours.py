"""Whether two aligned pictures have the same colours, whatever the light was.

Our picture is first given their exposure and white balance. Colours are then compared as log chromaticity,
in which shading cancels.
"""

import math

import cv2
import numpy as np

from resight.vision.arrays import Bools, Floats
from resight.vision.verify.cells import mean
from resight.vision.verify.overlap import CELL, Canvas, shrunk
from resight.vision.verify.subject import GROUND, Subject

BLOCK = CELL // 2  # pixels of the canvas that are averaged, each way
BLACK = 24  # added to each channel, so that noise in the shadows is not taken for colour
OPPONENTS = (np.array([[1, -1, 0], [1, 1, -2]]) / [[2**0.5], [6**0.5]]).astype(np.float32)
MOST_CAST = 1.35  # the most that light is taken to change one channel against the others
COLOURED = 0.12  # the chromaticity from which a hue means something
SAME_HUE, OTHER_HUE = 0.94, 0.75  # cosines
FEWEST_FOR_LIGHT = 8  # blocks that the light is estimated from


class Colours:
    """Arrays have a column for each block of the canvas.

    `found` are the cells with the same shapes in both pictures: a carton's front, but not the hand on it.
    """

    def __init__(self, canvas: Canvas, found: Bools) -> None:
        inside, overlap = shrunk(canvas.inside, BLOCK), canvas.overlap
        our_rgb, their_rgb = (shrunk(rgb, BLOCK).reshape(-1, 3).T.copy() for rgb in canvas.colours)
        self._shown = (
            inside.ravel() * _is_subject(their_rgb, overlap.theirs) * _is_subject(our_rgb, overlap.ours)
        )
        self._matched = self._shown * found.repeat(2, axis=0).repeat(2, axis=1).ravel()
        lit = self._matched if self._matched.sum() > FEWEST_FOR_LIGHT else inside.ravel()
        self._gains = _gains(our_rgb, their_rgb, lit)
        ours, theirs = (
            OPPONENTS @ np.log(rgb + BLACK) for rgb in (our_rgb * self._gains[:, None], their_rgb)
        )
        self._channels = np.concatenate([ours, theirs, our_rgb / 255, their_rgb / 255])
        self._our_chroma, self._their_chroma, self._distances = (
            np.sqrt(a * a + b * b) for a, b in (ours, theirs, ours - theirs)
        )
        self._cosines = (ours * theirs).sum(axis=0) / (self._our_chroma * self._their_chroma + 1e-6)
        self._coloured = np.minimum(self._our_chroma, self._their_chroma) > COLOURED
        changed = (self._coloured & (self._cosines < OTHER_HUE) & (self._shown > 0.5)).reshape(inside.shape)
        # A map of the canvas that marks where the hue has changed.
        self.changed = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, 2), np.uint8)) > 0

    def agreement(self) -> dict[str, float]:
        ours, theirs, shown, gains = (
            self._our_chroma,
            self._their_chroma,
            self._shown,
            np.log(self._gains).tolist(),
        )
        return self._compared(shown) | {
            "our chroma": mean(ours, shown),
            "their chroma": mean(theirs, shown),
            "colour cast": max(gains) - min(gains),
            "exposure": abs(sum(gains)) / 3,
            "colour lost": mean((theirs > 2 * COLOURED) & (ours < theirs / 3), shown),
            "colour gained": mean((ours > 2 * COLOURED) & (theirs < ours / 3), shown),
        }

    def agreement_of_shapes(self) -> dict[str, float]:
        return {f"{name} where shapes match": value for name, value in self._compared(self._matched).items()}

    def _compared(self, weights: Floats) -> dict[str, float]:
        shares = weights / (weights.sum() + 1e-6)
        centred = self._channels - (self._channels @ shares)[:, None]
        covariance = ((centred * shares) @ centred.T).astype(np.float64)
        spread = covariance.diagonal().tolist()
        kept = self._coloured & (self._cosines > SAME_HUE)
        return {
            "colour correlation": (covariance[0, 2] + covariance[1, 3])
            / math.sqrt(sum(spread[:2]) * sum(spread[2:4]) + 1e-9),
            "colour distance": mean(self._distances, weights),
            "hue agreement": mean(self._cosines, weights * self._our_chroma * self._their_chroma),
            "hue kept": mean(kept, weights * (self._their_chroma > COLOURED)),
            "hue changed": mean(self.changed, weights),
            "misfit of a colour filter": _unexplained(covariance[4:, 4:]),
        }


def _is_subject(rgb: Floats, picture: Subject) -> Bools | bool:
    return picture.ground is None or np.abs(rgb - picture.ground).max(axis=0) > GROUND


def _gains(ours: Floats, theirs: Floats, weights: Floats) -> Floats:
    """(3,) what makes our brightest parts like theirs: the white-patch estimate of the light."""
    brightest = (np.square(np.square(rgb / 255)) @ weights + 1e-4 for rgb in (theirs, ours))
    gains = (np.divide(*brightest) ** 0.25).tolist()
    middle = math.prod(gains) ** (1 / 3)
    return np.array([min(max(gain, middle / MOST_CAST), middle * MOST_CAST) for gain in gains], np.float32)


def _unexplained(covariance: Floats) -> float:
    """The share of the first three channels' variance that no linear filter of the other three explains."""
    ours, shared, theirs = covariance[:3, :3], covariance[3:, :3], covariance[3:, 3:]
    _, best = cv2.solve(theirs + 1e-6 * np.eye(3), shared)
    return max(0, float(ours.trace() - np.vdot(best, shared))) / (float(ours.trace()) + 1e-9)
