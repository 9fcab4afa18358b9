"""The ranking service's step for a comparison."""

import math
from functools import reduce
from itertools import product

from resight.contract.collections import CollectionSettings
from resight.contract.results import ComparisonResult
from resight.jobs.engine.board import Claim
from resight.jobs.engine.step import Next, Outcome
from resight.jobs.pauses import with_pauses
from resight.jobs.queries import load_query
from resight.jobs.steps.queries import Compare, ExtractPair
from resight.ranking.match.verified import compare
from resight.ranking.results.alignment import gathered, settled
from resight.ranking.results.places import place_of, position, standing, with_match
from resight.ranking.results.tiles import (
    QueryPicture,
    is_fragment,
    is_tile,
    on_whole_pages,
    query_pictures,
)

THOROUGH_PAIRS = 8  # of pages or frames. Further views cost several times the first, so more pairs get none.


def compare_pair(step: Compare, _: Claim) -> Next:
    """Compares a few pictures with a few, and then goes on to others, asks for more, or ends."""
    keys, *due = step.due
    queries, others = (
        query_pictures(side.kept[key], load_query(key))
        for side, key in zip((step.ours, step.theirs), keys, strict=True)
    )
    pages = math.prod(sum(not is_tile(picture.where) for picture in side) for side in (queries, others))
    few = step.round == 0 and pages <= THOROUGH_PAIRS
    pairs = (
        _compared(ours, theirs, step.settings, few) for ours, theirs in with_pauses(product(queries, others))
    )
    best = reduce(_better, pairs, step.best)
    best = best.model_copy(update={"places": gathered(best.places)})
    if due:
        return step.but(due=due, best=best)
    if not (step.ours.is_read and step.theirs.is_read):
        return ExtractPair(**dict(step) | {"round": step.round + 1, "best": best})
    damage = " ".join(side.reading.damage or "" for side in (step.ours, step.theirs) if side.reading)
    return Outcome.of(settled(best).model_copy(update={"note": damage.strip() or None}))


def _compared(
    ours: QueryPicture, theirs: QueryPicture, settings: CollectionSettings, few: bool
) -> ComparisonResult:
    further = few and not (is_tile(ours.where) or is_tile(theirs.where))
    found = compare(ours.descriptors, theirs.descriptors, settings, further=further)
    if found.match is None:
        return ComparisonResult(**dict(found))
    is_doubtful = is_fragment(found.match, ours.where, theirs.where)
    if is_doubtful and ours.page.is_variant_of(theirs.page, lambda: theirs.page.descriptors, settings):
        return ComparisonResult(score=0, match=None, points=[])
    match = on_whole_pages(found.match, ours.where, theirs.where)
    place = with_match(
        place_of(ours.where, theirs.where, found.score), match, ours.descriptors, theirs.descriptors
    )
    return ComparisonResult.model_validate(
        dict(found) | position(place) | {"match": match, "places": [place]}
    )


def _standing(result: ComparisonResult) -> tuple[tuple[int, float], float]:
    return standing(result.match, result.places), result.score


def _tier(result: ComparisonResult) -> bool | None:
    return result.match.kind == "variant" if result.match else None


def _better(first: ComparisonResult, second: ComparisonResult) -> ComparisonResult:
    best = max(first, second, key=_standing)
    if _tier(first) != _tier(second):
        return best
    return best.model_copy(update={"places": first.places + second.places})
