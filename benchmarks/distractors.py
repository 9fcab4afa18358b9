"""Synthetic pictures, made from real photos, to grow a collection quickly.

Each photo and its negative are cut into upright strips that hold equally many features. A distractor is four
such strips side by side, so word frequencies and local geometry stay those of photos. Each of its features is
one of several variants, in which the descriptor is blended with a stranger's. A number always gives the same
distractor, so its descriptors and pixels need be made only if a search wants them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from resight.vision.arrays import Bytes, Descriptors, Floats, Ints
from resight.vision.duplicates.signature import thumbnail_pixels
from resight.vision.image.decode import encode_jpeg
from resight.vision.image.picture import resized
from resight.vision.sift import inverted
from resight.vision.vectors import unit
from resight.vision.verify.subject import Subject

STRIPS, FEATURES_A_STRIP, VARIANTS = 4, 225, 24
LOT = 1000  # distractors that are drawn at once
BLEND = 0.2  # of a stranger in each descriptor and in the embedding, as a share of their deviation
OWN = math.sqrt(1 - BLEND**2)  # which keeps their variance
STRANGER_STEP = 397  # strips from one variant's stranger to the next one's
ROOT_STEP = 15  # levels of a byte for each unit of a descriptor's square root
SIDE = 512


class Draw(NamedTuple):
    """What n distractors are made of. Their features come strongest first, from each strip in turn."""

    strips: Ints  # (n, STRIPS)
    variants: Ints  # (n, features a strip, STRIPS)

    def features(self) -> tuple[Ints, Ints, Ints]:
        """The strip, the rank in it and the variant of each, as indices."""
        return self.strips[:, None], np.arange(self.variants.shape[1])[:, None], self.variants


class Distractors:
    def __init__(self, photos: Sequence[Descriptors]) -> None:
        self.photos = [photo for photo in photos if len(photo["sift"]) >= STRIPS * FEATURES_A_STRIP]
        self.strips = 2 * STRIPS * len(self.photos)
        self._boxes = np.empty((self.strips, 3), np.float32)  # left, width and height, in the photo's units
        self._keypoints = np.empty((self.strips, FEATURES_A_STRIP, 4), np.float32)
        self._roots = np.empty((self.strips, FEATURES_A_STRIP, 128), np.uint8)
        for number in range(len(self.photos)):
            self._cut(number)
        self._mean_root = self._roots[::10].mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
        self._embeddings = np.stack([photo["embedding"] for photo in self.photos])

    def draw(self, numbers: range, each: int = FEATURES_A_STRIP) -> Draw:
        """The numbers lie within one lot."""
        lot, first = divmod(numbers.start, LOT)
        random, own = np.random.default_rng(lot), slice(first, first + len(numbers))
        strips = random.integers(self.strips, size=(LOT, STRIPS))
        variants = random.integers(VARIANTS, size=(LOT, FEATURES_A_STRIP, STRIPS), dtype=np.uint8)
        return Draw(strips[own], variants[own, :each])

    def sources(self, draw: Draw) -> Ints:
        """(n, STRIPS) the photos of the strips. The first lends its other descriptors."""
        return draw.strips // (2 * STRIPS)

    def sift(self, draw: Draw) -> Bytes:
        """(n, features, 128)"""
        strips, ranks, variants = draw.features()
        strangers = (strips + STRANGER_STEP * (variants.astype(int) + 1)) % self.strips
        roots = _blended(self._roots[strips, ranks], self._roots[strangers, ranks], self._mean_root)
        sift = np.square(roots.clip(0, math.sqrt(255) * ROOT_STEP) / ROOT_STEP).astype(np.uint8)
        return sift.reshape(len(sift), -1, 128)

    def keypoints(self, draw: Draw) -> Floats:
        """(n, features, 4)"""
        strips, ranks, _ = draw.features()
        keypoints, (_, widths, heights) = (
            self._keypoints[strips, ranks],
            np.moveaxis(self._boxes[strips], -1, 0),
        )
        keypoints[..., 0] += widths.cumsum(axis=-1) - widths
        keypoints[..., :3] /= np.maximum(widths.sum(axis=-1), heights.max(axis=-1))[..., None, None]
        return keypoints.reshape(len(keypoints), -1, 4)

    def embeddings(self, draw: Draw) -> Floats:
        own, other = self._embeddings[self.sources(draw).T[:2]]
        return unit(_blended(own, other, self._embeddings.mean(axis=0)))

    def described(self, number: int) -> Descriptors:
        """All that is stored of a picture."""
        draw = self.draw(range(number, number + 1))
        strips = list(map(self._pixels, draw.strips[0].tolist()))
        height = max(map(len, strips))
        pixels = resized(np.hstack([np.pad(s, ((0, height - len(s)), (0, 0), (0, 0))) for s in strips]), SIDE)
        size, source = np.array(pixels.shape[1::-1], np.int32), self.photos[self.sources(draw)[0, 0]]
        return {name: array for name, array in source.items() if name != "sharp"} | {
            "keypoints": self.keypoints(draw)[0],
            "sift": self.sift(draw)[0],
            "embedding": self.embeddings(draw)[0],
            "size": size,
            "box": np.append(0 * size, size),
            "thumbnail": np.frombuffer(encode_jpeg(pixels, 80), np.uint8),
            "text_regions": np.zeros_like(source["text_regions"]),
        }

    def _cut(self, number: int) -> None:
        photo, strip = Subject(self.photos[number]), 2 * STRIPS * number
        across = photo.view.features.frames[: STRIPS * FEATURES_A_STRIP, 0]
        members = np.argsort(across, kind="stable").reshape(STRIPS, -1)
        edges = [0, *across[members[1:, 0]].tolist(), photo.frame[0]]
        for keypoints, sift in photo.view.features, inverted(photo.view.features):
            for left, right, own in zip(edges, edges[1:], np.sort(members), strict=False):
                self._boxes[strip] = left, right - left, photo.frame[1]
                self._keypoints[strip] = keypoints[own] - (left, 0, 0, 0)
                self._roots[strip] = np.rint(np.sqrt(sift[own], dtype=np.float32) * ROOT_STEP)
                strip += 1

    def _pixels(self, strip: int) -> Bytes:
        photo, is_negative = divmod(strip // STRIPS, 2)
        left, width, _ = self._boxes[strip].tolist()
        whole = resized(thumbnail_pixels(self.photos[photo]["thumbnail"].tobytes(), SIDE), SIDE)
        pixels = whole[:, round(left * SIDE) : round((left + width) * SIDE)]
        return 255 - pixels if is_negative else pixels


def _blended(own: Bytes | Floats, other: Bytes | Floats, mean: Floats) -> Floats:
    return np.float32(OWN) * own + np.float32(BLEND) * other + np.float32(1 - OWN - BLEND) * mean
