"""COLMAP's image retrieval on a suite: the peer that Resight is timed against.

The first run extracts the gallery's features and trains a vocabulary on them. Both are cached, and
neither is timed.

COLMAP gets the benefit of every doubt: it runs in this process with no HTTP, its index is in memory and is
not saved on the clock, and its extractor stays loaded between queries.
"""

import hashlib
import os
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import platformdirs
import pycolmap
from numpy.typing import NDArray
from pycolmap import Database, FeatureDescriptors, FeatureKeypoints, VisualIndex

from benchmarks.suites import Query, Suite, evenly

WORDS = 16_384
TRAINING_FEATURES_A_WORD = 40  # with ITERATIONS, what keeps training to minutes
ITERATIONS = 10
TIMED_IMAGES = 200  # of the gallery, whose extraction is timed; all of it is indexed on the clock
HITS = 20
CORES = os.cpu_count() or 1
CACHE = platformdirs.user_cache_path("resight") / "colmap"

Features = tuple[FeatureKeypoints, FeatureDescriptors]


class Budget(NamedTuple):
    longest: int
    first_octave: int
    features: int


FASTEST = Budget(512, 0, 900)  # Resight's own, at which COLMAP answers no worse than with its defaults
DEFAULT = Budget(3200, -1, 8192)


class Colmap:
    """With `verified`, so many of the best images are ranked again by spatial verification."""

    def __init__(self, suite: Suite, budget: Budget, verified: int = 0) -> None:
        pycolmap.logging.minloglevel = int(pycolmap.logging.ERROR)
        self._suite, self._budget, self._verified = suite, budget, verified
        self._index = VisualIndex.read(_vocabulary(suite))
        self._extractor = pycolmap.FeatureExtractor.create(_options(budget), pycolmap.Device.cpu)
        self._asked: list[Features] = []

    def add_gallery(self) -> float:
        """Images a second: reading, extracting, adding to the index and preparing it."""
        features, sample = _features(self._suite, self._budget), evenly(self._suite.gallery, TIMED_IMAGES)
        with TemporaryDirectory() as scratch:
            start = time.perf_counter()
            _extract(self._suite.folder, sample, Path(scratch, "sample.db"), self._budget)
            extraction = (time.perf_counter() - start) / len(sample)
        start, options = time.perf_counter(), VisualIndex.IndexOptions(num_threads=CORES)
        for image_id, (keypoints, descriptors) in enumerate(features, 1):
            self._index.add(options, image_id, keypoints, descriptors.to_float())
        self._index.prepare()
        return 1 / (extraction + (time.perf_counter() - start) / len(features))

    def search(self, query: Query) -> float:
        """Seconds for reading, extracting and retrieving."""
        options = VisualIndex.QueryOptions(
            max_num_images=max(HITS, self._verified),
            num_images_after_verification=HITS if self._verified else 0,
            num_threads=CORES,
        )
        start = time.perf_counter()
        bitmap = pycolmap.Bitmap.read(self._suite.folder / query.image, as_rgb=False)
        bitmap.thumbnail(self._budget.longest)
        keypoints, descriptors = self._extractor.extract(bitmap)
        self._index.query(options, keypoints, descriptors.to_float(), [])
        self._asked.append((keypoints, descriptors))
        return time.perf_counter() - start

    def rankings(self) -> list[list[str]]:
        """Of the searches so far. It leaves the index unfit for more."""
        return _rankings(self._index, self._suite.gallery, self._asked, self._verified)


def _options(budget: Budget) -> pycolmap.FeatureExtractionOptions:
    options = pycolmap.FeatureExtractionOptions(
        max_image_size=budget.longest, num_threads=CORES, use_gpu=False
    )
    options.sift.first_octave, options.sift.max_num_features = budget.first_octave, budget.features
    return options


def _extract(folder: Path, images: list[str], database: Path, budget: Budget) -> None:
    """COLMAP's own threaded pipeline. It skips the images that the database has already."""
    pycolmap.extract_features(
        database, folder, images, extraction_options=_options(budget), device=pycolmap.Device.cpu
    )


