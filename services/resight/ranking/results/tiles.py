"""Tiles find the parts of a page, but they cannot speak for it.

The headers of two receipts are copies of each other, though the receipts are variants. So where a tile
matches only a fragment of both pages, the whole pages are compared too.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.contract.matches import Match, Point
from resight.ranking.interface import Query
from resight.ranking.match.verified import compare
from resight.store.pictures import StoredPicture
from resight.vision.arrays import Descriptors

FRAGMENT = 0.7  # of a page. A match that covers more of either page has left little to compare.


class Page:
    """A whole page. All its tiles ask for the same verdicts on it, so it keeps them."""

    def __init__(self, descriptors: Descriptors) -> None:
        self.descriptors, self.is_tiled = descriptors, False
        self._matches: dict[Hashable, Match | None] = {}  # with other pages, by name

    def remember(self, name: Hashable, match: Match | None) -> None:
        self._matches[name] = match

    def is_variant_of(
        self, name: Hashable, fetch: Callable[[], Descriptors | None], settings: CollectionSettings
    ) -> bool:
        """`fetch` gives the other page, or None if it has gone."""
        if name not in self._matches and (theirs := fetch()):
            self.remember(name, compare(self.descriptors, theirs, settings, further=False).match)
        match = self._matches.get(name)
        return match is not None and match.kind == "variant"


class QueryPicture(NamedTuple):
    where: StoredPicture | None  # None for words
    descriptors: Descriptors
    page: Page  # which is itself, unless it is a tile
    further: bool = True  # as in Query

    @property
    def query(self) -> Query:
        return Query(self.descriptors, self.further, self.page.is_tiled and not is_tile(self.where))


def query_pictures(
    places: Sequence[StoredPicture | None], described: Sequence[Descriptors]
) -> list[QueryPicture]:
    """Tiles follow their page."""
    pictures: list[QueryPicture] = []
    for where, descriptors in zip(places, described, strict=True):
        page = pictures[-1].page if is_tile(where) else Page(descriptors)
        page.is_tiled |= is_tile(where)
        pictures.append(QueryPicture(where, descriptors, page))
    return pictures


def is_tile(picture: StoredPicture | None) -> bool:
    return picture is not None and picture.tile


def on_whole_pages(match: Match, ours: StoredPicture | None, theirs: StoredPicture | None) -> Match:
    """With a tile's coverage as a share of its page."""
    sides = ("query_coverage", ours, match.query_outline), ("hit_coverage", theirs, match.hit_outline)
    return match.model_copy(
        update={
            name: round(min(1, _area(outline) / (picture.size[0] * picture.size[1])), 4)
            for name, picture, outline in sides
            if picture and picture.tile
        }
    )


def is_fragment(match: Match, ours: StoredPicture | None, theirs: StoredPicture | None) -> bool:
    if not (is_tile(ours) or is_tile(theirs)):
        return False
    match = on_whole_pages(match, ours, theirs)
    return max(match.query_coverage, match.hit_coverage) < FRAGMENT


def _area(outline: list[Point]) -> float:
    """The shoelace formula."""
    x, y = np.reshape(outline, (-1, 2)).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
