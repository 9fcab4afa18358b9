"""Tiles find the parts of a page, but they cannot speak for it.

The headers of two receipts are copies of each other, though the receipts are variants. So where a tile
matches only a fragment of both pages, the whole pages are compared too.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from resight.contract.collections import CollectionSettings
from resight.contract.matches import Kind, Match, Point
from resight.ranking.interface import Query
from resight.ranking.match.verified import compare
from resight.store.pictures import StoredPicture
from resight.vision.arrays import Descriptors

FRAGMENT = 0.7  # of a page. A match that covers more of either page has left little to compare.


@dataclass(eq=False)
class Page:
    """A whole page. All its tiles ask for the same verdicts on it, so it keeps them."""

    descriptors: Descriptors
    is_tiled: bool = False
    kinds: dict[Hashable, Kind | None] = field(default_factory=dict)  # of its match with other pages, by name

    def is_variant_of(self, name: Hashable, theirs: Descriptors, settings: CollectionSettings) -> bool:
        if name not in self.kinds:
            match = compare(self.descriptors, theirs, settings, further=False).match
            self.kinds[name] = match.kind if match else None
        return self.kinds[name] == "variant"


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
