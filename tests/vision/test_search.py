"""The default search, in process, on a gallery whose index can be starved."""

import numpy as np
import pytest
from PIL import ImageOps

from benchmarks.verdict.gallery import MemoryGallery, whole_query
from resight.contract.collections import CollectionSettings
from resight.extraction.parts import describe
from resight.indexing.postings import encode_entries, in_format_1
from resight.ranking.interface import Query
from resight.ranking.match import matcher, shortlist
from resight.ranking.match.verified import same_things, verified
from resight.vision.image.decode import decode
from resight.vision.verify import evidence
from resight.vision.verify.subject import Subject
from resight.vision.verify.views import close
from tests import documents
from tests.synthetic import encoded, scene

SETTINGS = CollectionSettings(model="none")


def query(picture, side=512):
    return whole_query(decode(encoded(picture), side, 10**8), SETTINGS)


@pytest.fixture(scope="module")
def pictures():
    return [describe(decode(encoded(scene(seed)), 512, 10**8), SETTINGS) for seed in range(6)]


def test_code_words_find_a_copy_whose_visual_lists_are_all_past_the_budget(pictures):
    class Crowded(MemoryGallery):
        def list_sizes(self, table, lists):
            return super().list_sizes(table, lists) + (table == "visual") * 2 * shortlist.THOROUGH.budget

    hits = verified(Query(query(scene(4).reduce(2))), Crowded(pictures, SETTINGS)).hits
    assert [(hit.slot, hit.match.kind) for hit in hits] == [(4, "copy")]


def test_only_a_query_that_no_glance_settles_needs_its_embedding(pictures):
    class Watched(dict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

    embeddings = np.eye(len(pictures) + 1, 384, dtype=np.float32)
    stored = [
        picture | {"embedding": embedding}
        for picture, embedding in zip(pictures, embeddings[1:], strict=True)
    ]
    gallery = MemoryGallery(stored, CollectionSettings())
    for seed, expected in (3, [3]), (9, []):
        read = set()
        hits = verified(Query(Watched(query(scene(seed)), embedding=embeddings[0])), gallery).hits
        assert [hit.slot for hit in hits] == expected
        assert ("embedding" in read) == (not expected)


def test_the_marks_of_unrelated_pages_are_not_read(monkeypatch):
    sheets, read, marks = [documents.page(seed)[0] for seed in range(5)], [], evidence.marks
    stored = [describe(decode(encoded(sheet), 1000, 10**8), SETTINGS) for sheet in sheets]
    monkeypatch.setattr(evidence, "marks", lambda overlap: read.append(overlap.theirs) or marks(overlap))
    hits = verified(Query(query(documents.scanned(sheets[2], 0), 1000)), MemoryGallery(stored, SETTINGS)).hits
    assert [hit.slot for hit in hits] == [2]
    assert read and all(theirs.descriptors is stored[2] for theirs in read)


@pytest.mark.parametrize("tiled", [False, True])
def test_a_page_whose_illustrations_are_tiles_gets_no_close_view(pictures, monkeypatch, tiled):
    sheet, looked = documents.page(1, scene(3), share=0.3)[0], []
    monkeypatch.setattr(matcher, "close", lambda ours: looked.append(ours) or close(ours))
    hits = verified(Query(query(sheet, 1000), tiled=tiled), MemoryGallery(pictures, SETTINGS)).hits
    assert ([hit.slot for hit in hits], bool(looked)) == ([3], not tiled)


def test_the_other_versions_of_a_plain_copy_are_found_too(pictures):
    whole = scene(7, (900, 700))
    page = scene(8, (1200, 900))
    page.paste(whole.reduce(2), (600, 400))
    versions = whole, whole.crop((500, 350, 800, 600)), ImageOps.mirror(whole).reduce(3), page
    stored = [describe(decode(encoded(version), 1000, 10**8), SETTINGS) for version in versions]
    hits = verified(Query(query(whole)), MemoryGallery(stored + pictures, SETTINGS)).hits
    assert sorted(hit.slot for hit in hits) == [0, 1, 2, 3]


def test_a_large_collection_wants_nearer_codes(pictures):
    def farthest(images):
        gallery.images = images
        return shortlist.matches_of([view], gallery, shortlist.THOROUGH).distances.max()

    view, gallery = Subject(query(scene(2).reduce(2))).view, MemoryGallery(pictures, SETTINGS)
    assert [farthest(images) for images in (6, 10_000, 1_000_000)] == [17, 17, 14]


@pytest.mark.parametrize("bits", [64, 128, 256])
def test_every_code_length_finds_a_crop(pictures, bits):
    gallery = MemoryGallery(pictures, CollectionSettings(model="none", code_bits=bits))
    (best, *_) = same_things(query(scene(2).crop((40, 30, 240, 200))), gallery)
    assert best.slot == 2 and best.score > 0.5
    assert np.all([found.score < 0.5 for found in same_things(query(scene(9)), gallery)])


def test_the_longer_postings_of_format_1_give_the_same_candidates(pictures, monkeypatch):
    def candidates():
        view = Subject(query(scene(2).crop((40, 30, 240, 200)))).view
        return list(shortlist.by_visual_words(view, MemoryGallery(pictures, SETTINGS), shortlist.GLANCE))

    def longer(picture, settings):
        entries = in_format_1(encode_entries(picture, settings), settings)
        assert entries["visual"].bodies.shape[1] == 20
        return entries

    expected = candidates()
    monkeypatch.setattr("benchmarks.verdict.gallery.encode_entries", longer)
    assert candidates() == expected and expected[0].slot == 2
