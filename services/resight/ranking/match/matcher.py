"""One query's search: the index and the embedding propose candidates, and each pair's evidence decides."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from resight.ranking.interface import Gallery
from resight.ranking.match.pairs import Judge, Pair, likeness, verify
from resight.ranking.match.shortlist import QUICK, THOROUGH, Candidate, by_code_words, by_visual_words
from resight.ranking.order import best
from resight.threads import alongside
from resight.vision.arrays import Floats
from resight.vision.vectors import dots
from resight.vision.verify.geometry import moved, share_within
from resight.vision.verify.subject import Subject, View
from resight.vision.verify.views import FURTHER_VIEWS, close

VARIANTS = 4  # Beyond this many, a variant counts as a failure: a shop may have thousands of receipts.
NEAR_MISSES, NEAR_ODDS = 3, -8  # So many misses, with at least these log odds, are aligned in further views.
CROWD = 8  # The likeness of the query's eighth nearest picture says how common its look is.
EXPLAINED, EXPLAINED_FEATURES = 0.5, 0.7  # With these shares of the query in one hit, no more is looked for.
LARGE = 700  # pixels a side, from which a query may hold several things


class Policy(NamedTuple):
    """A candidate is fetched if it has this support or this likeness, or shares of both that sum to 1."""

    support: float  # in the index
    likeness: float
    patience: int  # candidates in a row that may fail before the rest of their list is given up


FIRST = Policy(0.6, 0.3, 4)  # with the query's own features, until something is found
LATER = Policy(1.8, 0.5, 3)
AGAIN = Policy(1.8, 1.2, 3)  # in further views, where a candidate that has failed gets another chance

Hit = tuple[int, Pair]


class Matcher:
    def __init__(self, ours: Subject, gallery: Gallery, judge: Judge) -> None:
        self._ours, self._gallery, self._judge = ours, gallery, judge
        self.same: dict[int, Pair] = {}  # copies and views, by slot
        self.others: dict[int, Pair] = {}  # variants and misses
        self._likeness: Floats | None = None
        if "embedding" in ours.descriptors:
            cosines = dots(gallery.rows("embedding"), ours.descriptors["embedding"])
            self._likeness = likeness(cosines, gallery.settings.model)

    def hits(self, further: bool = True) -> Iterator[Hit]:
        """Copies and views as they are found, for as long as candidates keep matching. Then variants."""
        own = [self._ours.view]
        voted = by_visual_words(own[0], self._gallery, THOROUGH)
        first = alongside(lambda: list(islice(voted, 1)))  # while the code words' candidates are verified
        yield from self.verify(by_code_words(own[0], self._gallery), own)
        yield from self.verify(chain(first.result(), voted), own)
        yield from self.verify(self._look_alikes(), own)
        for views_of in FURTHER_VIEWS if further else ():
            may_hold_more = views_of is close and max(self._ours.sharp.shape) >= LARGE
            if (may_hold_more or not self.same) and not self._is_explained:
                yield from self._look_in(views_of(self._ours))
        yield from self._expansion()
        yield from self._variants()

    def verify(
        self, proposed: Iterable[Candidate], views: Sequence[View], *, again: bool = False
    ) -> Iterator[Hit]:
        """The candidates that are copies or views. `again` gives another chance to those that have failed."""
        failures = 0
        for slot, support in proposed:
            earlier = self.others.get(slot)
            if slot in self.same or (earlier and (not again or support < earlier.support)):
                continue
            policy = AGAIN if again else LATER if self.same else FIRST
            alike = max(self._likeness[slot], 0) if self._likeness is not None else 0
            if support / policy.support + alike / policy.likeness < 1:
                continue
            (stored,), pair = self._gallery.stored([slot]), Pair()
            if stored:
                pair = verify(self._ours, views, Subject(stored), self._context(slot), self._judge, earlier)
            self.others.pop(slot, None)
            (self.same if pair.verdict.is_same else self.others)[slot] = pair
            if pair.verdict.is_same:
                failures = 0
                yield slot, pair
            elif pair.match is None or len(self._variants()) > VARIANTS:
                failures += 1
                if failures >= policy.patience:
                    return

    def _look_alikes(self) -> Iterator[Candidate]:
        if self._likeness is not None:
            alike = self._gallery.allowed & (self._likeness >= (LATER if self.same else FIRST).likeness)
            yield from (Candidate(slot, 0) for slot in best(self._likeness, alike, len(alike)).tolist())

    def _look_in(self, views: Sequence[View]) -> Iterator[Hit]:
        """The nearest misses are aligned again in these views, and each view proposes its own candidates."""
        near = [slot for slot, pair in self.others.items() if pair.verdict.odds >= NEAR_ODDS]
        near.sort(key=lambda slot: -self.others[slot].verdict.odds)
        yield from self.verify((Candidate(slot, np.inf) for slot in near[:NEAR_MISSES]), views, again=True)
        proposed = (by_visual_words(view, self._gallery, QUICK) for view in views)
        yield from self.verify(merge(*proposed, key=lambda candidate: -candidate.support), views, again=True)

    def _expansion(self) -> Iterator[Hit]:
        """Query expansion: the best hit's code words lead to its copies, which a faint query may miss."""
        if not self.same:
            return
        slot, pair = max(self.same.items(), key=lambda hit: hit[1].verdict.score)
        if (stored := self._gallery.stored([slot])[0]) and pair.alignment:
            proposed = by_code_words(Subject(stored).view, self._gallery)
            yield from self.verify(proposed, [pair.alignment.view or self._ours.view])

    def _variants(self) -> list[Hit]:
        found = [(slot, pair) for slot, pair in self.others.items() if pair.match]
        return sorted(found, key=lambda hit: -hit[1].verdict.score)

    def _context(self, slot: int) -> dict[str, float]:
        """A dinosaur that resembles every stored dinosaur matches none of them."""
        if self._likeness is None:
            return {}
        own = float(self._likeness[slot])
        if self._gallery.images < CROWD:
            return {"likeness": own}
        return {"likeness": own, "crowd": self._crowd, "lead over the crowd": own - self._crowd}

    @cached_property
    def _crowd(self) -> float:
        assert self._likeness is not None
        return float(np.partition(self._likeness, -CROWD)[-CROWD])

    @property
    def _is_explained(self) -> bool:
        """Whether one hit covers much of the query, or of its features: a bare wall holds nothing more."""
        places = moved(self._ours.view.features.frames[:, :2], self._ours.to_pixels)
        matches = (pair.match for pair in chain(self.same.values(), self.others.values()) if pair.match)
        return any(
            match.query_coverage >= EXPLAINED
            or share_within(places, np.array(match.query_outline)) >= EXPLAINED_FEATURES
            for match in matches
        )
