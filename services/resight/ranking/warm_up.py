"""Compiles and loads now what the first search would otherwise wait for."""

import numpy as np

from resight.vision.filters import box, filtered
from resight.vision.image.decode import encode_jpeg
from resight.vision.index.cross_index import look_up
from resight.vision.index.lists import ListReader, Postings
from resight.vision.index.postings import KEYPOINT_BYTES
from resight.vision.index.tables import SLOT_BYTES
from resight.vision.index.votes import count_votes, grouped
from resight.vision.sift import detect
from resight.vision.signs import Signs
from resight.vision.similar.texture import patterns
from resight.vision.sketch.contours import BINS, CELLS, likeness
from resight.vision.vectors import differences, dots, encode
from resight.vision.verify.alignment import best_fit
from resight.vision.verify.evidence import examine, glance, with_marks
from resight.vision.verify.overlap import Overlap
from resight.vision.verify.subject import Subject
from resight.vision.verify.verdict import shipped_verdict
from resight.warm_up import sample_codes, sample_picture, use_one_thread


def warm_up() -> None:
    use_one_thread()
    random, picture = np.random.default_rng(0), sample_picture()
    described = {
        "box": np.array(picture.box),
        "keypoints": random.uniform(0.05, 0.7, (50, 4)).astype(np.float32),
        "sift": random.integers(0, 256, (50, 128), np.uint8),
        "text_regions": np.zeros((30, 40), np.uint8),
        "thumbnail": np.frombuffer(encode_jpeg(picture.grey, 80), np.uint8),
    }
    ours = Subject(described)
    if (alignment := best_fit([ours.view.mirror, ours.view], ours).alignment()) and (
        overlap := Overlap.of(ours, ours, alignment)
    ):
        shipped_verdict()(with_marks(examine(glance(overlap))))
    detect(picture.grey, 50)  # for a query's further views
    filtered(picture.grey.astype(np.float32), box(3))  # for print that optical flow must align
    _look_up()
    vectors = random.random((2, 8), np.float32)
    for rows in vectors, vectors[:1]:  # numba takes a single row for another layout.
        dots(encode(rows), vectors[0])
    Signs().nearby(encode(vectors), np.ones(2, np.bool_), vectors[0], 1)
    shapes = random.integers(0, 256, (2, CELLS, CELLS, BINS), np.uint8)
    likeness(shapes[0], shapes)
    differences(picture.grey, picture.grey[0], squared=True)
    patterns(picture.grey)


def _look_up() -> None:
    """In an index whose only list holds the query's own code."""
    codes = sample_codes()
    entry = bytes(SLOT_BYTES) + codes.tobytes() + bytes(KEYPOINT_BYTES)
    postings, allowed = Postings([entry], 1, len(entry)), np.ones(1, np.bool_)
    reader = ListReader(lambda _, lists: np.ones_like(lists), lambda *_: postings, allowed, 1)
    grouped(count_votes(look_up(codes[None], np.zeros((1, 1), np.int32), reader, 0, 0), 1), np.arange(1))
