"""Which of one query's candidates are worth verifying, and the verdicts so far."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import batched, islice
from typing import NamedTuple

import numpy as np

from resight.ranking.interface import Gallery
from resight.ranking.match.looks import Looks
from resight.ranking.match.pairs import Judge, Pair, verify
from resight.ranking.match.shortlist import Candidate
from resight.threads import Ahead, each_alongside
from resight.vision.vectors import decode
from resight.vision.verify.subject import Subject, View, both_ways

VARIANTS = 4  # Beyond this many, a variant counts as a failure: a shop may have thousands of receipts.
SKIPS = 12  # candidates in a row that may be too weak to fetch before the rest of their list is given up
UNKNOWN_LIKENESS = 0.35  # stands in where there is no embedding, once a candidate has been fetched
AT_ONCE, ALONE = 2, 2  # candidates that are verified side by side, once so many have failed alone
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
        self.subject = lru_cache(KEPT)(partial(_fetched, gallery))

    def verify(
        self, proposed: Iterable[Candidate], views: Sequence[View], *, again: bool = False
    ) -> Iterator[Hit]:
        """The candidates that are copies or views. `again` gives another chance to those that have failed."""
        proposed, failures = iter(proposed), 0
        while failures < (policy := AGAIN if again else LATER if self.same else FIRST).patience:
            wanted = min(self._at_once, policy.patience - failures)
            due = list(islice(self._worth_fetching(proposed, policy.fetch, again), wanted))
            sides = {slot: views if is_upright else both_ways(views) for slot, _, is_upright in due}
            for slot, pair in self._pairs(sides, policy.look):
                if pair.verdict.is_same:
                    failures = 0
                    yield slot, pair
                else:
                    failures += pair.match is None or len(self.variants) > VARIANTS
            if len(due) < wanted:
                return

    def first_of(self, suspects: Iterable[int], views: Sequence[View]) -> Iterator[Hit]:
        """The first suspects that are copies or views. Mirror images would double the cost."""
        for slots in batched(suspects, AT_ONCE, strict=False):
            if self.same or len(self.variants) > 2 * VARIANTS:
                return
            pairs = self._pairs(dict.fromkeys(slots, views), SUSPECT)
            yield from ((slot, pair) for slot, pair in pairs if pair.verdict.is_same)

    def has_look_alikes(self, slot: int) -> bool:
        """Whether `look_alikes` will propose any if this picture is the first hit."""
        return bool(self._alike(slot, {slot}))

    @property
    def variants(self) -> list[Hit]:
        return [(slot, pair) for slot, pair in self.others.items() if pair.match]

    @property
    def look_alikes(self) -> list[Candidate]:
        """Those that their likeness alone makes worth fetching."""
        return self._alike(self._guiding, self.same)

    @property
    def guide(self) -> Looks | None:
        """What proposes candidates. If a hit was found without the query's embedding, the hit's will do."""
        return self._looks_of(self._guiding)

    @property
    def _guiding(self) -> int | None:
        """The hit whose embedding is the guide, or None for the query's."""
        return None if None in self._looks else next(iter(self.same), None)

    @property
    def _at_once(self) -> int:
        """The first few go alone. One of them is mostly a hit, which spares the others the embedding."""
        return AT_ONCE if self.same or len(self.others) >= ALONE else 1

    def _worth_fetching(self, proposed: Iterator[Candidate], bar: Bar, again: bool) -> Iterator[Candidate]:
        skips, taken = 0, set[int]()
        for candidate in proposed:
            slot, support, _ = candidate
            earlier = self.others.get(slot)
            if slot in self.same or slot in taken or (earlier and (not again or support < earlier.support)):
                continue
            if self._passes(bar, self._guiding, slot, support):
                skips = 0
                taken.add(slot)
                yield candidate
            elif (skips := skips + 1) == SKIPS:
                return

    def _pairs(self, views: Mapping[int, Sequence[View]], bar: Bar) -> Iterator[Hit]:
        """The verdicts on these slots, each in its views. They do not depend on which thread is quicker."""
        guiding = self._guiding

        def judged(slot: int) -> Hit:
            if not (theirs := self.subject(slot)):
                return slot, Pair()
            is_worth_a_look = partial(self._passes, bar, guiding, slot, unknown=UNKNOWN_LIKENESS)
            context, earlier = partial(self._context, slot), self.others.get(slot)
            return slot, verify(
                self._ours, views[slot], theirs, self._judge, context, is_worth_a_look, earlier
            )

        for slot, pair in each_alongside(judged, list(views)):
            self.others.pop(slot, None)
            (self.same if pair.verdict.is_same else self.others)[slot] = pair
            yield slot, pair

    def _alike(self, guiding: int | None, hits: Collection[int]) -> list[Candidate]:
        least = (LATER if hits else FIRST).fetch.likeness
        slots = guide.nearest(least) if (guide := self._looks_of(guiding)) else []
        return [Candidate(slot, 0) for slot in slots if slot not in hits]

    def _looks_of(self, hit: int | None) -> Looks | None:
        if self.embedding and hit not in self._looks:
            embedding = (
                self.embedding.result() if hit is None else decode(self._gallery.rows("embedding")[hit])
            )
            self._looks[hit] = Looks(embedding, self._gallery)
        return self._looks.get(hit)

    def _passes(self, bar: Bar, guiding: int | None, slot: int, support: float, unknown: float = 0) -> bool:
        if support >= bar.support:
            return True
        likeness = max(guide.of(slot), 0) if (guide := self._looks_of(guiding)) else unknown
        return support / bar.support + likeness / bar.likeness >= 1

    def _context(self, slot: int) -> dict[str, float]:
        return looks.context(slot) if (looks := self._looks_of(None)) else {}


def _fetched(gallery: Gallery, slot: int) -> Subject | None:
    """None if the picture has just gone."""
    (stored,) = gallery.stored([slot])
    return Subject(stored) if stored else None
