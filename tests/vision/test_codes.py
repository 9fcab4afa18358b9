"""Binary codes, the vocabulary, and the bytes of postings."""

import math

import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from typer import BadParameter

from resight.contract.collections import CollectionSettings
from resight.indexing.postings import encode_entries, likeliest
from resight.indexing.train import learn, train
from resight.store.shard import three_bytes
from resight.vision.index import postings
from resight.vision.index.binarize import binarize
from resight.vision.index.cross_index import look_up
from resight.vision.index.hamming import as_words, close_pairs
from resight.vision.index.labels import labelled
from resight.vision.index.lists import ListReader, Postings, Probes
from resight.vision.index.vocabulary import CENTRES, root_sift, shipped
from resight.vision.sift import detect, mirrored
from resight.vision.vectors import unit


@pytest.fixture(scope="module")
def features():
    return detect(skimage.data.gravel(), 1500)


def literal_code(vector, bits, alpha):
    """The paper's construction, bit by bit."""
    string = []
    for i in range(128):
        differences = [vector[i] - vector[j] for j in range(128) if j != i]
        pairs = [(1, 1) if d > alpha else (0, 0) if d < -alpha else (1, 0) for d in differences]
        string += [pair[plane] for plane in (0, 1) for pair in pairs]
    assert len(string) == 32_512
    runs = np.reshape(string, (bits, -1))
    return np.packbits(runs.sum(axis=1) > (1 - runs).sum(axis=1))


@pytest.mark.parametrize("bits", [64, 128, 256])
@pytest.mark.parametrize("alpha", [0, 0.02, 0.2, 1])
def test_codes_equal_the_literal_construction(features, bits, alpha):
    roots = root_sift(features.descriptors[:2])  # These have ties.
    vectors = np.vstack([roots, shipped().whiten(roots), unit(np.ones((1, 128), np.float32))])
    expected = [literal_code(vector, bits, np.float32(alpha)) for vector in vectors]
    assert np.array_equal(binarize(vectors, bits, alpha), expected)


@pytest.mark.parametrize("count", [0, 1, 64, 150])
@pytest.mark.parametrize("most", [2, 200])
def test_close_pairs_equal_plain_numpy(count, most):
    queries, codes = np.split(np.random.default_rng(count).integers(0, 256, (40 + count, 16), np.uint8), [40])
    close = np.bitwise_count(queries[:, None] ^ codes).sum(axis=2) <= 61
    expected = np.argwhere(close & (close.cumsum(axis=1) <= most))
    assert close_pairs(as_words(queries), as_words(codes), 61, most).tolist() == expected.tolist()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 20) | st.integers(0, 2**63 - 1) | st.integers(0, 9).map(lambda n: n << 32)))
def test_labels_number_keys_in_order_of_first_appearance(keys):
    distinct, labels = labelled(np.array(keys, np.int64))
    assert distinct.tolist() == list(dict.fromkeys(keys))
    assert distinct[labels].tolist() == keys


def test_words_are_the_nearest_of_the_whole_product(features):
    vocabulary, roots = shipped(), root_sift(features.descriptors[:10])
    for centred, words in zip(roots - vocabulary.mean, vocabulary.words(roots, 6), strict=True):
        even = np.square(centred @ vocabulary.even_axes - vocabulary.even_centres).sum(axis=1)
        odd = np.square([sign * centred @ vocabulary.odd_axes - vocabulary.odd_centres for sign in (1, -1)])
        distances = (even[:, None] + odd.sum(axis=2).min(axis=0)).ravel()
        assert distances[words] == pytest.approx(np.sort(distances)[:6], abs=1e-5)


@pytest.mark.parametrize("trained", [False, True])
def test_a_feature_and_its_mirror_image_share_a_word(features, trained):
    vocabulary = learn(features) if trained else shipped()
    words, reflected = (
        vocabulary.words(root_sift(f.descriptors), 1) for f in (features, mirrored(features, 1))
    )
    assert np.mean(words == reflected) > 0.99
    assert len(np.unique(words)) > 1000
    assert 0 <= words.min() < words.max() < CENTRES**2 <= 2**20


def test_training_on_too_little_says_so(tmp_path):
    (tmp_path / "notes.txt").write_text("no picture")
    with pytest.raises(BadParameter, match="more photos"):
        train([tmp_path], tmp_path / "vocabulary")


def test_keypoints_survive_packing():
    keypoints = np.random.default_rng(0).uniform((0, 0, 0.001, 0), (1, 1, 1, math.tau), (2000, 4))
    keypoints[0] = 1, 1, 1, math.tau
    back = postings.unpack_keypoints(postings.pack_keypoints(keypoints.astype(np.float32)).view("<u4")[:, 0])
    assert np.abs(back[:, :2] - keypoints[:, :2]).max() < 0.0005
    assert np.abs(np.log(back[:, 2] / keypoints[:, 2])).max() < 0.06
    assert np.cos(back[:, 3] - keypoints[:, 3]).min() > math.cos(0.05)


def test_links_survive_packing():
    random = np.random.default_rng(0)
    lists, checks = postings.code_keys(random.integers(0, 2**32, 2000, np.uint32))
    words = random.integers(0, 2**20, 2000)
    links = postings.pack_links(checks, words).view("<u4")[:, 0]
    assert np.array_equal(np.divmod(links, 2**20), (checks, words))
    assert np.array_equal(links & ~np.uint32(postings.CHECK_MASK), words)
    assert lists.max() < 2**20
    assert len(set(lists)) > 1950


