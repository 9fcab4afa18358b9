"""One query's search: where candidates come from, and in what order. Cheap sources come first."""

from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import chain, islice, takewhile, tee
from typing import NamedTuple

import numpy as np

from resight.ranking.interface import Gallery
from resight.ranking.match.pairs import Judge
from resight.ranking.match.shortlist import (
    GLANCE,
    QUICK,
    THOROUGH,
    Candidate,
    Effort,
    by_code_words,
    by_visual_words,
)
from resight.ranking.match.verifier import Hit, Verifier
from resight.threads import Ahead
from resight.vision.verify.geometry import moved, share_within
from resight.vision.verify.subject import Subject, View
from resight.vision.verify.views import cleaned, close, negative, tilted

PROMISING, OUTSTANDING = 1, 2  # the support that puts a candidate first, at a glance and in a full look-up
FAINT = 50  # the support of a hit below which the query may have missed the hit's own copies
NEAR_MISSES, NEAR_ODDS = 2, -4  # So many misses, with at least these log odds, are suspects.
# Among near-alike things the embedding cannot say which is right, so more of them are suspects too.
FAMILIAR = 0.33  # the likeness of the query's crowd from which that is so
SUSPECTS, TILTED_SUSPECTS = 12, 4  # Each costs four alignments in the tilted views, which seldom find one.
EXPLAINED, EXPLAINED_FEATURES = 0.5, 0.7  # With these shares of the query in one hit, no more is looked for.
PAGE_OF_PRINT = 0.1  # the share of text regions that tells a page from a collage on white
DETAILED, LARGE = 600, 700  # pixels a side, from which a query may hold a small thing, and several things


class Proposal(NamedTuple):
    views: list[View]
    candidates: Iterable[Candidate]  # of all the views, strongest first


class Matcher:
    def __init__(self, ours: Subject, gallery: Gallery, judge: Judge) -> None:
        self._ours, self._gallery, self._verifier = ours, gallery, Verifier(ours, gallery, judge)
        self._same = self._verifier.same
        self._quick = Ahead(lambda: _proposal([ours.view], gallery))
        self._thorough = Ahead(lambda: _proposal([ours.view], gallery, THOROUGH))
        self._further = Ahead(
            lambda: [_proposal(views, gallery) for views in (negative(ours) + cleaned(ours), tilted(ours))]
        )

    def hits(self, further: bool = True, tiled: bool = False) -> Iterator[Hit]:
        """Copies and views as they are found, for as long as candidates keep matching. Then variants."""
        yield from self._at_a_glance()
        yield from self._in_its_own_view(further)
        if further:
            yield from self._in_further_views()
            if self._may_hold_more(tiled):
                yield from self._with_suspects(_proposal(close(self._ours), self._gallery), SUSPECTS)
        yield from self._by_expansion()
        yield from sorted(self._verifier.variants, key=lambda hit: -hit[1].verdict.score)

    def _at_a_glance(self) -> Iterator[Hit]:
        verifier, view = self._verifier, self._ours.view
        decoding = Ahead(lambda: self._ours.grey).start()
        found = by_visual_words(view, self._gallery, GLANCE)
        promising = [each._replace(support=np.inf) for each in _down_to(PROMISING, found)]
        if promising:
            decoding.result()
            # The other core prepares what follows if the first is a hit.
            is_unique = verifier.embedding and not verifier.has_look_alikes(promising[0].slot)
            (self._quick if is_unique else self._thorough).start()
        yield from verifier.verify(promising, [view])

    def _in_its_own_view(self, further: bool) -> Iterator[Hit]:
        verifier, view = self._verifier, self._ours.view
        if self._same and verifier.embedding and not verifier.look_alikes:
            # A hit's other views would look alike, and a quick look finds its other copies.
            yield from verifier.verify(self._quick.result().candidates, [view])
            return
        leaders, voted = tee(self._thorough.result().candidates)
        if not self._same:
            yield from verifier.verify(_down_to(OUTSTANDING, leaders), [view])
        if not self._same:
            yield from verifier.verify(by_code_words(view, self._gallery), [view])
        if further and self._needs_further_views:
            self._further.start()
        if verifier.embedding and not self._same:
            verifier.embedding.start()
        yield from verifier.verify(voted, [view])
        yield from verifier.verify(verifier.look_alikes, [view])
        untried = [slot for slot in self._suspects() if slot not in verifier.others]
        yield from verifier.first_of(untried, [view])

    def _in_further_views(self) -> Iterator[Hit]:
        if self._needs_further_views:
            altered, slanted = self._further.result()
            yield from self._verifier.verify(altered.candidates, altered.views, again=True)
            if not self._same:
                yield from self._with_suspects(slanted, TILTED_SUSPECTS)

    def _with_suspects(self, proposal: Proposal, alike: int) -> Iterator[Hit]:
        yield from self._verifier.verify(proposal.candidates, proposal.views, again=True)
        yield from self._verifier.first_of(self._suspects(alike), proposal.views)

    def _by_expansion(self) -> Iterator[Hit]:
        """Query expansion: the best hit's code words lead to its copies."""
        if not self._same:
            return
        slot, pair = max(self._same.items(), key=lambda hit: hit[1].verdict.score)
        if pair.support < FAINT and pair.alignment and (theirs := self._verifier.subject(slot)):
            proposed = by_code_words(theirs.view, self._gallery)
            yield from self._verifier.verify(proposed, [pair.alignment.view or self._ours.view])

    def _suspects(self, most_alike: int = SUSPECTS) -> list[int]:
        """Pictures that are worth aligning in every view, while nothing is found."""
        if self._same:
            return []
        odds = {slot: pair.verdict.odds for slot, pair in self._verifier.others.items()}
        near = sorted((slot for slot in odds if odds[slot] >= NEAR_ODDS), key=lambda slot: -odds[slot])
        guide = self._verifier.guide
        alike = guide.nearest(0)[:most_alike] if guide and guide.crowd >= FAMILIAR else []
        return list(dict.fromkeys(near[:NEAR_MISSES] + alike))

    def _may_hold_more(self, tiled: bool) -> bool:
        """Whether a close view may find more. A page's illustrations are searched as tiles instead."""
        side = self._ours.longest
        if self._same:
            is_page = tiled and self._ours.text.mean() >= PAGE_OF_PRINT
            return side >= LARGE and not is_page and not self._is_explained
        return (side >= DETAILED or bool(self._suspects())) and not self._is_explained

    @property
    def _needs_further_views(self) -> bool:
        return not self._same and not self._is_explained

    @property
    def _is_explained(self) -> bool:
        """Whether one hit covers much of the query, or of its features: a bare wall holds nothing more."""
        places = moved(self._ours.view.features.frames[:, :2], self._ours.to_pixels)
        matches = (pair.match for _, pair in chain(self._same.items(), self._verifier.variants) if pair.match)
        return any(
            match.query_coverage >= EXPLAINED
            or share_within(places, np.array(match.query_outline)) >= EXPLAINED_FEATURES
            for match in matches
        )


def _proposal(views: list[View], gallery: Gallery, effort: Effort = QUICK) -> Proposal:
    """It takes the first candidate at once, so that the index is read on the calling thread."""
    merged = merge(
        *(by_visual_words(view, gallery, effort) for view in views), key=lambda found: -found.support
    )
    return Proposal(views, chain(list(islice(merged, 1)), merged))


def _down_to(support: float, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    return takewhile(lambda found: found.support >= support, candidates)
