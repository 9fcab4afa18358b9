"""Pairs of pictures whose true relation is known."""

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.verdict.fit import as_arrays
from benchmarks.verdict.gallery import whole_query
from resight.contract.collections import CollectionSettings
from resight.extraction.local import working_size
from resight.ranking.match.verified import compare
from resight.vision.image.decode import decode
from resight.vision.sift import detect, inverted
from resight.vision.sift.text_regions import CELL, separation, text_regions
from resight.vision.verify.alignment import Alignment, best_fit, refined
from resight.vision.verify.evidence import examine, glance, with_marks
from resight.vision.verify.geometry import area, is_regular, moved, plain_misfit, scaling, shared_outline
from resight.vision.verify.overlap import Overlap
from resight.vision.verify.subject import Subject
from resight.vision.verify.verdict import shipped_verdict
from resight.vision.verify.views import FURTHER_VIEWS
from tests.overlays import page
from tests.samples import photo
from tests.synthetic import encoded, scene

SETTINGS = CollectionSettings(model="none")


def described(picture, region=None):
    decoded = decode(encoded(picture), working_size(SETTINGS, query=True), 10**8, region)
    return whole_query(decoded, SETTINGS)


def compared(query, other, region=None):
    return compare(described(query, region), described(other), SETTINGS)


