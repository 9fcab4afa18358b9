"""Aligns a clip with a video in time.

A clip's frame matches many frames of the same scene. The right ones agree on the offset between the two
clocks, so the pairs of frames vote for offsets (a Hough transform), and each strong offset gives a span.
"""

from collections.abc import Iterable
from functools import reduce
from itertools import groupby

import numpy as np

from resight.contract.results import ComparisonResult, Hit, MatchedPlace
from resight.ranking.results.places import Span, joined, spans, strength, touch, union
from resight.vision.arrays import Floats

CANDIDATES = 8  # stored frames that are kept for each frame of the clip
CONTENDER = 0.5  # of the strength of a frame's best pair. A weaker pair does not vote.
SLACK_SECONDS = 0.5  # by which a moment may miss the span of the frame that shows it
REPEAT = 0.8  # of the best offset's votes, for the same frames at another offset to be a second showing
TINY = 1e-5  # keeps a strength of zero from dividing
WINDOW = 512  # pairs that are held before they are aligned, which bounds what a long clip carries


def gathered(places: Iterable[MatchedPlace]) -> list[MatchedPlace]:
    """Places so far, joined where that can be done before the whole query has been seen."""
    places = list(places)
    if not _are_pairs_of_frames(places):
        return joined(places)
    pairs = [pair for frame in _by_frame(places) for pair in frame]
    return _aligned(pairs) if len(pairs) > WINDOW else pairs


def settled[Located: (Hit, ComparisonResult)](found: Located) -> Located:
    """With its final places."""
    if not _are_pairs_of_frames(found.places):
        return found
    return found.model_copy(update={"places": _aligned(found.places)})


def _are_pairs_of_frames(places: list[MatchedPlace]) -> bool:
    return bool(places) and places[0].time is not None and places[0].query_time is not None


def _by_frame(pairs: list[MatchedPlace]) -> list[list[MatchedPlace]]:
    """For each frame of the clip in order, its contending pairs, strongest first."""
    ordered = sorted(pairs, key=lambda pair: (pair.query_time, -strength(pair)))
    frames = [list(frame)[:CANDIDATES] for _, frame in groupby(ordered, lambda pair: pair.query_time)]
    return [[pair for pair in frame if strength(pair) >= CONTENDER * strength(frame[0])] for frame in frames]


def _aligned(pairs: list[MatchedPlace]) -> list[MatchedPlace]:
    frames = _by_frame(pairs)
    pairs = [pair for frame in frames for pair in frame]
    frame_of = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    votes = np.array(
        [(strength(pair) + TINY) / (strength(frame[0]) + TINY) for frame in frames for pair in frame]
    )
    offsets, earliest, latest = _offsets(pairs)
    bounds = min(spans(pair)[1][0] for pair in pairs), max(spans(pair)[1][1] for pair in pairs)

    chains = []  # for each offset, the strongest pair of each frame that agrees with it
    for offset in np.unique(np.round(offsets / SLACK_SECONDS)) * SLACK_SECONDS:
        agreeing = np.flatnonzero((earliest - SLACK_SECONDS < offset) & (offset < latest + SLACK_SECONDS))
        chains.append(agreeing[np.unique(frame_of[agreeing], return_index=True)[1]])

    places: list[MatchedPlace] = []
    claims: dict[int, tuple[float, MatchedPlace]] = {}  # by frame: its first chain's votes, and its pair
    for chain in sorted(chains, key=lambda chain: -votes[chain].sum()):
        total, taken = votes[chain].sum(), []
        for frame, pair in zip(frame_of[chain].tolist(), (pairs[number] for number in chain), strict=True):
            if frame not in claims:
                claims[frame] = total, pair
                taken.append(pair)
            elif total >= REPEAT * claims[frame][0] and not touch(pair, claims[frame][1])[1]:
                taken.append(pair)
        places += [_span_of(run, bounds) for run in _runs(taken)]
    return joined(places)


def _runs(chain: list[MatchedPlace]) -> list[list[MatchedPlace]]:
    """The pairs agree on an offset, so those that are neighbours in the clip are one span."""
    runs: list[list[MatchedPlace]] = []
    for pair in chain:
        if not runs or not touch(runs[-1][-1], pair)[0]:
            runs.append([])
        runs[-1].append(pair)
    return runs


def _span_of(run: list[MatchedPlace], bounds: Span) -> MatchedPlace:
    """As long in the video as in the clip, within `bounds`. Inside one still shot, it is that whole shot."""
    place = reduce(union, run)
    if len({pair.time for pair in run}) == 1:
        return place
    offsets, earliest, latest = _offsets(run)
    offset = np.quantile(offsets, 0.5, weights=[strength(pair) + TINY for pair in run], method="inverted_cdf")
    offset = np.median([earliest.max(), offset, latest.min()])  # the nearest offset that suits every pair
    start, end = np.clip(np.add(spans(place)[0], offset), *bounds).round(3).tolist()
    return place.model_copy(
        update={"start": start, "end": end, "time": min(max(start, place.time or 0), end)}
    )


def _offsets(pairs: list[MatchedPlace]) -> tuple[Floats, Floats, Floats]:
    """From the clip's frame to the stored frame, and to the start and the end of what that stands for."""
    times = np.array([(pair.query_time, pair.time, *spans(pair)[1]) for pair in pairs], float).T
    return times[1] - times[0], times[2] - times[0], times[3] - times[0]
