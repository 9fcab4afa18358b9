"""Folding ranked pictures into files, groups and spans, against the plain way to do each."""

from typing import NamedTuple

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from resight.contract.matches import Match
from resight.contract.results import Hit, MatchedPlace
from resight.jobs.steps.queries import Finding
from resight.ranking.interface import Ranked
from resight.ranking.order import descending
from resight.ranking.results.alignment import gathered, settled
from resight.ranking.results.findings import merged
from resight.ranking.results.folding import at_least, fold, is_variant

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32 - 1)


def match(kind):
    return Match.model_construct(kind=kind)


class Layout(NamedTuple):
    files: np.ndarray

    def slots_of(self, file):
        return np.flatnonzero(self.files == file)


class Collection:
    """Files of 1 to 40 pictures in a few groups, and a ranker that counts what it yields."""

    def __init__(self, seed, verified):
        random = np.random.default_rng(seed)
        sizes = random.choice([1, 1, 3, 40], 30)
        self.files = np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.groups = np.repeat(random.integers(0, 12, 30), sizes)
        self.allowed = np.repeat(random.random(30) < 0.8, sizes)
        kinds = random.choice(["copy", "variant", ""], len(self.files))
        hits = [
            Ranked(slot, random.random(), match(kind) if verified else None)
            for slot, kind in enumerate(kinds.tolist())
            if kind or not verified
        ]
        self.hits = sorted(hits, key=lambda hit: (is_variant(hit), -hit.score))
        self.yielded = 0

    def rank(self, allowed):
        for hit in self.hits:
            if allowed[hit.slot]:
                self.yielded += 1
                yield hit


@quick
@given(seeds, st.booleans(), st.booleans(), st.integers(1, 35), st.sampled_from([1, 4, 100]))
def test_folding_gives_what_reading_every_hit_would(seed, verified, grouped, wanted, places):
    collection = Collection(seed, verified)
    files, allowed = collection.files, collection.allowed.copy()
    groups = collection.groups if grouped else files
    expected = {}
    for hit in collection.rank(allowed):
        pictures = expected.setdefault(groups[hit.slot], [hit])
        first = pictures[0]
        if (
            verified
            and hit != first
            and (files[hit.slot], is_variant(hit)) == (files[first.slot], is_variant(first))
        ):
            pictures.append(hit)

    folded = fold(collection.rank, allowed, Layout(files), groups, wanted, places)
    assert [file.pictures for file in folded] == [hits[:places] for hits in expected.values()][:wanted]
    assert (allowed == collection.allowed).all()


def test_a_film_of_one_scene_is_not_verified_to_its_end():
    files, verified = np.array([0] * 5000 + [5000]), []

    def rank(allowed):
        for slot in np.flatnonzero(allowed).tolist():
            verified.append(slot)
            yield Ranked(slot, 0.9, match("copy"))

    film, photo = fold(rank, np.ones(5001, bool), Layout(files), files, 20, 50)
    assert (len(film.pictures), photo.file) == (50, 5000)
    assert len(verified) < 100


def test_a_low_score_ends_only_the_variants():
    hits = [
        Ranked(n, score, match(kind))
        for n, (score, kind) in enumerate([(0.5, "view"), (0.9, "copy"), (0.65, "variant"), (0.5, "variant")])
    ]
    assert [hit.slot for hit in at_least(hits, 0.6)] == [1, 2]


@quick
@given(seeds, st.integers(0, 700))
def test_descending_yields_every_allowed_slot_once(seed, count):
    random = np.random.default_rng(seed)
    scores, allowed = random.integers(0, 9, count).astype(np.float32) / 8, random.random(count) < 0.9
    expected = sorted(np.flatnonzero(allowed).tolist(), key=lambda slot: -scores[slot])
    assert [hit.slot for hit in descending(scores, allowed)] == expected


@quick
@given(seeds, st.integers(1, 12))
def test_merging_the_leaders_of_each_ranking_gives_the_leaders_of_all(seed, count):
    random = np.random.default_rng(seed)
    rankings = []
    for turn in range(4):
        names, scores = random.permutation(15).tolist(), np.sort(random.integers(0, 5, 15))[::-1] / 4
        rankings.append(
            [
                Finding(hit=Hit(id=str(name), score=score), upload_id="", order=(n > 9, -score, turn, n))
                for n, (name, score) in enumerate(zip(names, scores.tolist(), strict=True))
            ]
        )
    everything = merged([finding for ranking in rankings for finding in ranking], 100)
    assert (
        merged([finding for ranking in rankings for finding in ranking[:count]], count) == everything[:count]
    )
    assert len(everything) == 15
    assert sorted(everything, key=lambda finding: finding.is_variant) == everything


def frame(time, query_time=None, strength=50):
    """A match between frames that each stand for one second."""
    ours = (
        {}
        if query_time is None
        else {"query_time": query_time, "query_start": query_time, "query_end": query_time + 1}
    )
    return MatchedPlace(score=0.9, strength=strength, time=time, start=time, end=time + 1, **ours)


def test_neighbouring_frames_are_one_span_with_its_best_moment():
    spans = gathered([frame(41), frame(10), frame(11, strength=300), frame(12), frame(40)])
    assert [(span.start, span.end) for span in spans] == [(10, 13), (40, 42)]
    assert spans[0].time == 11


def clip_spans(matches):
    """`matches` gives each second of a clip its strength with some seconds of a video."""
    places = []
    for ours, strength in enumerate(matches):
        places = gathered(places + [frame(theirs, ours, count) for theirs, count in strength.items()])
    hit = settled(Hit(id="video", score=1, places=places))
    return [(span.query_start, span.query_end, span.start, span.end) for span in hit.places]


def around(second):
    return {second + off: 300 - 50 * abs(off) for off in range(-4, 5)}


def test_a_clip_has_a_span_in_both_videos_for_each_cut():
    assert clip_spans(map(around, [30, 31, 32, 100, 101])) == [(0, 3, 30, 33), (3, 5, 100, 102)]


def test_a_pose_that_the_camera_returns_to_makes_no_span():
    matches = [around(second) for second in range(30, 40)]
    matches[0][70], matches[5][12] = 330, 310
    assert clip_spans(matches) == [(0, 10, 30, 40)]


def test_a_clip_that_is_shown_twice_has_two_spans():
    matches = [{30 + n: 300, 90 + n: 280} for n in range(5)]
    assert clip_spans(matches) == [(0, 5, 30, 35), (0, 5, 90, 95)]


def test_a_long_clip_is_one_span():
    assert clip_spans(map(around, range(10, 410))) == [(0, 400, 10, 410)]


def test_a_clip_across_a_cut_is_as_long_in_the_video():
    def shot(start, query_start):
        times = {"time": start, "start": start, "end": start + 60}
        query_times = {"query_time": query_start, "query_start": query_start, "query_end": query_start + 5}
        return MatchedPlace(score=1, **times, **query_times)

    (span,) = settled(Hit(id="slides", score=1, places=[shot(0, 0), shot(60, 5)])).places
    assert (span.start, span.end) == (55, 65)
    assert span.start <= span.time <= span.end