@pytest.mark.parametrize(
    ("chosen", "code", "code_list", "link"),
    [
        ({}, "d0b73e3d2dec024f", 224185, "79904c9b"),
        ({"code_bits": 64, "whiten": False}, "093740cd", 168289, "7990ec38"),
    ],
)
def test_postings_agree_with_those_that_format_1_left_in_redis(chosen, code, code_list, link):
    """The numbers are from release 0.1's encoder."""
    n = np.arange(5 * 128).reshape(5, 128)
    described = {
        "sift": (n * n % 251 // (1 + n % 7)).astype(np.uint8),
        "keypoints": np.linspace(0.02, 0.9, 20, dtype=np.float32).reshape(5, 4),
    }
    entries = encode_entries(described, CollectionSettings(**chosen))
    assert entries["visual"].lists.tolist() == [823417, 71904, 302978, 341471, 302750]
    assert entries["visual"].bodies[0].tobytes().hex() == code + "c2340405"
    assert (entries["code"].lists[0], entries["code"].bodies[0].tobytes().hex()) == (code_list, link)


def test_features_on_an_outline_give_way_unless_they_are_the_strongest():
    sift = np.full((900, 128), 40, np.uint8)
    sift[::2, :64] = 0  # Every other one is half blank.
    chosen = likeliest(sift, 400)
    outlines = chosen[chosen % 2 == 0]
    assert len(chosen) == 400 and chosen.tolist() == sorted(chosen)
    assert 20 < len(outlines) < 80 and outlines.tolist() == list(range(0, 2 * len(outlines), 2))


def reader_of(codes, words, budget=100):
    """Both tables for images of one feature each."""
    codes, words = np.array(codes, np.uint8), np.array(words)
    code_lists, checks = postings.code_keys(postings.code_words(codes))
    tables = {
        "visual": (words, np.pad(codes, ((0, 0), (0, postings.KEYPOINT_BYTES)))),
        "code": (code_lists, postings.pack_links(checks, words)),
    }

    def sizes(table, lists):
        return (tables[table][0] == lists[:, None]).sum(axis=1)

    def read(table, lists):
        entries = np.hstack([three_bytes(np.arange(len(codes))), tables[table][1]])
        return Postings([entries[tables[table][0] == n].tobytes() for n in lists], 1, entries.shape[1])

    return ListReader(sizes, read, np.ones(len(codes), np.bool_), budget)


@pytest.mark.parametrize(("rounds", "reached"), [(0, [0]), (1, [0, 1]), (2, [0, 1, 2]), (5, [0, 1, 2])])
def test_each_round_follows_the_other_key(rounds, reached):
    query = [0] * 8
    codes = [
        [1, 0, 0, 0, 0, 0, 0, 0],  # under the query's visual word
        [0, 0, 0, 0, 0, 0, 0, 1],  # under its code word
        [1, 0, 0, 0, 0, 0, 0, 1],  # under the first match's code word
        [1, 0, 0, 0, 0, 0, 0, 7],  # so is this, but it is too far from the query itself
        [2, 0, 0, 0, 0, 0, 0, 0],  # near, but under no key that leads here
    ]
    reader = reader_of(codes, [10, 11, 12, 13, 14])
    matches = look_up(np.array([[query]], np.uint8), np.array([[10]]), reader, 3, rounds)
    assert sorted(matches.slots) == reached


def test_a_budget_drops_the_lists_with_the_least_chance_for_their_length():
    reader = reader_of([[0] * 8] * 8, [7, 7, 7, 7, 8, 8, 9, 6], budget=3)
    words = np.array([[7, 1, 1, 9], [8, 1, 1, 1], [6, 1, 1, 1]])
    assert sorted(look_up(np.zeros((1, 3, 8), np.uint8), words, reader, 0, 0).slots) == [4, 5, 7]


def test_code_words_do_not_spend_the_budget_of_visual_words():
    reader = reader_of([[0] * 8] * 3, [7, 7, 7], budget=3)
    assert sorted(look_up(np.zeros((1, 1, 8), np.uint8), np.array([[7]]), reader, 0, 1).slots) == [0, 1, 2]


@pytest.mark.parametrize(("held", "compared"), [(4, 4), (8, 8), (16, 8), (16, 16), (8, 0)])
@pytest.mark.parametrize("shards", [1, 3])
def test_a_scan_equals_plain_numpy(held, compared, shards):
    random = np.random.default_rng(held + shards)
    codes, bodies = (
        random.integers(0, 256, (2, 9, compared), np.uint8),
        random.integers(0, 256, (300, held + 4), np.uint8),
    )
    slots, lists = random.integers(0, 200_000, 300), random.integers(0, 5, 300)
    entries, allowed = np.hstack([three_bytes(slots // shards), bodies]), random.random(190_000) < 0.7

    def read(_, wanted):
        pieces = [
            entries[(lists == n) & (slots % shards == shard)].tobytes()
            for n in wanted
            for shard in range(shards)
        ]
        return Postings(pieces, shards, entries.shape[1])

    probes, threshold = Probes.each(random.integers(0, 6, 9)), max(4 * compared - 2, 0)
    reader = ListReader(lambda _, wanted: np.bincount(lists, minlength=6)[wanted], read, allowed, 10_000)
    distances = np.bitwise_count(codes[:, :, None] ^ bodies[:, :compared]).sum(axis=3)
    near = (
        (distances <= threshold) & (probes.lists[:, None] == lists) & np.isin(slots, np.flatnonzero(allowed))
    )
    ends = bodies.view("<u4")[:, [0, -1]]
    expected = [(f, side, distances[side, f, n], slots[n], *ends[n]) for side, f, n in np.argwhere(near)]
    assert len(expected) > 50
    assert sorted(zip(*reader.scan("visual", probes, codes, threshold), strict=True)) == sorted(expected)
