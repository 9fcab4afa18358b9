import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from resight.vision.components import components


@settings(derandomize=True, deadline=None)
@given(st.tuples(st.integers(1, 30), st.integers(1, 140)), st.sampled_from([0, 0.2, 0.6, 1]), st.booleans())
def test_components_are_opencvs(shape, density, diagonal):
    mask = np.uint8(np.random.default_rng(shape).random(shape) < density)
    runs, boxes, areas = components(mask, diagonal)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=8 if diagonal else 4)
    assert len(areas) == len(stats) - 1
    for y, left, right, label in runs:
        x, top, width, height, area = stats[labels[y, left]]
        assert (*boxes[label], areas[label]) == (x, top, x + width, top + height, area)
        assert mask[y, left:right].all()