def _home(suite: Suite, budget: Budget) -> Path:
    files = [(name, (suite.folder / name).stat().st_size) for name in suite.gallery]
    recipe = repr((pycolmap.__version__, tuple(budget), WORDS, TRAINING_FEATURES_A_WORD, ITERATIONS, files))
    home = CACHE / hashlib.sha256(recipe.encode()).hexdigest()[:16]
    home.mkdir(parents=True, exist_ok=True)
    return home


def _features(suite: Suite, budget: Budget) -> list[Features]:
    path = _home(suite, budget) / "gallery.db"
    _extract(suite.folder, suite.gallery, path, budget)
    with Database.open(path) as database:
        ids = {image.name: image.image_id for image in database.read_all_images()}
        return [
            (_keypoints(database.read_keypoints(ids[name])), database.read_descriptors(ids[name]))
            for name in suite.gallery
        ]


def _keypoints(shapes: NDArray[np.float32]) -> FeatureKeypoints:
    """From the database's (n, 6) rows: x, y, and a 2 x 2 matrix that holds the scale and the angle."""
    x, y, cos, _, sin, _ = shapes.T
    return pycolmap.keypoints_from_matrix(np.column_stack([x, y, np.hypot(cos, sin), np.arctan2(sin, cos)]))


def _vocabulary(suite: Suite) -> Path:
    """Every budget uses the one that is trained on the fastest's features."""
    path = _home(suite, FASTEST) / "vocabulary.bin"
    if not path.exists():
        rows = np.concatenate([found.data for _, found in _features(suite, FASTEST)])
        rows = np.random.default_rng(0).permutation(rows)[: WORDS * TRAINING_FEATURES_A_WORD]
        index = VisualIndex.create(128, 64)  # the descriptor's length, and the bits of its Hamming embedding
        index.build(
            VisualIndex.BuildOptions(
                num_visual_words=WORDS, num_iterations=ITERATIONS, num_rounds=1, num_threads=CORES
            ),
            FeatureDescriptors(pycolmap.FeatureExtractorType.SIFT, rows).to_float(),
        )
        index.write(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def _rankings(
    index: VisualIndex, gallery: list[str], queries: Sequence[Features], verified: int
) -> list[list[str]]:
    """`VisualIndex.query` cannot hand its results to Python, so the pair generator repeats each search."""
    query_ids = range(len(gallery) + 1, len(gallery) + len(queries) + 1)
    blank = FeatureDescriptors(pycolmap.FeatureExtractorType.SIFT, np.zeros((1, 128), np.uint8))
    anywhere = pycolmap.keypoints_from_matrix(np.ones((1, 4), np.float32))
    images = [(anywhere, blank)] * len(gallery) + [*queries]  # The index has the gallery's features already.
    with TemporaryDirectory() as scratch, Database.open(Path(scratch, "queries.db")) as database:
        camera = database.write_camera(pycolmap.Camera(model="SIMPLE_PINHOLE", params=[1, 0, 0]))
        for image_id, (keypoints, descriptors) in enumerate(images, 1):
            database.write_image(pycolmap.Image(name=str(image_id), camera_id=camera))
            database.write_keypoints(image_id, pycolmap.keypoints_to_matrix(keypoints))
            database.write_descriptors(image_id, descriptors)
        # The generator would index any image that the index lacks, so each query gets one blank entry.
        for image_id in query_ids:
            index.add(VisualIndex.IndexOptions(), image_id, anywhere, blank.to_float())
        index.prepare()
        index.write(Path(scratch, "index.bin"))
        options = pycolmap.VocabTreePairingOptions(
            vocab_tree_path=Path(scratch, "index.bin"),
            num_images=max(HITS, verified) + len(queries),
            num_images_after_verification=HITS if verified else 0,
            num_threads=CORES,
        )
        pairs = pycolmap.VocabTreePairGenerator(options, database, query_ids).all_pairs()
    rankings: dict[int, list[str]] = {image_id: [] for image_id in query_ids}
    for query, hit in pairs:
        if hit not in query_ids:
            rankings[query].append(gallery[hit - 1])
    return [ranking[:HITS] for ranking in rankings.values()]
