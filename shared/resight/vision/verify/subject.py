"""One picture of a pair, and the views of it whose features can be matched."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from resight.vision.arrays import Bytes, Descriptors, Floats, Ints
from resight.vision.index.hamming import as_words
from resight.vision.index.vocabulary import root_sift, shipped
from resight.vision.sift import Features, mirrored
from resight.vision.verify.geometry import Matrix, Shape, hull, median, scaling

FLIP = scaling(-1, 1)
BLANK_SPREAD = 24  # grey levels that the rim of a catalogue shot or a drawing spreads over
GROUND = 14  # grey levels from a blank background, within which a pixel belongs to it


class Whitened(NamedTuple):
    keypoints: Floats
    vectors: Floats  # (n, 128) whitened RootSIFT
    signs: Ints


@dataclass(frozen=True, eq=False)
class View:
    """Features of the picture as it is, or after it was warped, cleaned or inverted."""

    features: Features
    from_picture: Matrix = field(default_factory=lambda: np.eye(3))  # from the picture's units to the view's
    inverted: bool = False

    @cached_property
    def mirror(self) -> View:
        return View(mirrored(self.features, 1), FLIP @ self.from_picture, self.inverted)

    @cached_property
    def whitened(self) -> Whitened:
        vectors = shipped().whiten(root_sift(self.features.descriptors))
        return Whitened(self.features.frames, vectors, as_words(np.packbits(vectors > 0, axis=1)))


def both_ways(views: Iterable[View]) -> list[View]:
    return [side for view in views for side in (view, view.mirror)]


class Pyramid:
    """A picture and its halvings, each made when it is first wanted."""

    def __init__(self, pixels: Bytes) -> None:
        self._levels, self.longest = {0: pixels}, max(pixels.shape[:2])

    def __getitem__(self, level: int) -> Bytes:
        if level not in self._levels:
            self._levels[level] = np.asarray(cv2.pyrDown(self[level - 1]), np.uint8)
        return self._levels[level]


@dataclass(frozen=True, eq=False)
class Subject:
    """Coordinates are in units of the picture's longest side. What is derived from it is made once."""

    descriptors: Descriptors

    @cached_property
    def frame(self) -> tuple[float, float]:
        width, height = self.descriptors["box"][2:].tolist()
        return width / max(width, height), height / max(width, height)

    @property
    def longest(self) -> int:
        """In pixels of the original."""
        return int(self.descriptors["box"][2:].max())

    @cached_property
    def to_pixels(self) -> Matrix:
        """From its units to pixels of the upright original."""
        return scaling(self.longest, self.longest, *self.descriptors["box"][:2].tolist())

    @cached_property
    def view(self) -> View:
        return View(Features(self.descriptors["keypoints"], self.descriptors["sift"]))

    @cached_property
    def colour(self) -> Pyramid:
        return Pyramid(
            np.asarray(cv2.imdecode(self.descriptors["thumbnail"], cv2.IMREAD_COLOR_RGB), np.uint8)
        )

    @cached_property
    def grey(self) -> Bytes:
        return np.asarray(cv2.cvtColor(self.colour[0], cv2.COLOR_RGB2GRAY), np.uint8)

    @cached_property
    def sharp(self) -> Bytes:
        """The largest grey picture that was kept."""
        if "sharp" not in self.descriptors:
            return self.grey
        return np.asarray(cv2.imdecode(self.descriptors["sharp"], cv2.IMREAD_GRAYSCALE), np.uint8)

    @property
    def text(self) -> Bytes:
        """A small map of the picture, 1 where it is text-like."""
        return self.descriptors["text_regions"]

    @cached_property
    def rim(self) -> Bytes:
        return np.concatenate([self.grey[0], self.grey[-1], self.grey[:, 0], self.grey[:, -1]])

    @cached_property
    def rim_spread(self) -> int:
        return spread(self.rim)

    @cached_property
    def ground(self) -> float | None:
        """The grey of a blank background, if the picture has one."""
        return median(self.rim) if self.rim_spread <= BLANK_SPREAD else None

    @cached_property
    def silhouette(self) -> Shape | None:
        """The convex hull of what stands on a blank background."""
        if self.ground is None:
            return None
        sampled, ground = np.ascontiguousarray(self.grey[::2, ::2]), int(self.ground)
        marked = (sampled > ground + GROUND) | (sampled < ground - GROUND)
        rows = np.flatnonzero(marked.any(axis=1))
        if len(rows) == 0:
            return None
        first, last = marked[rows].argmax(axis=1), marked.shape[1] - 1 - marked[rows, ::-1].argmax(axis=1)
        ends = np.column_stack([first, rows, last, rows]).reshape(-1, 2)
        return hull((2 * ends + 0.5) / max(self.grey.shape))


def spread(greys: Bytes) -> int:
    """The range of all but the darkest and the lightest tenth."""
    ordered, tenth = np.sort(greys, kind="stable"), len(greys) // 10
    return int(ordered[-1 - tenth] - ordered[tenth])
