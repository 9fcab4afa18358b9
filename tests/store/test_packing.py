"""Stored descriptors are small, and come back nearly as they were."""

import math

import numpy as np
import pytest

from resight.contract.collections import CollectionSettings
from resight.extraction.parts import describe
from resight.store.descriptors import pack_descriptors, unpack_descriptors
from resight.store.packing import packed, unpacked
from resight.vision.image.decode import decode
from resight.vision.index.vocabulary import root_sift
from resight.vision.vectors import dots, encode, unit
from tests.synthetic import jpeg


def stored_and_loaded(descriptors):
    return unpacked(unpack_descriptors(pack_descriptors(packed(descriptors))))


def test_a_photo_keeps_its_features():
    made = describe(decode(jpeg(1), 1000, 10**7), CollectionSettings(model="none"))
    loaded = stored_and_loaded(made)
    assert {name: (array.dtype, array.shape) for name, array in loaded.items()} == {
        name: (array.dtype, array.shape) for name, array in made.items()
    }
    assert np.vecdot(root_sift(made["sift"]), root_sift(loaded["sift"])).min() > 0.99
    errors = (loaded["keypoints"] - made["keypoints"] + math.pi) % math.tau - math.pi
    assert np.abs(errors).max() < 1e-4
    assert len(pack_descriptors(packed(made))) - len(made["thumbnail"]) < 75_000


def test_storing_again_loses_nothing_more():
    random = np.random.default_rng(0)
    once = stored_and_loaded(
        {
            "sift": random.integers(0, 256, (7, 128), np.uint8),
            "keypoints": random.random((7, 4), np.float32),
            "layout": encode(random.standard_normal(64, np.float32)),
        }
    )
    np.testing.assert_equal(stored_and_loaded(once), once)


def test_a_picture_may_have_no_features():
    empty = {"sift": np.empty((0, 128), np.uint8), "keypoints": np.empty((0, 4), np.float32)}
    np.testing.assert_equal(stored_and_loaded(empty), empty)


@pytest.mark.parametrize("width", [1, 7, 8, 9, 64])
def test_a_mask_comes_back_exactly(width):
    for mask in np.zeros((3, width), np.uint8), np.random.default_rng(0).integers(0, 2, (3, width), np.uint8):
        np.testing.assert_equal(stored_and_loaded({"text_regions": mask})["text_regions"], mask)


def test_a_layout_keeps_its_cosines():
    ours, other = unit(np.random.default_rng(0).standard_normal((2, 13_824), np.float32))
    code = stored_and_loaded({"layout": encode(ours)})["layout"][None]
    for query in ours, other, unit(ours + other):
        assert dots(code, query)[0] == pytest.approx(ours @ query, abs=0.02)
