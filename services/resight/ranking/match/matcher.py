"""One query's search: the index and the embedding propose candidates, and each pair's evidence decides."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from heapq import merge
from itertools import chain, islice, takewhile, tee
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from resight.ranking.interface import Gallery
from resight.ranking.match.looks import Looks
from resight.ranking.match.pairs import Judge, Pair, verify
from resight.ranking.match.shortlist import GLANCE, QUICK, THOROUGH, Candidate, by_code_words, by_visual_words
from resight.threads import Ahead
from resight.vision.vectors import decode
from resight.vision.verify.geometry import moved, share_within
from resight.vision.verify.subject import Subject, View
from resight.vision.verify.views import cleaned, close, negative, tilted

PROMISING, OUTSTANDING = 1, 2  # the support that puts a candidate first, at a glance and in a full look-up
VARIANTS = 4  # Beyond this many, a variant counts as a failure: a shop may have thousands of receipts.
SKIPS = 12  # candidates in a row that may be too weak to fetch before the rest of their list is given up
NEAR_MISSES, NEAR_ODDS = 2, -4  # So many misses, with at least these log odds, are aligned in further views.
EXPLAINED, EXPLAINED_FEATURES = 0.5, 0.7  # With these shares of the query in one hit, no more is looked for.
DETAILED, LARGE = 600, 700  # pixels a side, from which a query may hold a small thing, and several things
UNKNOWN_LIKENESS = 0.35  # stands in where there is no model, once a candidate has been fetched
KEPT = 24  # candidates whose decoded pixels and whitened features are kept for another try


class Bar(NamedTuple):
    """It is passed with this support or this likeness, or with shares of both that sum to 1."""

    support: float
    likeness: float


class Policy(NamedTuple):
    fetch: Bar  # by its support in the index
    look: Bar  # at its pixels, by the support of its alignment
    patience: int  # candidates in a row that may fail before the rest of their list is given up


FIRST = Policy(Bar(0.6, 0.3), Bar(1.0, 0.7), 4)  # with the query's own features, until something is found
LATER = Policy(Bar(2.2, 0.58), Bar(2.0, 1.05), 3)  # once something is
AGAIN = Policy(Bar(1.8, 1.2), Bar(2.0, 1.05), 2)  # in further views, where a miss gets another chance
# Among near-alike things the embedding cannot say which is right, so more of them are tried, in every view.
FAMILIAR, SUSPECTS = 0.3, 12  # the likeness of the query's crowd from which that is so, and how many
SUSPECT = Bar(1.8, np.inf)  # Their likeness says nothing, so their pixels must be earned by support.

Hit = tuple[int, Pair]


class Proposal(NamedTuple):
    views: list[View]
    candidates: Iterable[Candidate]  # of all the views, strongest first


def _proposing(views: list[View], gallery: Gallery) -> Proposal:
    """The index is read at once, for the first candidate."""
    merged = merge(
        *(by_visual_words(view, gallery, QUICK) for view in views), key=lambda found: -found.support
    )
    return Proposal(views, chain(list(islice(merged, 1)), merged))


class Matcher:
    """The query's embedding is the slowest thing to make, so it is read only where it is needed."""

    def __init__(self, ours: Subject, gallery: Gallery, judge: Judge) -> None:
        self._ours, self._gallery, self._judge = ours, gallery, judge
        self.same: dict[int, Pair] = {}  # copies and views, by slot
        self.others: dict[int, Pair] = {}  # variants and misses
        self._subjects: LRUCache[int, Subject] = LRUCache(KEPT)
        self._has_model = "embedding" in ours.descriptors
        self._embedding = Ahead(lambda: ours.descriptors["embedding"])
        self._further = Ahead(
            lambda: [
                _proposing([*negative(ours), *cleaned(ours)], gallery),
                _proposing(tilted(ours), gallery),
            ]
        )

    def hits(self, further: bool = True) -> Iterator[Hit]:
        """Copies and views as they are found, for as long as candidates keep matching. Then variants."""
        view, gallery = self._ours.view, self._gallery
        glanced = takewhile(lambda found: found.support >= PROMISING, by_visual_words(view, gallery, GLANCE))
        yield from self.verify((Candidate(slot, np.inf) for slot, _ in glanced), [view])
        if self._has_model and not self.same:
            self._embedding.start()
        # A quick look finds a hit's other copies. Its other views need a thorough one, but they look alike.
        is_alone = self.same and self._has_model and not self._look_alikes()
        leaders, voted = tee(by_visual_words(view, gallery, QUICK if is_alone else THOROUGH))
        yield from self.verify(takewhile(lambda found: found.support >= OUTSTANDING, leaders), [view])
        if not self.same:
            yield from self.verify(by_code_words(view, gallery), [view])
        if further and not self.same and not self._is_explained:
            self._further.start()  # while the model runs
        yield from self.verify(voted, [view])
        yield from self.verify(self._look_alikes(), [view])
        yield from self._try([slot for slot in self._suspects if slot not in self.others], [view])
        if further:
            yield from self._look_further()
        yield from self._expansion()
        yield from sorted(self._variants, key=lambda hit: -hit[1].verdict.score)

    def verify(
        self, proposed: Iterable[Candidate], views: Sequence[View], *, again: bool = False
    ) -> Iterator[Hit]:
        """The candidates that are copies or views. `again` gives another chance to those that have failed."""
        failures = skips = 0
        for slot, support in proposed:
            earlier = self.others.get(slot)
            if slot in self.same or (earlier and (not again or support < earlier.support)):
                continue
            policy = AGAIN if again else LATER if self.same else FIRST
            if not self._passes(policy.fetch, slot, 0, support):
                skips += 1
            elif (pair := self._pair(slot, views, policy.look)).verdict.is_same:
                failures = skips = 0
                yield slot, pair
            else:
                failures, skips = failures + (pair.match is None or len(self._variants) > VARIANTS), 0
            if failures >= policy.patience or skips >= SKIPS:
                return

    def _try(self, suspects: Iterable[int], views: Sequence[View]) -> Iterator[Hit]:
        """Until one matches."""
        for slot in suspects:
            if self.same or len(self._variants) > 2 * VARIANTS:
                return
            if (pair := self._pair(slot, views, SUSPECT)).verdict.is_same:
                yield slot, pair

    def _pair(self, slot: int, views: Sequence[View], bar: Bar) -> Pair:
        earlier, pair = self.others.pop(slot, None), Pair()
        if theirs := self._subject(slot):
            is_worth_a_look = partial(self._passes, bar, slot, UNKNOWN_LIKENESS)
            context = partial(self._context, slot)
            pair = verify(self._ours, views, theirs, self._judge, context, is_worth_a_look, earlier)
        (self.same if pair.verdict.is_same else self.others)[slot] = pair
        return pair

    def _look_alikes(self) -> list[Candidate]:
        slots = self._guide.nearest((LATER if self.same else FIRST).fetch.likeness) if self._has_model else []
        return [Candidate(slot, 0) for slot in slots if slot not in self.same]

    def _look_further(self) -> Iterator[Hit]:
        """The views that can align a suspect better are tried on those too."""
        if not self.same and not self._is_explained:
            altered, slanted = self._further.result()
            yield from self.verify(altered.candidates, altered.views, again=True)
            if not self.same:
                yield from self._look_in(slanted)
        side = self._ours.longest
        may_hold_more = side >= LARGE or (not self.same and (side >= DETAILED or self._suspects))
        if may_hold_more and not self._is_explained:
            yield from self._look_in(_proposing(close(self._ours), self._gallery))

    def _look_in(self, further: Proposal) -> Iterator[Hit]:
        yield from self.verify(further.candidates, further.views, again=True)
        yield from self._try(self._suspects, further.views)

    def _expansion(self) -> Iterator[Hit]:
        """Query expansion: the best hit's code words lead to its copies, which a faint query may miss."""
        if not self.same:
            return
        slot, pair = max(self.same.items(), key=lambda hit: hit[1].verdict.score)
        if (theirs := self._subject(slot)) and pair.alignment:
            proposed = by_code_words(theirs.view, self._gallery)
            yield from self.verify(proposed, [pair.alignment.view or self._ours.view])

    def _subject(self, slot: int) -> Subject | None:
        if slot not in self._subjects and (stored := self._gallery.stored([slot])[0]):
            self._subjects[slot] = Subject(stored)
        return self._subjects.get(slot)

    def _passes(self, bar: Bar, slot: int, unknown_likeness: float, support: float) -> bool:
        if support >= bar.support:
            return True
        alike = max(self._guide.of(slot), 0) if self._has_model else unknown_likeness
        return support / bar.support + alike / bar.likeness >= 1

    def _context(self, slot: int) -> dict[str, float]:
        return self._own_looks.context(slot) if self._has_model else {}

    @cached_property
    def _own_looks(self) -> Looks:
        return Looks(self._embedding.result(), self._gallery)

    @cached_property
    def _guide(self) -> Looks:
        """It proposes candidates. If a hit was found without the query's embedding, the hit's will do."""
        if not self.same or "_own_looks" in vars(self):
            return self._own_looks
        return Looks(decode(self._gallery.rows("embedding")[next(iter(self.same))]), self._gallery)

    @property
    def _variants(self) -> list[Hit]:
        return [(slot, pair) for slot, pair in self.others.items() if pair.match]

    @property
    def _suspects(self) -> list[int]:
        """While nothing is found: the near misses and, among near-alike things, the most alike."""
        if self.same:
            return []
        near = [slot for slot, pair in self.others.items() if pair.verdict.odds >= NEAR_ODDS]
        near = sorted(near, key=lambda slot: -self.others[slot].verdict.odds)[:NEAR_MISSES]
        if self._has_model and self._own_looks.crowd >= FAMILIAR:
            near += self._own_looks.nearest(0)[:SUSPECTS]
        return list(dict.fromkeys(near))

    @property
    def _is_explained(self) -> bool:
        """Whether one hit covers much of the query, or of its features: a bare wall holds nothing more."""
        places = self._ours.view.features.frames[:, :2]
        matches = (pair.match for pair in chain(self.same.values(), self.others.values()) if pair.match)
        return any(
            match.query_coverage >= EXPLAINED
            or share_within(moved(places, self._ours.to_pixels), np.array(match.query_outline))
            >= EXPLAINED_FEATURES
            for match in matches
        )
