from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from resight.ranking import nearest
from resight.ranking.order import best, rescored
from resight.vision.signs import Signs
from resight.vision.vectors import LONG_SCAN, decode, differences, dots, encode, unit

quick = settings(max_examples=30, deadline=None, derandomize=True)
seeds, counts, widths = st.integers(0, 2**32 - 1), st.integers(0, 30), st.integers(1, 800)


@quick
@given(seeds, counts, widths)
def test_codes_keep_cosines(seed, count, width):
    query, *_ = vectors = unit(np.random.default_rng(seed).standard_normal((count + 1, width), np.float32))
    codes = encode(vectors[1:])
    assert dots(codes, query) == pytest.approx(vectors[1:] @ query, abs=0.006)
    assert np.allclose(decode(codes), vectors[1:], atol=0.004)


def test_zero_vectors_score_zero():
    zeros = np.zeros((2, 8), np.float32)
    assert dots(encode(unit(zeros)), zeros[0]).tolist() == [0, 0]


@quick
@given(seeds, counts, widths, st.booleans())
def test_differences_agree_with_numpy(seed, count, width, squared):
    rows = np.random.default_rng(seed).integers(0, 256, (count + 1, width), np.uint8)
    expected = np.sum(np.abs(rows.astype(int) - rows[0]) ** (1 + squared), axis=1)
    assert differences(rows, rows[0], squared) == pytest.approx(expected)


@quick
@given(seeds, counts, st.integers(1, 40))
def test_every_page_is_a_slice_of_one_order_despite_ties(seed, count, wanted):
    random = np.random.default_rng(seed)
    scores, allowed = np.float32(random.integers(0, 4, count)), random.random(count) < 0.7
    expected = sorted(np.flatnonzero(allowed), key=lambda slot: (-scores[slot], slot))
    assert best(scores, allowed, wanted).tolist() == expected[:wanted]


@quick
@given(seeds, st.integers(1, 29))
def test_rescored_leaders_stay_ahead_and_the_rest_keep_their_order(seed, count):
    random, allowed = np.random.default_rng(seed), np.ones(30, bool)
    rough, close = random.random(30, np.float32), random.random(count, np.float32) - 0.1
    before = best(rough, allowed, 30)
    after = best(rescored(rough, before[:count].tolist(), close), allowed, 30)
    assert after[count:].tolist() == before[count:].tolist()


@pytest.mark.parametrize(("width", "share"), [(384, 1), (768, 0.3), (100, 1), (384, 0.01), (384, 0)])
def test_signs_lead_to_the_nearest_embeddings_as_a_collection_grows(width, share, monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_UP_TO", 0)
    monkeypatch.setattr(nearest, "COMPARED", 200)
    random, signs = np.random.default_rng(width), Signs()
    centres = random.standard_normal((500, width)) + 2  # far to one side
    embeddings = unit(centres[np.arange(6000) % 500] + 0.7 * random.standard_normal((6000, width)))
    for size in 3000, 6000:
        rows, allowed = encode(embeddings[:size]), random.random(size) < share
        gallery = SimpleNamespace(rows={"embedding": rows}.get, allowed=allowed, signs=signs)
        for query in embeddings[np.flatnonzero(allowed)[-5:] if share else [0]]:
            exact = dots(rows, query)
            slots, cosines = nearest.nearest(gallery, query, 1 if share < 1 else 5)
            assert slots.tolist() == best(exact, allowed, 1 if share < 1 else 5).tolist()
            assert np.array_equal(cosines, exact[slots])


def test_a_long_scan_gives_what_short_ones_do():
    vectors = np.random.default_rng(0).normal(size=(101, 384)).astype(np.float32)
    codes, copies = encode(vectors), LONG_SCAN // vectors.size + 1
    assert np.array_equal(
        dots(np.tile(codes, (copies, 1)), vectors[0]), np.tile(dots(codes, vectors[0]), copies)
    )
