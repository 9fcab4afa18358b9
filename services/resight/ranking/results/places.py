"""Where two files match: a place for each pair of pages, and spans for the frames of a video."""

import math
from collections.abc import Iterable, Sequence

from resight.contract.matches import Match
from resight.contract.results import MatchedPlace, Position
from resight.store.pictures import StoredPicture
from resight.vision.arrays import Descriptors
from resight.vision.verify.residual import residual

KINDS = ("variant", "view", "copy")  # from the weakest claim to the strongest
FEW_INLIERS = 10  # added to a frame's, so that one without features can win by its pixels
MAX_PLACES = 1000  # of one hit
GAP_SECONDS = 2.0  # A span bridges a gap this long. Longer joins separate showings; shorter splits one.

Span = tuple[float, float]


def place_of(ours: StoredPicture | None, theirs: StoredPicture | None, score: float) -> MatchedPlace:
    """One picture of the query against one stored picture. None stands for an ordinary photo."""
    fields = dict(theirs.place) if theirs else {}
    fields |= {f"query_{name}": value for name, value in (ours.place if ours else ())}
    return MatchedPlace(score=round(score, 4), **fields)


def with_match(
    place: MatchedPlace, match: Match, ours: Descriptors, theirs: Descriptors | None
) -> MatchedPlace:
    """A page's strength is how much of the query agrees with it. A frame's also needs close pixels.

    The frames of one scene all agree on the background, so there the count of features weighs less.
    """
    strength = _agreement(match)
    if is_frame(place):
        closeness = 1 / (1 + residual(ours, theirs, match.transform)) if theirs else 0
        strength = math.sqrt(match.inliers + FEW_INLIERS) * closeness
    return place.model_copy(update={"strength": round(strength, 5), "hit_outline": match.hit_outline})


def standing(match: Match | None, places: Sequence[MatchedPlace]) -> tuple[int, float]:
    """Of two matches in one file, the one with the higher standing speaks for the file."""
    if match is None:
        return -1, 0
    if places and is_frame(places[0]):
        return match.kind != "variant", max(map(strength, places))
    return KINDS.index(match.kind), _agreement(match)


def strength(place: MatchedPlace) -> float:
    return place.strength


def position(place: Position) -> dict[str, float | None]:
    return {name: getattr(place, name) for name in Position.model_fields}


def has_position(place: Position) -> bool:
    return any(value is not None for value in position(place).values())


def joined(places: Iterable[MatchedPlace]) -> list[MatchedPlace]:
    """In order. Places on the same pages become one if their spans touch in both files."""
    runs: dict[tuple[int, int], list[MatchedPlace]] = {}
    for place in sorted(filter(has_position, places), key=_order):
        earlier = runs.setdefault((place.query_page or 0, place.page or 0), [])
        touching = next((n for n in reversed(range(len(earlier))) if all(touch(earlier[n], place))), None)
        if touching is None:
            earlier.append(place)
        else:
            earlier[touching] = union(earlier[touching], place)
    every = [place for run in runs.values() for place in run]
    return sorted(sorted(every, key=strength, reverse=True)[:MAX_PLACES], key=_order)


def spans(place: MatchedPlace) -> tuple[Span, Span]:
    """In the query, and in the stored file. A file without times is a single instant."""
    ours = _span(place.query_time, place.query_start, place.query_end)
    return ours, _span(place.time, place.start, place.end)


def _span(time: float | None, start: float | None, end: float | None) -> Span:
    return (time or 0, time or 0) if start is None or end is None else (start, end)


def _order(place: MatchedPlace) -> tuple[int, int, tuple[Span, Span]]:
    return place.query_page or 0, place.page or 0, spans(place)


def touch(first: MatchedPlace, second: MatchedPlace) -> tuple[bool, bool]:
    """Whether their spans meet in the query, and in the stored file."""
    ours, theirs = (
        max(a[0], b[0]) - min(a[1], b[1]) for a, b in zip(spans(first), spans(second), strict=True)
    )
    return ours <= GAP_SECONDS, theirs <= GAP_SECONDS


def union(first: MatchedPlace, second: MatchedPlace) -> MatchedPlace:
    best = max(first, second, key=strength)
    changes = {"score": max(first.score, second.score)}
    for side, a, b in zip(("query_", ""), spans(first), spans(second), strict=True):
        if getattr(best, f"{side}time") is not None:
            changes |= {f"{side}start": min(a[0], b[0]), f"{side}end": max(a[1], b[1])}
    return best.model_copy(update=changes)


def _agreement(match: Match) -> float:
    return match.inliers * match.query_coverage


def is_frame(place: Position) -> bool:
    return place.time is not None or place.query_time is not None