def warped(picture, matrix, size):
    """`matrix` leads from the result to the picture, with (0, 0) at the corner of each."""
    centred = scaling(1, 1, -0.5, -0.5) @ matrix @ scaling(1, 1, 0.5, 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return Image.fromarray(cv2.warpPerspective(np.asarray(picture), centred, size, flags=flags))


@pytest.mark.parametrize(
    "matrix",
    [
        [[0.5, 0, 120], [0, 0.5, 60], [0, 0, 1]],
        [[0.6, -0.45, 200], [0.45, 0.6, 40], [0, 0, 1]],
        [[-1, 0, 450], [0, 1.3, 20], [0, 0, 1]],
        [[1, 0.1, 30], [0.05, 1.1, 40], [0.0006, 0.0003, 1]],
        [[0.9, 0.3, 20], [0, 1, 60], [0, 0, 1]],
    ],
    ids=["crop", "turn", "mirror and stretch", "perspective", "shear"],
)
def test_a_known_warp_is_recovered(matrix):
    matrix, original = np.array(matrix, float), photo("astronaut")
    result = compared(warped(original, matrix, (400, 300)), original)
    corners = np.array([(0, 0), (400, 0), (400, 300), (0, 300)], float)
    assert np.abs(moved(corners, np.array(result.match.transform)) - moved(corners, matrix)).max() < 3
    assert (result.match.kind, result.match.mirrored) == ("copy", np.linalg.det(matrix) < 0)
    assert result.match.query_coverage > 0.98
    assert result.match.hit_coverage == pytest.approx(area(moved(corners, matrix)) / 512**2, abs=0.02)
    ours, theirs = np.array(result.points).transpose(1, 0, 2)
    assert np.median(np.linalg.norm(moved(ours, matrix) - theirs, axis=1)) < 1


def test_perspective_with_a_blank_margin_is_a_copy():
    matrix = np.array([[1.4, 0.1, -60], [0.05, 1.4, -50], [0.0004, 0.0002, 1]])
    assert compared(warped(photo("astronaut"), matrix, (512, 512)), photo("astronaut")).match.kind == "copy"


def test_coordinates_are_those_of_the_originals():
    large = scene(1, (2000, 1500))
    match = compared(large, large.resize((1000, 750)), region=(400, 300, 1000, 800)).match
    assert np.ptp(match.query_outline, axis=0) == pytest.approx((1000, 800), abs=1)
    assert np.min(match.hit_outline, axis=0) == pytest.approx((200, 150), abs=3)


def test_an_outline_stays_on_our_side_of_the_horizon():
    matrix = np.array([[1, 0, 0], [0, 1, 0], [0, -2, 1]], float)
    back = moved(shared_outline((1, 1), (1, 1), matrix), np.linalg.inv(matrix))
    assert area(back) > 0.1
    assert back.min() >= -1e-9
    assert back[:, 1].max() < 0.5
    assert area(shared_outline((1, 1), (1, 1), scaling(1, 1, 2, 0))) == 0


def test_plain_maps_fit_and_a_shear_does_not():
    points = np.random.default_rng(0).random((30, 2))
    for linear in [[0.6, 0.8], [-0.8, 0.6]], [[0.6, 0.8], [0.8, -0.6]], [[2, 0], [0, -1]]:
        assert plain_misfit(points, points @ linear + 3) < 1e-9
    assert plain_misfit(points, points @ [[1, 0.3], [0, 1]]) > 0.02


def test_a_caption_is_text_and_its_photo_is_not():
    picture = photo("chelsea")
    ImageDraw.Draw(picture).text(
        (20, 250),
        "Breakfast is late",
        "white",
        ImageFont.load_default(30),
        stroke_width=2,
        stroke_fill="black",
    )
    regions = text_regions(np.asarray(picture.convert("L")))
    assert regions[260 // CELL : 280 // CELL, 24 // CELL : 240 // CELL].mean() > 0.8
    assert regions[: 230 // CELL].mean() < 0.05


def test_blocks_separate_ink_under_uneven_light():
    assert separation(skimage.data.page()[40:150]) > 0.75
    assert separation(np.random.default_rng(0).normal(128, 30, (80, 80)).astype(np.uint8)) < 0.7


@pytest.mark.parametrize("dark", [False, True])
def test_a_page_leaves_features_for_the_photo_in_it(dark):
    match = compared(page(1, photo("coffee"), dark), photo("coffee")).match
    assert match.kind == "copy"
    assert match.hit_coverage > 0.95


def test_a_page_matches_itself_and_no_other():
    assert compared(page(1).rotate(3, Image.BICUBIC).resize((900, 600)), page(1)).match
    assert not compared(page(2), page(1)).match
    refilled = compared(page(1, photo("coffee")), page(1, photo("rocket"))).match
    assert refilled is None or refilled.kind == "variant"


def test_a_negative_has_the_same_features_turned_round():
    grey = np.asarray(photo("camera").resize((256, 256)))
    predicted, actual = inverted(detect(grey, 100)), detect(~grey, 100)
    distances = np.linalg.norm(predicted.descriptors[:, None].astype(int) - actual.descriptors, axis=2)
    assert np.median(distances.min(axis=1)) < 10
    assert np.median(np.abs(predicted.frames - actual.frames[distances.argmin(axis=1)])) < 0.01


@pytest.mark.parametrize("views_of", FURTHER_VIEWS[1:])
def test_every_view_knows_where_its_features_lie(views_of):
    ours = Subject(described(photo("astronaut").resize((400, 300))))
    for view in views_of(ours):
        seen = Subject(described(photo("astronaut").resize((400, 300)).resize((400, 210))))
        if (fit := best_fit([view], seen)).support > 5:
            assert moved(np.array([(0.5, 0.375)]), fit.alignment().matrix)[0] == pytest.approx(
                (0.5, 0.2625), abs=0.02
            )
            return
    pytest.fail("no view matched")


@pytest.fixture(scope="module")
def two():
    return [Subject(described(scene(seed, (200, 150)))) for seed in (1, 2)]


ENTRY = st.one_of(st.sampled_from([0, 1, -1, 1e-12, 1e12]), st.floats(-3, 3))


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(ENTRY, min_size=9, max_size=9))
def test_no_map_breaks_the_evidence(two, entries):
    """Singular maps, horizons through the picture, and overlaps that are slivers."""
    points = np.array([(0.1, 0.1), (0.2, 0.2), (0.3, 0.3)])
    for matrix in np.reshape(entries, (3, 3)), np.eye(3) + np.reshape(entries, (3, 3)) * [[1], [1], [0]]:
        alignment = Alignment(matrix.astype(float), points, points, np.full(3, 9, np.float32))
        if overlap := Overlap.of(*two, alignment):
            evidence = with_marks(examine(glance(overlap)))
            assert np.isfinite(list(evidence.measures.values())).all()
            assert 0 <= shipped_verdict()(evidence).score <= 1
            assert all(np.isfinite(polygon).all() for polygon in evidence.differences)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.sampled_from([0, 1e-9, 1e-3]), st.booleans())
def test_matches_on_a_line_or_a_point_never_collapse_a_map(seed, width, on_point):
    random = np.random.default_rng(seed)
    start = random.random((20, 1)) * random.random(2) * 0.1 + random.normal(0.5, width, (20, 2))
    end = np.full((20, 2), 0.55) if on_point else start + random.normal(0, 0.002, (20, 2))
    matrix = refined(np.eye(3), start, end)
    assert is_regular(matrix) and np.linalg.det(matrix) > 0


def test_the_verdict_reads_only_what_is_measured_and_support_never_lowers_it():
    ours = Subject(described(photo("coffee")))
    overlap = Overlap.of(ours, ours, best_fit([ours.view], ours).alignment())
    evidence, model = with_marks(examine(glance(overlap))), shipped_verdict()
    assert set(model.inputs) == {*evidence.measures, "likeness", "crowd", "lead over the crowd"}
    vector = np.random.default_rng(0).random(len(model.inputs), np.float32)
    odds = []
    for support in np.geomspace(0.1, 500, 200):
        vector[model.inputs.index("support")] = support
        odds.append([model.trees[question].log_odds(vector) for question in ("plain", "related", "same")])
    assert (np.diff(odds, axis=0) >= -1e-6).all()


def test_stored_trees_answer_as_scikit_learn_does():
    random = np.random.default_rng(0)
    vectors = random.random((400, 5), np.float32)
    answers = vectors[:, 0] + vectors[:, 1] ** 2 > 0.8
    vectors[random.random(vectors.shape) < 0.1] = np.nan
    fitted = HistGradientBoostingClassifier(max_iter=10).fit(vectors, answers)
    trees = as_arrays(fitted)
    assert [trees.log_odds(row) for row in vectors] == pytest.approx(
        fitted.decision_function(vectors), abs=1e-4
    )
