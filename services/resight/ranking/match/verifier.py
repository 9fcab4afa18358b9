"""Which of one query's candidates are worth verifying, and the verdicts so far."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from resight.ranking.interface import Gallery
from resight.ranking.match.looks import Looks
from resight.ranking.match.pairs import Judge, Pair, verify
from resight.ranking.match.shortlist import Candidate
from resight.threads import Ahead
from resight.vision.vectors import decode
from resight.vision.verify.subject import Subject, View, both_ways

VARIANTS = 4  # Beyond this many, a variant counts as a failure: a shop may have thousands of receipts.
SKIPS = 12  # candidates in a row that may be too weak to fetch before the rest of their list is given up
UNKNOWN_LIKENESS = 0.35  # stands in where there is no embedding, once a candidate has been fetched
KEPT = 24  # candidates whose decoded pixels and whitened features are kept for another try


class Bar(NamedTuple):
    """It is passed with this support or this likeness, or with shares of both that sum to 1."""

    support: float
    likeness: float


class Policy(NamedTuple):
    fetch: Bar  # by a candidate's support in the index
    look: Bar  # at its pixels, by the support of its alignment
    patience: int  # candidates in a row that may fail before the rest of their list is given up


FIRST = Policy(Bar(0.6, 0.3), Bar(1.0, 0.7), 4)  # with the query's own features, until something is found
LATER = Policy(Bar(2.2, 0.58), Bar(1.3, 1.4), 3)  # once something is
AGAIN = Policy(Bar(1.8, 1.2), Bar(1.3, 1.4), 2)  # in further views, where a miss gets another chance
SUSPECT = Bar(1.8, np.inf)  # All suspects look alike, so only support earns one a look.

Hit = tuple[int, Pair]


class Verifier:
    """The query's embedding is the slowest thing to make, so it is read only where it is needed."""

    def __init__(self, ours: Subject, gallery: Gallery, judge: Judge) -> None:
        self._ours, self._gallery, self._judge = ours, gallery, judge
        self.same: dict[int, Pair] = {}  # copies and views, by slot
        self.others: dict[int, Pair] = {}  # variants and misses
        self.embedding = (
            Ahead(lambda: ours.descriptors["embedding"]) if "embedding" in ours.descriptors else None
        )
        self._looks: dict[int | None, Looks] = {}  # of a hit's embedding, and under None of the query's
        self._subjects: LRUCache[int, Ahead[Subject | None]] = LRUCache(KEPT)

    def verify(
        self, proposed: Iterable[Candidate], views: Sequence[View], *, again: bool = False
    ) -> Iterator[Hit]:
        """The candidates that are copies or views. `again` gives another chance to those that have failed."""
        failures = skips = 0
        for slot, support, is_upright in proposed:
            earlier = self.others.get(slot)
            if slot in self.same or (earlier and (not again or support < earlier.support)):
                continue
            policy = AGAIN if again else LATER if self.same else FIRST
            sides = views if is_upright else both_ways(views)
            if not self._passes(policy.fetch, slot, support):
                skips += 1
            elif (pair := self._pair(slot, sides, policy.look)).verdict.is_same:
                failures = skips = 0
                yield slot, pair
            else:
                skips = 0
                failures += pair.match is None or len(self.variants) > VARIANTS
            if failures >= policy.patience or skips >= SKIPS:
                return

    def first_of(self, suspects: Iterable[int], views: Sequence[View]) -> Iterator[Hit]:
        """The first suspect that is a copy or a view. Mirror images would double the cost."""
        for slot in suspects:
            if self.same or len(self.variants) > 2 * VARIANTS:
                return
            if (pair := self._pair(slot, views, SUSPECT)).verdict.is_same:
                yield slot, pair

    def expect(self, slots: Iterable[int]) -> None:
        """Fetches and decodes these pictures alongside, so that they are ready when their turn comes."""
        for slot in slots:
            self._fetching(slot, decoded=True).start()

    def subject(self, slot: int) -> Subject | None:
        """None if the picture has just gone."""
        return self._fetching(slot, decoded=False).result()

    def others_like(self, slot: int) -> list[int]:
        """The pictures that `look_alikes` will propose if this one is the first hit."""
        nearest = looks.nearest(LATER.fetch.likeness) if (looks := self._looks_of(slot)) else []
        return [other for other in nearest if other != slot]

    @property
    def variants(self) -> list[Hit]:
        return [(slot, pair) for slot, pair in self.others.items() if pair.match]

    @property
    def look_alikes(self) -> list[Candidate]:
        """Those that their likeness alone makes worth fetching."""
        least = (LATER if self.same else FIRST).fetch.likeness
        slots = guide.nearest(least) if (guide := self.guide) else []
        return [Candidate(slot, 0) for slot in slots if slot not in self.same]

    @property
    def guide(self) -> Looks | None:
        """What proposes candidates. If a hit was found without the query's embedding, the hit's will do."""
        return self._looks_of(None if None in self._looks else next(iter(self.same), None))

    def _fetching(self, slot: int, *, decoded: bool) -> Ahead[Subject | None]:
        def fetch() -> Subject | None:
            (stored,) = self._gallery.stored([slot])
            theirs = Subject(stored) if stored else None
            return theirs.decoded() if theirs and decoded else theirs

        return self._subjects.setdefault(slot, Ahead(fetch))

    def _looks_of(self, hit: int | None) -> Looks | None:
        if self.embedding and hit not in self._looks:
            embedding = (
                self.embedding.result() if hit is None else decode(self._gallery.rows("embedding")[hit])
            )
            self._looks[hit] = Looks(embedding, self._gallery)
        return self._looks.get(hit)

    def _pair(self, slot: int, views: Sequence[View], bar: Bar) -> Pair:
        earlier, pair = self.others.pop(slot, None), Pair()
        if theirs := self.subject(slot):
            is_worth_a_look = partial(self._passes, bar, slot, unknown=UNKNOWN_LIKENESS)
            context = partial(self._context, slot)
            pair = verify(self._ours, views, theirs, self._judge, context, is_worth_a_look, earlier)
        (self.same if pair.verdict.is_same else self.others)[slot] = pair
        return pair

    def _passes(self, bar: Bar, slot: int, support: float, unknown: float = 0) -> bool:
        if support >= bar.support:
            return True
        likeness = max(guide.of(slot), 0) if (guide := self.guide) else unknown
        return support / bar.support + likeness / bar.likeness >= 1

    def _context(self, slot: int) -> dict[str, float]:
        return looks.context(slot) if (looks := self._looks_of(None)) else {}
