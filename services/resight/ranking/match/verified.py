"""The default match method, and the comparison of two pictures."""

from collections.abc import Iterator
from itertools import chain, islice

from resight.contract.collections import CollectionSettings
from resight.contract.matches import Comparison
from resight.ranking.interface import Gallery, Query, Ranked, Ranking
from resight.ranking.match.looks import likeness
from resight.ranking.match.matcher import Matcher
from resight.ranking.match.pairs import Pair, in_pixels, verify
from resight.ranking.match.shortlist import NO_DETAIL, THOROUGH, by_visual_words
from resight.ranking.match.verifier import Hit, Verifier
from resight.vision.arrays import Descriptors
from resight.vision.verify.subject import Subject, both_ways
from resight.vision.verify.verdict import score_of, shipped_verdict
from resight.vision.verify.views import FURTHER_VIEWS

# Hits are verified and sorted in blocks, so that a page is the same however many are asked for.
BLOCK = 40
GRADED = 4  # pictures that `same_things` verifies at most
OUTSTANDING = 1.5  # the support in the index that makes one of them worth it


def verified(query: Query, gallery: Gallery) -> Ranking:
    if len(query.descriptors["sift"]) == 0:
        return Ranking([], NO_DETAIL)
    matcher = Matcher(Subject(query.descriptors), gallery, shipped_verdict())
    return Ranking(_in_blocks(matcher.hits(query.further, query.tiled)))


def same_things(descriptors: Descriptors, gallery: Gallery) -> list[Ranked]:
    """The few pictures whose features stand out in the index, near misses included, and best first.

    A score passes 0.5 where the picture shows the very thing that the query does.
    """
    ours = Subject(descriptors)
    verifier = Verifier(ours, gallery, shipped_verdict())
    proposed = islice(by_visual_words(ours.view, gallery, THOROUGH), GRADED)
    same = dict(verifier.verify((found for found in proposed if found.support >= OUTSTANDING), [ours.view]))
    graded = [Ranked(slot, pair.verdict.score) for slot, pair in same.items()]
    graded += [Ranked(slot, score_of(pair.verdict.odds)) for slot, pair in verifier.others.items()]
    return sorted(graded, key=lambda ranked: -ranked.score)


def compare(
    query: Descriptors, other: Descriptors, settings: CollectionSettings, *, further: bool = True
) -> Comparison:
    """In every view that a search would try, unless `further` ones are declined."""
    ours, theirs, pair = Subject(query), Subject(other), None

    def context() -> dict[str, float]:
        if "embedding" not in query or "embedding" not in other:
            return {}
        return {"likeness": float(likeness(query["embedding"] @ other["embedding"], settings.model))}

    for views in chain([[ours.view]], (views_of(ours) for views_of in FURTHER_VIEWS if further)):
        pair = verify(ours, both_ways(views), theirs, shipped_verdict(), context, earlier=pair)
        if pair.verdict.is_same:
            break
    verdict, alignment, match, *_ = pair or Pair()
    points = []
    if match and alignment:
        points = list(zip(in_pixels(alignment.ours, ours), in_pixels(alignment.theirs, theirs), strict=True))
    return Comparison(score=verdict.score, match=match, points=points)


def _in_blocks(hits: Iterator[Hit]) -> Iterator[Ranked]:
    while block := list(islice(hits, BLOCK)):
        for slot, pair in sorted(block, key=lambda hit: hit[1].verdict.rank, reverse=True):
            yield Ranked(slot, pair.verdict.score, pair.match)
